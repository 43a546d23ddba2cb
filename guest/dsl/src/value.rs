//! Values, and their escapes.

use std::fmt;

use crate::Span;

/// A value, held as it is spelt between double quotes. What FOFA makes of an escape such as `\x15`
/// is its own affair, so escapes are carried along and not decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// The escaped text. It has no bare `"` and no unpaired backslash, so it cannot end its quotes.
    escaped: String,
    /// Whether the value is an unquoted `true` or `false`, which is printed without quotes.
    boolean: bool,
    /// Where the value was written, with its quotes.
    pub span: Span,
}

impl Value {
    /// The value that stands for exactly `text`.
    pub fn new(text: &str) -> Self {
        let escaped = text.replace('\\', r"\\").replace('"', "\\\"");
        Self {
            escaped,
            boolean: false,
            span: Span::default(),
        }
    }

    /// The value that was written as `written`, inside `quote` if it had one.
    pub(crate) fn written(written: &str, quote: Option<char>, span: Span) -> Self {
        let mut escaped = String::with_capacity(written.len());
        let mut chars = written.chars();
        while let Some(c) = chars.next() {
            match c {
                '"' => escaped.push_str("\\\""),
                '\\' => match chars.next() {
                    Some('\'') if quote == Some('\'') => escaped.push('\''),
                    next => escaped.extend(['\\', next.unwrap_or('\\')]),
                },
                _ => escaped.push(c),
            }
        }
        let boolean = quote.is_none() && matches!(written, "true" | "false");
        Self {
            escaped,
            boolean,
            span,
        }
    }

    /// The text with `\"` and `\\` undone. Other escapes stay as they were written.
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(self.escaped.len());
        let mut chars = self.escaped.chars().peekable();
        while let Some(c) = chars.next() {
            let unescaped = chars.next_if(|next| c == '\\' && matches!(next, '"' | '\\'));
            text.push(unescaped.unwrap_or(c));
        }
        text
    }

    /// Whether the text ends in a backslash. FOFA documents `\"` but not `\\`, so it might not see
    /// such a value end where we do.
    pub fn ends_in_backslash(&self) -> bool {
        self.escaped.ends_with('\\')
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = if self.boolean { "" } else { "\"" };
        write!(f, "{quote}{}{quote}", self.escaped)
    }
}
