//! All spending at FOFA: what may be spent, what a request may cost, and what it did cost.
//!
//! - A [`Budget`] limits what one holder may use of each [`Unit`] in one [`Window`]: a session, a
//!   day or a month. [`Budgets`] makes them from the config.
//! - A [`Wallet`] is one principal's budgets, and what its session has used.
//! - The [`Quota`] is what everyone shares: the counts of days and months, and for each account its
//!   [`Allowance`], its requests in flight and what FOFA has charged for. It keeps these in the
//!   ledger, so all processes of a home share them too.
//! - A [`Reservation`] is the right to send one [`Demand`] once.
//!
//! ```ignore
//! let reservation = quota.reserve(&wallet, account, &demand).await?;
//! let reply = send().await?;
//! reservation.settle(Outcome::Answered { rows: reply.rows, fpoints: reply.fpoints }).await;
//! ```
//!
//! A reservation counts the request and its expected F-points at once, so a call that is cancelled or
//! a process that is killed leaves nothing uncounted. This crate sends nothing itself: where it must
//! know more, [`Denied`] tells the caller what to find out.

mod account;
mod allowance;
mod books;
mod budget;
mod config;
mod quota;
mod reservation;
mod spending;
#[cfg(test)]
mod tests;
mod wallet;

pub use account::{Features, Price};
pub use allowance::Allowance;
pub use budget::{Budget, UNLIMITED, Unit, Window};
pub use config::{BudgetSection, Budgets, SessionLimits};
pub use quota::{Estimate, Quota, Reading};
pub use reservation::{Demand, Denied, Outcome, Reservation};
pub use spending::Spending;
pub use wallet::Wallet;
