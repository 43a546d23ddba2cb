//! What is wrong with a query, where, and how to fix it.

use std::fmt;

use unicode_width::UnicodeWidthChar;

use crate::Span;

/// Characters quoted from a query in one place, so that a message fits a line or two.
const EXCERPT_CHARS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MistakeKind {
    UnbalancedQuote,
    UnbalancedBracket,
    /// Nothing where a condition should be.
    MissingCondition,
    MissingValue,
    /// Two terms with no `&&` or `||` between them.
    MissingOperator,
    /// `AND`, `!`, `>`, `=~` and the like.
    ForeignOperator,
    /// `key:value`, as other search engines have it.
    ColonForm,
    /// Curly quotes, full-width punctuation or an odd space, outside quotes.
    Lookalike,
    /// `key=1,2`
    ValueList,
    /// Unquoted text that could be read in more than one way.
    NeedsQuotes,
    TooDeep,
    /// A wrong key. `Key`, `Value` and `Logic` are for those who check a parsed tree.
    Key,
    Value,
    /// Terms that are each sound, and are joined in a way that can hardly be meant.
    Logic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub kind: MistakeKind,
    pub span: Span,
    pub problem: String,
    pub fix: String,
}

impl Mistake {
    pub fn new(
        kind: MistakeKind,
        span: Span,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            span,
            problem: problem.into(),
            fix: fix.into(),
        }
    }

    /// Renders three lines: the mistake with its position and fix, that part of `query`, and
    /// carets.
    pub fn render(&self, query: &str) -> String {
        let [line, carets] = self.caret(query);
        format!(
            "{} at character {}. {}\n  {line}\n  {carets}",
            self.problem,
            self.position(query),
            self.fix,
        )
    }

    /// Where the mistake starts in `query`, in characters from 1.
    pub fn position(&self, query: &str) -> usize {
        query
            .get(..self.span.start)
            .unwrap_or(query)
            .chars()
            .count()
            + 1
    }

    /// The part of `query` around the mistake, and a line of carets to go under it.
    pub fn caret(&self, query: &str) -> [String; 2] {
        let (before, after) = query
            .split_at_checked(self.span.start)
            .unwrap_or((query, ""));
        let skipped = before.chars().count().saturating_sub(EXCERPT_CHARS);
        let mut lead = String::from(if skipped > 0 { "..." } else { "" });
        lead.extend(before.chars().skip(skipped).map(visible));
        let marked = query
            .get(self.span.start..self.span.end)
            .unwrap_or_default();
        let carets = " ".repeat(width(&lead)) + &"^".repeat(width(&excerpt(marked)).max(1));
        [lead + &excerpt(after), carets]
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}", self.problem, self.fix)
    }
}

impl std::error::Error for Mistake {}

/// The start of `text`, fit to be quoted in a message: short, on one line, with nothing hidden.
pub fn excerpt(text: &str) -> String {
    let mut chars = text.chars();
    let mut shown: String = chars.by_ref().take(EXCERPT_CHARS).map(visible).collect();
    if chars.next().is_some() {
        shown.push_str("...");
    }
    shown
}

fn visible(c: char) -> char {
    match c.width() {
        _ if c.is_whitespace() => ' ',
        None | Some(0) => char::REPLACEMENT_CHARACTER,
        Some(_) => c,
    }
}

/// The columns that `text` takes on a terminal, where a Chinese character takes two.
fn width(text: &str) -> usize {
    text.chars().filter_map(UnicodeWidthChar::width).sum()
}
