//! Queries that parse, and yet match too much or nothing.

use super::*;

#[test]
fn a_condition_that_barely_narrows_leaves_the_risk_high() {
    for (query, risk) in [
        (r#"type="service""#, "high"),
        ("is_ipv6=false && base_protocol=tcp", "high"),
        (r#"after="2024-01-01""#, "high"),
        (r#"ip="0.0.0.0/1""#, "high"),
        (r#"ip="::/3""#, "high"),
        ("port=80", "low"),
        (r#"country="US" && is_ipv6=false"#, "low"),
        (r#"ip="10.0.0.0/8""#, "low"),
        (r#"ip="2001:db8::/32""#, "low"),
    ] {
        let arguments = json!({"query": query, "confirm": true});
        let result = result("fofa_search", arguments, json!({"results": []})).unwrap();
        assert_eq!(result["risk"]["risk"], risk, "{query}");
    }
}

#[test]
fn a_filter_that_cannot_match_is_warned_of() {
    for (filter, warnings) in [
        (json!({"ip": "999.1.1.1"}), 1),
        (json!({"domain": "https://example.com/"}), 1),
        (json!({"country": "US,DE"}), 0),
        (json!({"asn": "AS64500", "country": "Germany"}), 2),
        (
            json!({"ip": "192.0.2.1/24,2001:db8::1", "domain": "example.com", "country": "中国"}),
            0,
        ),
    ] {
        let result = result(
            "fofa_search_structured",
            filter.clone(),
            json!({"results": []}),
        );
        assert_eq!(
            result.unwrap()["warnings"].as_array().unwrap().len(),
            warnings,
            "{filter}"
        );
    }
}
