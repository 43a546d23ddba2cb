//! What the parser accepts and refuses, and how it says so.

use fofa_dsl::{Condition, Expr, MAX_DEPTH, MistakeKind as Kind, Operator, parse};

#[test]
fn canonical_queries_print_unchanged() {
    for query in [
        r#""staff portal" && type="subdomain""#,
        r#"server=="Demo/2" && title!="" && host*="*.a??.example.org""#,
        r#"body="alt=\"Logo\"" || body="id ='7'" || body=" f(" || body="a && b)""#,
        r#"banner="\x15\x03\\x00""#,
        r#"is_domain=true && cert.is_valid=false && title="true""#,
        r#"app="示例-V8+终端" && city="Köln" && title="“引号”（一）""#,
        r#"ip_filter(port="22" && asn="64501") && ip_exclude(title="x")"#,
        r#"body="a" || (header="b" && (body="c")) && before="2025-02-03 04:05:06""#,
        r#"protocol=="socks5" && "Version:5" && ip_ports="22,53""#,
    ] {
        assert_eq!(parse(query).unwrap().to_string(), query);
    }
}

#[test]
fn loose_forms_print_in_double_quotes() {
    for (query, printed) in [
        ("staff portal", r#""staff portal""#),
        ("example.org&&port=8443", r#""example.org" && port="8443""#),
        (
            "title=staff mail ||icon_hash=-42",
            r#"title="staff mail" || icon_hash="-42""#,
        ),
        ("( body=/static/app/ )\r\n", r#"(body="/static/app/")"#),
        ("title = 'a'", r#"title="a""#),
        (r#"header='h3=":443"'"#, r#"header="h3=\":443\"""#),
        (r#"body='it\'s \"x\" \x15'"#, r#"body="it's \"x\" \x15""#),
        ("fid=AbC/w==", r#"fid="AbC/w==""#),
        (
            "title=research and development",
            r#"title="research and development""#,
        ),
        ("region=OR", r#"region="OR""#),
        ("ip_ports=22,53", r#"ip_ports="22,53""#),
        ("ip=2001:db8::1", r#"ip="2001:db8::1""#),
        ("fe80::1", r#""fe80::1""#),
        ("example.org:8080", r#""example.org:8080""#),
        ("https://example.org/a", r#""https://example.org/a""#),
        (r"body=dir\", r#"body="dir\\""#),
    ] {
        assert_eq!(parse(query).unwrap().to_string(), printed);
    }
}

#[test]
fn sure_mistakes_are_refused_where_they_are() {
    for (query, kind, marked) in [
        ("", Kind::MissingCondition, ""),
        ("port=80 &&", Kind::MissingCondition, ""),
        ("|| port=80", Kind::MissingCondition, "||"),
        ("()", Kind::MissingCondition, ")"),
        ("app=", Kind::MissingValue, "app="),
        ("app= && port=80", Kind::MissingValue, "app="),
        (r#"title:"x""#, Kind::ColonForm, "title:"),
        (
            r#"title="a" || http.html:"b""#,
            Kind::ColonForm,
            "http.html:",
        ),
        ("x-powered-by: demo", Kind::ColonForm, "x-powered-by:"),
        ("port:22", Kind::ColonForm, "port:"),
        ("title=“sign in”", Kind::Lookalike, "“"),
        (r#"(port="1"）&&os="x""#, Kind::Lookalike, "）"),
        ("port=\"1\"\u{a0}&& os=x", Kind::Lookalike, "\u{a0}"),
        ("\u{feff}port=1", Kind::Lookalike, "\u{feff}"),
        (r#"app="demo"#, Kind::UnbalancedQuote, "\""),
        (r#"app="demo\""#, Kind::UnbalancedQuote, "\""),
        (r#"app=demo""#, Kind::UnbalancedQuote, "\""),
        ("(port=80", Kind::UnbalancedBracket, "("),
        ("port=80)", Kind::UnbalancedBracket, ")"),
        (r#"body="a" "b""#, Kind::MissingOperator, "\""),
        (r#"body="say "hi" now""#, Kind::MissingOperator, "h"),
        ("port=80 title=x", Kind::MissingOperator, "title"),
        (r#"os="a",os="b""#, Kind::ForeignOperator, ","),
        (r#"os="a" AND os="b""#, Kind::ForeignOperator, "AND"),
        (r#"os="a" | os="b""#, Kind::ForeignOperator, "|"),
        (r#"os="a" &&& os="b""#, Kind::ForeignOperator, "&"),
        ("port=80 or port=81", Kind::ForeignOperator, "or"),
        ("alpha OR beta", Kind::ForeignOperator, "OR"),
        ("NOT port=80", Kind::ForeignOperator, "NOT"),
        ("!(port=80)", Kind::ForeignOperator, "!"),
        ("port >= 80", Kind::ForeignOperator, ">="),
        (r#"title=~"a.*""#, Kind::ForeignOperator, "=~"),
        ("icon_hash=-1,2", Kind::ValueList, "-1,2"),
        ("ipfilter(port=80)", Kind::NeedsQuotes, "("),
        ("=80", Kind::NeedsQuotes, "="),
    ] {
        let mistake = parse(query).expect_err(query);
        let found = (mistake.kind, &query[mistake.span.start..mistake.span.end]);
        assert_eq!(found, (kind, marked), "{query}");
    }
}

#[test]
fn the_caret_lines_up_under_chinese_text() {
    let query = r#"title="示例" AND port=80"#;
    let expected = [
        "FOFA has no operator `AND` at character 12. Write && instead.",
        r#"  title="示例" AND port=80"#,
        "               ^^^",
    ];
    assert_eq!(parse(query).unwrap_err().render(query), expected.join("\n"));
}

#[test]
fn a_message_stays_short_and_shows_no_control_character() {
    let query = format!("body=\"{0}\u{1b}\u{202e}\n\" {0}", "x".repeat(5000));
    let message = parse(&query).unwrap_err().render(&query);
    assert!(
        message.len() < 400 && !message.contains(['\u{1b}', '\u{202e}']),
        "{message}"
    );
    assert_eq!(message.lines().count(), 3);
}

#[test]
fn and_binds_tighter_than_or() {
    let Expr::Or(terms) = parse("a || b && c").unwrap() else {
        panic!("not an or")
    };
    assert!(matches!(terms[..], [Expr::Keyword(_), Expr::And(_)]));
}

#[test]
fn a_built_tree_keeps_its_meaning() {
    let scope = Expr::Condition(Condition::new("domain", Operator::Contains, "example.org"));
    let joined = Expr::And(vec![parse("(a) || (b)").unwrap(), scope]);
    assert_eq!(
        joined.to_string(),
        r#"(("a") || ("b")) && domain="example.org""#
    );
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    let nested = |depth| format!("{}a{}", "(".repeat(depth), ")".repeat(depth));
    assert!(parse(&nested(MAX_DEPTH)).is_ok());
    for query in [
        nested(MAX_DEPTH + 1),
        nested(100_000),
        "ip_filter(".repeat(100_000),
    ] {
        assert_eq!(parse(&query).unwrap_err().kind, Kind::TooDeep);
    }
}

#[test]
fn long_chains_are_parsed_printed_and_dropped_without_recursion() {
    let query = format!("{}os=\"z\"", r#"os="x" && os="y" || "#.repeat(50_000));
    let tree = parse(&query).unwrap();
    assert_eq!(tree.conditions().count(), 100_001);
    assert_eq!(tree.to_string(), query);
}

#[test]
fn the_colon_form_is_fixed_with_fofas_key() {
    for (query, fix) in [
        ("port:22", "port="),
        ("http.html:x", "body="),
        ("x-id: 7", "header=\"x-id:"),
    ] {
        assert!(parse(query).unwrap_err().fix.contains(fix), "{query}");
    }
}
