//! Values that can hardly match, because their key has a fixed form and they are not in it.

use std::net::IpAddr;

use fofa_dsl::{Condition, Mistake, MistakeKind, Operator, excerpt, names};
use ipnet::IpNet;

use super::keys::KeyType;

pub(super) fn mistake(condition: &Condition, key_type: KeyType) -> Option<Mistake> {
    let text = condition.value.text();
    let fix = match key_type {
        KeyType::Boolean if !matches!(text.as_str(), "true" | "false") => "Write true or false.",
        KeyType::Date if !starts_like_a_date(&text) => "Write the date as YYYY-MM-DD.",
        _ if text.is_empty() || condition.operator == Operator::Wildcard => return None,
        _ if condition.key == "domain" && names::is_subdomain(&text) => {
            return Some(subdomain(condition, &text));
        }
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

fn subdomain(condition: &Condition, name: &str) -> Mistake {
    // A host may have a scheme and a port, so `==` would miss most of its rows.
    let operator = match condition.operator {
        Operator::Excludes => Operator::Excludes,
        _ => Operator::Contains,
    };
    let name = excerpt(name);
    Mistake::new(
        MistakeKind::Value,
        condition.value.span,
        format!("`domain` holds only root domains, and \"{name}\" looks like a subdomain"),
        format!("Write {}.", Condition::new("host", operator, &name)),
    )
}

/// How to write a value for `key`, if that has a fixed form and `text` is not in it.
fn form_fix(key: &str, text: &str) -> Option<&'static str> {
    let is_list = text.contains([',', '，']);
    Some(match key {
        "port" | "status_code" if is_list || text.contains('-') => {
            "Join single values with ||, or give the list to fofa_search_structured."
        }
        "ip" | "domain" | "host" | "country" | "asn" | "protocol" | "icon_hash" if is_list => {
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
        "domain" if text.parse::<IpAddr>().is_ok() => "For an address, use `ip`.",
        "host" if text.parse::<IpNet>().is_ok() => "For a CIDR block, use `ip`.",
        "host" if text.contains('*') => "Leave out the *, or use the operator *= in fofa_search.",
        // FOFA writes `https://` in a host, but no other scheme and no path.
        "host"
            if text
                .trim_start_matches("https://")
                .contains(['/', ' ', ';']) =>
        {
            "Write one name alone, as in www.example.com: no http:// and no path."
        }
        "icon_hash" if text.parse::<i32>().is_err() => {
            "Write the signed 32-bit hash, which `fofa-mcp icon-hash` computes."
        }
        "type" if !matches!(&*text.to_ascii_lowercase(), "service" | "subdomain") => {
            "Write service or subdomain."
        }
        "country" if text.is_ascii() && text.len() != 2 => "Write a two-letter code, such as US.",
        _ => return None,
    })
}

/// Whether `text` is in a form that FOFA takes: a year alone, a date, or a date and a time.
pub(super) fn starts_like_a_date(text: &str) -> bool {
    let fits = |(byte, model): (u8, u8)| {
        if model == b'0' {
            byte.is_ascii_digit()
        } else {
            byte == model
        }
    };
    matches!(text.len(), 4 | 10..) && text.bytes().zip("0000-00-00".bytes()).all(fits)
}
