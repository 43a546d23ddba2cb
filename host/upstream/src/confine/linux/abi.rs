//! Which version of Landlock is used. The Landlock rules and the seccomp filter both follow from
//! this one value, so whatever a lower version leaves open, the filter closes.
//!
//! | From ABI | Landlock guards | Below that |
//! |---|---|---|
//! | 1 | opening, making and removing files; `ptrace` and `/proc` | the server does not start |
//! | 2 | moving and linking between folders | Landlock refuses all of it |
//! | 3 | truncation | seccomp allows it only on a file that is open for writing |
//! | 4 | TCP | no matter: seccomp always decides which sockets can be made |
//! | 5 | a device's `ioctl` | seccomp allows only a few harmless requests, up to ABI 5 |
//! | 6 | signals; abstract Unix sockets | seccomp allows signals only to the server itself |

use anyhow::{Context, Result};
use fofa_keys::environment;
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated, Scope,
};

/// This holds Landlock to a lower version, to try a server as an older kernel would run it.
const LIMIT_VARIABLE: &str = "FOFA_MCP_LANDLOCK_ABI";

pub const GUARDS_TRUNCATION: ABI = ABI::V3;
pub const SCOPES_SIGNALS: ABI = ABI::V6;

/// The versions that the rules are written for. A later kernel gets the last.
const KNOWN: [ABI; 6] = [ABI::V1, ABI::V2, ABI::V3, ABI::V4, ABI::V5, ABI::V6];

/// The limit that the operator has set, if any.
pub fn limit() -> Result<Option<u8>> {
    let value = environment::variable(LIMIT_VARIABLE).filter(|value| !value.is_empty());
    let parsed = value.map(|value| {
        let number = value.to_string_lossy().parse().ok();
        number
            .filter(|&number| number > 0)
            .with_context(|| format!("{LIMIT_VARIABLE} must be a version of Landlock, from 1 up"))
    });
    parsed.transpose()
}

/// The latest version that the kernel enforces, up to `limit`.
pub fn choose(limit: Option<u8>) -> Result<ABI> {
    let allowed = KNOWN
        .into_iter()
        .take(limit.map_or(KNOWN.len(), usize::from));
    allowed.rev().find(|&abi| ruleset(abi).is_ok()).context(
        "that needs Landlock, which this kernel lacks or has turned off. It came with Linux 5.13, \
         and must be listed in /sys/kernel/security/lsm. To run the server unconfined, set \
         sandbox = false",
    )
}

/// A ruleset that denies all that `abi` can. It fails unless the kernel enforces all of that.
pub fn ruleset(abi: ABI) -> Result<RulesetCreated> {
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(abi))?;
    if abi >= SCOPES_SIGNALS {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    Ok(ruleset.create()?)
}
