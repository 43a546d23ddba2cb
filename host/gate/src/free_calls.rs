//! Bounds on a client's calls that no budget counts: refused ones, cached ones, questions about
//! inventories and the like. Each takes the server's time and the audit's disk, which all share.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure, Principal, Trace};

const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// A question about the account takes a turn at FOFA, so it counts as this many calls.
const ACCOUNT_CALL_WEIGHT: f64 = 30.0;

/// A token bucket, which is full at first and fills again over its period.
struct Bucket {
    capacity: f64,
    period: Duration,
    level: f64,
    filled_at: Instant,
}

impl Bucket {
    fn new(capacity: f64, period: Duration) -> Self {
        Self {
            capacity,
            period,
            level: capacity,
            filled_at: Instant::now(),
        }
    }

    fn is_empty(&mut self) -> bool {
        let elapsed = std::mem::replace(&mut self.filled_at, Instant::now()).elapsed();
        self.level = self
            .capacity
            .min(self.level + self.capacity * elapsed.div_duration_f64(self.period));
        self.level < 1.0
    }
}

struct State {
    calls: Bucket,
    audit_bytes: Bucket,
    /// The calls that were refused since the last one that was recorded, and when that was.
    refused: u64,
    recorded_at: Option<Instant>,
}

/// A call that is past a limit. One a minute is recorded, and stands for the others.
pub struct Excess {
    pub failure: Failure,
    pub is_recorded: bool,
}

fn state_of(principal: &Principal) -> Option<Arc<Mutex<State>>> {
    let limits = principal.remote.as_ref()?.limits;
    Some(principal.state(|| {
        Mutex::new(State {
            calls: Bucket::new(limits.free_calls_per_minute.into(), MINUTE),
            audit_bytes: Bucket::new(limits.audit_bytes_per_day as f64, DAY),
            refused: 0,
            recorded_at: None,
        })
    }))
}

/// Whether a call will be free is known only afterwards, so past a limit every call waits.
pub fn admit(principal: &Principal) -> Result<(), Excess> {
    let Some(state) = state_of(principal) else {
        return Ok(());
    };
    let mut state = lock(&state);
    let mut message = if state.calls.is_empty() {
        format!(
            "This client has made its {} free calls a minute. Slow down.",
            state.calls.capacity
        )
    } else if state.audit_bytes.is_empty() {
        "This client's free calls have filled its share of the audit. Try again later, and less often.".to_owned()
    } else {
        return Ok(());
    };
    state.refused += 1;
    let is_recorded = state
        .recorded_at
        .is_none_or(|time| time.elapsed() >= MINUTE);
    if is_recorded {
        state.recorded_at = Some(Instant::now());
        message += &format!(
            " {} call(s) were refused for this.",
            std::mem::take(&mut state.refused)
        );
    }
    Err(Excess {
        failure: ErrorKind::RateLimit.because(message),
        is_recorded,
    })
}

/// Counts a call that has ended, unless a budget has.
pub fn charge(principal: &Principal, trace: &Trace, audit_bytes: u64) {
    if let Some(state) = state_of(principal).filter(|_| !trace.is_counted) {
        let mut state = lock(&state);
        state.calls.level -= if trace.is_about_account {
            ACCOUNT_CALL_WEIGHT
        } else {
            1.0
        };
        state.audit_bytes.level -= audit_bytes as f64;
    }
}
