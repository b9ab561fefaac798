//! Lists of infos, for callers that do not know the length of an array in advance.

use std::collections::VecDeque;
use std::ffi::{c_char, c_void};
use std::ptr;

use super::value::load;
use super::{given, given_mut, pointer};
use crate::abi::*;
use crate::capi::boundary::{guard, guard_or};
use crate::cmem::copy::{copy_info, copy_value};
use crate::cmem::{array_text, bounded_bytes, fill_array, lifecycle, malloc};
use crate::types::datatype::KEY_SIZE;
use crate::types::{Result, Status};

/// An info in a block of its own, since callers keep pointers to entries while they add others.
struct Entry(*mut pmix_info_t);

type List = VecDeque<Entry>;

enum Place {
    First,
    Last,
    /// Last, unless the key is there already.
    Unique {
        overwrite: bool,
    },
}

impl Entry {
    fn info(&mut self) -> &mut pmix_info_t {
        unsafe { &mut *self.0 }
    }

    /// `fill` has to write the key and the flags, and to leave the value fit to destruct.
    unsafe fn filled(fill: impl FnOnce(&mut pmix_info_t) -> Result<()>) -> Result<Self> {
        let mut entry = Self(malloc(size_of::<pmix_info_t>())?);
        unsafe { ((*entry.0).flags, (*entry.0).value.r#type) = (0, PMIX_UNDEF) };
        fill(entry.info()).map(|()| entry)
    }

    unsafe fn keyed(key: *const c_char, fill: impl FnOnce(&mut pmix_value_t) -> Result<()>) -> Result<Self> {
        unsafe {
            let key = bounded_bytes(given(key)?, KEY_SIZE - 1);
            Self::filled(|info| {
                fill_array(&mut info.key, key);
                fill(&mut info.value)
            })
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        unsafe { lifecycle::free(PMIX_INFO, self.0.cast(), 1) };
    }
}

unsafe fn add(list: *mut c_void, place: Place, make: impl FnOnce() -> Result<Entry>) -> pmix_status_t {
    guard(|| {
        let (list, mut entry) = (unsafe { given_mut(list.cast::<List>()) }?, make()?);
        list.try_reserve(1)?;
        match place {
            Place::First => list.push_front(entry),
            Place::Last => list.push_back(entry),
            Place::Unique { overwrite } => {
                let key = array_text(&entry.info().key);
                match list.iter_mut().map(Entry::info).find(|info| array_text(&info.key) == key) {
                    Some(old) if overwrite => swap_values(old, entry.info()),
                    Some(_) => {}
                    None => list.push_back(entry),
                }
            }
        }
        Ok(())
    })
}

/// The persistent flag goes with the value, since it says who owns that.
fn swap_values(first: &mut pmix_info_t, second: &mut pmix_info_t) {
    let difference = (first.flags ^ second.flags) & PMIX_INFO_PERSISTENT;
    first.flags ^= difference;
    second.flags ^= difference;
    std::mem::swap(&mut first.value, &mut second.value);
}

/// Makes an empty list, which `PMIx_Info_list_release` frees.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_Info_list_start() -> *mut c_void {
    pointer(|| Ok(Box::into_raw(Box::<List>::default()).cast()))
}

/// Frees a list and its entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_release(ptr: *mut c_void) {
    guard_or((), || drop((!ptr.is_null()).then(|| unsafe { Box::from_raw(ptr.cast::<List>()) })));
}

/// Appends a key and a copy of `value`, as `PMIx_Info_load` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_add(
    ptr: *mut c_void,
    key: *const c_char,
    value: *const c_void,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    unsafe { add(ptr, Place::Last, || Entry::keyed(key, |target| load(target, value, r#type))) }
}

/// Like `PMIx_Info_list_add`, at the front.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_prepend(
    ptr: *mut c_void,
    key: *const c_char,
    value: *const c_void,
    r#type: pmix_data_type_t,
) -> pmix_status_t {
    unsafe { add(ptr, Place::First, || Entry::keyed(key, |target| load(target, value, r#type))) }
}

/// Like `PMIx_Info_list_add`, but a key that is there already keeps its place, and its value unless `overwrite`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_add_unique(
    ptr: *mut c_void,
    key: *const c_char,
    value: *const c_void,
    r#type: pmix_data_type_t,
    overwrite: bool,
) -> pmix_status_t {
    unsafe {
        add(ptr, Place::Unique { overwrite }, || Entry::keyed(key, |target| load(target, value, r#type)))
    }
}

/// Appends a key and a copy of a value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_add_value(
    ptr: *mut c_void,
    key: *const c_char,
    value: *const pmix_value_t,
) -> pmix_status_t {
    unsafe { add(ptr, Place::Last, || Entry::keyed(key, |target| copy_value(given(value)?, target))) }
}

/// `PMIx_Info_list_add_unique` for a value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_add_value_unique(
    ptr: *mut c_void,
    key: *const c_char,
    value: *const pmix_value_t,
    overwrite: bool,
) -> pmix_status_t {
    unsafe {
        add(ptr, Place::Unique { overwrite }, || {
            Entry::keyed(key, |target| copy_value(given(value)?, target))
        })
    }
}

/// Appends a copy of an info.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_xfer(ptr: *mut c_void, info: *const pmix_info_t) -> pmix_status_t {
    unsafe { add(ptr, Place::Last, || Entry::filled(|target| copy_info(given(info)?, target))) }
}

/// `PMIx_Info_list_add_unique` for an info.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_xfer_unique(
    ptr: *mut c_void,
    info: *const pmix_info_t,
    overwrite: bool,
) -> pmix_status_t {
    unsafe {
        add(ptr, Place::Unique { overwrite }, || Entry::filled(|target| copy_info(given(info)?, target)))
    }
}

/// Appends an info as a persistent one: its value is not copied, and stays the caller's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_insert(ptr: *mut c_void, info: *mut pmix_info_t) -> pmix_status_t {
    let share = |target: &mut pmix_info_t| {
        *target = unsafe { ptr::read(given(info)?) };
        target.flags |= PMIX_INFO_PERSISTENT;
        Ok(())
    };
    unsafe { add(ptr, Place::Last, || Entry::filled(share)) }
}

/// Overwrites `par` with an array of copies of the entries. An empty list is `PMIX_ERR_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_convert(
    ptr: *mut c_void,
    par: *mut pmix_data_array_t,
) -> pmix_status_t {
    guard(|| unsafe {
        let (list, array) = (given_mut(ptr.cast::<List>())?, given_mut(par)?);
        *array = pmix_data_array_t { r#type: PMIX_INFO, size: 0, array: ptr::null_mut() };
        if list.is_empty() {
            return Err(Status(PMIX_ERR_EMPTY));
        }
        let infos = malloc::<pmix_info_t>(list.len() * size_of::<pmix_info_t>())?;
        for (index, entry) in list.iter_mut().enumerate() {
            copy_info(entry.info(), &mut *infos.add(index))
                .inspect_err(|_| lifecycle::free(PMIX_INFO, infos.cast(), index))?;
        }
        (array.array, array.size) = (infos.cast(), list.len());
        Ok(())
    })
}

/// Walks a list: pass NULL as `prev` for the first entry, and then what came back in `*next`, until that is
/// NULL. An empty list gives NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_get_info(
    ptr: *mut c_void,
    prev: *mut c_void,
    next: *mut *mut c_void,
) -> *mut pmix_info_t {
    pointer(|| unsafe {
        let (list, index) = (given(ptr.cast::<List>())?, prev.addr());
        if let Some(next) = next.as_mut() {
            *next = ptr::without_provenance_mut(if index + 1 < list.len() { index + 1 } else { 0 });
        }
        list.get(index).map(|entry| entry.0).ok_or(Status::NOT_FOUND)
    })
}

/// Counts the entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_Info_list_get_size(ptr: *mut c_void) -> usize {
    guard_or(0, || unsafe { ptr.cast::<List>().as_ref() }.map_or(0, List::len))
}
