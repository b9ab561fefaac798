//! Every other integer type with named values. Those of type `c_uint` are enums in C.

use std::ffi::c_uint;

family! {
    /// A process's number within its namespace, or one of these special values.
    RANKS: pmix_rank_t = u32 {
        PMIX_RANK_UNDEF = u32::MAX,
        PMIX_RANK_WILDCARD = u32::MAX - 1,
        PMIX_RANK_LOCAL_NODE = u32::MAX - 2,
        PMIX_RANK_LOCAL_PEERS = u32::MAX - 4,
        PMIX_RANK_INVALID = u32::MAX - 3,
        PMIX_RANK_VALID = u32::MAX - 50,
    }
}

family! {
    /// Where a process is in its life.
    PROC_STATES: pmix_proc_state_t = u8 {
        PMIX_PROC_STATE_UNDEF = 0,
        PMIX_PROC_STATE_PREPPED = 1,
        PMIX_PROC_STATE_LAUNCH_UNDERWAY = 2,
        PMIX_PROC_STATE_RESTART = 3,
        PMIX_PROC_STATE_TERMINATE = 4,
        PMIX_PROC_STATE_RUNNING = 5,
        PMIX_PROC_STATE_CONNECTED = 6,
        PMIX_PROC_STATE_UNTERMINATED = 15,
        PMIX_PROC_STATE_TERMINATED = 20,
        PMIX_PROC_STATE_ERROR = 50,
        PMIX_PROC_STATE_KILLED_BY_CMD = PMIX_PROC_STATE_ERROR + 1,
        PMIX_PROC_STATE_ABORTED = PMIX_PROC_STATE_ERROR + 2,
        PMIX_PROC_STATE_FAILED_TO_START = PMIX_PROC_STATE_ERROR + 3,
        PMIX_PROC_STATE_ABORTED_BY_SIG = PMIX_PROC_STATE_ERROR + 4,
        PMIX_PROC_STATE_TERM_WO_SYNC = PMIX_PROC_STATE_ERROR + 5,
        PMIX_PROC_STATE_COMM_FAILED = PMIX_PROC_STATE_ERROR + 6,
        PMIX_PROC_STATE_SENSOR_BOUND_EXCEEDED = PMIX_PROC_STATE_ERROR + 7,
        PMIX_PROC_STATE_CALLED_ABORT = PMIX_PROC_STATE_ERROR + 8,
        PMIX_PROC_STATE_HEARTBEAT_FAILED = PMIX_PROC_STATE_ERROR + 9,
        PMIX_PROC_STATE_MIGRATING = PMIX_PROC_STATE_ERROR + 10,
        PMIX_PROC_STATE_CANNOT_RESTART = PMIX_PROC_STATE_ERROR + 11,
        PMIX_PROC_STATE_TERM_NON_ZERO = PMIX_PROC_STATE_ERROR + 12,
        PMIX_PROC_STATE_FAILED_TO_LAUNCH = PMIX_PROC_STATE_ERROR + 13,
    }
}

family! {
    /// Where a job is in its life.
    JOB_STATES: pmix_job_state_t = u8 {
        PMIX_JOB_STATE_UNDEF = 0,
        PMIX_JOB_STATE_AWAITING_ALLOC = 1,
        PMIX_JOB_STATE_LAUNCH_UNDERWAY = 2,
        PMIX_JOB_STATE_RUNNING = 3,
        PMIX_JOB_STATE_SUSPENDED = 4,
        PMIX_JOB_STATE_CONNECTED = 5,
        PMIX_JOB_STATE_UNTERMINATED = 15,
        PMIX_JOB_STATE_TERMINATED = 20,
        PMIX_JOB_STATE_TERMINATED_WITH_ERROR = 50,
        PMIX_JOB_STATE_PREPPED = 1,
    }
}

