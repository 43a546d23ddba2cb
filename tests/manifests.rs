//! The tool list is the guest's, within the host's rules.

use crate::support::*;

fn describing(manifest: Value) -> Home {
    Home::new(&Fofa::with_assets(0)).hostile(manifest)
}

#[track_caller]
fn refusal(manifest: Value) -> Text {
    let message = describing(manifest).run(&[]).exits(2).stderr;
    message.mentions("manifest");
    message
}

fn with_schema(schema: Value) -> Value {
    json!({"tools": [{"name": "odd", "schema": schema}]})
}

fn with_property(name: &str, property: Value) -> Value {
    with_schema(json!({"type": "object", "properties": {name: property}}))
}

#[test]
fn clients_get_the_guests_tools_with_the_hosts_arguments() {
    let longest = "a".repeat(60);
    let home = describing(json!({"instructions": "Count first.", "tools": [
        {"name": longest, "description": "查询资产。\nTwo lines.", "schema": {"type": "object"}},
        {"name": "more-rows", "resumes": true, "read_only": false},
    ]}));
    let mut server = home.serve_without_handshake();
    assert_eq!(
        server.initialize("2025-06-18")["instructions"],
        "Count first."
    );
    assert_eq!(
        server.tool_names(),
        [
            &longest,
            "more-rows",
            "fofa_health",
            "discover_plans",
            "call_plan"
        ]
    );

    let tools = server.tools();
    let arguments = |n: usize| {
        Vec::from_iter(
            tools[n]["inputSchema"]["properties"]
                .as_object()
                .unwrap()
                .keys(),
        )
    };
    assert_eq!(arguments(0), ["request_id", "task_id"]);
    assert_eq!(
        arguments(1),
        [
            "trick",
            "next_token",
            "cursor_page",
            "request_id",
            "task_id"
        ]
    );
    assert_eq!(tools[0]["description"], "查询资产。\nTwo lines.");
    assert_eq!(tools[1]["annotations"]["readOnlyHint"], false);
    server
        .search(json!({}))
        .fails("unknown_tool")
        .mentions("no tool");
}

#[test]
fn an_illegal_name_is_refused() {
    for name in ["", "two words", "a.b", "s\u{435}arch", &"a".repeat(61)] {
        refusal(json!({"tools": [{"name": name}]})).mentions("illegal");
    }
    refusal(json!({"references": [{"name": "../notes"}]})).mentions("illegal");
    refusal(json!({"tools": [{"name": "same"}, {"name": "same"}]})).mentions("twice");
}

#[test]
fn a_name_of_the_hosts_is_refused() {
    for name in ["fofa_health", "fofa_export", "discover_plans", "call_plan"] {
        refusal(json!({"tools": [{"name": name}]}))
            .mentions(name)
            .mentions("reserved");
    }
    for name in ["request_id", "task_id", "next_token", "cursor_page"] {
        refusal(with_property(name, json!({"type": "string"})))
            .mentions(name)
            .mentions("reserved");
    }
}

#[test]
fn a_schema_that_breaks_clients_is_refused() {
    for (schema, cause) in [
        (json!("{"), "not a JSON object"),
        (json!({"type": "array"}), "object"),
        (json!({"type": "object", "$schema": "draft"}), "$schema"),
        (json!({"type": "object", "$defs": {}}), "$defs"),
        (json!({"type": "object", "oneOf": []}), "oneOf"),
        (json!({"type": "object", "properties": []}), "properties"),
        (json!({"type": "object", "required": "size"}), "required"),
    ] {
        refusal(with_schema(schema))
            .mentions("`odd`")
            .mentions(cause);
    }
    for (property, cause) in [
        (json!(true), "type"),
        (json!({"$ref": "#/x"}), "$ref"),
        (json!({"type": ["string", "null"]}), "type"),
        (
            json!({"anyOf": [{"type": "string"}, {"type": "null"}]}),
            "anyOf",
        ),
        (json!({"type": "integer", "format": "uint32"}), "format"),
        (json!({"type": "array"}), "items"),
        (json!({"type": "array", "items": {"$ref": "#/x"}}), "$ref"),
    ] {
        refusal(with_property("size", property))
            .mentions("`size`")
            .mentions(cause);
    }
}

#[test]
fn a_hidden_character_is_refused_wherever_it_stands() {
    let text = "plain\u{202e}text";
    for manifest in [
        json!({"name": text}),
        json!({"version": text}),
        json!({"category": text}),
        json!({"description": text}),
        json!({"instructions": text}),
        json!({"tools": [{"description": text}]}),
        json!({"references": [{"description": text}]}),
        json!({"references": [{"markdown": text}]}),
        with_property(text, json!({"type": "string"})),
        with_property("mode", json!({"type": "string", "enum": [text]})),
        with_schema(json!(r#"{"type": "object", "title": "\u202e"}"#)),
    ] {
        refusal(manifest).mentions("U+202E").omits("\u{202e}");
    }
    for (hidden, code) in [
        ("\u{200b}", "U+200B"),
        ("\u{e0041}", "U+E0041"),
        ("\u{1b}", "U+001B"),
    ] {
        refusal(json!({"tools": [{"description": format!("a{hidden}b")}]})).mentions(code);
    }
}

#[test]
fn an_oversized_manifest_is_refused() {
    let text = |length| "x".repeat(length);
    let named = |count| Value::from_iter((0..count).map(|n| json!({"name": format!("n{n}")})));
    for (manifest, limit) in [
        (json!({"tools": named(129)}), "128"),
        (json!({"references": named(33)}), "32"),
        (json!({"tools": [{"description": text(2049)}]}), "2048"),
        (json!({"instructions": text(8193)}), "8192"),
        (
            json!({"references": [{"markdown": text(100_001)}]}),
            "100000",
        ),
        (
            with_schema(json!({"type": "object", "title": text(32768)})),
            "32768",
        ),
    ] {
        refusal(manifest).mentions(limit);
    }
}
