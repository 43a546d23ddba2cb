//! A query in natural words, and how well a note answers it.

use fofa_plan::{Refusal, Result};

use crate::extraction::Subjects;
use crate::words::{self, push_new};

/// The most words that the store takes in a search. The limit also bounds the searches for single
/// terms.
const MAX_WORDS: usize = 32;

/// What a list shows of a long note, and how much of that comes before the match.
const EXCERPT_CHARS: usize = 400;
const LEAD_CHARS: usize = 80;

pub struct Query {
    /// The words that a full match has all of.
    pub words: Vec<String>,
    /// The terms that a partial match has some of: the words, the hosts in URLs, and Chinese in
    /// pairs of characters.
    pub terms: Vec<String>,
}

impl Query {
    pub fn read(text: &str) -> Result<Self> {
        let text = text.to_lowercase().replace("[.]", ".");
        let mut all = Vec::new();
        for word in words::split(&text)
            .map(words::trim)
            .filter(|word| !word.is_empty())
        {
            push_new(&mut all, word.to_owned());
        }
        let says_something =
            |word: &String| !words::is_stop_word(word) && !word.chars().all(words::is_particle);
        if all.iter().any(says_something) {
            all.retain(says_something);
        }
        if !(1..=MAX_WORDS).contains(&all.len()) {
            return Err(Refusal::argument(format!(
                "`query` must have 1 to {MAX_WORDS} words."
            )));
        }
        let (unspaced, mut terms): (Vec<_>, Vec<_>) = all
            .iter()
            .cloned()
            .partition(|word| word.starts_with(words::is_unspaced));
        for host in all.iter().flat_map(|word| hosts_in(word)) {
            push_new(&mut terms, host.to_owned());
        }
        for part in unspaced
            .iter()
            .flat_map(|run| run.split(words::is_particle))
        {
            for pair in Vec::from_iter(part.chars()).windows(2) {
                push_new(&mut terms, String::from_iter(pair));
            }
        }
        terms.truncate(MAX_WORDS);
        Ok(Self { words: all, terms })
    }

    /// Scores a note. More terms are better, and of as many, rarer ones. `found` is how many notes
    /// each term found.
    pub fn score(&self, text: &str, found: &[usize]) -> f64 {
        let text = text.to_lowercase();
        let matched = self
            .terms
            .iter()
            .zip(found)
            .filter(|(term, _)| position(&text, term).is_some());
        let rarity = |found: usize| 1.0 / (MAX_WORDS * (found + 1)) as f64;
        matched.map(|(_, &found)| 1.0 + rarity(found)).sum()
    }
}

/// The host of a `word` that has a scheme, a port or a path, as FOFA gives them: first with its
/// port, then alone. A note on that host may have none of the three.
fn hosts_in(word: &str) -> Vec<&str> {
    let rest = word.split_once("://").map_or(word, |(_, rest)| rest);
    let authority = rest.split('/').next().unwrap_or(rest);
    let host = words::trim(
        authority
            .rsplit_once(':')
            .map_or(authority, |(host, _)| host),
    );
    let is_host = Subjects::of(word).hosts().any(|named| named == host);
    match is_host || (rest != word && !host.is_empty()) {
        true => vec![authority, host],
        false => Vec::new(),
    }
}

/// Where `term` first stands as a word of its own: `192.0.2.1` is not in `192.0.2.10`.
fn position(lower: &str, term: &str) -> Option<usize> {
    lower.match_indices(term).map(|(at, _)| at).find(|&at| {
        term.starts_with(words::is_unspaced)
            || !(lower[..at].ends_with(words::is_spaced)
                || lower[at + term.len()..].starts_with(words::is_spaced))
    })
}

/// The part of a long note around the first of `terms` that it has. None if the whole note fits.
pub fn excerpt(content: &str, terms: &[String]) -> Option<String> {
    let spare = content.chars().count().checked_sub(EXCERPT_CHARS + 1)? + 1;
    let lower = content.to_lowercase();
    let at = terms
        .iter()
        .find_map(|term| position(&lower, term))
        .unwrap_or(0);
    let start = lower[..at]
        .chars()
        .count()
        .saturating_sub(LEAD_CHARS)
        .min(spare);
    let shown: String = content.chars().skip(start).take(EXCERPT_CHARS).collect();
    let gap = |is_cut: bool| if is_cut { "…" } else { "" };
    Some([gap(start > 0), &shown, gap(start < spare)].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_cut_down_to_what_it_asks_about() {
        let query = Query::read("What did we see on A.example.com? 后台的弱口令").unwrap();
        assert_eq!(query.words, ["a.example.com", "后台的弱口令"]);
        assert_eq!(query.terms, ["a.example.com", "后台", "弱口", "口令"]);
        assert_eq!(Query::read("IT").unwrap().words, ["it"]);
        assert!(Query::read("?!").is_err());
    }

    #[test]
    fn a_url_is_also_looked_for_by_its_host() {
        let terms = |text| Query::read(text).unwrap().terms;
        let url = "https://a.example.com:8443/x";
        assert_eq!(terms(url), [url, "a.example.com:8443", "a.example.com"]);
        assert_eq!(terms("192.0.2.1:22"), ["192.0.2.1:22", "192.0.2.1"]);
        for other in ["192.0.2.0/24", "2001:db8::1:2", "src/index.php", "12:30"] {
            assert_eq!(terms(other), [other]);
        }
    }

    #[test]
    fn more_terms_beat_fewer_and_rare_ones_beat_common_ones() {
        let query = Query::read("nginx login 192.0.2.1").unwrap();
        let scores = ["Nginx login", "at 192.0.2.1.", "nginx", "192.0.2.10"]
            .map(|text| query.score(text, &[50, 50, 1]));
        assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
        assert_eq!(scores[3], 0.0);
    }

    #[test]
    fn an_excerpt_shows_the_match() {
        let filler = "字".repeat(EXCERPT_CHARS);
        assert_eq!(excerpt(&filler, &[]), None);
        let shown = excerpt(&format!("{filler} Needle {filler}"), &["needle".to_owned()]).unwrap();
        assert!(shown.starts_with('…') && shown.contains("Needle") && shown.ends_with('…'));
        assert_eq!(shown.chars().count(), EXCERPT_CHARS + 2);
    }
}
