//! The tree of a query.

use crate::Value;

/// A range of bytes in the query's text. Nodes that were built, not parsed, have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub(crate) fn at(start: usize, len: usize) -> Self {
        Self {
            start,
            end: start + len,
        }
    }
}

/// A query, or a part of one. Chains are lists, so only brackets make a tree deeper, and walking a
/// parsed tree by recursion is bounded by [`MAX_DEPTH`](crate::MAX_DEPTH).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Condition(Condition),
    /// A value with no key, which FOFA looks for in the title, body, headers and URL.
    Keyword(Value),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// The writer's own brackets. FOFA does not state its precedence, so they are kept.
    Group(Box<Expr>),
    /// A test across all the assets of one IP address. The span is that of the function's name.
    Call {
        function: Function,
        span: Span,
        argument: Box<Expr>,
    },
}

impl Expr {
    /// This node and all below it, in the order in which they were written.
    pub fn nodes(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            match node {
                Self::And(terms) | Self::Or(terms) => pending.extend(terms.iter().rev()),
                Self::Group(inner)
                | Self::Call {
                    argument: inner, ..
                } => pending.push(inner),
                Self::Condition(_) | Self::Keyword(_) => {}
            }
            Some(node)
        })
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.nodes().filter_map(|node| match node {
            Self::Condition(condition) => Some(condition),
            _ => None,
        })
    }
}

/// `key="value"`, with any of the operators.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub key: String,
    pub key_span: Span,
    pub operator: Operator,
    pub value: Value,
}

impl Condition {
    /// A condition on `text`, which is escaped. `key` is printed as it is: never take it from
    /// outside.
    pub fn new(key: &str, operator: Operator, text: &str) -> Self {
        Self {
            key: key.to_owned(),
            key_span: Span::default(),
            operator,
            value: Value::new(text),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `=`
    Contains,
    /// `==`
    Equals,
    /// `!=`
    Excludes,
    /// `*=`, where `*` stands for any run of characters and `?` for one.
    Wildcard,
}

impl Operator {
    /// Every operator. `==` comes before `=`, so the first that matches is the longest.
    pub(crate) const ALL: [Self; 4] =
        [Self::Equals, Self::Contains, Self::Excludes, Self::Wildcard];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Contains => "=",
            Self::Equals => "==",
            Self::Excludes => "!=",
            Self::Wildcard => "*=",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    IpFilter,
    IpExclude,
}

impl Function {
    pub(crate) const ALL: [Self; 2] = [Self::IpFilter, Self::IpExclude];

    pub fn name(self) -> &'static str {
        match self {
            Self::IpFilter => "ip_filter",
            Self::IpExclude => "ip_exclude",
        }
    }
}
