//! The page size changes by itself, and no row is lost or doubled by that.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;
use crate::policy_settings::home_with;

const MAX_RESPONSE_BYTES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Paging {
    Cursor,
    /// A cursor is refused at any size but the one that it was made with.
    StrictCursor,
    Numbered,
    /// Pages are numbered, and a larger size is taken for this one.
    Capped(usize),
}

/// A FOFA on which a page of more than `most` rows fails if it reaches past the row `heavy_from`.
#[derive(Clone, Debug)]
struct Strained {
    total: usize,
    paging: Paging,
    heavy_from: usize,
    most: usize,
}

impl Strained {
    fn start(self, failure: Reply) -> Fofa {
        Fofa::start(move |request| match is_search(request) {
            true => self.search(request.clone()).unwrap_or(failure.clone()),
            false => Reply::json(assets(request, 0)),
        })
    }

    fn search(&self, mut request: Request) -> Option<Reply> {
        let mut size: usize = request.param("size").parse().unwrap();
        match self.paging {
            Paging::Numbered | Paging::Capped(_) if request.path == "/search/next" => {
                return Some(Reply::error("[-403] 访问权限不足"));
            }
            Paging::Capped(cap) => size = size.min(cap),
            _ => {}
        }
        request.params.insert("size".into(), size.to_string());
        if let Some((cursor, made_with)) = request.clone().param("next").split_once('@') {
            if self.paging == Paging::StrictCursor && made_with != size.to_string() {
                return Some(Reply::error("[820013] 请按顺序进行翻页查询"));
            }
            request.params.insert("next".into(), cursor.into());
        }
        let start = match request.param("next").strip_prefix("cursor+/") {
            Some(offset) => offset.parse().unwrap(),
            None => (request.param("page").parse().unwrap_or(1) - 1) * size,
        };
        let mut body = assets(&request, self.total);
        if let Some(cursor) = body["next"].as_str().filter(|cursor| !cursor.is_empty()) {
            body["next"] = json!(format!("{cursor}@{size}"));
        }
        (size <= self.most || start + size <= self.heavy_from).then(|| Reply::json(body))
    }
}

fn too_large() -> Reply {
    Reply::raw(" ".repeat(MAX_RESPONSE_BYTES + 1))
}

fn gateway_timeout() -> Reply {
    Reply::raw("").status(504)
}

fn impatient(home: Home) -> Home {
    home.env("FOFA_MAX_RESPONSE_BYTES", MAX_RESPONSE_BYTES)
        .env("FOFA_MAX_RETRIES", 0)
}

#[test]
fn a_page_of_500_bodies_of_110_kb_is_followed_by_smaller_ones() {
    // Smaller pages have short bodies here, only to keep the test quick.
    let body = "<a href=\"/\">\n".repeat(110_000 / 13);
    let row = json!(["h.example.com", body]).to_string();
    let rows = vec![row; 500].join(",");
    let page = Reply::raw(format!(
        r#"{{"error":false,"size":500,"results":[{rows}]}}"#
    ));
    let fofa = fofa_with(500, move |request, body| match request.param("size") {
        "500" => page.clone(),
        _ => Reply::json(merged(body, json!({"vip_level": 13}))),
    });
    let home = Home::new(&fofa);
    let exit = export(&home, "a.jsonl", "--fields host,body").exits(0);
    exit.stderr.mentions("smaller pages");
    assert_eq!(sizes(&fofa), [500, 125, 125, 125, 125]);
    let rows = rows_in(&home, "a.jsonl").into_iter();
    assert_eq!(Vec::from_iter(rows.map(|row| row[0].clone())), hosts(500));
}

#[test]
fn pages_of_1000_that_time_out_are_followed_by_smaller_ones() {
    for paging in [Paging::Cursor, Paging::Numbered] {
        let strained = Strained {
            total: 2000,
            paging,
            heavy_from: 1000,
            most: 999,
        };
        let fofa = strained.start(Reply::silence());
        let home = impatient(Home::new(&fofa)).env("FOFA_TIMEOUT_SEC", 2);
        export(&home, "a.csv", "--page-size 1000").exits(0);
        assert_eq!(cells_in(&home, "a.csv"), hosts(2000));
        assert!(sizes(&fofa).ends_with(&[1000, 1000, 250, 250, 250, 250]));
    }
}

