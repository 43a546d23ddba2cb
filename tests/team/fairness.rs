//! One client cannot harm the rest. `scripts/bench/team_flood.py` measures the same under load.

use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn free_calls_are_limited_for_each_client_and_stop_filling_the_audit() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).file(CONFIG, format!("http.free_calls_per_minute = 5\n{TOPICS}"));
    let team = Team::start(&home);
    let [a, b, c] = three_clients(&home, &team);
    let check = |client: &Client| client.call("fofa_check_query", json!({"query": QUERY}));
    let allowed = (0..40).filter(|_| check(&a).is_ok()).count();
    assert!((5..20).contains(&allowed), "{allowed}");
    assert!(records(&home, &["--client", "a"]).len() <= allowed + 2);
    check(&b).ok();
    for n in 0..10 {
        b.search(distinct(n)).ok();
    }
    let account = || c.call("fofa_account_info", json!({}));
    account();
    account().fails("rate_limit").mentions("free calls");
}

#[test]
fn a_client_with_no_budget_left_fills_only_its_share_of_the_audit() {
    let config = "audit.keep_content = true\nhttp.audit_mib_per_day = 1\ntopics.web.budget.daily.requests = 0\n[topics.red]";
    let home = Home::new(&Fofa::with_assets(3)).file(CONFIG, config);
    let team = Team::start(&home);
    let [a, _, c] = three_clients(&home, &team);
    let large = json!({"query": format!("title=\"{}\"", "x ".repeat(50_000))});
    for _ in 0..100 {
        a.search(large.clone());
    }
    a.search(large)
        .fails("rate_limit")
        .mentions("share of the audit");
    assert!(json!(records(&home, &["--client", "a"])).to_string().len() < 3 << 19);
    c.search(json!({})).ok();
}

#[test]
fn only_its_maker_or_an_admin_replaces_or_deletes_a_thing() {
    let home = demo_home("plans.memory.expose = true");
    let team = Team::start(&home);
    let [a, b, _] = three_clients(&home, &team);
    let admin = team.client(&add(&home, "root", "--topic web --admin"));
    collect(&a);
    let replacing = json!({"name": "acme", "targets": "www.example.com", "replace": true});
    b.call("inventory_collect", replacing.clone())
        .fails("policy_denied")
        .mentions("a's");
    assert!(
        !b.call("inventory_collect", json!({"name": "acme", "limit": 1}))
            .is_ok()
    );
    b.call("inventory_collect", json!({"name": "acme"})).ok();

    let [as_a, as_b, as_admin] = [&a, &b, &admin].map(|client| analyst(&team, &client.token));
    as_a.run(&["inventory", "mark", "acme", "port=443", "--not-ours"])
        .exits(0);
    as_b.run(&["inventory", "unmark", "acme", "1"])
        .exits(1)
        .stderr
        .mentions("maker or an admin");
    as_a.run(&["inventory", "unmark", "acme", "1"]).exits(0);
    as_b.run(&["inventory", "remove", "acme"])
        .exits(1)
        .stderr
        .mentions("maker or an admin");
    a.call("inventory_collect", replacing).ok();
    as_admin.run(&["inventory", "remove", "acme"]).exits(0);

    for remover in [&a, &admin] {
        let note =
            json!({"id": a.call("memory_store", json!({"content": "kestrel"})).ok()["data"]["id"]});
        assert!(!b.call("memory_forget", note.clone()).is_ok());
        b.call("memory_recall", note.clone()).ok();
        remover.call("memory_forget", note).ok();
    }
}

#[test]
fn a_clients_files_have_a_share_of_the_disk_and_can_be_listed_deleted_and_expire() {
    let home = demo_home("http.files_mib = 1");
    let team = Team::start(&home);
    let [a, b, _] = three_clients(&home, &team);
    a.call(
        "inventory_collect",
        json!({"name": "acme", "targets": "example.com"}),
    )
    .ok();
    let report = |client: &Client| {
        client.call(
            "inventory_report",
            json!({"name": "acme", "format": "jsonl"}),
        )
    };
    let made = Vec::from_iter(
        (0..33)
            .map(|_| report(&a))
            .take_while(Outcome::is_ok)
            .map(Outcome::ok),
    );
    assert!((1..8).contains(&made.len()));
    report(&a).fails("storage_error").mentions("share");
    report(&b).ok();

    let name = made[0]["path"].as_str().unwrap();
    a.http("GET /").send().body.mentions(name);
    b.http("GET /").send().body.omits(name);
    b.http(&format!("DELETE {}", file_of(&made[0])))
        .send()
        .is(404);
    a.http(&format!("DELETE {}", file_of(&made[0])))
        .send()
        .is(204);
    let last = report(&a).ok();

    let mut folders = vec![home.path("data/topics")];
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|it| it == "jsonl") {
                let long_ago = SystemTime::now() - Duration::from_secs(8 * 24 * 3600);
                std::fs::File::open(path)
                    .unwrap()
                    .set_modified(long_ago)
                    .unwrap();
            }
        }
    }
    a.http(&format!("GET {}", file_of(&last))).send().is(404);
    report(&a).ok();
}

#[test]
fn a_file_from_before_a_new_guard_is_withdrawn() {
    let home = Home::new(&Fofa::with_assets(3));
    let team = Team::start(&home);
    let client = team.client(&add(&home, "a", ""));
    let export = || {
        client
            .call("fofa_export", json!({"query": QUERY, "file": "a.csv"}))
            .ok()
    };
    let download = format!("GET {}", file_of(&export()));
    client
        .http(&download)
        .send()
        .is(200)
        .body
        .mentions(&host_name(0));
    home.replace(
        CONFIG,
        policy_config(json!({"guards": [guard(json!({"drop": [0]}))]})),
    );
    client
        .http(&download)
        .send()
        .is(410)
        .body
        .mentions("withdrawn");
    client.http("GET /").send().body.omits("a.csv");
    export();
    client
        .http(&download)
        .send()
        .is(200)
        .body
        .omits(&host_name(0));
}

#[test]
fn a_removed_clients_files_are_not_its_namesakes() {
    let home = Home::new(&Fofa::with_assets(3));
    let team = Team::start(&home);
    let first = team.client(&add(&home, "a", ""));
    let exported = first.call("fofa_export", json!({"query": QUERY})).ok();
    home.run(&["clients", "remove", "a"]).exits(0);
    let second = team.client(&add(&home, "a", ""));
    second
        .http(&format!("GET {}", file_of(&exported)))
        .send()
        .is(404);
}
