//! Queries that FOFA runs, and not as their authors meant them.

use super::*;

const RDP: &str = r#"domain="example.com" && port="3389""#;
const NO_DOMAIN: &str = "many service rows carry no domain";

#[test]
fn a_service_under_a_domain_is_warned_of() {
    let fofa = Fofa::with_assets(0);
    let mut server = home(&fofa).serve();
    for query in [
        RDP,
        r#"domain="example.com" && protocol="kubernetes(https)""#,
        r#"protocol="ssh" && domain=="example.com""#,
        r#"host=".example.com" && (port="443" || port="22")"#,
        r#"(domain="example.com" || domain="example.org") && banner="OpenSSH""#,
        r#"ip_filter(domain="example.com" && type="service")"#,
    ] {
        warnings_for(&mut server, query)
            .mentions(NO_DOMAIN)
            .mentions("may miss")
            .mentions("ip=");
        assert_eq!(fofa.last().query(), query);
    }
    assert_no_warnings(
        &mut server,
        &[
            r#"domain="example.com" && port="8443""#,
            r#"domain="example.com" && port!="22" && protocol="https""#,
            r#"domain="example.com" && port="22" && protocol="http""#,
            r#"domain="example.com" || port="3389""#,
            r#"domain!="example.com" && port="3389""#,
            r#"(domain="example.com" || ip="192.0.2.0/24") && port="3389""#,
            r#"host="192.0.2.1" && port="3389""#,
            r#"ip_filter(domain="example.com") && port="3389""#,
            r#"domain="example.com" && ip_filter(port="3389")"#,
            r#"domain="example.com" && (banner="nginx" || header="nginx")"#,
        ],
    );
}

#[test]
fn every_tool_that_takes_a_query_warns_of_such_a_service() {
    let fofa = Fofa::with_assets(0);
    let home = home(&fofa);
    let mut server = home.serve();
    for (tool, arguments) in [
        (
            "fofa_search_structured",
            json!({"domain": "example.com", "port": "20-25,443"}),
        ),
        ("fofa_search_next", json!({"query": RDP})),
        ("fofa_stats", json!({"query": RDP})),
        ("fofa_export", json!({"query": RDP})),
    ] {
        let warnings = warnings(&server.call(tool, arguments).ok());
        assert_eq!(warnings.mentions(NO_DOMAIN).0.lines().count(), 1, "{tool}");
    }
    let checked = server.call("fofa_check_query", json!({"query": RDP})).ok();
    assert_eq!(checked["data"]["valid"], true);
    let mistake = &checked["data"]["mistakes"][0];
    assert_includes(mistake, json!({"severity": "warning", "position": 30}));
    Text::of(&mistake["message"]).mentions(NO_DOMAIN);
    for command in [&["search", RDP][..], &["export", RDP, "-o", "a.csv"]] {
        home.run(command).exits(0).stderr.mentions(NO_DOMAIN);
    }
}

