//! The lockfile and reports, where the path is not a plain file or another process writes it too.

use super::*;

#[test]
fn a_pin_and_an_acceptance_that_overlap_are_both_kept() {
    let pin: &[&str] = &["pin", "-s", "a"];
    let accept: &[&str] = &["accept", "poison.override", "add", "-s", "b"];
    for (first, second, slow) in [(pin, accept, 0), (accept, pin, 1)] {
        let peers = [echo(), tool("add", POISON)].map(|tool| Peer::with_tools([tool]));
        let bench = Bench::of(json!({"a": peers[0].entry(), "b": peers[1].entry()}));
        let slow = &peers[slow];
        slow.change(json!({"held": true}));
        let mut first = bench
            .0
            .spawn(&[&["warden"], first, &["-c", CLIENT_CONFIG]].concat());
        peer::poll_until("the slow server", || !slow.messages().is_empty());
        bench.run(second).exits(0);
        slow.change(json!({"held": false}));
        first.finish().exits(0);
        let lock = bench.lock();
        assert!(lock["servers"]["a"]["echo"].is_object(), "{lock}");
        assert_eq!(lock["accepted"][0]["tool"], "add", "{lock}");
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::path::PathBuf;
    use std::process::Command;

    use super::*;

    fn fifo(bench: &Bench, name: &str) -> PathBuf {
        let path = bench.0.path("cwd").join(name);
        assert!(
            Command::new("mkfifo")
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        path
    }

    fn bench() -> (Peer, Bench) {
        let peer = Peer::with_tools([echo()]);
        let bench = Bench::of_peer(&peer);
        (peer, bench)
    }

    #[test]
    fn sarif_is_written_through_a_fifo() {
        let (_peer, bench) = bench();
        let path = fifo(&bench, "report");
        let read_path = path.clone();
        let reader = std::thread::spawn(move || fs::read_to_string(read_path).unwrap());
        bench.run(&["scan", "--sarif", "report"]).exits(0);
        assert!(path.metadata().unwrap().file_type().is_fifo());
        assert_eq!(Text(reader.join().unwrap()).json()["version"], "2.1.0");
    }

    #[test]
    fn a_signal_ends_the_wait_for_a_fifo_that_nobody_reads() {
        let (peer, bench) = bench();
        fifo(&bench, "report");
        let mut process = bench.0.spawn(&[
            "warden",
            "inspect",
            "--sarif",
            "report",
            "-c",
            CLIENT_CONFIG,
        ]);
        // Between the table of tools and the report, nothing is awaited.
        process.read_line().unwrap();
        process.signal("TERM");
        process.finish().exits(130);
        peer.wait_for_end();
    }

    #[test]
    fn sarif_goes_to_an_inherited_descriptor_and_keeps_what_was_there() {
        let (_peer, bench) = bench();
        let alone = bench.run(&["scan", "--sarif", "/dev/fd/1"]).exits(0);
        assert_eq!(alone.stdout.json()["version"], "2.1.0");

        let log = bench.0.path("log");
        fs::write(&log, "an earlier step\n").unwrap();
        let mut command = bench.0.command(&[
            "warden",
            "scan",
            "--sarif",
            "/dev/fd/2",
            "-c",
            CLIENT_CONFIG,
        ]);
        command.stderr(fs::File::options().append(true).open(&log).unwrap());
        assert!(command.output().unwrap().status.success());
        Text(fs::read_to_string(log).unwrap())
            .mentions("an earlier step")
            .mentions("2.1.0");
    }

    #[test]
    fn a_lockfile_keeps_its_link_and_its_permissions() {
        let (_peer, bench) = bench();
        let (link, target) = (bench.0.path(LOCK), bench.0.path("shared.lock"));
        symlink("../shared.lock", &link).unwrap();
        bench.pin();
        fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
        bench.pin();
        assert!(link.is_symlink());
        assert_eq!(
            target.metadata().unwrap().permissions().mode() & 0o777,
            0o640
        );
        assert!(bench.lock()["servers"]["demo"].is_object());
    }

    #[test]
    fn a_report_to_a_loop_of_links_is_refused() {
        let (_peer, bench) = bench();
        symlink("report", bench.0.path("cwd/report")).unwrap();
        let refused = bench.run(&["scan", "--sarif", "report"]).exits(2);
        refused
            .stderr
            .mentions("cannot write report")
            .mentions("loop");
    }
}
