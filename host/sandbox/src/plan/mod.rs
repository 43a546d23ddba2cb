//! A plan that is a guest, with a store of its own.

mod guest;

use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use fofa_base::{
    Answer, Call, ErrorKind, Failure, Profile, Provider, ProviderKind, Slots, Store, Supervisor,
    json,
};
use serde_json::{Map, Value};

use crate::source::Source;
use crate::{Description, GuestSpec, Refusal, RefusalKind, Sandbox, embedded};
use guest::PlanGuest;

pub struct Component {
    description: Description,
    sha256: String,
    guest: Arc<PlanGuest>,
    settings: String,
    store: Box<dyn Store>,
    slots: Slots,
}

impl Component {
    /// Where only the settings differ from `previous`, its compiled code is reused.
    pub async fn load(
        sandbox: &Sandbox,
        name: &str,
        spec: &GuestSpec,
        store: Box<dyn Store>,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let loaded = async {
            let built_in = embedded::PLANS.iter().find(|(known, _)| *known == name);
            let source = Source::read(spec, built_in.map(|(_, plan)| plan))?;
            let sha256 = source.sha256.clone();
            let guest = match previous.filter(|previous| previous.sha256 == sha256) {
                Some(previous) => previous.guest.clone(),
                None => Arc::new(PlanGuest::link(sandbox.compile(source).await?)?),
            };
            anyhow::Ok(Self {
                description: Description::check(guest.describe(&spec.settings).await, spec)?,
                settings: spec.settings.clone(),
                slots: Slots::default(),
                store,
                sha256,
                guest,
            })
        };
        let cannot = || format!("cannot load the plan {name} ({})", Source::name(spec));
        loaded.await.with_context(cannot)
    }
}

#[async_trait]
impl Provider for Component {
    fn profile(&self) -> Profile<'_> {
        Profile {
            kind: ProviderKind::Component,
            category: &self.description.category,
            description: &self.description.summary,
        }
    }

    fn method_names(&self) -> Vec<String> {
        self.description.tool_names()
    }

    fn methods(&self) -> Vec<Value> {
        self.description.listings()
    }

    fn digest(&self, _method: &str) -> Option<String> {
        Some(self.sha256.clone())
    }

    /// The guest's writes are committed only if its answer is sound.
    async fn call(
        &self,
        call: &Call,
        arguments: Map<String, Value>,
        _: &dyn Supervisor,
    ) -> Result<Answer, Failure> {
        let tool = self.description.tool(&call.method);
        let tool = tool.ok_or_else(|| Failure::no_such_method(&call.plan, &call.method))?;
        let _slot = self.slots.take()?;
        let invocation = crate::Call {
            tool: tool.name.clone(),
            arguments: Value::from(arguments).to_string(),
            settings: self.settings.clone(),
        };
        let transaction = self
            .store
            .begin(call.principal(), !tool.is_read_only())
            .await;
        tracing::debug!(sha256 = self.sha256, "running the plan's component");
        let invoked = self.guest.invoke(&invocation, transaction).await;
        let (answered, transaction) = invoked.map_err(fault)?;
        let data = answered.map_err(refused).and_then(|text| {
            json::check_size(&text).map_err(fault)?;
            serde_json::from_str(&text).map_err(|_| fault("its answer is not JSON"))
        });
        if let Some(transaction) = transaction {
            transaction.finish(data.is_ok()).await?;
            tracing::debug!(committed = data.is_ok(), "plan's transaction ended");
        }
        Ok(Answer::of_method(call, data?))
    }
}

pub fn refused(refusal: Refusal) -> Failure {
    let kind = match refusal.kind {
        RefusalKind::Configuration => ErrorKind::Configuration,
        RefusalKind::InvalidArgument | RefusalKind::InvalidQuery | RefusalKind::InvalidField => {
            ErrorKind::InvalidArgument
        }
        RefusalKind::Denied => ErrorKind::PolicyDenied,
        RefusalKind::NotFound => ErrorKind::NotFound,
        RefusalKind::Storage => ErrorKind::Storage,
        RefusalKind::ResponseSchema => ErrorKind::PolicyFault,
    };
    kind.because(refusal.message)
}

fn fault(cause: impl std::fmt::Display) -> Failure {
    ErrorKind::PolicyFault.because(format!(
        "The plan failed, and stored nothing: {cause}. Tell the operator."
    ))
}
