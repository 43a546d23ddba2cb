//! Each kind of reply from FOFA gets its own error, and never an empty or shifted result.

use crate::support::*;

/// Searches for two fields against `reply`, and counts the requests that it took.
fn search_against(reply: Reply) -> (Outcome, usize) {
    let fofa = Fofa::always(reply);
    let mut server = Home::new(&fofa).serve();
    let outcome = server.search(json!({"fields": ["ip", "product"]}));
    (outcome, fofa.count())
}

#[test]
fn each_code_has_its_type_and_keeps_fofas_words() {
    for (words, kind, requests) in [
        ("[-700] Account Invalid", "authentication_error", 1),
        ("[820031] F点余额不足", "quota_exceeded", 1),
        ("[820041] 已达上限", "quota_exceeded", 1),
        ("[820000] 查询语法错误", "invalid_query", 1),
        ("[811001] 规则不存在", "invalid_query", 1),
        ("[820027] 不支持的聚合字段", "invalid_field", 1),
        ("[-403] 访问权限不足", "permission_denied", 1),
        ("[官方错误信息] [-403] 访问权限不足", "permission_denied", 1),
        ("[40070] 游标无效或过期", "pagination_error", 1),
        ("[820013] 请按顺序进行翻页查询", "pagination_error", 1),
        ("[45012] 请求速度过快", "rate_limit", 3),
        ("[-501] 服务错误", "remote_api_error", 3),
        ("[999999] something new", "fofa_error", 1),
        ("", "fofa_error", 1),
    ] {
        let (outcome, sent) = search_against(Reply::error(words));
        outcome.fails(kind).mentions(words);
        assert_eq!(sent, requests, "{words}");
    }
}

#[test]
fn an_error_that_was_cut_inside_an_emoji_keeps_its_code() {
    let reply = Reply::raw(r#"{"error":true,"errmsg":"[45012] too fast \ud83e"}"#);
    let (outcome, sent) = search_against(reply);
    outcome.fails("rate_limit").mentions("too fast \u{fffd}");
    assert_eq!(sent, 3);
}

#[test]
fn a_field_above_the_plan_is_named_with_the_plan_that_it_needs() {
    let (outcome, _) = search_against(Reply::error("[820001] 没有权限搜索product字段"));
    outcome
        .fails("invalid_field")
        .mentions("product")
        .mentions("Professional");
}

#[test]
fn a_spent_daily_allowance_is_explained_and_not_retried() {
    let (outcome, sent) = search_against(Reply::error("[45022]今日请求次数已达上限"));
    outcome.fails("quota_exceeded").mentions("daily");
    assert_eq!(sent, 1);
}

#[test]
fn the_status_decides_where_the_body_is_no_refusal() {
    let page = Reply::raw("<html>Try later</html>");
    search_against(page.clone().status(429))
        .0
        .fails("rate_limit");
    search_against(page.status(502)).0.fails("remote_api_error");
}

#[test]
fn the_code_decides_whatever_the_status() {
    search_against(Reply::bad_key().status(500))
        .0
        .fails("authentication_error");
}

#[test]
fn a_reply_that_is_not_json_is_a_parse_error() {
    for body in [
        &b"<html>Sign in</html>"[..],
        b"",
        br#"{"error":false,"results":[["#,
        b"\xff\xfe",
    ] {
        let (outcome, sent) = search_against(Reply::raw(body));
        outcome.fails("response_parse_error");
        assert_eq!(sent, 1);
    }
}

#[test]
fn a_reply_of_the_wrong_shape_is_a_schema_error() {
    for reply in [
        Reply::json(json!([["192.0.2.10", "nginx"]])),
        Reply::json(json!("ok")),
        Reply::json(json!(null)),
        Reply::json(json!({"error": false, "size": 5})),
        Reply::rows(json!("none")),
        Reply::rows(json!([["192.0.2.10", "nginx"], ["192.0.2.11"]])),
        Reply::rows(json!([["192.0.2.10", "443", "nginx"]])),
        Reply::rows(json!(["192.0.2.10", "nginx"])),
    ] {
        search_against(reply).0.fails("response_schema_error");
    }
}

#[test]
fn a_deeply_nested_reply_fails_that_call_alone() {
    let nested = format!("{}{}", "[".repeat(50_000), "]".repeat(50_000));
    let body = format!(r#"{{"error":false,"size":1,"results":{nested}}}"#);
    let fofa = Fofa::replying([Reply::raw(body)]);
    let mut server = Home::new(&fofa).serve();
    Text::of(&server.search(json!({})).0["error"]["type"]).mentions("response_");
    server.search(distinct(1)).ok();
}

#[test]
fn object_rows_and_cells_that_are_not_strings_are_taken() {
    let rows = json!([{"product": "nginx", "ip": "192.0.2.10"}, ["192.0.2.11", 7], ["", null]]);
    assert_eq!(
        search_against(Reply::rows(rows)).0.ok()["data"],
        json!([{"ip": "192.0.2.10", "product": "nginx"}, {"ip": "192.0.2.11", "product": "7"},
               {"ip": "", "product": ""}]),
    );
}

#[test]
fn fofas_error_text_is_bounded_and_escaped() {
    let words = format!("[999999] \u{1b}[2J{}", "long ".repeat(20_000));
    let message = search_against(Reply::error(&words)).0.fails("fofa_error");
    message.mentions("999999").omits("\u{1b}");
    assert!(message.0.len() < 4000, "{} bytes", message.0.len());
}
