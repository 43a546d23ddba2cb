//! Pruning, damaged files, the quota, and what a kill leaves behind.

use std::fs;

use super::stored::*;
use super::*;

fn keep(home: &Home, count: usize) {
    home.replace(
        CONFIG,
        format!("[plans.inventory]\nkeep_snapshots = {count}"),
    );
}

#[test]
fn history_thins_out_by_days_weeks_and_months_and_a_burst_pushes_none_of_it_out() {
    let (_world, home) = collected(sites(3));
    // Copies of one snapshot stand in for a collect on each of 120 days.
    for number in 2..=120 {
        let copy = file(&home, &format!("{number}.snapshot"));
        fs::copy(file(&home, "1.snapshot"), &copy).unwrap();
        let later = (number - 1) * DAY;
        let sql = format!(
            "UPDATE header SET json = json_set(json, '$.taken_at', (json ->> '$.taken_at') + {later})"
        );
        fofa_store::run_script(&copy, &sql).unwrap();
    }
    pass_time(&home, 120 * DAY);
    keep(&home, 12);
    let mut server = home.serve();
    for _ in 0..13 {
        server
            .call("inventory_collect", json!({"name": "acme"}))
            .ok();
    }
    let kept = snapshots(&home);
    assert_eq!(kept[5..], [116, 117, 118, 119, 120, 132, 133], "{kept:?}");
    assert!(
        kept[2..5].windows(2).all(|pair| pair[1] - pair[0] == 7),
        "{kept:?}"
    );
    assert!(kept[0] < 75, "{kept:?}");
}

#[test]
fn no_complete_snapshot_is_given_up_for_an_empty_or_a_partial_one() {
    let (world, home) = collected(sites(3));
    keep(&home, 2);
    run(&home, &["collect", "acme"]);
    world.set(Vec::new());
    (0..4).for_each(|_| drop(run(&home, &["collect", "acme"])));
    assert_eq!(snapshots(&home), [1, 2, 5, 6]);
    world.set(sites(3));
    cut_short(&home, &["collect", "acme", "--limit", "1"]);
    assert_eq!(snapshots(&home), [1, 2, 6, 7]);
}

#[test]
fn a_damaged_newest_snapshot_is_refused_until_the_next_collect() {
    let (_world, home) = collected(small_world());
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() - 4096),
        |bytes| bytes.iter_mut().rev().take(4096).for_each(|byte| *byte = 0),
        |bytes| {
            let at = memchr::memmem::rfind(bytes, b"redis").unwrap();
            bytes[at] = b'x';
        },
    ];
    for (number, damage) in (2..).zip(damages) {
        run(&home, &["collect", "acme"]);
        let name = format!("{number}.snapshot");
        edit(&home, &name, damage);
        for verb in ["findings", "changes", "report"] {
            home.run(&["inventory", verb, "acme"])
                .exits(1)
                .stderr
                .mentions(&name)
                .mentions("damaged");
        }
        let listed = run(&home, &["list"]);
        assert_includes(
            &listed["data"][0],
            json!({"assets": null, "complete": false}),
        );
    }
}

#[test]
fn a_newest_snapshot_that_is_deleted_is_missed() {
    let (_world, home) = collected(sites(3));
    run(&home, &["collect", "acme"]);
    fs::remove_file(file(&home, "2.snapshot")).unwrap();
    warnings(&run(&home, &["query", "acme"])).mentions("deleted");
}

#[test]
fn a_damaged_older_snapshot_or_job_is_named_and_passed_over() {
    let (_world, home) = collected(small_world());
    (0..2).for_each(|_| drop(run(&home, &["collect", "acme"])));
    edit(&home, "2.snapshot", |bytes| bytes.truncate(100));
    edit(&home, "job.json", |bytes| bytes.truncate(10));
    for args in [&["list"][..], &["changes", "acme"], &["collect", "acme"]] {
        warnings(&run(&home, args))
            .mentions("2.snapshot")
            .mentions("job.json")
            .omits("disk");
    }
    let result = run(&home, &["query", "acme"]);
    assert_eq!(result["summary"]["total"], 4);
    warnings(&result).omits("job.json");
}

#[test]
fn a_full_quota_prunes_every_inventory_before_it_refuses() {
    let (_world, home) = collected(small_world());
    (0..4).for_each(|_| drop(run(&home, &["collect", "acme"])));
    home.replace(
        CONFIG,
        "[plans.inventory]\nkeep_snapshots = 2\nquota_mib = 0.8",
    );
    run(&home, &["collect", "other", "example.com"]);
    assert_eq!(snapshots(&home), [4, 5]);
}

#[test]
fn what_a_killed_remove_import_or_report_left_is_never_read_and_is_cleared_up() {
    let (_world, home) = collected(small_world());
    fs::rename(home.path(ACME), home.path(format!("{ACME}.removed"))).unwrap();
    assert_eq!(run(&home, &["list"])["data"], json!([]));
    assert!(!home.path(format!("{ACME}.removed")).exists());

    let home = home
        .file(&format!("{ACME}/scratch-dead/draft"), "rows")
        .file("cwd/.fofa-mcp-report-dead", "half")
        .file("cwd/.fofa-mcp-report-live", "half")
        .file("cwd/.tmp-of-the-user", "theirs");
    let live = fs::File::open(home.path("cwd/.fofa-mcp-report-live")).unwrap();
    live.lock().unwrap();
    run(&home, &["collect", "acme", "example.com"]);
    run(&home, &["report", "acme", "-o", "a.html"]);
    assert_eq!(
        names_in(&home, "cwd"),
        [".fofa-mcp-report-live", ".tmp-of-the-user", "a.html"]
    );
    assert!(!file(&home, "scratch-dead").exists());
}
