//! `--force` keeps the earlier export until there is something to replace it.

use super::*;

const FILES: [&str; 3] = ["a.csv", "a.jsonl", "a.xlsx"];

#[test]
fn a_refused_first_page_leaves_the_earlier_file() {
    for file in FILES {
        let home = Home::new(&fofa_failing_at(3, 1, Reply::no_points()));
        export(&home, file, "").exits(0);
        export(&home, file, "--force").exits(1);
        assert_eq!(cells_in(&home, file), hosts(3));
        assert_eq!(listing(&home, "cwd"), [file]);
    }
}

#[test]
fn a_refused_first_page_leaves_the_earlier_export_to_be_resumed() {
    for file in FILES {
        let home = Home::new(&fofa_failing_at(25, 1, Reply::no_points()));
        export(&home, file, "--page-size 10 --limit 10 --dedupe host").exits(0);
        export(&home, file, "--force --fields ip").exits(1);
        export(&home, file, "--resume --limit 100 --dedupe host").exits(0);
        assert_eq!(cells_in(&home, file), hosts(25));
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_before_the_first_page_leaves_the_earlier_file() {
    let fofa = fofa_failing_at(3, 0, Reply::silence());
    let home = Home::new(&fofa).file("cwd/a.csv", "host\nmine\n");
    let mut process = home.spawn(&command("a.csv", "--force"));
    fofa.wait_for_requests(2);
    // A kill would leave what is there now.
    assert_eq!(cells_in(&home, "a.csv"), ["mine"]);
    process.interrupt();
    process.finish().exits(130);
    assert_eq!(cells_in(&home, "a.csv"), ["mine"]);
    assert_eq!(listing(&home, "cwd"), ["a.csv"]);
}

#[test]
fn the_first_page_replaces_the_earlier_export_and_its_resume_state() {
    for file in FILES {
        let home = Home::new(&Fofa::with_assets(25));
        export(&home, file, "--page-size 10 --limit 20 --dedupe host").exits(0);
        export(&home, file, "--force --page-size 5 --limit 5 --dedupe host").exits(0);
        assert_eq!(cells_in(&home, file), hosts(5));
        export(&home, file, "--resume --limit 100 --dedupe host").exits(0);
        assert_eq!(cells_in(&home, file), hosts(25));
        assert_eq!(listing(&home, "cwd"), [file]);
    }
}

#[test]
#[cfg(unix)]
fn the_new_file_is_as_private_as_the_earlier_one() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new(&Fofa::with_assets(3)).file("cwd/a.csv", "");
    let path = home.path("cwd/a.csv");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    export(&home, "a.csv", "--force").exits(0);
    let mode = fs::metadata(path).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}
