//! The system's hwloc 2, loaded on first use.
//!
//! # Safety
//! Every call into hwloc rests on one rule: a [`Bitmap`] or a [`Topology`] holds a live object of the
//! hwloc that is loaded, and frees it only when it is dropped.

mod bitmap;
mod topology;

use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};
use std::mem::ManuallyDrop;
use std::ops::Deref;

use libloading::os::unix::{Library, RTLD_LAZY};
use once_cell::sync::Lazy;

pub use bitmap::{Bitmap, parse_list};
pub use topology::{Object, Topology, object_type};

use crate::types::{Result, Status};

const SONAME: &str = "libhwloc.so.15";

type Handle = *mut c_void;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            /// From hwloc 2.1 on.
            topology_set_components: Option<unsafe extern "C" fn(Handle, c_ulong, *const c_char) -> c_int>,
            _library: Library,
        }

        impl Functions {
            fn find(library: Library) -> std::result::Result<Self, libloading::Error> {
                // The signatures are those of hwloc 2, which the soname promises.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(concat!("hwloc_", stringify!($name)))?,)*
                        topology_set_components: library.get("hwloc_topology_set_components").ok().map(|found| *found),
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    get_api_version() -> c_uint;
    bitmap_alloc() -> Handle;
    bitmap_dup(Handle) -> Handle;
    bitmap_free(Handle);
    bitmap_set_range(Handle, c_uint, c_int) -> c_int;
    bitmap_list_snprintf(*mut c_char, usize, Handle) -> c_int;
    bitmap_isfull(Handle) -> c_int;
    bitmap_intersects(Handle, Handle) -> c_int;
    bitmap_isincluded(Handle, Handle) -> c_int;
    topology_init(*mut Handle) -> c_int;
    topology_set_io_types_filter(Handle, c_int) -> c_int;
    topology_set_flags(Handle, c_ulong) -> c_int;
    topology_set_xmlbuffer(Handle, *const c_char, c_int) -> c_int;
    topology_load(Handle) -> c_int;
    topology_dup(*mut Handle, Handle) -> c_int;
    topology_destroy(Handle);
    topology_export_xmlbuffer(Handle, *mut *mut c_char, *mut c_int, c_ulong) -> c_int;
    free_xmlbuffer(Handle, *mut c_char);
    topology_get_support(Handle) -> *const [*mut u8; 3];
    topology_get_depth(Handle) -> c_int;
    get_obj_by_depth(Handle, c_int, c_uint) -> *const Object;
    get_cpubind(Handle, Handle, c_int) -> c_int;
}

/// The loader answers a soname with the copy that is already in the process, whose objects the host holds.
static HWLOC: Lazy<Option<Functions>> = Lazy::new(|| {
    let found = unsafe { Library::open(Some(SONAME), RTLD_LAZY) }.and_then(Functions::find);
    found.inspect_err(|error| log::error!("topology calls need hwloc 2; install {SONAME} ({error})")).ok()
});

fn functions() -> Result<&'static Functions> {
    HWLOC.as_ref().ok_or(Status::NOT_SUPPORTED)
}

/// The sizes of the discovery, CPU binding and memory binding support structs.
fn support_sizes(api_version: c_uint) -> [usize; 3] {
    let discovery = match api_version {
        ..0x20100 => 3,
        0x20100..0x20400 => 5,
        _ => 6,
    };
    [discovery, 11, if api_version < 0x20b00 { 15 } else { 16 }]
}

/// The bytes of support flags behind a packed topology. Nothing announces them, so like stock we
/// have to assume that the sender's hwloc has as many as ours.
pub fn support_size() -> usize {
    support_sizes(functions().map_or(0x20400, |hwloc| unsafe { (hwloc.get_api_version)() })).iter().sum()
}

/// An hwloc object that someone else frees.
pub struct Borrowed<T>(ManuallyDrop<T>);

impl<T> Borrowed<T> {
    /// Takes over the duty to free it.
    ///
    /// # Safety
    /// Its owner has given it up.
    pub unsafe fn adopt(self) -> T {
        ManuallyDrop::into_inner(self.0)
    }
}

impl<T> Deref for Borrowed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
