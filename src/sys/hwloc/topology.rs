use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulong};
use std::mem::ManuallyDrop;
use std::sync::Mutex;
use std::{iter, ptr, slice};

use bytes::Bytes;

use super::{Bitmap, Borrowed, Functions, Handle, functions, support_sizes};
use crate::abi::PMIX_TOPO;
use crate::types::{Result, Status, Text, Value, lock};

/// The members of `hwloc_obj_type_t` that we look for.
pub mod object_type {
    pub const PACKAGE: i32 = 1;
    pub const CORE: i32 = 2;
    pub const PU: i32 = 3;
    pub const L1_CACHE: i32 = 4;
    pub const L2_CACHE: i32 = 5;
    pub const L3_CACHE: i32 = 6;
    pub const NUMA_NODE: i32 = 13;
}

const NUMA_NODE_DEPTH: c_int = -3;
const OS_DEVICE_DEPTH: c_int = -6;
const KEEP_IMPORTANT: c_int = 3;
const INCLUDE_DISALLOWED: c_ulong = 1;
const IS_THIS_SYSTEM: c_ulong = 2;
const BLACKLIST: c_ulong = 1;
const EXPORT_V1: c_ulong = 1;
const BIND_PROCESS: c_int = 1;
const BIND_THREAD: c_int = 2;

/// The start of `struct hwloc_obj`.
#[repr(C)]
pub struct Object {
    pub kind: c_int,
    subtype: *const c_char,
    os_index: c_uint,
    name: *const c_char,
    total_memory: u64,
    attributes: *const c_int,
    pub depth: c_int,
    pub logical_index: c_uint,
    next_cousin: *const Object,
    previous_cousin: *const Object,
    parent: *const Object,
    sibling_rank: c_uint,
    siblings: [*const Object; 2],
    arity: c_uint,
    children: [*const Object; 3],
    symmetric_subtree: c_int,
    memory_arity: c_uint,
    memory_child: *const Object,
    io_arity: c_uint,
    io_child: *const Object,
    misc_arity: c_uint,
    misc_child: *const Object,
    cpuset: Handle,
    other_sets: [Handle; 3],
    infos: *const [*const c_char; 2],
    info_count: c_uint,
}

// An `Object` is only ever borrowed from a loaded topology, which keeps all that it points to.
impl Object {
    fn text(&self, text: *const c_char) -> Option<&[u8]> {
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
    }

    pub fn name(&self) -> &[u8] {
        self.text(self.name).unwrap_or_default()
    }

    pub fn info(&self, name: &str) -> Option<&[u8]> {
        let mut infos = (0..self.info_count as usize).map(|index| unsafe { *self.infos.add(index) });
        self.text(infos.find(|[key, _]| self.text(*key) == Some(name.as_bytes()))?[1])
    }

    /// The `hwloc_obj_osdev_type_t` of an OS device.
    pub fn device_type(&self) -> Option<c_int> {
        unsafe { self.attributes.as_ref() }.copied().filter(|_| self.depth == OS_DEVICE_DEPTH)
    }

    /// Devices have none.
    pub fn cpuset(&self) -> Option<Borrowed<Bitmap>> {
        (!self.cpuset.is_null()).then(|| unsafe { Bitmap::borrow(self.cpuset) }.ok())?
    }

    pub fn touches(&self, cpuset: &Bitmap) -> bool {
        self.cpuset().is_some_and(|own| own.intersects(cpuset))
    }

    /// The object itself, its parent, and so on up to the machine.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |object| unsafe { object.parent.as_ref() })
    }
}

/// A loaded topology.
pub struct Topology {
    raw: Handle,
    hwloc: &'static Functions,
}

// hwloc lets any number of threads read a loaded topology, and nothing here changes one.
unsafe impl Send for Topology {}
unsafe impl Sync for Topology {}

/// The topologies that C may hold pointers to, by the XML that they were made from.
static LENT: Mutex<Vec<(Option<Text>, &'static Topology)>> = Mutex::new(Vec::new());

fn succeeded(code: c_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(Status::ERROR) }
}

impl Topology {
    fn made_by(make: impl FnOnce(&Functions, *mut Handle) -> c_int) -> Result<Self> {
        let (hwloc, mut raw) = (functions()?, ptr::null_mut());
        succeeded(make(hwloc, &raw mut raw)).map(|()| Self { raw, hwloc })
    }

    /// Reads XML, or without any scans this machine.
    fn load(xml: Option<&[u8]>, flags: c_ulong) -> Result<Self> {
        let topology = Self::made_by(|hwloc, raw| unsafe { (hwloc.topology_init)(raw) })?;
        let Self { raw, hwloc } = topology;
        let xml = xml.map(CString::new).transpose().map_err(|_| Status::BAD_PARAM)?;
        unsafe {
            if let Some(xml) = &xml {
                let length = xml.as_bytes_with_nul().len().try_into().map_err(|_| Status::BAD_PARAM)?;
                succeeded((hwloc.topology_set_xmlbuffer)(raw, xml.as_ptr(), length))?;
            } else if let Some(set_components) = hwloc.topology_set_components {
                // That component connects to X displays, and hangs on some.
                set_components(raw, BLACKLIST, c"gl".as_ptr());
            }
            succeeded((hwloc.topology_set_io_types_filter)(raw, KEEP_IMPORTANT))?;
            succeeded((hwloc.topology_set_flags)(raw, flags))?;
            succeeded((hwloc.topology_load)(raw))?;
        }
        Ok(topology)
    }

