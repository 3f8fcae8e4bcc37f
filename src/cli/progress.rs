//! A progress bar on a terminal, and plain lines in a log.

use super::args::Resources;
use super::{output::tell, program::command_line, signals};
use crate::{Campaign, Progress, text};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Clears the bar when it is dropped.
pub struct Display(ProgressBar);

impl Drop for Display {
    fn drop(&mut self) {
        self.0.finish_and_clear();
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

impl Resources {
    /// Gives a campaign its threads, its memory, a display of its progress, and a way to be interrupted.
    pub fn equip(&self, mut campaign: Campaign) -> (Campaign, Display) {
        campaign.command = command_line();
        if let Some(threads) = self.threads {
            campaign = campaign.threads(threads as usize);
        }
        if let Some(bytes) = self.memory {
            campaign = campaign.memory(bytes);
        }
        let stop = signals::watch(campaign.folder.as_deref());
        let (campaign, mut bar) = (campaign.stop_when(stop), ProgressBar::hidden());
        if self.quiet {
            return (campaign, Display(bar));
        }
        if std::io::stderr().is_terminal() {
            bar = ProgressBar::new(1000)
                .with_style(ProgressStyle::with_template("{bar:30} {msg}").expect("the template is valid"));
        }
        // A log gets a line after a second, then at doubling gaps of up to five minutes.
        let (shown, next) = (bar.clone(), Mutex::new((Instant::now(), Duration::from_secs(1))));
        let observer = move |progress: Progress| {
            if !shown.is_hidden() {
                shown.set_message(describe(progress));
                shown.set_position((1000.0 * progress.fraction) as u64);
                if progress.done == progress.total {
                    shown.finish_and_clear();
                }
            } else if let Ok(mut next) = next.lock()
                && next.0.elapsed() >= next.1
            {
                *next = (Instant::now(), (2 * next.1).min(Duration::from_secs(300)));
                tell(format!("progress: {}", describe(progress)));
            }
        };
        (campaign.on_progress(observer), Display(bar))
    }
}
