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
    for entry in entries {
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

unsafe fn nested(value: &pmix_value_t) -> Option<&[pmix_info_t]> {
    let array = (value.r#type == PMIX_DATA_ARRAY).then(|| unsafe { value.data.darray.as_ref() })??;
    (array.r#type == PMIX_INFO).then(|| unsafe { slice(array.array.cast(), array.size) }.ok())?
}

fn leading_rank(values: &[pmix_info_t]) -> Option<Rank> {
    let first = values
        .first()
        .filter(|first| first.value.r#type == PMIX_PROC_RANK && array_text(&first.key) == key::RANK)?;
    // SAFETY: the type says which member is in use.
    Some(unsafe { first.value.data.rank })
}
