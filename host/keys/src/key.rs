//! FOFA keys: the one type that holds them, and their removal from text.
//! No other module can read a key.

pub mod scrub;

use std::borrow::Cow;

use secrecy::{ExposeSecret, SecretString};
use url::Url;

/// FOFA's keys have 32 characters. A far shorter one is a slip, and removing it from replies
/// would eat ordinary words.
const MIN_KEY_CHARS: usize = 8;

/// How many layers of JSON or percent-encoding around a key are seen through.
const MAX_ENCODING_LAYERS: usize = 3;

const REMOVED: &str = "[key removed]";

#[derive(Clone, Debug)]
pub struct ApiKey(SecretString);

impl ApiKey {
    /// The error completes a sentence that begins with the setting's name.
    pub fn new(text: &str) -> Result<Self, &'static str> {
        let is_key_char = |c: char| c.is_ascii_graphic() && !"\"'\\%".contains(c);
        if !text.chars().all(is_key_char) {
            Err("holds a space, a quote or another character that no FOFA key has")
        } else if text.len() < MIN_KEY_CHARS {
            Err("is too short to be a FOFA key, which has 32 characters")
        } else {
            Ok(Self(text.into()))
        }
    }

    /// The one place where a key leaves this type. `url` must go nowhere but to the HTTP client.
    pub fn sign(&self, url: &mut Url) {
        url.query_pairs_mut()
            .append_pair("key", self.0.expose_secret());
    }

    /// The length of this key at the start of `text`, however its characters are spelt.
    fn length_at(&self, text: &[u8]) -> Option<usize> {
        self.0
            .expose_secret()
            .bytes()
            .try_fold(0, |length, wanted| {
                let (found, width) = decode_one(text.get(length..)?)?;
                found
                    .eq_ignore_ascii_case(&wanted)
                    .then_some(length + width)
            })
    }
}

/// Every key that the process knows of, in use or not.
#[derive(Clone, Debug, Default)]
pub struct Keys(Vec<ApiKey>);

impl FromIterator<ApiKey> for Keys {
    fn from_iter<I: IntoIterator<Item = ApiKey>>(keys: I) -> Self {
        Self(keys.into_iter().collect())
    }
}

impl Keys {
    pub fn add(&mut self, key: ApiKey) {
        self.0.push(key);
    }

    pub fn remove_from<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut cleaned = String::new();
        let mut rest = text;
        while let Some((start, end)) = self.find(rest) {
            // Every spelling of a key is ASCII, so these are character boundaries.
            cleaned.push_str(&rest[..start]);
            cleaned.push_str(REMOVED);
            rest = &rest[end..];
        }
        if cleaned.is_empty() {
            return Cow::Borrowed(text);
        }
        Cow::Owned(cleaned + rest)
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    fn find(&self, text: &str) -> Option<(usize, usize)> {
        let mut may_start = [false; 256];
        for first in self
            .0
            .iter()
            .filter_map(|key| key.0.expose_secret().bytes().next())
        {
            for byte in [
                first.to_ascii_lowercase(),
                first.to_ascii_uppercase(),
                b'%',
                b'\\',
            ] {
                may_start[usize::from(byte)] = true;
            }
        }
        let bytes = text.as_bytes();
        let mut starts = (0..bytes.len()).filter(|&at| may_start[usize::from(bytes[at])]);
        starts.find_map(|start| {
            let lengths = self
                .0
                .iter()
                .filter_map(|key| key.length_at(&bytes[start..]));
            Some((start, start + lengths.max()?))
        })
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

    fn keys() -> Keys {
        [ApiKey::new(KEY).unwrap()].into_iter().collect()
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
            let cleaned = keys().remove_from(&text);
            assert_eq!(cleaned, "密钥[key removed], 0[key removed]%", "{spelling}");
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        let text = format!("{} 100% \\u00 \\\\ %zz 示例\\", &KEY[..31]);
        assert_eq!(keys().remove_from(&text), text);
    }

    #[test]
    fn debug_output_hides_the_key() {
        assert!(!format!("{:?}", keys()).contains(KEY));
    }
}
