//! The likeness of two texts as Python's `difflib` measures it, on which mcpwarden's thresholds
//! rest: twice the matched characters over all characters.

use std::collections::HashMap;
use std::ops::Range;

/// The work grows with the square of the length, and an opening this long tells enough.
const MAX_CHARS: usize = 1000;

/// From this length on, `difflib` starts no match at a character that is common in the second text.
const POPULARITY_FROM: usize = 200;

pub fn ratio(first: &str, second: &str) -> f64 {
    let [a, b] = [first, second].map(|text| text.chars().take(MAX_CHARS).collect::<Vec<_>>());
    if a.is_empty() || b.is_empty() {
        return 0.0;
    }
    let mut places: HashMap<char, Vec<usize>> = HashMap::new();
    for (at, &c) in b.iter().enumerate() {
        places.entry(c).or_default().push(at);
    }
    if b.len() >= POPULARITY_FROM {
        places.retain(|_, found| found.len() <= b.len() / 100 + 1);
    }
    let (mut matched, mut pending) = (0, vec![(0..a.len(), 0..b.len())]);
    while let Some((in_a, in_b)) = pending.pop() {
        let (i, j, length) = longest_match(&a, &b, &places, &in_a, &in_b);
        if length > 0 {
            matched += length;
            pending.push((in_a.start..i, in_b.start..j));
            pending.push((i + length..in_a.end, j + length..in_b.end));
        }
    }
    2.0 * matched as f64 / (a.len() + b.len()) as f64
}

/// Where it starts in each text, and its length. Of equal ones, the earliest.
fn longest_match(
    a: &[char],
    b: &[char],
    places: &HashMap<char, Vec<usize>>,
    in_a: &Range<usize>,
    in_b: &Range<usize>,
) -> (usize, usize, usize) {
    let (mut i, mut j, mut length) = (in_a.start, in_b.start, 0);
    // For each place in `b`: after which place in `a` a run ended just before it, and its length.
    let mut runs = vec![(usize::MAX, 0); b.len() + 1];
    for at_a in in_a.clone() {
        let found = places.get(&a[at_a]).map_or(&[][..], Vec::as_slice);
        for &at_b in found.iter().rev().filter(|at| in_b.contains(at)) {
            let run = 1 + if runs[at_b].0 == at_a {
                runs[at_b].1
            } else {
                0
            };
            runs[at_b + 1] = (at_a + 1, run);
            if run > length || (run == length && at_a + 1 - run == i) {
                (i, j, length) = (at_a + 1 - run, at_b + 1 - run, run);
            }
        }
    }
    while i > in_a.start && j > in_b.start && a[i - 1] == b[j - 1] {
        (i, j, length) = (i - 1, j - 1, length + 1);
    }
    while i + length < in_a.end && j + length < in_b.end && a[i + length] == b[j + length] {
        length += 1;
    }
    (i, j, length)
}

#[cfg(test)]
mod tests {
    use super::ratio;

    #[test]
    fn it_agrees_with_difflib() {
        let long =
            |word: &str| format!("Reads the {word} at a path and gives back all of it. ").repeat(5);
        for (a, b, expected) in [
            ("read_file", "read_files", 0.9474),
            ("read_file", "raed_file", 0.8889),
            ("list_issues", "list_users", 0.6667),
            ("", "", 0.0),
            (&long("file"), &long("folder"), 0.0423),
        ] {
            assert!(
                (ratio(a, b) - expected).abs() < 1e-4,
                "{a}: {}",
                ratio(a, b)
            );
        }
    }
}
