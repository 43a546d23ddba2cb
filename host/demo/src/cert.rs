//! The certificate that an HTTPS asset presents.

use super::assets::{Asset, DAY, NOW, timestamp};
use super::digest::digest;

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
            cn: asset.name.as_deref().unwrap_or(asset.machine.domain),
        };
        let serial = u64::from_be_bytes(digest(&asset.authority()));
        let not_after = NOW - 10 * DAY + serial % 200 * DAY;
        let not_before = asset.seen.min(not_after - 397 * DAY);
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
