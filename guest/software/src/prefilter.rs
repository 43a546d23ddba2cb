//! One pass over a text that says which patterns could match it.
//!
//! Most texts match no pattern, and most patterns match no text of a batch. With this filter, the
//! first are never searched and the second are never compiled.

use std::collections::HashMap;

use crate::literals::{self, MIN_BYTES};

/// The table has 2 to this power buckets: several for each literal, so that most are empty.
const BUCKET_BITS: u32 = 12;

struct Literal {
    text: String,
    /// The patterns to consider when the text is found.
    patterns: Vec<usize>,
}

pub(crate) struct Prefilter {
    literals: Vec<Literal>,
    /// The literals, by a hash of their first bytes.
    buckets: Vec<Vec<usize>>,
    /// For each pattern, lists of literals. A match contains one literal of every list.
    conditions: Vec<Vec<Vec<usize>>>,
    /// The patterns that require no literal.
    unfiltered: Vec<usize>,
}

impl Prefilter {
    pub fn new(expressions: impl Iterator<Item = String>) -> Self {
        let mut filter = Self {
            literals: Vec::new(),
            buckets: vec![Vec::new(); 1 << BUCKET_BITS],
            conditions: Vec::new(),
            unfiltered: Vec::new(),
        };
        let mut ids = HashMap::new();
        for (pattern, expression) in expressions.enumerate() {
            let mut conditions: Vec<Vec<usize>> = Vec::new();
            for any_of in literals::required(&expression) {
                let id = |text| *ids.entry(text).or_insert_with_key(|text| filter.add(text));
                conditions.push(any_of.into_iter().map(id).collect());
            }
            // Any condition would do. The last is seldom a shared opening, such as `Set-Cookie:`.
            match conditions.last() {
                Some(any_of) => {
                    for &literal in any_of {
                        filter.literals[literal].patterns.push(pattern);
                    }
                }
                None => filter.unfiltered.push(pattern),
            }
            filter.conditions.push(conditions);
        }
        filter
    }

    fn add(&mut self, text: &String) -> usize {
        let id = self.literals.len();
        self.buckets[bucket(text.as_bytes())].push(id);
        self.literals.push(Literal {
            text: text.clone(),
            patterns: Vec::new(),
        });
        id
    }

    /// The positions of the patterns that could match, in order.
    pub fn candidates(&self, text: &str) -> Vec<usize> {
        let text = text.as_bytes();
        let mut found = Vec::new();
        for (start, opening) in text.windows(MIN_BYTES).enumerate() {
            for &id in &self.buckets[bucket(opening)] {
                let literal = self.literals[id].text.as_bytes();
                let here = text.get(start..start + literal.len());
                if here.is_some_and(|here| here.eq_ignore_ascii_case(literal))
                    && !found.contains(&id)
                {
                    found.push(id);
                }
            }
        }
        let is_met = |any_of: &Vec<usize>| any_of.iter().any(|id| found.contains(id));
        let mut candidates = self.unfiltered.clone();
        for &pattern in found.iter().flat_map(|&id| &self.literals[id].patterns) {
            if self.conditions[pattern].iter().all(is_met) {
                candidates.push(pattern);
            }
        }
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }
}

/// A multiplicative hash of the first three bytes, the same in either case.
fn bucket(bytes: &[u8]) -> usize {
    let opening = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) | 0x0020_2020;
    (opening.wrapping_mul(0x9E37_79B1) >> (u32::BITS - BUCKET_BITS)) as usize
}
