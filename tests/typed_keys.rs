//! A key that is typed on the command line is not echoed. The harness searches both streams for it.

use crate::support::*;

const REMOVED: &str = "[key removed]";

/// Each of these fails, with a message that quotes the last argument.
const MISTAKES: [&[&str]; 9] = [
    &[],
    &["--topic"],
    &["--demo", "--topic"],
    &["--demo", "--policy"],
    &["search", QUERY, "--size"],
    &["audit", "--since"],
    &["icon-hash"],
    &["completions"],
    &["warden", "scan", "--fail-on"],
];

#[track_caller]
fn assert_not_echoed(home: &Home, typed: &str) {
    for mistake in MISTAKES {
        let exit = home.run(&[mistake, &[typed]].concat()).exits(2);
        exit.stderr.mentions(REMOVED);
    }
}

#[test]
fn a_configured_key_is_removed_from_every_error() {
    let home = Home::new(&Fofa::with_assets(0));
    assert_not_echoed(&home, &format!("key-{KEY}"));
    let home = home
        .unset("FOFA_KEY")
        .file(".env", format!("FOFA_KEY={KEY}"));
    assert_not_echoed(&home, &format!("key-{KEY}"));
}

#[test]
fn a_key_that_no_setting_holds_is_known_by_its_form() {
    let home = Home::new(&Fofa::with_assets(0));
    assert_not_echoed(&home, BACKUP_KEY);
    let joined = home.run(&[&format!("--topic={BACKUP_KEY}")]).exits(2);
    joined.stderr.mentions(REMOVED);
}

#[test]
fn a_command_that_needs_no_key_removes_it_though_the_env_file_has_a_bad_line() {
    let home = Home::new(&Fofa::with_assets(0)).unset("FOFA_KEY");
    let home = home.file(".env", format!("FOFA_KEY={KEY}\nnot a setting\n"));
    let snippet = home.run(&["client-config", "cursor", "--topic", KEY]);
    snippet.exits(0).stdout.mentions(REMOVED);
    home.run(&["--demo", "check", &format!("title=\"{KEY}\"")])
        .exits(1);
}
