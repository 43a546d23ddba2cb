//! An account's state: whether it is cooling, and what last went wrong.

use std::mem::{Discriminant, discriminant};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure};
use fofa_keys::Credentials;
use fofa_sandbox::Request;
use serde_json::{Value, json};

use super::codes;
use super::outgoing::Outgoing;
use super::pacing::Pacer;

/// This pause spares FOFA requests that are sure to fail, yet notices a top-up soon. It also bounds how long
/// a `Retry-After` can shut an account.
const COOLDOWN: Duration = Duration::from_secs(300);

pub struct Account {
    pub credentials: Credentials,
    pub pacer: Option<Pacer>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_error: Option<ErrorKind>,
    cooling: Option<Cooling>,
}

struct Cooling {
    until: Instant,
    cause: Failure,
    barred: Barred,
}

/// FOFA refuses for too few points request by request, so a cheaper one may pass.
enum Barred {
    Everything,
    AllButSearchesBelow(u64),
    Endpoint(Discriminant<Request>),
}

impl Cooling {
    fn seconds_left(&self) -> Option<u64> {
        let left = self.until.checked_duration_since(Instant::now())?;
        Some(left.as_secs() + 1)
    }

    fn bars(&self, outgoing: &Outgoing) -> bool {
        match self.barred {
            Barred::Everything => true,
            Barred::AllButSearchesBelow(rows) => !(1..rows).contains(&outgoing.rows()),
            Barred::Endpoint(endpoint) => endpoint == discriminant(&outgoing.request),
        }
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
        let cooling = state.cooling.as_ref().filter(|c| c.bars(outgoing))?;
        let seconds = cooling.seconds_left()?;
        let mut failure = cooling.cause.clone();
        failure.message += &format!(" The account is not asked again for {seconds} s.");
        Some(failure)
    }

    pub fn record_success(&self) {
        let mut state = lock(&self.state);
        state.cooling.take_if(|c| c.seconds_left().is_none());
        state.last_error = state.cooling.as_ref().map(|cooling| cooling.cause.kind);
    }

    /// Records a failure that will not be retried on this account.
    pub fn record_failure(
        &self,
        outgoing: &Outgoing,
        failure: &Failure,
        asked_to_wait: Option<Duration>,
    ) {
        let mut state = lock(&self.state);
        state.last_error = Some(failure.kind);
        let length = match asked_to_wait {
            _ if is_account_fault(failure.kind) => COOLDOWN,
            Some(wait) if failure.kind.is_retryable() => wait.min(COOLDOWN),
            _ => return,
        };
        let code = failure.rejection.as_ref().and_then(|r| r.code);
        state.cooling = Some(Cooling {
            until: Instant::now() + length,
            cause: failure.clone(),
            barred: match (code, outgoing.rows()) {
                (Some(codes::TOO_FEW_POINTS), 0) => {
                    Barred::Endpoint(discriminant(&outgoing.request))
                }
                (Some(codes::TOO_FEW_POINTS), rows) => Barred::AllButSearchesBelow(rows),
                _ => Barred::Everything,
            },
        });
    }

    pub fn report(&self) -> Value {
        let state = lock(&self.state);
        let seconds_left = state.cooling.as_ref().and_then(Cooling::seconds_left);
        json!({
            "account": self.label(),
            "email": self.credentials.masked_email,
            "available": seconds_left.is_none(),
            "last_error": state.last_error,
            "cooldown_sec": seconds_left.unwrap_or(0),
        })
    }
}

/// Errors that asking again cannot fix, but another account can.
pub fn is_account_fault(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::QuotaExceeded | ErrorKind::Authentication)
}
