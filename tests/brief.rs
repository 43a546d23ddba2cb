//! `FOFA_RESULT_STYLE=brief`, on the demo.

use crate::support::*;

fn serve(style: &str) -> Server {
    Home::new(&Fofa::with_assets(0))
        .flags(&["--demo"])
        .env("FOFA_RESULT_STYLE", style)
        .serve()
}

/// The text block, and the structured content.
fn call(server: &mut Server, tool: &str, arguments: Value) -> (Text, Value) {
    let mut result =
        server.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"]
            .take();
    (
        Text(result["content"][0]["text"].as_str().unwrap().into()),
        result["structuredContent"].take(),
    )
}

#[test]
fn a_page_takes_two_thirds_of_the_bytes_and_an_empty_one_a_third() {
    let (mut full, mut brief) = (serve("full"), serve("brief"));
    for (query, thirds) in [(QUERY, 2), (r#"domain="absent.example""#, 1)] {
        let arguments = json!({"query": query});
        let (long, whole) = call(&mut full, "fofa_search", arguments.clone());
        let (short, structured) = call(&mut brief, "fofa_search", arguments);
        assert!(
            short.0.len() * 3 <= long.0.len() * thirds,
            "{} of {}",
            short.0.len(),
            long.0.len()
        );
        let keys = |result: &Value| Vec::from_iter(result.as_object().unwrap().keys().cloned());
        assert_eq!(
            (keys(&structured), &structured["data"]),
            (keys(&whole), &whole["data"])
        );

        let short = short.omits("domain=").json();
        let cells = |row: &Value| {
            row.as_object()
                .unwrap()
                .values()
                .cloned()
                .collect::<Value>()
        };
        assert_eq!(
            short["data"],
            whole["data"]
                .as_array()
                .unwrap()
                .iter()
                .map(cells)
                .collect::<Value>()
        );
        assert_eq!(short["summary"]["total"], whole["summary"]["total"]);
    }
}

#[test]
fn the_text_alone_is_enough_to_page_on() {
    let mut server = serve("brief");
    let first = call(
        &mut server,
        "fofa_search_structured",
        json!({"domain": "example.com", "size": 2}),
    )
    .0
    .json();
    assert_eq!(first["columns"][0], "ip");
    assert_eq!(first["pagination"]["page"], 1);
    let token = &first["pagination"]["next_token"];
    let next = json!({"query": first["query"], "next_token": token, "cursor_page": 2});
    let second = call(&mut server, "fofa_search_next", next).0.json();
    assert_eq!(second["pagination"]["page"], 2);
    assert_ne!(second["data"], first["data"]);
}

#[test]
fn warnings_errors_and_other_tools_lose_nothing_that_matters() {
    let mut server = serve("brief");
    let misleading = json!({"query": r#"domain="example.com" && port="3389""#});
    for (tool, arguments, key) in [
        ("fofa_search", misleading, "warnings"),
        ("fofa_search", json!({"query": "title:x"}), "error"),
        ("fofa_host", json!({"host": "www.example.com"}), "data"),
        ("fofa_health", json!({}), "budget"),
        (
            "inventory_collect",
            json!({"name": "acme", "targets": "example.org"}),
            "summary",
        ),
    ] {
        let (text, whole) = call(&mut server, tool, arguments);
        assert!(!whole[key].is_null(), "{whole}");
        assert_eq!(
            text.json().get("budget").is_some(),
            key == "budget",
            "{tool}"
        );
        assert_includes(
            &text.json(),
            json!({key: whole[key], "demo": true, "ok": whole["ok"]}),
        );
    }
}

#[test]
fn another_style_stops_the_start() {
    let home = Home::new(&Fofa::with_assets(0)).env("FOFA_RESULT_STYLE", "short");
    home.run(&["health"])
        .exits(2)
        .stderr
        .mentions("full or brief");
}
