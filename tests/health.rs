//! `fofa_health`, the tool that never calls FOFA.

use crate::support::*;

#[test]
fn health_describes_the_server_without_asking_fofa() {
    let fofa = Fofa::with_assets(1);
    let home = Home::new(&fofa)
        .with_backup()
        .env("FOFA_EMAIL", "alice@example.com");
    let health = home
        .serve()
        .call("fofa_health", json!({"request_id": "h1"}))
        .ok();
    assert_includes(
        &health,
        json!({
            "request_id": "h1", "task_id": null, "version": env!("CARGO_PKG_VERSION"),
            "tool_schema_version": 1, "result_schema_version": 1, "config_schema_version": 1,
            "api_base": fofa.base(), "accounts_configured": 2,
            "budget": {"requests_used": 0, "max_requests": 100},
            "configuration": {"env_file": home.path(".env"), "env_file_exists": false,
                              "api_base_configured": true},
            "limits": {"default_page_size": 100, "max_page_size": 200, "max_cursor_pages": 20},
        }),
    );
    assert_includes(
        &health["accounts_state"][0],
        json!({"account": "primary", "email": "a***@example.com", "available": true,
               "last_error": null}),
    );
    Text::of(&health["service"]).mentions("fofa");
    Text::of(&health["accounts"])
        .mentions("primary")
        .mentions("backup");
    Text::of(&health).omits("alice");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn health_names_the_policy_that_is_running() {
    use sha2::{Digest, Sha256};

    let fofa = Fofa::with_assets(1);
    let policy = &Home::new(&fofa)
        .flags(&["--policy", HOSTILE_GUEST])
        .serve()
        .health()["policy"];
    let digest = hex::encode(Sha256::digest(std::fs::read(HOSTILE_GUEST).unwrap()));
    assert_includes(
        policy,
        json!({"name": "hostile", "version": "1.0.0", "sha256": digest}),
    );
    Text::of(&policy["source"]).mentions("hostile.wasm");
}

#[test]
fn the_command_is_a_checklist_and_its_json_is_the_tools() {
    let fofa = Fofa::with_assets(1);
    let home = Home::new(&fofa);
    let list = home.run(&["health"]).exits(0).stdout;
    list.mentions("primary key is set")
        .mentions("100 requests")
        .mentions("was not asked")
        .omits("PROBLEM");
    assert!(list.0.lines().count() <= 8, "{list:?}");
    let json = home.run(&["health", "--json"]).exits(0).stdout.json();
    assert_includes(
        &json,
        json!({"ok": true, "accounts_configured": 1, "budget": {"max_requests": 100}}),
    );
    assert_eq!(fofa.count(), 0);
}

#[cfg(unix)]
#[test]
fn each_problem_comes_with_its_fix() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new(&Fofa::with_assets(1))
        .unset("FOFA_KEY")
        .file(".env", "FOFA_MAX_PAGESIZE=5\n")
        .file(CONFIG, "[servers.files]\ncommand = 'absent'\n");
    std::fs::set_permissions(home.path(".env"), PermissionsExt::from_mode(0o644)).unwrap();
    let list = home.run(&["health"]).exits(0).stdout;
    let mut lines = list.0.lines();
    for (problem, fix) in [
        ("No FOFA key", "fofa-mcp login"),
        ("Other users can read", "chmod 600 '"),
        ("FOFA_MAX_PAGESIZE", ".env"),
        ("has no sandbox", "sandbox = false"),
        ("not pinned", "servers pin"),
    ] {
        Text(
            lines
                .find(|line| line.starts_with("PROBLEM"))
                .unwrap()
                .into(),
        )
        .mentions(problem);
        Text(lines.next().unwrap().into()).mentions(fix);
    }
}
