//! An initialised library, and the way in for calls: the channel.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering, fence};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, Guard};
use crossbeam_channel::{Receiver, Sender};
use crossbeam_utils::CachePadded;
use smallbox::{SmallBox, smallbox};

use super::spin::Spinner;
use super::turn::{Core, Driver, Patience};
use super::waiter::Waiter;
use super::{Foreign, lock};
use crate::engine::{Done, Engine, Once, Style};
use crate::store::Store;
use crate::transport::{Listener, Transport, WAKER};
use crate::types::{Result, Status};

/// A request. It lies in the channel's own slot unless it is large, so sending allocates nothing.
pub(super) type Task = SmallBox<dyn for<'a> Once<&'a mut Engine>, [usize; 13]>;

/// What a call does on the progress thread. It has to see to it that `Done` is answered.
pub trait Work<T>: FnOnce(&mut Engine, Done<T>) + Send + 'static {}
impl<T, F: FnOnce(&mut Engine, Done<T>) + Send + 'static> Work<T> for F {}

/// What a call may have to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only the engine. From inside a callback, such a call is served on the spot.
    Engine,
    /// A peer or the host. From inside a callback, such a call is `PMIX_ERR_WOULD_BLOCK`.
    Peer,
}

/// The states of whoever reads the channel.
pub(super) const AWAKE: u8 = 0;
pub(super) const ASLEEP: u8 = 1;
pub(super) const GONE: u8 = 2;

thread_local! {
    /// Whether this thread is taking a turn, so that any call that it makes comes from a callback.
    pub(super) static IN_TURN: Cell<bool> = const { Cell::new(false) };
}

pub struct Runtime {
    sender: Sender<Task>,
    pub(super) receiver: Receiver<Task>,
    pub(super) reader_state: CachePadded<AtomicU8>,
    waker: mio::Waker,
    /// Only the thread that is taking a turn locks this, and never while C code runs.
    pub(super) core: CachePadded<Mutex<Option<Core>>>,
    pub(super) driver: CachePadded<Mutex<Driver>>,
    pub(super) snapshot: CachePadded<ArcSwap<Store>>,
    pub(super) foreign: &'static dyn Foreign,
    callers_spin: CachePadded<Spinner>,
    /// `PMIX_EXTERNAL_PROGRESS`: there is no thread, and callers take the turns.
    pub(super) external: bool,
    pub(super) stopped: AtomicBool,
    pub(super) closing: AtomicBool,
    pub(super) is_server: AtomicBool,
}

impl Runtime {
    pub(super) fn new(
        engine: Engine,
        external: bool,
        foreign: &'static dyn Foreign,
    ) -> std::io::Result<Self> {
        let poll = mio::Poll::new()?;
        let (sender, receiver) = crossbeam_channel::unbounded();
        let may_spin = crate::sys::process::has_several_cpus();
        Ok(Self {
            sender,
            receiver,
            reader_state: AtomicU8::new(AWAKE).into(),
            waker: mio::Waker::new(poll.registry(), WAKER)?,
            snapshot: ArcSwap::from_pointee(engine.store().clone()).into(),
            core: Mutex::new(Some(Core { engine, transport: Transport::new(poll.registry().try_clone()?) }))
                .into(),
            driver: Mutex::new(Driver::new(poll, Spinner::new(may_spin))).into(),
            foreign,
            callers_spin: Spinner::new(may_spin).into(),
            external,
            stopped: AtomicBool::new(false),
            closing: AtomicBool::new(false),
            is_server: AtomicBool::new(false),
        })
    }

    /// What the progress thread last published. This takes no lock, and works in a forked child.
    #[inline]
    pub fn snapshot(&self) -> Guard<Arc<Store>> {
        self.snapshot.load()
    }

    pub fn is_server(&self) -> bool {
        self.is_server.load(Ordering::Relaxed)
    }

    /// Has `work` run on the engine. If no one is left to run it, it is dropped.
    #[inline]
    pub fn post(&self, work: impl FnOnce(&mut Engine) + Send + 'static) {
        // The receiver lives as long as the sender.
        _ = self.sender.send(smallbox!(Some(work)));
        self.alert();
    }

