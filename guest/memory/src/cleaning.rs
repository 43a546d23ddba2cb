//! What is taken out of a text before any of it is kept.

use fofa_screen::hidden;
use fofa_screen::secrets::{self, MARK};

pub struct Cleaned {
    /// The text with secrets redacted, and hidden characters spelled out.
    pub text: String,
    /// The text with a gap for each secret and hidden character, so that no subject is made of a
    /// mark.
    pub bare: String,
    pub secrets: usize,
    pub hidden: usize,
}

pub fn clean(text: &str) -> Cleaned {
    let found = secrets::merge([secrets::find(text), secrets::assignments(text)].concat());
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
