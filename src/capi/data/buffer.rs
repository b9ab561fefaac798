//! `pmix_data_buffer_t`: moving payloads in and out, and compression.

use std::ffi::c_char;
use std::mem::zeroed;
use std::ptr;

use super::{construct, create, destruct, free, given, given_mut};
use crate::abi::*;
use crate::capi::boundary::guard;
use crate::cmem::{buffer, malloc, malloc_bytes, object_bytes, slice};
use crate::types::{Result, Status};
use crate::wire::compress::{deflate, inflate};

/// Stock's threshold too: below it, compression costs more than it saves.
const WORTH_COMPRESSING: usize = 4096;

/// Makes a buffer empty, without freeing anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_buffer_construct(b: *mut pmix_data_buffer_t) {
    unsafe { construct(PMIX_DATA_BUFFER, b) }
}

/// Frees the contents of a buffer, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_buffer_destruct(b: *mut pmix_data_buffer_t) {
    unsafe { destruct(PMIX_DATA_BUFFER, b) }
}

/// Allocates an empty buffer.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Data_buffer_create() -> *mut pmix_data_buffer_t {
    create(PMIX_DATA_BUFFER, 1)
}

/// Frees a buffer and its contents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_buffer_release(b: *mut pmix_data_buffer_t) {
    unsafe { free(PMIX_DATA_BUFFER, b, 1) }
}

/// Replaces the contents of a buffer with a payload, whose block it takes over. The payload is left empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_load(
    buffer: *mut pmix_data_buffer_t,
    payload: *mut pmix_byte_object_t,
) -> pmix_status_t {
    guard(|| unsafe {
        destruct(PMIX_DATA_BUFFER, given_mut(buffer)?);
        if let Some(payload) = payload.as_mut().filter(|payload| !payload.bytes.is_null()) {
            let (bytes, size) = (payload.bytes, payload.size);
            *payload = zeroed();
            *buffer = pmix_data_buffer_t {
                base_ptr: bytes,
                pack_ptr: bytes.add(size),
                unpack_ptr: bytes,
                bytes_allocated: size,
                bytes_used: size,
            };
        }
        Ok(())
    })
}

/// Moves what has not been unpacked into a payload that the caller frees. The buffer is left empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_unload(
    buffer: *mut pmix_data_buffer_t,
    payload: *mut pmix_byte_object_t,
) -> pmix_status_t {
    guard(|| unsafe {
        let (source, payload) = (given_mut(buffer)?, given_mut(payload)?);
        *payload = zeroed();
        let unread = buffer::unread(source)?;
        let bytes = match unread.len() {
            size if size > 0 && size == source.bytes_used => {
                std::mem::replace(&mut source.base_ptr, ptr::null_mut())
            }
            _ => malloc_bytes(unread)?,
        };
        *payload = pmix_byte_object_t { bytes, size: unread.len() };
        destruct(PMIX_DATA_BUFFER, source);
        Ok(())
    })
}

/// Replaces the contents of a buffer with a copy of a payload.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_embed(
    buffer: *mut pmix_data_buffer_t,
    payload: *const pmix_byte_object_t,
) -> pmix_status_t {
    guard(|| unsafe {
        let (target, mut copy) = (given_mut(buffer)?, zeroed());
        if let Some(payload) = payload.as_ref() {
            buffer::append(&mut copy, object_bytes(payload)?)?;
        }
        destruct(PMIX_DATA_BUFFER, target);
        *target = copy;
        Ok(())
    })
}

/// Appends to `dest` what has not been unpacked from `src`, which stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_copy_payload(
    dest: *mut pmix_data_buffer_t,
    src: *mut pmix_data_buffer_t,
) -> pmix_status_t {
    guard(|| unsafe {
        // Room comes first, since the two may be one buffer.
        let length = buffer::unread(given(src)?)?.len();
        buffer::reserve(given_mut(dest)?, length)?;
        let unread = buffer::unread(&*src)?;
        buffer::append(&mut *dest, unread)
    })
}

/// `PMIx_Data_load` for a bare block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_buffer_load(b: *mut pmix_data_buffer_t, bytes: *mut c_char, sz: usize) {
    unsafe { PMIx_Data_load(b, &mut pmix_byte_object_t { bytes, size: sz }) };
}

/// `PMIx_Data_unload` into a bare block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_buffer_unload(
    b: *mut pmix_data_buffer_t,
    bytes: *mut *mut c_char,
    sz: *mut usize,
) {
    if !bytes.is_null() && !sz.is_null() {
        unsafe {
            let mut payload = zeroed();
            PMIx_Data_unload(b, &raw mut payload);
            (*bytes, *sz) = (payload.bytes, payload.size);
        }
    }
}

unsafe fn recode(
    input: (*const u8, usize),
    output: (*mut *mut u8, *mut usize),
    convert: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> bool {
    let status = guard(|| unsafe {
        let (bytes, size) = (given_mut(output.0)?, given_mut(output.1)?);
        (*bytes, *size) = (ptr::null_mut(), 0);
        let converted = convert(slice(input.0, input.1)?)?;
        *bytes = if converted.is_empty() { malloc(1) } else { malloc_bytes(&converted) }?.cast();
        *size = converted.len();
        Ok(())
    });
    status == PMIX_SUCCESS
}

/// Compresses a block into one that the caller frees. False, with no output, means that it should be sent
/// as it is: it is under 4096 bytes, or would not shrink.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_compress(
    inbytes: *const u8,
    size: usize,
    outbytes: *mut *mut u8,
    nbytes: *mut usize,
) -> bool {
    let shrink = |plain: &[u8]| {
        let framed = (size >= WORTH_COMPRESSING).then(|| deflate(plain)).transpose()?;
        framed.filter(|framed| framed.len() < size).ok_or(Status::NOT_AVAILABLE)
    };
    unsafe { recode((inbytes, size), (outbytes, nbytes), shrink) }
}

/// Reverses `PMIx_Data_compress`. False means that the input is not such data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Data_decompress(
    inbytes: *const u8,
    size: usize,
    outbytes: *mut *mut u8,
    nbytes: *mut usize,
) -> bool {
    unsafe { recode((inbytes, size), (outbytes, nbytes), inflate) }
}
