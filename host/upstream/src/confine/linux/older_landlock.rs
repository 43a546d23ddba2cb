//! The system calls that only a later Landlock guards. seccomp sees their numeric arguments and
//! nothing else, so it also refuses some uses that Landlock would allow.

use anyhow::Result;
use landlock::ABI;
use libc::c_int;
use rustix::process::getpid;

use super::abi;
use super::filter::{Filter, equals, has_bits, none_of};
use super::syscalls::{ACCESS_MODE, OPENS};

/// libc does not name this `fcntl` command on every target.
const F_SETOWN_EX: c_int = 15;

/// The `ioctl` requests that runtimes make of ordinary descriptors. None changes a device, or
/// arranges for a signal.
const HARMLESS_IOCTLS: &[c_int] = &[
    libc::FIOCLEX as c_int,
    libc::FIONCLEX as c_int,
    libc::FIONBIO as c_int,
    libc::FIONREAD as c_int,
    libc::FICLONE as c_int,
    libc::TCGETS as c_int,
    libc::TCGETS2 as c_int,
    libc::TIOCGPGRP as c_int,
    libc::TIOCGWINSZ as c_int,
    libc::SIOCGIFADDR as c_int,
    libc::SIOCGIFCONF as c_int,
    libc::SIOCGIFFLAGS as c_int,
    libc::SIOCGIFHWADDR as c_int,
    libc::SIOCGIFINDEX as c_int,
    libc::SIOCGIFMTU as c_int,
    libc::SIOCGIFNAME as c_int,
    libc::SIOCGIFNETMASK as c_int,
];

/// Adds to `filter` what `abi` leaves open.
pub fn close_gaps(filter: &mut Filter, abi: ABI) -> Result<()> {
    if abi < abi::GUARDS_TRUNCATION {
        restrict_truncation(filter)?;
    }
    if abi < abi::SCOPES_SIGNALS {
        restrict_signals(filter)?;
        // Landlock guards devices from ABI 5, but requests such as `FIOSETOWN` lead to signals too.
        filter.refuse_if(libc::SYS_ioctl, none_of(1, HARMLESS_IOCTLS)?)?;
    }
    Ok(())
}

/// What remains is `ftruncate`, and `O_TRUNC` with write access. Both need an open that Landlock checks.
fn restrict_truncation(filter: &mut Filter) -> Result<()> {
    filter.refuse(&[libc::SYS_truncate]);
    for &(call, flags) in OPENS {
        let mask = ACCESS_MODE | libc::O_TRUNC;
        let truncates_read_only = has_bits(flags, mask, libc::O_RDONLY | libc::O_TRUNC)?;
        filter.refuse_if(call, vec![truncates_read_only])?;
    }
    Ok(())
}

/// seccomp cannot tell a child's id from a stranger's. It knows only this process, which becomes the
/// server, and the process group that it leads.
fn restrict_signals(filter: &mut Filter) -> Result<()> {
    let server = getpid().as_raw_nonzero().get();
    // While the group has a member, no stranger can be given its id. So nothing may leave the group.
    filter.refuse(&[libc::SYS_setsid, libc::SYS_setpgid]);
    // Signal 0 only asks whether a process exists. Target 0 is refused, since a program such as
    // `timeout` takes it for a group of its own, and would end the whole server.
    let signals_another = [none_of(0, &[server, -server])?, none_of(1, &[0])?].concat();
    filter.refuse_if(libc::SYS_kill, signals_another)?;
    for call in [
        libc::SYS_tkill,
        libc::SYS_tgkill,
        libc::SYS_rt_sigqueueinfo,
        libc::SYS_rt_tgsigqueueinfo,
    ] {
        filter.refuse_if(call, none_of(0, &[server])?)?;
    }
    filter.refuse(&[libc::SYS_pidfd_send_signal]);
    // A descriptor's owner gets SIGIO and SIGURG. `O_ASYNC` on a terminal makes its foreground job the owner.
    filter.refuse_if(libc::SYS_fcntl, vec![equals(1, libc::F_SETOWN)?])?;
    filter.refuse_if(libc::SYS_fcntl, vec![equals(1, F_SETOWN_EX)?])?;
    let is_async = has_bits(2, libc::O_ASYNC, libc::O_ASYNC)?;
    filter.refuse_if(libc::SYS_fcntl, vec![equals(1, libc::F_SETFL)?, is_async])
}
