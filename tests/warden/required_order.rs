//! The order of `required` is no part of a tool, though it is part of the stored hash.

use sha2::{Digest, Sha256};

use super::*;

/// The canonical text of a tool that has a `required` at two levels.
fn definition(outer: &str, inner: &str) -> String {
    let names = |letters: &str| Value::from_iter(letters.chars().map(String::from));
    let inner = json!({"required": names(inner)});
    let schema = json!({"properties": {"a": inner}, "required": names(outer)});
    json!({"description": "Copies a file.", "inputSchema": schema, "name": "copy"}).to_string()
}

fn verify(bench: &Bench, peer: &Peer, outer: &str, inner: &str) -> bool {
    peer.change(json!({"tools": [definition(outer, inner)]}));
    let rules = bench.report(&["verify"]).rules();
    !rules.contains(&"lock.tool-redefined high".to_owned())
}

#[test]
fn a_pin_that_holds_only_the_hash_of_one_order_covers_the_others() {
    let pinned = definition("caebd", "yzx");
    let hash = hex::encode(Sha256::digest(&pinned));
    let peer = Peer::with_tools([pinned.into()]);
    let bench = Bench::of_peer(&peer);
    bench.pin();
    let version_2 = bench.lock();
    let pin = version_2["servers"]["demo"]["copy"].as_object().unwrap();
    assert_eq!((&pin["hash"], pin.len()), (&json!(hash), 2));
    for lock in [
        version_2.clone(),
        json!({"version": 1, "servers": {"demo": {"copy": hash}}}),
    ] {
        bench.0.replace(LOCK, lock.to_string());
        assert!(verify(&bench, &peer, "edcba", "xzy"));
        assert!(!verify(&bench, &peer, "edcb", "xzy"));
        assert!(!verify(&bench, &peer, "edcba", "xzw"));
    }
}

#[test]
fn a_new_pin_covers_more_orders_than_could_be_searched() {
    let peer = Peer::with_tools([definition("qwertyuiopasdfghjkl", "yx").into()]);
    let bench = Bench::of_peer(&peer);
    bench.pin();
    assert!(verify(&bench, &peer, "lkjhgfdsapoiuytrewq", "xy"));
    assert!(!verify(&bench, &peer, "lkjhgfdsapoiuytrewz", "xy"));
}
