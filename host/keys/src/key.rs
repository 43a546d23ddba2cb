//! The type that holds a key, and finding keys in text however they are spelt.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use fofa_base::output;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::token;

/// FOFA's keys are this many hexadecimal digits.
const KEY_DIGITS: usize = 32;

/// A key that is shorter than this is a typo, and removing it from replies would eat ordinary words.
const MIN_KEY_CHARS: usize = 8;

/// How many layers of JSON or percent-encoding around a key are seen through.
const MAX_ENCODING_LAYERS: usize = 3;

/// Every byte that an escape can be written with.
const ESCAPE_BYTES: &[u8] = br"%\u0123456789abcdef";

const REMOVED: &[u8] = b"[key removed]";

/// Every key that the process has read, in use or not.
static KNOWN: RwLock<Keys> = RwLock::new(Keys::NONE);

/// Whether `text` holds a client's token, or a known key: plain, JSON-escaped or percent-encoded, in
/// either case.
pub fn occur_in(text: &str) -> bool {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    known.find(text.as_bytes()).is_some() || token::find_all(text.as_bytes()).next().is_some()
}

/// Lets the writers remove `word` if it has the form of a key. An MD5 digest has that form too, so
/// this is only for a process that has nothing left to write but its error.
pub fn learn_if_key_shaped(word: &str) {
    if word.len() == KEY_DIGITS && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        drop(ApiKey::new(word));
    }
}

pub(crate) fn remove_known(text: &[u8]) -> Cow<'_, [u8]> {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    token::remove_from(known.remove_from(text))
}

#[derive(Clone, Debug)]
pub(crate) struct ApiKey(SecretString);

impl ApiKey {
    /// Also makes the key known to the writers. The error completes a sentence that begins with
    /// the setting's name.
    pub(crate) fn new(text: &str) -> Result<Self, &'static str> {
        let is_key_char = |c: char| c.is_ascii_graphic() && !"\"'\\%".contains(c);
        if !text.chars().all(is_key_char) {
            return Err("holds a space, a quote or another character that no FOFA key has");
        }
        if text.len() < MIN_KEY_CHARS {
            return Err("is too short to be a FOFA key, which has 32 characters");
        }
        let key = Self(text.into());
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        known.add(&key);
        output::set_key_filter(remove_known);
        Ok(key)
    }

    /// The one place where a key leaves this type. `url` must go nowhere but to the HTTP client.
    pub(crate) fn sign(&self, url: &mut Url) {
        url.query_pairs_mut()
            .append_pair("key", self.0.expose_secret());
    }

    /// Tells keys apart in the ledger, and gives nothing of this one away.
    pub(crate) fn id(&self) -> String {
        fofa_base::text::fingerprint(&format!("account {}", self.0.expose_secret()))
    }

    fn bytes(&self) -> &[u8] {
        self.0.expose_secret().as_bytes()
    }

    /// The length of this key at the start of `text`, however its characters are spelt.
    fn length_at(&self, text: &[u8]) -> Option<usize> {
        self.bytes().iter().try_fold(0, |length, wanted| {
            let (found, width) = decode_one(text.get(length..)?)?;
            found.eq_ignore_ascii_case(wanted).then_some(length + width)
        })
    }
}

struct Keys {
    keys: Vec<ApiKey>,
    /// Which bytes can be part of some spelling of some key.
    alphabet: [bool; 256],
}

impl Keys {
    const NONE: Self = Self {
        keys: Vec::new(),
        alphabet: [false; 256],
    };

    fn add(&mut self, key: &ApiKey) {
        if self.keys.iter().any(|known| known.bytes() == key.bytes()) {
            return;
        }
        for byte in key.bytes().iter().chain(ESCAPE_BYTES) {
            self.alphabet[usize::from(byte.to_ascii_lowercase())] = true;
            self.alphabet[usize::from(byte.to_ascii_uppercase())] = true;
        }
        self.keys.push(key.clone());
    }

    fn remove_from<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let (mut cleaned, mut rest) = (Vec::new(), text);
        while let Some(key) = self.find(rest) {
            cleaned.extend_from_slice(without_cut_escape(&rest[..key.start]));
            cleaned.extend_from_slice(REMOVED);
            rest = &rest[key.end..];
        }
        if cleaned.is_empty() {
            return Cow::Borrowed(text);
        }
        cleaned.extend_from_slice(rest);
        Cow::Owned(cleaned)
    }

    /// Every reply and every result passes through here, so most of the text is skipped: a window
    /// of a key's length that has a byte outside the alphabet holds the start of no key up to
    /// that byte.
    fn find(&self, text: &[u8]) -> Option<Range<usize>> {
        let shortest = self.keys.iter().map(|key| key.bytes().len()).min()?;
        let is_foreign = |byte: &u8| !self.alphabet[usize::from(*byte)];
        // The bytes from `start` up to `checked` are known to be in the alphabet.
        let (mut start, mut checked) = (0, 0);
        loop {
            let end = start + shortest;
            if let Some(foreign) = text.get(checked..end)?.iter().rposition(is_foreign) {
                start = checked + foreign + 1;
            } else {
                let lengths = self.keys.iter().map(|key| key.length_at(&text[start..]));
                if let Some(length) = lengths.max().flatten() {
                    return Some(start..start + length);
                }
                start += 1;
            }
            checked = end;
        }
    }
}

