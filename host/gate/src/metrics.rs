//! The calls that a team's server has answered since it started.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use fofa_base::sync::lock;

/// The upper ends of the histogram's buckets, in seconds: from a cached answer to a long job.
pub const DURATION_BOUNDS: [f64; 8] = [0.01, 0.05, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0];

/// A caller can make up names, so past this many kinds of call the rest share one.
const MAX_KINDS: usize = 2000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallKind {
    pub topic: String,
    pub plan: String,
    pub method: String,
    pub outcome: &'static str,
}

#[derive(Clone, Default)]
pub struct CallCounts {
    pub count: u64,
    pub seconds: f64,
    /// For each of [`DURATION_BOUNDS`], the calls that took no longer.
    pub within: [u64; DURATION_BOUNDS.len()],
}

#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<CallKind, CallCounts>>);

impl Metrics {
    pub(crate) fn count(&self, mut kind: CallKind, duration: Duration) {
        let mut kinds = lock(&self.0);
        if kind.outcome == "unknown" || (kinds.len() >= MAX_KINDS && !kinds.contains_key(&kind)) {
            "other".clone_into(&mut kind.plan);
            "other".clone_into(&mut kind.method);
        }
        let counts = kinds.entry(kind).or_default();
        let seconds = duration.as_secs_f64();
        counts.count += 1;
        counts.seconds += seconds;
        for (within, bound) in counts.within.iter_mut().zip(DURATION_BOUNDS) {
            *within += u64::from(seconds <= bound);
        }
    }

    pub fn calls(&self) -> BTreeMap<CallKind, CallCounts> {
        lock(&self.0).clone()
    }
}
