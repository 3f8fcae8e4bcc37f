//! Ctrl-C, SIGTERM and the limits of `ulimit`: save, say how to go on, and leave within two seconds.

use super::caller::Caller;
use crate::store::remove_unfinished_files;
use signal_hook::{consts, flag, low_level};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::{thread, time::Duration};

/// The signal that came, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// A run saves within a tenth of a second, and a search within one. What is still under way then is cut off.
const GRACE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(20);

/// The last two are what a soft `ulimit -t` sends, and what Slurm's `--signal` is usually given.
const ENDINGS: &[i32] = &[
    consts::SIGINT,
    consts::SIGTERM,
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
        for signal in ENDINGS.iter().copied().chain(hang_up()) {
            flag::register_usize(signal, SIGNAL.clone(), signal as usize).ok();
            flag::register(signal, caller.stop.clone()).ok();
        }
    }
}

/// The signal of a closed terminal, if it is known not to be ignored: a handler would undo `nohup`.
fn hang_up() -> Option<i32> {
    const SIGHUP: i32 = 1;
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let ignored =
        u128::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.trim(), 16).ok()?;
    (ignored >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP)
}

fn end_on_a_signal(caller: &Caller) {
    while SIGNAL.load(Ordering::Relaxed) == 0 {
        thread::sleep(POLL);
    }
    if caller.advice().is_some() {
        thread::sleep(GRACE);
        remove_unfinished_files();
        std::process::exit(farewell(caller).into());
    }
    remove_unfinished_files();
    low_level::emulate_default_handler(SIGNAL.load(Ordering::Relaxed) as i32).ok();
}

/// Says how to go on, and gives the exit status.
pub fn farewell(caller: &Caller) -> u8 {
    caller.tell(format!("interrupted: {}", caller.advice().unwrap_or("nothing was saved".into())));
    match SIGNAL.load(Ordering::SeqCst) {
        0 => 128 + consts::SIGINT as u8,
        signal => 128 + signal as u8,
    }
}
