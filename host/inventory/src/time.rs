//! The periods that a Unix time falls in, in UTC.

use std::time::{Duration, UNIX_EPOCH};

pub const HOUR_SEC: u64 = 3600;
pub const DAY_SEC: u64 = 24 * HOUR_SEC;

/// The last second of the year 9999, past which a date cannot be written.
const LATEST: u64 = 253_402_300_799;

pub fn day(time: u64) -> u64 {
    time / DAY_SEC
}

/// Weeks begin on Monday, and day 0 was a Thursday.
pub fn week(time: u64) -> u64 {
    (day(time) + 3) / 7
}

/// The month as `2026-12`.
pub fn month(time: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(time.min(LATEST));
    let mut text = humantime::format_rfc3339_seconds(time).to_string();
    text.truncate("2026-12".len());
    text
}
