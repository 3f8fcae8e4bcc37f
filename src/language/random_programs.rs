//! Random programs that are well typed and stay in range, for tests of all that comes after the checker.

use crate::random::{Stream, TrialKey};

/// What an expression may use.
#[derive(Clone, Copy)]
struct Permissions {
    neighbours: bool,
    draws: bool,
}

const SEEING: Permissions = Permissions { neighbours: true, draws: false };

struct ProgramWriter {
    stream: Stream,
    /// Whether the program has `b: bool` and `e: {red, green, blue}`, besides `x`.
    has_truth: bool,
    has_names: bool,
    sides: &'static [&'static str],
    is_numbered: bool,
    writes_neighbours: bool,
}

/// Its one number has the range -1..k-2, where k is a parameter.
pub fn program(seed: u64) -> String {
    let mut stream = TrialKey::new(seed, 0, 0).scheduler();
    let more = stream.below(3);
    let sides = if stream.below(2) == 0 { &["", "left."][..] } else { &["", "left.", "right."] };
    let (is_numbered, writes_neighbours) = (stream.below(3) == 0, stream.below(5) == 0);
    ProgramWriter { stream, has_truth: more == 1, has_names: more == 2, sides, is_numbered, writes_neighbours }.file()
}

/// One that passes messages. Its timer and its fields have small ranges, so that the solver takes it.
pub fn message_program(seed: u64) -> String {
    let mut stream = TrialKey::new(seed, 1, 0).scheduler();
    let (has_truth, is_numbered) = (stream.below(3) == 0, stream.below(4) == 0);
    ProgramWriter { stream, has_truth, has_names: false, sides: &[""], is_numbered, writes_neighbours: false }
        .message_file()
}

impl ProgramWriter {
    fn message_file(&mut self) -> String {
        let mut text = "protocol random\nparam k = 2\nvar x: -1..k-2\nmessage m: 0..1\n".to_string();
        text += if self.has_truth { "var b: bool\n" } else { "" };
        text += &format!("let longest = {}\ntimer clock: longest\n", self.pick(&["1", "2", "3 * delay", "n"]));
        for rule in 0..=self.stream.below(2) {
            let guard = format!("{}{}", self.pick(&["", "m == 1 and ", "m == x + 1 or "]), self.truth(1, SEEING));
            text += &format!("on message R{rule}: {guard} -> {}\n", self.reaction("m"));
        }
        // Most events of a real protocol only pass a message on.
        text += self.pick(&["on message -> send(m)\n", "on message -> clock := longest; send(1 - m)\n", ""]);
        text += &format!("on clock T: {} -> {}\n", self.truth(1, SEEING), self.reaction("1"));
        text += self.pick(&["on clock -> x := random(-1..0); clock := longest\n", "on clock -> send(0)\n", ""]);
        let condition = self.pick(&["messages <= 1", "all(x == 0)", "sum(x) == -1", "messages == 0 or all(x == -1)"]);
        let hindsight = self.pick(&["", " for 150 steps", " for 150 steps without R0", " for 150 steps without R0, T"]);
        text += &format!("legitimate {condition}{hindsight}\n");
        text += "metric early = until count(x == 0) > n / 2\nmetric firsts = moves R0, T\nlet P = x == 0\nshow P\n";
        text + &format!(
            "start settled {{ x := {} mod k - 1; {} }}\n",
            self.pick(&["i", "shuffled", "0"]),
            self.reaction("0")
        )
    }

