//! Text as search terms. Chinese has no spaces, and an address is made of parts that are each
//! common, so both are indexed by single pieces and by overlapping pairs. Any run of pieces can
//! then be found, and its rarest pair leads the search. The terms are part of the stored format.

/// BM25's usual constants: how soon repeats stop counting, and how much length does.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;

fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{0E00}'..='\u{0EFF}' // Thai and Lao
        | '\u{3040}'..='\u{30FF}' // Kana
        | '\u{AC00}'..='\u{D7AF}' // Hangul
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}' // Han
    )
}

/// Pieces that belong together: the characters of `示例系统`, or the parts of `a.example.com`.
fn chains(text: &str) -> Vec<Vec<String>> {
    let mut chains = Vec::new();
    for word in text.to_lowercase().split_whitespace() {
        let chars: Vec<char> = word.chars().collect();
        let kind = |c: &char| (c.is_alphanumeric(), is_unspaced(*c));
        let runs = chars.chunk_by(|a, b| kind(a) == kind(b));
        let runs: Vec<_> = runs.filter(|run| run[0].is_alphanumeric()).collect();
        for group in runs.chunk_by(|a, b| !is_unspaced(a[0]) && !is_unspaced(b[0])) {
            chains.push(match is_unspaced(group[0][0]) {
                true => group[0].iter().map(char::to_string).collect(),
                false => group.iter().map(|run| run.iter().collect()).collect(),
            });
        }
    }
    chains
}

/// Each term carries its collection, so a search never wades through another's matches. To FTS5's
/// `ascii` tokenizer the dot is a letter.
fn terms(collection: i64, chain: &[String], pieces: usize) -> impl Iterator<Item = String> {
    chain
        .windows(pieces)
        .map(move |window| format!("{collection}x{}", window.join("·")))
}

pub fn index_terms(collection: i64, text: &str) -> String {
    let mut all = Vec::new();
    for chain in chains(text) {
        // The single pieces also keep one chain's pairs apart from the next one's.
        all.extend(terms(collection, &chain, 2).chain(terms(collection, &chain, 1)));
    }
    all.join(" ")
}

/// An FTS5 query for all of `words`. Pieces are letters and digits, so none can be its syntax.
/// None if there is nothing to look for.
pub fn query(collection: i64, words: &str) -> Option<String> {
    let phrase = |chain: &Vec<String>| {
        let terms: Vec<_> = terms(collection, chain, chain.len().min(2)).collect();
        format!("\"{}\"", terms.join(" "))
    };
    let phrases: Vec<_> = chains(words).iter().map(phrase).collect();
    (!phrases.is_empty()).then(|| phrases.join(" AND "))
}

/// BM25 without the rarity of words. FTS5's own ranking reads every match in order to learn that,
/// and it tells little where every result has every word.
pub fn score(text: &str, lower_words: &str, average_bytes: f64) -> f64 {
    let text = text.to_lowercase();
    let damping =
        SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * text.len() as f64 / average_bytes);
    let weigh = |word: &str| {
        let count = text.matches(word).count().max(1) as f64;
        count / (count + damping)
    };
    lower_words.split_whitespace().map(weigh).sum()
}
