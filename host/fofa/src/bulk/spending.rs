//! What an export may spend on its next page, and what its pages have cost.

use std::sync::Arc;

use fofa_base::{Cause, ErrorKind, Failure, within};

use super::BulkSearch;
use crate::allowance::Allowance;
use crate::budget::Demand;
use crate::dispatch::Delivered;
use crate::features::{FREE_NUMBERED_ROWS, Features};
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
    free_rows: u64,
    fpoints: u64,
    /// FOFA may charge for every row, whatever the allowance.
    is_priced: bool,
}

impl Funds {
    pub(super) fn rows(&self) -> u64 {
        self.free_rows.saturating_add(self.fpoints)
    }

    fn refusal(&self) -> Failure {
        let allowance = match self.is_priced {
            true => "FOFA has charged for this search, or it is above the account's plan, so the \
                     allowance may cover no row"
                .to_owned(),
            false => format!("The account's allowance covers {} rows", self.free_rows),
        };
        let message = format!(
            "The next page cannot be paid for. {allowance}. The F-point budget \
             (FOFA_MAX_ESTIMATED_FPOINTS) and balance cover {} more, at a point a row.",
            self.fpoints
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
    /// The searches whose rows came free on this account.
    free: Vec<Features>,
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
            free: Vec::new(),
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
        let features = Features::of(&request);
        self.session.budget.catch_up().await;
        self.session.check_allowance(&features, 1).await;
        let is_priced = self.session.budget.is_priced(&features)
            || self.may_be_charged(search, position, &features).await?;
        let free = self.allowance.free_rows(position.rows_before);
        Ok(Funds {
            free_rows: match (is_priced, position.by_cursor) {
                (true, _) => 0,
                (false, true) => free,
                (false, false) => free.min(FREE_NUMBERED_ROWS.saturating_sub(position.rows_before)),
            },
            fpoints: (self.session.budget.left().fpoints).min(self.allowance.balance()),
            is_priced,
        })
    }

    /// Only a page can tell whether FOFA charges for such a search, so the budget must cover it.
    async fn may_be_charged(
        &self,
        search: &BulkSearch<'_>,
        position: &Position,
        features: &Features,
    ) -> Result<bool, Failure> {
        if self.allowance.balance() == 0 || self.is_known_free(features) {
            return Ok(false);
        }
        let is_first_page = position.rows_before == 0;
        Ok(self.was_charged
            || (is_first_page && search.is_above_plan(self.allowance.vip_level).await?))
    }

    fn is_known_free(&self, features: &Features) -> bool {
        self.free.iter().any(|free| free.includes(features))
    }

    /// Sends a request for a page that has up to `rows`, and books its cost however it ends.
    pub(super) async fn fetch(
        &mut self,
        outgoing: &Outgoing,
        rows: u64,
        funds: &Funds,
    ) -> Result<Delivered, PageFailure> {
        if rows > funds.rows() {
            self.session
                .budget
                .check_periods_for(rows - funds.free_rows)?;
            return Err(funds.refusal().into());
        }
        let (session, features) = (self.session.clone(), Features::of(&outgoing.request));
        let reservation = session.budget.reserve(Demand {
            rows,
            is_saved: true,
            fpoints: rows.saturating_sub(funds.free_rows),
            features: features.clone(),
        })?;
        // The request counts from now, since an interruption may end it at any moment.
        self.spent.requests += 1;
        self.spent.unanswered += 1;
        let settings = &session.fofa.settings;
        let failure =
            match within(settings.call_timeout, session.send(outgoing, &reservation)).await {
                Ok(delivered) => {
                    let (rows, fpoints) = (delivered.reply.rows, delivered.reply.consumed_fpoints);
                    self.spent.unanswered -= 1;
                    self.spent.fpoints = self.spent.fpoints.saturating_add(fpoints);
                    self.allowance.spend(rows, fpoints);
                    if rows > 0 && fpoints == 0 && !self.is_known_free(&features) {
                        self.free.push(features);
                    }
                    reservation.close().await;
                    return Ok(delivered);
                }
                Err(failure) => failure,
            };

        let may_be_served = reservation.is_sent() && failure.rejection.is_none();
        if may_be_served {
            self.allowance.spend(rows, 0);
        } else {
            self.spent.requests -= 1;
            self.spent.unanswered -= 1;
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
        let fresh = session.allowance_of(&self.allowance.account).await;
        let may_pass_smaller = is_too_large || (is_too_slow && fresh.is_ok());
        if let Some(fresh) = fresh.ok().filter(|fresh| fresh.is_known) {
            // Others may spend from the same balance, so no more is booked than the page can cost.
            let most = rows.saturating_mul(u64::from(settings.max_retries) + 1);
            let fpoints = self.allowance.charged_until(&fresh).min(most);
            if may_be_served && fpoints > 0 {
                reservation.settle(0, fpoints, &fresh.account);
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
