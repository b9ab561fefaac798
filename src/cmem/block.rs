//! Single blocks of C memory: borrowing the caller's, and allocating ours with `malloc`.

use std::ffi::{CStr, c_char};
use std::ptr;

use crate::abi::pmix_byte_object_t;
use crate::types::{Result, Status, Text, try_vec};

/// Borrows a C array. NULL with a count above zero is `PMIX_ERR_BAD_PARAM`.
///
/// # Safety
/// `items` is NULL or points to `count` elements that outlive `'a`.
#[inline]
pub unsafe fn slice<'a, T>(items: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        Ok(&[])
    } else if items.is_null() || std::alloc::Layout::array::<T>(count).is_err() {
        Err(Status::BAD_PARAM)
    } else {
        Ok(unsafe { std::slice::from_raw_parts(items, count) })
    }
}

/// Borrows a C string, without its NUL.
///
/// # Safety
/// `text` is NULL or a C string that outlives `'a`.
#[inline]
pub unsafe fn c_bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Borrows at most `limit` bytes of a C string. NULL is empty.
///
/// # Safety
/// `text` is NULL, a C string or `limit` readable bytes, and outlives `'a`.
#[inline]
pub unsafe fn bounded_bytes<'a>(text: *const c_char, limit: usize) -> &'a [u8] {
    if text.is_null() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(text.cast(), libc::strnlen(text, limit)) }
    }
}

/// Copies a C string.
///
/// # Safety
/// `text` is NULL or a C string.
#[inline]
pub unsafe fn read_text(text: *const c_char) -> Result<Option<Text>> {
    unsafe { c_bytes(text) }.map(Text::try_new).transpose()
}

/// The text in a key or namespace array. It never includes the array's last byte.
#[inline]
pub fn array_text(array: &[c_char]) -> &[u8] {
    unsafe { bounded_bytes(array.as_ptr(), array.len().saturating_sub(1)) }
}

/// Puts as much of `text` as fits into a key or namespace array, and zeroes the rest.
#[inline]
pub fn fill_array(array: &mut [c_char], text: &[u8]) {
    unsafe { load_array(array.as_mut_ptr(), array.len(), ptr::from_ref(text)) }
}

/// Like [`fill_array`], for text that may lie in the array itself.
///
/// # Safety
/// `array` is NULL or has room for `size` bytes, and `text` is readable.
#[inline(always)]
pub unsafe fn load_array(array: *mut c_char, size: usize, text: *const [u8]) {
    let (length, text) = (text.len().min(size.saturating_sub(1)), text.cast::<c_char>());
    unsafe {
        match length {
            _ if array.is_null() => {}
            // Most keys and namespaces: two overlapping moves cost less than a call to memmove.
            8..16 => load_ends::<u64>(array, size, text, length),
            16..=32 => load_ends::<u128>(array, size, text, length),
            _ => {
                ptr::copy(text, array, length);
                array.add(length).write_bytes(0, size - length);
            }
        }
    }
}

/// [`load_array`] for text of one to two `Word`s.
#[inline(always)]
unsafe fn load_ends<Word>(array: *mut c_char, size: usize, text: *const c_char, length: usize) {
    let last = length - size_of::<Word>();
    unsafe {
        let (head, tail) =
            (text.cast::<Word>().read_unaligned(), text.add(last).cast::<Word>().read_unaligned());
        array.write_bytes(0, size);
        array.cast::<Word>().write_unaligned(head);
        array.add(last).cast::<Word>().write_unaligned(tail);
    }
}

/// Borrows the entries of a NULL-terminated array of strings. NULL has none.
///
/// # Safety
/// `argv` is NULL or such an array, and outlives `'a`.
pub unsafe fn argv_entries<'a>(argv: *const *const c_char) -> &'a [*const c_char] {
    if argv.is_null() {
        return &[];
    }
    let count = (0..).take_while(|&index| !unsafe { *argv.add(index) }.is_null()).count();
    unsafe { std::slice::from_raw_parts(argv, count) }
}

