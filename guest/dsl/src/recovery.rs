//! Finds several mistakes at once: fixes the first in a copy of the query, and parses again.
//!
//! So there is one grammar, and the first mistake found is always that of [`parse`]. The fixed
//! query is a guess, fit for finding more mistakes and never for sending.

use std::ops::Range;

use crate::{Expr, Mistake, MistakeKind as Kind, Span, parse};

/// The most mistakes to look for. Each round reads the whole query, and nobody fixes more than this
/// from one list.
const MAX_ROUNDS: usize = 32;

const DOUBLE_QUOTES: &[char] = &['“', '”', '„', '＂', '"'];
const SINGLE_QUOTES: &[char] = &['‘', '’', '\''];
/// The distance from a full-width character down to its ASCII form.
const FULL_WIDTH_OFFSET: u32 = 0xFEE0;

/// What could be made of a query. Every span is of the query as it was typed.
pub struct Diagnosis {
    /// The mistakes, in the order in which they were written. The list is empty only if the query
    /// parses.
    pub mistakes: Vec<Mistake>,
    /// As much of the query as could be read, with the mistakes fixed.
    pub tree: Option<Expr>,
}

/// Lists the mistakes in `query`, up to one after which the rest could be read in several ways.
pub fn diagnose(query: &str) -> Diagnosis {
    let mut draft = Draft::new(query);
    let (mut mistakes, mut tree, mut is_cut) = (Vec::new(), None, false);
    for _ in 0..MAX_ROUNDS {
        let mistake = match parse(&draft.text) {
            Ok(mut fixed) => {
                draft.restore_spans(&mut fixed);
                tree = Some(fixed);
                break;
            }
            Err(mistake) => mistake,
        };
        let (span, is_ours) = (draft.typed(mistake.span), draft.wrote(mistake.span.start));
        let is_reported = !is_cut && !is_ours;
        if is_ours || draft.fix(&mistake).is_none() {
            // What comes before is still worth a tree. Closing that up reveals no new mistake.
            draft.replace(mistake.span.start..draft.text.len(), "");
            is_cut = true;
        }
        if is_reported {
            mistakes.push(Mistake { span, ..mistake });
        }
    }
    mistakes.sort_by_key(|mistake| mistake.span.start);
    Diagnosis { mistakes, tree }
}

/// The query under repair.
struct Draft {
    text: String,
    /// For each byte and for the end: its offset as typed, and whether a fix put it there.
    origins: Vec<(usize, bool)>,
}

impl Draft {
    fn new(query: &str) -> Self {
        Self {
            text: query.to_owned(),
            origins: (0..=query.len()).map(|at| (at, false)).collect(),
        }
    }

    fn wrote(&self, at: usize) -> bool {
        self.origins[at].1
    }

    fn typed(&self, span: Span) -> Span {
        Span {
            start: self.origins[span.start].0,
            end: self.origins[span.end].0,
        }
    }

    fn restore_spans(&self, expr: &mut Expr) {
        match expr {
            Expr::Condition(condition) => {
                condition.key_span = self.typed(condition.key_span);
                condition.value.span = self.typed(condition.value.span);
            }
            Expr::Keyword(value) => value.span = self.typed(value.span),
            Expr::And(terms) | Expr::Or(terms) => {
                terms.iter_mut().for_each(|term| self.restore_spans(term));
            }
            Expr::Group(inner) => self.restore_spans(inner),
            Expr::Call { span, argument, .. } => {
                *span = self.typed(*span);
                self.restore_spans(argument);
            }
        }
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        let origin = (self.origins[range.start].0, true);
        self.origins
            .splice(range.clone(), std::iter::repeat_n(origin, text.len()));
        self.text.replace_range(range, text);
    }

    fn insert(&mut self, at: usize, text: &str) {
        self.replace(at..at, text);
    }

    /// Does what the writer most likely meant, if that is clear.
    fn fix(&mut self, mistake: &Mistake) -> Option<()> {
        let Span { start, end } = mistake.span;
        let (before, marked) = (&self.text[..start], &self.text[start..end]);
        match mistake.kind {
            Kind::Lookalike => self.fix_lookalike(start)?,
            Kind::ForeignOperator => self.replace(start..end, operator_for(before, marked)),
            Kind::ColonForm => self.fix_colon(end),
            Kind::MissingValue => self.insert(end, "\"\""),
            Kind::MissingCondition => self.insert(start, "\"\""),
            Kind::ValueList => self.replace(start..end, "\"\""),
            // Text hard against a quote more likely means that the quotes are out of step.
            Kind::MissingOperator if !before.ends_with(['"', '\'']) => self.insert(start, "&&"),
            Kind::UnbalancedBracket if marked == ")" => self.replace(start..end, " "),
            Kind::UnbalancedBracket => self.insert(self.text.len(), ")"),
            _ => return None,
        }
        Some(())
    }

    /// Replaces the look-alike at `at` with ASCII. A pair of quotes is one mistake, and so is `＆＆`.
    fn fix_lookalike(&mut self, at: usize) -> Option<()> {
        let found = self.text[at..].chars().next()?;
        let end = at + found.len_utf8();
        let mut families = [(DOUBLE_QUOTES, "\""), (SINGLE_QUOTES, "'")].into_iter();
        if let Some((family, straight)) = families.find(|(family, _)| family.contains(&found)) {
            let before = self.text[..at].trim_ascii_end();
            if !(before.ends_with('=') || awaits_term(before) || before.len() < at) {
                // An apostrophe, or a quote that closes nothing.
                self.replace(at..end, "_");
                return Some(());
            }
            let (offset, closer) = self.text[end..].match_indices(family).next()?;
            self.replace(end + offset..end + offset + closer.len(), straight);
            self.replace(at..end, straight);
            return Some(());
        }
        let ascii = match found {
            '！'..='～' => char::from_u32(u32::from(found) - FULL_WIDTH_OFFSET)?.to_string(),
            _ if found.is_whitespace() => " ".to_owned(),
            _ => String::new(),
        };
        let run = self.text[at..].chars().take_while(|&c| c == found).count();
        self.replace(at..at + run * found.len_utf8(), &ascii.repeat(run));
        Some(())
    }

    /// Turns `key:value` into `key=value`. In `port:80 os:linux` the value ends at the space, where
    /// FOFA's would run on.
    fn fix_colon(&mut self, end: usize) {
        if let Some((value, rest)) = self.text[end..].split_once(' ')
            && !value.is_empty()
            && value.chars().all(|c| c.is_alphanumeric() || c == '.')
            && (rest.split(' ').take(2)).any(|word| word.contains(':'))
        {
            self.insert(end + value.len(), "\"");
            self.insert(end, "\"");
        }
        self.replace(end - 1..end, "=");
    }
}

fn awaits_term(before: &str) -> bool {
    before.is_empty() || before.ends_with(['(', '&', '|'])
}

/// FOFA's operator for a `foreign` one.
fn operator_for(before: &str, foreign: &str) -> &'static str {
    match foreign {
        _ if foreign.contains(['=', '<', '>']) => "=",
        _ if awaits_term(before.trim_ascii_end()) => " ",
        _ if foreign == "|" || foreign.eq_ignore_ascii_case("or") => "||",
        _ => "&&",
    }
}
