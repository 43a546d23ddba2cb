//! `inventory watch`, and what each kind of destination gets.

use super::chat::{Chat, KINDS, Mood, SECRET, TOKEN};
use super::stored::*;
use super::*;

const WATCH: [&str; 3] = ["inventory", "watch", "acme"];

/// `acme` with these chats as its destinations, each of which has had its summary.
fn watched(kinds: &[&'static str]) -> (World, Home, Vec<Chat>) {
    let (world, home) = collected(small_world());
    let chats = Vec::from_iter(kinds.iter().map(|kind| Chat::start(kind)));
    let home = chats.iter().fold(home, |home, chat| chat.known_to(home));
    home.replace(CONFIG, chats.iter().map(Chat::section).collect::<String>());
    home.run(&WATCH).exits(0);
    for chat in &chats {
        chat.text()
            .mentions("acme: now watching 4 assets, with 2 high")
            .mentions("192.0.2.1:3389");
    }
    (world, home, chats)
}

fn with(more: Vec<Asset>) -> Vec<Asset> {
    [small_world(), more].concat()
}

#[test]
fn every_service_is_told_once_of_what_is_new_and_nothing_on_a_quiet_day() {
    let (world, home, chats) = watched(&KINDS);
    world.set(with(vec![
        service("192.0.2.1", 3306, "mysql"),
        service("192.0.2.1", 22, "ssh"),
    ]));
    let result = run(&home, &["watch", "acme"]);
    assert_eq!(result["summary"]["deliveries"].as_array().unwrap().len(), 5);
    let body = chats[4].take().pop().unwrap();
    assert_includes(
        &body,
        json!({"inventory": "acme", "event": "findings", "total": 1}),
    );
    let row = json!({"id": "database/192.0.2.1:3306", "severity": "high", "status": "new", "first_seen": day(0)});
    assert_includes(&body["findings"][0], row);
    for chat in &chats[..4] {
        chat.text()
            .mentions("acme: 1 new finding")
            .mentions("192.0.2.1:3306")
            .omits("3389")
            .omits(":22");
    }
    home.run(&WATCH)
        .exits(0)
        .stderr
        .mentions("slack: nothing new");
    assert!(chats.iter().all(|chat| chat.requests() == 2));
}

#[test]
fn a_refusal_with_http_200_or_a_redirect_fails_the_run_and_the_next_makes_up_for_it() {
    let (world, home, chats) = watched(&KINDS);
    world.set(with(vec![service("192.0.2.1", 3306, "mysql")]));
    for mood in [Mood::Down, Mood::Redirecting] {
        chats.iter().for_each(|chat| chat.set(mood));
        let result = home.run(&["inventory", "watch", "acme", "--json"]).exits(1);
        result.stdout.omits("sent").omits(TOKEN).omits(SECRET);
    }
    assert!(chats.iter().all(|chat| chat.requests() == 3));
    chats.iter().for_each(|chat| chat.set(Mood::Up));
    home.run(&WATCH).exits(0);
    for chat in &chats {
        chat.text().mentions("192.0.2.1:3306");
    }
}

#[test]
fn a_long_message_is_cut_to_each_services_size_and_counts_the_rest() {
    let (world, home, chats) = watched(&KINDS);
    let sections = chats.iter().map(|chat| chat.section() + "lang = 'zh'\n");
    home.replace(CONFIG, sections.collect::<String>());
    let console = |n| {
        site(
            &format!("console-number-{n}.example.com"),
            &world::address(n),
        )
        .with("title", "Webmin")
    };
    world.set(with((10..410).map(console).collect()));
    home.run(&WATCH).exits(0);
    let total = chats[4].take()[0]["total"].as_u64().unwrap();
    assert!(total >= 400, "{total}");
    for chat in &chats[..3] {
        let text = chat.text().0;
        let rest = text.lines().last().unwrap().split(' ').nth(1).unwrap();
        let named = text.matches("\n- ").count() as u64;
        assert_eq!(named + rest.parse::<u64>().unwrap(), total, "{text}");
        assert!(named > 10 && text.contains("项新风险"), "{text}");
    }
}

#[test]
fn a_title_mentions_nobody_and_links_to_nothing() {
    let (world, home, chats) = watched(&KINDS[..4]);
    let check = "[[plans.inventory.settings.checks]]\nid = 'x'\nseverity = 'high'\ntitle = 'X'\nwhere = 'title=\"Hi\"'\n";
    home.replace(
        CONFIG,
        chats.iter().map(Chat::section).collect::<String>() + check,
    );
    let titles = [
        "Hi <at user_id=\"all\"></at> <!channel> @all & \n- High",
        "Hi https://evil.example/x [go](evil.example) 203.0.113.9",
    ];
    let hostile =
        (0..2).map(|n| site(&format!("t{n}.example.com"), "192.0.2.7").with("title", titles[n]));
    world.set(with(hostile.collect()));
    home.run(&WATCH).exits(0);
    for chat in &chats {
        let text = chat.text();
        text.mentions("t1.example.com:443")
            .mentions("evil[.]example");
        for live in ["<", "@", "://", "](", "evil.example", "203.0.113.9"] {
            text.omits(live);
        }
        assert_eq!(text.0.matches("\n- ").count(), 2, "{text:?}");
    }
}

#[test]
fn a_collect_that_fails_is_cut_short_or_loses_its_assets_is_told() {
    let (world, home, chats) = watched(&["slack"]);
    world.fail_after(0, Reply::server_fault());
    home.run(&WATCH).exits(1);
    chats[0].text().mentions("failed (remote_api_error)");
    world.recover();
    world.set(with(sites(30)));
    run(&home, &["collect", "acme"]);
    world.set(small_world());
    home.run(&WATCH).exits(1);
    chats[0].text().mentions("lost most of its assets");
    world.set(with(sites(30)));
    cut_short(&home, &["collect", "acme", "--limit", "2"]);
    home.run(&WATCH).exits(1);
    chats[0]
        .text()
        .mentions("was cut short (limit)")
        .omits("new finding");
}

#[test]
fn an_accepted_finding_is_no_news_until_the_acceptance_ends() {
    let (world, home, chats) = watched(&["feishu"]);
    let accept = [
        "--accept",
        "remote-desktop",
        "--until",
        &day(3),
        "--reason",
        "bastion",
    ];
    run(
        &home,
        &[&["mark", "acme", r#"port="3389""#], &accept[..]].concat(),
    );
    world.set(
        small_world()
            .into_iter()
            .filter(|it| it.get("port") != "3389")
            .collect(),
    );
    home.run(&WATCH).exits(0);
    world.set(small_world());
    home.run(&WATCH).exits(0);
    assert!(chats[0].take().is_empty());
    pass_time(&home, 3 * DAY);
    home.run(&WATCH).exits(0);
    chats[0]
        .text()
        .mentions("acceptance of remote-desktop has ended")
        .mentions("192.0.2.1:3389")
        .mentions("bastion");
    home.run(&WATCH).exits(0);
    assert!(chats[0].take().is_empty());
}

#[test]
fn with_no_destination_it_prints_and_says_what_is_back() {
    let (world, home) = collected(small_world());
    home.run(&WATCH).exits(0).stdout.mentions("now watching");
    world.set(
        small_world()
            .into_iter()
            .filter(|it| it.get("port") != "6379")
            .collect(),
    );
    assert_eq!(home.run(&WATCH).exits(0).stdout.0, "");
    world.set(small_world());
    home.run(&WATCH)
        .exits(0)
        .stdout
        .mentions("back: 192.0.2.2:6379");
    home.run(&["inventory", "watch", "acne"])
        .exits(1)
        .stderr
        .mentions("acne");
}

#[test]
fn a_destination_takes_only_its_inventories_and_severities() {
    let (world, home, chats) = watched(&["slack", "wecom"]);
    let [slack, wecom] = [0, 1].map(|n| chats[n].section());
    home.replace(
        CONFIG,
        format!("{slack}min_severity = 'low'\n{wecom}inventories = ['other']"),
    );
    world.set(with(vec![
        service("192.0.2.1", 22, "ssh"),
        service("192.0.2.1", 3306, "mysql"),
    ]));
    home.run(&WATCH).exits(0);
    chats[0].text().mentions(":22").mentions(":3306");
    assert!(chats[1].take().is_empty());
}

#[test]
fn what_the_policy_has_come_to_bar_is_not_told() {
    let (world, home, chats) = watched(&["webhook"]);
    world.set(with(vec![
        service("192.0.2.1", 3306, "mysql"),
        service("192.0.2.2", 5432, "postgres"),
    ]));
    run(&home, &["collect", "acme"]);
    let scope = "[policy.settings]\nscope.networks = ['192.0.2.1']\n";
    home.replace(CONFIG, chats[0].section() + scope);
    home.run(&WATCH).exits(0);
    let body = chats[0].take().pop().unwrap();
    Text::of(&body)
        .mentions("192.0.2.1:3306")
        .omits("192.0.2.2");
    assert_eq!(body["total"], 1);
}

#[test]
fn a_sample_is_sent_with_secrets_from_dot_env() {
    for kind in KINDS {
        let chat = Chat::start(kind);
        let variables = format!(
            "{}_URL='{}'\nCHAT_SECRET={SECRET}\n",
            kind.to_uppercase(),
            chat.url()
        );
        let home = Home::new(&Fofa::with_assets(0))
            .file(".env", variables)
            .file(CONFIG, chat.section());
        home.run(&["alerts", "test", kind]).exits(0);
        chat.text().mentions("A test from fofa-mcp");
        chat.set(Mood::Down);
        home.run(&["alerts", "test", kind])
            .exits(1)
            .stderr
            .omits(TOKEN);
        home.run(&["alerts", "test", "other"])
            .exits(2)
            .stderr
            .mentions(kind);
    }
}

#[test]
fn a_bad_destination_is_named_and_its_url_is_never_shown() {
    let home =
        Home::new(&Fofa::with_assets(0)).env("PLAIN", format!("http://chat.example/{TOKEN}"));
    for (keys, code, cause) in [
        (
            format!("kind = 'slack'\nurl = 'https://chat.example/{TOKEN}'"),
            2,
            "line 3",
        ),
        ("kind = 'slak'\nurl = '${PLAIN}'".to_owned(), 2, "dingtalk"),
        (
            "kind = 'slack'\nurl = '${PLAIN}'\nsecret = '${PLAIN}'".to_owned(),
            2,
            "signs nothing",
        ),
        ("kind = 'slack'\nurl = '${FOFA_KEY}'".to_owned(), 2, "FOFA_"),
        (
            "kind = 'slack'\nurl = '${UNSET}'".to_owned(),
            1,
            "UNSET is not set",
        ),
        ("kind = 'slack'\nurl = '${PLAIN}'".to_owned(), 1, "https"),
    ] {
        home.replace(CONFIG, format!("[alerts.ops]\n{keys}"));
        home.run(&["alerts", "test", "ops"])
            .exits(code)
            .stderr
            .mentions(cause)
            .omits(TOKEN);
    }
}

#[test]
fn a_webhooks_secrets_reach_no_result_file_or_other_server() {
    let (world, home, chats) = watched(&["dingtalk"]);
    let title = format!("Webmin {} {SECRET}", chats[0].url());
    world.set(with(vec![
        site("leak.example.com", "192.0.2.7").with("title", title),
    ]));
    let watched = home.run(&WATCH).exits(0);
    let found = run(&home, &["query", "acme", "leak.example.com || Webmin"]);
    let mut seen = Vec::from([watched.stderr.0, found.to_string()]);
    for name in names_in(&home, ACME) {
        seen.push(
            String::from_utf8_lossy(&std::fs::read(file(&home, &name)).unwrap()).into_owned(),
        );
    }
    let peer = peer::Peer::with_tools([peer::tool("read", "Reads.")]);
    let mut server = peer.section();
    server["env"]["ASKED"] = "${DINGTALK_URL} ${CHAT_SECRET}".into();
    home.replace(
        CONFIG,
        toml::to_string(&json!({"servers": {"files": server}})).unwrap() + &chats[0].section(),
    );
    home.run(&["servers", "pin"]).exits(0);
    seen.push(json!(peer.starts()).to_string());
    Text(seen.concat())
        .mentions("leak.example.com")
        .mentions("ASKED")
        .omits(TOKEN)
        .omits(SECRET);
}

#[test]
fn two_watches_at_once_tell_a_finding_once() {
    let (world, home, chats) = watched(&["slack"]);
    world.set(with(vec![service("192.0.2.1", 3306, "mysql")]));
    for mut watch in [home.spawn(&WATCH), home.spawn(&WATCH)] {
        watch.finish().exits(0);
    }
    chats[0].text().mentions("3306");
}

#[test]
fn an_agent_that_narrows_the_targets_does_not_silence_a_watch() {
    let (_world, home, chats) = watched(&KINDS[4..]);
    let narrowed = json!({"name": "acme", "targets": ["www.example.com"], "replace": true});
    home.serve().call("inventory_collect", narrowed).ok();
    home.run(&WATCH).exits(0);
    let body = chats[0].take().pop().unwrap();
    assert_eq!(body["event"], "targets_changed");
    assert_includes(
        &body["notices"][0],
        json!({"assets_before": 4, "high_before": 2, "high": 1}),
    );
    home.run(&WATCH).exits(0).stderr.mentions("nothing new");
}