    /// Some statements, which may set the timer, and may send `message` or another.
    fn reaction(&mut self, message: &str) -> String {
        let statements = self.statements(1, Permissions { neighbours: false, draws: true });
        let timer =
            self.pick(&["", "", "; clock := longest", "; clock := random(0..longest)", "; clock := 1", "; clock := 0"]);
        let send = self.pick(&["", "; send(M)", "; send(random(0..1))", "; if chance(1/3) { send(M) }"]);
        format!("{statements}{timer}{}", send.replace('M', message))
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.stream.below(choices.len())]
    }

    fn side(&mut self, liberty: Permissions) -> &'static str {
        if liberty.neighbours { self.pick(self.sides) } else { "" }
    }

    fn file(&mut self) -> String {
        let k = if self.has_names { "2" } else { self.pick(&["2", "3", "max(2, min(n - 1, 3))"]) };
        let mut text = format!("protocol random\nparam k = {k}\nvar x: -1..k-2\nlet fit(v) = v mod k - 1\n");
        text += if self.has_truth { "var b: bool\n" } else { "" };
        text += if self.has_names { "var e: {red, green, blue}\n" } else { "" };
        text += &format!("let P = {}\n", self.truth(2, SEEING));
        text += &format!("action A {{ {} }}\n", self.statements(1, Permissions { draws: true, ..SEEING }));
        for rule in 0..=self.stream.below(3) {
            let guard = if rule == 0 { "P".into() } else { self.truth(2, SEEING) };
            let body = self.statements(2, Permissions { draws: true, ..SEEING });
            text += &format!("rule R{rule}: {guard} -> {body}{}\n", self.pick(&["", "; A"]));
        }
        // Most programs converge if something can stir them.
        text +=
            self.pick(&["rule true -> x := random(-1..k-2)\n", "rule x == left.x -> x := fit(x + random(0..1))\n", ""]);
        text += &format!("legitimate {} or {}\n", self.condition(), self.condition());
        text += &format!("metric early = until {}\nmetric firsts = moves R0\nshow P\n", self.condition());
        let own = self.statements(1, Permissions { neighbours: false, draws: true });
        text + &format!("start settled {{ x := fit({}); {own} }}\n", self.pick(&["i", "shuffled", "0"]))
    }

    fn condition(&mut self) -> String {
        match self.stream.below(5) {
            0 => format!("count(enabled) {} 1", self.pick(&["==", "<="])),
            1 => format!("sum({}) mod 3 == 1", self.number(1, SEEING)),
            2 => format!("all({})", self.truth(1, SEEING)),
            3 => "not some(P)".into(),
            _ => format!("count({}) > 2 * n / 3", self.truth(1, SEEING)),
        }
    }

    fn statements(&mut self, depth: usize, liberty: Permissions) -> String {
        let count = 1 + self.stream.below(2);
        (0..count).map(|_| self.statement(depth, liberty)).collect::<Vec<_>>().join("; ")
    }

    fn statement(&mut self, depth: usize, liberty: Permissions) -> String {
        let side = if self.writes_neighbours { self.side(liberty) } else { "" };
        match self.stream.below(4) {
            0 if depth > 0 => {
                let condition = self.truth(1, liberty);
                format!(
                    "if {condition} {{ {} }} else {{ {} }}",
                    self.statement(depth - 1, liberty),
                    self.pick(&["skip", "x := -1"])
                )
            }
            1 if self.has_truth => format!("{side}b := {}", self.truth(1, liberty)),
            1 if self.has_names => {
                format!("{side}e := if {} then {} else blue", self.truth(1, liberty), self.name(liberty))
            }
            _ => format!("{side}x := ({}) mod k - 1", self.number(2, liberty)),
        }
    }

    fn name(&mut self, liberty: Permissions) -> String {
        if self.stream.below(2) == 0 { self.pick(&["red", "green"]).into() } else { format!("{}e", self.side(liberty)) }
    }

    fn truth(&mut self, depth: usize, liberty: Permissions) -> String {
        let below = depth.saturating_sub(1);
        match self.stream.below(7) {
            0 if depth > 0 => format!(
                "({} {} {})",
                self.truth(below, liberty),
                self.pick(&["and", "or", "!="]),
                self.truth(below, liberty)
            ),
            1 if depth > 0 => format!("(not {})", self.truth(below, liberty)),
            2 if liberty.draws => format!("chance({})", self.pick(&["1/2", "0.3", "1/n", "1", "0"])),
            3 | 4 if self.has_truth => format!("{}b", self.side(liberty)),
            3 | 4 if self.has_names => format!("({}e == {})", self.side(liberty), self.name(liberty)),
            _ => format!(
                "({}x {} {})",
                self.side(liberty),
                self.pick(&["==", "!=", "<", ">="]),
                self.number(below, liberty)
            ),
        }
    }

    fn number(&mut self, depth: usize, liberty: Permissions) -> String {
        let below = depth.saturating_sub(1);
        match self.stream.below(9) {
            0 | 1 if depth > 0 => format!(
                "({} {} {})",
                self.number(below, liberty),
                self.pick(&["+", "-", "*"]),
                self.number(below, liberty)
            ),
            2 if depth > 0 => format!(
                "{}({}, {})",
                self.pick(&["min", "max"]),
                self.number(below, liberty),
                self.number(below, liberty)
            ),
            3 if depth > 0 => format!("(abs({}) {} 2)", self.number(below, liberty), self.pick(&["div", "mod"])),
            4 if liberty.draws => self.pick(&["random(0..1)", "random(-1..1)", "random(x..k)"]).into(),
            5 if self.is_numbered => "i".into(),
            6 => self.pick(&["0", "1", "n"]).into(),
            _ => format!("{}x", self.side(liberty)),
        }
    }
}
