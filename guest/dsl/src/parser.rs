//! Builds the tree from tokens. It loops over chains, and recurses only into brackets.

use crate::lexer::{Lexer, Token};
use crate::{Condition, Expr, Function, Mistake, MistakeKind as Kind, Operator, Span, excerpt};

/// How deep brackets may nest. The limit is far past any real query, and small for the stack of
/// whatever parses, walks, prints or drops the tree.
pub const MAX_DEPTH: usize = 64;

/// Parses `query`, or reports its first mistake.
pub fn parse(query: &str) -> Result<Expr, Mistake> {
    let mut lexer = Lexer::new(query);
    match chain(&mut lexer, 0)? {
        (expr, None) => Ok(expr),
        (_, Some(close)) => Err(Mistake::new(
            Kind::UnbalancedBracket,
            close,
            "Unmatched )",
            "Remove it, or add its (.",
        )),
    }
}

/// Reads terms up to a `)`, whose span it returns, or to the end of the query.
fn chain(lexer: &mut Lexer<'_>, depth: usize) -> Result<(Expr, Option<Span>), Mistake> {
    let (mut any, mut all) = (Vec::new(), Vec::new());
    loop {
        all.push(term(lexer, depth)?);
        let (joint, span) = lexer.joint()?;
        if matches!(joint, Token::And) {
            continue;
        }
        any.push(join(std::mem::take(&mut all), Expr::And));
        if !matches!(joint, Token::Or) {
            return Ok((
                join(any, Expr::Or),
                matches!(joint, Token::Close).then_some(span),
            ));
        }
    }
}

fn join(terms: Vec<Expr>, chain: fn(Vec<Expr>) -> Expr) -> Expr {
    <[Expr; 1]>::try_from(terms).map_or_else(chain, |[only]| only)
}

fn term(lexer: &mut Lexer<'_>, depth: usize) -> Result<Expr, Mistake> {
    let (token, span) = lexer.term()?;
    match token {
        Token::Keyword(value) => Ok(Expr::Keyword(value)),
        Token::Key(key, operator) => condition(lexer, key, operator, span),
        Token::Open(function) => brackets(lexer, function, span, depth + 1),
        Token::Close | Token::And | Token::Or | Token::End => Err(Mistake::new(
            Kind::MissingCondition,
            span,
            "Missing condition",
            "Add one, such as domain=\"example.com\", or remove the spare operator or brackets.",
        )),
    }
}

fn condition(
    lexer: &mut Lexer<'_>,
    key: &str,
    operator: Operator,
    span: Span,
) -> Result<Expr, Mistake> {
    let Some(value) = lexer.value(Some(key))? else {
        let written = format!("{}{}", excerpt(key), operator.symbol());
        let fix =
            format!("Write {written}\"value\". In a shell, put the whole query in single quotes.");
        return Err(Mistake::new(
            Kind::MissingValue,
            span,
            format!("`{written}` has no value"),
            fix,
        ));
    };
    let key_span = Span::at(span.start, key.len());
    Ok(Expr::Condition(Condition {
        key: key.to_owned(),
        key_span,
        operator,
        value,
    }))
}

fn brackets(
    lexer: &mut Lexer<'_>,
    function: Option<Function>,
    open: Span,
    depth: usize,
) -> Result<Expr, Mistake> {
    if depth > MAX_DEPTH {
        let problem = format!("Brackets nest more than {MAX_DEPTH} deep");
        let fix = "Flatten the query: a chain of && or of || needs no inner brackets.";
        return Err(Mistake::new(Kind::TooDeep, open, problem, fix));
    }
    let (inner, Some(_)) = chain(lexer, depth)? else {
        return Err(Mistake::new(
            Kind::UnbalancedBracket,
            open,
            "Unclosed (",
            "Add its ), or remove it.",
        ));
    };
    Ok(match function {
        Some(function) => Expr::Call {
            function,
            span: Span::at(open.start, function.name().len()),
            argument: Box::new(inner),
        },
        None => Expr::Group(Box::new(inner)),
    })
}
