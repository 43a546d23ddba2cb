//! The built-in plan `assembly`.

use crate::support::*;

struct Board {
    server: Server,
    _fofa: Fofa,
}

impl Board {
    fn new() -> Self {
        let fofa = Fofa::with_assets(0);
        let server = Home::new(&fofa).file(CONFIG, "[plans.assembly]").serve();
        Self {
            server,
            _fofa: fofa,
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Outcome {
        let call = json!({"plan": "assembly", "method": method, "params": params});
        self.server.call("call_plan", call)
    }

    #[track_caller]
    fn data(&mut self, method: &str, params: Value) -> Value {
        self.call(method, params).ok()["data"].take()
    }

    #[track_caller]
    fn post(&mut self, method: &str, name: &str, keywords: &str) -> Value {
        self.data(method, json!({"name": name, "keywords": keywords}))["id"].take()
    }

    /// An assembly of a new demand and a new supply.
    fn pair(&mut self, keyword: &str) -> Value {
        self.post("createSupply", "a team", keyword);
        let demand = self.post("createDemand", "a review", keyword);
        self.data("createAssembly", json!({"demand_id": demand}))
    }
}

#[test]
fn a_demand_gets_the_best_supply_and_the_reason() {
    let mut board = Board::new();
    let best = board.post("createSupply", "network team", "TLS, 取证, web");
    // More than one page of the store, all newer than the best.
    for _ in 0..200 {
        board.post("createSupply", "name team", "dns");
    }
    let demand = board.post("createDemand", "review", r#"["tls", "dns", "取证"]"#);
    assert_includes(
        &board.data(
            "createAssembly",
            json!({"demand_id": demand, "supply_id": null}),
        ),
        json!({"demand_id": demand, "supply_id": best, "supply_name": "network team",
               "score": 0.67, "matched": ["tls", "取证"], "missing": ["dns"]}),
    );
}

#[test]
fn a_supply_that_shares_no_keyword_is_paired_only_when_named() {
    let mut board = Board::new();
    let supply = board.post("createSupply", "web team", "web");
    let demand = board.post("createDemand", "review", "dns");
    board
        .call("createAssembly", json!({"demand_id": demand}))
        .fails("not_found")
        .mentions("dns")
        .mentions("supply_id");
    let named = board.data(
        "createAssembly",
        json!({"demand_id": demand, "supply_id": supply}),
    );
    assert_includes(&named, json!({"score": 0.0, "missing": ["dns"]}));
}

#[test]
fn a_plan_keeps_its_steps_in_order() {
    let mut board = Board::new();
    let (dns, tls) = (board.pair("dns"), board.pair("tls"));
    let plan = board.data(
        "createPlan",
        json!({"name": "季度审计", "steps": [tls["id"], dns["id"]]}),
    );
    board.data("createPlan", json!({"name": "other", "steps": [tls["id"]]}));
    assert_includes(
        &board.data("getPlan", json!({"id": plan["id"]})),
        json!({"name": "季度审计", "steps": [tls, dns]}),
    );
    for query in [&json!("审计"), &dns["id"]] {
        let found = board.data("queryPlans", json!({"query": query}));
        assert_eq!(found["plans"].as_array().unwrap().len(), 1);
        assert_includes(
            &found["plans"][0],
            json!({"id": plan["id"], "step_count": 2}),
        );
    }
}

#[test]
fn an_assembly_comes_with_its_demand_supply_and_stories() {
    let mut board = Board::new();
    let (dns, tls) = (board.pair("dns"), board.pair("tls"));
    let story = json!({"story": "I want no dangling names", "demand_ids": dns["demand_id"]});
    let story = board.data("createStory", story);
    assert_includes(
        &board.data("getAssembly", json!({"id": dns["id"]})),
        json!({"demand": {"name": "a review"}, "supply": {"keywords": ["dns"]}, "stories": [story]}),
    );
    assert_eq!(
        board.data("getAssembly", json!({"id": tls["id"]}))["stories"],
        json!([])
    );
}

#[test]
fn assemblies_are_queried_by_words_and_in_pages() {
    let mut board = Board::new();
    let (dns, tls) = (board.pair("dns"), board.pair("tls"));
    for (params, assemblies, has_more) in [
        (json!({}), json!([tls, dns]), false),
        (json!({"limit": 1}), json!([tls]), true),
        (json!({"limit": 1, "offset": "1"}), json!([dns]), false),
        (json!({"query": "DNS review"}), json!([dns]), false),
        (json!({"query": tls["supply_id"]}), json!([tls]), false),
        (json!({"query": "mail"}), json!([]), false),
    ] {
        assert_eq!(
            board.data("queryAssemblies", params),
            json!({"assemblies": assemblies, "has_more": has_more})
        );
    }
}

#[test]
fn a_reference_must_name_a_record_of_the_right_kind() {
    let mut board = Board::new();
    let pair = board.pair("dns");
    let (assembly, demand, supply) = (&pair["id"], &pair["demand_id"], &pair["supply_id"]);
    for (method, params, kind) in [
        ("createAssembly", json!({"demand_id": supply}), "demand"),
        (
            "createAssembly",
            json!({"demand_id": demand, "supply_id": demand}),
            "supply",
        ),
        (
            "createPlan",
            json!({"name": "p", "steps": [assembly, demand]}),
            "assembly",
        ),
        (
            "createStory",
            json!({"story": "s", "demand_ids": [demand, "none"]}),
            "demand",
        ),
        ("getAssembly", json!({"id": demand}), "assembly"),
        ("getPlan", json!({"id": assembly}), "plan"),
    ] {
        board
            .call(method, params)
            .fails("not_found")
            .mentions(&format!("no {kind}"));
    }
    assert_eq!(board.data("queryPlans", json!({}))["plans"], json!([]));
}

#[test]
fn an_unknown_setting_is_refused_by_name() {
    let fofa = Fofa::with_assets(0);
    let home = Home::new(&fofa).file(CONFIG, "[plans.assembly.settings]\ncolour = 1");
    let exit = home.run(&["call", "assembly", "queryPlans"]);
    Text(exit.stdout.0 + &exit.stderr.0).mentions("unknown setting `colour`");
}
