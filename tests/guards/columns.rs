//! A guard sees the columns that it needs, and the caller gets only those that it asked for.

use super::*;
use crate::released_guests::released;

/// A config with the hostile guard, and these further keys in its section.
fn section(settings: Value, keys: Value) -> String {
    policy_config(json!({"guards": [merged(guard(settings), keys)]}))
}

fn needing(field: &str, text: &str) -> String {
    section(json!({"drop_text": text}), json!({"fields": [field]}))
}

/// A FOFA with three assets, whose second has a long title that ends in `secret`.
fn long_titles() -> Fofa {
    Fofa::start(|request| {
        let reply = assets(request, 3).to_string();
        Reply::raw(reply.replace("title 1", &format!("{} secret", "x".repeat(50_000))))
    })
}

#[test]
fn the_caller_gets_only_its_own_columns_in_each_format_and_from_the_cache() {
    let fofa = Fofa::with_assets(3);
    let mut server = guarded(&fofa, json!({"drop_text": "h1."})).serve();
    let named = json!([{"title": "title 0"}, {"title": "title 2"}]);
    let raw = json!([["title 0"], ["title 2"]]);
    for (format, rows) in [("standard", &named), ("compact", &named), ("raw", &raw)] {
        let result = server.search(json!({"fields": "title", "format": format}));
        assert_includes(&result.ok(), json!({"data": rows, "fields": ["title"]}));
    }
    assert_eq!(fofa.each("fields"), ["title,host,ip,port"]);
}

#[test]
fn a_guard_sees_its_own_fields_and_is_not_asked_about_them() {
    let chain = json!([
        merged(
            guard(json!({"drop_text": "body 1", "barred_field": "body"})),
            json!({"fields": ["Body"]}),
        ),
        guard(json!({"on_result": "disclose"})),
    ]);
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa)
        .file(CONFIG, policy_config(json!({"guards": chain})))
        .env("FOFA_MAX_PAGE_SIZE", 1000)
        .serve();
    let result = server.search(json!({"fields": "os", "size": 1000})).ok();
    assert_eq!(result["data"], json!([{"os": "os 0"}, {"os": "os 2"}]));
    Text::of(&result)
        .mentions("lowered to 500")
        .mentions("h2.example.com")
        .omits("body");
    assert_eq!(fofa.last().param("size"), "500");
    server
        .search(json!({"fields": "body"}))
        .fails("policy_denied");
}

#[test]
fn clipping_hides_nothing_from_a_guard_under_any_policy() {
    let entry = merged(
        guard(json!({"drop_text": "secret"})),
        json!({"fields": ["title"]}),
    );
    for policy in [json!({}), json!({"path": "old.wasm"})] {
        let config = policy_config(merged(policy, json!({"guards": [entry]})));
        let home = Home::new(&long_titles())
            .file("old.wasm", released("d4fe627", "policy"))
            .file(CONFIG, config)
            .env("FOFA_MAX_RESULT_BYTES", 5000);
        let result = home
            .serve()
            .search(json!({"fields": "host,ip,port,title"}))
            .ok();
        assert_eq!(result["summary"]["clipped"], 1);
        assert_eq!(hosts(&result), [0, 2].map(host_name));
    }
}

#[test]
fn one_guards_mask_does_not_blind_the_next_and_covers_the_copies_of_a_column() {
    let chain = [json!({"mask_column": "host"}), json!({"drop_text": "h1."})];
    let mut server = Home::new(&Fofa::with_assets(2))
        .file(CONFIG, guards(&chain))
        .serve();
    assert_eq!(
        server.search(json!({"fields": "host,os"})).ok()["data"],
        json!([{"host": MASK, "os": "os 0"}])
    );
    assert_eq!(
        server.search(json!({"fields": "url,link,os"})).ok()["data"],
        json!([{"url": MASK, "link": MASK, "os": "os 0"}])
    );
}

