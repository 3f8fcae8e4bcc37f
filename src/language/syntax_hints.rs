//! What people write in other languages and in papers, and how ours spells it.

/// Each with the spellings that it answers.
const ADVICE: &[(&[&str], &str)] = &[
    (&["=", "===", "≡"], "write `==` to compare, and `:=` to assign"),
    (&["&&", "&"], "write `and`"),
    (&["||", "|"], "write `or`; for an absolute value, `abs(x)`"),
    (&["!", "~"], "write `not`"),
    (&["%"], "write `mod`"),
    (&["<>", "!=="], "write `!=`"),
    (&["=<"], "write `<=`"),
    (
        &["=>", "-->", "⇒", "⟹", "implies"],
        "write `->` after a guard, `>=` to compare, and `not a or b` for an implication",
    ),
    (&["//", "/*"], "a comment begins with `#`; to divide whole numbers, write `div`"),
    (&["**", "²", "³"], "write a power like `n^2`"),
    (&["+=", "-=", "++"], "write it out, like `x := x + 1`"),
    (&["..=", "...", "…", "to"], "write a range like `0..2`; it has both its ends"),
    (&["?"], "write `if a then b else c`"),
    (&["[", "]"], "a processor sees `x`, `left.x` and `right.x`; brackets are round, and a range is written `0..2`"),
    (
        &["'", "‘", "’", "`", "′", "«", "»"],
        "put a text in double quotes; a new value is assigned like `x := 1`, with no prime",
    ),
    (&["⊕", "xor"], "write `!=` between truth values, or `(a + b) mod 2`"),
    (&["÷"], "write `div`, or `/` between constants"),
    (
        &["∈", "in"],
        "write `var x: 0..2` to declare, `x == 1 or x == 2` to test, and `q in neighbours` after `for`, `all(` or `some(`",
    ),
    (
        &["∀", "∃", "forall", "exists", "any"],
        "write `all(...)` or `some(...)`, as in `some(q in neighbours: q.x == 1)`",
    ),
    (&["⌊", "⌋", "floor"], "write `a div b`, which rounds down"),
    (&["log", "lg", "ln"], "the only logarithm is `log2`, which rounds down"),
    (&["elif", "elsif", "elseif"], "write `else if`"),
    (
        &["then", "fi", "end", "endif", "do", "od"],
        "a statement is `if a { ... } else { ... }`, and a value `if a then b else c`",
    ),
    (&["me", "this", "own"], "a processor's own variable is plain `x`, and a pointer to it is `self`"),
    (&["null", "nil", "⊥"], "a pointer to nobody is `none`"),
    (&["neighbours", "neighbors"], "go through them, as in `some(q in neighbours: q.x == 1)`"),
    (&["pred", "prev", "succ", "L", "R"], "the neighbours' variables are `left.x` and `right.x`"),
    (&["int", "integer", "nat"], "give a range, like `0..n-1`"),
    (&["boolean"], "write `bool`"),
    (&["rand", "coin", "flip", "uniform"], "write `random(0..1)` or `chance(1/2)`"),
    (&["\u{fffd}"], "the file is not in UTF-8; save it so, or type the character in ASCII"),
];

pub fn advice(spelling: &str) -> Option<&'static str> {
    ADVICE.iter().find(|(spellings, _)| spellings.contains(&spelling)).map(|(_, advice)| *advice)
}

/// The known word that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = word.to_lowercase();
    // As in rustc, a third of the letters may be wrong.
    let most = word.chars().count().max(3) / 3;
    let distances = known.into_iter().map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known));
    distances.filter(|(distance, _)| *distance <= most).min_by_key(|(distance, _)| *distance).map(|(_, known)| known)
}
