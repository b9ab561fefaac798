//! The one table of data types. It drives load, unload, copy, free, compare, size, print, pack and unpack.

use std::ffi::c_char;
use std::mem::offset_of;

use libc::timeval;

use super::{Array, DataType, Result, Status, Value};
use crate::abi::*;

/// What one element of a data type looks like in C memory.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub name: &'static str,
    pub size: usize,
    pub shape: Shape,
    pub holding: Holding,
}

/// How a `pmix_value_t` holds an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    Inline,
    /// Through a pointer to a block of its own.
    Boxed,
    /// The type occurs only in arrays and buffers.
    Never,
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Undef,
    Scalar(Number),
    String,
    /// A `pmix_byte_object_t`.
    Bytes,
    /// A `pmix_byte_object_t` whose bytes state their own length.
    Regex,
    Buffer,
    Array,
    Value,
    /// Owned as a [`Value::Record`], but for processes and variables, which have variants of their own.
    Record(&'static [Field]),
    /// An hwloc bitmap, owned as a record of its list form.
    Cpuset,
    /// An hwloc topology, owned as a record of its XML and its support flags.
    Topology,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Bool,
    Unsigned,
    Signed,
    /// Signed in memory, but packed as the unsigned number of the same bits.
    SignedBits,
    /// The other way round.
    UnsignedBits,
    Float,
    Pointer,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub offset: usize,
    pub form: Form,
    /// Stock leaves a few numbers out when it packs a struct. They arrive as zero.
    pub packed: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    One(DataType),
    /// Text inside the struct, in an array of this size.
    Chars(usize),
    /// A NULL-terminated array of strings.
    Argv,
    /// A pointer to elements, whose count is a `size_t` at the second offset.
    Counted(DataType, usize),
}

pub const KEY_SIZE: usize = size_of::<pmix_key_t>();
pub const NSPACE_SIZE: usize = size_of::<pmix_nspace_t>();

/// Describes a type, or refuses it with `PMIX_ERR_UNKNOWN_DATA_TYPE`.
#[inline]
pub fn layout(kind: DataType) -> Result<&'static Layout> {
    LAYOUTS.get(usize::from(kind)).and_then(Option::as_ref).ok_or(Status::UNKNOWN_DATA_TYPE)
}

/// Like [`layout`], for a type that a `pmix_value_t` has to hold.
#[inline]
pub fn value_layout(kind: DataType) -> Result<&'static Layout> {
    layout(kind).ok().filter(|layout| layout.holding != Holding::Never).ok_or(Status::UNKNOWN_DATA_TYPE)
}

/// Every type in the table.
#[cfg(any(test, fuzzing))]
pub fn all() -> impl Iterator<Item = (DataType, &'static Layout)> {
    (0..).zip(&LAYOUTS).filter_map(|(kind, layout)| Some((kind, layout.as_ref()?)))
}

impl Number {
    /// The bits of a [`Value::Scalar`], from the one, two, four or eight bytes that C holds.
    #[inline(always)]
    pub fn load(self, memory: &[u8]) -> u64 {
        let bits = match *memory {
            [a] if self == Self::Bool => (a != 0).into(),
            [a] => a.into(),
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
            _ => return memory.try_into().map_or(0, u64::from_ne_bytes),
        };
        self.widen(bits, memory.len())
    }

    /// Keeps `size` bytes of a number, and extends the sign if it has one.
    #[inline(always)]
    pub fn widen(self, bits: u64, size: usize) -> u64 {
        let spare = 64 - 8 * size;
        match self {
            Self::Signed | Self::SignedBits => ((bits << spare).cast_signed() >> spare).cast_unsigned(),
            _ => bits << spare >> spare,
        }
    }

    /// The reverse of [`Number::load`].
    #[inline(always)]
    pub fn store(bits: u64, memory: &mut [u8]) {
        match memory.len() {
            1 => memory[0] = bits as u8,
            2 => memory.copy_from_slice(&(bits as u16).to_ne_bytes()),
            4 => memory.copy_from_slice(&(bits as u32).to_ne_bytes()),
            _ => memory.copy_from_slice(&bits.to_ne_bytes()),
        }
    }

