//! The file that makes a folder a result folder, and gives its format.

use super::atomic::replace;
use crate::base::error::{Result, bad, require};
use crate::base::nfs::read_afresh;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

pub const MARKER: &str = "ringlab.json";
/// The format that is written. Every earlier one is read.
pub const LATEST_FORMAT: u64 = 3;

#[derive(Serialize, Deserialize)]
pub struct Marker {
    pub format: u64,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub command: String,
}

impl Marker {
    pub fn read(folder: &Path) -> Result<Self> {
        let (shown, file) = (folder.display(), folder.join(MARKER));
        let text = read_afresh(|| fs::read(&file))
            .map_err(|error| bad!("{shown} is not a result folder ({MARKER}: {error}); give one that ringlab wrote"))?;
        let latest = LATEST_FORMAT;
        let marker: Self = serde_json::from_slice(&text).map_err(|error| {
            bad!("{} is damaged ({error}); restore it, or write {{\"format\": {latest}}} in it", file.display())
        })?;
        let format = marker.format;
        require!(
            (1..=latest).contains(&format),
            "{shown} has format {format}, and this ringlab reads formats 1 to {latest}; upgrade ringlab"
        );
        Ok(marker)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        replace(&folder.join(MARKER), |out| writeln!(out, "{}", serde_json::to_string_pretty(self)?))
    }
}
