//! `fofa-mcp selftest`: tries on the user's own account what the product assumes of FOFA, and FOFA does
//! not document. Every request is an ordinary call, through the gate and the policy.

mod facts;
mod prober;
mod record;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use fofa_base::{files, text};

use super::args::Global;
use super::exit::Exit;
use super::launch::{self, Local};
use super::output;
use facts::{Fact, Verdict};
use prober::{MAX_REQUESTS, MAX_ROWS, Prober};

#[derive(Args)]
pub struct SelftestArgs {
    /// A query with some dozens of matches, within your scope
    #[arg(default_value = r#"domain="example.com""#)]
    query: String,
    /// Save the shapes of FOFA's replies for a bug report, with no key, account, name or address
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

pub async fn run(global: &Global, args: SelftestArgs) -> Result<Exit> {
    let mut config = launch::config(global).await?;
    config.require_key()?;
    // Each answer must be FOFA's own, and each call one request, on the account whose allowance was read.
    config.accounts.keep_first();
    config.settings.fofa.cache_ttl = Duration::ZERO;
    config.settings.fofa.max_retries = 0;
    let local = Local::start_job(config, Some(0)).await?;
    let whose = if global.demo { "the demo's" } else { "your" };
    output::note(&format!(
        "This takes at most {MAX_REQUESTS} requests and {MAX_ROWS} rows of {whose} allowance, and no F-point."
    ));
    let prober = Prober::start(&local).await;
    let verdicts = facts::try_all(&prober, &args.query).await;
    for (fact, verdict) in &verdicts {
        print(fact, verdict)?;
    }
    let exchanges = prober.exchanges();
    let count = |label| {
        verdicts
            .iter()
            .filter(|(_, verdict)| verdict.label() == label)
            .count()
    };
    let [held, differing, untried] = ["held", "differs", "not tried"].map(count);
    output::note(&format!(
        "{held} held, {differing} differ, {untried} not tried, with {} request(s) answered.",
        exchanges.len()
    ));
    if let Some(path) = &args.record {
        files::replace(
            path,
            format!("{:#}\n", record::of(&verdicts, &exchanges)).as_bytes(),
        )?;
        output::note(&format!("written to {}", path.display()));
    } else if differing > 0 {
        output::remark(
            "hint",
            "--record FILE saves the replies' shapes for a bug report",
        );
    }
    if let Some(cause) = prober.stopped_by() {
        output::remark("error", &format!("the self-test stopped early: {cause}"));
    }
    Ok(if differing > 0 || prober.stopped_by().is_some() {
        Exit::Failed
    } else {
        Exit::Success
    })
}

fn print(fact: &Fact, verdict: &Verdict) -> Result<()> {
    output::line(format_args!(
        "{:<10} {:<13} {}",
        verdict.label(),
        fact.name,
        fact.claim
    ))?;
    let more = match verdict {
        Verdict::Held => return Ok(()),
        Verdict::Differs => fact.consequence,
        Verdict::NotTried(why) => why,
    };
    Ok(output::line(format_args!(
        "{:<24} {}",
        "",
        text::one_line(more, output::MAX_REMARK_CHARS)
    ))?)
}
