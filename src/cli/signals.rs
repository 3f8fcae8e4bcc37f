//! Ctrl-C, SIGTERM and the limits of `ulimit`: save, say how to go on, and leave within two seconds.

#![allow(unsafe_code)]

use super::caller::Caller;
use crate::store::remove_unfinished_files;
use signal_hook::{consts, flag, low_level};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

/// The signal that came, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// A run saves within a tenth of a second, and a search within one. What is still under way then is cut off.
const GRACE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(20);

/// SIGHUP is that of a closed terminal. The last two are what a soft `ulimit -t` sends, and what Slurm's `--signal` is usually given.
const ENDINGS: &[i32] = &[
    consts::SIGINT,
    consts::SIGTERM,
    #[cfg(unix)]
    consts::SIGHUP,
    #[cfg(unix)]
    consts::SIGXCPU,
    #[cfg(unix)]
    consts::SIGUSR1,
];

/// Where a handler cannot be had, its signal just ends the process, which the journal survives.
pub fn install(caller: &Caller) {
    // With a handler, a write beyond `ulimit -f` fails as on a full disk, and is reported.
    #[cfg(unix)]
    flag::register(consts::SIGXFSZ, Arc::default()).ok();
    let own = caller.clone();
    if thread::Builder::new().spawn(move || end_on_a_signal(&own)).is_ok() {
        for signal in ENDINGS.iter().copied().filter(|&signal| !is_ignored(signal)) {
            flag::register_usize(signal, SIGNAL.clone(), signal as usize).ok();
            flag::register(signal, caller.stop.clone()).ok();
        }
    }
}

/// `nohup` and a shell's `&` start a program with a signal ignored, which a handler would undo.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only writes the current one there.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: i32) -> bool {
    false
}

fn end_on_a_signal(caller: &Caller) {
    while SIGNAL.load(Ordering::Relaxed) == 0 {
        thread::sleep(POLL);
    }
    if caller.advice().is_some() {
        thread::sleep(GRACE);
        remove_unfinished_files();
        std::process::exit(report_interruption(caller).into());
    }
    remove_unfinished_files();
    low_level::emulate_default_handler(SIGNAL.load(Ordering::Relaxed) as i32).ok();
}

/// Says how to go on, and ends the process by the signal that came: a shell leaves its loop only if the command died of the
/// signal. Where that would dump core, it gives the exit status instead.
pub fn report_interruption(caller: &Caller) -> u8 {
    caller.tell(format!("interrupted: {}", caller.advice().unwrap_or("nothing was saved".into())));
    let signal = match SIGNAL.load(Ordering::SeqCst) as i32 {
        0 => consts::SIGINT,
        signal => signal,
    };
    #[cfg(unix)]
    if signal != consts::SIGXCPU {
        low_level::emulate_default_handler(signal).ok();
    }
    128 + signal as u8
}
