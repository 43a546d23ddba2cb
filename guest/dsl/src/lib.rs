//! FOFA's query language: [`parse`] makes a tree, and the tree's `Display` prints it.
//!
//! ```text
//! query = and { "||" and }
//! and   = term { "&&" term }
//! term  = key operator value | value | "(" query ")" | function "(" query ")"
//! ```
//!
//! FOFA runs some malformed queries as a search for something else, and charges for it, so the
//! parser refuses what is surely a typo. It knows the grammar only, not which keys exist.
//!
//! ```
//! let tree = fofa_dsl::parse("port=443&&body='say \"hi\"'")?;
//! assert_eq!(tree.to_string(), r#"port="443" && body="say \"hi\"""#);
//! # Ok::<(), fofa_dsl::Mistake>(())
//! ```

mod lexer;
mod mistake;
pub mod names;
mod parser;
mod printer;
mod recovery;
mod suffixes;
mod tree;
mod typos;
mod value;

pub use mistake::{Mistake, MistakeKind, excerpt};
pub use parser::{MAX_DEPTH, parse};
pub use recovery::{Diagnosis, diagnose};
pub use tree::{Condition, Expr, Function, Operator, Span};
pub use value::Value;
