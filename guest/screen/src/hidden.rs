//! Characters that a reader cannot see, or that change how the rest is shown.

use std::borrow::Cow;

/// The flags of England, Scotland and Wales. Any other run of tag characters may be a message.
const FLAGS: [&str; 3] = [
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];
const BLACK_FLAG: char = '\u{1F3F4}';
const NON_JOINER: char = '\u{200C}';
const JOINER: char = '\u{200D}';
const TEXT_STYLE: char = '\u{FE0E}';
const EMOJI_STYLE: char = '\u{FE0F}';

/// Whether `c`, taken alone, is a terminal control, or an invisible, bidi or tag character.
/// Tabs and line feeds are ordinary text.
pub fn is_hidden(c: char) -> bool {
    match c {
        '\t' | '\n' | ' '..='~' => false,
        '\u{AD}'
        | '\u{34F}'
        | '\u{61C}'
        | '\u{115F}'..='\u{1160}'
        | '\u{17B4}'..='\u{17B5}'
        | '\u{180E}'
        | '\u{200B}'..='\u{200F}'
        | '\u{2028}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}'
        | '\u{3164}'
        | '\u{FE00}'..='\u{FE0F}'
        | '\u{FEFF}'
        | '\u{FFA0}'
        | '\u{FFF0}'..='\u{FFFB}'
        | '\u{1BCA0}'..='\u{1BCA3}'
        | '\u{1D173}'..='\u{1D17A}'
        | '\u{E0000}'..='\u{E0FFF}' => true,
        _ => c.is_control(),
    }
}

/// The hidden characters of `text`, with their offsets, less those that ordinary writing needs:
/// the `\r` of a CRLF, the parts of an emoji or a flag, and the joiners of Persian and Indic words.
pub fn find(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut flag_end = 0;
    text.char_indices().filter(move |&(at, c)| {
        if c == BLACK_FLAG {
            let flag = FLAGS.iter().find(|&flag| text[at..].starts_with(flag));
            flag_end = at + flag.map_or(0, |flag| flag.len());
        }
        is_hidden(c) && at >= flag_end && !is_needed(&text[..at], c, &text[at + c.len_utf8()..])
    })
}

/// Spells out each character that [`find`] finds, as in `\u{202e}`.
pub fn escape(text: &str) -> Cow<'_, str> {
    if text.bytes().all(is_plain) {
        return Cow::Borrowed(text);
    }
    let (mut escaped, mut copied) = (String::new(), 0);
    for (at, c) in find(text) {
        escaped.push_str(&text[copied..at]);
        escaped.extend(c.escape_unicode());
        copied = at + c.len_utf8();
    }
    if copied == 0 {
        return Cow::Borrowed(text);
    }
    Cow::Owned(escaped + &text[copied..])
}

/// Whether `byte` is printable ASCII, opens an ideograph, or opens nothing.
pub(crate) const fn is_plain(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | 0x80..=0xBF | 0xE4..=0xE9)
}

/// Whether ordinary writing needs `c` here. Each rule asks for a visible neighbour, so no run of
/// hidden characters passes.
fn is_needed(before: &str, c: char, after: &str) -> bool {
    let follows = |kind: fn(char) -> bool| before.ends_with(|c| kind(c) && !is_hidden(c));
    match c {
        '\r' => after.starts_with('\n'),
        JOINER | NON_JOINER if follows(is_shaped_letter) => true,
        JOINER => {
            let before = before.strip_suffix(EMOJI_STYLE).unwrap_or(before);
            before.ends_with(is_pictograph) && after.starts_with(is_pictograph)
        }
        TEXT_STYLE | EMOJI_STYLE => {
            let is_keycap = after.starts_with('\u{20E3}');
            follows(is_pictograph) || is_keycap && follows(|c| matches!(c, '0'..='9' | '#' | '*'))
        }
        // One selector chooses a form of an ideograph, as in Japanese names.
        '\u{E0100}'..='\u{E011F}' => follows(|c| matches!(c, '\u{3400}'..='\u{9FFF}')),
        _ => false,
    }
}

/// Whether `c` is of Arabic, Syriac, the scripts of India and Sri Lanka, Myanmar and Khmer.
fn is_shaped_letter(c: char) -> bool {
    matches!(
        c,
        '\u{600}'..='\u{77F}'
            | '\u{8A0}'..='\u{DFF}'
            | '\u{1000}'..='\u{109F}'
            | '\u{1780}'..='\u{17FF}'
    )
}

fn is_pictograph(c: char) -> bool {
    matches!(
        c,
        '©' | '®' | '‼' | '⁉' | '〰' | '〽' | '㊗' | '㊙'
            | '\u{2100}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}'
    )
}
