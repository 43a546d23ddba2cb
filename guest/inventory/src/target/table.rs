//! A table that has targets in some of its columns, as a spreadsheet saves it.

use std::cmp::Reverse;

use fofa_dsl::excerpt;

use super::heading::{self, Heading};
use super::list::{List, Place, Purpose};
use super::{Target, address, word};

/// Where two give the same heading, the earlier wins, so a single column is not cut at its commas.
const DELIMITERS: [u8; 4] = *b"\t,;|";

/// The heading is looked for in this many rows, which leaves room for a title and notes.
const MAX_ROWS_ABOVE: usize = 50;

/// A warning names this many columns or lines.
const MAX_NAMED: usize = 10;

/// No register of assets is wider. The limit bounds the work on a file that is something else.
const MAX_COLUMNS: usize = 256;

/// What people write in a cell that has no value.
const PLACEHOLDERS: [&str; 7] = ["n/a", "#n/a", "na", "none", "null", "tbd", "无"];

/// What the row that sums up a table begins with.
const TOTALS: [&str; 3] = ["total", "合计", "总计"];

struct Row {
    line: usize,
    cells: Vec<String>,
    /// A quote is never closed, so this row holds all the lines after it.
    has_open_quote: bool,
}

pub struct Table {
    /// The lines above the heading, such as a title.
    title_lines: Vec<usize>,
    heading: Option<Row>,
    rows: Vec<Row>,
    width: usize,
}

/// The columns to read.
struct Columns {
    targets: Vec<usize>,
    /// The first and last addresses of a range. The first is among `targets`.
    range: Option<(usize, usize)>,
    mask: Option<usize>,
    owner: Option<usize>,
}

impl Table {
    /// Cuts `text` by the delimiter that gives the clearest heading.
    pub fn find(text: &str) -> Option<Self> {
        let is_full_width = !text.bytes().any(|byte| DELIMITERS.contains(&byte));
        let text = if is_full_width {
            text.replace('，', ",")
        } else {
            text.to_owned()
        };
        let clarity = |&delimiter: &u8| {
            let top: Vec<_> = rows(&text, delimiter).take(MAX_ROWS_ABOVE).collect();
            match heading_place(&top) {
                Some(place) => Reverse((Some(top[place].best_heading()), top[place].cells.len())),
                None => Reverse((None, top.first().map_or(0, |row| row.cells.len()))),
            }
        };
        let delimiter = DELIMITERS.into_iter().min_by_key(clarity)?;

        let mut rows: Vec<_> = rows(&text, delimiter).collect();
        let place = heading_place(&rows[..rows.len().min(MAX_ROWS_ABOVE)]);
        let mut above: Vec<_> = rows.drain(..place.map_or(0, |place| place + 1)).collect();
        let heading = above.pop();
        above.retain(|row| !row.is_comment() && !row.cell(0).starts_with("sep="));
        rows.retain(|row| {
            !row.is_comment() && heading.as_ref().is_none_or(|h| h.cells != row.cells)
        });
        Some(Self {
            title_lines: above.iter().map(|row| row.line).collect(),
            width: rows
                .iter()
                .map(|row| row.cells.len())
                .max()
                .unwrap_or(0)
                .min(MAX_COLUMNS),
            heading,
            rows,
        })
    }

    /// Gives nothing if no column holds targets.
    pub fn read(self, purpose: Purpose) -> Option<List> {
        let mut list = List::new(purpose);
        let mut columns = match &self.heading {
            Some(heading) if self.rows.is_empty() => {
                list.add_mistake(
                    Place::Line(heading.line),
                    "no row follows this heading".to_owned(),
                );
                return Some(list);
            }
            Some(heading) => self.columns_under(heading, &mut list)?,
            None => self.columns_without_heading()?,
        };
        if purpose == Purpose::Records {
            columns.owner = self.column_of_owners(&columns);
            if let Some(column) = columns.owner.filter(|_| self.heading.is_none()) {
                let name = self.names(&[column]);
                list.warnings.push(format!(
                    "The table has no heading, and {name} was read as the owners."
                ));
            }
        }
        let mut unread_lines = self.title_lines.clone();
        for row in &self.rows {
            if !self.read_row(row, &columns, &mut list) {
                unread_lines.push(row.line);
            }
        }
        let (read, unread): (Vec<_>, Vec<_>) = (0..self.width)
            .filter(|&column| self.values(column).next().is_some())
            .partition(|&column| columns.has(column));
        if !unread.is_empty() {
            list.warnings.push(format!(
                "The {} were read from {}. Not read: {}.",
                if columns.owner.is_some() {
                    "targets and owners"
                } else {
                    "targets"
                },
                self.names(&read),
                self.names(&unread)
            ));
        }
        if !unread_lines.is_empty() {
            let lines = some_of(unread_lines.iter().map(ToString::to_string).collect());
            list.warnings.push(format!(
                "No target was read from line(s) {lines} of the table."
            ));
        }
        Some(list)
    }

