//! What an export may spend on its next page, and what its pages have cost.

use std::sync::Arc;

use fofa_base::{Cause, ErrorKind, Failure, within};
use fofa_quota::{Demand, Estimate, Features, Price};

use super::BulkSearch;
use crate::accounts::Account;
use crate::allowance::Allowance;
use crate::demand;
use crate::dispatch::{Delivered, Meter};
use crate::outgoing::Outgoing;
use crate::paging::Position;
use crate::session::Session;

/// What pages have cost, whether or not their rows could be used.
#[derive(Default)]
pub struct Spent {
    /// The requests that FOFA answered, or may have worked on. Its refusals are free.
    pub requests: u64,
    pub fpoints: u64,
    /// The requests that brought no readable reply.
    pub unanswered: u64,
}

impl Spent {
    /// A failure has no `cost`, so its message says what was spent on the way to it.
    pub fn added_to(&self, mut failure: Failure) -> Failure {
        if self.requests > 0 {
            failure.message += &format!(
                " No row was saved. The cost was {} request(s), {} F-points.",
                self.requests, self.fpoints
            );
        }
        failure
    }
}

/// The rows that can be paid for, from one position on.
pub(super) struct Funds {
    demand: Demand,
    estimate: Estimate,
    /// No page of this job has shown yet that such a search is free.
    is_untried: bool,
}

impl Funds {
    /// The most rows that the next page should have. FOFA may charge unannounced, so a page that is the
    /// first of its kind has no more than the budget could pay for, or else one row.
    pub(super) fn rows(&self) -> u64 {
        let rows = self.payable_rows().min(self.estimate.saved_rows_left);
        if self.is_untried {
            return rows.min(self.estimate.fpoints_left.max(1));
        }
        rows
    }

    fn fpoints(&self) -> u64 {
        self.estimate.fpoints_left.min(self.estimate.balance)
    }

    fn payable_rows(&self) -> u64 {
        self.estimate
            .price
            .free_rows()
            .saturating_add(self.fpoints())
    }

    fn refusal(&self) -> Failure {
        let allowance = match self.estimate.price {
            Price::PerRow => {
                "FOFA has charged for this search, or it is above the account's plan, so \
                              the allowance may cover no row"
                    .to_owned()
            }
            Price::FreeUpTo(rows) => format!("The account's allowance covers {rows} rows"),
        };
        let message = format!(
            "The next page cannot be paid for. {allowance}. The F-point budget \
             (FOFA_MAX_ESTIMATED_FPOINTS) and balance cover {} more, at a point a row.",
            self.fpoints()
        );
        ErrorKind::PolicyDenied
            .because(message)
            .caused_by(Cause::FpointBudget)
    }
}

/// A page that failed.
pub(super) struct PageFailure {
    pub(super) failure: Failure,
    pub(super) may_pass_smaller: bool,
}

impl From<Failure> for PageFailure {
    fn from(failure: Failure) -> Self {
        Self {
            failure,
            may_pass_smaller: false,
        }
    }
}

pub(super) struct Spending {
    pub(super) session: Arc<Session>,
    pub(super) allowance: Allowance,
    pub(super) spent: Spent,
    /// An earlier run of this export was charged.
    was_charged: bool,
    /// The features of the searches whose rows came free on this account.
    free: Features,
    /// The accounts that have refused a page, for their quota or their key.
    exhausted_accounts: Vec<String>,
}

impl Spending {
    pub(super) fn new(session: Arc<Session>, allowance: Allowance, was_charged: bool) -> Self {
        Self {
            session,
            allowance,
            spent: Spent::default(),
            was_charged,
            free: Features::new(),
            exhausted_accounts: Vec::new(),
        }
    }

    pub(super) async fn funds(
        &self,
        search: &BulkSearch<'_>,
        position: &Position,
    ) -> Result<Funds, Failure> {
        // One row, so that the size, which is yet to be chosen, plays no part.
        let request = position.resized(1).request(search.search.clone()).request;
        let mut demand = demand::of_page(&request, position.rows_before);
        let is_untried = self.allowance.balance() > 0 && !self.free.is_superset(&demand.features);
        // Only a page can tell whether FOFA charges for such a search, so the budget must cover it.
        let may_be_charged = is_untried
            && (self.was_charged
                || (position.rows_before == 0
                    && search.is_above_plan(self.allowance.vip_level).await?));
        demand.is_above_plan = Some(may_be_charged);
        let mut estimate = self.estimate(&demand).await?;
        // Without a new reading, the last one serves.
        if estimate.is_stale
            && self
                .session
                .refresh_allowance(self.account()?)
                .await
                .is_ok()
        {
            estimate = self.estimate(&demand).await?;
        }
        Ok(Funds {
            demand,
            estimate,
            is_untried,
        })
    }

