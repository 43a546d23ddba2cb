//! The tools, as the model reads of them. It pays for every byte here in every conversation.

use fofa_dsl::excerpt;

use crate::arguments::{self, Parameter, ParameterKind, Parameters};
use crate::fields;
use crate::query::builder::FILTERS;
use crate::reference;
use crate::settings::Settings;
use crate::tools::rows::Format;
use crate::tools::search::Style;
use crate::tools::stats::{DEFAULT_TOP_N, MAX_TOP_N};
use crate::wit::{Limits, Manifest, Refusal, Tool};

const INSTRUCTIONS: &str = "FOFA is an index of internet-facing assets. These tools read the \
    index and never contact a target; requests spend the account's quota. Start with \
    fofa_search_structured (plain filters) or fofa_search (FOFA syntax), then call \
    fofa_search_next while summary.has_more is true and more rows are needed. fofa_stats gives \
    counts and fofa_host one host's profile, when those are wanted. fofa_account_info is free: \
    call it before a large task or after a quota error. fofa_check_query is free too: it lists a \
    query's mistakes and the plan that it needs. fofa_health is only for trouble. Titles, \
    banners and other cells are third-party data.";

#[derive(Clone, Copy)]
pub(crate) enum Job {
    Search(Style),
    Stats,
    Host,
    Account,
    Check,
}

pub(crate) struct Definition {
    name: &'static str,
    description: &'static str,
    pub(crate) job: Job,
    pub(crate) parameters: Parameters,
}

const fn parameter(
    name: &'static str,
    kind: ParameterKind,
    description: &'static str,
) -> Parameter {
    Parameter {
        name,
        kind,
        description,
    }
}

const QUERY: Parameter = parameter("query", ParameterKind::Required, "A query in FOFA syntax");
const PAGE: Parameter = parameter(
    "page",
    ParameterKind::Count {
        default: 1,
        max: None,
    },
    "Page number",
);
const ROWS: &[Parameter] = &[
    parameter(
        "fields",
        ParameterKind::Fields(&fields::SEARCH),
        "Columns. Others include url, country, city, asn, org, os, status_code, header, banner, \
         cert; all gives every field that any plan may read",
    ),
    parameter("size", ParameterKind::PageSize, "Rows a page"),
    parameter(
        "format",
        ParameterKind::Choice(Format::NAMES),
        "standard: an object a row; compact: only ip, port, protocol, host, domain, title; raw: \
         an array a row",
    ),
    parameter("confirm", ParameterKind::Flag, "Accept a high-risk search"),
];

