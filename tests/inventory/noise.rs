//! What moves by itself is no news, and what is risky comes first.

use sha2::{Digest, Sha256};

use super::*;

/// Collects `before` and then `after`, and gives the changes.
fn changes(before: Vec<Asset>, after: Vec<Asset>) -> (Home, Value) {
    let (world, home) = collected(before);
    world.set(after);
    run(&home, &["collect", "acme"]);
    let result = run(&home, &["changes", "acme"]);
    (home, result)
}

#[track_caller]
fn assert_exit(home: &Home, fail_on: &str, code: i32) {
    home.run(&["inventory", "changes", "acme", "--fail-on", fail_on])
        .exits(code);
}

/// Our site on an address of a CDN, which has a stranger's site and ports of its own.
fn behind_cdn(ip: &str) -> Vec<Asset> {
    vec![
        site("www.example.com", ip),
        site("shop.example.net", ip),
        service(ip, 8443, "https"),
        service(ip, 22, "ssh"),
    ]
}

fn wildcard(numbers: std::ops::Range<u32>, title: &str) -> Vec<Asset> {
    let label = |n: u32| hex::encode(&Sha256::digest(n.to_be_bytes())[..5]);
    let name = |n| site(&format!("{}.dev.example.com", label(n)), "192.0.2.1").with("title", title);
    numbers.map(name).collect()
}

#[test]
fn a_cdns_next_address_fails_no_run_unless_it_brings_a_high_finding() {
    let (home, result) = changes(behind_cdn("192.0.2.1"), behind_cdn("192.0.2.2"));
    assert_includes(
        &result["summary"],
        json!({"new": 0, "gone": 0, "changed": 0, "moved": 1, "candidates": {"new": 2}}),
    );
    assert_exit(&home, "any", 0);

    let risky = [
        behind_cdn("192.0.2.2"),
        vec![service("192.0.2.2", 6379, "redis")],
    ]
    .concat();
    let (home, result) = changes(behind_cdn("192.0.2.1"), risky);
    assert_includes(
        &result["data"][0],
        json!({"port": "6379", "severity": "high"}),
    );
    assert_exit(&home, "new", 1);
    assert_exit(&home, "gone", 0);
}

#[test]
fn a_move_is_quiet_only_within_one_cdn_or_cloud() {
    let at = |ip, org| vec![site("www.example.com", ip).with("org", org)];
    for (before, after, kind) in [
        ("FASTLY", "FASTLY", "moved"),
        ("Example Hosting", "FASTLY", "changed"),
        ("Example Hosting", "Example Hosting", "changed"),
    ] {
        let (_, result) = changes(at("192.0.2.1", before), at("192.0.2.2", after));
        assert_eq!(column(&result, "change"), [kind]);
    }
}

#[test]
fn wildcard_dns_is_one_row_and_one_finding() {
    let (home, result) = changes(wildcard(0..300, "Login"), wildcard(200..500, "Login"));
    assert_eq!(column(&result, "host"), ["*.dev.example.com"]);
    assert_eq!(
        column(&result, "details"),
        ["wildcard DNS: 200 name(s) came and 200 went"]
    );
    assert_exit(&home, "any", 0);
    let finding = &run(&home, &["findings", "acme"])["data"][0];
    assert_includes(
        finding,
        json!({"count": 1, "examples": ["*.dev.example.com:443"]}),
    );
    Text::of(&finding["note"]).mentions("wildcard DNS");
}

#[test]
fn a_new_wildcard_and_real_names_beside_one_are_news() {
    let (_, result) = changes(small_world(), [small_world(), wildcard(0..30, "")].concat());
    assert_includes(&result["summary"], json!({"new": 1, "total": 1}));

    let real = vec![
        site("ci.dev.example.com", "192.0.2.1").with("title", "Jenkins"),
        site("api.example.com", "192.0.2.1"),
    ];
    let (_, result) = changes(wildcard(0..30, ""), [wildcard(30..60, ""), real].concat());
    assert_eq!(
        column(&result, "host"),
        ["ci.dev.example.com", "api.example.com", "*.dev.example.com"]
    );
}

