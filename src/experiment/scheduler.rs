//! The schedulers, and their names.

use crate::base::error::{Result, bad, require};
use crate::base::text;
use crate::protocol::{ClaimedBound, Description, Schedulers};
use crate::random::Probability;
use std::fmt;

/// Every scheduler, with a line of help.
pub const FORMS: &[(&str, &str)] = &[
    ("synchronous", "every enabled processor"),
    ("central", "one enabled processor, uniformly"),
    ("distributed[:P]", "each enabled processor with probability P (0.5), given that some processor moves"),
    ("locally-central", "the enabled processors in random order, each unless a neighbour is picked"),
    ("round-robin", "the first enabled processor to the left of the last mover"),
    ("bounded:K", "one, uniformly, such that none moves more than K times while another waits"),
    ("delay:D", "message passing: each message takes 1 to D steps, uniformly, and links keep their order"),
    ("adversary:NAME", "one of the protocol's own adversaries"),
    ("file:PATH", "the schedule, or the `adversary` item, that is written in a file"),
    ("worst", "the optimal adversary, on rings small enough to solve"),
    ("worst:central", "the optimal adversary that moves one processor a step"),
    ("worst:synchronous", "the optimal adversary that moves every enabled processor, and chooses their moves"),
    ("fair[:central]", "for `check`: every adversary that in the end moves a processor which stays enabled"),
];

/// Whom an adversary may move in a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Movers {
    Any,
    One,
    /// Every enabled processor, so that it chooses only among their moves.
    All,
}

