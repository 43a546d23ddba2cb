//! What happens to every call, whatever its route: it is recorded, checked, run and logged.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fofa_arguments::Arguments;
use fofa_base::sync::blocking_in_place;
use fofa_base::tool::FOFA_PLAN;
use fofa_base::{Answer, Call, Caller, ErrorKind, Failure, Principal, text, within};
use fofa_keys::scrub;
use fofa_store::audit::{self, AuditOutcome, AuditStart, FileRecord};
use futures_util::FutureExt;
use serde_json::{Map, Value, json};
use tracing::Instrument;

use crate::deployment::Deployment;
use crate::envelope::Heading;
use crate::links::Links;
use crate::metrics::CallKind;
use crate::relay::Relay;
use crate::route::{Destination, Route};
use crate::subcall::Subcalls;
use crate::topic::Topic;
use crate::{Envelope, Form, Gate, brief, discovery, free_calls, ids};

/// This is ten times the longest query that can be allowed.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

/// Real names are shorter; a caller's mistake may be any length.
const MAX_SHOWN_NAME_CHARS: usize = 128;

impl Gate {
    pub(crate) async fn pass(
        &self,
        deployment: &Deployment,
        route: Route<'_>,
        caller: Caller,
    ) -> Envelope {
        let started = Instant::now();
        let (ids, ids_checked) = ids::read(&Arguments::new(route.ids));
        let mut call = Call::new(caller, ids, route.plan, route.method);
        // At the debug level, so that it costs nothing at the default one.
        let span = tracing::debug_span!("call", request_id = call.ids.request);
        tracing::debug!(
            parent: &span,
            plan = shown(&call.plan),
            tool = shown(&call.method),
            "call received"
        );
        let is_health = matches!(route.destination, Ok(Destination::Health));
        let arguments = json!(route.arguments);
        let arguments_text = arguments.to_string();

        let audit_start_of =
            |call: &Call| audit_start(call, route.destination.as_ref().ok(), &arguments_text);
        if route.form != Form::Own {
            let client = call.caller.client.clone();
            call.caller.client = Arc::new(Relay::new(
                client,
                self.audit.clone(),
                audit_start_of(&call),
            ));
        }

        let audit = self.audit.as_ref().filter(|_| !is_health);
        let mut record = Ok(None);
        if let Some(audit) = audit {
            record = audit
                .open_record(audit_start_of(&call), &arguments)
                .await
                .map(Some);
        }

        let was_given_query = route.arguments.contains_key("query");
        let work = async {
            record.clone()?;
            ids_checked?;
            if call.caller.command_line.is_some() && call.principal().remote.is_none() {
                // The command line has bounded the size of its lists already.
                check_for_keys(&call.plan, &arguments, &arguments_text)?;
            } else {
                check_content(&call.plan, &arguments, &arguments_text)?;
            }
            self.run(deployment, route.destination?, &call, route.arguments)
                .await
        };
        let result = until_cancelled(&call.caller, work).instrument(span).await;
        let mut result = result.map_err(|failure| warn_of_effect(&call, failure));
        self.address_files(call.principal(), &mut result);
        let mut outcome = log(&call, &result, started);
        if let (
            Some(_),
            Ok(Answer {
                file: Some(file), ..
            }),
        ) = (audit, &result)
        {
            outcome.file = blocking_in_place(|| FileRecord::of(file)).ok();
        }
        self.count(
            call.principal(),
            &call.plan,
            &call.method,
            outcome.error,
            outcome.duration,
        );

        let heading = Heading {
            request_id: &call.ids.request,
            task_id: (!is_health).then_some(&call.ids.task),
            is_demo: self.config.is_demo(),
            form: route.form,
        };
        let mut envelope = Envelope::new(heading, result);
        if let Some(result) = envelope.server_result() {
            Links::of(call.principal()).remember(&call, result);
        }
        if self.config.settings.is_brief && route.form == Form::Own {
            envelope = envelope.parsed();
            envelope.brief = Some(brief::text(
                envelope.json.clone(),
                &envelope.columns,
                was_given_query,
            ));
        }
        let mut audit_bytes = 0;
        if let (Some(audit), Ok(Some(record))) = (audit, record) {
            if audit.keeps_content() {
                envelope = envelope.parsed();
            }
            audit_bytes = audit.close_record(record, outcome, &envelope.json).await;
        }
        free_calls::charge(call.principal(), &call.trace(), audit_bytes);
        envelope
    }

