//! `[[watch]]`: an inventory that a team's server collects each day, and whose alerts it sends.

use serde::Deserialize;

use super::DEFAULT_TOPIC;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WatchSection {
    pub inventory: String,
    #[serde(default = "default_topic")]
    pub topic: String,
    pub at: TimeOfDay,
}

fn default_topic() -> String {
    DEFAULT_TOPIC.to_owned()
}

/// `07:00`, in UTC.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct TimeOfDay {
    pub seconds_after_midnight: u64,
}

impl TryFrom<String> for TimeOfDay {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parts = text.split_once(':');
        match parts.map(|(hour, minute)| (hour.parse::<u64>(), minute.parse::<u64>())) {
            Some((Ok(hour @ ..24), Ok(minute @ ..60))) => Ok(Self {
                seconds_after_midnight: (hour * 60 + minute) * 60,
            }),
            _ => Err("`at` must be a time of day in UTC, such as \"07:00\""),
        }
    }
}
