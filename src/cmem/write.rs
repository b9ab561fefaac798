//! Owned values to C elements of any data type.
//!
//! Each `fill` starts from zeroed memory and keeps it fit for `destruct` at every step, so one
//! `destruct` at the top undoes a failure at any depth.

use std::ffi::{c_char, c_void};

use super::block::{calloc, fill_array, malloc_argv, malloc_bytes, malloc_optional_text};
use super::copy::regex_object;
use super::lifecycle::destruct;
use super::{CArray, Mirror, buffer, hardware};
use crate::abi::*;
use crate::types::datatype::{Field, Form, Holding, Layout, Number, Shape, layout, value_layout};
use crate::types::{Array, DataType, Result, Status, Value};

/// Writes `value` as one element of type `kind`. A failure leaves the element zeroed.
///
/// # Safety
/// `element` points to room for such an element.
pub unsafe fn write_element(kind: DataType, value: &Value, element: *mut c_void) -> Result<()> {
    let layout = layout(kind)?;
    unsafe {
        element.write_bytes(0, layout.size);
        fill(kind, layout, value, element).inspect_err(|_| destruct(kind, element))
    }
}

/// Overwrites `target` with `value`. A failure leaves it `PMIX_UNDEF`.
#[inline(always)]
pub fn write_value(value: &Value, target: &mut pmix_value_t) -> Result<()> {
    *target = unsafe { std::mem::zeroed() };
    let kind = value.kind();
    let layout = value_layout(kind)?;
    let inline = (&raw mut target.data).cast::<u8>();
    match (layout.shape, value) {
        (Shape::Scalar(_), &Value::Scalar(_, bits)) => {
            Number::store(bits, unsafe { std::slice::from_raw_parts_mut(inline, layout.size) })
        }
        (_, Value::String(text)) => target.data.string = malloc_optional_text(text.as_deref())?,
        (Shape::Bytes, Value::Bytes(_, bytes)) => target.data.bo = bytes.to_c()?,
        _ => return write_compound(layout, value, target),
    }
    target.r#type = kind;
    Ok(())
}

fn write_compound(layout: &Layout, value: &Value, target: &mut pmix_value_t) -> Result<()> {
    let element = make_room(value.kind(), layout, target)?;
    unsafe { fill(value.kind(), layout, value, element).inspect_err(|_| Value::destruct(target)) }
}

/// Makes a zeroed value hold a zeroed element, and says where that is.
pub(super) fn make_room(kind: DataType, layout: &Layout, value: &mut pmix_value_t) -> Result<*mut c_void> {
    let element = match layout.holding {
        Holding::Boxed => calloc(1, layout.size).inspect(|&block| value.data.ptr = block)?,
        _ => (&raw mut value.data).cast(),
    };
    value.r#type = kind;
    Ok(element)
}

unsafe fn fill(kind: DataType, layout: &Layout, value: &Value, at: *mut c_void) -> Result<()> {
    unsafe {
        match (layout.shape, value) {
            (Shape::Value, _) => write_value(value, &mut *at.cast())?,
            (Shape::Scalar(_), &Value::Scalar(_, bits)) => {
                Number::store(bits, std::slice::from_raw_parts_mut(at.cast(), layout.size))
            }
            _ if value.kind() != kind => return Err(Status::TYPE_MISMATCH),
            (Shape::Undef, _) => {}
            (Shape::String, Value::String(text)) => *at.cast() = malloc_optional_text(text.as_deref())?,
            (Shape::Bytes, Value::Bytes(_, bytes)) => *at.cast() = bytes.to_c()?,
            (Shape::Regex, Value::Bytes(_, bytes)) => *at.cast() = regex_object(bytes)?,
            (Shape::Buffer, Value::Bytes(_, bytes)) => buffer::append(&mut *at.cast(), bytes)?,
            (_, Value::Proc(proc)) => *at.cast() = proc.to_c()?,
            (_, Value::Envar(envar)) => {
                let target = &mut *at.cast::<pmix_envar_t>();
                target.envar = malloc_optional_text(envar.name.as_deref())?;
                target.value = malloc_optional_text(envar.value.as_deref())?;
                target.separator = c_char::from_ne_bytes([envar.separator]);
            }
            (_, Value::Array(array)) => {
                let target = &mut *at.cast::<pmix_data_array_t>();
                target.r#type = array.kind();
                fill_elements(array, &mut target.array, &mut target.size)?;
            }
            (Shape::Record(fields), Value::Record(_, values)) if fields.len() == values.len() => {
                let filled =
                    fields.iter().zip(values).try_for_each(|(field, value)| fill_field(field, value, at));
                if kind == PMIX_INFO {
                    (*at.cast::<pmix_info_t>()).flags &= !PMIX_INFO_PERSISTENT;
                }
                filled?;
            }
            (Shape::Cpuset, Value::Record(_, fields)) => hardware::fill_cpuset(fields, &mut *at.cast())?,
            (Shape::Topology, Value::Record(_, fields)) => hardware::fill_topology(fields, &mut *at.cast())?,
            _ => return Err(Status::TYPE_MISMATCH),
        }
    }
    Ok(())
}

unsafe fn fill_field(field: &Field, value: &Value, record: *mut c_void) -> Result<()> {
    unsafe {
        let at = record.add(field.offset);
        match (field.form, value) {
            (Form::One(kind), _) => fill(kind, layout(kind)?, value, at)?,
            (Form::Chars(size), Value::String(Some(text))) => {
                fill_array(std::slice::from_raw_parts_mut(at.cast(), size), text)
            }
            (Form::Argv, Value::Array(Array::Values(_, texts))) if texts.is_empty() => {}
            (Form::Argv, Value::Array(Array::Values(_, texts))) => {
                *at.cast() = malloc_argv(texts.iter().filter_map(Value::as_text).map(|text| &**text))?;
            }
            (Form::Counted(kind, count), Value::Array(array)) if array.kind() == kind => {
                fill_elements(array, &mut *at.cast(), &mut *record.add(count).cast())?;
            }
            _ => return Err(Status::TYPE_MISMATCH),
        }
    }
    Ok(())
}

fn fill_elements(array: &Array, first: &mut *mut c_void, count: &mut usize) -> Result<()> {
    let layout = layout(array.kind())?;
    *first = match array {
        Array::Infos(infos) => CArray::new(infos)?.into_raw().0.cast(),
        Array::Procs(procs) => CArray::new(procs)?.into_raw().0.cast(),
        Array::Scalars(_, memory) if matches!(layout.shape, Shape::Scalar(_)) => malloc_bytes(memory)?.cast(),
        Array::Scalars(..) => return Err(Status::TYPE_MISMATCH),
        Array::Values(_, values) => calloc(values.len(), layout.size)?,
    };
    *count = array.len();
    if let Array::Values(kind, values) = array {
        for (index, value) in values.iter().enumerate() {
            unsafe { fill(*kind, layout, value, first.add(index * layout.size)) }?;
        }
    }
    Ok(())
}
