//! Telling rows that have been written before, by some of their cells.

use std::collections::HashSet;

use fofa_base::{ErrorKind, Failure};
use sha2::{Digest, Sha256};

use super::Row;

/// Half a SHA-256: small, and with no collision in any export that FOFA could serve.
const KEY_BYTES: usize = 16;

#[derive(Default)]
pub struct Dedupe {
    /// The columns that are compared. With none, every row is kept.
    places: Vec<usize>,
    seen: HashSet<[u8; KEY_BYTES]>,
    /// Keys that the journal does not have yet.
    unsaved: Vec<u8>,
}

impl Dedupe {
    pub fn compare(&mut self, fields: &[String], columns: &[String]) -> Result<(), Failure> {
        let place = |field: &String| {
            let found = columns
                .iter()
                .position(|column| column.eq_ignore_ascii_case(field));
            found.ok_or_else(|| {
                ErrorKind::InvalidField.because(format!(
                    "Cannot dedupe by `{field}`: the columns are {}. Add it to the fields.",
                    columns.join(", ")
                ))
            })
        };
        self.places = fields.iter().map(place).collect::<Result<_, _>>()?;
        Ok(())
    }

    pub fn restore(&mut self, saved: &[u8]) {
        self.seen.extend(saved.as_chunks().0);
    }

    pub fn is_new(&mut self, row: &Row) -> bool {
        if self.places.is_empty() {
            return true;
        }
        let mut digest = Sha256::new();
        for cell in self.places.iter().filter_map(|&place| row.get(place)) {
            // The length keeps ("ab", "c") apart from ("a", "bc").
            digest.update((cell.len() as u64).to_le_bytes());
            digest.update(cell);
        }
        let mut key = [0; KEY_BYTES];
        key.copy_from_slice(&digest.finalize()[..KEY_BYTES]);
        let is_new = self.seen.insert(key);
        if is_new {
            self.unsaved.extend(key);
        }
        is_new
    }

    pub fn take_unsaved(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.unsaved)
    }
}
