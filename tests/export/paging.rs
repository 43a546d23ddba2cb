//! Getting every row, once.

use super::*;

fn without_cursors(total: usize) -> Fofa {
    fofa_with(total, |request, body| match request.path.as_str() {
        "/search/next" => Reply::error("[-403] 访问权限不足"),
        _ => Reply::json(body),
    })
}

#[test]
fn all_of_25_000_matches_come_by_cursor_and_are_written_as_they_come() {
    let gate = Gate::default();
    let fofa = fofa_with(25_000, {
        let gate = gate.clone();
        move |request, body| match request.index {
            3 => Reply::json(body).held(&gate),
            _ => Reply::json(body),
        }
    });
    let home = Home::new(&fofa);
    let mut process = home.spawn(&command("a.csv", "--limit 30000"));
    fofa.wait_for_requests(4);
    assert_eq!(cells_in(&home, "a.csv"), hosts(4000));
    gate.open();
    let exit = process.finish().exits(0);
    exit.stderr
        .mentions("25000 rows written")
        .mentions("no more results");
    assert_eq!(cells_in(&home, "a.csv"), hosts(25_000));
    assert_eq!(sizes(&fofa), [2000; 13]);
    assert!(searches(&fofa).iter().all(|r| r.path == "/search/next"));
    assert_eq!(listing(&home, "cwd"), ["a.csv"]);
}

#[test]
fn matches_rows_duplicates_and_the_reason_for_stopping_are_reported() {
    let home = Home::new(&Fofa::with_assets(5000));
    let exit = export(
        &home,
        "a.csv",
        "--fields ip,port --dedupe ip,port --limit 2000",
    )
    .exits(0);
    exit.stderr
        .mentions("5000 matches")
        .mentions("2000 rows fetched")
        .mentions("1744 duplicates")
        .mentions("256 rows written")
        .mentions("0 F-points")
        .mentions("limit was reached");
    assert_eq!(rows_in(&home, "a.csv").len(), 256);
}

#[test]
fn a_limit_of_250_at_100_a_page_gives_250_rows_and_resumes_inside_a_page() {
    for fofa in [Fofa::with_assets(400), without_cursors(400)] {
        let home = Home::new(&fofa);
        export(&home, "a.csv", "--limit 250 --page-size 100").exits(0);
        assert_eq!(cells_in(&home, "a.csv"), hosts(250));
        assert!(sizes(&fofa).iter().all(|&size| size == 84));
        export(&home, "a.csv", "--resume --limit 1000").exits(0);
        assert_eq!(cells_in(&home, "a.csv"), hosts(400));
    }
}

#[test]
fn the_default_limit_is_10_000_whatever_the_servers_budgets() {
    let home = Home::new(&Fofa::with_assets(10_001))
        .env("FOFA_MAX_TOTAL_RESULTS", 10)
        .env("FOFA_MAX_REQUESTS_PER_SESSION", 1)
        .env("FOFA_MAX_CURSOR_PAGES", 1);
    export(&home, "a.jsonl", "")
        .exits(0)
        .stderr
        .mentions("--resume");
    assert_eq!(cells_in(&home, "a.jsonl"), hosts(10_000));
}

#[test]
fn an_account_without_cursors_pages_by_number() {
    let fofa = without_cursors(25);
    let home = Home::new(&fofa);
    export(&home, "a.csv", "--page-size 10").exits(0);
    assert_eq!(cells_in(&home, "a.csv"), hosts(25));
    assert_eq!(fofa.each("page"), ["", "", "1", "2", "3"]);
}

#[test]
fn pages_keep_within_fofas_cap_for_the_fields() {
    for (field, cap) in [("body", 500), ("cert", 2000), ("host", 10_000)] {
        let on_business = |_: &Request, body| Reply::json(merged(body, json!({"vip_level": 13})));
        let fofa = fofa_with(1, on_business);
        let flags = format!("--fields {field} --page-size 10000");
        export(&Home::new(&fofa), "a.csv", &flags).exits(0);
        assert_eq!(sizes(&fofa), [cap]);
    }
}

#[test]
fn a_server_that_shortens_pages_or_gives_no_cursor_loses_no_row() {
    for has_cursor in [true, false] {
        let home = Home::new(&Fofa::start(move |request| {
            let mut clamped = request.clone();
            clamped.params.insert("size".into(), "10".into());
            let mut body = assets(&clamped, 25);
            if !has_cursor {
                body["next"] = Value::Null;
            }
            Reply::json(body)
        }));
        export(&home, "a.csv", "").exits(0);
        assert_eq!(cells_in(&home, "a.csv"), hosts(25));
    }
}

#[test]
fn rows_that_fofa_counts_but_withholds_are_owned_up_to() {
    let empty = Reply::json(json!({"error": false, "size": 25, "results": []}));
    let home = Home::new(&fofa_failing_at(25, 1, empty));
    let exit = export(&home, "a.csv", "--page-size 10").exits(1);
    exit.stderr.mentions("after 10 of 25");
}
