//! The trace of calls and upcalls. While it is off, each hook costs one relaxed load.
//!
//! A call's arguments are noted as they are copied from C. Only what cannot be a secret is written
//! out: names of processes and keys, flags, and a few counts. Of any other value, just its type.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

use log::{Level, LevelFilter};

use crate::engine::{Ticket, Upcall};
use crate::store::is_reserved;
use crate::sys::process;
use crate::types::{App, Info, Proc, Query, Status, Text, Value, key, lock, names};
use crate::wire::Request;

/// The elements of one array that a line names.
const SHOWN: usize = 24;
/// Some upcalls are never answered, so only this many are timed at once.
const TIMED_UPCALLS: usize = 4096;

thread_local! {
    /// The calls that are running on this thread, with their arguments so far.
    static CALLS: RefCell<Vec<(&'static str, Vec<String>)>> = const { RefCell::new(Vec::new()) };
}
static UPCALLS: Mutex<BTreeMap<Ticket, (&'static str, Instant)>> = Mutex::new(BTreeMap::new());

#[inline(always)]
pub fn is_on() -> bool {
    log::max_level() == LevelFilter::Trace && is_wanted()
}

/// In a forked child, the log's lock may be held by a thread that is not there.
#[cold]
fn is_wanted() -> bool {
    !process::is_forked_child() && log::log_enabled!(Level::Trace)
}

/// A call that is being traced.
pub struct Span(Instant);

/// `Body` is the closure that an export runs. Its type's name holds the export's.
#[inline(always)]
pub fn enter<Body>() -> Option<Span> {
    if is_on() { Span::new(std::any::type_name::<Body>()) } else { None }
}

impl Span {
    #[cold]
    fn new(body: &'static str) -> Option<Self> {
        let mut words = body.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let export = words.clone().find(|word| word.starts_with("PMIx_"));
        let name = export.or_else(|| words.rfind(|word| !matches!(*word, "" | "closure")))?;
        let is_new = |calls: &RefCell<Vec<(&str, _)>>| {
            let mut calls = calls.borrow_mut();
            let is_new = calls.last().is_none_or(|(outer, _)| *outer != name);
            calls.extend(is_new.then(|| (name, Vec::new())));
            is_new
        };
        // The data helpers would drown all else.
        (!body.contains("::capi::data::") && CALLS.try_with(is_new) == Ok(true)).then(|| Self(Instant::now()))
    }

    #[cold]
    pub fn leave(self, returned: Status) {
        if let Ok(Some((name, arguments))) = CALLS.try_with(|calls| calls.borrow_mut().pop()) {
            let (arguments, took) = (arguments.join(", "), self.0.elapsed());
            log::trace!("{name}({arguments}) = {returned} in {took:.1?}");
        }
    }
}

/// Says that the running call is about to wait for a peer, in case it never returns.
#[inline(always)]
pub fn waiting() {
    #[cold]
    fn write() {
        if let Ok(Some((name, arguments))) = CALLS.try_with(|calls| calls.borrow().last().cloned()) {
            log::trace!("{name}({}) waits", arguments.join(", "));
        }
    }
    if is_on() {
        write();
    }
}

#[inline(always)]
pub fn argument<T: Any>(argument: &T) {
    if is_on() {
        note(&|| shown(argument));
    }
}

#[inline(always)]
pub fn arguments<T: Any>(array: &[T]) {
    if is_on() {
        note(&|| list(array));
    }
}

#[cold]
fn note(describe: &dyn Fn() -> String) {
    _ = CALLS
        .try_with(|calls| calls.borrow_mut().last_mut().map(|(_, arguments)| arguments.push(describe())));
}

pub fn list<T: Any>(items: &[T]) -> String {
    let mut parts: Vec<_> = items.iter().take(SHOWN).map(|item| shown(item)).collect();
    parts.extend((items.len() > SHOWN).then(|| format!("and {} more", items.len() - SHOWN)));
    format!("[{}]", parts.join(", "))
}

/// A type that is not listed here shows nothing.
fn shown(item: &dyn Any) -> String {
    if let Some(proc) = item.downcast_ref::<Proc>() {
        proc.to_string()
    } else if let Some(name) = item.downcast_ref::<Text>() {
        format!("{name:?}")
    } else if let Some(code) = item.downcast_ref::<Status>() {
        code.to_string()
    } else if let Some(value) = item.downcast_ref::<Value>() {
        format!("<{}>", names::type_name(value.kind()).to_string_lossy())
    } else if let Some(Info { key, value, .. }) = item.downcast_ref() {
        format!("{key}={}", directive(key, value).unwrap_or_else(|| shown(value)))
    } else if let Some(Query { keys, qualifiers }) = item.downcast_ref() {
        format!("{} with {}", list(keys), list(qualifiers))
    } else if let Some(App { max_procs, info, .. }) = item.downcast_ref() {
        format!("{max_procs} processes with {}", list(info))
    } else {
        "..".into()
    }
}

fn directive(key: &[u8], value: &Value) -> Option<String> {
    use key::*;
    match key {
        TIMEOUT
        | RANGE
        | PERSISTENCE
        | USERID
        | GRPID
        | RANK
        | APPNUM
        | NODEID
        | JOB_SIZE
        | LOCAL_SIZE
        | UNIV_SIZE
        | PROC_PID
        | LOCAL_COLLECTIVE_STATUS => value.as_integer::<i64>().map(|number| number.to_string()),
        NSPACE | HOSTNAME | EVENT_HDLR_NAME | REQUIRED_KEY => value.as_text().map(|name| shown(name)),
        _ if is_reserved(key) => {
            value.as_flag().map(|flag| flag.to_string()).or_else(|| value.as_procs().map(list))
        }
        _ => None,
    }
}

#[inline(always)]
pub fn upcall(ticket: Ticket, upcall: &Upcall) -> Option<Span> {
    is_on().then(|| start_upcall(ticket, upcall))
}

#[cold]
fn start_upcall(ticket: Ticket, upcall: &Upcall) -> Span {
    let (name, arguments) = match upcall {
        Upcall::Connected { proc, info, .. } => ("Connected", format!("{proc}, {}", list(info))),
        Upcall::Finalized { proc, .. } => ("Finalized", proc.to_string()),
        Upcall::Fence { procs, info, data } => {
            ("Fence", format!("{}, {}, {} bytes", list(procs), list(info), data.len()))
        }
        Upcall::DirectModex { proc, info } => ("DirectModex", format!("{proc}, {}", list(info))),
        Upcall::Notify(event) => {
            ("Notify", format!("{}, {}, {}", event.code, event.source, list(&event.info)))
        }
        Upcall::ToolConnected { info } => ("ToolConnected", list(info)),
        Upcall::Group { operation, id, procs, info } => {
            let operation = names::group_operation_name(*operation).to_string_lossy();
            ("Group", format!("{operation}, {id:?}, {}, {}", list(procs), list(info)))
        }
        Upcall::Provider(plugin, task) => ("Provider", format!("{:?}, {}", plugin.name(), list(&task.infos))),
        Upcall::Relay { caller, request, .. } => {
            let subject = match request {
                Request::Abort { procs, .. }
                | Request::Connect { procs, .. }
                | Request::Disconnect { procs, .. } => list(procs),
                Request::JobControl { targets, .. } => list(targets),
                Request::Lookup { keys, .. } | Request::Unpublish { keys, .. } => list(keys),
                Request::Subscribe { codes, .. } | Request::Unsubscribe { codes } => list(codes),
                Request::Query { queries } => list(queries),
                Request::Spawn { apps, .. } => list(apps),
                _ => "..".into(),
            };
            (request.name(), format!("{caller}, {subject}, {}", list(request.directives())))
        }
    };
    log::trace!("upcall {}: {name}({arguments})", ticket.0);
    let mut upcalls = lock(&UPCALLS);
    upcalls.insert(ticket, (name, Instant::now()));
    if upcalls.len() > TIMED_UPCALLS {
        upcalls.pop_first();
    }
    Span(Instant::now())
}

impl Span {
    /// Anything but `PMIX_SUCCESS` is the upcall's answer too.
    #[cold]
    pub fn upcall_returned(self, ticket: Ticket, status: Status) {
        match status {
            Status::SUCCESS => log::trace!("upcall {}: returned in {:.1?}", ticket.0, self.0.elapsed()),
            answer => answered(ticket, answer),
        }
    }
}

#[inline(always)]
pub fn answered(ticket: Ticket, status: Status) {
    if is_on()
        && let Some((name, started)) = lock(&UPCALLS).remove(&ticket)
    {
        log::trace!("upcall {}: {name} = {status} in {:.1?}", ticket.0, started.elapsed());
    }
}
