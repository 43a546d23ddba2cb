//! However an export is cut off, `--resume` loses no row and writes none twice.

use std::io::Write;

use super::*;

const FILES: [&str; 3] = ["a.csv", "a.jsonl", "a.xlsx"];

/// Runs `args` until FOFA has received request `index`, which it never answers, then kills it.
/// Request 0 asks for the allowance.
fn killed_at(index: usize, total: usize, args: &[&str]) -> (Fofa, Home) {
    let fofa = fofa_with(total, move |request, body| match request.index == index {
        true => Reply::silence(),
        false => Reply::json(body),
    });
    let list = "domain=\"example.com\"\ndomain=\"example.org\"\n";
    let home = Home::new(&fofa).file("list.txt", list);
    let process = home.spawn(args);
    fofa.wait_for_requests(index + 1);
    process.kill();
    (fofa, home)
}

/// Adds what a kill between writing a page and its checkpoint leaves behind.
fn tear(home: &Home, file: &str) {
    let rows = match file.ends_with("xlsx") {
        true => format!("{file}.resume/spool.jsonl"),
        false => file.to_owned(),
    };
    for name in [rows, format!("{file}.resume/seen")] {
        let journal = fs::File::options()
            .append(true)
            .open(home.path("cwd").join(name));
        journal
            .unwrap()
            .write_all(b"h10.example.com\n\"h11.exa\xe7")
            .unwrap();
    }
}

#[test]
fn a_kill_before_the_first_page_or_with_a_request_held_costs_only_that_request() {
    for file in FILES {
        for index in 0..4 {
            let (fofa, home) = killed_at(index, 25, &command(file, "--page-size 10"));
            export(&home, file, "--page-size 10 --resume")
                .exits(0)
                .stderr
                .mentions("25 rows written");
            assert_eq!(cells_in(&home, file), hosts(25), "{file}, request {index}");
            assert_eq!(searches(&fofa).len(), 3 + usize::from(index > 0));
            assert_eq!(listing(&home, "cwd"), [file]);
        }
    }
}

#[test]
fn a_torn_tail_is_dropped_and_duplicates_are_still_known() {
    let flags = "--fields ip --dedupe ip --page-size 100";
    let addresses: Vec<_> = (0..256).map(|n| format!("192.0.2.{n}")).collect();
    for file in FILES {
        let (_, home) = killed_at(3, 600, &command(file, flags));
        tear(&home, file);
        let exit = export(&home, file, &format!("{flags} --resume")).exits(0);
        exit.stderr.mentions("600 rows fetched, 344 duplicates");
        assert_eq!(cells_in(&home, file), addresses, "{file}");
    }
}

#[test]
fn a_list_resumes_within_a_query_and_between_two() {
    let line = "export --queries ../list.txt -o a.csv -f host --page-size 10";
    let args: Vec<_> = line.split(' ').collect();
    for index in 2..=4 {
        let (_, home) = killed_at(index, 15, &args);
        tear(&home, "a.csv");
        home.run(&[&args[..], &["--resume"]].concat())
            .exits(0)
            .stderr
            .mentions("30 matches");
        assert_eq!(cells_in(&home, "a.csv"), [hosts(15), hosts(15)].concat());
    }
}

#[test]
fn an_error_keeps_the_rows_paid_for_and_says_how_to_go_on() {
    for file in FILES {
        let home = Home::new(&fofa_failing_at(25, 1, Reply::no_points()));
        let exit = export(&home, file, "--page-size 10").exits(1);
        exit.stderr
            .mentions("10 rows written")
            .mentions("820031")
            .mentions("--resume");
        assert_eq!(cells_in(&home, file), hosts(10));
        export(&home, file, "--resume").exits(0);
        assert_eq!(cells_in(&home, file), hosts(25));
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_leaves_a_readable_file_that_resumes() {
    let fofa = fofa_failing_at(25, 1, Reply::silence());
    let home = Home::new(&fofa);
    let mut process = home.spawn(&command("a.xlsx", "--page-size 10"));
    fofa.wait_for_requests(3);
    process.interrupt();
    process
        .finish()
        .exits(130)
        .stderr
        .mentions("10 rows written")
        .mentions("--resume");
    assert_eq!(cells_in(&home, "a.xlsx"), hosts(10));
    export(&home, "a.xlsx", "--resume").exits(0);
    assert_eq!(cells_in(&home, "a.xlsx"), hosts(25));
}

#[test]
fn resuming_keeps_the_limit_unless_another_is_given() {
    let fofa = Fofa::with_assets(25);
    let home = Home::new(&fofa);
    export(&home, "a.csv", "--limit 10").exits(0);
    export(&home, "a.csv", "--resume")
        .exits(0)
        .stderr
        .mentions("higher --limit");
    export(&home, "a.csv", "--resume --limit 5").exits(0);
    assert_eq!(
        (cells_in(&home, "a.csv"), searches(&fofa).len()),
        (hosts(10), 1)
    );
}

#[test]
fn an_expired_cursor_is_named_with_a_way_on() {
    let home = Home::new(&fofa_failing_at(
        25,
        1,
        Reply::error("[40070] 游标无效或过期"),
    ));
    export(&home, "a.csv", "--limit 10").exits(0);
    let exit = export(&home, "a.csv", "--resume --limit 100").exits(1);
    exit.stderr
        .mentions("expired")
        .mentions("another file")
        .omits("--resume");
    assert_eq!(cells_in(&home, "a.csv"), hosts(10));
}

#[test]
fn another_job_a_changed_file_or_a_bad_checkpoint_is_not_resumed() {
    let checkpoint = "cwd/a.csv.resume/checkpoint.json";
    for (flags, changed, cause) in [
        ("--fields ip", None, "same ones"),
        ("--dedupe host", None, "same ones"),
        ("--format jsonl", None, "same ones"),
        ("--full --confirm", None, "same ones"),
        (
            "",
            Some((CONFIG, "policy.settings.scope.domains = ['example.com']")),
            "same ones",
        ),
        ("", Some(("cwd/a.csv", "host\nedited\n")), "has changed"),
        ("", Some((checkpoint, "{")), "damaged"),
        ("", Some((checkpoint, r#"{"version":2}"#)), "later fofa-mcp"),
    ] {
        let fofa = Fofa::with_assets(25);
        let home = Home::new(&fofa);
        export(&home, "a.csv", "--limit 10").exits(0);
        if let Some((name, content)) = changed {
            home.replace(name, content);
        }
        let before = cells_in(&home, "a.csv");
        export(&home, "a.csv", &format!("--resume --limit 99 {flags}"))
            .exits(2)
            .stderr
            .mentions(cause);
        assert_eq!(
            (cells_in(&home, "a.csv"), searches(&fofa).len()),
            (before, 1)
        );
    }
}

#[test]
fn a_checkpoint_of_version_1_resumes() {
    let fofa = Fofa::with_assets(5);
    let home = with_checkpoint_of_version_1(&fofa);
    // It stopped after three rows. All five have one domain, which only `seen` remembers.
    let exit = export(
        &home,
        "a.csv",
        "--fields host,domain --dedupe domain --resume --limit 9",
    )
    .exits(0);
    exit.stderr.mentions("5 rows fetched, 4 duplicates");
    assert_eq!(cells_in(&home, "a.csv"), ["h0.example.com", "example.com"]);
    assert_eq!(fofa.each("next"), ["", "cursor+/3"]);
}
