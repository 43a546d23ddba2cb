//! The default policy's settings: what is refused at the start, and the rules for fields.

use crate::support::*;

/// A home whose `[policy.settings]` table holds `settings`.
pub fn home_with(fofa: &Fofa, settings: &str) -> Home {
    Home::new(fofa).file("fofa-mcp.toml", format!("[policy.settings]\n{settings}"))
}

fn tool(server: &mut Server, name: &str) -> Value {
    let mut tools = server.tools().into_iter();
    tools.find(|tool| tool["name"] == name).unwrap()
}

#[test]
fn a_bad_setting_stops_the_start_and_is_named() {
    let fofa = Fofa::with_assets(1);
    for (settings, cause) in [
        ("denied_field = []", "`denied_fields`?"),
        ("scope = {}", "empty"),
        ("scope.domains = []", "empty"),
        ("scope = ['example.com']", "table"),
        ("scope.domain = ['example.com']", "scope.domain`"),
        ("scope.domains = 'example.com'", "list of strings"),
        ("scope.domains = ['*.example.com']", "*.example.com"),
        ("scope.domains = ['192.0.2.1']", "networks"),
        ("scope.networks = ['192.0.2.0/33']", "192.0.2.0/33"),
        ("default_fields = []", "empty"),
        ("default_fields = ['titel']", "`title`?"),
        ("denied_fields = ['baner']", "`banner`?"),
        ("default_fields = ['os']\ndenied_fields = ['os']", "`os`"),
        ("extra_fields = ['a\"b']", "extra_fields"),
        ("redact = 'no'", "true or false"),
        ("redact_patterns = ['a', '(']", "pattern 2"),
        ("redact_patterns = ['a*']", "empty text"),
    ] {
        let exit = home_with(&fofa, settings).run(&[]).exits(2);
        exit.stderr.mentions(cause);
    }
}

#[test]
fn default_and_extra_fields_are_offered_and_sent() {
    let fofa = Fofa::with_assets(1);
    let settings = "default_fields = ['Port', 'cpe']\nextra_fields = ['cpe']";
    let mut server = home_with(&fofa, settings).serve();
    let search = tool(&mut server, "fofa_search");
    assert_eq!(
        search["inputSchema"]["properties"]["fields"]["default"],
        json!(["port", "cpe"])
    );
    Text::of(&search["description"]).mentions("cpe");
    assert_eq!(
        server.search(json!({})).ok()["data"],
        json!([{"port": "443", "cpe": "cpe 0"}])
    );
}

#[test]
fn a_denied_field_cannot_be_asked_for_or_filtered_on() {
    let fofa = Fofa::with_assets(1);
    let settings = "denied_fields = ['as_number', 'Title', 'product_category', 'cert', 'country']";
    let mut server = home_with(&fofa, settings).serve();
    for field in [
        "asn",
        "AS_NUMBER",
        "title",
        "certs_subject_cn",
        "cert.sn",
        "country_name",
    ] {
        for tool in ["fofa_search", "fofa_search_next", "fofa_stats"] {
            let outcome = server.call(tool, json!({"query": QUERY, "fields": [field]}));
            outcome.fails("policy_denied").mentions(field);
        }
    }
    for term in [
        "TITLE=a",
        "as_number=1",
        "category=a",
        "ip_filter(cert.subject=a)",
        "ip_country=DE",
        "\"word\"",
    ] {
        for tool in ["fofa_search", "fofa_search_next", "fofa_stats"] {
            let arguments = json!({"query": format!("port=80 && ({term})"), "fields": "port"});
            server
                .call(tool, arguments)
                .fails("policy_denied")
                .mentions("denied_fields");
        }
    }
    server
        .call("fofa_search_structured", json!({"title": "a"}))
        .fails("policy_denied");
    server
        .search(json!({"query": r#"os="a\\" && os=" || title=a || os=""#}))
        .fails("invalid_query");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_denied_field_is_left_out_where_it_was_not_named() {
    let fofa = Fofa::with_assets(1);
    let mut server = home_with(&fofa, "denied_fields = ['title', 'ip']").serve();
    for fields in ["", "all"] {
        let result = server.search(json!({"fields": fields})).ok();
        Text::of(&result)
            .mentions("port")
            .omits("title")
            .omits("192.0.2.");
    }
    let stats = server.call("fofa_stats", json!({"query": QUERY})).ok();
    assert_eq!(stats["summary"]["fields"], json!(["country"]));
    assert_eq!(stats["summary"]["distinct"], json!({}));
    let structured = tool(&mut server, "fofa_search_structured");
    assert_eq!(structured["inputSchema"]["properties"].get("title"), None);
}

#[test]
fn a_denied_field_is_removed_from_a_hosts_profile() {
    let fofa = Fofa::always(Reply::json(json!({
        "error": false, "asn": 64500, "country_name": "Germany", "country_code": "DE",
        "ports": [{"port": 443, "products": [{"product": "Example", "category": "Service"}]}],
    })));
    let mut server = home_with(&fofa, "denied_fields = ['asn', 'country', 'category']").serve();
    let result = server.call("fofa_host", json!({"host": "192.0.2.1"})).ok();
    let ports = json!([{"port": 443, "products": [{"product": "Example"}]}]);
    assert_eq!(result["data"]["ports"], ports);
    Text::of(&result["data"]).omits("asn").omits("country");
}
