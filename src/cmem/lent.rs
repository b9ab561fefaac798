//! Values that a caller is shown but does not own: those of `PMIx_Get_nb` and `PMIX_GET_POINTER_VALUES`.
//!
//! Callers of stock keep such pointers, so each lasts until its key has another value or its job ends.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::CArray;
use crate::abi::pmix_value_t;
use crate::sys::process;
use crate::types::{Proc, Rank, Result, Status, Text, Value, lock};

/// A rank, a key, and the directives that chose among that key's values.
type Place = (Rank, Option<Text>, Vec<u8>);

/// Each value, and its copy in C memory.
type OfJob = BTreeMap<Place, (Value, CArray<Value>)>;

static LENT: Mutex<BTreeMap<Text, OfJob>> = Mutex::new(BTreeMap::new());

pub fn lend(owner: Proc, key: Option<Text>, selector: Vec<u8>, value: Value) -> Result<*mut pmix_value_t> {
    if process::is_forked_child() {
        return Err(Status::NOT_AVAILABLE);
    }
    let mut lent = lock(&LENT);
    let (of_job, place) = (lent.entry(owner.nspace).or_default(), (owner.rank, key, selector));
    if let Some((_, copy)) = of_job.get(&place).filter(|(held, _)| *held == value) {
        return Ok(copy.as_ptr());
    }
    let copy = CArray::new(std::slice::from_ref(&value))?;
    let pointer = copy.as_ptr();
    of_job.insert(place, (value, copy));
    Ok(pointer)
}

pub fn reclaim(nspace: &[u8]) {
    lock(&LENT).remove(nspace);
}

pub fn reclaim_all() {
    lock(&LENT).clear();
}
