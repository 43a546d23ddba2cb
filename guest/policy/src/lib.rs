//! The default policy: which tools exist, what they ask of FOFA, and what the caller gets to see.
//!
//! Every call runs in a fresh instance. So tables are constants, and [`shape`] reads the call
//! again, since it can remember nothing from [`prepare`].

mod advice;
mod arguments;
mod fields;
mod manifest;
mod plan;
mod query;
mod refusal;
mod reply;
mod spelling;
mod tools;
pub mod wit;

pub use advice::advise;
pub use manifest::describe;

use arguments::Arguments;
use manifest::Job;
use tools::{account, host, search::SearchCall, stats::StatsCall};
use wit::{Call, Limits, Refusal, Request, Shaped, Step};

/// Checks a call, and says what to ask of FOFA.
pub fn prepare(call: &Call, limits: &Limits) -> Result<Step, Refusal> {
    let (job, arguments) = read(call)?;
    Ok(Step::Fetch(match job {
        Job::Search(style) => {
            Request::Search(SearchCall::read(style, &arguments, limits)?.request())
        }
        Job::Stats => Request::Stats(StatsCall::read(&arguments, limits)?.request()),
        Job::Host => Request::Lookup(host::request(&arguments)?),
        Job::Account => Request::Account,
    }))
}

/// Makes the call's result from FOFA's `reply` to `sent`.
pub fn shape(call: &Call, limits: &Limits, sent: &Request, reply: &str) -> Result<Shaped, Refusal> {
    let (job, arguments) = read(call)?;
    match (job, sent) {
        (Job::Search(style), Request::Search(sent)) => {
            SearchCall::read(style, &arguments, limits)?.shape(sent, reply)
        }
        (Job::Stats, Request::Stats(_)) => StatsCall::read(&arguments, limits)?.shape(reply),
        (Job::Host, Request::Lookup(sent)) => host::shape(sent, reply),
        (Job::Account, Request::Account) => account::shape(reply),
        _ => Err(Refusal::schema("it answers another kind of request")),
    }
}

fn read(call: &Call) -> Result<(Job, Arguments), Refusal> {
    let tool = manifest::tool(&call.tool)?;
    Ok((
        tool.job,
        Arguments::parse(&call.arguments, tool.parameters)?,
    ))
}
