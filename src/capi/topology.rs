//! This node's topology, cpusets, locality and device distances. They are computed on the caller's thread.

use std::ffi::{c_char, c_void};
use std::mem::zeroed;
use std::ptr::null_mut;

use super::boundary::guard;
use super::call::{LOCAL, at_once};
use crate::abi::*;
use crate::cmem::callback::{Opaque, release};
use crate::cmem::hardware::{SOURCE, bitmap_of, cpuset_with, names_hwloc, topology_of};
use crate::cmem::{CArray, c_bytes, malloc_text, read_all, write_element};
use crate::engine::client::Wanted;
use crate::engine::{Done, Engine};
use crate::progress::{self, Library};
use crate::sys::hwloc::Topology;
use crate::topology;
use crate::types::{Array, Directives, Info, Proc, Result, Status, Value, key};

/// The topology among the directives of an init, as an object or as the older bare pointer.
pub(super) fn given(info: &[Info]) -> Result<Option<Value>> {
    match (info.find(key::TOPOLOGY2), info.find(key::TOPOLOGY)) {
        (Some(value), _) | (None, Some(value)) if value.kind() == PMIX_TOPO => Ok(Some(value.clone())),
        (None, Some(&Value::Scalar(PMIX_POINTER, address @ 1..))) => {
            // SAFETY: the directives are the caller's own, and the attribute says what it points to.
            unsafe { Topology::borrow(std::ptr::with_exposed_provenance_mut(address as usize)) }?
                .to_value()
                .map(Some)
        }
        _ => Ok(None),
    }
}

/// Asks a sharing server for its XML first, which saves each rank a scan.
pub(super) fn this_node(library: &Library) -> Result<&'static Topology> {
    let store = library.snapshot().clone();
    if store.topology_xml().is_none() && store.server_shares(key::HWLOC_XML_V2) {
        let target = Proc::wildcard(store.me.nspace.clone());
        let wanted = Wanted {
            target,
            key: Some(key::HWLOC_XML_V2.into()),
            scope: Default::default(),
            info: Vec::new(),
        };
        if let Err(status) =
            LOCAL.wait(|_| Ok(|engine: &mut Engine, done: Done<Value>| engine.get(wanted, done)))
        {
            log::info!("the server's topology is not to be had ({status:?}), so this node is scanned");
        }
    }
    let store = library.snapshot().clone();
    store.topology()
}

/// Names hwloc in a `source` that is empty, and refuses one that names anything else.
unsafe fn with_source<T>(source: &mut *mut c_char, make: impl FnOnce() -> Result<T>) -> Result<T> {
    match unsafe { names_hwloc(*source) } {
        Some(false) => Err(Status::NOT_SUPPORTED),
        Some(true) => make(),
        None => make().and_then(|made| malloc_text(SOURCE).map(|name| *source = name).map(|()| made)),
    }
}

/// Points `topo` at this node's hwloc topology, which is read-only and stays the library's. If its `source`
/// is NULL, it becomes a string that `PMIx_Topology_destruct` frees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Load_topology(topo: *mut pmix_topology_t) -> pmix_status_t {
    guard(|| unsafe {
        let library = progress::initialized()?;
        let target = topo.as_mut().ok_or(Status::BAD_PARAM)?;
        target.topology = with_source(&mut target.source, || this_node(&library))?.as_raw();
        Ok(())
    })
}

/// Gives the processors that this process, or the calling thread, may run on. The caller destructs `cpuset`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Get_cpuset(
    cpuset: *mut pmix_cpuset_t,
    envelope: pmix_bind_envelope_t,
) -> pmix_status_t {
    guard(|| unsafe {
        let library = progress::initialized()?;
        let known = matches!(envelope, PMIX_CPUBIND_PROCESS | PMIX_CPUBIND_THREAD);
        let target = cpuset.as_mut().filter(|_| known).ok_or(Status::BAD_PARAM)?;
        let binding = || this_node(&library)?.binding(envelope == PMIX_CPUBIND_THREAD);
        target.bitmap = with_source(&mut target.source, binding)?.into_raw();
        Ok(())
    })
}