    fn account(&self) -> Result<&Account, Failure> {
        let mut accounts = self.session.fofa.accounts.iter();
        accounts
            .find(|account| account.label() == self.allowance.account)
            .ok_or_else(|| ErrorKind::Configuration.because("The job's account is not configured."))
    }

    async fn estimate(&self, demand: &Demand) -> Result<Estimate, Failure> {
        let Session { fofa, wallet, .. } = &*self.session;
        Ok(fofa
            .quota
            .estimate(wallet, &self.account()?.id, demand)
            .await)
    }

    /// Sends a request for a page that has up to `rows`, and books its cost however it ends.
    pub(super) async fn fetch(
        &mut self,
        outgoing: &Outgoing,
        rows: u64,
        funds: &Funds,
    ) -> Result<Delivered, PageFailure> {
        if rows > funds.payable_rows() {
            let fpoints = rows - funds.estimate.price.free_rows();
            funds.estimate.check_calendar_budgets(fpoints)?;
            return Err(funds.refusal().into());
        }
        let session = self.session.clone();
        let demand = Demand {
            rows,
            features: demand::of(&outgoing.request).features,
            ..funds.demand.clone()
        };
        let mut meter = Meter::new(demand.clone(), None);
        // The request counts from now, since an interruption may end it at any moment.
        self.spent.requests += 1;
        self.spent.unanswered += 1;
        let settings = &session.fofa.settings;
        let failure =
            match within(settings.call_timeout, session.deliver(outgoing, &mut meter)).await {
                Ok(delivered) => {
                    let fpoints = delivered.reply.consumed_fpoints;
                    self.spent.unanswered -= 1;
                    self.spent.fpoints = self.spent.fpoints.saturating_add(fpoints);
                    if delivered.reply.rows > 0 && fpoints == 0 {
                        self.free.extend(demand.features);
                    }
                    return Ok(delivered);
                }
                Err(failure) => failure,
            };

        let may_be_served = meter.is_sent() && failure.rejection.is_none();
        if !may_be_served {
            self.spent.requests -= 1;
            self.spent.unanswered -= 1;
        }
        if failure.kind == ErrorKind::PolicyDenied && !meter.is_sent() {
            // Another process may have spent part of what this page was sized for.
            let now = Funds {
                estimate: self.estimate(&demand).await?,
                demand,
                is_untried: false,
            };
            return Err(PageFailure {
                failure,
                may_pass_smaller: (1..rows.min(funds.rows())).contains(&now.rows()),
            });
        }
        let is_too_large = failure.kind == ErrorKind::ResponseTooLarge;
        let is_too_slow = matches!(
            failure.kind,
            ErrorKind::Network | ErrorKind::OutOfTime | ErrorKind::RemoteApi
        );
        if !may_be_served && !is_too_slow {
            return Err(failure.into());
        }
        // Account info is free. It shows whether FOFA is there at all, and what the page cost.
        let fresh = session
            .allowance(|label| label == self.allowance.account)
            .await;
        let may_pass_smaller = is_too_large || (is_too_slow && fresh.is_ok());
        if let Some(fresh) = fresh.ok().filter(|fresh| fresh.is_known) {
            // Others may spend from the same balance, so no more is booked than the page can cost.
            let most = rows.saturating_mul(u64::from(settings.max_retries) + 1);
            if may_be_served && self.allowance.fpoints.is_some() {
                let fpoints = funds
                    .estimate
                    .balance
                    .saturating_sub(fresh.balance())
                    .min(most);
                self.spent.fpoints = self.spent.fpoints.saturating_add(fpoints);
            }
            self.allowance = fresh;
        }
        Err(PageFailure {
            failure,
            may_pass_smaller,
        })
    }

    /// Moves to an account that has not refused yet. It returns false if there is none.
    pub(super) async fn change_account(&mut self) -> bool {
        self.exhausted_accounts.push(self.allowance.account.clone());
        let is_fresh = |label: &str| !self.exhausted_accounts.iter().any(|other| other == label);
        let Ok(allowance) = self.session.allowance(is_fresh).await else {
            return false;
        };
        self.allowance = allowance;
        self.free.clear();
        true
    }
}
