//! Calls that a provider makes on its caller's behalf, such as each page of a collect.

use std::time::Instant;

use async_trait::async_trait;
use fofa_base::{Answer, Call, Failure, Supervisor, Work};
use serde_json::{Map, Value, json};

use crate::deployment::Deployment;
use crate::envelope::Heading;
use crate::pipeline::{audit_start, check_for_keys, check_topic, log};
use crate::route::Destination;
use crate::{Envelope, Form, Gate};

/// Subcalls have the deployment of the call that they serve.
pub struct Subcalls<'a> {
    pub gate: &'a Gate,
    pub deployment: &'a Deployment,
}

#[async_trait]
impl Supervisor for Subcalls<'_> {
    async fn supervise(
        &self,
        call: &Call,
        arguments: &Map<String, Value>,
        work: Work<'_>,
    ) -> Result<(), Failure> {
        let started = Instant::now();
        let plans = &self.deployment.catalog(call.principal()).plans;
        let plan = plans.iter().find(|plan| plan.name == call.plan);
        let destination =
            Destination::Method(plan.ok_or_else(|| Failure::no_such_plan(&call.plan))?);
        let arguments = json!(arguments);
        let arguments_text = arguments.to_string();

        let mut record = None;
        let checked = async {
            if let Some(audit) = &self.gate.audit {
                let start = audit_start(call, Some(&destination), &arguments_text);
                record = Some((audit, audit.open_record(start, &arguments).await?));
            }
            check_for_keys(&call.plan, &arguments, &arguments_text)?;
            check_topic(
                self.deployment.topic_of(call.principal())?,
                &destination,
                call,
            )?;
            work.await
        };
        let result = checked.await;

        let answer = result.clone().map(|()| Answer::default());
        let outcome = log(call, &answer, started);
        if let Some((audit, record)) = record {
            let heading = Heading {
                request_id: &call.ids.request,
                task_id: Some(&call.ids.task),
                is_demo: self.gate.config.is_demo(),
                form: Form::Own,
            };
            let envelope = Envelope::new(heading, answer).parsed();
            audit.close_record(record, outcome, &envelope.json).await;
        }
        result
    }
}
