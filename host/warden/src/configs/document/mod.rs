//! A config as one kind of tree, whichever syntax it is written in, with the line of each value.
//! No error here quotes the file, which holds secrets.

pub mod json;
mod toml;
mod yaml;

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

#[derive(Clone, Default)]
pub struct Node {
    /// The name of a table's member. It is empty for a list's item and for the root.
    pub key: String,
    /// The line of the key, or of the value where there is no key.
    pub line: usize,
    /// Whether the table has this key more than once. Clients keep the last, and so does the tree.
    pub is_repeated: bool,
    pub value: Value,
}

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(String),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Node>),
}

/// Reads `content` in the syntax that the path's extension names, which is JSON by default.
pub fn parse(path: &Path, content: &str) -> Result<Node> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("toml") => toml::parse(content),
        Some("yaml" | "yml") => yaml::parse(content),
        _ => json::parse(content),
    }
}

impl Node {
    fn new(key: impl Into<String>, line: usize, value: Value) -> Self {
        Self {
            key: key.into(),
            line,
            is_repeated: false,
            value,
        }
    }

    /// A table's members or a list's items.
    pub fn children(&self) -> &[Node] {
        match &self.value {
            Value::List(children) | Value::Table(children) => children,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.children().iter().find(|child| child.key == key)
    }

    /// This node and all below it. Each parser has bounded the depth.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children().iter().rev());
            Some(node)
        })
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        match self.value {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// The value as a process would get it, unless it is a list or a table.
    pub fn scalar(&self) -> Option<String> {
        match &self.value {
            Value::Null => Some(String::new()),
            Value::Bool(value) => Some(value.to_string()),
            Value::Number(text) | Value::Text(text) => Some(text.clone()),
            Value::List(_) | Value::Table(_) => None,
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// Whether the value is a boolean or a number, neither of which can name a server.
    pub fn is_switch(&self) -> bool {
        matches!(self.value, Value::Bool(_) | Value::Number(_))
    }

    /// Whether the value is null, or a text, list or table with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Null => true,
            Value::Bool(_) | Value::Number(_) => false,
            Value::Text(text) => text.trim().is_empty(),
            Value::List(children) | Value::Table(children) => children.is_empty(),
        }
    }
}

impl Value {
    fn table(written: impl IntoIterator<Item = Node>) -> Self {
        let (mut members, mut positions) = (Vec::new(), HashMap::new());
        for mut member in written {
            let position = *positions.entry(member.key.clone()).or_insert(members.len());
            member.is_repeated = position < members.len();
            match members.get_mut(position) {
                Some(earlier) => *earlier = member,
                None => members.push(member),
            }
        }
        Self::Table(members)
    }
}

/// Gives the line of a byte offset without counting from the start each time.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(content: &str) -> Self {
        Self(content.match_indices('\n').map(|(at, _)| at).collect())
    }

    pub fn line(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|&line_end| line_end < offset)
    }
}
