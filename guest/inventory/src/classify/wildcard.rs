//! Wildcard DNS. A domain that answers for any name fills FOFA's index with names that somebody once
//! tried, other ones each week, and all with the same page.

use std::collections::{BTreeMap, BTreeSet};

use fofa_dsl::names;

/// Fewer random names than this on one page are ordinary aliases.
pub const MIN_RANDOM_NAMES: usize = 10;

/// Nobody gives one page this many names one by one.
const MIN_NAMES_OF_A_TITLE: usize = 100;

/// A shorter word may be an abbreviation.
const MIN_RANDOM_WORD_BYTES: usize = 5;

/// For each consonant, the consonants that commonly follow it in English words and in pinyin.
const USUAL_PAIRS: &str = "blrs chklrst ddglrs fflrt gghlnrs hnrt klnst lbdfklmpst mbmps \
    ncdfghjklnqstvz phlprst qlu rbcdfgklmnprstv schklmnpqstw tchlprstw wnhrs xpt zh";

/// One odd pair is where two words meet, as in `postgres`. Most random words have several.
const MIN_ODD_PAIRS: usize = 2;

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
        if let Some(root) = root_above(name) {
            by_root.entry(root).or_default().push(name);
        }
    }
    for (root, names) in by_root {
        let random: Vec<_> = names
            .iter()
            .copied()
            .filter(|name| looks_random(name, root))
            .collect();
        let telling = if are_mostly_random(random.len(), names.len()) {
            &random
        } else if has_title && names.len() >= MIN_NAMES_OF_A_TITLE {
            &names
        } else {
            continue;
        };
        let parent = usual_parent(telling).unwrap_or(root);
        let below = names.iter().filter(|name| is_below(name, parent));
        patterns.extend(below.map(|&name| (name, format!("*.{parent}"))));
    }
    patterns
}

/// Three in four random names look random, and few of those that people chose.
pub fn are_mostly_random(random: usize, all: usize) -> bool {
    all >= MIN_RANDOM_NAMES && random * 2 >= all
}

/// The root domain that `name` lies below.
pub fn root_above(name: &str) -> Option<&str> {
    parents(name).find(|parent| names::is_root(parent))
}

/// The nearest name that most of `names` lie below, so that a stray one changes no pattern.
pub fn usual_parent<'a>(names: &[&'a str]) -> Option<&'a str> {
    let mut counts = BTreeMap::<_, usize>::new();
    for parent in names.iter().flat_map(|name| parents(name)) {
        *counts.entry(parent).or_default() += 1;
    }
    let usual = counts
        .into_iter()
        .filter(|(_, count)| count * 3 >= names.len() * 2);
    usual
        .map(|(parent, _)| parent)
        .max_by_key(|parent| parent.len())
}

pub fn is_below(name: &str, parent: &str) -> bool {
    name != parent && names::is_within(name, parent)
}

/// A title as all names of a wildcard have it, since a default page often repeats the name asked for.
pub fn page_of(title: &str, name: &str) -> String {
    title.replace(name, "*")
}

/// Whether a word of `name`, below its `root`, is one that nobody would choose.
pub fn looks_random(name: &str, root: &str) -> bool {
    let words = name[..name.len() - root.len()].split(['.', '-', '_']);
    words
        .filter(|word| word.len() >= MIN_RANDOM_WORD_BYTES)
        .any(|word| {
            let pairs = word.as_bytes().windows(2);
            word.bytes().all(|b| b.is_ascii_digit())
                || pairs.filter(|pair| is_odd(pair[0], pair[1])).count() >= MIN_ODD_PAIRS
        })
}

fn is_odd(first: u8, second: u8) -> bool {
    let is_vowel = |letter| b"aeiouy".contains(&letter);
    if first.is_ascii_digit() || second.is_ascii_digit() {
        return first.is_ascii_digit() != second.is_ascii_digit();
    }
    let is_usual = |pairs: &str| matches!(pairs.as_bytes(), [own, next @ ..] if *own == first && next.contains(&second));
    !is_vowel(first) && !is_vowel(second) && !USUAL_PAIRS.split(' ').any(is_usual)
}

/// The names above `name`, the nearest first.
pub fn parents(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(dot, _)| &name[dot + 1..])
}
