//! `fofa-mcp guard new`, `guard test`, and `policy check` of a guard. None needs a key.
//! `scripts/packaging/author_job.py` builds the projects that `guard new` writes.

use std::fs;

use crate::support::*;

const PLAN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/host/components/memory.wasm");

/// The hostile guard's settings for the examples' rule.
const NO_VPN: &str = "settings = { drop_text = 'vpn', barred_field = 'body' }\n";

fn home() -> Home {
    Home::new(&Fofa::with_assets(0)).unset("FOFA_KEY")
}

fn test_cases(cases: impl AsRef<[u8]>) -> Exit {
    let home = home().file("cwd/cases.toml", cases);
    home.run(&["guard", "test", HOSTILE_GUARD, "cases.toml"])
}

/// A file with one case, whose keys start on line 4.
fn one_case(top: &str, case: &str) -> String {
    format!("{}\n[[case]]\nname = 'it'\n{case}\n", top.trim_end())
}

#[test]
fn new_writes_a_project_that_names_nothing_outside_its_folder() {
    for (language, rule, component) in [
        ("python", "guard.py", "no-vpn-2.wasm"),
        ("rust", "src/lib.rs", "release/no_vpn_2.wasm"),
    ] {
        let home = home();
        let exit = home.run(&["guard", "new", "规则/1. No VPN (2)", "--lang", language]);
        exit.exits(0).stderr.mentions(rule).mentions(component);
        let read = |name| fs::read_to_string(home.path("cwd/规则/1. No VPN (2)").join(name));
        Text(read(rule).unwrap()).mentions("vpn").omits("../");
        Text(read("README.md").unwrap())
            .mentions(component)
            .omits("{");
        Text(read("wit/guard.wit").unwrap()).mentions("world guard");
        if let Ok(manifest) = read("Cargo.toml") {
            let manifest: toml::Table = manifest.parse().unwrap();
            assert_eq!(manifest["package"]["name"].as_str(), Some("no-vpn-2"));
            assert!(manifest.contains_key("workspace"));
        }
    }
}

#[test]
fn new_writes_nothing_where_one_of_its_files_exists() {
    let home = home().file("cwd/cases.toml", "mine");
    let exit = home.run(&["guard", "new", ".", "--lang", "rust"]).exits(2);
    exit.stderr.mentions("already has cases.toml");
    assert_eq!(fs::read_dir(home.path("cwd")).unwrap().count(), 1);
    assert_eq!(fs::read(home.path("cwd/cases.toml")).unwrap(), b"mine");
}

#[test]
fn a_guard_that_does_as_the_cases_say_passes() {
    for (top, case) in [
        (NO_VPN, "request.fields = ['body']\nrefused = true"),
        (NO_VPN, "request.fields = ['body']\nrefused = 'is barred'"),
        (NO_VPN, "request.fields = ['title']"),
        (
            NO_VPN,
            "rows = [{ host = 'www', port = 80 }, { host = 'vpn', dropped = true }]",
        ),
        (
            NO_VPN,
            "settings = { drop = [0], mask = [[1, 0]] }\nrequest.fields = ['os']\n\
             rows = [{ dropped = true }, { host = 'vpn', masked = ['os'] }]",
        ),
        (
            "fields = ['title']",
            "settings.mask_column = 'title'\nrequest.kind = 'saved'\n\
             rows = [{ title = 'a', masked = ['title'] }]",
        ),
        (
            "settings.warnings = ['Mind the gap.']",
            "rows = [{ host = 'www' }]\nwarning = 'the gap'",
        ),
        ("", "request.kind = 'stats'\nrefused = 'allow'"),
        ("", "request.kind = 'lookup'\nrefused = 'allow'"),
        ("", "request.kind = 'account'"),
        (
            "allow = ['stats']",
            "settings.drop_text = 'vpn'\nrequest.kind = 'stats'\n\
             rows = [{ field = 'host', value = 'vpn', count = 3, dropped = true }]",
        ),
        (
            "allow = ['lookup']",
            "settings.drop_text = 'vpn'\nrequest.kind = 'lookup'\n\
             rows = [{ host = 'vpn' }]\nrefused = 'withheld'",
        ),
    ] {
        let exit = test_cases(one_case(top, case)).exits(0);
        exit.stdout.mentions("1 case(s), 0 failed");
    }
}

#[test]
fn each_difference_is_shown_with_its_line() {
    for (case, difference) in [
        (
            "request.fields = ['body']",
            "2: this should pass, but was refused",
        ),
        (
            "request.fields = ['ip']\nrefused = true",
            "2: this should be refused, but passed",
        ),
        (
            "request.fields = ['body']\nrefused = 'Never'",
            "2: the refusal should say \"Never\"",
        ),
        (
            "rows = [{ host = 'www', dropped = true }]",
            "4: this row should be dropped, but was kept",
        ),
        (
            "rows = [\n{ host = 'www' },\n{ host = 'vpn' }]",
            "6: this row should be kept, but was dropped",
        ),
        (
            "rows = [{ masked = ['ip'] }]",
            "4: `ip` should be masked, but was shown",
        ),
        (
            "rows = [{}]\nsettings.mask_column = 'ip'",
            "4: `ip` should be shown, but was masked",
        ),
        (
            "rows = [{}]\nwarning = 'gap'",
            "2: a warning should say \"gap\"",
        ),
        (
            "request = {}\nsettings.on_request = 'trap'\nrefused = true",
            "trapped",
        ),
        (
            "rows = [{}]\nsettings.drop = [7]",
            "a row that is not there",
        ),
        ("rows = [{}]\nsettings.on_settings = 'trap'", "trapped"),
    ] {
        let passing = "[[case]]\nname = 'next'\nrequest = {}\n";
        let exit = test_cases(one_case(NO_VPN, case) + passing).exits(1);
        exit.stdout.mentions("cases.toml:").mentions(difference);
        exit.stdout.mentions("2 case(s), 1 failed");
    }
}

