//! A prompt: a task that a user picks from the client's menu, and that leads a model through some tools.

use serde_json::{Map, Value};

use crate::text;

/// Room for a pasted advisory.
const MAX_ARGUMENT_CHARS: usize = 8000;

pub struct Prompt {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub arguments: &'static [PromptArgument],
    /// It is offered only to callers to whom all of these tools are listed.
    pub tools: &'static [&'static str],
    /// What the model is to do. It speaks of the arguments by their names.
    pub task: &'static str,
}

pub struct PromptArgument {
    pub name: &'static str,
    pub description: &'static str,
    pub is_required: bool,
}

impl Prompt {
    /// The task, then each argument as a JSON string, so that no value can pass for a part of the task.
    pub fn render(&self, given: &Map<String, Value>) -> Result<String, String> {
        let mut lines = vec![self.task.to_owned(), String::new()];
        for argument in self.arguments {
            let name = argument.name;
            let value = given.get(name).map(text::cell).unwrap_or_default();
            if value.chars().count() > MAX_ARGUMENT_CHARS {
                return Err(format!(
                    "`{name}` is longer than {MAX_ARGUMENT_CHARS} characters."
                ));
            }
            if !value.trim().is_empty() {
                let shown = text::sanitize(value.trim(), MAX_ARGUMENT_CHARS);
                lines.push(format!("{name}: {}", Value::from(shown)));
            } else if argument.is_required {
                return Err(format!("This prompt needs `{name}`."));
            }
        }
        Ok(lines.join("\n"))
    }
}
