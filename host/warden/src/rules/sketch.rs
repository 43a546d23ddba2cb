//! Sets aside, in a few instructions each, the pairs of names that are far apart. Nearly all are,
//! and no index finds the rest: like names need share no more than two letters in a row.

/// Letters, digits and the underscore: how far apart a sketch keeps the repeats of one letter.
const ALPHABET: usize = 37;

struct Sketch {
    /// A bit for each letter and each repeat of it. Letters may share a bit, so two sketches differ
    /// in no more bits than their names do in letters.
    letters: u128,
    length: u32,
    is_ascii: bool,
}

/// The positions of each pair of `names` that may be as alike as `likeness`, or be one name in two
/// scripts. A name is paired only with those from `first_rival` of its position on.
pub fn close_pairs(
    names: &[&str],
    likeness: f64,
    first_rival: impl Fn(usize) -> usize,
) -> impl Iterator<Item = (usize, usize)> {
    let sketches: Vec<_> = names.iter().copied().map(Sketch::of).collect();
    (0..sketches.len()).flat_map(move |at| {
        let (own, mut pairs) = (&sketches[at], Vec::new());
        for (position, rival) in sketches.iter().enumerate().skip(first_rival(at)) {
            if own.is_close_to(rival, likeness) {
                pairs.push((at, position));
            }
        }
        pairs
    })
}

impl Sketch {
    fn of(name: &str) -> Self {
        let mut sorted: Vec<_> = name.chars().collect();
        sorted.sort_unstable();
        let mut letters = 0;
        for run in sorted.chunk_by(char::eq) {
            for (repeat, &letter) in run.iter().enumerate() {
                letters |= 1 << ((letter as usize + ALPHABET * repeat) % u128::BITS as usize);
            }
        }
        Self {
            letters,
            length: sorted.len() as u32,
            is_ascii: name.is_ascii(),
        }
    }

    fn is_close_to(&self, other: &Self, likeness: f64) -> bool {
        let differing = (self.letters ^ other.letters).count_ones();
        let allowed = f64::from(self.length + other.length) * (1.0 - likeness);
        let may_be_disguised = self.is_ascii != other.is_ascii && self.length == other.length;
        f64::from(differing) <= allowed || may_be_disguised
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::super::similarity::ratio;
    use super::*;

    const LIKENESS: f64 = 0.86;

    fn tool_names() -> Vec<String> {
        let verbs = [
            "get", "set", "list", "create", "delete", "update", "search", "move",
        ];
        let nouns = [
            "file", "files", "issue", "branch", "user", "page", "job", "backup",
        ];
        let endings = ["", "s", "_by_id", "_history"];
        let stems = verbs
            .iter()
            .flat_map(|verb| nouns.map(|noun| format!("{verb}_{noun}")));
        stems
            .flat_map(|stem| endings.map(|ending| format!("{stem}{ending}")))
            .collect()
    }

    #[test]
    fn every_like_pair_is_kept_and_few_others_are_left_to_compare() {
        let names = tool_names();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let kept: HashSet<_> = close_pairs(&names, LIKENESS, |at| at + 1).collect();
        let all: Vec<_> = (0..names.len())
            .flat_map(|b| (0..b).map(move |a| (a, b)))
            .collect();
        let is_like = |&(a, b): &(usize, usize)| ratio(names[a], names[b]) >= LIKENESS;
        let like: HashSet<_> = all.iter().copied().filter(is_like).collect();
        assert!(!like.is_empty() && like.is_subset(&kept));
        assert!(
            kept.len() * 20 < all.len(),
            "{} of {}",
            kept.len(),
            all.len()
        );
    }
}
