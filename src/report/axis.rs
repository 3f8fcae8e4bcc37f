//! An axis: its range, and ticks that are all written one way.

use crate::base::text;

pub struct Axis {
    logarithmic: bool,
    /// The ends, as logarithms if the axis is logarithmic.
    low: f64,
    high: f64,
}

impl Axis {
    /// An axis that holds the values with a margin. It is linear if none of them is positive.
    pub fn holding(values: impl Iterator<Item = f64> + Clone, logarithmic: bool) -> Self {
        let logarithmic = logarithmic && values.clone().any(|value| value > 0.0);
        let scaled =
            values.map(|value| if logarithmic { value.log10() } else { value }).filter(|value| value.is_finite());
        let (low, high) = scaled
            .fold(None, |ends: Option<(f64, f64)>, v| Some(ends.map_or((v, v), |(a, b)| (a.min(v), b.max(v)))))
            .unwrap_or((0.0, 1.0));
        let margin = match high - low {
            span if logarithmic => (0.04 * span).max((0.75 - span) / 2.0),
            span if span > 1e-9 * high.abs() => 0.04 * span,
            _ => high.abs().max(2.0) / 2.0,
        };
        // Nothing here is negative unless the data are.
        let floor = if !logarithmic && low >= 0.0 { -0.04 * (high + margin) } else { f64::NEG_INFINITY };
        Self { logarithmic, low: (low - margin).max(floor), high: high + margin }
    }

    pub fn between(low: f64, high: f64) -> Self {
        Self { logarithmic: false, low, high }
    }

    /// Where a value lies, from 0 to 1. What is off the axis is at its end.
    pub fn share(&self, value: f64) -> f64 {
        let scaled = if self.logarithmic { value.max(0.0).log10() } else { value };
        ((scaled - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Up to about `most` round values with their labels, no closer than `finest`.
    pub fn ticks(&self, most: usize, finest: f64) -> Vec<(f64, String)> {
        let inside = |step: f64| {
            ((self.low / step).ceil() as i64..=(self.high / step).floor() as i64).map(move |k| k as f64 * step)
        };
        if self.logarithmic && self.high - self.low >= 2.0 {
            let step = ((self.high - self.low) / most as f64).ceil();
            return inside(step).map(|power| (10f64.powf(power), format!("10{}", superscript(power as i32)))).collect();
        }
        let round = |power: i32| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power));
        if self.logarithmic {
            let values = (self.low.floor() as i32..=self.high.ceil() as i32).flat_map(round);
            let values: Vec<_> = values.filter(|value| (self.low..=self.high).contains(&value.log10())).collect();
            return labelled(&values, values.first().copied().unwrap_or(1.0));
        }
        let rough = ((self.high - self.low) / most as f64).max(finest);
        let power = rough.log10().floor() as i32;
        let step = round(power).into_iter().find(|&step| step >= rough).unwrap_or(10f64.powi(power + 1));
        labelled(&inside(step).collect::<Vec<_>>(), step)
    }
}

fn superscript(power: i32) -> String {
    let raised = |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻');
    power.to_string().chars().map(raised).collect()
}

/// Labels for multiples of `step`: all plain, or all times one power of ten.
fn labelled(values: &[f64], step: f64) -> Vec<(f64, String)> {
    let largest = values.iter().fold(step, |largest, value| largest.max(value.abs()));
    let power = if (1e-4..1e6).contains(&largest) { 0 } else { largest.log10().floor() as i32 };
    let decimals = (f64::from(power) - (step * 1.001).log10().floor()).max(0.0) as usize;
    let label = |&value: &f64| match power {
        _ if value == 0.0 => "0".into(),
        0 if decimals == 0 && value > 0.0 => text::grouped(value.round() as u64),
        0 => format!("{value:.decimals$}"),
        _ => format!("{:.decimals$}×10{}", value / 10f64.powi(power), superscript(power)),
    };
    values.iter().map(|value| (*value, label(value))).collect()
}

#[cfg(test)]
mod tests {
    use super::Axis;

    #[test]
    fn ticks_are_round_and_written_one_way() {
        let cases: [(&[f64], bool, &str); 7] = [
            (&[16.0, 1e7], true, "10¹ 10² 10³ 10⁴ 10⁵ 10⁶ 10⁷"),
            (&[64.0], true, "50 100"),
            (&[0.0, 0.0], true, "0 0.2 0.4 0.6 0.8 1.0"),
            (&[0.0, 0.3], false, "0 0.05 0.10 0.15 0.20 0.25 0.30"),
            (&[0.0, 3e7], false, "0 0.5×10⁷ 1.0×10⁷ 1.5×10⁷ 2.0×10⁷ 2.5×10⁷ 3.0×10⁷"),
            (&[1e-6, 1.0], true, "10⁻⁶ 10⁻⁵ 10⁻⁴ 10⁻³ 10⁻² 10⁻¹ 10⁰"),
            (&[], false, "0 0.2 0.4 0.6 0.8 1.0"),
        ];
        for (values, logarithmic, expected) in cases {
            let ticks = Axis::holding(values.iter().copied(), logarithmic).ticks(7, 0.0);
            assert_eq!(ticks.iter().map(|tick| &*tick.1).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
