//! The directives that each function understands. A call refuses any other that is marked required,
//! and `PMIX_QUERY_ATTRIBUTE_SUPPORT` reports the same lists.

use super::key::*;

pub type Keys = &'static [&'static [u8]];

/// For the init of every role.
pub const ANY_INIT: Keys = &[EXTERNAL_PROGRESS, HOSTNAME, HOSTNAME_KEEP_FQDN, NODEID, TIMEOUT, TOPOLOGY2];
/// With these, a library in the process says what it is.
pub const MODEL: Keys = &[
    PROGRAMMING_MODEL,
    MODEL_LIBRARY_NAME,
    MODEL_LIBRARY_VERSION,
    THREADING_MODEL,
    MODEL_NUM_THREADS,
    MODEL_NUM_CPUS,
    MODEL_CPU_TYPE,
    MODEL_AFFINITY_POLICY,
];
pub const SERVER_INIT: Keys = &[
    SERVER_NSPACE,
    SERVER_RANK,
    SERVER_GATEWAY,
    SERVER_SHARE_TOPOLOGY,
    SERVER_ENABLE_MONITORING,
    SINGLETON,
    USERID,
    GRPID,
];
/// Where a server or a launcher listens, and for which tools.
pub const LISTEN: Keys = &[
    SERVER_REMOTE_CONNECTIONS,
    TCP_IF_INCLUDE,
    TCP_IF_EXCLUDE,
    TCP_IPV4_PORT,
    TCP_IPV6_PORT,
    TCP_DISABLE_IPV4,
    TCP_DISABLE_IPV6,
    SERVER_TOOL_SUPPORT,
    SERVER_TMPDIR,
    SYSTEM_TMPDIR,
    SERVER_SESSION_SUPPORT,
    SERVER_SYSTEM_SUPPORT,
    SERVER_SCHEDULER,
    SERVER_SYS_CONTROLLER,
    SERVER_ALLOW_FOREIGN_TOOLS,
    LAUNCHER_RENDEZVOUS_FILE,
    TCP_REPORT_URI,
];
/// Which server to attach to.
pub const ATTACH: Keys = &[
    TOOL_ATTACHMENT_FILE,
    SERVER_URI,
    TCP_URI,
    SERVER_PIDINFO,
    SERVER_NSPACE,
    CONNECT_TO_SYSTEM,
    CONNECT_SYSTEM_FIRST,
    CONNECT_TO_SCHEDULER,
    CONNECT_TO_SYS_CONTROLLER,
    CONNECTION_ORDER,
    CONNECT_MAX_RETRIES,
    CONNECT_RETRY_DELAY,
    TOOL_CONNECT_OPTIONAL,
    SERVER_TMPDIR,
    SYSTEM_TMPDIR,
    TIMEOUT,
];
pub const TOOL_INIT: Keys = &[TOOL_NSPACE, TOOL_RANK, TOOL_DO_NOT_CONNECT, LAUNCHER];
pub const SET_SERVER: Keys = &[WAIT_FOR_CONNECTION, TIMEOUT];
/// What the library itself does with a spawn; all but the first only in a launcher that has no server.
const SPAWN: Keys = &[SETUP_APP_ENVARS, NOHUP, SPAWN_TOOL, FORKEXEC_AGENT, DEBUG_STOP_IN_INIT];
pub const FINALIZE: Keys = &[EMBED_BARRIER, TIMEOUT];
pub const FENCE: Keys = &[COLLECT_DATA, COLLECT_GENERATED_JOB_INFO, TIMEOUT];
pub const GET: Keys = &[
    OPTIONAL,
    IMMEDIATE,
    GET_REFRESH_CACHE,
    GET_STATIC_VALUES,
    GET_POINTER_VALUES,
    DATA_SCOPE,
    TIMEOUT,
    WAIT,
    SESSION_INFO,
    JOB_INFO,
    APP_INFO,
    NODE_INFO,
    HOSTNAME,
    NODEID,
    APPNUM,
    SESSION_ID,
];
pub const QUERY: Keys = &[
    QUERY_REFRESH_CACHE,
    QUERY_RESULTS,
    QUERY_SUPPORTED_QUALIFIERS,
    TIMEOUT,
    PROCID,
    NSPACE,
    RANK,
    SESSION_INFO,
    JOB_INFO,
    APP_INFO,
    NODE_INFO,
    HOSTNAME,
    NODEID,
    APPNUM,
];
/// The qualifiers of `PMIX_QUERY_ATTRIBUTE_SUPPORT`.
pub const LEVELS: Keys = &[
    CLIENT_ATTRIBUTES,
    CLIENT_FUNCTIONS,
    SERVER_ATTRIBUTES,
    SERVER_FUNCTIONS,
    HOST_ATTRIBUTES,
    HOST_FUNCTIONS,
    TOOL_ATTRIBUTES,
    TOOL_FUNCTIONS,
];
pub const EVENT_HANDLER: Keys = &[
    EVENT_HDLR_NAME,
    EVENT_HDLR_FIRST,
    EVENT_HDLR_LAST,
    EVENT_HDLR_FIRST_IN_CATEGORY,
    EVENT_HDLR_LAST_IN_CATEGORY,
    EVENT_HDLR_PREPEND,
    EVENT_HDLR_APPEND,
    EVENT_HDLR_BEFORE,
    EVENT_HDLR_AFTER,
    EVENT_CUSTOM_RANGE,
    RANGE,
    EVENT_RETURN_OBJECT,
    EVENT_ONESHOT,
    EVENT_AFFECTED_PROC,
    EVENT_AFFECTED_PROCS,
];
pub const DISTANCES: Keys = &[DEVICE_TYPE, DEVICE_ID, DEVICE_DISTANCES, TIMEOUT];
const NOTIFY: Keys =
    &[EVENT_NON_DEFAULT, EVENT_CUSTOM_RANGE, EVENT_DO_NOT_CACHE, EVENT_AFFECTED_PROC, EVENT_AFFECTED_PROCS];
