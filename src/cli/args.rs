//! The flags of each command, with their help.

use crate::claims::Effort;
use crate::{Catalog, Curve, Dataset, Engine, Law, Measure, Plan, Reading, Threshold, Variation, text};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Latex,
    Markdown,
}

#[derive(Args, Clone, Copy)]
pub struct Printing {
    /// The form of the results on stdout
    #[arg(long, value_enum, default_value = "table")]
    pub format: Format,
}

#[derive(Args)]
pub struct Memory {
    /// What may be used, such as 4G; fewer trials run at once if need be [default: what is free]
    #[arg(long = "memory", value_name = "BYTES", value_parser = memory)]
    pub bytes: Option<u64>,
}

#[derive(Args)]
pub struct Resources {
    /// [default: every core that the process may use]
    #[arg(long, value_name = "K", value_parser = text::count)]
    pub threads: Option<u64>,
    #[command(flatten)]
    pub memory: Memory,
    /// Show no progress
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Args)]
pub struct Verify {
    /// A ring file or a protocol of `ringlab list`, with any parameters [default: the two papers]
    pub protocol: Option<String>,
    /// Its starts; with one, only what that reaches is checked [default: random, and the first two of its own]
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "protocol")]
    pub start: Vec<String>,
    /// Its schedulers [default: check under all, and measure under synchronous and central]
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "protocol")]
    pub scheduler: Vec<String>,
    /// The result folder [default: ringlab-results/EFFORT, or one there for the protocol's rules]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// quick takes about a minute on two cores, full about thirty
    #[arg(long, default_value = "quick", value_parser = PossibleValuesParser::new(["quick", "full"])
        .map(|name| if name == "full" { Effort::Full } else { Effort::Quick }))]
    pub effort: Effort,
    /// Instead, plan the protocol's trials for about so much processor time
    #[arg(long, value_name = "S", requires = "protocol", conflicts_with = "effort", value_parser = text::count)]
    pub seconds: Option<u64>,
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Check {
    /// A ring file or a protocol of `ringlab list`, with any parameters
    pub protocol: String,
    /// Ring sizes, such as 3..6 [default: the smallest, for a few seconds]
    #[arg(short = 'n', long = "sizes", value_name = "SIZES")]
    pub sizes: Option<String>,
    /// Schedulers, separated by commas [default: the worst that the protocol admits, which stands for them all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub scheduler: Vec<String>,
    /// Only the configurations that this start can reach [default: all]
    #[arg(long)]
    pub start: Option<String>,
    /// Where the start files of failures go
    #[arg(short, long, value_name = "DIR", default_value = "ringlab-results/check")]
    pub output: PathBuf,
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct List {
    /// Only this ring file or protocol
    pub protocol: Option<String>,
    #[command(flatten)]
    pub printing: Printing,
}

/// The experiments of a command.
#[derive(Args)]
pub struct Sweep {
    /// Ring files or protocols of `ringlab list`, with any parameters, separated by commas: mine.ring,herman:p=0.3
    pub protocol: String,
    /// Ring sizes: 64, 15,63,255, 3..9, 3..21:2, 10..1e6:x10, 2^4..2^20, or odd ones with 2^4..2^10:odd
    #[arg(short = 'n', long = "sizes", value_name = "SIZES")]
    pub sizes: String,
    /// Starts, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "random")]
    pub start: Vec<String>,
    /// Schedulers, separated by commas [default: synchronous, or central if the protocol needs it]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub scheduler: Vec<String>,
    /// Put each value in place of {NAME} in the protocol, start, scheduler or faults, or else give it to the protocol's parameter:
    /// p=0.1..0.9:0.1, k=1..64:x2, form=bit,pass
    #[arg(long, value_name = "NAME=LIST")]
    pub vary: Vec<Variation>,
}

const MEASURES: [(&str, Measure); 3] =
    [("stabilization", Measure::Stabilization), ("service", Measure::Service), ("availability", Measure::Availability)];

/// What else decides a trial.
#[derive(Args)]
pub struct Chance {
    /// Equal seeds give equal trials, on any machine
    #[arg(long, value_name = "S", default_value = "0", value_parser = text::count)]
    pub seed: u64,
    /// service: the steps that the token needs for one and for n circulations, once the ring is legitimate. availability: the
    /// steps of a window after which it is legitimate, while faults keep coming
    #[arg(long, default_value = "stabilization", value_parser = PossibleValuesParser::new(MEASURES.map(|(name, _)| name))
        .map(|name| MEASURES.iter().find(|(known, _)| *known == name).map_or(Measure::default(), |&(_, measure)| measure)))]
    pub measure: Measure,
    /// The faults of availability, such as corrupt:0.01,loss:1e-4; several rates of one kind are a sweep
    #[arg(long, value_name = "LIST")]
    pub faults: Vec<String>,
    /// The steps of a trial of availability
    #[arg(long, value_name = "W", value_parser = text::count)]
    pub window: Option<u64>,
    /// Censor trials of more steps [default: far beyond any that converges]
    #[arg(long, value_name = "N", value_parser = text::count)]
    pub max_steps: Option<u64>,
}

