//! Faults of paging, which a collect and an export must both notice.

use super::stored::*;
use super::*;

const TOTAL: usize = 5000;

/// A FOFA whose second page is changed by `fault`, which is also given the first page.
fn with_second_page(fault: fn(&mut Value, Value)) -> Fofa {
    Fofa::start(move |request| {
        let mut body = assets(request, TOTAL);
        if request.param("next") == "cursor+/2000" {
            let mut first = request.clone();
            first.params.remove("next");
            fault(&mut body, assets(&first, TOTAL)["results"].take());
        }
        Reply::json(body)
    })
}

fn collect<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [
        &["collect", "acme", "example.com", "--follow", "none"],
        more,
    ]
    .concat()
}

#[test]
fn a_page_that_repeats_overlaps_or_is_empty_leaves_a_collect_and_an_export_incomplete() {
    let faults: [fn(&mut Value, Value); 4] = [
        |page, first| page["results"] = first,
        |page, first| page["results"] = first.as_array().unwrap().iter().rev().cloned().collect(),
        |page, first| (0..100).for_each(|n| page["results"][n] = first[1900 + n].clone()),
        |page, _| *page = json!({"error": false, "size": 2000, "results": []}),
    ];
    for fault in faults {
        let home = Home::new(&with_second_page(fault));
        let collected = cut_short(&home, &collect(&[]));
        assert_eq!(collected["summary"]["stopped_reason"], "rows_withheld");
        let exported = home.run(&["export", QUERY, "-o", "a.csv", "--fields", "host,ip,port"]);
        exported
            .exits(1)
            .stderr
            .mentions("of 5000")
            .mentions("incomplete");
        assert!(home.path("cwd/a.csv.resume").exists());
    }
}

#[test]
fn a_repeated_page_is_noticed_in_a_later_run_too() {
    let home = Home::new(&with_second_page(|page, first| page["results"] = first));
    cut_short(&home, &collect(&["--limit", "2000"]));
    assert_includes(
        &cut_short(&home, &["collect", "acme", "--limit", "10000"])["summary"],
        json!({"resumed": true, "stopped_reason": "rows_withheld"}),
    );
}

#[test]
fn pages_that_are_alike_because_their_fields_are_few_are_no_fault() {
    let home = Home::new(&Fofa::with_assets(TOTAL));
    for fields in ["port", "ip,port"] {
        let exported = home.run(&[
            "export", QUERY, "-o", "a.csv", "--force", "--fields", fields,
        ]);
        exported.exits(0).stderr.mentions("5000 rows fetched");
    }
}

#[test]
fn a_guards_refusal_of_a_later_page_is_not_blamed_on_the_budget() {
    let refusing = guard(json!({"refused_text": host_name(2000)}));
    let home = Home::new(&Fofa::with_assets(TOTAL))
        .file(CONFIG, policy_config(json!({"guards": [refusing]})));
    let collected = cut_short(&home, &collect(&[]));
    assert_eq!(collected["summary"]["stopped_reason"], "refused");
    warnings(&collected).omits("budget");
    let exported = home.run(&["export", QUERY, "-o", "a.csv"]).exits(1);
    exported
        .stderr
        .mentions("guard refused")
        .omits("budget")
        .omits("--max-fpoints");
}
