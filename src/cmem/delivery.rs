//! Takes an event through its chain of C handlers.
//!
//! A handler's completion function is given a number, not a pointer, so calling it late, twice or
//! after finalize does no harm.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::panic::catch_unwind;
use std::ptr::without_provenance_mut;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender};
use once_cell::sync::OnceCell;

use super::callback::Release;
use super::{CArray, read_all};
use crate::abi::*;
use crate::engine::Chain;
use crate::engine::client::Verdict;
use crate::progress::{self, Runtime};
use crate::sys::process;
use crate::types::{Info, Proc, Result, Status, Text, Value, key, limits, lock};
use crate::wire::Event;
use crate::wire::group::is_group_code;

#[derive(Default)]
struct Arguments {
    source: CArray<Proc>,
    info: CArray<Info>,
    results: CArray<Info>,
}

thread_local! {
    /// The blocks of the last small event. They are too large for `malloc` to have at hand.
    static SPARE: Cell<Option<Arguments>> = const { Cell::new(None) };
}
const MOST_SPARE_INFOS: usize = 32;

impl Arguments {
    fn of(event: &Event) -> Result<Self> {
        let mut arguments = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        arguments.source.refill(std::slice::from_ref(&event.source))?;
        arguments.info.refill(&event.info)?;
        Ok(arguments)
    }

    fn recycle(mut self) {
        if self.info.len().max(self.results.len()) <= MOST_SPARE_INFOS {
            self.info.truncate(0);
            self.results.truncate(0);
            _ = SPARE.try_with(|spare| spare.set(Some(self)));
        }
    }
}

/// Small events that have been delivered, for the next caller of `PMIx_Notify_event` to free. Freeing
/// them here would contend for the lock of that thread's `malloc` arena.
static SPENT: OnceCell<Queue<Arc<Event>>> = OnceCell::new();
type Queue<T> = (Sender<T>, Receiver<T>);
const MOST_SPENT: usize = 256;

fn hand_back(event: Arc<Event>) {
    let info = &event.info;
    let is_small =
        info.len() <= 8 && info.iter().all(|info| matches!(info.value, Value::Scalar(..) | Value::Proc(_)));
    if let Some((spent, _)) = SPENT.get().filter(|_| is_small) {
        _ = spent.try_send(event);
    }
}

pub fn free_spent_event() {
    _ = SPENT.get_or_init(|| crossbeam_channel::bounded(MOST_SPENT)).1.try_recv();
}

/// A chain, and the C memory that its handlers are looking at.
struct Delivery {
    chain: Chain,
    arguments: Arguments,
    /// The name of the handler that was called last.
    handler: Option<Text>,
    /// Present if a group may be waiting to hear what the handlers decide.
    hearing: Option<Hearing>,
}

/// Tells the engine the verdict on an event, however its chain ends.
struct Hearing(Arc<Event>, Verdict);

impl Drop for Hearing {
    fn drop(&mut self) {
        let (event, verdict) = (self.0.clone(), self.1);
        progress::post(move |engine| engine.handlers_finished(&event, verdict));
    }
}

/// What a handler gave its completion function.
struct Completion {
    status: Status,
    results: Vec<Info>,
    _release: Release,
}

/// Only the thread that is taking a turn counts.
static CALLS: AtomicUsize = AtomicUsize::new(1);
/// Deliveries whose handler returned without completing. They outlast finalize, since a handler
/// may still be reading them. Slurm's never completes, so the oldest go when there are too many.
static UNFINISHED: Mutex<Unfinished> = Mutex::new(Unfinished { by_call: BTreeMap::new(), bytes: 0 });

struct Unfinished {
    by_call: BTreeMap<usize, Delivery>,
    bytes: usize,
}

impl Unfinished {
    fn remove(&mut self, call: &usize) -> Option<Delivery> {
        self.by_call.remove(call).inspect(|delivery| self.bytes -= delivery.chain.event.memory())
    }
}

thread_local! {
    /// The call that is running on this thread, and where its completion goes if that comes at once.
    static RUNNING: Cell<(usize, *mut Option<Completion>)> = const { Cell::new((0, std::ptr::null_mut())) };
}

/// At finalize: handlers that are registered after the next init must not see the rest of these chains.
pub fn end_unfinished_chains() {
    for delivery in lock(&UNFINISHED).by_call.values_mut() {
        delivery.chain.finish();
    }
}

pub fn deliver(runtime: &Runtime, chain: Chain) {
    match Arguments::of(&chain.event) {
        Ok(arguments) => {
            let hearing =
                is_group_code(chain.event.code).then(|| Hearing(chain.event.clone(), Verdict::default()));
            proceed(runtime, Delivery { chain, arguments, handler: None, hearing })
        }
        Err(status) => log::error!("event {} cannot be given to its handlers ({status})", chain.event.code),
    }
}

