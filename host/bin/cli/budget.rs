//! `fofa-mcp budget`: what the ledger has counted.

use anyhow::Result;
use fofa_base::table;
use fofa_gate::config::ConfigFile;
use fofa_http::{Listed, Roster};
use fofa_quota::Spending;
use serde_json::{Value, json};

use super::args::Global;
use super::exit::Exit;
use super::outcome::Style;
use super::{launch, output};

pub async fn run(global: &Global, style: Style) -> Result<Exit> {
    let config = launch::config(global).await?;
    let file = ConfigFile::read(&config.file)?;
    let roster = Roster::new(&config, &file);
    let budgets = config.budgets(&file);
    let home = Spending::of_home(&roster.ledger, &budgets).await?;
    let local = Spending::of_local_users(&roster.ledger, &budgets, &config.topic).await?;
    let clients = roster.list(&budgets).await?;
    if style.json {
        let by_period = |spending: &[Spending]| -> Value {
            spending
                .iter()
                .map(|one| (one.window().adjective(), one.json()))
                .collect()
        };
        let mut report = by_period(&home);
        report["topic"] = by_period(&local);
        report["clients"] = json!(Vec::from_iter(clients.iter().map(Listed::json)));
        output::json(&report)?;
    } else {
        let topic = format!("topic {}, locally", config.topic);
        let mut holders = vec![("everyone", &home[..]), (&topic, &local)];
        holders.extend(
            clients
                .iter()
                .map(|listed| (listed.client.name.as_str(), &listed.spending[..])),
        );
        let rows = holders.into_iter().flat_map(|(who, spending)| {
            spending.iter().map(move |one| {
                [
                    who.to_owned(),
                    one.window().adjective().to_owned(),
                    in_words(one),
                    one.renewal(),
                ]
            })
        });
        output::line(table::render(&["who", "budget", "used", "renews"], rows))?;
    }
    if config.settings.fofa.request_gap.is_none() && !budgets.has_calendar_budget(&config.topic) {
        output::remark(
            "note",
            "with pacing off and no budget set, stdio and the command line may go uncounted",
        );
    }
    Ok(Exit::Success)
}

/// As in "3 of 500 requests, 120 rows, 0 F-points".
pub fn in_words(spending: &Spending) -> String {
    let amounts = spending.amounts().map(|(unit, used, limit)| {
        let limit = limit.map_or(String::new(), |limit| format!(" of {limit}"));
        format!("{used}{limit} {}", unit.name())
    });
    Vec::from_iter(amounts).join(", ")
}
