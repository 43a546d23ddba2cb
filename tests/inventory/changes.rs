use std::cell::{Cell, RefCell};

use proptest::prelude::*;

use super::world::address;
use super::*;

fn changes(home: &Home) -> Vec<String> {
    let result = run(home, &["changes", "acme"]);
    let line = |row: &Value| {
        ["change", "host", "port", "details"]
            .map(|key| row[key].as_str().unwrap())
            .join(" ")
    };
    result["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| line(row).trim().to_owned())
        .collect()
}

/// Several rows an asset, names on two addresses, services, and a shared address.
fn tangled_world() -> Vec<Asset> {
    let machine = |n: usize| {
        let name = format!(
            "h{}.example.{}",
            n % 90,
            if n.is_multiple_of(7) { "net" } else { "com" }
        );
        let seen = |title: &str| {
            site(&name, &address(n))
                .with("title", title)
                .with("cert.domain", "example.com")
        };
        [
            seen("One"),
            seen("Two").with("host", &name),
            seen("One"),
            service(&address(n), 22, "ssh"),
        ]
    };
    let foreign = (0..150).map(|n| site(&format!("www.site{n}.test"), &address(n % 3)));
    (0..120).flat_map(machine).chain(foreign).collect()
}

fn roomy_server(world: &World) -> Server {
    let home = world.home().env("FOFA_MAX_REQUESTS_PER_SESSION", 10_000);
    home.env("FOFA_MAX_SAVED_ROWS", 1_000_000).serve()
}

fn recipe(name: &str) -> Value {
    json!({"name": name, "targets": "example.com,example.net", "follow": "address,certificate", "fields": "lastupdatetime"})
}

#[test]
fn two_snapshots_of_a_shuffled_world_have_no_changes() {
    let world = World::start(tangled_world());
    let server = RefCell::new(roomy_server(&world));
    server
        .borrow_mut()
        .call("inventory_collect", recipe("acme"))
        .ok();
    let check = |(assets, day): (Vec<Asset>, u32)| {
        world.set(
            assets
                .into_iter()
                .map(|asset| asset.with("lastupdatetime", format!("2026-11-{day} 00:00:00")))
                .collect(),
        );
        let result = server
            .borrow_mut()
            .call("inventory_collect", json!({"name": "acme"}))
            .ok();
        prop_assert_eq!(&result["summary"]["complete"], true);
        prop_assert_eq!(
            &result["summary"]["changes"],
            &json!({"new": 0, "gone": 0, "changed": 0})
        );
        Ok(())
    };
    seeded(8)
        .run(&(Just(tangled_world()).prop_shuffle(), 10..30_u32), check)
        .unwrap();
}

#[test]
fn a_snapshot_cut_at_any_request_has_nothing_gone_and_makes_nothing_new() {
    let world = World::start(tangled_world());
    let (server, case) = (RefCell::new(roomy_server(&world)), Cell::new(0));
    let collect = |name: &str| {
        server
            .borrow_mut()
            .call("inventory_collect", recipe(name))
            .ok()["summary"]
            .clone()
    };
    let searches = collect("whole")["requests"].as_u64().unwrap() as usize;
    assert!(searches >= 6);
    // Each request is the first to fail in two of the cases.
    let check = |shuffled: Vec<Asset>| {
        let (name, cut) = (
            case.get().to_string(),
            1 + case.replace(case.get() + 1) % (searches - 1),
        );
        world.set(shuffled);
        collect(&name);
        world.fail_after(cut, Reply::error("[820000] 查询语法错误"));
        let summary = collect(&name);
        world.recover();
        prop_assert_eq!(&summary["complete"], false);
        assert_includes(
            &summary["changes"],
            json!({"new": 0, "gone": 0, "changed": 0}),
        );

        // Another recipe does not go on with the draft, so the cut snapshot is the one before.
        let again = merged(recipe(&name), json!({"confirm": true}));
        let summary = server.borrow_mut().call("inventory_collect", again).ok()["summary"].clone();
        assert_includes(
            &summary["changes"],
            json!({"new": 0, "gone": 0, "changed": 0}),
        );
        Ok(())
    };
    seeded(2 * (searches as u32 - 1))
        .run(&Just(tangled_world()).prop_shuffle(), check)
        .unwrap();
}

#[test]
fn new_gone_and_changed_are_told_apart() {
    let (world, home) = collected(small_world());
    warnings(&run(&home, &["changes", "acme"])).mentions("first snapshot");
    world.set(vec![
        site("www.example.com", "192.0.2.9").with("title", "Home"),
        service("192.0.2.9", 22, "ssh"),
        service("192.0.2.1", 3389, "rdp"),
    ]);
    run(&home, &["collect", "acme"]);
    assert_eq!(
        changes(&home),
        [
            "new 192.0.2.9 22",
            "gone 192.0.2.2 6379",
            "gone vpn.example.com 443",
            // The machine that the name has left still runs, so its service is not gone.
            "changed 192.0.2.1 3389 ownership: linked → candidate",
            "changed www.example.com 443 ip: 192.0.2.1 → 192.0.2.9",
        ]
    );
    home.run(&["inventory", "changes", "acme", "--fail-on", "new"])
        .exits(1);
    run(&home, &["collect", "acme"]);
    home.run(&["inventory", "changes", "acme", "--fail-on", "any"])
        .exits(0);
}

#[test]
fn other_targets_or_another_policy_make_nothing_new_or_gone_and_say_so() {
    let (_world, home) = collected(small_world());
    run(&home, &["collect", "acme", "example.org", "--replace"]);
    let result = run(&home, &["changes", "acme"]);
    assert_includes(
        &result["summary"],
        json!({"total": 0, "maybe_new": 2, "maybe_gone": 4}),
    );
    warnings(&result).mentions("did not search");

    home.replace(CONFIG, "[policy.settings]\nscope.domains = ['example.org']");
    run(&home, &["collect", "acme"]);
    home.replace(CONFIG, "[policy.settings]");
    run(&home, &["collect", "acme"]);
    let result = run(&home, &["changes", "acme"]);
    assert_includes(&result["summary"], json!({"total": 0, "maybe_new": 1}));
    warnings(&result).mentions("policy has changed");
}

#[test]
fn since_picks_the_snapshot_by_age_or_date() {
    let mut home = Home::new(&Fofa::with_assets(0)).flags(&["--demo"]);
    for day in [0, 3, 10] {
        home = home.env("FOFA_DEMO_DAY", day);
        run(&home, &["collect", "acme", "www.example.com"]);
    }
    let since = |since: &str| run(&home, &["changes", "acme", "--since", since]);
    for (asked, day) in [
        ("7d", "12-04"),
        ("8d", "12-01"),
        ("2026-12-05", "12-04"),
        ("1h", "12-04"),
    ] {
        Text::of(&since(asked)["summary"]["since"]).mentions(day);
    }
    warnings(&since("90d")).mentions("no snapshot is that old");
    home.run(&["inventory", "changes", "acme", "--since", "last week"])
        .exits(1)
        .stderr
        .mentions("`since`");
}
