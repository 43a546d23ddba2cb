//! Dates as people and spreadsheets write them, turned into FOFA's form, which sorts as text.

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use fofa_base::text;
use regex::Regex;

/// A spreadsheet's counts of days from 1954 to 9999. A smaller number may be a year.
const SERIAL_DAYS: RangeInclusive<f64> = 20_000.0..=2_958_465.0;

/// Unix times of ten digits, from 2001 on.
const UNIX_TIMES: RangeInclusive<u64> = 1_000_000_000..=9_999_999_999;

/// The time of a date that gives none. A spreadsheet cannot tell the two apart.
const MIDNIGHT: &str = " 00:00:00";

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// Three parts in any order, and then perhaps a time with a zone.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(
        r"(?x)
        ^(?<a>[0-9]{1,4}|[a-z]{3,9}) (?<separator>[-/.年\ ])\ ?
        (?<b>[0-9]{1,2}|[a-z]{3,9}) [-/.月,\ ]\ ?
        (?<c>[0-9]{1,4}) 日?
        (?: (?:t|,?\ +) (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2})
            (?: : (?<second>[0-9]{2}) (?:\.[0-9]+)? )?
            \ ?(?<half>am|pm)? \ ?(?:z|utc|gmt)? \ ?(?:[-+][0-9]{2}:?[0-9]{2})? (?:\ utc)?
        )?$",
    )
});

/// Which comes first in a date such as 03/04/2027.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Debug, PartialEq)]
pub enum Unreadable {
    NoDate,
    /// It is one date if the day comes first, and another if the month does.
    Ambiguous,
}

/// `cell` as `2027-03-04 10:00:00`. `order` settles an ambiguous date.
pub fn read(cell: &str, order: Option<Order>) -> Result<String, Unreadable> {
    let day_first = in_order(cell, Order::DayFirst);
    if starts_with_year(cell) {
        return day_first.ok_or(Unreadable::NoDate);
    }
    match (day_first, in_order(cell, Order::MonthFirst), order) {
        (Some(date), Some(_), Some(Order::DayFirst)) => Ok(date),
        (Some(_), Some(date), Some(Order::MonthFirst)) => Ok(date),
        (Some(one), Some(other), None) if one != other => Err(Unreadable::Ambiguous),
        (one, other, _) => one.or(other).ok_or(Unreadable::NoDate),
    }
}

pub fn starts_with_year(cell: &str) -> bool {
    cell.bytes().take_while(u8::is_ascii_digit).count() >= 4
}

/// The order that `cell` proves, as 31/01/2027 does.
pub fn order_shown_by(cell: &str) -> Option<Order> {
    let day_first = in_order(cell, Order::DayFirst);
    match (day_first, in_order(cell, Order::MonthFirst)) {
        (Some(_), None) => Some(Order::DayFirst),
        (None, Some(_)) => Some(Order::MonthFirst),
        _ => None,
    }
}

fn in_order(cell: &str, order: Order) -> Option<String> {
    if let Ok(number) = cell.parse::<f64>() {
        return of_number(cell, number);
    }
    let cell = cell.to_ascii_lowercase();
    let parts = DATE.captures(&cell)?;
    let [a, b, c] = ["a", "b", "c"].map(|name| &parts[name]);
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    let (year, month, day) = if starts_with_year(a) {
        (a, b, c)
    } else if is_word(a) {
        (c, a, b)
    } else if is_word(b) || &parts["separator"] == "." || order == Order::DayFirst {
        (c, b, a)
    } else {
        (c, a, b)
    };
    let named = MONTHS.iter().position(|name| month.starts_with(name));
    let month = named.map(|index| index + 1).or(month.parse().ok())?;
    let date = calendar_date(year, month, day.parse().ok()?)?;

    let number = |name| parts.name(name)?.as_str().parse::<u8>().ok();
    let (Some(hour), Some(minute)) = (number("hour"), number("minute")) else {
        return Some(date + MIDNIGHT);
    };
    let hour = match parts.name("half").map(|half| half.as_str()) {
        Some("am") => hour % 12,
        Some(_) => hour % 12 + 12,
        None => hour,
    };
    let second = number("second").unwrap_or(0);
    (hour < 24 && minute < 60 && second < 60)
        .then(|| format!("{date} {hour:02}:{minute:02}:{second:02}"))
}

/// A year of two digits is no date, since 27/03/04 has three readings.
fn calendar_date(year: &str, month: usize, day: usize) -> Option<String> {
    let number: u32 = year.parse().ok().filter(|_| year.len() == 4)?;
    let is_leap =
        number.is_multiple_of(4) && (!number.is_multiple_of(100) || number.is_multiple_of(400));
    let days = match month {
        2 => 28 + usize::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => return None,
    };
    (1..=days)
        .contains(&day)
        .then(|| format!("{year}-{month:02}-{day:02}"))
}

/// A spreadsheet's count of days, a Unix time, or 20270304.
fn of_number(cell: &str, number: f64) -> Option<String> {
    if SERIAL_DAYS.contains(&number) {
        return Some(fofa_table::date_of_serial(number));
    }
    let whole: u64 = cell.parse().ok()?;
    if UNIX_TIMES.contains(&whole) {
        return Some(timestamp(whole).replace('T', " ").replace('Z', ""));
    }
    let (year, rest) = cell.split_at_checked(4).filter(|_| cell.len() == 8)?;
    let rest: usize = rest.parse().ok()?;
    Some(calendar_date(year, rest / 100, rest % 100)? + MIDNIGHT)
}

/// The Unix time of a date that is not ambiguous, taken as UTC.
pub fn unix_time(date: &str) -> Option<u64> {
    let time = humantime::parse_rfc3339_weak(&read(date, None).ok()?).ok()?;
    Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs())
}

/// Unix time as `2027-03-04T10:00:00Z`.
pub fn timestamp(seconds: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string()
}

/// Unix time as `2027-03-04`.
pub fn day(seconds: u64) -> String {
    let timestamp = timestamp(seconds);
    timestamp.split('T').next().unwrap_or_default().to_owned()
}
