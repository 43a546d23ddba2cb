//! Notes on a host, looked for by a row's `host` or `link`.

use super::*;

fn call(server: &mut Server, method: &str, params: Value) -> Value {
    let call = json!({"plan": "memory", "method": method, "params": params});
    server.call("call_plan", call).ok()["data"].take()
}

#[test]
fn a_note_is_found_by_each_form_of_its_host() {
    let fofa = Fofa::with_assets(0);
    let mut server = home(&fofa).file(CONFIG, "[plans.memory]").serve();
    let [page, name, ipv4, ipv6, _] = [
        "https://vpn.example.com/admin is open",
        "vpn.example.com is ours",
        "192.0.2.7 is a honeypot",
        "2001:db8::7 is retired",
        "https://www.example.com and 192.0.2.70 are others",
    ]
    .map(|content| call(&mut server, "memory_store", json!({"content": content}))["id"].take());
    for method in ["memory_search", "subject_search"] {
        let mut found = |query: &str| {
            let data = call(&mut server, method, json!({"query": query}));
            let notes = data["notes"].as_array().unwrap();
            Vec::from_iter(notes.iter().map(|note| note["id"].clone()))
        };
        for query in [
            "https://vpn.example.com",
            "vpn.example.com:8443",
            "https://VPN.example.com:8443",
            "http://vpn.example.com/login?next=1",
        ] {
            let found = found(query);
            assert!(
                found.len() == 2 && found.contains(&name),
                "{method} {query}: {found:?}"
            );
        }
        for (query, expected) in [
            ("https://vpn.example.com/admin", json!([page, name])),
            ("192.0.2.7:3389", json!([ipv4])),
            ("https://192.0.2.7", json!([ipv4])),
            ("https://[2001:db8::7]:8443", json!([ipv6])),
        ] {
            assert_eq!(json!(found(query)), expected, "{method} {query}");
        }
    }
}
