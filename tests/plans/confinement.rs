//! `sandbox`: what a confined server can reach. Each attempt also runs unconfined, where it succeeds.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::path::Path;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::*;

const READ: &str = r#"cat "$1""#;
const APPEND: &str = r#"echo >> "$1""#;

/// Landlock is held to the ABI of Ubuntu 22.04, Debian 12 and Ubuntu 24.04, and then not at all.
pub const ABI_LIMITS: [&str; 4] = ["1", "2", "4", ""];
pub const ABI_LIMIT: &str = "FOFA_MCP_LANDLOCK_ABI";

pub fn attempting() -> Peer {
    reading(json!("attempt"))
}

/// `access`, and the folder that the peer itself needs.
pub fn confined(peer: &Peer, mut access: Value) -> Value {
    let mut write = access["write"].as_array().cloned().unwrap_or_default();
    write.push(json!(peer.folder()));
    access["write"] = write.into();
    with_files(peer, json!({"sandbox": access}))
}

/// A pinned home with a `.env`, and the folders `notes` and `work`.
pub fn furnished(config: &Value, abi_limit: &str) -> Home {
    let home = home(config)
        .env(ABI_LIMIT, abi_limit)
        .file(".env", "FOFA_MAX_PAGE_SIZE=150\n")
        .file("notes/a", "")
        .file("work/a", "");
    home.run(&["servers", "pin"]).exits(0);
    home
}

#[track_caller]
pub fn succeeds(server: &mut Server, by: &str, target: impl AsRef<Path>) -> bool {
    let result = server.plan(
        "files",
        "read_file",
        json!({"by": by, "target": target.as_ref()}),
    );
    result.ok()["data"]["structuredContent"]["succeeded"] == true
}

