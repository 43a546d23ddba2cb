//! A policy that cannot tell its columns beforehand: they come with its first page.

use super::*;
use crate::released_guests::released;

fn with_released_policy(home: Home) -> Home {
    home.file("old.wasm", released("7873d03", "policy"))
        .file(CONFIG, policy_config(json!({"path": "old.wasm"})))
}

#[test]
fn such_an_export_resumes_and_refuses_another_query_at_no_cost() {
    let fofa = Fofa::with_assets(5);
    let home = with_released_policy(Home::new(&fofa));
    for file in ["a.csv", "a.xlsx"] {
        export(&home, file, "--limit 2").exits(0);
        let before = fofa.count();
        let exit = export(&home, file, "--resume --fields ip").exits(2);
        exit.stderr.mentions("begun with another");
        assert_eq!(fofa.count(), before);
        export(&home, file, "--resume --limit 9").exits(0);
        assert_eq!(cells_in(&home, file), hosts(5));
    }
}

#[test]
fn a_checkpoint_without_columns_is_checked_against_the_next_page() {
    let home = with_released_policy(with_checkpoint_of_version_1(&Fofa::with_assets(5)));
    let other = "--fields ip,domain --dedupe domain --resume --limit 9";
    export(&home, "a.csv", other)
        .exits(1)
        .stderr
        .mentions("begun with another");
    let same = "--fields host,domain --dedupe domain --resume --limit 9";
    export(&home, "a.csv", same).exits(0);
    assert_eq!(cells_in(&home, "a.csv"), ["h0.example.com", "example.com"]);
}
