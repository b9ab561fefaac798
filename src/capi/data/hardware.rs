//! The structs that describe hardware: topologies, cpusets, devices and fabrics.

use super::{construct, create, destruct, free, pointer};
use crate::abi::*;
use crate::cmem::{calloc, lifecycle};

/// Makes a topology empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Topology_construct(p: *mut pmix_topology_t) {
    unsafe { construct(PMIX_TOPO, p) }
}

/// Frees what a topology owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Topology_destruct(p: *mut pmix_topology_t) {
    unsafe { destruct(PMIX_TOPO, p) }
}

/// Allocates `n` empty topologies. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Topology_create(n: usize) -> *mut pmix_topology_t {
    create(PMIX_TOPO, n)
}

/// Frees an array of `n` topologies and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Topology_free(p: *mut pmix_topology_t, n: usize) {
    unsafe { free(PMIX_TOPO, p, n) }
}

/// Makes a cpuset empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Cpuset_construct(p: *mut pmix_cpuset_t) {
    unsafe { construct(PMIX_PROC_CPUSET, p) }
}

/// Frees what a cpuset owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Cpuset_destruct(p: *mut pmix_cpuset_t) {
    unsafe { destruct(PMIX_PROC_CPUSET, p) }
}

/// Allocates `n` empty cpusets. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Cpuset_create(n: usize) -> *mut pmix_cpuset_t {
    create(PMIX_PROC_CPUSET, n)
}

/// Frees an array of `n` cpusets and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Cpuset_free(p: *mut pmix_cpuset_t, n: usize) {
    unsafe { free(PMIX_PROC_CPUSET, p, n) }
}

/// Makes a device empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Device_construct(p: *mut pmix_device_t) {
    unsafe { construct(PMIX_DEVICE, p) }
}

/// Frees what a device owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Device_destruct(p: *mut pmix_device_t) {
    unsafe { destruct(PMIX_DEVICE, p) }
}

/// Allocates `n` empty devices. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Device_create(n: usize) -> *mut pmix_device_t {
    create(PMIX_DEVICE, n)
}

/// Frees an array of `n` devices and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Device_free(p: *mut pmix_device_t, n: usize) {
    unsafe { free(PMIX_DEVICE, p, n) }
}

/// Makes a device distance empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Device_distance_construct(p: *mut pmix_device_distance_t) {
    unsafe { construct(PMIX_DEVICE_DIST, p) }
}

/// Frees what a device distance owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Device_distance_destruct(p: *mut pmix_device_distance_t) {
    unsafe { destruct(PMIX_DEVICE_DIST, p) }
}

/// Allocates `n` empty device distances. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Device_distance_create(n: usize) -> *mut pmix_device_distance_t {
    create(PMIX_DEVICE_DIST, n)
}

/// Frees an array of `n` device distances and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Device_distance_free(p: *mut pmix_device_distance_t, n: usize) {
    unsafe { free(PMIX_DEVICE_DIST, p, n) }
}

/// Makes an endpoint empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Endpoint_construct(p: *mut pmix_endpoint_t) {
    unsafe { construct(PMIX_ENDPOINT, p) }
}

/// Frees what an endpoint owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Endpoint_destruct(p: *mut pmix_endpoint_t) {
    unsafe { destruct(PMIX_ENDPOINT, p) }
}

/// Allocates `n` empty endpoints. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Endpoint_create(n: usize) -> *mut pmix_endpoint_t {
    create(PMIX_ENDPOINT, n)
}

/// Frees an array of `n` endpoints and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Endpoint_free(p: *mut pmix_endpoint_t, n: usize) {
    unsafe { free(PMIX_ENDPOINT, p, n) }
}

/// Makes a geometry empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Geometry_construct(p: *mut pmix_geometry_t) {
    unsafe { construct(PMIX_GEOMETRY, p) }
}

/// Frees what a geometry owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Geometry_destruct(p: *mut pmix_geometry_t) {
    unsafe { destruct(PMIX_GEOMETRY, p) }
}

/// Allocates `n` empty geometries. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Geometry_create(n: usize) -> *mut pmix_geometry_t {
    create(PMIX_GEOMETRY, n)
}

/// Frees an array of `n` geometries and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Geometry_free(p: *mut pmix_geometry_t, n: usize) {
    unsafe { free(PMIX_GEOMETRY, p, n) }
}

/// Makes a coordinate empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Coord_construct(p: *mut pmix_coord_t) {
    unsafe { construct(PMIX_COORD, p) }
}

/// Frees what a coordinate owns, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Coord_destruct(p: *mut pmix_coord_t) {
    unsafe { destruct(PMIX_COORD, p) }
}

/// Frees an array of `n` coordinates and what they own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Coord_free(p: *mut pmix_coord_t, n: usize) {
    unsafe { free(PMIX_COORD, p, n) }
}

/// Allocates `number` coordinates, each of `dims` zeros. None give NULL.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Coord_create(dims: usize, number: usize) -> *mut pmix_coord_t {
    pointer(|| unsafe {
        let first = lifecycle::create(PMIX_COORD, number)?.cast::<pmix_coord_t>();
        for index in 0..number {
            let coordinate = &mut *first.add(index);
            coordinate.coord =
                calloc(dims, size_of::<u32>()).inspect_err(|_| free(PMIX_COORD, first, index))?;
            coordinate.dims = dims;
        }
        Ok(first)
    })
}

/// Prepares a fabric for `PMIx_Fabric_register`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Fabric_construct(p: *mut pmix_fabric_t) {
    if !p.is_null() {
        unsafe { p.write(pmix_fabric_t { index: usize::MAX, ..std::mem::zeroed() }) };
    }
}
