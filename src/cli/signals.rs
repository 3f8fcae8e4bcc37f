//! Ctrl-C, SIGTERM and the limits of `ulimit`: save, say how to go on, and leave within two seconds.

use super::{output::tell, program::command_line};
use crate::store::remove_unfinished_files;
use signal_hook::{consts, flag, low_level};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::{thread, time::Duration};

/// The signal that came, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// What an interruption will say. There is none unless the command looks at the flag.
static ADVICE: Mutex<Option<String>> = Mutex::new(None);

/// A run saves within a tenth of a second, and a search within one. What is still under way then is cut off.
const GRACE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(20);

/// The last is what a soft `ulimit -t` sends.
const ENDINGS: &[i32] = &[
    consts::SIGINT,
    consts::SIGTERM,
    #[cfg(unix)]
    consts::SIGXCPU,
];

/// Where a handler cannot be had, its signal just ends the process, which the journal survives.
pub fn install() {
    // With a handler, a write beyond `ulimit -f` fails as on a full disk, and is reported.
    #[cfg(unix)]
    flag::register(consts::SIGXFSZ, Arc::default()).ok();
    if thread::Builder::new().spawn(end_on_a_signal).is_ok() {
        for &signal in ENDINGS {
            flag::register_usize(signal, SIGNAL.clone(), signal as usize).ok();
            flag::register(signal, STOP.clone()).ok();
        }
    }
}

fn end_on_a_signal() {
    while SIGNAL.load(Ordering::Relaxed) == 0 {
        thread::sleep(POLL);
    }
    if advice().is_some() {
        thread::sleep(GRACE);
        remove_unfinished_files();
        std::process::exit(farewell().into());
    }
    remove_unfinished_files();
    low_level::emulate_default_handler(SIGNAL.load(Ordering::Relaxed) as i32).ok();
}

/// The flag that a signal sets; `folder` is where the work is saved.
pub fn watch(folder: Option<&Path>) -> Arc<AtomicBool> {
    advise(match folder {
        Some(folder) => {
            format!("what is finished is in {}; to go on, run this again:\n  {}", folder.display(), command_line())
        }
        None => "nothing was saved; with -o DIR a run can be resumed".into(),
    });
    STOP.clone()
}

/// Sets what an interruption will say from now on.
pub fn advise(advice: String) {
    *ADVICE.lock().unwrap_or_else(PoisonError::into_inner) = Some(advice);
}

fn advice() -> Option<String> {
    ADVICE.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Says how to go on, and gives the exit status.
pub fn farewell() -> u8 {
    tell(format!("interrupted: {}", advice().unwrap_or_default()));
    128 + SIGNAL.load(Ordering::SeqCst).max(consts::SIGINT as usize) as u8
}
