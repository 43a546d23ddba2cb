//! One key for many: the ledger that processes share, and `serve --http`. The scripts that `.ci/run`
//! starts add the official clients, a real OIDC provider, a browser and a soak.

mod access;
mod audit;
mod budgets;
mod command_line;
mod fairness;
mod guards;
mod http;
mod isolation;
mod ledger;
mod operating;
mod pages;
mod released_home;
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

/// A home for the demo, with the topics web and red.
fn demo_home(config: &str) -> Home {
    Home::new(&Fofa::with_assets(0))
        .flags(&["--demo"])
        .file(CONFIG, format!("{config}\n{TOPICS}"))
}

/// Two clients of the topic web, and one of red.
fn three_clients(home: &Home, team: &Team) -> [Client; 3] {
    [("a", "web"), ("b", "web"), ("c", "red")]
        .map(|(name, topic)| team.client(&add(home, name, &format!("--topic {topic}"))))
}

/// Collects the demo's small inventory `acme`.
#[track_caller]
fn collect(client: &Client) {
    client
        .call(
            "inventory_collect",
            json!({"name": "acme", "targets": "vpn.example.com"}),
        )
        .ok();
}

/// The path of a result's file on the server.
fn file_of(result: &Value) -> String {
    format!(
        "/files/{}",
        result["url"]
            .as_str()
            .unwrap()
            .split_once("/files/")
            .unwrap()
            .1
    )
}

/// An analyst's machine, which has only a token.
fn analyst(team: &Team, token: &str) -> Home {
    Home::new(&Fofa::with_assets(0))
        .unset("FOFA_KEY")
        .env("FOFA_MCP_URL", format!("http://{}", team.address))
        .env("FOFA_MCP_TOKEN", token)
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed() < HANG_GUARD, "it never came to hold");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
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
