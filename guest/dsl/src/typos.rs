//! Recognises the typos that people make outside quotes, and says how to fix each.
//!
//! Each function takes some of the query's text and the offset at which it starts.

use std::net::Ipv6Addr;

use crate::lexer::{split_key, split_name};
use crate::{Mistake, MistakeKind as Kind, Span, Value, excerpt};

const NEGATION_FIX: &str = "Negate each condition instead: key!=\"value\".";

/// Refuses a term that opens in another language's way.
pub(crate) fn check_term_start(text: &str, at: usize) -> Result<(), Mistake> {
    let (name, after) = split_name(text);
    let negated_key = name.starts_with('-') && split_key(text).is_some();
    if text.starts_with('!') || negated_key {
        return Err(foreign(&text[..1], at, NEGATION_FIX));
    }
    if name.is_empty() {
        return if text.starts_with(['&', '|']) {
            Err(after_term(text, at))
        } else {
            Ok(())
        };
    }
    if is_colon_form(name, after) {
        let (span, fix) = (Span::at(at, name.len() + 1), colon_fix(name));
        return Err(Mistake::new(
            Kind::ColonForm,
            span,
            "FOFA has no key:value form",
            fix,
        ));
    }
    let after = after.trim_ascii_start();
    let unknown = ["===", "!==", "=~", "~=", "<>", "<=", ">=", "<", ">"];
    match unknown.into_iter().find(|symbol| after.starts_with(symbol)) {
        Some(symbol) => Err(foreign(
            symbol,
            at + text.len() - after.len(),
            "Use = (contains), == (equals), != or *= (wildcards * and ?).",
        )),
        None => Ok(()),
    }
}

/// Whether a term is `key:value`, as `title:x` is. `https://example.com`, `example.com:8080` and
/// `fe80::1` are keywords.
fn is_colon_form(name: &str, after: &str) -> bool {
    let Some(value) = after.strip_prefix(':') else {
        return false;
    };
    let word = value
        .split([' ', '&', '|', ')', '/'])
        .next()
        .unwrap_or_default();
    let host_and_port = name.contains('.') && word.parse::<u16>().is_ok();
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !value.starts_with("//")
        && !host_and_port
        && format!("{name}:{word}").parse::<Ipv6Addr>().is_err()
}

fn colon_fix(name: &str) -> String {
    let key = match name {
        // Shodan's and Google's names, which make up most such typos.
        "html" | "http.html" | "intext" => "body",
        "http.title" | "intitle" => "title",
        "http.favicon.hash" => "icon_hash",
        "hostname" | "site" => "host",
        _ if name.contains('-') => {
            return format!(
                "For an HTTP header, write header=\"{}: value\".",
                excerpt(name)
            );
        }
        _ => name,
    };
    format!(
        "Write {}=\"value\", or put the text in quotes.",
        excerpt(key)
    )
}

/// Explains `text`, which follows a whole term but is no `&&`, `||` or `)`.
pub(crate) fn after_term(text: &str, at: usize) -> Mistake {
    let first = text.chars().next().unwrap_or_default();
    if let Some(mistake) = lookalike(first, at).or_else(|| word_operator(split_name(text).0, at)) {
        return mistake;
    }
    match first {
        '&' => foreign("&", at, "Write && between two conditions."),
        '|' => foreign("|", at, "Write || between two conditions."),
        ',' | '，' | ';' | '+' => foreign(
            &first.to_string(),
            at,
            "Join whole conditions with && or ||.",
        ),
        _ => missing_operator(Span::at(at, first.len_utf8())),
    }
}

/// Refuses unquoted text that FOFA would not read as its writer meant. A keyword has no `key`.
pub(crate) fn check_unquoted(key: Option<&str>, text: &str, at: usize) -> Result<(), Mistake> {
    if let Some(mistake) = text
        .char_indices()
        .find_map(|(index, c)| lookalike(c, at + index))
    {
        return Err(mistake);
    }
    check_words(key, text, at)?;
    let Some((index, c)) = text
        .char_indices()
        .find(|&(_, c)| matches!(c, '"' | '(') || (c == '=' && key.is_none()))
    else {
        return key.map_or(Ok(()), |key| check_list(key, text, at));
    };
    let (kind, fix) = match c {
        '"' => (
            Kind::UnbalancedQuote,
            "Put the whole value in quotes, and write a quote inside it as \\\".",
        ),
        '(' => (
            Kind::NeedsQuotes,
            "Put the text in quotes. The only functions are ip_filter and ip_exclude.",
        ),
        _ => (
            Kind::NeedsQuotes,
            "Write key=\"value\" with one of FOFA's keys, or put the whole text in quotes.",
        ),
    };
    Err(Mistake::new(
        kind,
        Span::at(at + index, 1),
        format!("Stray {c} in unquoted text"),
        fix,
    ))
}

