//! The system calls that would get round Landlock.

use anyhow::Result;
use landlock::ABI;
use libc::{c_int, c_long};
use seccompiler::{SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};

use super::filter::{Filter, has_bits, none_of};
use super::older_landlock;

/// These reach the kernel's shared state, or other processes, by no path. `io_uring` would also open
/// sockets unseen.
const SHARED_STATE: &[c_long] = &[
    libc::SYS_io_uring_setup,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_syslog,
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];

/// Landlock does not guard a file's mode, owner or attributes, so a server could make `.env`
/// readable by everyone.
const FILE_METADATA: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    FCHMODAT2,
    SETXATTRAT,
    REMOVEXATTRAT,
    FILE_SETATTR,
];

// These recent calls have one number on every architecture, and libc does not name them on all.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

/// x86-64 alone still has the older forms of those calls, and of `utimensat`.
#[cfg(target_arch = "x86_64")]
const OLDER_FORMS: &[c_long] = &[
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_FORMS: &[c_long] = &[];

/// These could starve or end the host as surely as a signal. Each takes a process first.
const ON_A_PROCESS: &[c_long] = &[
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];

/// These take a kind of target first, and then which one. With each is its kind for one process.
const PRIORITIES: [(c_long, c_int); 2] = [(libc::SYS_setpriority, 0), (libc::SYS_ioprio_set, 1)];

/// The calls that open a file, each with the index of its flags.
pub const OPENS: &[(c_long, u8)] = &[
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
    (libc::SYS_openat, 2),
    (libc::SYS_open_by_handle_at, 2),
];

/// The bits of those flags that hold the access mode. musl's `O_ACCMODE` has `O_PATH` in it too.
pub const ACCESS_MODE: c_int = libc::O_WRONLY | libc::O_RDWR;

/// The rest of a socket's type is flags.
const SOCKET_TYPE_MASK: c_int = 0xf;

pub fn restrict(has_network: bool, abi: ABI) -> Result<()> {
    let mut filter = Filter::default();
    filter.refuse(&[SHARED_STATE, FILE_METADATA, OLDER_FORMS].concat());
    // Unix sockets stay barred with a network too: they lead to Docker, D-Bus and SSH agents.
    if has_network {
        let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        filter.refuse_if(libc::SYS_socket, none_of(0, &families)?)?;
    } else {
        filter.refuse(&[libc::SYS_socket]);
    }
    // Runtimes make pipes of socket pairs. One for datagrams could send to any listener.
    filter.refuse_if(libc::SYS_socketpair, none_of(0, &[libc::AF_UNIX])?)?;
    for socket_type in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
        let is_of_type = has_bits(1, SOCKET_TYPE_MASK, socket_type)?;
        filter.refuse_if(libc::SYS_socketpair, vec![is_of_type])?;
    }
    // Process 0 is the caller.
    for &call in ON_A_PROCESS {
        filter.refuse_if(call, none_of(0, &[0])?)?;
    }
    for (call, one_process) in PRIORITIES {
        filter.refuse_if(call, none_of(0, &[one_process])?)?;
        filter.refuse_if(call, none_of(1, &[0])?)?;
    }
    // A file's times can be set through a descriptor, which Landlock has passed, but not by a path.
    let has_path = SeccompCondition::new(1, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0)?;
    filter.refuse_if(libc::SYS_utimensat, vec![has_path])?;
    // Linux has an access mode that neither reads nor writes, and Landlock passes it for any file.
    for &(call, flags) in OPENS {
        filter.refuse_if(call, vec![has_bits(flags, ACCESS_MODE, ACCESS_MODE)?])?;
    }
    older_landlock::close_gaps(&mut filter, abi)?;
    filter.apply(libc::EPERM)?;

    // seccomp cannot see the flags of `openat2`. Where that seems absent, programs use `openat`.
    let mut absent = Filter::default();
    absent.refuse(&[libc::SYS_openat2]);
    absent.apply(libc::ENOSYS)
}
