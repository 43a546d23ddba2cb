//! Guests that were built for earlier releases still load and work. The fixtures are their very bytes.

use std::io::Read;

use flate2::read::GzDecoder;

use crate::support::*;

const RELEASES: [&str; 2] = ["7873d03", "d4fe627"];

pub fn released(release: &str, name: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/guests/released");
    let packed = bytes_of(&format!("{folder}/{release}/{name}.wasm.gz"));
    let mut bytes = Vec::new();
    GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_released_policy_searches_and_exports_and_is_told_that_it_has_no_inventories() {
    for release in RELEASES {
        let fofa = Fofa::with_assets(3);
        let home = Home::new(&fofa)
            .file("old.wasm", released(release, "policy"))
            .file(CONFIG, "[policy]\npath = 'old.wasm'");
        let mut server = home.serve();
        assert_eq!(
            server.search(json!({"query": QUERY})).ok()["summary"]["count"],
            3
        );
        let exported = server
            .call("fofa_export", json!({"query": QUERY, "fields": "ip,port"}))
            .ok();
        let file = std::fs::read_to_string(exported["path"].as_str().unwrap()).unwrap();
        assert_eq!(file.lines().count(), 4);
        Text(file).mentions("ip,port");

        let requests = fofa.count();
        Text::of(&server.request("tools/list", json!({}))).omits("inventory_");
        let collect = json!({"name": "acme", "targets": "example.com"});
        server
            .call("inventory_collect", collect)
            .fails("configuration_error")
            .mentions("has no inventories");
        home.run(&["inventory", "list"])
            .exits(1)
            .stderr
            .mentions("has no inventories");
        assert_eq!(fofa.count(), requests);
    }
}

#[test]
fn a_released_plan_keeps_and_finds_its_notes() {
    for release in RELEASES {
        let home = Home::new(&Fofa::with_assets(0))
            .file("old.wasm", released(release, "memory"))
            .file(CONFIG, "[plans.notes]\npath = 'old.wasm'");
        let mut server = home.serve();
        let mut call = |method: &str, params: Value| {
            server
                .call(
                    "call_plan",
                    json!({"plan": "notes", "method": method, "params": params}),
                )
                .ok()
        };
        call(
            "memory_store",
            json!({"content": "The bastion is accepted"}),
        );
        Text::of(&call("memory_search", json!({"query": "bastion"}))).mentions("is accepted");
    }
}

#[test]
fn a_released_guard_filters_searches_and_saved_rows() {
    let guard = json!({"path": "old.wasm", "settings": {"drop": [0]}});
    let home = Home::new(&Fofa::with_assets(3))
        .file("old.wasm", released("d4fe627", "hostile-guard"))
        .file(CONFIG, policy_config(json!({"guards": [guard]})))
        .file(
            "cwd/a.csv",
            "host,ip,port\na.example.com,192.0.2.1,80\nb.example.com,192.0.2.2,80\n",
        );
    assert_eq!(
        home.serve().search(json!({"query": QUERY})).ok()["summary"]["count"],
        2
    );
    let imported = home
        .run(&["inventory", "import", "acme", "a.csv", "--json"])
        .exits(0);
    assert_eq!(imported.stdout.json()["summary"]["assets"], 1);
    // The dropped row might have been anything.
    let findings = home
        .run(&["inventory", "findings", "acme", "--json"])
        .exits(0);
    assert_eq!(findings.stdout.json()["summary"]["clean"], json!([]));
}
