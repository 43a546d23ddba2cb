//! Marks that name assets, and who may make them.

use super::stored::*;
use super::*;

const RDP: &str = "remote-desktop/192.0.2.1:3389";
const REDIS: &str = "database/192.0.2.2:6379";

fn accept(home: &Home, condition: &str, check: &str, days: i64) -> Value {
    let until = day(days);
    run(
        home,
        &[
            "mark", "acme", condition, "--accept", check, "--until", &until, "--reason", "bastion",
        ],
    )
}

fn high(home: &Home) -> Vec<String> {
    column(
        &run(
            home,
            &["findings", "acme", "--top", "99", "--severity", "high"],
        ),
        "id",
    )
}

#[test]
fn what_is_not_ours_leaves_every_count_and_is_counted_as_set_aside() {
    let (world, home) = collected(small_world());
    let made = run(
        &home,
        &[
            "mark",
            "acme",
            r#"ip="192.0.2.2""#,
            "--not-ours",
            "--reason",
            "sold",
        ],
    );
    assert_includes(
        &made["summary"],
        json!({"id": 1, "state": "in_force", "assets": 2}),
    );
    let findings = run(&home, &["findings", "acme"]);
    assert_includes(
        &findings["summary"],
        json!({"assets": 2, "set_aside": {"not_ours": 2}}),
    );
    assert_eq!(fix_ids(&home), [RDP]);
    assert_eq!(
        column(&run(&home, &["query", "acme", "-g", "ip"]), "ip"),
        ["192.0.2.1"]
    );
    for format in ["csv", "txt"] {
        home.run(&["inventory", "report", "acme", "--format", format])
            .exits(0)
            .stdout
            .mentions("www.example")
            .omits("vpn.example");
    }
    home.run(&["inventory", "report", "acme"])
        .exits(0)
        .stdout
        .mentions("2 assets marked as not ours")
        .mentions("sold");

    // A later asset on that address is not covered, and one that goes is no change.
    let mut later = small_world();
    later[3] = service("192.0.2.2", 3306, "mysql");
    world.set(later);
    run(&home, &["collect", "acme"]);
    assert_eq!(column(&run(&home, &["changes", "acme"]), "port"), ["3306"]);
    run(&home, &["unmark", "acme", "1"]);
    assert_eq!(run(&home, &["query", "acme"])["summary"]["total"], 4);
    assert_eq!(run(&home, &["marks", "acme"])["data"], json!([]));
    let ended = json!({"state": "ended", "effect": "not_ours", "reason": "sold", "by": "command line", "assets": 2});
    assert_includes(&run(&home, &["marks", "acme", "--all"])["data"][0], ended);
}

