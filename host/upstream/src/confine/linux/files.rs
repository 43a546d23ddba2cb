//! The Landlock rules: the files that a confined server can open, and the processes that it can
//! reach, which are its own.

use std::os::fd::{AsFd, AsRawFd};
use std::path::Path;

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, PathFd, RulesetCreated, RulesetCreatedAttr,
};

use super::abi;
use crate::confine::Confinement;

/// Programs, libraries, and what they read as they start. `/etc` and `/usr/local` are not granted
/// whole, since services keep their secrets there.
const SYSTEM: &[&str] = &[
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/libexec",
    "/usr/local/share",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/etc/os-release",
    "/etc/group",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/crypto-policies",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/pki/tls/openssl.cnf",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/self",
    "/proc/stat",
    "/sys/devices/system/cpu",
];

/// Looking up a name takes these.
const RESOLVER: &[&str] = &[
    "/etc/gai.conf",
    "/etc/host.conf",
    "/etc/hosts",
    "/etc/resolv.conf",
    "/etc/services",
];

pub fn restrict(
    confinement: &Confinement,
    program: &Path,
    temporary: &Path,
    abi: ABI,
) -> Result<()> {
    let mut rules = Rules {
        ruleset: abi::ruleset(abi)?,
        confinement,
        abi,
    };
    let resolver = RESOLVER.iter().filter(|_| confinement.access.network);
    for path in SYSTEM
        .iter()
        .chain(resolver)
        .map(Path::new)
        .filter(|path| path.exists())
    {
        rules.grant(path, false)?;
    }
    rules.grant(program, false)?;
    rules.grant(temporary, true)?;
    rules.grant(Path::new("/dev/null"), true)?;
    for (path, writes) in confinement.grants() {
        rules.grant(Path::new(path), writes)?;
    }
    rules.ruleset.restrict_self()?;
    Ok(())
}

struct Rules<'a> {
    ruleset: RulesetCreated,
    confinement: &'a Confinement,
    abi: ABI,
}

impl Rules<'_> {
    /// What is checked is the file that was opened, so no link can be swapped in between.
    fn grant(&mut self, path: &Path, writes: bool) -> Result<()> {
        let written = path.to_string_lossy();
        let missing = || format!("its sandbox names `{written}`, which does not exist");
        let opened = PathFd::new(path).ok().with_context(missing)?;
        let granted = std::fs::read_link(format!("/proc/self/fd/{}", opened.as_fd().as_raw_fd()))?;
        self.confinement.check_grant(&written, &granted, writes)?;
        let rule = PathBeneath::new(opened, access(self.abi, writes, granted.is_dir()));
        (&mut self.ruleset).add_rule(rule)?;
        Ok(())
    }
}

fn access(abi: ABI, writes: bool, is_folder: bool) -> BitFlags<AccessFs> {
    let access = if writes {
        AccessFs::from_all(abi) & !(AccessFs::MakeBlock | AccessFs::MakeChar)
    } else {
        AccessFs::from_read(abi)
    };
    if is_folder {
        access
    } else {
        access & AccessFs::from_file(abi)
    }
}
