//! The two names of the optimal start and scheduler. Sampling uses the ones with the largest mean steps. They need not be the
//! worst for any other number, so a row about another metric, or about a tail, does not call them `worst`.

const WORST: [&str; 2] = ["worst", "worst:central"];
const FOR_MEAN_STEPS: [&str; 2] = ["max-mean-steps", "max-mean-steps:central"];

fn renamed<'a>(name: &'a str, from: [&str; 2], to: [&'static str; 2]) -> &'a str {
    from.iter().position(|known| known.eq_ignore_ascii_case(name.trim())).map_or(name, |place| to[place])
}

/// The name of a start or a scheduler in a row that is not about the mean steps.
pub fn not_called_worst(name: &str) -> &str {
    renamed(name, WORST, FOR_MEAN_STEPS)
}

/// The inverse of [`not_called_worst`].
pub fn called_worst(name: &str) -> &str {
    renamed(name, FOR_MEAN_STEPS, WORST)
}

/// The name of a start or a scheduler in a row of sampled values of `metric`.
pub fn name_beside<'a>(metric: &str, name: &'a str) -> &'a str {
    if metric == "steps" { name } else { not_called_worst(name) }
}
