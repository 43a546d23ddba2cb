//! A plan for notes that outlast a conversation.
//!
//! No method reads every note: categories and subjects are kept up to date as notes come and go.

mod cleaning;
mod extraction;
mod notes;
mod ranking;
mod subjects;
mod words;

use fofa_plan::{Method, Parameter, Plan};

/// The limit on a note is a few pages. A note is read back whole, and must leave room in a model's
/// context.
const MAX_NOTE_CHARS: usize = 10_000;

/// A category names a collection, and this many characters of any script fit such a name.
const MAX_CATEGORY_CHARS: usize = 64;

/// The limit on an id, which is above the length of any that the host makes.
const MAX_ID_CHARS: usize = 64;

/// The limit on a query, with room for a long question or the longest host name.
const MAX_QUERY_CHARS: usize = 500;

/// The limit on a list. With each note clipped, a full list stays below what clients cut off.
const MAX_LISTED: u32 = 50;
const DEFAULT_LISTED: u32 = 10;

const OFFSET: Parameter = Parameter::count("offset", 0..=i32::MAX as u32, 0, "How many to skip");

const fn limit(description: &'static str) -> Parameter {
    Parameter::count("limit", 1..=MAX_LISTED, DEFAULT_LISTED, description)
}

fofa_plan::export!(PLAN);

pub const PLAN: Plan = Plan {
    name: "memory",
    version: env!("CARGO_PKG_VERSION"),
    category: "memory",
    description: "Notes that outlast a conversation, found again by words, domains, addresses \
        and CVE ids",
    methods: &[
        Method {
            name: "memory_store",
            description: "Store a note. Secrets in it are redacted first, and the result counts \
                them.",
            read_only: false,
            parameters: &[
                Parameter::text("content", MAX_NOTE_CHARS, "The note").required(),
                Parameter::text(
                    "category",
                    MAX_CATEGORY_CHARS,
                    "A label, such as finding; general by default",
                ),
            ],
            run: notes::store,
        },
        Method {
            name: "memory_recall",
            description: "Get one whole note by its id, or list the latest notes, with long ones \
                clipped.",
            read_only: true,
            parameters: &[
                Parameter::text("id", MAX_ID_CHARS, "A note's id"),
                Parameter::text("category", MAX_CATEGORY_CHARS, "Lists only this category"),
                limit("Notes at most"),
                OFFSET,
            ],
            run: notes::recall,
        },
        Method {
            name: "memory_search",
            description: "Search the notes, best first. Those with all of the words rank above \
                those with some. Long ones are clipped.",
            read_only: true,
            parameters: &[
                Parameter::text(
                    "query",
                    MAX_QUERY_CHARS,
                    "Words (Chinese too), domains, addresses or CVE ids",
                )
                .required(),
                limit("Notes at most"),
            ],
            run: notes::search,
        },
        Method {
            name: "memory_forget",
            description: "Delete one note for good.",
            read_only: false,
            parameters: &[Parameter::text("id", MAX_ID_CHARS, "The note's id").required()],
            run: notes::forget,
        },
        Method {
            name: "subject_extract",
            description: "List the domains, IP addresses, CVE ids and keywords in a text, by \
                rule. Nothing is stored.",
            read_only: true,
            parameters: &[Parameter::text("text", MAX_NOTE_CHARS, "Any text").required()],
            run: subjects::extract,
        },
        Method {
            name: "subject_search",
            description: "Find subjects of the stored notes, with notes on them. A domain also \
                finds its subdomains.",
            read_only: true,
            parameters: &[
                Parameter::text(
                    "query",
                    MAX_QUERY_CHARS,
                    "A domain, address, CVE id or keyword, or whole parts of one",
                )
                .required(),
                limit("Subjects of each kind, and notes, at most"),
            ],
            run: subjects::search,
        },
        Method {
            name: "subject_list",
            description: "List the subjects of the stored notes by kind, each with its number of \
                notes, last changed first.",
            read_only: true,
            parameters: &[limit("Subjects of each kind at most"), OFFSET],
            run: subjects::list,
        },
    ],
};
