//! `first_seen`, the counts over time, and all that is known of one host.

use super::stored::*;
use super::*;

fn web(ip: &str, server: &str) -> Asset {
    site("www.example.com", ip).with("server", server)
}

/// Collects each of `weeks` in turn, the last one today.
fn over_weeks(weeks: Vec<Vec<Asset>>) -> (World, Home) {
    let mut weeks = weeks.into_iter();
    let (world, home) = collected(weeks.next().unwrap());
    for assets in weeks {
        pass_time(&home, 7 * DAY);
        world.set(assets);
        run(&home, &["collect", "acme"]);
    }
    (world, home)
}

fn three_weeks() -> (World, Home) {
    let redis = || service("192.0.2.1", 6379, "redis");
    let mail = || site("mail.example.com", "192.0.2.1");
    over_weeks(vec![
        vec![web("192.0.2.8", "nginx/1.14.0"), mail(), redis()],
        vec![web("192.0.2.9", "nginx/1.14.0"), mail()],
        vec![
            web("192.0.2.9", "nginx/9.9.0"),
            mail(),
            redis(),
            service("192.0.2.1", 3389, "rdp"),
        ],
    ])
}

fn rows(result: &Value, keys: &[&str]) -> Vec<String> {
    let columns = Vec::from_iter(keys.iter().map(|key| column(result, key)));
    let row = |n: usize| Vec::from_iter(columns.iter().map(|cells| cells[n].as_str())).join(" ");
    (0..columns[0].len()).map(row).collect()
}

