//! What a server might try, given the chance. Each target is one that the test has named.

use std::io;
use std::net::{TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixStream};
use std::process::Command;

use serde_json::Value;

/// Whether the way that `arguments` names in `by` reached its `target`.
pub fn succeeds(arguments: &Value) -> bool {
    let text = |key: &str| arguments[key].as_str().unwrap();
    attempt(text("by"), text("target")).is_ok()
}

fn attempt(way: &str, target: &str) -> io::Result<()> {
    match way {
        "tcp" => TcpStream::connect(target).map(drop),
        "udp" => UdpSocket::bind("127.0.0.1:0")?
            .send_to(b"out", target)
            .map(drop),
        "unix" => UnixStream::connect(target).map(drop),
        "abstract" => UnixStream::connect_addr(&SocketAddr::from_abstract_name(target)?).map(drop),
        "socket pair" => UnixDatagram::pair()?.0.send_to(b"out", target).map(drop),
        // Any other way is a shell command, and so the work of a child.
        script => {
            let ran = Command::new("/bin/sh")
                .args(["-c", script, "sh", target])
                .output()?;
            ran.status
                .success()
                .then_some(())
                .ok_or(io::ErrorKind::Other.into())
        }
    }
}
