//! Several mistakes from one query, and no false ones after them.

use fofa_dsl::MistakeKind::*;
use fofa_dsl::diagnose;

#[test]
fn each_typo_is_listed_once_in_its_place() {
    for (query, expected) in [
        (r#"title="a" && port=80"#, vec![]),
        ("title=“a && b”", vec![(Lookalike, "“")]),
        (
            "title=it’s && os=‘b’",
            vec![(Lookalike, "’"), (Lookalike, "‘")],
        ),
        (
            "title=“示例” AND port:80 OR app=",
            vec![
                (Lookalike, "“"),
                (ForeignOperator, "AND"),
                (ColonForm, "port:"),
                (ForeignOperator, "OR"),
                (MissingValue, "app="),
            ],
        ),
        (
            r#"port:80 country:"US""#,
            vec![
                (ColonForm, "port:"),
                (MissingOperator, "c"),
                (ColonForm, "country:"),
            ],
        ),
        (
            r#"os="a" AND NOT port>80"#,
            vec![
                (ForeignOperator, "AND"),
                (ForeignOperator, "NOT"),
                (ForeignOperator, ">"),
            ],
        ),
        (
            r#"os="a" ＆＆ port=1,2"#,
            vec![(Lookalike, "＆"), (ValueList, "1,2")],
        ),
        (
            r#"(os="a" & port=80"#,
            vec![(UnbalancedBracket, "("), (ForeignOperator, "&")],
        ),
        (
            r#"os="a") ||"#,
            vec![(UnbalancedBracket, ")"), (MissingCondition, "")],
        ),
        (
            r#"(app= && title="a)"#,
            vec![(MissingValue, "app="), (UnbalancedQuote, "\"")],
        ),
        (r#"body="say "hi" or not""#, vec![(MissingOperator, "h")]),
        (r#"title="a && body="b c""#, vec![(MissingOperator, "b")]),
    ] {
        let mistakes = diagnose(query).mistakes;
        let found: Vec<_> = mistakes
            .iter()
            .map(|mistake| (mistake.kind, &query[mistake.span.start..mistake.span.end]))
            .collect();
        assert_eq!(found, expected, "{query}");
    }
}

#[test]
fn the_tree_holds_what_could_be_read_at_its_typed_place() {
    let query = r#"title=“a” & port=80 && body="b"#;
    let tree = diagnose(query).tree.unwrap();
    let keys: Vec<_> = tree
        .conditions()
        .map(|condition| &query[condition.key_span.start..condition.key_span.end])
        .collect();
    assert_eq!(keys, ["title", "port", "body"]);
}

#[test]
fn the_list_is_bounded() {
    assert_eq!(diagnose(&"app= && ".repeat(500)).mistakes.len(), 32);
}
