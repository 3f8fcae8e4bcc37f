//! Sweeps of anything that a name holds: a parameter, a number of faults, a delay, a rate.

use super::decimals;
use super::options::Campaign;
use super::plan::{MOST_EXPERIMENTS, Plan};
use crate::base::error::{Error, Result, bad, require};
use crate::experiment::Measure;
use crate::store::Label;
use std::str::FromStr;

/// A name with its values, as `--vary` takes them: `p=0.1..0.9:0.1`, `k=1..64:x2` or `form=bit,pass`.
///
/// ```
/// use ringlab::{Campaign, Plan, Variation};
///
/// let plans = "k=1..3".parse::<Variation>()?.apply([Plan::new("herman", [9]).starts(["faults:{k}"])])?;
/// let summary = Campaign::new(plans).run()?.summary();
/// assert_eq!(summary.columns.last().unwrap(), "k");
/// # Ok::<(), ringlab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Variation {
    name: String,
    pub(crate) values: Vec<String>,
}

impl FromStr for Variation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, list) = text.split_once('=').ok_or_else(|| bad!("write it as NAME=LIST, like p=0.1..0.9:0.1"))?;
        let name = name.trim();
        let is_word = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        require!(is_word, "`{name}` is no name to vary; use letters, digits and _, like p=0.1..0.9:0.1");
        Ok(Self { name: name.into(), values: decimals::parse_list(list)? })
    }
}

impl Variation {
    /// The plans with each value in place of `{NAME}` in their protocols, starts, schedulers and faults. If none of them has
    /// that, each value goes to the protocol's parameter of this name.
    pub fn apply(&self, plans: impl IntoIterator<Item = Plan>) -> Result<Vec<Plan>> {
        let mut parts: Vec<Plan> = plans.into_iter().flat_map(Plan::into_parts).collect();
        self.place(&mut parts)?;
        Ok(parts.iter().flat_map(|part| self.values_of(part)).collect())
    }

    /// The same for pairs of plans of one start and scheduler each. A plan that lacks the placeholder meets each value of the other.
    pub(crate) fn apply_to_pairs(&self, mut pairs: Vec<[Plan; 2]>) -> Result<Vec<[Plan; 2]>> {
        self.place(pairs.as_flattened_mut())?;
        let of_pair = |pair: &[Plan; 2]| {
            let [a, b] = pair.each_ref().map(|plan| self.values_of(plan));
            (0..a.len().max(b.len())).map(move |k| [a[k % a.len()].clone(), b[k % b.len()].clone()])
        };
        Ok(pairs.iter().flat_map(of_pair).collect())
    }

    fn placeholder(&self) -> String {
        format!("{{{}}}", self.name)
    }

    fn is_in(&self, plan: &Plan) -> bool {
        plan.clone().names_mut().any(|text| text.contains(&self.placeholder()))
    }

    /// Sees to it that the plans have the placeholder, and will not be too many.
    fn place(&self, plans: &mut [Plan]) -> Result<()> {
        let (name, placeholder) = (&self.name, self.placeholder());
        let mut varied = plans.iter().flat_map(|plan| &plan.varied);
        require!(varied.all(|(known, _)| known != name), "{name} is varied twice; give it one list");
        if !plans.iter().any(|plan| self.is_in(plan)) {
            require!(name != "n", "the sizes are varied with -n; leave out --vary n, or put {placeholder} somewhere");
            plans.iter_mut().for_each(|plan| plan.protocol += &format!(":{name}={placeholder}"));
        }
        let sizes: usize = plans.iter().filter(|plan| self.is_in(plan)).map(|plan| plan.sizes.len()).sum();
        require!(
            sizes.saturating_mul(self.values.len()) <= MOST_EXPERIMENTS,
            "there are more than {MOST_EXPERIMENTS} experiments; take wider steps, or split the run"
        );
        Ok(())
    }

    /// The plan with each value, or as it is if it lacks the placeholder.
    fn values_of(&self, plan: &Plan) -> Vec<Plan> {
        let with = |value: &String| {
            let mut plan = plan.clone();
            plan.names_mut().for_each(|text| *text = text.replace(&self.placeholder(), value));
            plan.varied.push((self.name.clone(), value.clone()));
            plan
        };
        if self.is_in(plan) { self.values.iter().map(with).collect() } else { vec![plan.clone()] }
    }
}

impl Campaign {
    /// The values of what its plans vary, by the names that tables have.
    pub(crate) fn labels(&self) -> Result<Vec<Label>> {
        let mut labels = Vec::new();
        for plan in self.plans.iter().filter(|plan| !plan.varied.is_empty()) {
            let protocol = plan.protocol(&self.catalog)?;
            let mut all = plan.map(|n, request| {
                let (instance, protocol) = protocol.instance(n)?;
                let (scheduler, start) = request.names(&instance)?;
                let faults = (request.measure == Measure::Availability).then(|| request.faults.to_string());
                Ok([protocol, scheduler, start, faults.unwrap_or_default()])
            })?;
            all.dedup();
            for names in all {
                labels.extend(plan.varied.iter().cloned().map(|(column, value)| Label {
                    names: names.clone(),
                    column,
                    value,
                }));
            }
        }
        Ok(labels)
    }
}
