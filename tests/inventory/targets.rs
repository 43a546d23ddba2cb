//! Lists and tables of targets, as people write them.

use super::*;

/// The values that a collect of `file` searched for, and its result.
#[track_caller]
fn asked_for(file: &str) -> (String, Value) {
    let world = World::start(Vec::new());
    let home = world.home().file("cwd/list.txt", file);
    let result = run(&home, &["collect", "acme", "--targets", "list.txt"]);
    let tree = fofa_dsl::parse(&world.fofa.last().query()).unwrap();
    let values = tree.conditions().map(|condition| condition.value.text());
    (Vec::from_iter(values).join(" "), result)
}

fn hosts(home: &Home) -> Vec<String> {
    column(&run(home, &["query", "acme"]), "host")
}

#[test]
fn masks_and_ranges_are_blocks() {
    let range = "192.0.2.10/31 192.0.2.12/30 192.0.2.16/30 192.0.2.20";
    for (written, blocks) in [
        ("192.0.2.0 255.255.255.0", "192.0.2.0/24"),
        ("192.0.2.0/255.255.255.128", "192.0.2.0/25"),
        ("192.0.2.0 netmask 255.255.255.0", "192.0.2.0/24"),
        ("192.0.2.0,0.0.0.255", "192.0.2.0/24"),
        ("192.0.2.0 / 24", "192.0.2.0/24"),
        ("192.0.2.*", "192.0.2.0/24"),
        ("192.0.2.10-20", range),
        ("192.0.2.10 – 192.0.2.20", range),
        ("192.0.2.10至192.0.2.20", range),
        ("192.0.2.10 to 192.0.2.20", range),
        ("１９２.０.２.１０～２０", range),
        ("2001:db8::10-1f", "2001:db8::10/124"),
        ("- 192.0.2.1\n- 192.0.2.9", "192.0.2.1 192.0.2.9"),
    ] {
        assert_eq!(asked_for(written).0, blocks, "{written}");
    }
    let world = World::start(small_world());
    let result = run(
        &world.home(),
        &["collect", "acme", "192.0.2.0", "255.255.255.0"],
    );
    assert_includes(
        &result["summary"],
        json!({"assets": 4, "targets_without_assets": 0}),
    );
}

