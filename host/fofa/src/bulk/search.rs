//! One query of an export, and the policy's part in it.

use fofa_base::{ErrorKind, Failure};
use fofa_sandbox::{Policy, PolicyCall, Prepared, Request, Search};
use serde_json::{Map, Value};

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

    /// The search's fields, less those that were added for guards.
    pub fn asked_fields(&self) -> &[String] {
        self.call.asked_fields().unwrap_or(&self.search.fields)
    }

    /// The columns of each page, if the policy tells them before the first.
    pub async fn columns(&self) -> Result<Option<Vec<String>>, Failure> {
        self.call.columns().await
    }

    /// The policy lists the levels whose plan includes the search, unless every plan does.
    pub(super) async fn is_above_plan(&self, vip_level: Option<i64>) -> Result<bool, Failure> {
        let request = Request::Search(self.search.clone());
        self.policy.is_above_plan(&request, vip_level).await
    }
}
