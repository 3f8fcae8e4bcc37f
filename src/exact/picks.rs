//! The sets of movers that a scheduler may pick. A set is a word with a bit for each processor.

use crate::base::bits::ones;
use crate::experiment::Scheduler;
use crate::protocol::Topology;
use crate::random::{Dice, outcomes};

/// Sets with their probabilities. Where the scheduler chooses freely, each has probability 1.
pub type Picks = Vec<(u64, f64)>;

/// Every subset but the empty one, from the whole set down.
fn subsets(whole: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(whole), move |set| Some((set - 1) & whole).filter(|&set| set != 0))
}

/// The picks of a scheduler that sees only who is `enabled`.
pub fn blind(scheduler: &Scheduler, topology: Topology, enabled: u64) -> Picks {
    let count = enabled.count_ones();
    match *scheduler {
        Scheduler::Central => ones(enabled).map(|i| (1 << i, 1.0 / f64::from(count))).collect(),
        Scheduler::WorstCentral => ones(enabled).map(|i| (1 << i, 1.0)).collect(),
        Scheduler::Worst => subsets(enabled).map(|set| (set, 1.0)).collect(),
        Scheduler::Distributed(p) if p < 1.0 => {
            let someone = -(f64::from(count) * (-p).ln_1p()).exp_m1();
            let chance = |moving: u32| p.powi(moving as i32) * (1.0 - p).powi((count - moving) as i32) / someone;
            subsets(enabled).map(|set| (set, chance(set.count_ones()))).collect()
        }
        Scheduler::LocallyCentral => outcomes(|dice| {
            let (mut free, mut picked) = (enabled, 0);
            while let Some(i) = ones(free).nth(dice.below(free.count_ones().max(1)) as usize) {
                free &= !topology.neighbours(i).fold(1 << i, |near, j| near | 1 << j);
                picked |= 1 << i;
            }
            picked
        }),
        _ => vec![(enabled, 1.0)],
    }
}

/// The first enabled processor to the left of the last mover.
pub fn round_robin(enabled: u64, last_mover: u8) -> Picks {
    let below = enabled & ((1 << last_mover) - 1);
    let mover = if below == 0 { enabled.ilog2() } else { below.ilog2() };
    vec![(1 << mover, 1.0)]
}
