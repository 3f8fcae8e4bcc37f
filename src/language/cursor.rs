//! A parser's place among the tokens, and what it says of one that it did not expect.

use super::lexer::{Token, TokenKind, tokens};
use super::syntax::{Name, check_depth};
use super::syntax_hints::advice;
use crate::base::diagnostic::{Diagnostic, SourceResult, Span};

/// The words that begin an item. Elsewhere they are ordinary names.
pub const ITEMS: [&str; 18] = [
    "protocol",
    "param",
    "let",
    "require",
    "scheduler",
    "var",
    "action",
    "rule",
    "legitimate",
    "start",
    "show",
    "metric",
    "always",
    "closed",
    "nonincreasing",
    "claim",
    "message",
    "timer",
];

/// These begin an item too, and may also name an action.
pub const FREE_ITEMS: [&str; 5] = ["initial", "adversary", "rules", "const", "assume"];

/// The words that are never names.
const GRAMMAR: [&str; 11] = ["if", "then", "else", "or", "and", "not", "div", "mod", "skip", "left", "right"];

/// Longer than any name that a person types, and short enough for a file's name.
const LONGEST_NAME: usize = 64;

pub struct Cursor<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub at: usize,
    depth: usize,
    /// A `message` or a `timer` has been declared, so `on` begins an item. In other files it may name an action.
    pub has_events: bool,
    /// The names of the actions so far.
    pub actions: Vec<&'a str>,
    /// A metric is being read, so `moves` is a word of the language.
    pub is_in_metric: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            tokens: tokens(text),
            at: 0,
            depth: 0,
            has_events: false,
            actions: Vec::new(),
            is_in_metric: false,
        }
    }

    /// The token `places` places ahead, or the end.
    pub fn ahead(&self, places: usize) -> Token<'a> {
        self.tokens[(self.at + places).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != TokenKind::End);
        token
    }

    /// The span of the token that was taken last.
    pub fn last(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    /// Whether the token `places` places ahead is this word or symbol.
    pub fn is(&self, places: usize, text: &str) -> bool {
        let token = self.ahead(places);
        matches!(token.kind, TokenKind::Word | TokenKind::Symbol) && token.text == text
    }

    /// Whether the next token is one of these words or symbols.
    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(0, text))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.is(0, text);
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str, help: &str) -> SourceResult<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"), help)) }
    }

    /// Whether the next token follows the last with no space between.
    pub fn touches(&self) -> bool {
        self.peek().kind != TokenKind::End && self.peek().span.start == self.last().end
    }

    pub fn is_item_word(&self) -> bool {
        ITEMS.iter().any(|item| self.is(0, item))
            || FREE_ITEMS.iter().any(|item| self.is(0, item) && !self.actions.contains(item))
            || (self.has_events && self.is(0, "on"))
    }

    pub fn is_name(&self) -> bool {
        self.peek().kind == TokenKind::Word && !GRAMMAR.contains(&self.peek().text)
    }

    pub fn name(&mut self, help: &str) -> SourceResult<Name<'a>> {
        if GRAMMAR.iter().any(|word| self.is(0, word)) {
            let Token { text, span, .. } = self.peek();
            return Err(span.error(
                format!("expected a name, found `{text}`, which is a word of the language"),
                format!("choose another, like `{text}_`; {help}"),
            ));
        }
        if !self.is_name() {
            return Err(self.unexpected("a name", help));
        }
        let span = self.take().span;
        self.name_at(span)
    }

    /// The name of a protocol or a start, which users type in commands: ASCII, and it may hold `-`.
    pub fn dashed_name(&mut self, help: &str) -> SourceResult<Name<'a>> {
        let is_part = |token: Token| matches!(token.kind, TokenKind::Word | TokenKind::Number);
        if !is_part(self.peek()) {
            return Err(self.unexpected("a name", help));
        }
        let first = self.take().span;
        while self.touches() && (is_part(self.peek()) || self.is(0, "-") || self.is(0, ".")) {
            self.take();
        }
        let name = self.name_at(first.to(self.last()))?;
        if !name.text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            let what = format!("`{}` cannot be typed as a name in a command", name.text);
            return Err(name.span.error(what, "use ASCII letters, digits, `_` and the plain hyphen `-`"));
        }
        Ok(name)
    }

    /// A start or a scheduler as a command takes it, such as `faults:2` or `distributed:0.3`.
    pub fn command_word(&mut self, help: &str) -> SourceResult<Name<'a>> {
        let first = self.dashed_name(help)?.span;
        while self.touches() && !self.is(0, ";") {
            self.take();
        }
        self.name_at(first.to(self.last()))
    }

    fn name_at(&self, span: Span) -> SourceResult<Name<'a>> {
        let text = &self.text[span.start..span.end];
        if text.chars().count() > LONGEST_NAME {
            return Err(span.error(format!("this name has more than {LONGEST_NAME} characters"), "shorten it"));
        }
        Ok(Name { text, span })
    }

    /// A text in quotes, if one is next.
    pub fn quoted(&mut self) -> Option<&'a str> {
        (self.peek().kind == TokenKind::Quoted).then(|| self.take().text)
    }

    /// One or more of what `parse` reads, with commas between.
    pub fn list<T>(&mut self, mut parse: impl FnMut(&mut Self) -> SourceResult<T>) -> SourceResult<Vec<T>> {
        let mut all = vec![parse(self)?];
        while self.eat(",") {
            all.push(parse(self)?);
        }
        Ok(all)
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> SourceResult<T>) -> SourceResult<T> {
        self.depth += 1;
        check_depth(self.depth, self.peek().span)?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// The next token is not what was `expected`. Advice on that token takes the place of the general `help`.
    pub fn unexpected(&self, expected: &str, help: &str) -> Diagnostic {
        let Token { kind, text, span } = self.peek();
        let foreign = text.chars().next().filter(|c| kind == TokenKind::Symbol && !c.is_ascii_graphic());
        let found = match (kind, foreign) {
            (TokenKind::Unclosed, _) => {
                return span.error("this text is never closed", "end it with `\"` on the same line");
            }
            (TokenKind::End, _) => "the end of the file".into(),
            (TokenKind::Quoted, _) => "a text in quotes".into(),
            (_, Some(c)) => format!("`{}` (U+{:04X})", c.escape_debug(), c as u32),
            _ => format!("`{}`", text.chars().take(LONGEST_NAME).collect::<String>()),
        };
        // In `exists q in neighbours`, the mistake is the word before.
        let before =
            Some(self.tokens[self.at.saturating_sub(1)].text).filter(|word| ["exists", "forall"].contains(word));
        let help = match advice(before.unwrap_or(text)).filter(|_| kind != TokenKind::Quoted) {
            Some(advice) => advice,
            None if foreign.is_some() => "delete this character, which may be invisible, or type it in ASCII",
            None => help,
        };
        span.error(format!("expected {expected}, found {found}"), help)
    }
}
