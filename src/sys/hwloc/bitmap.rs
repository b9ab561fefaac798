use std::mem::ManuallyDrop;
use std::ops::RangeInclusive;
use std::ptr;

use super::{Borrowed, Functions, Handle, functions};
use crate::types::{Result, Status, Text, limits};

/// Parses hwloc's list form, such as `0-3,8,12-`. An open range ends at `u32::MAX`.
pub fn parse_list(list: &[u8]) -> Result<Vec<RangeInclusive<u32>>> {
    let index = |digits: &str| digits.trim().parse().ok().filter(|&index| index < limits::PROCESSORS);
    let range = |text: &str| match text.split_once('-') {
        None => index(text).map(|only| only..=only),
        Some((first, "")) => Some(index(first)?..=u32::MAX),
        Some((first, last)) => Some(index(first)?..=index(last)?).filter(|range| !range.is_empty()),
    };
    let ranges =
        str::from_utf8(list).ok().and_then(|list| list.trim().split_terminator(',').map(range).collect());
    ranges.ok_or(Status::BAD_PARAM)
}

/// A set of processors.
pub struct Bitmap {
    pub(super) raw: Handle,
    hwloc: &'static Functions,
}

impl Bitmap {
    fn owning(hwloc: &'static Functions, raw: Handle) -> Result<Self> {
        if raw.is_null() { Err(Status::NOMEM) } else { Ok(Self { raw, hwloc }) }
    }

    pub fn empty() -> Result<Self> {
        let hwloc = functions()?;
        Self::owning(hwloc, unsafe { (hwloc.bitmap_alloc)() })
    }

    pub fn of(ranges: impl IntoIterator<Item = RangeInclusive<u32>>) -> Result<Self> {
        let bitmap = Self::empty()?;
        for range in ranges {
            // An open end becomes hwloc's -1.
            if unsafe {
                (bitmap.hwloc.bitmap_set_range)(bitmap.raw, *range.start(), range.end().cast_signed())
            } != 0
            {
                return Err(Status::NOMEM);
            }
        }
        Ok(bitmap)
    }

    pub fn parse(list: &[u8]) -> Result<Self> {
        Self::of(parse_list(list)?)
    }

    /// # Safety
    /// `raw` is an hwloc bitmap that outlives the result.
    pub unsafe fn borrow(raw: Handle) -> Result<Borrowed<Self>> {
        Ok(Borrowed(ManuallyDrop::new(Self { raw, hwloc: functions()? })))
    }

    pub fn into_raw(self) -> Handle {
        ManuallyDrop::new(self).raw
    }

    pub fn duplicate(&self) -> Result<Self> {
        Self::owning(self.hwloc, unsafe { (self.hwloc.bitmap_dup)(self.raw) })
    }

    pub fn list(&self) -> Result<Text> {
        let print =
            |text, size| usize::try_from(unsafe { (self.hwloc.bitmap_list_snprintf)(text, size, self.raw) });
        let length = print(ptr::null_mut(), 0).map_err(|_| Status::ERROR)?;
        let mut text = vec![0u8; length + 1];
        print(text.as_mut_ptr().cast(), text.len()).map_err(|_| Status::ERROR)?;
        Text::try_new(&text[..length])
    }

    pub fn is_full(&self) -> bool {
        unsafe { (self.hwloc.bitmap_isfull)(self.raw) != 0 }
    }

    pub fn intersects(&self, other: &Self) -> bool {
        unsafe { (self.hwloc.bitmap_intersects)(self.raw, other.raw) != 0 }
    }

    pub fn is_within(&self, other: &Self) -> bool {
        unsafe { (self.hwloc.bitmap_isincluded)(self.raw, other.raw) != 0 }
    }
}

impl Drop for Bitmap {
    fn drop(&mut self) {
        unsafe { (self.hwloc.bitmap_free)(self.raw) };
    }
}
