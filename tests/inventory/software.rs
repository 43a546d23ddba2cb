//! The columns `software`, `check`, `severity` and `last_seen`.

use super::*;

fn world() -> Vec<Asset> {
    let served = |name, ip, server: &str| site(name, ip).with("server", server);
    vec![
        served("old.example.com", "192.0.2.1", "nginx/1.9.15").with("lastupdatetime", today()),
        served("ci.example.com", "192.0.2.2", "nginx/1.14.0").with("title", "Dashboard [Jenkins]"),
        served("new.example.com", "192.0.2.3", "nginx/1.26.0"),
        served("quiet.example.com", "192.0.2.4", "nginx"),
        served("www.example.com", "192.0.2.5", "Apache/2.4.6"),
        site("vpn.example.com", "192.0.2.6").with("title", "Pulse Connect Secure"),
        site("blog.example.com", "192.0.2.7").with("title", "Why we left Jenkins and Ivanti"),
        site("api.example.com", "192.0.2.8").with("header", "HTTP/1.1 200 OK\r\nX-Team: Otters"),
        service("192.0.2.1", 22, "ssh").with("banner", "SSH-2.0-OpenSSH_8.2p1 Ubuntu-4"),
    ]
}

fn today() -> String {
    let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
    format!("{} 00:00:00", &now[..10])
}

fn estate() -> (World, Home) {
    collected(world())
}

/// The first labels of the names of the assets that match.
fn matching(home: &Home, condition: &str) -> Vec<String> {
    let hosts = column(&run(home, &["query", "acme", condition]), "host");
    let label = |host: &String| {
        let name = host.trim_start_matches("https://");
        name.trim_end_matches(".example.com").to_owned()
    };
    hosts.iter().map(label).collect()
}

