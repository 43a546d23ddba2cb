//! A provider's instructions reach only the callers to whom its tools are listed.

use crate::released_guests::released;
use crate::support::*;

#[test]
fn a_plan_without_listed_tools_gives_no_instructions() {
    let without_inventories = released("d4fe627", "policy");
    for (config, is_given) in [
        ("", true),
        ("[plans.inventory]\nexpose = false", false),
        ("[plans.inventory]\nenabled = false", false),
        ("[topics.default]\nallow = ['fofa']", false),
        ("[policy]\npath = 'old.wasm'", false),
    ] {
        let home = Home::new(&Fofa::with_assets(0))
            .file("old.wasm", &without_inventories)
            .file(CONFIG, config);
        let greeting = home.serve_without_handshake().initialize("2025-06-18");
        let has_them = greeting.to_string().contains("inventory_collect with");
        assert_eq!(has_them, is_given, "{config}");
    }
}
