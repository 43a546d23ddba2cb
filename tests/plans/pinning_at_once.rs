//! `servers pin` in several processes, on one lockfile.

use std::fs::{self, File};

use super::*;

fn pinned_servers(home: &Home) -> Vec<String> {
    let lock = Text(fs::read_to_string(home.path(LOCK)).unwrap()).json();
    lock["servers"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect()
}

#[test]
fn a_pin_that_is_made_while_another_waits_for_its_server_is_kept() {
    let slow = Peer::new(json!({"tools": file_tools(), "held": true}));
    let quick = Peer::with_tools(file_tools());
    let home = home(&json!({"servers": {"a": slow.section(), "b": quick.section()}}));
    let mut first = home.spawn(&["servers", "pin", "a"]);
    peer::poll_until("the slow server", || !slow.messages().is_empty());
    home.run(&["servers", "pin", "b"]).exits(0);
    slow.change(json!({"held": false}));
    first.finish().exits(0);
    assert_eq!(pinned_servers(&home), ["a", "b"]);
}

#[test]
fn a_lock_that_is_never_released_is_named_and_nothing_is_written() {
    let peer = Peer::with_tools(file_tools());
    let home = home(&with_files(&peer, json!({})));
    let held = File::create(home.path("mcpwarden.lock.lock")).unwrap();
    held.lock().unwrap();
    let refused = home.run(&["servers", "pin"]).exits(2);
    refused
        .stderr
        .mentions("another process")
        .mentions("mcpwarden.lock.lock");
    assert!(!home.path(LOCK).exists());
    // The file that a killed process leaves behind is no obstacle.
    held.unlock().unwrap();
    home.run(&["servers", "pin"]).exits(0);
    assert_eq!(pinned_servers(&home), ["files"]);
}
