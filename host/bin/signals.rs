//! Being asked to end. Signals are caught from the call on, not from the first poll.

use std::time::Duration;
use std::{io, process, thread};

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows;
use tokio_util::sync::CancellationToken;

/// Work that heeds a signal is gone in far less.
const ORDERLY_END: Duration = Duration::from_secs(2);

/// Exits with `code` if the process outlasts a [`termination`]. A caught signal is heeded only
/// between awaits, so it would not end a thread that is blocked on a FIFO or a full pipe.
pub fn enforce_termination(code: i32) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let signalled = {
        let _context = runtime.enter();
        termination()?
    };
    let watchdog = thread::Builder::new()
        .name("signals".into())
        .spawn(move || {
            runtime.block_on(signalled);
            thread::sleep(ORDERLY_END);
            process::exit(code);
        });
    watchdog.map(drop)
}

/// A token that [`interruption`] cancels, for work that ends in good order.
pub fn cancelled_on_interruption() -> io::Result<CancellationToken> {
    let (signalled, token) = (interruption()?, CancellationToken::new());
    let stop = token.clone();
    tokio::spawn(async move {
        signalled.await;
        stop.cancel();
    });
    Ok(token)
}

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

/// Completes on Ctrl-C or Ctrl-Break.
#[cfg(windows)]
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut stop) = (windows::ctrl_c()?, windows::ctrl_break()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = stop.recv() => {}
        }
    })
}

/// Also completes when the console closes, or the system shuts down.
#[cfg(windows)]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let interrupted = interruption()?;
    let (mut close, mut shutdown) = (windows::ctrl_close()?, windows::ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            () = interrupted => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}
