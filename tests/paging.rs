//! Tokens, pages and cursors.

use crate::support::*;

const NEXT: &str = "fofa_search_next";

/// A first page of ten hosts.
fn first_page(server: &mut Server, tool: &str) -> Value {
    server
        .call(
            tool,
            json!({"query": QUERY, "fields": ["host", "ip"], "size": 10}),
        )
        .ok()
}

/// The arguments that continue `result`, as the tool's description has it.
fn after(result: &Value) -> Value {
    json!({
        "query": result["query"], "fields": result["fields"], "task_id": result["task_id"],
        "size": result["summary"]["page_size"], "next_token": result["pagination"]["next_token"],
        "cursor_page": result["pagination"]["page"].as_u64().unwrap() + 1,
    })
}

/// Follows the tokens to the end. Returns every host, and the last page.
fn walk(server: &mut Server, mut page: Value) -> (Vec<Value>, Value) {
    let mut hosts = Vec::new();
    loop {
        hosts.extend(
            page["data"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["host"].clone()),
        );
        if page["summary"]["has_more"] == false {
            return (hosts, page);
        }
        page = server.call(NEXT, after(&page)).ok();
    }
}

#[test]
fn tokens_lead_through_every_row_once() {
    for (tool, mode, path) in [
        ("fofa_search", "page", "/search/all"),
        (NEXT, "cursor", "/search/next"),
    ] {
        for total in [25, 30] {
            let fofa = Fofa::with_assets(total);
            let mut server = Home::new(&fofa).serve();
            let first = first_page(&mut server, tool);
            assert_eq!(first["pagination"]["mode"], mode);
            Text::of(&first).omits("cursor+/");
            let (hosts, last) = walk(&mut server, first);
            assert_eq!(hosts, Vec::from_iter((0..total).map(host_name)));
            assert_includes(
                &last,
                json!({"pagination": {"page": 3, "next_token": ""},
                       "collection": {"completeness": "complete", "has_more": false,
                                      "stopped_reason": "no_more_results",
                                      "records_seen_this_session": total}}),
            );
            assert_eq!((fofa.count(), fofa.last().path.as_str()), (3, path));
        }
    }
}

#[test]
fn a_structured_search_continues_with_the_query_that_it_built_in_any_format() {
    let fofa = Fofa::with_assets(15);
    let mut server = Home::new(&fofa).serve();
    let arguments =
        json!({"domain": "example.com", "port": "80,443", "size": 10, "format": "compact"});
    let first = server.call("fofa_search_structured", arguments).ok();
    assert_eq!(
        walk(&mut server, first).0,
        Vec::from_iter((0..15).map(host_name))
    );
}

#[test]
fn a_search_that_skipped_a_page_is_never_complete() {
    let fofa = Fofa::with_assets(25);
    let mut server = Home::new(&fofa).serve();
    let second = server.search(json!({"page": 2, "size": 10})).ok();
    let (hosts, last) = walk(&mut server, second);
    assert_eq!(hosts, Vec::from_iter((10..25).map(host_name)));
    assert_includes(
        &last["collection"],
        json!({"completeness": "bounded", "stopped_reason": "no_more_results"}),
    );
}

#[test]
fn any_mismatch_is_refused_and_leaves_the_token_usable() {
    let fofa = Fofa::with_assets(25);
    let mut server = Home::new(&fofa).serve();
    let next = after(&first_page(&mut server, "fofa_search"));
    for mismatch in [
        distinct(1),
        json!({"fields": ["ip", "host"]}),
        json!({"full": true, "confirm": true}),
        json!({"task_id": "another"}),
        json!({"cursor_page": 1}),
        json!({"cursor_page": 3}),
        json!({"cursor_page": 0}),
        json!({"cursor_page": "two"}),
        json!({"next_token": "made-up"}),
        json!({"next_token": ""}),
        json!({"next_token": ["a"]}),
    ] {
        server
            .call(NEXT, merged(next.clone(), mismatch))
            .fails("pagination_error");
    }
    assert_eq!(fofa.count(), 1);
    assert_eq!(
        server.call(NEXT, next).ok()["data"][0]["host"],
        host_name(10)
    );
}

#[test]
fn a_token_does_not_outlive_its_server() {
    let fofa = Fofa::with_assets(25);
    let home = Home::new(&fofa);
    let next = after(&first_page(&mut home.serve(), "fofa_search"));
    let mut restarted = home.serve();
    first_page(&mut restarted, "fofa_search");
    restarted.call(NEXT, next).fails("pagination_error");
}

#[test]
fn paging_stops_at_the_page_limit() {
    let fofa = Fofa::with_assets(250);
    let mut server = Home::new(&fofa).env("FOFA_MAX_CURSOR_PAGES", 2).serve();
    let first = first_page(&mut server, NEXT);
    let second = server.call(NEXT, after(&first)).ok();
    server
        .call(NEXT, after(&second))
        .fails("pagination_error")
        .mentions("FOFA_MAX_CURSOR_PAGES");
    assert_eq!(fofa.count(), 2);
}

#[test]
fn a_token_keeps_its_size_and_warns_of_another() {
    let fofa = Fofa::with_assets(250);
    let mut server = Home::new(&fofa).serve();
    let next = after(&first_page(&mut server, "fofa_search"));
    let second = server.call(NEXT, merged(next, json!({"size": 3}))).ok();
    assert_eq!(fofa.each("size"), ["10", "10"]);
    assert_eq!(second["data"][0]["host"], host_name(10));
    Text::of(&second["warnings"]).mentions("size");
}

#[test]
fn a_cursor_stays_on_its_account_and_survives_a_failed_call() {
    let fofa = Fofa::start(|request| match request.index {
        0 | 2 => Reply::server_fault(),
        _ => Reply::json(assets(request, 25)),
    });
    let mut server = Home::new(&fofa)
        .with_backup()
        .env("FOFA_MAX_RETRIES", 0)
        .serve();
    let next = after(&first_page(&mut server, NEXT));
    server.call(NEXT, next.clone()).fails("remote_api_error");
    assert_eq!(
        server.call(NEXT, next).ok()["data"][0]["host"],
        host_name(10)
    );
    assert_eq!(fofa.each("key"), [KEY, BACKUP_KEY, BACKUP_KEY, BACKUP_KEY]);
}

#[test]
fn a_cursor_that_stands_still_or_goes_missing_ends_the_paging() {
    for end in [json!("cursor+/10"), json!(null), json!("")] {
        let fofa = Fofa::start(move |request| match request.index {
            0 => Reply::json(assets(request, 250)),
            _ => Reply::json(merged(assets(request, 250), json!({"next": end}))),
        });
        let mut server = Home::new(&fofa).serve();
        let next = after(&first_page(&mut server, NEXT));
        assert_includes(
            &server.call(NEXT, next).ok(),
            json!({"summary": {"count": 10, "has_more": false}, "pagination": {"next_token": ""}}),
        );
    }
}

#[test]
fn an_empty_page_ends_the_paging_whatever_the_total() {
    let reply = json!({"error": false, "size": 250, "next": "more", "results": []});
    let fofa = Fofa::always(Reply::json(reply));
    let mut server = Home::new(&fofa).serve();
    for tool in ["fofa_search", NEXT] {
        assert_eq!(first_page(&mut server, tool)["summary"]["has_more"], false);
    }
}