impl Chance {
    pub fn apply(&self, plan: Plan) -> Plan {
        let plan = plan.seed(self.seed).measure(self.measure).faults(&self.faults);
        let plan = if let Some(steps) = self.window { plan.window(steps) } else { plan };
        if let Some(limit) = self.max_steps { plan.max_steps(limit) } else { plan }
    }
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub sweep: Sweep,
    /// Trials of each experiment, up to 1e15
    #[arg(long, value_name = "N", default_value = "1000", value_parser = text::count)]
    pub trials: u64,
    /// Instead, run until the 95% interval of the steps is within this share of their mean: 1% or 0.01
    #[arg(long, value_name = "SHARE", conflicts_with = "trials", value_parser = share)]
    pub precision: Option<f64>,
    #[command(flatten)]
    pub chance: Chance,
    /// An engine of `ringlab list`; it changes only the speed
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub engine: Engine,
    /// Keep the results in a folder; the same command again runs only what is missing
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Also write every trial to DIR/trials.csv
    #[arg(long)]
    pub raw: bool,
    /// Also measure the mean counts against time, for DIR/profile.csv; without -o, print them
    #[arg(long)]
    pub profile: bool,
    /// Run only share I of K, numbered from 0
    #[arg(long, value_name = "I/K", value_parser = shard)]
    pub shard: Option<(u64, u64)>,
    /// Keep the shard in DIR/shards/I, and read nothing else; `merge DIR -o DIR` gathers them
    #[arg(long, requires = "shard", requires = "output")]
    pub apart: bool,
    /// Run nothing; make the folders of K shards that are to run --apart, and give each the trials that it need not run again
    #[arg(long, value_name = "K", requires = "output", conflicts_with_all = ["shard", "dry_run", "slurm"], value_parser = text::count)]
    pub deal: Option<u64>,
    /// Run nothing; print a script that submits K shards to Slurm and merges them
    #[arg(long, value_name = "K", requires = "output", conflicts_with_all = ["shard", "dry_run"], value_parser = text::count)]
    pub slurm: Option<u64>,
    /// Run only a short pilot; print the experiments, their engines, time, memory and the trials that a precision needs
    #[arg(long)]
    pub dry_run: bool,
    /// Print the probability of exceeding each of these steps, or multiples of the mean such as 10x; with --format, in place of
    /// the summary
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub tail: Vec<Threshold>,
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    pub sweep: Sweep,
    /// The second protocol. Without one, give two starts, two schedulers or two values of --vary
    pub other: Option<String>,
    /// Trials of each experiment
    #[arg(long, value_name = "N", default_value = "10000", value_parser = text::count)]
    pub trials: u64,
    /// [default: steps]
    #[arg(long, value_name = "NAME")]
    pub metric: Option<String>,
    #[command(flatten)]
    pub chance: Chance,
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Rare {
    #[command(flatten)]
    pub sweep: Sweep,
    /// Numbers of steps, or multiples of the mean such as 10x, separated by commas
    #[arg(long, visible_alias = "tail", value_name = "LIST", required = true, value_delimiter = ',')]
    pub steps: Vec<Threshold>,
    /// The trials of a replica; four times as many halve the interval [default: 500 to 16000, by the ring]
    #[arg(long, value_name = "N", value_parser = text::count)]
    pub population: Option<u64>,
    /// Independent populations, whose spread gives the interval [default: 20]
    #[arg(long, value_name = "K", value_parser = text::count)]
    pub replicas: Option<u64>,
    /// Equal seeds give equal trials, on any machine
    #[arg(long, value_name = "S", default_value = "0", value_parser = text::count)]
    pub seed: u64,
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Exact {
    #[command(flatten)]
    pub sweep: Sweep,
    /// Instead of the means, the probability of exceeding each of these steps, or multiples of the mean such as 10x
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub tail: Vec<Threshold>,
    /// Instead, the probability of every number of steps, until less than 1e-15 is left
    #[arg(long, conflicts_with = "tail")]
    pub distribution: bool,
    /// Also draw the mean steps against the varied value, with the least marked
    #[arg(long, value_name = "FILE.svg", requires = "vary", conflicts_with_all = ["tail", "distribution"])]
    pub plot: Option<PathBuf>,
    /// Replace FILE.svg if it exists
    #[arg(long, requires = "plot")]
    pub force: bool,
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub printing: Printing,
}

/// One ring under one scheduler.
#[derive(Args)]
pub struct Single {
    /// A ring file or a protocol of `ringlab list`, with any parameters
    pub protocol: String,
    /// The size of the ring
    #[arg(short, value_parser = text::count)]
    pub n: u64,
    /// [default: synchronous, or central if the protocol needs it]
    #[arg(long)]
    pub scheduler: Option<String>,
    #[command(flatten)]
    pub chance: Chance,
}

impl Single {
    pub fn plan(&self) -> Plan {
        self.chance.apply(Plan::new(&self.protocol, [self.n]).schedulers(&self.scheduler))
    }
}

#[derive(Args)]
pub struct Trace {
    #[command(flatten)]
    pub single: Single,
    /// The start
    #[arg(long, default_value = "random")]
    pub start: String,
    /// The trial's number, such as a row's max_trial
    #[arg(long, value_name = "I", default_value = "0", value_parser = text::count)]
    pub trial: u64,
    /// Show so many steps [default: the whole trial and a little more; 10n of one that never ends]
    #[arg(long, value_name = "N", value_parser = text::count)]
    pub steps: Option<u64>,
    /// A diagram, or the counts over time
    #[arg(short, long, value_name = "FILE.png|svg|csv")]
    pub output: Option<PathBuf>,
    /// Draw in a frame that moves with the Marks, or else the tokens, so that their wandering shows
    #[arg(long, requires = "output")]
    pub follow: bool,
    /// Colour each processor by its value of this variable of a ring file
    #[arg(long, visible_alias = "color", value_name = "VARIABLE", requires = "output")]
    pub colour: Option<String>,
    /// Write the trial's first configuration, as --start file: reads it
    #[arg(long, value_name = "FILE")]
    pub save_start: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub memory: Memory,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    pub data: Data,
    /// Where to write report.html and figures/ [default: DIR, or FILE-report]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Worst {
    #[command(flatten)]
    pub single: Single,
    /// Write the configuration here, as --start file: reads it
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace FILE if it exists
    #[arg(long)]
    pub force: bool,
    /// How long to take; up to a third of it measures what was found
    #[arg(long, value_name = "S", default_value = "30", value_parser = text::count)]
    pub seconds: u64,
    /// Instead, search with so many trials, which makes the search repeatable
    #[arg(long, value_name = "TRIALS", conflicts_with = "seconds", value_parser = text::count)]
    pub budget: Option<u64>,
    /// Begin from random configurations alone, and not from the named starts too
    #[arg(long)]
    pub random_only: bool,
    /// Fresh trials that measure what was found [default: as many as ±0.5% takes, or as the time allows]
    #[arg(long, value_name = "N", value_parser = text::count)]
    pub trials: Option<u64>,
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub printing: Printing,
}

/// Means to be fitted.
#[derive(Args)]
pub struct Data {
    /// A result folder, or a CSV file with a column of sizes and one of means or of single values
    #[arg(value_name = "DIR|FILE.csv")]
    pub path: PathBuf,
    /// A bound to test, such as 'n log n' or 'O(N^3)' [default: the protocol's own]
    #[arg(long, value_name = "LAW")]
    pub claim: Option<Law>,
    /// The metric, or the column of the values [default: steps]
    #[arg(long, value_name = "NAME")]
    pub metric: Option<String>,
    /// The column of the sizes [default: n]
    #[arg(long, value_name = "COLUMN")]
    pub size: Option<String>,
    /// Columns whose values split the file into curves
    #[arg(long, value_name = "COLUMNS")]
    pub by: Vec<String>,
    /// The file's encoding, such as latin1 or utf-16le, unless it has a byte-order mark [default: utf-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    #[command(flatten)]
    pub memory: Memory,
}

impl Data {
    /// The data, and the fit of each of their curves.
    pub fn fit(&self, catalog: &Catalog) -> crate::Result<(Dataset, Vec<Curve>)> {
        let mut reading = self.by.iter().fold(Reading::new(), Reading::by);
        if let Some(name) = &self.metric {
            reading = reading.metric(name);
        }
        if let Some(column) = &self.size {
            reading = reading.size(column);
        }
        if let Some(label) = &self.encoding {
            reading = reading.encoding(label);
        }
        if let Some(bytes) = self.memory.bytes {
            reading = reading.memory(bytes);
        }
        let dataset = reading.open(&self.path)?;
        let curves = dataset.fit_with(catalog, self.metric.as_deref(), self.claim)?;
        Ok((dataset, curves))
    }
}

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    pub data: Data,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Tail {
    /// A result folder
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Numbers of steps, or multiples of the mean such as 10x, separated by commas
    #[arg(long, value_name = "LIST", required = true, value_delimiter = ',')]
    pub steps: Vec<Threshold>,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Merge {
    /// Result folders
    #[arg(value_name = "DIR", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The folder that gets them all; it may be new, or one of them
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// End with status 1 if any run that the folders know of lacks trials
    #[arg(long)]
    pub complete: bool,
    #[command(flatten)]
    pub printing: Printing,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    number.trim().parse::<f64>().map(|number| number / whole).map_err(|_| "write it like 1% or 0.01")
}

fn shard(text: &str) -> crate::Result<(u64, u64)> {
    let (index, count) =
        text.split_once('/').ok_or_else(|| crate::error::bad!("write it like 0/8, the first of eight"))?;
    Ok((text::count(index)?, text::count(count)?))
}

fn memory(text: &str) -> Result<u64, &'static str> {
    let upper = text.trim().to_uppercase();
    let number = upper.trim_end_matches(['B', 'I']);
    let power = ["K", "M", "G", "T"].iter().position(|unit| number.ends_with(unit)).map_or(0, |place| place + 1);
    let value = number[..number.len() - power.min(1)].trim().parse::<f64>().ok().filter(|&value| value > 0.0);
    let base: f64 = if upper.ends_with("IB") { 1024.0 } else { 1000.0 };
    value.map(|value| (value * base.powi(power as i32)) as u64).ok_or("write it like 500M or 4G")
}