#[test]
fn a_column_that_the_policy_will_not_give_fails_each_route_at_no_cost() {
    let fofa = Fofa::with_assets(3);
    for (denied, field) in [("host", "title"), ("cert", "cert.sn"), ("os", "titel")] {
        let config = json!({
            "settings": {"denied_fields": [denied]},
            "guards": [merged(guard(json!({})), json!({"fields": [field]}))],
        });
        let mut server = Home::new(&fofa).file(CONFIG, policy_config(config)).serve();
        for (tool, arguments) in [
            ("fofa_search", json!({"query": QUERY, "fields": "ip"})),
            ("fofa_export", json!({"query": QUERY, "fields": "ip"})),
            (
                "inventory_collect",
                json!({"name": "acme", "targets": "192.0.2.0/24"}),
            ),
        ] {
            server
                .call(tool, arguments)
                .fails("configuration_error")
                .mentions("`hostile-guard`")
                .mentions(field);
        }
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_field_above_the_plan_is_blamed_on_the_guard() {
    let fofa = Fofa::always(Reply::error("[820001] No permission for the field cname"));
    let mut server = Home::new(&fofa).file(CONFIG, needing("cname", "x")).serve();
    for tool in ["fofa_search", "fofa_export"] {
        server
            .call(tool, json!({"query": QUERY}))
            .fails("invalid_field")
            .mentions("`hostile-guard` needs `cname`")
            .omits("out of `fields`");
    }
}

#[test]
fn a_policy_that_cannot_add_columns_serves_only_searches_that_have_them() {
    for release in ["7873d03", "d4fe627"] {
        let fofa = Fofa::with_assets(2);
        let config = json!({"path": "old.wasm", "guards": [guard(json!({"drop_text": "h1."}))]});
        let mut server = Home::new(&fofa)
            .file("old.wasm", released(release, "policy"))
            .file(CONFIG, policy_config(config))
            .serve();
        server
            .search(json!({"fields": "ip,port"}))
            .fails("policy_denied")
            .mentions("`hostile-guard` needs `host`");
        assert_eq!(fofa.count(), 0);
        // This fetches the host, but does not show it.
        server
            .search(json!({"fields": "url"}))
            .fails("policy_denied")
            .mentions("`hostile-guard`");
        assert_eq!(hosts(&server.search(json!({})).ok()), [host_name(0)]);
    }
}

#[test]
fn counts_and_lookups_need_the_allow_of_every_guard() {
    let allowing = |allow| merged(guard(json!({})), json!({"allow": allow}));
    let config = json!({
        "policy": {"guards": [allowing(json!(["stats"]))]},
        "topics": {"default": {}, "interns": {"guards": [allowing(json!(["lookup"]))]}},
    });
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).file(CONFIG, toml::to_string(&config).unwrap());
    let mut server = home.serve();
    let mut intern = home.env("FOFA_TOPIC", "interns").serve();
    for server in [&mut server, &mut intern] {
        server
            .call("fofa_host", json!({"host": "192.0.2.10"}))
            .fails("policy_denied")
            .mentions(r#"allow = ["stats", "lookup"]"#)
            .mentions("[[policy.guards]]");
    }
    intern
        .call("fofa_stats", json!({"query": QUERY}))
        .fails("policy_denied")
        .mentions("[[topics.interns.guards]]");
    assert_eq!(fofa.count(), 0);
    server.call("fofa_stats", json!({"query": QUERY})).ok();
}

#[test]
fn an_export_resumes_under_the_guards_that_saw_its_rows_and_no_others() {
    let home = guarded(&Fofa::with_assets(6), json!({"drop_text": "h3."}));
    let export = |more: &str| {
        let line = format!("export {QUERY} -f os -o a.csv --page-size 2 {more}");
        home.run(&Vec::from_iter(line.split(' ')))
    };
    export("--limit 2").exits(0);
    export("--resume --limit 4").exits(0);
    home.replace(CONFIG, guards(&[json!({"drop_text": "h0."})]));
    export("--resume --limit 9")
        .exits(2)
        .stderr
        .mentions("guard was added or changed");
    home.replace(CONFIG, "[policy]");
    export("--resume --limit 9").exits(0);
    let file = std::fs::read_to_string(home.path("cwd/a.csv")).unwrap();
    let rows: Vec<_> = file.lines().skip(1).collect();
    assert_eq!(rows, ["os 0", "os 1", "os 2", "os 4", "os 5"]);
}

#[test]
fn a_file_that_lacks_a_guards_column_is_not_imported() {
    let home = guarded(&Fofa::with_assets(0), json!({}))
        .file("cwd/a.csv", "ip,port,title\n192.0.2.1,443,VPN\n");
    home.run(&["inventory", "import", "acme", "a.csv"])
        .exits(1)
        .stderr
        .mentions("`hostile-guard` needs `host`");
}

#[test]
fn saved_rows_are_shown_only_once_a_guard_has_seen_its_columns_of_them() {
    let home = Home::new(&Fofa::with_assets(3)).file(CONFIG, "[policy]");
    let run = |verb: &[&str]| {
        let args = [&["inventory"], verb, &["--json"]].concat();
        home.run(&args).exits(0).stdout.json()
    };
    run(&["collect", "acme", "example.com"]);
    home.replace(CONFIG, needing("jarm", "jarm 1"));
    let unseen = run(&["query", "acme"]);
    assert_eq!(unseen["summary"]["total"], 0);
    Text::of(&unseen["warnings"]).mentions("`hostile-guard` needs `jarm`");

    run(&["collect", "acme"]);
    // This changes the policy, but not what it lets through.
    let neutral = "[policy.settings]\ndefault_fields = ['ip']\n";
    home.replace(CONFIG, needing("jarm", "jarm 1") + neutral);
    let seen = run(&["query", "acme"]);
    assert_eq!(seen["summary"]["total"], 2);
    Text::of(&seen).omits("h1.").omits("jarm 0");
}

#[test]
fn a_guard_sees_a_saved_column_that_another_guard_bars() {
    let chain = [json!({"barred_field": "host"}), json!({"drop_text": "vpn"})];
    let rows = "host,ip,port\nvpn.example.com,192.0.2.1,443\nwww.example.com,192.0.2.2,443\n";
    let home = Home::new(&Fofa::with_assets(0))
        .file(CONFIG, guards(&chain))
        .file("cwd/a.csv", rows);
    home.run(&["inventory", "import", "acme", "a.csv"]).exits(0);
    home.run(&["inventory", "query", "acme", "--json"])
        .exits(0)
        .stdout
        .mentions("192.0.2.2")
        .omits("192.0.2.1")
        .omits("www");
}

#[test]
fn a_row_that_was_saved_with_its_address_masked_does_not_pass_a_new_guard() {
    let home = guarded(&Fofa::with_assets(2), json!({"mask_column": "ip"}));
    let query = || home.run(&["inventory", "query", "acme", "--json"]).exits(0);
    home.run(&["inventory", "collect", "acme", "example.com"])
        .exits(0);
    query().stdout.mentions("h1.example");
    home.replace(CONFIG, guards(&[json!({"drop_text": "192.0.2.1"})]));
    query().stdout.omits("h1.example").mentions("bars 2 saved");
}

#[test]
fn a_collect_keeps_the_rows_whose_host_is_masked_and_calls_no_check_clean() {
    let home = guarded(&Fofa::with_assets(2), json!({"mask_column": "host"}));
    let collect = ["inventory", "collect", "acme", "example.com", "--json"];
    let collected = home.run(&collect).exits(0).stdout;
    collected
        .mentions("A guard masks cells of `host`")
        .omits("h1.example");
    assert_ne!(collected.json()["summary"]["assets"], 0);
    let findings = home.run(&["inventory", "findings", "acme", "--json"]);
    assert_eq!(findings.stdout.json()["summary"]["clean"], json!([]));
}
