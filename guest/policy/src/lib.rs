//! The default policy: which tools exist, what they ask of FOFA, and what the caller gets to see.
//!
//! Every call runs in a fresh instance. So tables are constants, and [`shape`] reads the call
//! again, since it can remember nothing from [`prepare`].

mod advice;
mod arguments;
mod denied;
mod fields;
pub mod guarded;
mod manifest;
pub mod offline;
mod output;
mod query;
mod reference;
mod refusal;
mod reply;
mod scope;
mod settings;
mod spelling;
mod subscription;
mod tools;
pub mod wit;

pub use advice::advise;
pub use manifest::describe;

use fofa_arguments::Arguments;
use manifest::Job;
use output::Output;
use settings::Settings;
use tools::{account, check, host, search::SearchCall, stats::StatsCall};
use wit::{Call, Limits, Refusal, Request, Shaped, Step};

/// Checks a call, and says what to ask of FOFA, or answers it.
pub fn prepare(call: &Call, limits: &Limits) -> Result<Step, Refusal> {
    let (job, arguments, settings) = read(call)?;
    Ok(Step::Fetch(match job {
        Job::Search(style) => {
            Request::Search(SearchCall::read(style, &arguments, &settings, limits)?.request())
        }
        Job::Stats => Request::Stats(StatsCall::read(&arguments, &settings, limits)?.request()),
        Job::Host => Request::Lookup(host::request(&arguments, &settings)?),
        Job::Account => Request::Account,
        Job::Check => return check::answer(&arguments, &settings, limits).map(Step::Answer),
    }))
}

/// Makes the call's result from FOFA's `reply` to `sent`.
pub fn shape(call: &Call, limits: &Limits, sent: &Request, reply: &str) -> Result<Shaped, Refusal> {
    let (job, arguments, settings) = read(call)?;
    let output = Output::new(&settings, limits.max_result_bytes)?;
    match (job, sent) {
        (Job::Search(style), Request::Search(sent)) => {
            let search = SearchCall::read(style, &arguments, &settings, limits)?;
            Ok(search.shape(sent, reply, output, &[])?.0)
        }
        (Job::Stats, Request::Stats(_)) => {
            StatsCall::read(&arguments, &settings, limits)?.shape(reply, output)
        }
        (Job::Host, Request::Lookup(sent)) => host::shape(sent, reply, &settings, output),
        (Job::Account, Request::Account) => account::shape(reply, output),
        _ => Err(Refusal::schema("it answers another kind of request")),
    }
}

fn read(call: &Call) -> Result<(Job, Arguments, Settings), Refusal> {
    let tool = manifest::tool(&call.tool)?;
    Ok((
        tool.job,
        arguments::parse(&call.arguments, tool.parameters)?,
        Settings::read(&call.settings)?,
    ))
}
