//! What files mean, and what is said of those that are wrong.

use super::constant::Fraction;
use super::file::RingFile;
use super::random_programs::program;
use crate::base::error::Result;
use crate::ir::{Cell, Position};
use crate::protocol::{NamedStart, Parameters, Protocol};
use crate::random::TrialKey;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const HEAD: &str = "protocol t\nvar x: 0..2\n";
const TAIL: &str = "\nrule x == left.x -> x := (x + 1) mod 3\nlegitimate count(enabled) == 0\n";

fn protocol(text: &str, n: usize) -> Result<Protocol> {
    let file = RingFile::parse("t.ring", text)?;
    file.protocol(n, &mut Parameters::parse(file.description(), "t")?)
}

fn error(text: &str) -> String {
    protocol(text, 5).err().unwrap_or_else(|| panic!("accepted: {text}")).to_string()
}

/// The value of `expression` in a start, at processor 3 of 5, where `three` is a variable.
fn value(expression: &str) -> String {
    let text = format!(
        "protocol t var three, y: -99..99 let twice(a) = a + a rule true -> skip legitimate true \
         start settled {{ three := i; y := {expression} }}"
    );
    let rules = match protocol(&text, 5) {
        Ok(protocol) => protocol.rules,
        Err(error) => return error.to_string(),
    };
    match rules.start(&NamedStart::SETTLED, Position::new(3, 0), TrialKey::default().start().fresh()) {
        Ok(cell) => rules.show_state(cell)["3/".len()..].into(),
        Err(rule_error) => rule_error.headline().into(),
    }
}

#[test]
fn expressions_have_their_values_whether_or_not_they_are_folded() {
    let cases = [
        ("1 + 3 * 2 - 4", 3),
        ("10 - 3 - 2", 5),
        ("-3 div 2", -2),
        ("-3 mod 5", 2),
        ("2 * 3 mod 4", 2),
        ("min(3, 7, 5) + max(-1, 3)", 6),
        ("abs(1 - 3)", 2),
        ("twice(3 + 1) * 2", 16),
        ("if not 3 == 4 and 3 < 2 or 3 >= 3 then 1 else 0", 1),
        ("if 3 ≠ 3 ∨ ¬(3 ≤ 2) ∧ 3 ≥ 4 then 1 else 0", 0),
        ("if 3 > n / 2 and 3 < 3.5 and 7 / 2 != 3 then 1 else 0", 1),
        ("if 3 == 3 or 1 div (3 - 3) == 0 then 1 else 2", 1),
        ("3 + smallest_non_divisor(12) + 2^2^2 + -n^2", -1),
        ("3 * (1/2 + 0.5)", 3),
        ("if 3 > n^(1/2) and 3 < 10^0.5 and 3 != 9.1^0.5 and 0.999^7 < 1 then 1 else 0", 1),
        ("3 + 8^(2/6) + (4/9)^(-1/2) * 2", 8),
    ];
    for (expression, expected) in cases {
        let with_variable = expression.replace("3.5", "#").replace('3', "three").replace('#', "3.5");
        assert_eq!(
            [value(expression), value(&with_variable)],
            [expected.to_string(), expected.to_string()],
            "{expression}"
        );
    }
    assert_eq!(
        value("three * 50"),
        "the start settled sets y to 150, outside its range -99..99, where i = 3 and n = 5"
    );
    assert!(value("1 mod (three - i)").contains("divides by zero"));
    for text in ["100 div -3", "100 mod -3", "three div -3", "100 div -three", "100 mod -three"] {
        assert!(value(text).contains("divides by a negative number"), "{text}");
    }
    assert!(value("random(three..2)").contains("the empty range 3..2"));
    assert!(value("three * 2^62").contains("beyond 64 bits"));
}

