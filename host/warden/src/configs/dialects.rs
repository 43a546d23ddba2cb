//! Reading one server's entry, in whichever client's dialect it is written.

use fofa_upstream::Pairs;
use fofa_upstream::entry::{Entry, split_command};

use super::document::Node;

const COMMAND_KEYS: [&str; 2] = ["command", "cmd"];
const URL_KEYS: [&str; 4] = ["httpUrl", "url", "serverUrl", "uri"];
const TYPE_KEYS: [&str; 3] = ["type", "transportType", "transport"];

/// Tables in which Cline, Zed's older form and Continue keep a part of the entry.
const NESTING_KEYS: [&str; 3] = ["transport", "command", "requestOptions"];

/// Goose's types for the extensions that are part of Goose.
const BUILT_IN_TYPES: [&str; 3] = ["builtin", "platform", "frontend"];

/// All that Zed writes for a server that one of its extensions brings.
const ZED_EXTENSION_KEYS: [&str; 4] = ["settings", "source", "enabled", "remote"];

/// What warden makes of one entry.
pub struct Reading {
    pub entry: Entry,
    /// An entry that is switched off, or is part of its client, is checked for secrets only.
    pub is_active: bool,
    /// Each part that warden does not understand, with its line.
    pub problems: Vec<(usize, String)>,
}

/// Whether `node` is a table that says how to reach a server.
pub fn has_launch(node: &Node) -> bool {
    let mut parts = [node]
        .into_iter()
        .chain(node.get("transport"))
        .flat_map(Node::children);
    parts.any(|part| {
        let key = part.key.as_str();
        let is_url = URL_KEYS.contains(&key) && part.text().is_some();
        let is_command =
            COMMAND_KEYS.contains(&key) && (is_words(part) || part.get("path").is_some());
        is_url || is_command
    })
}

/// Whether the entry's type is one that only MCP has.
pub fn names_mcp_transport(node: &Node) -> bool {
    let mut types = TYPE_KEYS.iter().filter_map(|key| node.get(key)?.text());
    types.any(|name| name == "stdio" || name.starts_with("streamable"))
}

/// Fills in `entry`, which already says where `node` is from.
pub fn read(node: &Node, entry: Entry) -> Reading {
    let switch = |key| node.get(key).and_then(Node::boolean);
    let is_off = switch("disabled") == Some(true) || switch("enabled") == Some(false);
    let mut reader = Reader {
        unread: flatten(node),
        entry,
        problems: Vec::new(),
    };
    let transport = reader.take_texts(&TYPE_KEYS).into_iter().next();
    reader.launch(transport.as_deref());
    reader.environment();
    reader.headers();
    reader.leftovers();
    for repeated in node.descendants().filter(|part| part.is_repeated) {
        let problem = format!(
            "`{}` is written twice, and only the last counts",
            repeated.key
        );
        reader.problems.push((repeated.line, problem));
    }
    let Reader {
        entry,
        mut problems,
        ..
    } = reader;
    let has_no_launch = entry.words.is_empty() && entry.url.is_none();
    let is_built_in =
        has_no_launch && problems.is_empty() && is_built_in(node, transport.as_deref());
    if has_no_launch && problems.is_empty() {
        problems.push((node.line, "it has neither a command nor a URL".to_owned()));
    }
    let is_active = !is_off && !is_built_in;
    Reading {
        entry,
        is_active,
        problems: if is_active { problems } else { Vec::new() },
    }
}

/// The entry of `node` where all that matters is the secrets in it.
pub fn read_values(node: &Node, entry: Entry) -> Entry {
    let mut reader = Reader {
        unread: vec![node.clone()],
        entry,
        problems: Vec::new(),
    };
    reader.leftovers();
    reader.entry
}

/// Whether an entry without a launch only sets up a server that is defined elsewhere.
fn is_built_in(node: &Node, transport: Option<&str>) -> bool {
    let is_zed_key =
        |member: &Node| member.is_empty() || ZED_EXTENSION_KEYS.contains(&member.key.as_str());
    let is_zed_extension = node.get("settings").is_some() && node.children().iter().all(is_zed_key);
    let is_switch_only =
        matches!(node.children(), [only] if matches!(only.key.as_str(), "enabled" | "disabled"));
    is_zed_extension
        || is_switch_only
        || transport.is_some_and(|name| BUILT_IN_TYPES.contains(&name))
}

/// The entry's members, with those of its nested tables among them.
fn flatten(entry: &Node) -> Vec<Node> {
    if !entry.is_table() {
        return vec![Node {
            key: "value".to_owned(),
            ..entry.clone()
        }];
    }
    let mut members = Vec::new();
    for member in entry.children() {
        if !(member.is_table() && NESTING_KEYS.contains(&member.key.as_str())) {
            members.push(member.clone());
            continue;
        }
        for mut inner in member.children().iter().cloned() {
            if member.key == "command" && inner.key == "path" {
                inner.key = "command".to_owned();
            }
            members.push(inner);
        }
    }
    members
}

/// Takes the members that it understands out of an entry. The rest are searched for secrets.
struct Reader {
    unread: Vec<Node>,
    entry: Entry,
    problems: Vec<(usize, String)>,
}

