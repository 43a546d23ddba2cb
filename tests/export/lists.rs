//! `--queries`.

use super::*;

const LIST: &str = "title=\"示例\"\nport=\"22\" && org=\"A, B\"\n";
const EXPORT: [&str; 7] = [
    "export",
    "--queries",
    "../list",
    "-o",
    "a.csv",
    "-f",
    "host",
];

fn sent(fofa: &Fofa) -> Vec<String> {
    searches(fofa).iter().map(Request::query).collect()
}

#[test]
fn a_list_gives_the_same_queries_however_it_was_saved() {
    let marked = format!("\u{feff}{}", LIST.replace('\n', "\r\n"));
    let as_cells = |ending: &str| {
        let cell = |line: &str| format!("\"{}\"{ending}", line.replace('"', "\"\""));
        String::from_iter(LIST.lines().map(cell)).into_bytes()
    };
    let forms: [Vec<u8>; 10] = [
        LIST.trim_end().into(),
        LIST.replace('\n', "\r").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.repeat(2).into(),
        format!("# ours\n\n{}\u{1a}", LIST.replace('\n', " \t\n\n\u{3000}")).into(),
        as_cells("\r\n"),
        as_cells(",\n,\n"),
        as_cells(";;\n\"\"\n"),
        marked.into(),
    ];
    for form in forms {
        let fofa = Fofa::with_assets(2);
        let home = Home::new(&fofa).file("list", form);
        home.run(&EXPORT).exits(0).stderr.mentions("4 matches");
        assert_eq!(sent(&fofa), Vec::from_iter(LIST.lines()));
        assert_eq!(cells_in(&home, "a.csv"), [hosts(2), hosts(2)].concat());
    }
}

#[test]
fn a_list_on_stdin_shares_one_limit_and_one_dedupe() {
    let home = Home::new(&Fofa::with_assets(5));
    let args: Vec<_> = "export --queries - -o a.csv -f host --dedupe host --limit 8"
        .split(' ')
        .collect();
    home.run_with_input(&args, LIST)
        .exits(0)
        .stderr
        .mentions("8 rows fetched, 3 duplicates");
    assert_eq!(cells_in(&home, "a.csv"), hosts(5));
}

#[test]
fn a_bad_list_is_refused_with_its_cause_before_anything_is_sent() {
    let fofa = Fofa::with_assets(2);
    let in_gbk = encoding_rs::GBK.encode(LIST).0.into_owned();
    for (list, code, cause) in [
        (in_gbk, 2, "save it as UTF-8"),
        ("# none\n".into(), 2, "no query"),
        (format!("{LIST}\napp=").into(), 1, "Line 4"),
        (format!("Our assets\n{LIST}").into(), 1, "a heading with #"),
        (br#""app=""x""",checked"#.into(), 1, "no other column"),
    ] {
        Home::new(&fofa)
            .file("list", list)
            .run(&EXPORT)
            .exits(code)
            .stderr
            .mentions(cause);
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_line_that_fofa_refuses_is_named_and_can_be_mended_before_resuming() {
    let fofa = fofa_failing_at(2, 1, Reply::error("[811001] 规则不存在"));
    let home = Home::new(&fofa).file("list", "title=\"示例\"\napp=\"Nonesuch\"");
    home.run(&EXPORT)
        .exits(1)
        .stderr
        .mentions("Line 2")
        .mentions("811001");
    let resume = [&EXPORT[..], &["--resume"]].concat();
    home.replace("list", "title=\"other\"\nport=\"22\"");
    home.run(&resume).exits(2).stderr.mentions("another query");
    home.replace("list", LIST);
    home.run(&resume).exits(0);
    assert_eq!(sent(&fofa)[2..], [LIST.lines().last().unwrap()]);
    assert_eq!(cells_in(&home, "a.csv"), [hosts(2), hosts(2)].concat());
}

fn list_of(count: usize, query: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| query(n) + "\n").collect()
}

fn export_list(home: &Home, flags: &str) -> Exit {
    home.run(&Vec::from_iter(
        EXPORT.into_iter().chain(flags.split_whitespace()),
    ))
}

#[test]
fn ten_thousand_queries_of_104_characters_are_accepted() {
    let list = list_of(10_000, |n| format!("title=\"{n:096}\""));
    let home = Home::new(&Fofa::with_assets(1)).file("list", list);
    let exit = export_list(&home, "--limit 2").exits(0);
    exit.stderr.mentions("2 of 10000 queries run");
}

#[test]
fn a_list_that_the_limit_ends_says_how_many_of_its_queries_ran() {
    let list = list_of(500, |n| format!("port=\"{}\"", n + 1));
    let home = Home::new(&Fofa::with_assets(3)).file("list", list);
    let exit = export_list(&home, "--limit 96").exits(0);
    exit.stderr.mentions("32 of 500 queries run\n");
    let exit = export_list(&home, "--resume --limit 97").exits(0);
    exit.stderr
        .mentions("33 of 500 queries run, the last in part");
}

#[test]
fn a_line_that_would_be_taken_for_a_keyword_gets_the_policys_hint() {
    for (query, hint) in [
        ("192.0.2.1", r#"ip="192.0.2.1""#),
        ("'domain=example.org'", "cmd.exe"),
    ] {
        let fofa = Fofa::with_assets(1);
        let home = Home::new(&fofa).file("list", format!("{QUERY}\n{query}"));
        let listed = export_list(&home, "").exits(1).stderr;
        listed.mentions("Line 2");
        let typed = home.run(&["export", query, "-o", "a.csv"]).exits(1).stderr;
        let called = home.serve().call("fofa_export", json!({"query": query}));
        for refusal in [listed, typed, called.fails("policy_denied")] {
            refusal.mentions(hint).omits("confirm");
        }
        assert_eq!(fofa.count(), 0);
        let confirmed = export_list(&home, "--confirm").exits(0).stderr;
        confirmed.mentions("warning: Line 2").mentions(hint);
    }
}

#[test]
fn an_empty_export_comes_with_the_policys_warning_about_its_query() {
    let query = |n| {
        format!(
            r#"domain="example.com" && port="3389" && asn="{}""#,
            64_500 + n
        )
    };
    let home = Home::new(&Fofa::with_assets(0)).file("list", list_of(3, query));
    let listed = export_list(&home, "").exits(0).stderr;
    listed.mentions("Line 1, and 2 more").mentions("no domain");
    let called = home.serve().call("fofa_export", json!({"query": query(0)}));
    Text::of(&called.ok()["warnings"]).mentions("no domain");
}

#[test]
fn many_warnings_are_counted_and_do_not_hide_withheld_rows() {
    let fofa = fofa_with(0, |request, body| match request.index {
        ..13 => Reply::json(body),
        _ => Reply::json(merged(body, json!({"size": 25}))),
    });
    let list = list_of(14, |n| format!("domain=\"n{n}.example.com\""));
    let exit = export_list(&Home::new(&fofa).file("list", list), "").exits(1);
    exit.stderr
        .mentions("Line 13: FOFA gave no more rows after 0 of 25")
        .mentions("1 more queries")
        .mentions("4 more warnings");
}
