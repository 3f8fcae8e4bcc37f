//! Johnen, "Bounded Service Time and Memory Space Optimal Self-Stabilizing Token Circulation Protocol on
//! Unidirectional Rings": Protocol 2.1 (SSTC_Weak), and Protocol 3.1 (SSTC), which adds Privileges.

use super::johnen_adversaries::{Slow, Starve};
use super::{About, Adversary, Dice, NamedStart, Parameters, SharedState, View, smallest_non_divisor};
use crate::error::{Result, require};

/// The Privilege value, the Mark value and the colour. `pr` is 0 in the weak protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(align(4))]
pub struct Variables {
    pub pr: u8,
    pub mr: u8,
    pub c: u8,
}

/// The indices of the counts.
pub const TOKENS: usize = 0;
pub const MARKS: usize = 1;
pub const PRIVILEGES: usize = 2;

#[derive(Clone, Copy, Debug)]
pub struct Sstc<const PRIVILEGED: bool> {
    pub n: usize,
    /// M, the smallest non-divisor of n.
    pub m: u8,
}

pub type Johnen = Sstc<true>;
pub type JohnenWeak = Sstc<false>;

const ZEROS: (&str, &str) = ("zeros", "every variable 0, so every processor holds everything");
const SETTLED: (&str, &str) = ("settled", "legitimate: processor 0 alone holds everything");

impl<const PRIVILEGED: bool> Sstc<PRIVILEGED> {
    pub fn on(n: usize) -> Self {
        Self { n, m: smallest_non_divisor(n) }
    }

    /// `(value + 1) mod M`.
    #[inline(always)]
    pub fn next(&self, value: u8) -> u8 {
        if value + 1 == self.m { 0 } else { value + 1 }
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

    /// `pr[i]` with Privileges at the `k` processors `floor(j n / k)`.
    fn spread(&self, k: usize, i: usize) -> u8 {
        let (n, m) = (self.n, usize::from(self.m));
        // Each Privilege after processor 0's has charge 1, and processor 0's is what closes the ring. Where that
        // would be 0, the second takes charge 2.
        let passed = ((i + 1) * k - 1) / n;
        let extra = usize::from(passed > 0 && (n + k - 1).is_multiple_of(m));
        ((i + passed + extra) % m) as u8
    }
}

impl<const PRIVILEGED: bool> SharedState for Sstc<PRIVILEGED> {
    type State = Variables;

    const ABOUT: About = if PRIVILEGED {
        About::new("johnen", "Johnen's Protocol 3.1 (SSTC), for any scheduler")
            .bound("n^3")
            .counts(&["tokens", "marks", "privileges"])
            .adversaries(&[("slow", "keeps Privileges alive and Marks apart: a lower bound on the worst case")])
            .starts(&[
                ZEROS,
                ("one-privilege", "processor 0 alone has a Privilege; the rest is random"),
                ("privileges:K", "legitimate, with K Privileges spread evenly"),
                SETTLED,
            ])
    } else {
        About::new("johnen-weak", "Johnen's Protocol 2.1 (SSTC_Weak), for k-bounded schedulers")
            .counts(&["tokens", "marks"])
            .adversaries(&[("starve", "never lets two Marks or Tokens meet; prevents convergence from n = 4")])
            .starts(&[ZEROS, SETTLED])
    }
    .milestone("mark_steps", MARKS);

    fn new(n: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self::on(n))
    }

    #[inline(always)]
    fn enabled(&self, p: &View<Variables>) -> bool {
        if PRIVILEGED { self.privilege(p) } else { self.mark(p) | self.token(p) }
    }

    /// Rules R1 to R3; with `PassPrivilege`, M1 to M4.
    #[inline(always)]
    fn act(&self, p: &mut View<Variables>, dice: &mut impl Dice) {
        let (mark, token) = (self.mark(p), self.token(p));
        if PRIVILEGED {
            p.me.pr = self.next(p.left.pr);
        }
        if !mark {
            // R3. Without a Token the colours are equal already.
            p.me.c = p.left.c;
        } else if !dice.coin() {
            // R1 and R2 with a = 0. In R2 the colours are equal already.
            (p.me.mr, p.me.c) = (self.next(p.left.mr), p.left.c);
        } else if token {
            p.me.c = (p.me.c + 1 + u8::from(dice.coin())) % 3;
        }
    }

    #[inline(always)]
    fn holds(&self, what: usize, p: &View<Variables>) -> bool {
        match what {
            TOKENS => self.token(p),
            MARKS => self.mark(p),
            _ => self.privilege(p),
        }
    }

    /// L2.
    #[inline(always)]
    fn legitimate(&self, counts: &[u32]) -> bool {
        counts[MARKS] == 1 && counts[TOKENS] == 1
    }

    #[inline(always)]
    fn random_state(&self, dice: &mut impl Dice) -> Variables {
        let (mr, c) = (dice.below(self.m.into()) as u8, dice.below(3) as u8);
        Variables { pr: if PRIVILEGED { dice.below(self.m.into()) as u8 } else { 0 }, mr, c }
    }

    #[inline(always)]
    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> Variables {
        let ramp = (i as u32 % u32::from(self.m)) as u8;
        match start.name() {
            "zeros" => Variables::default(),
            "one-privilege" => Variables { pr: ramp, ..self.random_state(dice) },
            "privileges" => Variables { pr: self.spread(start.numbers()[0] as usize, i), mr: ramp, c: 0 },
            _ => Variables { pr: if PRIVILEGED { ramp } else { 0 }, mr: ramp, c: 0 },
        }
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        if let ("privileges", &[k]) = (start.name(), start.numbers()) {
            let n = self.n;
            require!((1..=n as u64).contains(&k), "a ring of {n} has 1 to {n} Privileges, not {k}; change K");
            require!(self.m > 2 || k % 2 == 1, "an odd ring (n = {n}) has an odd number of Privileges; use an odd K");
        }
        Ok(())
    }

    /// Only differences of `pr` and of `mr` matter, and only equality of colours.
    fn symmetries(&self, s: Variables) -> Vec<Variables> {
        vec![
            Variables { pr: if PRIVILEGED { self.next(s.pr) } else { 0 }, ..s },
            Variables { mr: self.next(s.mr), ..s },
            Variables { c: (s.c + 1) % 3, ..s },
            Variables { c: (3 - s.c) % 3, ..s },
        ]
    }

    fn show(&self, Variables { pr, mr, c }: Variables) -> String {
        if PRIVILEGED { format!("p{pr}m{mr}c{c}") } else { format!("m{mr}c{c}") }
    }

    fn adversary(&self, name: &str) -> Option<Box<dyn Adversary<Variables>>> {
        match name {
            "slow" if PRIVILEGED => Some(Box::new(Slow(Sstc { n: self.n, m: self.m }))),
            "starve" if !PRIVILEGED => Some(Box::new(Starve(Sstc { n: self.n, m: self.m }))),
            _ => None,
        }
    }

    fn curve(&self) -> Option<String> {
        Some(format!("M={}", self.m))
    }
}
