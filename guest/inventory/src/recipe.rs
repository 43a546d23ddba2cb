//! What a collect is to do. It is checked whole before anything is spent.

use fofa_dsl::{Expr, Operator, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::batch;
use crate::request::Request;
use crate::target::{Target, Targets};
use crate::wit::{Answer, Job, Refusal, RefusalKind, Result, Search, planning, saved, stored};

const DEFAULT_LIMIT: u64 = 10_000;

/// FOFA's cap for all but its heaviest field.
const PAGE_SIZE: u32 = 2000;

/// Every one of FOFA's plans has these, and they are all that the built-in checks need.
const DEFAULT_FIELDS: &[&str] = &[
    "host",
    "ip",
    "port",
    "protocol",
    "title",
    "domain",
    "url",
    "server",
    "status_code",
    "country",
    "org",
    "icp",
    "cert.subject.cn",
    "cert.domain",
    "cert.not_after",
    "tls.version",
];

/// A way from the assets that match a target to further ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Follow {
    Address,
    Certificate,
    Icp,
    Icon,
}

impl Follow {
    const ALL: [Self; 4] = [Self::Address, Self::Certificate, Self::Icp, Self::Icon];

    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "address",
            Self::Certificate => "certificate",
            Self::Icp => "icp",
            Self::Icon => "icon",
        }
    }
}

/// Snapshots keep this, so a later version must still read it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub targets: Vec<String>,
    pub query: Option<String>,
    pub follow: Vec<Follow>,
    /// The fields that were asked for beyond the defaults.
    pub fields: Vec<String>,
    pub confirm: bool,
}

/// What the policy in force leaves of a recipe.
#[derive(Default, Serialize, Deserialize)]
pub struct Allowed {
    pub fields: Vec<String>,
    /// The characters that a query may have before the policy adds to it.
    pub room: usize,
    pub is_scoped: bool,
}

pub fn search(query: String, fields: &[String], confirm: bool) -> Search {
    Search {
        query,
        fields: fields.to_vec(),
        confirm,
        page_size: PAGE_SIZE,
        is_optional: false,
    }
}

impl Recipe {
    /// What the policy makes of one of the recipe's own searches, with `fields`. Nothing is sent.
    pub fn check_fields(&self, fields: &[String]) -> Result<planning::Prepared> {
        planning::check(&search(self.sample_query(), fields, self.confirm))
    }

    /// The root domains whose every name the query finds, as `domain="example.com"` does.
    pub fn whole_domains(&self) -> Vec<String> {
        let tree = self
            .query
            .as_deref()
            .and_then(|query| fofa_dsl::parse(query).ok());
        let tree = tree.filter(|tree| {
            !tree
                .nodes()
                .any(|node| matches!(node, Expr::And(_) | Expr::Call { .. }))
        });
        let whole = tree.iter().flat_map(Expr::conditions).filter(|condition| {
            condition.key == "domain"
                && matches!(condition.operator, Operator::Contains | Operator::Equals)
        });
        whole
            .map(|condition| condition.value.text().to_string())
            .collect()
    }

    /// The query is spelt as the policy would spell it, so that only a scope makes it longer.
    fn sample_query(&self) -> String {
        let first = self
            .targets
            .first()
            .and_then(|target| Target::parse(target));
        let query = self.query.clone().unwrap_or_default();
        match first {
            Some(target) => target.condition(Operator::Contains).to_string(),
            None => fofa_dsl::parse(&query).map_or(query, |tree| tree.to_string()),
        }
    }
}

impl Allowed {
    pub fn of(recipe: &Recipe, max_query_length: u32) -> Result<Self> {
        let sent = recipe.check_fields(&[])?.query_length as usize;
        let added = sent.saturating_sub(recipe.sample_query().chars().count());
        let mut fields: Vec<_> = DEFAULT_FIELDS
            .iter()
            .map(|&field| field.to_owned())
            .collect();
        if recipe.check_fields(&fields).is_err() {
            fields.retain(|field| recipe.check_fields(std::slice::from_ref(field)).is_ok());
        }
        fields.extend_from_slice(&recipe.fields);
        Ok(Self {
            fields: recipe.check_fields(&fields)?.columns,
            room: (max_query_length as usize).saturating_sub(added),
            is_scoped: added > 0,
        })
    }

