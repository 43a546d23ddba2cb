//! Checks a parsed query against the table of keys.

use std::net::IpAddr;

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, Operator, excerpt};
use ipnet::IpNet;

use super::keys::{self, KeyType};
use crate::{fields, spelling};

/// The shortest key to call misspelt. A shorter one is one typo away from too many words.
const MIN_MISSPELT_LEN: usize = 4;

pub(crate) enum Finding {
    Error(Mistake),
    /// A likely mistake. FOFA may know better than our table, so the query is still sent.
    Warning(Mistake),
}

/// Lists every error and warning in `tree`, in the order in which it was written.
pub(super) fn findings(tree: &Expr) -> impl Iterator<Item = Finding> {
    tree.conditions()
        .filter_map(|condition| match keys::find(&condition.key) {
            Some((key_type, _)) => odd_operator(condition, key_type)
                .or_else(|| odd_value(condition, key_type))
                .map(Finding::Warning),
            None => Some(unknown_key(condition)),
        })
}

fn unknown_key(condition: &Condition) -> Finding {
    let key = excerpt(&condition.key);
    let mistake = |problem: &str, fix: String| {
        Mistake::new(
            MistakeKind::Key,
            condition.key_span,
            format!("{problem} `{key}`"),
            fix,
        )
    };
    let renamed = |table: &[(&str, &'static str)]| {
        table
            .iter()
            .find(|(from, _)| *from == key)
            .map(|&(_, to)| to)
    };
    if let Some(meant) = renamed(keys::FIELDS_ONLY) {
        return Finding::Error(mistake(
            "FOFA cannot filter on the result field",
            format!("Use `{meant}`."),
        ));
    }
    if let Some(meant) =
        renamed(fields::ALIASES).or_else(|| spelling::nearest(&key, keys::names(), 0))
    {
        return Finding::Warning(mistake(
            "Unusual spelling",
            format!("FOFA documents it as `{meant}`."),
        ));
    }
    match spelling::nearest(&key, keys::names(), 1).filter(|_| key.len() >= MIN_MISSPELT_LEN) {
        Some(meant) => Finding::Error(mistake("Misspelt key", format!("Did you mean `{meant}`?"))),
        None => {
            let fix = format!("FOFA may refuse it.{}", spelling::hint(&key, keys::names()));
            Finding::Warning(mistake("Unknown key", fix))
        }
    }
}

fn odd_operator(condition: &Condition, key_type: KeyType) -> Option<Mistake> {
    if key_type.operators().contains(&condition.operator) {
        return None;
    }
    let symbols: Vec<_> = key_type
        .operators()
        .iter()
        .map(|operator| operator.symbol())
        .collect();
    let problem = format!(
        "FOFA does not document {} for `{}`",
        condition.operator.symbol(),
        condition.key
    );
    Some(Mistake::new(
        MistakeKind::Key,
        condition.key_span,
        problem,
        format!("It takes {}", symbols.join(" ")),
    ))
}

fn odd_value(condition: &Condition, key_type: KeyType) -> Option<Mistake> {
    let text = condition.value.text();
    let fix = match key_type {
        KeyType::Boolean if !matches!(text.as_str(), "true" | "false") => "Write true or false.",
        KeyType::Date if !starts_like_a_date(&text) => "Write the date as YYYY-MM-DD.",
        _ if text.is_empty() || condition.operator == Operator::Wildcard => return None,
        _ => form_fix(&condition.key, &text)?,
    };
    let problem = format!("`{}` may not match \"{}\"", condition.key, excerpt(&text));
    Some(Mistake::new(
        MistakeKind::Value,
        condition.value.span,
        problem,
        fix,
    ))
}

/// How to write a value for `key`, if that has a fixed form and `text` is not in it.
fn form_fix(key: &str, text: &str) -> Option<&'static str> {
    let is_list = text.contains([',', '，']);
    Some(match key {
        "port" | "status_code" if is_list || text.contains('-') => {
            "Join single values with ||, or give the list to fofa_search_structured."
        }
        "ip" | "domain" | "country" | "asn" | "protocol" if is_list => {
            "Give each value its own condition, and join them with || in fofa_search."
        }
        "port" | "status_code" if text.parse::<u16>().is_err() => "Write a number up to 65535.",
        "asn" if text.parse::<u32>().is_err() => "Write the number alone, as in 64500.",
        "ip" if text.parse::<IpAddr>().is_err() && text.parse::<IpNet>().is_err() => {
            "Write an address or a CIDR block, such as 192.0.2.0/24."
        }
        "domain" if text.contains(['/', ':', '*', '@', ' ']) => {
            "Write the root domain alone, as in example.com: no scheme, port, path or *."
        }
        "country" if text.is_ascii() && text.len() != 2 => "Write a two-letter code, such as US.",
        _ => return None,
    })
}

/// Whether `text` is in a form that FOFA takes: a year alone, a date, or a date and a time.
fn starts_like_a_date(text: &str) -> bool {
    let fits = |(byte, model): (u8, u8)| {
        if model == b'0' {
            byte.is_ascii_digit()
        } else {
            byte == model
        }
    };
    matches!(text.len(), 4 | 10..) && text.bytes().zip("0000-00-00".bytes()).all(fits)
}
