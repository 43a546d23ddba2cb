//! A call while it runs. Usually one request sees it through. Under revision 2026-07-28, a question
//! ends the request, and the call is parked until a later request brings the answer.

use std::collections::VecDeque;
use std::future::pending;
use std::sync::{Arc, Mutex};

use fofa_base::sync::lock;
use fofa_base::{Caller, Principal, Progress};
use fofa_gate::Envelope;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{InputRequiredResult, InputResponses, ProgressNotificationParam};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::client::{McpClient, Questions};

/// Another server's reports wait here for a slow client. Further ones are dropped.
const QUEUED_PROGRESS: usize = 1024;

/// No user has more questions open. Past this, the call that has waited longest is cancelled.
const MAX_PARKED_CALLS: usize = 32;

pub enum Step {
    Done(Box<Envelope>),
    NeedsInput(InputRequiredResult),
}

pub struct Running {
    /// There is no envelope if the call's task has panicked.
    outcome: BoxFuture<'static, Option<Envelope>>,
    cancelled: CancellationToken,
    progress: ProgressQueues,
    questions: mpsc::Receiver<Questions>,
}

struct ProgressQueues {
    own: mpsc::UnboundedReceiver<Progress>,
    relayed: mpsc::Receiver<Value>,
}

/// A principal's calls that wait for answers, oldest first.
#[derive(Default)]
struct ParkedCalls(Mutex<VecDeque<Parked>>);

struct Parked {
    /// The client gets this as `requestState`.
    state: String,
    answers: oneshot::Sender<Map<String, Value>>,
    running: Running,
}

impl Running {
    pub fn start<F: Future<Output = Envelope> + Send + 'static>(
        principal: &Arc<Principal>,
        closing: &CancellationToken,
        context: &RequestContext<RoleServer>,
        call: impl FnOnce(Caller) -> F,
    ) -> Self {
        let (report_own, own) = mpsc::unbounded_channel();
        let (report_relayed, relayed) = mpsc::channel(QUEUED_PROGRESS);
        let (ask, questions) = mpsc::channel(1);
        let caller = Caller {
            closing: closing.clone(),
            waiting_since: Some(tokio::time::Instant::now()),
            progress: context.meta.get_progress_token().map(|_| report_own),
            client: Arc::new(McpClient::new(context, report_relayed, ask)),
            ..Caller::new(principal.clone())
        };
        Self {
            cancelled: caller.cancelled.clone(),
            outcome: call(caller).map(Some).boxed(),
            progress: ProgressQueues { own, relayed },
            questions,
        }
    }

    /// Hands `answers` to the call that is parked under `state`. A state is good for one use.
    pub fn resume(
        principal: &Principal,
        state: &str,
        answers: Option<InputResponses>,
    ) -> Result<Self, ErrorData> {
        let calls = principal.state(ParkedCalls::default);
        let mut calls = lock(&calls.0);
        let found = calls.iter().position(|parked| parked.state == state);
        let parked = found.and_then(|at| calls.remove(at)).ok_or_else(|| {
            ErrorData::invalid_params("No call is waiting under this requestState.", None)
        })?;
        // A call that has stopped waiting says why in its outcome.
        let _ = parked.answers.send(answers.into_iter().flatten().collect());
        Ok(parked.running)
    }

    /// Runs the call for this request, until it ends or has questions. No notification follows that.
    pub async fn attend(
        mut self,
        principal: &Principal,
        context: &RequestContext<RoleServer>,
    ) -> Result<Step, ErrorData> {
        let stopped = CancellationToken::new();
        let pass_on_cancellation = async {
            context.ct.cancelled().await;
            self.cancelled.cancel();
            pending().await
        };
        let run = async {
            let _stops_progress = stopped.drop_guard_ref();
            tokio::select! {
                biased;
                never = pass_on_cancellation => never,
                envelope = &mut self.outcome => Ok(envelope),
                Some(questions) = self.questions.recv() => Err(questions),
            }
        };
        match tokio::join!(run, self.progress.forward(context, &stopped)).0 {
            Ok(Some(envelope)) => Ok(Step::Done(Box::new(envelope))),
            Ok(None) => Err(ErrorData::internal_error("The call was lost.", None)),
            Err(questions) => Ok(Step::NeedsInput(self.park(principal, questions))),
        }
    }

    fn park(mut self, principal: &Principal, questions: Questions) -> InputRequiredResult {
        // The call runs on meanwhile, so that it ends by itself if no answer comes.
        let task = tokio::spawn(self.outcome);
        self.outcome = task.map(|joined| joined.ok().flatten()).boxed();
        let state = uuid::Uuid::new_v4().to_string();
        let calls = principal.state(ParkedCalls::default);
        let mut calls = lock(&calls.0);
        calls.push_back(Parked {
            state: state.clone(),
            answers: questions.answers,
            running: self,
        });
        let surplus = calls.len().saturating_sub(MAX_PARKED_CALLS);
        for oldest in calls.drain(..surplus) {
            oldest.running.cancelled.cancel();
        }
        InputRequiredResult::new(Some(questions.requests), Some(state))
    }
}

impl ProgressQueues {
    /// Sends reports until the call has `stopped` and none is left.
    async fn forward(&mut self, context: &RequestContext<RoleServer>, stopped: &CancellationToken) {
        let Some(token) = context.meta.get_progress_token() else {
            return;
        };
        loop {
            let mut update = tokio::select! {
                biased;
                Some(Progress { done, total }) = self.own.recv() => {
                    json!({"progress": done, "total": total})
                }
                Some(update) = self.relayed.recv() => update,
                () = stopped.cancelled() => return,
            };
            update["progressToken"] = json!(token);
            if let Ok(update) = serde_json::from_value::<ProgressNotificationParam>(update) {
                let _ = context.peer.notify_progress(update).await;
            }
        }
    }
}
