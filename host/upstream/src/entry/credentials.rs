//! The credentials in a server's entry, which warden reports and no message may show.

use std::sync::LazyLock;

use fofa_base::text;
use fofa_screen::secrets::{self, Secret, is_credential_name};
use regex::Regex;

use super::placeholders::literal_part;
use super::{Entry, split_words};
use crate::Endpoint;

/// Shorter values are switches such as `1` or `true`; masking them would garble an error.
const MIN_MASKED_CHARS: usize = 6;

/// What documentation shows in a token's place, often after a real prefix such as `ghp_`.
static SAMPLE_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let filler = r"[\w-]{0,16}(x{8}[x_-]*|\*{3,}|\.{3}|…)";
    let phrase = r"([a-z0-9]{1,8}[_-]){0,3}(your[ _-][\w -]*|x{3,}|<[^<>]*>)|[\w -]*[ _-]here";
    text::regex(&format!(r"(?i)^({filler}|{phrase}|AKIA\w*EXAMPLE)$"))
});

/// What people write where a secret is yet to go, and values that are plainly switches.
static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    let orders = r"(replace|change)[ _-]?(me|this)([ _-].*)?|replace[ _-]with.*|your[_-].*";
    let requests = r"(enter|insert|paste|put|add)[ _-]your[ _-].*";
    let words = "placeholder|redacted|todo|tbd|true|false|none|null";
    text::regex(&format!(
        r"(?i)^(\W*|<.*>|\[?({orders}|{requests}|{words})\]?)$"
    ))
});

/// The same in other languages: "your …", "fill in …", "… here", or only the word for a key.
static TRANSLATED_STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = "[你您]的|[你您]自己|在此|此[处處]|这里|這[裡裏]|填[写寫入上]|[请請待必]填|[输輸]入|替[换換]|[换換改]成|粘贴|[占佔]位";
    let others = "あなたの|ここに|入力|여기에|입력|당신의";
    let yours = r"^\W*(ваша?|tu|su|seu|sua|votre|deine?|ihre?)[ _-](api|token|cl[aeé]|chave|schl|ключ|токен)";
    let nouns = r"^\W*[a-z _-]*(我的|示例|访问|应用|接口)?[a-z _-]*([密秘][钥鑰]|金鑰|密[码碼]|令牌|口令|キー|トークン)\W*$";
    text::regex(&format!("(?i){chinese}|{others}|{yours}|{nouns}"))
});

/// What no phrase has: three digits, or a word longer than a product's name. A real key is at times
/// pasted beside the words that ask for it.
static KEY_MATERIAL: LazyLock<Regex> =
    LazyLock::new(|| text::regex("([0-9][^0-9]*){3}|[A-Za-z0-9]{20}"));

/// Where a secret manager keeps the value, or a command that fetches it.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let schemes = r"op|bws?|pass|vault|keychain|keyring|ref\+\w+";
    text::regex(&format!(
        r"^(({schemes})://.+|arn:aws[\w-]*:(secretsmanager|ssm):.+|\$\(.+\))$"
    ))
});

static AUTH_SCHEME: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r"(?i)^(bearer|basic|token)(\s+|$)"));

/// `NAME=value`, `--name=value`, `Name: value`, or a URL's `?name=value`.
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r"^-{0,2}([\w.-]+)(?:=|: *)(.*)$|[?&;]([\w.-]+)=([^&#;\s]*)"));

/// A value, with the name that it goes by there.
struct Candidate {
    location: String,
    name: String,
    value: String,
}

