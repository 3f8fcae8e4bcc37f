//! The records of a CSV file, in one buffer: a file of single trials has millions.

use csv::StringRecord;

/// Offsets have 32 bits, which the largest file that is read leaves room for.
#[derive(Default)]
pub struct Records {
    text: String,
    /// Where each field ends in `text`.
    field_ends: Vec<u32>,
    /// For each record: its line in the file from 1, and where its fields end among `field_ends`.
    rows: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub line: u64,
    text: &'a str,
    start: u32,
    field_ends: &'a [u32],
}

impl<'a> Record<'a> {
    pub fn len(self) -> usize {
        self.field_ends.len()
    }

    /// Empty beyond the last field.
    pub fn field(self, place: usize) -> &'a str {
        let Some(&end) = self.field_ends.get(place) else { return "" };
        let start = place.checked_sub(1).map_or(self.start, |before| self.field_ends[before]);
        &self.text[start as usize..end as usize]
    }

    pub fn fields(self) -> impl Iterator<Item = &'a str> + Clone {
        (0..self.len()).map(move |place| self.field(place))
    }
}

impl Records {
    /// The first `most` records of `text` that are not empty and that `keep` accepts. `above` counts the lines of the
    /// file before the text.
    pub fn read(text: &str, delimiter: u8, above: u64, most: usize, mut keep: impl FnMut(Record) -> bool) -> Self {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes());
        let (mut records, mut read) = (Self::default(), StringRecord::new());
        // Text is valid UTF-8 and records may have any length, so reading cannot fail.
        while records.rows.len() < most && reader.read_record(&mut read).unwrap_or(false) {
            // The reader dates a record from the empty lines before it.
            let (byte, line) = read.position().map_or((0, 1), |at| (at.byte() as usize, at.line()));
            let line = above + line + text.as_bytes()[byte..].iter().take_while(|&&b| b == b'\n').count() as u64;
            let (bytes, fields) = (records.text.len(), records.field_ends.len());
            for field in read.iter().map(str::trim) {
                let unquoted = field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field);
                if delimiter != b' ' || !unquoted.is_empty() {
                    records.text += unquoted;
                    records.field_ends.push(records.text.len() as u32);
                }
            }
            records.rows.push((line as u32, records.field_ends.len() as u32));
            if records.text.len() == bytes || !keep(records.get(records.rows.len() - 1)) {
                records.rows.pop();
                records.field_ends.truncate(fields);
                records.text.truncate(bytes);
            }
        }
        records
    }

    /// The fields of the first record.
    pub fn first(text: &str, delimiter: u8) -> Option<Vec<String>> {
        Self::read(text, delimiter, 0, 1, |_| true)
            .iter()
            .next()
            .map(|record| record.fields().map(String::from).collect())
    }

    fn get(&self, row: usize) -> Record<'_> {
        let (line, end) = self.rows[row];
        let first = row.checked_sub(1).map_or(0, |before| self.rows[before].1) as usize;
        let start = first.checked_sub(1).map_or(0, |before| self.field_ends[before]);
        Record { line: line.into(), text: &self.text, start, field_ends: &self.field_ends[first..end as usize] }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        (0..self.rows.len()).map(|row| self.get(row))
    }
}
