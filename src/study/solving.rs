//! A plan, solved exactly.

use crate::builtin::{Catalog, Instance, Solved};
use crate::campaign::Plan;
use crate::error::{Result, require};
use crate::exact::Answer;
use crate::experiment::{Measure, Request};
use crate::store::{Table, row};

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

impl Exact {
    /// The table that `ringlab exact` prints.
    pub fn table(rows: &[Self]) -> Table {
        let cells = |r: &Self| {
            row![
                &r.protocol,
                &r.scheduler,
                &r.start,
                r.n,
                &r.metric,
                r.mean,
                r.sd,
                r.error,
                r.states,
                r.configuration.as_ref()
            ]
        };
        Table::new("protocol,scheduler,start,n,metric,mean,sd,error,states,configuration", rows.iter().map(cells))
    }
}

/// An experiment whose names are checked.
struct Case<'a> {
    instance: Box<dyn Instance>,
    protocol: String,
    n: u64,
    request: Request<'a>,
}

impl Case<'_> {
    fn solve(&self) -> Result<Vec<Exact>> {
        require!(
            self.request.measure == Measure::Stabilization,
            "only stabilization is solved exactly; sample service with `run`"
        );
        let Solved { scheduler, start, states, answers } = self.instance.solve(self.request)?;
        let row = |(Answer { metric, mean, sd, error, .. }, configuration)| Exact {
            protocol: self.protocol.clone(),
            scheduler: scheduler.clone(),
            start: start.clone(),
            n: self.n,
            metric,
            mean,
            sd,
            error,
            states: states as u64,
            configuration,
        };
        Ok(answers.into_iter().map(row).collect())
    }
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
        let cases = self.map(|protocol, n, request| {
            let (instance, protocol) = catalog.instance(protocol, n)?;
            instance.check(request)?;
            Ok(Case { instance, protocol, n, request })
        })?;
        let mut order: Vec<usize> = (0..cases.len()).collect();
        order.sort_by_key(|&place| std::cmp::Reverse(cases[place].n));
        let mut solved = vec![Vec::new(); cases.len()];
        for place in order {
            solved[place] = cases[place].solve()?;
        }
        Ok(solved.concat())
    }
}
