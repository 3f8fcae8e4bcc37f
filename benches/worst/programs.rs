//! Random protocols that draw nothing, and converge under every scheduler that moves one processor a step.
//!
//! Each pair of neighbouring values has a random energy. A processor may change its value only so that the energy of its two
//! links falls, and a random table says which of those changes it makes. So the executions are finite, and can be long.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// The ring file of a protocol `random` with this many values.
pub fn descending(seed: u64, values: usize) -> String {
    let mut random = Pcg64::seed_from_u64(seed);
    let energies: Vec<Vec<u32>> =
        (0..values).map(|_| (0..values).map(|_| random.random_range(0..100)).collect()).collect();
    let mut text =
        format!("protocol random\nvar x: 0..{}\nrule false -> skip\nlegitimate count(enabled) == 0\n", values - 1);
    for view in 0..values.pow(3) {
        let (left, me, right) = (view / values / values, view / values % values, view % values);
        let energy = |me: usize| energies[left][me] + energies[me][right];
        let mut lower = Vec::from_iter((0..values).filter(|&other| energy(other) < energy(me)));
        // Small descents make long executions.
        lower.sort_by_key(|&other| std::cmp::Reverse(energy(other)));
        if !lower.is_empty() && random.random_bool(0.9) {
            let to = lower[if random.random_bool(0.7) { 0 } else { random.random_range(0..lower.len()) }];
            text += &format!("rule left.x == {left} and x == {me} and right.x == {right} -> x := {to}\n");
        }
    }
    text
}