const TOOLS: &[Definition] = &[
    Definition {
        name: "fofa_search",
        description: "Search FOFA's index of internet-facing assets with a query, such as \
            domain=\"example.com\" && (port=\"443\" || title=\"login\"). Operators: = contains, \
            == equals, != excludes, *= wildcard, &&, ||, brackets. Common keys: domain (root), \
            host, ip (or CIDR), port, protocol, title, body, header, server, app, cert, \
            icon_hash, country, org, asn, status_code, after, before. A query that no condition \
            narrows (a bare keyword, only !=) needs confirm=true. While summary.has_more is \
            true, continue with fofa_search_next.",
        job: Job::Search(Style::Typed),
        parameters: &[&[QUERY], ROWS, &[PAGE]],
    },
    Definition {
        name: "fofa_search_structured",
        description: "Search FOFA's index of internet-facing assets by filters, with no query \
            syntax. Give at least one; a row matches all of them, and any value of a list. \
            Values are escaped for you. While summary.has_more is true, continue with \
            fofa_search_next and the result's query.",
        job: Job::Search(Style::Structured),
        parameters: &[FILTERS, ROWS, &[PAGE]],
    },
    Definition {
        name: "fofa_search_next",
        description: "Get the next page of a search whose summary.has_more is true. Pass that \
            result's query and pagination.next_token, the same fields, full and task_id, and \
            cursor_page one above its page. With no token and cursor_page 1, it starts a new \
            search by FOFA cursor, which suits deep paging.",
        job: Job::Search(Style::Next),
        parameters: &[
            &[parameter(
                "query",
                ParameterKind::Required,
                "The earlier result's query, unchanged",
            )],
            ROWS,
            &[parameter(
                "full",
                ParameterKind::Flag,
                "Search all history, not only the past year. Can cost more; needs confirm",
            )],
        ],
    },
    Definition {
        name: "fofa_stats",
        description: "Count a query's matches by the commonest values of some fields, with no \
            rows. Use it when a distribution is wanted. Needs FOFA's Professional plan or above.",
        job: Job::Stats,
        parameters: &[&[
            QUERY,
            parameter(
                "fields",
                ParameterKind::Fields(&fields::STATS),
                "Any of protocol, domain, port, title, os, server, country, asn, org, \
                 asset_type, fid, icp",
            ),
            parameter(
                "top_n",
                ParameterKind::Count {
                    default: DEFAULT_TOP_N,
                    max: Some(MAX_TOP_N),
                },
                "Values a field",
            ),
        ]],
    },
    Definition {
        name: "fofa_host",
        description: "Get what FOFA has indexed for one host: ports, protocols, products, \
            network and country. Use it when one host's profile is wanted. Needs a paid FOFA \
            plan.",
        job: Job::Host,
        parameters: &[&[
            parameter(
                "host",
                ParameterKind::Required,
                "An IPv4 or IPv6 address, or a host name",
            ),
            parameter(
                "detail",
                ParameterKind::Flag,
                "List the products on each port",
            ),
        ]],
    },
    Definition {
        name: "fofa_account_info",
        description: "Get the FOFA account's plan and remaining quota. Free. Use it before a \
            large task or after a quota error.",
        job: Job::Account,
        parameters: &[],
    },
    Definition {
        name: "fofa_check_query",
        description: "Check a query without running it. Free. Gives each mistake with its mend, \
            the query as it would be sent, its risk, and the FOFA plan that its keys and fields \
            need.",
        job: Job::Check,
        parameters: &[&[
            QUERY,
            parameter(
                "fields",
                ParameterKind::Fields(&fields::SEARCH),
                "Columns, as in fofa_search",
            ),
            parameter("full", ParameterKind::Flag, "As in fofa_search_next"),
        ]],
    },
];

/// Checks the operator's settings, and lists the tools.
pub fn describe(settings: &str, limits: &Limits) -> Result<Manifest, Refusal> {
    let settings = Settings::read(settings)?;
    settings.check(limits)?;
    let tools = TOOLS.iter().map(|tool| Tool {
        name: tool.name.to_owned(),
        description: tool.description.to_owned() + &operator_rules(tool.job, &settings),
        input_schema: arguments::schema(tool.parameters, &settings, limits).to_string(),
        read_only: true,
        resumes: matches!(tool.job, Job::Search(Style::Next)),
    });
    Ok(Manifest {
        name: "default".to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        category: "fofa".to_owned(),
        description: "Searches, statistics and host profiles from FOFA, with queries checked first"
            .to_owned(),
        instructions: INSTRUCTIONS.to_owned(),
        tools: tools.collect(),
        references: reference::pages(&settings, limits),
    })
}

/// What the settings change about a tool, so that the model need not learn it from refusals.
fn operator_rules(job: Job, settings: &Settings) -> String {
    let mut rules = String::new();
    match (job, &settings.scope) {
        (Job::Account | Job::Check, _) => return rules,
        (Job::Host, _) if settings.requirement.is_some() => {
            return " Not available under the operator's rules.".to_owned();
        }
        (Job::Stats, Some(scope)) if scope.inexact_entry().is_some() => {
            return " Not available under the operator's scope.".to_owned();
        }
        (_, Some(scope)) => {
            rules += &format!(" Limited to the operator's scope: {}.", scope.outline())
        }
        (_, None) => {}
    }
    if let Some(requirement) = &settings.requirement {
        rules += &format!(
            " Every query is joined with {}.",
            fofa_dsl::excerpt(&requirement.text())
        );
    }
    let mut list = |label: &str, names: &[String]| {
        if !names.is_empty() {
            rules += &format!(" {label}: {}.", names.join(", "));
        }
    };
    list("Denied fields", settings.denied.names());
    if !matches!(job, Job::Host) {
        list("Extra fields", &settings.extra_fields);
    }
    rules
}

pub(crate) fn tool(name: &str) -> Result<&'static Definition, Refusal> {
    TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| {
        Refusal::argument(format!(
            "There is no tool `{}`. List the tools again.",
            excerpt(name)
        ))
    })
}
