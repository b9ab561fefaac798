//! Constructing, copying and destructing C elements of any data type, without leaving C memory.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::block::{
    argv_bytes, bounded_bytes, c_bytes, calloc, fill_array, free_argv, malloc, malloc_argv, malloc_bytes,
    malloc_object, malloc_one, malloc_optional_text, malloc_text, slice,
};
use super::read::{held_element, held_regex, object_bytes};
use super::write::make_room;
use super::{buffer, hardware};
use crate::abi::*;
use crate::types::datatype::{Field, Form, Holding, KEY_SIZE, Layout, Number, Shape, layout, value_layout};
use crate::types::{DataType, Result, Status, limits};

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
        (0..count).for_each(|index| unsafe { construct(kind, first.add(index * size)) });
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
                (0..count).for_each(|index| destruct_info(&mut *first.cast::<pmix_info_t>().add(index)))
            }
            _ if kind == PMIX_VALUE => {
                (0..count).for_each(|index| destruct_value(&mut *first.cast::<pmix_value_t>().add(index)))
            }
            Ok(layout) if !is_flat(kind, layout) => {
                (0..count).for_each(|index| release(kind, layout, first.add(index * layout.size)))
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
            Form::One(kind) => layout(kind).into_iter().for_each(|layout| release(kind, layout, at)),
            Form::Chars(_) => {}
            Form::Argv => free_argv(*at.cast()),
            Form::Counted(kind, count) => free(kind, *at.cast(), *record.add(count).cast()),
        }
    }
}

/// A regex in a byte object. Text gets a NUL if it came without.
pub(super) fn regex_object(regex: &[u8]) -> Result<pmix_byte_object_t> {
    if regex.is_empty() || regex.contains(&0) {
        return malloc_object(regex);
    }
    Ok(pmix_byte_object_t { bytes: malloc_text(regex)?, size: regex.len() + 1 })
}

/// Overwrites `target` with a deep copy of `source`. A failure leaves it constructed.
///
/// # Safety
/// `source` points to an element of type `kind`, and `target` to separate room for one.
pub unsafe fn copy_element(kind: DataType, source: *const c_void, target: *mut c_void) -> Result<()> {
    let layout = layout(kind)?;
    unsafe {
        target.write_bytes(0, layout.size);
        copy(kind, layout, source, target, 0).inspect_err(|_| destruct(kind, target))
    }
}

/// A block that holds a deep copy of one element.
///
/// # Safety
/// `source` points to an element of type `kind`.
pub unsafe fn duplicate(kind: DataType, source: *const c_void) -> Result<*mut c_void> {
    let block = malloc(layout(kind)?.size.max(1))?;
    unsafe { copy_element(kind, source, block).inspect_err(|_| libc::free(block)) }.map(|()| block)
}

/// Overwrites `target` with a deep copy of a value. A failure leaves it `PMIX_UNDEF`.
///
/// # Safety
/// `source` is valid.
#[inline(always)]
pub unsafe fn copy_value(source: &pmix_value_t, target: &mut pmix_value_t) -> Result<()> {
    unsafe { copy_value_within(source, target, 0) }
}

