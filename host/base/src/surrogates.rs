//! Halves of surrogate pairs, which are legal JSON but no text. They come from whoever cuts a string
//! inside an emoji, and a JSON parser would refuse the whole document for one.

use std::borrow::Cow;

/// `json` with U+FFFD for each half that stands alone.
pub fn repair(json: &str) -> Cow<'_, str> {
    const ESCAPE_LEN: usize = r"\ufffd".len();
    let unit = |at: usize| {
        let digits = json.get(at..at + ESCAPE_LEN)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut repaired = Cow::Borrowed(json);
    let mut next = 0;
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + ESCAPE_LEN), Some(0xDC00..=0xDFFF)) => {
                at + 2 * ESCAPE_LEN
            }
            Some(0xD800..=0xDFFF) => {
                repaired
                    .to_mut()
                    .replace_range(at..at + ESCAPE_LEN, r"\ufffd");
                at + ESCAPE_LEN
            }
            _ => at + r"\\".len(),
        };
    }
    repaired
}
