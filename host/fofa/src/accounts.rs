//! An account's state: whether it is cooling, and what last went wrong.

use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure};
use fofa_keys::Credentials;
use fofa_sandbox::Request;
use fofa_store::ledger;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::codes;
use super::outgoing::Outgoing;
use super::pacing::Pacer;

/// This pause spares FOFA requests that are sure to fail, yet notices a top-up soon. It also bounds how long
/// a `Retry-After` can shut an account.
const COOLDOWN: Duration = Duration::from_secs(300);

/// The errors that can cool an account.
const COOLING_KINDS: [ErrorKind; 5] = [
    ErrorKind::QuotaExceeded,
    ErrorKind::Authentication,
    ErrorKind::RateLimit,
    ErrorKind::RemoteApi,
    ErrorKind::Network,
];

pub struct Account {
    /// The ledger knows the account by this.
    pub id: String,
    pub credentials: Credentials,
    pub pacer: Option<Pacer>,
    /// When a search last read the allowance. It is locked during a reading, so that calls share one.
    pub allowance_read_at: tokio::sync::Mutex<Option<Instant>>,
    made_at: SystemTime,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_error: Option<ErrorKind>,
    cooling: Option<Cooling>,
}

struct Cooling {
    /// Of this cooling and another process's, the later holds.
    since: SystemTime,
    until: Instant,
    cause: Failure,
    barred: Barred,
}

/// FOFA refuses for too few points request by request, so a cheaper one may pass.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Barred {
    Everything,
    AllButSearchesBelow(u64),
    Stats,
    Lookups,
}

impl Cooling {
    fn seconds_left(&self) -> Option<u64> {
        let left = self.until.saturating_duration_since(Instant::now());
        (!left.is_zero()).then(|| left.as_secs() + 1)
    }

    fn bars(&self, outgoing: &Outgoing) -> bool {
        match self.barred {
            Barred::Everything => true,
            Barred::AllButSearchesBelow(rows) => !(1..rows).contains(&outgoing.rows()),
            Barred::Stats => matches!(outgoing.request, Request::Stats(_)),
            Barred::Lookups => matches!(outgoing.request, Request::Lookup(_)),
        }
    }
}

impl Account {
    pub fn new(credentials: Credentials, request_gap: Option<Duration>) -> Self {
        Self {
            id: credentials.id(),
            credentials,
            pacer: request_gap.map(Pacer::new),
            allowance_read_at: tokio::sync::Mutex::default(),
            made_at: SystemTime::now(),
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

    /// Ends a cooling for the quota or the key that began before this process did. Whoever starts a
    /// process may have topped up the account for it.
    pub fn waive_inherited_cooling(&self) {
        if let Some(cooling) = &mut lock(&self.state).cooling
            && cooling.since < self.made_at
            && is_account_fault(cooling.cause.kind)
        {
            cooling.until = Instant::now();
        }
    }

    pub fn record_success(&self) {
        let mut state = lock(&self.state);
        let cooling = state
            .cooling
            .as_ref()
            .filter(|c| c.seconds_left().is_some());
        state.last_error = cooling.map(|cooling| cooling.cause.kind);
    }

    /// Records a failure that will not be retried on this account, and gives any cooling that other
    /// processes should know of. FOFA's words may quote a query, so a remote client's are not kept.
    pub fn record_failure(
        &self,
        outgoing: &Outgoing,
        failure: &Failure,
        asked_to_wait: Option<Duration>,
        is_remote: bool,
    ) -> Option<ledger::Cooling> {
        let mut state = lock(&self.state);
        if !is_remote {
            state.last_error = Some(failure.kind);
        }
        let length = match asked_to_wait {
            _ if is_account_fault(failure.kind) => COOLDOWN,
            Some(wait) if failure.kind.is_retryable() => wait.min(COOLDOWN),
            _ => return None,
        };
        let code = failure.rejection.as_ref().and_then(|r| r.code);
        let barred = match (code, &outgoing.request) {
            (Some(codes::TOO_FEW_POINTS), Request::Search(_)) => {
                Barred::AllButSearchesBelow(outgoing.rows())
            }
            (Some(codes::TOO_FEW_POINTS), Request::Stats(_)) => Barred::Stats,
            (Some(codes::TOO_FEW_POINTS), Request::Lookup(_)) => Barred::Lookups,
            _ => Barred::Everything,
        };
        let since = SystemTime::now();
        state.last_error = Some(failure.kind);
        state.cooling = Some(Cooling {
            since,
            until: Instant::now() + length,
            cause: if is_remote {
                self.refused_earlier(failure.kind, code)
            } else {
                failure.clone()
            },
            barred,
        });
        Some(ledger::Cooling {
            account: self.id.clone(),
            since,
            until: since + length,
            cause: json!((failure.kind, code, barred)).to_string(),
        })
    }

    /// Takes up a cooling from the ledger.
    pub fn adopt(&self, cooling: &ledger::Cooling) {
        let mut state = lock(&self.state);
        if state
            .cooling
            .as_ref()
            .is_none_or(|own| own.since < cooling.since)
            && let Ok((kind, code, barred)) = serde_json::from_str::<(&str, _, _)>(&cooling.cause)
            && let Some(kind) = COOLING_KINDS.into_iter().find(|known| known.name() == kind)
            && let Ok(left) = cooling.until.duration_since(SystemTime::now())
        {
            state.last_error = Some(kind);
            state.cooling = Some(Cooling {
                since: cooling.since,
                until: Instant::now() + left.min(COOLDOWN),
                cause: self.refused_earlier(kind, code),
                barred,
            });
        }
    }

    fn refused_earlier(&self, kind: ErrorKind, code: Option<i32>) -> Failure {
        let advice = code
            .and_then(codes::advice)
            .map_or(String::new(), |advice| format!(" {advice}"));
        Failure {
            account: Some(self.label().to_owned()),
            ..kind.because(format!(
                "FOFA refused an earlier request on this account.{advice}"
            ))
        }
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
