//! How a server is started: what its pin covers, and what is said where it is unconfined.

use super::*;

/// Leaves the lockfile as release 0.1.0 wrote it.
pub fn forget_launches(home: &Home) {
    let mut lock = Text(std::fs::read_to_string(home.path(LOCK)).unwrap()).json();
    lock.as_object_mut().unwrap().remove("launches").unwrap();
    home.replace(LOCK, lock.to_string());
}

#[test]
fn pin_and_list_say_that_a_server_is_unconfined() {
    let peer = Peer::with_tools(file_tools());
    let home = home(&with_files(&peer, json!({})));
    for verb in ["pin", "list"] {
        home.run(&["servers", verb])
            .exits(0)
            .stdout
            .mentions("unconfined");
    }
}

#[test]
fn a_sandbox_that_is_miswritten_stops_the_start() {
    let peer = Peer::with_tools(file_tools());
    let remote = json!({"servers": {"files": {"url": peer.listen(), "sandbox": {}}}});
    for (config, cause) in [
        (with_files(&peer, json!({"sandbox": "on"})), "a table"),
        (
            with_files(&peer, json!({"sandbox": {"reads": []}})),
            "reads",
        ),
        (
            with_files(&peer, json!({"sandbox": {"read": [""]}})),
            "empty path",
        ),
        (remote, "url"),
    ] {
        home(&config)
            .run(&["servers", "pin"])
            .exits(2)
            .stderr
            .mentions(cause);
    }
}

#[test]
fn a_server_whose_launch_has_changed_is_not_started_until_it_is_pinned_again() {
    let peer = Peer::with_tools(file_tools());
    let (local, remote) = (with_files(&peer, json!({})), with_remote_files(&peer));
    let mut args = peer.entry()["args"].take();
    args.as_array_mut().unwrap().push(json!("--quiet"));
    for (before, after) in [
        (&local, with_files(&peer, json!({"command": "absent"}))),
        (&local, with_files(&peer, json!({"sandbox": true}))),
        (&remote, with_remote_files(&peer)),
        (&local, with_files(&peer, json!({"args": args}))),
    ] {
        let home = pinned(before);
        home.replace(CONFIG, toml_of(&after));
        let heard = peer.messages().len();
        home.serve()
            .read_file()
            .fails("policy_denied")
            .mentions("changed since it was pinned");
        home.run(&["servers", "list"])
            .exits(0)
            .stdout
            .mentions("changed since it was pinned");
        assert_eq!(peer.messages().len(), heard);
        if after["servers"]["files"]["args"] == args {
            home.run(&["servers", "pin"])
                .exits(0)
                .stdout
                .mentions("changed since the last pin");
            home.serve().read_file().ok();
        }
    }
}

#[test]
fn a_released_pin_holds_for_any_launch() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_remote_files(&peer));
    forget_launches(&home);
    home.replace(CONFIG, toml_of(&with_files(&peer, json!({}))));
    home.serve().read_file().ok();
}

/// Lockfiles hold this digest, so a change to how it is made would withhold every pinned server.
#[test]
fn the_digest_of_a_launch_stays_the_same() {
    let entry = json!({"command": "absent", "args": ["a"], "sandbox": {"read": ["notes"], "network": true}});
    let lock = json!({"version": 2, "launches": {"files": "233f0a17728039660464c7c73a892155c4ec7aa72738607b64af78227acf6b97"}});
    let home = home(&json!({"servers": {"files": entry}})).file(LOCK, lock.to_string());
    home.run(&["servers", "list"])
        .exits(0)
        .stdout
        .mentions("not pinned");
}
