//! The built-in plan `memory`.

use crate::support::*;

struct Memory {
    server: Server,
    home: Home,
    _fofa: Fofa,
}

impl Memory {
    fn new() -> Self {
        Self::configured("")
    }

    fn configured(more: &str) -> Self {
        let fofa = Fofa::with_assets(0);
        let home = Home::new(&fofa).file(CONFIG, format!("[plans.memory]\n{more}"));
        Self {
            server: home.serve(),
            home,
            _fofa: fofa,
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Outcome {
        let call = json!({"plan": "memory", "method": method, "params": params});
        self.server.call("call_plan", call)
    }

    #[track_caller]
    fn data(&mut self, method: &str, params: Value) -> Value {
        self.call(method, params).ok()["data"].take()
    }

    #[track_caller]
    fn store(&mut self, content: &str) -> Value {
        self.data("memory_store", json!({"content": content}))["id"].take()
    }

    #[track_caller]
    fn search(&mut self, query: &str) -> Value {
        each(&self.data("memory_search", json!({"query": query})), "id")
    }
}

/// The value of `key` in each of a result's notes.
fn each(data: &Value, key: &str) -> Value {
    let notes = data["notes"].as_array().unwrap();
    notes.iter().map(|note| note[key].clone()).collect()
}

#[test]
fn a_note_is_recalled_whole_by_the_next_server() {
    let mut memory = Memory::new();
    let content = "A long note.\n".repeat(700) + "完";
    let id = memory.store(&content);
    memory.server = memory.home.serve();
    let recalled = memory.data("memory_recall", json!({"id": id}));
    assert_includes(
        &recalled["notes"][0],
        json!({"id": id, "content": content, "category": "general"}),
    );
}

#[test]
fn the_latest_notes_are_listed_by_category() {
    let mut memory = Memory::new();
    for (content, category) in [
        ("1", "Todo"),
        ("2", "todo later"),
        ("3", "todo"),
        ("todo", "线索"),
    ] {
        memory.data(
            "memory_store",
            json!({"content": content, "category": category}),
        );
    }
    for (params, contents, total) in [
        (
            json!({"id": null, "limit": "3"}),
            json!(["todo", "3", "2"]),
            4,
        ),
        (json!({"offset": 3}), json!(["1"]), 4),
        (json!({"category": "TODO"}), json!(["3", "1"]), 2),
        (json!({"category": "线索"}), json!(["todo"]), 1),
        (json!({"category": "none"}), json!([]), 0),
    ] {
        let latest = memory.data("memory_recall", params);
        assert_eq!(
            (each(&latest, "content"), &latest["total"]),
            (contents, &json!(total))
        );
    }
}

#[test]
fn chinese_words_domains_addresses_and_cve_ids_all_match() {
    let mut memory = Memory::new();
    let note = memory
        .store("主站vpn.example.com（192.0.2.1，2001:db8::1）存在CVE-2021-44228漏洞，后台弱口令");
    memory.store("vpn.example.org at 192.0.2.10 has CVE-2021-4422, 口才很好");
    for query in [
        "漏洞",
        "口令",
        "弱口令",
        "后台有没有弱口令？",
        "VPN.example.com",
        "example.com",
        "example[.]com",
        "192.0.2.1",
        "2001:db8::1",
        "cve-2021-44228",
    ] {
        assert_eq!(memory.search(query), json!([note]), "{query}");
    }
    assert_eq!(memory.search("general"), json!([]));
}

#[test]
fn notes_with_some_of_the_words_rank_below_those_with_all() {
    let mut memory = Memory::new();
    let all = memory.store("Jenkins has an open login on staging");
    let two = memory.store("Jenkins login needs a second factor");
    let one = memory.store("staging moves on Friday");
    memory.store("What is there to see of the mail server?");
    let query = "What is the \"Jenkins\" login OR staging*?";
    let found = memory.data("memory_search", json!({"query": query}));
    assert_eq!(each(&found, "id"), json!([all, two, one]));
    assert_eq!(each(&found, "match"), json!(["all", "some", "some"]));
    assert_eq!(found["has_more"], false);

    let first = memory.data("memory_search", json!({"query": query, "limit": 1}));
    assert_eq!(
        (each(&first, "id"), &first["has_more"]),
        (json!([all]), &json!(true))
    );
}

#[test]
fn a_list_shows_the_matching_part_of_a_long_note() {
    let mut memory = Memory::new();
    memory.store(&format!("{0}needle {0}", "hay ".repeat(1000)));
    let found = memory.data("memory_search", json!({"query": "needle"}));
    assert_eq!(each(&found, "clipped"), json!([true]));
    assert!(Text::of(&found).mentions("needle").0.len() < 1000);
}

#[test]
fn secrets_and_hidden_characters_never_reach_the_disk() {
    let mut memory = Memory::new();
    let content =
        "password=hunter2 at ftp://bob:swordfish@example.com\u{202e}\nCookie: sid=opensesame";
    let stored = memory.data(
        "memory_store",
        json!({"content": content, "category": "token=letmein"}),
    );
    assert_includes(&stored, json!({"secrets_redacted": 4, "hidden_escaped": 1}));

    let files = std::fs::read_dir(memory.home.path("data/plans")).unwrap();
    let bytes = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let on_disk = String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned();
    assert!(on_disk.contains("password=[redacted:credential]"));
    for secret in ["hunter2", "swordfish", "opensesame", "letmein", "\u{202e}"] {
        assert!(!on_disk.contains(secret), "{secret}");
    }
}

#[test]
fn extracting_subjects_stores_nothing() {
    let mut memory = Memory::new();
    let text = "Exposed: https://a.example.com/x.php, 192.0.2.7:443, cve-2014-0160";
    assert_eq!(
        memory.data("subject_extract", json!({"text": text})),
        json!({"domains": ["a.example.com"], "addresses": ["192.0.2.7"],
               "cves": ["CVE-2014-0160"], "keywords": ["exposed", "x.php"]})
    );
    assert_eq!(memory.data("subject_list", json!({}))["domains"], json!([]));
}

#[test]
fn a_subject_search_finds_a_domain_then_its_subdomains_and_their_notes() {
    let mut memory = Memory::new();
    memory.store("example.com");
    memory.store("a.example.com and example.com");
    memory.store("example.org");
    let found = memory.data("subject_search", json!({"query": "Example.com"}));
    assert_eq!(
        found["domains"],
        json!([{"subject": "example.com", "notes": 2}, {"subject": "a.example.com", "notes": 1}])
    );
    assert_eq!(found["notes"].as_array().unwrap().len(), 2);
}

#[test]
fn a_forgotten_note_leaves_searches_categories_and_subjects() {
    let mut memory = Memory::new();
    let kept = memory.store("example.com");
    let id = memory.store("example.com, example.com and 192.0.2.1 run nginx");
    assert_includes(
        &memory.data("subject_list", json!({})),
        json!({"domains": [{"subject": "example.com", "notes": 2}],
               "totals": {"domains": 1, "addresses": 1, "cves": 0, "keywords": 2}}),
    );

    assert_eq!(
        memory.data("memory_forget", json!({"id": id}))["forgotten"],
        true
    );
    assert_includes(
        &memory.data("subject_list", json!({})),
        json!({"domains": [{"subject": "example.com", "notes": 1}], "addresses": [], "keywords": []}),
    );
    assert_eq!(memory.search("example.com nginx"), json!([kept]));
    assert_eq!(
        memory.data("memory_recall", json!({"category": "general"}))["total"],
        1
    );
    for method in ["memory_recall", "memory_forget"] {
        memory
            .call(method, json!({"id": id}))
            .fails("not_found")
            .mentions(id.as_str().unwrap());
    }
}

#[test]
fn a_note_full_of_addresses_counts_every_one() {
    let mut memory = Memory::new();
    let addresses: Vec<_> = (1..=600).map(|n| format!("2001:db8::{n}")).collect();
    memory.store(&addresses.join(" "));
    let listed = memory.data("subject_list", json!({"limit": 1, "offset": 1}));
    assert_includes(
        &listed,
        json!({"addresses": [{"subject": "2001:db8::2", "notes": 1}], "totals": {"addresses": 600}}),
    );
}

#[test]
fn a_note_past_the_quota_leaves_nothing_behind() {
    let mut memory = Memory::configured("quota_mib = 0.001");
    let content =
        "a.example.com b.example.com c.example.com d.example.com e.example.com f.example.com";
    memory
        .call("memory_store", json!({"content": content}))
        .fails("storage_error")
        .mentions("quota");
    assert_eq!(memory.data("memory_recall", json!({}))["total"], 0);
    assert_eq!(memory.data("subject_list", json!({}))["domains"], json!([]));
}

#[test]
fn bad_arguments_are_refused_by_name() {
    let mut memory = Memory::new();
    let many_words: String = (0..33).map(|n| format!("w{n} ")).collect();
    for (method, params, name) in [
        ("memory_store", json!({"content": " "}), "content"),
        (
            "memory_store",
            json!({"content": "a".repeat(10_001)}),
            "content",
        ),
        (
            "memory_store",
            json!({"content": "\u{200b}".repeat(10_000)}),
            "content",
        ),
        ("memory_store", json!({"content": "a", "tags": "b"}), "tags"),
        ("memory_recall", json!({"limit": 51}), "limit"),
        ("memory_search", json!({"query": "\"*"}), "query"),
        ("memory_search", json!({"query": many_words}), "query"),
    ] {
        memory
            .call(method, params)
            .fails("invalid_argument")
            .mentions(name);
    }
}

#[test]
fn exposed_methods_are_ordinary_tools() {
    let mut memory = Memory::configured("expose = true");
    let stored = memory
        .server
        .call("memory_store", json!({"content": "direct"}))
        .ok();
    assert_eq!(memory.search("direct"), json!([stored["data"]["id"]]));
}
