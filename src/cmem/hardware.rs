//! `pmix_cpuset_t` and `pmix_topology_t`, which point to real hwloc objects.

use std::ffi::{c_char, c_void};
use std::mem::zeroed;

use super::block::{c_bytes, malloc_text};
use crate::abi::*;
use crate::sys::hwloc::{Bitmap, Borrowed, Topology};
use crate::types::{Result, Status, Value};

pub const SOURCE: &[u8] = b"hwloc";

/// Whether a `source` names hwloc, as in `hwloc` or `hwloc:2.9.0`.
///
/// # Safety
/// `source` is NULL or a C string.
pub unsafe fn names_hwloc(source: *const c_char) -> Option<bool> {
    Some(
        unsafe { c_bytes(source) }?.get(..SOURCE.len()).is_some_and(|name| name.eq_ignore_ascii_case(SOURCE)),
    )
}

/// The object, unless there is none. One with no source is taken to be hwloc's.
unsafe fn object_of(source: *const c_char, object: *mut c_void) -> Result<Option<*mut c_void>> {
    match unsafe { names_hwloc(source) } {
        Some(false) => Err(Status::NOT_SUPPORTED),
        _ => Ok(Some(object).filter(|object| !object.is_null())),
    }
}

/// Borrows the bitmap of a cpuset, if it has one.
///
/// # Safety
/// `cpuset` is valid.
pub unsafe fn bitmap_of(cpuset: &pmix_cpuset_t) -> Result<Option<Borrowed<Bitmap>>> {
    unsafe { object_of(cpuset.source, cpuset.bitmap)?.map(|raw| Bitmap::borrow(raw)).transpose() }
}

/// Borrows the hwloc topology, if there is one.
///
/// # Safety
/// `topology` is valid.
pub unsafe fn topology_of(topology: &pmix_topology_t) -> Result<Option<Borrowed<Topology>>> {
    unsafe { object_of(topology.source, topology.topology)?.map(|raw| Topology::borrow(raw)).transpose() }
}

/// A cpuset that owns `bitmap`.
pub fn cpuset_with(bitmap: Option<Bitmap>) -> Result<pmix_cpuset_t> {
    Ok(pmix_cpuset_t {
        source: malloc_text(SOURCE)?,
        bitmap: bitmap.map_or(std::ptr::null_mut(), Bitmap::into_raw),
    })
}

fn topology_with(topology: Option<Topology>) -> Result<pmix_topology_t> {
    Ok(pmix_topology_t {
        source: malloc_text(SOURCE)?,
        topology: topology.map_or(std::ptr::null_mut(), Topology::into_raw),
    })
}

pub(super) unsafe fn read_cpuset(cpuset: Option<&pmix_cpuset_t>) -> Result<Value> {
    let bitmap = cpuset.map_or(Ok(None), |cpuset| unsafe { bitmap_of(cpuset) })?;
    Ok(Value::Record(PMIX_PROC_CPUSET, vec![Value::String(bitmap.map(|bitmap| bitmap.list()).transpose()?)]))
}

pub(super) unsafe fn read_topology(topology: Option<&pmix_topology_t>) -> Result<Value> {
    match topology.map_or(Ok(None), |topology| unsafe { topology_of(topology) })? {
        Some(topology) => topology.to_value(),
        None => Ok(Value::Record(PMIX_TOPO, vec![Value::String(None)])),
    }
}

pub(super) fn fill_cpuset(fields: &[Value], target: &mut pmix_cpuset_t) -> Result<()> {
    *target =
        cpuset_with(fields.first().and_then(Value::as_text).map(|list| Bitmap::parse(list)).transpose()?)?;
    Ok(())
}

pub(super) fn fill_topology(fields: &[Value], target: &mut pmix_topology_t) -> Result<()> {
    let support = fields.get(1).and_then(Value::as_bytes).map(|support| &**support);
    let xml = fields.first().and_then(Value::as_text);
    *target = topology_with(xml.map(|xml| Topology::from_xml(xml, support)).transpose()?)?;
    Ok(())
}

pub(super) unsafe fn copy_cpuset(source: &pmix_cpuset_t, target: &mut pmix_cpuset_t) -> Result<()> {
    *target = cpuset_with(unsafe { bitmap_of(source) }?.map(|bitmap| bitmap.duplicate()).transpose()?)?;
    Ok(())
}

pub(super) unsafe fn copy_topology(source: &pmix_topology_t, target: &mut pmix_topology_t) -> Result<()> {
    *target =
        topology_with(unsafe { topology_of(source) }?.map(|topology| topology.duplicate()).transpose()?)?;
    Ok(())
}

/// Only a cpuset that names hwloc owns its bitmap.
pub(super) unsafe fn destruct_cpuset(cpuset: &mut pmix_cpuset_t) {
    unsafe {
        if names_hwloc(cpuset.source) == Some(true) {
            if let Ok(Some(bitmap)) = bitmap_of(cpuset) {
                drop(bitmap.adopt());
            }
            libc::free(cpuset.source.cast());
            *cpuset = zeroed();
        }
    }
}

/// The topology that `PMIx_Load_topology` lends stays ours.
pub(super) unsafe fn destruct_topology(target: &mut pmix_topology_t) {
    unsafe {
        if names_hwloc(target.source) == Some(true) {
            if let Ok(Some(topology)) = topology_of(target)
                && !topology.is_lent()
            {
                drop(topology.adopt());
            }
            libc::free(target.source.cast());
            *target = zeroed();
        }
    }
}
