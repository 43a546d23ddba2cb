//! FOFA's error codes, as far as the demo has cause to send them.

/// Displays as FOFA's `errmsg`, which is the only place that holds the code.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("[-700] Account Invalid")]
    Key,
    #[error("[-4] Params Error")]
    Params,
    #[error("[51] The Size value `{size}` must be between {min} and {max}")]
    Size { size: usize, min: usize, max: usize },
    #[error("[820000] FOFA Query Syntax Incorrect")]
    Syntax,
    #[error("[820027] Unsupported aggregation field")]
    StatsField,
    #[error("[40070] Cursor is invalid or has expired")]
    Cursor,
}
