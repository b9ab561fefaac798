//! `PMIx_Data_pack` and `PMIx_Data_unpack`. What hosts pack in bulk goes straight between C memory and the
//! codec; the rest passes through an owned value.

use std::ffi::{c_char, c_void};
use std::mem::zeroed;

use bytes::Bytes;

use super::{as_element, given, given_mut};
use crate::abi::*;
use crate::capi::boundary::{guard, guard_code};
use crate::cmem::{
    Reading, array_text, buffer, c_bytes, fill_array, held_element, lifecycle, malloc, malloc_bytes,
    malloc_object, malloc_optional_text, object_bytes, slice, write_element, write_value,
};
use crate::types::datatype::{Layout, Number, Shape, layout, value_layout};
use crate::types::{DataType, Result, Status, try_copy};
use crate::wire::{Format, Reader, Writer};

/// A guess at what a struct packs to, which saves most of the growing.
const TYPICAL_ELEMENT: usize = 64;

/// The layout of the caller's array. A regex is a bare pointer there.
fn array_layout(kind: DataType) -> Result<Layout> {
    match *layout(kind)? {
        Layout { shape: Shape::Undef, .. } => Err(Status::UNKNOWN_DATA_TYPE),
        regex @ Layout { shape: Shape::Regex, .. } => Ok(Layout { size: size_of::<*mut c_char>(), ..regex }),
        other => Ok(other),
    }
}