#[test]
fn a_pattern_finds_the_names_that_match_it() {
    let names = ["prod", "preprod", "prod2", "api-eu", "api", "myapi-eu"];
    let sites = names.map(|name| site(&format!("{name}.example.com"), "192.0.2.1"));
    let world = World::start(sites.into());
    let home = world
        .home()
        .file("cwd/list.txt", "*prod.example.com\napi-*.example.com");
    run(&home, &["collect", "acme", "--targets", "list.txt"]);
    let matching = ["api-eu", "preprod", "prod"].map(|name| format!("https://{name}.example.com"));
    assert_eq!(hosts(&home), matching);
    let result = run(&home, &["query", "acme", r#"target="*prod.example.com""#]);
    assert_eq!(result["summary"]["total"], 2);

    let exported = home.run(&[
        "export",
        "--targets",
        "list.txt",
        "-f",
        "host",
        "-o",
        "-",
        "--format",
        "txt",
    ]);
    exported
        .exits(0)
        .stdout
        .mentions("preprod")
        .omits("prod2")
        .omits("myapi");
}

#[test]
fn a_root_is_asked_for_by_domain_unless_fofa_might_not_call_it_one() {
    let world = World::start(Vec::new());
    let home = world.home();
    for (target, query) in [
        ("例子.example", r#"domain="xn--fsqu00a.example""#),
        ("acme.gd.cn", r#"domain="acme.gd.cn""#),
        ("acme.gob.mx", r#"domain="acme.gob.mx""#),
        ("acme.github.io", r#"host="acme.github.io""#),
    ] {
        run(&home, &["collect", target, target]);
        assert_eq!(world.fofa.last().query(), query);
    }
}

#[test]
fn a_scope_takes_international_names_and_admits_no_others() {
    let world = World::start(
        vec![
            site("www.xn--fsqu00a.example", "192.0.2.1"),
            site("shop.例子.example", "192.0.2.2"),
            site("www.个例子.example", "192.0.2.3"),
            site("acme.github.io", "192.0.2.4"),
            site("notacme.github.io", "192.0.2.5"),
        ]
        .into_iter()
        .map(|site| {
            if site.get("host").is_ascii() {
                site
            } else {
                site.with("domain", "xn--fsqu00a.example")
            }
        })
        .collect(),
    );
    let scope = "policy.settings.scope.domains = ['例子.example', 'acme.github.io']";
    let home = world.home().file(CONFIG, scope);
    run(&home, &["collect", "acme", "192.0.2.0/24"]);
    let mut addresses = column(&run(&home, &["query", "acme"]), "ip");
    addresses.sort();
    assert_eq!(addresses, ["192.0.2.1", "192.0.2.2", "192.0.2.4"]);
}

#[test]
fn a_tables_targets_are_read_and_its_other_columns_are_named() {
    for (table, targets, unread) in [
        ("Domain name\nexample.com", "example.com", ""),
        (
            "IP,Owner,Site\n192.0.2.1,web,HQ",
            "192.0.2.1",
            "`Owner`, `Site`",
        ),
        (
            "Domain;Registrar\nexample.com;example.net",
            "example.com",
            "`Registrar`",
        ),
        (
            "#\tIP address\tGateway IP\n1\t192.0.2.1\t192.0.2.254",
            "192.0.2.1",
            "Gateway",
        ),
        (
            "负责人,域名\n张三，李四,例子.example",
            "xn--fsqu00a.example",
            "负责人",
        ),
        ("Besitzer,Adresse\nweb,192.0.2.1", "192.0.2.1", "Besitzer"),
        (
            "Assets, May\n\nNote,URL\n\"a,\nb\",https://example.com/\n,\n",
            "example.com",
            "line(s) 1",
        ),
        (
            "Host,IP\nweb01,192.0.2.1\nexample.com,n/a",
            "example.com 192.0.2.1",
            "",
        ),
        ("Start IP,End IP\n192.0.2.8,192.0.2.15", "192.0.2.8/29", ""),
        ("Network,Prefix\n192.0.2.0,25", "192.0.2.0/25", ""),
        ("IP,Mask\n192.0.2.7,255.255.255.0", "192.0.2.7", ""),
        (
            "| IP | Use |\n|---|---|\n| 192.0.2.1 | web |",
            "192.0.2.1",
            "`Use`",
        ),
        (
            "192.0.2.1,web\n192.0.2.2,mail",
            "192.0.2.1 192.0.2.2",
            "column 2",
        ),
    ] {
        let (asked, result) = asked_for(table);
        assert_eq!(asked, targets, "{table}");
        warnings(&result).mentions(unread);
    }
}

#[test]
fn words_beside_a_table_are_not_its_rows() {
    let world = World::start(small_world());
    let home = world
        .home()
        .file("cwd/a.csv", "Owner,Domain\nweb,example.com\n");
    let result = run(
        &home,
        &["collect", "acme", "example.org", "--targets", "a.csv"],
    );
    assert_eq!(result["summary"]["assets"], 6);
}

#[test]
fn an_exclusion_holds_for_what_following_finds_too_and_makes_nothing_gone() {
    let more = vec![
        site("blog.example.com", "192.0.2.3"),
        site("old.blog.example.com", "192.0.2.1"),
        site("myblog.example.com", "192.0.2.1"),
        service("192.0.2.3", 22, "ssh"),
        service("203.0.113.1", 8443, "https").with("cert.domain", "example.com"),
    ];
    let world = World::start([small_world(), more].concat());
    let home = world.home();
    run(
        &home,
        &[
            "collect",
            "acme",
            "example.com",
            "--follow",
            "address,certificate",
        ],
    );
    assert_eq!(hosts(&home).len(), 9);

    let left_out = ["!blog.example.com", "!192.0.2.2", "!203.0.113.0/24"];
    let result = run(
        &home,
        &[&["collect", "acme", "--add"], &left_out[..]].concat(),
    );
    assert_eq!(
        hosts(&home),
        [
            "192.0.2.1:3389",
            "https://myblog.example.com",
            "https://www.example.com"
        ]
    );
    assert_includes(&result["summary"]["changes"], json!({"gone": 0, "new": 0}));

    world.set(vec![
        site("www.example.com", "192.0.2.1"),
        service("192.0.2.1", 3389, "rdp"),
    ]);
    assert_eq!(
        run(&home, &["collect", "acme"])["summary"]["changes"]["gone"],
        1
    );
    let result = run(&home, &["collect", "acme", "--add", "a.blog.example.com"]);
    warnings(&result).mentions("within an exclusion");
}

#[test]
fn every_bad_line_is_named_with_its_cause_and_nothing_is_spent() {
    let world = World::start(small_world());
    let home = world.home();
    let refusal = |list: &str| {
        home.replace("cwd/list.txt", list);
        let exit = home.run(&["inventory", "collect", "acme", "--targets", "list.txt"]);
        Text(exit.exits(1).stderr.0.clone())
    };
    refusal("AS64500\nexample.com\nco.uk\n\n192.0.2.9-1")
        .mentions("line 1")
        .mentions(r#"--query 'asn="64500"'"#)
        .mentions("line 3")
        .mentions("public suffix")
        .mentions("line 5")
        .omits("line 2");
    refusal(&"192.0.2.300\n".repeat(25))
        .mentions("line 20")
        .omits("line 21")
        .mentions("5 more");
    for (list, cause) in [
        ("*example.com", "strangers"),
        ("api-*.co.uk", "strangers"),
        ("192.0.2.0 255.0.255.0", "mask"),
        ("example.com\n255.255.255.0", "follows no address"),
        ("192.0.2.1 - web", "line 1"),
        ("example.com官网", "line 1"),
        ("IP,Owner\n\n192.0.2.1,web\n\n192.0.2.300,db", "line 5"),
        ("IP,Owner\n192.0.2.1,\"web\n192.0.2.2,db", "quote"),
        ("Ours,Theirs\nexample.com,example.net", "`Ours`, `Theirs`"),
        ("IP,Owner", "no row follows"),
        ("# nothing yet", "no target"),
        ("!example.com", "nothing to collect"),
    ] {
        refusal(list).mentions(cause);
    }
    assert_eq!(world.fofa.count(), 0);
    assert_eq!(run(&home, &["list"])["data"], json!([]));
}

#[test]
fn each_of_many_targets_is_found_under_its_own_name() {
    let name = |n: usize| format!("{}{n}.example", "d".repeat(n % 7 + 1));
    let sites = (0..400).map(|n| site(&format!("www.{}", name(n)), "192.0.2.1"));
    let world = World::start(sites.collect());
    let list: Vec<_> = (0..400).step_by(2).map(name).collect();
    let home = world.home().file("cwd/list.txt", list.join("\n"));
    let result = run(
        &home,
        &[
            "collect",
            "acme",
            "--targets",
            "list.txt",
            "--follow",
            "none",
        ],
    );
    assert_includes(
        &result["summary"],
        json!({"assets": 200, "targets_without_assets": 0, "requests": 4}),
    );
}

#[test]
fn services_that_carry_a_name_are_found_whosever_name_it_is() {
    let named = |name: &str, ip, port: u16, protocol| {
        let row = site(name, ip).with("host", format!("{name}:{port}"));
        row.with("port", port).with("protocol", protocol)
    };
    let world = World::start(vec![
        site("www.example.com", "192.0.2.1"),
        named("db.example.com", "192.0.2.1", 3306, "mysql"),
        named("db.example.com", "192.0.2.2", 22, "ssh"),
        service("192.0.2.2", 3389, "rdp"),
        site("shop.example.com", "192.0.2.3"),
        site("www.example.org", "192.0.2.3"),
        named("old.example.org", "192.0.2.3", 6379, "redis"),
    ]);
    let home = world.home();
    run(&home, &["collect", "acme", "example.com"]);
    let owned = |ownership: &str| {
        column(
            &run(&home, &["query", "acme", &format!("ownership={ownership}")]),
            "host",
        )
    };
    assert_eq!(owned("confirmed").len(), 4);
    assert_eq!(owned("linked"), ["192.0.2.2:3389"]);
    assert_eq!(owned("candidate"), ["old.example.org:6379"]);
    // Four of ours, two that show a shared address, and two services: none of ours came twice.
    assert_eq!(world.rows_served(), 8);

    let result = run(&home, &["collect", "block", "192.0.2.0/30"]);
    assert_includes(
        &result["summary"],
        json!({"ownership": {"confirmed": 7}, "requests": 1}),
    );
}
