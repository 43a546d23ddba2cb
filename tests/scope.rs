//! The operator's scope: what is sent, and what is let back.

use std::cell::RefCell;
use std::net::IpAddr;

use fofa_dsl::{Expr, Function, Operator};
use ipnet::IpNet;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::policy_settings::home_with;
use crate::support::*;

const SCOPE: &str = "scope.domains = ['Example.COM.', 'example.co.uk']\n\
                     scope.networks = ['192.0.2.0/25', '2001:db8:1::/48']\n";

/// An asset outside [`SCOPE`], alone on its address: its host, root domain and address.
type Stranger = [&'static str; 3];

const STRANGERS: [Stranger; 4] = [
    ["www.example.org", "example.org", "192.0.2.128"],
    ["notexample.com", "notexample.com", "198.51.100.1"],
    ["example.com.example.net", "example.net", "2001:db8:2::1"],
    ["example.com.cn", "example.com.cn", "203.0.113.1"],
];

/// Whether `expr` could match the asset. It has whatever title, port and so on would help.
fn could_match(expr: &Expr, asset: Stranger) -> bool {
    let [host, domain, ip] = asset;
    match expr {
        Expr::And(terms) => terms.iter().all(|term| could_match(term, asset)),
        Expr::Or(terms) => terms.iter().any(|term| could_match(term, asset)),
        Expr::Group(inner)
        | Expr::Call {
            function: Function::IpFilter,
            argument: inner,
            ..
        } => could_match(inner, asset),
        Expr::Keyword(_) | Expr::Call { .. } => true,
        Expr::Condition(condition) => {
            let value = condition.value.text();
            match (condition.key.as_str(), condition.operator) {
                ("domain", Operator::Equals) => domain == value,
                ("domain", Operator::Contains) => domain.contains(&value),
                ("host", Operator::Contains) => host.contains(&value),
                ("ip", Operator::Contains) => {
                    let ip: IpAddr = ip.parse().unwrap();
                    value
                        .parse()
                        .map_or(true, |network: IpNet| network.contains(&ip))
                }
                _ => true,
            }
        }
    }
}

/// Queries that are well formed, but for values that try to end their quotes and brackets.
fn queries() -> impl Strategy<Value = String> {
    let pieces = vec![
        "a", "example", "\"", "'", "\\", "\\\\", "\\\"", ")", "(", " || ", " && ", "os=", "\n", "“",
    ];
    let value = prop::collection::vec(select(pieces), 1..4).prop_map(|pieces| pieces.concat());
    let keys = vec![
        "", "title=", "domain=", "domain!=", "host*=", "HOST=", "ip=",
    ];
    let term = (select(keys), select(vec!["\"", "'", "\"", ""]), value)
        .prop_map(|(key, quote, value)| format!("{key}{quote}{value}{quote}"));
    term.prop_recursive(3, 6, 2, |inner| {
        let forms = vec![
            "A || B",
            "A&&B",
            "(A) || (B)",
            "ip_filter(A) || B",
            "ip_exclude(A || B)",
            "A) || (B",
        ];
        (select(forms), inner.clone(), inner)
            .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    })
}

#[test]
fn no_query_escapes_the_scope() {
    let fofa = Fofa::with_assets(0);
    let home = home_with(&fofa, SCOPE).env("FOFA_MAX_REQUESTS_PER_SESSION", 10_000);
    let server = RefCell::new(home.serve());
    let mut runner = TestRunner::new(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let calls = select(vec![
        ("fofa_search", "query"),
        ("fofa_search_next", "query"),
        ("fofa_stats", "query"),
        ("fofa_search_structured", "title"),
    ]);
    let check = |((tool, argument), text): ((&str, &str), String)| {
        let before = fofa.count();
        let confirm = (tool != "fofa_stats").then_some(true);
        server
            .borrow_mut()
            .call(tool, json!({argument: text, "confirm": confirm}));
        for request in &fofa.requests()[before..] {
            // The second is how a FOFA that knew `\"` but not `\\` would read it.
            for sent in [
                request.query(),
                request.query().replace("\\\"", "Q").replace('\\', "B"),
            ] {
                let tree = fofa_dsl::parse(&sent)?;
                let calls = tree.nodes().filter_map(|node| match node {
                    Expr::Call { argument, .. } => Some(&**argument),
                    _ => None,
                });
                for part in calls.chain([&tree]) {
                    prop_assert!(
                        !STRANGERS.iter().any(|&asset| could_match(part, asset)),
                        "{sent}"
                    );
                }
            }
        }
        Ok(())
    };
    runner.run(&(calls, queries()), check).unwrap();
    assert!(
        fofa.count() > 150,
        "only {} queries were sent",
        fofa.count()
    );
}

#[test]
fn the_scope_is_sent_and_described_but_the_query_stays_the_callers() {
    let fofa = Fofa::with_assets(3);
    let mut server = home_with(&fofa, SCOPE).serve();
    let query = "(port=80) || (port=443)";
    let first = server.search(json!({"query": query, "size": 2})).ok();
    assert_eq!(first["query"], query);
    assert_eq!(
        fofa.last().query(),
        r#"((port="80") || (port="443")) && (domain=="example.com" || domain=="example.co.uk" || ip="192.0.2.0/25" || ip="2001:db8:1::/48")"#
    );
    let next =
        json!({"query": query, "next_token": first["pagination"]["next_token"], "cursor_page": 2});
    assert_eq!(
        server.call("fofa_search_next", next).ok()["data"][0]["host"],
        host_name(2)
    );
    Text::of(&server.tools().into()).mentions("scope: example.com, example.co.uk");
}

#[test]
fn rows_outside_are_dropped_by_columns_that_do_not_show() {
    let elsewhere = "198.51.100.1";
    let fofa = Fofa::always(Reply::rows(json!([
        ["in", "example.com", elsewhere],
        ["in", "https://A.Example.com.:8443/a", elsewhere],
        ["in", "a.example.co.uk:80", elsewhere],
        ["in", "example.org", "192.0.2.127"],
        ["in", ":0", "::ffff:192.0.2.1"],
        ["in", "[2001:db8:1::5]:443", "2001:DB8:1::5"],
        ["out", "notexample.com", "192.0.2.128"],
        ["out", "example.com.example.org", "2001:db8:2::1"],
        ["out", "https://example.org/.example.com", elsewhere],
        ["out", "example.org?a=http://example.com", elsewhere],
        ["out", "https://example.com:1@example.org", elsewhere],
        ["out", "示例example.com", ""],
        ["out", null, null],
    ])));
    let settings = format!("{SCOPE}denied_fields = ['host', 'ip']");
    let mut server = home_with(&fofa, &settings).serve();
    for (format, row) in [
        ("standard", json!({"title": "in"})),
        ("compact", json!({"title": "in"})),
        ("raw", json!(["in"])),
    ] {
        let result = server
            .search(json!({"fields": "title", "format": format}))
            .ok();
        assert_eq!(result["data"], json!(vec![row; 6]));
        assert_includes(
            &result,
            json!({"fields": ["title"], "summary": {"count": 6, "out_of_scope": 7, "total": 13}}),
        );
    }
    assert_eq!(fofa.last().param("fields"), "title,host,ip");
}

#[test]
fn a_query_that_could_be_misread_or_no_longer_fits_is_refused() {
    let fofa = Fofa::with_assets(1);
    let mut server = home_with(&fofa, SCOPE)
        .env("FOFA_MAX_QUERY_LENGTH", 128)
        .serve();
    for (query, kind, cause) in [
        (r#"title="a\\""#, "invalid_query", "backslash"),
        ("title=\"a\0\"", "invalid_query", "control"),
        (
            r#"title="short enough, but only on its own""#,
            "policy_denied",
            "scope added",
        ),
    ] {
        server
            .search(json!({"query": query}))
            .fails(kind)
            .mentions(cause);
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn stats_need_a_scope_of_root_domains_and_networks() {
    for (domain, is_root) in [
        ("example.com.cn", true),
        ("dev.example.com", false),
        ("a.example.co.uk", false),
        ("edu.cn", false),
    ] {
        let fofa = Fofa::with_assets(1);
        let mut server = home_with(&fofa, &format!("scope.domains = ['{domain}']")).serve();
        let stats = server.call("fofa_stats", json!({"query": "port=80"}));
        if is_root {
            stats.ok();
        } else {
            stats.fails("policy_denied").mentions(domain);
            server.search(json!({})).ok();
            Text(fofa.last().query()).mentions(&format!("host=\"{domain}\""));
        }
    }
}

#[test]
fn a_lookup_outside_is_refused_before_it_is_sent_where_that_can_be_known() {
    let fofa = Fofa::with_assets(1);
    for (settings, host) in [
        ("scope.domains = ['example.com']", "notexample.com"),
        ("scope.domains = ['example.com']", "192.0.2.10"),
        (SCOPE, "[2001:db8:2::1]"),
    ] {
        let outcome = home_with(&fofa, settings)
            .serve()
            .call("fofa_host", json!({"host": host}));
        outcome.fails("policy_denied").mentions("scope");
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_lookup_shows_no_stranger_who_shares_the_address() {
    let fofa = Fofa::start(|request| {
        let ip = if request.path.contains("ours") {
            "192.0.2.1"
        } else {
            "198.51.100.1"
        };
        let domain = ["example.com", "example.net", "198.51.100.1:8080"];
        Reply::json(json!({"error": false, "ip": ip, "domain": domain}))
    });
    let mut server = home_with(&fofa, SCOPE).serve();
    let mut look_up = |host: &str| server.call("fofa_host", json!({"host": host}));
    let shared = json!({"data": {"domain": ["example.com"]}, "summary": {"out_of_scope": 2}});
    assert_includes(&look_up("WWW.example.com.").ok(), shared);
    assert_eq!(
        look_up("ours.example.org").ok()["data"]["domain"][1],
        "example.net"
    );
    look_up("www.example.org")
        .fails("policy_denied")
        .omits("198.51.100.1");
}
