//! A ring file, from its text to its rules on a ring.

use super::checker::check;
use super::constant::Constant;
use super::fraction::Fraction;
use super::items::parse;
use super::lowering::Lowering;
use super::to_ir::CheckedFile;
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::error::{Error, Result, bad, require};
use crate::base::text;
use crate::protocol::{Description, Parameters, Protocol};
use std::path::Path;
use std::sync::Arc;

/// A protocol takes a page or two.
const LARGEST_FILE: u64 = 256 << 10;

/// A size that is refused is answered with the next that is not, if one is so near.
const NEARBY: usize = 64;

#[derive(Clone)]
pub struct RingFile(Arc<CheckedFile>);

/// Why a ring has no constants.
enum Refusal {
    /// The message of a requirement.
    Required(String),
    Other(Error),
}

impl RingFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &text::read_at_most(path, LARGEST_FILE)?)
    }

    /// `name` is what errors call the text.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        require!(text.len() as u64 <= 3 * LARGEST_FILE, "{name} is larger than 256 KiB; give a smaller file");
        let source = Source { name: name.into(), text: text::plain(text).into() };
        let checked = parse(&source.text).and_then(|syntax| check(&syntax, &source));
        let (program, description) = checked.map_err(|error| Error::Input(source.render(&error)))?;
        Ok(Self(Arc::new(CheckedFile { source, program, description: description.into() })))
    }

    pub fn description(&self) -> &Description {
        &self.0.description
    }

    /// The protocol on a ring of `n`.
    pub fn protocol(&self, n: usize, parameters: &mut Parameters) -> Result<Protocol> {
        let mut protocol = self.lower(n, 1, parameters)?;
        if self.description().passes_messages {
            let (file, parameters) = (self.clone(), parameters.clone());
            protocol.with_delay = Some(Arc::new(move |delay| file.lower(n, delay, &mut parameters.clone())));
        }
        Ok(protocol)
    }

    fn lower(&self, n: usize, delay: u32, parameters: &mut Parameters) -> Result<Protocol> {
        let lowering = match self.constants(n, delay, parameters) {
            Ok(lowering) => lowering,
            Err(Refusal::Other(error)) => return Err(error),
            Err(Refusal::Required(message)) => {
                let next = (n + 1..n + NEARBY).find(|&n| self.constants(n, delay, parameters).is_ok());
                let hint = next.map_or_else(String::new, |next| format!("; the next size that it takes is {next}"));
                return Err(bad!("{} does not take {}: {message}{hint}", parameters.name(), ring_in_words(n, delay)));
            }
        };
        self.0.lower(lowering).map_err(|error| self.error(error, n, delay, parameters))
    }

    /// Whether a requirement rules the ring out.
    pub fn refuses(&self, n: usize, parameters: &mut Parameters) -> bool {
        matches!(self.constants(n, 1, parameters), Err(Refusal::Required(_)))
    }

    /// The values of the parameters, if the file's requirements are met.
    fn constants(&self, n: usize, delay: u32, given: &mut Parameters) -> std::result::Result<Lowering, Refusal> {
        let mut lowering = Lowering::new(n, delay);
        for parameter in &self.0.program.parameters {
            let value = if parameter.is_truth {
                let word = given.word(&parameter.name, &["true", "false"]);
                word.map(|word| word.map(|word| Fraction::whole((word == "true").into())))
            } else {
                given.read(&parameter.name, "a number, like 3, 0.25 or 1/3", Fraction::parse)
            };
            let value = match value.map_err(Refusal::Other)? {
                Some(value) => Constant::Exact(value),
                None => lowering
                    .constant(&parameter.default)
                    .map_err(|error| Refusal::Other(self.error(error, n, delay, given)))?,
            };
            lowering.parameters.push(value);
        }
        for (condition, message) in &self.0.program.requirements {
            let holds =
                lowering.constant(condition).map_err(|error| Refusal::Other(self.error(error, n, delay, given)))?;
            if holds == Constant::whole(0) {
                return Err(Refusal::Required(message.clone()));
            }
        }
        Ok(lowering)
    }

    fn error(&self, mut error: Diagnostic, n: usize, delay: u32, parameters: &Parameters) -> Error {
        error.what += &format!(", in {} at {}", parameters.name(), ring_in_words(n, delay));
        Error::Input(self.0.source.render(&error))
    }
}

fn ring_in_words(n: usize, delay: u32) -> String {
    if delay > 1 { format!("n = {n} under delay:{delay}") } else { format!("n = {n}") }
}
