//! The query parser: it never panics, its two entry points agree, and printing keeps the tree.

#![no_main]

use fofa_dsl::{diagnose, parse};

libfuzzer_sys::fuzz_target!(|query: &str| {
    let diagnosis = diagnose(query);
    for mistake in &diagnosis.mistakes {
        assert!(!mistake.render(query).is_empty());
    }
    let parsed = parse(query);
    assert_eq!(parsed.is_ok(), diagnosis.mistakes.is_empty());
    if let Ok(tree) = parsed {
        let printed = tree.to_string();
        let again =
            parse(&printed).unwrap_or_else(|mistake| panic!("{}", mistake.render(&printed)));
        // The trees themselves differ in their spans.
        assert_eq!(again.to_string(), printed);
        assert_eq!(again.nodes().count(), tree.nodes().count());
    }
});
