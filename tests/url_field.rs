//! Cells that the policy makes or repairs: the field `url`, and text cut inside a character.

use crate::policy_settings::home_with;
use crate::support::*;

fn fofa_with(rows: Value) -> Fofa {
    Fofa::always(Reply::rows(rows))
}

#[test]
fn every_form_of_host_gives_a_usable_url() {
    let (v4, v6) = ("192.0.2.1", "2001:db8::1");
    let cases = [
        (
            ["https://a.example.com", v4, "443", "https"],
            "https://a.example.com",
        ),
        (
            ["https://a.example.com:8443", v4, "8443", "tls"],
            "https://a.example.com:8443",
        ),
        (["a.example.com", v4, "80", "http"], "http://a.example.com"),
        (
            ["a.example.com:8080", v4, "8080", "http"],
            "http://a.example.com:8080",
        ),
        (
            ["a.example.com:8080", v4, "8080", ""],
            "http://a.example.com:8080",
        ),
        (["192.0.2.1:443", v4, "443", "https"], "https://192.0.2.1"),
        ([":0", v4, "8080", "http"], "http://192.0.2.1:8080"),
        ([v4, v4, "443", "kubernetes(https)"], "https://192.0.2.1"),
        (
            ["a.example.com:8123", v4, "8123", "clickHouse(HTTP)"],
            "http://a.example.com:8123",
        ),
        (
            [":0", v4, "8848", "Nacos (Https)"],
            "https://192.0.2.1:8848",
        ),
        ([":0", v4, "53", "dns(udp)"], "192.0.2.1:53"),
        ([":0", v4, "22", "ssh"], "192.0.2.1:22"),
        (
            ["a.example.com:3306", v4, "3306", "mysql"],
            "192.0.2.1:3306",
        ),
        (
            ["https://[2001:db8::1]", v6, "443", "https"],
            "https://[2001:db8::1]",
        ),
        (
            ["[2001:db8::1]:8080", v6, "8080", "http"],
            "http://[2001:db8::1]:8080",
        ),
        (
            ["2001:db8::1:8080", v6, "8080", "http"],
            "http://[2001:db8::1]:8080",
        ),
        ([v6, v6, "22", "ssh"], "[2001:db8::1]:22"),
        (
            ["a.example.com@b.example.org", v4, "80", "http"],
            "http://192.0.2.1",
        ),
        (["javascript://a.example.com", v4, "80", ""], "192.0.2.1:80"),
        ([":0", "", "0", ""], ""),
    ];
    let fofa = fofa_with(cases.iter().map(|(row, _)| json!(row)).collect());
    let result = Home::new(&fofa)
        .serve()
        .search(json!({"fields": "url"}))
        .ok();
    let expected: Value = cases.iter().map(|(_, url)| json!({"url": url})).collect();
    assert_eq!(result["data"], expected);
    assert_eq!(fofa.last().param("fields"), "host,ip,port,protocol");
}

#[test]
fn url_is_not_part_of_all() {
    let fofa = fofa_with(json!([]));
    let result = Home::new(&fofa)
        .serve()
        .search(json!({"fields": "all"}))
        .ok();
    assert!(!result["fields"].as_array().unwrap().contains(&json!("url")));
}

#[test]
fn url_is_denied_with_any_field_that_it_is_made_from() {
    let fofa = fofa_with(json!([]));
    for denied in ["url", "host", "ip", "port", "protocol"] {
        let mut server = home_with(&fofa, &format!("denied_fields = ['{denied}']")).serve();
        server
            .search(json!({"fields": "url"}))
            .fails("policy_denied")
            .mentions("`url`");
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn url_obeys_the_scope_and_patterns_written_for_its_parts() {
    let fofa = fofa_with(json!([
        ["vault.example.com", "192.0.2.1", "80", "http"],
        ["www.example.org", "192.0.2.2", "80", "http"],
        ["a.example.com:22", "192.0.2.3", "22", "ssh"],
    ]));
    let settings = "scope.domains = ['example.com']\nredact_patterns = ['^vault', '^192.0.2.3$']";
    let result = home_with(&fofa, settings)
        .serve()
        .search(json!({"fields": "url"}))
        .ok();
    assert_eq!(
        result["data"],
        json!([{"url": "http://[redacted:pattern].example.com"}, {"url": "[redacted:pattern]:22"}])
    );
}

#[test]
fn half_a_surrogate_pair_costs_one_character_in_every_tool() {
    let cell = r#""a\ud83d \udc00 \ud83d\ud83d\ude00 \\ud83d""#;
    let fofa = Fofa::always(Reply::raw(format!(
        r#"{{"error":false,"size":1,"query":{cell},"results":[{cell}],"org":{cell},
            "expiration":{cell},"aggs":{{"title":[{{"name":{cell},"count":1}}]}}}}"#
    )));
    let mut server = Home::new(&fofa).serve();
    let titles = json!({"query": QUERY, "fields": "title"});
    for (tool, arguments, place) in [
        ("fofa_search", titles.clone(), "/data/0/title"),
        ("fofa_search_next", titles.clone(), "/data/0/title"),
        ("fofa_stats", titles, "/data/0/value"),
        ("fofa_host", json!({"host": "192.0.2.1"}), "/data/org"),
        ("fofa_account_info", json!({}), "/data/expiration"),
    ] {
        let result = server.call(tool, arguments).ok();
        let repaired = json!("a\u{fffd} \u{fffd} \u{fffd}😀 \\ud83d");
        assert_eq!(result.pointer(place), Some(&repaired), "{tool}");
    }
}