#[inline(always)]
unsafe fn copy_value_within(source: &pmix_value_t, target: &mut pmix_value_t, depth: usize) -> Result<()> {
    unsafe {
        let element = value_layout(source.r#type).map_or(ptr::null(), |layout| held_element(source, layout));
        hold_copy_within(source.r#type, element, target, depth)
    }
}

/// Overwrites `target` with a value that holds a deep copy of an element, or for NULL an empty one.
///
/// # Safety
/// `element` is NULL or points to an element of type `kind` outside `target`.
#[inline(always)]
pub unsafe fn hold_copy(kind: DataType, element: *const c_void, target: &mut pmix_value_t) -> Result<()> {
    unsafe { hold_copy_within(kind, element, target, 0) }
}

#[inline(always)]
unsafe fn hold_copy_within(
    kind: DataType,
    element: *const c_void,
    target: &mut pmix_value_t,
    depth: usize,
) -> Result<()> {
    unsafe {
        *target = std::mem::zeroed();
        let layout = value_layout(kind)?;
        match layout.shape {
            _ if element.is_null() => {}
            Shape::Scalar(_) => {
                let bits = Number::Unsigned.load(std::slice::from_raw_parts(element.cast(), layout.size));
                Number::store(
                    bits,
                    std::slice::from_raw_parts_mut((&raw mut target.data).cast(), layout.size),
                );
            }
            Shape::String => target.data.string = malloc_optional_text(c_bytes(*element.cast()))?,
            Shape::Bytes => target.data.bo = malloc_object(object_bytes(&*element.cast())?)?,
            _ if kind == PMIX_PROC => target.data.proc = malloc_one(element.cast::<pmix_proc_t>().read())?,
            _ => return hold_compound(kind, layout, element, target, depth),
        }
        target.r#type = kind;
        Ok(())
    }
}

#[inline(never)]
unsafe fn hold_compound(
    kind: DataType,
    layout: &Layout,
    element: *const c_void,
    target: &mut pmix_value_t,
    depth: usize,
) -> Result<()> {
    unsafe {
        copy(kind, layout, element, make_room(kind, layout, target)?, depth)
            .inspect_err(|_| destruct_value(target))
    }
}

/// Overwrites `target` with a copy of an info. A persistent value is shared, since no info owns it.
///
/// # Safety
/// `source` is valid.
#[inline(always)]
pub unsafe fn copy_info(source: &pmix_info_t, target: &mut pmix_info_t) -> Result<()> {
    unsafe { copy_info_within(source, target, 0) }
}

#[inline(always)]
unsafe fn copy_info_within(source: &pmix_info_t, target: &mut pmix_info_t, depth: usize) -> Result<()> {
    unsafe {
        target.key = source.key;
        target.key[KEY_SIZE - 1] = 0;
        target.flags = source.flags;
        if source.flags & PMIX_INFO_PERSISTENT != 0 {
            target.value = ptr::read(&source.value);
            return Ok(());
        }
        copy_value_within(&source.value, &mut target.value, depth)
    }
}

/// Fills a zeroed element, keeping it fit for `destruct` at every step.
unsafe fn copy(
    kind: DataType,
    layout: &Layout,
    from: *const c_void,
    to: *mut c_void,
    depth: usize,
) -> Result<()> {
    unsafe {
        match layout.shape {
            Shape::Undef | Shape::Scalar(_) => ptr::copy_nonoverlapping(from, to, layout.size),
            Shape::String => *to.cast() = malloc_optional_text(c_bytes(*from.cast()))?,
            Shape::Bytes => *to.cast() = malloc_object(object_bytes(&*from.cast())?)?,
            Shape::Regex => *to.cast() = regex_object(held_regex(&*from.cast())?.0)?,
            Shape::Buffer => buffer::append(&mut *to.cast(), buffer::unread(&*from.cast())?)?,
            Shape::Value => copy_value_within(&*from.cast(), &mut *to.cast(), depth)?,
            Shape::Cpuset => hardware::copy_cpuset(&*from.cast(), &mut *to.cast())?,
            Shape::Topology => hardware::copy_topology(&*from.cast(), &mut *to.cast())?,
            Shape::Array => {
                let (from, to) = (&*from.cast::<pmix_data_array_t>(), &mut *to.cast::<pmix_data_array_t>());
                to.r#type = from.r#type;
                copy_elements(from.r#type, (from.array, from.size), (&mut to.array, &mut to.size), depth)?;
            }
            Shape::Record(_) if kind == PMIX_INFO => copy_info_within(&*from.cast(), &mut *to.cast(), depth)?,
            Shape::Record(fields) => {
                fields.iter().try_for_each(|field| copy_field(field, from, to, depth))?
            }
        }
    }
    Ok(())
}

unsafe fn copy_field(field: &Field, source: *const c_void, target: *mut c_void, depth: usize) -> Result<()> {
    unsafe {
        let (from, to) = (source.add(field.offset), target.add(field.offset));
        match field.form {
            Form::One(kind) => copy(kind, layout(kind)?, from, to, depth)?,
            Form::Chars(size) => fill_array(
                std::slice::from_raw_parts_mut(to.cast(), size),
                bounded_bytes(from.cast(), size - 1),
            ),
            Form::Argv if (*from.cast::<*const *const c_char>()).is_null() => {}
            Form::Argv => *to.cast() = malloc_argv(argv_bytes(*from.cast()))?,
            Form::Counted(kind, count) => {
                let elements = (*from.cast(), *source.add(count).cast());
                copy_elements(kind, elements, (&mut *to.cast(), &mut *target.add(count).cast()), depth)?;
            }
        }
    }
    Ok(())
}

unsafe fn copy_elements(
    kind: DataType,
    (from, count): (*const c_void, usize),
    (to, copied): (&mut *mut c_void, &mut usize),
    depth: usize,
) -> Result<()> {
    if depth == limits::NESTING {
        return Err(Status::BAD_PARAM);
    }
    if from.is_null() || count == 0 || kind == PMIX_UNDEF {
        return Ok(());
    }
    let layout = layout(kind)?;
    unsafe {
        if is_flat(kind, layout) {
            *to = malloc_bytes(slice(from.cast(), count.checked_mul(layout.size).ok_or(Status::NOMEM)?)?)?
                .cast();
            *copied = count;
            return Ok(());
        }
        (*to, *copied) = (calloc(count, layout.size)?, count);
        let mut offsets = (0..count).map(|index| index * layout.size);
        offsets.try_for_each(|offset| copy(kind, layout, from.add(offset), to.add(offset), depth + 1))
    }
}