#[test]
fn assets_and_findings_have_a_first_day_and_counts_over_time() {
    let (_world, home) = three_weeks();
    let [first, second, today] = [-14, -7, 0].map(day);
    let top = run(&home, &["findings", "acme", "--top", "9"]);
    assert_eq!(
        rows(&top, &["check", "first_seen"]),
        [
            format!("database {first}"),
            format!("remote-desktop {today}")
        ]
    );
    let lately = run(
        &home,
        &["query", "acme", &format!(r#"first_seen.after="{second}""#)],
    );
    assert_eq!(column(&lately, "port"), ["3389"]);
    let history = run(&home, &["history", "acme"]);
    assert_eq!(
        rows(&history, &["date", "assets", "high", "medium"]),
        [
            format!("{today} 4 2 0"),
            format!("{second} 2 0 1"),
            format!("{first} 3 1 1")
        ]
    );
    let told = home
        .serve()
        .call("inventory_history", json!({"name": "acme"}))
        .ok();
    assert_eq!(told["data"], history["data"]);
    let report = home.run(&["inventory", "report", "acme"]).exits(0).stdout;
    report
        .mentions("## Over time")
        .mentions(&format!("| {second} | 0 | 1 | 0 | 2 |"));
}

#[test]
fn a_hosts_services_software_findings_and_marks_each_came_and_went() {
    let (_world, home) = three_weeks();
    let [first, second, today] = [-14, -7, 0].map(day);
    let keys = ["kind", "what", "first_seen", "gone"];
    assert_eq!(
        rows(
            &run(&home, &["history", "acme", "https://WWW.example.com/"]),
            &keys
        ),
        [
            format!("service https {first} null"),
            format!("address 192.0.2.8 {first} {second}"),
            format!("address 192.0.2.9 {second} null"),
            format!("software nginx 1.14.0 {first} {today}"),
            format!("software nginx 9.9.0 {today} null"),
            format!("finding end-of-life {first} {today}"),
        ]
    );
    run(
        &home,
        &[
            "mark",
            "acme",
            "port=3389",
            "--not-ours",
            "--reason",
            "a supplier's",
        ],
    );
    let machine = run(&home, &["history", "acme", "192.0.2.1"]);
    let found = rows(&machine, &keys);
    for row in [
        format!("finding database {first} {second}"),
        format!("finding database {today} null"),
        format!("mark not ours {today} null"),
    ] {
        assert!(found.contains(&row), "{row} in {found:?}");
    }
    Text::of(&machine)
        .mentions("mail.example.com:443")
        .mentions("a supplier's");
    home.run(&["inventory", "history", "acme", "192.0.2.0/24"])
        .exits(1)
        .stderr
        .mentions("one host name or address");
}

#[test]
fn what_was_not_searched_for_is_not_said_to_have_gone() {
    let world = World::start(small_world());
    let home = world.home();
    run(&home, &["collect", "acme", "example.com", "example.org"]);
    pass_time(&home, DAY);
    cut_short(&home, &["collect", "acme", "--limit", "1"]);
    assert_eq!(
        column(&run(&home, &["history", "acme"]), "assets"),
        ["6", "6"]
    );
    run(
        &home,
        &[
            "collect",
            "acme",
            "example.com",
            "--replace",
            "--limit",
            "100",
        ],
    );
    Text::of(&run(&home, &["history", "acme", "www.example.org"])["data"][0])
        .mentions("may still be there");
}

#[test]
fn what_was_drawn_from_a_field_that_is_now_barred_does_not_show() {
    let (_world, home) = three_weeks();
    home.replace(CONFIG, "[policy.settings]\ndenied_fields = ['server']");
    let host = run(&home, &["history", "acme", "www.example.com"]);
    Text::of(&host["data"])
        .mentions("192.0.2.8")
        .omits("nginx")
        .omits("end-of-life");
    let history = run(&home, &["history", "acme"]);
    assert_eq!(
        rows(&history, &["assets", "medium"]),
        ["4 null", "2 null", "3 null"]
    );
}

#[test]
fn a_day_with_no_change_adds_nothing_to_the_logbook() {
    let seen = |n: u32| {
        let stamped = sites(400).into_iter();
        stamped
            .map(|it| it.with("header", format!("HTTP/1.1 200 OK\r\nAge: {n}")))
            .collect()
    };
    let (world, home) = collected(seen(0));
    let size = || file(&home, "logbook.sqlite3").metadata().unwrap().len();
    let before = size();
    for n in 1..4 {
        world.set(seen(n));
        run(&home, &["collect", "acme"]);
    }
    assert_eq!(size(), before);
}

#[test]
fn a_damaged_logbook_is_named_and_hides_nothing_in_silence() {
    let (_world, home) = collected(small_world());
    edit(&home, "logbook.sqlite3", |bytes| bytes.fill(7));
    home.run(&["inventory", "findings", "acme"])
        .exits(1)
        .stderr
        .mentions("logbook.sqlite3")
        .mentions("Restore it");
}

#[test]
fn a_logbook_of_schema_1_opens_whole() {
    let (_world, home) = collected(small_world());
    std::fs::remove_file(file(&home, "logbook.sqlite3")).unwrap();
    let sql = include_str!("../../fixtures/logbook-v1/logbook.sql");
    fofa_store::run_script(&file(&home, "logbook.sqlite3"), sql).unwrap();
    let marks = run(&home, &["marks", "acme", "--all"]);
    assert_eq!(
        column(&marks, "effect"),
        ["not_ours", "records", "owner", "accept", "not_ours"]
    );
    assert_eq!(
        column(&marks, "state"),
        ["proposed", "in_force", "in_force", "in_force", "ended"]
    );
    let found = run(
        &home,
        &[
            "query",
            "acme",
            "port=3389",
            "-f",
            "accepted,owner,on_record,first_seen",
        ],
    );
    let expected = json!({"accepted": "remote-desktop", "owner": "Desktop", "on_record": "true", "first_seen": "2026-11-02"});
    assert_eq!(found["data"], json!([expected]));
    Text::of(&run(&home, &["history", "acme", "192.0.2.2"])).mentions("2026-11-09");
    home.run(&["inventory", "watch", "acme"])
        .exits(0)
        .stdout
        .omits("now watching");
}
