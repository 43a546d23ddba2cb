//! The policy as the host holds it: a guest, its settings, its tools and its guards. Nothing that
//! a guest says leaves this module unchecked.

mod call;
mod guarded;
pub(crate) mod guest;
mod offline;
mod output;

use std::sync::Arc;

use anyhow::{Context, Result};
use fofa_base::{ToolDefinition, text};
use serde_json::{Value, json};

pub use call::{PolicyCall, Prepared};
use offline::Scope;
pub use offline::{FieldAccess, FilteredRows, SavedColumns};
pub(crate) use output::MAX_COLUMNS;
pub use output::{DroppedRows, Output};

use crate::source::Source;
use crate::{Description, Guard, GuestSpec, Limits, Sandbox, embedded};
use guarded::GuardNeeds;
use guest::PolicyGuest;

pub struct Policy {
    guest: Arc<PolicyGuest>,
    pub description: Description,
    pub sha256: String,
    pub limits: Limits,
    guards: Vec<Guard>,
    guard_needs: GuardNeeds,
    source: String,
    /// A policy that does not export the interface `offline` has none.
    scope: Option<Scope>,
    settings: String,
}

impl Policy {
    /// Where only the settings differ from `previous`, its compiled code is reused.
    pub async fn load(
        sandbox: &Sandbox,
        limits: Limits,
        spec: &GuestSpec,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let loaded = async {
            let source = Source::read(spec, Some(&embedded::POLICY))?;
            let sha256 = source.sha256.clone();
            let guest = match previous.filter(|previous| previous.sha256 == sha256) {
                Some(previous) => previous.guest.clone(),
                None => Arc::new(PolicyGuest::link(sandbox.compile(source).await?)?),
            };
            let settings = spec.settings.clone();
            anyhow::Ok(Self {
                description: Description::check(guest.describe(&settings, limits).await, spec)?,
                source: Source::name(spec),
                scope: offline::describe_scope(&guest, &settings).await?,
                guest,
                sha256,
                limits,
                guards: Vec::new(),
                guard_needs: GuardNeeds::default(),
                settings,
            })
        };
        loaded
            .await
            .with_context(|| format!("cannot load the policy ({})", Source::name(spec)))
    }

    /// These run in order, around every request and result.
    pub fn guards(&self) -> &[Guard] {
        &self.guards
    }

    /// Why every search fails, if the policy will not give some guard's columns.
    pub fn guard_error(&self) -> Option<String> {
        let refusal = self.guard_needs.require_met().err();
        refusal.map(|refusal| refusal.shown_message())
    }

    pub fn guard_fingerprints(&self) -> Vec<String> {
        self.guards.iter().map(Guard::fingerprint).collect()
    }

    pub fn tool(&self, name: &str) -> Option<&ToolDefinition> {
        self.description.tool(name)
    }

    /// The digests of the policy and of each guard, joined by `+`.
    pub fn digests(&self) -> String {
        let guards = self.guards.iter().map(|guard| guard.sha256.as_str());
        Vec::from_iter([self.sha256.as_str()].into_iter().chain(guards)).join("+")
    }

    /// Stands for these very components with these very settings.
    pub fn fingerprint(&self) -> String {
        self.digest_with_guards([self.sha256.as_str(), &self.settings].concat())
    }

    fn digest_with_guards(&self, mut text: String) -> String {
        text.extend(self.guards.iter().map(Guard::fingerprint));
        text::sha256(text)
    }

    /// Only such a policy can say what may be seen of saved rows.
    pub fn has_inventories(&self) -> bool {
        self.scope.is_some()
    }

    /// A condition that only FOFA can test. Rows that were not fetched under it must not be shown.
    pub fn requirement(&self) -> Option<String> {
        self.scope.as_ref()?.requirement.clone()
    }

    /// Stands for the assets and cells that the policy and its guards let through.
    pub fn scope_hash(&self) -> String {
        let id = self.scope.as_ref().map(|scope| scope.id.clone());
        self.digest_with_guards(id.unwrap_or_default())
    }

    /// The imports that the guest can call.
    pub fn imports(&self) -> &[String] {
        &self.guest.imports
    }

    pub fn report(&self) -> Value {
        let mut report = json!({
            "name": self.description.name,
            "version": self.description.version,
            "sha256": self.sha256,
            "source": self.source,
        });
        if !self.guards.is_empty() {
            report["guards"] = self.guards.iter().map(Guard::report).collect();
        }
        if let Some(cause) = self.guard_error() {
            report["guard_error"] = cause.into();
        }
        report
    }
}
