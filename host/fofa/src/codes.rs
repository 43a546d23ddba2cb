//! What FOFA's errors mean. Its wording varies with language and over time, so the number rules.

use fofa_base::{ErrorKind, Failure, Rejection, text};
use fofa_keys::http::StatusCode;

/// Real messages are one short sentence.
const MAX_MESSAGE_CHARS: usize = 300;

/// Too few F-points for this very request: a smaller one may pass.
pub const TOO_FEW_POINTS: i32 = 820_031;

type Meaning = (ErrorKind, &'static str);

const TOO_FAST: Meaning = (
    ErrorKind::RateLimit,
    "Requests came too fast. Wait and try again, or lower FOFA_REQUESTS_PER_SEC.",
);
const SERVER_FAULT: Meaning = (
    ErrorKind::RemoteApi,
    "The fault is FOFA's. Try again later.",
);
const BAD_KEY: Meaning = (
    ErrorKind::Authentication,
    "The key was not accepted. Check this account's FOFA_KEY setting against the key in FOFA's personal centre.",
);
const NO_POINTS: Meaning = (
    ErrorKind::QuotaExceeded,
    "The account has too few F-points for this request. A smaller size may pass; \
     fofa_account_info shows what is left.",
);
const BAD_QUERY: Meaning = (
    ErrorKind::InvalidQuery,
    "Check the query's syntax and keys.",
);
const BAD_PARAMETER: Meaning = (ErrorKind::InvalidQuery, "Check the query and the size.");
const UNKNOWN: Meaning = (ErrorKind::Fofa, "This error is not a known one.");

fn by_code(code: i32) -> Option<Meaning> {
    Some(match code {
        45_012 => TOO_FAST,
        -501 => SERVER_FAULT,
        -700 => BAD_KEY,
        TOO_FEW_POINTS => NO_POINTS,
        45_022 | 820_041 | -200 => (
            ErrorKind::QuotaExceeded,
            "The account's daily allowance of requests is spent. It comes back the next day.",
        ),
        45_011 => (
            ErrorKind::QuotaExceeded,
            "The account's monthly allowance is spent; fofa_account_info shows what is left.",
        ),
        820_001 => (
            ErrorKind::InvalidField,
            "A field is above the account's plan. Ask again without it.",
        ),
        820_027 => (
            ErrorKind::InvalidField,
            "FOFA does not count by that field. Ask again without it.",
        ),
        -403 => (
            ErrorKind::PermissionDenied,
            "The account's plan does not include this; fofa_account_info shows the plan.",
        ),
        820_011 => (
            ErrorKind::PermissionDenied,
            "FOFA restricts what this query asks for.",
        ),
        40_070 | 40_870 | 820_013 => (
            ErrorKind::Pagination,
            "FOFA's cursor has expired or is out of order. Start the search again.",
        ),
        820_000 => BAD_QUERY,
        -4 | 51 => BAD_PARAMETER,
        811_001 | 811_005 | 811_006 => (
            ErrorKind::InvalidQuery,
            "FOFA does not know a value in the query. Check app, fid and sdk_hash values.",
        ),
        _ => return None,
    })
}

pub fn advice(code: i32) -> Option<&'static str> {
    by_code(code).map(|(_, advice)| advice)
}

/// Older servers and some relays send no number.
fn by_wording(message: &str) -> Option<Meaning> {
    const WORDINGS: [(&str, Meaning); 9] = [
        ("401 Unauthorized", BAD_KEY),
        ("coin is not enough", NO_POINTS),
        ("Internal Server Error", SERVER_FAULT),
        ("系统繁忙", SERVER_FAULT),
        ("Limit Exceed", TOO_FAST),
        ("query statement error", BAD_QUERY),
        ("params not valid", BAD_PARAMETER),
        ("limits must less than", BAD_PARAMETER),
        (
            "Result window is too large",
            (
                ErrorKind::Pagination,
                "Page numbers end here. Page by cursor.",
            ),
        ),
    ];
    let found = WORDINGS.iter().find(|(words, _)| message.contains(words));
    found.map(|(_, meaning)| *meaning)
}

fn by_status(status: StatusCode) -> Meaning {
    match status.as_u16() {
        429 => TOO_FAST,
        401 => BAD_KEY,
        403 => (
            ErrorKind::PermissionDenied,
            "FOFA, or a proxy on the way, bars this network address.",
        ),
        404 => (ErrorKind::Fofa, "Check FOFA_API_BASE."),
        414 | 431 => (
            ErrorKind::InvalidQuery,
            "The query, with any scope, is too long for FOFA or a proxy on the way. Split it into \
             several searches, or have the operator shorten the scope.",
        ),
        300..=399 => (
            ErrorKind::Fofa,
            "Redirects are not followed, since the URL holds the key. Check FOFA_API_BASE.",
        ),
        408 | 500..=599 => SERVER_FAULT,
        _ => UNKNOWN,
    }
}

/// The first number in square brackets: relays put words of their own before it.
pub fn code_in(message: &str) -> Option<i32> {
    let mut bracketed = message.split('[').skip(1);
    bracketed.find_map(|rest| rest.split_once(']')?.0.trim().parse().ok())
}

pub fn from_message(status: StatusCode, message: &str) -> Failure {
    let message = text::one_line(
        &fofa_keys::scrub::without_keys(message.trim()),
        MAX_MESSAGE_CHARS,
    );
    let code = code_in(&message);
    let (kind, advice) = code
        .and_then(by_code)
        .or_else(|| by_wording(&message))
        .unwrap_or_else(|| by_status(status));
    let failure = kind.because(match message.as_str() {
        "" => format!("FOFA reported an error and gave no reason. {advice}"),
        words => format!("FOFA said: {words} — {advice}"),
    });
    Failure {
        rejection: Some(Rejection { code, message }),
        ..failure
    }
}

pub fn from_status(status: StatusCode) -> Failure {
    let (kind, advice) = by_status(status);
    kind.because(format!("FOFA answered with HTTP {status}. {advice}"))
}
