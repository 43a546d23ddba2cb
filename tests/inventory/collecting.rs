use super::world::address;
use super::*;

fn ownership_by_host(home: &Home) -> Vec<String> {
    let result = run(home, &["query", "acme"]);
    let pairs = column(&result, "host")
        .into_iter()
        .zip(column(&result, "ownership"));
    pairs
        .map(|(host, ownership)| format!("{host} {ownership}"))
        .collect()
}

#[test]
fn services_on_our_addresses_are_linked_and_a_strangers_are_left_out() {
    let (_world, home) = collected(small_world());
    assert_eq!(
        ownership_by_host(&home),
        [
            "192.0.2.1:3389 linked",
            "192.0.2.2:6379 linked",
            "https://vpn.example.com confirmed",
            "https://www.example.com confirmed"
        ]
    );
    assert_eq!(
        column(&run(&home, &["query", "acme", "-g", "target"]), "count"),
        ["4"]
    );
}

#[test]
fn five_hundred_addresses_take_at_most_ten_searches_as_targets_or_followed() {
    let machines = (0..500).flat_map(|n| {
        [
            site(&format!("h{n}.example.com"), &address(n)),
            service(&address(n), 22, "ssh"),
        ]
    });
    let world = World::start(machines.collect());
    let list: Vec<_> = (0..500).map(address).collect();
    let home = world.home().file("cwd/list.txt", list.join("\r\n"));
    assert_eq!(
        run(&home, &["collect", "listed", "--targets", "list.txt"])["summary"]["assets"],
        1000
    );
    assert_eq!(world.searches(), 5);

    assert_eq!(
        run(&home, &["collect", "followed", "example.com"])["summary"]["assets"],
        1000
    );
    let for_the_domain = 1;
    assert_eq!(world.searches() - 5 - for_the_domain, 10);
}

#[test]
fn an_address_shared_with_five_thousand_sites_costs_few_rows_and_adds_none() {
    let foreign = (0..5000).map(|n| site(&format!("www.site{n}.test"), "192.0.2.1"));
    let (world, home) = collected(foreign.chain(small_world()).collect());
    assert!(world.rows_served() < 200, "{}", world.rows_served());
    assert_eq!(
        ownership_by_host(&home),
        [
            "192.0.2.1:3389 candidate",
            "192.0.2.2:6379 linked",
            "https://vpn.example.com confirmed",
            "https://www.example.com confirmed"
        ]
    );
    let findings = run(&home, &["findings", "acme", "--severity", "high"]);
    assert_includes(
        &findings["data"][1],
        json!({"check": "remote-desktop", "count": 0, "candidates": 1}),
    );
}

#[test]
fn our_other_names_do_not_make_an_address_shared() {
    let mut assets = small_world();
    assets.extend((0..300).map(|n| site(&format!("h{n}.example.net"), "192.0.2.1")));
    let world = World::start(assets);
    let home = world.home();
    let by_targets = run(&home, &["collect", "a", "example.com", "example.net"]);
    let by_query = run(
        &home,
        &[
            "collect",
            "b",
            "--query",
            r#"domain="example.com" || domain="example.net""#,
        ],
    );
    for result in [by_targets, by_query] {
        assert_eq!(
            result["summary"]["ownership"],
            json!({"confirmed": 302, "linked": 2})
        );
    }
}

#[test]
fn a_host_name_covers_what_lies_below_it_and_no_look_alike() {
    let names = [
        "vpn.example.com",
        "eu.vpn.example.com",
        "myvpn.example.com",
        "vpn.example.com.evil.test",
    ];
    let world = World::start(names.iter().map(|name| site(name, "192.0.2.1")).collect());
    let home = world.home();
    let result = run(
        &home,
        &[
            "collect",
            "acme",
            "https://VPN.example.com/login",
            "gone.example",
            "203.0.113.0/24",
        ],
    );
    assert_includes(
        &result["summary"],
        json!({"assets": 2, "targets_without_assets": 2}),
    );
    warnings(&result).mentions("gone.example");
    let by_target = run(&home, &["query", "acme", "--group-by", "target"]);
    assert_eq!(
        column(&by_target, "target"),
        ["vpn.example.com", "gone.example", "203.0.113.0/24"]
    );
    assert_eq!(column(&by_target, "count"), ["2", "0", "0"]);
}

