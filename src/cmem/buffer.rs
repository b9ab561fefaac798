//! `pmix_data_buffer_t`. Hosts fill and free its five fields by hand, so they hold all of its state.

use std::ptr;

use super::block::{realloc, slice};
use crate::abi::pmix_data_buffer_t;
use crate::types::{Result, Status};

const SMALLEST_BLOCK: usize = 128;

/// The bytes that have not been unpacked yet.
///
/// # Safety
/// The fields of `buffer` describe one block, which stays as it is for `'a`.
#[inline]
pub unsafe fn unread<'a>(buffer: &pmix_data_buffer_t) -> Result<&'a [u8]> {
    if buffer.base_ptr.is_null() {
        return Ok(&[]);
    }
    let length = buffer.bytes_used.checked_sub(consumed(buffer)).ok_or(Status::BAD_PARAM)?;
    unsafe { slice(buffer.base_ptr.add(consumed(buffer)).cast(), length) }
}

#[inline]
fn consumed(buffer: &pmix_data_buffer_t) -> usize {
    buffer.unpack_ptr.addr().saturating_sub(buffer.base_ptr.addr())
}

/// Marks `length` more bytes as unpacked.
#[inline]
pub fn consume(buffer: &mut pmix_data_buffer_t, length: usize) {
    buffer.unpack_ptr = buffer.base_ptr.wrapping_add(consumed(buffer) + length);
}

/// Makes room for `more` bytes. The block doubles, so that many small appends cost linear time.
///
/// # Safety
/// The fields of `buffer` describe one block from `malloc`, or none.
#[inline]
pub unsafe fn reserve(buffer: &mut pmix_data_buffer_t, more: usize) -> Result<()> {
    if buffer.base_ptr.is_null() {
        *buffer = unsafe { std::mem::zeroed() };
    }
    let needed = buffer.bytes_used.checked_add(more).ok_or(Status::NOMEM)?;
    if more > 0 && needed > buffer.bytes_allocated {
        let (size, consumed) =
            (needed.max(buffer.bytes_allocated.saturating_mul(2)).max(SMALLEST_BLOCK), consumed(buffer));
        buffer.base_ptr = unsafe { realloc(buffer.base_ptr, size) }?;
        buffer.bytes_allocated = size;
        buffer.unpack_ptr = buffer.base_ptr.wrapping_add(consumed);
        buffer.pack_ptr = buffer.base_ptr.wrapping_add(buffer.bytes_used);
    }
    Ok(())
}

/// Adds bytes at the end. A failure changes nothing.
///
/// # Safety
/// As for [`reserve`]. `bytes` may lie in the buffer only if room for them was reserved before.
#[inline]
pub unsafe fn append(buffer: &mut pmix_data_buffer_t, bytes: &[u8]) -> Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    unsafe {
        reserve(buffer, bytes.len())?;
        ptr::copy_nonoverlapping(bytes.as_ptr(), buffer.base_ptr.add(buffer.bytes_used).cast(), bytes.len());
        buffer.bytes_used += bytes.len();
        buffer.pack_ptr = buffer.base_ptr.add(buffer.bytes_used);
    }
    Ok(())
}

/// Whether `bytes` lie in the buffer, so that growing it would move them.
#[inline]
pub fn contains(buffer: &pmix_data_buffer_t, bytes: &[u8]) -> bool {
    bytes.as_ptr().addr().wrapping_sub(buffer.base_ptr.addr()) < buffer.bytes_used
}
