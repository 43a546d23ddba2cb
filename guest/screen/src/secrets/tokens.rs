//! Tokens that their issuers made recognisable: a prefix, then a run of certain characters.

use std::ops::RangeInclusive;

use super::Secret;

struct Shape {
    label: &'static str,
    prefixes: &'static [&'static str],
    /// What the body may hold besides letters and digits.
    signs: &'static [u8],
    length: RangeInclusive<usize>,
}

const fn shape(
    label: &'static str,
    prefixes: &'static [&'static str],
    signs: &'static [u8],
    length: RangeInclusive<usize>,
) -> Shape {
    Shape {
        label,
        prefixes,
        signs,
        length,
    }
}

const ANY: usize = usize::MAX;
const AWS: &str = "aws-access-key";
/// `{"` in base64, with which a JWT's header and its claims both begin.
const JWT_OPENING: &[u8] = b"eyJ";

const SHAPES: &[Shape] = &[
    shape(AWS, &["AKIA", "ASIA"], b"", 16..=16),
    shape(
        "github-token",
        &["ghp_", "gho_", "ghs_", "ghr_", "ghu_"],
        b"",
        36..=ANY,
    ),
    shape("github-pat", &["github_pat_"], b"_", 60..=ANY),
    shape("anthropic-key", &["sk-ant-"], b"_-", 20..=ANY),
    shape(
        "openai-key",
        &["sk-proj-", "sk-svcacct-", "sk-admin-"],
        b"_-",
        20..=ANY,
    ),
    // With no hyphens, or it would take in style names such as `sk-fading-circle-wrapper`.
    shape("openai-key", &["sk-"], b"", 20..=ANY),
    shape(
        "slack-token",
        &["xoxb-", "xoxa-", "xoxp-", "xoxr-", "xoxs-"],
        b"-",
        10..=ANY,
    ),
    shape("google-api-key", &["AIza"], b"_-", 35..=35),
    shape(
        "stripe-key",
        &["sk_live_", "sk_test_", "rk_live_", "rk_test_"],
        b"",
        16..=ANY,
    ),
    shape("gitlab-pat", &["glpat-"], b"_-", 20..=ANY),
    shape("npm-token", &["npm_"], b"", 36..=36),
    shape("alibaba-access-key", &["LTAI"], b"", 12..=20),
    shape("tencent-secret-id", &["AKID"], b"", 32..=32),
];

/// Authorization schemes, each with what its token may hold besides letters and digits.
const SCHEMES: &[(&str, &[u8])] = &[
    ("Bearer ", b"-._~+/"),
    ("bearer ", b"-._~+/"),
    ("Basic ", b"+/"),
];
/// The shortest token to redact after a scheme with no header's name before it. Anything shorter
/// may well be a word.
const MIN_CREDENTIAL_BYTES: usize = 16;

/// For a token's first and second byte, the shapes that can have it, as bits.
pub(super) const fn openings() -> [[u16; 256]; 2] {
    const fn add(table: &mut [[u16; 256]; 2], prefix: &[u8], bit: usize) {
        table[0][prefix[0] as usize] |= 1 << bit;
        table[1][prefix[1] as usize] |= 1 << bit;
    }
    let (mut table, mut index) = ([[0; 256]; 2], 0);
    while index < SHAPES.len() {
        let mut prefixes = SHAPES[index].prefixes;
        while let [prefix, others @ ..] = prefixes {
            add(&mut table, prefix.as_bytes(), index);
            prefixes = others;
        }
        index += 1;
    }
    let mut schemes = SCHEMES;
    while let [(scheme, _), others @ ..] = schemes {
        add(&mut table, scheme.as_bytes(), index);
        schemes = others;
    }
    add(&mut table, JWT_OPENING, 0);
    table
}

/// The token that is recognised at `at`, if one is.
pub(super) fn read(text: &[u8], at: usize) -> Option<Secret> {
    let (before, rest) = text.split_at(at);
    if rest.starts_with(JWT_OPENING) {
        return jwt(text, at);
    }
    if !is_word_start(before) {
        return None;
    }
    let known = known(rest).map(|(label, length)| Secret {
        label,
        range: at..at + length,
    });
    known.or_else(|| after_scheme(text, at))
}

