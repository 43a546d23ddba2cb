//! From FOFA's rows to the result's.

use fofa_policy::wit::{Refusal, RefusalKind};
use serde_json::{Value, json};

use crate::{QUERY, assert_refused, result};

fn shape(fields: &str, format: &str, reply: Value) -> Result<Value, Refusal> {
    result(
        "fofa_search",
        json!({"query": QUERY, "fields": fields, "format": format}),
        reply,
    )
}

#[test]
fn a_result_names_its_query_fields_and_risk() {
    let reply = json!({"size": 9, "query": "echoed", "results": [["192.0.2.1", "示例 \"a\"\n"]]});
    let expected = json!({
        "format": "standard", "query": QUERY, "executed_query": "echoed", "fields": ["ip", "title"],
        "risk": {
            "risk": "low", "warnings": [], "requires_confirmation": false, "estimated_cost": 1,
        },
        "data": [{"ip": "192.0.2.1", "title": "示例 \"a\"\n"}],
        "summary": {"count": 1}, "columns": ["ip", "title"], "warnings": [],
    });
    assert_eq!(shape("ip,title", "", reply).unwrap(), expected);
}

#[test]
fn every_form_of_row_is_read_and_written() {
    for (fields, format, rows, data) in [
        (
            "port",
            "standard",
            json!(["80", ["81"]]),
            json!([{"port": "80"}, {"port": "81"}]),
        ),
        ("port", "raw", json!(["80"]), json!([["80"]])),
        (
            "port,os",
            "raw",
            json!([{"os": "x", "port": "80", "extra": 1}]),
            json!([["80", "x"]]),
        ),
        (
            "os,port",
            "compact",
            json!([["x", "80"]]),
            json!([{"port": "80"}]),
        ),
        (
            "as_number,asn",
            "standard",
            json!(["7"]),
            json!([{"as_number": "7", "asn": "7"}]),
        ),
        (
            "port,os,icp,structinfo",
            "raw",
            json!([[80, null, true, {"a": "b"}]]),
            json!([["80", "", "true", r#"{"a":"b"}"#]]),
        ),
    ] {
        assert_eq!(
            shape(fields, format, json!({"results": rows})).unwrap()["data"],
            data
        );
    }
}

#[test]
fn a_malformed_reply_is_never_an_empty_or_shifted_result() {
    for reply in [
        json!({"results": [["a", "b"], ["a"]]}),
        json!({"results": [["a", "b", "c"]]}),
        json!({"results": ["a", "b"]}),
        json!({"results": [{"ip": "a"}]}),
        json!({"results": "none", "size": 0}),
        json!({"results": null, "size": 3}),
        json!({}),
    ] {
        assert_eq!(
            shape("ip,port", "", reply).unwrap_err().kind,
            RefusalKind::ResponseSchema
        );
    }
    assert_eq!(
        shape("ip,port", "", json!({"size": 0})).unwrap()["data"],
        json!([])
    );
}

#[test]
fn a_format_that_would_show_nothing_is_refused_before_it_costs() {
    let arguments = json!({"query": QUERY, "fields": "os", "format": "compact"});
    assert_refused(
        "fofa_search",
        arguments,
        RefusalKind::InvalidArgument,
        "format=standard",
    );
}

#[test]
fn nothing_is_clipped_where_the_host_sets_no_size() {
    let body = "a".repeat(1 << 17);
    let result = shape("body", "raw", json!({"results": [body]})).unwrap();
    assert_eq!(result["data"], json!([[body]]));
}