    /// The value of a [`Number::Float`] of `size` bytes.
    pub fn real(bits: u64, size: usize) -> f64 {
        if size == size_of::<f32>() { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }
}

impl Value {
    /// The type that C sees in `pmix_value_t`.
    #[inline]
    pub fn kind(&self) -> DataType {
        match *self {
            Self::Undef => PMIX_UNDEF,
            Self::Scalar(kind, _) | Self::Bytes(kind, _) | Self::Record(kind, _) => kind,
            Self::String(_) => PMIX_STRING,
            Self::Proc(_) => PMIX_PROC,
            Self::Envar(_) => PMIX_ENVAR,
            Self::Array(_) => PMIX_DATA_ARRAY,
        }
    }
}

impl Array {
    /// The type of the elements.
    pub fn kind(&self) -> DataType {
        match *self {
            Self::Infos(_) => PMIX_INFO,
            Self::Procs(_) => PMIX_PROC,
            Self::Scalars(kind, _) | Self::Values(kind, _) => kind,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Infos(infos) => infos.len(),
            Self::Procs(procs) => procs.len(),
            Self::Scalars(kind, bytes) => {
                layout(*kind).ok().and_then(|it| bytes.len().checked_div(it.size)).unwrap_or(0)
            }
            Self::Values(_, values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements one by one, whichever way they are kept.
    pub fn elements(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).map(move |index| match self {
            Self::Infos(infos) => super::Record::to_record(&infos[index]),
            Self::Procs(procs) => procs[index].clone().into(),
            Self::Values(_, values) => values[index].clone(),
            Self::Scalars(kind, bytes) => match layout(*kind) {
                Ok(&Layout { size, shape: Shape::Scalar(number), .. }) => {
                    Value::Scalar(*kind, number.load(&bytes[index * size..][..size]))
                }
                _ => Value::Undef,
            },
        })
    }
}

/// A field is `name: form`. A form is a type, `chars(size)`, `argv`, `counted(type, count)` or `unpacked(type)`.
macro_rules! record {
    ($c:ty; $($name:ident: $form:ident $(($($detail:tt)*))?),* $(,)?) => {
        Shape::Record(&[$({
            let (form, packed) = record!(@ $c, $form $($($detail)*)?);
            Field { name: stringify!($name), offset: offset_of!($c, $name), form, packed }
        }),*])
    };
    (@ $c:ty, chars $size:ident) => { (Form::Chars($size), true) };
    (@ $c:ty, argv) => { (Form::Argv, true) };
    (@ $c:ty, counted $kind:ident, $count:ident) => { (Form::Counted($kind, offset_of!($c, $count)), true) };
    (@ $c:ty, unpacked $kind:ident) => { (Form::One($kind), false) };
    (@ $c:ty, $kind:ident) => { (Form::One($kind), true) };
}

macro_rules! layouts {
    (
        scalars { $($number:ident $width:ty: $($scalar:ident)*;)* }
        others { $($kind:ident: $holding:ident $c:ty = $shape:expr;)* }
        records { $($record:ident: $held:ident $struct:ty { $($fields:tt)* })* }
    ) => {{
        let mut table = [None; PMIX_NODE_PID as usize + 1];
        $($(layouts!(@ table, $scalar, $width, Shape::Scalar(Number::$number), Inline);)*)*
        $(layouts!(@ table, $kind, $c, $shape, $holding);)*
        $(layouts!(@ table, $record, $struct, const { record!($struct; $($fields)*) }, $held);)*
        table
    }};
    (@ $table:ident, $kind:ident, $c:ty, $shape:expr, $holding:ident) => {
        $table[$kind as usize] =
            Some(Layout { name: stringify!($kind), size: size_of::<$c>(), shape: $shape, holding: Holding::$holding });
    };
}

const NSPACE: Field = Field { name: "nspace", offset: 0, form: Form::Chars(NSPACE_SIZE), packed: true };

// Fields are listed in the order in which they are packed.
static LAYOUTS: [Option<Layout>; PMIX_NODE_PID as usize + 1] = layouts! {
    scalars {
        Bool bool: PMIX_BOOL;
        Unsigned u8: PMIX_BYTE PMIX_UINT8 PMIX_PERSIST PMIX_SCOPE PMIX_DATA_RANGE PMIX_COMMAND PMIX_PROC_STATE
            PMIX_ALLOC_DIRECTIVE PMIX_JOB_STATE PMIX_LINK_STATE PMIX_RESBLOCK_DIRECTIVE;
        Unsigned u16: PMIX_UINT16 PMIX_DATA_TYPE PMIX_IOF_CHANNEL PMIX_LOCTYPE PMIX_STOR_ACCESS_TYPE;
        Unsigned u32: PMIX_UINT32 PMIX_INFO_DIRECTIVES PMIX_PROC_RANK;
        Unsigned u64: PMIX_UINT64 PMIX_DEVTYPE PMIX_STOR_MEDIUM PMIX_STOR_ACCESS PMIX_STOR_PERSIST;
        Unsigned usize: PMIX_SIZE;
        Signed i8: PMIX_INT8;
        Signed i16: PMIX_INT16;
        Signed i32: PMIX_INT PMIX_INT32 PMIX_STATUS;
        Signed i64: PMIX_INT64;
        SignedBits libc::pid_t: PMIX_PID;
        SignedBits libc::time_t: PMIX_TIME;
        UnsignedBits std::ffi::c_uint: PMIX_UINT;
        Float f32: PMIX_FLOAT;
        Float f64: PMIX_DOUBLE;
        Pointer usize: PMIX_POINTER;
    }
    others {
        PMIX_UNDEF: Inline () = Shape::Undef;
        PMIX_STRING: Inline *mut c_char = Shape::String;
        PMIX_BYTE_OBJECT: Inline pmix_byte_object_t = Shape::Bytes;
        PMIX_COMPRESSED_STRING: Inline pmix_byte_object_t = Shape::Bytes;
        PMIX_COMPRESSED_BYTE_OBJECT: Inline pmix_byte_object_t = Shape::Bytes;
        PMIX_REGEX: Inline pmix_byte_object_t = Shape::Regex;
        PMIX_DATA_BUFFER: Boxed pmix_data_buffer_t = Shape::Buffer;
        PMIX_DATA_ARRAY: Boxed pmix_data_array_t = Shape::Array;
        PMIX_VALUE: Never pmix_value_t = Shape::Value;
        PMIX_PROC_NSPACE: Boxed pmix_nspace_t = Shape::Record(&[NSPACE]);
        PMIX_PROC_CPUSET: Boxed pmix_cpuset_t = Shape::Cpuset;
        PMIX_TOPO: Boxed pmix_topology_t = Shape::Topology;
    }
    records {
        PMIX_TIMEVAL: Inline timeval { tv_sec: PMIX_INT64, tv_usec: PMIX_INT64 }
        PMIX_ENVAR: Inline pmix_envar_t { envar: PMIX_STRING, value: PMIX_STRING, separator: PMIX_BYTE }
        PMIX_PROC: Boxed pmix_proc_t { nspace: chars(NSPACE_SIZE), rank: PMIX_PROC_RANK }
        PMIX_INFO: Never pmix_info_t { key: chars(KEY_SIZE), flags: PMIX_INFO_DIRECTIVES, value: PMIX_VALUE }
        PMIX_PDATA: Never pmix_pdata_t { proc: PMIX_PROC, key: chars(KEY_SIZE), value: PMIX_VALUE }
        PMIX_QUERY: Never pmix_query_t { keys: argv, qualifiers: counted(PMIX_INFO, nqual) }
        PMIX_APP: Never pmix_app_t {
            cmd: PMIX_STRING, argv: argv, env: argv, cwd: PMIX_STRING, maxprocs: PMIX_INT,
            info: counted(PMIX_INFO, ninfo),
        }
        PMIX_PROC_INFO: Boxed pmix_proc_info_t {
            proc: PMIX_PROC, hostname: PMIX_STRING, executable_name: PMIX_STRING, pid: PMIX_PID,
            exit_code: unpacked(PMIX_INT), state: PMIX_PROC_STATE,
        }
        PMIX_REGATTR: Boxed pmix_regattr_t {
            name: PMIX_STRING, string: chars(KEY_SIZE), r#type: PMIX_DATA_TYPE, description: argv,
        }
        PMIX_COORD: Boxed pmix_coord_t { view: PMIX_UINT8, coord: counted(PMIX_UINT32, dims) }
        PMIX_GEOMETRY: Boxed pmix_geometry_t {
            fabric: PMIX_SIZE, uuid: PMIX_STRING, osname: PMIX_STRING, coordinates: counted(PMIX_COORD, ncoords),
        }
        PMIX_ENDPOINT: Boxed pmix_endpoint_t { uuid: PMIX_STRING, osname: PMIX_STRING, endpt: PMIX_BYTE_OBJECT }
        PMIX_DEVICE: Boxed pmix_device_t { uuid: PMIX_STRING, osname: PMIX_STRING, r#type: PMIX_DEVTYPE }
        PMIX_DEVICE_DIST: Boxed pmix_device_distance_t {
            uuid: PMIX_STRING, osname: PMIX_STRING, r#type: PMIX_DEVTYPE, mindist: PMIX_UINT16, maxdist: PMIX_UINT16,
        }
        PMIX_RESOURCE_UNIT: Boxed pmix_resource_unit_t { r#type: PMIX_DEVTYPE, count: PMIX_SIZE }
        PMIX_NODE_PID: Boxed pmix_node_pid_t { hostname: PMIX_STRING, nodeid: PMIX_UINT32, pid: PMIX_PID }
        PMIX_PROC_STATS: Boxed pmix_proc_stats_t {
            node: PMIX_STRING, proc: PMIX_PROC, pid: PMIX_PID, cmd: PMIX_STRING, state: PMIX_BYTE,
            time: PMIX_TIMEVAL, percent_cpu: unpacked(PMIX_FLOAT), priority: PMIX_INT32, num_threads: PMIX_INT16,
            pss: PMIX_FLOAT, vsize: PMIX_FLOAT, rss: PMIX_FLOAT, peak_vsize: unpacked(PMIX_FLOAT),
            processor: PMIX_INT16, sample_time: PMIX_TIMEVAL,
        }
        PMIX_DISK_STATS: Boxed pmix_disk_stats_t {
            disk: PMIX_STRING, num_reads_completed: PMIX_UINT64, num_reads_merged: PMIX_UINT64,
            num_sectors_read: PMIX_UINT64, milliseconds_reading: PMIX_UINT64, num_writes_completed: PMIX_UINT64,
            num_writes_merged: PMIX_UINT64, num_sectors_written: PMIX_UINT64, milliseconds_writing: PMIX_UINT64,
            num_ios_in_progress: PMIX_UINT64, milliseconds_io: PMIX_UINT64, weighted_milliseconds_io: PMIX_UINT64,
        }
        PMIX_NET_STATS: Boxed pmix_net_stats_t {
            net_interface: PMIX_STRING, num_bytes_recvd: PMIX_UINT64, num_packets_recvd: PMIX_UINT64,
            num_recv_errs: PMIX_UINT64, num_bytes_sent: PMIX_UINT64, num_packets_sent: PMIX_UINT64,
            num_send_errs: PMIX_UINT64,
        }
        PMIX_NODE_STATS: Boxed pmix_node_stats_t {
            node: PMIX_STRING, la: PMIX_FLOAT, la5: PMIX_FLOAT, la15: PMIX_FLOAT, total_mem: PMIX_FLOAT,
            free_mem: PMIX_FLOAT, buffers: PMIX_FLOAT, cached: PMIX_FLOAT, swap_cached: PMIX_FLOAT,
            swap_total: PMIX_FLOAT, swap_free: PMIX_FLOAT, mapped: PMIX_FLOAT, sample_time: PMIX_TIMEVAL,
            diskstats: counted(PMIX_DISK_STATS, ndiskstats), netstats: counted(PMIX_NET_STATS, nnetstats),
        }
    }
};
