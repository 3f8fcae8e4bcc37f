//! A progress bar on a terminal, plain lines in a log, and events for a program.

use super::caller::{Caller, Event};
use super::flags::Resources;
use crate::base::error::Result;
use crate::base::text;
use crate::campaign::{Campaign, Plan, Progress};
use crate::exact::{Options, Stage};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Clears the bar when it is dropped.
pub struct Display(ProgressDisplay);

impl Drop for Display {
    fn drop(&mut self) {
        self.0.bar.finish_and_clear();
    }
}

/// Quick work shows nothing but a bar.
const FIRST_LINE: Duration = Duration::from_secs(1);

/// A log gets lines at doubling gaps of up to the first, and a program at gaps of the second.
const LONGEST_GAP: Duration = Duration::from_secs(300);
const PROGRAMS_GAP: Duration = Duration::from_millis(300);

#[derive(Clone)]
struct ProgressDisplay {
    bar: ProgressBar,
    caller: Caller,
    /// When the last line was given, and how long to wait for the next; none if nothing is to be shown.
    log: Option<Arc<Mutex<(Instant, Duration)>>>,
}

impl Display {
    fn new(caller: &Caller, quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {msg}").expect("the template is valid");
        let has_bar = !quiet && caller.is_a_person() && std::io::stderr().is_terminal();
        let bar = if has_bar { ProgressBar::new(1000).with_style(style) } else { ProgressBar::hidden() };
        let log = (!quiet).then(|| Arc::new(Mutex::new((Instant::now(), FIRST_LINE))));
        Self(ProgressDisplay { bar, caller: caller.clone(), log })
    }

    /// Shows how far a search has come, and the largest ring so far with its value.
    pub fn show_search(&self, fraction: f64, best: Option<(usize, f64)>) {
        let so_far =
            || best.map_or_else(String::new, |(n, value)| format!("; {} at n = {n}", text::grouped(value as u64)));
        self.0.show(fraction, || format!("{:.0}% searched{}", 100.0 * fraction, so_far()));
    }

    fn show_stage(&self, stage: Stage) {
        let (verb, done, states) = match stage {
            Stage::Listing { done, states } => ("listed", done, states),
            Stage::Solving { done, states } => ("solved", done, states),
        };
        let words = || format!("{} of {} states {verb}", text::grouped(done as u64), text::grouped(states as u64));
        self.0.show(done as f64 / states as f64, words);
    }
}

impl ProgressDisplay {
    fn show(&self, fraction: f64, words: impl Fn() -> String) {
        if !self.bar.is_hidden() {
            self.bar.set_message(words());
            self.bar.set_position((1000.0 * fraction) as u64);
        } else if let Some(Ok(mut next)) = self.log.as_deref().map(Mutex::lock)
            && next.0.elapsed() >= next.1
        {
            let gap = if self.caller.is_a_person() { LONGEST_GAP.min(2 * next.1) } else { PROGRAMS_GAP };
            *next = (Instant::now(), gap);
            self.caller.send(Event::Progress(words()));
        }
    }
}

fn describe(progress: Progress) -> String {
    let left = progress
        .left
        .map_or_else(String::new, |left| format!(", about {} left", text::duration(left.as_secs_f64().max(1.0))));
    format!(
        "{:.0}%, {} of {} trials{left}",
        100.0 * progress.fraction,
        text::grouped(progress.done),
        text::grouped(progress.total)
    )
}

impl Campaign {
    /// What `each` gives for each plan, on the campaign's threads and within its limits.
    pub(super) fn solve_each<T: Send>(
        &self,
        display: &Display,
        each: impl Fn(&Plan, Options) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let observer = |stage| display.show_stage(stage);
        let options = Options { limits: self.limits(), observer: Some(&observer), ..Options::default() };
        let solved = self.limits().on_threads(|| self.plans.iter().map(|plan| each(plan, options)).collect());
        display.0.bar.finish_and_clear();
        solved
    }
}

impl Caller {
    /// Gives a campaign its threads, its memory, a display of its progress, and a way to be interrupted.
    pub fn equip(&self, resources: &Resources, mut campaign: Campaign) -> (Campaign, Display) {
        campaign.command = self.command_line();
        if let Some(threads) = resources.threads {
            campaign = campaign.threads(threads as usize);
        }
        if let Some(bytes) = resources.memory.bytes {
            campaign = campaign.memory(bytes);
        }
        match &campaign.folder {
            Some(folder) => self.advise_to_resume(folder),
            None => self.advise("nothing was saved"),
        }
        let (campaign, display) = (campaign.stop_when(self.stop.clone()), Display::new(self, resources.quiet));
        if resources.quiet {
            return (campaign, display);
        }
        let gauge = display.0.clone();
        let observer = move |progress: Progress| {
            gauge.show(progress.fraction, || describe(progress));
            if progress.done == progress.total {
                gauge.bar.finish_and_clear();
            }
        };
        (campaign.on_progress(observer), display)
    }
}
