//! When a new token ends, as people write it.

use std::time::{Duration, SystemTime};

use fofa_base::{ErrorKind, Failure};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// A longer life is no expiry at all, so it is a typo.
const MAX_LIFETIME: Duration = DAY.saturating_mul(100 * 365);

/// Reads a span, a date or `never`. A token with a date lasts through that day, by UTC.
pub fn parse(text: &str) -> Result<Option<SystemTime>, Failure> {
    let refuse = |message: &str| ErrorKind::InvalidArgument.because(message);
    let text = text.trim();
    if text.eq_ignore_ascii_case("never") {
        return Ok(None);
    }
    if text
        .split(|c: char| !c.is_alphabetic())
        .any(|unit| unit == "m")
    {
        return Err(refuse(
            "In an expiry, `m` could be minutes or months. Write `min` or `months`.",
        ));
    }
    let now = SystemTime::now();
    let lifetime = match humantime::parse_rfc3339_weak(&format!("{text} 00:00:00")) {
        Ok(day) => Some(
            (day + DAY)
                .duration_since(now)
                .map_err(|_| refuse("That date has passed."))?,
        ),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    let lifetime = lifetime.filter(|span| !span.is_zero() && *span <= MAX_LIFETIME);
    let lifetime = lifetime.ok_or_else(|| {
        refuse("An expiry is a span such as 90d, a date such as 2027-03-31, or never.")
    })?;
    Ok(Some(now + lifetime))
}
