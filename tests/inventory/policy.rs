//! Saved rows obey the policy in force, and every request passes the gate.

use super::*;

/// All that the tools say of `acme`, in every format that is text.
fn everything(home: &Home) -> Text {
    let mut said = vec![run(home, &["list"]).to_string()];
    said.extend(
        ["query", "findings", "changes"].map(|verb| run(home, &[verb, "acme"]).to_string()),
    );
    for format in ["html", "md", "csv", "jsonl"] {
        said.push(
            home.run(&["inventory", "report", "acme", "--format", format])
                .exits(0)
                .stdout
                .0,
        );
    }
    Text(said.concat())
}

#[test]
fn a_narrower_scope_hides_saved_rows_until_it_widens_again() {
    let (world, home) = collected(small_world());
    world.set([small_world(), vec![site("secret.example.com", "192.0.2.2")]].concat());
    run(&home, &["collect", "acme"]);
    let mut server = home.serve();
    let mut total = |more| {
        server
            .call("inventory_query", merged(json!({"name": "acme"}), more))
            .ok()["summary"]["total"]
            .clone()
    };
    assert_eq!(total(json!({})), 5);

    home.replace(CONFIG, "[policy.settings]\nscope.networks = ['192.0.2.1']");
    assert_eq!(total(json!({})), 2);
    assert_eq!(
        total(json!({"where": r#"host="secret" || protocol="redis""#})),
        0
    );
    assert_eq!(total(json!({"group_by": "ip"})), 2);
    everything(&home)
        .mentions("bars 3 saved")
        .mentions("3389")
        .omits("secret.example")
        .omits("vpn.example")
        .omits("192.0.2.2");

    home.replace(CONFIG, "[policy.settings]");
    assert_eq!(total(json!({})), 5);
}

#[test]
fn a_field_that_is_now_denied_can_be_neither_shown_nor_filtered_nor_counted() {
    let (world, home) = collected(small_world());
    world.set(
        small_world()
            .into_iter()
            .map(|asset| asset.with("title", "Payroll Login"))
            .collect(),
    );
    run(&home, &["collect", "acme"]);
    everything(&home).mentions("Payroll");

    home.replace(CONFIG, "[policy.settings]\ndenied_fields = ['title']");
    let mut server = home.serve();
    for more in [
        json!({"where": r#"title="p""#}),
        json!({"group_by": "title"}),
        json!({"fields": "title"}),
    ] {
        server
            .call("inventory_query", merged(json!({"name": "acme"}), more))
            .fails("policy_denied")
            .mentions("title");
    }
    everything(&home).omits("Payroll").omits("VPN Login");
    Text::of(&run(&home, &["findings", "acme"])["summary"]["not_checked"]).mentions("login-page");

    home.replace(CONFIG, "[policy.settings]\ndenied_fields = ['host']");
    everything(&home)
        .mentions("Payroll")
        .omits("vpn.example.com");
    home.run(&["inventory", "query", "acme", "-g", "target"])
        .exits(1)
        .stderr
        .mentions("bars");
}

#[test]
fn a_new_pattern_redacts_saved_cells_before_any_filter_sees_them() {
    let (_world, home) = collected(vec![
        site("example.com", "192.0.2.1").with("title", "Project Kestrel"),
    ]);
    home.replace(CONFIG, "[policy.settings]\nredact_patterns = ['Kestrel']");
    everything(&home).mentions("Project").omits("Kestrel");
    assert_eq!(
        run(&home, &["query", "acme", r#"title="kes""#])["summary"]["total"],
        0
    );
}

#[test]
fn a_scope_that_bars_the_addresses_is_named_and_is_no_all_clear() {
    let world = World::start(small_world());
    let home = world.home().file(
        CONFIG,
        "[policy.settings]\nscope.domains = ['example.com']\nscope.networks = ['192.0.2.1']",
    );
    let result = run(&home, &["collect", "acme", "example.com", "example.org"]);
    assert_includes(
        &result["summary"],
        json!({"ownership": {"confirmed": 2, "linked": 1}}),
    );
    warnings(&result)
        .mentions("scope bars 1 of the addresses")
        .mentions("within the operator's scope");
    let findings = run(&home, &["findings", "acme"]);
    assert_eq!(column(&findings, "check"), ["remote-desktop", "login-page"]);
    Text::of(&findings["summary"]["not_checked"]).mentions("database");
}

#[test]
fn batches_fit_the_query_length_that_the_scope_leaves() {
    let world = World::start(
        (0..60)
            .map(|n| service(&super::world::address(n), 22, "ssh"))
            .collect(),
    );
    let scope =
        "[policy.settings]\nscope.networks = ['192.0.2.0/24', '198.51.100.0/24', '203.0.113.0/24']";
    let home = world
        .home()
        .file(CONFIG, scope)
        .env("FOFA_MAX_QUERY_LENGTH", 300);
    let targets: Vec<_> = (0..60).map(super::world::address).collect();
    assert_eq!(
        run(&home, &["collect", "acme", &targets.join(",")])["summary"]["assets"],
        60
    );
}

#[test]
fn each_request_is_a_call_of_the_policy_under_the_topic_and_in_the_audit() {
    let world = World::start(small_world());
    let config = "[audit]\nenabled = true\n[topics.default]\n\
                  [topics.searching]\nallow = ['fofa:*']\n[topics.reading]\nallow = ['inventory:*']";
    let home = world.home().file(CONFIG, config);
    let arguments = json!({"name": "acme", "targets": "example.com", "request_id": "r1"});
    home.serve()
        .call("inventory_collect", arguments.clone())
        .ok();
    let audit = home.run(&["audit", "--json"]).exits(0).stdout;
    audit.mentions("inventory_collect");
    assert_eq!(
        audit.0.matches("fofa_search_next").count(),
        world.searches()
    );
    assert_eq!(audit.0.matches("\"r1\"").count(), world.searches() + 1);

    let (home, requests) = (home.env("FOFA_TOPIC", "searching"), world.fofa.count());
    let mut server = home.serve_without_handshake();
    Text::of(&server.initialize("2025-06-18")).omits("inventory");
    Text::of(&json!(server.tool_names())).omits("inventory");
    server
        .call("inventory_query", json!({"name": "acme"}))
        .fails("policy_denied");
    home.run(&["inventory", "remove", "acme"])
        .exits(1)
        .stderr
        .mentions("topic");

    let mut server = home.env("FOFA_TOPIC", "reading").serve();
    server.call("inventory_query", json!({"name": "acme"})).ok();
    server
        .call("inventory_collect", arguments)
        .fails("policy_denied")
        .mentions("fofa:fofa_search_next");
    assert_eq!(world.fofa.count(), requests);
}

fn with_guard(settings: Value) -> String {
    policy_config(json!({"guards": [guard(settings)]}))
}

#[test]
fn a_collect_saves_only_what_the_guards_leave() {
    let world = World::start(small_world());
    let home = world
        .home()
        .file(CONFIG, with_guard(json!({"drop_text": "redis"})));
    assert_eq!(
        run(&home, &["collect", "acme", "example.com"])["summary"]["assets"],
        3
    );
    home.replace(CONFIG, "[policy]");
    assert_eq!(run(&home, &["query", "acme"])["summary"]["total"], 3);
}

#[test]
fn a_new_guard_drops_masks_and_bars_what_was_saved() {
    let (_world, home) = collected(small_world());
    run(&home, &["collect", "acme"]);
    home.replace(
        CONFIG,
        with_guard(json!({"drop_text": "redis", "mask_column": "title", "needed_field": "port"})),
    );
    everything(&home)
        .mentions("bars 1 saved")
        .mentions("3389")
        .omits("6379")
        .omits("VPN Login");
    assert_eq!(
        run(&home, &["query", "acme", r#"title="VPN""#])["summary"]["total"],
        0
    );

    home.replace(CONFIG, with_guard(json!({"barred_field": "title"})));
    everything(&home).mentions("6379").omits("VPN Login");
    home.run(&["inventory", "query", "acme", "-g", "title"])
        .exits(1)
        .stderr
        .mentions("bars");

    home.replace(CONFIG, with_guard(json!({"on_request": "disclose"})));
    home.run(&["inventory", "query", "acme"])
        .exits(1)
        .stderr
        .mentions("Kind::Saved");
}

#[test]
fn only_rows_that_were_fetched_under_a_requirement_are_shown_under_it() {
    let (_world, home) = collected(small_world());
    home.replace(CONFIG, "[policy.settings]\nrequire = 'protocol!=\"redis\"'");
    let unchecked = run(&home, &["query", "acme"]);
    assert_eq!(unchecked["summary"]["total"], 0);
    warnings(&unchecked)
        .mentions("bars 4 saved")
        .mentions("collect");

    assert_eq!(run(&home, &["collect", "acme"])["summary"]["assets"], 3);
    everything(&home).mentions("3389").omits("6379");
    home.replace(
        CONFIG,
        "[policy.settings]\nrequire = 'protocol!=\"redis\"'\nredact = false",
    );
    assert_eq!(run(&home, &["query", "acme"])["summary"]["total"], 3);

    home.replace("cwd/rows.csv", "host,port\nwww.example.com,6379\n");
    home.run(&["inventory", "import", "other", "rows.csv"])
        .exits(1)
        .stderr
        .mentions("require");
}

#[test]
fn a_check_that_needs_a_masked_cell_is_not_called_clean() {
    let (_world, home) = collected(small_world());
    for (column, check) in [("title", "login-page"), ("ip", "remote-desktop")] {
        home.replace(CONFIG, with_guard(json!({"mask_column": column})));
        // Once as it was saved, and once collected under the guard.
        for _ in 0..2 {
            let findings = run(&home, &["findings", "acme"]);
            Text::of(&findings["summary"]["clean"]).omits(check);
            Text::of(&findings["summary"]["not_checked"])
                .mentions(check)
                .mentions("a guard masks");
            warnings(&run(&home, &["collect", "acme"]))
                .mentions(&format!("masks cells of `{column}`"));
        }
    }
}

#[test]
fn a_guard_that_has_judged_the_rows_needs_its_fields_no_more() {
    let guards = json!([merged(
        guard(json!({"drop_text": "Windows"})),
        json!({"fields": ["os"]})
    )]);
    let world = World::start(vec![
        site("www.example.com", "192.0.2.1"),
        site("www.example.net", "192.0.2.2").with("os", "Windows"),
    ]);
    let home = world
        .home()
        .file(CONFIG, policy_config(json!({"guards": guards})));
    let collected = run(&home, &["collect", "acme", "example.com", "example.net"]);
    warnings(&collected).mentions("no asset that the guards let through");
    let scope = json!({"scope": {"domains": ["example.com"]}});
    home.replace(
        CONFIG,
        policy_config(json!({"guards": guards, "settings": scope})),
    );
    assert_eq!(column(&run(&home, &["query", "acme"]), "ip"), ["192.0.2.1"]);
}
