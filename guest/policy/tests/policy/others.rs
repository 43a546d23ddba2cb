//! Stats, hosts, the account, advice and the manifest.

use fofa_policy::wit::{RefusalKind, Rejection, Request};
use serde_json::{Value, json};

use crate::{LIMITS, QUERY, assert_refused, call, prepare, result};

#[test]
fn stats_come_under_the_names_asked_for_and_within_top_n() {
    let arguments = json!({"query": QUERY, "fields": "country,as_number,org,os", "top_n": 1});
    let Ok(Request::Stats(sent)) = prepare("fofa_stats", &arguments) else {
        panic!("not stats")
    };
    assert_eq!(
        (sent.fields.join(","), sent.size),
        ("country,asn,org,os".to_owned(), 5)
    );
    let reply = json!({"size": 9, "distinct": {"ip": 4}, "aggs": {
        "countries": [
            {"name": "Germany", "count": 6, "regions": null},
            {"name": "Peru", "count": 3},
        ],
        "asn": [{"name": 64500, "count": 9}],
        "as_organization": [{"name": "Net", "count": 9}], "os": null,
    }});
    let result = result("fofa_stats", arguments, reply).unwrap();
    let expected = json!([
        {"field": "country", "value": "Germany", "count": 6},
        {"field": "as_number", "value": "64500", "count": 9},
        {"field": "org", "value": "Net", "count": 9},
    ]);
    assert_eq!(result["data"], expected);
    assert_eq!(
        (&result["summary"]["groups"], &result["summary"]["distinct"]),
        (&json!(3), &json!({"ip": 4}))
    );
    assert_eq!(result["warnings"], json!(["FOFA gave no counts for `os`."]));
}

#[test]
fn stats_refuse_bad_arguments_and_replies() {
    assert_refused(
        "fofa_stats",
        json!({"query": QUERY, "fields": "banner"}),
        RefusalKind::InvalidField,
        "not a stats field",
    );
    assert_refused(
        "fofa_stats",
        json!({"query": QUERY, "top_n": 101}),
        RefusalKind::InvalidArgument,
        "1 to 100",
    );
    for reply in [
        json!({"size": 3}),
        json!({"aggs": {"title": 1}}),
        json!({"aggs": {"title": ["x"]}}),
    ] {
        assert_eq!(
            result("fofa_stats", json!({"query": QUERY}), reply)
                .unwrap_err()
                .kind,
            RefusalKind::ResponseSchema
        );
    }
}

#[test]
fn a_host_is_one_address_or_name() {
    for (host, target) in [
        (" 192.0.2.1", "192.0.2.1"),
        ("[2001:DB8:0::1]", "2001:db8::1"),
        ("WWW.example.com.", "www.example.com"),
    ] {
        let result = result("fofa_host", json!({"host": host}), json!({"port": [22]})).unwrap();
        assert_eq!(result["summary"], json!({"host": target, "detail": false}));
        assert_eq!(result["data"], json!({"port": [22]}));
    }
    for host in [
        "..",
        ".",
        "a/b",
        "https://example.com",
        "example.com:80",
        "192.0.2.300",
        "[192.0.2.1]",
        "a?b",
        "例／.example",
    ] {
        assert_refused(
            "fofa_host",
            json!({"host": host}),
            RefusalKind::InvalidArgument,
            "not an IP address",
        );
    }
}

#[test]
fn account_info_shows_only_status_and_quota() {
    let reply = json!({
        "email": "alice@example.com", "username": "alice", "novelty": "x", "vip_level": 12,
        "remain_api_data": -1,
    });
    let result = result("fofa_account_info", json!({}), reply).unwrap();
    assert_eq!(
        result["data"],
        json!({
            "email": "a***@example.com", "plan": "Professional", "vip_level": 12,
            "remain_api_data": -1,
        })
    );
    assert_eq!(result["warnings"], json!([]));
}

#[test]
fn account_info_says_when_a_valid_key_has_no_allowance() {
    for (reply, words) in [
        (
            json!({"remain_api_query": 5, "remain_api_data": 0, "fofa_point": 0}),
            "cannot search",
        ),
        (json!({"vip_level": 0}), "cannot search"),
        (
            json!({"remain_api_query": 0, "fofa_point": 10}),
            "one F-point a row",
        ),
    ] {
        assert!(
            result("fofa_account_info", json!({}), reply).unwrap()["warnings"]
                .to_string()
                .contains(words)
        );
    }
}

#[test]
fn advice_names_the_plan_that_is_needed() {
    let advise = |tool, arguments: Value, code, message: &str| {
        let error = Rejection {
            code: Some(code),
            message: message.to_owned(),
        };
        fofa_policy::advise(&prepare(tool, &arguments).unwrap(), &error)
    };
    let fields = json!({"query": QUERY, "fields": "ip,header_hash,product"});
    assert_eq!(
        advise(
            "fofa_search",
            fields.clone(),
            820_001,
            "[820001] 没有权限搜索product字段"
        )
        .unwrap(),
        "The field `product` needs FOFA's Professional plan or above. Leave it out of `fields`."
    );
    assert!(
        advise("fofa_search", fields.clone(), 820_001, "")
            .unwrap()
            .contains("`header_hash` needs FOFA's Personal")
    );
    assert!(
        advise(
            "fofa_search",
            json!({"query": "ip_filter(port=1)"}),
            -403,
            ""
        )
        .unwrap()
        .contains("Business")
    );
    assert!(
        advise("fofa_stats", json!({"query": QUERY}), -403, "")
            .unwrap()
            .contains("Professional")
    );
    assert_eq!(advise("fofa_search", fields, -700, ""), None);
}

#[test]
fn schemas_are_flat_and_their_defaults_are_the_real_ones() {
    let tools = fofa_policy::describe("{}", &LIMITS).unwrap().tools;
    assert_eq!(tools.len(), 7);
    for tool in tools {
        assert_eq!(tool.resumes, tool.name == "fofa_search_next");
        let schema: Value = serde_json::from_str(&tool.input_schema).unwrap();
        let (mut least, mut spelt_out) = (json!({}), json!({}));
        for (name, property) in schema["properties"].as_object().unwrap() {
            assert!(
                property["type"].is_string() && property["description"].is_string(),
                "{name}"
            );
            spelt_out[name] = property["default"].clone();
            if let "query" | "host" = name.as_str() {
                least[name] = json!(if name == "query" {
                    QUERY
                } else {
                    "example.com"
                });
                spelt_out[name] = least[name].clone();
            }
        }
        let step = |arguments| fofa_policy::prepare(&call(&tool.name, arguments), &LIMITS).unwrap();
        assert_eq!(step(&spelt_out), step(&least));
    }
}

#[test]
fn an_unknown_setting_is_refused() {
    let refusal = fofa_policy::describe(r#"{"scpoe":{}}"#, &LIMITS).unwrap_err();
    assert!(refusal.kind == RefusalKind::Configuration && refusal.message.contains("scpoe"));
}
