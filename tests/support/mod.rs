//! What every test uses: a scripted FOFA, a home folder, and clients for both fronts.
//!
//! ```ignore
//! let fofa = Fofa::with_assets(250);
//! let mut server = Home::new(&fofa).env("FOFA_MAX_PAGE_SIZE", "50").serve();
//! server.search(json!({"size": 51})).fails("policy_denied").mentions("50");
//! ```
//!
//! Both clients fail the test if a key shows in anything that the program writes.

mod assets;
mod fofa;
mod guests;
mod home;
mod keys;
mod mcp;
mod outcome;
pub mod peer;
mod process;
mod reply;
mod sync;

pub use assets::{assets, host_name};
pub use fofa::{Fofa, Request};
pub use guests::{
    BUILT_IN_POLICY, CONFIG, HOSTILE_GUARD, HOSTILE_GUEST, bytes_of, digest_of, guard,
    hostile_config, policy_config,
};
pub use home::Home;
pub use keys::{BACKUP_KEY, BACKUP2_KEY, KEY, assert_no_key};
pub use mcp::{Server, without_handshake};
pub use outcome::{Outcome, Text, assert_includes};
#[cfg(unix)]
pub use process::signal;
pub use process::{Exit, Process};
pub use reply::Reply;
pub use serde_json::{Value, json};
pub use sync::{Gate, HANG_GUARD, Watched};

/// An ordinary low-risk query.
pub const QUERY: &str = r#"domain="example.com""#;

/// Arguments whose query differs with `n`, so that no cache answers them.
pub fn distinct(n: usize) -> Value {
    json!({"query": format!(r#"domain="n{n}.example.com""#)})
}

/// `base`, with the keys of `more` added or replaced.
pub fn merged(mut base: Value, more: Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        base[key] = value.clone();
    }
    base
}

/// A valid call of each tool that asks FOFA.
pub fn fofa_calls() -> [(&'static str, Value); 6] {
    [
        ("fofa_search", json!({"query": QUERY})),
        ("fofa_search_structured", json!({"domain": "example.org"})),
        ("fofa_search_next", json!({"query": QUERY})),
        ("fofa_stats", json!({"query": QUERY})),
        ("fofa_host", json!({"host": "192.0.2.10"})),
        ("fofa_account_info", json!({})),
    ]
}
