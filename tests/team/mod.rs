//! One key for many: the ledger that processes share, and `serve --http`. The scripts that `.ci/run`
//! starts add the official clients, a real OIDC provider, a browser and a soak.

mod access;
mod admin;
mod budgets;
mod guards;
mod http;
mod isolation;
mod ledger;
mod serving;
mod stored;
mod truncated;

use crate::support::*;
use http::{Client, Team};

const TOPICS: &str = "[topics.web]\n[topics.red]\n";

/// Makes a client, and gives its token.
#[track_caller]
fn add(home: &Home, name: &str, flags: &str) -> String {
    let args = ["clients", "add", name]
        .into_iter()
        .chain(flags.split_whitespace());
    let token = home.run(&Vec::from_iter(args)).exits(0).stdout.0;
    token.strip_suffix('\n').unwrap().to_owned()
}

fn records(home: &Home, flags: &[&str]) -> Vec<Value> {
    let lines = home
        .run(&[&["audit", "--json"], flags].concat())
        .exits(0)
        .stdout
        .0;
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn searches(fofa: &Fofa) -> usize {
    fofa.requests()
        .iter()
        .filter(|request| request.path.starts_with("/search"))
        .count()
}

/// A FOFA whose searches wait until `gate` opens.
fn held_by(gate: &Gate) -> Fofa {
    let gate = gate.clone();
    Fofa::start(move |request| Reply::json(assets(request, 3)).held(&gate))
}