    pub fn has(&self, field: &str) -> bool {
        self.fields.iter().any(|known| known == field)
    }
}

/// The query for the leading targets, and how many they are.
pub fn target_query<'a>(targets: impl Iterator<Item = &'a Target>, room: usize) -> (String, usize) {
    let conditions = targets.map(|target| target.condition(Operator::Contains));
    let conditions = batch::leading(conditions, room);
    let count = conditions.len();
    (batch::query(conditions, []), count)
}

fn target_queries(targets: &Targets, room: usize) -> Vec<String> {
    let targets: Vec<_> = targets.iter().collect();
    let (mut rest, mut queries) = (&targets[..], Vec::new());
    while !rest.is_empty() {
        let (query, count) = target_query(rest.iter().copied(), room);
        queries.push(query);
        rest = &rest[count..];
    }
    queries
}

pub fn job(request: &Request) -> Result<Job> {
    let (inventory, arguments) = (request.name()?, &request.arguments);
    let is_repeated = arguments
        .get("targets")
        .or(arguments.get("query"))
        .is_none();
    let last = saved::last_job(&inventory).filter(|_| is_repeated);
    let mut recipe = match &last {
        Some(last) => stored(&last.recipe)?,
        None => Recipe {
            targets: Targets::read(arguments)?
                .iter()
                .map(Target::to_string)
                .collect(),
            query: arguments.text("query")?,
            follow: vec![Follow::Address],
            ..Recipe::default()
        },
    };
    if recipe.targets.is_empty() && recipe.query.is_none() {
        return Err(Refusal::argument(
            "There is nothing to collect. Give `targets`, such as example.com, or a `query`.",
        ));
    }
    let follow = request.words("follow")?;
    if !follow.is_empty() {
        recipe.follow = read_follow(&follow)?;
    }
    if arguments.get("fields").is_some() {
        recipe.fields = request.words("fields")?;
    }
    recipe.confirm |= arguments.flag("confirm")?;
    let limit = arguments.count("limit")?.or(last.map(|last| last.limit));

    let allowed = Allowed::of(&recipe, request.context.max_query_length)?;
    if !allowed.has("host") || !allowed.has("port") {
        let message =
            "An inventory tells assets apart by `host` and `port`, and the policy bars one.";
        return Err(Refusal::new(RefusalKind::Denied, message));
    }
    let queries = target_queries(&Targets::of_texts(&recipe.targets), allowed.room);
    for query in recipe.query.iter().cloned().chain(queries) {
        planning::check(&search(query, &allowed.fields, recipe.confirm))?;
    }
    Ok(Job {
        inventory,
        limit: limit.unwrap_or(DEFAULT_LIMIT),
        recipe: json!(recipe).to_string(),
    })
}

fn read_follow(words: &[String]) -> Result<Vec<Follow>> {
    if words == ["none"] {
        return Ok(Vec::new());
    }
    let is_known = |word: &&String| Follow::ALL.iter().any(|way| way.name() == *word);
    if let Some(word) = words.iter().find(|word| !is_known(word)) {
        return Err(Refusal::argument(format!(
            "`follow` must be any of address, certificate, icp and icon, or none alone; not `{}`.",
            excerpt(word)
        )));
    }
    let is_asked = |way: &Follow| words.iter().any(|word| word == way.name());
    Ok(Follow::ALL.into_iter().filter(is_asked).collect())
}

/// The queries that ask for a list of targets, for an export.
pub fn batches(request: &Request) -> Result<Answer> {
    let targets = Targets::read(&request.arguments)?;
    let first = targets.iter().next();
    let recipe = Recipe {
        targets: vec![
            first
                .ok_or_else(|| Refusal::argument("There is no target."))?
                .to_string(),
        ],
        confirm: request.arguments.flag("confirm")?,
        ..Recipe::default()
    };
    let room = Allowed::of(&recipe, request.context.max_query_length)?.room;
    let queries = target_queries(&targets, room);
    Ok(Answer {
        data: json!(queries).to_string(),
        columns: Vec::new(),
        summary: json!({}).to_string(),
        warnings: Vec::new(),
    })
}
