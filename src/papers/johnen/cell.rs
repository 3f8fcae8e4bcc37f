//! The cells of the moving frame, and the walkers on them.

use super::variables::{Sstc, Variables};
use crate::protocol::left_of;

/// The bits of a cell: its colour difference, and whether it has a Privilege.
pub const COLOUR: u8 = 3;
pub const PRIVILEGE: u8 = 4;

/// What distinguishes a processor from its left neighbour.
#[derive(Clone, Copy)]
pub struct Charges {
    /// Not 0 at a Mark; adds modulo M.
    pub mark: u8,
    /// `c[p] - c[p-1]`; adds modulo 3.
    pub colour: u8,
    pub privileged: bool,
}

impl Charges {
    #[inline]
    pub fn at<const PRIVILEGED: bool>(rules: &Sstc<PRIVILEGED>, ring: &[Variables], i: usize) -> Self {
        let (left, me) = (ring[left_of(i, ring.len())], ring[i]);
        let privileged = !PRIVILEGED || me.pr != rules.next(left.pr);
        Self { mark: rules.charge(left.mr, me.mr), colour: add_colours(me.c, 3 - left.c), privileged }
    }
}

/// `(a + b) mod 3`, for a sum below 6.
#[inline(always)]
pub const fn add_colours(a: u8, b: u8) -> u8 {
    if a + b >= 3 { a + b - 3 } else { a + b }
}

/// A walker carries its cell's colour difference, so the cell itself shows none.
#[derive(Clone, Copy)]
pub struct Walker {
    pub cell: u32,
    pub processor: u32,
    pub mark: u8,
    pub colour: u8,
}

impl Walker {
    #[inline(always)]
    pub fn has_token(self) -> bool {
        (self.mark != 0) == (self.colour == 0)
    }
}

/// The colour that a walker leaves behind, and its own once it has picked up what it has `found`. If its move is with a = 1
/// and it has the Token, R2 changes its colour by 1 + b, and so sends a Token to the right.
#[inline(always)]
pub const fn slip(colour: u8, moves_with_a: bool, b: bool, found: u8) -> (u8, u8) {
    let emits = (moves_with_a & (colour == 0)) as u8;
    (emits * (2 - b as u8), add_colours(colour + emits * (1 + b as u8), found))
}
