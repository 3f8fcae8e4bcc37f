//! What there is to choose from.

use crate::builtin::{Catalog, ENGINES};
use crate::protocol::{Choice, Schedulers};
use crate::store::{Table, row};
use crate::{scheduler, text};

impl Catalog {
    /// The table that `ringlab list` prints: the protocols with all that they have, the schedulers and the engines.
    pub fn table(&self) -> Table {
        let mut rows = Vec::new();
        for protocol in self.protocols() {
            let under = match protocol.schedulers {
                Schedulers::Any => "any scheduler",
                Schedulers::Synchronous => "synchronous only",
                Schedulers::OneAtATime => "one mover a step",
            };
            let name = &protocol.name;
            rows.push(row!["protocol", "", name, format!("{}; n >= {}; {under}", protocol.summary, protocol.smallest)]);
            rows.push(row!["metrics", name, "", text::listed(&protocol.metrics)]);
            let mut add = |kind: &str, prefix: &str, choices: &[Choice]| {
                rows.extend(
                    choices.iter().map(|choice| row![kind, name, format!("{prefix}{}", choice.name), &choice.help]),
                );
            };
            add("parameter", "", &protocol.parameters);
            add("start", "", &protocol.all_starts());
            add("scheduler", "adversary:", &protocol.adversaries);
        }
        rows.extend(scheduler::FORMS.iter().map(|(name, help)| row!["scheduler", "", *name, *help]));
        rows.extend(ENGINES.map(|(engine, help)| row!["engine", "", engine.to_string(), help]));
        Table::new("kind,protocol,name,description", rows)
    }
}
