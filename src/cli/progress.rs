//! A progress bar on a terminal, and plain lines in a log.

use super::args::Resources;
use super::{output::tell, program::command_line, signals};
use crate::campaign::pool;
use crate::exact::{Options, Stage};
use crate::{Campaign, Plan, Progress, Result, text};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Clears the bar when it is dropped.
pub struct Display(Gauge);

impl Drop for Display {
    fn drop(&mut self) {
        self.0.bar.finish_and_clear();
    }
}

#[derive(Clone)]
struct Gauge {
    bar: ProgressBar,
    /// When a log last got a line, and how long it is to wait for the next; none if nothing is to be shown.
    log: Option<Arc<Mutex<(Instant, Duration)>>>,
}

impl Display {
    pub fn new(quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {msg}").expect("the template is valid");
        let has_bar = !quiet && std::io::stderr().is_terminal();
        let bar = if has_bar { ProgressBar::new(1000).with_style(style) } else { ProgressBar::hidden() };
        Self(Gauge { bar, log: (!quiet).then(|| Arc::new(Mutex::new((Instant::now(), Duration::from_secs(1))))) })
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

impl Gauge {
    /// A log gets a line after a second, then at doubling gaps of up to five minutes.
    fn show(&self, fraction: f64, words: impl Fn() -> String) {
        if !self.bar.is_hidden() {
            self.bar.set_message(words());
            self.bar.set_position((1000.0 * fraction) as u64);
        } else if let Some(Ok(mut next)) = self.log.as_deref().map(Mutex::lock)
            && next.0.elapsed() >= next.1
        {
            *next = (Instant::now(), (2 * next.1).min(Duration::from_secs(300)));
            tell(format!("progress: {}", words()));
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
        let solved = pool(self.resources()?.0)?.install(|| self.plans.iter().map(|plan| each(plan, options)).collect());
        display.0.bar.finish_and_clear();
        solved
    }
}

impl Resources {
    /// Gives a campaign its threads, its memory, a display of its progress, and a way to be interrupted.
    pub fn equip(&self, mut campaign: Campaign) -> (Campaign, Display) {
        campaign.command = command_line();
        if let Some(threads) = self.threads {
            campaign = campaign.threads(threads as usize);
        }
        if let Some(bytes) = self.memory.bytes {
            campaign = campaign.memory(bytes);
        }
        let stop = signals::watch(campaign.folder.as_deref());
        let (campaign, display) = (campaign.stop_when(stop), Display::new(self.quiet));
        if self.quiet {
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
