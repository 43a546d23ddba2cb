//! Finding and reading the `.env` file.

use crate::support::*;

fn keyless(fofa: &Fofa) -> Home {
    Home::new(fofa).unset("FOFA_KEY")
}

fn naming(key: &str) -> String {
    format!("FOFA_KEY={key}\n")
}

#[track_caller]
fn assert_uses(home: &Home, fofa: &Fofa, key: &str) {
    home.serve().search(json!({})).ok();
    assert_eq!(fofa.last().param("key"), key);
}

#[test]
fn no_key_stops_the_start_naming_the_file_and_none_of_its_contents() {
    let fofa = Fofa::with_assets(1);
    for home in [
        keyless(&fofa),
        keyless(&fofa).file(".env", "FOFA_KEY=\nOTHER=hunter2\n"),
    ] {
        let exit = home.run(&[]).exits(2);
        exit.stderr.mentions(home.path(".env").to_str().unwrap());
        exit.stderr.mentions("FOFA_KEY").omits("hunter2");
        assert_eq!(exit.stdout.0, "");
    }
}

#[test]
fn the_file_is_the_homes_and_never_the_working_directorys() {
    let fofa = Fofa::with_assets(1);
    let home = keyless(&fofa).file("cwd/.env", naming(BACKUP_KEY));
    home.run(&[]).exits(2);
    assert_uses(&home.file(".env", naming(KEY)), &fofa, KEY);
}

#[test]
fn another_file_can_be_named_absolutely_or_from_the_home() {
    let fofa = Fofa::with_assets(1);
    let home = keyless(&fofa)
        .file(".env", naming(KEY))
        .file("conf/work.env", naming(BACKUP_KEY))
        .file("cwd/conf/work.env", naming(BACKUP2_KEY))
        .env("FOFA_ENV_FILE", "conf/work.env");
    assert_uses(&home, &fofa, BACKUP_KEY);
    let absolute = home.path("cwd/conf/work.env");
    assert_uses(
        &home.env("FOFA_ENV_FILE", absolute.display()),
        &fofa,
        BACKUP2_KEY,
    );
}

#[test]
fn a_named_file_that_is_missing_is_not_replaced_by_the_default() {
    let fofa = Fofa::with_assets(1);
    let home = keyless(&fofa)
        .file(".env", naming(KEY))
        .env("FOFA_ENV_FILE", "gone.env");
    home.run(&[]).exits(2).stderr.mentions("gone.env");
}

#[test]
fn the_environment_wins_over_the_file_setting_by_setting() {
    let fofa = Fofa::with_assets(1);
    let home = Home::new(&fofa).file(".env", naming(BACKUP_KEY) + "FOFA_DEFAULT_PAGE_SIZE=7\n");
    assert_uses(&home, &fofa, KEY);
    assert_eq!(fofa.each("size"), ["7"]);
}

#[test]
fn a_file_works_however_windows_saved_it() {
    let fofa = Fofa::with_assets(1);
    let crlf = format!("FOFA_KEY={KEY}\r\n# 每页条数\r\n\r\nFOFA_DEFAULT_PAGE_SIZE=\"7\"\r\n");
    let marked = format!("\u{feff}{crlf}");
    for bytes in [
        crlf.into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
    ] {
        assert_uses(&keyless(&fofa).file(".env", bytes), &fofa, KEY);
    }
    assert_eq!(fofa.each("size"), ["7"; 4]);
}

#[test]
fn a_broken_line_is_reported_and_never_quoted() {
    let fofa = Fofa::with_assets(1);
    for line in [format!("FOFA_KEY=\"{KEY}"), format!("FOFA_KEY {KEY}")] {
        keyless(&fofa)
            .file(".env", line)
            .run(&[])
            .exits(2)
            .stderr
            .mentions(".env");
    }
}

#[test]
fn lines_may_end_in_a_lone_carriage_return() {
    let home = Home::new(&Fofa::with_assets(3)).unset("FOFA_KEY");
    let file = format!("# The key\rFOFA_KEY={KEY}\rFOFA_MAX_PAGE_SIZE=150\r");
    assert_eq!(
        home.file(".env", file).serve().health()["limits"]["max_page_size"],
        150
    );
}
