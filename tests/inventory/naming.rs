//! Whose names are whose: inventories', tools' and plans'.

use super::*;

const HOSTILE_PLAN: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/fixtures/guests/hostile-plan.wasm"
);

fn inventory_tools(home: &Home) -> Vec<String> {
    let names = home.serve().tool_names().into_iter();
    names.filter(|name| name.starts_with("inventory")).collect()
}

fn with_plans(plans: Value) -> Home {
    Home::new(&Fofa::with_assets(0))
        .file(CONFIG, toml::to_string(&json!({"plans": plans})).unwrap())
}

#[test]
fn a_name_never_becomes_a_path() {
    let world = World::start(small_world());
    let home = world.home();
    let mut names = ["../../escape", "/etc", "CON", "a/b", "客户 甲"];
    for name in names {
        run(&home, &["collect", name, "example.com"]);
    }
    names.sort();
    assert_eq!(column(&run(&home, &["list"]), "name"), names);
    for entry in std::fs::read_dir(home.path("data/inventories")).unwrap() {
        let path = entry.unwrap().path();
        assert!(
            path.file_stem()
                .unwrap()
                .to_str()
                .unwrap()
                .bytes()
                .all(|b| b.is_ascii_hexdigit())
        );
    }
    assert!(!home.path("escape").exists());
}

#[test]
fn the_plan_can_be_hidden_or_turned_off_and_needs_the_policys_search() {
    assert_eq!(
        inventory_tools(&with_plans(json!({"inventory": {}}))).len(),
        7
    );
    let hidden = with_plans(json!({"inventory": {"expose": false}}));
    assert!(inventory_tools(&hidden).is_empty());
    run(&hidden, &["list"]);
    let off = with_plans(json!({"inventory": {"enabled": false}}));
    off.run(&["inventory", "list"])
        .exits(1)
        .stderr
        .mentions("no plan named");
    assert!(inventory_tools(&Home::new(&Fofa::with_assets(0)).hostile(json!({}))).is_empty());
}

#[test]
fn a_released_plan_keeps_its_name_and_its_tools_names() {
    let taken = with_plans(json!({"inventory": {"path": HOSTILE_PLAN}}));
    assert!(inventory_tools(&taken).is_empty());
    taken
        .serve()
        .call("call_plan", json!({"plan": "inventory", "method": "read"}))
        .ok();

    let settings = json!({"methods": ["inventory_query", "other"]});
    let clashing =
        with_plans(json!({"own": {"path": HOSTILE_PLAN, "expose": true, "settings": settings}}));
    let mut server = clashing.serve();
    assert_eq!(
        server.call("inventory_query", json!({})).ok()["plan"],
        "own"
    );
    assert_eq!(
        server.call("inventory__inventory_query", json!({})).ok()["summary"]["total"],
        0
    );
}

#[test]
fn the_tools_that_are_listed_without_loading_the_guest_are_the_guests_own() {
    let component = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/host/components/inventory.wasm"
    );
    let mut loaded = with_plans(json!({"inventory": {"path": component}})).serve();
    assert_eq!(loaded.tools(), with_plans(json!({})).serve().tools());
    // A manifest from a file is screened, and would be warned of.
    loaded.finish().stderr.omits("WARN");
}

#[test]
fn no_client_can_import_or_remove() {
    let (_world, home) = collected(small_world());
    for method in ["inventory_remove", "inventory_import", "inventory_batches"] {
        let arguments = json!({"plan": "inventory", "method": method, "params": {"name": "acme"}});
        home.serve()
            .call("call_plan", arguments)
            .fails("unknown_tool");
    }
}