const CLEANUP: Keys = &[
    REGISTER_CLEANUP,
    REGISTER_CLEANUP_DIR,
    CLEANUP_RECURSIVE,
    CLEANUP_EMPTY,
    CLEANUP_IGNORE,
    CLEANUP_LEAVE_TOPDIR,
];
/// What gives a job's description its structure. Any other key is stored as it is.
const DESCRIPTION: Keys = &[
    REGISTER_NODATA,
    NODE_MAP,
    PROC_MAP,
    NODE_MAP_RAW,
    PROC_MAP_RAW,
    SESSION_INFO_ARRAY,
    JOB_INFO_ARRAY,
    APP_INFO_ARRAY,
    NODE_INFO_ARRAY,
    PROC_INFO_ARRAY,
];
const GROUP: Keys = &[
    GROUP_LEADER,
    GROUP_OPTIONAL,
    GROUP_LOCAL_ONLY,
    GROUP_FT_COLLECTIVE,
    GROUP_NOTIFY_TERMINATION,
    GROUP_ASSIGN_CONTEXT_ID,
    GROUP_FINAL_MEMBERSHIP_ORDER,
    GROUP_INFO,
    GROUP_LOCAL_CID,
];
/// What an init, a job's description, a spawn or a pull may say about output.
pub const OUTPUT: Keys = &[
    IOF_LOCAL_OUTPUT,
    IOF_TAG_OUTPUT,
    IOF_TAG_FULLNAME_OUTPUT,
    IOF_TAG_DETAILED_OUTPUT,
    IOF_RANK_OUTPUT,
    IOF_TIMESTAMP_OUTPUT,
    IOF_XML_OUTPUT,
    IOF_MERGE_STDERR_STDOUT,
    IOF_OUTPUT_RAW,
    IOF_OUTPUT_TO_FILE,
    IOF_OUTPUT_TO_DIRECTORY,
    IOF_FILE_PATTERN,
    IOF_FILE_ONLY,
    IOF_CACHE_SIZE,
    IOF_DROP_OLDEST,
    IOF_DROP_NEWEST,
    TAG_OUTPUT,
    TIMESTAMP_OUTPUT,
    MERGE_STDERR_STDOUT,
    OUTPUT_TO_FILE,
    OUTPUT_TO_DIRECTORY,
    OUTPUT_NOCOPY,
];
const PULL: Keys = &[IOF_BUFFERING_SIZE, IOF_BUFFERING_TIME, IOF_COPY, IOF_REDIRECT];
/// Keys that the built-in providers act on, or that only describe the job.
pub const SETUP_APPLICATION: Keys = &[
    SETUP_APP_ENVARS,
    SETUP_APP_NONENVARS,
    SETUP_APP_ALL,
    ALLOC_FABRIC,
    ALLOC_FABRIC_ID,
    ALLOC_FABRIC_SEC_KEY,
    ALLOC_FABRIC_TYPE,
    ALLOC_FABRIC_PLANE,
    ALLOC_FABRIC_ENDPTS,
    ALLOC_FABRIC_ENDPTS_NODE,
    NODE_MAP,
    PROC_MAP,
    NODE_MAP_RAW,
    PROC_MAP_RAW,
    PERSONALITY,
    PROGRAMMING_MODEL,
    MODEL_LIBRARY_NAME,
    MODEL_LIBRARY_VERSION,
    USERID,
    GRPID,
];
const ENVARS: Keys = &[SET_ENVAR, ADD_ENVAR, UNSET_ENVAR, PREPEND_ENVAR, APPEND_ENVAR, FIRST_ENVAR];
pub const FABRIC: Keys = &[FABRIC_IDENTIFIER, FABRIC_VENDOR, FABRIC_PLANE];
pub const INVENTORY: Keys = &[HOSTNAME, NODEID];
const LOG: Keys = &[
    LOG_STDOUT,
    LOG_STDERR,
    LOG_SYSLOG,
    LOG_LOCAL_SYSLOG,
    LOG_GLOBAL_SYSLOG,
    LOG_SYSLOG_PRI,
    LOG_ONCE,
    LOG_SOURCE,
    LOG_TIMESTAMP,
    LOG_GENERATE_TIMESTAMP,
    LOG_TAG_OUTPUT,
    LOG_TIMESTAMP_OUTPUT,
    LOG_XML_OUTPUT,
    LOG_AGG,
    LOG_KEY,
    LOG_VAL,
];
pub const MONITOR: Keys = &[
    MONITOR_ID,
    MONITOR_CANCEL,
    MONITOR_APP_CONTROL,
    MONITOR_LOCAL_ONLY,
    MONITOR_HEARTBEAT,
    SEND_HEARTBEAT,
    MONITOR_HEARTBEAT_TIME,
    MONITOR_HEARTBEAT_DROPS,
    MONITOR_FILE,
    MONITOR_FILE_CHANGES,
    MONITOR_FILE_SIZE,
    MONITOR_FILE_ACCESS,
    MONITOR_FILE_MODIFY,
    MONITOR_FILE_CHECK_TIME,
    MONITOR_FILE_DROPS,
    RANGE,
    EVENT_CUSTOM_RANGE,
    TIMEOUT,
];
pub const CREDENTIALS: Keys = &[CRED_TYPE, TIMEOUT];
/// For a call that passes its other directives on to the host.
const RELAYED: Keys = &[TIMEOUT];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Client,
    Server,
    Tool,
}

