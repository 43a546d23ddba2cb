//! What a text is about, by rule.

use std::cmp::Reverse;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::words::{self, push_new};

/// The most keywords, which are enough to tell one note from another. Each costs a write
/// when a note is stored.
const MAX_KEYWORDS: usize = 8;

/// The length of a keyword. Shorter words say little, and longer ones are hashes or, in Chinese,
/// whole clauses.
const KEYWORD_CHARS: RangeInclusive<usize> = 3..=24;
const UNSPACED_KEYWORD_CHARS: RangeInclusive<usize> = 2..=8;

/// The DNS's own limits on a name.
const MAX_DOMAIN_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

/// The CVE record format's limits on the number after the year.
const CVE_DIGITS: RangeInclusive<usize> = 4..=19;

/// Outside a URL, `index.php` and `response.data` look like domains too. So there the last label
/// must be one of these, or a country's two letters.
const GENERIC_ENDINGS: &str = "com net org edu gov mil int info biz app dev cloud online site \
    shop store tech top xyz club vip pro live link icu asia mobi ltd wang work fun space website \
    news blog email network group arpa onion local internal corp lan example test invalid";
const FILE_ENDINGS: &str = "cs db go gz js md py rb rs sh so ts xz";

/// The subjects of a text. Each list is in the order of the text, except that among keywords the
/// commonest come first.
#[derive(Default, Serialize, Deserialize)]
pub struct Subjects {
    pub domains: Vec<String>,
    pub addresses: Vec<String>,
    pub cves: Vec<String>,
    pub keywords: Vec<String>,
}

impl Subjects {
    pub const KINDS: [&str; 4] = ["domains", "addresses", "cves", "keywords"];

    pub fn of(text: &str) -> Self {
        // Reports write `example[.]com` so that nobody clicks it.
        let text = text.to_lowercase().replace("[.]", ".");
        let mut subjects = Self::default();
        for word in words::split(&text) {
            if word.starts_with(words::is_unspaced) {
                let parts = word.split(words::is_particle);
                let parts =
                    parts.filter(|part| UNSPACED_KEYWORD_CHARS.contains(&part.chars().count()));
                subjects.keywords.extend(parts.map(str::to_owned));
            } else {
                subjects.read_path(word);
            }
        }
        subjects.keywords = commonest(&subjects.keywords);
        subjects
    }

    /// Each subject, with its kind.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&'static str, &str)> {
        let lists = [&self.domains, &self.addresses, &self.cves, &self.keywords];
        let kinds = Self::KINDS.into_iter().zip(lists);
        kinds.flat_map(|(kind, list)| list.iter().map(move |subject| (kind, subject.as_str())))
    }

    /// The domains and the addresses.
    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        self.domains
            .iter()
            .chain(&self.addresses)
            .map(String::as_str)
    }

    /// A word, or several with slashes between: a URL, a path or a network.
    fn read_path(&mut self, path: &str) {
        let segments: Vec<_> = path.split('/').map(|s| s.trim_end_matches('.')).collect();
        for (index, segment) in segments.iter().enumerate() {
            let is_host =
                index >= 2 && segments[index - 1].is_empty() && segments[index - 2].ends_with(':');
            let next = segments.get(index + 1).filter(|_| !is_host).copied();
            let unlabelled = segment.split_once(':').map_or("", |(_, rest)| rest);
            let whole = [segment, unlabelled, segment.trim_end_matches(':')];
            match whole.iter().find_map(|text| address(text, next)) {
                Some(address) => push_new(&mut self.addresses, address),
                None => segment
                    .split(':')
                    .for_each(|word| self.read_word(word, is_host)),
            }
        }
    }

    fn read_word(&mut self, word: &str, is_host: bool) {
        let word = words::trim(word);
        if let Some(address) = address(word, None) {
            push_new(&mut self.addresses, address);
        } else if let Some(id) = cve(word) {
            push_new(&mut self.cves, id);
        } else if is_domain(word, is_host) {
            push_new(&mut self.domains, word.to_owned());
        } else if let Some((first, _)) = word.split_once('-')
            && let Some(address) = address(first, None)
        {
            // A range, which is known by its start.
            push_new(&mut self.addresses, address);
        } else if word.starts_with(char::is_alphabetic)
            && KEYWORD_CHARS.contains(&word.chars().count())
            && !words::is_stop_word(word)
        {
            self.keywords.push(word.to_owned());
        }
    }
}

