use std::io::Write;

use super::*;

/// The rows below a header that has `a`, each as its line and cells, or else the error.
fn read(content: &[u8], encoding: &str) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content).unwrap();
    let options = Options {
        encoding: encoding.parse().unwrap(),
        sheet: None,
    };
    let rate = |names: &[String]| names.iter().filter(|name| *name == "a").count();
    let mut rows = Vec::new();
    let read = Table::open(file.path(), &options, rate).and_then(|table| {
        table.unwrap().each_row(|row| {
            rows.push(format!("{}:{}", row.line, row.cells.join("/")));
            Ok(ControlFlow::Continue(()))
        })
    });
    read.map_or_else(|error| error.to_string(), |()| rows.join(" "))
}

#[test]
fn rows_keep_their_cells_and_lines_in_every_form() {
    for (content, rows) in [
        ("a,b\n1,2\n\n3,4", "2:1/2 4:3/4"),
        ("a;b\r1,5;2\r\r3;4\r", "2:1,5/2 4:3/4"),
        ("a|b\r\n1|\r\n3\r\n\u{1a}", "2:1/ 3:3"),
        ("a\tb\n\t2\n", "2:/2"),
        ("[Title], of a list\n\na, b\n1, \"x, y\"\n", "4:1/x, y"),
        (
            "a,b\n1,\"x\n\"\"y\"\"\"\n\u{feff}a,b\n3,4,,\n",
            "2:1/x\n\"y\" 5:3/4",
        ),
        ("{\"a\":1}\n\n{\"B\":[2,3],\"a\":null}\n", "1:1/ 3:/2, 3"),
        ("[\n {\n  \"a\": \"}\"\n },\n {\"a\": 2}\n]", "2:} 5:2"),
    ] {
        assert_eq!(read(content.as_bytes(), "utf-8"), rows, "{content:?}");
    }
}

#[test]
fn a_byte_order_mark_wins_over_the_named_encoding() {
    assert_eq!(read(b"a\n\xb5\xc7\xc2\xbc", "gbk"), "2:登录");
    assert_eq!(read("\u{feff}a\n登录".as_bytes(), "gbk"), "2:登录");
    assert_eq!(read(b"\xff\xfea\0\n\0x\0", "gbk"), "2:x");
}

#[test]
fn damage_is_named_with_its_line() {
    for (content, encoding, cause) in [
        (&b"a\n1\n\xb5\xc7\n"[..], "utf-8", "line 3 is not UTF-8"),
        (b"a\n1\n\xff\xff\n", "gbk", "line 3 is not GBK"),
        (b"a\0,\0b\0\n\0", "utf-8", "--encoding utf-16le"),
        (
            b"{\"a\":1}\n{\"a\":\"\xb5\"}",
            "utf-8",
            "line 2 is not UTF-8",
        ),
        (b"a,b\n1,\"x", "utf-8", "line 2 opens a quote"),
        (b"a,b\n1,\"x\n2,\"y\"\n", "utf-8", "line 2 opens a quote"),
        (b"a,b\n1,\"x\n2,\"y\n", "utf-8", "line 2 opens a quote"),
        (b"a,b\n1,2,3\n", "utf-8", "line 2 has 3 cells"),
        (b"[\n{\"a\":1},\n", "utf-8", "line 1 is never closed"),
        (b"{\"a\":1}\n{\"a\":", "utf-8", "line 2 is cut short"),
        (b"{\"a\":1}\n{a}", "utf-8", "line 2 is not valid JSON"),
        (b"PK\x03\x04 and no more", "utf-8", "damaged workbook"),
        (b" \n", "utf-8", "it is empty"),
    ] {
        let message = read(content, encoding);
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn a_row_has_a_bounded_size() {
    let content = [&b"a\n"[..], &vec![b'x'; MAX_ROW_BYTES + 1]].concat();
    assert!(read(&content, "utf-8").contains("line 2 is longer than 16 MiB"));
}

#[test]
fn a_count_of_days_is_a_date() {
    assert_eq!(date_of_serial(46450.5), "2027-03-04 12:00:00");
}
