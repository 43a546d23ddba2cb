//! One pass over a text that says which of the checks could find anything in it.
//!
//! A page of rows has hundreds of short cells, and nearly all of them need no check at all.

use crate::{hidden, injection, secrets};

/// The bits of [`WINDOWS`] that belong to each check.
const INJECTION: u32 = (1 << injection::RULE_COUNT) - 1;
const HIDDEN: u32 = 1 << injection::RULE_COUNT;
const SECRETS_SHIFT: u32 = u16::BITS;
const SECRETS: u32 = u32::MAX << SECRETS_SHIFT;

/// Three bytes in a row call for a check if their entries share one of its bits. A check that
/// looks at fewer bytes accepts any byte in the earlier places.
static WINDOWS: [[u32; 256]; 3] = {
    assert!(HIDDEN & SECRETS == 0, "the rules need more bits");
    let (phrases, secrets) = (&injection::OPENINGS, &secrets::OPENINGS);
    let (mut table, mut byte) = ([[0; 256]; 3], 0);
    while byte < table[0].len() {
        let unusual = if hidden::is_plain(byte as u8) {
            0
        } else {
            HIDDEN
        };
        let first = (secrets[0][byte] as u32) << SECRETS_SHIFT;
        let second = (secrets[1][byte] as u32) << SECRETS_SHIFT;
        table[0][byte] = phrases[0][byte] as u32 | SECRETS | HIDDEN;
        table[1][byte] = phrases[1][byte] as u32 | first | HIDDEN;
        table[2][byte] = phrases[2][byte] as u32 | second | unusual;
        byte += 1;
    }
    table
};

/// The checks that a text needs. A check that is not needed would find nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefilter(u32);

impl Prefilter {
    #[inline]
    pub fn scan(text: &str) -> Self {
        let [first, second, third] = &WINDOWS;
        // The windows that are one byte and two bytes in. Before the text, "any byte" holds.
        let (mut after_one, mut after_two, mut found) = (SECRETS | HIDDEN, HIDDEN, 0);
        for byte in text.bytes().map(usize::from) {
            found |= after_two & third[byte];
            after_two = after_one & second[byte];
            after_one = first[byte];
        }
        Self(found)
    }

    /// Whether no check could find anything.
    pub fn is_clear(self) -> bool {
        self.0 == 0
    }

    /// Whether [`injection::addresses_model`] could be true. Hidden characters can mask a phrase.
    pub fn may_have_injection(self) -> bool {
        self.0 & (INJECTION | HIDDEN) != 0
    }

    /// Whether [`secrets::find`] could find any.
    pub fn may_have_secrets(self) -> bool {
        self.0 & SECRETS != 0
    }

    /// Whether [`hidden::find`] could find any.
    pub fn may_have_hidden(self) -> bool {
        self.0 & HIDDEN != 0
    }
}
