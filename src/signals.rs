//! Being asked to end. Signals are caught from the call on, not from the first poll.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

/// Completes on Ctrl-C or SIGTERM. It leaves SIGHUP alone, so `nohup` works.
#[cfg(unix)]
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Also completes when the terminal closes. It is for whatever has children to end.
#[cfg(unix)]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let (interrupted, mut hangup) = (interruption()?, signal(SignalKind::hangup())?);
    Ok(async move {
        tokio::select! {
            () = interrupted => {}
            _ = hangup.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

#[cfg(windows)]
pub use interruption as termination;
