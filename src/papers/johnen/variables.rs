//! Johnen's variables, what a processor holds by them, and their differences between neighbours, which the moving frame keeps.

use crate::protocol::{View, left_of, smallest_non_divisor};

/// The Privilege value, the Mark value and the colour. `pr` is 0 in the weak protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(align(4))]
pub struct Variables {
    pub pr: u8,
    pub mr: u8,
    pub c: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Sstc<const PRIVILEGED: bool> {
    pub n: usize,
    /// M, the smallest non-divisor of n.
    pub m: u8,
}

pub type Johnen = Sstc<true>;
pub type JohnenWeak = Sstc<false>;

impl<const PRIVILEGED: bool> Sstc<PRIVILEGED> {
    pub fn on(n: usize) -> Self {
        Self { n, m: smallest_non_divisor(n) }
    }

    /// `(value + 1) mod M`.
    #[inline(always)]
    pub fn next(&self, value: u8) -> u8 {
        if value + 1 == self.m { 0 } else { value + 1 }
    }

    /// The sum of two charges.
    #[inline(always)]
    pub fn add(&self, a: u8, b: u8) -> u8 {
        (a + b).min((a + b).wrapping_sub(self.m))
    }

    /// `(me - left - 1) mod M`: not 0 at a Mark or Privilege. Passing one adds it to the right neighbour's.
    #[inline(always)]
    pub fn charge(&self, left: u8, me: u8) -> u8 {
        let sum = me + self.m - self.next(left);
        if sum >= self.m { sum - self.m } else { sum }
    }

    #[inline(always)]
    pub fn mark(&self, p: &View<Variables>) -> bool {
        p.me.mr != self.next(p.left.mr)
    }

    #[inline(always)]
    pub fn privilege(&self, p: &View<Variables>) -> bool {
        p.me.pr != self.next(p.left.pr)
    }

    #[inline(always)]
    pub fn token(&self, p: &View<Variables>) -> bool {
        self.mark(p) == (p.me.c == p.left.c)
    }

    #[inline(always)]
    pub fn is_enabled(&self, p: &View<Variables>) -> bool {
        if PRIVILEGED { self.privilege(p) } else { self.mark(p) | self.token(p) }
    }

    /// In place of each variable, its charge; for the colour, its difference from the left neighbour's.
    pub(super) fn differences(&self, ring: &[Variables]) -> Vec<Variables> {
        let difference = |View { left, me, .. }: View<Variables>| Variables {
            pr: self.charge(left.pr, me.pr),
            mr: self.charge(left.mr, me.mr),
            c: (me.c + 3 - left.c) % 3,
        };
        (0..ring.len()).map(|i| difference(View::at(ring, i))).collect()
    }

    /// A ring that has these differences. Any other is the same up to a symmetry of the rules.
    pub(super) fn added_up(&self, differences: &[Variables]) -> Vec<Variables> {
        let add = |left: &mut Variables, difference: &Variables| {
            left.pr = self.add(self.next(left.pr), difference.pr);
            left.mr = self.add(self.next(left.mr), difference.mr);
            left.c = (left.c + difference.c) % 3;
            Some(*left)
        };
        differences.iter().scan(Variables::default(), add).collect()
    }

    /// `pr[i]` with Privileges at the `k` processors `floor(j n / k)`.
    pub(super) fn spread(&self, k: usize, i: usize) -> u8 {
        let (n, m) = (self.n, usize::from(self.m));
        // Each Privilege after processor 0's has charge 1, and processor 0's is what closes the ring. Where that
        // would be 0, the second takes charge 2.
        let passed = ((i + 1) * k - 1) / n;
        let extra = usize::from(passed > 0 && (n + k - 1).is_multiple_of(m));
        ((i + passed + extra) % m) as u8
    }
}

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
