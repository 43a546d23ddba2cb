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

/// For a token's first and second byte, the shapes that can have it, as bits. The last is a JWT's.
static OPENINGS: [[u16; 256]; 2] = {
    let (mut table, mut index) = ([[0; 256]; 2], 0);
    while index < SHAPES.len() {
        let mut prefixes = SHAPES[index].prefixes;
        while let [prefix, others @ ..] = prefixes {
            table[0][prefix.as_bytes()[0] as usize] |= 1 << index;
            table[1][prefix.as_bytes()[1] as usize] |= 1 << index;
            prefixes = others;
        }
        index += 1;
    }
    table[0][JWT_OPENING[0] as usize] |= 1 << index;
    table[1][JWT_OPENING[1] as usize] |= 1 << index;
    table
};

pub(super) fn may_open(byte: u8) -> bool {
    OPENINGS[0][usize::from(byte)] != 0
}

/// The token that begins at `start`, if one does.
pub(super) fn read(text: &[u8], start: usize) -> Option<Secret> {
    let (before, rest) = text.split_at(start);
    let &[first, second] = rest.first_chunk()?;
    if OPENINGS[0][usize::from(first)] & OPENINGS[1][usize::from(second)] == 0
        || !is_word_start(before)
    {
        return None;
    }
    let known = SHAPES
        .iter()
        .find_map(|shape| Some((shape.label, shape.length_in(rest)?)));
    let (label, length) = known.or_else(|| Some(("jwt", jwt_length(before, rest)?)))?;
    Some(Secret {
        label,
        range: start..start + length,
    })
}

/// A word also starts after an escape that ends in a letter or digit, such as `\n` or `%3D`.
fn is_word_start(before: &[u8]) -> bool {
    match before {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => {
            true
        }
        [.., last] => !last.is_ascii_alphanumeric(),
    }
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

fn jwt_length(before: &[u8], text: &[u8]) -> Option<usize> {
    // Starting only where a run of base64 does, this reads each run a bounded number of times.
    if !text.starts_with(JWT_OPENING) || matches!(before, [.., b'-' | b'_']) {
        return None;
    }
    let part = |text: &[u8]| run(text, b"_-");
    let claims = text[part(text)..].strip_prefix(b".")?;
    let signature = claims[part(claims)..].strip_prefix(b".")?;
    claims
        .starts_with(JWT_OPENING)
        .then(|| text.len() - signature.len() + part(signature))
}

fn run(text: &[u8], signs: &[u8]) -> usize {
    let fits = |byte: &&u8| byte.is_ascii_alphanumeric() || signs.contains(byte);
    text.iter().take_while(fits).count()
}
