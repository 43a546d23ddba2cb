//! Crashes, second processes, and what an earlier release saved.

use std::io::Read;

use super::*;

fn larger_world() -> Vec<Asset> {
    let sites = (0..4500).map(|n| site(&format!("h{n}.example.com"), "192.0.2.1"));
    sites.chain(small_world()).collect()
}

#[test]
fn a_kill_at_any_request_leaves_earlier_snapshots_whole_and_the_collect_goes_on() {
    let (world, home) = collected(small_world());
    let before = run(&home, &["query", "acme"])["data"].clone();
    world.set(larger_world());
    let rows_before = world.rows_served();
    // Three pages of names, a probe, and the services. Each run gets one search further.
    for _ in 0..4 {
        world.fail_after(1, Reply::silence());
        let requests = world.fofa.count();
        let collect = home.spawn(&["inventory", "collect", "acme"]);
        let (account, answered, unanswered) = (1, 1, 1);
        world
            .fofa
            .wait_for_requests(requests + account + answered + unanswered);
        assert_eq!(run(&home, &["query", "acme"])["data"], before);
        collect.kill();
        assert_eq!(run(&home, &["query", "acme"])["data"], before);
    }
    world.recover();
    let last = run(&home, &["collect", "acme"]);
    assert_includes(
        &last["summary"],
        json!({"assets": 4504, "complete": true, "changes": {"new": 4500, "gone": 0}}),
    );
    assert_eq!(world.rows_served() - rows_before, 4504);
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_what_has_come_as_an_incomplete_snapshot() {
    let world = World::start(small_world());
    let home = world.home();
    world.fail_after(1, Reply::silence());
    let mut collect = home.spawn(&["inventory", "collect", "acme", "example.com"]);
    world.fofa.wait_for_requests(3);
    collect.interrupt();
    collect.finish().exits(130).stderr.mentions("interrupted");
    assert_includes(
        &run(&home, &["query", "acme"])["summary"],
        json!({"total": 2, "complete": false}),
    );
    home.run(&["inventory", "changes", "acme", "--fail-on", "new"])
        .exits(1)
        .stderr
        .mentions("incomplete");
}

#[test]
fn processes_collect_and_ask_at_once() {
    let (_world, home) = collected(small_world());
    home.replace(CONFIG, "[plans.inventory]\nkeep_snapshots = 2");
    let names = ["acme", "acme", "acme", "other", "acme", "acme"];
    let mut collects = names.map(|name| home.spawn(&["inventory", "collect", name, "example.com"]));
    let mut server = home.serve();
    for _ in 0..40 {
        assert_eq!(
            server.call("inventory_query", json!({"name": "acme"})).ok()["summary"]["total"],
            4
        );
        assert_eq!(
            server
                .call("inventory_changes", json!({"name": "acme"}))
                .ok()["data"],
            json!([])
        );
    }
    for collect in &mut collects {
        collect.finish().exits(0);
    }
    assert_eq!(column(&run(&home, &["list"]), "snapshots"), ["2", "1"]);
}

#[test]
fn a_damaged_snapshot_is_named_and_never_read_as_empty() {
    let (_world, home) = collected(small_world());
    let mut folders = std::fs::read_dir(home.path("data/inventories"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let snapshot = folders
        .find(|path| path.is_dir())
        .unwrap()
        .join("1.snapshot");
    let whole = std::fs::read(&snapshot).unwrap();
    for length in [0, whole.len() - 1000] {
        std::fs::write(&snapshot, &whole[..length / 2]).unwrap();
        home.run(&["inventory", "findings", "acme"])
            .exits(1)
            .stderr
            .mentions("storage_error")
            .mentions("1.snapshot");
    }
}

#[test]
fn an_inventory_of_format_1_opens_whole_and_is_collected_again() {
    let world = World::start(small_world()[1..].into());
    let (fixture, folder) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/inventory-v1"),
        "data/inventories/822b33ad87c148a0a20a5ba7cd5ebcaa",
    );
    let mut snapshot = Vec::new();
    let packed = std::fs::File::open(format!("{fixture}/1.snapshot.gz")).unwrap();
    flate2::read::GzDecoder::new(packed)
        .read_to_end(&mut snapshot)
        .unwrap();
    let job = std::fs::read(format!("{fixture}/job.json")).unwrap();
    let home = world
        .home()
        .file(&format!("{folder}/1.snapshot"), snapshot)
        .file(&format!("{folder}/job.json"), job);

    assert_eq!(
        column(&run(&home, &["query", "acme"]), "title"),
        ["", "", "VPN Login", "Home"]
    );
    assert_eq!(
        run(&home, &["collect", "acme"])["summary"]["changes"],
        json!({"new": 0, "gone": 1, "changed": 1})
    );
}
