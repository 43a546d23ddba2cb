//! What seccomp closes where Landlock is older, and what that costs an ordinary program. Perl makes
//! the raw system calls, on the test's own files and on the host that the test started.

use std::fs;

use landlock::{AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
use libc::{AT_FDCWD, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY, SIGCONT};

use super::confinement::{ABI_LIMIT, ABI_LIMITS, attempting, confined, furnished, succeeds};
use super::*;

/// A shell command that fails if the Perl expression is false. `$t` is the target.
fn perl(expression: &str) -> String {
    format!(r#"perl -e '$t = shift; exit !do {{ {expression} }}' "$1""#)
}

fn syscall(number: libc::c_long, arguments: &str) -> String {
    perl(&format!("syscall({number}, {arguments}) >= 0"))
}

/// Runs `check` on a server under each limit, and then on an unconfined one, whose limit is `None`.
fn under_each_limit(check: impl Fn(&Home, &mut Server, Option<&str>)) {
    let peer = attempting();
    let sandboxed = confined(&peer, json!({"read": ["notes"], "write": ["work"]}));
    for abi in ABI_LIMITS.map(Some).into_iter().chain([None]) {
        let home = match abi {
            Some(abi) => furnished(&sandboxed, abi),
            None => furnished(&with_files(&peer, json!({})), ""),
        };
        check(&home, &mut home.serve(), abi);
    }
}

#[test]
fn no_abi_lets_a_server_truncate_a_file_that_it_may_not_write() {
    let mut ways = vec![syscall(libc::SYS_truncate, "$t, 0")];
    for mode in [O_RDONLY, O_WRONLY, O_RDWR, O_WRONLY | O_RDWR] {
        let flags = mode | O_TRUNC;
        ways.push(syscall(
            libc::SYS_openat,
            &format!("{AT_FDCWD}, $t, {flags}"),
        ));
        let how = format!(r#"$how = pack("Q3", {flags}, 0, 0)"#);
        ways.push(syscall(
            libc::SYS_openat2,
            &format!("{AT_FDCWD}, $t, {how}, 24"),
        ));
        #[cfg(target_arch = "x86_64")]
        ways.push(syscall(libc::SYS_open, &format!("$t, {flags}")));
    }
    under_each_limit(|home, server, abi| {
        for by in &ways {
            for target in ["notes/a", "ungranted"] {
                home.replace(target, "kept");
                assert_eq!(
                    succeeds(server, by, target),
                    abi.is_none(),
                    "ABI {abi:?}: {by} {target}"
                );
                let is_kept = fs::read(home.path(target)).unwrap() == b"kept";
                assert_eq!(is_kept, abi.is_some(), "ABI {abi:?}: {by} {target}");
            }
        }
    });
}

#[test]
fn no_abi_lets_a_server_signal_or_trace_its_host() {
    let queued = r#"$info = pack("i3 x116", 0, 0, -1)"#;
    let pidfd = format!("syscall({}, $t + 0, 0)", libc::SYS_pidfd_open);
    let ways = [
        syscall(libc::SYS_kill, &format!("$t + 0, {SIGCONT}")),
        syscall(libc::SYS_tkill, &format!("$t + 0, {SIGCONT}")),
        syscall(libc::SYS_tgkill, &format!("$t + 0, $t + 0, {SIGCONT}")),
        syscall(
            libc::SYS_rt_sigqueueinfo,
            &format!("$t + 0, {SIGCONT}, {queued}"),
        ),
        syscall(
            libc::SYS_rt_tgsigqueueinfo,
            &format!("$t + 0, $t + 0, {SIGCONT}, {queued}"),
        ),
        syscall(
            libc::SYS_pidfd_send_signal,
            &format!("{pidfd}, {SIGCONT}, 0, 0"),
        ),
        // This takes the same right as reading the host's memory, which Yama may bar anyway.
        r#"readlink "/proc/$1/exe""#.to_owned(),
    ];
    under_each_limit(|_, server, abi| {
        let host = server.pid().to_string();
        for by in &ways {
            assert_eq!(
                succeeds(server, by, &host),
                abi.is_none(),
                "ABI {abi:?}: {by}"
            );
        }
        let traces = syscall(
            libc::SYS_ptrace,
            &format!("{}, $t + 0, 0, 0", libc::PTRACE_SEIZE),
        );
        let makes_a_ring = syscall(libc::SYS_io_uring_setup, r#"1, $params = "\0" x 120"#);
        for by in [traces, makes_a_ring] {
            assert!(
                abi.is_none() || !succeeds(server, &by, &host),
                "ABI {abi:?}: {by}"
            );
        }
    });
}

#[test]
fn no_abi_lets_a_server_open_an_ungranted_file_or_command_a_device_that_it_only_reads() {
    const RNDGETENTCNT: u32 = 0x8004_5200;
    let opens = format!("{AT_FDCWD}, $t, {}", O_WRONLY | O_RDWR);
    let commands = format!(r#"open(F, "<", $t) && ioctl(F, {RNDGETENTCNT}, $count)"#);
    under_each_limit(|_, server, abi| {
        for (by, target) in [
            (syscall(libc::SYS_openat, &opens), ".env"),
            (perl(&commands), "/dev/urandom"),
        ] {
            assert_eq!(
                succeeds(server, &by, target),
                abi.is_none(),
                "ABI {abi:?}: {by}"
            );
        }
    });
}

#[test]
fn ordinary_work_succeeds_on_every_abi() {
    under_each_limit(|_, server, abi| {
        for by in [
            r#"echo long > work/a && echo b > work/a && test "$(cat work/a)" = b"#,
            "truncate -s 0 work/a && test ! -s work/a",
            "cp notes/a work/new && mv work/new work/a",
            "mkdir work/inner && mv work/a work/inner/ && rm -r work/inner",
            "echo a | sort | cat & wait $!",
            "kill -CONT $PPID && kill -CONT -$PPID",
            "kill -0 $$",
        ] {
            assert!(succeeds(server, by, ""), "ABI {abi:?}: {by}");
        }
    });
}

/// This also shows that a limit takes effect. `docs/plans.md` lists the differences.
#[test]
fn an_older_abi_refuses_what_it_cannot_check() {
    const FIOSETOWN: u32 = 0x8901;
    const F_SETOWN_EX: u32 = 15;
    let kernel = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let on_a_socket = |call: String| perl(&format!("socketpair(A, B, 1, 1, 0) && {call}"));
    let need_scoped_signals = [
        "sleep 9 >&- 2>&- & kill $!".to_owned(),
        "setsid true".to_owned(),
        perl("setpgrp(0, 0)"),
        // With these a descriptor would send SIGIO or SIGURG to a process of the server's choice.
        on_a_socket(format!("fcntl(A, {}, $$ + 0)", libc::F_SETOWN)),
        on_a_socket(format!(
            r#"fcntl(A, {F_SETOWN_EX}, $owner = pack("i2", 1, $$))"#
        )),
        on_a_socket(format!(r#"ioctl(A, {FIOSETOWN}, $owner = pack("i", $$))"#)),
        on_a_socket(format!("fcntl(A, {}, {})", libc::F_SETFL, libc::O_ASYNC)),
    ];
    under_each_limit(|_, server, abi| {
        let scopes_signals =
            abi.is_none_or(|abi| abi.is_empty() && kernel().scope(Scope::Signal).is_ok());
        for by in &need_scoped_signals {
            assert_eq!(
                succeeds(server, by, ""),
                scopes_signals,
                "ABI {abi:?}: {by}"
            );
        }
        for (by, right, lacking) in [
            (
                "mkdir work/inner && ln work/a work/inner/".to_owned(),
                AccessFs::Refer,
                &["1"][..],
            ),
            (
                syscall(libc::SYS_truncate, "$t, 0"),
                AccessFs::Truncate,
                &["1", "2"],
            ),
        ] {
            let has_right = abi
                .is_none_or(|abi| !lacking.contains(&abi) && kernel().handle_access(right).is_ok());
            assert_eq!(
                succeeds(server, &by, "work/a"),
                has_right,
                "ABI {abi:?}: {by}"
            );
        }
    });
}

#[test]
fn a_limit_that_names_no_version_starts_no_server() {
    let peer = attempting();
    for limit in ["0", "-1", "off"] {
        let home = home(&confined(&peer, json!({}))).env(ABI_LIMIT, limit);
        home.run(&["servers", "pin"])
            .exits(1)
            .stdout
            .mentions(ABI_LIMIT);
    }
    assert_eq!(peer.starts().len(), 0);
}
