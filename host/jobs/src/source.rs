//! Where a job's pages come from.

use std::sync::Arc;

use async_trait::async_trait;
use fofa_api::{BULK_TOOL, BulkPage, FofaProvider, PageRequest, Pager, Spent};
use fofa_base::tool::FOFA_PLAN;
use fofa_base::{Call, Failure, Supervisor, text};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::pending::PendingPage;
use crate::{Control, Stop};

#[async_trait]
pub trait PageSource: Send {
    /// Gives the page, and its cost even if it failed. An optional search may have no page.
    async fn fetch(&mut self, request: &PageRequest) -> (Result<Option<BulkPage>, Stop>, Spent);
}

/// Pages from FOFA, through the policy.
pub struct FofaPages<'a> {
    fofa: &'a FofaProvider,
    /// Tells this job from the principal's others, so that none takes another's pending page.
    job_name: String,
    call: &'a Call,
    control: &'a Control,
    gate: Option<&'a dyn Supervisor>,
    pager: Arc<Mutex<Pager>>,
}

impl<'a> FofaPages<'a> {
    /// The pages count as part of `call`, in the audit and the log.
    pub fn new(
        fofa: &'a FofaProvider,
        job_name: String,
        call: &'a Call,
        control: &'a Control,
    ) -> Self {
        Self {
            fofa,
            job_name,
            call,
            control,
            gate: None,
            pager: Arc::default(),
        }
    }

    /// Makes each page a call of the policy's search, which the caller's topic must allow.
    pub fn audited_by(mut self, gate: &'a dyn Supervisor) -> Self {
        self.gate = Some(gate);
        self
    }

    pub fn with_pager(mut self, pager: Pager) -> Self {
        self.pager = Arc::new(pager.into());
        self
    }

    /// What the user should know of how the pages were fetched.
    pub async fn warnings(&self) -> Vec<&'static str> {
        self.pager.lock().await.warnings()
    }

    /// The rows that the account's allowance covers, once FOFA has told it.
    pub async fn free_rows(&self) -> Option<u64> {
        self.pager.lock().await.free_rows()
    }

    /// Fetches a page, and notes it in the trace of `call`.
    async fn fetch_as(
        &mut self,
        call: &Call,
        request: &PageRequest,
    ) -> (Result<Option<BulkPage>, Stop>, Spent) {
        let policy = self.fofa.policy().fingerprint();
        let key = text::sha256(
            json!([
                self.job_name,
                policy,
                request.arguments,
                request.cursor.position
            ])
            .to_string(),
        );
        let mut page = self.start(&key, request);
        let waited = self.control.wait_for_page(&mut page).await;
        if matches!(waited, Err(Stop::TimeLimit)) {
            let pending = PendingPage {
                key,
                since: Instant::now(),
                task: AbortOnDropHandle::new(tokio::spawn(page.in_current_span())),
                pager: std::mem::take(&mut self.pager),
            };
            pending.keep_for(call.principal());
            return (Err(Stop::TimeLimit), Spent::default());
        }
        // An interrupted page still has the pager locked.
        drop(page);
        let fetched = waited.and_then(|page| Ok(page?));
        let mut pager = self.pager.lock().await;
        let spent = pager.take_spent();
        call.note(|trace| {
            let rows = trace.rows.get_or_insert(0);
            if let Ok(Some(page)) = &fetched {
                *rows += page.fetched + page.discarded;
            }
            trace.query = pager.query.as_deref().map(fofa_base::text::fingerprint);
            pager
                .query
                .iter()
                .for_each(|query| trace.add_subject(query));
            trace.is_counted |= spent.requests > 0;
            trace.account = pager.account().map(String::from);
            trace.fpoints = trace.fpoints.saturating_add(spent.fpoints);
        });
        (fetched, spent)
    }

    /// Takes over the page if an earlier call left it pending, and otherwise asks FOFA. The future
    /// borrows nothing, so that it can outlive this call in turn.
    fn start(
        &mut self,
        key: &str,
        request: &PageRequest,
    ) -> BoxFuture<'static, Result<Option<BulkPage>, Failure>> {
        let earlier = PendingPage::take(self.call.principal(), key).map(|pending| {
            self.pager = pending.pager;
            pending.task
        });
        let fofa = self.fofa.clone();
        let principal = self.call.caller.principal.clone();
        let pager = self.pager.clone();
        let request = request.clone();
        async move {
            if let Some(task) = earlier
                && let Ok(page) = task.await
            {
                return page;
            }
            request
                .execute(&fofa, &principal, &mut *pager.lock().await)
                .await
        }
        .boxed()
    }
}

#[async_trait]
impl PageSource for FofaPages<'_> {
    async fn fetch(&mut self, request: &PageRequest) -> (Result<Option<BulkPage>, Stop>, Spent) {
        let Some(gate) = self.gate else {
            return self.fetch_as(self.call, request).await;
        };
        let call = self.call.subcall(FOFA_PLAN, BULK_TOOL);
        let fofa = self.fofa;
        let mut fetched = None;
        let work = async {
            let _slot = fofa.take_slot()?;
            let (page, _) = fetched.insert(self.fetch_as(&call, request).await);
            page.as_ref()
                .map(drop)
                .map_err(|stop| stop.clone().into_failure())
        };
        let supervised = gate
            .supervise(&call, &request.arguments, work.boxed())
            .await;
        fetched.unwrap_or_else(|| {
            let refusal = supervised.err().unwrap_or_else(Failure::cancelled);
            (Err(refusal.into()), Spent::default())
        })
    }
}
