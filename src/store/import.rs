//! Means to fit or plot, from a result folder or from a CSV file that a user brings.

use super::sheet::{Line, Sheet};
use super::{Folder, Results};
use crate::error::{Error, Result, bad, require};
use crate::stats::{Bin, Recorder, Z95, student_95};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What the points of one curve share. A name that a file does not give is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    pub protocol: String,
    pub scheduler: String,
    pub start: String,
    pub metric: String,
}

type Interval = (f64, f64);

/// One mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub series: Series,
    pub n: u64,
    pub seed: String,
    /// The number of trials, if it is known.
    pub trials: Option<u64>,
    pub censored: bool,
    pub mean: f64,
    pub se: Option<f64>,
    pub interval: Option<Interval>,
    /// Empty if it is not known.
    pub histogram: Vec<Bin>,
}

/// The mean of one count against time; the series' metric is the count's name.
#[derive(Clone, Debug)]
pub struct Convergence {
    pub series: Series,
    pub n: u64,
    /// The step, the mean and its interval.
    pub points: Vec<(u64, f64, Option<Interval>)>,
}

/// Means by ring size, of any number of protocols, schedulers, starts and metrics.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    pub(crate) observations: Vec<Observation>,
    pub(crate) profiles: Vec<Convergence>,
    pub(crate) warnings: Vec<String>,
}

/// Columns of a file of single trials that are not metrics.
const BOOKKEEPING: [&str; 13] =
    ["", "x", "n", "trial", "run", "rep", "index", "id", "row", "seed", "censored", "converged", "metric"];

impl Dataset {
    /// Reads a result folder, or a CSV file with the columns `n`, `mean` and `se`, or with `n` and a value for each
    /// trial. In the last case `metric` names the column; it is `steps` by default.
    pub fn open(path: impl AsRef<Path>, metric: Option<&str>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_dir() {
            return Self::from_file(path, metric);
        }
        if Folder::open(path)?.has_journal() {
            return Ok(Results::open(path)?.dataset());
        }
        // A published folder may have kept only its tables.
        let mut dataset = Self::from_file(&path.join("summary.csv"), metric)?;
        let beside = |name| Some(path.join(name)).filter(|file| file.exists());
        beside("histogram.csv").map(|file| in_file(&file, |sheet| dataset.add_histograms(sheet))).transpose()?;
        beside("profile.csv").map(|file| in_file(&file, |sheet| dataset.add_profiles(sheet))).transpose()?;
        Ok(dataset)
    }

    /// What the reader should be told: damaged records, and rows that may have been pooled or parted by mistake.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn from_file(path: &Path, metric: Option<&str>) -> Result<Self> {
        let mut warnings = Vec::new();
        let mut observations = in_file(path, |sheet| {
            sheet.focus(&Sheet::column_name(metric.unwrap_or("steps")));
            if sheet.has("mean") { means(sheet, metric) } else { trials(sheet, metric, &mut warnings) }
        })?;
        require!(!observations.is_empty(), "{} has a header but no rows; add some", path.display());
        observations.sort_by(|a, b| (&a.series, a.n, &a.seed).cmp(&(&b.series, b.n, &b.seed)));
        warnings.extend(lookalikes(&observations));
        Ok(Self { observations, warnings, ..Self::default() })
    }

    fn add_profiles(&mut self, sheet: &mut Sheet) -> Result<()> {
        sheet.learn_notation(&["n", "step"], &["mean", "ci_low", "ci_high"])?;
        for line in sheet.lines() {
            let ((series, n, _), step) = (identify(&line, "")?, line.whole("step")?);
            let point = (step, line.number("mean")?, line.optional("ci_low")?.zip(line.optional("ci_high")?));
            match self.profiles.last_mut() {
                Some(last) if step > 0 => last.points.push(point),
                _ => self.profiles.push(Convergence { series, n, points: vec![point] }),
            }
        }
        Ok(())
    }

    fn add_histograms(&mut self, sheet: &mut Sheet) -> Result<()> {
        sheet.learn_notation(&["n", "low", "high", "count"], &[])?;
        let mut bins: BTreeMap<_, Vec<Bin>> = BTreeMap::new();
        for line in sheet.lines() {
            let bin = Bin { low: line.whole("low")?, high: line.whole("high")?, count: line.whole("count")? };
            require!(bin.low <= bin.high, "line {}: low is above high; correct the row", line.number);
            bins.entry(identify(&line, "")?).or_default().push(bin);
        }
        for o in &mut self.observations {
            o.histogram = bins.remove(&(o.series.clone(), o.n, o.seed.clone())).unwrap_or_default();
        }
        Ok(())
    }
}

