//! Solving several rings, of which some may be too large.

use crate::base::error::{Error, Result};

/// After this many sizes in a row are too large, the larger ones are not tried. A smaller ring can be the harder one, where the
/// states of a processor jump with n.
const REFUSALS_IN_A_ROW: usize = 3;

/// The rows of the rings that were small enough, and why each other ring has none.
pub struct Partial<T> {
    pub rows: Vec<T>,
    pub refusals: Vec<String>,
}

impl<T> Default for Partial<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), refusals: Vec::new() }
    }
}

impl<T> Partial<T> {
    /// Adds what `solve` gives for some sizes, in their order.
    pub fn add_sizes(&mut self, sizes: &[u64], mut solve: impl FnMut(usize) -> Result<Vec<T>>) -> Result<()> {
        let mut refused = Vec::new();
        for (place, &n) in sizes.iter().enumerate() {
            if refused.len() >= REFUSALS_IN_A_ROW && refused.iter().all(|&smaller| smaller < n) {
                self.refusals
                    .push(format!("n = {n} and any larger ring were not tried, since smaller ones were too large"));
                break;
            }
            match solve(place) {
                Ok(rows) => {
                    self.rows.extend(rows);
                    refused.clear();
                }
                Err(Error::TooLarge(why)) => {
                    self.refusals.push(why);
                    refused.push(n);
                }
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    pub fn joined(parts: Vec<Self>) -> Self {
        let (rows, refusals): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| (part.rows, part.refusals)).unzip();
        Self { rows: rows.into_iter().flatten().collect(), refusals: refusals.concat() }
    }

    /// All the rows, or else the first refusal.
    pub fn whole(self) -> Result<Vec<T>> {
        self.refusals.into_iter().next().map_or(Ok(self.rows), |why| Err(Error::TooLarge(why)))
    }

    /// Itself, unless no ring was small enough.
    pub fn unless_empty(self) -> Result<Self> {
        if self.rows.is_empty() { self.whole().map(|_| Self::default()) } else { Ok(self) }
    }
}
