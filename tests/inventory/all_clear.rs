//! A collect that failed, stopped early or lost most of its assets is never an all-clear.

use super::stored::*;
use super::*;

fn findings(home: &Home, more: &[&str]) -> Exit {
    home.run(
        &[
            &["inventory", "findings", "acme", "--fail-on", "high"],
            more,
        ]
        .concat(),
    )
}

fn changes(home: &Home) -> Exit {
    home.run(&["inventory", "changes", "acme", "--fail-on", "any"])
}

fn guarded(settings: Value) -> String {
    policy_config(json!({"guards": [guard(settings)]}))
}

#[test]
fn rows_that_a_guard_drops_are_recorded_and_are_neither_clean_nor_gone() {
    let world = World::start(sites(3));
    let home = world
        .home()
        .file(CONFIG, guarded(json!({"drop_text": "Secret"})));
    run(&home, &["collect", "acme", "example.com"]);
    let mut assets = sites(3);
    assets[0] = assets[0].clone().with("title", "Secret");
    world.set(assets.clone());
    assert_includes(
        &run(&home, &["collect", "acme"])["summary"],
        json!({"dropped_by_guards": 1, "changes": {"gone": 0, "maybe_gone": 1}}),
    );
    assert_eq!(
        run(&home, &["findings", "acme"])["summary"]["clean"],
        json!([])
    );
    findings(&home, &[])
        .exits(1)
        .stderr
        .mentions("guard dropped");
    let report = home.run(&["inventory", "report", "acme"]).exits(0).stdout;
    report
        .mentions("guard dropped 1")
        .omits("policy has changed");

    // While the same row is dropped, the others compare as ever.
    world.set(assets[..2].into());
    assert_eq!(
        run(&home, &["collect", "acme"])["summary"]["changes"]["gone"],
        1
    );
}

#[test]
fn every_answer_gives_the_age_and_the_collect_that_failed() {
    let (world, home) = collected(sites(3));
    run(&home, &["collect", "acme"]);
    pass_time(&home, 400 * DAY);
    world.fail_after(0, Reply::bad_key());
    home.run(&["inventory", "collect", "acme"]).exits(1);
    for verb in ["query", "findings", "changes"] {
        let result = run(&home, &[verb, "acme"]);
        assert_eq!(result["summary"]["age_days"], 400);
        assert!(
            result["summary"]["failed_collect"]["at"].is_string(),
            "{result}"
        );
        warnings(&result).mentions("400 day").mentions("failed");
    }
    let report = home.run(&["inventory", "report", "acme"]).exits(0).stdout;
    report.mentions("400 day").mentions("failed");
    let listed = run(&home, &["list"]);
    assert_eq!(column(&listed, "age_days"), ["400"]);
    Text::of(&listed["data"][0]["problem"]).mentions("failed");
    findings(&home, &["--max-age", "500d"])
        .exits(1)
        .stderr
        .mentions("last collect");
    changes(&home).exits(1).stderr.mentions("last collect");

    world.recover();
    run(&home, &["collect", "acme"]);
    findings(&home, &[]).exits(0);
    changes(&home).exits(0);
}

#[test]
fn fail_on_fails_past_the_maximum_age_and_when_nothing_was_compared() {
    let (_world, home) = collected(sites(3));
    changes(&home)
        .exits(1)
        .stderr
        .mentions("nothing was compared");
    run(&home, &["collect", "acme"]);
    pass_time(&home, 29 * DAY);
    findings(&home, &[])
        .exits(0)
        .stderr
        .mentions("29 day(s) old");
    findings(&home, &["--max-age", "12h"]).exits(1);
    pass_time(&home, 2 * DAY);
    findings(&home, &[]).exits(1).stderr.mentions("--max-age");
    changes(&home).exits(1).stderr.mentions("--max-age");
    findings(&home, &["--max-age", "60"]).exits(0);
}

#[test]
fn a_killed_collect_has_failed_and_a_running_one_has_not() {
    let (world, home) = collected(sites(3));
    let collect = hanging_collect(&world, &home);
    findings(&home, &[]).exits(0);
    collect.kill();
    findings(&home, &[]).exits(1).stderr.mentions("killed");
    let next = hanging_collect(&world, &home);
    findings(&home, &[]).exits(1).stderr.mentions("killed");
    next.kill();
}