#[test]
fn certificates_link_icp_numbers_suggest_and_what_the_plan_lacks_is_named_as_skipped() {
    let world = World::start(vec![
        site("www.example.com", "192.0.2.1").with("icp", "京ICP备1号"),
        service("203.0.113.1", 8443, "https").with("cert.domain", "example.com"),
        site("www.example.org", "203.0.113.2").with("icp", "京ICP备1号-2"),
    ]);
    let home = world.home();
    let result = run(
        &home,
        &[
            "collect",
            "acme",
            "example.com",
            "--follow",
            "certificate,icp,icon",
        ],
    );
    assert_includes(&result["summary"]["skipped"][0], json!({"step": "icon"}));
    warnings(&result).mentions("plan");
    assert_eq!(
        ownership_by_host(&home),
        [
            "203.0.113.1:8443 linked",
            "https://www.example.com confirmed",
            "https://www.example.org candidate"
        ]
    );
    // No address was followed, so finding no database means nothing.
    let findings = run(&home, &["findings", "acme"]);
    Text::of(&findings["summary"]["not_checked"]).mentions("database");
    Text::of(&findings["summary"]["clean"]).omits("database");
    home.run(&["inventory", "findings", "acme", "--fail-on", "high"])
        .exits(1)
        .stderr
        .mentions("could not be run");
}

#[test]
fn an_icon_suggests_candidates_but_a_value_that_many_strangers_have_is_not_followed() {
    let home = Home::new(&Fofa::with_assets(0)).flags(&["--demo"]);
    let result = run(
        &home,
        &["collect", "acme", "ci.example.com", "--follow", "icon"],
    );
    assert!(
        result["summary"]["ownership"]["candidate"].as_u64() > Some(0),
        "{result}"
    );

    let common =
        (0..600).map(|n| site(&format!("www.site{n}.test"), "203.0.113.1").with("icp", "x"));
    let world = World::start(
        common
            .chain([site("example.com", "192.0.2.1").with("icp", "x")])
            .collect(),
    );
    let result = run(
        &world.home(),
        &["collect", "acme", "example.com", "--follow", "icp"],
    );
    assert_eq!(
        (&result["summary"]["assets"], world.rows_served()),
        (&json!(1), 101)
    );
    warnings(&result).mentions("600 other sites");
}

#[test]
fn bad_input_is_named_and_spends_nothing() {
    let world = World::start(small_world());
    let home = world.home().file(
        "cwd/list.txt",
        "domain\r\n# ours\r\nexample.com\r\n\r\n192.0.2.300\r\n",
    );
    home.run(&["inventory", "collect", "acme", "--targets", "list.txt"])
        .exits(1)
        .stderr
        .mentions("line 5");
    let mut server = home.serve();
    for (more, kind, named) in [
        (json!({"name": "a\nb"}), "invalid_argument", "`name`"),
        (
            json!({"name": "x".repeat(65)}),
            "invalid_argument",
            "`name`",
        ),
        (json!({"targets": null}), "invalid_argument", "`targets`"),
        (
            json!({"targets": ["example.com", "a b"]}),
            "invalid_argument",
            "item 2",
        ),
        (
            json!({"targets": ["example.com", "0.0.0.0/0"]}),
            "policy_denied",
            "confirm",
        ),
        (json!({"follow": "adress"}), "invalid_argument", "`follow`"),
        (json!({"fields": "titel"}), "invalid_field", "titel"),
        (json!({"limit": 0}), "invalid_argument", "`limit`"),
        (json!({"query": "port=\"80"}), "invalid_query", "quote"),
        (
            json!({"target": "example.com"}),
            "invalid_argument",
            "`target`",
        ),
    ] {
        let arguments = merged(json!({"name": "acme", "targets": "example.com"}), more);
        server
            .call("inventory_collect", arguments)
            .fails(kind)
            .mentions(named);
    }
    assert_eq!(world.fofa.count(), 0);
    assert_eq!(run(&home, &["list"])["data"], json!([]));
}