/// An address in its usual spelling, as a network if what follows its slash is a prefix length.
fn address(text: &str, after_slash: Option<&str>) -> Option<String> {
    // With no digit it is more likely code, as `add::face` is.
    let address: IpAddr = text
        .parse()
        .ok()
        .filter(|_| text.contains(char::is_numeric))?;
    let bits = if address.is_ipv4() { 32 } else { 128 };
    Some(
        match after_slash.and_then(|prefix| prefix.parse::<u8>().ok()) {
            Some(prefix) if prefix <= bits => format!("{address}/{prefix}"),
            _ => address.to_string(),
        },
    )
}

fn cve(word: &str) -> Option<String> {
    let (year, rest) = word.strip_prefix("cve-")?.split_once('-')?;
    let number = rest.split(['-', '.', '_']).next()?;
    let is_id = year.len() == 4
        && CVE_DIGITS.contains(&number.len())
        && year
            .bytes()
            .chain(number.bytes())
            .all(|byte| byte.is_ascii_digit());
    is_id.then(|| format!("CVE-{year}-{number}"))
}

fn is_domain(word: &str, is_host: bool) -> bool {
    let Some((_, ending)) = word.rsplit_once('.') else {
        return false;
    };
    let is_among = |endings: &str| endings.split(' ').any(|known| known == ending);
    let is_country = ending.len() == 2
        && ending.bytes().all(|b| b.is_ascii_lowercase())
        && !is_among(FILE_ENDINGS);
    word.len() <= MAX_DOMAIN_BYTES
        && word
            .split('.')
            .all(|label| (1..=MAX_LABEL_BYTES).contains(&label.len()))
        && ending.starts_with(char::is_alphabetic)
        && (is_host || is_country || is_among(GENERIC_ENDINGS) || ending.starts_with("xn--"))
}

/// The commonest words, and the earliest in a tie.
fn commonest(words: &[String]) -> Vec<String> {
    let mut counted = std::collections::BTreeMap::new();
    for (place, word) in words.iter().enumerate() {
        counted.entry(word).or_insert((0, place)).0 += 1;
    }
    let mut counted = Vec::from_iter(counted);
    counted.sort_by_key(|&(_, (count, place))| (Reverse(count), place));
    counted
        .into_iter()
        .take(MAX_KEYWORDS)
        .map(|(word, _)| word.clone())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Subjects;

    #[test]
    fn domains_are_found_wherever_they_stand() {
        let found = Subjects::of(
            "See https://A.example.com:8443/x.php?u=1, bob@mail.example.org, *.example.net. \
             主站b.example.com的 c[.]example[.]com (a.example.com) host:d.example.com",
        );
        let expected =
            "a.example.com mail.example.org example.net b.example.com c.example.com d.example.com";
        assert_eq!(found.domains.join(" "), expected);
    }

    #[test]
    fn files_versions_times_and_code_are_neither_domains_nor_addresses() {
        let found = Subjects::of(
            "index.php app.js setup.py e.g. response.data nginx/1.18.0 1.2.3.4.5 999.0.2.1 \
             12:30:45 00:00:5e:00:53:01 std::fmt add::face",
        );
        assert_eq!((found.domains, found.addresses), (vec![], vec![]));
    }

    #[test]
    fn addresses_and_networks_get_their_usual_spelling() {
        let found = Subjects::of(
            "192.0.2.1:443, ip:198.51.100.0/24. http://192.0.2.2/8 [2001:DB8:0::1]:80 \
             2001:db8::/32 地址203.0.113.9。192.0.2.1",
        );
        let expected = "192.0.2.1 198.51.100.0/24 192.0.2.2 2001:db8::1 2001:db8::/32 203.0.113.9";
        assert_eq!(found.addresses.join(" "), expected);
    }

    #[test]
    fn cve_ids_are_whole_and_in_capitals() {
        let found = Subjects::of(
            "存在cve-2021-44228漏洞, CVE-2014-0160/CVE-2024-3094. CVE-21-1 CVE-2020-12",
        );
        assert_eq!(
            found.cves,
            ["CVE-2021-44228", "CVE-2014-0160", "CVE-2024-3094"]
        );
    }

    #[test]
    fn keywords_are_the_commonest_words_that_say_something() {
        let found =
            Subjects::of("The login of Jenkins is open; jenkins on example.com 后台的弱口令");
        assert_eq!(
            found.keywords,
            ["jenkins", "login", "open", "后台", "弱口令"]
        );
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn any_text_gives_subjects_that_can_be_ids(
            text in r#"(password|密码|cve-|com|://|[:：="'\\/.\- 1aİ漏\u{202e}]|\PC){0,60}"#,
        ) {
            for (_, subject) in Subjects::of(&crate::cleaning::clean(&text).bare).iter() {
                assert!((1..=super::MAX_DOMAIN_BYTES).contains(&subject.len()));
                assert!(!subject.contains(fofa_screen::hidden::is_hidden));
            }
        }
    }
}
