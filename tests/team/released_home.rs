//! A home folder in which version 0.2.0 has stored every format that it has. `backup.tar.gz` is what
//! `fofa-mcp backup` wrote, and `unfinished.tar.gz` has what a backup leaves out.

use std::fs::{self, File};

use flate2::read::GzDecoder;

use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/home-0.2.0");

const QUERY: &str = r#"domain="example.com""#;

fn unpacked(fofa: &Fofa) -> Home {
    let home = Home::new(fofa);
    for name in ["backup.tar.gz", "unfinished.tar.gz"] {
        let packed = GzDecoder::new(File::open(format!("{FIXTURES}/{name}")).unwrap());
        tar::Archive::new(packed).unpack(home.path("")).unwrap();
    }
    home
}

#[track_caller]
fn json_of(home: &Home, command: &str) -> Value {
    let args = Vec::from_iter(command.split(' ').chain(["--json"]));
    home.run(&args).exits(0).stdout.json()
}

#[test]
fn every_format_of_version_0_2_0_opens_whole() {
    let home = unpacked(&Fofa::with_assets(5));
    inventories_open(&home);
    the_export_resumes(&home);
    the_servers_records_open(&home);
    makers_are_kept(&home);
}

fn inventories_open(home: &Home) {
    let listed = json_of(home, "inventory list");
    assert_includes(
        &listed["data"][0],
        json!({"name": "acme", "assets": 5, "complete": true, "problem": ""}),
    );
    let owned = json_of(
        home,
        "inventory query acme host=h1. -f host,owner,first_seen",
    );
    assert_eq!(
        owned["data"],
        json!([{"host": "h1.example.com", "owner": "Web", "first_seen": "2026-12-31"}])
    );
    let history = json_of(home, "inventory history acme");
    assert_eq!(history["data"][0]["assets"], 5);
    // The job has the targets, and the logbook what has been told.
    home.run(&["inventory", "watch", "acme"])
        .exits(0)
        .stdout
        .omits("now watching");

    assert_includes(
        &listed["data"][1],
        json!({"name": "unfinished", "assets": 2, "complete": false}),
    );
    let finished = json_of(home, "inventory collect unfinished --limit 100");
    assert_includes(&finished["summary"], json!({"assets": 5, "complete": true}));
    Text::of(&finished).omits("damaged");

    let feeds = home.run(&["feeds", "list"]).exits(0).stdout;
    feeds.mentions("kev").mentions("2026-12-30");
}

fn the_export_resumes(home: &Home) {
    let flags = ["-f", "host", "--dedupe", "host", "--limit", "9", "--resume"];
    home.run(&[&["export", QUERY, "-o", "a.csv"], &flags[..]].concat())
        .exits(0);
    let saved = fs::read_to_string(home.path("cwd/a.csv")).unwrap();
    assert_eq!(
        Vec::from_iter(saved.lines().skip(1)),
        Vec::from_iter((0..5).map(host_name))
    );
}

fn the_servers_records_open(home: &Home) {
    assert_includes(
        &json_of(home, "clients list")[0],
        json!({"name": "a", "topic": "web", "state": "active"}),
    );
    let recorded = records(home, &["--client", "a", "--search", "ours.csv"]);
    assert_includes(&recorded[0], json!({"method": "fofa_export", "rows": 5}));
    // Under a budget, a ledger that cannot be read refuses every call.
    home.run(&["search", QUERY]).exits(0);
}

/// The name `a` keeps what it has made when it gets a new token.
fn makers_are_kept(home: &Home) {
    home.run(&["clients", "revoke", "a"]).exits(0);
    let team = Team::start(home);
    let [maker, other, _] = three_clients(home, &team);
    let found = other.call("memory_search", json!({"query": "kestrel"}));
    let note = json!({"id": found.ok()["data"]["notes"][0]["id"]});
    let change = json!({"name": "acme", "targets": "example.org", "add": true});
    for (tool, arguments) in [("memory_forget", note), ("inventory_collect", change)] {
        let refused = other.call(tool, arguments.clone());
        Text::of(&refused.0).mentions("an admin");
        maker.call(tool, arguments).ok();
    }
}