    /// Refuses a call of a client that is past its limits, with no record and no line in the log.
    pub(crate) fn turn_away(
        &self,
        route: Route<'_>,
        principal: &Principal,
        failure: Failure,
    ) -> Envelope {
        let (ids, _) = ids::read(&Arguments::new(route.ids));
        self.count(
            principal,
            &route.plan,
            &route.method,
            Some(failure.kind),
            Duration::ZERO,
        );
        let heading = Heading {
            request_id: &ids.request,
            task_id: Some(&ids.task),
            is_demo: self.config.is_demo(),
            form: route.form,
        };
        Envelope::new(heading, Err(failure))
    }

    fn count(
        &self,
        principal: &Principal,
        plan: &str,
        method: &str,
        error: Option<ErrorKind>,
        duration: Duration,
    ) {
        if self.config.is_for_team {
            let kind = CallKind {
                topic: principal.topic.clone(),
                plan: shown(plan),
                method: shown(method),
                outcome: audit::outcome(error),
            };
            self.metrics.count(kind, duration);
        }
    }

    async fn run(
        &self,
        deployment: &Deployment,
        destination: Destination<'_>,
        call: &Call,
        arguments: Map<String, Value>,
    ) -> Result<Answer, Failure> {
        let deadline = self.config.settings.fofa.call_timeout;
        let topic = deployment.topic_of(call.principal())?;
        check_topic(topic, &destination, call)?;
        match destination {
            Destination::Health => Ok(self.health(deployment, call.principal()).await),
            Destination::Discovery => {
                let answer =
                    discovery::answer(deployment.catalog(call.principal()), topic, call, arguments);
                within(deadline, answer).await
            }
            Destination::Method(plan) => {
                let gate = Subcalls {
                    gate: self,
                    deployment,
                };
                let answer = plan.provider.call(call, arguments, &gate);
                if plan.is_server() {
                    server_within(deadline, call, answer).await
                } else if plan.provider.has_own_deadline(call) {
                    answer.await
                } else {
                    within(deadline, answer).await
                }
            }
            Destination::Resource { plan, method, uri } => {
                let answer = plan.provider.read_resource(call, &method, &uri);
                server_within(deadline, call, answer).await
            }
        }
    }
}

pub(crate) fn check_topic(
    topic: &Topic,
    destination: &Destination,
    call: &Call,
) -> Result<(), Failure> {
    if let Some((plan, method)) = destination.target(&call.method)
        && !plan.allows(topic, method)
    {
        return Err(ErrorKind::PolicyDenied.because(format!(
            "The topic `{}` does not allow {}:{method}. Only the operator can change that.",
            topic.name, plan.name
        )));
    }
    tracing::debug!(topic = topic.name, "topic allows the call");
    Ok(())
}

/// Another server's call is not safe to repeat, so its deadline is not a retryable error.
async fn server_within(
    deadline: Duration,
    call: &Call,
    answer: impl Future<Output = Result<Answer, Failure>>,
) -> Result<Answer, Failure> {
    call.clock
        .timeout(deadline, answer)
        .await
        .unwrap_or_else(|| {
            Err(ErrorKind::UpstreamTimeout.because(format!(
                "The server {} gave no answer within {deadline:?} (FOFA_MAX_CALL_SECONDS).",
                call.plan
            )))
        })
}