fn known(text: &[u8]) -> Option<(&'static str, usize)> {
    SHAPES
        .iter()
        .find_map(|shape| Some((shape.label, shape.length_in(text)?)))
}

/// Whether a word starts after `before`. One also starts after an escape that ends in a letter or
/// digit, such as `\n` or `%3D`.
fn is_word_start(before: &[u8]) -> bool {
    match before {
        []
        | [.., b'\\', b'n' | b'r' | b't' | b'0']
        | [.., b'%', _, _]
        | [.., b'\\', b'x' | b'0'..=b'3', _, _]
        | [.., b'\\', b'u', _, _, _, _] => true,
        [.., last] => !last.is_ascii_alphanumeric() || ends_in_terminal_code(before),
    }
}

/// Whether `text` ends in a code such as `ESC[1;32m`. The escape itself is written in too many ways
/// to ask for.
fn ends_in_terminal_code(text: &[u8]) -> bool {
    let [code @ .., b'm' | b'K' | b'J' | b'H'] = text else {
        return false;
    };
    code.iter()
        .rfind(|byte| !matches!(byte, b'0'..=b'9' | b';'))
        == Some(&b'[')
}

impl Shape {
    fn length_in(&self, text: &[u8]) -> Option<usize> {
        let mut prefixes = self.prefixes.iter();
        let body = prefixes.find_map(|prefix| text.strip_prefix(prefix.as_bytes()))?;
        let length = run(&body[..body.len().min(*self.length.end())], self.signs);
        let runs_on = body.get(length).is_some_and(u8::is_ascii_alphanumeric);
        let is_wrong_case = self.label == AWS && body[..length].iter().any(u8::is_ascii_lowercase);
        (self.length.contains(&length) && !runs_on && !is_wrong_case)
            .then_some(text.len() - body.len() + length)
    }
}

/// The JWT whose claims begin at `claims`. Found from there, each run of base64 is read a bounded
/// number of times, however many headers seem to begin in it.
fn jwt(text: &[u8], claims: usize) -> Option<Secret> {
    let header = text[..claims].strip_suffix(b".")?;
    let part = |text: &[u8]| run(text, b"_-");
    let signature = text[claims + part(&text[claims..])..].strip_prefix(b".")?;
    let is_outside = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte);
    let earliest = header.iter().rposition(is_outside).map_or(0, |at| at + 1);
    let start = (earliest..header.len())
        .find(|&at| header[at..].starts_with(JWT_OPENING) && is_word_start(&header[..at]))?;
    Some(Secret {
        label: "jwt",
        range: start..text.len() - signature.len() + part(signature),
    })
}

/// The token of `Bearer …` or `Basic …`, if it is long and looks like no word.
fn after_scheme(text: &[u8], at: usize) -> Option<Secret> {
    let (rest, signs) = SCHEMES
        .iter()
        .find_map(|(scheme, signs)| Some((text[at..].strip_prefix(scheme.as_bytes())?, signs)))?;
    let token = &rest[..run(rest, signs)];
    let length = token.len()
        + rest[token.len()..]
            .iter()
            .take_while(|&&byte| byte == b'=')
            .count();
    let is_common =
        |kind: fn(&u8) -> bool| token.iter().filter(|byte| kind(byte)).count() * 4 >= length;
    let is_random = token.iter().any(u8::is_ascii_digit)
        || (is_common(u8::is_ascii_uppercase) && is_common(u8::is_ascii_lowercase));
    let start = text.len() - rest.len();
    (length >= MIN_CREDENTIAL_BYTES && is_random).then(|| Secret {
        label: match known(token) {
            Some((label, _)) => label,
            None if token.starts_with(JWT_OPENING) => "jwt",
            None => "authorization",
        },
        range: start..start + length,
    })
}

fn run(text: &[u8], signs: &[u8]) -> usize {
    let fits = |byte: &&u8| byte.is_ascii_alphanumeric() || signs.contains(byte);
    text.iter().take_while(fits).count()
}