    /// Rebuilds a topology from [`Topology::to_value`]'s fields.
    pub fn from_xml(xml: &[u8], support: Option<&[u8]>) -> Result<Self> {
        let topology = Self::load(Some(xml), IS_THIS_SYSTEM | INCLUDE_DISALLOWED)?;
        let mut flags = support.unwrap_or_default().iter();
        for (slot, &flag) in topology.support().zip(&mut flags) {
            unsafe { *slot = flag };
        }
        Ok(topology)
    }

    /// This machine, as `xml` describes it or else as a scan finds it. It is made once and never freed,
    /// since callers keep pointers into it.
    pub fn lent(xml: Option<&Text>) -> Result<&'static Self> {
        let mut lent = lock(&LENT);
        if let Some((_, topology)) = lent.iter().find(|(source, _)| source.as_ref() == xml) {
            return Ok(topology);
        }
        let flags = if xml.is_some() { IS_THIS_SYSTEM } else { 0 };
        let topology = Box::leak(Box::new(Self::load(xml.map(|xml| &**xml), flags)?));
        lent.push((xml.cloned(), topology));
        Ok(topology)
    }

    pub fn is_lent(&self) -> bool {
        lock(&LENT).iter().any(|(_, lent)| lent.raw == self.raw)
    }

    /// # Safety
    /// `raw` is a loaded hwloc topology that outlives the result.
    pub unsafe fn borrow(raw: Handle) -> Result<Borrowed<Self>> {
        Ok(Borrowed(ManuallyDrop::new(Self { raw, hwloc: functions()? })))
    }

    pub fn as_raw(&self) -> Handle {
        self.raw
    }

    pub fn into_raw(self) -> Handle {
        ManuallyDrop::new(self).raw
    }

    pub fn duplicate(&self) -> Result<Self> {
        Self::made_by(|hwloc, raw| unsafe { (hwloc.topology_dup)(raw, self.raw) })
    }

    pub fn xml(&self) -> Result<Text> {
        self.export(0)
    }

    /// XML that hwloc 1 can read.
    pub fn old_xml(&self) -> Result<Text> {
        self.export(EXPORT_V1)
    }

    fn export(&self, flags: c_ulong) -> Result<Text> {
        let (mut buffer, mut length) = (ptr::null_mut(), 0);
        unsafe {
            succeeded((self.hwloc.topology_export_xmlbuffer)(
                self.raw,
                &raw mut buffer,
                &raw mut length,
                flags,
            ))?;
            let xml = Text::try_new(CStr::from_ptr(buffer).to_bytes());
            (self.hwloc.free_xmlbuffer)(self.raw, buffer);
            xml
        }
    }

    /// The owned form of a `PMIX_TOPO`.
    pub fn to_value(&self) -> Result<Value> {
        let support: Bytes = self.support().map(|flag| unsafe { *flag }).collect();
        Ok(Value::Record(PMIX_TOPO, vec![self.xml()?.into(), support.into()]))
    }

    /// The flags that say what hwloc can discover and bind here.
    fn support(&self) -> impl Iterator<Item = *mut u8> {
        unsafe {
            let groups =
                slice::from_raw_parts((self.hwloc.topology_get_support)(self.raw).cast::<*mut u8>(), 3);
            let sizes = support_sizes((self.hwloc.get_api_version)());
            groups.iter().zip(sizes).flat_map(|(&first, size)| (0..size).map(move |index| first.add(index)))
        }
    }

    /// The number of levels from the machine down to hardware threads.
    pub fn depth(&self) -> c_int {
        unsafe { (self.hwloc.topology_get_depth)(self.raw) }
    }

    pub fn level(&self, depth: c_int) -> impl Iterator<Item = &Object> {
        let first = unsafe { (self.hwloc.get_obj_by_depth)(self.raw, depth, 0).as_ref() };
        iter::successors(first, |object| unsafe { object.next_cousin.as_ref() })
    }

    pub fn numa_nodes(&self) -> impl Iterator<Item = &Object> {
        self.level(NUMA_NODE_DEPTH)
    }

    pub fn os_devices(&self) -> impl Iterator<Item = &Object> {
        self.level(OS_DEVICE_DEPTH)
    }

    /// Where the calling thread, or its whole process, may run.
    pub fn binding(&self, thread: bool) -> Result<Bitmap> {
        let (bitmap, flags) = (Bitmap::empty()?, if thread { BIND_THREAD } else { BIND_PROCESS });
        if unsafe { (self.hwloc.get_cpubind)(self.raw, bitmap.raw, flags) } == 0 {
            Ok(bitmap)
        } else {
            Err(Status::NOT_FOUND)
        }
    }
}

impl Drop for Topology {
    fn drop(&mut self) {
        unsafe { (self.hwloc.topology_destroy)(self.raw) };
    }
}