#[test]
fn a_mistake_is_shown_in_its_place() {
    let expected = "unknown name `lefts`\n --> t.ring:4:12\n  |\n4 |  rule x == lefts -> skip\n  |            ^^^^^\n  \
                    = help: did you mean `left`?";
    assert_eq!(error("protocol t\r\nvar x: 0..2\r\n\r\n\trule x == lefts -> skip\r\n"), expected);
}

#[test]
fn each_mistake_names_its_cause_and_its_fix() {
    let cases = [
        ("rule x = 1 -> skip", "found `=`", "write `==`"),
        ("rule x == 1 && x == 2 -> skip", "found `&&`", "write `and`"),
        ("rule !(x == 1) -> skip", "found `!`", "write `not`"),
        ("rule true -> x := x % 3", "found `%`", "write `mod`"),
        ("rule true -> x = 1", "found `=`", "`:=` to assign"),
        ("rule true -> x += 1", "found `+=`", "x := x + 1"),
        ("rule true => skip", "found `=>`", "write `->`"),
        ("// a comment", "found `//`", "begins with `#`"),
        ("rule x[i-1] == 0 -> skip", "found `[`", "`left.x`"),
        ("rule true -> x := 1\n x := 2", "expected `;`", "add `;`"),
        ("rule true -> if x == 1 then x := 2", "found `then`", "if a { ... }"),
        ("rule 0 < x < 2 -> skip", "cannot be chained", "a < b and b < c"),
        ("rule true -> x := 2x", "needs its sign", "2 * n"),
        ("rule x ==\u{200b} 1 -> skip", "U+200B", "invisible"),
        ("param p = 1 'help'", "found `'`", "double quotes"),
        ("param p = 1 \"help", "never closed", "same line"),
        ("rules true -> skip", "expected `first` or `any`", "begins with `rule`"),
        ("rul true -> skip", "found `rul`", "did you mean `rule`?"),
        ("let Token = x == 1 rule token -> skip", "unknown name `token`", "did you mean `Token`?"),
        ("rule True -> skip", "unknown name `True`", "did you mean `true`?"),
        ("rule y == 1 -> skip\nvar y: 0..1", "before it is defined", "move line 4 up"),
        ("let f(a) = f(a)", "its own definition", "no recursion"),
        ("var x: bool", "defined twice", "line 2"),
        ("var n: bool", "a word of the language", "another name"),
        ("var y: int\n", "found `int`", "give a range"),
        ("var y: 0..1 = 0", "no initial value", "start NAME"),
        ("rule x -> skip", "expected a truth value, found a number", "x == 1"),
        ("rule true -> x := x == 1", "expected a number, found a truth value", "then 1 else 0"),
        ("var e: {a, b} var f: {c} rule e == c -> skip", "expected one of {a, b}, found one of {c}", "those names"),
        ("let f(a) = a + 1\nrule f(true) == 1 -> skip", "on line 3, with these arguments of `f`", "then 1 else 0"),
        ("rule abs(x, x) == 1 -> skip", "takes 1 argument, not 2", "commas"),
        ("nonincreasing max(x)", "two or more numbers", "`sum`"),
        ("let differs(x) = x != left.x", "is a parameter here", "a name of its own"),
        ("var p: {left, right}", "a word of the language", "`left_`"),
        ("claim steps Theta(n)", "expected `O(`", "upper bound"),
        ("rule chance(1/2) -> skip", "a guard cannot draw", "in the statements"),
        ("let coin = random(0..1)", "cannot draw", "`action`"),
        ("let f(a) = a + a rule true -> x := f(random(0..1))", "would draw twice", "variable first"),
        ("rule count(x == 1) == 1 -> skip", "cannot see the whole ring", "`legitimate`"),
        ("rule enabled -> skip", "for conditions only", "with `let`"),
        ("always x == 1", "about the whole ring", "all(...)"),
        ("always all(count(x == 1) == 1)", "inside another", "one processor"),
        ("let L = left.x\nstart s { x := L }", "blind to the neighbours; this uses `left.x`, from line 3", "`i`"),
        ("action A { right.x := 0 }\nstart s { A }", "blind to the neighbours", "`i`"),
        ("rule true -> x := shuffled", "for starts only", "in a start"),
        ("let T = x == 1 rule left.T -> skip", "not a variable", "neighbour's variables"),
        ("rule left.left.x == 1 -> skip", "only its two neighbours", "copy"),
        ("var y: 0..x", "must be a constant", "parameters"),
        ("rule true -> x := n^(1/2)", "about 2.23607, where a whole number is needed", "`div`"),
        ("rule x < (-n)^(1/2) -> skip", "a root of a negative number", "`abs`"),
        ("rule x < 2^70 - 2^70 -> skip", "does not fit in 64 bits", "smaller"),
        ("rule true -> x := x / 2", "for constants only", "`div`"),
        ("rule true -> x := n / 2", "2.5, where a whole number is needed, in t at n = 5", "`div`"),
        ("var y: n..3", "the empty range 5..3", "LOW..HIGH"),
        ("rule true -> x := random(2..1)", "the empty range 2..1", "LOW..HIGH"),
        ("rule true -> if chance(3/2) { skip }", "the probability here is 1.5", "from 1e-9 to 1"),
        ("rule x mod (n - 5) == 0 -> skip", "divides by zero", "`require`"),
        ("scheduler synchronous rule true -> left.x := 0", "moves alone", "remove `scheduler"),
        ("rule R1: true -> skip metric m = moves R2", "unknown rule `R2`", "did you mean `R1`?"),
        ("metric seed = until true", "a column `seed`", "another name"),
        ("claim step O(n)", "unknown metric `step`", "did you mean `steps`?"),
        ("claim steps O(2^n)", "cannot read this law", "O(n log n)"),
        ("start worst { skip }", "has a start `worst`", "another name"),
        ("legitimate true", "two `legitimate` items", "`and`"),
        ("timer t: 3", "for a file that passes messages", "declare the message"),
        ("on message true -> skip", "for a file that passes messages", "declare the message"),
        ("rule true -> send(x)", "no message has been declared", "declare it above"),
        ("require n mod 2 == 0 \"it must be even\"", "does not take n = 5: it must be even", "takes is 6"),
    ];
    for (items, cause, fix) in cases {
        let message = error(&format!("{HEAD}{items}{TAIL}"));
        assert!(message.contains(cause) && message.contains(fix), "{items}\n{message}");
    }
    assert!(error("").contains("expected `protocol`, found the end of the file"));
    assert!(error(HEAD).contains("has no rule"));
}

