//! The commands other than `search`, `export` and `policy`, and what all commands share.

use crate::support::*;

fn keyless() -> Home {
    Home::new(&Fofa::with_assets(0)).unset("FOFA_KEY")
}

#[test]
fn stats_draws_a_bar_in_proportion_to_each_count() {
    let home = Home::new(&Fofa::with_assets(3));
    let exit = home
        .run(&["stats", QUERY, "-f", "server", "-n", "5"])
        .exits(0);
    let bars = exit.stdout.0.lines().map(|line| line.matches('█').count());
    assert_eq!(Vec::from_iter(bars), [0, 30, 24, 18, 12, 6, 0]);
    exit.stderr.mentions("3 matches");
}

#[test]
fn host_and_account_print_a_table_or_json() {
    let home = Home::new(&Fofa::with_assets(3));
    for (args, fact) in [
        (&["host", "192.0.2.10"][..], "64500"),
        (&["account"], "Professional"),
    ] {
        home.run(args)
            .exits(0)
            .stdout
            .mentions(fact)
            .omits("{")
            .omits("alice")
            .omits("consumed_fpoint");
        let result = home.run(&[args, &["--json"]].concat()).exits(0).stdout;
        assert_eq!(result.mentions(fact).json()["ok"], true);
    }
}

#[test]
fn columns_line_up_with_chinese_text_and_have_no_colour() {
    let fofa = Fofa::always(Reply::rows(json!([["示例系统", "81"], ["login", "82"]])));
    let exit = Home::new(&fofa)
        .run(&["search", QUERY, "-f", "title,port"])
        .exits(0);
    assert_eq!(
        exit.stdout.0,
        "title     port\n示例系统  81\nlogin     82\n"
    );
}

#[test]
fn a_query_comes_from_stdin_as_any_shell_pipes_it() {
    let query = r#"title="示例""#;
    let marked = format!("\u{feff}{query}\r\n");
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (args, input) in [
        (&["search"][..], query.as_bytes()),
        (&["stats", "-"], marked.as_bytes()),
        (&["export", "-o", "-"], &wide),
    ] {
        let fofa = Fofa::with_assets(1);
        Home::new(&fofa).run_with_input(args, input).exits(0);
        assert_eq!(fofa.last().query(), query);
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    for args in [
        &["search", QUERY][..],
        &["stats", QUERY, "--json"],
        &["export", QUERY, "-o", "-"],
        &["export", QUERY, "-o", "-", "--format", "jsonl"],
        &["completions", "bash"],
    ] {
        let fofa = Fofa::with_assets(9000);
        let home = Home::new(&fofa);
        let (_, writer) = std::io::pipe().unwrap();
        let output = home.command(args).stdout(writer).output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{args:?}: {output:?}"
        );
        assert!(fofa.count() <= 2, "{args:?} went on fetching");
    }
}

#[test]
fn check_needs_no_key_and_exits_with_1_for_a_mistake() {
    let home = keyless();
    let good = home
        .run(&["check", r#"after="2026-01-01" && port=22"#, "-f", "ip,body"])
        .exits(0);
    good.stdout
        .mentions(r#"sent as: after="2026-01-01" && port=22"#)
        .mentions("risk:")
        .mentions("Personal")
        .mentions("Business");
    let bad = home.run(&["check", r#"titel="a" AND port=22"#]).exits(1);
    bad.stdout
        .mentions("`title`")
        .mentions("&&")
        .mentions("^^^^^")
        .omits("sent as");
    home.run(&["check", "app="])
        .exits(1)
        .stderr
        .mentions("shell");
    let result = home
        .run(&["check", "app=", "--json"])
        .exits(1)
        .stdout
        .json();
    assert_eq!(result["data"]["valid"], false);
}

/// The hashes are Python's `mmh3.hash(base64.encodebytes(icon))`.
#[test]
fn an_icons_hash_is_that_of_the_usual_recipe() {
    let png = |length| {
        let bytes = b"\x89PNG\r\n\x1a\n"
            .iter()
            .copied()
            .chain((0..=255).cycle());
        Vec::from_iter(bytes.take(length))
    };
    for (icon, hash) in [
        (png(8), 651_593_099),
        // These fill base64's last line, where recipes differ.
        (png(55), 2_098_167_467),
        (png(56), 1_724_342_561),
        (png(57), -1_873_994_971),
        (png(114), -1_344_019_016),
        (png(58), -8_650_698),
        (png(1000), 2_104_708_749),
        (b"\0\0\x01\0\x01\0\x10\x10".into(), 1_661_453_573),
        (
            "<?xml version=\"1.0\"?>\n<!-- <b>logo</b> -->\n<svg/>".into(),
            401_380_329,
        ),
    ] {
        let exit = keyless()
            .file("cwd/icon", icon)
            .run(&["icon-hash", "icon"])
            .exits(0);
        assert_eq!(exit.stdout.0, format!("icon_hash=\"{hash}\"\n"));
    }
}

#[test]
fn what_is_not_an_icon_is_refused() {
    for content in ["<!DOCTYPE html><html><svg/></html>", "Not Found", ""] {
        let home = keyless().file("cwd/favicon.ico", content);
        home.run(&["icon-hash", "favicon.ico"])
            .exits(2)
            .stderr
            .mentions("not an image");
    }
    let fofa = Fofa::with_assets(0);
    Home::new(&fofa)
        .run(&["icon-hash", &fofa.origin()])
        .exits(2)
        .stderr
        .mentions("cannot read");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn client_config_names_this_executable_and_writes_nothing() {
    let home = Home::new(&Fofa::with_assets(0));
    for (client, key) in [
        ("claude-desktop", "mcpServers"),
        ("claude-code", "mcpServers"),
        ("cursor", "mcpServers"),
        ("vscode", "servers"),
        ("codex", "mcp_servers"),
    ] {
        let snippet = home
            .run(&["client-config", client, "--demo"])
            .exits(0)
            .stdout;
        let config = match client {
            "codex" => toml::from_str(&snippet.0).unwrap(),
            _ => snippet.json(),
        };
        let server = &config[key]["fofa"];
        let real = |path: &str| std::fs::canonicalize(path).unwrap();
        assert_eq!(
            real(server["command"].as_str().unwrap()),
            real(env!("CARGO_BIN_EXE_fofa-mcp"))
        );
        assert_eq!(server["args"], json!(["--demo"]));
        assert_eq!(
            home.path(""),
            std::path::Path::new(server["env"]["FOFA_HOME"].as_str().unwrap())
        );
    }
    assert_eq!(home.path("").read_dir().unwrap().count(), 1);
    home.run(&["client-config", "other"])
        .exits(2)
        .stderr
        .mentions("cursor");
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        keyless()
            .run(&["completions", shell])
            .exits(0)
            .stdout
            .mentions("icon-hash")
            .mentions("max-fpoints");
    }
}