#[test]
fn a_faulty_file_of_cases_is_an_error_that_names_its_line_and_cause() {
    for (top, case, line, cause) in [
        ("field = ['title']", "request = {}", 1, "field"),
        ("allow = ['count']", "request = {}", 1, "count"),
        ("", "request = {}\nrefuse = true", 5, "refuse"),
        ("", "request = {}\nrefused = 1", 5, "`true`"),
        ("", "request = {}\nrefused = ''", 2, "empty"),
        ("", "request = { feilds = [] }", 4, "feilds"),
        ("", "request = { kind = 'count' }", 4, "count"),
        ("", "rows = [{ droped = true }]", 4, "droped"),
        ("", "rows = [{ dropped = 'true' }]", 4, "dropped"),
        ("", "rows = [{ host = true }]", 4, "quotes"),
        (
            "",
            "rows = [{},\n{ title = 'vpn' }]",
            5,
            "would not see `title`",
        ),
        ("", "rows = [{ masked = ['hots'] }]", 4, "hots"),
        (
            "",
            "rows = [{ masked = ['ip'], dropped = true }]",
            4,
            "both",
        ),
        (
            "",
            "rows = [{ dropped = true }]\nrefused = true",
            2,
            "refused",
        ),
        ("", "request.kind = 'lookup'\nrows = [{}, {}]", 2, "one row"),
        (
            "",
            "request.kind = 'lookup'\nrows = [{ droped = true }]",
            5,
            "droped",
        ),
        ("", "", 2, "a `request` or `rows`"),
        ("", "rows = [{ host = 'www }]", 4, "unclosed"),
    ] {
        let exit = test_cases(one_case(top, case)).exits(2);
        exit.stderr.mentions(&format!("cases.toml: line {line}:"));
        exit.stderr.mentions(cause);
        assert_eq!(exit.stdout.0, "");
    }
    for empty in ["", NO_VPN, "case = []"] {
        test_cases(empty).exits(2).stderr.mentions("no [[case]]");
    }
}

#[test]
fn cases_that_windows_has_saved_give_the_same_report() {
    let cases = one_case(NO_VPN, "rows = [{ host = '网关', dropped = true }]");
    let windows = format!("\u{feff}{}", cases.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let report = test_cases(&cases).exits(1).stdout;
    for saved in [windows.into_bytes(), utf16] {
        assert_eq!(test_cases(saved).exits(1).stdout.0, report.0);
    }
}

#[test]
fn no_key_in_the_cases_reaches_the_guard() {
    let cases = one_case("", &format!("request.query = '{KEY}'"));
    let home = Home::new(&Fofa::with_assets(0)).file("cwd/cases.toml", cases);
    let exit = home.run(&["guard", "test", HOSTILE_GUARD, "cases.toml"]);
    exit.exits(2).stderr.mentions("holds a FOFA key");
}

#[test]
fn a_file_that_is_no_guard_is_named_with_the_cause() {
    for (bytes, cause) in [
        (Vec::new(), "an empty file"),
        (b"def is_hidden".to_vec(), "not a WebAssembly component"),
        (wat::parse_str("(module)").unwrap(), "a core module"),
        (bytes_of(HOSTILE_GUARD)[..5000].to_vec(), "damaged"),
        (wat::parse_str("(component)").unwrap(), "world `guard`"),
        (bytes_of(BUILT_IN_POLICY), "built for the world `policy`"),
        (bytes_of(PLAN), "built for the world `plan`"),
    ] {
        let home = home()
            .file("cwd/rule.wasm", bytes)
            .file("cwd/cases.toml", one_case("", "request = {}"));
        let exit = home.run(&["guard", "test", "rule.wasm", "cases.toml"]);
        exit.exits(2).stderr.mentions("rule.wasm").mentions(cause);
    }
    let home = home().file(CONFIG, policy_config(json!({"guards": [{"path": PLAN}]})));
    let exit = home.run(&["policy", "show"]).exits(2);
    exit.stderr.mentions("built for the world `plan`");
}

#[test]
fn policy_check_runs_a_guard_as_each_of_its_sections_says() {
    let check = |guards: Value| {
        let home = home().file(CONFIG, policy_config(json!({"guards": guards})));
        home.run(&["policy", "check", HOSTILE_GUARD])
    };
    let alone = check(json!([])).exits(0).stdout;
    alone.mentions("ok       search").mentions("refused  stats");
    let allowing = json!({"path": HOSTILE_GUARD, "allow": ["stats", "lookup"]});
    let allowed = check(json!([allowing])).exits(0).stdout;
    allowed.mentions(" 0 problem").omits("refused");
    for (settings, problem) in [
        (json!({"on_settings": "trap"}), "problem  loading"),
        (json!({"on_result": "trap"}), "problem  search"),
        (json!({"drop": [0]}), "with no rows"),
    ] {
        let exit = check(json!([guard(json!({})), guard(settings)])).exits(1);
        exit.stdout.mentions(problem);
    }
}
