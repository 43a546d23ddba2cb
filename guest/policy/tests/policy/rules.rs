//! What the operator's settings and limits rule out, and what they leave alone.

use fofa_policy::wit::{Call, Limits, Refusal, RefusalKind, Request, Step};
use serde_json::{Value, json};

use crate::{LIMITS, QUERY, call, prepare};

fn search_under(settings: &Value, query: &str, fields: &str) -> Result<Step, Refusal> {
    let call = Call {
        settings: settings.to_string(),
        ..call(
            "fofa_search",
            &json!({"query": query, "fields": fields, "confirm": true}),
        )
    };
    fofa_policy::prepare(&call, &LIMITS)
}

fn data(call: &Call, sent: &Request, reply: &Value, max_bytes: u32) -> Value {
    let limits = Limits {
        max_result_bytes: Some(max_bytes),
        ..LIMITS
    };
    let shaped = fofa_policy::shape(call, &limits, sent, &reply.to_string()).unwrap();
    serde_json::from_str(&shaped.data).unwrap()
}

#[test]
fn with_a_field_denied_only_known_keys_are_sent() {
    let settings = json!({"denied_fields": ["cert"], "extra_fields": ["cpe"]});
    for query in [
        "certs_expired=true",
        "certs_subject=a",
        "isp=a",
        "ip_filter(html=a)",
    ] {
        assert_eq!(
            search_under(&settings, query, "ip").unwrap_err().kind,
            RefusalKind::Denied
        );
        search_under(&json!({}), query, "ip").unwrap();
    }
    for query in ["CPE=a", "as_number=1", "TITLE=a"] {
        search_under(&settings, query, "ip").unwrap();
    }
}

#[test]
fn denying_a_key_denies_a_field_only_if_they_are_the_same() {
    for (key, field, is_allowed) in [
        ("ip_ports", "port", true),
        ("body_hash", "body", true),
        ("cert.is_expired", "cert.not_after", true),
        ("category", "product_category", false),
    ] {
        let outcome = search_under(&json!({"denied_fields": [key]}), QUERY, field);
        assert_eq!(outcome.is_ok(), is_allowed, "{key}");
    }
}

#[test]
fn a_profile_loses_denied_domains_and_keeps_its_host_whole() {
    let host = "a-long-name.example.com";
    let arguments = json!({"host": host});
    let call = Call {
        settings: json!({"denied_fields": ["domain"]}).to_string(),
        ..call("fofa_host", &arguments)
    };
    let reply = json!({"host": host, "domains": ["example.com"]});
    let sent = prepare("fofa_host", &arguments).unwrap();
    assert_eq!(data(&call, &sent, &reply, 10), json!({"host": host}));
}

#[test]
fn a_scope_that_no_query_fits_names_the_length_that_it_needs() {
    let settings = json!({"scope": {"domains": ["example.com"]}}).to_string();
    let describe = |max_query_length| {
        fofa_policy::describe(
            &settings,
            &Limits {
                max_query_length,
                ..LIMITS
            },
        )
    };
    let message = describe(20).unwrap_err().message;
    let (_, rest) = message.split_once("FOFA_MAX_QUERY_LENGTH=").unwrap();
    let needed: u32 = rest.split_once(',').unwrap().0.parse().unwrap();
    assert!(describe(needed).is_ok() && describe(needed - 1).is_err());
}

#[test]
fn clipping_spares_the_cells_that_identify_an_asset() {
    let (ip, host) = (
        "2001:db8:1234:5678:9abc:def0:1234:5678",
        "a.".repeat(100) + "example.com",
    );
    let arguments = json!({"query": QUERY, "fields": "ip,host,title,link"});
    let reply = json!({"results": [[ip, host, "t".repeat(500), "l".repeat(500)]]});
    let sent = prepare("fofa_search", &arguments).unwrap();
    for max_bytes in [100, 610] {
        let rows = data(&call("fofa_search", &arguments), &sent, &reply, max_bytes);
        assert_eq!([&rows[0]["ip"], &rows[0]["host"]], [ip, &host]);
        assert_eq!(rows[0]["link"].as_str().unwrap().len(), 300);
        assert_eq!(rows[0]["title"] == "…[clipped]", max_bytes == 100);
        assert_eq!(rows.to_string().len() == 610, max_bytes == 610);
    }
}
