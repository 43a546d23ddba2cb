//! The argument `targets`: a list of items, each of which is a line or the text of a whole file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use fofa_arguments::{ArgumentError, Arguments, split_list};
use fofa_dsl::excerpt;
use serde_json::Value;

use super::heading::Heading;
use super::table::Table;
use super::word::{self, Fault, RANGE_SIGNS};
use super::{Entry, Target, address};
use crate::wit::{Refusal, Result};

/// This many take at least 100 searches, which is a session's whole budget by default.
const MAX_TARGETS: usize = 10_000;

/// A CMDB's list is read again for each batch of rows that is compared with it.
const MAX_RECORDS: usize = 50_000;

/// A refusal names this many bad lines. Past that, the file is likely to be the wrong one.
const MAX_NAMED_MISTAKES: usize = 20;

/// What may stand between an address and its mask.
const MASK_KEYWORDS: [&str; 4] = ["mask", "netmask", "掩码", "子网掩码"];

/// Where a word stands, counted from 1.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Line(usize),
    Item(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "Line {number}"),
            Self::Item(number) => write!(f, "Item {number}"),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Targets,
    /// What a CMDB has on record. A name stands for itself alone, and a table may name owners.
    Records,
}

#[derive(Default)]
pub struct List {
    pub(super) purpose: Purpose,
    pub entries: BTreeSet<Entry>,
    /// The owner that the first line of a target gives it.
    pub owners: BTreeMap<Target, String>,
    /// The targets, as they are written, to which a later line gives another owner.
    pub contested: BTreeSet<String>,
    /// That of the line which is being read.
    pub(super) owner: String,
    /// These name the parts of a table that were not read.
    pub warnings: Vec<String>,
    /// The first mistake of each bad line.
    mistakes: Vec<(Place, String)>,
}

impl List {
    pub fn read(arguments: &Arguments) -> Result<Self> {
        let list = Self::read_for(Purpose::Targets, arguments)?;
        check_count(list.entries.len())?;
        Ok(list)
    }

    pub fn read_records(arguments: &Arguments) -> Result<Self> {
        let list = Self::read_for(Purpose::Records, arguments)?;
        match list.entries.len() {
            0 => Err(Refusal::argument("The list has no name, address or block.")),
            1..=MAX_RECORDS => Ok(list),
            _ => Err(Refusal::argument(format!(
                "The list has more than {MAX_RECORDS} entries. Give addresses as blocks."
            ))),
        }
    }

    pub(super) fn new(purpose: Purpose) -> Self {
        Self {
            purpose,
            ..Self::default()
        }
    }

    fn read_for(purpose: Purpose, arguments: &Arguments) -> Result<Self> {
        let mut list = Self::new(purpose);
        let mut items = Vec::new();
        for text in texts(arguments)? {
            if text.contains(['\n', '\r']) {
                list.append(Self::of_file(purpose, &text));
            } else {
                items.extend(split_list(&text));
            }
        }
        // A shell makes two items of `192.0.2.0 255.255.255.0`, so all items are read as one line.
        let lines = (1..).map(Place::Item).zip(&items);
        let lines = lines.filter(|(_, item)| !is_heading(item));
        list.add_words(lines.flat_map(|(place, item)| words(place, item)).collect());
        if !list.mistakes.is_empty() {
            return Err(list.refusal());
        }
        Ok(list)
    }

    /// Reads a file as a plain list or, if it is none, as a table.
    fn of_file(purpose: Purpose, text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut plain = Self::new(purpose);
        for (number, line) in (1..).zip(text.lines()) {
            if !is_heading(line) {
                plain.add_line(number, line);
            }
        }
        if plain.mistakes.is_empty() {
            return plain;
        }
        let table = Table::find(&text).and_then(|table| table.read(purpose));
        table.unwrap_or(plain)
    }

    /// Whether `text` is one or more targets, and nothing else.
    pub(super) fn is_targets(text: &str) -> bool {
        let mut list = Self::default();
        list.add_line(0, text);
        list.mistakes.is_empty() && !list.entries.is_empty()
    }

    pub(super) fn add_line(&mut self, number: usize, text: &str) {
        self.add_words(words(Place::Line(number), text));
    }

    pub(super) fn add_mistake(&mut self, place: Place, mistake: String) {
        if self.mistakes.last().is_none_or(|(last, _)| *last != place) {
            self.mistakes.push((place, mistake));
        }
    }

    fn add_words(&mut self, words: Vec<(Place, String)>) {
        for (place, word) in join_parts(words) {
            // The list is refused by now, and each further range could add hundreds of blocks.
            let most = match self.purpose {
                Purpose::Targets => MAX_TARGETS,
                Purpose::Records => MAX_RECORDS,
            };
            if self.entries.len() > most {
                return;
            }
            let is_exclusion = word.starts_with('!') && self.purpose == Purpose::Targets;
            match word::parse(if is_exclusion { &word[1..] } else { &word }) {
                Ok(targets) => {
                    for target in targets {
                        self.add(is_exclusion, target, &word);
                    }
                }
                Err(fault) => self.add_mistake(place, describe(&word, &fault)),
            }
        }
    }

