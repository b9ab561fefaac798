//! The answer to a call, which is given exactly once whatever happens to the call.

use smallbox::space::S4;
use smallbox::{SmallBox, smallbox};

use crate::types::{Result, Status};

/// A `FnOnce` behind `&mut`, so that it can be stored inline and called there.
pub trait Once<Argument>: Send {
    fn call(&mut self, argument: Argument);
}

impl<Argument, F: FnOnce(Argument) + Send> Once<Argument> for Option<F> {
    #[inline]
    fn call(&mut self, argument: Argument) {
        if let Some(function) = self.take() {
            function(argument);
        }
    }
}

/// Work to do once the engine has been let go.
pub type Deferred = SmallBox<dyn Once<()>, [S4; 2]>;

/// How the caller is waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Callback,
    Blocking,
    /// Blocking, inside one of the library's own callbacks. The answer has to come at once.
    Nested,
}

/// Dropping it unanswered, as finalize does with whatever is pending, reports `PMIX_ERR_INIT`.
pub struct Done<T> {
    /// Has room for a C function, its data, and the mark of having been called.
    finish: SmallBox<dyn Once<Result<T>>, [usize; 3]>,
    style: Style,
}

impl<T> Done<T> {
    #[inline]
    pub fn new(style: Style, finish: impl FnOnce(Result<T>) + Send + 'static) -> Self {
        Self { finish: smallbox!(Some(finish)), style }
    }

    pub fn style(&self) -> Style {
        self.style
    }

    /// This may run C code, so the engine calls it only through [`super::Engine::complete`].
    #[inline]
    pub fn finish(mut self, result: Result<T>) {
        self.finish.call(result);
    }
}

impl<T> Drop for Done<T> {
    #[inline]
    fn drop(&mut self) {
        self.finish.call(Err(Status::INIT));
    }
}
