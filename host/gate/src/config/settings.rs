//! Every setting, with its default and range. `docs/configuration.md` says what each is for.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use fofa_keys::Variables;
use fofa_quota::{SessionLimits, UNLIMITED};
use fofa_sandbox::Limits;
use tracing::level_filters::LevelFilter;

/// A reply and its shaped copy must fit in a guest's memory together.
const MAX_RESPONSE_BYTES: usize = 1 << 30;

/// Slower than one request in this time, no call could meet its deadline.
const LONGEST_REQUEST_GAP_SEC: f64 = 600.0;

/// A year on, every certificate of the demo has expired.
const MAX_DEMO_DAY: u16 = 365;

#[derive(Clone)]
pub struct Settings {
    pub fofa: fofa_api::Settings,
    pub sandbox: fofa_sandbox::Settings,
    /// The limits that the policy is told of.
    pub limits: Limits,
    /// The budget of each principal.
    pub budget: SessionLimits,
    /// A result's text has only what a model needs.
    pub is_brief: bool,
    pub api_base_configured: bool,
    /// The days by which the demo's world is moved on.
    pub demo_day: u16,
    /// Without a level, the command chooses one.
    pub log_level: Option<LevelFilter>,
}

impl Settings {
    pub(super) fn parse(
        vars: &Variables,
        home: &Path,
        default_requests_per_sec: f64,
    ) -> Result<Self> {
        let seconds = |name, default, range: RangeInclusive<f64>| {
            vars.number(name, default, range)
                .map(Duration::from_secs_f64)
        };
        let bytes = |name, default| vars.number(name, default, 1..=MAX_RESPONSE_BYTES);
        let budget = |name, default| vars.number(name, default, 1..=UNLIMITED);

        let max_page_size = vars.number("FOFA_MAX_PAGE_SIZE", 200, 1..=10_000)?;
        let default_page_size =
            vars.number("FOFA_DEFAULT_PAGE_SIZE", max_page_size.min(100), 1..=1000)?;
        ensure!(
            default_page_size <= max_page_size,
            "FOFA_DEFAULT_PAGE_SIZE must not be above FOFA_MAX_PAGE_SIZE, which is {max_page_size}"
        );
        let per_second = vars.number(
            "FOFA_REQUESTS_PER_SEC",
            default_requests_per_sec,
            0.0..=1000.0,
        )?;
        let max_query_length = vars.number("FOFA_MAX_QUERY_LENGTH", 4096, 64..=100_000)?;
        let max_result_bytes = vars.number("FOFA_MAX_RESULT_BYTES", 64 << 10, 1024..=4 << 20)?;
        let gap = || Duration::from_secs_f64(LONGEST_REQUEST_GAP_SEC.min(1.0 / per_second));

        Ok(Self {
            fofa: fofa_api::Settings {
                request_timeout: seconds("FOFA_TIMEOUT_SEC", 30.0, 1.0..=300.0)?,
                call_timeout: seconds("FOFA_MAX_CALL_SECONDS", 90.0, 5.0..=600.0)?,
                job_timeout: seconds("FOFA_MAX_JOB_SECONDS", 45.0, 1.0..=86_400.0)?,
                max_retries: vars.number("FOFA_MAX_RETRIES", 2, 0..=10)?,
                retry_backoff: seconds("FOFA_RETRY_BACKOFF_SEC", 0.5, 0.0..=30.0)?,
                request_gap: (per_second > 0.0).then(gap),
                cache_ttl: seconds("FOFA_CACHE_TTL_SEC", 60.0, 0.0..=3600.0)?,
                max_page_size,
                max_cursor_pages: vars.number("FOFA_MAX_CURSOR_PAGES", 20, 1..=1000)?,
                max_query_length,
                max_response_bytes: bytes("FOFA_MAX_RESPONSE_BYTES", 64 << 20)?,
                max_host_response_bytes: bytes("FOFA_MAX_HOST_RESPONSE_BYTES", 2_000_000)?,
            },
            sandbox: fofa_sandbox::Settings {
                time_limit: seconds("FOFA_GUEST_TIMEOUT_SEC", 10.0, 0.1..=60.0)?,
                code_cache: match vars.text("FOFA_CODE_CACHE") {
                    Some(off) if off.eq_ignore_ascii_case("off") => None,
                    folder => Some(home.join(folder.unwrap_or("cache"))),
                },
            },
            limits: Limits {
                default_page_size,
                max_page_size,
                max_query_length,
                max_result_bytes: Some(max_result_bytes),
            },
            budget: SessionLimits {
                requests: budget("FOFA_MAX_REQUESTS_PER_SESSION", 100)?,
                rows: budget("FOFA_MAX_TOTAL_RESULTS", 2000)?,
                saved_rows: budget("FOFA_MAX_SAVED_ROWS", 10_000)?,
                fpoints: budget("FOFA_MAX_ESTIMATED_FPOINTS", 30)?,
            },
            is_brief: match vars
                .text("FOFA_RESULT_STYLE")
                .map(str::to_ascii_lowercase)
                .as_deref()
            {
                None | Some("full") => false,
                Some("brief") => true,
                Some(_) => bail!("FOFA_RESULT_STYLE must be full or brief"),
            },
            demo_day: vars.number("FOFA_DEMO_DAY", 0, 0..=MAX_DEMO_DAY)?,
            api_base_configured: vars.text("FOFA_API_BASE").is_some(),
            log_level: vars.text("FOFA_LOG_LEVEL").map(log_level).transpose()?,
        })
    }
}

fn log_level(level: &str) -> Result<LevelFilter> {
    Ok(match level.to_ascii_uppercase().as_str() {
        "TRACE" => LevelFilter::TRACE,
        "DEBUG" => LevelFilter::DEBUG,
        "INFO" => LevelFilter::INFO,
        "WARN" | "WARNING" => LevelFilter::WARN,
        "ERROR" | "CRITICAL" => LevelFilter::ERROR,
        "OFF" => LevelFilter::OFF,
        _ => bail!("FOFA_LOG_LEVEL must be TRACE, DEBUG, INFO, WARNING, ERROR or OFF"),
    })
}
