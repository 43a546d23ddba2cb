//! A plan for sharing out work, and the example to copy for a plan of your own.
//!
//! This file declares the methods, `records` says what is stored, `methods` does the work, and
//! `pairing` is plain logic that `cargo test` runs natively.

mod methods;
mod pairing;
mod records;

use fofa_plan::{Method, Parameter, Plan};

// These bound the largest results, a full page and a full plan, which a model has to read.
const MAX_NAME_CHARS: usize = 100;
const MAX_TEXT_CHARS: usize = 2000;
const MAX_KEYWORDS: usize = 16;
const MAX_KEYWORD_CHARS: usize = 40;
const MAX_LISTED: u32 = 50;
const DEFAULT_LISTED: u32 = 10;

/// The limit on an id, which is above the length of any that the host makes.
const MAX_ID_CHARS: usize = 64;

/// The limit on a query. Even in words of one letter, it has no more than the 32 words that the
/// store takes.
const MAX_QUERY_CHARS: usize = 64;

const NAME: Parameter = Parameter::text("name", MAX_NAME_CHARS, "A short name").required();
const DESCRIPTION: Parameter = Parameter::text("description", MAX_TEXT_CHARS, "The details");
const KEYWORDS: Parameter = Parameter::list(
    "keywords",
    MAX_KEYWORDS,
    MAX_KEYWORD_CHARS,
    "Skills or topics, on which pairing is scored",
)
.required();
const QUERY: &[Parameter] = &[
    Parameter::text(
        "query",
        MAX_QUERY_CHARS,
        "Words that must all match, or an id. Without it, the newest",
    ),
    Parameter::count("limit", 1..=MAX_LISTED, DEFAULT_LISTED, "Results at most"),
    Parameter::count("offset", 0..=i32::MAX as u32, 0, "Results to skip"),
];

const fn id(name: &'static str, description: &'static str) -> Parameter {
    Parameter::text(name, MAX_ID_CHARS, description)
}

const fn ids(name: &'static str, description: &'static str) -> Parameter {
    Parameter::list(name, MAX_LISTED as usize, MAX_ID_CHARS, description)
}

fofa_plan::export!(PLAN);

pub const PLAN: Plan = Plan {
    name: "assembly",
    version: env!("CARGO_PKG_VERSION"),
    category: "planning",
    description: "Shares out work: pairs what is needed with what is offered, and orders the \
        pairs into plans",
    methods: &[
        Method {
            name: "createSupply",
            description: "Record what a person, team or agent offers.",
            read_only: false,
            parameters: &[NAME, KEYWORDS, DESCRIPTION],
            run: methods::create_supply,
        },
        Method {
            name: "createDemand",
            description: "Record work that is needed.",
            read_only: false,
            parameters: &[NAME, KEYWORDS, DESCRIPTION],
            run: methods::create_demand,
        },
        Method {
            name: "createAssembly",
            description: "Pair a demand with a supply. The score, from 0 to 1, is the share of \
                the demand's keywords that the supply has.",
            read_only: false,
            parameters: &[
                id("demand_id", "The demand's id").required(),
                id(
                    "supply_id",
                    "The supply's id. Without it, the one with the best score",
                ),
            ],
            run: methods::create_assembly,
        },
        Method {
            name: "createPlan",
            description: "Record a plan: assemblies as ordered steps.",
            read_only: false,
            parameters: &[
                NAME,
                ids("steps", "Assembly ids, in order").required(),
                DESCRIPTION,
            ],
            run: methods::create_plan,
        },
        Method {
            name: "createStory",
            description: "Record a need in a user's own words, linked to the demands that come \
                of it.",
            read_only: false,
            parameters: &[
                Parameter::text("story", MAX_TEXT_CHARS, "The need, as it was put").required(),
                ids("demand_ids", "Ids of the demands").required(),
            ],
            run: methods::create_story,
        },
        Method {
            name: "queryAssemblies",
            description: "List assemblies, by the names, keywords or ids of their demands and \
                supplies.",
            read_only: true,
            parameters: QUERY,
            run: methods::query_assemblies,
        },
        Method {
            name: "queryPlans",
            description: "List plans, by name, description or the id of an assembly in them.",
            read_only: true,
            parameters: QUERY,
            run: methods::query_plans,
        },
        Method {
            name: "getAssembly",
            description: "Get one assembly, with its demand, its supply and the demand's stories.",
            read_only: true,
            parameters: &[id("id", "The assembly's id").required()],
            run: methods::get_assembly,
        },
        Method {
            name: "getPlan",
            description: "Get one plan, with the assembly of each step.",
            read_only: true,
            parameters: &[id("id", "The plan's id").required()],
            run: methods::get_plan,
        },
    ],
};
