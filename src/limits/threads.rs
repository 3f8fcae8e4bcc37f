//! The threads of some work. Rayon's global pool is never used: it ignores `--threads`, and has no threads in a forked process.

use super::slurm;
use crate::error::{Error, Result, require};

/// More than any one machine has; a larger number is a slip.
const MOST_THREADS: usize = 4096;

/// Those that were asked for, or else every core that the process may use, or what Slurm gave its task.
pub fn thread_count(asked: Option<usize>) -> Result<usize> {
    let threads = asked.unwrap_or_else(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        slurm::cpus(&slurm::of_this_process).map_or(cores, |given| cores.min(given as usize))
    });
    require!((1..=MOST_THREADS).contains(&threads), "--threads must be from 1 to {MOST_THREADS}, not {threads}");
    Ok(threads)
}

pub fn pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::Failed(format!("cannot start {threads} threads: {error}; lower --threads")))
}
