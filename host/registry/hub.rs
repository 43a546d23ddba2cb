//! The gate: ids, keys, load and time are checked here, whichever tool is called.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::FutureExt;
use serde_json::{Map, Value, json};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

use super::context::{CallContext, Caller, Ids, key_refusal};
use super::live::{Deployment, Live};
use super::tool::{EXPORT, HEALTH};
use super::{Answer, Envelope, ToolDefinition};
use crate::config::Config;
use crate::export::{self, Job};
use crate::failure::{Failure, Kind, within};
use crate::fofa::{BULK_TOOL, FofaTools};
use crate::text;

/// Each call in flight may hold a whole reply. No agent has a use for more at once.
const MAX_CALLS_IN_FLIGHT: usize = 256;

/// Ten times the longest query that can be allowed.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

/// A tool's name is at most 60 characters; a caller's mistake may be longer.
const MAX_SHOWN_NAME_CHARS: usize = 80;

/// Health waits this long for a swap, then describes the old policy.
const HEALTH_PATIENCE: Duration = Duration::from_secs(10);

enum Work<'a> {
    Tool,
    Export(&'a Job),
}

pub struct Hub {
    config: Arc<Config>,
    live: Live,
    fofa: FofaTools,
    in_flight: Semaphore,
}

impl Hub {
    pub async fn start(config: Config) -> Result<Self> {
        let config = Arc::new(config);
        Ok(Self {
            live: Live::start(config.clone()).await?,
            fofa: FofaTools::new(config.clone()),
            in_flight: Semaphore::new(MAX_CALLS_IN_FLIGHT),
            config,
        })
    }

    /// What is in force, after any edit of the files has been taken up.
    pub async fn deployment(&self) -> Deployment {
        self.live.current().await
    }

    /// Wakes when the tools have changed.
    pub fn subscribe(&self) -> watch::Receiver<Deployment> {
        self.live.subscribe()
    }

    pub fn instructions(&self) -> String {
        self.live
            .last_known()
            .policy
            .description
            .instructions
            .clone()
    }

    pub async fn tools(&self) -> Vec<ToolDefinition> {
        let policy = self.deployment().await.policy;
        let mut tools = policy.description.tools.clone();
        tools.extend(policy.tool(BULK_TOOL).map(|_| export::definition()));
        tools.push(ToolDefinition::health());
        tools
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        caller: Caller,
    ) -> Envelope {
        self.gate(tool, arguments, caller, Work::Tool).await
    }

    /// The command line's export, which may write anywhere.
    pub async fn export(&self, job: &Job, caller: Caller) -> Envelope {
        self.gate(EXPORT, job.as_arguments(), caller, Work::Export(job))
            .await
    }

    async fn gate(
        &self,
        tool: &str,
        mut arguments: Map<String, Value>,
        caller: Caller,
        work: Work<'_>,
    ) -> Envelope {
        let started = Instant::now();
        let (ids, ids_checked) = Ids::take_from(&mut arguments, &self.config.keys);
        let context = CallContext::new(ids, caller);
        let work = async {
            ids_checked?;
            self.check_arguments(&arguments)?;
            self.route(tool, arguments, &context, work).await
        };
        let result = tokio::select! {
            // rmcp would leave the call of a handler that panics unanswered.
            result = AssertUnwindSafe(work).catch_unwind() => result.unwrap_or_else(|_| {
                Err(Kind::Internal.because("This is a bug in fofa-mcp. Please report it."))
            }),
            () = context.caller.cancelled.cancelled() => Err(Failure::cancelled()),
        };
        self.log(tool, &context, &result, started);
        let task_id = (tool != HEALTH).then_some(context.ids.task.as_str());
        Envelope::seal(&context.ids.request, task_id, result, &self.config)
    }

    fn check_arguments(&self, arguments: &Map<String, Value>) -> Result<(), Failure> {
        let text = json!(arguments).to_string();
        if text.len() > MAX_ARGUMENT_BYTES {
            return Err(Kind::PolicyDenied.because(format!(
                "The arguments are larger than {MAX_ARGUMENT_BYTES} bytes. Send less."
            )));
        }
        match self.config.keys.occur_in(&text) {
            true => Err(key_refusal()),
            false => Ok(()),
        }
    }

    async fn route(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        context: &CallContext,
        work: Work<'_>,
    ) -> Result<Answer, Failure> {
        if name == HEALTH {
            let deployment = timeout(HEALTH_PATIENCE, self.deployment()).await;
            let deployment = deployment.unwrap_or_else(|_| self.live.last_known());
            return Ok(self.fofa.health(deployment.policy_report()));
        }
        let deployment = self.deployment().await;
        let policy = &deployment.policy;
        let Some(tool) = policy.tool(if name == EXPORT { BULK_TOOL } else { name }) else {
            return Err(Kind::InvalidQuery.because(format!(
                "The policy in force offers no tool named `{}`.",
                self.shown(name)
            )));
        };
        let Ok(_slot) = self.in_flight.try_acquire() else {
            return Err(Kind::RateLimit.because(format!(
                "{MAX_CALLS_IN_FLIGHT} calls are in flight already. Wait for some to end."
            )));
        };
        if name != EXPORT {
            let call = self.fofa.call(policy, tool, arguments, context);
            return within(self.config.settings.call_timeout, call).await;
        }
        let job = match work {
            Work::Export(job) => job,
            Work::Tool => &export::job_for_tool(arguments, &self.config.data_folder)?,
        };
        let mut answer = export::run(job, policy, &self.fofa, context).await?;
        answer.body.insert("budget".into(), self.fofa.budget());
        Ok(answer)
    }

    fn shown(&self, name: &str) -> String {
        text::one_line(&self.config.keys.remove_from(name), MAX_SHOWN_NAME_CHARS)
    }

    fn log(
        &self,
        tool: &str,
        context: &CallContext,
        result: &Result<Answer, Failure>,
        started: Instant,
    ) {
        let trace = context.trace();
        let failure = result.as_ref().err();
        let account = failure
            .and_then(|f| f.account.as_deref())
            .or(trace.account.as_deref());
        tracing::info!(
            tool = self.shown(tool),
            request_id = context.ids.request,
            task_id = context.ids.task,
            query = trace.query,
            account,
            outcome = failure.map_or("ok", |failure| failure.kind.name()),
            duration_ms = started.elapsed().as_millis(),
            fpoints = trace.fpoints,
            "call"
        );
    }
}