    fn add(&mut self, is_exclusion: bool, target: Target, word: &str) {
        let target = match target {
            Target::Name(domain) if self.purpose == Purpose::Records && word.contains("*.") => {
                Target::Pattern {
                    domain,
                    labels: "*".to_owned(),
                }
            }
            target => target,
        };
        if !self.owner.is_empty() {
            let owner = self.owners.entry(target.clone());
            if *owner.or_insert_with(|| self.owner.clone()) != self.owner {
                self.contested.insert(excerpt(word).to_string());
            }
        }
        self.entries.insert(Entry {
            is_exclusion,
            target,
        });
    }

    fn append(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.owners.extend(other.owners);
        self.contested.extend(other.contested);
        self.warnings.extend(other.warnings);
        self.mistakes.extend(other.mistakes);
    }

    fn refusal(&self) -> Refusal {
        let named = self.mistakes.iter().take(MAX_NAMED_MISTAKES);
        let mut lines: Vec<_> = named
            .map(|(place, mistake)| format!("{place} of `targets`: {mistake}."))
            .collect();
        if self.mistakes.len() > lines.len() {
            lines.push(format!(
                "{} more are bad.",
                self.mistakes.len() - lines.len()
            ));
        }
        if matches!(self.mistakes.first(), Some((Place::Line(_), _))) {
            let advice = "Start a comment with #, and head a table's column of targets `Target`.";
            lines.push(advice.to_owned());
        }
        Refusal::argument(lines.join("\n"))
    }
}

pub fn check_count(targets: usize) -> Result<()> {
    if targets > MAX_TARGETS {
        return Err(Refusal::argument(format!(
            "`targets` has more than {MAX_TARGETS}. Use CIDR blocks, or several inventories."
        )));
    }
    Ok(())
}

fn describe(word: &str, fault: &Fault) -> String {
    format!("`{}` {fault}", excerpt(word))
}

/// The strings in `targets`, each whole. `Arguments::list` would cut a file's text at its commas.
fn texts(arguments: &Arguments) -> Result<Vec<String>> {
    let items = match arguments.get("targets") {
        None => Vec::new(),
        Some(Value::Array(items)) => items.clone(),
        Some(Value::String(text)) => {
            serde_json::from_str(text).unwrap_or_else(|_| vec![text.as_str().into()])
        }
        Some(other) => vec![other.clone()],
    };
    let text = |item| match item {
        Value::String(text) => Ok(text),
        Value::Array(_) | Value::Object(_) => {
            Err(ArgumentError::new("targets", "a list of strings").into())
        }
        scalar => Ok(scalar.to_string()),
    };
    items
        .into_iter()
        .filter(|item| !item.is_null())
        .map(text)
        .collect()
}

/// Whether `line` heads a single column, or is a spreadsheet's note of its delimiter.
fn is_heading(line: &str) -> bool {
    let line = word::unwrap(line.trim_matches(is_separator));
    let has_columns = line.contains([',', ';', '\t', '|', '，']);
    line == "sep" || line.starts_with("sep=") || (!has_columns && Heading::of(line).is_of_targets())
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",;、".contains(c)
}

/// The words of a line, after its bullet or number and before its comment.
fn words(place: Place, line: &str) -> Vec<(Place, String)> {
    let line = word::normalize(line);
    let words = line.split(is_separator).map(word::unwrap);
    let words = words.filter(|word| !word.is_empty());
    let mut words: Vec<_> = words.take_while(|word| !word.starts_with('#')).collect();
    if words.len() > 1 && is_list_marker(words[0]) {
        words.remove(0);
    }
    words
        .into_iter()
        .map(|word| (place, word.to_owned()))
        .collect()
}

fn is_list_marker(word: &str) -> bool {
    let number = word.strip_suffix(['.', ')']);
    ["-", "*", "•", "·"].contains(&word) || number.is_some_and(|n| n.parse::<u16>().is_ok())
}

/// Makes one word of a target that was written with spaces, such as `192.0.2.10 - 20`.
fn join_parts(words: Vec<(Place, String)>) -> Vec<(Place, String)> {
    let mut joined: Vec<(Place, String)> = Vec::new();
    for (place, word) in words {
        if let Some((_, last)) = joined.last_mut()
            && let Some(rest) = continuation(last, &word)
        {
            last.push_str(&rest);
        } else {
            joined.push((place, word));
        }
    }
    joined
}

/// What to append to `start`, if `next` is a further part of the same target.
fn continuation(start: &str, next: &str) -> Option<String> {
    let is_joint = |c| c == '/' || RANGE_SIGNS.contains(&c);
    let is_address = |text: &str| address(text.trim_start_matches('!')).is_some();
    let is_any = |word: &str, of: &[&str]| of.iter().any(|one| word.eq_ignore_ascii_case(one));
    // `http://192.0.2.1/` is no address, but `192.0.2.1/` before another address is a whole URL.
    let is_open = start.strip_suffix(is_joint).is_some_and(is_address)
        && (!start.ends_with('/') || word::is_mask(next) || next.parse::<u8>().is_ok());
    if start == "!" || is_open || (is_any(start, &["as", "asn"]) && next.parse::<u32>().is_ok()) {
        Some(next.to_owned())
    } else if !is_address(start) {
        None
    } else if next.starts_with(is_joint) {
        Some(next.to_owned())
    } else if word::is_mask(next) {
        Some(format!("/{next}"))
    } else if is_any(next, &MASK_KEYWORDS) {
        Some("/".to_owned())
    } else {
        is_any(next, &["to"]).then(|| "-".to_owned())
    }
}
