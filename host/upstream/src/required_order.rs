//! The order of a schema's `required` means nothing, and a server that keeps the names in a set
//! lists them anew at each start. A pin is the hash of one order, so the others are searched.

use sha2::{Digest, Sha256};

/// A search hashes at most this much, which takes a fraction of a second. It covers the 40,320
/// orders of eight names in a usual tool.
const MAX_SEARCH_BYTES: usize = 32 << 20;

/// A tool's canonical text, cut at each `required` that has several names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Template {
    start: String,
    lists: Vec<List>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct List {
    /// Each name is JSON text.
    names: Vec<String>,
    text_after: String,
}

impl Template {
    pub fn push_text(&mut self, text: &str) {
        let end = self.lists.last_mut().map(|list| &mut list.text_after);
        end.unwrap_or(&mut self.start).push_str(text);
    }

    pub fn push_names(&mut self, names: Vec<String>) {
        self.lists.push(List {
            names,
            text_after: String::new(),
        });
    }

    pub fn hash(&self) -> String {
        hex::encode(self.finish(Sha256::new_with_prefix(&self.start)))
    }

    /// The same text with its names in ascending order, which is the same for all their orders.
    pub fn sorted(mut self) -> Self {
        self.lists.iter_mut().for_each(|list| list.names.sort());
        self
    }

    /// Whether there are few enough orders to try them all.
    pub fn is_searchable(&self) -> bool {
        let texts = |list: &List| list.names.concat().len() + list.text_after.len();
        let bytes_each: usize = self.lists.iter().map(texts).sum();
        let factors = self.lists.iter().flat_map(|list| 1..=list.names.len());
        factors.fold(bytes_each, usize::saturating_mul) <= MAX_SEARCH_BYTES
    }

    /// Whether some order of the names has this hash.
    pub fn has_order_with(&self, hash: &str) -> bool {
        let (true, Ok(wanted)) = (self.is_searchable(), hex::decode(hash)) else {
            return false;
        };
        let start = Sha256::new_with_prefix(&self.start);
        let mut order = self.clone().sorted();
        while order.finish(start.clone())[..] != wanted {
            // As in an odometer, a list moves on when the one before it has gone round.
            if !order.lists.iter_mut().any(|list| advance(&mut list.names)) {
                return false;
            }
        }
        true
    }

    fn finish(&self, mut hasher: Sha256) -> [u8; 32] {
        for list in &self.lists {
            hasher.update(list.names.join(","));
            hasher.update(&list.text_after);
        }
        hasher.finalize().into()
    }
}

/// Moves to the next order, lexicographically. After the last, it wraps around and returns false.
fn advance(names: &mut [String]) -> bool {
    let Some(pivot) = names.windows(2).rposition(|pair| pair[0] < pair[1]) else {
        names.reverse();
        return false;
    };
    let successor = names.iter().rposition(|name| *name > names[pivot]);
    names.swap(pivot, successor.unwrap_or(pivot));
    names[pivot + 1..].reverse();
    true
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::advance;

    #[test]
    fn every_order_comes_once_and_then_the_first_again() {
        for (first, count) in [("abcde", 120), ("aab", 3), ("a", 1)] {
            let mut names: Vec<_> = first.chars().map(String::from).collect();
            let mut seen = HashSet::from([names.concat()]);
            while advance(&mut names) {
                assert!(seen.insert(names.concat()));
            }
            assert_eq!((seen.len(), names.concat()), (count, first.to_owned()));
        }
    }
}
