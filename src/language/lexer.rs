//! Text into tokens. It never fails: the parser knows best what to say of a token that has no place.

use crate::base::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Word,
    Number,
    Symbol,
    Quoted,
    /// A quotation that its line does not close.
    Unclosed,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// In our own spelling, and without any quotes.
    pub text: &'a str,
    pub span: Span,
}

/// What papers print, and what it stands for.
const PRINTED: [(char, &str); 19] = [
    ('≠', "!="),
    ('≤', "<="),
    ('⩽', "<="),
    ('≥', ">="),
    ('⩾', ">="),
    ('∧', "and"),
    ('∨', "or"),
    ('¬', "not"),
    ('→', "->"),
    ('⟶', "->"),
    ('←', ":="),
    ('≔', ":="),
    ('−', "-"),
    ('–', "-"),
    ('‐', "-"),
    ('‑', "-"),
    ('×', "*"),
    ('·', "*"),
    ('∗', "*"),
];

/// The symbols of several characters, ours and other languages', longest first.
const LONG_SYMBOLS: [&str; 23] = [
    "===", "!==", "..=", "...", "-->", ":=", "==", "!=", "<=", ">=", "->", "..", "&&", "||", "<>", "=>", "=<", "//",
    "/*", "**", "+=", "-=", "++",
];

/// Straight quotes, and those that word processors put in their place.
const QUOTES: [char; 4] = ['"', '“', '”', '„'];

/// The tokens, the last of which is the end.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start();
        let start = text.len() - rest.len();
        match rest.chars().next() {
            None => break,
            Some('#') => rest = &rest[run(rest, |c| c != '\n')..],
            Some(first) => {
                let (kind, spelling, length) = token(first, rest);
                tokens.push(Token { kind, text: spelling, span: Span { start, end: start + length } });
                rest = &rest[length..];
            }
        }
    }
    // What is missing at the end is missing right after the last token.
    let end = tokens.last().map_or(0, |last| last.span.end);
    tokens.push(Token { kind: TokenKind::End, text: "", span: Span { start: end, end } });
    tokens
}

/// The kind, the spelling and the length of the token that `rest` begins with.
fn token(first: char, rest: &str) -> (TokenKind, &str, usize) {
    let plain = |kind, length: usize| (kind, &rest[..length], length);
    if first.is_alphabetic() || first == '_' {
        return plain(TokenKind::Word, run(rest, |c| c.is_alphabetic() || c.is_ascii_digit() || c == '_'));
    }
    if begins_with_digit(rest.strip_prefix('.').unwrap_or(rest)) {
        return plain(TokenKind::Number, number(rest));
    }
    if let Some(inside) = rest.strip_prefix(QUOTES) {
        // Quotes of the other sort are part of the text, unless none of this sort closes it.
        let until = |closes: &dyn Fn(char) -> bool| run(inside, |c| c != '\n' && !closes(c));
        let alike = until(&|c| QUOTES.contains(&c) && (c == '"') == (first == '"'));
        let length = if inside[alike..].starts_with(QUOTES) { alike } else { until(&|c| QUOTES.contains(&c)) };
        return match inside[length..].strip_prefix(QUOTES) {
            Some(after) => (TokenKind::Quoted, &inside[..length], rest.len() - after.len()),
            None => plain(TokenKind::Unclosed, first.len_utf8()),
        };
    }
    if let Some(&(_, spelling)) = PRINTED.iter().find(|(printed, _)| *printed == first) {
        let kind = if spelling.starts_with(char::is_alphabetic) { TokenKind::Word } else { TokenKind::Symbol };
        return (kind, spelling, first.len_utf8());
    }
    let long = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
    plain(TokenKind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
}

/// The length of `12`, `0.5` or `1e-3`. The dots of `0..1` are no part of it.
fn number(text: &str) -> usize {
    let digits_from = |at: usize| at + run(&text[at..], |c| c.is_ascii_digit() || c == '_');
    let mut length = digits_from(0);
    for marks in [&["."][..], &["e", "e-", "e+"]] {
        if let Some(mark) = marks.iter().find(|mark| text[length..].strip_prefix(**mark).is_some_and(begins_with_digit))
        {
            length = digits_from(length + mark.len());
        }
    }
    length
}

fn begins_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The bytes of the characters at the front that `belong`.
fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}