#[test]
fn bad_input_is_no_failed_collect_but_a_missing_key_or_a_new_refusal_is() {
    let (world, home) = collected(sites(3));
    for bad in [["--follow", "adress"], ["--fields", "titel"]] {
        home.run(&[&["inventory", "collect", "acme"], &bad[..]].concat())
            .exits(1);
        findings(&home, &[]).exits(0);
    }
    home.replace(CONFIG, guarded(json!({"barred_field": "port"})));
    home.run(&["inventory", "collect", "acme"]).exits(1);
    home.replace(CONFIG, "");
    findings(&home, &[])
        .exits(1)
        .stderr
        .mentions("policy_denied");

    run(&home, &["collect", "acme"]);
    let requests = world.fofa.count();
    let home = home.unset("FOFA_KEY");
    home.run(&["inventory", "collect", "acme"])
        .stderr
        .mentions("no FOFA key");
    findings(&home, &[])
        .exits(1)
        .stderr
        .mentions("last collect");
    assert_eq!(world.fofa.count(), requests);
}

#[test]
fn a_loss_of_over_half_counts_only_once_a_later_day_agrees() {
    let (world, home) = collected(sites(40));
    world.set(Vec::new());
    for _ in 0..2 {
        let result = cut_short(&home, &["collect", "acme"]);
        assert_includes(
            &result["summary"],
            json!({"stopped_reason": "unconfirmed_loss", "changes": {"gone": 0}}),
        );
        warnings(&result).mentions("had 40").mentions("later day");
    }
    pass_time(&home, DAY);
    world.set(sites(41));
    assert_includes(
        &run(&home, &["collect", "acme"])["summary"]["changes"],
        json!({"new": 1, "gone": 0}),
    );

    // A day with no rows does not agree with a day with 15.
    for count in [0, 15] {
        world.set(sites(count));
        cut_short(&home, &["collect", "acme"]);
        pass_time(&home, DAY);
    }
    assert_eq!(
        run(&home, &["collect", "acme"])["summary"]["changes"]["gone"],
        26
    );
}

#[test]
fn fewer_targets_or_a_narrower_policy_are_no_loss() {
    let other = site("www.example.org", "198.51.100.1");
    let world = World::start([sites(40), vec![other]].concat());
    let home = world.home();
    for name in ["acme", "scoped"] {
        run(&home, &["collect", name, "example.com", "example.org"]);
    }
    let narrowed = run(&home, &["collect", "acme", "example.org", "--replace"]);
    assert_includes(&narrowed["summary"], json!({"assets": 1, "complete": true}));
    home.replace(CONFIG, "[policy.settings]\nrequire = 'ip=\"198.51.100.1\"'");
    let scoped = run(&home, &["collect", "scoped"]);
    assert_includes(&scoped["summary"], json!({"assets": 1, "complete": true}));
}

#[test]
fn a_stop_at_the_limit_fails_with_the_total_and_a_limit_that_is_enough() {
    let world = World::start(sites(250));
    let home = world.home();
    let stopped = home.run(&[
        "inventory",
        "collect",
        "acme",
        "example.com",
        "--limit",
        "100",
    ]);
    stopped
        .exits(1)
        .stderr
        .mentions("100 of at least 250")
        .mentions("--limit 1000");
    run(&home, &["collect", "acme", "--limit", "1000"]);
}

#[test]
fn a_nightly_collect_goes_on_the_next_night_or_says_why_it_began_again() {
    let world = World::start(sites(120));
    let home = world.home();
    cut_short(&home, &["collect", "acme", "example.com", "--limit", "100"]);
    pass_time(&home, DAY + 5);
    assert_eq!(run(&home, &["collect", "acme"])["summary"]["assets"], 120);
    assert_eq!(world.rows_served(), 120);

    cut_short(&home, &["collect", "acme"]);
    pass_time(&home, 7 * DAY);
    warnings(&cut_short(&home, &["collect", "acme"]))
        .mentions("began again")
        .mentions("4 days");
}

#[test]
fn a_spent_budget_says_what_would_let_the_collect_go_on() {
    let world = World::start(sites(300));
    let mut server = world.home().env("FOFA_MAX_SAVED_ROWS", 120).serve();
    let arguments = json!({"name": "acme", "targets": "example.com"});
    for result in [
        server.call("inventory_collect", arguments).ok(),
        server.call("inventory_query", json!({"name": "acme"})).ok(),
    ] {
        warnings(&result)
            .mentions("operator raises")
            .omits("Collect again");
    }
}