#[test]
fn each_mistake_in_passing_messages_names_its_cause_and_its_fix() {
    let cases = [
        ("rule true -> skip", "has no `rule`", "on message"),
        ("on message left.x == 1 -> skip", "cannot see its neighbours", "in a message"),
        ("on message -> right.x := 1", "cannot see its neighbours", "in a message"),
        ("on message clock == 1 -> skip", "can be set, but not read", "on clock"),
        ("on clok -> skip", "unknown event `clok`", "did you mean `clock`?"),
        ("on clock -> send(hops)", "only an `on message` rule", "in a variable"),
        ("action pass { send(hops) } start s { pass }", "this uses `hops`", "in a variable"),
        ("always all(hops == 1)", "only an `on message` rule", "in a variable"),
        ("on message -> hops := 1", "not a variable", "`var`"),
        ("on message -> send(1, 2)", "has 1 field, not 2", "order"),
        ("on message -> send", "has 1 field, not 0", "order"),
        ("on message -> send(true)", "expected a number", "then 1 else 0"),
        ("on message -> x := 1\n send(1)", "expected `;`", "add `;`"),
        ("on message messages == 1 -> skip", "cannot see the whole ring", "`legitimate`"),
        ("always some(enabled)", "no processor is `enabled`", "`messages`"),
        ("message other: bool", "two `message` items", "kind"),
        ("timer other: 3", "two timers", "whichever comes first"),
        ("var delay: 0..1", "a word of the language", "another name"),
        ("metric messages = until true", "a column `messages`", "another name"),
        ("scheduler central", "every processor takes every step", "scheduler synchronous"),
        ("legitimate true without a", "expected `for`", "for K steps"),
        ("legitimate true for 3 steps without nobody", "unknown rule `nobody`", "on message pass:"),
        ("legitimate true for 1 - n steps", "steps to wait, -4, is too small", "1 to 2^60"),
        ("legitimate true for 2^62 steps", "steps to wait, 4611686018427387904, is too large", "1 to 2^60"),
    ];
    for (items, cause, fix) in cases {
        let last = if items.starts_with("legitimate") { "" } else { "legitimate messages == 1" };
        let text =
            format!("protocol t var x: 0..2 timer clock: n message hops: 1..n\n{items}\non message -> skip {last}");
        let message = protocol(&text, 5).err().unwrap_or_else(|| panic!("accepted: {items}")).to_string();
        assert!(message.contains(cause) && message.contains(fix), "{items}\n{message}");
    }
}

