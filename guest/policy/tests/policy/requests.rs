//! From a search's arguments to its request.

use fofa_policy::wit::Paging;
use fofa_policy::wit::RefusalKind::{Denied, InvalidArgument, InvalidField, InvalidQuery};
use serde_json::json;

use crate::{QUERY, assert_refused, prepare, result, search};

#[test]
fn a_query_is_sent_as_typed_with_the_defaults() {
    let query = r#"body='{"ok":1}'&&app="示例-V8+终端" "#;
    let sent = search("fofa_search", json!({"query": query}));
    assert_eq!(
        (sent.query.as_str(), sent.size, sent.full, sent.paging),
        (query, 100, false, Paging::Page(1))
    );
    assert_eq!(
        sent.fields.join(" "),
        "ip port protocol host domain icp title server"
    );
}

#[test]
fn arguments_may_come_as_strings_or_null() {
    for fields in [
        json!(["ip", "port"]),
        json!("IP, Port,ip"),
        json!(r#"["ip","port"]"#),
    ] {
        let arguments = json!({
            "query": "word", "fields": fields, "size": "50", "page": 2.0, "format": null,
            "confirm": "True",
        });
        let sent = search("fofa_search", arguments);
        assert_eq!(
            (sent.fields.join(","), sent.size, sent.paging),
            ("ip,port".to_owned(), 50, Paging::Page(2))
        );
    }
}

#[test]
fn bad_arguments_are_refused_with_what_to_do() {
    for (name, value, kind, words) in [
        ("feilds", json!("ip"), InvalidArgument, "mean `fields`"),
        ("limit", json!(5), InvalidArgument, "mean `size`"),
        ("query", json!(" "), InvalidArgument, "required"),
        (
            "query",
            json!("x".repeat(4097)),
            Denied,
            "FOFA_MAX_QUERY_LENGTH",
        ),
        ("size", json!(0), InvalidArgument, "1 or more"),
        ("size", json!(1.5), InvalidArgument, "whole"),
        ("size", json!(3001), Denied, "size=3000"),
        ("size", json!(u64::MAX), Denied, "FOFA_MAX_PAGE_SIZE"),
        ("page", json!("-1"), InvalidArgument, "`page`"),
        ("confirm", json!("maybe"), InvalidArgument, "true or false"),
        ("format", json!("csv"), InvalidArgument, "compact"),
        ("fields", json!(["tilte"]), InvalidField, "mean `title`"),
        ("fields", json!([{}]), InvalidArgument, "list of strings"),
    ] {
        let mut arguments = json!({"query": QUERY});
        arguments[name] = value;
        assert_refused("fofa_search", arguments, kind, words);
    }
}

#[test]
fn all_means_the_fields_of_every_plan() {
    let fields = search(
        "fofa_search",
        json!({"query": QUERY, "fields": "ALL,ip,cname"}),
    )
    .fields;
    assert_eq!(
        (fields.len(), fields[33].as_str(), fields[34].as_str()),
        (35, "status_code", "cname")
    );
}

#[test]
fn a_search_can_be_continued_in_any_format() {
    let fields = json!(["ip", "as_number"]);
    let first = search(
        "fofa_search_structured",
        json!({"domain": "example.com", "fields": fields, "format": "compact"}),
    );
    let next = search(
        "fofa_search_next",
        json!({"query": QUERY, "fields": fields}),
    );
    assert_eq!(
        (first.query, first.fields, Paging::Cursor),
        (next.query, next.fields, next.paging)
    );
}

#[test]
fn size_is_lowered_to_the_cap_of_bulky_fields() {
    for (fields, cap) in [("ip,banner", 2000), ("cert,body", 500)] {
        let arguments = json!({"query": QUERY, "fields": fields, "size": 2500});
        assert_eq!(search("fofa_search", arguments.clone()).size, cap);
        let result = result("fofa_search", arguments, json!({"results": []})).unwrap();
        assert!(
            result["warnings"]
                .to_string()
                .contains(&format!("lowered to {cap}"))
        );
    }
}

#[test]
fn sure_mistakes_in_keys_are_refused_with_the_fix() {
    for (query, words) in [
        ("port=1 && tilte=x", "character 11. Did you mean `title`?"),
        ("ip_filter(prot=22)", "`port`"),
        ("product_category=x", "Use `category`"),
        ("app=", "shell"),
    ] {
        assert_refused("fofa_search", json!({"query": query}), InvalidQuery, words);
    }
}

#[test]
fn doubts_pass_with_one_warning() {
    for (query, words) in [
        ("novelty=a || novelty=b", "Unknown key `novelty`"),
        ("isp=x", "Unknown key"),
        ("Title=x", "`title`"),
        (r#"banner*="5.?""#, "does not document *="),
        ("is_domain=yes", "true or false"),
        ("after=01/02/2025", "YYYY-MM-DD"),
        (r#"port="80,443""#, "||"),
    ] {
        let result = result(
            "fofa_search",
            json!({"query": query, "confirm": true}),
            json!({"results": []}),
        )
        .unwrap();
        let warnings = result["warnings"].as_array().unwrap();
        assert!(
            warnings.len() == 1 && warnings[0].as_str().unwrap().contains(words),
            "{warnings:?}"
        );
    }
}

#[test]
fn risk_is_judged_on_the_tree() {
    for query in [
        "word",
        r#""port=80""#,
        "port!=80",
        r#"title="""#,
        "host*=*",
        "ip=0.0.0.0/0",
        "port=80 || (word)",
        "ip_exclude(port=80)",
    ] {
        assert_refused(
            "fofa_search",
            json!({"query": query}),
            Denied,
            "confirm=true",
        );
        let result = result(
            "fofa_search",
            json!({"query": query, "confirm": true}),
            json!({"size": 0}),
        );
        assert_eq!(result.unwrap()["risk"]["risk"], "high");
    }
    for query in [
        "word && port=80",
        r#"title="a!=b""#,
        "port=80 || os==x",
        "ip_filter(port=80)",
    ] {
        assert!(
            prepare("fofa_search", &json!({"query": query})).is_ok(),
            "{query}"
        );
    }
}

#[test]
fn all_history_needs_confirming_and_warns_of_the_cost() {
    assert_refused(
        "fofa_search_next",
        json!({"query": QUERY, "full": true}),
        Denied,
        "confirm=true",
    );
    let arguments = json!({"query": QUERY, "full": true, "confirm": true});
    let result = result("fofa_search_next", arguments, json!({"results": []})).unwrap();
    assert!(result["warnings"].to_string().contains("cost"));
}
