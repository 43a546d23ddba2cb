//! The system calls that would get round Landlock. Each fails with "Operation not permitted".

use std::collections::BTreeMap;

use anyhow::Result;
use libc::{c_int, c_long};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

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

/// With this bit set, x86-64 takes the same call under a second number.
const X32_BIT: c_long = 0x4000_0000;

/// The rest of a socket's type is flags.
const SOCKET_TYPE_MASK: u64 = 0xf;

pub fn restrict(has_network: bool) -> Result<()> {
    // A call with no rule is always refused, and one with rules where any of them matches.
    let always = [SHARED_STATE, FILE_METADATA, OLDER_FORMS].concat();
    let mut refused: BTreeMap<_, _> = always.into_iter().map(|call| (call, Vec::new())).collect();
    // Unix sockets stay barred with a network too: they lead to Docker, D-Bus and SSH agents.
    let socket = if has_network {
        vec![none_of(
            0,
            &[libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK],
        )?]
    } else {
        Vec::new()
    };
    refused.insert(libc::SYS_socket, socket);
    // Runtimes make pipes of socket pairs. One for datagrams could send to any listener.
    let pair = vec![
        none_of(0, &[libc::AF_UNIX])?,
        of_type(libc::SOCK_DGRAM)?,
        of_type(libc::SOCK_RAW)?,
    ];
    refused.insert(libc::SYS_socketpair, pair);
    // Process 0 is the caller.
    for &call in ON_A_PROCESS {
        refused.insert(call, vec![none_of(0, &[0])?]);
    }
    for (call, one_process) in PRIORITIES {
        refused.insert(call, vec![none_of(0, &[one_process])?, none_of(1, &[0])?]);
    }
    // A file's times can be set through a descriptor, which Landlock has passed, but not by a path.
    let has_path = SeccompCondition::new(1, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0)?;
    refused.insert(libc::SYS_utimensat, vec![SeccompRule::new(vec![has_path])?]);
    let under_x32 = refused
        .clone()
        .into_iter()
        .map(|(call, rules)| (call | X32_BIT, rules));
    refused.extend(under_x32);

    let filter = SeccompFilter::new(
        refused,
        SeccompAction::Allow,
        SeccompAction::Errno(libc::EPERM as u32),
        std::env::consts::ARCH.try_into()?,
    )?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}

fn none_of(argument: u8, values: &[c_int]) -> Result<SeccompRule> {
    let differs = |&value: &c_int| {
        SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Dword,
            SeccompCmpOp::Ne,
            value as u64,
        )
    };
    Ok(SeccompRule::new(
        values.iter().map(differs).collect::<Result<_, _>>()?,
    )?)
}

fn of_type(socket_type: c_int) -> Result<SeccompRule> {
    let masked = SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK);
    let condition = SeccompCondition::new(1, SeccompCmpArgLen::Dword, masked, socket_type as u64)?;
    Ok(SeccompRule::new(vec![condition])?)
}
