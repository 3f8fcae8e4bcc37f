//! What a protocol promises besides convergence, for `check`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// A condition is true in every configuration.
    Always,
    /// No step makes it false.
    Closed,
    /// No step raises a number.
    Nonincreasing,
}

impl Promise {
    pub fn is_of_a_number(self) -> bool {
        self == Self::Nonincreasing
    }

    /// Whether a configuration with this value breaks it.
    pub fn is_broken_by(self, value: i64) -> bool {
        self == Self::Always && value == 0
    }

    /// Whether a step from one value to another does.
    pub fn is_broken_between(self, before: i64, after: i64) -> bool {
        match self {
            Self::Always => false,
            Self::Closed => after < before,
            Self::Nonincreasing => after > before,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    pub promise: Promise,
    /// As a ring file has it, such as `closed count(Mark) == 1`.
    pub name: String,
}

/// Something of the rules that is no failure, and may be a slip.
pub struct Lint {
    /// The same on every ring.
    pub text: String,
    pub example: Option<String>,
}
