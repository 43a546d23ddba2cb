//! The reference pages, made from the tables that the checks use, so that the two cannot drift.

use fofa_dsl::MAX_DEPTH;

use crate::fields::{self, Catalogue};
use crate::query::MAX_SENT_BYTES;
use crate::query::keys::{self, KeyType};
use crate::settings::Settings;
use crate::wit::{Limits, Reference};

const GRAMMAR: &str = r#"# FOFA query syntax

`domain="example.com" && (port="443" || title="login")`

| Form | Meaning |
|---|---|
| `key="text"` | contains these whole words; `key=""` is absent or empty |
| `key=="text"` | equals |
| `key!="text"` | does not match; `key!=""` is not empty |
| `key*="te?t*"` | `*` is any run of characters, `?` is one. Personal plan |
| `&&`, `\|\|`, `( )` | and, or, grouping. Use brackets when mixing the two |
| `ip_filter(...)`, `ip_exclude(...)` | keeps or drops an address by any of its assets. Business plan |
| `"text"` | a keyword, looked for in the title, body, headers and URL |

- Use straight quotes, and write a quote inside a value as `\"`.
- There is no `AND`, `OR`, `NOT`, `key:value`, `<`, `>` or list of values.
- `domain` is the root domain; for a subdomain use `host`. `ip` takes an address or a CIDR block.
- A query that no condition narrows needs `confirm=true`. `fofa_check_query` tells, at no cost.
"#;

pub(crate) fn pages(settings: &Settings, limits: &Limits) -> Vec<Reference> {
    let page = |name: &str, description: &str, markdown| Reference {
        name: name.to_owned(),
        description: description.to_owned(),
        markdown,
    };
    vec![
        page(
            "syntax",
            "FOFA's query operators and keys, with the plan that each needs",
            syntax(settings, limits),
        ),
        page(
            "fields",
            "The fields that searches return and stats count, with the plan that each needs",
            fields(settings),
        ),
    ]
}

fn syntax(settings: &Settings, limits: &Limits) -> String {
    let mut page = format!(
        "{GRAMMAR}- A query has at most {} characters, and brackets nest at most \
         {MAX_DEPTH} deep.\n\n\
         ## Keys\n\n| Keys | Operators | Value | Lowest plan |\n|---|---|---|---|\n",
        MAX_SENT_BYTES.min(limits.max_query_length as usize)
    );
    for &(key_type, plan, names) in keys::KEYS {
        let Some(names) = allowed(names.split(' '), settings) else {
            continue;
        };
        let operators = code(
            key_type
                .operators()
                .iter()
                .map(|operator| operator.symbol()),
        );
        let value = match key_type {
            KeyType::Pattern | KeyType::Text | KeyType::Name => "text",
            KeyType::Boolean => "`true` or `false`",
            KeyType::Date => "`YYYY-MM-DD`",
        };
        page += &format!("| {names} | {operators} | {value} | {} |\n", plan.name());
    }
    page + &operator_rules(settings)
}

fn fields(settings: &Settings) -> String {
    let mut page = format!(
        "# FOFA fields\n\nOne field above the account's plan fails the whole request. FOFA \
         licenses filtering apart from returning: for query keys, see `syntax`.\n\n## \
         Searches\n\n{}\n",
        catalogue(&fields::SEARCH, settings)
    );
    page += "- `all` stands for the Free row.\n";
    if !settings.denied.covers(fields::URL) {
        page += &format!(
            "- `{}` is made here from {}: a URL for a web service, else `ip:port`. It needs no \
             plan, and is not part of `all`.\n",
            fields::URL,
            code(fields::URL_SOURCES)
        );
    }
    for &(name, cap) in fields::SIZE_CAPS {
        if !settings.denied.covers(name) {
            page += &format!("- With `{name}`, a page has at most {cap} rows.\n");
        }
    }
    if let Some(names) = allowed(settings.extra_fields.iter().map(String::as_str), settings) {
        page += &format!("- The operator has added {names}.\n");
    }
    let aliases = fields::ALIASES
        .iter()
        .filter(|(_, today)| fields::SEARCH.plan(today).is_some());
    if let Some(names) = allowed(aliases.map(|&(old, _)| old), settings) {
        page += &format!("- Older names work too: {names}.\n");
    }
    if let Some(names) = allowed(fields::SEARCH.undocumented.iter().copied(), settings) {
        page += &format!("- FOFA does not document these, and may leave them empty: {names}.\n");
    }
    page + "\n## Stats\n\n" + &catalogue(&fields::STATS, settings) + &operator_rules(settings)
}

fn catalogue(catalogue: &Catalogue, settings: &Settings) -> String {
    let mut table = "| Lowest plan | Fields |\n|---|---|\n".to_owned();
    for &(plan, names) in catalogue.tiers {
        if let Some(names) = allowed(names.split(' '), settings) {
            table += &format!("| {} | {names} |\n", plan.name());
        }
    }
    if let Ok(defaults) = catalogue.select(&[], settings) {
        table += &format!("\nBy default: {}.\n", code(fields::as_asked(&defaults)));
    }
    table
}

fn operator_rules(settings: &Settings) -> String {
    let mut rules = String::new();
    if let Some(scope) = &settings.scope {
        rules += &format!("- Every query is limited to {}.\n", scope.outline());
    }
    if let Some(requirement) = &settings.requirement {
        rules += &format!(
            "- Every query is joined with `{}`.\n",
            fofa_dsl::excerpt(&requirement.text())
        );
    }
    if !settings.denied.names().is_empty() {
        rules += &format!(
            "- Denied as fields and as keys, with whatever gives them away: {}.\n",
            code(settings.denied.names().iter().map(String::as_str))
        );
    }
    if !rules.is_empty() {
        rules.insert_str(0, "\n## The operator's rules\n\n");
    }
    rules
}

/// Those of `names` that are not denied, if there are any.
fn allowed<'a>(names: impl Iterator<Item = &'a str>, settings: &Settings) -> Option<String> {
    Some(code(names.filter(|name| !settings.denied.covers(name)))).filter(|list| !list.is_empty())
}

fn code<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let spans: Vec<_> = names
        .into_iter()
        .map(|name| ["`", name, "`"].concat())
        .collect();
    spans.join(" ")
}
