//! Dates as FOFA writes them, which sort as text. All are in UTC.

use std::time::{Duration, UNIX_EPOCH};

pub const DAY: u64 = 24 * 60 * 60;

/// The last second of the year 9999, past which a date has no such form.
const LATEST: u64 = 253_402_300_799;

/// Unix time as `2026-12-01T00:00:00Z`.
pub fn timestamp(seconds: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(seconds.min(LATEST));
    humantime::format_rfc3339_seconds(time).to_string()
}

/// Unix time as `2026-12-01`.
pub fn day(seconds: u64) -> String {
    let timestamp = timestamp(seconds);
    timestamp.split('T').next().unwrap_or_default().to_owned()
}

/// The whole days from `then` until `now`.
pub fn days_since(then: u64, now: u64) -> u64 {
    now.saturating_sub(then) / DAY
}

/// The Unix time of a date, or of a date and a time.
pub fn parse(text: &str) -> Option<u64> {
    let time = humantime::parse_rfc3339_weak(text)
        .or_else(|_| humantime::parse_rfc3339_weak(&format!("{text} 00:00:00")));
    Some(time.ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs())
}
