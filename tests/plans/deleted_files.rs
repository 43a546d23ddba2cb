//! Databases that are deleted, moved or restored under running servers. Windows allows none of it.

#![cfg(unix)]

use std::fs;

use super::*;

/// Makes a call that leaves `id` both in the store and in the audit.
#[track_caller]
fn write(server: &mut Server, id: &str) {
    let call = call_of("box", "write", json!({"steps": [put(id, "")]}));
    server
        .call("call_plan", merged(call, json!({"task_id": id})))
        .ok();
}

fn two_servers_that_have_written() -> (Home, [Server; 2]) {
    let home = home(&with_box(json!({})));
    let mut servers = [home.serve(), home.serve()];
    write(&mut servers[0], "old-a");
    write(&mut servers[1], "old-b");
    (home, servers)
}

fn write_in_turn(servers: &mut [Server; 2]) {
    for (at, id) in ["a1", "b1", "a2", "b2"].into_iter().enumerate() {
        write(&mut servers[at % 2], id);
    }
}

/// Asserts what a new process finds in the audit and in the store.
#[track_caller]
fn assert_holds(home: &Home, ids: &[&str]) {
    let records = records(home, &["--outcome", "ok"]);
    assert_eq!(column(&records, "task_id"), json!(ids));
    let newest_first: Value = ids.iter().rev().copied().collect();
    assert_eq!(
        home.serve().steps("box", json!([{"do": "find"}]))[0],
        newest_first
    );
}

fn delete(home: &Home, suffixes: &[&str]) {
    for database in [AUDIT, STORE] {
        for suffix in suffixes {
            fs::remove_file(home.path(format!("{database}{suffix}"))).unwrap();
        }
    }
}

#[test]
fn two_servers_both_write_to_the_new_database_after_a_deletion() {
    for suffixes in [&[""][..], &["", "-wal", "-shm"]] {
        let (home, mut servers) = two_servers_that_have_written();
        delete(&home, suffixes);
        write_in_turn(&mut servers);
        assert_holds(&home, &["a1", "b1", "a2", "b2"]);
    }
}

#[test]
fn a_new_process_starts_afresh_beside_idle_servers_that_hold_the_deleted_database() {
    let (home, mut servers) = two_servers_that_have_written();
    delete(&home, &[""]);
    write(&mut home.serve(), "c1");
    write_in_turn(&mut servers);
    assert_holds(&home, &["c1", "a1", "b1", "a2", "b2"]);
}

#[test]
fn deleting_only_the_write_ahead_logs_loses_nothing() {
    for suffixes in [&["-wal"][..], &["-wal", "-shm"]] {
        let (home, mut servers) = two_servers_that_have_written();
        delete(&home, suffixes);
        write_in_turn(&mut servers);
        assert_holds(&home, &["old-a", "old-b", "a1", "b1", "a2", "b2"]);
    }
}

#[test]
fn deleting_only_the_indexes_loses_nothing_though_a_new_process_makes_its_own() {
    let (home, mut servers) = two_servers_that_have_written();
    delete(&home, &["-shm"]);
    let mut newcomer = home.serve();
    write(&mut newcomer, "c1");
    write_in_turn(&mut servers);
    write(&mut newcomer, "c2");
    assert_holds(
        &home,
        &["old-a", "old-b", "c1", "a1", "b1", "a2", "b2", "c2"],
    );
}

#[test]
fn a_database_that_is_moved_away_is_whole_and_can_be_moved_back() {
    let (home, mut servers) = two_servers_that_have_written();
    let rename = |from: &str, to: &str| {
        for database in [AUDIT, STORE] {
            let path = |suffix| home.path(format!("{database}{suffix}"));
            fs::rename(path(from), path(to)).unwrap();
        }
    };
    rename("", ".old");
    write_in_turn(&mut servers);
    rename(".old", "");
    write_in_turn(&mut servers);
    assert_holds(&home, &["old-a", "old-b", "a1", "b1", "a2", "b2"]);
}

#[test]
fn a_call_that_outlives_the_audit_gets_its_record_and_leaves_anothers_alone() {
    let gate = Gate::default();
    let fofa = Fofa::replying([Reply::rows(json!([])).held(&gate)]);
    let home = Home::new(&fofa).file(CONFIG, "audit.enabled = true");
    let mut server = home.serve();
    let slow = server.begin("fofa_search", json!({"query": QUERY}));
    fofa.wait_for_requests(1);
    fs::remove_dir_all(home.path("data")).unwrap();
    server.call("absent", json!({})).fails("unknown_tool");
    gate.open();
    server.wait(slow).ok();
    let records = records(&home, &[]);
    assert_eq!(column(&records, "method"), json!(["absent", "fofa_search"]));
    assert_eq!(column(&records, "outcome"), json!(["unknown", "ok"]));
}
