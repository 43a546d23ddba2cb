//! The gate's checks on what passes between another server and a client in the middle of a call.
//!
//! Progress extends no timeout, and no timeout runs while the user is asked a question. A question has an
//! audit record with the ids of its call; the user's answer is not kept, and is refused if it holds a key.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use fofa_base::json::members;
use fofa_base::{Client, ELICIT, ElicitationModes, ErrorKind, Failure, text};
use fofa_keys::scrub;
use fofa_store::audit::{Audit, AuditOutcome, AuditStart};
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;
use tokio::time::sleep;

use crate::pipeline::check_content;

/// No honest tool asks its user more in one call.
const MAX_QUESTIONS: usize = 32;

/// The call's own deadlines stand still while its user is asked, so this one bounds the wait.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);

/// A client, as the server of one call may use it.
pub struct Relay {
    client: Arc<dyn Client>,
    audit: Option<Arc<Audit>>,
    /// The call's own record. A question's record has the same ids.
    call: AuditStart,
    questions: AtomicUsize,
}

impl Relay {
    pub fn new(client: Arc<dyn Client>, audit: Option<Arc<Audit>>, call: AuditStart) -> Self {
        Self {
            client,
            audit,
            call,
            questions: AtomicUsize::new(0),
        }
    }
}

#[async_trait]
impl Client for Relay {
    fn elicitation(&self) -> ElicitationModes {
        self.client.elicitation()
    }

    fn wants_progress(&self) -> bool {
        self.client.wants_progress()
    }

    fn report(&self, mut progress: Value) {
        scrub::remove_keys(&mut progress);
        self.client.report(progress);
    }

    async fn ask(&self, requests: Map<String, Value>) -> Result<Map<String, Value>, Failure> {
        let count = requests.len();
        if self.questions.fetch_add(count, Ordering::Relaxed) + count > MAX_QUESTIONS {
            return Err(ErrorKind::Upstream.because(format!(
                "The server asks more than {MAX_QUESTIONS} questions in one call."
            )));
        }
        let mut requests = Value::Object(requests);
        scrub::remove_keys(&mut requests);
        let question = Question {
            client: self.client.clone(),
            audit: self.audit.clone(),
            audit_start: AuditStart {
                method: ELICIT.to_owned(),
                fingerprint: text::fingerprint(&requests.to_string()),
                ..self.call.clone()
            },
            requests,
        };
        // A task of its own completes the record even of a question that is withdrawn.
        let (mut asker, answers) = oneshot::channel();
        tokio::spawn(async move {
            let answers = question.recorded(asker.closed()).await;
            let _ = asker.send(answers.map(members));
        });
        answers.await.unwrap_or_else(|_| Err(Failure::cancelled()))
    }
}

struct Question {
    client: Arc<dyn Client>,
    audit: Option<Arc<Audit>>,
    audit_start: AuditStart,
    requests: Value,
}

impl Question {
    /// The record never holds the answers: they are the user's, and may be anything.
    async fn recorded(&self, withdrawn: impl Future<Output = ()>) -> Result<Value, Failure> {
        let started = Instant::now();
        let mut record = None;
        if let Some(audit) = &self.audit {
            let opened = audit.open_record(self.audit_start.clone(), &self.requests);
            record = Some((audit, opened.await?));
        }
        let answers = tokio::select! {
            biased;
            () = withdrawn => Err(Failure::cancelled()),
            answers = self.checked() => answers,
            () = sleep(ANSWER_TIMEOUT) => Err(ErrorKind::UpstreamTimeout.because(format!(
                "The server's question had no answer within {ANSWER_TIMEOUT:?}."
            ))),
        };
        if let Some((audit, record)) = record {
            let outcome = AuditOutcome {
                error: answers.as_ref().err().map(|failure| failure.kind),
                duration: started.elapsed(),
                ..AuditOutcome::default()
            };
            let result = json!({"ok": answers.is_ok()});
            audit.close_record(record, outcome, &result).await;
        }
        answers
    }

    async fn checked(&self) -> Result<Value, Failure> {
        let requests = members(self.requests.clone());
        for request in requests.values() {
            if request["method"] != ELICIT {
                return Err(ErrorKind::Upstream.because(
                    "The tool needs input that is not passed on, such as sampling or roots.",
                ));
            }
            if !self.client.elicitation().can_answer(&request["params"]) {
                return Err(ErrorKind::Upstream.because(
                    "The tool needs input from the user, which this client cannot ask for. Call it \
                     from a client that supports elicitation.",
                ));
            }
        }
        let answers = Value::Object(self.client.ask(requests).await?);
        check_content(&self.audit_start.plan, &answers, &answers.to_string())?;
        Ok(answers)
    }
}
