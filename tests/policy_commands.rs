//! `fofa-mcp policy show` and `fofa-mcp policy check`. Neither needs a key.

use crate::support::*;

fn home() -> Home {
    Home::new(&Fofa::with_assets(0)).unset("FOFA_KEY")
}

#[test]
fn the_default_policy_imports_no_function() {
    let imports = |file| {
        home()
            .run(&["policy", "show", "--json", file])
            .exits(0)
            .stdout
            .json()["imports"]
            .take()
    };
    assert_eq!(imports(BUILT_IN_POLICY), json!([]));
    Text::of(&imports(HOSTILE_GUEST))
        .mentions("wasi:sockets/tcp")
        .mentions("wasi:filesystem");
}

#[test]
fn show_prints_the_digest_imports_tools_and_limits_in_force() {
    let shown = home()
        .env("FOFA_MAX_PAGE_SIZE", 777)
        .run(&["policy", "show"])
        .exits(0)
        .stdout;
    for fact in [
        &digest_of(BUILT_IN_POLICY),
        "imports",
        "fofa_search_next",
        "777",
        "268435456",
    ] {
        shown.mentions(fact);
    }
    let configured = home().hostile(json!({"tools": [{"name": "ours"}]}));
    let report = configured
        .run(&["policy", "show", "--json"])
        .exits(0)
        .stdout
        .json();
    assert_eq!(report["sha256"], digest_of(HOSTILE_GUEST));
    assert_eq!(report["tools"][0]["name"], "ours");
}

#[test]
fn show_gives_the_digest_of_a_file_that_is_not_pinned_yet() {
    let home = home().file(
        CONFIG,
        policy_config(json!({"sha256": digest_of(BUILT_IN_POLICY)})),
    );
    let exit = home.run(&["policy", "show", HOSTILE_GUEST]).exits(0);
    exit.stdout.mentions(&digest_of(HOSTILE_GUEST));
}

#[test]
fn both_name_what_is_wrong_with_a_file_that_does_not_load() {
    let home = home().file("cwd/p.wasm", "text");
    let cause = "not a WebAssembly component";
    home.run(&["policy", "show", "p.wasm"])
        .exits(2)
        .stderr
        .mentions(cause);
    home.run(&["policy", "check", "p.wasm"])
        .exits(1)
        .stdout
        .mentions(cause);
}

#[test]
fn check_passes_the_default_policy_and_never_asks_the_configured_fofa() {
    let fofa = Fofa::with_assets(3);
    let exit = Home::new(&fofa)
        .run(&["policy", "check", BUILT_IN_POLICY])
        .exits(0);
    exit.stdout.mentions("0 problem").omits("refused");
    for (tool, _) in fofa_calls() {
        exit.stdout.mentions(tool);
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn check_reports_each_kind_of_problem() {
    for (script, problem) in [
        (json!({"trick": "trap"}), "trapped"),
        (json!({"trick": "search", "then": "trap"}), "trapped"),
        (
            json!({"trick": "search", "size": 1_000_000}),
            "FOFA_MAX_PAGE_SIZE",
        ),
        (json!({"trick": "search", "query": "((("}), "1 problem"),
        (json!({"details": {"budget": 0}}), "budget"),
        (json!({"data": [{"unlisted": 1}]}), "unlisted"),
    ] {
        let home = home().hostile(json!({"defaults": script}));
        home.run(&["policy", "check", HOSTILE_GUEST])
            .exits(1)
            .stdout
            .mentions(problem);
    }
}

#[test]
fn check_shows_a_refusal_without_counting_it_as_a_problem() {
    let schema = json!({"type": "object"});
    let script = json!({"trick": "refuse", "message": "Out of scope."});
    let home = home().hostile(json!({"defaults": script, "tools": [{"schema": schema}]}));
    home.run(&["policy", "check", HOSTILE_GUEST])
        .exits(0)
        .stdout
        .mentions("Out of scope.");
}

#[test]
fn check_uses_the_config_file_that_the_env_file_names() {
    let config = hostile_config(json!({"tools": [{"name": "from_elsewhere"}]}));
    let home = home().file("other.toml", config);
    let setting = format!("FOFA_CONFIG='{}'", home.path("other.toml").display());
    let home = home.file(".env", setting);
    let exit = home.run(&["policy", "check", HOSTILE_GUEST]).exits(0);
    exit.stdout.mentions("from_elsewhere");
}
