//! The five guarantees of docs/security.md, against `fixtures/guests/hostile-inventory`.

use super::*;

const GUEST: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/fixtures/guests/hostile-inventory.wasm"
);

fn with_guest(home: Home, policy_settings: Value) -> Home {
    let config =
        json!({"plans": {"inventory": {"path": GUEST}}, "policy": {"settings": policy_settings}});
    home.file(CONFIG, toml::to_string(&config).unwrap())
}

fn collect(more: Value) -> Value {
    merged(
        json!({"do": "collect", "name": "acme", "query": QUERY, "fields": ["host", "title"]}),
        more,
    )
}

#[test]
fn it_is_shown_only_rows_that_have_passed_the_policy_and_no_key() {
    let title = format!("key={KEY} Kestrel");
    let world = World::start(
        small_world()
            .into_iter()
            .map(|asset| asset.with("title", &title))
            .collect(),
    );
    let settings = json!({"scope": {"domains": ["vpn.example.com"]}, "redact_patterns": ["Kestrel"], "denied_fields": ["server"]});
    let mut server = with_guest(world.home(), settings).serve();
    let seen = server.call("inventory_collect", collect(json!({}))).ok()["summary"]["seen"].clone();
    // Every result is searched for keys.
    Text::of(&seen)
        .mentions("vpn.example.com")
        .omits("www.example.com")
        .omits("Kestrel")
        .omits(&KEY[..8]);

    let requests = world.fofa.count();
    for (more, kind) in [
        (json!({"fields": ["server"]}), "policy_denied"),
        (json!({"size": 10_001}), "policy_denied"),
        (
            json!({"query": "port=\"80\") || (port=\"81\""}),
            "invalid_query",
        ),
    ] {
        server.call("inventory_collect", collect(more)).fails(kind);
    }
    assert_eq!(world.fofa.count(), requests);
}

