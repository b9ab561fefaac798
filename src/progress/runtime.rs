//! An initialised library, and the way in for calls: the channel.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering, fence};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, Guard};
use crossbeam_channel::{Receiver, Sender};
use crossbeam_utils::CachePadded;
use once_cell::sync::OnceCell;
use smallbox::{SmallBox, smallbox};

use super::Foreign;
use super::spin::Spinner;
use super::turn::{Core, Driver, Patience};
use super::waiter::Waiter;
use crate::engine::{Done, Engine, Once, Style};
use crate::store::Store;
use crate::transport::rendezvous::Notices;
use crate::transport::{Listener, Transport, WAKER};
use crate::types::{Result, Status, Text, lock, try_lock};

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

/// Runs `work`, which may call C code, as a turn would.
pub(super) fn as_callback<T>(work: impl FnOnce() -> T) -> T {
    let outer = IN_TURN.replace(true);
    let result = work();
    IN_TURN.set(outer);
    result
}

/// How many unhurried requests may wait for the reader to be woken by something else.
const UNHURRIED: usize = 64;

/// There is one for the life of the process, so a call reaches it without counting references.
/// Init gives it an engine and finalize takes that away.
pub struct Runtime {
    sender: Sender<Task>,
    pub(super) receiver: Receiver<Task>,
    pub(super) phase: AtomicU8,
    pub(super) is_server: AtomicBool,
    /// `PMIX_EXTERNAL_PROGRESS`: there is no thread, and callers take the turns.
    external: AtomicBool,
    /// Tells the progress thread to end.
    pub(super) halted: AtomicBool,
    pub(super) reader_state: CachePadded<AtomicU8>,
    /// Also held to leave the state [`GONE`], and to discard a request because of it.
    waker: Mutex<Option<mio::Waker>>,
    /// Only the thread that is taking a turn locks this, and never while C code runs.
    pub(super) core: CachePadded<Mutex<Option<Core>>>,
    pub(super) driver: CachePadded<Mutex<Option<Driver>>>,
    pub(super) snapshot: CachePadded<ArcSwap<Store>>,
    /// Changes that have returned to their callers and are not in the snapshot yet.
    unpublished: CachePadded<AtomicUsize>,
    callers_spin: CachePadded<Spinner>,
    pub(super) readers_spin: CachePadded<Spinner>,
}

pub(super) static RUNTIME: OnceCell<Runtime> = OnceCell::new();