/// A server that was sent a call may have acted on it, whatever became of its answer.
fn warn_of_effect(call: &Call, mut failure: Failure) -> Failure {
    if failure.server_error.is_none() && call.trace().is_sent {
        failure.message = format!(
            "{}. The tool may have run: check its effect before calling it again.",
            failure.message.trim_end_matches('.')
        );
    }
    failure
}

pub(crate) fn audit_start(
    call: &Call,
    destination: Option<&Destination>,
    arguments: &str,
) -> AuditStart {
    AuditStart {
        client: call.principal().client_name().map(String::from),
        topic: call.principal().topic.clone(),
        request_id: call.ids.request.clone(),
        task_id: call.ids.task.clone(),
        plan: shown(&call.plan),
        method: shown(&call.method),
        fingerprint: text::fingerprint(arguments),
        digest: destination
            .and_then(|destination| destination.target(&call.method))
            .and_then(|(plan, method)| plan.provider.digest(method)),
    }
}

/// Checks what a caller sends to a plan: its arguments, or its answers to a question.
pub(crate) fn check_content(plan: &str, arguments: &Value, json: &str) -> Result<(), Failure> {
    if json.len() > MAX_ARGUMENT_BYTES {
        return Err(ErrorKind::PolicyDenied.because(format!(
            "The arguments are larger than {MAX_ARGUMENT_BYTES} bytes. Send less."
        )));
    }
    check_for_keys(plan, arguments, json)
}

pub(crate) fn check_for_keys(plan: &str, arguments: &Value, json: &str) -> Result<(), Failure> {
    // The search for other encodings is spent where arguments are stored or sent elsewhere.
    if fofa_keys::occur_in(json) || (plan != FOFA_PLAN && scrub::holds_key(arguments)) {
        return Err(ids::key_refusal());
    }
    Ok(())
}

async fn until_cancelled(
    caller: &Caller,
    work: impl Future<Output = Result<Answer, Failure>>,
) -> Result<Answer, Failure> {
    tokio::select! {
        // rmcp would leave the call of a handler that panics unanswered.
        result = AssertUnwindSafe(work).catch_unwind() => result.unwrap_or_else(|_| {
            Err(ErrorKind::Internal.because("This is a bug in fofa-mcp. Please report it."))
        }),
        () = caller.cancelled.cancelled() => Err(Failure::cancelled()),
        () = caller.closing.cancelled() => Err(ErrorKind::Cancelled.because(match caller.principal.remote {
            Some(_) => "The server is ending, or this client has been revoked.",
            None => "The server is ending. Keep its stdin open until every call has its answer.",
        })),
    }
}

/// Logs how the call ended, and returns the same facts for the audit.
pub(crate) fn log(call: &Call, result: &Result<Answer, Failure>, started: Instant) -> AuditOutcome {
    let trace = call.trace();
    let failure = result.as_ref().err();
    let rows_given = result
        .as_ref()
        .map_or(0, |answer| answer.data.items() as u64);
    let outcome = AuditOutcome {
        error: failure.map(|failure| failure.kind),
        duration: started.elapsed(),
        fpoints: trace.fpoints,
        rows: trace.rows.unwrap_or(rows_given),
        account: failure.and_then(|f| f.account.clone()).or(trace.account),
        subject: trace.subject,
        is_cached: result
            .as_ref()
            .is_ok_and(|answer| answer.source.as_ref().is_some_and(|it| it.is_cached)),
        reason: failure
            .filter(|it| it.server_error.is_none())
            .map(Failure::shown_message),
        file: None,
    };
    tracing::info!(
        client = call.principal().client_name(),
        plan = shown(&call.plan),
        tool = shown(&call.method),
        request_id = call.ids.request,
        task_id = call.ids.task,
        query = trace.query,
        account = outcome.account,
        outcome = outcome.error.map_or("ok", ErrorKind::name),
        duration_ms = outcome.duration.as_millis(),
        fpoints = outcome.fpoints,
        "call"
    );
    outcome
}

fn shown(name: &str) -> String {
    text::one_line(name, MAX_SHOWN_NAME_CHARS)
}
