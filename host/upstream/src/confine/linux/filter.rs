//! A seccomp filter, written as a list of the system calls that it refuses.

use std::collections::BTreeMap;

use anyhow::Result;
use libc::{c_int, c_long};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// With this bit set, x86-64 takes the same call under a second number.
const X32_BIT: c_long = 0x4000_0000;

/// A few calls, `ioctl` among them, have an unrelated second number in this range. No ordinary
/// program uses them.
const X32_ONLY: std::ops::RangeInclusive<c_long> = 512..=547;

/// A call with no rule is always refused, and one with rules where any of them matches.
#[derive(Default)]
pub struct Filter(BTreeMap<c_long, Vec<SeccompRule>>);

impl Filter {
    pub fn refuse(&mut self, calls: &[c_long]) {
        self.0.extend(calls.iter().map(|&call| (call, Vec::new())));
    }

    /// Refuses `call` where all of `conditions` hold, as well as wherever it is refused already.
    pub fn refuse_if(&mut self, call: c_long, conditions: Vec<SeccompCondition>) -> Result<()> {
        let is_always_refused = self.0.get(&call).is_some_and(Vec::is_empty);
        if !is_always_refused {
            let rule = SeccompRule::new(conditions)?;
            self.0.entry(call).or_default().push(rule);
        }
        Ok(())
    }

    /// From now on the refused calls fail with `errno`, in this thread and all that it starts.
    pub fn apply(mut self, errno: c_int) -> Result<()> {
        self.refuse(&X32_ONLY.map(|call| call | X32_BIT).collect::<Vec<_>>());
        let under_x32 = self.0.clone().into_iter();
        self.0
            .extend(under_x32.map(|(call, rules)| (call | X32_BIT, rules)));
        let filter = SeccompFilter::new(
            self.0,
            SeccompAction::Allow,
            SeccompAction::Errno(errno.cast_unsigned()),
            std::env::consts::ARCH.try_into()?,
        )?;
        Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
    }
}

/// The argument at this index is none of `values`.
pub fn none_of(argument: u8, values: &[c_int]) -> Result<Vec<SeccompCondition>> {
    let differs = |&value: &c_int| compare(argument, SeccompCmpOp::Ne, value);
    values.iter().map(differs).collect()
}

pub fn equals(argument: u8, value: c_int) -> Result<SeccompCondition> {
    compare(argument, SeccompCmpOp::Eq, value)
}

/// The bits of `mask` in the argument at this index are those of `value`.
pub fn has_bits(argument: u8, mask: c_int, value: c_int) -> Result<SeccompCondition> {
    let mask = mask.cast_unsigned().into();
    compare(argument, SeccompCmpOp::MaskedEq(mask), value)
}

/// The kernel ignores the upper half of an `int` argument, so the comparison must too.
fn compare(argument: u8, operator: SeccompCmpOp, value: c_int) -> Result<SeccompCondition> {
    let value = value.cast_unsigned().into();
    Ok(SeccompCondition::new(
        argument,
        SeccompCmpArgLen::Dword,
        operator,
        value,
    )?)
}
