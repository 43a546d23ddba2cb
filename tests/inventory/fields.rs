//! What a collect saves by default, and what it makes of FOFA's dates.

use std::time::{Duration, SystemTime};

use super::*;

fn days_ago(days: u64) -> String {
    let time = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
    let text = humantime::format_rfc3339_seconds(time).to_string();
    text.replace('T', " ").replace('Z', "")
}

fn is_saved(home: &Home, field: &str) -> bool {
    let args = ["inventory", "query", "acme", "-f", field, "--json"];
    home.run(&args).stdout.json()["ok"] == true
}

fn plan(vip_level: u32) -> Reply {
    let account = json!({"error": false, "vip_level": vip_level, "remain_api_query": 900, "remain_api_data": 9000});
    Reply::json(account)
}

#[test]
fn paid_fields_are_saved_only_where_the_plan_is_known_to_have_them() {
    let unknown = Reply::json(json!({"error": false}));
    for (account, has_them) in [(plan(12), true), (plan(11), false), (unknown, false)] {
        let world = World::start(small_world());
        world.set_account(account);
        let home = world.home();
        let collect = run(&home, &["collect", "acme", "example.com"]);
        assert_includes(
            &collect["summary"],
            json!({"complete": true, "assets": 4, "skipped": []}),
        );
        assert_eq!(world.searches(), 3);
        assert!(is_saved(&home, "banner") && is_saved(&home, "header"));
        assert_eq!(is_saved(&home, "product"), has_them);
        assert_eq!(is_saved(&home, "lastupdatetime"), has_them);
    }
}

#[test]
fn a_field_that_the_policy_bars_is_left_out_and_is_no_change_once_it_is_saved() {
    let assets = small_world().into_iter();
    let assets = assets.map(|it| it.with("product", "NGINX").with("banner", "hello"));
    let world = World::start(assets.collect());
    let barring = "[policy.settings]\ndenied_fields = ['banner', 'product']";
    let home = world.home().file(CONFIG, barring);
    run(&home, &["collect", "acme", "example.com"]);
    assert!(is_saved(&home, "lastupdatetime") && !is_saved(&home, "product"));
    home.replace(CONFIG, "");
    run(&home, &["collect", "acme"]);
    assert!(is_saved(&home, "banner"));
    assert_eq!(run(&home, &["changes", "acme"])["data"], json!([]));
}

#[test]
fn a_header_is_redacted_before_it_is_cut() {
    let token = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
    let header = format!(
        "HTTP/1.1 200 OK\r\nX-Pad: {} {token} {}",
        "é".repeat(2025),
        "z".repeat(900)
    );
    let (_world, home) = collected(vec![
        site("a.example.com", "192.0.2.1").with("header", header),
    ]);
    let saved = column(&run(&home, &["query", "acme", "-f", "header"]), "header").remove(0);
    assert!((4000..=4096).contains(&saved.len()), "{}", saved.len());
    Text(saved).mentions("[redacted").omits("ghp_0123");
}

#[test]
fn an_address_is_linked_only_through_a_name_that_was_seen_there_lately() {
    let seen = |name, ip, days| site(name, ip).with("lastupdatetime", days_ago(days));
    let mut assets = vec![
        seen("a.example.com", "192.0.2.1", 89),
        seen("b.example.com", "192.0.2.2", 92),
        seen("c.example.com", "192.0.2.3", 300),
        seen("d.example.com", "192.0.2.3", 3),
        site("e.example.com", "192.0.2.4"),
    ];
    assets.extend((1..=4).map(|last| service(&format!("192.0.2.{last}"), 22, "ssh")));
    let (_world, home) = collected(assets);
    let services = run(
        &home,
        &["query", "acme", "port=22", "-f", "ownership,evidence"],
    );
    assert_eq!(
        column(&services, "ownership"),
        ["linked", "candidate", "linked", "linked"]
    );
    Text::of(&services["data"][1]).mentions("over 90 days ago");
    let again = run(&home, &["collect", "acme"]);
    assert_eq!(
        again["summary"]["changes"],
        json!({"new": 0, "gone": 0, "changed": 0})
    );
}
