//! Owners, a CMDB's list, and a report for each owner.

use super::stored::names_in;
use super::*;

/// Each asset's address, port and `field`, as one text.
fn each(home: &Home, field: &str) -> Vec<String> {
    let found = run(home, &["query", "acme", "-f", &format!("ip,port,{field}")]);
    let rows = found["data"].as_array().unwrap().iter();
    let mut rows = Vec::from_iter(rows.map(|row| {
        ["ip", "port", field]
            .map(|key| row[key].as_str().unwrap())
            .join(" ")
    }));
    rows.sort();
    rows
}

fn take_list(home: &Home, contents: impl AsRef<[u8]>, flags: &[&str]) -> Exit {
    home.replace("cwd/cmdb.csv", contents);
    home.run(&[&["inventory", "mark", "acme", "--from", "cmdb.csv"], flags].concat())
}

#[test]
fn the_newest_rule_gives_the_owner_also_of_a_later_asset() {
    let (world, home) = collected(small_world());
    run(
        &home,
        &["mark", "acme", r#"ip="192.0.2.1""#, "--owner", "Web"],
    );
    run(
        &home,
        &["mark", "acme", r#"check="database""#, "--owner", "DBAs"],
    );
    world.set([small_world(), vec![service("192.0.2.1", 3306, "mysql")]].concat());
    run(&home, &["collect", "acme"]);
    let expected = [
        "192.0.2.1 3306 DBAs",
        "192.0.2.1 3389 Web",
        "192.0.2.1 443 Web",
        "192.0.2.2 443 ",
        "192.0.2.2 6379 DBAs",
    ];
    assert_eq!(each(&home, "owner"), expected);
    let top = run(&home, &["findings", "acme", "--top", "3"]);
    assert_eq!(column(&top, "owner"), ["DBAs", "DBAs", "Web"]);
    assert_eq!(
        column(
            &run(&home, &["changes", "acme", "--where", "owner=dbas"]),
            "port"
        ),
        ["3306"]
    );
    run(&home, &["unmark", "acme", "2"]);
    assert_eq!(each(&home, "owner")[0], "192.0.2.1 3306 Web");
}

#[test]
fn a_rule_on_a_field_that_is_now_barred_gives_no_owner_and_says_so() {
    let (_world, home) = collected(small_world());
    run(
        &home,
        &["mark", "acme", r#"title="VPN""#, "--owner", "Network"],
    );
    home.replace(CONFIG, "[policy.settings]\ndenied_fields = ['title']");
    let found = run(&home, &["query", "acme", "-g", "owner"]);
    assert_eq!(column(&found, "owner"), [""]);
    warnings(&found).mentions("mark(s) 1");
    Text::of(&run(&home, &["marks", "acme"])).omits("VPN");
}

#[test]
fn a_list_finds_what_is_not_on_record_however_it_was_saved() {
    let (_world, home) = collected(small_world());
    home.run(&["inventory", "query", "acme", "on_record=false"])
        .exits(1)
        .stderr
        .mentions("--from");
    let utf16 = |text: &str| {
        Vec::from_iter(
            "\u{feff}"
                .encode_utf16()
                .chain(text.encode_utf16())
                .flat_map(u16::to_le_bytes),
        )
    };
    let gbk = encoding_rs::GBK
        .encode("域名,负责人\nexample.com,\nvpn.example.com,Net\n192.0.2.1,Web\n")
        .0;
    for (contents, flags) in [
        (
            b"host,owner\nexample.com,\nvpn.example.com,Net\n192.0.2.1,Web\n".to_vec(),
            &[][..],
        ),
        (b"VPN.example.com.,Net\n192.0.2.0/31,Web".to_vec(), &[]),
        (
            utf16(
                "Our assets\r\n\r\nNo\tBusiness Owner\tFQDN\tIP address\r\n1\tNet\thttps://vpn.example.com/\t\r\n2\t Web \tweb01\t192.0.2.1\r\n",
            ),
            &[],
        ),
        (
            b"\xef\xbb\xbfsep=;\nOwner;Host\n\"Net\";v*.example.com\nWeb;192.0.2.0-1\n".to_vec(),
            &[],
        ),
        (gbk.to_vec(), &["--encoding", "gbk"]),
    ] {
        take_list(&home, contents, flags).exits(0);
        let expected = [
            "192.0.2.1 3389 Web",
            "192.0.2.1 443 Web",
            "192.0.2.2 443 Net",
            "192.0.2.2 6379 ",
        ];
        assert_eq!(each(&home, "owner"), expected);
        assert_eq!(
            column(
                &run(&home, &["query", "acme", r#"on_record="false""#]),
                "port"
            ),
            ["6379"]
        );
    }
    assert_eq!(run(&home, &["marks", "acme"])["summary"]["total"], 1);

    take_list(&home, "*.example.com\n", &[])
        .exits(0)
        .stderr
        .mentions("in place of the earlier list");
    assert_eq!(
        column(&run(&home, &["query", "acme", "on_record=true"]), "port"),
        ["443"; 2]
    );
}

#[test]
fn a_workbook_is_a_list_too_and_a_rule_comes_before_it() {
    let (_world, home) = collected(small_world());
    run(&home, &["mark", "acme", "port=443", "--owner", "Web"]);
    run(
        &home,
        &[
            "report",
            "acme",
            "-o",
            "cmdb.xlsx",
            "--where",
            "port=443",
            "-f",
            "host,owner",
        ],
    );
    run(&home, &["unmark", "acme", "1"]);
    let taken = run(
        &home,
        &["mark", "acme", "--from", "cmdb.xlsx", "--sheet", "Assets"],
    );
    assert_includes(&taken["summary"], json!({"entries": 2, "with_owner": 2}));
    run(
        &home,
        &["mark", "acme", r#"ip="192.0.2.2""#, "--owner", "Net"],
    );
    assert_eq!(
        each(&home, "owner"),
        [
            "192.0.2.1 3389 ",
            "192.0.2.1 443 Web",
            "192.0.2.2 443 Net",
            "192.0.2.2 6379 Net"
        ]
    );
}

#[test]
fn a_list_with_bad_lines_is_named_and_leaves_the_last_in_force() {
    let (_world, home) = collected(small_world());
    take_list(&home, "192.0.2.1\n", &[]).exits(0);
    take_list(
        &home,
        "host,owner\nvpn.example.com,Net\n192.0.2.300,Web\n",
        &[],
    )
    .exits(1)
    .stderr
    .mentions("Line 3 of cmdb.csv")
    .mentions("192.0.2.300");
    take_list(&home, "# nothing yet\n", &[])
        .exits(1)
        .stderr
        .mentions("no name");
    assert_eq!(
        column(&run(&home, &["query", "acme", "on_record=true"]), "ip"),
        ["192.0.2.1"; 2]
    );
}

#[test]
fn each_owner_gets_a_file_with_only_its_assets_and_no_name_becomes_a_path() {
    let more = vec![
        service("192.0.2.2", 21, "ftp"),
        service("192.0.2.2", 22, "ssh"),
    ];
    let (_world, home) = collected([small_world(), more].concat());
    let split = [
        "inventory",
        "report",
        "acme",
        "-o",
        "week.md",
        "--split-by",
        "owner",
    ];
    home.run(&split)
        .exits(1)
        .stderr
        .mentions("No asset has an owner");
    for (port, owner) in [
        ("3389", r#"../../Web "team"\"#),
        ("6379", "web/team"),
        ("21", "安全组"),
        ("22", ".."),
    ] {
        run(
            &home,
            &["mark", "acme", &format!("port={port}"), "--owner", owner],
        );
    }
    let written = run(&home, &split[1..]);
    let names = names_in(&home, "cwd");
    assert_eq!(names.len(), 5);
    for name in ["week-no-owner.md", "week-web-team.md", "week-安全组.md"] {
        assert!(names.iter().any(|it| it == name), "{names:?}");
    }
    assert_eq!(column(&written, "assets"), ["2", "1", "1", "1", "1"]);
    Text(std::fs::read_to_string(home.path("cwd/week-web-team.md")).unwrap())
        .mentions("192.0.2.1:3389")
        .omits("192.0.2.2");
    home.run(&split).exits(2).stderr.mentions("--force");
}
