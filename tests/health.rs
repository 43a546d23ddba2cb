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
