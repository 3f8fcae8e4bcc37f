//! Dice that give some answers, and note the first draw that they have none for.

use super::coins::mix;
use super::dice::{Dice, Probability, Sealed};

/// A random choice, whose answers are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Draw {
    Below(u32),
    Chance(Probability),
}

impl Draw {
    pub fn answers(self) -> u32 {
        match self {
            Self::Below(k) => k,
            Self::Chance(_) => 2,
        }
    }

    /// The binary digits of an answer.
    pub fn digits(self) -> u32 {
        u32::BITS - (self.answers() - 1).leading_zeros()
    }

    #[inline(always)]
    pub fn from(self, dice: &mut impl Dice) -> u32 {
        match self {
            Self::Below(2) => dice.coin().into(),
            Self::Below(k) => dice.below(k),
            Self::Chance(p) => dice.chance(p).into(),
        }
    }
}

pub struct Script<'a> {
    answers: &'a [u32],
    /// From this draw on, the answers were made up.
    pub unanswered: Option<Draw>,
    made_up: u64,
}

impl<'a> Script<'a> {
    pub fn new(answers: &'a [u32]) -> Self {
        Self { answers, unanswered: None, made_up: 0 }
    }

    fn answer(&mut self, draw: Draw) -> u32 {
        self.answers.split_off_first().copied().unwrap_or_else(|| {
            self.unanswered.get_or_insert(draw);
            self.made_up += 1;
            // Compiled rules may draw until they like the answer, and so must not get the same one for ever.
            (mix(self.made_up) % u64::from(draw.answers())) as u32
        })
    }
}

/// How many answers each draw of `make` has, if all are answered with 0.
pub fn first_draws(make: &dyn Fn(&mut dyn Dice)) -> impl Iterator<Item = u32> {
    // A draw has two answers or more, so no number of a state takes more.
    const ZEROS: [u32; 64] = [0; 64];
    (0..ZEROS.len()).map_while(|answered| {
        let mut script = Script::new(&ZEROS[..answered]);
        make(&mut script);
        script.unanswered.map(Draw::answers)
    })
}

impl Sealed for Script<'_> {}

impl Dice for Script<'_> {
    fn below(&mut self, k: u32) -> u32 {
        // A move's dice spend no coin on a draw with one answer.
        if k == 1 { 0 } else { self.answer(Draw::Below(k)) }
    }

    fn chance(&mut self, p: Probability) -> bool {
        self.answer(Draw::Chance(p)) == 1
    }
}