/// Overwrites `cpuset` with what a `PMIX_CPUSET` string, such as `hwloc:0-3`, says. The caller destructs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Parse_cpuset_string(
    cpuset_string: *const c_char,
    cpuset: *mut pmix_cpuset_t,
) -> pmix_status_t {
    guard(|| unsafe {
        progress::initialized()?;
        let (text, target) = c_bytes(cpuset_string).zip(cpuset.as_mut()).ok_or(Status::BAD_PARAM)?;
        *target = cpuset_with(Some(topology::parse_cpuset(text)?))?;
        Ok(())
    })
}

/// Says what two processes on this node share, from their `PMIX_LOCALITY_STRING`s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Get_relative_locality(
    locality1: *const c_char,
    locality2: *const c_char,
    locality: *mut pmix_locality_t,
) -> pmix_status_t {
    guard(|| unsafe {
        progress::initialized()?;
        let (first, second) = c_bytes(locality1).zip(c_bytes(locality2)).ok_or(Status::BAD_PARAM)?;
        *locality.as_mut().ok_or(Status::BAD_PARAM)? = topology::relative_locality(first, second)?;
        Ok(())
    })
}

/// An array of `PMIX_DEVICE_DIST`.
unsafe fn measure(
    library: &Library,
    topo: *const pmix_topology_t,
    cpuset: *const pmix_cpuset_t,
    info: &[Info],
) -> Result<Value> {
    let given = unsafe { topo.as_ref().map_or(Ok(None), |topo| topology_of(topo)) }?;
    let topology = given.as_deref().map_or_else(|| this_node(library), Ok)?;
    let measure = |cpuset: &_| topology::distances(topology, cpuset, &library.snapshot().hostname, info);
    let found = match unsafe { cpuset.as_ref().map_or(Ok(None), |cpuset| bitmap_of(cpuset)) }? {
        Some(bitmap) => measure(&*bitmap),
        None => measure(&this_node(library)?.binding(false)?),
    };
    Ok(Value::Array(Array::Values(PMIX_DEVICE_DIST, found?)))
}

/// Gives the distance from `cpuset` to each device, or to those that `PMIX_DEVICE_TYPE` and `PMIX_DEVICE_ID`
/// select. NULL stands for this node and for this process's binding. The caller frees `*distances`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Compute_distances(
    topo: *mut pmix_topology_t,
    cpuset: *mut pmix_cpuset_t,
    info: *mut pmix_info_t,
    ninfo: usize,
    distances: *mut *mut pmix_device_distance_t,
    ndist: *mut usize,
) -> pmix_status_t {
    guard(|| unsafe {
        let library = progress::initialized()?;
        let (first, count) = distances.as_mut().zip(ndist.as_mut()).ok_or(Status::BAD_PARAM)?;
        (*first, *count) = (null_mut(), 0);
        let mut array: pmix_data_array_t = zeroed();
        write_element(
            PMIX_DATA_ARRAY,
            &measure(&library, topo, cpuset, &read_all(info, ninfo)?)?,
            (&raw mut array).cast(),
        )?;
        (*first, *count) = (array.array.cast(), array.size);
        Ok(())
    })
}

/// The callback form of `PMIx_Compute_distances`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Compute_distances_nb(
    topo: *mut pmix_topology_t,
    cpuset: *mut pmix_cpuset_t,
    info: *mut pmix_info_t,
    ninfo: usize,
    cbfunc: pmix_device_dist_cbfunc_t,
    cbdata: *mut c_void,
) -> pmix_status_t {
    let prepare = |library: &Library| unsafe {
        cbfunc.ok_or(Status::BAD_PARAM)?;
        let found = measure(library, topo, cpuset, &read_all(info, ninfo)?);
        Ok(at_once(move |_| CArray::new(&[found?])))
    };
    let data = Opaque::new(cbdata);
    LOCAL.submit(prepare, move |result: Result<CArray<Value>>| unsafe {
        let Some(function) = cbfunc else { return };
        let status = Status::of(&result).0;
        let (array, held) = match result {
            Ok(value) => (*(*value.as_ptr()).data.darray, Box::into_raw(Box::new(value))),
            Err(_) => (zeroed(), null_mut()),
        };
        function(
            status,
            array.array.cast(),
            array.size,
            data.get(),
            Some(release::<CArray<Value>>),
            held.cast(),
        );
    })
}
