//! `fofa-mcp export` and the tool `fofa_export`.

mod cells;
mod costs;
mod files;
mod forcing;
mod full_disk;
mod late_columns;
mod lists;
mod locking;
mod paging;
mod quota;
mod resuming;
mod sizing;
mod tool;

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

/// Exports the hosts of [`QUERY`] to `file`. `flags` are separated by spaces.
fn command<'a>(file: &'a str, flags: &'a str) -> Vec<&'a str> {
    let mut args = vec!["export", QUERY, "-o", file];
    if !flags.contains("--fields") {
        args.extend(["--fields", "host"]);
    }
    args.extend(flags.split_whitespace());
    args
}

#[track_caller]
fn export(home: &Home, file: &str, flags: &str) -> Exit {
    home.run(&command(file, flags))
}

/// A healthy FOFA with `total` assets, whose replies pass through `edit`.
fn fofa_with(
    total: usize,
    edit: impl Fn(&Request, Value) -> Reply + Send + Sync + 'static,
) -> Fofa {
    Fofa::start(move |request| edit(request, assets(request, total)))
}

/// As [`fofa_with`], for an account that has 100 points and so can be charged.
fn paying_fofa_with(
    total: usize,
    edit: impl Fn(&Request, Value) -> Reply + Send + Sync + 'static,
) -> Fofa {
    Fofa::with_account(move |request| {
        let mut body = assets(request, total);
        if request.path == "/info/my" {
            body["fofa_point"] = json!(100);
        }
        edit(request, body)
    })
}

/// Healthy, but for the search numbered `nth`, from 0, which gets `reply`.
fn fofa_failing_at(total: usize, nth: usize, reply: Reply) -> Fofa {
    let searches = AtomicUsize::new(0);
    fofa_with(total, move |request, body| {
        match is_search(request) && searches.fetch_add(1, Ordering::SeqCst) == nth {
            true => reply.clone(),
            false => Reply::json(body),
        }
    })
}

fn fofa_with_rows(rows: Value) -> Fofa {
    fofa_failing_at(0, 0, Reply::rows(rows))
}

/// The export in `a.csv` stopped after three rows, in pages of three.
fn with_checkpoint_of_version_1(fofa: &Fofa) -> Home {
    let mut home = Home::new(fofa);
    for name in ["a.csv", "a.csv.resume/checkpoint.json", "a.csv.resume/seen"] {
        let fixture = format!("{}/fixtures/export-v1/{name}", env!("CARGO_MANIFEST_DIR"));
        home = home.file(&format!("cwd/{name}"), fs::read(fixture).unwrap());
    }
    home
}

fn is_search(request: &Request) -> bool {
    request.path.starts_with("/search/")
}

fn searches(fofa: &Fofa) -> Vec<Request> {
    fofa.requests().into_iter().filter(is_search).collect()
}

fn sizes(fofa: &Fofa) -> Vec<usize> {
    let size = |request: &Request| request.param("size").parse().unwrap();
    searches(fofa).iter().map(size).collect()
}

fn hosts(count: usize) -> Vec<String> {
    (0..count).map(host_name).collect()
}

/// The names in a folder of the home, sorted.
fn listing(home: &Home, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(home.path(folder)).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// The rows of an export, less its header. `file` is relative to the working directory.
#[track_caller]
fn rows_in(home: &Home, file: &str) -> Vec<Vec<String>> {
    let path = home.path("cwd").join(file);
    match path.extension().unwrap().to_str().unwrap() {
        "csv" => {
            let mut reader = csv::Reader::from_path(path).unwrap();
            reader.deserialize().map(Result::unwrap).collect()
        }
        "jsonl" => {
            let cells = |line| {
                let row: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
                row.values()
                    .map(|cell| cell.as_str().unwrap().to_owned())
                    .collect()
            };
            fs::read_to_string(path)
                .unwrap()
                .lines()
                .map(cells)
                .collect()
        }
        _ => sheet_rows(&fs::read(path).unwrap()),
    }
}

/// Good for plain cells only: scripts/read_back.py opens workbooks with a real reader.
fn sheet_rows(workbook: &[u8]) -> Vec<Vec<String>> {
    // In a zip file, the deflated bytes follow the entry's name.
    let name = b"xl/worksheets/sheet1.xml";
    let start = memchr::memmem::find(workbook, name).unwrap() + name.len();
    let sheet = flate2::read::DeflateDecoder::new(&workbook[start..]);
    let sheet = std::io::read_to_string(sheet).unwrap();
    let cell = regex::Regex::new("<t>(.*?)</t>").unwrap();
    let cells = |row| cell.captures_iter(row).map(|c| c[1].to_owned()).collect();
    sheet.split("<row ").skip(2).map(cells).collect()
}

#[track_caller]
fn cells_in(home: &Home, file: &str) -> Vec<String> {
    rows_in(home, file).concat()
}
