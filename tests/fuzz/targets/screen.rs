//! The screening: it never panics, secrets are whole characters in order, and nothing hidden is
//! left in what is passed on.

#![no_main]

use fofa_screen::{Prefilter, hidden, injection, poison, secrets};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let found = secrets::find(text);
    assert!(found.iter().all(|secret| {
        text.get(secret.range.clone())
            .is_some_and(|s| !s.is_empty())
    }));
    assert!(found.is_sorted_by(|a, b| a.range.end <= b.range.start));

    let escaped = hidden::escape(&secrets::redact(text, &found)).into_owned();
    assert_eq!(
        hidden::find(&escaped).next(),
        None,
        "escaped as {escaped:?}"
    );

    let needed = Prefilter::scan(text);
    assert!(needed.may_have_secrets() || found.is_empty());
    assert!(needed.may_have_hidden() || hidden::find(text).next().is_none());
    assert!(!injection::addresses_model(text) || needed.may_have_injection());

    let (name, description) = text.split_once('\n').unwrap_or(("tool", text));
    for finding in poison::screen(
        name,
        &[("name", name), ("description", description)],
        &[name].into(),
    ) {
        assert_eq!(
            hidden::find(&finding.detail).next(),
            None,
            "{:?}",
            finding.detail
        );
    }
});
