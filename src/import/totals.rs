//! The rows that a spreadsheet adds to sum others up. They are no measurements, but `total` can also name a curve.

use super::numbers::rough_value;
use super::records::{Record, Records};

/// Fewer rows than this cannot be a curve.
const FEWEST_SIZES: usize = 4;

/// Whether a row has a label such as `Total` or `merge Total`. The column `metric`, at this place, may name a total that was measured.
pub fn is_called_total(record: Record, metric: Option<usize>) -> bool {
    const MOST_WORDS: usize = 3;
    let is_the_word = |word: &str| {
        ["total", "totals", "subtotal"].iter().any(|known| word.trim_end_matches(':').eq_ignore_ascii_case(known))
    };
    let mut labels = record.fields().enumerate().filter(|&(place, field)| Some(place) != metric && !field.is_empty());
    let first = labels.clone().next().map_or("", |(_, field)| field);
    let ends_so =
        first.rsplit_once(' ').is_some_and(|(_, last)| is_the_word(last)) && first.split(' ').count() <= MOST_WORDS;
    ends_so || labels.any(|(_, field)| is_the_word(field))
}

/// Whether the rows that are called totals are a curve: there are enough, each is filled in, and the first is no sum of others.
pub fn totals_are_a_curve(rows: &Records, metric: Option<usize>) -> bool {
    let (totals, others): (Vec<Record>, Vec<Record>) = rows.iter().partition(|&row| is_called_total(row, metric));
    let numbers = |row: &Record| row.fields().filter_map(rough_value).count();
    let (Some(total), Some(other)) = (totals.first(), others.first()) else { return !totals.is_empty() };
    let sums_up = |parts: Vec<&Record>| {
        let is_the_sum = |place: usize| {
            let sum: Option<f64> = parts.iter().map(|row| rough_value(row.field(place))).sum();
            // A saved total may be rounded.
            sum.zip(rough_value(total.field(place))).is_some_and(|(sum, own)| (sum - own).abs() < 0.01 * own)
        };
        parts.len() > 1 && (0..total.len()).any(is_the_sum)
    };
    let shares = |place: usize| others.iter().filter(|row| row.field(place) == total.field(place)).collect();
    let above = others.iter().filter(|row| row.line < total.line).collect();
    totals.len() >= FEWEST_SIZES
        && totals.iter().all(|row| numbers(row) >= numbers(other))
        && !sums_up(above)
        && !(0..total.len()).map(shares).any(sums_up)
}
