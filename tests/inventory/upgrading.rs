//! An inventory as release d4fe627 left it: an import, a complete collect of [`small_world`], and a
//! collect that stopped at a limit of one row, with its draft.

use std::io::Read;

use super::stored::*;
use super::*;

fn unfinished(world: &World) -> Home {
    let fixture = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/fixtures/inventory-v1/unfinished"
    );
    let mut home = world.home();
    for entry in std::fs::read_dir(fixture).unwrap() {
        let path = entry.unwrap().path();
        let mut bytes = Vec::new();
        let packed = std::fs::File::open(&path).unwrap();
        flate2::read::GzDecoder::new(packed)
            .read_to_end(&mut bytes)
            .unwrap();
        home = home.file(
            &format!("{ACME}/{}", path.file_stem().unwrap().display()),
            bytes,
        );
    }
    home
}

#[test]
fn it_opens_whole_and_compares_with_a_new_collect_without_doubt() {
    let world = World::start(small_world());
    let home = unfinished(&world);
    let listed = run(&home, &["list"]);
    assert_includes(
        &listed["data"][0],
        json!({"assets": 1, "complete": false, "snapshots": 3, "problem": ""}),
    );
    warnings(&listed).omits("damaged");
    let collected = run(&home, &["collect", "acme", "--limit", "100"]);
    warnings(&collected).mentions("began again");
    let changes = &collected["summary"]["changes"];
    assert_includes(changes, json!({"new": 0, "gone": 0, "changed": 0}));
    Text::of(changes).omits("maybe_");
    assert_eq!(snapshots(&home), [1, 2, 3, 4]);
}

#[test]
fn damage_is_noticed_though_its_snapshots_have_no_checksum() {
    let damages: [fn(&mut Vec<u8>); 2] = [
        |bytes| bytes.truncate(bytes.len() - 4096),
        |bytes| bytes.iter_mut().rev().take(4096).for_each(|byte| *byte = 0),
    ];
    for damage in damages {
        let home = unfinished(&World::start(Vec::new()));
        edit(&home, "3.snapshot", damage);
        home.run(&["inventory", "findings", "acme"])
            .exits(1)
            .stderr
            .mentions("3.snapshot");
    }
}

#[test]
fn its_snapshots_have_the_derived_columns() {
    let home = unfinished(&World::start(Vec::new()));
    std::fs::remove_file(file(&home, "3.snapshot")).unwrap();
    let fields = "ip,software,check,severity,last_seen";
    let found = run(
        &home,
        &["query", "acme", r#"severity="high""#, "-f", fields],
    );
    assert_eq!(column(&found, "check"), ["remote-desktop", "database"]);
    warnings(&found).mentions("lacks banner");
}

#[test]
fn it_gains_its_history_on_first_use_before_anything_is_pruned() {
    let world = World::start(small_world());
    let home = unfinished(&world).file(CONFIG, "[plans.inventory]\nkeep_snapshots = 2");
    pass_time(&home, 400 * DAY);
    let oldest = run(&unfinished(&world), &["history", "acme"])["data"].clone();
    assert_eq!(
        oldest.as_array().unwrap().last().unwrap()["assets"],
        4,
        "{oldest}"
    );
    for _ in 0..3 {
        run(&home, &["collect", "acme", "--limit", "100"]);
    }
    assert_eq!(snapshots(&home), [5, 6]);
    let top = run(&home, &["findings", "acme", "--top", "2"]);
    assert!(
        column(&top, "first_seen")
            .iter()
            .all(|first| *first < day(-300)),
        "{top}"
    );
}
