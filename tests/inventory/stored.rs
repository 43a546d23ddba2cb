//! An inventory's files, for tests that damage them or let time pass.

use std::fs;
use std::path::PathBuf;

use super::*;

pub const DAY: u64 = 24 * 3600;

/// The folder of the inventory `acme`.
pub const ACME: &str = "data/inventories/822b33ad87c148a0a20a5ba7cd5ebcaa";

pub fn file(home: &Home, name: &str) -> PathBuf {
    home.path(ACME).join(name)
}

pub fn names_in(home: &Home, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(home.path(folder)).into_iter().flatten();
    let mut names = Vec::from_iter(entries.map(|e| e.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// The numbers of `acme`'s snapshots, the oldest first.
pub fn snapshots(home: &Home) -> Vec<u32> {
    let names = names_in(home, ACME).into_iter();
    let mut numbers =
        Vec::from_iter(names.filter_map(|n| n.strip_suffix(".snapshot")?.parse().ok()));
    numbers.sort();
    numbers
}

/// Makes all that `acme` has stored this much older.
pub fn pass_time(home: &Home, seconds: u64) {
    let rewind = |name: &str, table: &str, key: &str| {
        let sql = format!(
            "UPDATE {table} SET json = json_set(json, '$.{key}', (json ->> '$.{key}') - {seconds})"
        );
        fofa_store::run_script(&file(home, name), &sql).unwrap();
    };
    for name in names_in(home, ACME) {
        match name.as_str() {
            "draft" => rewind(&name, "checkpoint", "began_at"),
            "attempt.json" | "failure.json" => {
                let mut record: Value =
                    serde_json::from_slice(&fs::read(file(home, &name)).unwrap()).unwrap();
                record["began_at"] = (record["began_at"].as_u64().unwrap() - seconds).into();
                fs::write(file(home, &name), record.to_string()).unwrap();
            }
            "logbook.sqlite3" => {
                let sql = format!(
                    "UPDATE points SET taken_at = taken_at - {seconds};
                     UPDATE failures SET at = at - {seconds};
                     UPDATE marks SET made_at = made_at - {seconds}, until = until - {seconds};"
                );
                fofa_store::run_script(&file(home, &name), &sql).unwrap();
            }
            _ if name.ends_with(".snapshot") => rewind(&name, "header", "taken_at"),
            _ => {}
        }
    }
}

/// The date this many days from today.
pub fn day(offset: i64) -> String {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let time = std::time::Duration::from_secs(now.saturating_add_signed(offset * DAY as i64));
    humantime::format_rfc3339(std::time::UNIX_EPOCH + time).to_string()[..10].to_owned()
}

pub fn edit(home: &Home, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file(home, name)).unwrap();
    change(&mut bytes);
    fs::write(file(home, name), bytes).unwrap();
}

/// Sites of example.com on one address, in which no check finds anything.
pub fn sites(count: usize) -> Vec<Asset> {
    Vec::from_iter((0..count).map(|n| site(&format!("h{n}.example.com"), "192.0.2.1")))
}

/// Runs a collect that must end with an incomplete snapshot, and gives its result.
#[track_caller]
pub fn cut_short(home: &Home, args: &[&str]) -> Value {
    let args = [&["inventory"], args, &["--json"]].concat();
    let result = home.run(&args).exits(1).stdout.json();
    assert_eq!(result["summary"]["complete"], false, "{result}");
    result
}

/// Starts a collect of `acme`, and returns once FOFA has left its first search unanswered.
pub fn hanging_collect(world: &World, home: &Home) -> Process {
    world.fail_after(0, Reply::silence());
    let failed = world.failed_searches();
    let before = failed.get();
    let collect = home.spawn(&["inventory", "collect", "acme"]);
    failed.wait_until("a search", |count| *count > before);
    world.recover();
    collect
}