#[test]
fn a_renewal_is_shown_and_fails_no_run() {
    let until = |date| site("www.example.com", "192.0.2.1").with("cert.not_after", date);
    let (home, result) = changes(vec![until("2098-01-01")], vec![until("2099-01-01")]);
    assert_eq!(column(&result, "change"), ["renewed"]);
    assert_exit(&home, "any", 0);

    for other in [
        until("2097-01-01"),
        until("2099-01-01").with("cert.subject.cn", "example.net"),
    ] {
        let (_, result) = changes(vec![until("2098-01-01")], vec![other]);
        assert_eq!(column(&result, "change"), ["changed"]);
    }
}

#[test]
fn another_spelling_is_no_change() {
    let header = "host,ip,port,protocol,title,city,cert.domain\n";
    let home = Home::new(&Fofa::with_assets(0));
    for rows in [
        ",2001:db8::1,22,ssh,,,\nwww.example.com,2001:db8::2,443,https,A  b,,\"example.com,example.net\"",
        ",2001:0DB8:0:0:0:0:0:1,22,SSH,,-,\nWWW.Example.com.,[2001:db8:0::2],443,HTTPS,A b,,\"example.net, example.com\"",
    ] {
        home.replace("cwd/a.csv", format!("{header}{rows}\n"));
        run(&home, &["import", "acme", "a.csv"]);
    }
    assert_includes(
        &run(&home, &["changes", "acme"])["summary"],
        json!({"new": 0, "total": 0}),
    );
}

#[test]
fn the_risky_change_comes_first_and_where_narrows_the_list() {
    let shops =
        (0..60).map(|n| site(&format!("a{n}.example.com"), "192.0.2.1").with("title", "Shop"));
    let mysql = site("z.example.com", "192.0.2.1")
        .with("port", 3306)
        .with("protocol", "mysql");
    let (home, result) = changes(
        small_world(),
        shops.chain([mysql]).chain(small_world()).collect(),
    );
    assert_eq!(result["summary"]["new"], 61);
    assert_includes(
        &result["data"][0],
        json!({"host": "z.example.com", "severity": "high"}),
    );
    home.run(&["inventory", "report", "acme"])
        .exits(0)
        .stdout
        .mentions("| 3306 | mysql |");
    for condition in ["protocol=mysql", "check=database"] {
        let narrowed = run(&home, &["changes", "acme", "--where", condition]);
        assert_eq!(column(&narrowed, "host"), ["z.example.com"]);
    }
    let page = |number| {
        column(
            &run(&home, &["changes", "acme", "-n", "7", "--page", number]),
            "host",
        )
    };
    assert_eq!(
        [page("1"), page("2")].concat(),
        column(&result, "host")[..14]
    );
}

#[test]
fn what_may_be_gone_can_be_listed() {
    let (_world, home) = collected(small_world());
    run(&home, &["collect", "acme", "--follow", "none"]);
    assert_eq!(run(&home, &["changes", "acme"])["data"], json!([]));
    let result = run(&home, &["changes", "acme", "--maybe"]);
    assert_eq!(column(&result, "change"), ["maybe_gone", "maybe_gone"]);
    assert_eq!(column(&result, "port"), ["3389", "6379"]);
}

#[test]
fn a_comparison_of_several_parts_counts_each_asset_once() {
    let home = Home::new(&Fofa::with_assets(0));
    let title = "x".repeat(2000);
    for numbers in [0..900, 300..1500] {
        let rows: String = numbers
            .map(|n| format!("h{n}.example.com,80,{title}\n"))
            .collect();
        home.replace("cwd/a.csv", format!("host,port,title\n{rows}"));
        run(&home, &["import", "acme", "a.csv"]);
    }
    let summary = &run(&home, &["changes", "acme", "-n", "1"])["summary"];
    assert_includes(summary, json!({"new": 600, "gone": 300, "changed": 0}));
}