#[test]
fn any_export_gives_every_row_once_however_its_pages_fail_and_its_runs_stop() {
    let paging = prop_oneof![
        select(vec![Paging::Cursor, Paging::StrictCursor, Paging::Numbered]),
        select(vec![Paging::Cursor, Paging::StrictCursor, Paging::Numbered]),
        (7..60_usize).prop_map(Paging::Capped),
    ];
    let strained = (200..600_usize, paging, 0..400_usize, 8..90_usize).prop_map(
        |(total, paging, heavy_from, most)| Strained {
            total,
            paging,
            heavy_from,
            most,
        },
    );
    // Each run but the last raises the limit by some rows, and has a page size of its own.
    let runs = vec((1..150_usize, 10..300_usize), 0..3);
    let cases = (strained, runs, any::<bool>());
    let mut runner = TestRunner::new(ProptestConfig {
        cases: 24,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let result = runner.run(&cases, |(strained, runs, is_timeout)| {
        let total = strained.total;
        let fofa = strained.start(if is_timeout {
            gateway_timeout()
        } else {
            too_large()
        });
        // The scope drops the rows whose address ends in 32 to 63, or in 128 and above.
        let scope = "scope.networks = ['192.0.2.0/27', '192.0.2.64/26']";
        let home = impatient(home_with(&fofa, scope));
        let in_scope = (0..total).filter(|n| matches!(n % 256, 0..32 | 64..128));
        let expected = Vec::from_iter(in_scope.map(host_name));

        let mut limit = 0;
        for (more, page_size) in runs.into_iter().chain([(5000, 300)]) {
            limit += more;
            let flags = format!("--resume --limit {limit} --page-size {page_size}");
            let exit = export(&home, "a.csv", &flags).exits(0);
            prop_assert!(expected.starts_with(&cells_in(&home, "a.csv")));
            if !home.path("cwd/a.csv.resume").exists() {
                let dropped = total - expected.len();
                exit.stderr
                    .mentions(&format!(" {total} rows fetched"))
                    .mentions(&format!(" {dropped} dropped by the policy"));
                break;
            }
        }
        prop_assert_eq!(cells_in(&home, "a.csv"), expected);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn a_small_trial_resumes_in_large_pages() {
    for (paging, most_requests) in [(Paging::Cursor, 5), (Paging::Numbered, 14)] {
        let strained = Strained {
            total: 3000,
            paging,
            heavy_from: usize::MAX,
            most: 0,
        };
        let fofa = strained.start(too_large());
        let home = Home::new(&fofa);
        export(&home, "a.csv", "--limit 5").exits(0);
        export(&home, "a.csv", "--resume --limit 10000").exits(0);
        assert_eq!(cells_in(&home, "a.csv"), hosts(3000));
        assert!(sizes(&fofa).len() <= most_requests, "{:?}", sizes(&fofa));
    }
}

#[test]
fn a_cursor_of_a_fixed_size_is_kept_while_it_works_and_left_with_a_warning() {
    for (most, has_left) in [(10, false), (9, true)] {
        let strained = Strained {
            total: 40,
            paging: Paging::StrictCursor,
            heavy_from: 20,
            most,
        };
        let fofa = strained.start(too_large());
        let home = impatient(Home::new(&fofa));
        export(&home, "a.csv", "--limit 10").exits(0);
        let exit = export(&home, "a.csv", "--resume --limit 99").exits(0);
        exit.stderr.mentions("at another page size");
        assert_eq!(exit.stderr.0.contains("by page number"), has_left);
        assert_eq!(cells_in(&home, "a.csv"), hosts(40));
    }
}

#[test]
fn a_checkpoint_of_version_1_resumes_in_smaller_pages() {
    let strained = Strained {
        total: 5,
        paging: Paging::Cursor,
        heavy_from: 0,
        most: 1,
    };
    let fofa = strained.start(too_large());
    let home = impatient(with_checkpoint_of_version_1(&fofa));
    let flags = "--fields host,domain --dedupe domain --resume --limit 9";
    let exit = export(&home, "a.csv", flags).exits(0);
    exit.stderr.mentions("5 rows fetched, 4 duplicates");
    assert_eq!(sizes(&fofa), [3, 1, 1]);
}

#[test]
fn shrinking_ends_at_one_row_and_does_not_begin_when_fofa_is_down() {
    for (is_down, expected) in [(false, &[2000, 500, 125, 31, 7, 1][..]), (true, &[2000])] {
        let fofa = fofa_with(0, move |request, body| {
            match is_search(request) || (is_down && request.index > 0) {
                true => gateway_timeout(),
                false => Reply::json(body),
            }
        });
        let exit = export(&impatient(Home::new(&fofa)), "a.csv", "").exits(1);
        exit.stderr
            .mentions("504")
            .mentions(&format!("{} request(s)", expected.len()));
        assert_eq!(sizes(&fofa), expected);
    }
}

#[test]
fn a_cursor_that_keeps_its_small_first_size_is_left_for_page_numbers() {
    let strained = Strained {
        total: 1500,
        paging: Paging::StrictCursor,
        heavy_from: usize::MAX / 2,
        most: 0,
    };
    let fofa = Fofa::start(move |request| {
        if is_search(request) {
            strained.search(request.clone()).unwrap()
        } else {
            Reply::json(merged(assets(request, 0), json!({"fofa_point": 5000})))
        }
    });
    let home = Home::new(&fofa);
    export(&home, "a.csv", "").exits(0);
    assert_eq!(cells_in(&home, "a.csv"), hosts(1500));
    let sizes = sizes(&fofa);
    assert!(sizes[0] == 30 && sizes.len() < 12, "{sizes:?}");
}
