//! A plan, solved exactly.

use super::{Catalog, Plan};
use crate::Result;

/// The exact value of one metric of one experiment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exact {
    /// The protocol, with its parameters.
    pub protocol: String,
    /// The scheduler.
    pub scheduler: String,
    /// The start.
    pub start: String,
    /// The size of the ring.
    pub n: u64,
    /// The metric.
    pub metric: String,
    /// The mean; infinite if the ring may never converge. Under `worst`, each metric is maximized on its own.
    pub mean: f64,
    /// The standard deviation, unless the mean is infinite or a maximum.
    pub sd: Option<f64>,
    /// A bound on the numerical error of both.
    pub error: f64,
    /// The states of the chain, after symmetry.
    pub states: u64,
    /// For the start `worst`, a configuration that has this mean, as a start file has it.
    pub configuration: Option<String>,
}

impl Plan {
    /// Solves the plan's experiments with the protocols of `catalog`; its trials, seed and engine play no part.
    ///
    /// ```
    /// use ringlab::{Catalog, Plan};
    ///
    /// let rows = Plan::new("higham-myers", [2]).starts(["worst"]).exact(&Catalog::default())?;
    /// assert!((rows[0].mean - 7.0).abs() <= rows[0].error);
    /// # Ok::<(), ringlab::Error>(())
    /// ```
    pub fn exact(&self, catalog: &Catalog) -> Result<Vec<Exact>> {
        // Every name is checked first, and then the largest ring goes first, so that a refusal comes early.
        let mut cases = self
            .map(|protocol, n, request| {
                let (ring, name) = catalog.ring(protocol, n)?;
                ring.check(request).map(|()| (n, ring, name, request))
            })?
            .into_iter()
            .enumerate()
            .collect::<Vec<_>>();
        cases.sort_by_key(|(_, case)| std::cmp::Reverse(case.0));
        let solved = cases.iter().map(|(place, (_, ring, name, request))| Ok((place, ring.solve(name, *request)?)));
        let mut solved = solved.collect::<Result<Vec<_>>>()?;
        solved.sort_by_key(|(place, _)| *place);
        Ok(solved.into_iter().flat_map(|(_, rows)| rows).collect())
    }
}
