//! The files. `scripts/report_page.py` opens the page in a browser, and `scripts/read_back.py`
//! reads the workbook.

use std::fs;

use super::*;

fn report(home: &Home, args: &[&str]) -> Text {
    home.run(&[&["inventory", "report", "acme"], args].concat())
        .exits(0)
        .stdout
}

#[test]
fn a_strangers_title_stays_text_in_every_format() {
    let (world, home) = collected(small_world());
    let title = "=cmd|' /c calc'!A0 </script><img src=x> [a](http://example.net)\n192.0.2.66";
    world.set(vec![
        site("www.example.com", "192.0.2.1").with("title", title),
    ]);
    run(&home, &["collect", "acme"]);
    report(&home, &["--format", "html"])
        .mentions("calc")
        .omits("<img");
    let markdown = report(&home, &["--format", "md"]);
    markdown
        .mentions(r"=cmd\|")
        .mentions(r"\<img src=x\> \[a\](http\://")
        .omits("\n192.0.2.66");
    report(&home, &["--format", "csv", "-f", "title"]).mentions("\"'=cmd");
    assert_eq!(
        report(&home, &["--format", "jsonl", "-f", "title"]).json(),
        json!({"title": title})
    );
    assert_eq!(
        report(&home, &["--format", "txt", "-f", "title"])
            .0
            .lines()
            .count(),
        1
    );
}

#[test]
fn a_list_has_distinct_urls_and_candidates_only_when_asked_for() {
    let more = vec![
        site("www.example.com", "192.0.2.9"),
        site("www.example.net", "192.0.2.1"),
    ];
    let (_world, home) = collected([small_world(), more].concat());
    run(&home, &["report", "acme", "-o", "urls.txt"]);
    let list = fs::read_to_string(home.path("cwd/urls.txt")).unwrap();
    assert_eq!(list, "https://vpn.example.com\nhttps://www.example.com\n");
    assert_eq!(
        report(&home, &["--format", "txt", "-f", "url"]).0,
        format!("192.0.2.2:6379\n{list}")
    );
    assert_eq!(
        report(
            &home,
            &["--format", "txt", "-f", "url", "--where", r#"port="3389""#]
        )
        .0,
        ""
    );
    assert_eq!(
        report(
            &home,
            &[
                "--format",
                "txt",
                "-f",
                "url",
                "--where",
                r#"ownership="candidate""#
            ]
        )
        .0,
        "192.0.2.1:3389\n"
    );
}

#[test]
fn where_narrows_the_whole_report_and_the_report_says_so() {
    let (world, home) = collected(small_world());
    world.set(
        [
            small_world(),
            vec![
                service("192.0.2.2", 22, "ssh"),
                service("192.0.2.1", 23, "telnet"),
            ],
        ]
        .concat(),
    );
    run(&home, &["collect", "acme"]);
    let page = report(&home, &["--format", "html", "--where", r#"ip="192.0.2.1""#]);
    page.mentions("only the assets where")
        .mentions("1 new")
        .mentions("telnet")
        .omits("192.0.2.2")
        .omits("redis");
}

#[test]
fn an_agent_names_a_new_file_and_never_a_folder_or_an_extension() {
    let (_world, home) = collected(small_world());
    let mut server = home.serve();
    let mut write = |more| server.call("inventory_report", merged(json!({"name": "acme"}), more));
    assert_eq!(
        write(json!({"file": "a.sh"})).ok()["path"],
        home.path("data/exports/a.sh.html").to_str().unwrap()
    );
    assert_includes(
        &write(json!({"file": "a.csv"})).ok(),
        json!({"format": "csv", "summary": {"rows_written": 4}}),
    );
    write(json!({"file": "a.csv"}))
        .fails("storage_error")
        .mentions("exists");
    write(json!({"file": "../a.html"}))
        .fails("invalid_query")
        .mentions("`file`");
    write(json!({"format": "pdf"}))
        .fails("invalid_argument")
        .mentions("`format`");
    write(json!({"lang": "fr"}))
        .fails("invalid_argument")
        .mentions("`lang`");
    assert_eq!(fs::read_dir(home.path("data/exports")).unwrap().count(), 2);
}

#[test]
fn the_command_line_replaces_a_file_only_when_forced() {
    let (_world, home) = collected(small_world());
    let home = home.file("cwd/a.md", "mine");
    home.run(&["inventory", "report", "acme", "-o", "a.md"])
        .exits(2)
        .stderr
        .mentions("--force");
    home.run(&[
        "inventory",
        "report",
        "acme",
        "-o",
        "a.md",
        "--force",
        "--where",
        "os=x",
    ])
    .exits(1);
    assert_eq!(fs::read_to_string(home.path("cwd/a.md")).unwrap(), "mine");
    report(&home, &["-o", "a.md", "--force"]);
    Text(fs::read_to_string(home.path("cwd/a.md")).unwrap()).mentions("# What acme exposes");
}

#[test]
fn the_verdict_follows_the_gravest_findings_and_is_withheld_where_snapshots_differ() {
    let (world, home) = collected(small_world());
    report(&home, &[]).mentions("no earlier snapshot");
    let collect_with = |more: Vec<Asset>, without: usize| {
        let mut assets = [small_world(), more].concat();
        assets.remove(without);
        world.set(assets);
        run(&home, &["collect", "acme"]);
        report(&home, &[])
    };
    let ssh = || service("192.0.2.1", 22, "ssh");
    collect_with(vec![ssh()], 3)
        .mentions("Better than on")
        .mentions("1 fewer high finding.");
    let mysql = || service("192.0.2.2", 3306, "mysql");
    collect_with(vec![mysql()], 5)
        .mentions("Worse than on")
        .mentions("2 more high findings")
        .mentions("192.0.2.2:3306 · New")
        .mentions("| Low | SSH | 0 | −1 |");
    collect_with(vec![service("192.0.2.2", 23, "telnet")], 5)
        .mentions("No better and no worse")
        .mentions("1 new, 1 gone");
    report(&home, &["--since", "7d"]).mentions("1 more high finding");
    home.run(&["inventory", "report", "acme", "--since", "soon"])
        .exits(1);

    run(&home, &["collect", "acme", "--add", "example.org"]);
    report(&home, &[])
        .mentions("the targets or the policy have changed")
        .omits("Worse than");
    home.run(&["inventory", "collect", "acme", "--limit", "1"]);
    report(&home, &[])
        .mentions("a snapshot is incomplete")
        .omits("**Better than");
}

#[test]
fn a_check_that_the_earlier_snapshot_could_not_run_makes_nothing_worse() {
    let rows =
        "host,ip,port,protocol,title,server,header,banner\n,192.0.2.1,21,ftp,,,,230 Welcome\n";
    let home = Home::new(&Fofa::with_assets(0))
        .file(
            "cwd/old.csv",
            "host,ip,port,protocol,title\n,192.0.2.1,21,ftp,\n",
        )
        .file("cwd/new.csv", rows);
    run(&home, &["import", "acme", "old.csv"]);
    run(&home, &["import", "acme", "new.csv"]);
    report(&home, &[])
        .mentions("Data that needs no password")
        .mentions("not comparable")
        .mentions("The differences leave out 1 check")
        .omits("Worse than");
}