fn proceed(runtime: &Runtime, mut delivery: Delivery) {
    while let Some(invocation) =
        runtime.with_engine(|engine| engine.next_invocation(&mut delivery.chain)).flatten()
    {
        let Delivery { chain, arguments: Arguments { source, info, results }, handler, .. } = &mut delivery;
        info.truncate(chain.event.info.len());
        let Some(function) =
            invocation.function.filter(|_| invocation.extra.iter().all(|extra| info.push(extra).is_ok()))
        else {
            continue;
        };
        *handler = invocation
            .extra
            .first()
            .filter(|extra| extra.is(key::EVENT_HDLR_NAME))
            .and_then(|name| name.value.as_text().cloned());

        let (call, mut completion) = (CALLS.load(Ordering::Relaxed), None);
        CALLS.store(call + 1, Ordering::Relaxed);
        let outer = RUNNING.replace((call, &raw mut completion));
        // SAFETY: the caller registered this function for these arguments, and `delivery` keeps them.
        unsafe {
            let (id, code, data) = (invocation.id, chain.event.code.0, without_provenance_mut(call));
            function(
                id,
                code,
                source.as_ptr(),
                info.as_ptr(),
                info.len(),
                results.as_ptr(),
                results.len(),
                Some(complete),
                data,
            );
        }
        RUNNING.set(outer);
        match completion {
            Some(completion) if delivery.continues_after(&completion) => {}
            Some(_) => break,
            None => return park(call, delivery),
        }
    }
    delivery.arguments.recycle();
    hand_back(delivery.chain.event);
}

impl Delivery {
    /// Takes in a handler's results, and says whether there is a next handler to give them to.
    fn continues_after(&mut self, completion: &Completion) -> bool {
        if let Some(Hearing(_, verdict)) = &mut self.hearing {
            verdict.hear(completion.status, &completion.results);
        }
        if completion.status.0 == PMIX_EVENT_ACTION_COMPLETE || self.chain.is_finished() {
            return false;
        }
        let status = Info {
            key: self.handler.take().unwrap_or("UNKNOWN".into()),
            flags: 0,
            value: completion.status.into(),
        };
        let kept: Result<()> = std::iter::once(&status)
            .chain(&completion.results)
            .try_for_each(|result| self.arguments.results.push(result));
        if let Err(status) = kept {
            log::warn!("a handler's results are lost ({status})");
        }
        true
    }
}

fn park(call: usize, delivery: Delivery) {
    let mut unfinished = lock(&UNFINISHED);
    unfinished.bytes += delivery.chain.event.memory();
    unfinished.by_call.insert(call, delivery);
    while (unfinished.by_call.len() > limits::UNFINISHED_EVENTS
        || unfinished.bytes > limits::UNFINISHED_EVENT_BYTES)
        && let Some(oldest) = unfinished.by_call.keys().next().copied().filter(|&oldest| oldest != call)
    {
        unfinished.remove(&oldest);
    }
}

/// A completion that came after its handler had returned. Dropped unused, it ends the chain.
struct Late(usize, Completion);

impl Late {
    fn resume(self) {
        let delivery = lock(&UNFINISHED).remove(&self.0);
        if let (Some(mut delivery), Ok(library)) = (delivery, progress::running())
            && delivery.continues_after(&self.1)
        {
            drop(self);
            proceed(library, delivery);
        }
    }
}

impl Drop for Late {
    fn drop(&mut self) {
        if !process::is_forked_child() {
            lock(&UNFINISHED).remove(&self.0);
        }
    }
}

/// The completion function that handlers are given.
unsafe extern "C" fn complete(
    status: pmix_status_t,
    results: *mut pmix_info_t,
    nresults: usize,
    release: pmix_op_cbfunc_t,
    release_data: *mut c_void,
    call: *mut c_void,
) {
    _ = catch_unwind(|| {
        // SAFETY: the handler vouches for its results and its release function.
        let (results, release) =
            unsafe { (read_all(results, nresults), Release::with_status(release, release_data)) };
        let completion =
            Completion { status: Status(status), results: results.unwrap_or_default(), _release: release };
        match RUNNING.get() {
            // SAFETY: `proceed` is further up this stack, and does not touch the slot until the handler returns.
            (running, slot) if running == call.addr() && !slot.is_null() => {
                _ = unsafe { (*slot).get_or_insert(completion) }
            }
            _ => {
                let late = Late(call.addr(), completion);
                progress::post(move |engine| engine.run_outside(move || late.resume()));
            }
        }
    });
}
