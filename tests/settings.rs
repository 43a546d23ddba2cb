//! Settings and their ranges.

use crate::support::*;

#[test]
fn a_setting_out_of_range_stops_the_start_and_is_named() {
    let fofa = Fofa::with_assets(1);
    for (name, values) in [
        ("FOFA_TIMEOUT_SEC", &["0", "301", "soon"][..]),
        ("FOFA_MAX_CALL_SECONDS", &["4", "601"]),
        ("FOFA_MAX_RETRIES", &["-1", "11", "1.5"]),
        ("FOFA_RETRY_BACKOFF_SEC", &["-0.1", "31", "NaN"]),
        ("FOFA_DEFAULT_PAGE_SIZE", &["0", "1001"]),
        ("FOFA_MAX_PAGE_SIZE", &["0", "10001"]),
        ("FOFA_MAX_CURSOR_PAGES", &["0", "1001"]),
        ("FOFA_MAX_QUERY_LENGTH", &["63", "100001"]),
        ("FOFA_MAX_REQUESTS_PER_SESSION", &["0"]),
        ("FOFA_MAX_TOTAL_RESULTS", &["0"]),
        ("FOFA_MAX_ESTIMATED_FPOINTS", &["0"]),
        ("FOFA_MAX_HOST_RESPONSE_BYTES", &["0"]),
        ("FOFA_MAX_RESPONSE_BYTES", &["0"]),
        ("FOFA_REQUESTS_PER_SEC", &["-1", "NaN"]),
        ("FOFA_CACHE_TTL_SEC", &["-1"]),
        ("FOFA_ALLOW_HTTP", &["perhaps"]),
        ("FOFA_LOG_LEVEL", &["loud"]),
        (
            "FOFA_API_BASE",
            &["not a url", &fofa.base().replace("http", "ftp")],
        ),
    ] {
        for value in values {
            let exit = Home::new(&fofa).env(name, value).run(&[]).exits(2);
            exit.stderr.mentions(name);
            assert_eq!(exit.stdout.0, "");
        }
    }
}

#[test]
fn both_ends_of_every_range_are_allowed() {
    let ranges = [
        ("FOFA_TIMEOUT_SEC", [1, 300]),
        ("FOFA_MAX_CALL_SECONDS", [5, 600]),
        ("FOFA_MAX_RETRIES", [0, 10]),
        ("FOFA_RETRY_BACKOFF_SEC", [0, 30]),
        ("FOFA_DEFAULT_PAGE_SIZE", [1, 1000]),
        ("FOFA_MAX_PAGE_SIZE", [1, 10_000]),
        ("FOFA_MAX_CURSOR_PAGES", [1, 1000]),
        ("FOFA_MAX_QUERY_LENGTH", [64, 100_000]),
    ];
    let fofa = Fofa::with_assets(1);
    for (end, max_page_size) in [(0, 1), (1, 10_000)] {
        let set = |home: Home, (name, ends): &(&str, [u32; 2])| home.env(name, ends[end]);
        let health = ranges.iter().fold(Home::new(&fofa), set).serve().health();
        assert_eq!(health["limits"]["max_page_size"], max_page_size);
    }
}

#[test]
fn a_base_may_end_in_a_slash() {
    let fofa = Fofa::with_assets(1);
    Home::new(&fofa)
        .env("FOFA_API_BASE", fofa.base() + "/")
        .serve()
        .search(json!({}))
        .ok();
    assert_eq!(fofa.last().path, "/search/all");
}

#[test]
fn a_key_pasted_into_another_setting_stops_the_start() {
    let home = Home::new(&Fofa::with_assets(3));
    let exit = home
        .env("FOFA_EMAIL", format!("me@example.com:{KEY}"))
        .run(&[]);
    exit.exits(2).stderr.mentions("FOFA_EMAIL");
}

#[test]
fn a_mistyped_setting_gets_a_warning() {
    let home = Home::new(&Fofa::with_assets(3));
    let exit = home.env("FOFA_MAX_TOTAL_RESULT", 5).run(&["search", QUERY]);
    exit.stderr
        .mentions("FOFA_MAX_TOTAL_RESULT ")
        .omits("FOFA_API_BASE");
}
