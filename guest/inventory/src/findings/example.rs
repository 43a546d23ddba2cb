//! How a finding's service is named to a reader.

use std::fmt;

use crate::classify;

/// A service is shown with this many of its names.
const MAX_NAMES: usize = 3;

pub struct Example {
    /// A name or an address, and a port.
    pub authority: String,
    /// The names that the service has besides.
    pub names: Vec<String>,
}

impl Example {
    pub fn of(subject: &str, names: &[String], ports: &[String]) -> Self {
        if let ([name], [port], false) = (names, ports, subject.contains('*')) {
            return Self {
                authority: classify::authority(name, port),
                names: Vec::new(),
            };
        }
        Self {
            authority: subject.to_owned(),
            names: further_names(subject, names),
        }
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.names[..] {
            [] => self.authority.fmt(f),
            names => write!(f, "{} ({})", self.authority, names.join(", ")),
        }
    }
}

/// Some of a service's host names, less the one that its subject has.
pub fn further_names(subject: &str, names: &[String]) -> Vec<String> {
    let (own, port) = subject.rsplit_once(':').unwrap_or_default();
    let is_further = |name: &&String| port != "*" && *name != own && !classify::is_address(name);
    let further = names.iter().filter(is_further);
    further.take(MAX_NAMES).cloned().collect()
}
