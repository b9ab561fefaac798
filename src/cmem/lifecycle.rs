//! Constructing and destructing C elements of any data type.

use std::ffi::c_void;

use super::block::{calloc, free_argv};
use super::hardware;
use crate::abi::*;
use crate::types::datatype::{Field, Form, Holding, Layout, Shape, layout, value_layout};
use crate::types::{DataType, Result};

/// Gives an element its initial state: zero, but for the numbers where zero would mean something.
///
/// # Safety
/// `at` is NULL or points to room for an element of type `kind`.
#[inline]
pub unsafe fn construct(kind: DataType, at: *mut c_void) {
    let (Ok(layout), false) = (layout(kind), at.is_null()) else { return };
    unsafe {
        at.write_bytes(0, layout.size);
        match kind {
            PMIX_PROC => (*at.cast::<pmix_proc_t>()).rank = PMIX_RANK_UNDEF,
            PMIX_DEVICE_DIST => {
                let distance = &mut *at.cast::<pmix_device_distance_t>();
                (distance.mindist, distance.maxdist) = (u16::MAX, u16::MAX);
            }
            PMIX_NODE_PID => {
                let process = &mut *at.cast::<pmix_node_pid_t>();
                (process.nodeid, process.pid) = (u32::MAX, -1);
            }
            _ => {}
        }
    }
}

/// A block of `count` constructed elements, or NULL for none.
#[inline]
pub fn create(kind: DataType, count: usize) -> Result<*mut c_void> {
    let size = layout(kind)?.size;
    let first = calloc::<c_void>(count, size)?;
    if matches!(kind, PMIX_PROC | PMIX_DEVICE_DIST | PMIX_NODE_PID) {
        for index in 0..count {
            unsafe { construct(kind, first.add(index * size)) };
        }
    }
    Ok(first)
}

/// Frees what an element owns and constructs it anew. An info keeps its key and flags.
///
/// # Safety
/// `at` is NULL or points to an element of type `kind` whose blocks came from `malloc`.
#[inline]
pub unsafe fn destruct(kind: DataType, at: *mut c_void) {
    let (Ok(layout), false) = (layout(kind), at.is_null()) else { return };
    unsafe {
        match kind {
            PMIX_INFO => destruct_info(&mut *at.cast()),
            PMIX_VALUE => destruct_value(&mut *at.cast()),
            // One from another source than hwloc is not ours to touch.
            PMIX_TOPO | PMIX_PROC_CPUSET => release(kind, layout, at),
            _ => {
                release(kind, layout, at);
                construct(kind, at);
            }
        }
    }
}

/// Frees a block of elements and what they own.
///
/// # Safety
/// `first` is NULL or a block from `malloc` of `count` elements fit for [`destruct`].
#[inline]
pub unsafe fn free(kind: DataType, first: *mut c_void, count: usize) {
    if first.is_null() {
        return;
    }
    unsafe {
        match layout(kind) {
            _ if kind == PMIX_INFO => {
                for index in 0..count {
                    destruct_info(&mut *first.cast::<pmix_info_t>().add(index));
                }
            }
            _ if kind == PMIX_VALUE => {
                for index in 0..count {
                    destruct_value(&mut *first.cast::<pmix_value_t>().add(index));
                }
            }
            Ok(layout) if !is_flat(kind, layout) => {
                for index in 0..count {
                    release(kind, layout, first.add(index * layout.size));
                }
            }
            _ => {}
        }
        libc::free(first);
    }
}

/// Whether an element owns no memory.
#[inline]
pub fn is_flat(kind: DataType, layout: &Layout) -> bool {
    matches!(layout.shape, Shape::Undef | Shape::Scalar(_))
        || matches!(kind, PMIX_PROC | PMIX_PROC_NSPACE | PMIX_TIMEVAL)
}

#[inline]
pub(super) unsafe fn destruct_info(info: &mut pmix_info_t) {
    if info.flags & PMIX_INFO_PERSISTENT == 0 {
        unsafe { destruct_value(&mut info.value) };
    }
}

#[inline]
pub(super) unsafe fn destruct_value(value: &mut pmix_value_t) {
    unsafe {
        if let Ok(layout) = value_layout(value.r#type) {
            match layout.shape {
                Shape::Undef | Shape::Scalar(_) => {}
                // Both start with the pointer to their one block.
                Shape::String | Shape::Bytes => libc::free(value.data.ptr),
                _ if value.r#type == PMIX_PROC => libc::free(value.data.ptr),
                _ => release_held(value, layout),
            }
        }
        *value = std::mem::zeroed();
    }
}

#[inline(never)]
unsafe fn release_held(value: &mut pmix_value_t, layout: &Layout) {
    unsafe {
        match layout.holding {
            Holding::Boxed => free(value.r#type, value.data.ptr, 1),
            _ => release(value.r#type, layout, (&raw mut value.data).cast()),
        }
    }
}

/// Frees what an element owns, and leaves its pointers dangling.
unsafe fn release(kind: DataType, layout: &Layout, at: *mut c_void) {
    unsafe {
        match layout.shape {
            Shape::Undef | Shape::Scalar(_) => {}
            // All four start with the pointer to their one block.
            Shape::String | Shape::Bytes | Shape::Regex | Shape::Buffer => libc::free(*at.cast()),
            Shape::Value => destruct_value(&mut *at.cast()),
            Shape::Cpuset => hardware::destruct_cpuset(&mut *at.cast()),
            Shape::Topology => hardware::destruct_topology(&mut *at.cast()),
            Shape::Array => {
                let array = &*at.cast::<pmix_data_array_t>();
                free(array.r#type, array.array, array.size);
            }
            Shape::Record(_) if kind == PMIX_INFO => destruct_info(&mut *at.cast()),
            Shape::Record(fields) => fields.iter().for_each(|field| release_field(field, at)),
        }
    }
}

unsafe fn release_field(field: &Field, record: *mut c_void) {
    unsafe {
        let at = record.add(field.offset);
        match field.form {
            Form::One(kind) => {
                if let Ok(layout) = layout(kind) {
                    release(kind, layout, at);
                }
            }
            Form::Chars(_) => {}
            Form::Argv => free_argv(*at.cast()),
            Form::Counted(kind, count) => free(kind, *at.cast(), *record.add(count).cast()),
        }
    }
}
