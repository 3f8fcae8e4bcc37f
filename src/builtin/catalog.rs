//! The protocols that are known by name.

use super::instance::{Equipped, Instance};
use super::trials::OwnOffers;
use super::{bcd, bgj, dijkstra, herman, higham_myers, israeli_jalfon, johnen};
use crate::engine::Engine;
use crate::error::{Result, bad, require};
use crate::experiment::LARGEST_RING;
use crate::protocol::{Description, MessagePassing, Parameters, Passing, Shared, SharedState};
use crate::text;
use std::sync::Arc;

/// Every engine, with a line on what it is and who offers it.
pub const ENGINES: [(Engine, &str); 8] = [
    (Engine::Auto, "the fastest that applies"),
    (Engine::Reference, "the papers' pseudocode; any protocol"),
    (Engine::Packed, "bit planes; higham-myers, herman, and johnen and johnen-weak under synchronous"),
    (Engine::Sweep, "event by event; higham-myers"),
    (Engine::PackedSweep, "packed while the ring is crowded, then sweep"),
    (Engine::Active, "only the enabled processors; any shared-state protocol"),
    (Engine::PackedActive, "packed while the ring is crowded, then active"),
    (Engine::Laps, "active until one Privilege is left, then only the Marks; johnen"),
];

/// No engine keeps a processor in fewer bytes.
const LEAST_BYTES: u64 = 8;

/// Puts a protocol on a ring of some size.
type Builder = dyn Fn(usize, &mut Parameters) -> Result<Box<dyn Instance>> + Send + Sync + std::panic::RefUnwindSafe;

#[derive(Clone)]
struct Entry {
    description: Description,
    build: Arc<Builder>,
}

/// The protocols that a [`Campaign`](crate::Campaign) or the command line can name. The default has the built-in ones.
#[derive(Clone)]
pub struct Catalog {
    entries: Vec<Entry>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self { entries: Vec::new() }
            .with_messages::<higham_myers::HighamMyers>(higham_myers::offers)
            .with_message_passing::<higham_myers::Dual>()
            .with_message_passing::<higham_myers::Attrition>()
            .with_states::<johnen::Johnen>(johnen::offers)
            .with_states::<johnen::JohnenWeak>(johnen::weak_offers)
            .with_states::<herman::Herman>(herman::offers)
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
        self.with_states::<P>(|_| Vec::new())
    }

    /// Adds a message-passing protocol.
    ///
    /// # Panics
    /// As [`Self::with_shared_state`] does.
    pub fn with_message_passing<P: MessagePassing>(self) -> Self {
        self.with_messages::<P>(|_| Vec::new())
    }

    /// The protocols, in the order in which they were added.
    pub fn protocols(&self) -> impl Iterator<Item = &Description> {
        self.entries.iter().map(|entry| &entry.description)
    }

    /// The protocol that `name` begins with; parameters may follow.
    pub fn protocol(&self, name: &str) -> Result<&Description> {
        Ok(&self.entry(name)?.description)
    }

    fn with_states<P: SharedState>(self, own: OwnOffers<Shared<P>>) -> Self {
        let build =
            move |n, parameters: &mut Parameters| Ok(Equipped::of_states(Shared::new(P::new(n, parameters)?, n), own));
        self.with(Description::of_states(&P::ABOUT), Arc::new(build)).unwrap_or_else(|error| panic!("{error}"))
    }

    fn with_messages<P: MessagePassing>(self, own: OwnOffers<Passing<P>>) -> Self {
        let build = move |n, parameters: &mut Parameters| {
            Ok(Equipped::of_messages(Passing::new(P::new(n, parameters)?, n), own))
        };
        self.with(Description::of_messages(&P::ABOUT), Arc::new(build)).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Adds any protocol. One that comes from a user may have a bad name, so this can fail.
    pub(crate) fn with(mut self, description: Description, build: Arc<Builder>) -> Result<Self> {
        let name = &description.name;
        let plain = !name.is_empty() && name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        require!(plain && self.entry(name).is_err(), "`{name}` must be a new name of lower-case letters, digits and -");
        self.entries.push(Entry { description, build });
        Ok(self)
    }

    fn entry(&self, name: &str) -> Result<&Entry> {
        let bare = name.split(':').next().unwrap_or_default().trim();
        self.entries.iter().find(|entry| entry.description.name.eq_ignore_ascii_case(bare)).ok_or_else(|| {
            bad!("unknown protocol `{bare}`; choose from {}", text::listed(self.protocols().map(|known| &known.name)))
        })
    }

    /// The protocol on a ring of `n`, and its canonical name.
    pub(crate) fn instance(&self, name: &str, n: u64) -> Result<(Box<dyn Instance>, String)> {
        let Entry { description, build } = self.entry(name)?;
        let Description { name: bare, smallest, .. } = description;
        require!(n >= *smallest as u64, "{bare} needs a ring of at least {smallest}, not n = {n}; raise n");
        require!(
            n <= LARGEST_RING as u64,
            "n = {n} is beyond the largest ring, {}, and would need at least {} of memory; lower n",
            text::grouped(LARGEST_RING as u64),
            text::bytes(n.saturating_mul(LEAST_BYTES))
        );
        let mut parameters = Parameters::parse(description, name)?;
        Ok((build(n as usize, &mut parameters)?, parameters.name()))
    }
}
