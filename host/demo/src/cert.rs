//! The certificate that an asset with TLS presents.

use super::assets::{Asset, DAY, NOW, days_on, timestamp};
use super::digest::digest;
use super::quirks::{RENEWAL_DAY, RENEWED_NAME, WILDCARD_SUBJECT};

const LIFETIME: u64 = 397 * DAY;

pub struct Cert<'a> {
    pub subject: Party<'a>,
    pub issuer: Party<'a>,
    pub serial: u64,
    pub not_before: u64,
    pub not_after: u64,
    pub is_expired: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Party<'a> {
    pub org: &'a str,
    pub cn: &'a str,
}

impl Party<'_> {
    pub fn text(self) -> String {
        format!("Organization: {}, CommonName: {}", self.org, self.cn)
    }
}

impl<'a> Cert<'a> {
    /// Self-signed where there is no name. One in twenty expired before the demo's first day,
    /// and some more will within a month.
    pub fn of(asset: &'a Asset) -> Self {
        const CA: Party = Party {
            org: "Example Trust Services",
            cn: "Example TLS CA 1",
        };
        let subject = Party {
            org: "Example Ltd",
            cn: common_name(asset),
        };
        let (serial, not_after) = serial_and_expiry(asset);
        let not_before = asset.seen.min(not_after - LIFETIME);
        let issuer = if asset.name.is_some() { CA } else { subject };
        Self {
            subject,
            issuer,
            serial,
            not_before,
            not_after,
            is_expired: not_after < NOW,
        }
    }

    pub fn text(self) -> String {
        format!(
            "Version: v3\nSerial Number: {}\nIssuer: {}\nNot Before: {} UTC\nNot After: {} UTC\nSubject: {}",
            self.serial,
            self.issuer.text(),
            timestamp(self.not_before),
            timestamp(self.not_after),
            self.subject.text(),
        )
    }
}

fn common_name(asset: &Asset) -> &str {
    match &asset.name {
        Some(name) if name.ends_with(WILDCARD_SUBJECT.trim_start_matches('*')) => WILDCARD_SUBJECT,
        Some(name) => name,
        None => asset.machine.domain,
    }
}

fn serial_and_expiry(asset: &Asset) -> (u64, u64) {
    if common_name(asset) == WILDCARD_SUBJECT {
        return (
            u64::from_be_bytes(digest(WILDCARD_SUBJECT)),
            NOW + 200 * DAY,
        );
    }
    let serial = u64::from_be_bytes(digest(&asset.authority()));
    let renewal = NOW + u64::from(RENEWAL_DAY) * DAY;
    if asset.name.as_deref() != Some(RENEWED_NAME) {
        (serial, NOW - 10 * DAY + serial % 200 * DAY)
    } else if days_on() < RENEWAL_DAY {
        (serial, renewal + 7 * DAY)
    } else {
        (serial.wrapping_add(1), renewal + LIFETIME)
    }
}
