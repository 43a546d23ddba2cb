//! No route gives out a row whose host the example guard of d4fe627 hides.

use std::cell::{Cell, RefCell};

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;
use crate::released_guests::released;

const ASSETS: usize = 6;

/// Only the host of a hidden asset says `vpn`. Each of its other cells has one of these marks.
const HIDDEN: [&str; 4] = ["vpn.example", "203.0.113.", "41194", "concealed"];

const FIELDS: [&str; 12] = [
    "ip",
    "port",
    "host",
    "domain",
    "url",
    "link",
    "protocol",
    "title",
    "os",
    "as_number",
    "banner",
    "all",
];

const TOOLS: [&str; 12] = [
    "fofa_search",
    "fofa_search_structured",
    "fofa_search_next",
    "call_plan",
    "fofa_export",
    "fofa_stats",
    "fofa_host",
    "inventory_query",
    "inventory_findings",
    "inventory_changes",
    "inventory_report",
    "inventory_collect",
];

/// Every second asset is a hidden one.
fn cell(field: &str, n: usize) -> String {
    let is_hidden = n % 2 == 1;
    match (field, is_hidden) {
        ("host", true) => format!("n{n}.vpn.example.com"),
        ("host", false) => host_name(n),
        ("ip", true) => format!("203.0.113.{n}"),
        ("ip", false) => format!("192.0.2.{n}"),
        ("port", true) => "41194".to_owned(),
        ("port", false) => "443".to_owned(),
        ("domain", _) => "example.com".to_owned(),
        (_, true) => format!("concealed {n}"),
        (_, false) => format!("visible {n}"),
    }
}

fn fofa() -> Fofa {
    Fofa::start(|request| {
        let mut reply = assets(request, ASSETS);
        let Some(count) = reply["results"].as_array().map(Vec::len) else {
            let counted = json!({"title": [{"name": cell("title", 1), "count": 1}]});
            return Reply::json(merged(reply, json!({"aggs": counted, "ip": cell("ip", 1)})));
        };
        let size: usize = request.param("size").parse().unwrap();
        let page: usize = request.param("page").parse().unwrap_or(1);
        let offset = request.param("next").strip_prefix("cursor+/");
        let start = offset.map_or((page - 1) * size, |offset| offset.parse().unwrap());
        let fields = request.param("fields").split(',');
        let row = |n| Value::from_iter(fields.clone().map(|field| cell(field, n)));
        reply["results"] = (start..start + count).map(row).collect();
        Reply::json(reply)
    })
}

#[derive(Debug)]
struct Case {
    tool: &'static str,
    fields: Vec<&'static str>,
    format: usize,
    size: usize,
}

impl Case {
    fn arguments(&self) -> Value {
        let fields = self.fields.join(",");
        let format = ["standard", "compact", "raw", "standard"][self.format];
        let search = json!({"fields": fields, "format": format, "size": self.size});
        let query = json!({"query": QUERY});
        match self.tool {
            "fofa_search_structured" => merged(search, json!({"domain": "example.com"})),
            "call_plan" => {
                json!({"plan": "fofa", "method": "search", "params": merged(search, query)})
            }
            "fofa_export" => match ["csv", "jsonl", "csv", "txt"][self.format] {
                "txt" => merged(query, json!({"format": "txt"})),
                format => merged(query, json!({"fields": fields, "format": format})),
            },
            "fofa_stats" => merged(query, json!({"fields": "title"})),
            "fofa_host" => json!({"host": "example.com"}),
            "inventory_query" => {
                let saved = ["ip", "port", "host", "protocol", "title"];
                let fields = self.fields.iter().filter(|field| saved.contains(field));
                json!({"name": "before", "fields": Vec::from_iter(fields)})
            }
            "inventory_findings" | "inventory_changes" | "inventory_report" => {
                json!({"name": "before"})
            }
            "inventory_collect" => json!({"name": "after", "targets": "example.com"}),
            _ => merged(search, query),
        }
    }

    /// All that the call gives out: its result, its file, its next page or the rows that it saved.
    fn play(&self, server: &mut Server) -> String {
        let Outcome(result) = server.call(self.tool, self.arguments());
        let mut seen = result.to_string();
        if let Some(path) = result["path"].as_str() {
            seen += &std::fs::read_to_string(path).unwrap();
        }
        if self.tool == "inventory_collect" {
            seen += &Text::of(&server.call("inventory_query", json!({"name": "after"})).0).0;
        } else if let Some(token) = result["pagination"]["next_token"].as_str() {
            let next = json!({
                "query": QUERY, "fields": self.fields, "next_token": token, "cursor_page": 2,
            });
            seen += &server.call("fofa_search_next", next).0.to_string();
        }
        seen
    }
}

#[test]
fn no_tool_field_or_topic_gives_out_a_row_whose_host_is_hidden() {
    let example = json!({"path": "no-vpn.wasm"});
    let masking = guard(json!({"mask_column": "host"}));
    let topics = [
        // The policy's guard, and none of the topic's own.
        json!({"policy": {"guards": [example]}, "topics": {"team": {}}}),
        json!({"topics": {"team": {"guards": [example]}}}),
        json!({
            "policy": {"guards": [masking]},
            "topics": {"team": {
                "guards": [example], "settings": {"scope": {"domains": ["example.com"]}},
            }},
        }),
    ];
    for (seed, config) in (1..).zip(topics) {
        let home = Home::new(&fofa())
            .file("no-vpn.wasm", released("d4fe627", "rust-guard"))
            .file(CONFIG, "[topics.team]")
            .env("FOFA_TOPIC", "team");
        let mut server = home.serve();
        let collect = json!({"name": "before", "targets": "example.com"});
        for _ in 0..2 {
            server.call("inventory_collect", collect.clone()).ok();
        }
        // Without the guard the marks come out, so their absence below means something.
        let unguarded = Text::of(&server.search(json!({})).ok());
        for mark in HIDDEN {
            unguarded.mentions(mark);
        }
        home.replace(CONFIG, toml::to_string(&config).unwrap());

        let cases = (
            select(&TOOLS[..]),
            subsequence(&FIELDS[..], 1..4).prop_shuffle(),
            0..4_usize,
            2..=ASSETS,
        );
        let cases = cases.prop_map(|(tool, fields, format, size)| Case {
            tool,
            fields,
            format,
            size,
        });
        let mut runner = TestRunner::new(ProptestConfig {
            cases: 60,
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            max_shrink_iters: 20,
            ..ProptestConfig::default()
        });
        let server = RefCell::new(server);
        let with_rows = Cell::new(0);
        let hides = |case: Case| {
            let seen = case.play(&mut server.borrow_mut());
            for mark in HIDDEN {
                prop_assert!(!seen.contains(mark), "{mark} in {seen}");
            }
            let has_rows = ["visible", "192.0.2.", "h0.example"].map(|mark| seen.contains(mark));
            with_rows.set(with_rows.get() + usize::from(has_rows.contains(&true)));
            Ok(())
        };
        runner.run(&cases, hides).unwrap();
        assert!(with_rows.get() >= 20, "{} had rows", with_rows.get());
    }
}