family! {
    /// Says what a value or an array holds.
    DATA_TYPES: pmix_data_type_t = u16 {
        PMIX_UNDEF = 0,
        PMIX_BOOL = 1,
        PMIX_BYTE = 2,
        PMIX_STRING = 3,
        PMIX_SIZE = 4,
        PMIX_PID = 5,
        PMIX_INT = 6,
        PMIX_INT8 = 7,
        PMIX_INT16 = 8,
        PMIX_INT32 = 9,
        PMIX_INT64 = 10,
        PMIX_UINT = 11,
        PMIX_UINT8 = 12,
        PMIX_UINT16 = 13,
        PMIX_UINT32 = 14,
        PMIX_UINT64 = 15,
        PMIX_FLOAT = 16,
        PMIX_DOUBLE = 17,
        PMIX_TIMEVAL = 18,
        PMIX_TIME = 19,
        PMIX_STATUS = 20,
        PMIX_VALUE = 21,
        PMIX_PROC = 22,
        PMIX_APP = 23,
        PMIX_INFO = 24,
        PMIX_PDATA = 25,
        PMIX_BUFFER = 26,
        PMIX_BYTE_OBJECT = 27,
        PMIX_KVAL = 28,
        PMIX_PERSIST = 30,
        PMIX_POINTER = 31,
        PMIX_SCOPE = 32,
        PMIX_DATA_RANGE = 33,
        PMIX_COMMAND = 34,
        PMIX_INFO_DIRECTIVES = 35,
        PMIX_DATA_TYPE = 36,
        PMIX_PROC_STATE = 37,
        PMIX_PROC_INFO = 38,
        PMIX_DATA_ARRAY = 39,
        PMIX_PROC_RANK = 40,
        PMIX_QUERY = 41,
        PMIX_COMPRESSED_STRING = 42,
        PMIX_ALLOC_DIRECTIVE = 43,
        PMIX_IOF_CHANNEL = 45,
        PMIX_ENVAR = 46,
        PMIX_COORD = 47,
        PMIX_REGATTR = 48,
        PMIX_REGEX = 49,
        PMIX_JOB_STATE = 50,
        PMIX_LINK_STATE = 51,
        PMIX_PROC_CPUSET = 52,
        PMIX_GEOMETRY = 53,
        PMIX_DEVICE_DIST = 54,
        PMIX_ENDPOINT = 55,
        PMIX_TOPO = 56,
        PMIX_DEVTYPE = 57,
        PMIX_LOCTYPE = 58,
        PMIX_COMPRESSED_BYTE_OBJECT = 59,
        PMIX_PROC_NSPACE = 60,
        PMIX_PROC_STATS = 61,
        PMIX_DISK_STATS = 62,
        PMIX_NET_STATS = 63,
        PMIX_NODE_STATS = 64,
        PMIX_DATA_BUFFER = 65,
        PMIX_STOR_MEDIUM = 66,
        PMIX_STOR_ACCESS = 67,
        PMIX_STOR_PERSIST = 68,
        PMIX_STOR_ACCESS_TYPE = 69,
        PMIX_DEVICE = 70,
        PMIX_RESBLOCK_DIRECTIVE = 71,
        PMIX_RESOURCE_UNIT = 72,
        PMIX_NODE_PID = 73,
        PMIX_DATA_TYPE_MAX = 500,
    }
}

family! {
    /// Which processes may read a posted value.
    SCOPES: pmix_scope_t = u8 {
        PMIX_SCOPE_UNDEF = 0,
        PMIX_LOCAL = 1,
        PMIX_REMOTE = 2,
        PMIX_GLOBAL = 3,
        PMIX_INTERNAL = 4,
    }
}

family! {
    /// How far an event or a published value reaches.
    RANGES: pmix_data_range_t = u8 {
        PMIX_RANGE_UNDEF = 0,
        PMIX_RANGE_RM = 1,
        PMIX_RANGE_LOCAL = 2,
        PMIX_RANGE_NAMESPACE = 3,
        PMIX_RANGE_SESSION = 4,
        PMIX_RANGE_GLOBAL = 5,
        PMIX_RANGE_CUSTOM = 6,
        PMIX_RANGE_PROC_LOCAL = 7,
        PMIX_RANGE_INVALID = u8::MAX,
    }
}

family! {
    /// How long a published value is kept.
    PERSISTENCES: pmix_persistence_t = u8 {
        PMIX_PERSIST_INDEF = 0,
        PMIX_PERSIST_FIRST_READ = 1,
        PMIX_PERSIST_PROC = 2,
        PMIX_PERSIST_APP = 3,
        PMIX_PERSIST_SESSION = 4,
        PMIX_PERSIST_INVALID = u8::MAX,
    }
}

