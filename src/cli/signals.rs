//! Ctrl-C and SIGTERM: save, say how to go on, and leave within two seconds.

use super::{output::tell, program::command_line};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::{thread, time::Duration};

static STATUS: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static ADVICE: Mutex<String> = Mutex::new(String::new());

/// A run saves within a tenth of a second. Work that does not look at the flag has nothing to save, and is cut off.
const GRACE: Duration = Duration::from_millis(1500);

/// The flag that a signal sets; `folder` is where the work is saved.
pub fn watch(folder: Option<&Path>) -> Arc<AtomicBool> {
    advise(match folder {
        Some(folder) => {
            format!("what is finished is in {}; to go on, run this again:\n  {}", folder.display(), command_line())
        }
        None => "nothing was saved; with -o DIR a run can be resumed".into(),
    });
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal just ends the process, which the journal survives.
        signal_hook::flag::register_usize(signal, STATUS.clone(), 128 + signal as usize).ok();
        signal_hook::flag::register(signal, stop.clone()).ok();
    }
    thread::spawn(|| {
        while STATUS.load(Ordering::Relaxed) == 0 {
            thread::sleep(Duration::from_millis(100));
        }
        thread::sleep(GRACE);
        std::process::exit(farewell().into());
    });
    stop
}

/// Sets what an interruption will say from now on.
pub fn advise(advice: String) {
    *ADVICE.lock().unwrap_or_else(PoisonError::into_inner) = advice;
}

/// Says how to go on, and gives the exit status.
pub fn farewell() -> u8 {
    tell(format!("interrupted: {}", ADVICE.lock().unwrap_or_else(PoisonError::into_inner)));
    STATUS.load(Ordering::SeqCst).max(130) as u8
}
