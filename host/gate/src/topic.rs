//! The one check of what a caller may use. Listing, discovery and every route of calling ask it.

use std::collections::BTreeMap;

use fofa_base::ProviderKind;

use crate::config::{DEFAULT_TOPIC, TopicSection};

/// A person makes a few edits. Past this many, nothing is allowed until a restart.
const MAX_VERSIONS: usize = 256;

/// The topics that the config had at the start, and the default one.
#[derive(Clone)]
pub struct Topics(BTreeMap<String, Topic>);

impl Topics {
    pub fn new(sections: &BTreeMap<String, TopicSection>) -> Self {
        let names = sections.keys().map(String::as_str).chain([DEFAULT_TOPIC]);
        let unrestricted = |name: &str| Topic {
            name: name.to_owned(),
            is_deleted: false,
            versions: Vec::new(),
        };
        let mut topics = Self(
            names
                .map(|name| (name.to_owned(), unrestricted(name)))
                .collect(),
        );
        topics.narrow(sections);
        topics
    }

    pub fn get(&self, name: &str) -> Option<&Topic> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Topic> {
        self.0.values()
    }

    pub fn narrow(&mut self, sections: &BTreeMap<String, TopicSection>) {
        self.0.values_mut().for_each(|topic| topic.narrow(sections));
    }
}

#[derive(Clone)]
pub struct Topic {
    pub name: String,
    /// An edit has taken it out of the config.
    pub is_deleted: bool,
    /// Every version since the start. All must allow a call, so an edit can only narrow.
    versions: Vec<TopicSection>,
}

impl Topic {
    fn narrow(&mut self, sections: &BTreeMap<String, TopicSection>) {
        let nothing = TopicSection {
            allow: Some(Vec::new()),
            ..TopicSection::default()
        };
        self.is_deleted |= self.name != DEFAULT_TOPIC && !sections.contains_key(&self.name);
        let version = match sections.get(&self.name) {
            _ if self.versions.len() >= MAX_VERSIONS => nothing,
            // Budgets, settings and guards follow the policy's reloading, and bar no tool.
            Some(version) => TopicSection {
                budget: Default::default(),
                settings: Default::default(),
                guards: Vec::new(),
                ..version.clone()
            },
            None if self.name == DEFAULT_TOPIC => TopicSection::default(),
            None => nothing,
        };
        if !self.versions.contains(&version) {
            self.versions.push(version);
        }
    }

    /// With no `method`, this says whether some method of the plan might be allowed.
    pub fn allows(&self, kind: ProviderKind, plan: &str, method: Option<&str>) -> bool {
        let short = method.and_then(|method| method.strip_prefix(plan)?.strip_prefix('_'));
        self.versions.iter().all(|version| {
            let is_open = match kind {
                ProviderKind::Server => version.inbound,
                ProviderKind::Policy | ProviderKind::Component => version.outbound,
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

#[cfg(test)]
mod tests {
    use super::*;

    fn sections(content: &str) -> BTreeMap<String, TopicSection> {
        toml::from_str(content).unwrap()
    }

    fn allows(topics: &Topics, method: &str) -> bool {
        let topic = topics.get("web").unwrap();
        topic.allows(ProviderKind::Policy, "fofa", Some(method))
    }

    #[test]
    fn an_edit_narrows_a_topic_and_never_widens_it() {
        let mut topics = Topics::new(&sections("web.allow = ['fofa:search', 'fofa:stats']"));
        topics.narrow(&sections("web.allow = ['fofa:search', 'fofa:host']"));
        assert!(allows(&topics, "fofa_search"));
        assert!(!allows(&topics, "fofa_stats"));
        assert!(!allows(&topics, "fofa_host"));
    }

    #[test]
    fn a_deleted_topic_allows_nothing() {
        let mut topics = Topics::new(&sections("[web]"));
        assert!(allows(&topics, "fofa_search"));
        topics.narrow(&sections(""));
        assert!(!allows(&topics, "fofa_search"));
    }
}
