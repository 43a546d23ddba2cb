//! Results that leave something out.

use super::*;

#[test]
fn compact_says_which_named_fields_it_drops() {
    let fofa = Fofa::with_assets(1);
    let mut server = home(&fofa).serve();
    let mut compact = |fields: &str| {
        warnings(
            &server
                .search(json!({"format": "compact", "fields": fields}))
                .ok(),
        )
    };
    compact("ip,product").mentions("`product`").omits("`ip`");
    for fields in ["", "all", "ip,title"] {
        assert_eq!(compact(fields).0, "", "{fields}");
    }
}

#[test]
fn a_host_that_fofa_lacks_is_said_to_be_unknown() {
    const HOST: &str = "none.example.com";
    for profile in [
        json!({"error": false, "host": HOST, "consumed_fpoint": 0}),
        json!({"error": false, "host": HOST, "ip": "", "asn": 0, "port": [], "domain": null}),
    ] {
        let fofa = Fofa::always(Reply::json(profile));
        home(&fofa)
            .run(&["host", HOST])
            .exits(0)
            .stderr
            .mentions("nothing is known");
    }
    let fofa = Fofa::with_assets(1);
    let known = home(&fofa).serve().call("fofa_host", json!({"host": HOST}));
    assert_eq!(warnings(&known.ok()).0, "");
}

#[test]
fn the_fields_that_fofas_own_clients_ask_for_are_sent() {
    let fofa = Fofa::always(Reply::rows(json!([["192.0.2.1", "service", ""]])));
    let fields = "ip,type,certs_expired";
    let result = home(&fofa).serve().search(json!({"fields": fields})).ok();
    assert_eq!(fofa.last().param("fields"), fields);
    assert_eq!(
        result["data"],
        json!([{"ip": "192.0.2.1", "type": "service", "certs_expired": ""}])
    );
    warnings(&result)
        .mentions("`certs_expired`")
        .omits("`type`");

    let config =
        policy_config(json!({"settings": {"denied_fields": ["cert", "asset_type", "org"]}}));
    let mut server = home(&fofa).file(CONFIG, config).serve();
    for field in ["type", "certs_expired", "isp"] {
        server
            .search(json!({"fields": field}))
            .fails("policy_denied");
    }
}

/// What the account tool says of an account with no allowance left, and these balances.
fn account_warnings(balances: Value) -> Text {
    let spent = json!({"error": false, "remain_api_query": 0, "remain_api_data": 0});
    let fofa = Fofa::always(Reply::json(merged(spent, balances)));
    warnings(
        &home(&fofa)
            .serve()
            .call("fofa_account_info", json!({}))
            .ok(),
    )
}

#[test]
fn free_points_can_pay() {
    account_warnings(json!({"fofa_point": 0, "remain_free_point": 5000}))
        .mentions("one F-point a row")
        .omits("cannot search");
}

#[test]
fn old_coins_are_not_points() {
    account_warnings(json!({"fofa_point": 0, "remain_free_point": 0, "fcoin": 5}))
        .mentions("cannot search");
    account_warnings(json!({"fcoin": 5})).omits("cannot search");
}
