//! A file's text, places in it, and mistakes shown in their place.

use std::sync::Arc;

/// The characters of a long line that are shown on either side of an error's beginning.
const CONTEXT: usize = 70;

/// Some bytes of the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// From the beginning of this one to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn error(self, what: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Box::new(Details { span: self, what: what.into(), help: help.into() })
    }
}

/// It is boxed, so that a result that may hold one stays small.
pub type Diagnostic = Box<Details>;

#[derive(Debug)]
pub struct Details {
    pub span: Span,
    pub what: String,
    pub help: String,
}

pub type SourceResult<T> = Result<T, Diagnostic>;

#[derive(Clone)]
pub struct Source {
    /// What errors call the file.
    pub name: String,
    pub text: Arc<str>,
}

impl Source {
    /// The text of a span on one line, without its comments.
    pub fn quote(&self, span: Span) -> String {
        let lines = self.text[span.start..span.end].lines().filter_map(|line| line.split('#').next());
        lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    /// Counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.text[..span.start].matches('\n').count() + 1
    }

    /// The mistake as rustc would show it.
    pub fn render(&self, Details { span, what, help }: &Details) -> String {
        let before: Vec<char> = self.text[..span.start].rsplit('\n').next().unwrap_or_default().chars().collect();
        let after: Vec<char> = self.text[span.start..].chars().take_while(|&c| c != '\n').collect();
        let hidden = before.len().saturating_sub(CONTEXT);
        let lead = shown(&before[hidden..], if hidden > 0 { "..." } else { "" }, "");
        let rest = shown(&after[..after.len().min(CONTEXT)], "", if after.len() > CONTEXT { "..." } else { "" });
        let marked = self.text[span.start..span.end].chars().count().min(after.len()).clamp(1, CONTEXT);

        let (line, column) = (self.line(*span), before.len() + 1);
        let margin = " ".repeat(line.to_string().len());
        let carets = " ".repeat(lead.chars().count()) + &"^".repeat(marked);
        let place = format!("{margin}--> {}:{line}:{column}", self.name);
        format!("{what}\n{place}\n{margin} |\n{line} | {lead}{rest}\n{margin} | {carets}\n{margin} = help: {help}")
    }
}

/// A tab is shown as one space, so that the carets stay under their characters.
fn shown(characters: &[char], prefix: &str, suffix: &str) -> String {
    let text: String = characters.iter().map(|&c| if c.is_whitespace() { ' ' } else { c }).collect();
    format!("{prefix}{text}{suffix}")
}
