//! Times the recogniser on made-up rows, in batches as an inventory has them.
//!
//! `cargo run --profile guest -p fofa-software --example speed`

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use fofa_software::{Catalogue, Facts, Recogniser, Texts, answered_without_login};

const BATCHES: u32 = 20;
const ROWS_IN_A_BATCH: u32 = 5000;

/// A title, server, header and banner. A fifth of the rows are SSH or SMTP, and the rest are web
/// pages. Every header, page title and SMTP greeting is distinct.
fn row(number: u32) -> [String; 4] {
    let minor = number / 10 % 20;
    let server = match number % 10 {
        0 => return greeting(format!("SSH-2.0-OpenSSH_8.{minor}p1 Ubuntu-4ubuntu0.5")),
        1 => return greeting(format!("220 mx{number}.example.com ESMTP Postfix (Ubuntu)")),
        2..=4 => format!("nginx/1.{minor}.0"),
        5 | 6 => format!("Apache/2.4.{minor} (CentOS) PHP/7.4.3"),
        _ => "cloudflare".to_owned(),
    };
    let title = match number % 50 {
        2 => "Citrix Gateway".to_owned(),
        3 => "Dashboard [Jenkins]".to_owned(),
        _ => format!("Example shop, page {number}"),
    };
    let header = format!(
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {number}\r\n\
         Content-Type: text/html; charset=utf-8\r\nDate: Tue, 03 Jan 2023 10:00:{minor:02} GMT\r\n\
         Server: {server}\r\nSet-Cookie: session={number:032x}; Path=/; HttpOnly\r\n\
         Strict-Transport-Security: max-age=31536000\r\nX-Frame-Options: SAMEORIGIN\r\n"
    );
    [title, server, header, String::new()]
}

fn greeting(banner: String) -> [String; 4] {
    [String::new(), String::new(), String::new(), banner]
}

fn main() -> Result<(), Box<dyn Error>> {
    let rows: Vec<_> = (0..ROWS_IN_A_BATCH).map(row).collect();
    // The quickest batch is the one least disturbed by other work on the machine.
    let mut loading = Duration::MAX;
    let mut matching = Duration::MAX;
    for _ in 0..BATCHES {
        let start = Instant::now();
        let catalogue = Catalogue::new(Vec::new())?;
        black_box(Facts::built_in());
        loading = loading.min(start.elapsed());

        let start = Instant::now();
        let mut recogniser = Recogniser::new(&catalogue);
        for [title, server, header, banner] in &rows {
            let texts = Texts {
                title,
                server,
                header,
                banner,
                ..Texts::default()
            };
            black_box((recogniser.recognise(&texts), answered_without_login(&texts)));
        }
        matching = matching.min(start.elapsed());
    }
    println!("Loading the catalogue and the facts: {loading:.1?}");
    println!(
        "A row, with its share of the recogniser's set-up: {:.1?}",
        matching / ROWS_IN_A_BATCH
    );
    Ok(())
}
