//! No key reaches stdout, stderr or a guest, even when FOFA echoes it.
//!
//! The harness searches both streams in every test. These tests do their best to make it find one.

use crate::support::*;

/// `key` as a JSON string may spell it: plain, escaped, percent-encoded, and partly each.
fn spellings(key: &str) -> [String; 5] {
    let each = |spell: fn(u8) -> String| key.bytes().map(spell).collect::<String>();
    let (first, rest) = (key.as_bytes()[0], &key[1..]);
    [
        key.to_owned(),
        each(|byte| format!("\\u{byte:04x}")),
        each(|byte| format!("%{byte:02X}")),
        format!("\\u{first:04x}{rest}"),
        format!("%{first:02x}{rest}"),
    ]
}

/// The inside of a JSON string that has both accounts' keys in every spelling.
fn echo() -> String {
    let keys = [spellings(KEY), spellings(BACKUP_KEY)].concat().join(" ");
    format!("echo-start {keys} echo-end")
}

/// A success at any endpoint, with keys in every place that can hold text.
fn echoing_success() -> Reply {
    let body = json!({
        "error": false, "size": 1, "query": "ECHO", "tip": "ECHO", "next": "fofa-cursor",
        "results": ["ECHO"], "aggs": {"title": [{"name": "ECHO", "count": 1}]},
        "distinct": {"ECHO": 1}, "host": "ECHO", "email": "ECHO", "message": "ECHO", "ECHO": 1,
    });
    Reply::raw(body.to_string().replace("ECHO", &echo()))
}

fn echoing_error(code: i32) -> Reply {
    Reply::raw(format!(
        r#"{{"error":true,"errmsg":"[{code}] {}"}}"#,
        echo()
    ))
}

fn verbose(fofa: &Fofa) -> Home {
    Home::new(fofa)
        .with_backup()
        .env("FOFA_LOG_LEVEL", "trace")
        .env("RUST_LOG", "trace")
}

/// What the hostile guest says that it was handed.
#[track_caller]
fn seen_by_guest(outcome: &Outcome) -> Text {
    let envelope = outcome.0.to_string();
    let (_, smuggled) = envelope.split_once("seen(").expect(&envelope);
    let (smuggled, _) = smuggled.split_once(')').expect(&envelope);
    Text(String::from_utf8(hex::decode(smuggled).unwrap()).unwrap())
}

#[test]
fn the_check_itself_finds_every_spelling() {
    for spelling in spellings(KEY) {
        assert!(std::panic::catch_unwind(|| assert_no_key(&spelling)).is_err());
    }
}

#[test]
fn keys_echoed_in_a_success_are_removed_and_the_rest_is_kept() {
    let fofa = Fofa::always(echoing_success());
    let mut server = verbose(&fofa).serve();
    for (tool, mut arguments) in fofa_calls() {
        if tool.starts_with("fofa_search") {
            arguments["fields"] = json!(["title"]);
        }
        let result = server.call(tool, arguments).ok();
        if tool != "fofa_account_info" {
            Text::of(&result["data"])
                .mentions("echo-start")
                .mentions("echo-end");
        }
    }
    server.finish().exits(0);
}

#[test]
fn keys_echoed_on_any_error_path_are_removed() {
    let codes = [
        -700, 820031, 820001, -403, 820000, 40070, 45012, -501, 999_999,
    ];
    let others = [
        Reply::raw(format!("<html>{}</html>", echo())),
        Reply::raw(echo()).status(500),
        Reply::raw(echo()).header("Content-Encoding", "gzip"),
        Reply::raw("")
            .status(302)
            .header("Location", &format!("/?key={KEY}")),
        Reply::too_fast().header("Retry-After", KEY),
        Reply::raw(format!(r#""{}""#, echo())),
        Reply::raw(format!(
            r#"{{"error":false,"size":1,"results":[["{}"]]}}"#,
            echo()
        )),
        // Wherever a long message is cut, the cut falls in a key.
        Reply::error(&KEY.repeat(1000)),
        echoing_success().cut(),
    ];
    for reply in codes.map(echoing_error).into_iter().chain(others) {
        let fofa = Fofa::always(reply);
        let mut server = verbose(&fofa).serve();
        assert!(!server.search(json!({})).is_ok());
        server.health();
        server.finish().exits(0).stderr.mentions("fofa_search");
    }
}

#[test]
fn the_command_line_shows_no_echoed_key() {
    for (reply, code) in [(echoing_success(), 0), (echoing_error(-700), 1)] {
        let home = verbose(&Fofa::always(reply));
        home.run(&["search", QUERY, "--fields", "title"])
            .exits(code);
        let exit = home
            .run(&["search", QUERY, "--fields", "title", "--json"])
            .exits(code);
        exit.stdout.mentions("echo-start");
    }
}

#[test]
fn a_guest_is_handed_no_key_url_or_cursor() {
    // A shorter echo in the rejections, as advice is cut to a length.
    let rejections = spellings(KEY).map(|key| {
        Reply::raw(format!(
            r#"{{"error":true,"errmsg":"[820001] {key} echo-end"}}"#
        ))
    });
    for reply in rejections.into_iter().chain([echoing_success()]) {
        let fofa = Fofa::always(reply);
        let mut server = verbose(&fofa).flags(&["--policy", HOSTILE_GUEST]).serve();
        for trick in ["answer", "search", "stats", "lookup", "account"] {
            let seen = seen_by_guest(&server.call("hostile", json!({"trick": trick})));
            seen.mentions(if trick == "answer" { trick } else { "echo-end" });
            seen.omits(&fofa.origin()).omits("fofa-cursor");
            assert_no_key(&seen.0);
        }
        assert_eq!(fofa.count(), 4);
    }
}

#[test]
fn a_guest_is_not_handed_the_hosts_arguments() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).flags(&["--policy", HOSTILE_GUEST]).serve();
    let arguments = json!({"trick": "answer", "request_id": "hosts-1", "task_id": "hosts-2"});
    seen_by_guest(&server.call("hostile", arguments))
        .mentions("trick")
        .omits("hosts-");
}

#[test]
fn a_key_in_an_argument_or_id_is_refused_before_any_guest_runs() {
    let fofa = Fofa::with_assets(1);
    let mut server = verbose(&fofa).flags(&["--policy", HOSTILE_GUEST]).serve();
    for arguments in [
        json!({"query": format!("body=\"{KEY}\"")}),
        json!({"query": spellings(KEY)[2]}),
        json!({"fields": [{"nested": BACKUP_KEY}]}),
        json!({KEY: 1}),
        json!({"request_id": KEY}),
        json!({"task_id": format!("task-{BACKUP_KEY}")}),
    ] {
        let arguments = merged(json!({"trick": "search"}), arguments);
        server.call("hostile", arguments).fails("policy_denied");
    }
    server
        .call("fofa_health", json!({"request_id": KEY}))
        .fails("policy_denied");
    assert!(!server.call(KEY, json!({})).is_ok());
    assert_eq!(fofa.count(), 0);
    server.finish().exits(0);
}

#[test]
fn a_key_pasted_into_the_wrong_setting_is_not_quoted() {
    let fofa = Fofa::with_assets(1);
    for name in [
        "FOFA_TIMEOUT_SEC",
        "FOFA_LOG_LEVEL",
        "FOFA_API_BASE",
        "FOFA_ALLOW_HTTP",
    ] {
        Home::new(&fofa)
            .env(name, KEY)
            .run(&[])
            .exits(2)
            .stderr
            .mentions(name);
    }
}
