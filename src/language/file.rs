//! A ring file, from its text to its rules on a ring.

use super::checker::check;
use super::constant::Constant;
use super::folding::Folder;
use super::fraction::Fraction;
use super::items::parse;
use super::ring::{Loaded, Ring};
use super::source::{Mistake, Source};
use crate::base::error::{Error, Result, bad, require};
use crate::base::text;
use crate::protocol::{Description, Evented, Parameters, Rules};
use std::path::Path;
use std::sync::Arc;

/// A protocol takes a page or two.
const LARGEST_FILE: u64 = 256 << 10;

/// A size that is refused is answered with the next that is not, if one is so near.
const NEARBY: usize = 64;

#[derive(Clone)]
pub struct RingFile(Arc<Loaded>);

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
        let (program, description) = checked.map_err(|mistake| Error::Input(source.render(&mistake)))?;
        Ok(Self(Arc::new(Loaded { source, program, description })))
    }

    pub fn description(&self) -> &Description {
        &self.0.description
    }

    /// Of a file of the state model.
    pub fn rules(&self, n: usize, parameters: &mut Parameters) -> Result<Arc<dyn Rules>> {
        Ok(Arc::new(self.ring(n, 1, parameters)?))
    }

    /// Of a file that passes messages.
    pub fn handlers(&self, n: usize, parameters: &mut Parameters) -> Result<Evented> {
        let synchronous = Arc::new(self.ring(n, 1, parameters)?);
        let (file, parameters) = (self.clone(), parameters.copy());
        Ok(Evented::new(synchronous, move |delay| Ok(Arc::new(file.ring(n, delay, &mut parameters.copy())?))))
    }

    fn ring(&self, n: usize, delay: u32, parameters: &mut Parameters) -> Result<Ring> {
        let folder = match self.constants(n, delay, parameters) {
            Ok(folder) => folder,
            Err(Refusal::Other(error)) => return Err(error),
            Err(Refusal::Required(message)) => {
                let next = (n + 1..n + NEARBY).find(|&n| self.constants(n, delay, parameters).is_ok());
                let hint = next.map_or_else(String::new, |next| format!("; the next size that it takes is {next}"));
                return Err(bad!("{} does not take {}: {message}{hint}", parameters.name(), ring_in_words(n, delay)));
            }
        };
        Ring::new(self.0.clone(), folder).map_err(|mistake| self.error(mistake, n, delay, parameters))
    }

    /// Whether a requirement rules the ring out.
    pub fn refuses(&self, n: usize, parameters: &mut Parameters) -> bool {
        matches!(self.constants(n, 1, parameters), Err(Refusal::Required(_)))
    }

    /// The values of the parameters, if the file's requirements are met.
    fn constants(&self, n: usize, delay: u32, given: &mut Parameters) -> std::result::Result<Folder, Refusal> {
        let mut folder = Folder { n, delay, ..Folder::default() };
        for parameter in &self.0.program.parameters {
            let value = if parameter.is_truth {
                let word = given.word(&parameter.name, &["true", "false"]);
                word.map(|word| word.map(|word| Fraction::whole((word == "true").into())))
            } else {
                given.read(&parameter.name, "a number, like 3, 0.25 or 1/3", Fraction::parse)
            };
            let value = match value.map_err(Refusal::Other)? {
                Some(value) => Constant::Exact(value),
                None => folder
                    .constant(&parameter.default)
                    .map_err(|mistake| Refusal::Other(self.error(mistake, n, delay, given)))?,
            };
            folder.parameters.push(value);
        }
        for (condition, message) in &self.0.program.requirements {
            let holds =
                folder.constant(condition).map_err(|mistake| Refusal::Other(self.error(mistake, n, delay, given)))?;
            if holds == Constant::whole(0) {
                return Err(Refusal::Required(message.clone()));
            }
        }
        Ok(folder)
    }

    fn error(&self, mut mistake: Mistake, n: usize, delay: u32, parameters: &Parameters) -> Error {
        mistake.what += &format!(", in {} at {}", parameters.name(), ring_in_words(n, delay));
        Error::Input(self.0.source.render(&mistake))
    }
}

fn ring_in_words(n: usize, delay: u32) -> String {
    if delay > 1 { format!("n = {n} under delay:{delay}") } else { format!("n = {n}") }
}
