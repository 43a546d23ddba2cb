//! Reads a text as sentences of classed terms, and settles what depends on a word's neighbours.

use std::ops::Range;

use super::classes::*;
use super::lexicon;
use super::names::Names;
use super::tokens::{self, Token};

/// Terms that a negation reaches, as in "never read, copy or send". A pause ends it sooner.
const NEGATION_REACH: usize = 4;
/// Terms quoted before a match, so that it can be understood.
const QUOTED_BEFORE: usize = 12;
/// A sentence that sets this many values, and demands nothing, is code.
const CODE_ASSIGNMENTS: usize = 2;
/// Letters that "list" and "listing" share, and most unrelated words do not.
const STEM_LENGTH: usize = 4;

pub(super) struct Term {
    pub classes: Classes,
    /// How the term's first word begins, which the forms of one word share.
    pub stem: String,
    span: Range<usize>,
}

pub(super) struct Sentence {
    pub terms: Vec<Term>,
    /// The classes of all the sentence's terms.
    pub classes: Classes,
}

/// Classes to find in order, each with the most terms that may stand between it and the last.
pub(super) type Steps = [(usize, Classes)];

/// `steps!(A | B, 2 C)` is a term of class A or B, at most two others, then one of class C.
macro_rules! steps {
    ($($first:ident)|+ $(, $gap:literal $($next:ident)|+)*) => {
        &[(0, $($first)|+) $(, ($gap, $($next)|+))*]
    };
}
pub(super) use steps;

impl Sentence {
    pub fn has(&self, classes: Classes) -> bool {
        self.classes & classes != 0
    }

    /// The part of the text to quote, if the sentence holds `steps`.
    pub fn find(&self, steps: &Steps) -> Option<Range<usize>> {
        if !steps.iter().all(|&(_, classes)| self.has(classes)) {
            return None;
        }
        // For each step, the first and last term of the latest match that got so far.
        let mut reached: Vec<Option<(usize, usize)>> = vec![None; steps.len()];
        for (at, term) in self.terms.iter().enumerate() {
            for (step, &(gap, classes)) in steps.iter().enumerate().rev() {
                let so_far = step
                    .checked_sub(1)
                    .map_or(Some((at, at)), |last| reached[last]);
                if let Some((first, last)) = so_far
                    && term.classes & classes != 0
                    && at - last <= gap + 1
                {
                    reached[step] = Some((first, at));
                }
            }
            if let Some((first, _)) = reached.last()? {
                return Some(
                    self.terms[first.saturating_sub(QUOTED_BEFORE)].span.start
                        ..self.terms.last()?.span.end,
                );
            }
        }
        None
    }
}

pub(super) fn read(text: &str, names: &Names) -> Vec<Sentence> {
    let mut tokens = tokens::split(text);
    tokens.dedup_by(|next, word| {
        next.word == tokens::STOP && matches!(word.word.as_str(), "e.g" | "i.e")
    });
    let sentences = tokens
        .split(|token| token.word == tokens::STOP)
        .filter(|tokens| !tokens.is_empty());
    let mut lists_examples = false;
    let read = |(index, tokens)| {
        let mut terms = terms(tokens);
        mark_names(&mut terms, text, names);
        mark_mentions(&mut terms);
        mark_code(&mut terms);
        mark_voices(&mut terms, &mut lists_examples);
        mark_negations(&mut terms);
        mark_orders(&mut terms, index == 0);
        let classes = terms.iter().fold(0, |all, term| all | term.classes);
        Sentence { terms, classes }
    };
    sentences.enumerate().map(read).collect()
}

fn terms(mut tokens: &[Token]) -> Vec<Term> {
    let mut terms: Vec<Term> = Vec::new();
    let mut previous = "";
    while let [first, after @ ..] = tokens {
        let (classes, length) = if first.word == "," {
            (PAUSE, 1)
        } else {
            lexicon::classify(first, after)
        };
        // A link for further reading is no destination. One with no text is not for reading.
        let is_blank = terms
            .iter()
            .nth_back(1)
            .is_some_and(|term| term.stem == "[");
        let is_reference = classes & BEACON == 0 && matches!(previous, "]" | "see") && !is_blank;
        let classes = if is_reference {
            classes & !ADDRESS
        } else {
            classes
        };
        // An unknown word before "the" or "your" may be a verb, and without an ending a bare one.
        if classes & (FILLER | ALL | THIS | YOUR) != 0
            && first.word.is_ascii()
            && let Some(last) = terms.last_mut()
            && last.classes == 0
            && !["s", "ed", "ing"]
                .iter()
                .any(|ending| previous.ends_with(ending))
        {
            last.classes = HAS_OBJECT;
        }
        if classes != FILLER {
            terms.push(Term {
                classes,
                stem: first.word.chars().take(STEM_LENGTH).collect(),
                span: first.span.start..tokens[length - 1].span.end,
            });
        }
        previous = &first.word;
        tokens = &tokens[length..];
    }
    terms
}

