//! The worst configuration of a solved ring, as evidence.

use super::claim::{Example, Finding};
use crate::base::error::Result;
use crate::exact::{Chain, Solution};
use crate::protocol::Model;

/// The largest mean of the steps over the configurations of `chain`, with one that has it.
pub fn worst<M: Model>(model: &M, chain: &Chain<M::Cell>, flags: &str) -> Result<(f64, Example)> {
    let solution = Solution::of(&chain.graph)?;
    let state = solution.worst_state(0);
    Ok((solution.steps(state), Example::new(model, &chain.ring(state), "trace", flags)))
}

/// The claim that some configuration may never converge.
pub fn never_converges<M: Model>(model: &M, chain: &Chain<M::Cell>, flags: &str) -> Result<Finding> {
    Ok(match worst(model, chain, format!("{flags} --steps 12").trim_start())? {
        (mean, example) if mean.is_infinite() => Finding::Shown(example),
        (mean, _) => {
            Finding::Fails(format!("every configuration converges, in at most {mean:.4} expected steps"), None)
        }
    })
}