#[test]
fn the_words_of_message_passing_are_free_in_the_state_model() {
    let text = "protocol t var delay, messages, for: 0..1 action on { delay := 1 } action send { for := 0 } \
                rule messages == 0 -> send; on rule true -> on; send legitimate all(for == 0)";
    assert_eq!(protocol(text, 3).unwrap().states(), 8);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let doubling = |first: &str, next: fn(usize) -> String| first.to_owned() + &(1..80).map(next).collect::<String>();
    let cases = [
        (format!("let a = {}1{}", "(".repeat(50_000), ")".repeat(50_000)), "128 levels"),
        (format!("let a = 1{}", " + x".repeat(50_000)), "128 levels"),
        (format!("let a = {}true", "not ".repeat(50_000)), "128 levels"),
        (format!("let a = 2{}", "^2".repeat(50_000)), "128 levels"),
        (format!("action a {{ {} }}", "if true { ".repeat(20_000)), "128 levels"),
        (format!("action a {{ if true {{}} {} }}", "else if true {} ".repeat(10_000)), "128 levels"),
        (format!("let a = max(1{})", ", x".repeat(50_000)), "128 levels"),
        (doubling("let a0 = x\n", |k| format!("let a{k} = a{0} + a{0}\n", k - 1)), "100,000 parts"),
        (doubling("let a0(v) = 1\n", |k| format!("let a{k}(v) = a{0}(a{0}(v))\n", k - 1)), "100,000 parts"),
        (doubling("action a0 { x := 1 }\n", |k| format!("action a{k} {{ a{0}; a{0} }}\n", k - 1)), "100,000 parts"),
        ("var a, b, c: 0..2^30".into(), "2^64 states or more"),
        ("var a: 0..2^40".into(), "too wide a range"),
        ("param p = 9^99".into(), "does not fit"),
        ("rule true -> skip\n".repeat(1001), "1000 items"),
        ((0..31).map(|k| format!("always some(x == {k})\n")).collect(), "more than 30 different things"),
        ((0..9).map(|k| format!("nonincreasing sum(x + {k})\n")).collect(), "more than 8 different sums"),
        (format!("let {} = 1", "a".repeat(65)), "64 characters"),
        ("#".repeat(1 << 20), "larger than 256 KiB"),
    ];
    for (items, cause) in cases {
        let message = error(&format!("{HEAD}{items}{TAIL}"));
        assert!(message.contains(cause) && message.len() < 600, "{}\n{message}", &items[..items.len().min(60)]);
    }
}