/// Finds a second condition that unquoted text has swallowed, as in `port=80 and title=x`.
fn check_words(key: Option<&str>, text: &str, at: usize) -> Result<(), Mistake> {
    let mut rest = text;
    while !rest.is_empty() {
        let index = text.len() - rest.len();
        let (word, after) = rest
            .split_once(|c: char| c.is_ascii_whitespace())
            .unwrap_or((rest, ""));
        let after = after.trim_ascii_start();
        // `title=research and development` is a phrase, and `region=OR` a value.
        let in_capitals =
            word.bytes().all(|b| b.is_ascii_uppercase()) && (index > 0 || key.is_none());
        let before_term = after.starts_with(['"', '(']) || split_key(after).is_some();
        if (in_capitals || before_term)
            && let Some(mistake) = word_operator(word, at + index)
        {
            return Err(mistake);
        }
        if index > 0 && split_key(rest).is_some() {
            return Err(missing_operator(Span::at(
                at + index,
                split_name(rest).0.len(),
            )));
        }
        rest = after;
    }
    Ok(())
}

fn check_list(key: &str, text: &str, at: usize) -> Result<(), Mistake> {
    let Some((first, others)) = text.split_once(',') else {
        return Ok(());
    };
    let numeric = text
        .bytes()
        .all(|b| b.is_ascii_digit() || b",-./ ".contains(&b));
    // The one key whose value is a list.
    if !numeric || key == "ip_ports" {
        return Ok(());
    }
    let second = others.split(',').next().unwrap_or_default();
    let [first, second] = [first, second]
        .map(|item| format!("{}={}", excerpt(key), Value::new(&excerpt(item.trim()))));
    let fix = format!("Give each value its own condition: ({first} || {second}).");
    Err(Mistake::new(
        Kind::ValueList,
        Span::at(at, text.len()),
        "A list of values",
        fix,
    ))
}

fn word_operator(word: &str, at: usize) -> Option<Mistake> {
    let fixes = [
        ("and", "Write && instead."),
        ("or", "Write || instead."),
        ("not", NEGATION_FIX),
    ];
    let (_, fix) = fixes
        .into_iter()
        .find(|(name, _)| word.eq_ignore_ascii_case(name))?;
    Some(foreign(word, at, fix))
}

/// The mistake, if `c` is what an input method or a word processor puts in place of ASCII.
fn lookalike(c: char, at: usize) -> Option<Mistake> {
    let (what, fix) = match c {
        '“' | '”' | '„' | '‘' | '’' | '＂' => {
            ("Curly quote", "Use the straight quote \" instead.")
        }
        '（' | '）' | '＝' | '！' | '＆' | '｜' => (
            "Full-width punctuation",
            "Use ASCII ( ) = ! & | instead, or put the text in quotes.",
        ),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => ("Invisible character", "Delete it."),
        _ if (c.is_whitespace() || c.is_control()) && !c.is_ascii_whitespace() => (
            "Unusual space or control character",
            "Use a plain space instead.",
        ),
        _ => return None,
    };
    let problem = format!("{what} (U+{:04X})", u32::from(c));
    Some(Mistake::new(
        Kind::Lookalike,
        Span::at(at, c.len_utf8()),
        problem,
        fix,
    ))
}

fn foreign(operator: &str, at: usize, fix: &str) -> Mistake {
    let problem = format!("FOFA has no operator `{operator}`");
    Mistake::new(
        Kind::ForeignOperator,
        Span::at(at, operator.len()),
        problem,
        fix,
    )
}

fn missing_operator(span: Span) -> Mistake {
    let fix = "Put && or || between conditions; write a quote inside a value as \\\".";
    Mistake::new(Kind::MissingOperator, span, "Missing operator", fix)
}
