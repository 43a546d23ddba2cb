//! The audit answers who searched for what, and what left.

use sha2::{Digest, Sha256};

use super::*;

fn column(records: &[Value], key: &str) -> Vec<Value> {
    records.iter().map(|record| record[key].clone()).collect()
}

#[test]
fn who_searched_for_this_host_last_week_and_which_files_left() {
    let home = demo_home("");
    let mut team = Team::start(&home);
    let [a, b, c] = three_clients(&home, &team);
    let query = r#"host="vpn.example.com""#;
    a.search(json!({"query": query, "fields": format!("{}ip", " ".repeat(110_000))}));
    b.call("fofa_host", json!({"host": "vpn.example.com"})).ok();
    c.search(json!({"query": r#"host="www.example.com""#})).ok();
    collect(&b);
    let exported = a
        .call("fofa_export", json!({"query": query, "file": "vpn.csv"}))
        .ok();
    let file = a
        .http(&format!("GET {}", file_of(&exported)))
        .send()
        .is(200)
        .body
        .0;

    let mut who = column(
        &records(&home, &["--search", "VPN.example.com", "--since", "7d"]),
        "client",
    );
    who.dedup();
    assert_eq!(who, ["a", "b", "a"]);
    assert!(records(&home, &["--search", "vpn.example.com", "--until", "1d"]).is_empty());
    let collected = records(&home, &["--method", "inventory_collect"]);
    assert_includes(
        &collected[0],
        json!({"query": "vpn.example.com", "inventory": "acme"}),
    );

    let digest = hex::encode(Sha256::digest(&file));
    let left = records(&home, &["--search", &digest]);
    assert_eq!(column(&left, "method"), ["fofa_export", "download"]);
    for record in left {
        assert_includes(
            &record,
            json!({"client": "a", "file": "vpn.csv", "file_bytes": file.len()}),
        );
    }
    home.run(&["audit", "--client", "a"])
        .exits(0)
        .stdout
        .mentions(query)
        .mentions("vpn.csv");
    team.process.signal("TERM");
    team.process.finish().stderr.omits("vpn.example.com");
}

#[test]
fn a_record_has_the_query_as_sent_less_secrets_and_says_cached_or_why_not() {
    let home = Home::new(&Fofa::with_assets(3))
        .env("FOFA_CACHE_TTL_SEC", 3600)
        .file(CONFIG, "policy.settings.scope.domains = ['example.com']");
    let team = Team::start(&home);
    let client = team.client(&add(&home, "a", ""));
    for _ in 0..2 {
        client.search(json!({"query": r#"title="login""#})).ok();
    }
    client
        .call("fofa_host", json!({"host": "example.org"}))
        .fails("policy_denied");
    client.search(json!({"query": "body=\"password=hunter2hunter2\" \u{1b}[2J"}));
    let all = records(&home, &["--client", "a"]);
    assert_eq!(
        all[0]["query"],
        r#"(title="login") && (domain=="example.com")"#
    );
    assert_eq!(column(&all[..2], "cached"), [false, true]);
    assert_includes(
        &all[2],
        json!({"query": "example.org", "outcome": "denied"}),
    );
    Text::of(&all[2]["reason"]).mentions("scope");
    home.run(&["audit"])
        .stdout
        .mentions("password=")
        .omits("hunter2")
        .omits("\u{1b}");
}

#[test]
fn sign_ins_refused_tokens_and_changes_of_the_rules_are_recorded() {
    let home = Home::new(&Fofa::with_assets(3));
    let mut team = Team::start(&home);
    let token = add(&home, "a", "");
    team.request("POST /sign-in")
        .form(&[("token", &token)])
        .send()
        .is(303);
    for n in 0..30 {
        team.request("GET /mcp")
            .bearer(&format!("guess-{n}"))
            .send()
            .is(401);
    }
    for config in [
        policy_config(json!({"guards": [guard(json!({}))]})),
        "x = ".to_owned(),
    ] {
        home.replace(CONFIG, config);
        team.client(&token).search(json!({})).ok();
    }
    team.process.signal("TERM");
    team.process.finish().exits(0);
    home.replace(CONFIG, "");

    assert_eq!(
        column(&records(&home, &["--method", "sign_in"]), "client"),
        ["a"]
    );
    let refused = records(&home, &["--method", "refused_token"]);
    assert_eq!(refused.len(), 2);
    Text::of(&refused[1]["reason"])
        .mentions("29 more")
        .mentions("127.0.0.1")
        .omits("guess");
    let changes = records(&home, &["--plan", "config"]);
    assert_eq!(column(&changes, "method"), ["start", "reload", "reload"]);
    Text::of(&changes[1]["digest"]).mentions(&digest_of(HOSTILE_GUARD));
    assert_eq!(column(&changes[1..], "outcome"), ["ok", "failed"]);
}

#[test]
fn every_query_of_a_long_export_can_be_found_even_while_the_config_has_a_typo() {
    let home = Home::new(&Fofa::with_assets(1));
    let team = Team::start(&home);
    let name = |n| format!("number-{n:04}.{}.example.com", "a".repeat(50));
    let list = String::from_iter((0..300).map(|n| name(n) + "\n"));
    let remote = analyst(&team, &add(&home, "a", "")).file("cwd/targets.txt", list);
    remote
        .run(&["export", "--targets", "targets.txt", "-o", "-"])
        .exits(0);
    home.replace(CONFIG, "x = ");
    for n in [0, 299] {
        assert_eq!(
            records(&home, &["--search", &name(n), "--method", "fofa_export"]).len(),
            1
        );
    }
    home.run(&["backup", "a.tar.gz"])
        .exits(0)
        .stderr
        .mentions("left out");
}
