//! The one gate. Whatever the route, a call is recorded, checked, run and logged here.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use futures_util::FutureExt;
use serde_json::{Map, Value, json};

use super::catalog::{Kind as PlanKind, Plan};
use super::context::{CallContext, Caller, Ids, key_refusal};
use super::deployment::{Deployment, Server};
use super::route::{Destination, Route};
use super::tool::EXPORT;
use super::{Answer, Envelope, Hub, discovery};
use crate::audit::{Closing, Opening};
use crate::config::FOFA_PLAN;
use crate::export::{self, Job};
use crate::failure::{Failure, Kind, within};
use crate::fofa::BULK_TOOL;
use crate::keys::scrub;
use crate::policy::Policy;
use crate::text;

/// Ten times the longest query that can be allowed.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

/// Real names are shorter; a caller's mistake may be any length.
const MAX_SHOWN_NAME_CHARS: usize = 128;

/// One call on its way through.
struct Passage<'a> {
    hub: &'a Hub,
    deployment: &'a Deployment,
    context: &'a CallContext,
    method: &'a str,
    /// The command line's export, in place of one made from the arguments.
    job: Option<&'a Job>,
}

impl Hub {
    pub(super) async fn pass(
        &self,
        deployment: &Deployment,
        mut route: Route<'_>,
        caller: Caller,
        job: Option<&Job>,
    ) -> Envelope {
        let started = Instant::now();
        let (ids, ids_checked) = Ids::take_from(&mut route.ids, &self.config.keys);
        let context = CallContext::new(ids, caller);
        let is_health = matches!(route.destination, Ok(Destination::Health));
        let arguments = json!(route.arguments);
        let arguments_text = arguments.to_string();
        let (plan, method) = (self.shown(&route.plan), self.shown(&route.method));

        let audit = self.audit.as_ref().filter(|_| !is_health);
        let mut record = Ok(None);
        if let Some(audit) = audit {
            let opening = Opening {
                topic: deployment.topic.name.clone(),
                request_id: context.ids.request.clone(),
                task_id: context.ids.task.clone(),
                plan: plan.clone(),
                method: method.clone(),
                fingerprint: text::fingerprint(&arguments_text),
                digest: match &route.destination {
                    Ok(Destination::Method(plan)) => plan.digest(&route.method),
                    _ => None,
                },
            };
            record = audit.open_record(opening, &arguments).await.map(Some);
        }

        let passage = Passage {
            hub: self,
            deployment,
            context: &context,
            method: &route.method,
            job,
        };
        let work = async {
            record.clone()?;
            ids_checked?;
            self.check_arguments(&route.plan, &arguments, &arguments_text)?;
            passage.run(route.destination?, route.arguments).await
        };
        let result = tokio::select! {
            // rmcp would leave the call of a handler that panics unanswered.
            result = AssertUnwindSafe(work).catch_unwind() => result.unwrap_or_else(|_| {
                Err(Kind::Internal.because("This is a bug in fofa-mcp. Please report it."))
            }),
            () = context.caller.cancelled.cancelled() => Err(Failure::cancelled()),
            () = context.caller.closing.cancelled() => Err(Kind::Cancelled.because(
                "The server is ending. Keep its stdin open until every call has its answer.",
            )),
        };

        let (trace, failure) = (context.trace(), result.as_ref().err());
        let closing = Closing {
            error: failure.map(|failure| failure.kind),
            duration: started.elapsed(),
            fpoints: trace.fpoints,
            account: failure
                .and_then(|failure| failure.account.clone())
                .or(trace.account),
        };
        tracing::info!(
            plan,
            tool = method,
            request_id = context.ids.request,
            task_id = context.ids.task,
            query = trace.query,
            account = closing.account,
            outcome = closing.error.map_or("ok", Kind::name),
            duration_ms = closing.duration.as_millis(),
            fpoints = closing.fpoints,
            "call"
        );
        let task_id = (!is_health).then_some(context.ids.task.as_str());
        let mut envelope = Envelope::seal(&context.ids.request, task_id, result, &self.config);
        envelope.is_relayed = route.is_relayed;
        if let (Some(audit), Ok(Some(record))) = (audit, record) {
            if audit.keeps_content() {
                envelope = envelope.parsed();
            }
            audit.close_record(record, closing, &envelope.json).await;
        }
        envelope
    }

