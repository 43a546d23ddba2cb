//! Choosing a policy at the start, and every reason to refuse one.

use crate::support::*;

fn home() -> Home {
    Home::new(&Fofa::with_assets(3))
}

#[track_caller]
fn policy_of(home: &Home) -> Value {
    home.serve().health()["policy"].take()
}

/// The message of a server that does not start, and so serves no other policy either.
#[track_caller]
fn refusal(home: Home) -> Text {
    let exit = home.run(&[]).exits(2);
    assert_eq!(exit.stdout.0, "");
    exit.stderr
}

#[track_caller]
fn refusal_of_component(bytes: impl AsRef<[u8]>) -> Text {
    let config = policy_config(json!({"path": "odd.wasm"}));
    let message = refusal(home().file(CONFIG, config).file("odd.wasm", bytes));
    message.mentions("odd.wasm");
    message
}

#[test]
fn the_built_in_policy_is_the_committed_component() {
    assert_includes(
        &policy_of(&home()),
        json!({"source": "built-in", "sha256": digest_of(BUILT_IN_POLICY), "reload_error": null}),
    );
}

#[test]
fn a_path_starts_at_the_config_files_own_folder() {
    let config = policy_config(json!({"path": "ours/p.wasm"}));
    let in_home = home()
        .file(CONFIG, &config)
        .file("ours/p.wasm", bytes_of(HOSTILE_GUEST))
        .file("cwd/ours/p.wasm", "a decoy");
    assert_eq!(policy_of(&in_home)["name"], "hostile");

    let elsewhere = home()
        .file(CONFIG, "a decoy")
        .file("etc/other.toml", &config)
        .file("etc/ours/p.wasm", bytes_of(HOSTILE_GUEST))
        .env("FOFA_CONFIG", "etc/other.toml");
    assert_eq!(policy_of(&elsewhere)["name"], "hostile");
}

#[test]
fn a_config_file_in_the_working_directory_is_ignored() {
    let home = home().file("cwd/fofa-mcp.toml", hostile_config(json!({})));
    assert_eq!(policy_of(&home)["source"], "built-in");
}

#[test]
fn the_flag_overrides_the_path_and_keeps_the_digest_and_settings() {
    let pinned_to = |digest: String| {
        let policy = json!({"path": "gone.wasm", "sha256": digest, "settings": {"name": "ours"}});
        home()
            .file(CONFIG, policy_config(policy))
            .file("cwd/p.wasm", bytes_of(HOSTILE_GUEST))
            .flags(&["--policy", "p.wasm"])
    };
    let right = digest_of(HOSTILE_GUEST).to_uppercase();
    assert_eq!(policy_of(&pinned_to(right))["name"], "ours");
    refusal(pinned_to(digest_of(BUILT_IN_POLICY))).mentions("digest");
}

#[test]
fn a_config_file_works_however_an_editor_saved_it() {
    let config = hostile_config(json!({"name": "资产"})).replace('\n', "\r\n");
    let marked = format!("\u{feff}{config}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    for bytes in [
        config.into_bytes(),
        marked.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(policy_of(&home().file(CONFIG, bytes))["name"], "资产");
    }
}

#[test]
fn a_missing_file_stops_the_start() {
    refusal(home().env("FOFA_CONFIG", "gone.toml")).mentions("gone.toml");
    refusal(home().flags(&["--policy", "gone.wasm"])).mentions("gone.wasm");
    for (path, cause) in [("gone.wasm", "cannot read"), ("cwd", "not a file")] {
        let config = policy_config(json!({"path": path}));
        refusal(home().file(CONFIG, config))
            .mentions(path)
            .mentions(cause);
    }
}

#[test]
fn a_wrong_digest_stops_the_start() {
    let wrong = "0".repeat(64);
    for (policy, component) in [
        (
            json!({"sha256": wrong, "path": HOSTILE_GUEST}),
            HOSTILE_GUEST,
        ),
        (json!({"sha256": wrong}), BUILT_IN_POLICY),
    ] {
        refusal(home().file(CONFIG, policy_config(policy)))
            .mentions(&wrong)
            .mentions(&digest_of(component));
    }
}

#[test]
fn a_file_that_is_no_component_stops_the_start() {
    let core_module = wat::parse_str("(module)").unwrap();
    for bytes in [
        &b""[..],
        b"(component)",
        b"\x7fELF\x02\x01\x01\0",
        &core_module,
    ] {
        refusal_of_component(bytes).mentions("not a WebAssembly component");
    }
    refusal_of_component(&bytes_of(HOSTILE_GUEST)[..5000]).mentions("not a valid component");
    refusal_of_component(wat::parse_str("(component)").unwrap()).mentions("world `policy`");
}