#[test]
fn software_is_found_by_a_part_of_its_name_an_alias_or_a_version() {
    let (_world, home) = estate();
    for (condition, expected) in [
        (r#"software="jenkins""#, &["ci"][..]),
        (r#"software="ivanti""#, &["vpn"]),
        (r#"software="pulse secure""#, &["vpn"]),
        (r#"software="apache 2.4""#, &["www"]),
        (r#"software=="nginx""#, &["ci", "new", "old", "quiet"]),
        (r#"software=="nginx 1.14.0""#, &["ci"]),
        (r#"software*="nginx 1.?.*""#, &["old"]),
        (r#"software="""#, &["api", "blog"]),
        (r#"software.before="nginx 1.26""#, &["ci", "old"]),
        (r#"software.before="nginx/1.10""#, &["old"]),
        (r#"software.after="nginx 1.14""#, &["ci", "new"]),
        (r#"software.before="openssh 8.10""#, &["192.0.2.1:22"]),
        ("jenkins", &["blog", "ci"]),
        (r#""x-team: otters""#, &["api"]),
        (r#"openssh && port="22""#, &["192.0.2.1:22"]),
    ] {
        assert_eq!(matching(&home, condition), expected, "{condition}");
    }
    for (condition, advice) in [
        (r#"software.before="nginx""#, "a product and a version"),
        (r#"software.before="otterware 2""#, "the catalogue knows"),
        (r#"software.before="cisco 9""#, "several"),
        (r#"severity="grave""#, "low, medium or high"),
    ] {
        let refused = home.run(&["inventory", "query", "acme", condition]);
        refused.exits(1).stderr.mentions(advice);
    }
}

#[test]
fn the_new_columns_can_be_shown_grouped_and_exported() {
    let (_world, home) = estate();
    let fields = "software,check,severity,last_seen";
    let shown = run(&home, &["query", "acme", r#"host="ci.""#, "-f", fields]);
    assert_eq!(column(&shown, "software"), ["Jenkins, nginx 1.14.0"]);
    assert_eq!(column(&shown, "severity"), ["high"]);
    Text::of(&shown["data"][0]["check"])
        .mentions("known-exploited")
        .mentions("end-of-life");
    assert!(shown["summary"]["facts"]["kev"].is_string());
    let seen = run(&home, &["query", "acme", r#"last_seen!="""#, "-f", fields]);
    assert_eq!(column(&seen, "last_seen"), [today()]);

    let count = |field, value: &str| {
        let groups = run(&home, &["query", "acme", "--group-by", field]);
        let place = column(&groups, field).iter().position(|it| it == value);
        groups["data"][place.unwrap()]["count"].clone()
    };
    assert_eq!(count("software", "Jenkins"), 1);
    assert_eq!(count("software", "nginx 1.14.0"), 1);
    assert_eq!(count("check", "known-exploited"), 2);
    assert_eq!(count("severity", "high"), 2);

    let csv = home.run(&["inventory", "report", "acme", "--format", "csv"]);
    csv.exits(0)
        .stdout
        .mentions("software,check,severity,last_seen")
        .mentions("Jenkins, nginx 1.14.0");
}

#[test]
fn an_empty_answer_says_whether_the_catalogue_knows_the_product() {
    let (_world, home) = estate();
    let asked = |condition| warnings(&run(&home, &["query", "acme", condition]));
    asked(r#"software="netscaler""#)
        .mentions("The catalogue knows Citrix NetScaler")
        .mentions("2 of the 9 assets show nothing to recognise");
    asked("otterware").mentions("does not know `otterware`");
    asked(r#"software="jenkins""#).omits("catalogue");
}

#[test]
fn an_assets_rows_pool_what_they_show() {
    let row = || site("ci.example.com", "192.0.2.2");
    let (_world, home) = collected(vec![
        row()
            .with("title", "Dashboard [Jenkins]")
            .with("server", "nginx"),
        row().with("server", "nginx/1.14.0"),
        row(),
    ]);
    let groups = run(&home, &["query", "acme", "--group-by", "software"]);
    assert_eq!(column(&groups, "software"), ["Jenkins", "nginx 1.14.0"]);
    let groups = run(&home, &["query", "acme", "--group-by", "severity"]);
    assert_eq!(column(&groups, "severity"), ["high"]);
}

#[test]
fn nothing_is_drawn_from_a_field_that_the_policy_now_bars() {
    let (_world, home) = estate();
    assert_eq!(matching(&home, r#"software="ivanti""#), ["vpn"]);
    home.replace(
        "fofa-mcp.toml",
        "[policy.settings]\ndenied_fields = [\"title\"]",
    );
    let answer = run(&home, &["query", "acme", r#"software="ivanti""#]);
    assert_eq!(answer["summary"]["total"], 0);
    warnings(&answer).mentions("lacks title");
    let fixes = run(&home, &["findings", "acme", "--top", "50"]);
    Text::of(&fixes["data"]).omits("Ivanti").omits("Jenkins");
    Text::of(&fixes["summary"]["not_checked"]).mentions("known-exploited");
}

#[test]
fn an_operators_product_and_a_check_on_it_apply_to_what_is_already_saved() {
    let (_world, home) = estate();
    home.replace(
        "fofa-mcp.toml",
        r#"
[[plans.inventory.settings.products]]
name = "Otter Gateway"
kind = "vpn"
header = ['^X-Team: Otters']

[[plans.inventory.settings.checks]]
id = "old-nginx"
severity = "high"
where = 'software.before="nginx 1.10"'
title = "Very old nginx"
"#,
    );
    assert_eq!(matching(&home, r#"software="otter""#), ["api"]);
    assert_eq!(matching(&home, "check=remote-access"), ["api", "vpn"]);
    assert_eq!(matching(&home, "check=old-nginx"), ["old"]);
}

#[test]
fn an_advisorys_question_says_what_could_not_be_compared_and_what_the_catalogue_calls_it() {
    let (_world, home) = collected(vec![
        site("a.example.com", "192.0.2.1").with("title", "NetScaler AAA"),
        site("b.example.com", "192.0.2.2").with("title", "Ivanti Connect Secure 22.7R2.4"),
    ]);
    let ask = |condition| run(&home, &["query", "acme", condition]);
    warnings(&ask(r#"software.before="Citrix NetScaler 14.1""#))
        .mentions("1 asset(s) run Citrix NetScaler and show no version");
    warnings(&ask(r#"software="Citrix NetScaler ADC and Gateway""#))
        .mentions("Citrix NetScaler, which 1 asset(s) run");
    warnings(&ask("CVE-2025-5777")).mentions("ask for the product");
    let older = ask(r#"software.before="Ivanti Connect Secure 22.7R2.5""#);
    assert_eq!(
        column(&older, "software"),
        ["Ivanti Connect Secure 22.7R2.4"]
    );
    warnings(&older).omits("no version");
}

#[test]
fn an_operators_name_that_no_feed_has_is_no_all_clear() {
    let (_world, home) = collected(small_world());
    let product =
        "name = 'Portal'\nkind = 'vpn'\ntitle = ['^VPN Login$']\nkev = ['Exmaple: Portal']";
    home.replace(
        CONFIG,
        format!("[[plans.inventory.settings.products]]\n{product}"),
    );
    warnings(&run(&home, &["findings", "acme"])).mentions("name of Portal");
}
