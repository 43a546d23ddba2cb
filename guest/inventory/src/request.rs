//! One call of a tool, and the arguments that several tools share.

use std::rc::Rc;

use fofa_arguments::{ArgumentError, Arguments};
use fofa_dsl::excerpt;

use crate::manifest;
use crate::rules::Rules;
use crate::wit::{Call, Context, Refusal, Result, Window};

/// A page of this size costs a model about 2,000 tokens.
const DEFAULT_SIZE: u64 = 50;

/// A larger page leaves each cell too little of a result's bytes.
const MAX_SIZE: u64 = 200;

/// On the command line, a page is bounded by what a guest may hand over. A report has every row.
pub const MAX_UNCLIPPED_SIZE: u32 = 10_000;

pub struct Request {
    pub arguments: Arguments,
    pub rules: Rc<Rules>,
    pub context: Context,
}

impl Request {
    pub fn read(call: &Call, context: Context) -> Result<Self> {
        let arguments = Arguments::parse(&call.arguments)?;
        if let Some(known) = manifest::parameters(&call.tool)?
            && let Some(name) = arguments.unknown(|name| known.iter().any(|known| known == name))
        {
            return Err(Refusal::argument(format!(
                "This tool takes only {}. Leave out `{}`.",
                known.join(", "),
                excerpt(name)
            )));
        }
        Ok(Self {
            arguments,
            rules: Rc::new(Rules::read(&call.settings)?),
            context,
        })
    }

    /// A request with no arguments, for what the host asks by itself.
    pub fn of_host(settings: &str, context: Context) -> Result<Self> {
        Ok(Self {
            arguments: Arguments::new(Default::default()),
            rules: Rc::new(Rules::read(settings)?),
            context,
        })
    }

    /// The host checks the name, since it makes a folder for it.
    pub fn name(&self) -> Result<String> {
        Ok(self.arguments.required_text("name")?.trim().to_owned())
    }

    /// A word in lower case, or nothing.
    pub fn word(&self, argument: &str) -> Result<Option<String>> {
        let text = self.arguments.text(argument)?;
        Ok(text.map(|text| text.trim().to_lowercase()))
    }

    /// Words in lower case, each once.
    pub fn words(&self, argument: &str) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for word in self.arguments.list(argument)? {
            let word = word.to_lowercase();
            if !words.contains(&word) {
                words.push(word);
            }
            // More than any list of fields, which keeps this loop short.
            if words.len() > u8::MAX.into() {
                return Err(ArgumentError::new(argument, "a shorter list").into());
            }
        }
        Ok(words)
    }

    /// A number of rows, which must fit in one result.
    pub fn row_count(&self, argument: &str) -> Result<Option<u64>> {
        let most = match self.context.max_result_bytes {
            Some(_) => MAX_SIZE,
            None => MAX_UNCLIPPED_SIZE.into(),
        };
        let count = self.arguments.count(argument)?;
        if count > Some(most) {
            let expected = format!("at most {most}. A report has every row");
            return Err(ArgumentError::new(argument, expected).into());
        }
        Ok(count)
    }

    /// The rows that `size` and `page` ask for.
    pub fn window(&self) -> Result<Window> {
        let size = self.row_count("size")?.unwrap_or(DEFAULT_SIZE);
        let pages_before = self.arguments.count("page")?.unwrap_or(1) - 1;
        Ok(Window {
            offset: u32::try_from(pages_before.saturating_mul(size)).unwrap_or(u32::MAX),
            limit: size as u32,
        })
    }
}
