//! Inventories, against the demo and against a scripted FOFA that evaluates its queries.

mod alerts;
mod all_clear;
mod asking;
mod changes;
mod chat;
mod collecting;
mod demo;
mod durability;
mod estimate;
mod feeds;
mod fields;
mod fix_list;
mod gaps;
mod history;
mod hostile;
mod hostile_policy;
mod importing;
mod judging;
mod keeping;
mod marks;
mod model;
mod naming;
mod noise;
mod owners;
mod paging;
mod policy;
mod prompts;
mod recipes;
mod reports;
mod schedule;
mod simulation;
mod software;
mod stored;
mod targets;
mod upgrading;
mod world;

use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;
use world::{Asset, World, service, site};

/// Runs `fofa-mcp inventory … --json`, which must succeed, and gives its result.
#[track_caller]
fn run(home: &Home, args: &[&str]) -> Value {
    let args = [&["inventory"], args, &["--json"]].concat();
    home.run(&args).exits(0).stdout.json()
}

/// One column of a result's rows.
fn column(result: &Value, name: &str) -> Vec<String> {
    let rows = result["data"].as_array().unwrap().iter();
    rows.map(|row| {
        row[name]
            .as_str()
            .map_or(row[name].to_string(), String::from)
    })
    .collect()
}

/// The ids of `acme`'s fix list.
#[track_caller]
fn fix_ids(home: &Home) -> Vec<String> {
    column(&run(home, &["findings", "acme", "--top", "100"]), "id")
}

fn warnings(result: &Value) -> Text {
    Text::of(&result["warnings"])
}

fn seeded(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    })
}

/// Two machines of example.com with a service each, and one of a stranger's.
fn small_world() -> Vec<Asset> {
    vec![
        site("www.example.com", "192.0.2.1").with("title", "Home"),
        site("vpn.example.com", "192.0.2.2").with("title", "VPN Login"),
        service("192.0.2.1", 3389, "rdp"),
        service("192.0.2.2", 6379, "redis"),
        site("www.example.org", "198.51.100.1"),
        service("198.51.100.1", 3306, "mysql"),
    ]
}

/// The site with values in which the checks of certificates and TLS find nothing.
fn with_sound_tls(site: Asset) -> Asset {
    site.with("cert.not_after", "2099-01-01 00:00:00")
        .with("tls.version", "TLS 1.3")
}

/// A home in which `acme` has been collected from example.com.
fn collected(assets: Vec<Asset>) -> (World, Home) {
    let world = World::start(assets);
    let home = world.home();
    run(&home, &["collect", "acme", "example.com"]);
    (world, home)
}
