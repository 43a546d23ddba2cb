//! An export holds its file before it reads anything, and believes no checkpoint unchecked.

use super::*;

const CHECKPOINT: &str = "cwd/a.csv.resume/checkpoint.json";

/// FOFA holds back its reply to the request numbered `index`.
fn fofa_holding(total: usize, index: usize, gate: &Gate) -> Fofa {
    let gate = gate.clone();
    fofa_with(total, move |request, body| match request.index == index {
        true => Reply::json(body).held(&gate),
        false => Reply::json(body),
    })
}

#[test]
fn a_resume_that_is_slow_to_start_cuts_off_no_other_resumes_rows() {
    let gate = Gate::default();
    let fofa = fofa_holding(5000, 2, &gate);
    let home = Home::new(&fofa);
    export(&home, "a.csv", "--limit 100").exits(0);
    let mut slow = home.spawn(&command("a.csv", "--resume --limit 200"));
    fofa.wait_for_requests(3);
    let second = export(&home, "a.csv", "--resume --limit 3000").exits(2);
    second.stderr.mentions("another export");
    assert_eq!(fofa.count(), 3);
    gate.open();
    slow.finish().exits(0);
    export(&home, "a.csv", "--resume --limit 3000").exits(0);
    assert_eq!(cells_in(&home, "a.csv"), hosts(3000));
}

#[test]
fn of_two_new_exports_to_one_file_the_second_is_refused_at_no_cost() {
    for flags in ["", "--force", "--resume"] {
        let gate = Gate::default();
        let fofa = fofa_holding(25, 0, &gate);
        let home = Home::new(&fofa);
        let mut first = home.spawn(&command("a.csv", flags));
        fofa.wait_for_requests(1);
        let second = export(&home, "a.csv", flags).exits(2);
        second.stderr.mentions("another export");
        assert_eq!(fofa.count(), 1);
        gate.open();
        first.finish().exits(0);
        assert_eq!(cells_in(&home, "a.csv"), hosts(25));
        assert_eq!(listing(&home, "cwd"), ["a.csv"]);
    }
}

#[test]
fn a_checkpoint_that_disagrees_with_its_files_or_itself_is_refused_before_anything_changes() {
    let fofa = Fofa::with_assets(25);
    let home = Home::new(&fofa);
    export(&home, "a.csv", "--dedupe host --limit 10").exits(0);
    let sound: Value = serde_json::from_slice(&fs::read(home.path(CHECKPOINT)).unwrap()).unwrap();
    let read =
        || ["cwd/a.csv", "cwd/a.csv.resume/seen", CHECKPOINT].map(|f| fs::read(home.path(f)));
    for (pointer, value) in [
        ("/rows/bytes", json!(100_000)),
        ("/seen/bytes", json!(100_000)),
        ("/rows/bytes", json!(0)),
        ("/seen/bytes", json!(0)),
        ("/query_index", json!(1)),
        ("/position", Value::Null),
        ("/position/size", json!(0)),
        ("/counts/fetched", json!(u64::MAX)),
    ] {
        let mut damaged = sound.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        home.replace(CHECKPOINT, damaged.to_string());
        let before = read().map(Result::unwrap);
        let exit = export(&home, "a.csv", "--dedupe host --resume --limit 99").exits(2);
        exit.stderr.mentions("damaged");
        assert_eq!(read().map(Result::unwrap), before, "{pointer}");
        assert_eq!(fofa.count(), 2, "{pointer}");
    }
}

#[test]
fn a_file_that_is_gone_is_not_made_anew_by_a_resume() {
    let fofa = Fofa::with_assets(25);
    let home = Home::new(&fofa);
    export(&home, "a.csv", "--limit 10").exits(0);
    fs::remove_file(home.path("cwd/a.csv")).unwrap();
    export(&home, "a.csv", "--resume --limit 99").exits(2);
    assert_eq!(listing(&home, "cwd"), ["a.csv.resume"]);
    assert_eq!(fofa.count(), 2);
}
