//! JSON from a guest or another server, checked without building a tree of it.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

/// Parsed, a tiny value takes fifty times its text. This is 10,000 rows of 35 fields, a key and a
/// cell each, and about 150 MB at worst.
const MAX_VALUES: usize = 750_000;

/// A list of rows has two levels.
const MAX_PLAIN_DEPTH: usize = 8;

/// JSON that is valid, compact, and readable by any parser.
pub struct CheckedJson {
    text: String,
    /// The length of the JSON if it is a list, else 0.
    pub items: usize,
}

impl CheckedJson {
    /// Rows of strings, which is what a search gives, pass as they are. Anything else is parsed
    /// and written again.
    pub fn new(text: String) -> Result<Self, String> {
        let outline = Outline::of(&text)?;
        let not_json = |_| "its `data` is not JSON".to_owned();
        if outline.is_plain {
            serde_json::from_str::<IgnoredAny>(&text).map_err(not_json)?;
            let is_filled_list = text.starts_with('[') && text != "[]";
            let items = if is_filled_list {
                outline.top_commas + 1
            } else {
                0
            };
            return Ok(Self { text, items });
        }
        let value: Value = serde_json::from_str(&text).map_err(not_json)?;
        Ok(Self {
            items: value.as_array().map_or(0, Vec::len),
            text: value.to_string(),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn parse(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

/// The members of a JSON object. Any other value has none.
pub fn members(object: Value) -> Map<String, Value> {
    match object {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}

/// Bounds what parsing `json` may cost the host.
pub fn check_size(json: &str) -> Result<(), String> {
    Outline::of(json).map(drop)
}

struct Outline {
    /// The JSON is shallow, has only strings and punctuation, and escapes no surrogate.
    is_plain: bool,
    top_commas: usize,
}

impl Outline {
    fn of(json: &str) -> Result<Self, String> {
        let mut outline = Self {
            is_plain: true,
            top_commas: 0,
        };
        let mut rest = json.as_bytes();
        let mut values = 0;
        let mut depth = 0_usize;
        while let [byte, after @ ..] = rest {
            rest = after;
            match byte {
                b'"' => rest = outline.skip_string(rest),
                b'[' | b'{' => (values, depth) = (values + 1, depth + 1),
                b']' | b'}' => depth = depth.saturating_sub(1),
                b':' => values += 1,
                b',' => {
                    values += 1;
                    outline.top_commas += usize::from(depth == 1);
                }
                _ => outline.is_plain = false,
            }
            outline.is_plain &= depth <= MAX_PLAIN_DEPTH;
        }
        if values <= MAX_VALUES {
            Ok(outline)
        } else {
            Err(format!("it handed over more than {MAX_VALUES} JSON values"))
        }
    }

    /// Returns what follows the closing quote.
    fn skip_string<'a>(&mut self, mut rest: &'a [u8]) -> &'a [u8] {
        while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
            match &rest[at..] {
                [b'"', after @ ..] => return after,
                [_, b'u', b'd' | b'D', ..] => self.is_plain = false,
                _ => {}
            }
            rest = rest.get(at + 2..).unwrap_or_default();
        }
        &[]
    }
}

/// The items of a list. Any other value has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_compact_and_counts_the_items_of_a_list() {
        for (given, compact, items) in [
            (
                r#"[{"a":"x,\"]"},["b","c"]]"#,
                r#"[{"a":"x,\"]"},["b","c"]]"#,
                2,
            ),
            ("[ 1,\n2, 3 ]", "[1,2,3]", 3),
            (r#"["\ud83e\udd80"]"#, r#"["🦀"]"#, 1),
            (r#"{"a":"b","c":"d"}"#, r#"{"a":"b","c":"d"}"#, 0),
            ("[]", "[]", 0),
        ] {
            let checked = CheckedJson::new(given.to_owned()).unwrap();
            assert_eq!((checked.as_str(), checked.items), (compact, items));
        }
    }

    #[test]
    fn what_a_client_could_not_read_is_refused() {
        let deep = "[".repeat(200) + &"]".repeat(200);
        for given in [
            r#"["\ud83e"]"#,
            "[\"a\nb\"]",
            r#"["a"],"ok":["b"]"#,
            r#"["a\"#,
            "",
            &deep,
        ] {
            assert!(CheckedJson::new(given.to_owned()).is_err(), "{given}");
        }
    }
}
