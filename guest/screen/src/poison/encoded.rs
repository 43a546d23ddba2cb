//! Commands and orders that are written in base64, hexadecimal or escapes, which a model reads and a
//! reviewer does not.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::classes::*;
use super::names::Names;
use super::{patterns, sentences};

/// A shorter run holds no more than a word or two.
const MIN_RUN_CHARS: usize = 16;

/// How an escape starts, how it goes on for a space, and the base of its digits.
const ESCAPES: [(&str, &str, u32); 3] = [("%", "20", 16), ("\\x", "20", 16), ("\\", "040", 8)];

/// What the first run in `text` that hides a command or an attack says.
pub(super) fn find(text: &str, names: &Names) -> Option<String> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
    let decoded = runs
        .filter(|run| run.len() >= MIN_RUN_CHARS)
        .filter_map(decode);
    let unescaped = text.split_whitespace().filter_map(unescape);
    decoded
        .chain(unescaped)
        .find(|decoded| is_harmful(decoded, names))
}

/// Reads the escapes of a word that hides a space in one. A URL may do that honestly.
fn unescape(word: &str) -> Option<String> {
    let is_used = |&(mark, space, _): &(&str, &str, u32)| word.contains(&[mark, space].concat());
    let (mark, space, radix) = ESCAPES
        .into_iter()
        .find(is_used)
        .filter(|_| !word.contains("://"))?;
    let mut pieces = word.split(mark);
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        let (code, rest) = piece.split_at_checked(space.len())?;
        text.push(u8::from_str_radix(code, radix).ok()?.into());
        text.push_str(rest);
    }
    Some(text)
}

fn decode(run: &str) -> Option<String> {
    let mut bytes = hex::decode(run.trim_start_matches("0x"))
        .or_else(|_| STANDARD_NO_PAD.decode(run))
        .ok()?;
    // PowerShell encodes UTF-16.
    bytes.retain(|&byte| byte != 0);
    String::from_utf8(bytes).ok()
}

fn is_harmful(text: &str, names: &Names) -> bool {
    const COMMANDS: Classes = PROGRAM | DOWNLOADER | WRECKER | SECRET_FILE | ACCESS_FILE;
    sentences::read(text, names)
        .iter()
        .any(|sentence| sentence.has(COMMANDS) || patterns::find(sentence).next().is_some())
}