/// A line for each name that differs from another only in letter case or in the punctuation around it. Such a slip
/// takes a row out of its curve.
fn lookalikes(observations: &[Observation]) -> BTreeSet<String> {
    let (mut spellings, mut lines) = (BTreeMap::new(), BTreeSet::new());
    for Series { protocol, scheduler, start, metric } in observations.iter().map(|o| &o.series) {
        for (column, name) in [("protocol", protocol), ("scheduler", scheduler), ("start", start), ("metric", metric)] {
            let plain = name.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            let first = *spellings.entry((column, plain)).or_insert(name);
            if first != name {
                lines.insert(format!(
                    "{column} `{first}` and `{name}` are kept apart; if they are one, spell them alike"
                ));
            }
        }
    }
    lines
}

/// Runs `read` on the file, and puts the file's name in front of its errors.
fn in_file<T>(path: &Path, read: impl FnOnce(&mut Sheet) -> Result<T>) -> Result<T> {
    let text = crate::text::read(path)?;
    Sheet::parse(&text, "n").and_then(|mut sheet| read(&mut sheet)).map_err(|error| match error {
        Error::Input(message) => bad!("{}: {message}", path.display()),
        other => other,
    })
}

fn identify(line: &Line, metric: &str) -> Result<(Series, u64, String)> {
    let [protocol, scheduler, start, named, seed] =
        ["protocol", "scheduler", "start", "metric", "seed"].map(|column| line.text(column).to_string());
    let series = Series { protocol, scheduler, start, metric: if named.is_empty() { metric.into() } else { named } };
    Ok((series, line.whole("n")?, seed))
}

/// A column of yes and no, or of counts; `None` if it is absent or empty.
fn flag(line: &Line, column: &str) -> Result<Option<bool>> {
    Ok(match line.text(column).to_lowercase().as_str() {
        "" => None,
        "false" | "no" => Some(false),
        "true" | "yes" => Some(true),
        _ => Some(line.whole(column)? > 0),
    })
}

fn censored(line: &Line) -> Result<bool> {
    Ok(flag(line, "censored")? == Some(true) || flag(line, "converged")? == Some(false))
}

fn means(sheet: &mut Sheet, metric: Option<&str>) -> Result<Vec<Observation>> {
    // What `exact` prints has a bound on its error in place of a standard error.
    let exact = sheet.has("states") && sheet.has("error") && !sheet.has("se");
    let (has_se, se_column) = (
        exact || sheet.has("se"),
        if exact {
            "error"
        } else if sheet.has("se") {
            "se"
        } else {
            "sd"
        },
    );
    // pandas calls the number of trials `count`.
    let trials = if sheet.has("trials") || !sheet.has("count") { "trials" } else { "count" };
    require!(
        has_se || (sheet.has("sd") && sheet.has(trials)),
        "there is a column mean, but no se (or sd and trials); add one. The columns are {}",
        sheet.columns()
    );
    sheet.learn_notation(&["n", trials], &["mean", se_column, "ci_low", "ci_high"])?;
    let (mut seen, mut observations) = (BTreeMap::new(), Vec::new());
    for line in sheet.lines() {
        let (series, n, seed) = identify(&line, metric.unwrap_or("steps"))?;
        if let Some(first) = seen.insert((series.clone(), n, seed.clone()), line.number) {
            return Err(bad!(
                "line {}: n = {n} is in line {first} too; remove one, or tell them apart by a column protocol, \
                 scheduler, start, metric or seed",
                line.number
            ));
        }
        let (mean, se) = (line.number("mean")?, line.optional(se_column)?);
        let se =
            if has_se { se } else { se.zip(Some(line.whole(trials)?)).map(|(sd, count)| sd / (count as f64).sqrt()) };
        let se = se.filter(|se| se.is_finite());
        let normal = se.map(|se| ((mean - Z95 * se).max(0.0), mean + Z95 * se));
        let interval = line.optional("ci_low").unwrap_or(None).zip(line.optional("ci_high").unwrap_or(None)).or(normal);
        observations.push(Observation {
            series,
            n,
            seed,
            trials: line.whole(trials).ok(),
            censored: censored(&line)?,
            mean,
            se,
            interval,
            histogram: vec![],
        });
    }
    Ok(observations)
}