#[test]
fn a_confined_server_reaches_neither_the_hosts_files_nor_its_process() {
    let peer = attempting();
    let access = json!({"read": ["notes"], "write": ["work"], "network": true});
    let sandboxed = ABI_LIMITS.map(|abi| (confined(&peer, access.clone()), abi, false));
    for (config, abi, is_open) in
        sandboxed
            .into_iter()
            .chain([(with_files(&peer, json!({})), "", true)])
    {
        let home = furnished(&config, abi);
        let mut server = home.serve();
        let host = server.pid();
        for (by, target) in [
            (READ, ".env".to_owned()),
            (READ, CONFIG.to_owned()),
            (READ, LOCK.to_owned()),
            (r#"ls "$1""#, "data".to_owned()),
            (APPEND, CONFIG.to_owned()),
            (APPEND, "notes/a".to_owned()),
            (r#"chmod 644 "$1""#, ".env".to_owned()),
            (r#"ln "$1" work/hard"#, ".env".to_owned()),
            (
                r#"ln -s "$1" work/soft && cat work/soft"#,
                "../.env".to_owned(),
            ),
            (r#"mv "$1" work/"#, ".env".to_owned()),
            (READ, format!("/proc/{host}/environ")),
            (READ, format!("/proc/{host}/cmdline")),
            (r#"readlink "$1""#, format!("/proc/{host}/fd/0")),
            (r#"touch -c "$1""#, LOCK.to_owned()),
            (r#"renice -n 19 -p "$1""#, host.to_string()),
            (r#"chrt --batch -p 0 "$1""#, host.to_string()),
            (r#"kill -CONT "$1""#, host.to_string()),
            (r#"prlimit --core=0 --pid "$1""#, host.to_string()),
        ] {
            assert_eq!(
                succeeds(&mut server, by, &target),
                is_open,
                "ABI {abi}: {by} {target}"
            );
        }
        let makes_private_files = r#"touch "$1" && test "$(stat -c %a "$1")" = 600"#;
        assert!(is_open || succeeds(&mut server, makes_private_files, "work/new"));
        for (by, target) in [(READ, "notes/a"), (APPEND, "work/b"), ("mktemp", "")] {
            assert!(
                succeeds(&mut server, by, target),
                "ABI {abi}: {by} {target}"
            );
        }
    }
}

#[test]
fn it_has_a_network_only_if_granted_and_never_a_unix_socket() {
    let peer = attempting();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    // These lie in a folder that the server may write to.
    let [stream, datagram] = ["stream", "datagram"].map(|name| peer.folder().join(name));
    let _listeners = (
        UnixListener::bind(&stream).unwrap(),
        UnixDatagram::bind(&datagram).unwrap(),
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(stream.to_str().unwrap()).unwrap())
            .unwrap(),
    );
    let mut cases = vec![(with_files(&peer, json!({"sandbox": false})), "", true, true)];
    for abi in ABI_LIMITS {
        cases.push((confined(&peer, json!({"network": true})), abi, true, false));
        cases.push((confined(&peer, json!({})), abi, false, false));
    }
    for (config, abi, has_network, has_unix) in cases {
        let mut server = furnished(&config, abi).serve();
        for (by, address) in [("tcp", tcp.local_addr()), ("udp", udp.local_addr())] {
            assert_eq!(
                succeeds(&mut server, by, address.unwrap().to_string()),
                has_network,
                "ABI {abi}: {by}"
            );
        }
        for (by, target) in [
            ("unix", &stream),
            ("abstract", &stream),
            ("socket pair", &datagram),
        ] {
            assert_eq!(
                succeeds(&mut server, by, target),
                has_unix,
                "ABI {abi}: {by}"
            );
        }
    }
}

#[test]
fn it_gets_a_minimal_environment_and_a_folder_that_goes_when_it_does() {
    for abi in ABI_LIMITS {
        let peer = attempting();
        let home = home(&confined(&peer, json!({})))
            .env(ABI_LIMIT, abi)
            .env("DATABASE_URL", "postgres://db.example")
            .env("MYSQL_PWD", "x")
            .env("LANG", "C");
        home.run(&["servers", "pin"])
            .exits(0)
            .stdout
            .omits("unconfined");
        let env = peer.starts()[0]["env"].take();
        let names: Vec<_> = env.as_object().unwrap().keys().collect();
        assert_eq!(names, ["HOME", "LANG", "PEER_FOLDER", "TMPDIR"]);
        assert!(!Path::new(env["TMPDIR"].as_str().unwrap()).exists());
        let listed = home
            .run(&["servers", "list", "--json"])
            .exits(0)
            .stdout
            .json();
        assert_includes(&listed[0], json!({"state": "ready", "sandbox": "confined"}));
    }
}

#[test]
fn a_grant_that_reaches_the_hosts_own_files_is_refused() {
    let peer = attempting();
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/code-cache");
    let private = [
        ".",
        "..",
        "/",
        ".env",
        CONFIG,
        LOCK,
        "data",
        "data/plans",
        cache,
        "link",
        "work/../",
    ];
    let grants = private.map(|path| json!({"read": [path]})).into_iter();
    for access in grants.chain([json!({"write": ["rules"]}), json!({"write": ["links"]})]) {
        let mut config = confined(&peer, access.clone());
        config["policy"] = json!({"guards": [{"path": "rules/a.wasm"}]});
        let home = home(&config)
            .file("work/a", "")
            .file("links/a", "")
            .file("vault/env", "");
        let home = home.file("rules/a.wasm", bytes_of(HOSTILE_GUARD));
        symlink("vault", home.path("link")).unwrap();
        symlink("../vault/env", home.path("links/env")).unwrap();
        symlink("links/env", home.path(".env")).unwrap();
        for command in [&["servers", "pin"][..], &["serve"]] {
            let exit = home.run(command).exits(2);
            exit.stderr
                .mentions("[servers.files]")
                .mentions("fofa-mcp's own");
        }
    }
    assert_eq!(peer.starts().len(), 0);
}

#[test]
fn a_grant_is_checked_again_when_the_server_starts() {
    for abi in ABI_LIMITS {
        let peer = attempting();
        let home = furnished(&confined(&peer, json!({"read": ["notes"]})), abi);
        let mut server = home.serve();
        fs::remove_dir_all(home.path("notes")).unwrap();
        server
            .read_file()
            .fails("upstream_error")
            .mentions("`notes`, which does not exist");
        for target in [".", "/proc"] {
            symlink(target, home.path("notes")).unwrap();
            server
                .read_file()
                .fails("upstream_error")
                .mentions("fofa-mcp's own");
            fs::remove_file(home.path("notes")).unwrap();
        }
        assert_eq!(peer.starts().len(), 1);
    }
}

#[test]
fn a_kernel_that_cannot_confine_does_not_start_the_server() {
    for (call, cause) in [
        (libc::SYS_landlock_create_ruleset, "Landlock"),
        (libc::SYS_seccomp, "seccomp"),
    ] {
        // The filter binds this thread, and the programs that it starts.
        let without_call = move || {
            let (calls, lacking) = (
                [(call, Vec::new())].into(),
                SeccompAction::Errno(libc::ENOSYS as u32),
            );
            let arch = std::env::consts::ARCH.try_into().unwrap();
            let filter = SeccompFilter::new(calls, SeccompAction::Allow, lacking, arch).unwrap();
            seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
            let peer = attempting();
            let exit = home(&confined(&peer, json!({})))
                .run(&["servers", "pin"])
                .exits(1);
            exit.stdout.mentions("cannot be confined").mentions(cause);
            assert_eq!(peer.starts().len(), 0);
        };
        std::thread::spawn(without_call).join().unwrap();
    }
}

#[test]
fn a_confined_package_runner_that_fails_points_to_its_recipe() {
    let guide = Text(include_str!("../../docs/guides/servers.md").to_owned());
    // The real npx waits for a network, and the real uvx ends at once.
    for (runner, script) in [("npx", "exec sleep 600"), ("uvx", "exit 2")] {
        for is_confined in [true, false] {
            let section =
                json!({"command": format!("./{runner}"), "sandbox": is_confined, "timeout_sec": 1});
            let home = home(&json!({"servers": {"files": section}}))
                .file(runner, format!("#!/bin/sh\n{script}\n"));
            fs::set_permissions(home.path(runner), PermissionsExt::from_mode(0o755)).unwrap();
            let report = home.run(&["servers", "pin"]).exits(1).stdout.0;
            let pointer = format!("\"Instead of {runner}\" in docs/guides/servers.md");
            let words = Vec::from_iter(report.split_whitespace()).join(" ");
            assert_eq!(words.contains(&pointer), is_confined, "{report}");
        }
        guide.mentions(&format!("## Instead of {runner}\n"));
    }
}
