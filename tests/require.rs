//! `require`: a condition that no query escapes.

use crate::policy_settings::home_with;
use crate::support::*;

const REQUIRE: &str = r#"require = 'country!="XX"'"#;

#[test]
fn every_search_count_and_export_is_joined_with_it() {
    let fofa = Fofa::with_assets(3);
    let home = home_with(&fofa, REQUIRE);
    let mut server = home.serve();
    let query = r#"domain="example.com" || country="XX""#;
    let checked = server
        .call("fofa_check_query", json!({"query": query}))
        .ok();
    for tool in [
        "fofa_search",
        "fofa_search_next",
        "fofa_stats",
        "fofa_export",
    ] {
        let arguments = match tool {
            "fofa_stats" => json!({"query": query}),
            _ => json!({"query": query, "confirm": true}),
        };
        server.call(tool, arguments).ok();
        assert_eq!(
            fofa.last().query(),
            format!(r#"({query}) && (country!="XX")"#),
            "{tool}"
        );
        assert_eq!(checked["data"]["sent"], fofa.last().query());
    }
    server
        .call("fofa_search_structured", json!({"domain": "example.org"}))
        .ok();
    assert!(fofa.last().query().ends_with(r#") && (country!="XX")"#));
}

#[test]
fn it_holds_beside_the_scope_and_inside_calls() {
    let fofa = Fofa::with_assets(3);
    let settings = "require = 'port=80 || port=443'\nscope.networks = ['192.0.2.0/24']";
    let mut server = home_with(&fofa, settings).serve();
    server
        .search(json!({"query": r#"ip_filter(title="a")"#, "confirm": true}))
        .ok();
    let required = r#"(port="80" || port="443")"#;
    assert_eq!(
        fofa.last().query(),
        format!(r#"((ip_filter((title="a") && {required})) && (ip="192.0.2.0/24")) && {required}"#)
    );
}

#[test]
fn what_cannot_be_narrowed_is_refused() {
    let fofa = Fofa::with_assets(3);
    let mut server = home_with(&fofa, REQUIRE).serve();
    server
        .call("fofa_host", json!({"host": "192.0.2.10"}))
        .fails("policy_denied")
        .mentions("require");
    for query in [r#"title="a") || (title="b""#, r#"title="a\\" || title="b""#] {
        server
            .search(json!({"query": query, "confirm": true}))
            .fails("invalid_query");
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_condition_that_would_not_hold_as_meant_stops_the_start() {
    let fofa = Fofa::with_assets(1);
    let long = format!("'title!=\"{}\"'", "x".repeat(4096));
    for (value, cause) in [
        ("''", "require"),
        ("['port=80']", "as a string"),
        (r#"'country!="XX" &&'"#, "require"),
        (r#"'contry!="XX"'"#, "`country`"),
        (r#"'country!="China"'"#, "two-letter"),
        (&long, "FOFA_MAX_QUERY_LENGTH"),
    ] {
        let home = home_with(&fofa, &format!("require = {value}"));
        home.run(&["search", QUERY])
            .exits(2)
            .stderr
            .mentions("`require`")
            .mentions(cause);
    }
}