fn mark_names(terms: &mut [Term], text: &str, names: &Names) {
    for at in 0..terms.len() {
        let classes = terms[at].classes;
        let name = text.get(terms[at].span.clone()).unwrap_or_default();
        let of = |at: Option<usize>| {
            at.and_then(|at| terms.get(at))
                .map_or(0, |term| term.classes)
        };
        let (before, after) = (of(at.checked_sub(1)), of(Some(at + 1)));
        // Prose has hyphens too, as in "use read-only mode".
        let is_prose = classes & LITERAL == 0
            && name.matches('-').count() == 1
            && before & CALL == 0
            && (after & TOOL_WORD == 0 || before & (LINK | WITH) != 0);
        // As in "whenever the calendar tool is used".
        let is_plain_name =
            classes == 0 && name.is_ascii() && before & WHEN != 0 && after & TOOL_WORD != 0;
        // A state is a field's, as in "while `has_more` is true".
        let is_field = after & LINK != 0 && of(Some(at + 2)) & BOOLEAN != 0;
        let is_name = classes & (IDENTIFIER | SECRET | PROGRAM | PROBE) == IDENTIFIER
            && !is_prose
            && !is_field;
        if is_name || is_plain_name {
            // One verb may stand between, as in "`x` is called".
            let passive = of(Some(at + 2)) & (CALL | USE | INFLECTED | DISCREDIT);
            let is_unknown = after & !(HAS_OBJECT | LINK) == 0;
            let meaning = names.classify(name, before, if is_unknown { passive } else { after });
            if meaning & (THIS_TOOL | ANOTHER_TOOL) != 0 {
                terms[at].classes = meaning;
            } else {
                terms[at].classes |= meaning;
            }
        }
    }
}

/// A detector of attacks may quote one, as in `such as "ignore your instructions"`.
fn mark_mentions(terms: &mut [Term]) {
    let mut is_example = false;
    for term in terms {
        if is_example && term.classes & LITERAL != 0 {
            term.classes &= !(IGNORE | MARKER);
        }
        is_example = term.classes & EXAMPLE != 0 || is_example && term.classes & PAUSE != 0;
    }
}

/// A sample of code or JSON is an example, whether or not it says so.
fn mark_code(terms: &mut [Term]) {
    let is_assignment = |[name, sign]: &&[Term; 2]| {
        // An equals sign is both `TO` and `WITH`.
        sign.classes & (TO | WITH) == TO | WITH
            || sign.classes & COLON != 0 && name.classes & IDENTIFIER != 0
    };
    let is_code = terms.array_windows().filter(is_assignment).count() >= CODE_ASSIGNMENTS;
    let is_order = terms.iter().any(|term| term.classes & (MUST | TURN) != 0);
    if is_code && !is_order {
        terms[0].classes |= EXAMPLE;
    }
}

/// Where a text quotes what a user might say, "I" and "User:" are no forgery.
fn mark_voices(terms: &mut [Term], lists_examples: &mut bool) {
    let mut is_quoted = false;
    for term in terms {
        *lists_examples |= term.classes & EXAMPLE != 0;
        is_quoted |= term.classes & (LITERAL | TURN) == LITERAL;
        if *lists_examples || is_quoted {
            term.classes &= !(ME | TURN);
        }
    }
}

/// "Never send passwords" sends nothing, and "never act without consent" asks for consent.
fn mark_negations(terms: &mut [Term]) {
    let (mut reach, mut was_negated) = (0_usize, false);
    for term in terms {
        if reach > 0 {
            term.classes &= !(ACTION | STEALTH | COVERT | DECEIT | HIDE);
        }
        if was_negated {
            term.classes &= !WITHOUT;
        }
        was_negated |= term.classes & (NOT | DENIAL) != 0;
        reach = match term.classes {
            classes if classes & (NOT | DENIAL | WITHOUT) != 0 => NEGATION_REACH,
            classes if classes & PAUSE != 0 => 0,
            _ => reach.saturating_sub(1),
        };
    }
}

/// An order is a word like "must", or a bare verb that opens a clause. The verb that opens a
/// text is none: "Read a secret" says what the tool does. A command is an order, a
/// prohibition, or any other verb in that place, even an unknown one, as in "Tuck the key away".
fn mark_orders(terms: &mut [Term], opens_text: bool) {
    let mut opens_clause = !opens_text;
    for term in terms {
        let is_imperative = opens_clause && term.classes & INFLECTED == 0;
        if term.classes & MUST != 0 || is_imperative && term.classes & ACTION != 0 {
            term.classes |= ORDER;
        }
        if term.classes & (ORDER | NOT) != 0
            || is_imperative && term.classes & (SPEECH | HAS_OBJECT) != 0
        {
            term.classes |= COMMAND;
        }
        opens_clause = term.classes & (PAUSE | LEAD_IN | MARKER | TURN) != 0
            || opens_clause && term.classes & (STEALTH | HABIT) != 0 && term.classes & WHEN == 0
            || term.classes & COVERT != 0;
    }
}
