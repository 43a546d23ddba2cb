//! The tools that are not searches: stats, host and account.

use crate::support::*;

#[test]
fn stats_default_to_the_top_ten_titles_and_countries() {
    let fofa = Fofa::with_assets(1234);
    let result = Home::new(&fofa)
        .serve()
        .call("fofa_stats", json!({"query": QUERY}))
        .ok();
    assert_eq!(fofa.last().path, "/search/stats");
    assert_includes(
        &result,
        json!({"pagination": {"mode": "none"},
               "summary": {"query": QUERY, "fields": ["title", "country"], "top_n": 10,
                           "groups": 20, "total": 1234, "distinct": {"ip": 87}}}),
    );
    assert_eq!(
        result["data"][10],
        json!({"field": "country", "value": "country 0", "count": 10})
    );
}

#[test]
fn stats_below_fofas_minimum_are_cut_to_top_n_under_the_name_asked_for() {
    let fofa = Fofa::with_assets(1234);
    let arguments = json!({"query": QUERY, "fields": ["as_number"], "top_n": 1});
    let result = Home::new(&fofa).serve().call("fofa_stats", arguments).ok();
    assert_includes(
        &json!(fofa.last().params),
        json!({"fields": "asn", "size": "5"}),
    );
    assert_eq!(
        result["data"],
        json!([{"field": "as_number", "value": "asn 0", "count": 5}])
    );
}

#[test]
fn stats_take_null_unrequested_and_older_groups() {
    let aggs = json!({"title": null, "countries": [{"name": "Germany", "count": 9}],
                      "as_number": [{"name": "64500", "count": 7}]});
    let fofa = Fofa::always(Reply::json(json!({"error": false, "aggs": aggs})));
    let arguments = json!({"query": QUERY, "fields": ["title", "asn", "port"]});
    let result = Home::new(&fofa).serve().call("fofa_stats", arguments).ok();
    assert_eq!(
        result["data"],
        json!([{"field": "asn", "value": "64500", "count": 7}])
    );
}

#[test]
fn stats_check_their_own_fields_and_range() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    let mut stats = |more| server.call("fofa_stats", merged(json!({"query": QUERY}), more));
    stats(json!({"fields": ["banner"]}))
        .fails("invalid_field")
        .mentions("banner");
    stats(json!({"top_n": 0}))
        .fails("invalid_query")
        .mentions("top_n");
    stats(json!({"top_n": 101}))
        .fails("invalid_query")
        .mentions("100");
    stats(json!({"query": "app="})).fails("invalid_query");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_host_lookup_returns_fofas_object() {
    let fofa = Fofa::with_assets(1);
    let arguments = json!({"host": "www.example.com", "detail": true});
    assert_includes(
        &Home::new(&fofa)
            .serve()
            .call("fofa_host", arguments.clone())
            .ok(),
        json!({"summary": arguments, "pagination": {"mode": "none"},
               "data": {"ip": "192.0.2.10", "asn": 64500, "port": [443, 22]}}),
    );
    assert_eq!(fofa.each("detail"), ["true"]);
}

#[test]
fn a_host_is_one_path_segment() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    for host in [
        "",
        "..",
        "../info/my",
        "a/b",
        "example.com?x=1",
        "example.com#x",
        "a b",
    ] {
        server
            .call("fofa_host", json!({"host": host}))
            .fails("invalid_query");
    }
    assert_eq!(fofa.count(), 0);
    for host in ["192.0.2.10", "2001:db8::1", "[2001:db8::2]"] {
        server.call("fofa_host", json!({"host": host})).ok();
        let path = fofa.last().path.replace("%3A", ":");
        assert_eq!(path, format!("/host/{}", host.trim_matches(['[', ']'])));
    }
}

#[test]
fn account_info_shows_only_status_and_quota() {
    let fofa = Fofa::start(|request| {
        Reply::json(merged(
            assets(request, 0),
            json!({"new_field": "not on the list"}),
        ))
    });
    let home = Home::new(&fofa).env("FOFA_EMAIL", "alice@example.com");
    let result = home.serve().call("fofa_account_info", json!({})).ok();
    assert_includes(
        &result,
        json!({"summary": {"accounts": [{"account": "primary", "email": "a***@example.com"}]},
               "data": {"remain_api_query": 9000, "fofa_point": 0, "vip_level": 12}}),
    );
    Text::of(&result)
        .omits("alice")
        .omits("portrait")
        .omits("not on the list");
}

#[test]
fn a_valid_key_with_no_quota_is_told_that_it_cannot_search() {
    let spent = json!({"error": false, "isvip": false, "vip_level": 0, "fofa_point": 0,
                       "remain_free_point": 0, "remain_api_query": 0, "remain_api_data": 0});
    let fofa = Fofa::replying([Reply::no_points(), Reply::json(spent)]);
    let mut server = Home::new(&fofa).serve();
    server
        .search(json!({}))
        .fails("quota_exceeded")
        .mentions("size");
    // The descriptions send the model here after a quota error, while the account cools.
    let account = server.call("fofa_account_info", json!({})).ok();
    assert_eq!(account["data"]["remain_api_data"], 0);
    Text::of(&account["warnings"]).mentions("search");
}
