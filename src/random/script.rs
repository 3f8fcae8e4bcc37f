//! Dice that give some answers, and note the first draw that they have none for.

use super::dice::{Dice, Probability, Sealed};

/// A random choice, whose answers are numbered from 0.
#[derive(Clone, Copy)]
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
    /// From this draw on, every answer was 0.
    pub unanswered: Option<Draw>,
}

impl<'a> Script<'a> {
    pub fn new(answers: &'a [u32]) -> Self {
        Self { answers, unanswered: None }
    }

    fn answer(&mut self, draw: Draw) -> u32 {
        let answer = self.answers.split_off_first().copied();
        if answer.is_none() {
            self.unanswered.get_or_insert(draw);
        }
        answer.unwrap_or(0)
    }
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
