//! What the log on stderr says, and what it never does.

use crate::support::*;

#[test]
fn each_call_leaves_one_line() {
    let fofa = Fofa::replying([Reply::rows(json!([])), Reply::bad_key()]);
    let mut server = Home::new(&fofa).serve();
    let ids = ["call-passes", "call-fails"];
    for (n, id) in ids.into_iter().enumerate() {
        server.search(merged(
            distinct(n),
            json!({"request_id": id, "task_id": "audit-7"}),
        ));
    }
    let log = server.finish().stderr.0;
    for id in ids {
        let lines: Vec<&str> = log.lines().filter(|line| line.contains(id)).collect();
        assert_eq!(lines.len(), 1, "{log}");
        Text(lines[0].into())
            .mentions("fofa_search")
            .mentions("audit-7")
            .mentions("primary");
    }
}

#[test]
fn the_most_verbose_log_holds_no_query_url_or_row() {
    let fofa = Fofa::replying([
        Reply::rows(json!(["secret-banner"])),
        Reply::error("[820000] cannot run title=secret-query"),
    ]);
    let mut server = Home::new(&fofa).env("FOFA_LOG_LEVEL", "trace").serve();
    server
        .search(json!({"query": "title=secret-query", "fields": ["banner"]}))
        .ok();
    server
        .search(json!({"query": "title=secret-query"}))
        .fails("invalid_query");
    server
        .search(json!({"query": "title=\"secret-query"}))
        .fails("invalid_query");
    server
        .call("fofa_host", json!({"host": "secret-host.example.com"}))
        .ok();
    let log = server.finish().stderr;
    log.mentions("fofa_host")
        .omits("secret-")
        .omits(&fofa.origin());
    log.omits(fofa.requests()[0].param("qbase64").trim_end_matches('='));
}

#[test]
fn the_level_is_taken_in_any_letter_case() {
    let fofa = Fofa::with_assets(1);
    for (level, logs_calls) in [
        ("Debug", true),
        ("INFO", true),
        ("WARNING", false),
        ("error", false),
    ] {
        let mut server = Home::new(&fofa).env("FOFA_LOG_LEVEL", level).serve();
        server.search(json!({"request_id": "the-call"})).ok();
        assert_eq!(
            server.finish().stderr.0.contains("the-call"),
            logs_calls,
            "{level}"
        );
    }
}

#[test]
fn a_caller_cannot_write_its_own_lines_or_terminal_codes() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    server.call("tool\nforged", json!({}));
    server.search(json!({"request_id": "id\nforged"}));
    server.search(json!({"task_id": "\u{1b}[2J"}));
    server
        .finish()
        .stderr
        .mentions("fofa_search")
        .omits("\nforged")
        .omits("\u{1b}");
}