impl Reader {
    fn launch(&mut self, transport: Option<&str>) {
        let commands = self.take(&COMMAND_KEYS, "a text or a list of texts", is_words);
        let args = self.take(&["args"], "a list of texts", is_words);
        let urls = self.take(&URL_KEYS, "a text", |url| url.text().is_some());
        let mut words: Vec<(String, usize)> = Vec::new();
        if let Some(command) = commands.first() {
            words = match command.text() {
                Some(line) => split_command(line.trim())
                    .into_iter()
                    .map(|word| (word, command.line))
                    .collect(),
                None => words_of(command),
            };
            words.extend(args.iter().take(1).flat_map(words_of));
        }
        for (at, (word, line)) in words.into_iter().enumerate() {
            let location = at
                .checked_sub(1)
                .map_or("command".to_owned(), |index| format!("args[{index}]"));
            self.entry.value_lines.insert(location, line);
            self.entry.words.push(word);
        }
        if let Some(url) = urls.first() {
            self.entry.url = url.scalar();
            self.entry.value_lines.insert("url".to_owned(), url.line);
        }
        self.entry.cwd = self.take_texts(&["cwd"]).into_iter().next();
        self.entry.foreign_transport = transport
            .filter(|name| matches!(*name, "sse" | "ws" | "websocket"))
            .map(str::to_owned);

        // Clients differ in which of two they use, so a sound one could stand in front of another.
        let is_local = !commands.is_empty() && matches!(transport, Some("stdio" | "local"));
        let rival_urls = urls.iter().filter(|url| {
            if commands.is_empty() {
                url.text() != self.entry.url.as_deref()
            } else {
                !is_local
            }
        });
        for rival in commands
            .iter()
            .skip(1)
            .chain(args.iter().skip(1))
            .chain(rival_urls)
        {
            let problem = format!("`{}` gives a second way to reach the server", rival.key);
            self.problems.push((rival.line, problem));
        }
        let unused_args = args.into_iter().skip(commands.len().min(1));
        let unused = commands.into_iter().skip(1).chain(urls.into_iter().skip(1));
        self.unread.extend(unused.chain(unused_args));
    }

    fn environment(&mut self) {
        // Codex and Goose name variables where other clients write placeholders.
        let name_of = |item: &Node| item.get("name").unwrap_or(item).scalar();
        let is_names = |list: &Node| {
            list.is_list() && list.children().iter().all(|item| name_of(item).is_some())
        };
        let lists = self.take(&["env_vars", "env_keys"], "a list of names", is_names);
        let names = lists.iter().flat_map(Node::children).filter_map(name_of);
        self.entry.env = names
            .map(|name| (name.clone(), format!("${{{name}:-}}")))
            .collect();
        let written = self.take_pairs(&["env", "environment", "envs"], "");
        self.entry.env.extend(written);
    }

    fn headers(&mut self) {
        let written = self.take_pairs(&["headers", "http_headers"], "headers.");
        let named = self.take_pairs(&["env_http_headers", "header_env"], "headers.");
        let named = named
            .into_iter()
            .map(|(header, name)| (header, format!("${{{name}}}")));
        let bearer = self.take_texts(&["bearer_token_env_var", "bearer_token_env"]);
        let bearer = bearer
            .iter()
            .map(|name| ("Authorization".to_owned(), format!("Bearer ${{{name}}}")));
        self.entry.headers = written.into_iter().chain(named).chain(bearer).collect();
    }

    fn leftovers(&mut self) {
        // The keys under `tools` are tools' names, and `get_token` would read as a credential's.
        for member in self.unread.iter().filter(|member| member.key != "tools") {
            for node in member.descendants() {
                if COMMAND_KEYS.iter().any(|key| node.get(key).is_some()) {
                    let problem = format!("`{}` holds a command that was not checked", member.key);
                    self.problems.push((node.line, problem));
                }
                let items = node.children().iter().filter(|_| node.is_list());
                for value in [node]
                    .into_iter()
                    .chain(items)
                    .filter(|_| !node.key.is_empty())
                {
                    if let Some(text) = value.text() {
                        self.entry
                            .other_values
                            .push((node.key.clone(), text.to_owned()));
                        self.entry
                            .value_lines
                            .entry(node.key.clone())
                            .or_insert(value.line);
                    }
                }
            }
        }
    }

    /// Takes the members that have one of `keys`, in that order. One of another form is a problem.
    fn take(&mut self, keys: &[&str], form: &str, has_form: impl Fn(&Node) -> bool) -> Vec<Node> {
        let mut taken = Vec::new();
        for key in keys {
            let is_wanted = |member: &Node| member.key == *key && !member.is_empty();
            taken.extend(
                self.unread
                    .extract_if(.., |member| is_wanted(member) && has_form(member)),
            );
            for odd in self.unread.iter().filter(|member| is_wanted(member)) {
                self.problems
                    .push((odd.line, format!("`{key}` is not {form}")));
            }
        }
        taken
    }

    fn take_texts(&mut self, keys: &[&str]) -> Vec<String> {
        let taken = self.take(keys, "a text", |member| member.text().is_some());
        taken.iter().filter_map(Node::scalar).collect()
    }

    /// A finding's location for one of these values is `prefix` and the value's name.
    fn take_pairs(&mut self, keys: &[&str], prefix: &str) -> Pairs {
        let is_pairs = |table: &Node| table.is_table() && are_scalars(table.children());
        let tables = self.take(keys, "a table of names and texts", is_pairs);
        let mut pairs = Pairs::new();
        for member in tables.iter().flat_map(Node::children) {
            self.entry
                .value_lines
                .insert(format!("{prefix}{}", member.key), member.line);
            pairs.push((member.key.clone(), member.scalar().unwrap_or_default()));
        }
        pairs
    }
}

fn are_scalars(nodes: &[Node]) -> bool {
    nodes.iter().all(|node| node.scalar().is_some())
}

fn is_words(node: &Node) -> bool {
    node.text().is_some() || (node.is_list() && are_scalars(node.children()))
}

/// Each word of a list, or the one word that stands in its place, with its line.
fn words_of(node: &Node) -> Vec<(String, usize)> {
    let words = node.descendants();
    words
        .filter_map(|word| Some((word.scalar()?, word.line)))
        .collect()
}
