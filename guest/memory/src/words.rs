//! Text as words, in writing with spaces and without.

use fofa_screen::hidden::is_hidden;

/// Words that say nothing of what a text is about.
const STOP_WORDS: &str = "a about after again all also an and any are as at be because been \
    before being both but by can could did do does each for from had has have he her here his \
    how http https i if in into is it its just may me more most my no not now of on one only or \
    other our out over see she should so some still such than that the their them then there \
    these they this those to too us very via was we were what when where which while who why \
    will with would you your";

/// Chinese words that say nothing of what a text is about. They also mark where a word ends.
const PARTICLES: &str = "的了是在和与及或也都就把被这那我你他她它们吗呢吧";

/// Whether `c` is of Chinese or Japanese, which put no space between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{3040}'..='\u{30FF}'
            | '\u{3400}'..='\u{9FFF}'
            | '\u{F900}'..='\u{FAFF}'
            | '\u{20000}'..='\u{323AF}'
    )
}

/// Whether `c` is a letter or digit of writing with spaces.
pub fn is_spaced(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c) && !is_hidden(c)
}

pub fn is_stop_word(lower: &str) -> bool {
    STOP_WORDS.split(' ').any(|word| word == lower)
}

pub fn is_particle(c: char) -> bool {
    PARTICLES.contains(c)
}

/// Runs of unspaced writing, and words with the punctuation that joins a name or a URL.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |c: char| is_spaced(c) || matches!(c, '.' | '-' | '_' | ':' | '/');
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c| !is_in_word(c) && !is_unspaced(c));
        let after = match is_unspaced(rest.chars().next()?) {
            true => rest.trim_start_matches(is_unspaced),
            false => rest.trim_start_matches(is_in_word),
        };
        let word = &rest[..rest.len() - after.len()];
        rest = after;
        Some(word)
    })
}

pub fn trim(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

pub fn push_new(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}
