//! The two public feeds, read into the few facts that are used of them.
//!
//! A feed that lacks entries would hide findings, so one that is not whole is refused whole.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

/// Each feed has some thousands of entries, and is handed to the guest for each question.
const MAX_ENTRIES: usize = 100_000;

/// An entry's texts are names and numbers. A longer one is cut, since it may go into a sentence.
const MAX_TEXT_BYTES: usize = 200;
const MAX_CVE_BYTES: usize = 40;

/// An entry of CISA's KEV.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Exploit {
    pub vendor: String,
    pub product: String,
    pub cve: String,
    pub added: String,
    pub is_ransomware: bool,
}

/// A release cycle on endoflife.date.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Release {
    /// The name of the product's page.
    pub product: String,
    pub cycle: String,
    pub end: Option<String>,
    pub has_ended: bool,
}

/// One feed's entries, and the day on which it was published.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Dated<T> {
    pub as_of: String,
    pub entries: Vec<T>,
}

#[derive(Debug)]
pub enum Feed {
    Kev(Dated<Exploit>),
    EndOfLife(Dated<Release>),
}

/// The keys that tell the feeds apart.
#[derive(Deserialize)]
struct Outline {
    vulnerabilities: Option<IgnoredAny>,
    result: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Kev {
    date_released: String,
    count: Option<usize>,
    vulnerabilities: Vec<KevEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KevEntry {
    #[serde(rename = "cveID")]
    cve: String,
    vendor_project: String,
    product: String,
    date_added: String,
    known_ransomware_campaign_use: Option<String>,
}

#[derive(Deserialize)]
struct EndOfLife {
    generated_at: String,
    total: Option<usize>,
    result: Vec<Page>,
}

#[derive(Deserialize)]
struct Page {
    name: String,
    releases: Vec<Cycle>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cycle {
    name: String,
    is_eol: Option<bool>,
    eol_from: Option<String>,
}

impl Feed {
    /// Reads either feed. The error is a clause, such as "it is cut short".
    pub fn parse(json: &str) -> Result<Self, String> {
        const FOREIGN: &str =
            "it is neither CISA's KEV nor endoflife.date's list of products, as JSON";
        if json.trim().is_empty() {
            return Err("it is empty".to_owned());
        }
        let unreadable = |name: &str, error: serde_json::Error| {
            format!(
                "it is not {name}: line {} has a missing or wrong value",
                error.line()
            )
        };
        match serde_json::from_str(json) {
            Err(error) if error.is_eof() => Err("it is cut short".to_owned()),
            Ok(Outline {
                vulnerabilities: Some(_),
                ..
            }) => {
                let feed: Kev =
                    serde_json::from_str(json).map_err(|it| unreadable("CISA's KEV", it))?;
                feed.check().map(Self::Kev)
            }
            Ok(Outline {
                result: Some(_), ..
            }) => {
                let name = "endoflife.date's full list of products";
                let feed: EndOfLife =
                    serde_json::from_str(json).map_err(|it| unreadable(name, it))?;
                feed.check().map(Self::EndOfLife)
            }
            _ => Err(FOREIGN.to_owned()),
        }
    }
}

impl Kev {
    fn check(self) -> Result<Dated<Exploit>, String> {
        check_count(self.count, self.vulnerabilities.len())?;
        let read = |entry: KevEntry| {
            let ransomware = entry.known_ransomware_campaign_use.unwrap_or_default();
            Ok(Exploit {
                vendor: cut(&entry.vendor_project, MAX_TEXT_BYTES),
                product: cut(&entry.product, MAX_TEXT_BYTES),
                cve: cut(&entry.cve, MAX_CVE_BYTES),
                added: day(&entry.date_added)?,
                is_ransomware: ransomware.eq_ignore_ascii_case("known"),
            })
        };
        Dated::of(
            &self.date_released,
            self.vulnerabilities.into_iter().map(read),
        )
    }
}

impl EndOfLife {
    fn check(self) -> Result<Dated<Release>, String> {
        check_count(self.total, self.result.len())?;
        let releases = self.result.iter().flat_map(|page| {
            page.releases.iter().map(|cycle| {
                Ok(Release {
                    product: cut(&page.name, MAX_TEXT_BYTES),
                    cycle: cut(&cycle.name, MAX_TEXT_BYTES),
                    end: cycle.eol_from.as_deref().map(day).transpose()?,
                    has_ended: cycle.is_eol == Some(true),
                })
            })
        });
        Dated::of(&self.generated_at, releases)
    }
}

impl<T> Dated<T> {
    fn of(
        published: &str,
        entries: impl Iterator<Item = Result<T, String>>,
    ) -> Result<Self, String> {
        let entries = entries
            .take(MAX_ENTRIES + 1)
            .collect::<Result<Vec<_>, _>>()?;
        if entries.is_empty() {
            return Err("it has no entries".to_owned());
        }
        if entries.len() > MAX_ENTRIES {
            return Err(format!("it has more than {MAX_ENTRIES} entries"));
        }
        Ok(Self {
            as_of: day(published)?,
            entries,
        })
    }
}

fn check_count(stated: Option<usize>, found: usize) -> Result<(), String> {
    match stated {
        Some(stated) if found < stated => Err(format!(
            "it is cut short: it has {found} of its {stated} entries"
        )),
        _ => Ok(()),
    }
}

/// The day with which a date or a timestamp begins.
fn day(text: &str) -> Result<String, String> {
    let day = cut(text, "YYYY-MM-DD".len());
    let is_number = |part: &str, digits, range: std::ops::RangeInclusive<u16>| {
        let is_digits = part.len() == digits && part.bytes().all(|byte| byte.is_ascii_digit());
        is_digits && part.parse().is_ok_and(|number| range.contains(&number))
    };
    match Vec::from_iter(day.split('-'))[..] {
        [year, month, of_month]
            if is_number(year, 4, 1900..=9999)
                && is_number(month, 2, 1..=12)
                && is_number(of_month, 2, 1..=31) =>
        {
            Ok(day)
        }
        _ => Err(format!("it has `{}` for a date", day.escape_debug())),
    }
}

fn cut(text: &str, max_bytes: usize) -> String {
    let text = text.trim();
    text[..text.floor_char_boundary(max_bytes)].to_owned()
}
