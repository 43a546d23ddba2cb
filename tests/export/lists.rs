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
    let forms: [Vec<u8>; 8] = [
        LIST.trim_end().into(),
        LIST.replace('\n', "\r").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.repeat(2).into(),
        format!("# ours\n\n{}\u{1a}", LIST.replace('\n', " \t\n\n\u{3000}")).into(),
        LIST.lines()
            .map(|line| format!("\"{}\"\r\n", line.replace('"', "\"\"")))
            .collect::<String>()
            .into(),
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
