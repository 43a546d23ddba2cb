//! Wildcard DNS. A domain that answers for any name fills FOFA's index with names that somebody once
//! tried, other ones each week, and all with the same page.

use std::collections::{BTreeMap, BTreeSet};

use fofa_dsl::names;

/// Fewer names than this on one page are ordinary aliases, however they look.
const MIN_RANDOM_NAMES: usize = 10;

/// About half of random names look random, and few of those that people chose.
const ONE_RANDOM_IN: usize = 3;

/// Nobody gives one page this many names one by one.
const MIN_NAMES_OF_A_TITLE: usize = 100;

/// A shorter word may be an abbreviation.
const MIN_RANDOM_WORD_BYTES: usize = 6;

/// People's words rarely have this many consonants in a row.
const RANDOM_CONSONANT_RUN: usize = 4;

/// `k8s` changes between letters and digits twice, and a hash far more often.
const RANDOM_ALTERNATIONS: usize = 3;

/// For each name that belongs to a wildcard, its pattern, such as `*.example.com`. The names share an
/// address, a port and a title. Many real sites share an empty title, so that alone proves nothing.
pub fn patterns<'a>(
    names: impl Iterator<Item = &'a str>,
    has_title: bool,
) -> BTreeMap<&'a str, String> {
    let names: BTreeSet<_> = names.collect();
    let mut patterns = BTreeMap::new();
    if names.len() < MIN_RANDOM_NAMES {
        return patterns;
    }
    let mut by_root = BTreeMap::<_, Vec<_>>::new();
    for name in names {
        if let Some(root) = parents(name).find(|parent| names::is_root(parent)) {
            by_root.entry(root).or_default().push(name);
        }
    }
    for (root, mut names) in by_root {
        let looks_random = |name: &&str| is_random(&name[..name.len() - root.len()]);
        let random: Vec<_> = names.iter().copied().filter(looks_random).collect();
        let telling = if random.len() * ONE_RANDOM_IN >= names.len() {
            &random
        } else if has_title && names.len() >= MIN_NAMES_OF_A_TITLE {
            &names
        } else {
            continue;
        };
        let parent = common_parent(telling).unwrap_or(root);
        names.retain(|name| *name != parent && names::is_within(name, parent));
        if names.len() >= MIN_RANDOM_NAMES {
            patterns.extend(names.into_iter().map(|name| (name, format!("*.{parent}"))));
        }
    }
    patterns
}

/// The names above `name`, the nearest first.
fn parents(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(dot, _)| &name[dot + 1..])
}

fn common_parent<'a>(names: &[&'a str]) -> Option<&'a str> {
    let is_above = |parent: &str, name: &str| name != parent && names::is_within(name, parent);
    parents(names.first()?).find(|parent| names.iter().all(|name| is_above(parent, name)))
}

fn is_random(labels: &str) -> bool {
    let words = labels.split(['.', '-', '_']).map(str::as_bytes);
    words
        .filter(|word| word.len() >= MIN_RANDOM_WORD_BYTES)
        .any(|word| {
            let is_consonant =
                |letter: &u8| letter.is_ascii_alphabetic() && !b"aeiouy".contains(letter);
            let runs = word.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
            runs.count() > RANDOM_ALTERNATIONS
                || word.iter().all(u8::is_ascii_digit)
                || word
                    .windows(RANDOM_CONSONANT_RUN)
                    .any(|run| run.iter().all(is_consonant))
        })
}
