//! Herman, "Probabilistic self-stabilization", with the rules of PRISM's model. The two forms of a biased coin are
//! those of Volk, Bonakdarpour, Katoen and Aflaki, "Synthesizing optimal bias in randomized self-stabilization".

use crate::base::error::{Result, require};
use crate::protocol::{About, NamedStart, Parameters, Schedulers, SharedState, View};
use crate::random::{Dice, Probability};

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
