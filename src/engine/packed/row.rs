//! The rows of words that one operation of a circuit works on, and the coins and draws of all their processors at once.

use crate::engine::simd::{Words, blend, mix, splat};
use crate::ir::circuit::{Drawing, RowOp, RowProgram};
use crate::random::{Coins, Draw, GAMMA};
use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;
use fearless_simd::prelude::*;

/// Enough that choosing the operation costs little, and few enough that a circuit's rows stay in the first-level cache.
pub const ROW: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct WordRow(pub [u64; ROW]);

impl WordRow {
    pub const ZERO: Self = Self([0; ROW]);

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, at: usize) -> Words<S> {
        vector(simd, &self.0, at)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, at: usize, words: Words<S>) {
        words.store_slice(&mut self.0[at..][..Words::<S>::LEN]);
    }
}

#[inline(always)]
pub fn vector<S: Simd>(simd: S, words: &[u64], at: usize) -> Words<S> {
    Words::<S>::from_slice(simd, &words[at..][..Words::<S>::LEN])
}

/// Where the vectors begin that hold the first `words` words of a row.
#[inline(always)]
pub fn vectors<S: Simd>(words: usize) -> impl Iterator<Item = usize> {
    (0..ROW / Words::<S>::LEN).map(|k| k * Words::<S>::LEN).take_while(move |&at| at < words)
}

/// A draw halves those who are undecided with each coin or two, so a vector seldom needs more coins than these.
const COINS_OF_A_DRAW: usize = 12;

pub struct CoinRows {
    /// For each word of the first row: the key of its trial, and what its counters gain from its place and lose by the
    /// steps before that trial.
    keys: WordRow,
    offsets: WordRow,
    /// The origins of the first coins of a move, with those offsets.
    origins: Vec<WordRow>,
    /// What the counters gain from the time, and from the row at hand.
    gain: u64,
    /// Row `k` has those who have spent `k` coins on draws that another may follow.
    spent: Vec<WordRow>,
}

impl CoinRows {
    pub fn new(program: &RowProgram) -> Self {
        let needs = |operation: &RowOp| match operation {
            RowOp::Coin(_, coin) => *coin as usize + 1,
            RowOp::Draw(_) => COINS_OF_A_DRAW,
            _ => 0,
        };
        let origins = vec![WordRow::ZERO; program.operations.iter().map(needs).max().unwrap_or(0)];
        Self { keys: WordRow::ZERO, offsets: WordRow::ZERO, origins, gain: 0, spent: Vec::new() }
    }

    /// Gives `lane`, one of `lanes`, the coins of a trial that begins at this `time`.
    pub fn load(&mut self, lane: usize, lanes: usize, coins: Coins, time: u64) {
        for (w, at) in (0..).zip((lane..ROW).step_by(lanes)) {
            let offset = GAMMA.wrapping_mul(w).wrapping_sub(time.wrapping_mul(coins.stride()));
            self.keys.0[at] = coins.key();
            self.offsets.0[at] = offset;
            (0..).zip(&mut self.origins).for_each(|(coin, row)| row.0[at] = coins.origin(coin).wrapping_add(offset));
        }
    }

    /// Turns to the row that begins with word `w` of the ring, in the step at which the counters have gained `clock`.
    #[inline(always)]
    pub fn begin_row(&mut self, clock: u64, w: usize) {
        self.gain = clock.wrapping_add(GAMMA.wrapping_mul(w as u64));
        self.spent.clear();
    }

    /// Coin number `coin` of each move.
    #[inline(always)]
    pub fn toss<S: Simd>(&self, simd: S, coin: usize, at: usize) -> Words<S> {
        let origin = match self.origins.get(coin) {
            Some(origins) => origins.get(simd, at),
            None => {
                mix::<S>(self.keys.get(simd, at) + GAMMA.wrapping_mul(coin as u64 + 1)) + self.offsets.get(simd, at)
            }
        };
        mix::<S>(origin + self.gain)
    }

    /// Makes a draw for the `valid` processors, and puts its answer in `rows`.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, drawing: &Drawing, rows: &mut [WordRow], valid: &WordRow) {
        let zero = splat(simd, 0);
        for at in vectors::<S>(ROW) {
            let who = (rows[drawing.who.row].get(simd, at) ^ drawing.who.flip) & valid.get(simd, at);
            for &digit in &drawing.answer {
                rows[digit].set::<S>(at, zero);
            }
            let mut drawer = VectorDraw { simd, coins: self, drawing, rows, at };
            if let Some(first) = drawing.first {
                drawer.draw(who, first as usize);
                continue;
            }
            // A draw takes its processors to later rows, so those go first.
            for first in (0..drawer.coins.spent.len()).rev() {
                let spent = drawer.coins.spent[first].get(simd, at);
                drawer.coins.spent[first].set::<S>(at, spent & !who);
                drawer.draw(spent & who, first);
            }
        }
    }
}

/// One draw, in one vector.
struct VectorDraw<'a, S> {
    simd: S,
    coins: &'a mut CoinRows,
    drawing: &'a Drawing,
    rows: &'a mut [WordRow],
    at: usize,
}

impl<S: Simd> VectorDraw<'_, S> {
    #[inline(always)]
    fn draw(&mut self, who: Words<S>, first: usize) {
        match self.drawing.draw {
            Draw::Chance(p) => self.chance(p.threshold(), who, first),
            Draw::Below(k) => self.below(k, who, first),
        }
    }

    /// The first coin that differs from its digit of the bias decides.
    #[inline(always)]
    fn chance(&mut self, mut digits: u64, mut undecided: Words<S>, mut coin: usize) {
        let zero = splat(self.simd, 0);
        let mut yes = zero;
        while digits != 0 && undecided.simd_ne(zero).any_true() {
            let digit = (digits >> 63).wrapping_neg();
            let decided = undecided & (self.coins.toss(self.simd, coin, self.at) ^ digit);
            undecided ^= decided;
            yes |= decided & digit;
            digits <<= 1;
            coin += 1;
            self.note(decided, coin);
        }
        self.note(undecided, coin);
        let answer = &mut self.rows[self.drawing.answer[0]];
        answer.set::<S>(self.at, answer.get(self.simd, self.at) | yes);
    }

    /// Each try reads a number, from its highest digit on, and keeps it if it is below `k`.
    #[inline(always)]
    fn below(&mut self, k: u32, mut undecided: Words<S>, mut coin: usize) {
        let zero = splat(self.simd, 0);
        while undecided.simd_ne(zero).any_true() {
            // Against k - 1: who is equal to it so far, and who is above.
            let (mut equal, mut above) = (undecided, zero);
            for (place, &row) in self.drawing.answer.iter().enumerate().rev() {
                let (tossed, row) = (self.coins.toss(self.simd, coin, self.at), &mut self.rows[row]);
                row.set::<S>(self.at, blend::<S>(undecided, tossed, row.get(self.simd, self.at)));
                let digit = u64::from((k - 1) >> place & 1).wrapping_neg();
                above |= equal & tossed & !digit;
                equal &= !(tossed ^ digit);
                coin += 1;
            }
            self.note(undecided & !above, coin);
            undecided = above;
        }
    }

    /// Notes that the processors `done` have their answer, and have used `spent` coins.
    #[inline(always)]
    fn note(&mut self, done: Words<S>, spent: usize) {
        if self.drawing.is_continued {
            let rows = &mut self.coins.spent;
            rows.resize(rows.len().max(spent + 1), WordRow::ZERO);
            let known = rows[spent].get(self.simd, self.at);
            rows[spent].set::<S>(self.at, known | done);
        }
    }
}
