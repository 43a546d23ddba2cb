//! What is taken out of a text before any of it is kept.

use std::ops::Range;

use fofa_screen::hidden;
use fofa_screen::secrets::{self, Secret};

const QUOTES: [char; 3] = ['"', '\'', '`'];
const CHINESE_NAMES: [&str; 4] = ["密码", "口令", "密钥", "令牌"];
const MARK: &str = "[redacted:";

pub struct Cleaned {
    /// With secrets redacted, and hidden characters spelled out.
    pub text: String,
    /// With a gap for each of both, so that no subject is made of a mark.
    pub bare: String,
    pub secrets: usize,
    pub hidden: usize,
}

pub fn clean(text: &str) -> Cleaned {
    let found = secrets::merge([secrets::find(text), assignments(text)].concat());
    let redacted = secrets::redact(text, &found);
    let mut parts = redacted.split(MARK);
    let first = parts.next();
    let after_marks = parts.map(|part| part.split_once(']').map_or(part, |(_, rest)| rest));
    let kept: Vec<_> = first.into_iter().chain(after_marks).collect();
    Cleaned {
        text: hidden::escape(&redacted).into_owned(),
        bare: kept.join(" ").replace(hidden::is_hidden, " "),
        secrets: found.len(),
        hidden: hidden::find(&redacted).count(),
    }
}

/// The values of `password=…`, `"api_key": "…"` and the like, which people paste into notes.
fn assignments(text: &str) -> Vec<Secret> {
    let mut found: Vec<Secret> = Vec::new();
    for (at, sign) in text.match_indices(['=', ':', '：']) {
        if found.last().is_none_or(|last| last.range.end <= at) {
            let range = assigned(text, at, sign);
            found.extend(range.map(|range| Secret {
                label: "credential",
                range,
            }));
        }
    }
    found
}

/// Where the value after the `sign` at `at` lies, if the name before it is a credential's.
fn assigned(text: &str, at: usize, sign: &str) -> Option<Range<usize>> {
    let written = text[..at].trim_end_matches([' ', '\t', '"', '\'', '`', '\\', '*']);
    let lead = written.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let name = written[lead.len()..].to_ascii_lowercase();
    let is_in_url = lead.ends_with(['?', '&']);
    // `secrets::find` reads these headers, and keeps their schemes and cookie names.
    let is_header = sign == ":" && (name.ends_with("cookie") || name.ends_with("authorization"));
    let is_credential = secrets::is_credential_name(&name)
        || name == "pwd"
        || (sign == "=" && name == "pass")
        || (is_in_url && name == "key")
        || CHINESE_NAMES.iter().any(|name| written.ends_with(name));
    if !is_credential || is_header {
        return None;
    }

    let after = &text[at + sign.len()..];
    // As in the query `body="password:"`, where the quote closes.
    let opening = lead.chars().next_back().filter(|c| QUOTES.contains(c));
    if written.len() == at && opening.is_some_and(|quote| after.starts_with(quote)) {
        return None;
    }
    let after = after.strip_prefix("** ").unwrap_or(after);
    let after = after
        .trim_start_matches(['=', '>'])
        .trim_start_matches([' ', '\t']);
    let after = ["Bearer ", "Basic ", "\\"]
        .iter()
        .find_map(|lead| after.strip_prefix(lead))
        .unwrap_or(after);
    let (rest, value) = match after.chars().next().filter(|c| QUOTES.contains(c)) {
        Some(quote) => (&after[1..], quoted(&after[1..], quote)),
        None => (after, unquoted(after, is_in_url)),
    };
    let start = text.len() - rest.len();
    (!value.is_empty() && !value.starts_with(MARK)).then(|| start..start + value.len())
}

/// Up to the closing quote, or else the line's end.
fn quoted(text: &str, quote: char) -> &str {
    let mut is_escaped = false;
    let ends = |c: char| {
        let ends = c == '\n' || (c == quote && !is_escaped);
        is_escaped = c == '\\' && !is_escaped;
        ends
    };
    text.split(ends).next().unwrap_or(text)
}

fn unquoted(text: &str, is_in_url: bool) -> &str {
    let ends = |c: char| c.is_whitespace() || "，。；、）".contains(c) || (is_in_url && c == '&');
    let value = text.split(ends).next().unwrap_or(text);
    value.trim_end_matches([',', ';', '"', '\'', '`'])
}

#[cfg(test)]
mod tests {
    use super::clean;

    #[test]
    fn assigned_credentials_are_redacted_and_the_rest_is_kept() {
        for (text, expected) in [
            ("password=hunter2 works", "password=# works"),
            ("DB_PASSWORD = a&b;c, then", "DB_PASSWORD = #, then"),
            ("Password: hunter2\nnext", "Password: #\nnext"),
            ("**Password:** hunter2", "**Password:** #"),
            (
                r#"{"client_secret": "a \" b", "n": 1}"#,
                r##"{"client_secret": "#", "n": 1}"##,
            ),
            ("'secret' => 'a b'", "'secret' => '#'"),
            ("/v1?key=0a1b&size=1", "/v1?key=#&size=1"),
            ("token=Bearer abc", "token=Bearer #"),
            ("后台密码：hunter2，已上报", "后台密码：#，已上报"),
        ] {
            let cleaned = clean(text);
            assert_eq!(cleaned.text, expected.replace('#', "[redacted:credential]"));
            assert_eq!(cleaned.secrets, 1, "{text}");
        }
    }

    #[test]
    fn talk_of_credentials_is_left_alone() {
        for text in [
            "the password page at auth.example.com:443",
            r#"body="password:" && port="80""#,
            "max_tokens=100, sort_key=ip, first pass: done",
            "password=[redacted:credential]",
            "password:\nunknown",
        ] {
            assert_eq!((clean(text).text.as_str(), clean(text).secrets), (text, 0));
        }
    }

    #[test]
    fn headers_keep_what_is_not_secret() {
        let cleaned = clean("Set-Cookie: sid=4f2a; Path=/");
        assert_eq!(cleaned.text, "Set-Cookie: sid=[redacted:cookie]; Path=/");
        assert_eq!(cleaned.bare, "Set-Cookie: sid= ; Path=/");
    }

    #[test]
    fn hidden_characters_are_spelled_out_and_counted() {
        let cleaned = clean("a\u{202e}b\u{1b}");
        assert_eq!(
            (cleaned.text.as_str(), cleaned.hidden),
            (r"a\u{202e}b\u{1b}", 2)
        );
    }
}
