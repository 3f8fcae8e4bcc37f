//! Johnen's variables, and what a processor holds by them.

use crate::protocol::{View, smallest_non_divisor};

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
