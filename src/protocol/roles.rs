//! Which processors the rules treat alike. Most rules that read a processor's number ask only whether it is the first or
//! the last.

use super::shape::Shape;
use super::topology::View;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// With more, neither a table of views nor a cache of moves would be used often enough.
const MOST_ROLES: usize = 1 << 13;

/// Roles are numbered in the order of their first processors.
pub struct Roles {
    /// Each processor's role; empty if all have the same.
    of: Vec<u32>,
    pub firsts: Vec<usize>,
}

impl Roles {
    /// Processors that have the same `mark` are alike. There is none if that leaves too many roles.
    pub fn by<T: Eq + Hash>(n: usize, mut mark: impl FnMut(usize) -> T) -> Option<Self> {
        let (mut roles, mut firsts) = (FxHashMap::default(), Vec::new());
        let role = |i| {
            let role = *roles.entry(mark(i)).or_insert_with(|| {
                firsts.push(i);
                firsts.len() as u32 - 1
            });
            (firsts.len() <= MOST_ROLES).then_some(role)
        };
        Some(Self { of: (0..n).map(role).collect::<Option<_>>()?, firsts })
    }

    /// As far as the shape of the rules tells.
    pub fn of_shape(shape: Shape, n: usize) -> Option<Self> {
        match shape {
            Shape { numbered: true, .. } => Self::by(n, |i| i),
            Shape { distinguished: true, .. } => Self::by(n, |i| i == 0),
            _ => Some(Self { of: Vec::new(), firsts: vec![0] }),
        }
    }

    /// The role of whoever has this view.
    #[inline(always)]
    pub fn in_view<S>(&self, shape: Shape, p: &View<S>) -> u32 {
        if shape.numbered { self.of[p.place] } else { u32::from(shape.distinguished && !p.distinguished) }
    }

    /// For each processor, a number for its role together with its neighbours'; empty if all have the same role.
    pub fn role_classes(&self) -> Option<Vec<u32>> {
        Some(Self::by(self.of.len(), |i| View::at(&self.of, i))?.of)
    }
}
