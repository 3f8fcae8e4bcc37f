//! The protocols that are known by name.

use super::experiment::Ring;
use crate::engine::LARGEST_RING;
use crate::error::{Result, bad, require};
use crate::protocol::{About, MessagePassing, Model, Parameters, Passing, Shared, SharedState};
use crate::protocol::{bcd, bgj, dijkstra, herman, higham_myers, israeli_jalfon, johnen};
use crate::text;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Entry {
    pub about: About,
    pub metrics: Vec<&'static str>,
    build: fn(usize, &mut Parameters) -> Result<Box<dyn Ring>>,
}

/// The protocols that a [`Campaign`](crate::Campaign) or the command line can name. The default has the built-in ones.
#[derive(Clone)]
pub struct Catalog {
    pub(crate) entries: Vec<Entry>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self { entries: Vec::new() }
            .with_message_passing::<higham_myers::HighamMyers>()
            .with_message_passing::<higham_myers::Dual>()
            .with_message_passing::<higham_myers::Attrition>()
            .with_shared_state::<johnen::Johnen>()
            .with_shared_state::<johnen::JohnenWeak>()
            .with_shared_state::<herman::Herman>()
            .with_shared_state::<israeli_jalfon::IsraeliJalfon>()
            .with_shared_state::<bgj::Bgj>()
            .with_shared_state::<bcd::Bcd>()
            .with_shared_state::<dijkstra::Dijkstra>()
    }
}

impl Catalog {
    /// Adds a protocol of the state model.
    ///
    /// # Panics
    /// If its name is taken, or has more than lower-case letters, digits and `-`.
    pub fn with_shared_state<P: SharedState>(self) -> Self {
        self.with::<Shared<P>>()
    }

    /// Adds a message-passing protocol.
    ///
    /// # Panics
    /// As [`Self::with_shared_state`] does.
    pub fn with_message_passing<P: MessagePassing>(self) -> Self {
        self.with::<Passing<P>>()
    }

    fn with<M: Model>(mut self) -> Self
    where
        Arc<M>: Ring,
    {
        let name = M::ABOUT.name;
        let plain = !name.is_empty() && name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        assert!(plain && self.entry(name).is_err(), "`{name}` must be a new name of lower-case letters, digits and -");
        let build = |n, parameters: &mut Parameters| Ok(Box::new(Arc::new(M::new(n, parameters)?)) as Box<dyn Ring>);
        self.entries.push(Entry { about: M::ABOUT, metrics: M::metrics(), build });
        self
    }

    /// The protocol that `name` begins with.
    pub(crate) fn entry(&self, name: &str) -> Result<&Entry> {
        let bare = name.split(':').next().unwrap_or_default().trim();
        self.entries.iter().find(|entry| entry.about.name.eq_ignore_ascii_case(bare)).ok_or_else(|| {
            bad!("unknown protocol `{bare}`; choose from {}", text::listed(self.entries.iter().map(|e| e.about.name)))
        })
    }

    /// The protocol on a ring of `n`, and its canonical name.
    pub(crate) fn ring(&self, name: &str, n: u64) -> Result<(Box<dyn Ring>, String)> {
        let Entry { about, build, .. } = self.entry(name)?;
        let smallest = about.smallest;
        require!(n >= smallest as u64, "{} needs a ring of at least {smallest}, not n = {n}; raise n", about.name);
        require!(
            n <= LARGEST_RING as u64,
            "n = {n} is beyond the largest ring, {}, and would need at least {} of memory; lower n",
            text::grouped(LARGEST_RING as u64),
            text::bytes(n.saturating_mul(8))
        );
        let mut parameters = Parameters::parse(about, name)?;
        Ok((build(n as usize, &mut parameters)?, parameters.name()))
    }
}
