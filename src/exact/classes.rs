//! Classes of cells, and products of distributions over them.

use crate::base::error::Result;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A processor's cell in a configuration, as its place in a list of cells that behave differently.
pub type Class = u64;

/// A distribution over the classes of one processor.
pub type Marginal = Vec<(Class, f64)>;

/// The distribution with each value once.
pub fn merged<T: Copy + Eq + Hash>(pairs: impl Iterator<Item = (T, f64)>) -> Vec<(T, f64)> {
    let (mut marginal, mut places) = (Vec::new(), FxHashMap::default());
    for (value, p) in pairs {
        let place = *places.entry(value).or_insert_with(|| {
            marginal.push((value, 0.0));
            marginal.len() - 1
        });
        marginal[place].1 += p;
    }
    marginal
}

/// Calls `visit` with every way to take one item from each list, as places in the lists.
pub fn for_each_choice<T>(lists: &[impl AsRef<[T]>], mut visit: impl FnMut(&[usize]) -> Result<()>) -> Result<()> {
    let mut places = vec![0; lists.len()];
    loop {
        visit(&places)?;
        let Some(next) = (0..lists.len()).rev().find(|&i| places[i] + 1 < lists[i].as_ref().len()) else {
            return Ok(());
        };
        places[next] += 1;
        places[next + 1..].fill(0);
    }
}

/// How many ways there are to take one item from each list.
pub fn choices<T>(lists: &[impl AsRef<[T]>]) -> f64 {
    lists.iter().map(|list| list.as_ref().len() as f64).product()
}