#[test]
fn the_words_of_items_and_functions_can_be_names() {
    let text = "protocol t var start, count, timer: 0..1 var door: {open, closed} \
                rule door == closed -> start := count; timer := max(count, 0); \
                closed count(door == closed) >= 0 legitimate true";
    let protocol = protocol(text, 3).unwrap();
    assert_eq!((protocol.states(), protocol.description.properties.len()), (16, 1));
    assert_eq!(protocol.read("1/0/1/CLOSED").map(|cell| protocol.show(cell)), Ok("1/0/1/closed".into()));
    assert!(protocol.read("1/0/2/open").unwrap_err().contains("start/count/timer/door, with start in 0..1"));
}

#[test]
fn a_text_ends_at_a_quote_of_its_own_sort_if_it_has_one() {
    for (written, read) in [("\"a “b” c\"", "a “b” c"), ("“a \"b\" c”", "a \"b\" c"), ("“a b\"", "a b")] {
        let file = RingFile::parse("", &format!("protocol t {written}\nvar x: 0..2{TAIL}")).unwrap();
        assert_eq!(file.description().summary, read);
    }
}

#[test]
fn only_what_decides_a_trial_is_in_the_hash() {
    let hash = |text: String| RingFile::parse("", &text).unwrap().description().rules.clone();
    let plain = hash(format!("{HEAD}{TAIL}"));
    // Result folders hold it.
    assert_eq!(plain, "8ffb5a516019281e982758615e19e7c0");
    let same = "\u{feff}protocol t “Its summary” # A comment\r\n\tvar x : 0 .. 2;\r\nrule x==left.x → x ← (x+1) mod 3;\r\n\
                legitimate count(enabled) == 0 claim steps O(n²) require n > 3";
    assert_eq!(hash(same.into()), plain);
    assert_ne!(hash(format!("{HEAD}{}", TAIL.replace("+ 1", "+ 2"))), plain);
}

/// What a file that is not refused is asked for next.
fn exercise(text: &str) {
    let Ok(protocol) = protocol(text, 4) else { return };
    let (rules, mut dice) = (&protocol.rules, TrialKey::default().start());
    let ring: Vec<u64> = (0..4).map(|_| rules.random_state(dice.fresh()).state).collect();
    let p = protocol.shape.view(&ring, 3);
    if rules.flags(&p).is_ok()
        && let Ok(effect) = rules.act(&p, None, &mut dice)
    {
        let cell = Cell::of_state(effect.state());
        assert!(cell.state < rules.states());
        assert_eq!(protocol.read(&protocol.show(cell)), Ok(cell));
    }
}

const WORDS: &str = "( ) { } ; , : . .. := -> == < + - * / ^ div mod and not if then else left right x n i 0 1 0.5 9999999999 \
                     -9223372036854775807 true let var rule action start show count sum random chance enabled shuffled \" # é ≠";

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_edit_of_a_program_panics(seed in 0..1000u64, edits in prop::collection::vec(any::<(usize, usize, u8)>(), 1..4)) {
        let (text, others): (_, Vec<_>) = (program(seed).replace('(', " ( ").replace(')', " ) "), WORDS.split(' ').collect());
        let mut words: Vec<&str> = text.split(' ').collect();
        for (at, word, how) in edits {
            let (at, word) = (at % words.len(), others[word % others.len()]);
            match how % 3 {
                0 => words[at] = word,
                1 => words.insert(at, word),
                _ => drop(words.remove(at)),
            }
        }
        exercise(&words.join(" "));
    }

    #[test]
    fn no_text_panics(text in "\\PC{0,40}") {
        exercise(&format!("{HEAD}rule {text}"));
    }

    #[test]
    fn a_fraction_is_read_as_it_is_written(above in -1_000_000..1_000_000i64, below in 1..5000i64) {
        let fraction = Fraction::whole(above).divided_by(Fraction::whole(below)).unwrap();
        prop_assert_eq!(Fraction::parse(&fraction.to_string()), Some(fraction));
    }
}
