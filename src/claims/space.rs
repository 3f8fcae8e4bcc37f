//! The claims about memory, from counts of the states that the rules use.

use super::claim::{Claim, statement};
use crate::base::text;
use crate::papers::higham_myers::HighamMyers;
use crate::papers::johnen::Sstc;
use crate::protocol::{MessagePassingAdapter, Rules, SharedStateAdapter};

/// Whether the bits are O(log x), judged by `bits / log x` not growing, for pairs of x and a number of states.
pub fn logarithmic(counts: &[(usize, u64)]) -> (bool, String) {
    let ratios: Vec<f64> = counts.iter().map(|&(x, states)| (states as f64).ln() / (x as f64).ln()).collect();
    let ends = format!("goes from {:.2} to {:.2}", ratios[0], ratios[ratios.len() - 1]);
    (ratios.is_sorted_by(|a, b| a + 1e-12 >= *b), ends)
}

pub fn higham_myers(rules: impl Fn(u32) -> HighamMyers) -> Vec<Claim> {
    let counts = |n: usize| {
        let adapter = MessagePassingAdapter::new(rules(n as u32));
        ((n, adapter.states()), (n, 1 + adapter.messages()))
    };
    let (processors, messages): (Vec<_>, Vec<_>) = (1..=12).map(|k| counts(1 << k)).unzip();
    let (processors, messages) = (logarithmic(&processors), logarithmic(&messages));
    let evidence = format!(
        "states counted at n = 2, 4, ..., 4,096: bits / log2 n {} for a processor, and {} for a link",
        processors.1, messages.1
    );
    vec![
        statement("hm-space", "abstract", "a processor and a message have O(log n) bits")
            .decided(processors.0 && messages.0, evidence),
    ]
}

fn states<const P: bool>(rules: Sstc<P>) -> u64 {
    SharedStateAdapter::new(rules).states()
}

pub fn odd_ring_bits<const P: bool>(rules: Sstc<P>) -> String {
    format!("{:.1} bits a processor on odd rings", (states(rules) as f64).log2())
}

pub fn johnen<const P: bool>(rules: impl Fn(usize) -> Sstc<P>) -> Vec<Claim> {
    const LARGEST: usize = 1_000_000;
    let m: Vec<u8> = (3..=LARGEST).map(|n| rules(n).m).collect();
    let sizes = || (3..).zip(m.iter().copied());
    // The first and the last ring of each M.
    let rings = |value: u8| {
        sizes()
            .find(|pair| pair.1 == value)
            .map(|first| [first.0, 3 + m.iter().rposition(|&m| m == value).unwrap_or(0)])
    };
    let counts: Vec<_> = (2..=u8::MAX)
        .take(32)
        .filter_map(|value| Some((usize::from(value), rings(value)?.map(|n| states(rules(n))))))
        .collect();
    let (logarithmic, ends) = logarithmic(&counts.iter().map(|&(m, [first, _])| (m, first)).collect::<Vec<_>>());
    let evidence = format!(
        "states counted for M = {}: bits / log2 M {ends}, whatever n",
        text::listed(counts.iter().map(|count| count.0))
    );

    let universal = |id, text, breaks: fn(usize, u8) -> bool| match sizes().find(|&(n, m)| breaks(n, m)) {
        None => statement(id, "section 1", text).decided(true, "every n from 3 to 1,000,000".into()),
        Some((n, m)) => statement(id, "section 1", text).decided(false, format!("at n = {n}, M = {m}")),
    };
    let means = [10_000, 100_000, LARGEST]
        .map(|top| m[..top - 2].iter().map(|&m| f64::from(m)).sum::<f64>() / (top - 2) as f64);
    let averages =
        format!("the means up to 10^4, 10^5 and 10^6 are {}", text::listed(means.map(|mean| format!("{mean:.4}"))));
    vec![
        statement("j-space", "abstract", "a processor has O(log M) bits")
            .decided(logarithmic && counts.iter().all(|(_, [a, b])| a == b), evidence),
        universal("j-m-odd", "M = 2 on a ring of odd size", |n, m| n % 2 == 1 && m != 2),
        universal("j-m-2520", "M < 11 unless the size is a multiple of 2520", |n, m| n % 2520 != 0 && m >= 11),
        statement("j-m-average", "section 1", "M is constant on average")
            .decided((means[2] / means[0] - 1.0).abs() < 0.01, averages),
    ]
}
