//! One query of an export, and the policy's part in it.

use fofa_base::{ErrorKind, Failure, output};
use fofa_sandbox::{Output, Policy, PolicyCall, Prepared, Request, Search};
use serde_json::{Map, Value, json};

use super::{BULK_TOOL, MAX_BULK_PAGE_SIZE};
use crate::FofaProvider;

/// A query that the policy has passed.
pub struct BulkSearch<'a> {
    policy: &'a Policy,
    pub(super) call: PolicyCall<'a>,
    pub search: Search,
}

impl<'a> BulkSearch<'a> {
    pub async fn prepare(
        provider: &'a FofaProvider,
        arguments: &Map<String, Value>,
    ) -> Result<Self, Failure> {
        let call = provider.policy.call(BULK_TOOL, arguments);
        let call = call.for_a_file(MAX_BULK_PAGE_SIZE);
        match call.prepare().await? {
            Prepared::Fetch(Request::Search(search)) => Ok(Self {
                policy: &provider.policy,
                call,
                search,
            }),
            _ => Err(ErrorKind::PolicyDenied.because(format!(
                "The policy's {BULK_TOOL} makes no search of this, so there is nothing to export."
            ))),
        }
    }

    pub async fn columns(&self) -> Result<Vec<String>, Failure> {
        match self.call.columns().await? {
            Some(columns) => Ok(columns),
            None => Ok(self.dry_run().await?.columns),
        }
    }

    /// Passes rows that FOFA did not just send through the policy, as if it had. Each has a cell for
    /// each of the search's fields.
    pub async fn shape_rows(&self, rows: Vec<Vec<&str>>) -> Result<Output, Failure> {
        let results = match self.search.fields.len() {
            1 => json!(rows.concat()),
            _ => json!(rows),
        };
        let reply = json!({"error": false, "size": rows.len(), "results": results}).to_string();
        let sent = Request::Search(self.search.clone());
        self.call
            .shape(&sent, &output::without_keys(&reply).into_owned())
            .await
    }

    /// The policy lists the levels whose plan includes the search, unless every plan does.
    pub(super) async fn is_above_plan(&self, vip_level: Option<i64>) -> Result<bool, Failure> {
        let request = Request::Search(self.search.clone());
        self.policy.is_above_plan(&request, vip_level).await
    }

    /// Shows what the policy makes of the search, at no cost.
    async fn dry_run(&self) -> Result<Output, Failure> {
        self.shape_rows(Vec::new()).await
    }
}
