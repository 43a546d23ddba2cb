//! Notes under a killed process, a shared home and a disk that refuses.

use super::*;

fn memory() -> Home {
    home(&json!({"plans": {"memory": {}}}))
}

fn note(content: &str) -> Value {
    call_of("memory", "store", json!({"content": content}))
}

#[track_caller]
fn assert_is_stored(server: &mut Server, word: &str) {
    let found = server.plan("memory", "search", json!({"query": word})).ok();
    Text::of(&found["data"]).mentions(&format!("about {word}"));
}

#[test]
fn an_acknowledged_note_survives_kill_9() {
    let home = memory();
    for round in 0..3 {
        let mut server = home.serve();
        server
            .call("call_plan", note(&format!("about round{round}")))
            .ok();
        for _ in 0..20 {
            server.begin("call_plan", note("still under way"));
        }
        // Dropping it sends SIGKILL.
    }
    let mut server = home.serve();
    (0..3).for_each(|round| assert_is_stored(&mut server, &format!("round{round}")));
}

#[test]
fn two_processes_share_a_new_home_and_lose_nothing() {
    let home = memory();
    let mut servers = [home.serve(), home.serve()];
    let pending: Vec<_> = (0..60)
        .map(|n| servers[n % 2].begin("call_plan", note(&format!("about item{n}"))))
        .collect();
    for (n, call) in pending.into_iter().enumerate() {
        servers[n % 2].wait(call).ok();
    }
    assert_eq!(records(&home, &["--outcome", "ok"]).len(), 60);
    (0..60).for_each(|n| assert_is_stored(&mut servers[(n + 1) % 2], &format!("item{n}")));
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_a_clear_error_and_harms_nothing() {
    let home = home(&with_box(json!({})));
    home.serve().steps("box", json!([put("kept", "")]));
    let steps: Value = (0..4)
        .map(|n| put(&n.to_string(), &"x".repeat(200_000)))
        .collect();
    std::fs::write(home.path("params"), json!({"steps": steps}).to_string()).unwrap();

    let program = home.command(&["call", "box", "write", "-", "--json"]);
    let output = std::process::Command::new("/bin/sh")
        .args(["-c", r#"trap '' XFSZ; ulimit -f 1200; exec "$0" "$@""#])
        .arg(program.get_program())
        .args(program.get_args())
        .env_clear()
        .envs(
            program
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .stdin(std::fs::File::open(home.path("params")).unwrap())
        .output();
    let envelope = Text(String::from_utf8(output.unwrap().stdout).unwrap()).json();
    Outcome(envelope)
        .fails("storage_error")
        .mentions("box.sqlite3")
        .mentions("disk has room");
    assert_eq!(home.serve().count("box"), 1);
}

#[test]
fn a_store_that_cannot_be_used_fails_the_call_whatever_the_plan_says() {
    for (obstacle, fact) in [("data/plans", "can be written"), (STORE, "move it away")] {
        let home =
            home(&with_box(json!({}))).file(obstacle, "something else, long enough".repeat(9));
        let mut server = home.serve();
        let outcome = server.plan("box", "write", json!({"steps": [put("a", "")]}));
        outcome
            .fails("storage_error")
            .mentions("box.sqlite3")
            .mentions(fact);
        server.search(json!({})).ok();
        std::fs::remove_file(home.path(obstacle)).unwrap();
        assert_eq!(server.count("box"), 0);
    }
}

#[cfg(unix)]
#[test]
fn what_is_stored_after_the_data_folder_was_deleted_is_kept() {
    let home = home(&with_box(json!({})));
    let mut server = home.serve();
    server.steps("box", json!([put("before", "")]));
    std::fs::remove_dir_all(home.path("data")).unwrap();
    server.steps("box", json!([put("after", "")]));
    server.finish().exits(0);
    assert_eq!(records(&home, &[]).len(), 1);
    assert_eq!(
        home.serve().steps("box", json!([{"do": "find"}]))[0],
        json!(["after"])
    );
}

/// Before 3.51.3, two processes that wrote and checkpointed at once could lose a transaction.
#[test]
fn the_databases_are_written_by_an_sqlite_with_the_wal_reset_fix() {
    let home = home(&with_box(json!({})));
    home.run(&["call", "box", "write", r#"{"steps": [{"do": "count"}]}"#])
        .exits(0);
    for file in [STORE, AUDIT] {
        // A database's header ends with the version of the library that last wrote it.
        let header = std::fs::read(home.path(file)).unwrap();
        let version = u32::from_be_bytes(header[96..100].try_into().unwrap());
        assert!(version >= 3_051_003, "{file}: {version}");
    }
}

#[cfg(unix)]
#[test]
fn only_their_owner_can_read_the_databases() {
    use std::os::unix::fs::PermissionsExt;
    let home = home(&with_box(json!({}))).file("data/plans/readme", "");
    home.serve().count("box");
    for file in [STORE, AUDIT] {
        let mode = home.path(file).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{file}");
    }
}
