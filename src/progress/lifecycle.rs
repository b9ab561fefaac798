//! Starting, stopping and ending the library. A process has one, however often it is initialised.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Instant;

use super::runtime::{IN_TURN, RUNTIME};
use super::waiter::Waiter;
use super::{Foreign, Runtime, Work};
use crate::engine::{Done, Engine, Identity, Style};
use crate::sys::{process, python};
use crate::types::{Result, Settings, Status, Value, lock, try_lock};

/// The phases. While init or finalize is under way, the library is down for all other calls.
const DOWN: u8 = 0;
const RUNNING: u8 = 1;
const STOPPED: u8 = 2;

static LIFE: Mutex<Life> = Mutex::new(Life { inits: 0, thread: None });

/// Holding it is the right to initialise or finalize.
pub struct Life {
    inits: usize,
    thread: Option<JoinHandle<()>>,
}

/// The runtime, once it has been seen to be initialised.
pub type Library = &'static Runtime;

/// The library for a call that only reads its snapshot, which a forked child may do too.
#[inline]
pub fn initialized() -> Result<Library> {
    RUNTIME.get().filter(|runtime| runtime.phase.load(Ordering::Acquire) != DOWN).ok_or(Status::INIT)
}

/// The library for a call that takes the channel.
#[inline]
pub fn running() -> Result<Library> {
    let library = initialized()?;
    if library.phase.load(Ordering::Relaxed) == STOPPED || process::is_forked_child() {
        return Err(Status::NOT_AVAILABLE);
    }
    Ok(library)
}

/// Hands the engine a completion, from any thread at any time. If it is gone, `work` is dropped.
pub fn post(work: impl FnOnce(&mut Engine) + Send + 'static) {
    if let Some(runtime) = RUNTIME.get().filter(|_| !process::is_forked_child()) {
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
    if IN_TURN.get() {
        try_lock(&LIFE).ok_or(Status::WOULD_BLOCK)
    } else {
        Ok(python::unlocked(|| lock(&LIFE)))
    }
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
        engine.set_mailbox(post);
        engine.store_mut().hardware.given = topology;
        let runtime = RUNTIME.get_or_init(|| Runtime::new(engine.store().clone()));
        runtime.assemble(engine, external_progress, foreign).map_err(out_of_resources)?;
        process::set_library_running(true);
        let (waiter, done) = Waiter::new(Style::Blocking);
        let answered = lock(&runtime.core).as_mut().is_some_and(|core| {
            begin(&mut core.engine, done);
            runtime.publish(core);
            !core.engine.queued_actions().is_empty()
        });
        if answered {
            runtime.take_one_turn();
        }
        let started = if external_progress {
            runtime.drive_until(&waiter)
        } else {
            process::spawn_thread("pmix-progress", || runtime.run()).map_err(out_of_resources).and_then(
                |thread| {
                    self.thread = Some(thread);
                    waiter.take(None).unwrap_or(Err(Status::ERROR))
                },
            )
        };
        started.inspect_err(|_| self.end(runtime))?;
        runtime.phase.store(RUNNING, Ordering::Release);
        self.inits = 1;
        Ok(runtime)
    }

    pub fn is_last_init(&self) -> bool {
        self.inits == 1
    }

    /// Undoes one init, and says whether that was the last. After the last, no callback runs any more.
    pub fn finalize(&mut self) -> Result<bool> {
        let runtime = initialized()?;
        if self.inits > 1 {
            self.inits -= 1;
            return Ok(false);
        }
        if IN_TURN.get() {
            return Err(Status::WOULD_BLOCK);
        }
        if runtime.phase.swap(DOWN, Ordering::AcqRel) == STOPPED {
            self.join_thread();
            runtime.take_channel();
        }
        let (waiter, done) = Waiter::new(Style::Blocking);
        let done = Done::new(Style::Blocking, move |result| {
            runtime.halted.store(true, Ordering::Relaxed);
            done.finish(result);
        });
        runtime.post(|engine| engine.finalize(done));
        if self.thread.is_none() {
            _ = runtime.drive_until(&waiter);
        }
        self.join_thread();
        self.end(runtime);
        Ok(true)
    }

    /// `PMIx_Progress_thread_stop`. What has been submitted is served first.
    pub fn stop(&mut self) {
        let Ok(runtime) = running() else { return };
        runtime.phase.store(STOPPED, Ordering::Release);
        runtime.post(|engine| {
            engine.abandon_requests(Status::NOT_AVAILABLE);
            engine.run_outside(|| runtime.halted.store(true, Ordering::Relaxed));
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
        python::unlocked(|| self.thread.take().map(JoinHandle::join));
    }

    fn end(&mut self, runtime: &Runtime) {
        runtime.halted.store(true, Ordering::Relaxed);
        runtime.alert();
        self.join_thread();
        runtime.dismantle();
        super::chores::finish();
        self.inits = 0;
        process::set_library_running(false);
    }
}

impl Runtime {
    /// The body of the progress thread. The last callbacks too are to run on it.
    fn run(&self) {
        self.take_turns_until(&|| self.halted.load(Ordering::Relaxed));
        if self.with_engine(|engine| engine.is_finalized()) == Some(true) {
            self.dismantle();
        } else {
            self.leave_channel();
        }
    }
}
