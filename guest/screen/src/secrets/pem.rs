//! Private keys in PEM, whole or cut short, as files hold them or as pages and scripts quote them.

use super::{Secret, values};

const OPENING: &str = "-----BEGIN ";
const CLOSING: &str = "-----END ";
const DASHES: &str = "-----";
/// Room for the longest label, `ENCRYPTED PRIVATE KEY`, and its dashes.
const MAX_LABEL_BYTES: usize = 40;
/// Room for what may part two lines of a key: `<br>`, `" + "`, or the headers of an encrypted one.
const MAX_GAP_BYTES: usize = 160;
/// A key's lines have 64 characters or more, and few words have this many.
const MIN_LINE_BYTES: usize = 40;

/// The block that opens at `start`. One with no closing line ends where its base64 does, and an
/// opening line with no key after it is only a mention.
pub(super) fn read(text: &str, start: usize) -> Option<Secret> {
    let mut rest = after_label(text[start..].strip_prefix(OPENING)?)?;
    let mut end = None;
    loop {
        rest = values::skip_blanks(rest);
        let after = rest.trim_start_matches(is_base64);
        if after.len() < rest.len() {
            (rest, end) = (after, Some(text.len() - after.len()));
            continue;
        }
        // Stopping at the next block keeps any text from being read twice.
        let gap = &rest[..rest.floor_char_boundary(MAX_GAP_BYTES)];
        let gap = gap.split_once(OPENING).map_or(gap, |(gap, _)| gap);
        let closing = gap.find(CLOSING);
        if let Some(line) = next_line(&gap[..closing.unwrap_or(gap.len())]) {
            rest = &rest[line..];
            continue;
        }
        let end = end?;
        let after = closing.and_then(|at| after_label(&rest[at + CLOSING.len()..]));
        return Some(Secret {
            label: "private-key-block",
            range: start..after.map_or(end, |after| text.len() - after.len()),
        });
    }
}

fn after_label(line: &str) -> Option<&str> {
    let (label, _) = line[..line.floor_char_boundary(MAX_LABEL_BYTES)].split_once(DASHES)?;
    label
        .contains("PRIVATE KEY")
        .then(|| &line[label.len() + DASHES.len()..])
}

fn next_line(gap: &str) -> Option<usize> {
    let mut run = 0;
    let last = gap.bytes().position(|byte| {
        run = if is_base64(byte.into()) { run + 1 } else { 0 };
        run == MIN_LINE_BYTES
    })?;
    Some(last + 1 - MIN_LINE_BYTES)
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}
