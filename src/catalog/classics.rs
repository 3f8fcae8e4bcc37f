//! The classic protocols whose rules are in Rust.

use crate::base::error::{Result, require};
use crate::protocol::{About, NamedStart, Parameters, Reach, Schedulers, SharedState, View, smallest_non_divisor};
use crate::random::{Dice, Probability};

/// Herman, "Probabilistic self-stabilization", with the rules of PRISM's model. The two forms of a biased coin are
/// those of Volk, Bonakdarpour, Katoen and Aflaki, "Synthesizing optimal bias in randomized self-stabilization".
pub struct Herman {
    n: u64,
    p: Probability,
    /// The random-pass form, in which only token holders move; otherwise the random-bit form.
    passes: bool,
}

impl SharedState for Herman {
    type State = bool;

    const ABOUT: About = About::new("herman", "Herman's ring of bits, for odd n")
        .bound("n^2")
        .schedulers(Schedulers::Synchronous)
        .parameters(&[
            ("p", "the coin's bias (0.5)"),
            ("form", "bit (default): a holder draws 1 with probability p. pass: it passes with probability p"),
        ])
        .starts(&[
            ("full", "every bit 1, so everyone has a token"),
            ("gaps:A:B:...", "tokens at these gaps, which add up to n"),
            ("settled", "one token, at processor 0"),
        ]);

    fn new(n: usize, parameters: &mut Parameters) -> Result<Self> {
        require!(n % 2 == 1, "herman needs an odd ring, where a token always exists, not n = {n}; try sizes with :odd");
        let p = parameters.probability("p")?.unwrap_or(Probability::HALF);
        Ok(Self { n: n as u64, p, passes: parameters.word("form", &["bit", "pass"])? == Some("pass") })
    }

    #[inline(always)]
    fn holds(&self, _: usize, p: &View<bool>) -> bool {
        p.me == p.left
    }

    #[inline(always)]
    fn enabled(&self, p: &View<bool>) -> bool {
        !self.passes || p.me == p.left
    }

    #[inline(always)]
    fn act(&self, p: &mut View<bool>, dice: &mut impl Dice) {
        p.me = if p.me != p.left { p.left } else { dice.chance(self.p) ^ (self.passes & p.me) };
    }

    #[inline(always)]
    fn random_state(&self, dice: &mut impl Dice) -> bool {
        dice.coin()
    }

    fn start(&self, start: &NamedStart, i: usize, _: &mut impl Dice) -> bool {
        // The bits alternate, except at a token.
        let places = start.numbers().iter().scan(0, |place, gap| {
            *place += gap;
            Some(*place)
        });
        start.name() == "full" || (i + places.take_while(|&place| place <= i as u64).count()) % 2 == 1
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        let (gaps, n) = (start.numbers(), self.n);
        let fits = gaps.len() % 2 == 1 && gaps.iter().all(|gap| (1..=n).contains(gap)) && gaps.iter().sum::<u64>() == n;
        require!(
            gaps.is_empty() || fits,
            "give an odd number of positive gaps that add up to n = {n}, like gaps:1:1:{}",
            n - 2
        );
        Ok(())
    }

    fn symmetries(&self, bit: bool) -> Vec<bool> {
        if self.passes || self.p == Probability::HALF { vec![!bit] } else { Vec::new() }
    }

    fn show(&self, bit: bool) -> String {
        u8::from(bit).to_string()
    }

    fn max_steps(&self, n: u64) -> u64 {
        (10_000.0 + 20.0 * (n as f64).powi(2) / (self.p.value() * (1.0 - self.p.value()))) as u64
    }
}

/// Israeli and Jalfon, "Token management schemes and random walks yield self-stabilizing mutual exclusion", as in
/// PRISM's model: on the tokens themselves, and not on the registers that encode them.
pub struct IsraeliJalfon;

impl SharedState for IsraeliJalfon {
    /// Whether the processor has a token.
    type State = bool;

    const ABOUT: About = About::new("israeli-jalfon", "tokens walk at random on a bidirectional ring, and merge")
        .bound("n^2")
        .reach(Reach::WritesBoth)
        .needs_a_token()
        .starts(&[("full", "everyone has a token")]);

