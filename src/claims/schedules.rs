//! The longest schedules of a legitimate ring of Johnen's, with the coins against it too.
//!
//! A node is a configuration as the Token's holder sees it, with what the scheduler remembers.

use super::johnen::{ProcessorBits, for_each_step};
use crate::papers::johnen::{Sstc, Variables};
use crate::protocol::{SharedState, View};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Unfair,
    Synchronous,
    RoundRobin,
    /// One mover a step, and none more than this many times while the Token's holder waits.
    Bounded(u32),
}

/// The ring from the Token's holder on, the last mover, and how often it has moved while the holder waited.
type Node = (Vec<Variables>, usize, u32);

pub struct Schedules<const P: bool> {
    pub rules: Sstc<P>,
    nodes: Vec<Node>,
    /// For each node: the movers, as bits, and the next node. The Token advances when bit 0 is set.
    edges: Vec<Vec<(ProcessorBits, usize)>>,
}

impl<const P: bool> Schedules<P> {
    /// What can follow from every pattern of Privileges, with the Mark at the Token and any last mover.
    pub fn new(rules: Sstc<P>, rule: Rule) -> Self {
        let (n, m) = (rules.n, usize::from(rules.m));
        let digit = |pattern: usize, i: usize| if P && i > 0 { (pattern / m.pow(i as u32 - 1) % m) as u8 } else { 0 };
        let ring =
            |pattern| (0..n).map(|i| Variables { pr: digit(pattern, i), mr: (i % m) as u8, c: 0 }).collect::<Vec<_>>();
        let lasts = if rule == Rule::RoundRobin { n } else { 1 };
        let patterns = 0..if P { m.pow(n as u32 - 1) } else { 1 };
        let nodes: Vec<Node> =
            patterns.flat_map(|pattern| (0..lasts).map(move |last| (ring(pattern), last, 0))).collect();
        let mut index: FxHashMap<Node, usize> = nodes.iter().cloned().zip(0..).collect();
        let mut all = Self { rules, nodes, edges: Vec::new() };
        while let Some((ring, last, repeats)) = all.nodes.get(all.edges.len()).cloned() {
            let enabled: ProcessorBits =
                (0..n).map(|i| ProcessorBits::from(rules.enabled(&View::at(&ring, i))) << i).sum();
            let turn = (1..=n).map(|back| (last + n - back) % n).find(|i| enabled >> i & 1 == 1).unwrap_or(0);
            let mut edges = Vec::new();
            for_each_step(
                &rules,
                &ring,
                if rule == Rule::RoundRobin { 1 << turn } else { enabled },
                &mut |movers, next| {
                    let (mover, shift) = (movers.trailing_zeros() as usize, movers as usize & 1);
                    let repeats = if mover == 0 {
                        0
                    } else if mover == last {
                        repeats + 1
                    } else {
                        1
                    };
                    let memory = match rule {
                        Rule::Synchronous if movers != enabled => return,
                        Rule::Bounded(k) if !movers.is_power_of_two() || repeats > k => return,
                        Rule::Bounded(_) => (mover, repeats),
                        Rule::RoundRobin => ((mover + n - shift) % n, 0),
                        _ => (0, 0),
                    };
                    let node = (normalized(next, shift, rules.m), memory.0, memory.1);
                    edges.push((
                        movers,
                        *index.entry(node).or_insert_with_key(|node| {
                            all.nodes.push(node.clone());
                            all.nodes.len() - 1
                        }),
                    ));
                },
            );
            edges.sort_unstable();
            edges.dedup();
            all.edges.push(edges);
        }
        all
    }

    /// The most that `gain` of the movers adds up to before the Token has advanced `places`, and a configuration that
    /// has it, with the last mover as processor 0. `None` if the Token can be held up for ever.
    pub fn longest(&self, places: usize, gain: impl Fn(ProcessorBits) -> u64) -> (Option<u64>, Vec<Variables>) {
        let order = self.waiting_order();
        let mut totals = vec![0; self.nodes.len()];
        for _ in 0..places {
            let onward = totals.clone();
            for &node in &order {
                let total = |&(movers, next): &(ProcessorBits, usize)| {
                    gain(movers) + if movers & 1 == 1 { onward[next] } else { totals[next] }
                };
                totals[node] = self.edges[node].iter().map(total).max().unwrap_or(0);
            }
        }
        let mut endless = vec![true; self.nodes.len()];
        order.iter().for_each(|&node| endless[node] = false);
        let worst = (0..totals.len()).rev().max_by_key(|&node| (endless[node], totals[node])).unwrap_or(0);
        let (mut ring, last, _) = self.nodes[worst].clone();
        ring.rotate_left(last);
        ((!endless[worst]).then_some(totals[worst]), ring)
    }

    /// The nodes, each after all that can follow it while the Token waits; without those where it can wait for ever.
    fn waiting_order(&self) -> Vec<usize> {
        let (mut placed, mut order) = (vec![false; self.nodes.len()], Vec::new());
        loop {
            let before = order.len();
            for (node, edges) in self.edges.iter().enumerate() {
                if !placed[node]
                    && !edges.is_empty()
                    && edges.iter().all(|&(movers, next)| movers & 1 == 1 || placed[next])
                {
                    placed[node] = true;
                    order.push(node);
                }
            }
            if order.len() == before {
                return order;
            }
        }
    }

    /// A configuration from which the Token advances and may then have to wait.
    pub fn halting(&self) -> Option<Vec<Variables>> {
        let halts = |&(movers, next): &(ProcessorBits, usize)| {
            movers & 1 == 1 && self.edges[next].iter().any(|edge| edge.0 & 1 == 0)
        };
        self.edges.iter().position(|edges| edges.iter().any(halts)).map(|node| self.nodes[node].0.clone())
    }
}

/// The ring from processor `first` on, with the values renamed so that it has zeros and the next colour is 1.
fn normalized(ring: &[Variables], first: usize, m: u8) -> Vec<Variables> {
    let (origin, turned) = (ring[first], ring[first..].iter().chain(&ring[..first]));
    let second = turned.clone().map(|p| p.c).find(|&c| c != origin.c);
    let colour = |c: u8| if c == origin.c { 0 } else { 2 - u8::from(Some(c) == second) };
    turned
        .map(|p| Variables { pr: (p.pr + m - origin.pr) % m, mr: (p.mr + m - origin.mr) % m, c: colour(p.c) })
        .collect()
}
