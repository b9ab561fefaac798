//! Letting go of Python's interpreter lock while a call waits.
//!
//! The PMIx binding holds the lock through most blocking calls, and its handlers and upcalls need it.
//! If the progress thread is in one of those, the call would otherwise wait for ever.

use std::ffi::c_void;

use libloading::os::unix::Library;
use once_cell::sync::OnceCell;

type GetState = unsafe extern "C" fn() -> *mut c_void;

struct Interpreter {
    /// The state of the thread that holds the lock; from Python 3.12 on, only if that is this thread.
    holder: GetState,
    this_thread: GetState,
    release: GetState,
    acquire: unsafe extern "C" fn(*mut c_void),
}

static INTERPRETER: OnceCell<Option<Interpreter>> = OnceCell::new();

/// The caller has given a function that the progress thread may call unasked. Until then nothing can
/// need the lock, so no other process pays for the search.
#[inline]
pub fn expect_callbacks() {
    // SAFETY: these are the signatures in Python's C API, and an interpreter is never unloaded.
    INTERPRETER.get_or_init(|| unsafe {
        let process = Library::this();
        let find = |name: &[u8]| process.get::<GetState>(name).ok().map(|function| *function);
        Some(Interpreter {
            release: find(b"PyEval_SaveThread\0")?,
            acquire: *process.get(b"PyEval_RestoreThread\0").ok()?,
            this_thread: find(b"PyGILState_GetThisThreadState\0")?,
            holder: find(b"PyThreadState_GetUnchecked\0")
                .or_else(|| find(b"_PyThreadState_UncheckedGet\0"))?,
        })
    });
}

/// Runs `wait` without the lock, if this thread holds it. `wait` must leave no lock of its own held.
#[inline]
pub fn unlocked<T>(wait: impl FnOnce() -> T) -> T {
    // SAFETY: these two may be called on any thread at any time.
    let held_here = |python: &&Interpreter| unsafe {
        let holder = (python.holder)();
        !holder.is_null() && holder == (python.this_thread)()
    };
    let Some(python) = INTERPRETER.get().and_then(Option::as_ref).filter(held_here) else { return wait() };
    // SAFETY: this thread holds the lock, and has it again before it returns to Python.
    let state = unsafe { (python.release)() };
    let result = wait();
    unsafe { (python.acquire)(state) };
    result
}
