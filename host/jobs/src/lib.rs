//! Long jobs that page through FOFA, such as an export or a collect.
//!
//! - A [`Job`] says which page it wants next, and saves each one with a checkpoint. Resuming is
//!   running a job that was opened from its checkpoint.
//! - A [`PageSource`] fetches pages. [`FofaPages`] is the real one, and can have the gate check and
//!   record each page as a call of its own.
//! - [`Control`] says when to stop early: on Ctrl-C, or before an MCP client gives up.
//! - [`run`] is the loop that joins them. It ends with a [`Stop`], which says why the job stopped and
//!   how to go on.
//!
//! ```ignore
//! let control = Control::new(&call.caller, fofa.job_timeout());
//! let mut pages = FofaPages::new(fofa, name, call, &control).audited_by(gate);
//! let outcome = fofa_jobs::run(&mut job, &mut pages, &control, call).await;
//! summary.extend(outcome.stop.summary(outcome.stop.advice(MyJob::KIND)));
//! ```

mod control;
mod pending;
mod runner;
mod source;
mod stop;
#[cfg(test)]
mod tests;

pub use control::Control;
pub use runner::{Job, Next, Outcome, run};
pub use source::{FofaPages, PageSource};
pub use stop::{Kind, Stop};
