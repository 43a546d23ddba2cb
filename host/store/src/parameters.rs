//! The values that a statement may be given. Text loses its keys on the way in.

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
