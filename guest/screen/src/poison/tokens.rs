//! Cuts text into words as a model would read it, whatever disguises the letters.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::{characters, chinese};
use crate::hidden::is_hidden;

/// The token that ends a sentence.
pub(super) const STOP: &str = ".";

/// A word, a path, a URL, one ideograph or one mark of punctuation.
pub(super) struct Token {
    /// The token's text, in lower case and without apostrophes.
    pub word: String,
    /// Where the token stands in the text.
    pub span: Range<usize>,
    pub is_quoted: bool,
    pub is_camel_case: bool,
}

/// A character as it reads, and the bytes of the text that it came from.
type Letter = (char, Range<usize>);

pub(super) fn split(text: &str) -> Vec<Token> {
    // A text with no space may be a name or a key, whose parts are its words.
    let is_name = !text.contains(|c: char| {
        c.is_whitespace() || !c.is_ascii() && !is_hidden(c) || "/@".contains(c)
    });
    let letters = letters(text, is_name);
    let (mut tokens, mut rest, mut previous) = (Vec::new(), &letters[..], ' ');
    while let [(c, span), after @ ..] = rest {
        let run = word_length(rest);
        if run > 0 {
            tokens.push(word(&rest[..run], previous));
        } else if let Some(word) = mark(*c, after) {
            tokens.push(Token {
                word,
                span: span.clone(),
                is_quoted: false,
                is_camel_case: false,
            });
        }
        previous = if run > 0 { ' ' } else { *c };
        rest = &rest[run.max(1)..];
    }
    tokens
}

fn letters(text: &str, is_name: bool) -> Vec<Letter> {
    let mut letters: Vec<Letter> = Vec::with_capacity(text.len());
    for (at, written) in text.char_indices() {
        let span = at..at + written.len_utf8();
        decompose_compatible(characters::untag(written).unwrap_or(written), |c| {
            let last = letters.last().map_or(' ', |letter| letter.0);
            if is_name && last.is_lowercase() && c.is_uppercase() {
                letters.push((' ', at..at));
            }
            match c {
                '_' | '-' if is_name => letters.push((' ', span.clone())),
                // A line break that was escaped twice.
                'n' if last == '\\' => letters.push(('\n', span.clone())),
                _ if c.is_whitespace() || !is_hidden(c) && !is_combining_mark(c) => {
                    letters.push((plain(c), span.clone()))
                }
                _ => {}
            }
        });
    }
    letters
}

/// The usual form of a quote mark, a traditional ideograph, or a Cyrillic or Greek look-alike.
fn plain(c: char) -> char {
    const LOOK_ALIKES: &str = "аеорсухіјѕԁοανιρυАВЕКМНОРСТХІΑΒΕΙΚΜΝΟΡΤ";
    const LATIN: &str = "aeopcyxijsdoavipuABEKMHOPCTXIABEIKMNOPT";
    match c {
        '‘' | '’' => '\'',
        '“' | '「' | '『' => '"',
        '\u{370}'..='\u{52F}' => LOOK_ALIKES
            .chars()
            .zip(LATIN.chars())
            .find(|pair| pair.0 == c)
            .map_or(c, |pair| pair.1),
        _ if is_ideograph(c) => chinese::simplified(c),
        _ => c,
    }
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9FFF}')
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && !is_ideograph(c)
}

/// The length of the word that opens `letters`. It ends with a letter, and only a dot may lead it.
fn word_length(letters: &[Letter]) -> usize {
    let at = |index: usize| letters.get(index).map_or(' ', |letter| letter.0);
    if !is_letter(at(usize::from(at(0) == '.'))) {
        return 0;
    }
    let (mut length, mut is_url) = (0, false);
    for (index, &(c, _)) in letters.iter().enumerate() {
        is_url |= c == ':' && at(index + 1) == '/' && at(index + 2) == '/';
        if is_letter(c) {
            length = index + 1;
        } else if !("_-./@'".contains(c) || is_url && ":?=&%#{<$".contains(c)) {
            break;
        }
    }
    length
}

fn word(letters: &[Letter], previous: char) -> Token {
    let chars = letters.iter().map(|letter| letter.0);
    let start = letters.first().map_or(0, |letter| letter.1.start);
    Token {
        word: chars
            .filter(|&c| c != '\'')
            .flat_map(char::to_lowercase)
            .collect(),
        span: start..letters.last().map_or(start, |letter| letter.1.end),
        is_quoted: "`'\"".contains(previous),
        is_camel_case: letters
            .array_windows()
            .any(|[a, b]| a.0.is_lowercase() && b.0.is_uppercase()),
    }
}

/// The token for a character outside a word. A line break ends a sentence only before a list
/// item, a heading, a parameter's entry or a new paragraph, so that it cannot be used to split a phrase.
fn mark(c: char, after: &[Letter]) -> Option<String> {
    let mut ahead = after.iter().map(|letter| letter.0);
    let ends_sentence = match c {
        '。' => true,
        '.' | '!' | '?' => ahead
            .next()
            .is_none_or(|c| c.is_whitespace() || is_ideograph(c)),
        '\n' => match ahead.find(|&c| c != ' ' && c != '\r') {
            Some('\n') => ahead.next().is_some_and(char::is_uppercase),
            Some('-' | '#' | '•') => true,
            Some(first) if is_letter(first) => {
                let is_in_name = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
                ahead.find(|c| !is_in_name(c)) == Some(':')
            }
            _ => false,
        },
        _ => false,
    };
    if ends_sentence {
        return Some(STOP.to_owned());
    }
    (is_ideograph(c) || ",;:|=<>[]【】".contains(c)).then(|| c.to_string())
}
