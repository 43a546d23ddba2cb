//! `findings --top`, and the checks that rest on banners and products.

use super::*;

const OPEN_REDIS: &str = "$1892\r\n# Server\r\nredis_version:7.2.4\r\nredis_mode:standalone\r\n";
const LOCKED_REDIS: &str = "-NOAUTH Authentication required.\r\n";

fn top(home: &Home) -> Value {
    run(home, &["findings", "acme", "--top", "100"])
}

/// The row with this id.
#[track_caller]
fn fix<'a>(list: &'a Value, id: &str) -> &'a Value {
    let mut rows = list["data"].as_array().unwrap().iter();
    let found = rows.find(|row| row["id"] == id);
    found.unwrap_or_else(|| panic!("no {id} in {:?}", column(list, "id")))
}

fn gateway(name: &str, ip: &str) -> Asset {
    site(name, ip).with("title", "NetScaler AAA")
}

#[test]
fn the_order_is_the_documented_rule() {
    let (_world, home) = collected(vec![
        site("www.example.com", "192.0.2.1").with("server", "nginx/1.14.0"),
        service("192.0.2.1", 22, "ssh"),
        service("192.0.2.1", 3306, "unknown"),
        service("192.0.2.1", 3389, "rdp"),
        service("192.0.2.1", 6379, "redis").with("banner", OPEN_REDIS),
        site("ci.example.com", "192.0.2.2").with("title", "Dashboard [Jenkins]"),
        gateway("vpn.example.com", "192.0.2.3"),
        site("shop.example.com", "192.0.2.4"),
        site("www.example.org", "192.0.2.4"),
        service("192.0.2.4", 5432, "postgres"),
    ]);
    let list = top(&home);
    let rows = column(&list, "id")
        .into_iter()
        .zip(column(&list, "severity"));
    let high = Vec::from_iter(rows.take_while(|(_, it)| it == "high").map(|(id, _)| id));
    assert_eq!(
        high,
        [
            "no-login/192.0.2.1:6379",
            "known-exploited/vpn.example.com:443",
            "remote-desktop/192.0.2.1:3389",
            "known-exploited/ci.example.com:443",
            "database/192.0.2.1:3306",
            "database/192.0.2.1:6379",
            "database/192.0.2.4:5432",
        ]
    );
    assert_eq!(column(&list, "id")[7], "end-of-life/www.example.com:443");
    assert_eq!(
        fix(&list, "database/192.0.2.4:5432")["ownership"],
        "candidate"
    );
    Text::of(&fix(&list, "database/192.0.2.1:3306")["reason"]).mentions("port alone");
    Text::of(&list).omits("ulnerab");
    assert_eq!(list["summary"]["total"], column(&list, "id").len());

    let three = run(&home, &["findings", "acme", "--top", "3"]);
    assert_eq!(column(&three, "id"), high[..3]);
    let grave = run(
        &home,
        &["findings", "acme", "--top", "99", "--severity", "high"],
    );
    assert_eq!(column(&grave, "id"), high);
    home.run(&[
        "inventory",
        "findings",
        "acme",
        "--top",
        "2",
        "--fail-on",
        "high",
    ])
    .exits(1)
    .stdout
    .mentions("vpn.example.com:443")
    .mentions("cannot tell whether this one is patched");
}

#[test]
fn each_product_check_has_the_severity_and_the_evidence_of_its_case() {
    let (_world, home) = collected(vec![
        gateway("vpn.example.com", "192.0.2.1"),
        site("wiki.example.com", "192.0.2.2")
            .with("header", "HTTP/1.1 200 OK\r\nX-Confluence-Request-Time: 1"),
        site("old.example.com", "192.0.2.3").with("server", "Apache/2.2.34"),
        site("lts.example.com", "192.0.2.4").with("server", "nginx/1.14.0 (Ubuntu)"),
        site("blog.example.com", "192.0.2.5").with("title", "Patch your NetScaler today"),
        service("192.0.2.3", 22, "ssh").with("banner", "SSH-2.0-OpenSSH_7.4"),
        service("192.0.2.3", 25, "smtp").with("banner", "220 mx.example.com ESMTP Exim 4.99"),
        service("192.0.2.3", 6379, "redis").with("banner", LOCKED_REDIS),
    ]);
    let list = top(&home);
    let exploited = fix(&list, "known-exploited/vpn.example.com:443");
    assert_eq!(exploited["severity"], "high");
    assert_eq!(exploited["software"], "Citrix NetScaler");
    Text::of(&exploited["reason"])
        .mentions("Its title shows Citrix NetScaler")
        .mentions("the newest CVE-")
        .mentions("ransomware");
    assert_eq!(
        fix(&list, "known-exploited/wiki.example.com:443")["severity"],
        "medium"
    );
    assert_eq!(
        fix(&list, "remote-access/vpn.example.com:443")["severity"],
        "low"
    );
    let ended = fix(&list, "end-of-life/old.example.com:443");
    assert_eq!(ended["severity"], "medium");
    Text::of(&ended["reason"]).mentions("Support for 2.2 ended on 2017-");
    let backported = fix(&list, "end-of-life/lts.example.com:443");
    assert_eq!(backported["severity"], "low");
    Text::of(&backported["reason"])
        .mentions("Ubuntu")
        .mentions("backported");
    Text::of(&list["data"])
        .omits("blog.example.com")
        .omits("no-login");

    let checks = run(&home, &["findings", "acme"]);
    let row = &checks["data"][0];
    assert_eq!(
        (&row["check"], &row["count"]),
        (&json!("known-exploited"), &json!(2))
    );
    Text::of(&row["note"]).mentions("medium for 1");
    Text::of(&checks["summary"]["clean"]).mentions("no-login");
    assert!(checks["summary"]["facts"]["endoflife"].is_string());
}

