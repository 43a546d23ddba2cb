//! Seeded properties of the parser and the printer.

use fofa_dsl::{Condition, Expr, Function, Operator, Span, diagnose, parse};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn without_spans(mut expr: Expr) -> Expr {
    fn clear(expr: &mut Expr) {
        match expr {
            Expr::Condition(condition) => {
                (condition.key_span, condition.value.span) = Default::default()
            }
            Expr::Keyword(value) => value.span = Span::default(),
            Expr::And(terms) | Expr::Or(terms) => terms.iter_mut().for_each(clear),
            Expr::Group(inner) => clear(inner),
            Expr::Call { span, argument, .. } => {
                *span = Span::default();
                clear(argument);
            }
        }
    }
    clear(&mut expr);
    expr
}

/// Text made of the language's own pieces, which gets further into the parser than random text.
fn pieces() -> impl Strategy<Value = String> {
    let pieces: Vec<_> =
        r#"a=;os;=;!=;*=;";';"x";\;\x15; ;&&;||;(;);ip_filter(;true;AND;:;,;1;-;示;“"#
            .split(';')
            .collect();
    prop::collection::vec(select(pieces), 0..9).prop_map(|pieces| pieces.concat())
}

fn trees() -> impl Strategy<Value = Expr> {
    let operators = vec![
        Operator::Contains,
        Operator::Equals,
        Operator::Excludes,
        Operator::Wildcard,
    ];
    let leaf = ("[a-z][a-z_.]{0,6}", select(operators), pieces())
        .prop_map(|(key, operator, text)| Expr::Condition(Condition::new(&key, operator, &text)));
    leaf.prop_recursive(4, 24, 3, |term| {
        let terms = prop::collection::vec(term.clone(), 2..4);
        prop_oneof![
            terms
                .clone()
                .prop_map(|terms| Expr::Group(Box::new(Expr::And(terms)))),
            terms.prop_map(|terms| Expr::Group(Box::new(Expr::Or(terms)))),
            term.prop_map(|term| Expr::Call {
                function: Function::IpExclude,
                span: Span::default(),
                argument: Box::new(term)
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn printing_then_parsing_gives_the_same_tree(tree in trees()) {
        prop_assert_eq!(without_spans(parse(&tree.to_string())?), tree);
    }

    #[test]
    fn any_text_is_refused_in_place_or_survives_printing(
        query in prop_oneof![4 => pieces(), 1 => any::<String>()],
    ) {
        match parse(&query) {
            Ok(tree) => {
                prop_assert_eq!(without_spans(parse(&tree.to_string())?), without_spans(tree));
            }
            Err(mistake) => {
                prop_assert!(query.get(mistake.span.start..mistake.span.end).is_some());
                prop_assert_eq!(mistake.render(&query).lines().count(), 3);
            }
        }
    }

    #[test]
    fn a_diagnosis_holds_the_parsers_verdict(
        query in (pieces(), "[“”‘’＆（）＝\u{200b}a ]{0,3}", pieces()),
    ) {
        let query = [query.0, query.1, query.2].concat();
        let diagnosis = diagnose(&query);
        match parse(&query) {
            Ok(tree) => {
                prop_assert_eq!((diagnosis.tree, diagnosis.mistakes.len()), (Some(tree), 0));
            }
            Err(first) => prop_assert!(diagnosis.mistakes.contains(&first)),
        }
        for mistake in diagnosis.mistakes {
            prop_assert!(query.get(mistake.span.start..mistake.span.end).is_some());
        }
    }

    #[test]
    fn a_built_value_reads_back_as_its_text(text in pieces()) {
        let tree = parse(&Condition::new("body", Operator::Contains, &text).to_string())?;
        prop_assert_eq!(tree.conditions().map(|c| c.value.text()).collect::<Vec<_>>(), [text]);
    }
}
