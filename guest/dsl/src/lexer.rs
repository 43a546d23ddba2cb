//! Splits a query into tokens, as the parser asks for them.
//!
//! What follows an operator is a value whatever it looks like (`fid=abc==`), so the parser asks
//! for that with [`Lexer::value`].

use crate::{Function, Mistake, MistakeKind, Operator, Span, Value, typos};

pub(crate) enum Token<'a> {
    /// A key with its operator.
    Key(&'a str, Operator),
    Keyword(Value),
    /// `(`, with the function's name if one came before it.
    Open(Option<Function>),
    Close,
    And,
    Or,
    End,
}

pub(crate) struct Lexer<'a> {
    query: &'a str,
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(query: &'a str) -> Self {
        Self { query, rest: query }
    }

    /// The next token, where a term should begin.
    pub(crate) fn term(&mut self) -> Result<(Token<'a>, Span), Mistake> {
        let start = self.skip_spaces();
        let token = match self.punctuation().or_else(|| self.open()) {
            Some(token) => token,
            None => self.key_or_keyword()?,
        };
        Ok((
            token,
            Span {
                start,
                end: self.offset(),
            },
        ))
    }

    /// The next token, where a term has ended: `&&`, `||`, `)` or the end.
    pub(crate) fn joint(&mut self) -> Result<(Token<'a>, Span), Mistake> {
        let start = self.skip_spaces();
        let token = self
            .punctuation()
            .ok_or_else(|| typos::after_term(self.rest, start))?;
        Ok((
            token,
            Span {
                start,
                end: self.offset(),
            },
        ))
    }

    /// The value for `key`, if there is one.
    pub(crate) fn value(&mut self, key: Option<&str>) -> Result<Option<Value>, Mistake> {
        let start = self.skip_spaces();
        if let Some(quote) = self.rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
            return self.quoted(quote).map(Some);
        }
        let text = self.take(unquoted_len(self.rest)).trim_ascii_end();
        if text.is_empty() {
            return Ok(None);
        }
        typos::check_unquoted(key, text, start)?;
        Ok(Some(Value::written(
            text,
            None,
            Span::at(start, text.len()),
        )))
    }

    fn punctuation(&mut self) -> Option<Token<'a>> {
        let (token, len) = match self.rest.as_bytes() {
            [] => (Token::End, 0),
            [b')', ..] => (Token::Close, 1),
            [b'&', b'&', ..] => (Token::And, 2),
            [b'|', b'|', ..] => (Token::Or, 2),
            _ => return None,
        };
        self.take(len);
        Some(token)
    }

    fn open(&mut self) -> Option<Token<'a>> {
        let (name, after) = split_name(self.rest);
        let function = Function::ALL
            .into_iter()
            .find(|function| function.name() == name);
        if function.is_none() && !name.is_empty() {
            return None;
        }
        self.rest = after.trim_ascii_start().strip_prefix('(')?;
        Some(Token::Open(function))
    }

    fn key_or_keyword(&mut self) -> Result<Token<'a>, Mistake> {
        typos::check_term_start(self.rest, self.offset())?;
        if let Some((key, operator, after)) = split_key(self.rest) {
            self.rest = after;
            return Ok(Token::Key(key, operator));
        }
        Ok(self.value(None)?.map_or(Token::End, Token::Keyword))
    }

    fn quoted(&mut self, quote: char) -> Result<Value, Mistake> {
        let start = self.offset();
        self.take(1);
        let mut escaped = false;
        let len = self.rest.find(|c| {
            let closes = c == quote && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        let Some(len) = len else {
            let fix = if self.rest.contains(['“', '”', '‘', '’']) {
                format!("Close it with a straight {quote}; a curly quote does not count.")
            } else if self.rest.contains(&format!("\\{quote}")) {
                format!("Close it with {quote}; one that follows a backslash does not count.")
            } else if start == 0 && quote == '\'' {
                // cmd.exe keeps single quotes, and ends the command at the first `&&` between them.
                "Close it with ', or remove it. In cmd.exe, put the query in double quotes."
                    .to_owned()
            } else {
                format!("Close it with {quote}.")
            };
            return Err(Mistake::new(
                MistakeKind::UnbalancedQuote,
                Span::at(start, 1),
                "Unclosed quote",
                fix,
            ));
        };
        let written = self.take(len);
        self.take(1);
        Ok(Value::written(
            written,
            Some(quote),
            Span {
                start,
                end: self.offset(),
            },
        ))
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    fn skip_spaces(&mut self) -> usize {
        self.rest = self.rest.trim_ascii_start();
        self.offset()
    }

    fn offset(&self) -> usize {
        self.query.len() - self.rest.len()
    }
}

/// Unquoted text runs across spaces, up to the next `&&`, `||` or `)`.
fn unquoted_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    (0..bytes.len())
        .find(|&at| {
            matches!(
                bytes[at..],
                [b')', ..] | [b'&', b'&', ..] | [b'|', b'|', ..]
            )
        })
        .unwrap_or(bytes.len())
}

/// Splits off the leading characters that a key may have.
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    text.split_at(text.find(|c| !in_name(c)).unwrap_or(text.len()))
}

/// The key and operator that `text` starts with, and what follows them.
pub(crate) fn split_key(text: &str) -> Option<(&str, Operator, &str)> {
    let (key, after) = split_name(text);
    if key.is_empty() {
        return None;
    }
    let after = after.trim_ascii_start();
    Operator::ALL
        .into_iter()
        .find_map(|operator| Some((key, operator, after.strip_prefix(operator.symbol())?)))
}
