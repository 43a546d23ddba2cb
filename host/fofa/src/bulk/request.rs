//! One page of a job, asked for in plain data.

use fofa_base::{ErrorKind, Failure, Principal};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Bulk, BulkPage, BulkSearch, PageCursor, Spent};
use crate::{FofaProvider, Position};

#[derive(Clone, Debug)]
pub struct PageRequest {
    /// The arguments of the policy's search.
    pub arguments: Map<String, Value>,
    pub cursor: PageCursor,
    pub need: Need,
}

/// When a search is made, and when it is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Need {
    #[default]
    Required,
    /// It is left out if the account's plan is known to lack it, or FOFA says so.
    UnlessAbovePlan,
    /// It is also left out if FOFA does not tell the plan, since it could then cost points.
    IfInPlan,
}

/// Serves every page of a job, so that what is learnt of sizes and accounts carries over.
#[derive(Default)]
pub struct Pager {
    /// There is none until FOFA has told the allowance.
    bulk: Option<Bulk>,
    /// An earlier run of the same job cost points.
    was_charged: bool,
    /// The last page's query, as it was sent.
    pub query: Option<String>,
}

impl Pager {
    pub fn new(was_charged: bool) -> Self {
        Self {
            was_charged,
            ..Self::default()
        }
    }

    /// Asks FOFA for the allowance, unless that is done. The first page does so by itself.
    pub async fn connect(
        &mut self,
        fofa: &FofaProvider,
        principal: &Principal,
        position: Option<&Position>,
    ) -> Result<(), Failure> {
        self.bulk(fofa, principal, position).await.map(drop)
    }

    async fn bulk(
        &mut self,
        fofa: &FofaProvider,
        principal: &Principal,
        position: Option<&Position>,
    ) -> Result<&mut Bulk, Failure> {
        let cursor = position.and_then(|position| position.cursor.as_ref());
        let account = cursor.map(|cursor| cursor.account.as_str());
        Ok(match &mut self.bulk {
            Some(bulk) => bulk,
            none => none.insert(fofa.bulk(principal, account, self.was_charged).await?),
        })
    }

    /// The account that the next page is asked of.
    pub fn account(&self) -> Option<&str> {
        self.bulk.as_ref().map(Bulk::account)
    }

    /// The rows that the account's allowance covers, once FOFA has told it.
    pub fn free_rows(&self) -> Option<u64> {
        let allowance = &self.bulk.as_ref()?.spending.allowance;
        allowance.is_known.then(|| allowance.free_rows(0))
    }

    /// The cost since the last call, also of a page that failed or was given up.
    pub fn take_spent(&mut self) -> Spent {
        self.bulk.as_mut().map(Bulk::take_spent).unwrap_or_default()
    }

    /// What the user should know of how the pages were fetched.
    pub fn warnings(&self) -> Vec<&'static str> {
        self.bulk.iter().flat_map(Bulk::warnings).collect()
    }
}

impl PageRequest {
    /// Fetches the page through the policy. There is none if the search is left out.
    pub async fn execute(
        &self,
        fofa: &FofaProvider,
        principal: &Principal,
        pager: &mut Pager,
    ) -> Result<Option<BulkPage>, Failure> {
        pager.query = None;
        let search = BulkSearch::prepare(fofa, &self.arguments).await?;
        pager.query = Some(search.search.query.clone());
        let position = self.cursor.position.as_ref();
        let bulk = pager.bulk(fofa, principal, position).await?;

        let may_be_left_out = self.need != Need::Required && position.is_none();
        let vip_level = bulk.spending.allowance.vip_level;
        let can_tell = vip_level.is_some() || self.need == Need::IfInPlan;
        if may_be_left_out && can_tell && search.is_above_plan(vip_level).await? {
            return Ok(None);
        }
        match bulk.page(&search, &self.cursor).await {
            Err(failure) if may_be_left_out && is_refused_for_plan(&failure) => Ok(None),
            fetched => fetched.map(Some),
        }
    }
}

fn is_refused_for_plan(failure: &Failure) -> bool {
    failure.rejection.is_some()
        && matches!(
            failure.kind,
            ErrorKind::PermissionDenied | ErrorKind::InvalidField
        )
}
