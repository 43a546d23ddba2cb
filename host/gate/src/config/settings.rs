//! Every setting, with its default and range. `docs/configuration.md` says what each is for.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tracing_subscriber::filter::LevelFilter;
use url::Url;

use super::variables::Variables;
use crate::http;

const DEFAULT_API_BASE: &str = "https://fofa.info/api/v1";

/// Stands for "no upper bound", while sums of budgets stay far from overflow.
const MAX_BUDGET: u64 = 1_000_000_000_000;

/// A reply and its shaped copy must fit in a guest's memory together.
const MAX_RESPONSE_BYTES: usize = 1 << 30;

/// Slower than one request in this time, no call could meet its deadline.
const LONGEST_REQUEST_GAP_SEC: f64 = 600.0;

#[derive(Clone, Copy, Debug)]
pub struct BudgetLimits {
    pub requests: u64,
    pub rows: u64,
    pub fpoints: u64,
}

impl BudgetLimits {
    pub const NONE: Self = Self {
        requests: MAX_BUDGET,
        rows: MAX_BUDGET,
        fpoints: MAX_BUDGET,
    };
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub api_base: Url,
    pub api_base_configured: bool,
    pub request_timeout: Duration,
    pub call_timeout: Duration,
    pub guest_timeout: Duration,
    pub max_retries: u32,
    pub retry_backoff: Duration,
    /// Between one account's requests. `None` turns all pacing off.
    pub request_gap: Option<Duration>,
    pub cache_ttl: Duration,
    pub default_page_size: u32,
    pub max_page_size: u32,
    pub max_cursor_pages: u32,
    pub max_query_length: u32,
    pub max_result_bytes: u32,
    pub max_response_bytes: usize,
    pub max_host_response_bytes: usize,
    pub budget: BudgetLimits,
    pub code_cache: Option<PathBuf>,
    /// None leaves it to the command.
    pub log_level: Option<LevelFilter>,
}

impl Settings {
    pub(super) fn parse(vars: &Variables, home: &Path) -> Result<Self> {
        let seconds = |name, default, range: RangeInclusive<f64>| {
            vars.number(name, default, range)
                .map(Duration::from_secs_f64)
        };
        let bytes = |name, default| vars.number(name, default, 1..=MAX_RESPONSE_BYTES);
        let budget = |name, default| vars.number(name, default, 1..=MAX_BUDGET);

        let max_page_size = vars.number("FOFA_MAX_PAGE_SIZE", 200, 1..=10_000)?;
        let default_page_size =
            vars.number("FOFA_DEFAULT_PAGE_SIZE", max_page_size.min(100), 1..=1000)?;
        ensure!(
            default_page_size <= max_page_size,
            "FOFA_DEFAULT_PAGE_SIZE must not be above FOFA_MAX_PAGE_SIZE, which is {max_page_size}"
        );
        let per_second = vars.number("FOFA_REQUESTS_PER_SEC", 1.0, 0.0..=1000.0)?;

        Ok(Self {
            api_base: api_base(vars)?,
            api_base_configured: vars.text("FOFA_API_BASE").is_some(),
            request_timeout: seconds("FOFA_TIMEOUT_SEC", 30.0, 1.0..=300.0)?,
            call_timeout: seconds("FOFA_MAX_CALL_SECONDS", 90.0, 5.0..=600.0)?,
            guest_timeout: seconds("FOFA_GUEST_TIMEOUT_SEC", 10.0, 0.1..=60.0)?,
            max_retries: vars.number("FOFA_MAX_RETRIES", 2, 0..=10)?,
            retry_backoff: seconds("FOFA_RETRY_BACKOFF_SEC", 0.5, 0.0..=30.0)?,
            request_gap: (per_second > 0.0)
                .then(|| Duration::from_secs_f64(LONGEST_REQUEST_GAP_SEC.min(1.0 / per_second))),
            cache_ttl: seconds("FOFA_CACHE_TTL_SEC", 60.0, 0.0..=3600.0)?,
            default_page_size,
            max_page_size,
            max_cursor_pages: vars.number("FOFA_MAX_CURSOR_PAGES", 20, 1..=1000)?,
            max_query_length: vars.number("FOFA_MAX_QUERY_LENGTH", 4096, 64..=100_000)?,
            max_result_bytes: vars.number("FOFA_MAX_RESULT_BYTES", 64 << 10, 1024..=4 << 20)?,
            max_response_bytes: bytes("FOFA_MAX_RESPONSE_BYTES", 64 << 20)?,
            max_host_response_bytes: bytes("FOFA_MAX_HOST_RESPONSE_BYTES", 2_000_000)?,
            budget: BudgetLimits {
                requests: budget("FOFA_MAX_REQUESTS_PER_SESSION", 100)?,
                rows: budget("FOFA_MAX_TOTAL_RESULTS", 2000)?,
                fpoints: budget("FOFA_MAX_ESTIMATED_FPOINTS", 30)?,
            },
            code_cache: match vars.text("FOFA_CODE_CACHE") {
                Some(off) if off.eq_ignore_ascii_case("off") => None,
                folder => Some(home.join(folder.unwrap_or("cache"))),
            },
            log_level: vars.text("FOFA_LOG_LEVEL").map(log_level).transpose()?,
        })
    }
}

fn api_base(vars: &Variables) -> Result<Url> {
    let text = vars.text("FOFA_API_BASE").unwrap_or(DEFAULT_API_BASE);
    let url = Url::parse(text.trim_end_matches('/'))
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .with_context(|| format!("FOFA_API_BASE must be a URL such as {DEFAULT_API_BASE}"))?;
    ensure!(
        url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none(),
        "FOFA_API_BASE must have no user name, password, `?` or `#`"
    );
    let allows_http = vars.flag("FOFA_ALLOW_HTTP")?;
    ensure!(
        url.scheme() == "https" || http::is_loopback(&url) || allows_http,
        "FOFA_API_BASE uses plain HTTP, which would show your key to the network. \
         Use https, or set FOFA_ALLOW_HTTP=true."
    );
    Ok(url)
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
