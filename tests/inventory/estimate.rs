//! `collect --estimate`.

use super::*;

fn sites(count: usize) -> Vec<Asset> {
    let numbered = |n| site(&format!("h{n}.example.com"), "192.0.2.1");
    (0..count).map(numbered).collect()
}

#[test]
fn an_estimate_asks_for_one_row_a_batch_and_saves_nothing() {
    let world = World::start(sites(2500));
    let home = world.home();
    let mut args = Vec::from_iter((0..60).map(|n| format!("d{n}.example")));
    args.extend(["example.com", "--estimate", "--limit", "1000"].map(String::from));
    let args = [
        vec!["collect", "acme"],
        args.iter().map(String::as_str).collect(),
    ]
    .concat();
    let estimate = run(&home, &args);
    assert_includes(
        &estimate["summary"],
        json!({"expected_rows": 2500, "expected_requests": 3, "requests": 2, "complete": true,
               "would_stop_at": "limit", "suggested_limit": 5000}),
    );
    warnings(&estimate).mentions("Following by address is not counted");
    assert_eq!((world.searches(), world.rows_served()), (2, 1));
    assert!(!home.path("data/inventories").exists());
    home.run(&["inventory", "collect", "acme", "example.com", "--estimate"])
        .exits(0)
        .stdout
        .mentions("at least 2500")
        .mentions("within the limit");
}

#[test]
fn an_agent_is_told_of_the_budget_that_would_stop_it() {
    let world = World::start(sites(300));
    let mut server = world.home().env("FOFA_MAX_SAVED_ROWS", 200).serve();
    let arguments = json!({"name": "acme", "targets": ["example.com"], "estimate": "true"});
    let estimate = server.call("inventory_collect", arguments).ok();
    assert_eq!(estimate["summary"]["would_stop_at"], "budget");
    warnings(&estimate).mentions("after about 199 rows");
}

#[test]
fn an_estimate_that_fails_is_no_failed_collect() {
    let (world, home) = collected(small_world());
    world.fail_after(0, Reply::error("[-700] 账号无效"));
    home.run(&["inventory", "collect", "acme", "--estimate"])
        .exits(1);
    assert!(
        run(&home, &["findings", "acme"])["summary"]
            .get("failed_collect")
            .is_none()
    );
}
