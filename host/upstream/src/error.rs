//! Why a request to a server failed.

use fofa_base::text;
use fofa_keys::scrub;
use fofa_screen::secrets;
use reqwest::StatusCode;
use serde_json::Value;

const MAX_ERROR_CHARS: usize = 600;

/// The words in it that came from the server are bounded, and free of secrets and hidden characters
/// once it has left [`Connection`](crate::Connection).
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no answer to {0} in time")]
    TimedOut(&'static str),
    /// The server answered with this JSON-RPC error.
    #[error("{words}")]
    Rejected { words: String, error: Box<Value> },
    /// The server answered with an HTTP status alone.
    #[error("{words}")]
    Http { words: String, status: StatusCode },
    /// The server's answer cannot be used. Other requests are not affected.
    #[error("{0}")]
    Unusable(String),
    /// The connection cannot be used again.
    #[error("{0}")]
    Broken(String),
}

impl Error {
    pub(crate) fn http(status: StatusCode) -> Self {
        let words = format!("it answered with HTTP {status}");
        Self::Http { words, status }
    }

    /// Makes the error fit to be shown, without `own_secrets`, and names the `phase` that failed.
    pub(crate) fn cleaned(mut self, phase: &str, own_secrets: &[String]) -> Self {
        if let Self::Rejected { error, .. } = &mut self {
            scrub::remove_keys(error);
            redact_strings(error, own_secrets);
        }
        if let Self::Rejected { words, .. }
        | Self::Http { words, .. }
        | Self::Unusable(words)
        | Self::Broken(words) = &mut self
        {
            let clean = redacted(scrub::without_keys(words), own_secrets);
            *words = format!("{phase}: {}", text::one_line(&clean, MAX_ERROR_CHARS));
        }
        self
    }
}

fn redacted(mut words: String, own_secrets: &[String]) -> String {
    for secret in own_secrets.iter().filter(|secret| !secret.is_empty()) {
        words = words.replace(secret, "[redacted]");
    }
    secrets::redact(&words, &secrets::find(&words)).into_owned()
}

/// The parser has bounded the depth.
fn redact_strings(value: &mut Value, own_secrets: &[String]) {
    let redact = |inner| redact_strings(inner, own_secrets);
    match value {
        Value::String(text) => *text = redacted(std::mem::take(text), own_secrets),
        Value::Array(items) => items.iter_mut().for_each(redact),
        Value::Object(members) => members.values_mut().for_each(redact),
        _ => {}
    }
}
