//! What the cells hold, and the policy's say in it.

use super::*;
use crate::policy_settings::home_with;

#[test]
fn titles_stay_whole_and_inert() {
    let long = "长".repeat(40_000);
    let titles = [
        "示例",
        "a,\"b\"\nc",
        &long,
        "=1+1",
        " @SUM(1)",
        "-2+3",
        "-12345",
        "",
    ];
    let cut = "长".repeat(32_757) + "…[clipped]";
    let in_csv = [
        "示例",
        "a,\"b\"\nc",
        &cut,
        "'=1+1",
        "' @SUM(1)",
        "'-2+3",
        "-12345",
        "",
    ];
    for (file, expected) in [("a.csv", in_csv), ("a.jsonl", titles)] {
        let home = Home::new(&fofa_with_rows(json!(titles)));
        export(&home, file, "--fields title").exits(0);
        assert_eq!(cells_in(&home, file), expected);
    }
}

#[test]
fn a_formula_after_any_other_separator_is_text_too() {
    let (titles, in_csv): (Vec<_>, Vec<_>) = [
        ("x;=1+1;y", "x;'=1+1;y"),
        ("x\t=1+1\t@A1", "x\t'=1+1\t'@A1"),
        ("x|+1+1", "x|'+1+1"),
        ("x\r\n=1+1", "x\r\n'=1+1"),
        ("x; \"-1+1\"", "x;' \"-1+1\""),
        ("=1;=2", "'=1;'=2"),
        ("a; b=1 | c - d", "a; b=1 | c - d"),
    ]
    .into_iter()
    .unzip();
    let home = Home::new(&fofa_with_rows(json!(titles)));
    export(&home, "a.csv", "--fields title").exits(0);
    assert_eq!(cells_in(&home, "a.csv"), in_csv);
}

#[test]
fn every_form_of_host_gives_a_usable_url() {
    let home = Home::new(&fofa_with_rows(json!([
        ["https://a.example.com", "192.0.2.1", "443", "https"],
        ["a.example.com:8080", "192.0.2.1", "8080", "http"],
        [":0", "192.0.2.2", "22", "ssh"],
        ["2001:db8::1", "2001:db8::1", "8443", "https"],
    ])));
    export(&home, "a.csv", "--fields url").exits(0);
    let urls = [
        "https://a.example.com",
        "http://a.example.com:8080",
        "192.0.2.2:22",
        "https://[2001:db8::1]:8443",
    ];
    assert_eq!(cells_in(&home, "a.csv"), urls);
}

#[test]
fn rows_outside_the_scope_are_dropped_and_counted() {
    let fofa = Fofa::with_assets(40);
    let home = home_with(&fofa, "scope.networks = ['192.0.2.16/28']");
    let exit = export(&home, "a.csv", "--page-size 10").exits(0);
    exit.stderr.mentions("24 dropped by the policy");
    assert_eq!(cells_in(&home, "a.csv"), hosts(32)[16..]);
    Text(fofa.last().query()).mentions("192.0.2.16/28");
}

#[test]
fn secrets_and_keys_reach_no_file() {
    let header = format!("HTTP/1.1 200 OK\r\nSet-Cookie: sid=0123456789abcdef\r\nX-Echo: {KEY}");
    let page = json!({"error": false, "size": 9, "next": "more", "results": [header]});
    let home = Home::new(&fofa_failing_at(9, 0, Reply::json(page)));
    export(&home, "a.csv", "--fields header --limit 1").exits(0);
    for name in ["cwd/a.csv", "cwd/a.csv.resume/checkpoint.json"] {
        assert_no_key(&fs::read_to_string(home.path(name)).unwrap());
    }
    Text(cells_in(&home, "a.csv").concat())
        .mentions("Set-Cookie")
        .omits("0123456789abcdef");
}

#[test]
fn the_policys_refusals_hold_for_an_export() {
    let fofa = Fofa::with_assets(3);
    let home = home_with(&fofa, "denied_fields = ['title']");
    export(&home, "a.csv", "--fields title")
        .exits(1)
        .stderr
        .mentions("denied");
    export(&home, "a.csv", "--full")
        .exits(1)
        .stderr
        .mentions("--confirm");
    home.run(&["export", "app=", "-o", "a.csv"])
        .exits(1)
        .stderr
        .mentions("shell");
    assert_eq!(fofa.count(), 0);
    export(&home, "a.csv", "--full --confirm").exits(0);
    assert_eq!(fofa.last().param("full"), "true");
}

#[test]
fn a_policy_without_fofa_search_next_has_no_export() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).hostile(json!({}));
    export(&home, "a.csv", "")
        .exits(1)
        .stderr
        .mentions("no tool named `fofa_export`");
    let mut server = home.serve();
    assert!(!server.tool_names().contains(&"fofa_export".to_owned()));
    server
        .call("fofa_export", json!({"query": QUERY}))
        .fails("unknown_tool");
    assert_eq!(fofa.count(), 0);
}
