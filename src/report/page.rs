//! The report: one self-contained HTML page, and each of its figures as a file.

use super::body::Body;
use super::markup::{SIGNATURE, escape};
use super::sections::Section;
use super::{files, findings};
use crate::base::error::Result;
use crate::catalog::Catalog;
use crate::experiment::LEGITIMATE_STEPS;
use crate::import::Dataset;
use crate::store::Table;
use crate::study::Curve;
use std::path::{Path, PathBuf};

const STYLE: &str = include_str!("page.css");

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

    fn page(&self) -> (String, Vec<(String, String)>) {
        let mut body = Body::default();
        body.findings.extend(self.tables.iter().filter_map(|(heading, table)| findings::of_verdicts(heading, table)));
        let sections = Section::all(self.curves);
        let fitted = || sections.iter().filter(|section| !section.is_of_availability());
        let shown: Vec<Curve> = fitted().flat_map(Section::shown_curves).collect();
        body.findings.extend(findings::of_curves(shown.iter()));
        fitted().for_each(|section| body.growth(section, &self.dataset.profiles, self.catalog.as_ref()));
        // Availability is drawn whichever metric was fitted.
        let exposed = self.dataset.fit(Some(LEGITIMATE_STEPS), None).unwrap_or_default();
        Section::all(&exposed)
            .iter()
            .filter(|section| section.is_of_availability())
            .for_each(|section| body.availability(section));
        for (heading, contents) in &self.tables {
            body.table(heading, contents);
        }
        let links: String =
            body.headings.iter().enumerate().map(|(k, text)| format!("<a href=\"#part{k}\">{text}</a> ")).collect();
        let warnings: String = self
            .dataset
            .warnings
            .iter()
            .map(|warning| format!("<p class=\"fails\">{}</p>\n", escape(warning)))
            .collect();
        let items: String = body.findings.iter().map(|finding| format!("<li>{}</li>\n", escape(finding))).collect();
        let findings = if items.is_empty() { items } else { format!("<h2>Findings</h2>\n<ul>\n{items}</ul>\n") };
        let (name, parts) = (escape(self.name), &body.html);
        let html = format!(
            "<!doctype html>{SIGNATURE}\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<link rel=\"icon\" href=\"data:,\">\n\
             <title>ringlab: {name}</title>\n<style>\n{STYLE}</style></head><body>\n<h1>ringlab: {name}</h1>\n\
             {findings}<p>Intervals are 95%, and logarithms natural. A verdict is evidence about one start and one scheduler over the \
             sizes tried, never a proof: <span class=\"tight\">tight</span> and <span class=\"loose\">loose</span> are both \
             consistent with the bound, and loose means that the data grow more slowly.</p>\n\
             {warnings}<nav>{links}</nav>\n{parts}</body></html>\n"
        );
        (html, body.files)
    }
}
