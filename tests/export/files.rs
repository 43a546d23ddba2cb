//! Where the rows go, and what is never written over.

use super::*;

#[test]
fn a_query_has_no_effect_on_the_files_name_or_place() {
    for query in [r#"ip="192.0.2.0/24""#, r#"title="../../x""#] {
        let home = Home::new(&Fofa::with_assets(3));
        home.run(&["export", query, "-o", "资产 1.CSV"]).exits(0);
        assert_eq!(listing(&home, "cwd"), ["资产 1.CSV"]);
        let result = home
            .serve()
            .call("fofa_export", json!({"query": query}))
            .ok();
        let [name] = &listing(&home, "data/exports")[..] else {
            panic!("not one file: {result}");
        };
        assert!(
            name.starts_with("export-2") && name.ends_with(".csv"),
            "{name}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_used_costs_no_quota() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).file("cwd/folder.csv/kept", "");
    for (file, flags, cause) in [
        ("missing/a.csv", "", "cannot write"),
        ("missing/a.xlsx", "", "cannot write"),
        ("folder.csv", "--force", "ordinary file"),
        ("a.pdf", "", "--format"),
        ("-", "--format xlsx", "need a file"),
        ("-", "--resume", "need a file"),
        ("a.xlsx", "--limit 2000000", "1048575"),
        ("a.csv", "--limit 0", "--limit"),
    ] {
        export(&home, file, flags).exits(2).stderr.mentions(cause);
    }
    export(&home, "a.csv", "--dedupe ip")
        .exits(1)
        .stderr
        .mentions("`ip`");
    assert!(searches(&fofa).is_empty());
    assert_eq!(listing(&home, "cwd"), ["folder.csv"]);
}

#[test]
fn a_file_is_replaced_only_with_force() {
    for file in ["a.csv", "a.xlsx"] {
        let fofa = Fofa::with_assets(3);
        let (name, mine) = (format!("cwd/{file}"), "mine\n".repeat(100));
        let home = Home::new(&fofa).file(&name, &mine);
        export(&home, file, "").exits(2).stderr.mentions("--force");
        export(&home, file, "--resume")
            .exits(2)
            .stderr
            .mentions("no checkpoint");
        assert_eq!(fs::read_to_string(home.path(name)).unwrap(), mine);
        assert_eq!(fofa.count(), 0);
        export(&home, file, "--force").exits(0);
        assert_eq!(cells_in(&home, file), hosts(3));
    }
}

#[test]
fn a_file_that_appears_while_the_export_starts_is_kept() {
    let gate = Gate::default();
    let fofa = Fofa::replying([Reply::json(json!({"error": false})).held(&gate)]);
    let home = Home::new(&fofa);
    let mut process = home.spawn(&command("a.csv", ""));
    fofa.wait_for_requests(1);
    home.replace("cwd/a.csv", "host\nmine\n");
    gate.open();
    process.finish().exits(2).stderr.mentions("exists");
    assert_eq!(cells_in(&home, "a.csv"), ["mine"]);
}

#[test]
fn two_exports_cannot_share_a_file() {
    let fofa = fofa_failing_at(25, 1, Reply::silence());
    let home = Home::new(&fofa);
    let _first = home.spawn(&command("a.csv", "--page-size 10"));
    fofa.wait_for_requests(3);
    for flag in ["--resume", "--force"] {
        export(&home, "a.csv", flag)
            .exits(2)
            .stderr
            .mentions("another export");
    }
    assert_eq!(cells_in(&home, "a.csv"), hosts(10));
}

#[test]
fn a_first_page_that_fails_leaves_nothing() {
    for file in ["a.csv", "-"] {
        let home = Home::new(&fofa_failing_at(3, 0, Reply::no_points()));
        assert_eq!(export(&home, file, "").exits(1).stdout.0, "");
        assert!(listing(&home, "cwd").is_empty());
    }
}

#[test]
fn stdout_gets_the_rows_alone() {
    let home = Home::new(&Fofa::with_assets(2));
    let printed = |flags| export(&home, "-", flags).exits(0).stdout.0;
    assert_eq!(
        printed("--page-size 1"),
        "host\nh0.example.com\nh1.example.com\n"
    );
    assert_eq!(
        printed("--format jsonl --limit 1"),
        "{\"host\":\"h0.example.com\"}\n"
    );
    assert!(listing(&home, "cwd").is_empty());
}

#[test]
fn no_match_gives_a_header_after_a_byte_order_mark() {
    let home = Home::new(&Fofa::with_assets(0));
    export(&home, "a.csv", "--fields ip,port")
        .exits(0)
        .stderr
        .mentions("0 matches");
    assert_eq!(
        fs::read_to_string(home.path("cwd/a.csv")).unwrap(),
        "\u{feff}ip,port\n"
    );
}
