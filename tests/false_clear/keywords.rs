//! Addresses, names and quoted queries that FOFA would take for keywords.

use super::*;

#[test]
fn a_target_with_no_key_is_told_its_condition_and_not_to_confirm() {
    let fofa = Fofa::with_assets(1);
    let mut server = home(&fofa).serve();
    for (query, meant) in [
        ("192.0.2.1", r#"ip="192.0.2.1""#),
        ("192.0.2.0/24", r#"ip="192.0.2.0/24""#),
        ("2001:db8::1", r#"ip="2001:db8::1""#),
        ("192.0.2.1:8080", r#"ip="192.0.2.1" && port="8080""#),
        ("192.0.2.1 192.0.2.2", r#"ip="192.0.2.1" || ip="192.0.2.2""#),
        ("AS64500", r#"asn="64500""#),
        ("example.com", r#"domain="example.com""#),
        ("vpn.example.com", r#"host="vpn.example.com""#),
        ("https://example.com/login", r#"host="example.com""#),
    ] {
        let before = fofa.count();
        let refusal = server
            .search(json!({"query": query}))
            .fails("policy_denied");
        refusal.mentions(meant).omits("confirm");
        assert_eq!(fofa.count(), before);
        warnings_for(&mut server, query).mentions(meant);
        assert_eq!(fofa.last().query(), query);
    }
    let stats = server
        .call("fofa_stats", json!({"query": "192.0.2.1"}))
        .ok();
    warnings(&stats).mentions(r#"ip="192.0.2.1""#);
    assert_no_warnings(
        &mut server,
        &[
            "nginx",
            "index.php",
            "vue.js",
            "1.24.0",
            "welcome to example.com",
            r#""192.0.2.1""#,
        ],
    );
}

#[test]
fn a_list_of_bare_addresses_is_not_offered_confirm() {
    let fofa = Fofa::with_assets(1);
    let home = home(&fofa).file("cwd/list", "192.0.2.1\n192.0.2.2\n");
    let exit = home
        .run(&["export", "--queries", "list", "-o", "a.csv"])
        .exits(1);
    exit.stderr.mentions(r#"ip="192.0.2.1""#).omits("confirm");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_query_that_cmd_left_in_single_quotes_gets_a_hint_about_quoting() {
    let fofa = Fofa::with_assets(1);
    let home = home(&fofa);
    let exit = home.run(&["search", "'domain=example.org'"]).exits(1);
    exit.stderr
        .mentions("cmd.exe")
        .mentions(r#"domain="example.org""#)
        .omits("confirm");
    // cmd.exe ends the command at `&&`, and so cuts off the closing quote.
    let exit = home.run(&["search", "'domain=example.org"]).exits(1);
    exit.stderr.mentions("cmd.exe");
    assert_eq!(fofa.count(), 0);
}