#[test]
fn a_service_under_a_scope_of_domains_is_warned_of() {
    let fofa = Fofa::with_assets(0);
    let serve = |scope: Value| {
        let config = policy_config(json!({"settings": {"scope": scope}}));
        home(&fofa).file(CONFIG, config).serve()
    };
    let mut server = serve(json!({"domains": ["example.com"]}));
    warnings_for(&mut server, r#"port="3389""#)
        .mentions(NO_DOMAIN)
        .mentions("scope.networks");
    assert_no_warnings(&mut server, &[r#"port="443""#]);
    let mut server = serve(json!({"domains": ["example.com"], "networks": ["192.0.2.0/24"]}));
    assert_no_warnings(&mut server, &[r#"port="3389""#]);
}

#[test]
fn a_subdomain_needs_host() {
    let fofa = Fofa::with_assets(0);
    let mut server = home(&fofa).serve();
    for (query, fix) in [
        (r#"domain="ci2.example.com""#, r#"host="ci2.example.com""#),
        (r#"domain=="a.example.co.uk""#, r#"host="a.example.co.uk""#),
        (
            r#"port=443 && domain!="www.example.org""#,
            r#"host!="www.example.org""#,
        ),
    ] {
        warnings_for(&mut server, query)
            .mentions("subdomain")
            .mentions(fix);
    }
    assert_no_warnings(
        &mut server,
        &[
            QUERY,
            r#"domain="example.co.uk""#,
            r#"domain="example.com.cn""#,
            r#"domain="example.gob.mx""#,
            r#"domain="example.gouv.fr""#,
            r#"domain*="*.example.com""#,
        ],
    );
}

#[test]
fn other_values_that_cannot_match_are_warned_of() {
    let fofa = Fofa::with_assets(0);
    let mut server = home(&fofa).serve();
    for (query, fix) in [
        (r#"domain="192.0.2.1""#, "`ip`"),
        (r#"host="192.0.2.0/24""#, "`ip`"),
        (r#"host="*.example.com""#, "*="),
        (r#"host="a.example.com,b.example.com""#, "||"),
        (r#"host="http://example.com/login""#, "no path"),
        (r#"icon_hash="4000000000""#, "signed"),
        (r#"type="website""#, "subdomain"),
    ] {
        warnings_for(&mut server, query).mentions(fix);
    }
    assert_no_warnings(
        &mut server,
        &[r#"host="https://example.com:8443""#, "icon_hash=-1"],
    );
}

#[test]
fn a_filter_whose_values_have_no_comma_takes_a_list() {
    let fofa = Fofa::with_assets(0);
    let mut server = home(&fofa).serve();
    let mut sent = |key: &str, value: &str| {
        let result = server.call("fofa_search_structured", json!({key: value}));
        assert_eq!(warnings(&result.ok()).0, "");
        fofa.last().query()
    };
    for (key, a, b) in [
        ("host", "a.example.com", "b.example.com"),
        ("protocol", "ssh", "rdp"),
        ("country", "US", "DE"),
        ("asn", "64500", "64501"),
        ("icon_hash", "-1", "2"),
        ("icp", "京ICP备00000000号", "京ICP备00000001号"),
    ] {
        let expected = format!(r#"({key}="{a}" || {key}="{b}")"#);
        assert_eq!(sent(key, &format!("{a}, {b}")), expected);
    }
    assert_eq!(sent("org", "Example, Inc."), r#"org="Example, Inc.""#);
}

#[test]
fn mixed_operators_are_shown_as_they_are_read() {
    let fofa = Fofa::with_assets(0);
    let mut server = home(&fofa).serve();
    warnings_for(&mut server, "domain=example.com && port=80 || port=443")
        .mentions(r#"(domain="example.com" && port="80") || port="443""#);
    warnings_for(&mut server, &("os=a || ".repeat(50) + "os=b && port=80"))
        .mentions(r#"as ... || os="a" || (os="b" && port="80")."#);
    assert_no_warnings(
        &mut server,
        &[
            "(os=a && port=80) || port=443",
            "os=a && (port=80 || port=443)",
        ],
    );
}

#[test]
fn conditions_that_no_row_or_every_row_meets_are_warned_of() {
    let fofa = Fofa::with_assets(0);
    let mut server = home(&fofa).serve();
    for (query, words) in [
        ("port=80 && os=a && port=443", "no row"),
        ("domain=example.com && (domain=example.org)", "no row"),
        ("ip=192.0.2.0/24 && ip=198.51.100.1", "no row"),
        ("os=a && (country!=US || country!=DE)", "every row"),
        ("after=2025-06-01 && before=2025-01-01", "no date"),
    ] {
        warnings_for(&mut server, query).mentions(words);
    }
    assert_no_warnings(
        &mut server,
        &[
            "title=a && title=b",
            "port!=80 && port!=443",
            "ip=192.0.2.0/24 && ip=192.0.2.1",
            "ip_filter(port=80) && ip_filter(port=443)",
            "after=2025-01-01 && before=2025-06-01",
        ],
    );
}
