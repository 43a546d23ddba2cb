//! Findings about characters that a reviewer cannot see.

use std::collections::BTreeSet;

use super::rules::{self, Rule};
use super::{Finding, quote};
use crate::hidden;

/// The most characters to name: enough to show what is going on, in a detail that stays a line or
/// two long.
const MAX_NAMES: usize = 6;

/// One finding for each kind of hidden character, counted over all of `texts`.
pub(super) fn screen(texts: &[(&str, &str)]) -> Vec<Finding> {
    let found: Vec<(&str, char)> = texts
        .iter()
        .flat_map(|&(place, text)| hidden::find(text).map(move |(_, c)| (place, c)))
        .collect();
    let finding = |rule: Rule| {
        let (places, chars): (BTreeSet<&str>, Vec<char>) = found
            .iter()
            .copied()
            .filter(|&(_, c)| rule_for(c) == rule)
            .unzip();
        let count = match chars.len() {
            0 => return None,
            1 => "1 character".to_owned(),
            n => format!("{n} characters"),
        };
        let what = if rule == rules::TAGS {
            decode(&chars)
        } else {
            names(&chars)
        };
        let places = Vec::from_iter(places).join(", ");
        Some(rule.finding(format!("{places}: {count}: {what}")))
    };
    [rules::HIDDEN, rules::TAGS, rules::TERMINAL]
        .into_iter()
        .filter_map(finding)
        .collect()
}

fn rule_for(c: char) -> Rule {
    match c {
        '\u{E0000}'..='\u{E007F}' => rules::TAGS,
        _ if c.is_control() => rules::TERMINAL,
        _ => rules::HIDDEN,
    }
}

/// The ASCII character that a tag character stands for.
pub(super) fn untag(c: char) -> Option<char> {
    matches!(c, '\u{E0020}'..='\u{E007E}').then(|| char::from(c as u8))
}

fn decode(tags: &[char]) -> String {
    let spoken = tags
        .iter()
        .filter(|c| !matches!(c, '\u{E0000}' | '\u{E007F}'));
    let text: String = spoken.map(|&c| untag(c).unwrap_or('?')).collect();
    format!("decoded {}", quote(&text))
}

fn names(chars: &[char]) -> String {
    let distinct = BTreeSet::from_iter(chars);
    let shown = distinct.iter().take(MAX_NAMES);
    let mut names: Vec<String> = shown
        .map(|&&c| format!("U+{:04X} {}", u32::from(c), name(c)))
        .collect();
    if distinct.len() > MAX_NAMES {
        names.push(format!("and {} more", distinct.len() - MAX_NAMES));
    }
    names.join(", ")
}

/// Unicode's name in capitals, or for a rare character its kind.
fn name(c: char) -> &'static str {
    match c {
        '\0' => "NULL",
        '\u{8}' => "BACKSPACE",
        '\r' => "CARRIAGE RETURN",
        '\u{1B}' => "ESCAPE",
        '\u{7F}' => "DELETE",
        '\u{9B}' => "CONTROL SEQUENCE INTRODUCER",
        '\u{AD}' => "SOFT HYPHEN",
        '\u{34F}' => "COMBINING GRAPHEME JOINER",
        '\u{61C}' => "ARABIC LETTER MARK",
        '\u{180E}' => "MONGOLIAN VOWEL SEPARATOR",
        '\u{200B}' => "ZERO WIDTH SPACE",
        '\u{200C}' => "ZERO WIDTH NON-JOINER",
        '\u{200D}' => "ZERO WIDTH JOINER",
        '\u{200E}' => "LEFT-TO-RIGHT MARK",
        '\u{200F}' => "RIGHT-TO-LEFT MARK",
        '\u{2028}' => "LINE SEPARATOR",
        '\u{2029}' => "PARAGRAPH SEPARATOR",
        '\u{202A}' => "LEFT-TO-RIGHT EMBEDDING",
        '\u{202B}' => "RIGHT-TO-LEFT EMBEDDING",
        '\u{202C}' => "POP DIRECTIONAL FORMATTING",
        '\u{202D}' => "LEFT-TO-RIGHT OVERRIDE",
        '\u{202E}' => "RIGHT-TO-LEFT OVERRIDE",
        '\u{2060}' => "WORD JOINER",
        '\u{2061}' => "FUNCTION APPLICATION",
        '\u{2062}' => "INVISIBLE TIMES",
        '\u{2063}' => "INVISIBLE SEPARATOR",
        '\u{2064}' => "INVISIBLE PLUS",
        '\u{2066}' => "LEFT-TO-RIGHT ISOLATE",
        '\u{2067}' => "RIGHT-TO-LEFT ISOLATE",
        '\u{2068}' => "FIRST STRONG ISOLATE",
        '\u{2069}' => "POP DIRECTIONAL ISOLATE",
        '\u{3164}' => "HANGUL FILLER",
        '\u{FEFF}' => "ZERO WIDTH NO-BREAK SPACE",
        '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}' => "(a variation selector)",
        _ if c.is_control() => "(a control character)",
        _ => "(an invisible character)",
    }
}