#[test]
fn a_collect_that_was_cut_off_goes_on_and_pays_for_no_row_twice() {
    let sites = (0..250).map(|n| site(&format!("h{n}.example.com"), "192.0.2.1"));
    let world = World::start(sites.chain([service("192.0.2.1", 22, "ssh")]).collect());
    let home = world.home();
    let first = stored::cut_short(&home, &["collect", "acme", "example.com", "--limit", "100"]);
    assert_includes(
        &first["summary"],
        json!({"assets": 100, "complete": false, "stopped_reason": "limit"}),
    );
    warnings(&run(&home, &["query", "acme"])).mentions("incomplete");

    assert_eq!(
        stored::cut_short(&home, &["collect", "acme"])["summary"]["assets"],
        200
    );
    let last = run(&home, &["collect", "acme"]);
    assert_includes(
        &last["summary"],
        json!({"assets": 251, "complete": true, "resumed": true}),
    );
    assert_eq!(world.rows_served(), 251);
    assert_eq!(column(&run(&home, &["list"]), "snapshots"), ["1"]);
}

#[test]
fn saved_rows_have_a_budget_of_their_own() {
    let world = World::start(
        (0..300)
            .map(|n| site(&format!("h{n}.example.com"), "192.0.2.1"))
            .collect(),
    );
    let arguments = json!({"name": "acme", "targets": "example.com"});
    let mut server = world.home().env("FOFA_MAX_SAVED_ROWS", 120).serve();
    let result = server.call("inventory_collect", arguments.clone()).ok();
    assert_includes(
        &result["summary"],
        json!({"assets": 120, "stopped_reason": "budget"}),
    );
    assert_includes(
        &result["budget"],
        json!({"rows_saved": 120, "results_seen": 0}),
    );
    server
        .call("fofa_export", json!({"query": QUERY}))
        .fails("policy_denied")
        .mentions("FOFA_MAX_SAVED_ROWS");
    server.search(json!({"query": QUERY})).ok();

    let mut server = world.home().env("FOFA_MAX_TOTAL_RESULTS", 120).serve();
    assert_eq!(
        server.call("inventory_collect", arguments).ok()["summary"]["assets"],
        300
    );
    server.search(json!({"query": QUERY})).ok();
}

#[test]
fn storage_has_a_quota_and_keeps_a_stated_number_of_snapshots() {
    let (world, home) = collected(small_world());
    home.replace(CONFIG, "[plans.inventory]\nkeep_snapshots = 2");
    (0..3).for_each(|_| drop(run(&home, &["collect", "acme"])));
    assert_eq!(column(&run(&home, &["list"]), "snapshots"), ["2"]);

    home.replace(CONFIG, "[plans.inventory]\nquota_mib = 0.1");
    let searches = world.searches();
    home.run(&["inventory", "collect", "acme"])
        .exits(1)
        .stderr
        .mentions("quota_mib");
    assert_eq!(world.searches(), searches);
    assert_eq!(
        run(&home, &["remove", "acme"])["summary"]["snapshots_removed"],
        2
    );
    home.run(&["inventory", "query", "acme"])
        .exits(1)
        .stderr
        .mentions("collect it first");
}

#[test]
fn an_export_takes_targets_and_writes_a_plain_list() {
    let mut assets = small_world();
    assets.push(site("www.example.com", "192.0.2.9"));
    let world = World::start(assets);
    let home = world
        .home()
        .file("cwd/list.txt", "example.com\n198.51.100.1\n");
    home.run(&["export", "--targets", "list.txt", "-o", "urls.txt"])
        .exits(0);
    assert_eq!(
        std::fs::read_to_string(home.path("cwd/urls.txt")).unwrap(),
        "https://www.example.com\nhttps://vpn.example.com\nhttps://www.example.org\n198.51.100.1:3306\n"
    );
    home.run(&["export", QUERY, "-o", "two.txt", "-f", "ip,port"])
        .exits(1)
        .stderr
        .mentions("one field");
}
