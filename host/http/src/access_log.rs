//! Sign-ins and refused tokens in the audit. Anyone can cause them at any rate, so the first of a kind
//! is recorded at once, and its repeats are summed into one record a minute.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fofa_base::ErrorKind;
use fofa_base::sync::lock;
use fofa_store::audit::{Audit, AuditOutcome, AuditStart};

const WINDOW: Duration = Duration::from_secs(60);

/// No part of an event is the caller's own text, so there are only so many kinds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Event {
    SignedIn {
        client: String,
        topic: String,
    },
    /// A token that was good once has a `client`.
    Refused {
        client: Option<String>,
        reason: String,
    },
}

struct Repeats {
    since: Instant,
    count: u64,
    last_source: IpAddr,
}

pub struct AccessLog {
    audit: Arc<Audit>,
    recent: Mutex<HashMap<Event, Repeats>>,
}

impl AccessLog {
    pub fn new(audit: Arc<Audit>) -> Self {
        Self {
            audit,
            recent: Mutex::default(),
        }
    }

    pub async fn note(&self, event: Event, source: IpAddr) {
        let is_first = {
            let mut recent = lock(&self.recent);
            let first = Repeats {
                since: Instant::now(),
                count: 0,
                last_source: source,
            };
            let repeats = recent.entry(event.clone()).and_modify(|repeats| {
                repeats.count += 1;
                repeats.last_source = source;
            });
            repeats.or_insert(first).count == 0
        };
        if is_first {
            self.record(event, format!("From {source}.")).await;
        }
    }

    /// Records the sums whose minute is over, or all of them if the server is ending.
    pub async fn flush(&self, is_ending: bool) {
        let is_due =
            |_: &Event, repeats: &mut Repeats| is_ending || repeats.since.elapsed() >= WINDOW;
        let due = Vec::from_iter(lock(&self.recent).extract_if(is_due));
        for (
            event,
            Repeats {
                count, last_source, ..
            },
        ) in due
        {
            if count > 0 {
                self.record(
                    event,
                    format!("{count} more time(s), last from {last_source}."),
                )
                .await;
            }
        }
    }

    async fn record(&self, event: Event, whence: String) {
        let (method, client, topic, error, reason) = match event {
            Event::SignedIn { client, topic } => ("sign_in", Some(client), topic, None, whence),
            Event::Refused { client, reason } => {
                let error = Some(ErrorKind::PolicyDenied);
                (
                    "refused_token",
                    client,
                    String::new(),
                    error,
                    format!("{reason} {whence}"),
                )
            }
        };
        let start = AuditStart {
            client,
            topic,
            plan: "access".to_owned(),
            method: method.to_owned(),
            ..AuditStart::default()
        };
        let end = AuditOutcome {
            error,
            reason: Some(reason),
            ..AuditOutcome::default()
        };
        if let Err(failure) = self.audit.note(start, end).await {
            tracing::error!("a {method} is not on record. {failure}");
        }
    }
}
