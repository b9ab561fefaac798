//! The one place where a panic stops, and where a Rust result becomes a C return value.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::abi::{PMIX_SUCCESS, pmix_status_t};
use crate::cmem::trace;
use crate::types::{Result, Status};

/// Runs the body of an export. A panic becomes `fallback`.
pub fn guard_or<T>(fallback: T, body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(fallback)
}

/// Runs the body of an export that chooses its own code for success.
pub fn guard_code<Body: FnOnce() -> Result<pmix_status_t>>(body: Body) -> pmix_status_t {
    let span = trace::enter::<Body>();
    let code = guard_or(Err(Status::ERROR), body).unwrap_or_else(|status| status.0);
    if let Some(span) = span {
        span.leave(Status(code));
    }
    code
}

/// Runs the body of an export that returns `PMIX_SUCCESS` or an error.
pub fn guard(body: impl FnOnce() -> Result<()>) -> pmix_status_t {
    guard_code(|| body().map(|()| PMIX_SUCCESS))
}