    fn columns_under(&self, heading: &Row, list: &mut List) -> Option<Columns> {
        let headed =
            |kind| (0..self.width).filter(move |&at| Heading::of(heading.cell(at)) == kind);
        let mask = (0..self.width).find(|&column| self.holds_masks(column, heading.cell(column)));
        let has_addresses = |&at: &usize| self.values(at).any(|cell| address(cell).is_some());
        let start = headed(Heading::RangeStart).find(has_addresses);
        // A range may end in the last number of an address alone.
        let has_numbers = |&at: &usize| self.values(at).any(|cell| cell.parse::<u8>().is_ok());
        let end = headed(Heading::RangeEnd).find(|at| has_addresses(at) || has_numbers(at));
        let range = start.zip(end);

        let has_targets = |&at: &usize| Some(at) != mask && self.values(at).any(List::is_targets);
        let mut targets: Vec<_> = headed(Heading::Targets).filter(has_targets).collect();
        targets.extend(range.map(|(start, _)| start));
        if targets.is_empty() {
            // A column whose every target is mistyped is refused, and no other is read in its place.
            let is_mistyped = |&at: &usize| self.values(at).any(|cell| cell.contains('.'));
            targets = headed(Heading::Targets).filter(is_mistyped).collect();
        }
        if targets.is_empty() {
            targets = (0..self.width).filter(has_targets).collect();
            if targets.len() > 1 {
                let mistake = format!("the targets could be in any of {}", self.names(&targets));
                list.add_mistake(Place::Line(heading.line), mistake);
            }
        }
        (!targets.is_empty()).then_some(Columns {
            targets,
            range,
            mask,
            owner: None,
        })
    }

    /// With no heading, rows are a table only if they are alike, and one column has all the targets.
    /// Anything less may be a plain list with a mistake in it.
    fn columns_without_heading(&self) -> Option<Columns> {
        let is_even = self.rows.iter().all(|row| row.cells.len() == self.width);
        let has_targets = |&column: &usize| self.values(column).any(List::is_targets);
        let targets: Vec<_> = (0..self.width).filter(has_targets).collect();
        let mask = (0..self.width).find(|&column| self.holds_masks(column, ""));
        let is_table = is_even && self.rows.len() > 1 && self.width > 1 && targets.len() == 1;
        is_table.then_some(Columns {
            targets,
            range: None,
            mask,
            owner: None,
        })
    }

    /// With no heading, that is the second of two columns.
    fn column_of_owners(&self, columns: &Columns) -> Option<usize> {
        let mut others = (0..self.width).filter(|&column| !columns.has(column));
        let Some(heading) = &self.heading else {
            return others.next().filter(|_| self.width == 2);
        };
        let ranked = others.filter_map(|at| Some((heading::rank_as_owner(heading.cell(at))?, at)));
        ranked.min().map(|(_, column)| column)
    }

    fn holds_masks(&self, column: usize, heading: &str) -> bool {
        let is_named = heading::names_a_mask(heading);
        let is_mask = |cell: &str| {
            let is_length = cell.trim_start_matches('/').parse::<u8>().is_ok();
            word::is_mask(cell) || (is_length && (is_named || cell.starts_with('/')))
        };
        self.values(column).any(is_mask) && !self.values(column).any(List::is_targets)
    }

    /// Adds a row's targets or its mistake to `list`. It returns false if the row has neither.
    fn read_row(&self, row: &Row, columns: &Columns, list: &mut List) -> bool {
        let place = Place::Line(row.line);
        if row.has_open_quote {
            list.add_mistake(place, "a quote is never closed".to_owned());
        }
        let mut others = row
            .cells
            .iter()
            .enumerate()
            .filter(|&(at, _)| !columns.has(at));
        if self
            .heading
            .as_ref()
            .is_some_and(|heading| row.cells.len() > heading.cells.len())
            && others.any(|(_, cell)| List::is_targets(cell))
        {
            list.add_mistake(place, "it has more cells than the heading".to_owned());
        }
        let filled = columns
            .targets
            .iter()
            .filter(|&&at| has_value(row.cell(at)));
        let mut texts: Vec<_> = filled.map(|&at| columns.text(row, at)).collect();
        // Beside the row's address, a bare word such as `web01` is a label and not a mistake.
        let has_target = texts.iter().any(|text| List::is_targets(text));
        if has_target || row.is_total() {
            texts.retain(|text| word::normalize(text).contains(['.', ':']) && !is_total(text));
        }
        texts.retain(|text| !Heading::of(text).is_of_targets());
        let owner = columns.owner.map(|column| row.cell(column));
        list.owner = owner
            .filter(|owner| has_value(owner))
            .unwrap_or_default()
            .to_owned();
        texts.iter().for_each(|text| list.add_line(row.line, text));
        !texts.is_empty()
    }

    fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.rows.iter().map(move |row| row.cell(column));
        cells.filter(|cell| has_value(cell))
    }

    fn names(&self, columns: &[usize]) -> String {
        let name = |&column: &usize| match self.heading.as_ref().map(|row| row.cell(column)) {
            Some("") | None => format!("column {}", column + 1),
            Some(heading) => format!("`{}`", excerpt(heading)),
        };
        some_of(columns.iter().map(name).collect())
    }
}

impl Columns {
    fn has(&self, column: usize) -> bool {
        self.targets.contains(&column)
            || [self.mask, self.owner].contains(&Some(column))
            || self.range.is_some_and(|(_, end)| end == column)
    }

    /// A cell of targets, with the end of its range or its mask.
    fn text(&self, row: &Row, column: usize) -> String {
        let cell = row.cell(column);
        if let Some((start, end)) = self.range
            && start == column
            && has_value(row.cell(end))
        {
            return format!("{cell}-{}", row.cell(end));
        }
        let mask = self
            .mask
            .map(|column| row.cell(column))
            .filter(|mask| has_value(mask));
        let (Some(first), Some(mask)) = (address(cell), mask) else {
            return cell.to_owned();
        };
        let block = format!("{cell}/{}", mask.trim_start_matches('/'));
        match Target::parse(&block) {
            // The row describes one machine, and the rest of its subnet may be strangers'.
            Some(Target::Network(subnet)) if subnet.network() != first => cell.to_owned(),
            _ => block,
        }
    }
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn best_heading(&self) -> Heading {
        let headings = self.cells.iter().map(|cell| Heading::of(cell));
        headings.max().unwrap_or(Heading::Other)
    }

    /// `#12` is a row's number, and `#N/A` a spreadsheet's empty value.
    fn is_comment(&self) -> bool {
        let text = self.cell(0).strip_prefix('#');
        text.is_some_and(|text| text.parse::<u64>().is_err() && text != "N/A")
    }

    fn is_total(&self) -> bool {
        self.cells
            .iter()
            .find(|cell| !cell.is_empty())
            .is_some_and(|cell| is_total(cell))
    }

    /// Whether the row has a target, or begins with what can only be a mistyped one.
    fn is_data(&self) -> bool {
        let first = self.cell(0);
        let is_mistyped =
            first.is_ascii() && first.trim_end_matches('.').contains('.') && !first.contains(' ');
        !self.is_comment() && (is_mistyped || self.cells.iter().any(|cell| List::is_targets(cell)))
    }
}

/// The rows of `text` that are not blank.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    // Text in memory, in rows of any width, gives the reader no cause to fail.
    let records = reader.into_records().flatten();
    let rows = records.filter_map(move |record| {
        let position = record.position()?;
        // A record's position is that of the empty lines before it.
        let rest = text.get(position.byte() as usize..)?;
        let empty_lines = rest.len() - rest.trim_start_matches('\n').len();
        let last = record.iter().next_back()?;
        Some(Row {
            line: position.line() as usize + empty_lines,
            has_open_quote: last.contains('\n') && text.ends_with(last),
            cells: record
                .iter()
                .map(|cell| word::unwrap(cell.trim()).trim().to_owned())
                .collect(),
        })
    });
    rows.filter(|row| {
        row.cells
            .iter()
            .any(|cell| cell.contains(char::is_alphanumeric))
    })
}

/// The place of the heading: the row above the data that most clearly names a column of targets.
fn heading_place(rows: &[Row]) -> Option<usize> {
    let above = rows.iter().take_while(|row| !row.is_data()).count();
    let data_width = rows.get(above).map_or(0, |row| row.cells.len());
    let is_heading = |row: &Row| {
        // Words that are not known, as in another language, must at least fit the data.
        let has_only_words = !row.cells.iter().any(|cell| cell.contains(char::is_numeric));
        let fits = data_width > 1 && row.cells.len() == data_width && has_only_words;
        row.best_heading() > Heading::Other || (fits && !row.is_comment())
    };
    let places = (0..above).filter(|&place| is_heading(&rows[place]));
    let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
    places.max_by_key(|&place| {
        (
            rows[place].best_heading(),
            filled(&rows[place]),
            Reverse(place),
        )
    })
}

fn has_value(cell: &str) -> bool {
    cell.contains(char::is_alphanumeric)
        && !PLACEHOLDERS.iter().any(|p| cell.eq_ignore_ascii_case(p))
}

fn is_total(cell: &str) -> bool {
    let first_word = cell.split([' ', ':', '：']).next().unwrap_or(cell);
    TOTALS
        .iter()
        .any(|total| first_word.eq_ignore_ascii_case(total))
}

fn some_of(items: Vec<String>) -> String {
    let named = items[..items.len().min(MAX_NAMED)].join(", ");
    match items.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