family! {
    /// The flag bits of an info.
    INFO_FLAGS: pmix_info_directives_t = u32 {
        PMIX_INFO_REQD = 0x01,
        PMIX_INFO_ARRAY_END = 0x02,
        PMIX_INFO_REQD_PROCESSED = 0x04,
        PMIX_INFO_QUALIFIER = 0x08,
        PMIX_INFO_PERSISTENT = 0x10,
        PMIX_INFO_DIR_RESERVED = 0xffff_0000,
    }
}

family! {
    /// What an allocation request asks for.
    ALLOC_DIRECTIVES: pmix_alloc_directive_t = u8 {
        PMIX_ALLOC_NEW = 1,
        PMIX_ALLOC_EXTEND = 2,
        PMIX_ALLOC_RELEASE = 3,
        PMIX_ALLOC_REAQUIRE = 4,
        PMIX_ALLOC_REQ_CANCEL = 5,
        PMIX_ALLOC_EXTERNAL = 128,
    }
}

family! {
    /// What to do with a named block of resources.
    RESOURCE_BLOCK_DIRECTIVES: pmix_resource_block_directive_t = u8 {
        PMIX_RESOURCE_BLOCK_DEFINE = 1,
        PMIX_RESOURCE_BLOCK_EXTEND = 2,
        PMIX_RESOURCE_BLOCK_REMOVE = 3,
        PMIX_RESOURCE_BLOCK_DELETE = 4,
        PMIX_RESOURCE_BLOCK_EXTERNAL = 128,
    }
}

family! {
    /// Bits that select standard streams to forward.
    IOF_CHANNELS: pmix_iof_channel_t = u16 {
        PMIX_FWD_NO_CHANNELS = 0x00,
        PMIX_FWD_STDIN_CHANNEL = 0x01,
        PMIX_FWD_STDOUT_CHANNEL = 0x02,
        PMIX_FWD_STDERR_CHANNEL = 0x04,
        PMIX_FWD_STDDIAG_CHANNEL = 0x08,
        PMIX_FWD_ALL_CHANNELS = 0xff,
    }
}

family! {
    /// Bits for what a storage system is made of.
    STORAGE_MEDIA: pmix_storage_medium_t = u64 {
        PMIX_STORAGE_MEDIUM_UNKNOWN = 0x01,
        PMIX_STORAGE_MEDIUM_TAPE = 0x02,
        PMIX_STORAGE_MEDIUM_HDD = 0x04,
        PMIX_STORAGE_MEDIUM_SSD = 0x08,
        PMIX_STORAGE_MEDIUM_NVME = 0x10,
        PMIX_STORAGE_MEDIUM_PMEM = 0x20,
        PMIX_STORAGE_MEDIUM_RAM = 0x40,
    }
}

family! {
    /// Bits for who can reach a storage system.
    STORAGE_ACCESSIBILITIES: pmix_storage_accessibility_t = u64 {
        PMIX_STORAGE_ACCESSIBILITY_NODE = 0x01,
        PMIX_STORAGE_ACCESSIBILITY_SESSION = 0x02,
        PMIX_STORAGE_ACCESSIBILITY_JOB = 0x04,
        PMIX_STORAGE_ACCESSIBILITY_RACK = 0x08,
        PMIX_STORAGE_ACCESSIBILITY_CLUSTER = 0x10,
        PMIX_STORAGE_ACCESSIBILITY_REMOTE = 0x20,
    }
}

family! {
    /// Bits for how long a storage system keeps data.
    STORAGE_PERSISTENCES: pmix_storage_persistence_t = u64 {
        PMIX_STORAGE_PERSISTENCE_TEMPORARY = 0x01,
        PMIX_STORAGE_PERSISTENCE_NODE = 0x02,
        PMIX_STORAGE_PERSISTENCE_SESSION = 0x04,
        PMIX_STORAGE_PERSISTENCE_JOB = 0x08,
        PMIX_STORAGE_PERSISTENCE_SCRATCH = 0x10,
        PMIX_STORAGE_PERSISTENCE_PROJECT = 0x20,
        PMIX_STORAGE_PERSISTENCE_ARCHIVE = 0x40,
    }
}

family! {
    /// Bits for reading and writing a storage system.
    STORAGE_ACCESS_TYPES: pmix_storage_access_type_t = u16 {
        PMIX_STORAGE_ACCESS_RD = 0x01,
        PMIX_STORAGE_ACCESS_WR = 0x02,
        PMIX_STORAGE_ACCESS_RDWR = 0x03,
    }
}