/// A key may begin inside a JSON escape, as `feed…` does in `\feed…`. Leaving the start of that
/// escape behind would make the JSON around it unreadable.
pub(crate) fn without_cut_escape(before: &[u8]) -> &[u8] {
    let digits = before.iter().rev().take(3);
    let digits = digits.take_while(|byte| byte.is_ascii_hexdigit()).count();
    let open = before[..before.len() - digits].strip_suffix(b"u");
    let open = open.unwrap_or(before);
    match open.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 {
        1 => &open[..open.len() - 1],
        _ => before,
    }
}

/// The ASCII character at the start of `text` and its width there: plain, `\u0061` or `%61`.
fn decode_one(text: &[u8]) -> Option<(u8, usize)> {
    let (mut byte, mut width) = (*text.first()?, 1);
    if byte == b'\\' {
        // Each layer of JSON doubles the backslash.
        let slashes = text.iter().take(1 << (MAX_ENCODING_LAYERS - 1));
        width = slashes.take_while(|&&b| b == b'\\').count();
        (byte, width) = match &text[width..] {
            [b'u', b'0', b'0', digits @ ..] => (hex_byte(digits)?, width + 5),
            [b'/', ..] => (b'/', width + 1),
            _ => return None,
        };
    }
    for _ in 0..MAX_ENCODING_LAYERS {
        if byte == b'%' {
            (byte, width) = (hex_byte(&text[width..])?, width + 2);
        }
    }
    Some((byte, width))
}

fn hex_byte(digits: &[u8]) -> Option<u8> {
    let mut byte = [0];
    hex::decode_to_slice(digits.get(..2)?, &mut byte).ok()?;
    Some(byte[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "0a1b2c3d4e5f60718293a4b5c6d7e8f9";

    fn cleaned(text: &str) -> String {
        ApiKey::new(KEY).unwrap();
        output::without_keys(text).into_owned()
    }

    fn spelt(spell: impl Fn(usize, u8) -> String) -> String {
        KEY.bytes()
            .enumerate()
            .map(|(at, b)| spell(at, b))
            .collect()
    }

    #[test]
    fn a_key_is_removed_however_it_is_spelt() {
        for spelling in [
            KEY.to_owned(),
            KEY.to_uppercase(),
            spelt(|_, b| format!("%{b:02X}")),
            spelt(|_, b| format!("%25{b:02x}")),
            spelt(|_, b| format!("\\u{b:04x}")),
            spelt(|_, b| format!("\\\\u{b:04x}")),
            spelt(|_, b| format!("\\u0025{b:02x}")),
            spelt(|at, b| match at % 3 {
                0 => format!("\\u{b:04x}"),
                1 => format!("%{b:02x}"),
                _ => char::from(b).to_string(),
            }),
        ] {
            let text = format!("密钥{spelling}, 0{spelling}%");
            assert_eq!(
                cleaned(&text),
                "密钥[key removed], 0[key removed]%",
                "{spelling}"
            );
        }
    }

    #[test]
    fn a_key_is_found_wherever_it_starts() {
        for filler in ["x", "0", "0 ", "0a1b2c3d4e5f6071-"] {
            for length in 0..100 {
                let before: String = filler.chars().cycle().take(length).collect();
                let text = format!("{before}{KEY}");
                assert_eq!(cleaned(&text), format!("{before}[key removed]"));
            }
        }
    }

    #[test]
    fn json_stays_readable_where_a_key_begins_inside_an_escape() {
        for json in [format!(r#""\u0{KEY}""#), format!(r#""\\{KEY}""#)] {
            let text: String = serde_json::from_str(&cleaned(&json)).unwrap();
            assert!(text.ends_with("[key removed]"), "{text}");
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        let text = format!("{} 100% \\u00 \\\\ %zz 示例\\", &KEY[..31]);
        assert_eq!(cleaned(&text), text);
    }

    #[test]
    fn debug_output_hides_the_key() {
        assert!(!format!("{:?}", ApiKey::new(KEY)).contains(KEY));
    }
}
