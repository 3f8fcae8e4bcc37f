//! Reading a file that another machine may replace meanwhile.

use std::io::{ErrorKind, Result};

/// A journal is replaced at most once in some seconds, so even a second failure in a row is rare.
const ATTEMPTS: usize = 10;

/// On NFS a file that is replaced is gone at once for its readers on other machines, with a "stale file handle". Opening
/// it again gives the new one, so `read` must open it, and begin from nothing.
pub fn read_afresh<T>(mut read: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match read() {
            Err(error) if error.kind() == ErrorKind::StaleNetworkFileHandle => {}
            result => return result,
        }
    }
    read()
}
