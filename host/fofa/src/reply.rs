//! What the host itself reads from a reply. The rows are the policy's business.

use std::collections::BTreeMap;

use fofa_base::{ErrorKind, Failure};
use fofa_keys::http::StatusCode;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

use super::codes;

/// A cursor goes back into a URL and is kept in memory. Real ones have well under a hundred.
const MAX_CURSOR_CHARS: usize = 4096;

#[derive(Debug)]
pub struct Reply {
    /// The JSON object for the policy: no key, and no cursor.
    pub body: String,
    pub next: Option<String>,
    pub rows: u64,
    /// The number of all matches, not just this page's.
    pub total: Option<u64>,
    pub consumed_fpoints: u64,
    pub required_fpoints: u64,
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

impl Reply {
    /// FOFA reports most errors with status 200 and some with another, so the body comes first.
    pub fn parse(status: StatusCode, body: String) -> Result<Self, Failure> {
        let Ok(mut members) = serde_json::from_str::<Members>(&body) else {
            return Err(not_an_object(status, &body));
        };
        if reports_error(&members) {
            let message: String = member(&members, "errmsg").unwrap_or_default();
            return Err(codes::from_message(status, &message));
        }
        if !status.is_success() {
            return Err(codes::from_status(status));
        }

        if members.keys().all(|name| name == "error") {
            return Err(unexpected("is empty"));
        }

        let next = member::<String>(&members, "next").filter(|next| !next.is_empty());
        if next.as_ref().is_some_and(|n| n.len() > MAX_CURSOR_CHARS) {
            return Err(unexpected("has a cursor of absurd length"));
        }
        let without_cursor = match members.remove("next") {
            Some(_) => Some(serde_json::to_string(&members).map_err(|_| unexpected("is odd"))?),
            None => None,
        };
        Ok(Self {
            next,
            rows: member::<Vec<IgnoredAny>>(&members, "results").map_or(0, |r| r.len() as u64),
            total: count(&members, "size"),
            consumed_fpoints: count(&members, "consumed_fpoint").unwrap_or(0),
            required_fpoints: count(&members, "required_fpoints").unwrap_or(0),
            body: without_cursor.unwrap_or(body),
        })
    }
}

fn member<T: DeserializeOwned>(members: &Members, name: &str) -> Option<T> {
    serde_json::from_str(members.get(name)?.get()).ok()
}

/// Relays quote some of the numbers.
fn count(members: &Members, name: &str) -> Option<u64> {
    member(members, name).or_else(|| member::<String>(members, name)?.parse().ok())
}

fn reports_error(members: &Members) -> bool {
    match member::<Value>(members, "error") {
        None | Some(Value::Null | Value::Bool(false)) => false,
        Some(other) => other != 0 && other != "false" && other != "",
    }
}

fn not_an_object(status: StatusCode, body: &str) -> Failure {
    if !status.is_success() {
        codes::from_status(status)
    } else if serde_json::from_str::<IgnoredAny>(body).is_ok() {
        unexpected("is JSON, but not an object")
    } else {
        ErrorKind::ResponseParse.because(
            "FOFA's reply is not JSON. Check FOFA_API_BASE, and any proxy that may answer in its \
             place.",
        )
    }
}

fn unexpected(what: &str) -> Failure {
    ErrorKind::ResponseSchema.because(format!("FOFA's reply {what}. Check FOFA_API_BASE."))
}