impl Movers {
    /// What follows the name of an adversary that the solver finds.
    fn suffix(self) -> &'static str {
        match self {
            Self::Any => "",
            Self::One => ":central",
            Self::All => ":synchronous",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Scheduler {
    Synchronous,
    Central,
    /// Each enabled processor moves with this probability, which is in (0, 1].
    Distributed(f64),
    LocallyCentral,
    RoundRobin,
    Bounded(u32),
    /// Every processor steps, and a message takes up to this many steps.
    Delay(u32),
    /// An adversary of rules in Rust.
    Adversary(String),
    /// An adversary of a ring file, or `file:PATH`, under its whole name.
    Written {
        name: String,
        is_serial: bool,
    },
    /// The optimal adversary for another metric than the steps.
    MaxMean {
        metric: String,
        movers: Movers,
    },
    Worst(Movers),
    /// The weakly fair adversary that prevents convergence, if any does.
    Fair(Movers),
}

impl Scheduler {
    /// The largest K of `bounded:K`, whose memory can grow with K.
    const LARGEST_BOUND: u64 = 1_000_000;

    /// The largest D of `delay:D`. An engine keeps a list of arrivals for each step that a message may take.
    const LONGEST_DELAY: u64 = 100_000;

    /// `synchronous`, unless the protocol does not admit it.
    pub fn default_for(protocol: &Description) -> Self {
        if protocol.schedulers == Schedulers::OneAtATime { Self::Central } else { Self::Synchronous }
    }

    /// The one that can do whatever any that the protocol admits can, delays apart.
    pub fn worst_for(protocol: &Description) -> Self {
        match protocol.schedulers {
            Schedulers::Any => Self::Worst(Movers::Any),
            Schedulers::Synchronous | Schedulers::Delays => Self::Synchronous.with_every_choice(protocol),
            Schedulers::OneAtATime => Self::Worst(Movers::One),
        }
    }

    /// What this scheduler means in a theorem. The synchronous daemon may choose among a processor's moves, where a run draws.
    pub fn with_every_choice(self, protocol: &Description) -> Self {
        if self == Self::Synchronous && protocol.has_choices { Self::Worst(Movers::All) } else { self }
    }

    /// Reads a scheduler that the protocol admits.
    pub fn parse(text: &str, protocol: &Description) -> Result<Self> {
        let lower = called_worst(text).trim().to_lowercase();
        let (name, argument) = lower.split_once(':').map_or((&lower[..], None), |(name, rest)| (name, Some(rest)));
        let is_named =
            |metric: &&String| name.strip_prefix("max-mean-").is_some_and(|rest| metric.eq_ignore_ascii_case(rest));
        let movers =
            [Movers::Any, Movers::One, Movers::All].into_iter().find(|movers| movers.suffix() == &lower[name.len()..]);
        let scheduler = match (name, argument) {
            // Whether it is serial is known once the file is read.
            ("file", Some(_)) => Self::Written {
                name: format!("file:{}", text.trim().split_once(':').unwrap_or_default().1),
                is_serial: true,
            },
            _ if let Some((metric, movers)) = protocol.metrics.iter().find(is_named).zip(movers) => {
                Self::MaxMean { metric: metric.clone(), movers }
            }
            ("synchronous", None) => Self::Synchronous,
            ("central", None) => Self::Central,
            ("distributed", p) => {
                let p = p.unwrap_or("0.5").parse().ok().filter(|&p| p == 1.0 || Probability::new(p).is_some());
                Self::Distributed(p.ok_or_else(|| bad!("in `{text}`, P must be from 1e-9 to 1; try distributed:0.5"))?)
            }
            ("locally-central", None) => Self::LocallyCentral,
            ("round-robin", None) => Self::RoundRobin,
            ("bounded", k) => {
                let k = k.and_then(|k| text::count(k).ok()).filter(|k| (1..=Self::LARGEST_BOUND).contains(k));
                Self::Bounded(k.ok_or_else(|| bad!("`{text}` needs a K from 1 to 1e6; try bounded:2"))? as u32)
            }
            ("delay", d) => {
                let d = d.and_then(|d| text::count(d).ok()).filter(|d| (1..=Self::LONGEST_DELAY).contains(d));
                Self::Delay(d.ok_or_else(|| bad!("`{text}` needs a D from 1 to 1e5; try delay:4"))? as u32)
            }
            ("adversary", name) => {
                let known = text::listed(protocol.adversaries.iter().map(|known| format!("adversary:{}", known.name)));
                require!(
                    !known.is_empty(),
                    "{} has no adversary; choose another scheduler, or give one as file:PATH",
                    protocol.name
                );
                let name = name.filter(|name| protocol.adversaries.iter().any(|known| known.name == *name));
                let name = name.ok_or_else(|| bad!("{} has no `{text}`; it has {known}", protocol.name))?;
                match protocol.source {
                    None => Self::Adversary(name.into()),
                    Some(_) => Self::Written {
                        name: format!("adversary:{name}"),
                        is_serial: protocol.set_adversaries.iter().all(|other| other != name),
                    },
                }
            }
            ("worst", _) if let Some(movers) = movers => Self::Worst(movers),
            ("fair", _) if let Some(movers @ (Movers::Any | Movers::One)) = movers => Self::Fair(movers),
            _ => {
                return Err(bad!(
                    "unknown scheduler `{text}`; choose from {}",
                    text::listed(FORMS.iter().map(|f| f.0))
                ));
            }
        };
        scheduler.check_admitted(text, protocol).map(|()| scheduler)
    }

    /// `text` is how the user wrote it.
    pub fn check_admitted(&self, text: &str, protocol: &Description) -> Result<()> {
        let name = &protocol.name;
        if let Self::Delay(longest) = *self {
            require!(
                protocol.passes_messages,
                "{name} sends no messages, so `{text}` has none to delay; for an asynchronous ring in the state model, try \
                 distributed or central"
            );
            require!(
                longest == 1 || protocol.schedulers == Schedulers::Delays,
                "{name} is defined only on a synchronous ring, and not under `{text}`; use synchronous, or a protocol that \
                 allows for delays: `ringlab list` marks them"
            );
            return Ok(());
        }
        // Where a protocol is synchronous, a strategy chooses only among each processor's moves.
        let chooses_moves =
            self.chooses() == Some(Movers::All) || (matches!(self, Self::Written { .. }) && protocol.has_choices);
        let is_synchronous = *self == Self::Synchronous || (chooses_moves && !protocol.passes_messages);
        match protocol.schedulers {
            Schedulers::Any => {}
            Schedulers::Delays if protocol.passes_messages => {
                require!(is_synchronous, "{name} is not defined under `{text}`; use synchronous or delay:D")
            }
            Schedulers::Synchronous | Schedulers::Delays => {
                require!(is_synchronous, "{name} is not defined under `{text}`; use synchronous")
            }
            Schedulers::OneAtATime => require!(
                self.serial(),
                "{name} moves one processor a step, which `{text}` does not; use central, round-robin, bounded:K or \
                 worst:central"
            ),
        }
        Ok(())
    }

    /// The most steps that a message takes.
    pub fn longest_delay(&self) -> u32 {
        if let Self::Delay(longest) = *self { longest } else { 1 }
    }

    /// Whether it is an optimal adversary, which only the solver can find.
    pub fn is_worst(&self) -> bool {
        self.chooses().is_some()
    }

    /// Whom it may move, if it is an optimal adversary.
    pub fn chooses(&self) -> Option<Movers> {
        match *self {
            Self::Worst(movers) | Self::Fair(movers) | Self::MaxMean { movers, .. } => Some(movers),
            _ => None,
        }
    }

    /// Refuses one that says whether a ring converges, and not how fast.
    pub fn check_timed(&self) -> Result<()> {
        let Self::Fair(movers) = *self else { return Ok(()) };
        Err(bad!(
            "`{self}` may wait as long as it likes, so it gives no time, and is for `check`; measure under {} or bounded:K",
            Self::Worst(movers)
        ))
    }

    /// Whether it chooses at random: among several enabled processors, or among delays.
    pub fn random(&self) -> bool {
        match self {
            Self::Central | Self::LocallyCentral | Self::Bounded(_) => true,
            Self::Distributed(p) => *p < 1.0,
            Self::Delay(longest) => *longest > 1,
            Self::Synchronous
            | Self::RoundRobin
            | Self::Adversary(_)
            | Self::Written { .. }
            | Self::MaxMean { .. }
            | Self::Worst(_)
            | Self::Fair(_) => false,
        }
    }

    /// Whether it never moves more than one processor in a step.
    pub fn serial(&self) -> bool {
        match *self {
            Self::Written { is_serial, .. } => is_serial,
            Self::Central | Self::RoundRobin | Self::Bounded(_) => true,
            _ => self.chooses() == Some(Movers::One),
        }
    }
}

impl fmt::Display for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Synchronous => f.write_str("synchronous"),
            Self::Central => f.write_str("central"),
            Self::Distributed(p) => write!(f, "distributed:{p}"),
            Self::LocallyCentral => f.write_str("locally-central"),
            Self::RoundRobin => f.write_str("round-robin"),
            Self::Bounded(k) => write!(f, "bounded:{k}"),
            Self::Delay(longest) => write!(f, "delay:{longest}"),
            Self::Adversary(name) => write!(f, "adversary:{name}"),
            Self::Written { name, .. } => f.write_str(name),
            Self::MaxMean { metric, movers } => write!(f, "max-mean-{metric}{}", movers.suffix()),
            Self::Worst(movers) => write!(f, "worst{}", movers.suffix()),
            Self::Fair(movers) => write!(f, "fair{}", movers.suffix()),
        }
    }
}

