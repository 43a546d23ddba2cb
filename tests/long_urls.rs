//! Queries and scopes that no URL can carry. Trying again would never help.

use regex::Regex;

use crate::policy_settings::home_with;
use crate::support::*;

fn roomy(fofa: &Fofa) -> Home {
    Home::new(fofa).env("FOFA_MAX_QUERY_LENGTH", 100_000)
}

fn title(text: String) -> Value {
    json!({"query": format!("title=\"{text}\"")})
}

fn with_scope(fofa: &Fofa, domains: usize, max_query_length: &str) -> Home {
    let domains: Value = (0..domains)
        .map(|n| format!("customer-{n}.example"))
        .collect();
    home_with(fofa, &format!("scope.domains = {domains}"))
        .env("FOFA_MAX_QUERY_LENGTH", max_query_length)
}

#[test]
fn a_scope_that_no_url_can_carry_stops_the_start_with_advice_that_works() {
    let fofa = Fofa::with_assets(1);
    let advice = Regex::new(r"first (\d+) entries.*FOFA_MAX_QUERY_LENGTH=(\d+)").unwrap();
    for max_query_length in ["100000", "4096"] {
        let refusal = with_scope(&fofa, 2000, max_query_length)
            .run(&[])
            .exits(2)
            .stderr;
        let (_, [domains, length]) = advice.captures(&refusal.0).expect(&refusal.0).extract();
        let mut server = with_scope(&fofa, domains.parse().unwrap(), length).serve();
        server.search(title("a".repeat(4000))).ok();
        let too_long = server.search(title("a".repeat(5000)));
        too_long
            .fails("policy_denied")
            .mentions("scope added")
            .omits("raise");
    }
}

#[test]
fn a_query_that_no_url_can_carry_is_refused_for_good() {
    let fofa = Fofa::with_assets(1);
    let mut server = roomy(&fofa).serve();
    // The last is short, but its base64 is full of `/`, which takes three bytes in a URL.
    for text in ["a".repeat(60_000), "例".repeat(20_000), "?".repeat(40_000)] {
        server
            .search(title(text))
            .fails("policy_denied")
            .mentions("URL")
            .mentions("split");
    }
    assert_eq!(fofa.count(), 0);
    server.search(title("a".repeat(47_000))).ok();
}

#[test]
fn a_url_that_is_too_long_for_the_far_side_is_named_as_the_cause() {
    for status in [414, 431] {
        let fofa = Fofa::always(Reply::raw("<html>").status(status));
        let outcome = roomy(&fofa).serve().search(json!({}));
        outcome.fails("invalid_query").mentions("too long");
        assert_eq!(fofa.count(), 1);
    }
}
