//! The C arguments of an upcall, which have to stay valid until the host answers it.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_char;
use std::sync::{Arc, Mutex};

use crate::cmem::{CArgv, CArray, Mirror};
use crate::engine::Ticket;
use crate::progress::lock;
use crate::types::{Result, Text};

/// How many upcalls of the kinds that hosts leave unanswered keep their arguments.
const UNANSWERED_NOTICES: usize = 1024;

#[derive(Default)]
pub struct Loan(Vec<Box<dyn Any + Send>>);

impl Loan {
    pub fn all<T: Mirror + 'static>(&mut self, items: &[T]) -> Result<*mut T::C> {
        let array = CArray::new(items)?;
        let first = array.as_ptr();
        self.0.push(Box::new(array));
        Ok(first)
    }

    pub fn one<T: Mirror + 'static>(&mut self, item: &T) -> Result<*mut T::C> {
        self.all(std::slice::from_ref(item))
    }

    pub fn text(&mut self, text: Option<&Text>) -> Result<*mut c_char> {
        // SAFETY: `one` has just written the element.
        text.map_or(Ok(std::ptr::null_mut()), |text| self.one(text).map(|pointer| unsafe { *pointer }))
    }

    pub fn argv(&mut self, texts: &[Text]) -> Result<*mut *mut c_char> {
        let argv = CArgv::new(texts)?;
        let first = argv.as_ptr();
        self.0.push(Box::new(argv));
        Ok(first)
    }

    pub fn keep<T: Send + 'static>(&mut self, mut items: Vec<T>) -> *mut T {
        let first = if items.is_empty() { std::ptr::null_mut() } else { items.as_mut_ptr() };
        self.0.push(Box::new(items));
        first
    }
}

/// Outlasts finalize, because a host may answer later still.
struct Outstanding {
    loans: BTreeMap<Ticket, Arc<Mutex<Loan>>>,
    notices: BTreeSet<Ticket>,
}

static OUTSTANDING: Mutex<Outstanding> =
    Mutex::new(Outstanding { loans: BTreeMap::new(), notices: BTreeSet::new() });

/// A `notice` only tells the host something, and some hosts never answer one. The loan lasts at least
/// as long as the result is held, so that a host may answer first and read its arguments afterwards.
pub fn open(ticket: Ticket, notice: bool) -> Arc<Mutex<Loan>> {
    let (loan, mut outstanding) = (Arc::<Mutex<Loan>>::default(), lock(&OUTSTANDING));
    outstanding.loans.insert(ticket, loan.clone());
    if notice {
        outstanding.notices.insert(ticket);
    }
    if outstanding.notices.len() > UNANSWERED_NOTICES
        && let Some(oldest) = outstanding.notices.pop_first()
    {
        outstanding.loans.remove(&oldest);
    }
    loan
}

/// The arguments are freed when the result is dropped.
pub fn close(ticket: Ticket) -> Option<Arc<Mutex<Loan>>> {
    let mut outstanding = lock(&OUTSTANDING);
    outstanding.notices.remove(&ticket);
    outstanding.loans.remove(&ticket)
}
