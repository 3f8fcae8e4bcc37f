//! Leaving a trial in the middle.
//!
//! A trial that never converges may take days to reach its limit. The command stops it by ending the process, which a
//! library cannot. So its loops look now and then whether their work is still wanted, and if not, unwind: no outcome of
//! an unfinished trial ever exists.

use super::error::{Error, Result};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

struct Abandoned;

thread_local! {
    static STOP: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Does `work`, which [`leave_if_abandoned`] ends on this thread once `stop` is set.
pub fn unless_stopped<T>(stop: &Arc<AtomicBool>, work: impl FnOnce() -> T) -> Result<T> {
    let outer = STOP.replace(Some(stop.clone()));
    let attempt = catch_unwind(AssertUnwindSafe(work));
    STOP.set(outer);
    attempt.map_err(|payload| if payload.is::<Abandoned>() { Error::Interrupted } else { resume_unwind(payload) })
}

pub fn leave_if_abandoned() {
    let is_stopped = STOP.with_borrow(|stop| stop.as_ref().is_some_and(|stop| stop.load(Ordering::Relaxed)));
    if is_stopped && cfg!(panic = "unwind") {
        resume_unwind(Box::new(Abandoned));
    }
}

/// Does `work`, which runs a user's compiled rules, and gives the message of a panic as an error.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> std::result::Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        if payload.is::<Abandoned>() {
            resume_unwind(payload);
        }
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").into()
    })
}
