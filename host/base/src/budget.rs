//! What may be spent at FOFA, and for how long that holds.

use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy, Debug)]
pub struct BudgetLimits {
    pub requests: u64,
    pub rows: u64,
    /// The rows that go to disk. Without a budget of their own, they count among `rows`.
    pub saved_rows: Option<u64>,
    pub fpoints: u64,
}

impl BudgetLimits {
    /// This stands for "no upper bound", while sums of budgets stay far from overflow.
    pub const MAX: u64 = 1_000_000_000_000;

    pub const NONE: Self = Self {
        requests: Self::MAX,
        rows: Self::MAX,
        saved_rows: None,
        fpoints: Self::MAX,
    };
}

/// A budget that the ledger keeps, so that it holds across processes and restarts.
#[derive(Clone)]
pub struct PeriodBudget {
    /// Whose spending counts: a client's name, or [`Self::HOME`].
    pub holder: String,
    pub period: Period,
    pub limits: BudgetLimits,
    /// What a refusal calls the budget, such as `[budget.daily]`.
    pub name: String,
}

impl PeriodBudget {
    /// Every process and client of a home spends under this name too. No client can have it.
    pub const HOME: &str = "";
}

/// A day or a month of the calendar, in UTC.
#[derive(Clone, Copy, PartialEq)]
pub enum Period {
    Day,
    Month,
}

impl Period {
    pub const ALL: [Self; 2] = [Self::Day, Self::Month];

    pub fn adjective(self) -> &'static str {
        match self {
            Self::Day => "daily",
            Self::Month => "monthly",
        }
    }

    /// The period around `time`, as `2026-12-01` or `2026-12`. Each of its dates starts with this.
    pub fn around(self, time: SystemTime) -> String {
        let mut date = humantime::format_rfc3339(time.max(SystemTime::UNIX_EPOCH)).to_string();
        date.truncate(match self {
            Self::Day => "2026-12-01".len(),
            Self::Month => "2026-12".len(),
        });
        date
    }

    /// When the period after the one around `time` begins.
    pub fn renewal(self, time: SystemTime) -> String {
        let (this, mut later) = (self.around(time), time);
        while self.around(later) == this {
            later += DAY;
        }
        format!("{}T00:00:00Z", Self::Day.around(later))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_renews_at_midnight_in_utc() {
        for (now, day, month) in [
            ("2026-12-31T23:59:59Z", "2027-01-01", "2027-01-01"),
            ("2028-02-28T00:00:00Z", "2028-02-29", "2028-03-01"),
        ] {
            let renewals = Period::ALL.map(|p| p.renewal(humantime::parse_rfc3339(now).unwrap()));
            assert_eq!(
                renewals,
                [day, month].map(|date| format!("{date}T00:00:00Z"))
            );
        }
    }
}