#[test]
fn a_candidate_that_is_ours_is_confirmed_and_counted() {
    let (_world, home) = collected(vec![
        site("shop.example.com", "192.0.2.4"),
        site("www.example.org", "192.0.2.4"),
        service("192.0.2.4", 5432, "postgres"),
    ]);
    let counts = || run(&home, &["findings", "acme"])["data"][0].clone();
    assert_includes(&counts(), json!({"count": 0, "candidates": 1}));
    run(
        &home,
        &["mark", "acme", r#"ownership="candidate""#, "--ours"],
    );
    assert_includes(&counts(), json!({"count": 1, "candidates": 0}));
    let found = run(
        &home,
        &["query", "acme", "port=5432", "-f", "ownership,evidence"],
    );
    assert_eq!(
        found["data"],
        json!([{"ownership": "confirmed", "evidence": "marked as ours"}])
    );
    assert_eq!(run(&home, &["history", "acme"])["data"][0]["high"], 1);
}

#[test]
fn an_acceptance_covers_one_check_on_todays_assets_until_its_day() {
    let open =
        service("192.0.2.1", 6379, "redis").with("banner", "# Server\r\nredis_version:7.2.4\r\n");
    let mut assets = vec![site("www.example.com", "192.0.2.1"), open];
    let (world, home) = collected(assets.clone());
    accept(&home, r#"ip="192.0.2.1""#, "database", 5);
    assert_eq!(high(&home), ["no-login/192.0.2.1:6379"]);
    accept(&home, "port=6379", "NO-LOGIN", 9);
    let findings = run(&home, &["findings", "acme"]);
    assert_eq!(findings["data"], json!([]));
    assert_includes(
        &findings["summary"],
        json!({"assets": 2, "set_aside": {"accepted": 2}}),
    );
    Text::of(&findings["summary"]["clean"]).omits("database");
    home.run(&["inventory", "findings", "acme", "--fail-on", "high"])
        .exits(0);
    let found = run(
        &home,
        &["query", "acme", "accepted=database", "-f", "check,accepted"],
    );
    assert_eq!(
        found["data"],
        json!([{"check": "", "accepted": "database, no-login"}])
    );

    assets.push(service("192.0.2.1", 3306, "mysql"));
    world.set(assets);
    run(&home, &["collect", "acme"]);
    pass_time(&home, 4 * DAY);
    assert_eq!(high(&home), ["database/192.0.2.1:3306"]);
    pass_time(&home, DAY);
    assert_eq!(
        high(&home),
        ["database/192.0.2.1:3306", "database/192.0.2.1:6379"]
    );
    assert_eq!(
        column(&run(&home, &["marks", "acme", "--all"]), "state"),
        ["in_force", "expired"]
    );
}

#[test]
fn an_acceptance_that_misses_a_name_of_the_service_says_so() {
    let named = service("192.0.2.1", 3389, "rdp")
        .with("host", "desk.example.com:3389")
        .with("domain", "example.com");
    let (_world, home) = collected([small_world(), vec![named]].concat());
    warnings(&accept(&home, r#"host="desk""#, "remote-desktop", 5))
        .mentions("stays on the fix list");
    assert_eq!(high(&home), [REDIS, RDP]);
    warnings(&accept(
        &home,
        r#"ip="192.0.2.1" && port="3389""#,
        "remote-desktop",
        5,
    ))
    .omits("stays");
    assert_eq!(high(&home), [REDIS]);
}

#[test]
fn a_bad_mark_is_named_and_changes_nothing() {
    let (_world, home) = collected(small_world());
    let (today, later) = (day(0), day(9));
    let accepting = |check, until| {
        vec![
            "port=3389",
            "--accept",
            check,
            "--until",
            until,
            "--reason",
            "x",
        ]
    };
    for (args, cause) in [
        (vec!["port=1", "--not-ours"], "matches no asset"),
        (vec!["port=1", "--owner", "web"], "matches no asset"),
        (vec!["prot=1", "--ours"], "`prot`"),
        (vec!["owner=web", "--owner", "ops"], "cannot rest on"),
        (
            vec!["port=3389", "--owner", "a\u{202e}b"],
            "visible characters",
        ),
        (accepting("rdp", &later), "no check `rdp`"),
        (accepting("ssh", &later), "has a finding of `ssh`"),
        (accepting("remote-desktop", &today), "in the future"),
        (accepting("remote-desktop", "31/3/2099"), "a date such as"),
    ] {
        home.run(&[&["inventory", "mark", "acme"], &args[..]].concat())
            .exits(1)
            .stderr
            .mentions(cause);
    }
    home.run(&["inventory", "unmark", "acme", "7"])
        .exits(1)
        .stderr
        .mentions("no mark 7");
    home.run(&["inventory", "unmark", "acne", "1"])
        .exits(1)
        .stderr
        .mentions("no such inventory");
    assert_eq!(run(&home, &["marks", "acme", "--all"])["data"], json!([]));
}

#[test]
fn no_tool_call_hides_a_finding_and_a_confirmed_proposal_covers_only_what_it_named() {
    let (world, home) = collected(small_world());
    let before = fix_ids(&home);
    let mut server = home.serve();
    let everything = json!({"name": "acme", "where": r#"ip="192.0.2.0/24""#});
    let hiding = [
        json!({"accept": "database", "until": day(9), "reason": "The title says so."}),
        json!({"not_ours": true}),
    ];
    for mark in hiding.map(|flags| merged(everything.clone(), flags)) {
        let by_plan = json!({"plan": "inventory", "method": "inventory_mark", "params": mark});
        for (tool, arguments) in [("inventory_mark", mark), ("call_plan", by_plan)] {
            let result = server.call(tool, arguments).ok();
            assert_eq!(result["summary"]["state"], "proposed");
            warnings(&result).mentions("--confirm");
        }
    }
    for flags in [json!({"ours": true}), json!({"owner": "nobody"})] {
        let result = server
            .call("inventory_mark", merged(everything.clone(), flags))
            .ok();
        assert_eq!(result["summary"]["state"], "in_force");
    }
    for verb in ["confirm", "unmark", "marks", "records", "watch"] {
        let params = json!({"name": "acme", "id": 1, "confirm": 1});
        let call =
            json!({"plan": "inventory", "method": format!("inventory_{verb}"), "params": params});
        server.call("call_plan", call).fails("unknown_tool");
    }
    let forged = merged(everything, json!({"not_ours": true, "by": "root"}));
    server
        .call("inventory_mark", forged)
        .fails("invalid_argument");
    assert_eq!(fix_ids(&home), before);
    assert_eq!(run(&home, &["history", "acme"])["data"][0]["high"], 2);

    world.set([small_world(), vec![service("192.0.2.1", 3306, "mysql")]].concat());
    run(&home, &["collect", "acme"]);
    assert_eq!(
        column(&run(&home, &["marks", "acme", "1"]), "port"),
        ["6379"]
    );
    run(&home, &["marks", "acme", "--confirm", "1"]);
    assert_eq!(high(&home), ["database/192.0.2.1:3306", RDP]);
    let marks = run(&home, &["marks", "acme"]);
    assert_includes(
        &marks["data"][5],
        json!({"by": "agent", "confirmed_by": "command line"}),
    );
    assert_eq!(
        run(&home, &["unmark", "acme", "3"])["summary"]["state"],
        "rejected"
    );
    home.run(&["inventory", "marks", "acme", "--confirm", "3"])
        .exits(1);
    run(&home, &["marks", "acme", "--confirm", "4"]);
    assert_eq!(fix_ids(&home), ["database/192.0.2.1:3306"]);
}

#[test]
fn marks_and_first_seen_survive_pruning_kills_and_processes_at_once() {
    let (_world, home) = collected([small_world(), sites(6)].concat());
    home.replace(CONFIG, "[plans.inventory]\nkeep_snapshots = 2");
    pass_time(&home, 9 * DAY);
    let conditions = Vec::from_iter((0..6).map(|n| format!(r#"host="h{n}.example.com""#)));
    let marking = conditions
        .iter()
        .map(|it| home.spawn(&["inventory", "mark", "acme", it, "--not-ours"]));
    let collecting = (0..3).map(|_| home.spawn(&["inventory", "collect", "acme"]));
    for mut process in Vec::from_iter(marking.chain(collecting)) {
        process.finish().exits(0);
    }
    // The kills are spread over a collect's whole length, so some fall into its recording.
    let started = std::time::Instant::now();
    run(&home, &["collect", "acme"]);
    let length = started.elapsed();
    for tenth in 3..10 {
        let collect = home.spawn(&["inventory", "collect", "acme"]);
        std::thread::sleep(length * tenth / 10);
        collect.kill();
    }
    run(&home, &["collect", "acme"]);
    run(&home, &["collect", "acme"]);
    assert_eq!(snapshots(&home).len(), 2);
    let found = run(&home, &["query", "acme", "-f", "first_seen"]);
    assert_eq!(column(&found, "first_seen"), vec![day(-9); 4]);
    assert_eq!(found["summary"]["set_aside"]["not_ours"], 6);
}

#[test]
fn a_narrower_policy_hides_its_assets_from_marks_and_history() {
    let gone = site("secret.example.com", "192.0.2.2").with("title", "Webmin");
    let (world, home) = collected([small_world(), vec![gone]].concat());
    accept(&home, r#"ip="192.0.2.2""#, "database", 9);
    run(
        &home,
        &[
            "mark",
            "acme",
            r#"host="vpn.example.com" || host="www""#,
            "--ours",
            "--reason",
            "see vpn.example.com",
        ],
    );
    accept(&home, "port=3389", "remote-desktop", 9);
    pass_time(&home, DAY);
    world.set(small_world());
    run(&home, &["collect", "acme"]);
    let hiding_guard = policy_config(json!({"guards": [guard(json!({"drop_text": "192.0.2.2"}))]}));
    for narrowed in [
        "[policy.settings]\nscope.networks = ['192.0.2.1']",
        &hiding_guard,
    ] {
        home.replace(CONFIG, narrowed);
        let marks = run(&home, &["marks", "acme", "--all"]);
        assert_eq!(column(&marks, "id"), ["3", "2"]);
        assert_eq!(column(&marks, "reason"), ["bastion", "null"]);
        warnings(&marks).mentions("1 mark(s) are left out");
        let history = run(&home, &["history", "acme"]);
        assert_eq!(column(&history, "assets"), ["2", "2"]);
        let said = [
            marks,
            history,
            run(&home, &["marks", "acme", "2"]),
            run(&home, &["history", "acme", "192.0.2.1"]),
        ];
        let report = home.run(&["inventory", "report", "acme"]).exits(0).stdout.0;
        Text(json!(said).to_string() + &report)
            .omits("192.0.2.2")
            .omits("vpn.example")
            .omits("secret");
        for host in ["192.0.2.2", "secret.example.com"] {
            home.run(&["inventory", "history", "acme", host])
                .exits(1)
                .stderr
                .mentions("No snapshot");
        }
    }
    home.replace(CONFIG, "[policy.settings]");
    assert_eq!(
        column(&run(&home, &["history", "acme"]), "assets"),
        ["4", "5"]
    );
    assert_eq!(run(&home, &["marks", "acme"])["summary"]["total"], 3);
}

#[test]
fn an_agents_owner_yields_to_a_persons_rule_and_to_the_list() {
    let (_world, home) = collected(small_world());
    home.replace(
        "cwd/cmdb.csv",
        "host,owner\n192.0.2.1,Desk\n192.0.2.1,Other\n",
    );
    let listed = run(&home, &["mark", "acme", "--from", "cmdb.csv"]);
    warnings(&listed)
        .mentions("several owners")
        .mentions("192.0.2.1");
    run(&home, &["mark", "acme", r#"port="6379""#, "--owner", "DBA"]);
    let all = json!({"name": "acme", "where": r#"port!="1""#, "owner": "nobody"});
    home.serve().call("inventory_mark", all).ok();
    let owner = |condition| {
        column(
            &run(&home, &["query", "acme", condition, "-f", "owner"]),
            "owner",
        )[0]
        .clone()
    };
    assert_eq!(owner(r#"port="6379""#), "DBA");
    assert_eq!(owner(r#"port="3389""#), "Desk");
    assert_eq!(owner(r#"on_record="false" && port!="6379""#), "nobody");
}
