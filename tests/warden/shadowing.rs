//! `shadow.*`: names that collide or look alike across servers.

use super::*;

const READS: &str = "Reads a file from the disk.";
const OTHER: &str = "Opens an issue by number, with comments.";

#[test]
fn two_servers_names_are_graded_by_how_alike_they_are() {
    for (first, second, description, expected) in [
        (
            "read_file",
            "read_file",
            READS,
            &["shadow.name-collision low read_file"][..],
        ),
        (
            "read_file",
            "read_file",
            OTHER,
            &["shadow.name-collision medium read_file"],
        ),
        (
            "search",
            "search",
            OTHER,
            &["shadow.name-collision info search"],
        ),
        (
            "readFile",
            "read_file",
            READS,
            &["shadow.name-similar high readFile ~ read_file"],
        ),
        (
            "read_file",
            "raed_file",
            READS,
            &["shadow.name-similar high read_file ~ raed_file"],
        ),
        (
            "read_file",
            "re\u{430}d_file",
            OTHER,
            &["shadow.name-similar high read_file ~ re\u{430}d_file"],
        ),
        ("read_file", "read_files", OTHER, &[]),
        ("list", "lists", READS, &[]),
        ("list_issues", "list_users", READS, &[]),
        ("读取文件", "发送邮件", READS, &[]),
    ] {
        let report = inspect_saved(&[
            json!([tool(first, READS)]),
            json!([tool(second, description)]),
        ]);
        assert_eq!(
            report.on("a, b").columns(&["rule", "severity", "location"]),
            expected
        );
        assert_eq!(report.findings.len(), expected.len());
    }
}

#[test]
fn like_names_within_one_server_are_no_finding() {
    let tools = ["read_file", "readFile", "read_files"].map(|name| tool(name, READS));
    assert_eq!(inspect_saved(&[json!(tools)]).rules(), CLEAN);
}

#[test]
fn a_like_pair_is_found_among_many_unlike_names() {
    let listing = |prefix: &str, last: &str| -> Value {
        let names = (0..300).map(|n| format!("{prefix}_{n}"));
        names
            .chain([last.to_owned()])
            .map(|name| tool(&name, READS))
            .collect()
    };
    let report = inspect_saved(&[
        listing("weather", "read_file"),
        listing("invoice", "read_files"),
    ]);
    assert_eq!(report.columns(&["location"]), ["read_file ~ read_files"]);
}

#[test]
fn too_many_like_names_to_compare_is_a_finding_itself() {
    let tools: Value = (100..200)
        .map(|n| tool(&format!("read_the_file_{n}"), ""))
        .collect();
    inspect_saved(&[tools.clone(), tools])
        .detail("shadow.name-similar")
        .mentions("too many");
}
