//! An account's state: whether it is cooling, and what last went wrong.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::codes;
use super::outgoing::Outgoing;
use super::pacing::Pacer;
use crate::config::Credentials;
use crate::failure::{Failure, Kind};
use crate::sync::lock;

/// Spares FOFA requests that are sure to fail, yet notices a top-up soon.
const COOLDOWN: Duration = Duration::from_secs(300);

pub struct Account {
    pub credentials: Credentials,
    pub pacer: Option<Pacer>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_error: Option<Kind>,
    cooling: Option<Cooling>,
}

struct Cooling {
    since: Instant,
    cause: Failure,
    /// Searches for fewer rows than this may still pass.
    unaffordable_rows: Option<u64>,
}

impl Cooling {
    fn time_left(&self) -> Option<Duration> {
        COOLDOWN.checked_sub(self.since.elapsed())
    }
}

impl Account {
    pub fn new(credentials: Credentials, request_gap: Option<Duration>) -> Self {
        Self {
            credentials,
            pacer: request_gap.map(Pacer::new),
            state: Mutex::default(),
        }
    }

    pub fn label(&self) -> &str {
        &self.credentials.label
    }

    /// The error that keeps this account from `outgoing` for now, if any.
    pub fn obstacle(&self, outgoing: &Outgoing) -> Option<Failure> {
        let state = lock(&self.state);
        let cooling = state.cooling.as_ref()?;
        let seconds = cooling.time_left()?.as_secs() + 1;
        let is_smaller = |rows| (1..rows).contains(&outgoing.rows());
        if cooling.unaffordable_rows.is_some_and(is_smaller) {
            return None;
        }
        let mut failure = cooling.cause.clone();
        failure.message += &format!(" The account is not asked again for {seconds} s.");
        Some(failure)
    }

    pub fn record_success(&self) {
        let mut state = lock(&self.state);
        state.cooling.take_if(|c| c.time_left().is_none());
        state.last_error = state.cooling.as_ref().map(|cooling| cooling.cause.kind);
    }

    pub fn record_failure(&self, outgoing: &Outgoing, failure: &Failure) {
        let mut state = lock(&self.state);
        state.last_error = Some(failure.kind);
        if is_account_fault(failure.kind) {
            let code = failure.rejection.as_ref().and_then(|r| r.code);
            state.cooling = Some(Cooling {
                since: Instant::now(),
                cause: failure.clone(),
                unaffordable_rows: (code == Some(codes::TOO_FEW_POINTS)).then(|| outgoing.rows()),
            });
        }
    }

    pub fn report(&self) -> Value {
        let state = lock(&self.state);
        let time_left = state.cooling.as_ref().and_then(Cooling::time_left);
        json!({
            "account": self.label(),
            "email": self.credentials.masked_email,
            "available": time_left.is_none(),
            "last_error": state.last_error,
            "cooldown_sec": time_left.map_or(0, |left| left.as_secs() + 1),
        })
    }
}

/// Errors that asking again cannot mend, but another account can.
pub fn is_account_fault(kind: Kind) -> bool {
    matches!(kind, Kind::QuotaExceeded | Kind::Authentication)
}
