//! A check: one kind of finding. The built-in ones are in `checks.json`.

use fofa_dsl::excerpt;
use serde::Deserialize;

use crate::classify::{ProductRule, ServiceRule, TitleRule};
use crate::date::{self, DAY};
use crate::filter::{self, Filter, Vocabulary};
use crate::snapshot::Snapshot;
use crate::wit::Result;
use crate::{derived, settings, software};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::High, Self::Medium, Self::Low];

    pub fn named(name: &str) -> Option<Self> {
        let mut all = Self::ALL.into_iter();
        all.find(|severity| severity.name().eq_ignore_ascii_case(name))
    }

    /// The severity that the history has under this number.
    pub fn of_number(number: u8) -> Self {
        let mut all = Self::ALL.into_iter();
        all.find(|severity| *severity as u8 == number)
            .unwrap_or(Self::High)
    }

    pub fn chinese_name(self) -> &'static str {
        match self {
            Self::Low => "低",
            Self::Medium => "中",
            Self::High => "高",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

/// What a built-in check looks for, where a `where` cannot say it. `classify` applies these.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Service(ServiceRule),
    Title(TitleRule),
    /// A provider's page for a name that it does not know.
    Dangling(TitleRule),
    InvalidCertificate,
    EveryPort,
    NoLogin,
    Product(ProductRule),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub id: String,
    /// That of its gravest findings.
    pub severity: Severity,
    /// A check has either a rule or a `where`.
    pub rule: Option<Rule>,
    #[serde(rename = "where", default)]
    pub condition: String,
    pub title: String,
    #[serde(default)]
    pub advice: String,
    pub title_zh: Option<String>,
    pub advice_zh: Option<String>,
    /// The evidence for a `where`, in a sentence. A field of it may stand between braces.
    pub reason: Option<String>,
    pub reason_zh: Option<String>,
    /// What the check looks for often has no name, so only following addresses finds all of it.
    #[serde(default)]
    needs_addresses: bool,
}

/// The saved fields of one check.
pub struct Needs {
    /// The check cannot run without these.
    pub required: Vec<String>,
    /// Without one of these it may miss something. They begin with those that it requires.
    pub read: Vec<String>,
    /// It rests on recognising software, so what it finds may not be all.
    pub reads_software: bool,
}

impl Needs {
    /// The first required field that the snapshot lacks.
    pub fn missing(&self, snapshot: &Snapshot) -> Option<&String> {
        self.required.iter().find(|field| !snapshot.has(field))
    }
}

impl Check {
    pub fn needs_addresses(&self) -> bool {
        let is_of_services = matches!(
            self.rule,
            Some(Rule::Service(_) | Rule::NoLogin | Rule::Product(_))
        );
        self.needs_addresses || is_of_services
    }

    /// The severities that its findings may have.
    pub fn severities(&self) -> impl Iterator<Item = Severity> {
        let varies = matches!(self.rule, Some(Rule::Product(_)));
        let is_possible = move |severity: &Severity| {
            *severity == self.severity || (varies && *severity < self.severity)
        };
        Severity::ALL.into_iter().filter(is_possible)
    }

    /// A `where` that lists the check's assets.
    pub fn condition(&self, now: u64) -> String {
        if self.rule.is_some() {
            return format!("check={}", self.id);
        }
        self.condition
            .replace("{today}", &date::day(now))
            .replace("{in_30_days}", &date::day(now.saturating_add(30 * DAY)))
    }

    pub fn needs(&self, snapshot: &Snapshot) -> Result<Needs> {
        let (required, optional): (&[&str], &[&str]) = match self.rule {
            None => return self.needs_of_condition(snapshot),
            Some(Rule::Service(_)) => (&["port"], &["protocol"]),
            Some(Rule::Title(_) | Rule::Dangling(_)) => (&["title"], &[]),
            Some(Rule::InvalidCertificate) => (&["cert.is_valid"], &[]),
            Some(Rule::EveryPort) => (&["port"], &[]),
            Some(Rule::NoLogin) => (&["banner"], &[]),
            Some(Rule::Product(_)) => (&[], &software::TELLING_FIELDS),
        };
        let owned = |fields: &[&str]| fields.iter().map(|&field| field.to_owned()).collect();
        Ok(Needs {
            required: owned(required),
            read: owned(&[required, optional].concat()),
            reads_software: matches!(self.rule, Some(Rule::Product(_))),
        })
    }

    fn needs_of_condition(&self, snapshot: &Snapshot) -> Result<Needs> {
        let filter = self.filter(snapshot)?;
        let mut required = Vec::new();
        for field in filter::fields(&filter).filter_map(derived::saved_source) {
            if !required.iter().any(|known| known == field) {
                required.push(field.to_owned());
            }
        }
        let reads_software = filter::fields(&filter).any(software::is_recognised);
        let mut read = required.clone();
        if reads_software {
            read.extend(software::TELLING_FIELDS.map(String::from));
        }
        Ok(Needs {
            required,
            read,
            reads_software,
        })
    }

    /// The `where` of a check that has no rule, as of the day for which the snapshot is judged.
    pub fn filter(&self, snapshot: &Snapshot) -> Result<Filter> {
        self.compile(Vocabulary {
            now: snapshot.judged_at,
            checks: &[],
            ..snapshot.vocabulary()
        })
    }

    pub fn compile(&self, vocabulary: Vocabulary) -> Result<Filter> {
        let text = self.condition(vocabulary.now);
        vocabulary.compile(&text).map_err(|mistake| {
            let id = excerpt(&self.id);
            settings::wrong(format!("check `{id}`: {}", mistake.render(&text)))
        })
    }
}
