//! Pages for another provider, such as the inventory's. It attaches an order to a call of the
//! policy's search, so each page passes the gate, and takes the page out of the order afterwards.

use fofa_base::{Answer, Call, ErrorKind, Failure};
use serde_json::{Map, Value};
use tokio::sync::Mutex;

use super::{Bulk, BulkPage, BulkSearch, Place, Spent};
use crate::FofaProvider;

/// One order serves every page of a collect, so what is learnt of sizes and accounts carries over.
#[derive(Default)]
pub struct PageOrder(Mutex<State>);

#[derive(Default)]
struct State {
    bulk: Option<Bulk>,
    wanted: Option<(Place, bool)>,
    page: Option<BulkPage>,
}

impl PageOrder {
    /// Says which page the next call is to fetch. An optional one is left out if the account's plan
    /// lacks its search.
    pub async fn ask(&self, place: Place, is_optional: bool) {
        self.0.lock().await.wanted = Some((place, is_optional));
    }

    pub async fn take_page(&self) -> Option<BulkPage> {
        self.0.lock().await.page.take()
    }

    /// What all the pages have cost, those that failed included.
    pub async fn spent(&self) -> Spent {
        let mut state = self.0.lock().await;
        state
            .bulk
            .as_mut()
            .map(Bulk::take_spent)
            .unwrap_or_default()
    }

    pub(crate) async fn fill(
        &self,
        fofa: &FofaProvider,
        call: &Call,
        arguments: &Map<String, Value>,
    ) -> Result<Answer, Failure> {
        let State { bulk, wanted, page } = &mut *self.0.lock().await;
        let (place, is_optional) = wanted.take().ok_or_else(Failure::cancelled)?;
        let search = BulkSearch::prepare(fofa, arguments).await?;
        let bulk = match bulk {
            Some(bulk) => bulk,
            None => {
                let cursor = place
                    .position
                    .as_ref()
                    .and_then(|position| position.cursor.as_ref());
                let account = cursor.map(|cursor| cursor.account.as_str());
                bulk.insert(fofa.bulk(call.principal(), account, false).await?)
            }
        };
        let may_be_left_out = is_optional && place.position.is_none();
        let vip_level = bulk.spending.allowance.vip_level;
        if may_be_left_out && vip_level.is_some() && search.is_above_plan(vip_level).await? {
            return Ok(Answer::default());
        }

        let fpoints_before = bulk.spending.spent.fpoints;
        let fetched = bulk.page(&search, &place).await;
        call.note(|trace| {
            trace.query = Some(fofa_base::text::fingerprint(&search.search.query));
            trace.rows = fetched
                .as_ref()
                .ok()
                .map(|page| page.fetched + page.discarded);
            trace.account = Some(bulk.account().to_owned());
            trace.fpoints = bulk.spending.spent.fpoints - fpoints_before;
        });
        let is_refused = |failure: &Failure| {
            failure.rejection.is_some()
                && matches!(
                    failure.kind,
                    ErrorKind::PermissionDenied | ErrorKind::InvalidField
                )
        };
        if !(may_be_left_out && fetched.as_ref().is_err_and(is_refused)) {
            *page = Some(fetched?);
        }
        Ok(Answer::default())
    }
}
