//! `fofa-mcp login`, with the key piped in. `scripts/manual.py` types it on a terminal.

use std::fs;

use crate::support::*;

fn keyless(fofa: &Fofa) -> Home {
    Home::new(fofa).unset("FOFA_KEY")
}

fn saved(home: &Home) -> String {
    fs::read_to_string(home.path(".env")).unwrap()
}

#[test]
fn it_checks_the_key_at_no_cost_and_saves_it_for_its_owner_alone() {
    let fofa = Fofa::with_assets(1);
    let home = keyless(&fofa).env("FOFA_ENV_FILE", "new folder/.env");
    home.run_with_input(&["login"], format!(" {KEY}\r\n"))
        .exits(0)
        .stdout
        .mentions("Professional");
    assert_eq!((fofa.count(), fofa.last().path.as_str()), (1, "/info/my"));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let file = home.path("new folder/.env").metadata().unwrap();
        assert_eq!(file.permissions().mode() & 0o777, 0o600);
    }
    home.run(&["search", QUERY]).exits(0);
    assert_eq!(fofa.each("key"), [KEY, KEY]);
}

#[test]
fn it_keeps_the_other_lines_however_the_file_was_saved() {
    let fofa = Fofa::with_assets(1);
    let old = format!(
        "# 示例\r\nexport FOFA_KEY = short\r\nFOFA_KEY_BACKUP={BACKUP_KEY}\r\n#FOFA_KEY=\r\nFOFA_KEY=\r\nOTHER=1"
    );
    let new = format!(
        "# 示例\r\nFOFA_KEY={KEY}\r\nFOFA_KEY_BACKUP={BACKUP_KEY}\r\n#FOFA_KEY=\r\nOTHER=1\r\n"
    );
    let marked = format!("\u{feff}{old}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [old.into_bytes(), marked.into_bytes(), utf16] {
        let home = keyless(&fofa).file(".env", bytes);
        home.run_with_input(&["login"], KEY).exits(0);
        assert_eq!(saved(&home), new);
    }
}

#[test]
fn a_key_that_is_refused_or_cannot_be_checked_is_not_saved() {
    let old = format!("FOFA_KEY_BACKUP={BACKUP_KEY}\n");
    for (reply, verdict) in [
        (Reply::bad_key(), "refused"),
        (Reply::server_fault(), "could not be checked"),
    ] {
        let fofa = Fofa::always(reply);
        let home = keyless(&fofa).file(".env", &old);
        home.run_with_input(&["login"], KEY)
            .exits(1)
            .stderr
            .mentions(verdict);
        assert_eq!(saved(&home), old);
        assert!(fofa.each("key").iter().all(|key| key == KEY));
    }
}

#[test]
fn a_mistake_in_the_config_does_not_stop_it() {
    let home = keyless(&Fofa::with_assets(1)).file("fofa-mcp.toml", "[polcy");
    home.run_with_input(&["login"], KEY).exits(0);
    assert_eq!(saved(&home), format!("FOFA_KEY={KEY}\n"));
}

#[test]
fn what_is_no_key_is_not_sent() {
    let fofa = Fofa::with_assets(1);
    let home = keyless(&fofa);
    for (typed, cause) in [
        ("\n", "no key"),
        ("short", "too short"),
        ("two words here", "a space"),
    ] {
        home.run_with_input(&["login"], typed)
            .exits(2)
            .stderr
            .mentions(cause)
            .omits("two words");
    }
    assert_eq!((fofa.count(), home.path(".env").exists()), (0, false));
}

#[test]
fn the_operators_rules_do_not_bar_it_and_a_key_that_would_win_is_named() {
    let home = Home::new(&Fofa::with_assets(1)).file(CONFIG, "[topics.default]\nallow = []");
    home.run_with_input(&["login"], BACKUP_KEY)
        .exits(0)
        .stderr
        .mentions("another FOFA_KEY");
    assert_eq!(saved(&home), format!("FOFA_KEY={BACKUP_KEY}\n"));
}

#[test]
fn it_repairs_a_line_for_the_key_that_health_finds_broken() {
    let fofa = Fofa::with_assets(1);
    for broken in [
        "FOFA_KEY=<your key>",
        "set FOFA_KEY=12345678",
        "\"FOFA_KEY=12345678\" ",
        "FOFA_KEY=short",
    ] {
        let home = keyless(&fofa).file(".env", format!("A=1\n{broken}\n"));
        home.run(&["health"])
            .exits(2)
            .stdout
            .mentions("PROBLEM")
            .mentions("fofa-mcp login");
        home.run_with_input(&["login"], KEY).exits(0);
        assert_eq!(saved(&home), format!("A=1\nFOFA_KEY={KEY}\n"));
    }
}
