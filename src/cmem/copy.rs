//! Deep copies of C elements of any data type, without leaving C memory.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::block::{
    argv_bytes, bounded_bytes, c_bytes, calloc, fill_array, malloc, malloc_argv, malloc_bytes, malloc_object,
    malloc_one, malloc_optional_text, malloc_text, slice,
};
use super::lifecycle::{destruct, destruct_value, is_flat};
use super::read::{held_element, held_regex, object_bytes};
use super::write::make_room;
use super::{buffer, hardware};
use crate::abi::*;
use crate::types::datatype::{Field, Form, KEY_SIZE, Layout, Number, Shape, layout, value_layout};
use crate::types::{DataType, Result, Status, limits};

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