family! {
    /// Whether fabric coordinates are logical or physical.
    COORD_VIEWS: pmix_coord_view_t = u8 {
        PMIX_COORD_VIEW_UNDEF = 0x00,
        PMIX_COORD_LOGICAL_VIEW = 0x01,
        PMIX_COORD_PHYSICAL_VIEW = 0x02,
    }
}

family! {
    /// Whether a fabric link works.
    LINK_STATES: pmix_link_state_t = u8 {
        PMIX_LINK_STATE_UNKNOWN = 0,
        PMIX_LINK_DOWN = 1,
        PMIX_LINK_UP = 2,
    }
}

family! {
    /// Whose CPU binding is meant: the process's or the calling thread's.
    BIND_ENVELOPES: pmix_bind_envelope_t = u8 {
        PMIX_CPUBIND_PROCESS = 0,
        PMIX_CPUBIND_THREAD = 1,
    }
}

family! {
    /// Bits for the hardware that two processes share.
    LOCALITIES: pmix_locality_t = u16 {
        PMIX_LOCALITY_UNKNOWN = 0x00,
        PMIX_LOCALITY_NONLOCAL = 0x8000,
        PMIX_LOCALITY_SHARE_HWTHREAD = 0x01,
        PMIX_LOCALITY_SHARE_CORE = 0x02,
        PMIX_LOCALITY_SHARE_L1CACHE = 0x04,
        PMIX_LOCALITY_SHARE_L2CACHE = 0x08,
        PMIX_LOCALITY_SHARE_L3CACHE = 0x10,
        PMIX_LOCALITY_SHARE_PACKAGE = 0x20,
        PMIX_LOCALITY_SHARE_NUMA = 0x40,
        PMIX_LOCALITY_SHARE_NODE = 0x4000,
    }
}

family! {
    /// Bits for kinds of device.
    DEVICE_TYPES: pmix_device_type_t = u64 {
        PMIX_DEVTYPE_UNKNOWN = 0x00,
        PMIX_DEVTYPE_BLOCK = 0x01,
        PMIX_DEVTYPE_GPU = 0x02,
        PMIX_DEVTYPE_NETWORK = 0x04,
        PMIX_DEVTYPE_OPENFABRICS = 0x08,
        PMIX_DEVTYPE_DMA = 0x10,
        PMIX_DEVTYPE_COPROC = 0x20,
        PMIX_DEVTYPE_MEMORY = 0x40,
        PMIX_DEVTYPE_CORE = 0x80,
        PMIX_DEVTYPE_HWT = 0x100,
        PMIX_DEVTYPE_CPU = 0x200,
        PMIX_DEVTYPE_NODE = 0x400,
    }
}

family! {
    /// The outcome of comparing two values.
    COMPARISONS: pmix_value_cmp_t = c_uint {
        PMIX_EQUAL = 0,
        PMIX_VALUE1_GREATER = 1,
        PMIX_VALUE2_GREATER = 2,
        PMIX_VALUE_TYPE_DIFFERENT = 3,
        PMIX_VALUE_INCOMPATIBLE_OBJECTS = 4,
        PMIX_VALUE_COMPARISON_NOT_AVAIL = 5,
    }
}

family! {
    /// An answer to an invitation into a group.
    GROUP_OPTIONS: pmix_group_opt_t = c_uint {
        PMIX_GROUP_DECLINE = 0,
        PMIX_GROUP_ACCEPT = 1,
    }
}

family! {
    /// What the host is asked to do with a group.
    GROUP_OPERATIONS: pmix_group_operation_t = c_uint {
        PMIX_GROUP_CONSTRUCT = 0,
        PMIX_GROUP_DESTRUCT = 1,
        PMIX_GROUP_NONE = 2,
    }
}

family! {
    /// The truth of a value. Mind that true is 0.
    BOOLEANS: pmix_boolean_t = c_uint {
        PMIX_BOOL_TRUE = 0,
        PMIX_BOOL_FALSE = 1,
        PMIX_NON_BOOL = 2,
    }
}

family! {
    /// What the host is asked about a fabric.
    FABRIC_OPERATIONS: pmix_fabric_operation_t = c_uint {
        PMIX_FABRIC_REQUEST_INFO = 0,
        PMIX_FABRIC_UPDATE_INFO = 1,
    }
}
