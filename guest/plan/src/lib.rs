//! A plan as a table of methods. Fill in a [`Plan`], and hand it to [`export!`].
//!
//! `guest/assembly` is a whole example.

mod arguments;
mod collection;
pub mod wit;

pub use arguments::{Arguments, Parameter};
pub use collection::{Collection, Stored};
pub use wit::Refusal;

use serde_json::{Map, Value};
use wit::{Call, Manifest, RefusalKind, Tool};

pub type Result<T> = std::result::Result<T, Refusal>;

/// A plan that takes no settings.
pub struct Plan {
    pub name: &'static str,
    pub version: &'static str,
    pub category: &'static str,
    pub description: &'static str,
    pub methods: &'static [Method],
}

pub struct Method {
    pub name: &'static str,
    pub description: &'static str,
    /// Whether the method only reads. If so, the host refuses its writes.
    pub read_only: bool,
    pub parameters: &'static [Parameter],
    /// The method's code. A refusal undoes whatever it wrote.
    pub run: fn(&Arguments) -> Result<Value>,
}

impl Plan {
    pub fn describe(&self, settings: &str) -> Result<Manifest> {
        let settings: Map<String, Value> = serde_json::from_str(settings).unwrap_or_default();
        if let Some(name) = settings.keys().next() {
            let message = format!("Unknown setting `{name}`. This plan has none: remove it.");
            return Err(Refusal::new(RefusalKind::Configuration, message));
        }
        let tools = self.methods.iter().map(|method| Tool {
            name: method.name.to_owned(),
            description: method.description.to_owned(),
            input_schema: arguments::schema(method.parameters).to_string(),
            read_only: method.read_only,
            resumes: false,
        });
        Ok(Manifest {
            name: self.name.to_owned(),
            version: self.version.to_owned(),
            category: self.category.to_owned(),
            description: self.description.to_owned(),
            instructions: String::new(),
            tools: tools.collect(),
            references: Vec::new(),
        })
    }

    pub fn invoke(&self, call: &Call) -> Result<String> {
        let method = self.methods.iter().find(|method| method.name == call.tool);
        let method = method
            .ok_or_else(|| Refusal::argument(format!("There is no method `{}`.", call.tool)))?;
        let arguments = Arguments::read(&call.arguments, method.parameters)?;
        Ok((method.run)(&arguments)?.to_string())
    }
}

impl Refusal {
    pub fn new(kind: RefusalKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    pub fn argument(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::InvalidArgument, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::NotFound, message)
    }
}