    /// Wakes the reader only if it sleeps. It rechecks the channel after saying so, behind a fence too.
    #[inline]
    pub(super) fn alert(&self) {
        fence(Ordering::SeqCst);
        match self.reader_state.load(Ordering::Relaxed) {
            AWAKE => {}
            ASLEEP => {
                if self
                    .reader_state
                    .compare_exchange(ASLEEP, AWAKE, Ordering::Relaxed, Ordering::Relaxed)
                    .is_ok()
                {
                    _ = self.waker.wake();
                }
            }
            _ => self.discard_requests(),
        }
    }

    /// Dropping a request answers it with an error.
    #[cold]
    pub(super) fn discard_requests(&self) {
        self.receiver.try_iter().for_each(drop);
    }

    /// The callback form of a call. `callback` runs exactly once.
    #[inline]
    pub fn submit<T: 'static>(&self, work: impl Work<T>, callback: impl FnOnce(Result<T>) + Send + 'static) {
        let done = Done::new(Style::Callback, callback);
        self.post(move |engine| work(engine, done));
    }

    /// The blocking form of a call.
    #[inline]
    pub fn wait<T: Send + 'static>(&self, reach: Reach, work: impl Work<T>) -> Result<T> {
        if IN_TURN.get() {
            return if reach == Reach::Engine { self.serve_nested(work) } else { Err(Status::WOULD_BLOCK) };
        }
        let (waiter, done) = Waiter::new(Style::Blocking);
        self.post(move |engine| work(engine, done));
        if self.external {
            return self.drive_until(&waiter);
        }
        // A peer needs the processor more than a spin does.
        if reach == Reach::Engine {
            self.callers_spin.spin_until(|| waiter.is_answered());
        }
        waiter.take(None).unwrap_or(Err(Status::ERROR))
    }

    /// Earlier requests go first. The callbacks that they cause wait until the running one has returned.
    #[cold]
    fn serve_nested<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        let (waiter, done) = Waiter::new(Style::Nested);
        {
            let mut core = super::try_lock(&self.core).ok_or(Status::WOULD_BLOCK)?;
            let core = core.as_mut().ok_or(Status::INIT)?;
            core.engine.set_time(Instant::now());
            self.receiver
                .try_iter()
                .take(self.receiver.len())
                .for_each(|mut task| task.call(&mut core.engine));
            work(&mut core.engine, done);
            self.publish(core);
        }
        waiter.take(Some(Duration::ZERO)).unwrap_or(Err(Status::WOULD_BLOCK))
    }

    /// Takes turns on this thread until the answer has come.
    pub(super) fn drive_until<T: Send + 'static>(&self, waiter: &Waiter<T>) -> Result<T> {
        /// How soon a caller notices that the one who was taking the turns has left.
        const HANDOVER: Duration = Duration::from_millis(1);
        loop {
            if let Some(mut driver) = super::try_lock(&self.driver) {
                while !waiter.is_answered()
                    && self.turn(&mut driver, Patience::Until(&|| waiter.is_answered()))
                {}
            }
            if let Some(result) = waiter.take(Some(HANDOVER)) {
                return result;
            }
        }
    }

    /// `PMIx_Progress`: one turn, if turns are the host's to take.
    pub fn progress(&self) {
        if self.external
            && let Some(mut driver) = super::try_lock(&self.driver)
        {
            self.turn(&mut driver, Patience::None);
        }
    }

    /// For code that runs as an action, between two visits to the engine. `None` after finalize.
    #[inline]
    pub fn with_engine<T>(&self, visit: impl FnOnce(&mut Engine) -> T) -> Option<T> {
        lock(&self.core).as_mut().map(|core| visit(&mut core.engine))
    }

    /// Makes this process a server. `start` runs before any connection is accepted.
    pub fn listen(&self, listeners: Vec<Listener>, start: impl FnOnce(&mut Engine)) -> Result<()> {
        let mut core = lock(&self.core);
        let core = core.as_mut().ok_or(Status::INIT)?;
        listeners
            .into_iter()
            .try_for_each(|listener| core.transport.listen(listener))
            .map_err(|_| Status::OUT_OF_RESOURCE)?;
        start(&mut core.engine);
        self.publish(core);
        self.is_server.store(true, Ordering::Relaxed);
        self.alert();
        Ok(())
    }
}
