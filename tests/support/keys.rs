//! The keys that tests configure. Each is a canary: it may show only in a request to FOFA.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

pub const KEY: &str = "c0ffee11c0ffee22c0ffee33c0ffee44";
pub const BACKUP_KEY: &str = "decade55decade66decade77decade88";
pub const BACKUP2_KEY: &str = "facade99facade00facade11facade22";

/// A JSON or percent escape of one byte, however often it was quoted again.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\\+u00|%)([[:xdigit:]]{2})").unwrap());

/// Fails if `text` holds even half of a key: plain, JSON-escaped or percent-encoded.
#[track_caller]
pub fn assert_no_key(text: &str) {
    let plain = ESCAPE.replace_all(text.as_bytes(), |escape: &Captures| {
        hex::decode(&escape[1]).unwrap()
    });
    let plain = String::from_utf8_lossy(&plain);
    for key in [KEY, BACKUP_KEY, BACKUP2_KEY] {
        let (front, back) = key.split_at(key.len() / 2);
        assert!(
            !plain.contains(front) && !plain.contains(back),
            "a key leaked:\n{text}"
        );
    }
}