impl ClaimedBound {
    /// Whether the mean from this start under this scheduler is one that the claim bounds.
    pub fn covers(&self, protocol: &Description, scheduler: &str, start: &str) -> bool {
        let is_same = |own: &String| Scheduler::parse(own, protocol).is_ok_and(|own| own.to_string() == scheduler);
        self.start.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(start))
            && self.scheduler.as_ref().is_none_or(is_same)
    }
}

impl Description {
    /// The narrowest of the claims that bound one mean.
    pub(crate) fn claim_about(&self, metric: &str, scheduler: &str, start: &str) -> Option<&ClaimedBound> {
        let claims = self.claims.iter().filter(|claim| claim.metric == metric && claim.covers(self, scheduler, start));
        claims.max_by_key(|claim| (claim.start.is_some(), claim.scheduler.is_some()))
    }
}

/// What a verdict under the scheduler of this name is about. That of a random one is no theorem on a daemon of its name.
pub fn scheduler_in_words(name: &str) -> String {
    match name {
        "worst" => "every scheduler".into(),
        "worst:central" => "every scheduler that moves one processor a step".into(),
        "worst:synchronous" => "synchronous, with every choice of moves".into(),
        "fair" => "every weakly fair scheduler".into(),
        "fair:central" => "every weakly fair scheduler that moves one processor a step".into(),
        _ if is_called_random(name) => format!("the random scheduler {name}"),
        _ => name.into(),
    }
}

pub fn is_called_random(name: &str) -> bool {
    ["central", "distributed", "locally-central", "bounded"].contains(&name.split(':').next().unwrap_or_default())
        && name != "distributed:1"
}

const WORST: [&str; 3] = ["worst", "worst:central", "worst:synchronous"];
const FOR_MEAN_STEPS: [&str; 3] = ["max-mean-steps", "max-mean-steps:central", "max-mean-steps:synchronous"];

fn renamed<'a>(name: &'a str, from: [&str; 3], to: [&'static str; 3]) -> &'a str {
    from.iter().position(|known| known.eq_ignore_ascii_case(name.trim())).map_or(name, |place| to[place])
}

/// The name of a start or a scheduler in a row that is not about the mean steps.
pub fn not_called_worst(name: &str) -> &str {
    renamed(name, WORST, FOR_MEAN_STEPS)
}

/// The inverse of [`not_called_worst`].
pub fn called_worst(name: &str) -> &str {
    renamed(name, FOR_MEAN_STEPS, WORST)
}

/// The name of a start or a scheduler in a row of sampled values of `metric`.
pub fn name_beside<'a>(metric: &str, name: &'a str) -> &'a str {
    if metric == "steps" { name } else { not_called_worst(name) }
}
