//! The C arguments of an upcall, which have to stay valid until the host answers it.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::cmem::{CArgv, CArray, Mirror};
use crate::engine::Ticket;
use crate::types::{Result, Text, limits, lock};

/// How many upcalls of the kinds that hosts leave unanswered keep their arguments.
const UNANSWERED_NOTICES: usize = 4096;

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

/// What a host owes in return for an upcall.
#[derive(Clone, Copy)]
pub enum Debt {
    Answer,
    /// Nothing: it is only told that a rank has come or gone.
    Arrival,
    /// Nothing, but a rank can send these faster than a host that does answer them can read them.
    Notice,
}

/// Outlasts finalize, because a host may answer later still.
struct Outstanding {
    loans: BTreeMap<Ticket, Arc<Mutex<Loan>>>,
    /// The arrivals and the notices, with the time from which each may be freed.
    unanswered: [BTreeMap<Ticket, Instant>; 2],
}

static OUTSTANDING: Mutex<Outstanding> =
    Mutex::new(Outstanding { loans: BTreeMap::new(), unanswered: [BTreeMap::new(), BTreeMap::new()] });

/// The loan lasts at least as long as the result is held, so that a host may answer first and read its
/// arguments afterwards.
pub fn open(ticket: Ticket, debt: Debt) -> Arc<Mutex<Loan>> {
    let (loan, mut outstanding) = (Arc::<Mutex<Loan>>::default(), lock(&OUTSTANDING));
    let Outstanding { loans, unanswered: [arrivals, notices] } = &mut *outstanding;
    loans.insert(ticket, loan.clone());
    let (kept, least_time) = match debt {
        Debt::Answer => return loan,
        Debt::Arrival => (arrivals, Duration::ZERO),
        Debt::Notice => (notices, limits::NOTICE_TIME),
    };
    let now = Instant::now();
    kept.insert(ticket, now + least_time);
    while kept.len() > UNANSWERED_NOTICES
        && let Some(oldest) = kept.first_entry().filter(|oldest| *oldest.get() <= now)
    {
        loans.remove(&oldest.remove_entry().0);
    }
    loan
}

/// The arguments are freed when the result is dropped.
pub fn close(ticket: Ticket) -> Option<Arc<Mutex<Loan>>> {
    let mut outstanding = lock(&OUTSTANDING);
    for kept in &mut outstanding.unanswered {
        kept.remove(&ticket);
    }
    outstanding.loans.remove(&ticket)
}
