//! The operator's `require`: a condition that is joined to every search and count.

use fofa_dsl::{Condition, Expr, Operator};

use super::check::{self, Finding};
use super::{MAX_SENT_BYTES, confine, keywords, logic};
use crate::settings::Settings;
use crate::wit::{Limits, Refusal};

pub(crate) const SETTING: &str = "require";

pub(crate) struct Requirement {
    typed: String,
    tree: Expr,
}

impl Requirement {
    pub(crate) fn new(typed: &str) -> Result<Self, Refusal> {
        if typed.len() > MAX_SENT_BYTES {
            let fault =
                format!("it is longer than the {MAX_SENT_BYTES} bytes that a URL can carry.");
            return Err(Refusal::setting(SETTING, fault));
        }
        let tree = fofa_dsl::parse(typed);
        Ok(Self {
            tree: tree.map_err(|mistake| Refusal::setting(SETTING, mistake.render(typed)))?,
            typed: typed.to_owned(),
        })
    }

    /// What would only be a warning in a query is refused here: a condition that matches otherwise
    /// than its author meant is a rule that does not hold.
    pub(crate) fn check(&self, settings: &Settings, limits: &Limits) -> Result<(), Refusal> {
        let findings = check::findings(&self.tree);
        let findings =
            findings.map(|(Finding::Error(mistake) | Finding::Warning(mistake))| mistake);
        let keywords = keywords::misused(&self.tree, &self.typed).map(|keyword| keyword.mistake);
        let mut mistakes = findings
            .chain(keywords)
            .chain(logic::mistakes(&self.tree))
            .chain(confine::ambiguities(&self.tree, settings));
        if let Some(mistake) = mistakes.next() {
            return Err(Refusal::setting(SETTING, mistake.render(&self.typed)));
        }
        let short = Expr::Condition(Condition::new("port", Operator::Contains, "80"));
        confine::to_send("", &short, settings, limits)
            .map(drop)
            .map_err(|refusal| {
                let fault = format!("it leaves no room for even `{short}`. {}", refusal.message);
                Refusal::setting(SETTING, fault)
            })
    }

    /// `query`, narrowed to what meets the condition. So are the arguments of `ip_filter` and
    /// `ip_exclude`, which would otherwise tell of assets that do not.
    pub(crate) fn confine(&self, query: Expr) -> Expr {
        confine::narrow(query, &Expr::Group(Box::new(self.tree.clone())), true)
    }

    pub(crate) fn text(&self) -> String {
        self.tree.to_string()
    }
}