#[derive(Clone, Copy)]
pub enum Evidence {
    /// The value has the shape of the kind of secret that this label names.
    Shape(&'static str),
    /// The value's name or place is that of a credential.
    Context,
}

/// The location of each credential that is written in the entry, and what gives it away.
pub fn find(entry: &Entry) -> impl Iterator<Item = (String, Evidence)> {
    candidates(entry).filter_map(|candidate| {
        let evidence = judge(&candidate)?;
        Some((candidate.location, evidence))
    })
}

/// What must be masked if the server echoes it.
pub fn resolved_values(entry: &Entry, resolved: &Endpoint) -> Vec<String> {
    let mut filled = entry.clone();
    match resolved.clone() {
        Endpoint::Stdio(launch) => {
            filled.words = [vec![launch.program], launch.args].concat();
            filled.env = launch.env;
        }
        Endpoint::Http { url, headers } => {
            filled.url = Some(url);
            filled.headers = headers;
        }
    }
    written_values(&filled)
}

/// What no message about the entry may show.
pub fn written_values(entry: &Entry) -> Vec<String> {
    let secret = candidates(entry).filter(|candidate| judge(candidate).is_some());
    let values = secret.map(|candidate| AUTH_SCHEME.replace(&candidate.value, "").into_owned());
    values
        .filter(|value| value.len() >= MIN_MASKED_CHARS)
        .collect()
}

fn candidates(entry: &Entry) -> impl Iterator<Item = Candidate> {
    let mut found = Vec::new();
    let mut add = |location: String, name: &str, value: &str| {
        add_with_parts(&mut found, &location, name, value)
    };
    for (name, value) in entry.env.iter().chain(&entry.other_values) {
        add(name.clone(), name, value);
    }
    for (name, value) in &entry.headers {
        add(format!("headers.{name}"), name, value);
    }
    if let Some(url) = &entry.url {
        add("url".to_owned(), "", url);
    }
    if let Some(program) = entry.words.first() {
        add("command".to_owned(), "", program);
    }
    for (index, pair) in entry.words.windows(2).enumerate() {
        let location = format!("args[{index}]");
        add(location.clone(), option_name(&pair[0], &pair[1]), &pair[1]);
        // A shell's script is one argument that holds many.
        let script = split_words(&pair[1]);
        for (at, word) in script.iter().enumerate().filter(|_| script.len() > 1) {
            let before = at.checked_sub(1).map_or("", |before| &script[before]);
            add(location.clone(), option_name(before, word), word);
        }
    }
    found.into_iter()
}

/// The name of the option `before`, if `word` is its value.
fn option_name<'a>(before: &'a str, word: &str) -> &'a str {
    if before.starts_with('-') && !before.contains('=') && !word.starts_with('-') {
        before.trim_start_matches('-')
    } else {
        ""
    }
}

fn add_with_parts(found: &mut Vec<Candidate>, location: &str, name: &str, value: &str) {
    let mut add = |name: &str, value: &str| {
        found.push(Candidate {
            location: location.to_owned(),
            name: name.to_owned(),
            value: value.trim().to_owned(),
        });
    };
    add(name, value);
    // A query is read apart, since `https:` reads as an assignment of all the rest.
    let query = value.find('?').map(|start| &value[start..]);
    for text in std::iter::once(value).chain(query) {
        for parts in ASSIGNMENT.captures_iter(text) {
            match (
                parts.get(1).zip(parts.get(2)),
                parts.get(3).zip(parts.get(4)),
            ) {
                (Some((name, value)), _) => add(name.as_str(), value.as_str()),
                // In a URL, a bare `key` is a credential, as in FOFA's own.
                (_, Some((name, value))) if name.as_str() == "key" => {
                    add("api_key", value.as_str())
                }
                (_, Some((name, value))) => add(name.as_str(), value.as_str()),
                _ => {}
            }
        }
    }
}

/// The tokens in `text` that their shape gives away, without the samples.
pub fn tokens(text: &str) -> impl Iterator<Item = Secret> {
    let is_by_context =
        |found: &Secret| matches!(found.label, "url-password" | "cookie" | "authorization");
    // A header's value is found as a whole, and may hold a token.
    let found = secrets::find(text).into_iter().flat_map(move |outer| {
        if !is_by_context(&outer) {
            return vec![outer];
        }
        let mut inner = secrets::find(&text[outer.range.clone()]);
        for Secret { range, .. } in &mut inner {
            *range = outer.range.start + range.start..outer.range.start + range.end;
        }
        inner
    });
    found.filter(move |found| {
        !is_by_context(found) && !SAMPLE_TOKEN.is_match(&text[found.range.clone()])
    })
}

fn judge(candidate: &Candidate) -> Option<Evidence> {
    let literal = literal_part(&candidate.value);
    let literal = AUTH_SCHEME.replace(literal.trim(), "");
    // Shapes come first: a real token is often pasted between a sample's `<` and `>`.
    if let Some(token) = tokens(&literal).next() {
        return Some(Evidence::Shape(token.label));
    }
    let is_hex_key = literal.len() == 32 && literal.bytes().all(|b| b.is_ascii_hexdigit());
    if fofa_keys::occur_in(&literal)
        || (is_hex_key && candidate.name.to_lowercase().contains("fofa"))
    {
        return Some(Evidence::Shape("fofa-key"));
    }
    let has_url_password = secrets::find(&literal)
        .into_iter()
        .any(|secret| secret.label == "url-password" && may_be_secret(&literal[secret.range]));
    let is_named_as_one = is_credential_name(&candidate.name) && may_be_secret(&literal);
    (has_url_password || is_named_as_one).then_some(Evidence::Context)
}

fn may_be_secret(value: &str) -> bool {
    let is_translated = TRANSLATED_STAND_IN.is_match(value) && !KEY_MATERIAL.is_match(value);
    let forms = [&SAMPLE_TOKEN, &STAND_IN, &REFERENCE];
    !is_translated && !forms.iter().any(|form| form.is_match(value))
}
