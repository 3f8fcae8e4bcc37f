//! The report: one self-contained HTML page, and each of its figures as a file.

use super::availability::{self, Exposed};
use super::distributions::distributions;
use super::figures::{self, Figure};
use super::markup::{SIGNATURE, escape};
use super::plot::MOST_SERIES;
use super::sections::Section;
use super::{files, findings};
use crate::Result;
use crate::experiment::LEGITIMATE_STEPS;
use crate::store::{Cell, Convergence, Table, row};
use crate::{Catalog, Curve, Dataset, text};
use std::path::{Path, PathBuf};

const STYLE: &str = "
body { font: 16px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 1160px; margin: 0 auto; padding: 0 14px 40px; }
h1, h2, figcaption, p, td { overflow-wrap: break-word; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc; break-after: avoid; }
nav a { margin-right: 1em; display: inline-block; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 440px), 1fr)); gap: 22px; }
figure { margin: 0; break-inside: avoid; }
svg { width: 100%; height: auto; }
figcaption, small { font-size: 14px; color: #555; }
table { border-collapse: collapse; font-size: 14px; width: 100%; margin: 1em 0; }
th, td { text-align: left; vertical-align: top; padding: 4px 10px 4px 0; border-bottom: 1px solid #e4e4e4; }
tr { break-inside: avoid; }
.fails, .exceeded { font-weight: bold; color: #b34700; }
.tight, .loose { font-weight: bold; color: #0064a0; }
@media screen and (max-width: 700px) {
  thead { display: none; }
  tr { display: block; padding: 6px 0; border-bottom: 1px solid #ccc; }
  td { display: block; border: 0; padding: 0; overflow-wrap: anywhere; }
  td:empty { display: none; }
  td::before { content: attr(data-name) ': '; color: #666; font-weight: normal; }
}
@media print { body { font-size: 11px; } table, figcaption { font-size: 9px; } nav { display: none; } .figures { grid-template-columns: 1fr 1fr; } }
";

/// One self-contained HTML page of fits and figures, as `ringlab report` writes it.
pub struct Report<'a> {
    name: &'a str,
    dataset: &'a Dataset,
    curves: &'a [Curve],
    tables: Vec<(&'a str, Table)>,
    /// The protocols whose small rings may be solved.
    catalog: Option<Catalog>,
}

impl<'a> Report<'a> {
    /// `name` says where the data came from, and `curves` are their fits.
    pub fn new(name: &'a str, dataset: &'a Dataset, curves: &'a [Curve]) -> Self {
        Self { name, dataset, curves, tables: Vec::new(), catalog: None }
    }

    /// Draws the exact distributions over the sampled ones, where the protocols of `catalog` or of the data are solved in a moment.
    pub fn solving(self, catalog: &Catalog) -> Result<Self> {
        Ok(Self { catalog: Some(self.dataset.catalog(catalog)?), ..self })
    }

    /// Adds a table at the end.
    pub fn table(mut self, heading: &'a str, table: Table) -> Self {
        self.tables.push((heading, table));
        self
    }

    /// Writes `report.html` and `figures/` in `folder`, and gives the page's path. It replaces only an earlier report.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        let (html, figures) = self.page();
        files::write(folder.as_ref(), html, figures)
    }
}

fn table(table: &Table) -> String {
    let text = |cell: &Cell| if let Cell::Text(text) = cell { text.clone() } else { cell.csv() };
    let used = |k: &usize| table.rows.iter().any(|row| !text(&row[*k]).is_empty());
    let columns: Vec<_> =
        (0..table.columns.len()).filter(used).map(|k| (k, escape(&table.columns[k].replace('_', " ")))).collect();
    let line = |row: &Vec<Cell>| {
        let cell = |(k, name): &(usize, String)| {
            let text = escape(&text(&row[*k]));
            format!("<td data-name=\"{name}\" class=\"{}\">{text}</td>", if name == "verdict" { &text } else { "" })
        };
        format!("<tr>{}</tr>\n", columns.iter().map(cell).collect::<String>())
    };
    let head: String = columns.iter().map(|(_, name)| format!("<th>{name}</th>")).collect();
    format!(
        "<table><thead><tr>{head}</tr></thead><tbody>\n{}</tbody></table>\n",
        table.rows.iter().map(line).collect::<String>()
    )
}

fn fits(curves: &[Curve]) -> Table {
    let has_several_protocols = curves.iter().any(|curve| curve.protocol != curves[0].protocol);
    let cells = |Curve { protocol, scheduler, start, group, class, fit, observations, .. }: &Curve| {
        let mut sizes: Vec<_> =
            [observations.first(), observations.last()].iter().flatten().map(|o| text::grouped(o.n)).collect();
        sizes.dedup();
        let [exponent, claim, verdict] = [
            fit.exponent.map(|e| e.to_string()),
            fit.claim.map(|c| format!("O({c})")),
            fit.verdict.map(|v| v.to_string()),
        ];
        row![
            has_several_protocols.then_some(protocol),
            scheduler,
            start,
            group,
            class,
            sizes.join(" to "),
            fit.headline(),
            exponent,
            claim,
            verdict,
            sentences(&fit.notes)
        ]
    };
    Table::new(
        "protocol,scheduler,start,group,class,n,fitted law,free exponent,claim,verdict,notes",
        curves.iter().map(cells),
    )
}

/// The page under construction, and the files of its figures.
#[derive(Default)]
struct Page {
    body: String,
    headings: Vec<String>,
    findings: Vec<String>,
    files: Vec<(String, String)>,
}

impl Page {
    fn heading(&mut self, text: &str) {
        self.body += &format!("<h2 id=\"part{}\">{}</h2>\n", self.headings.len(), escape(text));
        self.headings.push(escape(text));
    }

    /// A name that any file system takes, and that no figure has yet.
    fn file_name(&self, subject: &str, kind: &str) -> String {
        const LONGEST: usize = 80;
        let words = subject.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = words.flat_map(|word| word.chars().chain(['-'])).take(LONGEST).collect();
        let stem = stem.to_lowercase() + kind;
        let mut names = (1..).map(|k| if k == 1 { format!("{stem}.svg") } else { format!("{stem}-{k}.svg") });
        names.find(|name| self.files.iter().all(|(taken, _)| taken != name)).unwrap_or_default()
    }

    /// The fits and the figures of one section.
    fn growth(&mut self, section: &Section, profiles: &[Convergence], catalog: Option<&Catalog>) {
        let (protocol, metric, curves) = (&section.protocol, &section.curves[0].metric, section.shown_curves());
        let heading = if protocol.is_empty() { metric } else { protocol };
        let is_second_metric = self.headings.contains(&escape(heading));
        self.heading(&if is_second_metric { format!("{protocol}: {metric}") } else { heading.clone() });
        self.body += &table(&fits(&curves));
        if curves.len() < section.curves.len() {
            let (count, all) = (section.curves.len(), table(&fits(&section.curves)));
            self.body += &format!("<details><summary>All {count} curves</summary>\n{all}</details>\n");
        }
        self.body += "<div class=\"figures\">\n";
        self.sweeps(section, &format!("mean {metric}"), 1.0);
        for some in curves.chunks(MOST_SERIES) {
            self.figures(protocol, figures::growth(protocol, some));
        }
        let subject = |Convergence { series, .. }: &Convergence| {
            format!("{} {} {}", series.protocol, series.scheduler, series.start)
        };
        for some in profiles.chunk_by(|a, b| subject(a) == subject(b)) {
            let own = &some[0].series;
            let is_shown =
                |c: &Curve| [&c.protocol, &c.scheduler, &c.start] == [&own.protocol, &own.scheduler, &own.start];
            if curves.iter().any(is_shown) && !is_second_metric {
                self.figures(&subject(&some[0]), figures::convergence(some));
            }
        }
        for curve in &curves {
            self.figures(&curve.title(), distributions(curve, |o| o.exact_distribution(catalog?)));
        }
        self.body += "</div>\n";
    }

    /// `what` the means are, and whether the least is best, or with a `sign` of -1 the greatest.
    fn sweeps(&mut self, section: &Section, what: &str, sign: f64) {
        for sweep in section.shown_sweeps() {
            self.figures(&format!("{} {}", section.protocol, sweep.axis), [sweep.figure(what, sign)]);
            self.findings.extend(sweep.finding(what, sign));
        }
    }

    /// It follows no growth law, and gets no fit.
    fn availability(&mut self, section: &Section) {
        let observations = section.curves.iter().flat_map(|curve| &curve.observations);
        let mut means: Vec<Exposed> = observations.filter_map(|o| Some((o, o.series.environment?))).collect();
        let names =
            |&(o, _): &Exposed<'_>| [&o.series.protocol, &o.series.scheduler, &o.series.start].map(String::clone);
        means.sort_by(|a, b| text::natural_orders(names(a).each_ref(), names(b).each_ref()).then(a.0.n.cmp(&b.0.n)));
        self.heading(&format!("{}: availability", section.protocol));
        self.body += "<div class=\"figures\">\n";
        self.sweeps(section, "availability", -1.0);
        if means.iter().all(|(o, _)| o.series.protocol == section.protocol) {
            self.figures(&section.protocol, availability::figures(&means));
        }
        self.body += "</div>\n";
        self.body += &table(&availability::table(&means));
    }

    fn figures(&mut self, subject: &str, figures: impl IntoIterator<Item = Figure>) {
        for Figure { kind, caption, plot } in figures {
            let name = self.file_name(subject, kind);
            let svg = plot.draw().svg();
            self.body += &format!(
                "<figure>{svg}<figcaption>{caption} <a href=\"figures/{name}\">SVG</a></figcaption></figure>\n"
            );
            self.files.push((name, svg));
        }
    }
}

impl Report<'_> {
    fn page(&self) -> (String, Vec<(String, String)>) {
        let mut page = Page::default();
        page.findings.extend(self.tables.iter().filter_map(|(heading, table)| findings::of_verdicts(heading, table)));
        let sections = Section::all(self.curves);
        let fitted = || sections.iter().filter(|section| !section.is_of_availability());
        let shown: Vec<Curve> = fitted().flat_map(Section::shown_curves).collect();
        page.findings.extend(findings::of_curves(shown.iter()));
        fitted().for_each(|section| page.growth(section, &self.dataset.profiles, self.catalog.as_ref()));
        // Availability is drawn whichever metric was fitted.
        let exposed = self.dataset.fit(Some(LEGITIMATE_STEPS), None).unwrap_or_default();
        Section::all(&exposed)
            .iter()
            .filter(|section| section.is_of_availability())
            .for_each(|section| page.availability(section));
        for (heading, contents) in &self.tables {
            page.heading(heading);
            page.body += &table(contents);
        }
        let links: String =
            page.headings.iter().enumerate().map(|(k, text)| format!("<a href=\"#part{k}\">{text}</a> ")).collect();
        let warnings: String = self
            .dataset
            .warnings
            .iter()
            .map(|warning| format!("<p class=\"fails\">{}</p>\n", escape(warning)))
            .collect();
        let items: String = page.findings.iter().map(|finding| format!("<li>{}</li>\n", escape(finding))).collect();
        let findings = if items.is_empty() { items } else { format!("<h2>Findings</h2>\n<ul>\n{items}</ul>\n") };
        let (name, body) = (escape(self.name), &page.body);
        let html = format!(
            "<!doctype html>{SIGNATURE}\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<link rel=\"icon\" href=\"data:,\">\n\
             <title>ringlab: {name}</title>\n<style>{STYLE}</style></head><body>\n<h1>ringlab: {name}</h1>\n\
             {findings}<p>Intervals are 95%, and logarithms natural. A verdict is evidence about one start and one scheduler over the \
             sizes tried, never a proof: <span class=\"tight\">tight</span> and <span class=\"loose\">loose</span> are both \
             consistent with the bound, and loose means that the data grow more slowly.</p>\n\
             {warnings}<nav>{links}</nav>\n{body}</body></html>\n"
        );
        (html, page.files)
    }
}

/// Notes begin in lower case and have no full stop, which suits a terminal but not a paragraph.
fn sentences(notes: &[String]) -> String {
    let sentence = |note: &String| {
        let (first, rest) = note.split_at_checked(1).unwrap_or(("", note));
        format!("{}{rest}.", first.to_uppercase())
    };
    notes.iter().map(sentence).collect::<Vec<_>>().join(" ")
}
