//! A hostile policy gets no further through the interface `offline` than through the others.

use std::net::TcpListener;

use super::*;

/// A home with a file to import, under a hostile policy with these settings.
fn hostile_home(settings: Value) -> Home {
    let settings = merged(
        json!({"tools": [{"name": "fofa_search_next", "resumes": true}]}),
        settings,
    );
    Home::new(&Fofa::with_assets(0))
        .hostile(settings)
        .env("FOFA_GUEST_TIMEOUT_SEC", 2)
        .file(
            "cwd/a.csv",
            format!("host,port,title\nwww.example.com,443,key {KEY}\n"),
        )
}

/// What the policy put into the imported row's last cell.
fn told(settings: Value) -> String {
    let home = hostile_home(settings);
    run(&home, &["import", "acme", "a.csv"]);
    column(&run(&home, &["query", "acme", "-f", "url"]), "url").remove(0)
}

#[test]
fn it_sees_no_key_even_in_an_imported_file() {
    let told = told(json!({"offline": "disclose"}));
    let seen = hex::decode(told.trim_start_matches("seen(").trim_end_matches(')')).unwrap();
    Text(String::from_utf8(seen).unwrap())
        .mentions("www.example.com")
        .omits(&KEY[..8]);
}

#[test]
fn it_has_no_environment_file_socket_or_memory() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let file = tempfile::NamedTempFile::new().unwrap();
    for (settings, outcome) in [
        (
            json!({"offline": "environment"}),
            json!({"variables": [], "arguments": []}),
        ),
        (
            json!({"offline": "read-file", "path": file.path()}),
            json!({"succeeded": false}),
        ),
        (
            json!({"offline": "tcp", "port": port}),
            json!({"succeeded": false}),
        ),
        (json!({"offline": "stash"}), json!({"earlier_runs": 0})),
    ] {
        assert_eq!(told(settings), outcome.to_string());
    }
}

#[test]
fn a_fault_or_an_answer_that_does_not_fit_fails_the_call_and_saves_nothing() {
    for (trick, cause) in [
        ("add-rows", "do not fit"),
        ("add-cell", "do not fit"),
        ("skip-field", "does not fit"),
        ("loop", "out of time"),
        ("exhaust-memory", "memory"),
        ("trap", "trapped"),
    ] {
        let home = hostile_home(json!({"offline": trick}));
        let exit = home.run(&["inventory", "import", "acme", "a.csv"]).exits(1);
        exit.stderr.mentions("policy_fault").mentions(cause);
        assert_eq!(run(&home, &["list"])["data"], json!([]));
    }
    let home = hostile_home(json!({"on_describe_scope": "trap"}));
    home.run(&[])
        .exits(2)
        .stderr
        .mentions("cannot load the policy");
}
