//! The committed components, and config files that choose among them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const CONFIG: &str = "fofa-mcp.toml";

pub const BUILT_IN_POLICY: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/host/components/policy.wasm");

/// Its source says which arguments and settings it obeys.
pub const HOSTILE_GUEST: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/guests/hostile.wasm");

/// Its source says which settings it obeys.
pub const HOSTILE_GUARD: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/fixtures/guests/hostile-guard.wasm"
);

pub fn bytes_of(component: &str) -> Vec<u8> {
    std::fs::read(component).unwrap()
}

pub fn digest_of(component: &str) -> String {
    hex::encode(Sha256::digest(bytes_of(component)))
}

/// A config file whose `[policy]` is this object.
pub fn policy_config(policy: Value) -> String {
    toml::to_string(&json!({"policy": policy})).unwrap()
}

pub fn hostile_config(settings: Value) -> String {
    policy_config(json!({"path": HOSTILE_GUEST, "settings": settings}))
}

/// An entry of `guards`: the hostile guard, with these settings.
pub fn guard(settings: Value) -> Value {
    json!({"path": HOSTILE_GUARD, "settings": settings})
}
