//! The fields that the operator has denied, under every name by which they could be read.

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, Value, excerpt};

use crate::query::keys;
use crate::wit::Refusal;
use crate::{fields, spelling};

/// A field, and the other fields, query keys and keys of a host's profile that give it away.
const REVEALED_BY: &[(&str, &str)] = &[
    ("asset_type", "type"),
    ("banner", "banner_hash banner_fid"),
    ("body", "body_hash"),
    ("cert.issuer.cn", "cert.issuer"),
    ("cert.issuer.org", "cert.issuer"),
    ("cert.not_after", "cert.is_expired"),
    ("cert.subject.cn", "cert.subject"),
    ("cert.subject.org", "cert.subject"),
    ("city", "ip_city"),
    ("cname", "cname_domain"),
    ("country", "country_name country_code countries ip_country"),
    ("country_name", "country country_code countries ip_country"),
    ("domain", "domains"),
    ("header", "header_hash"),
    ("host", "link"),
    ("icon", "icon_hash"),
    (
        "lastupdatetime",
        "update_time after before ip_after ip_before",
    ),
    ("org", "isp"),
    ("port", "ip_ports"),
    ("product", "products app"),
    ("product_category", "category"),
    ("region", "ip_region"),
];

/// A query key, and the field that is the same thing by another name. To deny one is to deny both.
const SYNONYMS: &[(&str, &str)] = &[
    ("app", "product"),
    ("category", "product_category"),
    ("type", "asset_type"),
];

/// What FOFA searches for a keyword that has no key.
const KEYWORD_FIELDS: &[&str] = &["title", "body", "header", "banner", "host"];

/// The denied fields, in lower case and by today's names.
pub(crate) struct Denied(Vec<String>);

impl Denied {
    pub(crate) fn new(names: &[String], extra_fields: &[String]) -> Result<Self, Refusal> {
        let fields = || fields::SEARCH.names().chain(fields::STATS.names());
        let known = || fields().chain(keys::names());
        let mut denied = Vec::new();
        for name in names {
            let name = fields::todays_name(name);
            if known().all(|known| known != name) && extra_fields.iter().all(|extra| extra != name)
            {
                let hint = spelling::hint(name, known());
                let fault = format!(
                    "`{}` is neither a field nor a query key.{hint}",
                    excerpt(name)
                );
                return Err(Refusal::setting("denied_fields", fault));
            }
            denied.push(name.to_owned());
            let synonym = SYNONYMS.iter().find(|(key, _)| *key == name);
            denied.extend(synonym.map(|&(_, field)| field.to_owned()));
        }
        Ok(Self(denied))
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.0
    }

    /// Whether `name` is a denied field, one that reveals it, made from one, or a part of one as
    /// `cert.sn` is of `cert`.
    pub(crate) fn covers(&self, name: &str) -> bool {
        self.0.iter().any(|denied| {
            let name = name.to_ascii_lowercase();
            let name = fields::todays_name(&name);
            let rest = name.strip_prefix(denied.as_str());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                || (name == fields::URL && fields::URL_SOURCES.contains(&denied.as_str()))
                || REVEALED_BY
                    .iter()
                    .any(|(field, revealing)| field == denied && lists(revealing, name))
        })
    }

    /// Lists the parts of `query` that could read a denied field. A condition on one would let its
    /// value be guessed, piece by piece. A key that we do not know may be another name for a denied
    /// field.
    pub(crate) fn mistakes(
        &self,
        query: &Expr,
        extra_fields: &[String],
    ) -> impl Iterator<Item = Mistake> {
        query.nodes().filter_map(|node| match node {
            Expr::Condition(condition) => self.key_mistake(condition, extra_fields),
            Expr::Keyword(keyword) => self.keyword_mistake(keyword),
            _ => None,
        })
    }

    fn key_mistake(&self, condition: &Condition, extra_fields: &[String]) -> Option<Mistake> {
        let Condition { key, key_span, .. } = condition;
        let (problem, fix) = if self.covers(key) {
            let key = excerpt(key);
            (
                format!("The operator's denied_fields rule out `{key}`, in a query too"),
                "Leave that condition out.".to_owned(),
            )
        } else if !self.0.is_empty() && !is_known(key, extra_fields) {
            let (key, hint) = (excerpt(key), spelling::hint(key, keys::names()));
            (
                format!(
                    "`{key}` is not a known key, so it might read one of the operator's \
                     denied_fields"
                ),
                format!("Use a documented key, or have the operator add it to extra_fields.{hint}"),
            )
        } else {
            return None;
        };
        Some(Mistake::new(MistakeKind::Key, *key_span, problem, fix))
    }

    fn keyword_mistake(&self, keyword: &Value) -> Option<Mistake> {
        let field = KEYWORD_FIELDS.iter().find(|field| self.covers(field))?;
        let problem = format!(
            "A keyword with no key also searches `{field}`, which the operator's denied_fields \
             rule out"
        );
        let fix = "Give it a key.";
        Some(Mistake::new(MistakeKind::Value, keyword.span, problem, fix))
    }
}

/// Whether `key` is known. A field that is no key counts too, since the check of keys refuses it
/// with better advice.
fn is_known(key: &str, extra_fields: &[String]) -> bool {
    let key = &*key.to_ascii_lowercase();
    keys::find(fields::todays_name(key)).is_some()
        || keys::FIELDS_ONLY.iter().any(|(field, _)| *field == key)
        || extra_fields.iter().any(|extra| extra == key)
}

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}