#[test]
fn an_unreleased_wit_version_stops_the_start() {
    // wasmtime alone would take 0.1.9 for 0.1.0.
    for version in ["0.1.9", "0.2.0"] {
        let text = format!(r#"(component (import "fofa:plugin/types@{version}" (instance)))"#);
        refusal_of_component(wat::parse_str(text).unwrap())
            .mentions(version)
            .mentions("0.1.0");
    }
}

#[test]
fn an_import_that_is_not_offered_stops_the_start() {
    for name in [
        "wasi:http/outgoing-handler@0.2.0",
        "fofa:plugin/store@0.1.0",
        "example:keys/read",
    ] {
        let text = format!(r#"(component (import "{name}" (instance (export "get" (func)))))"#);
        refusal_of_component(wat::parse_str(text).unwrap())
            .mentions("does not offer")
            .mentions(name);
    }
}

#[test]
fn a_mistake_in_the_config_file_stops_the_start() {
    for (config, cause) in [
        ("[polcy]", "polcy"),
        ("[policy]\nsha = \"0\"", "sha"),
        ("[policy]\nsha256 = \"abc\"", "64 hexadecimal"),
        ("[policy]\nreload = \"no\"", "line 2"),
        ("[policy]\n\npath = ", "line 3"),
    ] {
        refusal(home().file(CONFIG, config))
            .mentions(CONFIG)
            .mentions(cause);
    }
}

#[test]
fn a_setting_that_the_policy_refuses_stops_the_start() {
    refusal(home().file(CONFIG, "[policy.settings]\nscoep = 1")).mentions("scoep");
    let settings = json!({"on_describe": "refuse", "message": "bad \u{1b}[2J colour"});
    refusal(home().hostile(settings))
        .mentions("colour")
        .omits("\u{1b}");
}

#[test]
fn a_policy_that_cannot_describe_itself_stops_the_start() {
    for (trick, cause) in [("trap", "trapped"), ("loop", "out of time")] {
        let home = home().hostile(json!({"on_describe": trick}));
        refusal(home.env("FOFA_GUEST_TIMEOUT_SEC", 1)).mentions(cause);
    }
}

#[test]
fn a_key_in_the_config_file_stops_the_start_and_is_not_quoted() {
    let (front, back) = KEY.split_at(10);
    for line in [
        format!("note = \"{KEY}\""),
        format!("{KEY} = 1"),
        format!("note = {KEY}"),
        format!("note = \"\\U00000063{}\"", &KEY[1..]),
        format!("note = \"\"\"{front}\\\n  {back}\"\"\""),
    ] {
        let config = format!("[policy.settings]\n{line}\n");
        refusal(home().file(CONFIG, config)).mentions("FOFA key");
    }
}

#[cfg(unix)]
#[test]
fn the_code_cache_is_private_and_optional() {
    use std::os::unix::fs::PermissionsExt;

    // The cache is opened before any component is read, so nothing needs compiling.
    let attempt = |cache: &str| {
        let home = home().file("taken", "").env("FOFA_CODE_CACHE", cache);
        let exit = home.run(&["--policy", "gone.wasm"]).exits(2);
        exit.stderr.mentions("gone.wasm");
        let folder = home.path(cache).join("compiled-guests").metadata();
        folder
            .ok()
            .map(|folder| folder.permissions().mode() & 0o777)
    };
    assert_eq!(attempt("cache"), Some(0o700));
    assert_eq!(attempt("off"), None);
    assert_eq!(attempt("taken"), None);
}

#[test]
fn a_damaged_entry_of_the_code_cache_is_compiled_again() {
    let home = home().env("FOFA_CODE_CACHE", "cache");
    let start = || home.run(&["health"]).exits(0).stderr;
    start().omits("damaged");
    let mut entries = std::fs::read_dir(home.path("cache/compiled-guests")).unwrap();
    let entry = entries.next().unwrap().unwrap().path();
    let sound = std::fs::read(&entry).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 4] ^= 1;
    for damaged in [&flipped[..], &sound[..10]] {
        std::fs::write(&entry, damaged).unwrap();
        start().mentions("damaged");
        start().omits("damaged");
    }
}

#[cfg(unix)]
#[test]
fn a_config_file_that_is_a_dangling_link_stops_the_start() {
    let home = home();
    std::os::unix::fs::symlink("moved.toml", home.path(CONFIG)).unwrap();
    refusal(home).mentions(CONFIG);
}