pub struct Function {
    /// Less the `PMIx_`. A final `*` stands for both the blocking form and `_nb`.
    name: &'static str,
    /// `None` if any role may call it.
    pub role: Option<Role>,
    /// The members of the host's module that it leads to.
    pub upcalls: &'static [&'static str],
    lists: &'static [Keys],
}

impl Function {
    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        let stem = self.name.trim_end_matches('*');
        let suffixes = if stem == self.name { &[""][..] } else { &["", "_nb"] };
        suffixes.iter().map(move |suffix| format!("PMIx_{stem}{suffix}"))
    }

    pub fn attributes(&self) -> impl Iterator<Item = &'static [u8]> + use<> {
        self.lists.iter().copied().flatten().copied()
    }
}

const fn any(name: &'static str, upcalls: &'static [&'static str], lists: &'static [Keys]) -> Function {
    Function { name, role: None, upcalls, lists }
}

const fn only(role: Role, name: &'static str, lists: &'static [Keys]) -> Function {
    Function { name, role: Some(role), upcalls: &[], lists }
}

/// Every function but the data helpers.
pub static FUNCTIONS: &[Function] = &[
    only(Role::Client, "Init", &[ANY_INIT, MODEL, ATTACH, &[DEBUG_STOP_IN_INIT]]),
    only(Role::Client, "Finalize", &[FINALIZE]),
    any("Initialized", &[], &[]),
    any("Get_version", &[], &[]),
    any("Progress", &[], &[]),
    any("Progress_thread_stop", &[], &[&[PROGRESS_THREAD_NAME]]),
    any("Abort", &["abort"], &[]),
    any("Put", &[], &[]),
    any("Store_internal", &[], &[]),
    any("Commit", &[], &[]),
    any("Fence*", &["fence_nb"], &[FENCE]),
    any("Get*", &["direct_modex"], &[GET]),
    any("Publish*", &["publish"], &[RELAYED]),
    any("Lookup*", &["lookup"], &[RELAYED]),
    any("Unpublish*", &["unpublish"], &[RELAYED]),
    any("Spawn*", &["spawn"], &[RELAYED, SPAWN, OUTPUT, &[FWD_STDOUT, FWD_STDERR, FWD_STDDIAG]]),
    any("Connect*", &["connect"], &[RELAYED]),
    any("Disconnect*", &["disconnect"], &[RELAYED]),
    any("Group_construct*", &["group"], &[RELAYED, GROUP]),
    any("Group_invite*", &["group", "notify_event"], &[RELAYED, GROUP]),
    any("Group_join*", &["group", "notify_event"], &[RELAYED, &[GROUP_INFO, GROUP_LOCAL_CID]]),
    any("Group_leave*", &["notify_event"], &[]),
    any("Group_destruct*", &["group"], &[RELAYED]),
    any("Resolve_peers", &[], &[]),
    any("Resolve_nodes", &[], &[]),
    any("Query_info*", &["query"], &[QUERY, LEVELS]),
    any("Allocation_request*", &["allocate"], &[RELAYED]),
    any("Resource_block*", &["resource_block"], &[RELAYED]),
    any("Session_control", &["session_control"], &[RELAYED]),
    any("Job_control*", &["job_control"], &[RELAYED, CLEANUP]),
    any("Log*", &["log"], &[RELAYED, LOG]),
    any("Process_monitor*", &["monitor"], &[MONITOR]),
    any("Heartbeat", &[], &[]),
    any("Get_credential*", &["get_credential"], &[CREDENTIALS]),
    any("Validate_credential*", &["validate_credential"], &[CREDENTIALS]),
    any("IOF_pull", &["iof_pull"], &[RELAYED, OUTPUT, PULL]),
    any("IOF_deregister", &["iof_pull"], &[RELAYED]),
    any("IOF_push", &["push_stdin"], &[RELAYED, &[IOF_PUSH_STDIN, IOF_COMPLETE]]),
    any("Register_event_handler", &["register_events"], &[EVENT_HANDLER]),
    any("Deregister_event_handler", &["deregister_events"], &[]),
    any("Notify_event", &["notify_event"], &[NOTIFY]),
    any("Compute_distances*", &[], &[DISTANCES]),
    any("Load_topology", &[], &[]),
    any("Get_cpuset", &[], &[]),
    any("Parse_cpuset_string", &[], &[]),
    any("Get_relative_locality", &[], &[]),
    any("Fabric_register*", &["fabric"], &[FABRIC]),
    any("Fabric_update*", &["fabric"], &[]),
    any("Fabric_deregister*", &[], &[]),
    only(Role::Server, "server_setup_application", &[SETUP_APPLICATION]),
    only(Role::Server, "server_setup_local_support", &[ENVARS]),
    only(Role::Server, "server_collect_inventory", &[INVENTORY]),
    only(Role::Server, "server_deliver_inventory", &[INVENTORY]),
    only(Role::Server, "server_generate_cpuset", &[]),
    only(Role::Server, "server_generate_cpuset_string", &[]),
    only(Role::Server, "server_generate_locality_string", &[]),
    only(Role::Tool, "tool_init", &[ANY_INIT, TOOL_INIT, ATTACH, LISTEN, OUTPUT]),
    only(Role::Tool, "tool_finalize", &[]),
    only(Role::Tool, "tool_attach_to_server", &[ATTACH, &[PRIMARY_SERVER]]),
    only(Role::Tool, "tool_connect_to_server", &[ATTACH]),
    only(Role::Tool, "tool_disconnect", &[]),
    only(Role::Tool, "tool_is_connected", &[]),
    only(Role::Tool, "tool_get_servers", &[]),
    only(Role::Tool, "tool_set_server", &[SET_SERVER]),
    only(Role::Tool, "tool_set_server_module", &[]),
    only(Role::Server, "server_init", &[ANY_INIT, SERVER_INIT, LISTEN, OUTPUT]),
    only(Role::Server, "server_finalize", &[]),
    only(Role::Server, "server_register_nspace", &[DESCRIPTION, OUTPUT]),
    only(Role::Server, "server_deregister_nspace", &[]),
    only(Role::Server, "server_register_client", &[]),
    only(Role::Server, "server_deregister_client", &[]),
    only(Role::Server, "server_register_resources", &[&[NODE_INFO_ARRAY]]),
    only(Role::Server, "server_deregister_resources", &[&[NODE_INFO_ARRAY]]),
    only(Role::Server, "server_IOF_deliver", &[&[IOF_COMPLETE]]),
    only(Role::Server, "server_setup_fork", &[]),
    only(Role::Server, "server_dmodex_request", &[]),
    only(Role::Server, "server_collect_job_info", &[]),
    only(Role::Server, "server_define_process_set", &[]),
    only(Role::Server, "server_delete_process_set", &[]),
    only(Role::Server, "Register_attributes", &[]),
    only(Role::Server, "generate_regex", &[]),
    only(Role::Server, "generate_ppn", &[]),
];
