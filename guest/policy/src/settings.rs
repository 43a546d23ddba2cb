//! The operator's settings. One that was ignored would leave them believing in a rule that does
//! not hold, so whatever is unknown, empty or at odds with another is refused.

use fofa_dsl::excerpt;
use regex_lite::Regex;
use serde_json::{Map, Value};

use crate::denied::Denied;
use crate::fields;
use crate::query::requirement::{self, Requirement};
use crate::scope::Scope;
use crate::spelling;
use crate::wit::{Limits, Refusal};

const KEYS: &[&str] = &[
    "scope",
    requirement::SETTING,
    "default_fields",
    "denied_fields",
    "extra_fields",
    "redact",
    "redact_patterns",
];
const SCOPE_KEYS: &[&str] = &["domains", "networks"];

pub(crate) struct Settings {
    pub(crate) scope: Option<Scope>,
    pub(crate) requirement: Option<Requirement>,
    /// The operator's default fields, or none where the built-in ones apply.
    pub(crate) default_fields: Vec<String>,
    pub(crate) denied: Denied,
    /// Fields that FOFA has and our tables lack.
    pub(crate) extra_fields: Vec<String>,
    pub(crate) redact: bool,
    redact_patterns: Vec<String>,
}

impl Settings {
    pub(crate) fn read(json: &str) -> Result<Self, Refusal> {
        let settings = serde_json::from_str(json).unwrap_or_default();
        let mut table = Table::new(settings, "", KEYS)?;
        let extra_fields = table.field_names("extra_fields")?;
        Ok(Self {
            scope: table.entries.remove("scope").map(scope).transpose()?,
            requirement: table
                .entries
                .get(requirement::SETTING)
                .map(required)
                .transpose()?,
            default_fields: table.field_names("default_fields")?,
            denied: Denied::new(&table.field_names("denied_fields")?, &extra_fields)?,
            extra_fields,
            redact: match table.entries.get("redact") {
                None => true,
                Some(Value::Bool(redact)) => *redact,
                Some(_) => {
                    return Err(Refusal::setting(
                        "redact",
                        "write true or false, with no quotes.",
                    ));
                }
            },
            redact_patterns: table.list("redact_patterns")?,
        })
    }

    /// Runs the checks that are too slow to repeat in every call.
    pub(crate) fn check(&self, limits: &Limits) -> Result<(), Refusal> {
        if let Some(scope) = &self.scope {
            scope.check_length(limits.max_query_length)?;
        }
        if let Some(requirement) = &self.requirement {
            requirement.check(self, limits)?;
        }
        self.patterns()?;
        let defaults = fields::SEARCH.select(&[], self);
        defaults
            .map(drop)
            .map_err(|refusal| Refusal::setting("default_fields", refusal.message))
    }

    pub(crate) fn patterns(&self) -> Result<Vec<Regex>, Refusal> {
        // A pattern may spell out the very secret that it hides, so it is named by its place.
        let compile = |(index, pattern): (usize, &String)| {
            let fault = match Regex::new(pattern) {
                Ok(regex) if !regex.is_match("") => return Ok(regex),
                Ok(_) => "matches empty text; make it need at least one character".to_owned(),
                Err(error) => format!("is not a regular expression: {error}"),
            };
            Err(Refusal::setting(
                "redact_patterns",
                format!("pattern {} {fault}.", index + 1),
            ))
        };
        self.redact_patterns
            .iter()
            .enumerate()
            .map(compile)
            .collect()
    }
}

fn scope(value: Value) -> Result<Scope, Refusal> {
    let mut table = Table::new(value, "scope.", SCOPE_KEYS)?;
    Scope::new(&table.list("domains")?, &table.list("networks")?)
}

fn required(value: &Value) -> Result<Requirement, Refusal> {
    let fix = r#"write one FOFA condition as a string, as in 'country!="XX"'."#;
    Requirement::new(
        value
            .as_str()
            .ok_or_else(|| Refusal::setting(requirement::SETTING, fix))?,
    )
}

struct Table {
    entries: Map<String, Value>,
    /// What comes before a key in its full name.
    path: &'static str,
}

impl Table {
    fn new(value: Value, path: &'static str, keys: &[&str]) -> Result<Self, Refusal> {
        let Value::Object(entries) = value else {
            let name = path.strip_suffix('.').unwrap_or("policy.settings");
            return Err(Refusal::setting(
                name,
                format!("write a table, with any of {}.", keys.join(", ")),
            ));
        };
        match entries.keys().find(|key| !keys.contains(&key.as_str())) {
            Some(key) => Err(Refusal::setting(
                &format!("{path}{}", excerpt(key)),
                format!(
                    "the default policy has no such setting.{} This table takes {}.",
                    spelling::hint(key, keys.iter().copied()),
                    keys.join(", ")
                ),
            )),
            None => Ok(Self { entries, path }),
        }
    }

    fn list(&mut self, key: &str) -> Result<Vec<String>, Refusal> {
        let list = self
            .entries
            .remove(key)
            .map_or(Ok(Vec::new()), serde_json::from_value);
        list.map_err(|_| {
            Refusal::setting(
                &format!("{}{key}", self.path),
                "write a list of strings, as in [\"a\", \"b\"].",
            )
        })
    }

    fn field_names(&mut self, key: &str) -> Result<Vec<String>, Refusal> {
        if key == "default_fields"
            && self
                .entries
                .get(key)
                .and_then(Value::as_array)
                .is_some_and(Vec::is_empty)
        {
            return Err(Refusal::setting(
                key,
                "it is empty. Name a field, or remove it.",
            ));
        }
        let name = |written: &String| {
            let name = written.trim().to_ascii_lowercase();
            let fits = |b: u8| b.is_ascii_alphanumeric() || matches!(b, b'.' | b'_');
            if name.is_empty() || !name.bytes().all(fits) {
                let fault = format!(
                    "`{}` is not a field's name, which has only letters, digits, . and _.",
                    excerpt(written)
                );
                return Err(Refusal::setting(key, fault));
            }
            Ok(name)
        };
        self.list(key)?.iter().map(name).collect()
    }
}
