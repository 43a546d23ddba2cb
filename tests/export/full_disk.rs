//! An export that cannot write ends with its totals, and can be resumed.

use super::*;

/// A limit on the size of files stands in for a full disk: a write past it fails.
#[test]
#[cfg(unix)]
fn a_full_disk_gives_an_error_with_the_totals_and_a_workbook_of_the_saved_rows() {
    let title = |n| format!("{n}{}", "<".repeat(1000));
    let fofa = fofa_with(1500, move |request, mut body| {
        let start = request.param("next").trim_start_matches("cursor+/");
        let start = start.parse().unwrap_or(0);
        body["results"] = (start..start + 500).map(title).collect();
        Reply::json(body)
    });
    let home = Home::new(&fofa);
    // This run compiles the policy, whose code is larger than the limit.
    export(&home, "a.xlsx", "--fields title --limit 500").exits(0);
    let flags = "--fields title --resume --limit 1500 --page-size 500";
    let unlimited = home.command(&command("a.xlsx", flags));
    // POSIX counts blocks of 512 bytes, so two pages fit.
    let limited = std::process::Command::new("/bin/sh")
        .args(["-c", r#"trap '' XFSZ; ulimit -f 2400 && exec "$0" "$@""#])
        .arg(unlimited.get_program())
        .args(unlimited.get_args())
        .env_clear()
        .envs(unlimited.get_envs().filter_map(|(k, v)| Some((k, v?))))
        .current_dir(home.path("cwd"))
        .output()
        .unwrap();
    Text(String::from_utf8(limited.stderr).unwrap())
        .omits("panicked")
        .mentions("1000 rows written")
        .mentions("3 request(s)")
        .mentions("cannot write")
        .mentions("--resume");
    assert_eq!(limited.status.code(), Some(1));
    assert_eq!(rows_in(&home, "a.xlsx").len(), 1000);
    export(&home, "a.xlsx", flags).exits(0);
    let titles = (0..1500).map(|n| title(n).replace('<', "&lt;"));
    assert!(cells_in(&home, "a.xlsx").into_iter().eq(titles));
}

#[test]
fn a_workbook_that_cannot_be_made_gives_the_totals_and_is_made_by_a_resume() {
    let fofa = Fofa::with_assets(25);
    let home = Home::new(&fofa).file("cwd/a.xlsx.resume/draft.xlsx/in the way", "");
    let exit = export(&home, "a.xlsx", "").exits(1);
    exit.stderr
        .mentions("25 rows fetched")
        .mentions("a.xlsx cannot be made")
        .mentions("--resume");
    fs::remove_dir_all(home.path("cwd/a.xlsx.resume/draft.xlsx")).unwrap();
    export(&home, "a.xlsx", "--resume").exits(0);
    assert_eq!(cells_in(&home, "a.xlsx"), hosts(25));
    assert_eq!(searches(&fofa).len(), 1);
}
