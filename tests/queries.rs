//! Which queries reach FOFA, in what form, and which need confirming.

use crate::support::*;

#[test]
fn a_query_reaches_fofa_exactly_as_typed() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    // The last has `+` and `/` in its base64, and is too long for one MIME line.
    let long = format!(r#"title="{}""#, ">>>???~".repeat(20));
    for query in [
        r#"body='{"code":200}'"#,
        r#"app="示例-V8+终端""#,
        r#"status_code="200"  &&(port=80||body="alt=\"Logo\"")"#,
        r#"banner="\x15\x03" && port="3000""#,
        &long,
    ] {
        assert_eq!(server.search(json!({"query": query})).ok()["query"], query);
        assert_eq!(fofa.last().query(), query);
    }
}

#[test]
fn a_sure_mistake_is_refused_with_its_place_and_mend() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    for (query, fix) in [
        ("app=", "value"),
        (r#"app="example"#, "quot"),
        (r#"(port="80" || port="443""#, ")"),
        ("title=“example”", "quot"),
        (r#"title:"example""#, "="),
        (r#"port="80" AND title="example""#, "&&"),
        (r#"titel="example""#, "title"),
    ] {
        let refusal = server
            .search(json!({"query": query}))
            .fails("invalid_query");
        refusal.mentions("^").mentions(fix);
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_key_that_is_merely_unknown_passes_with_a_warning() {
    let fofa = Fofa::with_assets(1);
    let query = json!({"query": r#"port="80" && quantum_state="up""#});
    let result = Home::new(&fofa).serve().search(query).ok();
    Text::of(&result["warnings"]).mentions("quantum_state");
}

#[test]
fn deep_nesting_is_refused_and_the_server_carries_on() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa)
        .env("FOFA_MAX_QUERY_LENGTH", 100_000)
        .serve();
    let nested = |opener: &str, depth| json!({"query": format!("{}port=80{}", opener.repeat(depth), ")".repeat(depth))});
    for query in [nested("(", 40_000), nested("ip_filter(", 8000)] {
        server.search(query).fails("invalid_query");
    }
    server.search(nested("(", 10)).ok();
    assert_eq!(fofa.count(), 1);
}

#[test]
fn a_query_past_the_length_limit_is_denied() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).env("FOFA_MAX_QUERY_LENGTH", 64).serve();
    let of_length = |length: usize| json!({"query": format!("title={}", "a".repeat(length - 6))});
    server.search(of_length(64)).ok();
    server
        .search(of_length(65))
        .fails("policy_denied")
        .mentions("FOFA_MAX_QUERY_LENGTH");
}

#[test]
fn a_query_that_nothing_narrows_needs_confirming() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    // The last is a keyword that only looks like a condition.
    for query in [
        "nginx",
        r#"port!="80" && title!="a""#,
        r#""domain=example.com""#,
    ] {
        let before = fofa.count();
        server
            .search(json!({"query": query}))
            .fails("policy_denied")
            .mentions("confirm");
        assert_eq!(fofa.count(), before);
        let confirmed = server.search(json!({"query": query, "confirm": true})).ok();
        assert_eq!(confirmed["risk"]["risk"], "high");
    }
}

#[test]
fn all_history_needs_confirming_and_warns_of_its_cost() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    let full = json!({"query": QUERY, "full": true});
    server
        .call("fofa_search_next", full.clone())
        .fails("policy_denied")
        .mentions("confirm");
    let result = server
        .call("fofa_search_next", merged(full, json!({"confirm": true})))
        .ok();
    assert_eq!(result["risk"]["risk"], "high");
    Text::of(&result["risk"]["warnings"]).mentions("full");
    assert_eq!(fofa.each("full"), ["true"]);
}

#[test]
fn structured_values_become_one_escaped_clause_or_group_each() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    for (arguments, clause) in [
        (json!({"domain": "example.com", "ip": ""}), QUERY),
        (json!({"port": 8443}), r#"port="8443""#),
        (
            json!({"port": "80,8000-8002"}),
            r#"(port="80" || port="8000" || port="8001" || port="8002")"#,
        ),
        (
            json!({"status_code": "301-302"}),
            r#"(status_code="301" || status_code="302")"#,
        ),
        (
            json!({"ip": "192.0.2.1,192.0.2.2"}),
            r#"(ip="192.0.2.1" || ip="192.0.2.2")"#,
        ),
        (
            json!({"domain": "example.com,example.org"}),
            r#"(domain="example.com" || domain="example.org")"#,
        ),
        (
            json!({"title": r#"a" || port="22"#}),
            r#"title="a\" || port=\"22""#,
        ),
    ] {
        let arguments = merged(arguments, json!({"country": "DE"}));
        let result = server.call("fofa_search_structured", arguments).ok();
        let sent = fofa.last().query();
        assert_eq!(result["query"], sent);
        let mut clauses: Vec<&str> = sent.split(" && ").collect();
        clauses.retain(|clause| *clause != r#"country="DE""#);
        assert_eq!(clauses, [clause]);
    }
}

#[test]
fn every_structured_argument_is_a_query_key() {
    let fofa = Fofa::with_assets(1);
    let arguments = json!({
        "domain": "example.com", "ip": "192.0.2.0/24", "port": "80", "host": "www.example.com",
        "body": "b", "icon_hash": "-123", "icp": "i", "status_code": "200", "title": "t",
        "header": "h", "server": "s", "app": "a", "cert": "c", "protocol": "http", "country": "DE",
        "org": "o", "asn": "64500", "after": "2024-01-01", "before": "2024-12-01",
    });
    Home::new(&fofa)
        .serve()
        .call("fofa_search_structured", arguments.clone())
        .ok();
    let sent = Text(fofa.last().query());
    for (key, value) in arguments.as_object().unwrap() {
        sent.mentions(&format!("{key}={value}"));
    }
}

#[test]
fn a_structured_search_needs_a_sound_condition() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    for port in ["", "http", "70000", "90-80", "1-65535"] {
        server
            .call("fofa_search_structured", json!({"port": port}))
            .fails("invalid_query");
    }
    assert_eq!(fofa.count(), 0);
}
