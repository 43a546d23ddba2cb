//! A command whose section has no `sandbox` is never started, and the operator is told what to add.

use super::*;

fn without_sandbox(peer: &Peer) -> Value {
    json!({"servers": {"files": merged(peer.entry(), json!({"expose": true}))}})
}

#[track_caller]
fn assert_gives_the_line(message: &Text) {
    message
        .mentions("has no sandbox")
        .mentions("`sandbox = false`");
    if cfg!(target_os = "linux") {
        message.mentions("`sandbox = { read = [], write = [], network = false }`");
    }
}

#[test]
fn no_command_starts_a_server_that_has_no_sandbox() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_exposed_files(&peer));
    home.replace(CONFIG, toml_of(&without_sandbox(&peer)));

    let mut server = home.serve();
    assert!(!server.tool_names().contains(&"files__read_file".to_owned()));
    assert_gives_the_line(&server.read_file().fails("policy_denied"));
    assert_gives_the_line(&server.finish().stderr);
    for command in [
        &["servers", "pin"][..],
        &["servers", "pin", "files"],
        &["servers", "list"],
        &["plans", "files"],
        &["call", "files", "read_file"],
        &["health"],
    ] {
        let exit = home.run(command);
        assert_gives_the_line(&Text(exit.stdout.0 + &exit.stderr.0));
    }
    home.run(&["servers", "pin"]).exits(2);
    let listed = home.run(&["servers", "list", "--json"]).stdout.json();
    assert_includes(&listed[0], json!({"state": "failed", "sandbox": "missing"}));

    let serving = home.spawn(&["serve", "--http", "127.0.0.1:0"]);
    assert_gives_the_line(&Text(serving.wait_for_log("[servers.files]")));
    serving.wait_for_log("listening on");
    serving.kill();
    assert_eq!(peer.starts().len(), 1);
}

#[test]
fn warden_starts_a_server_of_our_config_only_if_it_may_run_unconfined() {
    let peer = Peer::with_tools(file_tools());
    for (config, starts) in [
        (without_sandbox(&peer), 0),
        (with_files(&peer, json!({"sandbox": true})), 0),
        (with_files(&peer, json!({"sandbox": {"network": false}})), 0),
        (with_files(&peer, json!({"sandbox": false})), 1),
    ] {
        let home = home(&config);
        let path = home.path(CONFIG);
        let exit = home.run(&["warden", "inspect", "--json", "-c", path.to_str().unwrap()]);
        assert_eq!(exit.stdout.0.contains("conn.skipped"), starts == 0);
        assert_eq!(peer.starts().len(), starts);
    }
}

#[test]
fn taking_the_line_out_turns_a_running_server_off() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_exposed_files(&peer));
    let mut server = home.serve();
    server.read_file().ok();
    home.replace(CONFIG, toml_of(&without_sandbox(&peer)));
    assert!(!server.read_file().is_ok());
    peer.wait_for_end();
}

/// Release d4fe627 pinned this config, and wrote this lockfile.
#[cfg(unix)]
#[test]
fn a_released_config_opens_and_its_pin_holds_once_the_line_is_added() {
    let config = include_str!("../../fixtures/pins-v2/fofa-mcp.toml");
    let lock = include_str!("../../fixtures/pins-v2/mcpwarden.lock");
    let peer = Peer::with_tools(file_tools());
    let home = Home::new(&Fofa::with_assets(3))
        .env("PEER_FOLDER", peer.folder().display())
        .file(CONFIG, config)
        .file(LOCK, lock);
    std::os::unix::fs::symlink(std::env::current_exe().unwrap(), home.path("peer")).unwrap();

    let mut server = home.serve();
    server.search(json!({})).ok();
    assert_gives_the_line(&server.read_file().fails("policy_denied"));
    assert_eq!(peer.starts().len(), 0);

    home.replace(CONFIG, format!("{config}sandbox = false\n"));
    home.serve().read_file().ok();
    assert_eq!(std::fs::read_to_string(home.path(LOCK)).unwrap(), lock);
}
