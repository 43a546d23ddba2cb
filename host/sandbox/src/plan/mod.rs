//! A plan that is a guest.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use crate::config::{Config, PlanSpec};
use crate::failure::{Failure, Kind};
use crate::guests::{self, Description, Source};
use crate::registry::{Slots, ToolDefinition};
use crate::sandbox::{Call, PlanGuest, Refusal, RefusalKind, Sandbox};
use crate::store::PlanStore;

const BUILT_IN: [(&str, &[u8]); 2] = [
    ("memory", include_bytes!("../components/memory.wasm")),
    ("assembly", include_bytes!("../components/assembly.wasm")),
];

pub struct ComponentPlan {
    pub description: Description,
    pub sha256: String,
    guest: Arc<PlanGuest>,
    settings: String,
    store: PlanStore,
    slots: Slots,
}

impl ComponentPlan {
    pub async fn load(
        sandbox: &Sandbox,
        config: &Config,
        name: &str,
        spec: &PlanSpec,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let loaded = async {
            let built_in = match BUILT_IN.iter().find(|(known, _)| *known == name) {
                Some((_, bytes)) => bytes,
                None if spec.guest.path.is_some() => &[][..],
                None => bail!("it needs a path: only memory and assembly are built in"),
            };
            let Source { bytes, sha256 } = Source::read(&spec.guest, built_in)?;
            let guest = match previous.filter(|previous| previous.sha256 == sha256) {
                Some(previous) => previous.guest.clone(),
                None => Arc::new(PlanGuest::link(sandbox.compile(bytes).await?)?),
            };
            let settings = spec.guest.settings_json();
            let description = Description::check(guest.describe(&settings).await, &spec.guest)?;
            let file = config
                .data_folder
                .join("plans")
                .join(format!("{name}.sqlite3"));
            Ok(Self {
                store: PlanStore::new(file, spec.quota_bytes()),
                slots: Slots::default(),
                description,
                sha256,
                guest,
                settings,
            })
        };
        loaded.await.with_context(|| {
            format!(
                "cannot load the plan {name} ({})",
                Source::name(&spec.guest)
            )
        })
    }

    /// Its writes are committed only if its answer is sound.
    pub async fn call(
        &self,
        tool: &ToolDefinition,
        arguments: Map<String, Value>,
    ) -> Result<Value, Failure> {
        let _slot = self.slots.take()?;
        let call = Call {
            tool: tool.name.clone(),
            arguments: json!(arguments).to_string(),
            settings: self.settings.clone(),
        };
        let session = self.store.session(!tool.is_read_only()).await;
        let (answered, session) = self.guest.invoke(&call, session).await.map_err(fault)?;
        let result = answered.map_err(refused).and_then(|json| {
            guests::json::check_size(&json).map_err(fault)?;
            serde_json::from_str(&json).map_err(|_| fault("its answer is not JSON"))
        });
        if let Some(session) = session {
            session.finish(result.is_ok()).await?;
        }
        result
    }
}

fn refused(refusal: Refusal) -> Failure {
    let kind = match refusal.kind {
        RefusalKind::Configuration => Kind::Configuration,
        RefusalKind::InvalidArgument | RefusalKind::InvalidQuery | RefusalKind::InvalidField => {
            Kind::InvalidArgument
        }
        RefusalKind::Denied => Kind::PolicyDenied,
        RefusalKind::NotFound => Kind::NotFound,
        RefusalKind::Storage => Kind::Storage,
        RefusalKind::ResponseSchema => Kind::PolicyFault,
    };
    kind.because(refusal.message)
}

fn fault(cause: impl std::fmt::Display) -> Failure {
    Kind::PolicyFault.because(format!(
        "The plan failed, and stored nothing: {cause}. Tell the operator."
    ))
}
