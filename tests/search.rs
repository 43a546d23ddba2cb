//! What a search asks of FOFA, and the result that it gives.

use crate::support::*;

const DEFAULT_FIELDS: &str = "ip,port,protocol,host,domain,icp,title,server";

#[test]
fn a_search_returns_the_whole_envelope() {
    let fofa = Fofa::with_assets(250);
    let mut server = Home::new(&fofa).serve();
    let result = server.search(json!({"fields": ["ip", "port"]})).ok();
    assert_includes(
        &result,
        json!({
            "task_id": "default", "format": "standard", "query": QUERY, "fields": ["ip", "port"],
            "executed_query": QUERY,
            "risk": {"risk": "low", "warnings": [], "requires_confirmation": false,
                     "estimated_cost": 1},
            "account": {"used": "primary", "tried": ["primary"], "switched": false},
            "summary": {"page": 1, "page_size": 100, "count": 100, "has_more": true, "total": 250},
            "pagination": {"mode": "page", "page": 1},
            "cost": {"consumed_fpoint": 0, "required_fpoints": 0},
            "collection": {"completeness": "bounded", "records_this_page": 100,
                           "records_seen_this_session": 100, "has_more": true,
                           "stopped_reason": null},
            "budget": {"requests_used": 1, "max_requests": 100, "estimated_fpoints_used": 0,
                       "actual_fpoints_used": 0, "max_estimated_fpoints": 30,
                       "results_seen": 100, "max_total_results": 2000},
        }),
    );
    assert_eq!(
        result["data"][99],
        json!({"ip": "192.0.2.99", "port": "443"})
    );
    assert_eq!((result.get("cached"), result.get("demo")), (None, None));
}

#[test]
fn a_key_with_no_email_asks_for_the_default_page() {
    let fofa = Fofa::with_assets(3);
    Home::new(&fofa).serve().search(json!({})).ok();
    let request = fofa.last();
    assert_eq!(request.path, "/search/all");
    assert_eq!(request.query(), QUERY);
    assert_includes(
        &json!(request.params),
        json!({"key": KEY, "fields": DEFAULT_FIELDS, "size": "100", "page": "1"}),
    );
    assert_ne!(request.param("full"), "true");
    assert_eq!((request.param("email"), request.param("r_type")), ("", ""));
}

#[test]
fn no_match_is_a_complete_empty_result() {
    let fofa = Fofa::with_assets(0);
    assert_includes(
        &Home::new(&fofa).serve().search(json!({})).ok(),
        json!({
            "data": [], "summary": {"count": 0, "total": 0, "has_more": false},
            "pagination": {"next_token": ""},
            "collection": {"completeness": "complete", "stopped_reason": "no_more_results"},
        }),
    );
}

#[test]
fn one_field_comes_flat_from_fofa_and_is_still_named() {
    let fofa = Fofa::always(Reply::rows(json!(["192.0.2.10", "192.0.2.11"])));
    let result = Home::new(&fofa)
        .serve()
        .search(json!({"fields": ["ip"]}))
        .ok();
    assert_eq!(
        result["data"],
        json!([{"ip": "192.0.2.10"}, {"ip": "192.0.2.11"}])
    );
}

#[test]
fn compact_keeps_six_fields_and_raw_gives_arrays() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    let compact = server.search(json!({"format": "compact"})).ok();
    assert_eq!(
        compact["data"],
        json!([{"ip": "192.0.2.0", "port": "443", "protocol": "protocol 0", "host": host_name(0),
                "domain": "example.com", "title": "title 0"}]),
    );
    let raw = server
        .search(json!({"format": "raw", "fields": ["port", "ip"]}))
        .ok();
    assert_includes(
        &raw,
        json!({"format": "raw", "data": [["443", "192.0.2.0"]]}),
    );
    let single = server
        .search(json!({"format": "raw", "fields": ["ip"]}))
        .ok();
    assert_eq!(single["data"], json!([["192.0.2.0"]]));
}

#[test]
fn an_older_field_name_is_sent_as_todays_and_returned_as_asked() {
    let fofa = Fofa::with_assets(1);
    let fields = json!({"fields": ["as_number", "certs_issuer_org", "version"]});
    let result = Home::new(&fofa).serve().search(fields).ok();
    assert_eq!(fofa.each("fields"), ["asn,cert.issuer.org,product.version"]);
    assert_eq!(
        result["data"],
        json!([{"as_number": "asn 0", "certs_issuer_org": "cert.issuer.org 0",
                "version": "product.version 0"}]),
    );
}

#[test]
fn field_names_ignore_letter_case() {
    let fofa = Fofa::with_assets(1);
    Home::new(&fofa)
        .serve()
        .search(json!({"fields": ["IP", "Port"]}))
        .ok();
    assert_eq!(fofa.each("fields"), ["ip,port"]);
}

#[test]
fn all_means_the_fields_that_every_plan_may_read() {
    let fofa = Fofa::with_assets(1);
    Home::new(&fofa)
        .serve()
        .search(json!({"fields": ["all"]}))
        .ok();
    let request = fofa.last();
    let sent: Vec<&str> = request.param("fields").split(',').collect();
    assert_eq!(sent.len(), 34, "{sent:?}");
    assert!(sent.contains(&"banner") && !sent.contains(&"product"));
}

#[test]
fn an_unknown_field_is_refused_locally() {
    let fofa = Fofa::with_assets(1);
    let outcome = Home::new(&fofa)
        .serve()
        .search(json!({"fields": ["ip", "colour"]}));
    outcome.fails("invalid_field").mentions("colour");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_size_above_fofas_cap_for_the_fields_is_lowered_with_a_warning() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).env("FOFA_MAX_PAGE_SIZE", 1000).serve();
    let result = server
        .search(json!({"fields": ["ip", "body"], "size": 600}))
        .ok();
    assert_eq!(fofa.each("size"), ["500"]);
    assert_eq!(result["summary"]["page_size"], 500);
    Text::of(&result["warnings"]).mentions("500");
}

#[test]
fn the_query_that_fofa_ran_and_a_total_past_32_bits_are_shown() {
    let total = 12_000_000_000_u64;
    let reply = json!({"error": false, "size": total, "query": "port=\"80\"", "results": ["a"]});
    let fofa = Fofa::always(Reply::json(reply));
    let arguments = json!({"query": "port=80", "fields": ["host"], "size": 1});
    assert_includes(
        &Home::new(&fofa).serve().search(arguments).ok(),
        json!({"query": "port=80", "executed_query": "port=\"80\"",
               "summary": {"total": total, "has_more": true}}),
    );
}
