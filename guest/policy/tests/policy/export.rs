//! What an export needs of the policy, and the reference pages.

use super::*;

#[test]
fn an_empty_reply_gives_an_export_its_columns_and_no_warning() {
    let limits = Limits {
        max_page_size: 10_000,
        max_result_bytes: None,
        ..LIMITS
    };
    let arguments = json!({"query": QUERY, "fields": "url,banner", "size": 10_000});
    let call = call("fofa_search_next", &arguments);
    let Ok(Step::Fetch(sent)) = fofa_policy::prepare(&call, &limits) else {
        panic!("nothing to send")
    };
    assert!(matches!(sent, Request::Search(Search { size: 2000, .. })));
    let reply = r#"{"error":false,"size":0,"results":[]}"#;
    let shaped = fofa_policy::shape(&call, &limits, &sent, reply).unwrap();
    assert_eq!(shaped.columns, ["url", "banner"]);
    assert_eq!((shaped.data.as_str(), shaped.warnings.len()), ("[]", 0));
}

#[test]
fn the_references_follow_the_settings() {
    let pages = |settings: Value| {
        let pages = fofa_policy::describe(&settings.to_string(), &LIMITS)
            .unwrap()
            .references;
        let [syntax, fields] = <[_; 2]>::try_from(pages).unwrap();
        assert_eq!([&syntax.name, &fields.name], ["syntax", "fields"]);
        (syntax.markdown, fields.markdown)
    };
    let (syntax, fields) = pages(json!({}));
    assert!(
        syntax.contains("| `is_fraud` `is_honeypot` | `=` | `true` or `false` | Professional |")
    );
    assert!(syntax.contains("`body_hash`") && syntax.contains("4096"));
    assert!(
        fields.contains("| Enterprise | `icon` `fid` `structinfo` |") && fields.contains("`url`")
    );

    let (syntax, fields) = pages(json!({
        "denied_fields": ["body", "ip"], "extra_fields": ["cpe"], "default_fields": ["os"],
        "scope": {"domains": ["example.org"]},
    }));
    assert!(!syntax.contains("`body_hash`") && syntax.contains("limited to example.org"));
    assert!(!fields.contains("`url`") && !fields.contains("With `body`"));
    assert!(fields.contains("added `cpe`") && fields.contains("By default: `os`."));
}
