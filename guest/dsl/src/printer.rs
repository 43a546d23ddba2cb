//! Prints a tree as a query, with every value but a boolean in double quotes.

use std::fmt::{self, Display, Formatter};

use crate::{Condition, Expr};

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Condition(condition) => condition.fmt(f),
            Self::Keyword(value) => value.fmt(f),
            Self::Group(inner) => write!(f, "({inner})"),
            Self::Call {
                function, argument, ..
            } => write!(f, "{}({argument})", function.name()),
            Self::And(terms) => chain(f, terms, " && "),
            Self::Or(terms) => chain(f, terms, " || "),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.key, self.operator.symbol(), self.value)
    }
}

fn chain(f: &mut Formatter<'_>, terms: &[Expr], joint: &str) -> fmt::Result {
    for (index, term) in terms.iter().enumerate() {
        if index > 0 {
            f.write_str(joint)?;
        }
        match term {
            // Only a built tree has this outside a group, and it must keep its meaning too.
            Expr::Or(_) => write!(f, "({term})")?,
            _ => term.fmt(f)?,
        }
    }
    Ok(())
}
