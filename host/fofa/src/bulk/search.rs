//! One query of an export, and the policy's part in it.

use fofa_base::{ErrorKind, Failure};
use fofa_sandbox::{Output, PolicyCall, Prepared, Request, Search};
use serde_json::{Map, Value};

use super::{BULK_TOOL, MAX_BULK_PAGE_SIZE};
use crate::FofaProvider;

/// Shaping this shows what the policy makes of a search, at no cost.
const EMPTY_REPLY: &str = r#"{"error":false,"size":0,"results":[]}"#;

/// A query that the policy has passed.
pub struct BulkSearch<'a> {
    pub(super) call: PolicyCall<'a>,
    pub search: Search,
}

impl<'a> BulkSearch<'a> {
    pub async fn prepare(
        provider: &'a FofaProvider,
        arguments: &Map<String, Value>,
    ) -> Result<Self, Failure> {
        let call = provider
            .policy
            .call(BULK_TOOL, arguments)
            .for_a_file(MAX_BULK_PAGE_SIZE);
        match call.prepare().await? {
            Prepared::Fetch(Request::Search(search)) => Ok(Self { call, search }),
            _ => Err(ErrorKind::PolicyDenied.because(format!(
                "The policy's {BULK_TOOL} makes no search of this, so there is nothing to export."
            ))),
        }
    }

    pub async fn columns(&self) -> Result<Vec<String>, Failure> {
        Ok(self.dry_run().await?.columns)
    }

    /// The policy lists the levels whose plan includes the search, unless every plan does.
    pub(super) async fn is_above_plan(&self, vip_level: Option<i64>) -> Result<bool, Failure> {
        let details = self.dry_run().await?.details;
        let levels = details.get("vip_levels").and_then(Value::as_array);
        Ok(levels.is_some_and(|levels| !levels.contains(&vip_level.into())))
    }

    async fn dry_run(&self) -> Result<Output, Failure> {
        let sent = Request::Search(self.search.clone());
        self.call.shape(&sent, &EMPTY_REPLY.to_owned()).await
    }
}