/// Appends `num_vals` elements to a buffer. Every release reads the result, so `target` is not consulted.
/// A failure leaves the buffer as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_pack(
    target: *const pmix_proc_t,
    buffer: *mut pmix_data_buffer_t,
    src: *mut c_void,
    num_vals: i32,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    let _ = target;
    guard(|| unsafe {
        let count = usize::try_from(num_vals).map_err(|_| Status::BAD_PARAM)?;
        let (buffer, layout) = (given_mut(buffer)?, array_layout(r#type)?);
        let memory = slice(src.cast::<u8>(), count * layout.size)?;
        let mut out = Writer::new(Format::Plain);
        out.rounds_floats = true;
        out.reserve(32 + count * if r#type == PMIX_BYTE { 0 } else { layout.size.min(TYPICAL_ELEMENT) });
        out.item_header(r#type, count);
        // A block of bytes that ends the item need not pass through the writer.
        let mut tail: &[u8] = &[];
        match layout.shape {
            _ if r#type == PMIX_BYTE => tail = memory,
            Shape::Bytes if count == 1 => {
                tail = object_bytes(&*src.cast())?;
                out.unsigned(tail.len() as u64);
            }
            Shape::Scalar(_) => out.scalars(r#type, memory),
            _ => (0..count)
                .try_for_each(|index| pack(&mut out, r#type, &layout, src.add(index * layout.size)))?,
        }
        let head = out.outcome()?;
        let inside = buffer::contains(buffer, tail).then(|| try_copy(tail)).transpose()?;
        let tail = inside.as_deref().unwrap_or(tail);
        buffer::reserve(buffer, head.len() + tail.len())?;
        buffer::append(buffer, head)?;
        buffer::append(buffer, tail)
    })
}

#[inline]
unsafe fn pack(out: &mut Writer, kind: DataType, layout: &Layout, element: *const c_void) -> Result<()> {
    unsafe {
        match kind {
            PMIX_STRING => out.c_string(c_bytes(*element.cast())),
            PMIX_PROC => pack_proc(out, &*element.cast()),
            PMIX_VALUE => pack_value(out, &*element.cast())?,
            PMIX_INFO => {
                let info = &*element.cast::<pmix_info_t>();
                out.c_string(Some(array_text(&info.key)));
                out.unsigned(info.flags.into());
                pack_value(out, &info.value)?;
            }
            PMIX_REGEX => {
                let mut holder = None;
                let regex =
                    Reading::VIEW.element(kind, layout, as_element(kind, *element.cast(), &mut holder)?)?;
                out.element(kind, &regex);
            }
            _ => out.element(kind, &Reading::VIEW.element(kind, layout, element)?),
        }
    }
    Ok(())
}

#[inline]
fn pack_proc(out: &mut Writer, proc: &pmix_proc_t) {
    out.c_string(Some(array_text(&proc.nspace)));
    out.unsigned(proc.rank.into());
}

#[inline(always)]
unsafe fn pack_value(out: &mut Writer, value: &pmix_value_t) -> Result<()> {
    let (kind, layout) = (value.r#type, value_layout(value.r#type)?);
    out.unsigned(kind.into());
    unsafe {
        let element = held_element(value, layout);
        match layout.shape {
            Shape::Scalar(number) => {
                out.lone_scalar(kind, number, layout.size, number.load(slice(element.cast(), layout.size)?))
            }
            Shape::String => out.c_string(c_bytes(value.data.string)),
            Shape::Bytes => out.sized_bytes(object_bytes(&value.data.bo)?),
            _ if kind == PMIX_PROC => pack_proc(out, given(element.cast())?),
            _ => out.element(kind, &Reading::VIEW.element(kind, layout, element)?),
        }
    }
    Ok(())
}

/// Takes the elements of one `PMIx_Data_pack` call from a buffer; the caller frees what they own.
/// `*max_num_values` is the room in `dest`, and becomes the number unpacked. With too little room, what fits is
/// unpacked and the result is `PMIX_ERR_UNPACK_INADEQUATE_SPACE`. Other failures leave the buffer as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_unpack(
    source: *const pmix_proc_t,
    buffer: *mut pmix_data_buffer_t,
    dest: *mut c_void,
    max_num_values: *mut i32,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    let _ = source;
    guard_code(|| unsafe {
        let (buffer, reported) = (given_mut(buffer)?, given_mut(max_num_values)?);
        let room = usize::try_from(*reported).ok().filter(|_| !dest.is_null()).ok_or(Status::BAD_PARAM)?;
        if room == 0 {
            return Ok(PMIX_ERR_UNPACK_INADEQUATE_SPACE);
        }
        *reported = 0;
        // No view of the buffer outlives this call.
        let mut input = Reader::unmetered(Bytes::from_static(buffer::unread(buffer)?), Format::Plain);
        let packed = usize::try_from(input.signed()?).map_err(|_| Status::UNPACK_FAILURE)?;
        let count = packed.min(room);
        unpack_all(&mut input, r#type, dest, count)?;
        buffer::consume(buffer, input.position());
        *reported = count as i32;
        Ok(if packed > room { PMIX_ERR_UNPACK_INADEQUATE_SPACE } else { PMIX_SUCCESS })
    })
}

unsafe fn unpack_all(input: &mut Reader, kind: DataType, first: *mut c_void, count: usize) -> Result<()> {
    let layout = array_layout(kind)?;
    unsafe {
        if let Shape::Scalar(_) = layout.shape {
            return input.scalars(kind, std::slice::from_raw_parts_mut(first.cast(), count * layout.size));
        }
        for index in 0..count {
            if let Err(status) = unpack(input, kind, first.add(index * layout.size)) {
                let made = if kind == PMIX_REGEX { PMIX_STRING } else { kind };
                for earlier in 0..index {
                    lifecycle::destruct(made, first.add(earlier * layout.size));
                }
                return Err(status);
            }
        }
    }
    Ok(())
}

#[inline]
unsafe fn unpack(input: &mut Reader, kind: DataType, element: *mut c_void) -> Result<()> {
    unsafe {
        match kind {
            PMIX_STRING => *element.cast() = malloc_optional_text(input.terminated()?)?,
            PMIX_REGEX => {
                *element.cast() =
                    malloc_bytes(input.element(kind)?.as_bytes().ok_or(Status::UNPACK_FAILURE)?)?
            }
            PMIX_VALUE => unpack_value(input, &mut *element.cast())?,
            PMIX_PROC => unpack_proc(input, &mut *element.cast())?,
            PMIX_INFO => {
                let info = &mut *element.cast::<pmix_info_t>();
                (info.flags, info.value) = (0, zeroed());
                unpack_chars(input, &mut info.key)?;
                // The copy owns its value, whatever the original did.
                info.flags = input.narrow::<pmix_info_directives_t>()? & !PMIX_INFO_PERSISTENT;
                unpack_value(input, &mut info.value)?;
            }
            _ => write_element(kind, &input.element(kind)?, element)?,
        }
    }
    Ok(())
}

#[inline(always)]
fn unpack_chars<const SIZE: usize>(input: &mut Reader, array: &mut [c_char; SIZE]) -> Result<()> {
    fill_array(array, input.terminated()?.filter(|text| text.len() < SIZE).ok_or(Status::UNPACK_FAILURE)?);
    Ok(())
}

#[inline]
fn unpack_proc(input: &mut Reader, proc: &mut pmix_proc_t) -> Result<()> {
    unpack_chars(input, &mut proc.nspace)?;
    proc.rank = input.narrow()?;
    Ok(())
}

#[inline(always)]
fn unpack_value(input: &mut Reader, value: &mut pmix_value_t) -> Result<()> {
    *value = unsafe { zeroed() };
    let kind = input.narrow()?;
    let layout = value_layout(kind)?;
    match layout.shape {
        Shape::Scalar(number) => {
            let memory = unsafe { std::slice::from_raw_parts_mut((&raw mut value.data).cast(), layout.size) };
            Number::store(input.lone_scalar(kind, number, layout.size)?, memory);
        }
        Shape::String => value.data.string = malloc_optional_text(input.terminated()?)?,
        Shape::Bytes => value.data.bo = malloc_object(input.sized_slice()?)?,
        _ if kind == PMIX_PROC => unsafe {
            let proc = malloc(layout.size)?;
            unpack_proc(input, &mut *proc).inspect_err(|_| libc::free(proc.cast()))?;
            value.data.proc = proc;
        },
        _ => return write_value(&input.element(kind)?, value),
    }
    value.r#type = kind;
    Ok(())
}
