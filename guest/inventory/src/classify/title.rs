//! Matches a page's title by its words, so that "Badminton" is no "admin" and an article about a
//! product is not that product.

use serde::Deserialize;

/// These set a title's parts apart, as in `Dashboard [Jenkins]`. A hyphen does so only between
/// spaces, or before Chinese.
const SEPARATORS: &[char] = &[
    '|', '｜', '–', '—', '·', '•', '»', '›', '‹', ':', '：', '_', '/', '[', ']', '【', '】', '(',
    ')', '（', '）', '\n',
];

/// These stand around a name without making it another, as in `Log in to Webmin`.
const FILLERS: &[&str] = &[
    " login ",
    " log in ",
    " logon ",
    " sign in ",
    " signin ",
    " welcome ",
    " to ",
    " the ",
    " home ",
    " page ",
    " ui ",
    " 登 录 ",
    " 登 陆 ",
    " 首 页 ",
    " 欢 迎 ",
];

/// A title with one of these may be about a product, so the product's name proves nothing in it.
const ARTICLE_WORDS: &[&str] = &[
    " blog ",
    " news ",
    " docs ",
    " documentation ",
    " tutorial ",
    " guide ",
    " tips ",
    " review ",
    " wikipedia ",
    " 博 客 ",
    " 教 程 ",
    " 文 档 ",
    " 新 闻 ",
];

/// A title with one of these asks or explains, and no part of it names a page.
const QUESTION_WORDS: &[&str] = &[" how ", " why ", " what ", " 如 何 ", " 怎 么 "];

/// A part with more words than this is a sentence, and no page's name.
const MAX_NAME_WORDS: usize = 6;

/// Chinese has no spaces, and this many of its characters weigh as much as a word.
const CHARS_A_WORD: usize = 4;

/// What tells of a page stands at the start of its title, and FOFA's titles are shorter.
const MAX_TITLE_BYTES: usize = 512;

/// A text's words in lower case, with a space on each side of each, so that a phrase is found by a
/// search for a substring. Each Chinese character is a word. Numbers, such as versions, are left out.
#[derive(Deserialize)]
#[serde(from = "String")]
struct Words(String);

impl Words {
    fn of(text: &str) -> Self {
        let mut words = String::from(" ");
        for run in text.split(|c: char| !c.is_alphanumeric()) {
            for piece in run.split_inclusive(is_chinese) {
                let letters = piece.trim_end_matches(is_chinese);
                for word in [letters, &piece[letters.len()..]] {
                    if !word
                        .trim_start_matches(['v', 'V'])
                        .bytes()
                        .all(|b| b.is_ascii_digit())
                    {
                        words.extend(word.chars().flat_map(char::to_lowercase));
                        words.push(' ');
                    }
                }
            }
        }
        Self(words)
    }

    fn without_fillers(self) -> Self {
        let mut rest = self.0.as_str();
        let strip = |rest: &'_ str| {
            FILLERS.iter().find_map(|filler| {
                if rest.starts_with(filler) {
                    Some(filler.len() - 1..rest.len())
                } else {
                    rest.strip_suffix(filler).map(|kept| 0..kept.len() + 1)
                }
            })
        };
        while let Some(kept) = strip(rest) {
            rest = &rest[kept];
        }
        Self(rest.to_owned())
    }

    fn is_name(&self) -> bool {
        let weight = |word: &str| {
            if word.starts_with(is_chinese) {
                1
            } else {
                CHARS_A_WORD
            }
        };
        self.0.split_whitespace().map(weight).sum::<usize>() <= MAX_NAME_WORDS * CHARS_A_WORD
    }
}

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self::of(&text)
    }
}

/// A whole part of a title, less its fillers.
#[derive(Deserialize)]
#[serde(from = "String")]
struct Name(String);

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(Words::of(&text).without_fillers().0)
    }
}

fn is_chinese(c: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&c)
}

pub struct Title {
    /// In lower case.
    text: String,
    words: Words,
    parts: Vec<Part>,
    is_article: bool,
}

struct Part {
    words: Words,
    name: Words,
}

impl Title {
    pub fn read(title: &str) -> Self {
        let title = &title[..title.floor_char_boundary(MAX_TITLE_BYTES)];
        let text = html_escape::decode_html_entities(title).to_lowercase();
        let words = Words::of(&text);
        let has_any = |listed: &[&str]| listed.iter().any(|word| words.0.contains(word));
        let read_part = |part| Part {
            words: Words::of(part),
            name: Words::of(part).without_fillers(),
        };
        let mut parts: Vec<_> = split(&text).map(read_part).collect();
        if has_any(QUESTION_WORDS) {
            parts.clear();
        }
        Self {
            is_article: has_any(ARTICLE_WORDS) || !parts.iter().all(|part| part.name.is_name()),
            parts,
            text,
            words,
        }
    }

    /// Whether the title has this name, and otherwise only fillers.
    fn is_only(&self, name: &Name) -> bool {
        let mut names = self
            .parts
            .iter()
            .map(|part| &part.name.0)
            .filter(|words| *words != " ");
        names.next() == Some(&name.0) && names.next().is_none()
    }
}

fn split(title: &str) -> impl Iterator<Item = &str> {
    let parts = title.split(SEPARATORS).flat_map(|part| part.split(" - "));
    parts.flat_map(|part| match part.split_once('-') {
        Some((first, second)) if second.starts_with(is_chinese) => [first, second],
        _ => [part, ""],
    })
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TitleRule {
    /// The title starts with this very text, which is in lower case.
    prefixes: Vec<String>,
    /// The title starts with these words.
    beginnings: Vec<Words>,
    /// A part of the title is this name and no more.
    names: Vec<Name>,
    /// As `names`, for those that are ordinary words too. The title has nothing else.
    whole_names: Vec<Name>,
    /// A short part ends in these words, as `Example Control Panel` does.
    endings: Vec<Words>,
    /// A short part has these words.
    phrases: Vec<Words>,
}

impl TitleRule {
    pub fn matches(&self, title: &Title) -> bool {
        self.prefixes
            .iter()
            .any(|prefix| title.text.starts_with(prefix))
            || self
                .beginnings
                .iter()
                .any(|words| title.words.0.starts_with(&words.0))
            || self.whole_names.iter().any(|name| title.is_only(name))
            || title
                .parts
                .iter()
                .any(|part| self.matches_part(part, title.is_article))
    }

    fn matches_part(&self, part: &Part, is_article: bool) -> bool {
        let ends_in =
            |words: &Words| part.name.0.ends_with(&words.0) || part.words.0.ends_with(&words.0);
        let has = |words: &Words| part.words.0.contains(&words.0);
        (!is_article && self.names.iter().any(|name| name.0 == part.name.0))
            || ((self.endings.iter().any(ends_in) || self.phrases.iter().any(has))
                && part.name.is_name())
    }
}