#[test]
fn it_cannot_outspend_the_budget_or_set_the_hosts_keys() {
    let world = World::start(small_world());
    let mut server = with_guest(
        world.home().env("FOFA_MAX_REQUESTS_PER_SESSION", 7),
        json!({}),
    )
    .serve();
    let result = server
        .call("inventory_collect", collect(json!({"then": "repeat"})))
        .ok();
    assert_includes(
        &result["summary"],
        json!({"complete": false, "requests": 7, "stopped_reason": "budget"}),
    );
    assert_eq!(world.searches(), 7);
    server
        .call("inventory_query", json!({"data": r#"[],"ok":false"#}))
        .fails("policy_fault");
}

#[test]
fn it_writes_only_where_and_what_the_call_allows() {
    let (world, home) = collected(small_world());
    let home = with_guest(home, json!({}));
    let (mut server, requests) = (home.serve(), world.fofa.count());
    for (tool, script) in [
        ("inventory_query", collect(json!({}))),
        ("inventory_collect", collect(json!({"into": "other"}))),
        (
            "inventory_query",
            json!({"do": "report", "name": "acme", "fields": ["host"]}),
        ),
    ] {
        server.call(tool, script).fails("policy_fault");
    }
    assert_eq!(world.fofa.count(), requests);
    for keep in [json!([2]), json!([0, 0])] {
        server
            .call("inventory_collect", collect(json!({"keep": keep})))
            .fails("policy_fault")
            .mentions("cannot keep");
    }
    let saved = server
        .call(
            "inventory_query",
            json!({"do": "rows", "name": "acme", "fields": ["port"]}),
        )
        .ok();
    assert_eq!(saved["data"], json!([["3389"], ["6379"], ["443"], ["443"]]));
    assert!(!home.path("data/exports").exists());
}

#[test]
fn it_reads_no_sql_no_other_file_and_nothing_that_the_policy_now_bars() {
    let (_world, home) = collected(small_world());
    let settings = json!({"denied_fields": ["title"], "scope": {"networks": ["192.0.2.1"]}});
    let mut server = with_guest(home, settings).serve();
    let mut rows = |more| {
        server.call(
            "inventory_query",
            merged(
                json!({"do": "rows", "name": "acme", "fields": ["name"]}),
                more,
            ),
        )
    };
    assert_eq!(
        rows(json!({})).ok()["data"],
        json!([["192.0.2.1"], ["www.example.com"]])
    );
    assert_eq!(
        rows(json!({"field": "host", "value": "' OR 1=1 --"})).ok()["data"],
        json!([])
    );
    for more in [
        json!({"fields": ["title"]}),
        json!({"field": "title", "value": "Home"}),
        json!({"fields": ["c4"]}),
        json!({"fields": ["(SELECT json FROM notes)"]}),
        json!({"terms": 4_000_000_000_u32}),
        json!({"name": "../audit"}),
    ] {
        rows(more).fails("policy_fault");
    }
}

#[test]
fn its_time_memory_and_output_are_bounded_and_a_fault_fails_one_call() {
    let world = World::start(small_world());
    let mut server = with_guest(world.home(), json!({})).serve();
    for (trick, cause) in [
        ("trap", "trapped"),
        ("hoard", "memory"),
        ("flood", "handed over"),
        ("nag", "20000 times"),
    ] {
        server
            .call("inventory_query", json!({"do": trick}))
            .fails("policy_fault")
            .mentions(cause);
    }
    server
        .call("inventory_collect", collect(json!({"then": "dawdle"})))
        .fails("policy_fault")
        .mentions("without a search");
    server.call("inventory_query", json!({"data": "[]"})).ok();

    let mut server = with_guest(world.home().env("FOFA_GUEST_TIMEOUT_SEC", 1), json!({})).serve();
    server
        .call("inventory_query", json!({"do": "spin"}))
        .fails("policy_fault")
        .mentions("out of time");

    let config = json!({"plans": {"inventory": {"path": GUEST, "settings": {"read_early": true}}}});
    world
        .home()
        .file(CONFIG, toml::to_string(&config).unwrap())
        .run(&[])
        .exits(2)
        .stderr
        .mentions("outside a call");
}

#[test]
fn its_words_stay_text_in_a_report() {
    let (_world, home) = collected(small_world());
    let mut server = with_guest(home, json!({})).serve();
    let words = r#""><img src=x onerror=alert(1)>[a](http://example.com)"#;
    for (file, markup) in [("a.html", "<img"), ("a.md", "[a](")] {
        let script = json!({"do": "report", "name": "acme", "fields": ["host"], "words": words, "file": file});
        let result = server.call("inventory_report", script).ok();
        Text(std::fs::read_to_string(result["path"].as_str().unwrap()).unwrap())
            .mentions("onerror")
            .omits(markup);
    }
}

#[test]
fn its_derived_fields_see_only_what_the_policy_allows_and_must_fit_the_rows() {
    let (_world, home) = collected(small_world());
    let mut server = with_guest(home, json!({"denied_fields": ["title"]})).serve();
    let mut derive = |inputs: &[&str]| {
        let script =
            json!({"do": "derive", "name": "acme", "inputs": inputs, "fields": ["derived"]});
        server.call("inventory_query", script)
    };
    Text::of(&derive(&["protocol"]).ok()["data"]).mentions("redis");
    Text::of(&derive(&["title"]).ok()["data"]).omits("VPN");
    for tricks in 2..=4 {
        derive(&vec!["port"; tricks])
            .fails("policy_fault")
            .mentions("do not fit");
    }
    derive(&["port"; 5])
        .fails("policy_fault")
        .mentions("outside a call");
    server
        .call("inventory_query", json!({"do": "findings", "name": "acme"}))
        .fails("policy_fault")
        .mentions("has not derived");
}

#[test]
fn its_marks_are_only_proposals_and_a_read_only_tool_makes_none() {
    let (_world, home) = collected(small_world());
    let home = with_guest(home, json!({}));
    let mut server = home.serve();
    let mark = json!({"do": "mark", "name": "acme"});
    server
        .call("inventory_query", mark.clone())
        .fails("policy_fault");
    let records = merged(mark.clone(), json!({"effect": "records"}));
    server
        .call("inventory_collect", records)
        .fails("policy_fault");
    assert_eq!(
        server.call("inventory_collect", mark).ok()["summary"]["state"],
        "proposed"
    );
    home.replace(CONFIG, "");
    assert_eq!(run(&home, &["query", "acme"])["summary"]["total"], 4);
}
