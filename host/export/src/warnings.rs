//! The warnings of one run. A policy repeats its own on every page, and for every like query.

use fofa_api::BulkPage;

/// Nobody reads more than this, and a policy may word a warning anew for every page.
const MAX_POLICY_WARNINGS: usize = 10;

#[derive(Default)]
pub struct Warnings {
    own: Vec<String>,
    of_policy: Vec<PolicyWarning>,
    /// The policy's warnings that found no room, repeats included.
    left_out: u64,
    /// The first query for which FOFA withheld rows, and the number of such queries.
    withheld: Option<(String, usize)>,
}

struct PolicyWarning {
    text: String,
    first_line: Option<usize>,
    last_line: Option<usize>,
    other_lines: usize,
}

impl Warnings {
    /// The export's own warnings are few, and are never crowded out.
    pub fn add(&mut self, warning: impl Into<String>) {
        self.own.push(warning.into());
    }

    /// `line` is that of the query, if it came from a list.
    pub fn add_from_policy(&mut self, text: String, line: Option<usize>) {
        let has_room = self.of_policy.len() < MAX_POLICY_WARNINGS;
        match self.of_policy.iter_mut().find(|known| known.text == text) {
            Some(known) => {
                known.other_lines += usize::from(known.last_line != line);
                known.last_line = line;
            }
            None if has_room => self.of_policy.push(PolicyWarning {
                text,
                first_line: line,
                last_line: line,
                other_lines: 0,
            }),
            None => self.left_out += 1,
        }
    }

    pub fn add_withheld(&mut self, last: &BulkPage, line: Option<usize>) {
        let fault = if last.discarded > 0 {
            "repeated an earlier page"
        } else {
            "gave no more rows"
        };
        let of_total = last
            .total
            .map(|total| format!(" of {total}"))
            .unwrap_or_default();
        let text = format!("FOFA {fault} after {}{of_total} matches.", last.rows_seen);
        let (_, queries) = self.withheld.get_or_insert((located(text, line, 0), 0));
        *queries += 1;
    }

    pub fn into_list(self) -> Vec<String> {
        let mut list = self.own;
        list.extend(self.withheld.map(|(first, queries)| match queries - 1 {
            0 => first,
            others => format!("{first} It also withheld rows of {others} more queries."),
        }));
        let of_policy = self.of_policy.into_iter();
        list.extend(of_policy.map(|w| located(w.text, w.first_line, w.other_lines)));
        if self.left_out > 0 {
            list.push(format!("{} more warnings are left out.", self.left_out));
        }
        list
    }
}

fn located(text: String, line: Option<usize>, other_lines: usize) -> String {
    match (line, other_lines) {
        (None, _) => text,
        (Some(line), 0) => format!("Line {line}: {text}"),
        (Some(line), others) => format!("Line {line}, and {others} more: {text}"),
    }
}