    fn new(_: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self)
    }

    #[inline(always)]
    fn enabled(&self, p: &View<bool>) -> bool {
        p.me
    }

    #[inline(always)]
    fn act(&self, p: &mut View<bool>, dice: &mut impl Dice) {
        let rightward = dice.coin();
        p.left |= !rightward;
        p.me = false;
        p.right |= rightward;
    }

    fn random_state(&self, dice: &mut impl Dice) -> bool {
        dice.coin()
    }

    fn start(&self, _: &NamedStart, _: usize, _: &mut impl Dice) -> bool {
        true
    }

    fn show(&self, token: bool) -> String {
        u8::from(token).to_string()
    }
}

/// Dijkstra, "Self-stabilizing systems in spite of distributed control": the K-state ring. It is deterministic, and
/// processor 0 is distinguished.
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

/// Beauquier, Gradinariu and Johnen, "Memory space requirements for self-stabilizing leader election protocols". For
/// odd n these are the rules of PRISM's model; for even n they are reconstructed from Johnen's Protocol 3.1.
pub struct Bgj {
    m: u8,
}

impl Bgj {
    #[inline(always)]
    fn next(&self, value: u8) -> u8 {
        if value + 1 == self.m { 0 } else { value + 1 }
    }
}

impl SharedState for Bgj {
    /// d and p, both in 0..M: they show the deterministic and the probabilistic tokens.
    type State = (u8, u8);

    const ABOUT: About =
        About::new("bgj", "Beauquier, Gradinariu and Johnen's two kinds of token (reconstructed for even n)")
            .bound("n^3")
            .counts(&["tokens", "deterministic"])
            .starts(&[("full", "every variable 0, so everyone has both tokens")]);

    fn new(n: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self { m: smallest_non_divisor(n) })
    }

    #[inline(always)]
    fn enabled(&self, p: &View<(u8, u8)>) -> bool {
        p.me.0 != self.next(p.left.0)
    }

    #[inline(always)]
    fn holds(&self, what: usize, p: &View<(u8, u8)>) -> bool {
        if what == 0 { p.me.1 != self.next(p.left.1) } else { self.enabled(p) }
    }

    #[inline(always)]
    fn act(&self, p: &mut View<(u8, u8)>, dice: &mut impl Dice) {
        p.me.0 = self.next(p.left.0);
        if self.holds(0, p) && !dice.coin() {
            p.me.1 = self.next(p.left.1);
        }
    }

    fn random_state(&self, dice: &mut impl Dice) -> (u8, u8) {
        (dice.below(self.m.into()) as u8, dice.below(self.m.into()) as u8)
    }

    fn start(&self, _: &NamedStart, _: usize, _: &mut impl Dice) -> (u8, u8) {
        (0, 0)
    }

    fn symmetries(&self, (d, p): (u8, u8)) -> Vec<(u8, u8)> {
        vec![(self.next(d), p), (d, self.next(p))]
    }

    fn show(&self, (d, p): (u8, u8)) -> String {
        format!("d{d}p{p}")
    }

    fn curve(&self) -> Option<String> {
        Some(format!("M={}", self.m))
    }
}

/// Beauquier, Cordier and Delaët's protocol, *reconstructed* from Johnen's description of it: the paper was not
/// available, and its coin may be biased. This is the Mark layer of `johnen-weak`.
pub struct Bcd {
    m: u8,
}

impl Bcd {
    #[inline(always)]
    fn next(&self, value: u8) -> u8 {
        if value + 1 == self.m { 0 } else { value + 1 }
    }
}

impl SharedState for Bcd {
    /// v, in 0..M.
    type State = u8;

    const ABOUT: About = About::new("bcd", "Beauquier, Cordier and Delaët's randomly delayed tokens (reconstructed)")
        .starts(&[("full", "every value 0, so everyone has a token")]);

    fn new(n: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self { m: smallest_non_divisor(n) })
    }

    #[inline(always)]
    fn enabled(&self, p: &View<u8>) -> bool {
        p.me != self.next(p.left)
    }

    #[inline(always)]
    fn act(&self, p: &mut View<u8>, dice: &mut impl Dice) {
        if !dice.coin() {
            p.me = self.next(p.left);
        }
    }

    fn random_state(&self, dice: &mut impl Dice) -> u8 {
        dice.below(self.m.into()) as u8
    }

    fn start(&self, _: &NamedStart, _: usize, _: &mut impl Dice) -> u8 {
        0
    }

    fn symmetries(&self, value: u8) -> Vec<u8> {
        vec![self.next(value)]
    }

    fn curve(&self) -> Option<String> {
        Some(format!("M={}", self.m))
    }
}
