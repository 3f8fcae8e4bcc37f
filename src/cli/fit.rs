//! `fit`.

use super::args;
use super::output::{warn, wrapped};
use crate::campaign::fits_table;
use crate::{Catalog, Curve, Dataset, Result, Verdict, text};

pub fn fit(args: args::Fit, catalog: &Catalog) -> Result<()> {
    let args::Data { path, claim, metric } = &args.data;
    let dataset = Dataset::open(path, metric.as_deref())?;
    let curves = dataset.fit_with(catalog, metric.as_deref(), *claim)?;
    warn(dataset.warnings());
    let left_out = |curve: &Curve| {
        curve.observations.iter().any(|o| o.censored).then(|| format!("{}: {}", curve.title(), curve.fit.notes[0]))
    };
    if args.printing.format != args::Format::Table {
        warn(&curves.iter().filter_map(left_out).collect::<Vec<_>>());
    }
    args.printing.print(&fits_table(&curves), || curves.iter().map(describe).collect::<Vec<_>>().join("\n"))
}

fn describe(curve: &Curve) -> String {
    let (fit, mut text) = (&curve.fit, format!("{}\n", curve.title()));
    let mut line = |label: &str, value: String| {
        text += &wrapped(&value, &" ".repeat(19)).replacen(&" ".repeat(19), &format!("  {label:16} "), 1);
    };
    if let (Some(formula), [first, .., last]) = (fit.formula(), &fit.points[..]) {
        let (low, high) = (text::grouped(first.n), text::grouped(last.n));
        line(
            &curve.metric,
            format!("{formula} + lower-order terms, over {} sizes from {low} to {high}", fit.points.len()),
        );
    }
    if let Some(exponent) = fit.exponent {
        line(
            "free exponent",
            format!(
                "{exponent}{}",
                if fit.law.is_some_and(|law| law.logs > 0) { ", beside the logarithm" } else { "" }
            ),
        );
    }
    if !fit.local_exponents.is_empty() {
        line(
            "local exponents",
            fit.local_exponents.iter().map(|(.., slope)| format!("{:.2}", slope.value)).collect::<Vec<_>>().join(" "),
        );
    }
    if let Some((claim, verdict)) = fit.claim.zip(fit.verdict) {
        let meaning = match verdict {
            Verdict::Tight => "the data are consistent with the bound, and with no slower law",
            Verdict::Loose => "the data are consistent with the bound, and grow more slowly",
            Verdict::Exceeded => "over these sizes the means grow faster than the bound",
            _ => "the data do not decide",
        };
        line(&format!("O({claim})"), format!("{verdict}: {meaning}"));
    }
    fit.notes.iter().for_each(|note| line("note", note.clone()));
    text
}