/// Borrows the strings of such an array.
///
/// # Safety
/// As for [`argv_entries`].
pub unsafe fn argv_bytes<'a>(argv: *const *const c_char) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone {
    unsafe { argv_entries(argv) }.iter().map(|&text| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Copies a NULL-terminated array of strings.
///
/// # Safety
/// `argv` is NULL or such an array.
pub unsafe fn read_argv(argv: *const *const c_char) -> Result<Vec<Text>> {
    try_collect(unsafe { argv_bytes(argv) }.map(Text::try_new))
}

/// Collects results into one exact allocation, whose size a caller chose.
#[inline]
pub(super) fn try_collect<T>(results: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut items = try_vec(results.len())?;
    for result in results {
        items.push(result?);
    }
    Ok(items)
}

#[inline]
fn allocated<T>(block: *mut libc::c_void) -> Result<*mut T> {
    if block.is_null() { Err(Status::NOMEM) } else { Ok(block.cast()) }
}

/// An uninitialised block of `size` bytes, which is not zero.
#[inline]
pub fn malloc<T>(size: usize) -> Result<*mut T> {
    allocated(unsafe { libc::malloc(size) })
}

/// A block that holds `item`.
#[inline]
pub fn malloc_one<T>(item: T) -> Result<*mut T> {
    malloc::<T>(size_of::<T>()).inspect(|block| unsafe { block.write(item) })
}

/// A zeroed block, or NULL if it would be empty.
#[inline]
pub fn calloc<T>(count: usize, size: usize) -> Result<*mut T> {
    if count == 0 || size == 0 {
        Ok(ptr::null_mut())
    } else {
        allocated(unsafe { libc::calloc(count, size) })
    }
}

/// Resizes a block to `count` elements, which is not zero. A failure leaves it as it was.
///
/// # Safety
/// `block` is NULL or came from `malloc`.
pub unsafe fn realloc<T>(block: *mut T, count: usize) -> Result<*mut T> {
    allocated(unsafe { libc::realloc(block.cast(), count.checked_mul(size_of::<T>()).ok_or(Status::NOMEM)?) })
}

/// A C string that holds `text`.
#[inline]
pub fn malloc_text(text: &[u8]) -> Result<*mut c_char> {
    let block = malloc::<c_char>(text.len() + 1)?;
    unsafe {
        ptr::copy_nonoverlapping(text.as_ptr(), block.cast(), text.len());
        block.add(text.len()).write(0);
    }
    Ok(block)
}

/// Like [`malloc_text`], with NULL for `None`.
#[inline]
pub fn malloc_optional_text(text: Option<&[u8]>) -> Result<*mut c_char> {
    text.map_or(Ok(ptr::null_mut()), malloc_text)
}

/// A block that holds `bytes`, or NULL if there are none.
#[inline]
pub fn malloc_bytes(bytes: &[u8]) -> Result<*mut c_char> {
    if bytes.is_empty() {
        return Ok(ptr::null_mut());
    }
    malloc::<c_char>(bytes.len())
        .inspect(|block| unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), block.cast(), bytes.len()) })
}

/// A byte object that holds `bytes`.
#[inline]
pub fn malloc_object(bytes: &[u8]) -> Result<pmix_byte_object_t> {
    Ok(pmix_byte_object_t { bytes: malloc_bytes(bytes)?, size: bytes.len() })
}

/// A NULL-terminated array of strings, each a block of its own.
pub fn malloc_argv<'a>(texts: impl Iterator<Item = &'a [u8]> + Clone) -> Result<*mut *mut c_char> {
    let count = texts.clone().count();
    let argv = calloc::<*mut c_char>(count + 1, size_of::<*mut c_char>())?;
    for (index, text) in texts.take(count).enumerate() {
        unsafe { *argv.add(index) = malloc_text(text).inspect_err(|_| free_argv(argv))? };
    }
    Ok(argv)
}

/// Frees such an array and its strings.
///
/// # Safety
/// `argv` is NULL or such an array, all of it from `malloc`.
pub unsafe fn free_argv(argv: *mut *mut c_char) {
    unsafe {
        for text in argv_entries(argv.cast()) {
            libc::free(text.cast_mut().cast());
        }
        libc::free(argv.cast());
    }
}