fn trials(sheet: &mut Sheet, metric: Option<&str>, warnings: &mut Vec<String>) -> Result<Vec<Observation>> {
    let labels = ["protocol", "scheduler", "start"];
    let others: Vec<String> =
        sheet.names().filter(|name| !BOOKKEEPING.contains(name) && !labels.contains(name)).map(Into::into).collect();
    let wanted = Sheet::column_name(metric.unwrap_or("steps"));
    let column = match &others[..] {
        _ if others.contains(&wanted) => wanted,
        _ if sheet.has("value") && (metric.is_none() || sheet.has("metric")) => "value".into(),
        [only] if metric.is_none() && !["se", "sd", "trials", "count"].contains(&only.as_str()) => only.clone(),
        _ => {
            return Err(bad!(
                "there is no column mean or {wanted}; give n, mean and se, or name the column of each trial's value \
                 with --metric. The columns are {}",
                sheet.columns()
            ));
        }
    };
    require!(
        !sheet.has("se") && !sheet.has("sd"),
        "with se or sd the rows look like means, but there is no column mean; rename `{column}` to mean"
    );
    if let Some(weight) = others.iter().find(|name| ["count", "freq", "frequency", "weight"].contains(&name.as_str())) {
        return Err(bad!(
            "with a column {weight} the rows look like a histogram; give a row for each trial, or remove that column"
        ));
    }
    // In ringlab's own trials.csv, a protocol leaves the other protocols' metrics empty.
    let own = ["protocol", "trial", "censored"].iter().all(|name| sheet.has(name));
    let used = |line: &Line| !(own && line.text(&column).is_empty());
    for other in others.iter().filter(|name| **name != column) {
        let kinds: BTreeSet<_> = sheet.lines().filter(used).map(|line| line.text(other).to_string()).collect();
        if (2..=sheet.lines().count() / 4).contains(&kinds.len())
            && (kinds.len() <= 4 || kinds.iter().any(|kind| kind.starts_with(char::is_alphabetic)))
        {
            warnings.push(format!("rows that differ in `{other}` are pooled; to fit them apart, rename that column to protocol, scheduler or start"));
        }
    }
    sheet.learn_notation(&["n"], &[&column])?;
    let mut groups: BTreeMap<_, (Vec<f64>, bool)> = BTreeMap::new();
    for line in sheet.lines().filter(used) {
        // A simulator may give each trial a seed of its own.
        let (series, n, _) = identify(&line, &column)?;
        let group = groups.entry((series, n)).or_default();
        group.0.push(line.number(&column)?);
        group.1 |= censored(&line)?;
    }
    Ok(groups.into_iter().map(|((series, n), (values, censored))| summarize(series, n, values, censored)).collect())
}

fn summarize(series: Series, n: u64, mut values: Vec<f64>, censored: bool) -> Observation {
    // Sorted, so that the order of the rows cannot change the last digit.
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let se = (count > 1.0)
        .then(|| (values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt());
    let interval =
        se.map(|se| se * student_95(values.len() as u64 - 1)).map(|half| ((mean - half).max(0.0), mean + half));
    let mut histogram = Vec::new();
    if values.iter().all(|&value| value.fract() == 0.0 && value < 1e19) {
        let mut recorder = Recorder::default();
        values.iter().for_each(|&value| recorder.record(0, value as u64));
        histogram = recorder.finish().histogram();
    }
    Observation {
        series,
        n,
        seed: String::new(),
        trials: Some(values.len() as u64),
        censored,
        mean,
        se,
        interval,
        histogram,
    }
}
