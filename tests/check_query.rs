//! `fofa_check_query`: every mistake at once, at no cost, with the verdict of a real search.

use std::cell::{Cell, RefCell};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::policy_settings::home_with;
use crate::support::*;

const RULES: &str = "scope.domains = ['example.com']\ndenied_fields = ['body']";

fn check(settings: &str, arguments: Value) -> Value {
    let fofa = Fofa::with_assets(1);
    let home = home_with(&fofa, settings).env("FOFA_MAX_QUERY_LENGTH", 300);
    let result = home.serve().call("fofa_check_query", arguments).ok();
    assert_eq!(fofa.count(), 0);
    result["data"].clone()
}

fn each(data: &Value, key: &str) -> Value {
    let mistakes = data["mistakes"].as_array().unwrap();
    mistakes
        .iter()
        .map(|mistake| mistake[key].clone())
        .collect()
}

#[test]
fn a_sound_query_is_shown_as_sent_with_its_plans() {
    let arguments = json!({"query": "host*=a* && after=2024", "fields": "url,product"});
    assert_eq!(
        check(RULES, arguments),
        json!({
            "valid": true,
            "sent": r#"(host*="a*" && after="2024") && (domain=="example.com")"#,
            "mistakes": [],
            "risk": {"risk": "low", "warnings": [], "requires_confirmation": false, "estimated_cost": 1},
            "plan": "Professional",
            "keys": [
                {"name": "host", "plan": "Free"},
                {"name": "*=", "plan": "Personal"},
                {"name": "after", "plan": "Personal"},
            ],
            "fields": [{"name": "url", "plan": "Free"}, {"name": "product", "plan": "Professional"}],
        })
    );
}

#[test]
fn a_risky_query_is_valid() {
    let data = check("", json!({"query": QUERY, "full": true}));
    assert_includes(&data, json!({"valid": true, "sent": QUERY}));
    assert_eq!(data["risk"]["requires_confirmation"], true);
}

#[test]
fn each_mistake_has_its_place_and_mend() {
    let query = r#"titel=“示例” AND http.title:"x" && ip="999.1.1.1" && is_ipv6="#;
    let data = check("", json!({"query": query}));
    assert_includes(&data, json!({"valid": false, "sent": null, "risk": null}));
    assert_eq!(each(&data, "position"), json!([1, 7, 12, 16, 37, 52]));
    assert_eq!(
        each(&data, "severity"),
        json!(["error", "error", "error", "error", "warning", "error"])
    );
    Text::of(&data["mistakes"][0]["message"]).mentions("Did you mean `title`?");
    assert_eq!(
        data["mistakes"][2]["caret"],
        format!("{query}\n{}^^^", " ".repeat(13))
    );
}

#[test]
fn denied_keys_and_each_bad_field_are_mistakes() {
    let data = check(
        RULES,
        json!({"query": "body=a && port=80 AND os=b", "fields": "ip,body,tilte"}),
    );
    assert_eq!(each(&data, "position"), json!([1, 19, null, null]));
    Text::of(&data["mistakes"][0]["message"]).mentions("denied_fields");
    Text::of(&data["mistakes"][2]["message"]).mentions("`body`");
    Text::of(&data["mistakes"][3]["message"]).mentions("`title`?");
    assert_eq!(data["fields"], json!([{"name": "ip", "plan": "Free"}]));
}

#[test]
fn a_query_too_long_with_or_without_the_scope_is_a_mistake() {
    for length in [290, 5000] {
        let data = check(
            RULES,
            json!({"query": format!("os={}", "a".repeat(length))}),
        );
        assert_eq!(
            (&data["valid"], each(&data, "caret")),
            (&json!(false), json!([""]))
        );
        Text::of(&data["mistakes"][0]["message"]).mentions("FOFA_MAX_QUERY_LENGTH");
    }
}

#[test]
fn the_list_is_bounded_and_keeps_errors_before_warnings() {
    let data = check("", json!({"query": "ip=x||".repeat(30) + "app="}));
    let severities = each(&data, "severity");
    assert_eq!(
        (severities.as_array().unwrap().len(), &severities[19]),
        (20, &json!("error"))
    );
}

#[test]
fn valid_means_that_a_search_would_be_sent() {
    let sound = [
        "port=80",
        "title=\"a b\"",
        "(os=a)",
        "ip=x",
        "odd=1",
        "\"word\"",
        "body=a",
    ];
    let typos = [
        "app=",
        "os:a",
        "titel=a",
        "os=“a”",
        "os=\"a",
        "(",
        r#"os="a\\""#,
        "os='\0'",
    ];
    let term = prop_oneof![6 => select(sound.to_vec()), 1 => select(typos.to_vec())];
    let joint = prop_oneof![8 => select(vec![" && ", "||"]), 1 => select(vec![" AND ", " ", ")"])];
    let query =
        (term.clone(), prop::collection::vec((joint, term), 0..5)).prop_map(|(first, rest)| {
            rest.iter().fold(first.to_owned(), |query, (joint, term)| {
                query + joint + term
            })
        });
    let fields = select(vec!["", "", "url", "all", "ip,body", "ip,nope"]);
    for settings in ["", RULES] {
        let fofa = Fofa::with_assets(0);
        let home = home_with(&fofa, settings)
            .env("FOFA_MAX_QUERY_LENGTH", 64)
            .env("FOFA_MAX_REQUESTS_PER_SESSION", 1000);
        let (server, accepted) = (RefCell::new(home.serve()), Cell::new(0));
        let mut runner = TestRunner::new(ProptestConfig {
            cases: 300,
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..ProptestConfig::default()
        });
        let agrees = |(query, fields): (String, &str)| {
            let (mut server, before) = (server.borrow_mut(), fofa.count());
            let arguments = json!({"query": query, "fields": fields});
            let data = &server.call("fofa_check_query", arguments.clone()).ok()["data"];
            let is_ok = server
                .search(merged(arguments, json!({"confirm": true, "size": 1})))
                .is_ok();
            prop_assert_eq!(&data["valid"], is_ok);
            let has_error = each(data, "severity")
                .as_array()
                .unwrap()
                .contains(&json!("error"));
            prop_assert_eq!(has_error, !is_ok);
            if fofa.count() > before {
                prop_assert_eq!(&data["sent"], &fofa.last().query());
            }
            accepted.set(accepted.get() + usize::from(is_ok));
            Ok(())
        };
        runner
            .run(&(query.clone(), fields.clone()), agrees)
            .unwrap();
        assert!((20..280).contains(&accepted.get()), "{accepted:?}");
    }
}