impl Runtime {
    pub(super) fn new(store: Store) -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self {
            sender,
            receiver,
            phase: AtomicU8::default(),
            is_server: AtomicBool::default(),
            external: AtomicBool::default(),
            halted: AtomicBool::default(),
            reader_state: AtomicU8::new(GONE).into(),
            waker: Mutex::default(),
            core: CachePadded::default(),
            driver: CachePadded::default(),
            snapshot: ArcSwap::from_pointee(store).into(),
            unpublished: CachePadded::default(),
            callers_spin: CachePadded::default(),
            readers_spin: CachePadded::default(),
        }
    }

    pub(super) fn assemble(
        &self,
        engine: Engine,
        external: bool,
        foreign: &'static dyn Foreign,
    ) -> std::io::Result<()> {
        let poll = mio::Poll::new()?;
        let (waker, registry) = (mio::Waker::new(poll.registry(), WAKER)?, poll.registry().try_clone()?);
        *lock(&self.core) = Some(Core { engine, transport: Transport::new(registry) });
        *lock(&self.driver) = Some(Driver::new(poll, foreign));
        *lock(&self.waker) = Some(waker);
        self.callers_spin.reset();
        self.readers_spin.reset();
        self.external.store(external, Ordering::Relaxed);
        self.is_server.store(false, Ordering::Relaxed);
        self.take_channel();
        Ok(())
    }

    /// Says that someone will read the channel.
    pub(super) fn take_channel(&self) {
        let _no_discarding = lock(&self.waker);
        self.halted.store(false, Ordering::Relaxed);
        _ = self.reader_state.compare_exchange(GONE, AWAKE, Ordering::SeqCst, Ordering::SeqCst);
    }

    /// From here on a request is dropped by its own sender.
    pub(super) fn leave_channel(&self) {
        if self.reader_state.swap(GONE, Ordering::SeqCst) == ASLEEP {
            self.wake();
        }
        fence(Ordering::SeqCst);
        as_callback(|| self.discard_requests());
    }

    /// Drops the engine, which answers every call that is still pending with an error.
    pub(super) fn dismantle(&self) {
        let core = lock(&self.core).take();
        let blank = core.as_ref().map(|core| Store::new(core.engine.me().clone(), Text::default()));
        self.leave_channel();
        as_callback(|| drop(core));
        let driver = lock(&self.driver).take();
        as_callback(|| drop(driver));
        *lock(&self.waker) = None;
        if let Some(blank) = blank {
            self.snapshot.store(Arc::new(blank));
        }
    }

    /// What the progress thread last published. This takes no lock, and works in a forked child.
    #[inline]
    pub fn snapshot(&self) -> Guard<Arc<Store>> {
        self.snapshot.load()
    }

    /// Whether work goes on while this thread sleeps.
    pub fn can_be_waited_for(&self) -> bool {
        !IN_TURN.get() && !self.external.load(Ordering::Relaxed)
    }

    pub fn is_server(&self) -> bool {
        self.is_server.load(Ordering::Relaxed)
    }

    /// Has `work` run on the engine. If no one is left to run it, it is dropped.
    #[inline(always)]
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
                    self.wake();
                }
            }
            _ => self.discard_requests(),
        }
    }

    fn wake(&self) {
        if let Some(waker) = &*lock(&self.waker) {
            _ = waker.wake();
        }
    }

    /// Dropping a request answers it with an error.
    #[cold]
    fn discard_requests(&self) {
        let next = || {
            let _no_init = lock(&self.waker);
            (self.reader_state.load(Ordering::SeqCst) == GONE).then(|| self.receiver.try_recv().ok())?
        };
        std::iter::from_fn(next).for_each(drop);
    }

    /// For a change to the store that cannot fail. Ranks make these in runs and then commit, so the
    /// caller does not wait, and the reader is left to be woken by the next call.
    pub fn post_unhurried(&'static self, change: impl FnOnce(&mut Engine) + Send + 'static) {
        let waiting = self.unpublished.fetch_add(1, Ordering::Relaxed) + 1;
        let done = Done::new(Style::Callback, |_| _ = self.unpublished.fetch_sub(1, Ordering::Release));
        _ = self.sender.send(smallbox!(Some(move |engine: &mut Engine| {
            change(engine);
            engine.complete(done, Ok(()));
        })));
        if waiting.is_multiple_of(UNHURRIED) || self.reader_state.load(Ordering::SeqCst) == GONE {
            self.alert();
        }
    }

    /// Whether a snapshot that is taken from now on has every change that a call has returned from.
    #[inline]
    pub fn is_published(&self) -> bool {
        self.unpublished.load(Ordering::Acquire) == 0
    }

    /// The callback form of a call. `callback` runs exactly once.
    #[inline(always)]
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
        if self.external.load(Ordering::Relaxed) {
            return self.drive_until(&waiter);
        }
        // A peer needs the processor more than a spin does.
        if reach == Reach::Engine && self.callers_spin.spin_until(&mut None, || waiter.is_answered()) {
            self.readers_spin.encourage();
        }
        waiter.take(None).unwrap_or(Err(Status::ERROR))
    }

    /// Earlier requests go first. The callbacks that they cause wait until the running one has returned.
    #[cold]
    fn serve_nested<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        let (waiter, done) = Waiter::new(Style::Nested);
        {
            let mut core = try_lock(&self.core).ok_or(Status::WOULD_BLOCK)?;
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
            self.take_turns_until(&|| waiter.is_answered());
            if let Some(result) = waiter.take(Some(HANDOVER)) {
                return result;
            }
        }
    }

    /// Does nothing if another thread is taking the turns.
    pub(super) fn take_turns_until(&self, finished: &dyn Fn() -> bool) {
        if let Some(Some(driver)) = try_lock(&self.driver).as_deref_mut() {
            while !finished() && self.turn(driver, Patience::Until(finished)) {}
            driver.clock = None;
        }
    }

    pub(super) fn take_one_turn(&self) {
        if let Some(Some(driver)) = try_lock(&self.driver).as_deref_mut() {
            self.turn_without_waiting(driver);
        }
    }

    /// `PMIx_Progress`: one turn, if turns are the host's to take.
    pub fn progress(&self) {
        if self.external.load(Ordering::Relaxed) {
            self.take_one_turn();
        }
    }

    /// For code that runs as an action, between two visits to the engine. `None` after finalize.
    #[inline]
    pub fn with_engine<T>(&self, visit: impl FnOnce(&mut Engine) -> T) -> Option<T> {
        lock(&self.core).as_mut().map(|core| visit(&mut core.engine))
    }

    /// Makes this process a server. `start` runs before any connection is accepted.
    pub fn listen(
        &self,
        listeners: Vec<Listener>,
        notices: Option<Notices>,
        start: impl FnOnce(&mut Engine),
    ) -> Result<()> {
        let mut core = lock(&self.core);
        let core = core.as_mut().ok_or(Status::INIT)?;
        listeners
            .into_iter()
            .try_for_each(|listener| core.transport.listen(listener))
            .map_err(|_| Status::OUT_OF_RESOURCE)?;
        core.transport.notices = notices;
        start(&mut core.engine);
        self.publish(core);
        self.is_server.store(true, Ordering::Relaxed);
        self.alert();
        Ok(())
    }
}