    fn check_arguments(&self, plan: &str, arguments: &Value, json: &str) -> Result<(), Failure> {
        if json.len() > MAX_ARGUMENT_BYTES {
            return Err(Kind::PolicyDenied.because(format!(
                "The arguments are larger than {MAX_ARGUMENT_BYTES} bytes. Send less."
            )));
        }
        let keys = &self.config.keys;
        // The search for other encodings is spent where arguments are stored or sent elsewhere.
        match keys.occur_in(json) || (plan != FOFA_PLAN && scrub::holds_key(arguments, keys)) {
            true => Err(key_refusal()),
            false => Ok(()),
        }
    }

    fn shown(&self, name: &str) -> String {
        text::one_line(&self.config.keys.remove_from(name), MAX_SHOWN_NAME_CHARS)
    }
}

impl Passage<'_> {
    async fn run(
        &self,
        destination: Destination<'_>,
        arguments: Map<String, Value>,
    ) -> Result<Answer, Failure> {
        let deadline = self.hub.config.settings.call_timeout;
        let plan = match destination {
            Destination::Health => {
                return Ok(self
                    .hub
                    .fofa
                    .health(self.deployment.policy_report(), &self.deployment.topic.name));
            }
            Destination::Discovery => {
                return within(deadline, discovery::answer(self.deployment, arguments)).await;
            }
            Destination::Method(plan) => plan,
        };
        if !self.deployment.allows(plan, self.method) {
            return Err(Kind::PolicyDenied.because(format!(
                "The topic `{}` does not allow {}:{}. Only the operator can change that.",
                self.deployment.topic.name, plan.name, self.method
            )));
        }
        match plan.kind {
            // An export's deadline is for each page.
            PlanKind::Fofa(policy) if self.method == EXPORT && policy.tool(BULK_TOOL).is_some() => {
                self.export(policy, arguments).await
            }
            _ => within(deadline, self.call(plan, arguments)).await,
        }
    }

    async fn call(&self, plan: Plan<'_>, arguments: Map<String, Value>) -> Result<Answer, Failure> {
        let unknown = || Failure::no_such_method(plan.name, self.method);
        let data = match plan.kind {
            PlanKind::Fofa(policy) => {
                let tool = policy.tool(self.method).ok_or_else(unknown)?;
                let _slot = self.hub.fofa_slots.take()?;
                return self
                    .hub
                    .fofa
                    .call(policy, tool, arguments, self.context)
                    .await;
            }
            PlanKind::Component(component) => {
                let tool = component
                    .plan
                    .description
                    .tool(self.method)
                    .ok_or_else(unknown)?;
                component.plan.call(tool, arguments).await?
            }
            PlanKind::Server(server) => self.call_server(server, arguments).await?,
        };
        Ok(Answer::from_object(
            json!({"plan": plan.name, "method": self.method, "data": data}),
        ))
    }

    async fn call_server(
        &self,
        server: &Server,
        arguments: Map<String, Value>,
    ) -> Result<Value, Failure> {
        // Pinning is what enables a server, so until then it is not even started.
        if server.grant.pins.is_empty() {
            return Err(Kind::PolicyDenied.because(
                "This server is not pinned. The operator can run `fofa-mcp servers pin`, then restart.",
            ));
        }
        let result = server
            .plan
            .call(&server.grant, self.method, arguments)
            .await?;
        if result["isError"] != true {
            return Ok(result);
        }
        let blocks = result["content"].as_array().into_iter().flatten();
        let words: Vec<_> = blocks.filter_map(|block| block["text"].as_str()).collect();
        Err(Kind::Upstream.because(format!("The tool reported an error: {}", words.join("\n"))))
    }

    async fn export(
        &self,
        policy: &Policy,
        arguments: Map<String, Value>,
    ) -> Result<Answer, Failure> {
        let _slot = self.hub.fofa_slots.take()?;
        let job = match self.job {
            Some(job) => job,
            None => &export::job_for_tool(arguments, &self.hub.config.data_folder)?,
        };
        let mut answer = export::run(job, policy, &self.hub.fofa, self.context).await?;
        answer.body.insert("budget".into(), self.hub.fofa.budget());
        Ok(answer)
    }
}
