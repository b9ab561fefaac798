//! Reads a host's description of a job straight into an image.

use super::{Reading, array_text, slice};
use crate::abi::*;
use crate::store::{Image, ImageBuilder};
use crate::types::{Rank, Result, key};

/// # Safety
/// `info` is NULL or points to `count` valid elements.
pub unsafe fn read_job(info: *const pmix_info_t, count: usize, hostname: &[u8]) -> Result<Image> {
    let mut builder = ImageBuilder::default();
    let entries = unsafe { slice(info, count) }?;
    if entries.iter().all(|entry| array_text(&entry.key) == key::REGISTER_NODATA) {
        return Ok(Image::default());
    }
    // SAFETY: the builder is finished, and so holds no view, before the host gets its memory back.
    unsafe { add_all(&mut builder, entries, true) }?;
    builder.finish(hostname)
}

unsafe fn add_all(builder: &mut ImageBuilder, entries: &[pmix_info_t], outermost: bool) -> Result<()> {
    for (index, entry) in entries.iter().enumerate() {
        unsafe { look_ahead(&entries[index..]) };
        let key = array_text(&entry.key);
        // Nearly all of a large job is these, so no copy is made of them on the way.
        match (key, unsafe { nested(&entry.value) }) {
            (key::PROC_INFO_ARRAY, Some(values)) if let Some(rank) = leading_rank(values) => {
                for value in &values[1..] {
                    builder.add_to_rank(rank, array_text(&value.key), &unsafe {
                        Reading::VIEW.value(&value.value)
                    }?)?;
                }
            }
            (key::JOB_INFO_ARRAY, Some(values)) if outermost => unsafe { add_all(builder, values, false) }?,
            _ => builder.add(key, &unsafe { Reading::VIEW.value(&entry.value) }?)?,
        }
    }
    Ok(())
}

/// An info is 552 bytes, of which two cache lines matter, so a large job is read at the speed of
/// cache misses. This starts each level of the coming entries loading before it is needed.
unsafe fn look_ahead(coming: &[pmix_info_t]) {
    const INFOS_PER_RANK: usize = 16;
    let fetch = |info: &pmix_info_t| {
        // A key is scanned 32 bytes at a time, which often reaches into a second line.
        [
            info.key.as_ptr(),
            info.key[31..].as_ptr(),
            (&raw const info.flags).cast(),
            (&raw const info.value.data).cast(),
        ]
        .map(prefetch)
    };
    coming.get(24).map(fetch);
    if let Some(entry) = coming.get(16).filter(|entry| entry.value.r#type == PMIX_DATA_ARRAY) {
        prefetch(unsafe { entry.value.data.darray }.cast());
    }
    let values = |ahead: usize| {
        coming.get(ahead).and_then(|entry| unsafe { nested(&entry.value) }).unwrap_or_default()
    };
    for info in values(8).iter().take(INFOS_PER_RANK) {
        fetch(info);
    }
    for info in values(3).iter().take(INFOS_PER_RANK).filter(|info| info.value.r#type == PMIX_STRING) {
        prefetch(unsafe { info.value.data.string });
    }
}

#[inline]
fn prefetch(_address: *const std::ffi::c_char) {
    // SAFETY: a prefetch never faults, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
    }
}

unsafe fn nested(value: &pmix_value_t) -> Option<&[pmix_info_t]> {
    let array = match value.r#type {
        PMIX_DATA_ARRAY => unsafe { value.data.darray.as_ref() }?,
        _ => return None,
    };
    if array.r#type == PMIX_INFO { unsafe { slice(array.array.cast(), array.size) }.ok() } else { None }
}

fn leading_rank(values: &[pmix_info_t]) -> Option<Rank> {
    let first = values
        .first()
        .filter(|first| first.value.r#type == PMIX_PROC_RANK && array_text(&first.key) == key::RANK)?;
    // SAFETY: the type says which member is in use.
    Some(unsafe { first.value.data.rank })
}
