//! The one check of what a caller may use. Listing, discovery and every route of calling ask it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::config::{DEFAULT_TOPIC, TopicSpec};

/// A person makes a few edits. Past this many, nothing is allowed until a restart.
const MAX_VERSIONS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// To another server.
    Inbound,
    /// To the policy or a component.
    Outbound,
}

#[derive(Clone)]
pub struct Topic {
    pub name: String,
    /// Every version since the start. All must allow a call, so an edit can only narrow.
    versions: Vec<TopicSpec>,
}

impl Topic {
    pub fn chosen(name: &str, topics: &BTreeMap<String, TopicSpec>) -> Result<Self> {
        ensure!(
            name == DEFAULT_TOPIC || topics.contains_key(name),
            "the config has no [topics.{name}]"
        );
        if !topics.is_empty() && !topics.contains_key(name) {
            tracing::warn!(
                "no topic applies: choose one with --topic, or name one [topics.default]"
            );
        }
        let mut topic = Self {
            name: name.to_owned(),
            versions: Vec::new(),
        };
        topic.narrow(topics);
        Ok(topic)
    }

    pub fn narrow(&mut self, topics: &BTreeMap<String, TopicSpec>) {
        let nothing = TopicSpec {
            allow: Some(Vec::new()),
            ..TopicSpec::default()
        };
        let version = match topics.get(&self.name) {
            _ if self.versions.len() >= MAX_VERSIONS => nothing,
            Some(version) => version.clone(),
            None if self.name == DEFAULT_TOPIC => TopicSpec::default(),
            None => nothing,
        };
        if !self.versions.contains(&version) {
            self.versions.push(version);
        }
    }

    /// With no `method`: whether some method of the plan might be allowed.
    pub fn allows(&self, direction: Direction, plan: &str, method: Option<&str>) -> bool {
        let short = method.and_then(|method| method.strip_prefix(plan)?.strip_prefix('_'));
        self.versions.iter().all(|version| {
            let is_open = match direction {
                Direction::Inbound => version.inbound,
                Direction::Outbound => version.outbound,
            };
            let is_listed = version.allow.as_ref().is_none_or(|patterns| {
                patterns
                    .iter()
                    .filter(|pattern| pattern.plan.matches(plan))
                    .any(|pattern| {
                        method.is_none()
                            || method
                                .into_iter()
                                .chain(short)
                                .any(|name| pattern.method.matches(name))
                    })
            });
            is_open != Some(false) && is_listed
        })
    }
}
