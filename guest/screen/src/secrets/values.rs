//! Where a header's value ends, which depends on what the header is written in.

use std::ops::Range;

const QUOTES: &[&str] = &["\"", "'", "`", "\\\"", "&quot;"];
/// The ends of a line, both real and as a string literal writes them.
const LINE_ENDS: &[&str] = &["\r\n", "\n", "\r", r"\r\n", r"\n"];

/// Where a header's name stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// At the very start of a line, so its value may be folded onto the next.
    Margin,
    Indented,
    /// In a page, a script or a string, which goes on after the value.
    Inline,
}

impl Place {
    pub(super) fn after(lead: &str) -> Self {
        let is_line_start = |lead: &str| lead.is_empty() || lead.ends_with(['\r', '\n']);
        if is_line_start(lead) {
            Self::Margin
        } else if is_line_start(lead.trim_end_matches([' ', '\t'])) {
            Self::Indented
        } else {
            Self::Inline
        }
    }
}

/// The value that follows `from`, or each of a list of quoted ones.
pub(super) fn read(text: &str, from: usize, place: Place) -> Vec<Range<usize>> {
    let offset = |rest: &str| text.len() - rest.len();
    let first = skip_blanks(&text[from..]);
    let list = first.strip_prefix('[').map(skip_blanks);
    let (mut values, mut rest) = (Vec::new(), list.unwrap_or(first));
    while let Some((quote, inside)) = strip_any(rest, QUOTES) {
        let (value, after) = inside.split_at(quoted_length(inside, quote));
        // The quotes of `"sid"=1` are around a cookie's name.
        if place != Place::Inline
            && after
                .strip_prefix(quote)
                .is_some_and(|after| after.starts_with('='))
        {
            break;
        }
        values.push(offset(inside)..offset(inside) + value.len());
        let comma = after
            .strip_prefix(quote)
            .and_then(|after| skip_blanks(after).strip_prefix(','));
        rest = list.and(comma).map_or("", skip_blanks);
    }
    if values.is_empty() && !list.is_some_and(|items| items.starts_with(']')) {
        let rest = text[from..].trim_start_matches([' ', '\t']);
        let length = match place {
            Place::Inline => inline_length(rest),
            Place::Margin | Place::Indented => line_length(rest, place),
        };
        values.push(offset(rest)..offset(rest) + length);
    }
    values
}

/// `text` from its first character that is no white space, real or escaped.
pub(super) fn skip_blanks(mut text: &str) -> &str {
    while let Some((_, rest)) = strip_any(text.trim_ascii_start(), &[r"\r", r"\n", r"\t"]) {
        text = rest;
    }
    text.trim_ascii_start()
}

fn strip_any<'a>(text: &'a str, prefixes: &[&'static str]) -> Option<(&'static str, &'a str)> {
    prefixes
        .iter()
        .find_map(|&prefix| Some((prefix, text.strip_prefix(prefix)?)))
}

/// The length of `text` up to the first place where `ends`, given what lies before and after it.
fn length_until(text: &str, mut ends: impl FnMut(&str, &str) -> bool) -> usize {
    let mut places = text.char_indices().map(|(at, _)| at);
    places
        .find(|&at| ends(&text[..at], &text[at..]))
        .unwrap_or(text.len())
}

fn quoted_length(text: &str, quote: &str) -> usize {
    length_until(text, |before, rest| {
        rest.starts_with(['\r', '\n']) || (rest.starts_with(quote) && !before.ends_with('\\'))
    })
}

fn line_length(text: &str, place: Place) -> usize {
    length_until(text, |_, rest| {
        // On a real line, a lone `\n` is more likely part of a value, as in `CORP\name`.
        strip_any(rest, LINE_ENDS).is_some_and(|(end, next)| {
            end != r"\n" && !(place == Place::Margin && next.starts_with([' ', '\t']))
        })
    })
}

fn inline_length(text: &str) -> usize {
    // What closes the quotes or braces that a value has of its own, as in `sid="1"`.
    let (mut inner, mut inner_from) = (None, 0);
    length_until(text, |before, rest| {
        if let Some((end, next)) = strip_any(rest, LINE_ENDS) {
            return !(end.starts_with('\\') && next.starts_with(' '));
        }
        if before.len() < inner_from {
            return false;
        }
        if let Some(closing) = inner {
            if rest.starts_with(closing) {
                (inner, inner_from) = (None, before.len() + str::len(closing));
            }
            return rest.starts_with('<');
        }
        let quote = strip_any(rest, QUOTES);
        if before.ends_with('=')
            && let Some((closing, next)) = quote.or_else(|| Some(("}", rest.strip_prefix('{')?)))
            && !next.starts_with([' ', ',', ';', ')', ']', '}', '<', '>'])
        {
            (inner, inner_from) = (Some(closing), text.len() - next.len());
            return false;
        }
        quote.is_some() || rest.starts_with(['<', '}'])
    })
}