#[test]
fn a_week_without_a_collect_is_not_a_week_without_changes() {
    let mut home = Home::new(&Fofa::with_assets(0)).flags(&["--demo"]);
    for _ in 0..2 {
        run(&home, &["collect", "acme", "www.example.com"]);
    }
    home = home.env("FOFA_DEMO_DAY", 20);
    let exit = home.run(&[
        "inventory",
        "changes",
        "acme",
        "--since",
        "7d",
        "--fail-on",
        "new",
    ]);
    exit.exits(1).stderr.mentions("nothing was compared");
}

#[test]
fn a_wildcard_hides_no_new_finding() {
    let kubernetes =
        site("kube.dev.example.com", "192.0.2.1").with("protocol", "kubernetes(https)");
    for (after, severity) in [
        ([wildcard(20..40, ""), vec![kubernetes]].concat(), "high"),
        (wildcard(20..40, "Index of /"), "medium"),
    ] {
        let (home, result) = changes(wildcard(0..20, ""), after);
        assert_includes(
            &result["data"][0],
            json!({"change": "new", "severity": severity}),
        );
        assert_exit(&home, "new", 1);
    }
}

#[test]
fn names_that_people_chose_are_no_wildcard() {
    let names =
        "www2 mail shop postgres backstage sftpgw nightly graphql rabbitmq wiki git api payroll";
    let behind_balancer =
        |name| site(&format!("{name}.example.com"), "192.0.2.1").with("title", "403 Forbidden");
    let sites: Vec<_> = names.split(' ').map(behind_balancer).collect();
    let (_, result) = changes(sites[..12].into(), sites);
    assert_eq!(column(&result, "host"), ["payroll.example.com"]);
}

#[test]
fn a_wildcard_is_one_row_on_many_addresses_and_with_its_name_in_the_title() {
    let reshaped = |numbers, reshape: fn(usize, Asset) -> Asset| {
        let assets = wildcard(numbers, "Parked").into_iter().enumerate();
        assets.map(|(n, asset)| reshape(n, asset)).collect()
    };
    let shapes: [fn(usize, Asset) -> Asset; 2] = [
        |n, asset| asset.with("ip", format!("192.0.2.{}", n % 40 + 1)),
        |_, asset| {
            let title = asset.get("host").replace("https://", "Welcome to ");
            asset.with("title", title)
        },
    ];
    for shape in shapes {
        let (home, result) = changes(reshaped(0..60, shape), reshaped(60..120, shape));
        assert_eq!(
            column(&result, "details"),
            ["wildcard DNS: 60 name(s) came and 60 went"]
        );
        assert_exit(&home, "any", 0);
    }
}

#[test]
fn a_cdns_ports_are_candidates_and_a_databases_next_address_is_news() {
    let on = |ip: &str, org| {
        [site("www.example.com", ip), service(ip, 2083, "https")]
            .map(|asset| asset.with("org", org))
            .into()
    };
    let (home, _) = changes(
        on("192.0.2.1", "Cloudflare, Inc."),
        on("192.0.2.2", "CLOUDFLARENET"),
    );
    assert_exit(&home, "any", 0);

    let redis = |ip| {
        vec![
            site("db.example.com", ip)
                .with("protocol", "redis")
                .with("org", "AMAZON-02"),
        ]
    };
    let (_, result) = changes(redis("192.0.2.1"), redis("192.0.2.2"));
    assert_eq!(column(&result, "change"), ["changed"]);
}

#[test]
fn a_file_of_targets_is_not_taken_for_a_domain() {
    let world = World::start(small_world());
    let exit = world
        .home()
        .run(&["inventory", "collect", "acme", "targets.txt"]);
    exit.exits(2).stderr.mentions("--targets targets.txt");
    assert_eq!(world.fofa.count(), 0);
}
