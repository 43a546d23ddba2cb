//! A bound on the made-up tokens that one address may try. A good token is never held up by it, so
//! nobody can lock out the colleagues who share an address.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use fofa_base::sync::lock;

use crate::response::Refusal;

/// No guess can hit a token. This many keep a misconfigured client told why, and the log readable.
const MAX_FAILURES: u32 = 100;
pub const WINDOW: Duration = Duration::from_secs(60);

/// Further addresses count as one, so the table stays small.
const MAX_ADDRESSES: usize = 4096;

pub struct FailedLogins(Mutex<(Instant, HashMap<Option<IpAddr>, u32>)>);

impl FailedLogins {
    pub fn new() -> Self {
        Self(Mutex::new((Instant::now(), HashMap::new())))
    }

    /// Counts a failure, and gives its refusal.
    pub fn refuse(&self, source: IpAddr, why: &str) -> Refusal {
        let (began, counts) = &mut *lock(&self.0);
        if began.elapsed() >= WINDOW {
            (*began, *counts) = (Instant::now(), HashMap::new());
        }
        let has_room = counts.len() < MAX_ADDRESSES || counts.contains_key(&Some(source));
        let count = counts.entry(has_room.then_some(source)).or_default();
        *count = count.saturating_add(1);
        if [1, MAX_FAILURES].contains(count) {
            tracing::warn!(%source, failures = *count, "a token was refused. {why}");
        }
        match *count <= MAX_FAILURES {
            true => Refusal::bad_token(why),
            false => Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!(
                    "This address has tried more than {MAX_FAILURES} bad tokens within {WINDOW:?}."
                ),
            ),
        }
    }
}
