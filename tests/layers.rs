//! The compiler keeps a crate to the dependencies in its manifest. These tests keep the manifests
//! to the graph in docs/architecture.md.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Each crate under `host/`, and the others there that it may use.
const MAY_USE: [(&str, &[&str]); 16] = [
    ("base", &[]),
    ("keys", &["base"]),
    ("alerts", &["base", "keys"]),
    ("sandbox", &["base"]),
    ("table", &["base"]),
    ("store", &["base", "keys"]),
    ("quota", &["base", "store"]),
    ("api", &["base", "keys", "sandbox", "store", "quota"]),
    ("jobs", &["base", "api"]),
    ("export", &["base", "api", "jobs", "table"]),
    (
        "inventory",
        &[
            "base", "sandbox", "store", "api", "gate", "jobs", "table", "alerts",
        ],
    ),
    ("upstream", &["base", "keys"]),
    ("warden", &["base", "keys", "upstream"]),
    (
        "gate",
        &[
            "base", "keys", "sandbox", "store", "quota", "api", "upstream", "alerts",
        ],
    ),
    (
        "http",
        &["base", "keys", "store", "quota", "gate", "inventory"],
    ),
    ("demo", &[]),
];

/// The root package and each crate under `host/`, with what they link outside their tests.
fn dependencies() -> BTreeMap<String, Vec<String>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let layers = fs::read_dir(root.join("host")).unwrap();
    let folders = layers.map(|entry| entry.unwrap().path());
    let manifests = folders
        .chain([root.to_owned()])
        .map(|folder| folder.join("Cargo.toml"))
        .filter(|manifest| manifest.exists());
    let read = |manifest| {
        let manifest: toml::Value = toml::from_str(&fs::read_to_string(manifest).unwrap()).unwrap();
        let targets = manifest.get("target").and_then(toml::Value::as_table);
        let sections = targets.into_iter().flat_map(toml::Table::values);
        let names = sections
            .chain([&manifest])
            .filter_map(|section| section.get("dependencies")?.as_table())
            .flat_map(|table| table.keys().cloned());
        let package = manifest["package"]["name"].as_str().unwrap();
        (package.to_owned(), names.collect())
    };
    manifests.map(read).collect()
}

#[test]
fn a_layer_uses_only_the_layers_below_it() {
    let mut layers = dependencies();
    layers.remove("fofa-mcp").unwrap();
    assert_eq!(layers.len(), MAY_USE.len());
    for (layer, allowed) in MAY_USE {
        let used = layers[&format!("fofa-{layer}")].iter();
        for name in used.filter(|name| layers.contains_key(*name)) {
            let name = name.strip_prefix("fofa-").unwrap();
            assert!(allowed.contains(&name), "{layer} must not use {name}");
        }
    }
}

#[test]
fn one_crate_each_links_the_sandbox_the_database_the_keys_and_mcp() {
    let crates = dependencies();
    for (library, owner) in [
        ("wasmtime", "fofa-sandbox"),
        ("rusqlite", "fofa-store"),
        ("secrecy", "fofa-keys"),
        ("calamine", "fofa-table"),
        ("zip", "fofa-table"),
        ("axum", "fofa-http"),
        ("rmcp", "fofa-mcp"),
    ] {
        let links = |names: &[String]| names.iter().any(|name| name.starts_with(library));
        let users = crates.iter().filter(|(_, names)| links(names));
        let users: Vec<_> = users.map(|(name, _)| name).collect();
        assert_eq!(users, [owner], "{library}");
    }
}
