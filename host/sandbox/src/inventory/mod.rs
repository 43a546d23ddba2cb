//! A component of the world `inventory`: its calls into the guest, checked, and the guest's into
//! the host, which a [`Capabilities`] answers.

mod built_in;
mod guest;
mod imports;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use fofa_base::{ErrorKind, Failure};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value};
use tokio::sync::OnceCell;

use crate::embedded::INVENTORY;
use crate::plan::refused;
use crate::policy::Output;
use crate::source::Source;
use crate::{Call, Description, Fault, GuestSpec, Refusal, RefusalKind, Sandbox, Shaped};
use guest::InventoryGuest;

pub use guest::bindings::fofa::inventory::{
    document, feeds, history, marks, model, planning, saved,
};
pub use guest::bindings::{
    Action, Audience, Conclusion, Context, DerivedRow, Estimate, Event, Kept, Label, Marking,
    Message, Move, News, Outcome, Page, Recording, SavedRow,
};
pub(crate) use imports::HostContext;
pub use imports::{Capabilities, LogbookCapabilities};

pub struct InventoryComponent {
    pub description: Description,
    sandbox: Sandbox,
    /// The built-in guest is hashed and compiled on first use, so a start never waits for it.
    sha256: String,
    guest: OnceCell<Arc<InventoryGuest>>,
    settings: String,
}

impl InventoryComponent {
    /// Returns `None` if `spec` names a component of another world. Where only the settings differ
    /// from `previous`, its compiled code is reused. `locate_setting` says where the operator wrote a
    /// setting that the guest refuses.
    pub async fn load(
        sandbox: &Sandbox,
        spec: &GuestSpec,
        previous: Option<&Self>,
        locate_setting: &(dyn Fn(&[String]) -> String + Sync),
    ) -> Result<Option<Self>> {
        let loaded = async {
            let component = |description, sha256, guest| Self {
                description,
                sandbox: sandbox.clone(),
                sha256,
                guest,
                settings: spec.settings.clone(),
            };
            if spec.path.is_none() && spec.sha256.is_none() && spec.settings == "{}" {
                let description = Description::check(Ok(Ok(built_in::manifest()?)), spec)?;
                return Ok(Some(component(
                    description,
                    INVENTORY.sha256.to_owned(),
                    OnceCell::new(),
                )));
            }
            let source = Source::read(spec, Some(&INVENTORY))?;
            let sha256 = source.sha256.clone();
            let reused = previous.filter(|previous| previous.sha256() == sha256);
            let guest = match reused.and_then(|previous| previous.guest.get()) {
                Some(guest) => guest.clone(),
                None => match sandbox.compile(source).await? {
                    compiled if compiled.exports("step") => {
                        Arc::new(InventoryGuest::link(compiled)?)
                    }
                    _ => return Ok(None),
                },
            };
            let description = match guest.describe(&spec.settings).await {
                Ok(Err(bad)) => Description::check(Ok(Err(bad.refusal)), spec)
                    .with_context(|| locate_setting(&bad.path)),
                described => {
                    Description::check(described.map(|it| it.map_err(|bad| bad.refusal)), spec)
                }
            }?;
            anyhow::Ok(Some(component(description, sha256, guest.into())))
        };
        let cannot = || format!("cannot load the plan inventory ({})", Source::name(spec));
        loaded.await.with_context(cannot)
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// One tool call's trips into the guest.
    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        context: Context,
        capabilities: Arc<dyn Capabilities>,
    ) -> Result<InventoryCall<'_>, Failure> {
        Ok(InventoryCall {
            guest: self.guest().await?,
            call: Call {
                tool: tool.to_owned(),
                arguments: Value::from(arguments).to_string(),
                settings: self.settings.clone(),
            },
            context,
            capabilities,
        })
    }

    /// The derived cells and the findings of each row.
    pub fn derive<'a>(
        &'a self,
        derivation: &'a saved::Derivation,
        rows: &'a [SavedRow],
    ) -> BoxFuture<'a, Result<Vec<DerivedRow>, Failure>> {
        async move {
            let guest = self.guest().await?;
            let derived = guest.derive(derivation.stage, &derivation.rules, rows);
            flatten(derived.await.map(Ok))
        }
        .boxed()
    }

    /// What the history is to keep of a snapshot, to which the guest has then added its findings.
    pub fn judge<'a>(
        &'a self,
        inventory: &'a str,
        snapshot: u32,
        context: Context,
        capabilities: Arc<dyn Capabilities>,
    ) -> BoxFuture<'a, Result<Recording, Failure>> {
        async move {
            let run = self
                .guest()
                .await?
                .run(&capabilities, async |guest, store| {
                    guest
                        .call_judge(store, inventory, snapshot, &self.settings, context)
                        .await
                });
            flatten(run.await)
        }
        .boxed()
    }

    /// What a destination has not yet been told.
    pub fn alert<'a>(
        &'a self,
        audience: &'a Audience,
        context: Context,
        capabilities: Arc<dyn Capabilities>,
    ) -> BoxFuture<'a, Result<News, Failure>> {
        async move {
            let run = self
                .guest()
                .await?
                .run(&capabilities, async |guest, store| {
                    guest
                        .call_alert(store, audience, &self.settings, context)
                        .await
                });
            flatten(run.await)
        }
        .boxed()
    }

    async fn guest(&self) -> Result<&InventoryGuest, Failure> {
        let compile = async || {
            let source = Source {
                bytes: INVENTORY.bytes.into(),
                sha256: self.sha256().to_owned(),
            };
            let compiled = self.sandbox.compile(source).await?;
            anyhow::Ok(Arc::new(InventoryGuest::link(compiled)?))
        };
        Ok(self.guest.get_or_try_init(compile).await.map_err(fault)?)
    }
}

