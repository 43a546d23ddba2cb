//! What may be spent, by whom and in what time, and what to say when a request does not fit.

use std::time::{Duration, SystemTime};

use fofa_base::{Cause, ErrorKind, Failure};
use fofa_store::ledger::Usage;

const DAY: Duration = Duration::from_secs(24 * 3600);

/// This stands for "no upper bound", while sums of budgets stay far from overflow.
pub const UNLIMITED: u64 = 1_000_000_000_000;

/// The holder under which every process and client of a home spends too. No client has this name.
pub(crate) const HOME: &str = "";

/// The time over which a budget counts. Days and months are the calendar's, in UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Window {
    /// The life of one principal, which its process counts alone.
    Session,
    Day,
    Month,
}

impl Window {
    /// The windows that the ledger counts.
    pub const CALENDAR: [Self; 2] = [Self::Day, Self::Month];

    pub fn adjective(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Day => "daily",
            Self::Month => "monthly",
        }
    }

    /// The day or month around `time`, as `2026-12-01` or `2026-12`. Each of its dates starts with this.
    pub(crate) fn around(self, time: SystemTime) -> Option<String> {
        let length = match self {
            Self::Session => return None,
            Self::Day => "2026-12-01".len(),
            Self::Month => "2026-12".len(),
        };
        Some(date(time)[..length].to_owned())
    }

    /// When the window after the one around `time` begins.
    pub(crate) fn renewal(self, time: SystemTime) -> Option<String> {
        let current = self.around(time)?;
        let mut later = time;
        while date(later).starts_with(&current) {
            later += DAY;
        }
        Some(format!("{}T00:00:00Z", date(later)))
    }
}

/// The date in UTC, as `2026-12-01`.
pub(crate) fn date(time: SystemTime) -> String {
    let mut date = humantime::format_rfc3339(time.max(SystemTime::UNIX_EPOCH)).to_string();
    date.truncate("2026-12-01".len());
    date
}

/// What a limit counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Requests,
    /// Shown and saved rows together.
    Rows,
    /// The rows that go to the caller.
    ShownRows,
    /// The rows that go to disk.
    SavedRows,
    Fpoints,
}

impl Unit {
    pub(crate) fn of(self, usage: Usage) -> u64 {
        match self {
            Self::Requests => usage.requests,
            Self::Rows => usage.rows.saturating_add(usage.saved_rows),
            Self::ShownRows => usage.rows,
            Self::SavedRows => usage.saved_rows,
            Self::Fpoints => usage.fpoints,
        }
    }

    /// The unit's key in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Rows | Self::ShownRows => "rows",
            Self::SavedRows => "saved_rows",
            Self::Fpoints => "fpoints",
        }
    }

    /// What people call the unit.
    pub fn name(self) -> &'static str {
        match self {
            Self::SavedRows => "saved rows",
            Self::Fpoints => "F-points",
            other => other.key(),
        }
    }

    /// The setting that limits the unit for a session.
    fn setting(self) -> &'static str {
        match self {
            Self::Requests => "FOFA_MAX_REQUESTS_PER_SESSION",
            Self::Rows | Self::ShownRows => "FOFA_MAX_TOTAL_RESULTS",
            Self::SavedRows => "FOFA_MAX_SAVED_ROWS",
            Self::Fpoints => "FOFA_MAX_ESTIMATED_FPOINTS",
        }
    }
}

/// The most that one holder may use in one window.
#[derive(Clone, Debug)]
pub struct Budget {
    /// Whose spending counts: a client's, a topic's local users', or the whole home's.
    pub(crate) holder: String,
    pub(crate) window: Window,
    pub(crate) limits: Vec<(Unit, u64)>,
}

impl Budget {
    pub(crate) fn unlimited(holder: &str, window: Window) -> Self {
        let units = [Unit::Requests, Unit::Rows, Unit::Fpoints];
        Self {
            holder: holder.to_owned(),
            window,
            limits: units.map(|unit| (unit, UNLIMITED)).into(),
        }
    }

    pub(crate) fn is_in_ledger(&self) -> bool {
        self.window != Window::Session
    }

    pub(crate) fn limit(&self, unit: Unit) -> Option<u64> {
        let found = self.limits.iter().find(|(limited, _)| *limited == unit);
        found.map(|&(_, limit)| limit)
    }

    /// What a refusal calls the limit, so that the operator can find it.
    fn name(&self, unit: Unit) -> String {
        let adjective = self.window.adjective();
        match self.window {
            Window::Session => unit.setting().to_owned(),
            _ if self.holder == HOME => format!("[budget.{adjective}]"),
            _ => format!("this client's {adjective} budget"),
        }
    }
}

/// A budget, and what is used or reserved of it.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    pub budget: Budget,
    pub used: Usage,
}

impl Tally {
    /// The least that is left of any of `units`.
    pub fn left(&self, units: &[Unit]) -> u64 {
        let left = |&unit: &Unit| Some(self.budget.limit(unit)?.saturating_sub(unit.of(self.used)));
        units.iter().filter_map(left).min().unwrap_or(UNLIMITED)
    }

    /// Whether FOFA has taken more F-points than the budget has, by a charge that nothing foretold.
    pub fn is_overrun(&self) -> bool {
        self.used.fpoints > self.budget.limit(Unit::Fpoints).unwrap_or(UNLIMITED)
    }

    pub fn check(&self, wanted: Usage) -> Result<(), Failure> {
        let mut limits = self.budget.limits.iter();
        match limits.find(|(unit, _)| unit.of(wanted) > self.left(&[*unit])) {
            Some(&(unit, limit)) => Err(self.refusal(unit, limit, wanted)),
            None => Ok(()),
        }
    }

    fn refusal(&self, unit: Unit, limit: u64, wanted: Usage) -> Failure {
        let mut message = format!(
            "This would pass the budget: {} of {limit} {} are used or reserved ({}).",
            unit.of(self.used),
            unit.name(),
            self.budget.name(unit)
        );
        let free_rows = wanted.rows.saturating_sub(wanted.fpoints);
        let payable_rows = free_rows.saturating_add(self.left(&[Unit::Fpoints]));
        let fitting_size = payable_rows.min(self.left(&[Unit::Rows, Unit::ShownRows]));
        let may_fit = unit != Unit::Requests && (1..wanted.rows).contains(&fitting_size);
        if may_fit {
            message += &format!(" A search with size {fitting_size} or less would still fit.");
        }
        if let Some(time) = self.budget.window.renewal(SystemTime::now()) {
            message += &format!(" The budget renews at {time}.");
        } else if !may_fit {
            message += " The operator can raise that setting or restart the server.";
        }
        let cause = match (self.budget.window, unit) {
            (Window::Session, Unit::Fpoints) => Cause::FpointBudget,
            (Window::Session, _) => Cause::SessionBudget,
            _ => Cause::PeriodBudget,
        };
        ErrorKind::PolicyDenied.because(message).caused_by(cause)
    }
}
