//! Columns that nobody named, and in which the rows of one size differ. Such a column may be a setting of the experiment, such as
//! a number of threads. A mean over several settings is the mean of nothing, so their rows must not be pooled.

use super::numbers::{missing, rough_value};
use super::sheet::{Line, Sheet};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A column with more different words, or more different numbers, is no setting.
const MOST_WORDS: usize = 1000;
const MOST_NUMBERS: usize = 64;
/// A column of numbers with no more values than this may be a setting even if the sizes do not all have them.
const FEW_NUMBERS: usize = 4;
/// The usual metrics of this field, which are outcomes however few values they have.
const OUTCOMES: [&str; 6] = ["steps", "moves", "rounds", "messages", "timeouts", "mark_steps"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Its values make curves of their own.
    Setting,
    /// It numbers the repetitions of a measurement.
    Counter,
    /// It may be a setting, or something else that was measured.
    Doubtful,
}

/// Numbers the different contents that some columns have, in the order in which they are met.
pub struct Groups<'a> {
    places: Vec<usize>,
    numbers: FxHashMap<SmallVec<[&'a str; 8]>, usize>,
}

impl<'a> Groups<'a> {
    pub fn by(places: Vec<usize>) -> Self {
        Self { places, numbers: FxHashMap::default() }
    }

    pub fn of(&mut self, line: Line<'a>) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(self.places.iter().map(|&place| line.at(place)).collect()).or_insert(next)
    }
}

/// The rows with one content of the column, at one size of one curve.
#[derive(Clone, Copy, Default)]
struct RowGroup {
    count: usize,
    sum: f64,
}

/// What the column at `place` is, unless it does not part the rows. `fixed` are the columns of the size and of the curves.
pub fn role(sheet: &Sheet, place: usize, fixed: &[usize], value: usize) -> Option<Role> {
    if OUTCOMES.contains(&sheet.name(place)) {
        return None;
    }
    let (mut groups, mut table) = (Groups::by(fixed.into()), Vec::<FxHashMap<&str, RowGroup>>::new());
    let (mut contents, mut rows, mut has_words) = (FxHashMap::<&str, usize>::default(), 0, false);
    for line in sheet.lines().filter(|line| !missing(line.at(value))) {
        let (group, cell) = (groups.of(line), line.at(place));
        table.resize_with(table.len().max(group + 1), Default::default);
        let own = table[group].entry(cell).or_default();
        *own = RowGroup { count: own.count + 1, sum: own.sum + rough_value(line.at(value)).unwrap_or(0.0) };
        *contents.entry(cell).or_default() += 1;
        has_words = has_words || (cell.starts_with(char::is_alphabetic) && !missing(cell));
        rows += 1;
        if contents.len() > if has_words { MOST_WORDS } else { MOST_NUMBERS } {
            return None;
        }
    }
    // A column that is mostly empty has remarks.
    if table.iter().all(|group| group.len() == 1) || 2 * contents.get("").unwrap_or(&0) > rows {
        return None;
    }
    let filled = table.iter().map(FxHashMap::len).sum::<usize>();
    let is_at_most_sizes = table.len() > 1 && 4 * filled >= 3 * table.len() * contents.len();
    let is_balanced = |group: &FxHashMap<&str, RowGroup>| group.values().all(|own| own.count == rows_of_any(group));
    if has_words {
        // An experimenter repeats each setting a fixed number of times. An outcome, such as a winner, occurs as often as it happens to.
        let mut repeats = FxHashMap::default();
        let is_planned = table.iter().all(is_balanced)
            || table.iter().flatten().all(|(word, own)| *repeats.entry(word).or_insert(own.count) == own.count);
        let role = if is_planned { Role::Setting } else { Role::Doubtful };
        return (is_at_most_sizes || 2 * contents.len() <= rows).then_some(role);
    }
    if is_at_most_sizes && table.iter().all(is_balanced) {
        return Some(if counts_repetitions(contents.into_keys().collect(), &table) {
            Role::Counter
        } else {
            Role::Setting
        });
    }
    (is_at_most_sizes || contents.len() <= FEW_NUMBERS.min(rows / 4)).then_some(Role::Doubtful)
}

fn rows_of_any(group: &FxHashMap<&str, RowGroup>) -> usize {
    group.values().next().map_or(0, |rows| rows.count)
}

/// Whether the contents are three or more numbers that count up from 0 or 1, and the values do not follow them.
fn counts_repetitions(mut contents: Vec<&str>, table: &[FxHashMap<&str, RowGroup>]) -> bool {
    /// Two means that lie the same way round at every size differ by chance only if they are this close, on average.
    const NOISE: f64 = 0.1;
    contents.sort_by_key(|cell| cell.parse::<usize>().ok());
    let [first, _, .., last] = contents[..] else { return false };
    let counts_from = |start: usize| contents.iter().zip(start..).all(|(cell, number)| cell.parse() == Ok(number));
    let changes: Vec<f64> =
        table.iter().filter_map(|group| Some((group.get(last)?.sum / group.get(first)?.sum).ln())).collect();
    let is_one_way = changes.iter().all(|&change| change > 0.0) || changes.iter().all(|&change| change < 0.0);
    let has_a_trend = is_one_way && changes.iter().sum::<f64>().abs() > NOISE * changes.len() as f64;
    (counts_from(0) || counts_from(1)) && !has_a_trend
}
