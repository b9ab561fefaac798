//! Starting, stopping and ending the library. A process has one, however often it is initialised.

use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Instant;

use arc_swap::{ArcSwapOption, Guard};

use super::runtime::{AWAKE, GONE, IN_TURN};
use super::turn::Patience;
use super::waiter::Waiter;
use super::{Foreign, Runtime, Work, lock, try_lock};
use crate::engine::{Done, Engine, Identity, Style};
use crate::sys::process;
use crate::types::{Result, Settings, Status, Value};

static RUNTIME: ArcSwapOption<Runtime> = ArcSwapOption::const_empty();
static LIFE: Mutex<Life> = Mutex::new(Life { inits: 0, thread: None });

/// Holding it is the right to initialise or finalize.
pub struct Life {
    inits: usize,
    thread: Option<JoinHandle<()>>,
}

/// The initialised library, which stays allocated while this is held.
pub struct Library(Guard<Option<Arc<Runtime>>>);

impl std::ops::Deref for Library {
    type Target = Runtime;

    #[inline]
    fn deref(&self) -> &Runtime {
        self.0.as_ref().expect("a Library is made only of a runtime")
    }
}

/// The library for a call that only reads its snapshot, which a forked child may do too.
#[inline]
pub fn initialized() -> Result<Library> {
    let runtime = RUNTIME.load();
    match &*runtime {
        Some(running) if !running.closing.load(Ordering::Relaxed) => Ok(Library(runtime)),
        _ => Err(Status::INIT),
    }
}

/// The library for a call that takes the channel.
#[inline]
pub fn running() -> Result<Library> {
    let library = initialized()?;
    if library.stopped.load(Ordering::Relaxed) || process::is_forked_child() {
        Err(Status::NOT_AVAILABLE)
    } else {
        Ok(library)
    }
}

/// Hands the engine a completion, from any thread at any time. If it is gone, `work` is dropped.
pub fn post(work: impl FnOnce(&mut Engine) + Send + 'static) {
    if let Some(runtime) = RUNTIME.load().as_ref().filter(|_| !process::is_forked_child()) {
        runtime.post(work);
    }
}

/// What a first init decides.
pub struct Setup {
    pub identity: Identity,
    pub settings: Settings,
    /// The `PMIX_TOPO` that the caller gave.
    pub topology: Option<Value>,
    pub external_progress: bool,
    pub foreign: &'static dyn Foreign,
}

pub fn life() -> Result<MutexGuard<'static, Life>> {
    if process::is_forked_child() {
        return Err(Status::NOT_AVAILABLE);
    }
    // Whoever holds it may be waiting for the callback that this call comes from.
    if IN_TURN.get() { try_lock(&LIFE).ok_or(Status::WOULD_BLOCK) } else { Ok(lock(&LIFE)) }
}

impl Life {
    /// Counts one more init of a library that is initialised already.
    pub fn join(&mut self) -> Option<Library> {
        initialized().ok().inspect(|_| self.inits += 1)
    }

    /// The first init. `begin` runs on this thread, so that a connection is under way while the
    /// progress thread starts. If it is answered with an error, nothing is left behind.
    pub fn start(&mut self, setup: Setup, begin: impl Work<()>) -> Result<Library> {
        let Setup { identity, settings, topology, external_progress, foreign } = setup;
        let out_of_resources = |error: std::io::Error| {
            log::error!(
                "the PMIx library cannot start ({error}); raise the limits on open files and threads"
            );
            Status::OUT_OF_RESOURCE
        };
        let mut engine = Engine::new(identity, Arc::new(settings), Instant::now());
        engine.store_mut().hardware.given = topology;
        let runtime = Arc::new(Runtime::new(engine, external_progress, foreign).map_err(out_of_resources)?);
        let (waiter, done) = Waiter::new(Style::Blocking);
        let mut answered = false;
        if let Some(core) = lock(&runtime.core).as_mut() {
            begin(&mut core.engine, done);
            runtime.publish(core);
            answered = !core.engine.queued_actions().is_empty();
        }
        process::set_library_running(true);
        if answered {
            runtime.turn(&mut lock(&runtime.driver), Patience::None);
        }
        let started = if external_progress {
            runtime.drive_until(&waiter)
        } else {
            let shared = runtime.clone();
            let thread =
                process::spawn_thread("pmix-progress", move || shared.run()).map_err(out_of_resources);
            thread.and_then(|thread| {
                self.thread = Some(thread);
                waiter.take(None).unwrap_or(Err(Status::ERROR))
            })
        };
        if let Err(status) = started {
            self.end(&runtime);
            return Err(status);
        }
        RUNTIME.store(Some(runtime));
        self.inits = 1;
        initialized()
    }

