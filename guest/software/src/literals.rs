//! Finds the literal text that every match of a regular expression contains, without compiling it.
//!
//! Leaving a literal out only costs time, so whatever is not plainly required is left out.

use std::iter::Peekable;
use std::mem;
use std::str::Chars;

/// The fewest bytes that a literal has. Shorter ones occur in nearly every text.
pub(crate) const MIN_BYTES: usize = 3;

/// Literals in lower case, of which a match contains at least one.
pub(crate) type AnyOf = Vec<String>;

type Reader<'a> = Peekable<Chars<'a>>;

/// The conditions that every match meets. There are none if the expression is too unusual to read.
pub(crate) fn required(expression: &str) -> Vec<AnyOf> {
    alternatives(&mut expression.chars().peekable()).unwrap_or_default()
}

/// Reads `a|b|c`, up to the end of its group.
fn alternatives(reader: &mut Reader) -> Option<Vec<AnyOf>> {
    let mut branches = vec![sequence(reader)?];
    while reader.next() == Some('|') {
        branches.push(sequence(reader)?);
    }
    if branches.len() == 1 {
        return branches.pop();
    }
    let shortest = |literals: &AnyOf| literals.iter().map(String::len).min();
    let mut any_of = AnyOf::new();
    for branch in branches {
        match branch.into_iter().max_by_key(shortest) {
            Some(literals) => any_of.extend(literals),
            None => return Some(Vec::new()),
        }
    }
    Some(vec![any_of])
}

/// Reads one branch, and stops before `|` or `)`.
fn sequence(reader: &mut Reader) -> Option<Vec<AnyOf>> {
    let mut conditions = Vec::new();
    let mut run = String::new();
    while let Some(next) = reader.next_if(|next| !matches!(next, '|' | ')')) {
        let mut of_group = Vec::new();
        let literal = match next {
            '(' => {
                skip_group_options(reader)?;
                of_group = alternatives(reader)?;
                None
            }
            '[' => {
                skip_class(reader)?;
                None
            }
            '\\' => match reader.next()? {
                'x' | 'u' | 'U' => return None,
                '<' | '>' => None,
                escaped => escaped.is_ascii_punctuation().then_some(escaped),
            },
            '.' | '^' | '$' => None,
            plain => Some(plain),
        };
        let is_repeated = skip_repetition(reader);
        match literal {
            Some(literal) if !is_repeated => run.push(literal.to_ascii_lowercase()),
            _ => end_run(&mut run, &mut conditions),
        }
        if !is_repeated {
            conditions.append(&mut of_group);
        }
    }
    end_run(&mut run, &mut conditions);
    Some(conditions)
}

fn end_run(run: &mut String, conditions: &mut Vec<AnyOf>) {
    if run.len() >= MIN_BYTES {
        conditions.push(vec![mem::take(run)]);
    }
    run.clear();
}

/// Skips `?:`, `?<name>` or flags. Gives up at the flag `x`, which changes what a space means.
fn skip_group_options(reader: &mut Reader) -> Option<()> {
    if reader.next_if_eq(&'?').is_none() {
        return Some(());
    }
    while let Some(option) = reader.next_if(|next| *next != ')') {
        match option {
            'x' => return None,
            ':' => break,
            '<' => return reader.find(|next| *next == '>').map(drop),
            _ => {}
        }
    }
    Some(())
}

/// Skips the rest of `[a-z]`. Gives up at a class within a class, such as `[[:alpha:]]`.
fn skip_class(reader: &mut Reader) -> Option<()> {
    reader.next_if_eq(&'^');
    reader.next_if_eq(&']');
    loop {
        match reader.next()? {
            ']' => return Some(()),
            '[' => return None,
            '\\' => drop(reader.next()),
            _ => {}
        }
    }
}

/// Skips `?`, `*`, `+` and `{1,2}`, and says whether there was one.
fn skip_repetition(reader: &mut Reader) -> bool {
    let mut is_repeated = false;
    while let Some(operator) = reader.next_if(|next| matches!(next, '?' | '*' | '+' | '{')) {
        if operator == '{' {
            reader.find(|next| *next == '}');
        }
        is_repeated = true;
    }
    is_repeated
}

#[cfg(test)]
mod tests {
    use super::required;

    #[test]
    fn only_text_that_every_match_has_is_required() {
        for (expression, expected) in [
            (r"^Apache/\d+ \(Unix\)$", "apache/ &  (unix)"),
            (r"colou?rful", "colo & rful"),
            (r"(Sign in )?(?:Jira|Wiki page)", "jira|wiki page"),
            (r"abc|de", ""),
            (r"abc(def|)", "abc"),
            (r"abcd{0,2}[)|\]]efg", "abc & efg"),
            (r"(?<version>one)(?-i)Two\b", "one & two"),
            (r"宝塔面?板", "宝塔 & 板"),
            (r"(?x) a b c", ""),
            (r"abc\x41bcd", ""),
            (r"[[:alpha:]abc]", ""),
        ] {
            let conditions: Vec<_> = required(expression)
                .iter()
                .map(|any| any.join("|"))
                .collect();
            assert_eq!(conditions.join(" & "), expected, "{expression}");
        }
    }
}
