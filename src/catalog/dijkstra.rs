//! Dijkstra, "Self-stabilizing systems in spite of distributed control": the K-state ring. It is deterministic, and
//! processor 0 is distinguished.

use crate::base::error::{Result, require};
use crate::protocol::{About, NamedStart, Parameters, SharedState, View};
use crate::random::Dice;

pub struct Dijkstra {
    n: usize,
    k: u32,
}

impl SharedState for Dijkstra {
    /// x, in 0..K.
    type State = u32;

    const ABOUT: About = About::new("dijkstra", "Dijkstra's K-state ring, with one distinguished processor")
        .bound("n^2")
        .distinguished()
        .parameters(&[("k", "the number of states (n); fewer than n may never converge")])
        .starts(&[("full", "everyone is enabled"), ("settled", "every x is 0")]);

    fn new(n: usize, parameters: &mut Parameters) -> Result<Self> {
        let (k, most) = (parameters.count("k")?.unwrap_or(n as u64), (n as u64).max(1 << 20));
        require!((2..=most).contains(&k), "k of dijkstra must be from 2 to {most}, not {k}");
        Ok(Self { n, k: k as u32 })
    }

    #[inline(always)]
    fn enabled(&self, p: &View<u32>) -> bool {
        (p.me == p.left) == p.distinguished
    }

    #[inline(always)]
    fn act(&self, p: &mut View<u32>, _: &mut impl Dice) {
        p.me = if p.distinguished { (p.me + 1) % self.k } else { p.left };
    }

    fn random_state(&self, dice: &mut impl Dice) -> u32 {
        dice.below(self.k)
    }

    /// In `full` neighbours differ, and the last equals the first. On an even ring that takes a third value.
    fn start(&self, start: &NamedStart, i: usize, _: &mut impl Dice) -> u32 {
        match self.n - i {
            _ if start.name() == "settled" => 0,
            1 => 0,
            2 if self.n.is_multiple_of(2) => 2,
            _ => i as u32 % 2,
        }
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        let is_possible = start.name() == "settled" || self.k > 2 || self.n % 2 == 1;
        require!(is_possible, "with k = 2 not everyone on an even ring can be enabled; raise k");
        Ok(())
    }

    fn symmetries(&self, x: u32) -> Vec<u32> {
        vec![(x + 1) % self.k]
    }

    fn read_state(&self, word: &str) -> Option<std::result::Result<u32, String>> {
        Some(word.parse().ok().filter(|&x| x < self.k).ok_or_else(|| format!("0 to {}", self.k - 1)))
    }

    /// Ten times the exact worst case, 3n(n-1)/2 - n - 1, which holds for k >= n.
    fn max_steps(&self, n: u64) -> u64 {
        1000 + 15 * n * n
    }
}