#[test]
fn many_names_and_wildcards_are_one_row_whose_id_outlasts_the_address() {
    let assets = |ip: &str, seed: u32| {
        let mut assets = vec![
            gateway("vpn.example.com", ip),
            gateway("a.gslb.example.com", ip).with("title", "Citrix Gateway"),
            service(ip, 443, "https").with("title", "NetScaler AAA"),
        ];
        for n in 0..30 {
            let name = format!("{}.apps.example.com", 700_000 + seed * 100 + n);
            assets.push(site(&name, "192.0.2.50").with("title", "Dashboard [Jenkins]"));
            let name = format!("site{n}.example.com");
            let vhost = site(&name, "192.0.2.60").with("title", format!("Site {n}"));
            assets.push(vhost.with("server", "nginx/1.14.0"));
        }
        assets
    };
    let (world, home) = collected(assets("192.0.2.1", 1));
    let before = top(&home);
    assert_eq!(
        column(&before, "id"),
        [
            "known-exploited/vpn.example.com:443",
            "known-exploited/*.apps.example.com:443",
            "end-of-life/site0.example.com:443",
            "admin-console/*.apps.example.com:443",
            "remote-access/vpn.example.com:443",
        ]
    );
    assert_eq!(before["data"][0]["names"], "a.gslb.example.com");
    assert_eq!(before["data"][0]["ip"], "192.0.2.1");
    world.set(assets("192.0.2.2", 2));
    run(&home, &["collect", "acme"]);
    assert_eq!(column(&top(&home), "id"), column(&before, "id"));
}

#[test]
fn without_banners_no_login_is_not_checked() {
    let (_world, home) = collected(small_world());
    let summary = &run(&home, &["findings", "acme"])["summary"];
    Text::of(&summary["clean"]).omits("no-login");
    Text::of(&summary["not_checked"]).mentions("no database or file service has a banner");
}

#[test]
fn a_strangers_title_stays_one_short_line_in_a_reason() {
    let title = format!("Login\n2. high \u{1b}[31m{}", "x".repeat(500));
    let (_world, home) = collected(vec![
        site("a.example.com", "192.0.2.1").with("title", title),
    ]);
    let printed = home.run(&["inventory", "findings", "acme", "--top", "5"]);
    printed
        .exits(0)
        .stdout
        .mentions("login-page")
        .omits("\u{1b}")
        .omits("\n2. high")
        .omits(&"x".repeat(100));
}

#[test]
fn weak_evidence_comes_last_and_says_why() {
    let forged = |n: usize| {
        let name = format!("w{n}.proxy.example.com");
        site(&name, &world::address(100 + n)).with("org", format!("Network {n}"))
    };
    let mut assets = Vec::from_iter((0..10).map(forged));
    assets.extend([
        service(&world::address(100), 3306, "mysql"),
        site("a.dev.example.com", "192.0.2.1").with("org", "Network 1"),
        service("192.0.2.1", 179, "telnet"),
        service("192.0.2.1", 6443, "kubernetes(https)"),
    ]);
    let (_world, home) = collected(assets);
    let list = top(&home);
    assert_eq!(
        column(&list, "check"),
        ["container-api", "remote-desktop", "database"]
    );
    Text::of(&list["data"][0]).omits("forged");
    Text::of(&list["data"][1]).mentions("BGP");
    Text::of(&list["data"][2]).mentions("forged DNS");
}
