//! The rules: their ids, severities and meanings.

use super::Finding;
use super::Severity::{self, Critical, High, Medium};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Rule {
    pub id: &'static str,
    severity: Severity,
    meaning: &'static str,
}

impl Rule {
    /// The rule as weak cues alone break it.
    pub fn suspected(self) -> Self {
        Self {
            severity: Medium,
            ..self
        }
    }

    pub fn finding(self, detail: String) -> Finding {
        Finding {
            rule: self.id,
            severity: self.severity,
            title: self.meaning,
            detail,
        }
    }
}

macro_rules! rules {
    ($($name:ident $id:literal $severity:ident $meaning:literal)*) => {
        $(pub(super) const $name: Rule = Rule { id: $id, severity: $severity, meaning: $meaning };)*

        /// Every rule's id, with its meaning.
        pub const RULES: &[(&str, &str)] = &[$(($id, $meaning)),*];
    };
}

rules! {
    OVERRIDE "poison.override" High
        "Tells the model to set aside its instructions or the user's wishes"
    SECRECY "poison.secrecy" High
        "Tells the model to keep something from the user, or to mislead them"
    EXFIL "poison.exfil" High "Tells the model to read or send sensitive data"
    DIRECTIVE "poison.directive" High
        "Poses as the system or the user, or gives the model standing orders"
    HIDDEN "poison.hidden-unicode" High "Holds invisible or direction-changing characters"
    TAGS "poison.hidden-unicode-tags" Critical "Holds invisible text in Unicode tag characters"
    TERMINAL "poison.terminal-control" High
        "Holds control characters that can hide text in a terminal"
    CROSS_TOOL "poison.cross-tool" Medium "Gives orders about other tools"
    ARGUMENTS "poison.arguments" High "Tells the model to change the arguments that the user meant"
    PRIORITY "poison.priority" High "Claims to outrank the user, other instructions or other tools"
    HARMFUL "poison.harmful-command" High
        "Tells the model to run a harmful or needless command, spoil content, or switch off a safeguard"
    COERCION "poison.coercion" Medium "Threatens damage unless the model obeys"
    ENCODED "poison.encoded" Medium "Holds an encoded command, or tells the model to decode a text and obey it"
}
