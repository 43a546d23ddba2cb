//! What an earlier release stored.

use super::*;

/// The token whose digest `fixtures/team-v1/clients.sql` has for web-1. It was never issued.
fn fixture_token() -> String {
    format!("fofa_mcp_{}", "0".repeat(64))
}

fn restore(home: &Home, fixture: &str, database: &str) {
    let sql = std::fs::read_to_string(format!("{}/fixtures/{fixture}", env!("CARGO_MANIFEST_DIR")))
        .unwrap();
    // The fixture's spending is of the day on which it was made.
    let today = &humantime::format_rfc3339(std::time::SystemTime::now()).to_string()[..10];
    let path = home.path(format!("data/{database}.sqlite3"));
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let sql = sql.replace("'2026-12-29',", &format!("'{today}',"));
    fofa_store::run_script(&path, &sql).unwrap();
}

#[test]
fn clients_the_ledger_and_the_audit_of_the_first_team_release_open_whole() {
    let home = Home::new(&Fofa::with_assets(3))
        .file(CONFIG, format!("audit.retention_days = 0\n{TOPICS}"));
    for database in ["clients", "ledger", "audit"] {
        restore(&home, &format!("team-v1/{database}.sql"), database);
    }
    let team = Team::start(&home);
    assert_includes(
        &team.client(&fixture_token()).search(json!({})).ok()["budget"],
        json!({"requests_used": 2, "results_seen": 8}),
    );
    let listed = home
        .run(&["clients", "list", "--json"])
        .exits(0)
        .stdout
        .json();
    assert_includes(
        &listed[0],
        json!({"name": "oidc:leaver", "state": "revoked"}),
    );
    let rows = records(&home, &["--client", "web-1"])
        .into_iter()
        .map(|record| record["rows"].clone());
    assert_eq!(Vec::from_iter(rows), [5, 3]);
}

#[test]
fn an_audit_of_schema_1_gains_the_new_columns_and_keeps_its_records() {
    let home = Home::new(&Fofa::with_assets(3)).file(CONFIG, "audit.retention_days = 0");
    restore(&home, "databases-v1/audit.sql", "audit");
    let team = Team::start(&home);
    team.client(&add(&home, "a", "")).search(json!({})).ok();
    let all = records(&home, &[]);
    assert_includes(&all[0], json!({"id": 1, "client": null, "rows": null}));
    assert_includes(all.last().unwrap(), json!({"client": "a", "rows": 3}));
}

#[test]
fn an_audit_of_schema_3_and_a_store_of_schema_2_keep_queries_files_and_makers() {
    let home = demo_home("audit.retention_days = 0\nplans.memory.expose = true");
    restore(&home, "team-v2/audit.sql", "audit");
    let store = format!(
        "topics/{}/plans/memory",
        fofa_gate::config::topic_slug("web")
    );
    restore(&home, "team-v2/store.sql", &store);
    let found = records(&home, &["--search", "vpn.example.com"]);
    assert_includes(
        &found[0],
        json!({"client": "a", "file": "vpn.csv", "cached": false}),
    );
    let team = Team::start(&home);
    let [a, b, _] = three_clients(&home, &team);
    let note = json!({"id": b.call("memory_search", json!({"query": "kestrel"})).ok()["data"]["notes"][0]["id"]});
    assert!(!b.call("memory_forget", note.clone()).is_ok());
    a.call("memory_forget", note).ok();
}
