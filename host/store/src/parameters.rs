//! The values that a statement may be given. Text loses its keys on the way in.

use std::time::{Duration, SystemTime};

use fofa_base::output;
use rusqlite::types::Value;

pub type Parameters<'a> = &'a [&'a dyn Parameter];

pub trait Parameter {
    fn value(&self) -> Value;
}

impl Parameter for &str {
    fn value(&self) -> Value {
        Value::Text(output::without_keys(self).into_owned())
    }
}

impl Parameter for String {
    fn value(&self) -> Value {
        self.as_str().value()
    }
}

impl Parameter for i64 {
    fn value(&self) -> Value {
        Value::Integer(*self)
    }
}

impl Parameter for u32 {
    fn value(&self) -> Value {
        Value::Integer((*self).into())
    }
}

impl Parameter for u64 {
    fn value(&self) -> Value {
        Value::Integer(i64::try_from(*self).unwrap_or(i64::MAX))
    }
}

impl Parameter for bool {
    fn value(&self) -> Value {
        Value::Integer((*self).into())
    }
}

/// A time is stored in microseconds since 1970, and [`time`] reads it back.
impl Parameter for SystemTime {
    fn value(&self) -> Value {
        let micros = self
            .duration_since(Self::UNIX_EPOCH)
            .unwrap_or_default()
            .as_micros();
        Value::Integer(i64::try_from(micros).unwrap_or(i64::MAX))
    }
}

pub fn time(micros: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_micros(micros.max(0).unsigned_abs())
}

impl<T: Parameter> Parameter for Option<T> {
    fn value(&self) -> Value {
        self.as_ref().map_or(Value::Null, Parameter::value)
    }
}

macro_rules! params {
    ($($parameter:expr),* $(,)?) => {
        &[$(&$parameter),*]
    };
}
pub(crate) use params;
