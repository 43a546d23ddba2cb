//! Queries built from filters.

use fofa_dsl::Expr;
use fofa_policy::wit::RefusalKind::InvalidArgument;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{assert_refused, search};

const TOOL: &str = "fofa_search_structured";

#[test]
fn each_list_becomes_one_group() {
    let arguments = json!({
        "domain": ["example.com", "example.org"], "port": "80, 8000-8001,80", "asn": 64500,
        "body": "a,b", "host": "",
    });
    assert_eq!(
        search(TOOL, arguments).query,
        [
            r#"(domain="example.com" || domain="example.org")"#,
            r#"(port="80" || port="8000" || port="8001")"#,
            r#"body="a,b" && asn="64500""#
        ]
        .join(" && ")
    );
}

#[test]
fn unusable_filters_are_refused() {
    for (arguments, words) in [
        (json!({"domain": " , "}), "at least one"),
        (json!({"port": "1-101"}), "more than 100"),
        (json!({"ip": vec!["192.0.2.1"; 101]}), "more than 100"),
        (json!({"port": "90-80"}), "rising"),
        (json!({"port": 65536}), "65535"),
        (json!({"status_code": "2xx"}), "100 to 999"),
        (json!({"title": "C:\\"}), "backslash"),
    ] {
        assert_refused(TOOL, arguments, InvalidArgument, words);
    }
    assert_eq!(
        search(TOOL, json!({"port": "1-100"}))
            .query
            .matches("port=")
            .count(),
        100
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_value_adds_a_clause(
        value in r#"["x]("|'|\\|\\"| \|\| | && |\(|\)|port=|x|“|示){0,12}["x)]"#,
    ) {
        let query = search(TOOL, json!({"domain": value, "title": value, "org": value})).query;
        let tree = fofa_dsl::parse(&query)?;
        prop_assert!(matches!(&tree, Expr::And(terms) if terms.len() == 3));
        let found: Vec<_> = tree.conditions().map(|c| (c.key.as_str(), c.value.text())).collect();
        prop_assert_eq!(found, ["domain", "title", "org"].map(|key| (key, value.clone())));
        // Also for a reader that knows no escape but \".
        prop_assert_eq!(query.replace("\\\"", "").matches('"').count(), 6);
    }
}
