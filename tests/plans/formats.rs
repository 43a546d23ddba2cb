//! The databases as stored formats.

use super::*;

const STORE_V1: &str = include_str!("../../fixtures/databases-v1/store.sql");
pub const AUDIT_V1: &str = include_str!("../../fixtures/databases-v1/audit.sql");

pub fn with_database(home: Home, name: &str, sql: &str) -> Home {
    let home = home.file(name, "");
    fofa_store::run_script(&home.path(name), sql).unwrap();
    home
}

#[test]
fn a_store_of_version_1_is_read_searched_and_changed() {
    let home = with_database(home(&with_box(json!({}))), STORE, STORE_V1);
    let steps = json!([
        {"do": "get", "id": "old"}, {"do": "find", "words": "vpn.example.com 示例 例 com"},
        put("new", "vpn"), {"do": "remove", "id": "old"}, {"do": "find", "words": "vpn"}, {"do": "count"},
    ]);
    assert_eq!(
        home.serve().steps("box", steps),
        json!([{"from": "version 1"}, ["old"], "new", true, ["new"], 1])
    );
}

#[test]
fn an_audit_of_version_1_is_read_and_added_to() {
    let config = json!({"audit": {"enabled": true, "retention_days": 0}});
    let home = with_database(home(&config), AUDIT, AUDIT_V1);
    home.serve().search(json!({})).ok();
    let records = records(&home, &[]);
    assert_eq!(column(&records, "task_id"), json!(["case-7", "default"]));
    assert_includes(
        &records[0],
        json!({"duration_ms": 12, "arguments": {"size": 5}}),
    );
}

#[test]
fn a_database_of_a_later_version_is_refused() {
    for name in [STORE, AUDIT] {
        let home = with_database(home(&with_box(json!({}))), name, "PRAGMA user_version = 99");
        let outcome = home
            .serve()
            .plan("box", "write", json!({"steps": [put("a", "")]}));
        outcome
            .fails("storage_error")
            .mentions(name)
            .mentions("version 99")
            .mentions("upgrade");
    }
}