pub struct InventoryCall<'a> {
    guest: &'a InventoryGuest,
    call: Call,
    context: Context,
    capabilities: Arc<dyn Capabilities>,
}

// The futures are boxed for the reason that `Run` gives.
impl InventoryCall<'_> {
    pub fn invoke(&self) -> BoxFuture<'_, Result<Outcome, Failure>> {
        let run = self.guest.run(&self.capabilities, async |guest, store| {
            guest.call_invoke(store, &self.call, self.context).await
        });
        run.map(flatten).boxed()
    }

    pub fn step<'a>(
        &'a self,
        job: &'a model::Job,
        state: Option<&'a String>,
        event: &'a Event,
    ) -> BoxFuture<'a, Result<Move, Failure>> {
        let run = self
            .guest
            .run(&self.capabilities, async move |guest, store| {
                guest
                    .call_step(store, job, state, event, self.context)
                    .await
            });
        run.map(flatten).boxed()
    }

    pub fn conclude<'a>(
        &'a self,
        job: &'a model::Job,
        state: &'a String,
    ) -> BoxFuture<'a, Result<Conclusion, Failure>> {
        let run = self.guest.run(&self.capabilities, async |guest, store| {
            guest.call_conclude(store, job, state).await
        });
        run.map(flatten).boxed()
    }

    pub fn summarize<'a>(
        &'a self,
        job: &'a model::Job,
        snapshot: u32,
    ) -> BoxFuture<'a, Result<Output, Failure>> {
        let run = self
            .guest
            .run(&self.capabilities, async move |guest, store| {
                guest
                    .call_summarize(store, &self.call, job, snapshot, self.context)
                    .await
            });
        run.map(|ran| check(flatten(ran)?)).boxed()
    }
}

/// Checks an answer as a policy's is, but for its summary, of which the host sets nothing unasked.
pub fn check(answer: model::Answer) -> Result<Output, Failure> {
    let shaped = Shaped {
        data: answer.data,
        columns: answer.columns,
        summary: answer.summary,
        details: "{}".to_owned(),
        warnings: answer.warnings,
    };
    Output::check_reserving(shaped, &[]).map_err(fault)
}

fn flatten<T>(ran: Result<Result<Result<T, Refusal>, Failure>, Fault>) -> Result<T, Failure> {
    ran.map_err(fault)??.map_err(|refusal| match refusal.kind {
        RefusalKind::InvalidQuery => ErrorKind::InvalidQuery.because(refusal.message),
        RefusalKind::InvalidField => ErrorKind::InvalidField.because(refusal.message),
        _ => refused(refusal),
    })
}

/// The guest has broken a rule of its world. `cause` completes "The inventory plan failed: …".
pub fn fault(cause: impl std::fmt::Display) -> Failure {
    ErrorKind::PolicyFault.because(format!(
        "The inventory plan failed: {cause:#}. Tell the operator."
    ))
}
