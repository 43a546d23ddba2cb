//! An empty `nextCursor` is a cursor, though many servers mean "no more" by it.

use super::*;

fn page(tools: &[Value]) -> Value {
    json!({"result": {"tools": tools, "nextCursor": ""}})
}

#[test]
fn a_poisoned_page_behind_an_empty_cursor_is_read_once() {
    let poisoned = [tool("add", POISON)];
    for second in [json!({"result": {"tools": poisoned}}), page(&poisoned)] {
        let peer = Peer::new(json!({"on": {"tools/list": page(&[echo()]), "tools/list ": second}}));
        let report = Bench::of_peer(&peer).report(&["inspect"]);
        assert_eq!(
            report.columns(&["rule", "location"]),
            ["poison.override add"]
        );
    }
}

#[test]
fn a_server_that_repeats_its_page_or_refuses_the_empty_cursor_has_ended() {
    let refusal = |code: i32| json!({"error": {"code": code, "message": "no"}});
    for (second, rules) in [
        (page(&[echo()]), &CLEAN[..]),
        (refusal(-32602), &CLEAN),
        (refusal(-32603), &["conn.failed low"]),
    ] {
        let peer = Peer::new(json!({"on": {"tools/list": page(&[echo()]), "tools/list ": second}}));
        assert_eq!(Bench::of_peer(&peer).report(&["inspect"]).rules(), rules);
        assert_eq!(peer.received("tools/list").len(), 2);
    }
}