    pub fn is_last_init(&self) -> bool {
        self.inits == 1
    }

    /// Undoes one init, and says whether that was the last. After the last, no callback runs any more.
    pub fn finalize(&mut self) -> Result<bool> {
        let runtime = RUNTIME.load_full().ok_or(Status::INIT)?;
        if self.inits > 1 {
            self.inits -= 1;
            return Ok(false);
        }
        if IN_TURN.get() {
            return Err(Status::WOULD_BLOCK);
        }
        runtime.closing.store(true, Ordering::Relaxed);
        let (waiter, done) = Waiter::new(Style::Blocking);
        let shared = runtime.clone();
        let done = Done::new(Style::Blocking, move |result| {
            shared.stopped.store(true, Ordering::Relaxed);
            done.finish(result);
        });
        if runtime.stopped.load(Ordering::Relaxed) {
            self.join_thread();
        }
        runtime.reader_state.compare_exchange(GONE, AWAKE, Ordering::SeqCst, Ordering::SeqCst).ok();
        runtime.post(|engine| engine.finalize(done));
        if self.thread.is_none() {
            _ = runtime.drive_until(&waiter);
        }
        self.join_thread();
        self.end(&runtime);
        Ok(true)
    }

    /// `PMIx_Progress_thread_stop`. What has been submitted is served first.
    pub fn stop(&mut self) {
        let Ok(runtime) = running() else { return };
        let shared = RUNTIME.load_full();
        runtime.post(|engine| {
            engine.abandon_requests(Status::NOT_AVAILABLE);
            engine.run_outside(move || {
                shared.iter().for_each(|runtime| runtime.stopped.store(true, Ordering::Relaxed))
            });
        });
        if IN_TURN.get() {
            return;
        }
        if self.thread.is_none() {
            runtime.run();
        }
        self.join_thread();
    }

    fn join_thread(&mut self) {
        self.thread.take().map(JoinHandle::join);
    }

    fn end(&mut self, runtime: &Runtime) {
        runtime.closing.store(true, Ordering::Relaxed);
        runtime.stopped.store(true, Ordering::Relaxed);
        runtime.alert();
        self.join_thread();
        runtime.dismantle();
        RUNTIME.store(None);
        self.inits = 0;
        process::set_library_running(false);
    }
}

impl Runtime {
    /// The body of the progress thread.
    fn run(&self) {
        let stopped = || self.stopped.load(Ordering::Relaxed);
        let mut driver = lock(&self.driver);
        while !stopped() && self.turn(&mut driver, Patience::Until(&stopped)) {}
        drop(driver);
        if self.closing.load(Ordering::Relaxed)
            && self.with_engine(|engine| engine.is_finalized()) == Some(true)
        {
            self.dismantle();
        } else {
            self.leave_channel();
        }
    }

    /// From here on a request is dropped by its own sender.
    fn leave_channel(&self) {
        let was_in_turn = IN_TURN.replace(true);
        self.alert();
        self.reader_state.store(GONE, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        self.discard_requests();
        IN_TURN.set(was_in_turn);
    }

    /// Drops the engine, which answers every call that is still pending with an error.
    fn dismantle(&self) {
        let core = lock(&self.core).take();
        self.leave_channel();
        let was_in_turn = IN_TURN.replace(true);
        drop(core);
        IN_TURN.set(was_in_turn);
    }
}
