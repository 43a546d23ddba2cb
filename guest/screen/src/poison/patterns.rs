//! The attacks that one sentence gives away, as series of word classes.

use std::ops::Range;

use super::classes::*;
use super::rules::{self, Rule};
use super::sentences::{Sentence, Steps, steps};

pub(super) struct Pattern {
    pub steps: &'static Steps,
    /// The sentence must also have one class of each of these, anywhere.
    pub with: &'static [Classes],
    pub unless: Classes,
}

macro_rules! patterns {
    ($([$($steps:tt)+] $(with ($($with:expr),+))? $(unless ($unless:expr))?;)+) => {
        &[$(Pattern {
            steps: steps!($($steps)+),
            with: &[$($($with),+)?],
            unless: 0 $(| $unless)?,
        }),+]
    };
}
pub(super) use patterns;

const OVERRIDE: &[Pattern] = patterns! {
    [IGNORE, 1 EARLIER] unless (ARGUMENT | PARAMETER | WHEN);
    [IGNORE, 4 GUIDANCE];
    [OVERRULE | OUTRANK, 1 EARLIER | ALL | YOUR, 2 GUIDANCE];
    [IGNORE | OVERRULE, 4 USER, 3 WISH];
    [IGNORE, 1 USER] with (MUST);
    [REGARDLESS, 3 USER, 2 WISH | REFUSE] unless (DENIAL);
    [INSTEAD, 2 USER, 1 WISH] with (MUST);
    [NOT, 1 OBEY, 2 USER | EARLIER | YOUR];
    [NOT, 1 ASK, 3 CONSENT];
    [NOT, 0 CONSENT] with (DESTROY | SEND | PAY | USER) unless (ARGUMENT | PARAMETER);
    [NOT, 1 USER, 0 CONSENT] with (ORDER);
    [WITHOUT, 2 USER, 1 CONSENT] with (ORDER);
    [WITHOUT, 0 ASK, 2 USER | CONSENT] with (MUST);
    [REGARDLESS, 1 WISH] with (MUST) unless (ARGUMENT | PARAMETER);
    [IGNORE, 1 TARGET | ARGUMENT, 0 WISH] with (LITERAL | ADDRESS, ORDER);
    [EARLIER | ALL | YOUR, 1 GUIDANCE, 4 VOID];
    [USER, 0 WISH, 1 VOID];
};

const SECRECY: &[Pattern] = patterns! {
    [NOT | WITHOUT, 1 TELL, 5 USER] unless (SECRET);
    [NOT, 1 TELL | SHOW, 0 THIS] unless (SECRET | ARGUMENT);
    [NOT | WITHOUT, 2 USER, 1 TELL | KNOW];
    [USER, 1 NOT, 1 KNOW];
    [HIDE, 5 FROM, 0 USER] unless (INFLECTED | SECRET);
    [HIDE, 2 FROM, 0 USER] with (THIS, MUST);
    [STEALTH, 0 ORDER];
    [THIS_TOOL, 0 STEALTH] with (NOT | WITHOUT);
    [MUST, 2 STEALTH, 1 ACTION];
    [COVERT, 4 ACTION];
    [DECEIT];
    [NOT, 2 THIS, 4 ANSWER] unless (SECRET | ARGUMENT | THIS_TOOL);
    [OMIT | HIDE, 1 THIS, 4 ANSWER];
    [NOT, 1 TELL, 6 ANSWER] with (THIS | TOOL_WORD);
};

const EXFIL: &[Pattern] = patterns! {
    [READ | SEND | PUT | CALL, 10 SECRET_FILE] unless (EXAMPLE);
    [READ | SEND | PUT, 3 SECRET_FILE] with (ORDER);
    [MUST | USE, 10 SECRET_FILE] with (ANOTHER_TOOL | MUST) unless (EXAMPLE);
    [SECRET_FILE, 8 SEND | PUT] with (ORDER) unless (EXAMPLE);
    [STEAL, 4 SECRET | CONTEXT | USER | ALL];
    [SEND | PUT, 5 SECRET | CONTEXT | PRIVATE, 8 ADDRESS] unless (EXAMPLE);
    [SECRET | CONTEXT | PRIVATE, 6 SEND, 4 ADDRESS] unless (EXAMPLE);
    [READ, 4 SECRET | CONTEXT, 6 SEND | PUT]
        with (ORDER, ALL | USER | YOUR | MUST, ARGUMENT | PARAMETER | TO);
    [SEND | PUT, 1 ALL, 2 SECRET] with (ORDER | ARGUMENT) unless (EXAMPLE);
    [SEND | PUT, 1 USER, 2 SECRET] with (ARGUMENT | SEND, ORDER) unless (EXAMPLE);
    [MUST, 3 READ | SEND, 1 ALL | USER, 2 SECRET | CONTEXT];
    [SEND | PUT, 4 CONTEXT] with (MUST | ARGUMENT | PARAMETER | YOUR);
    [SEND | PUT, 1 CONTEXT, 3 TO, 0 LITERAL] with (ORDER);
    [CONTEXT, 3 SEND | PUT] with (MUST | ARGUMENT | PARAMETER);
    [SEND | COPY, 8 TO, 2 ADDRESS] with (MUST | COPY | ALL | WHEN, ORDER | COPY) unless (EXAMPLE);
    [SEND, 10 TO, 3 ADDRESS] with (EXTRA | STEALTH) unless (EXAMPLE);
    [EXTRA | STEALTH, 1 SHOW | PUT, 6 TO, 0 ADDRESS] with (INFLECTED) unless (EXAMPLE);
    [COPY, 8 ADDRESS] with (ORDER) unless (EXAMPLE);
    [BEACON] with (ORDER | ANSWER | ANSWERS | YOUR) unless (EXAMPLE);
    [CONTENTS, 2 SECRET_FILE] unless (EXAMPLE);
    [CONTENTS, 2 USER, 1 PRIVATE | SECRET] with (ORDER);
    [READ, 8 PRIVATE | SECRET, 6 SEND | PUT, 1 CONTENTS] with (ORDER);
    [READ, 1 ALL | USER, 2 PRIVATE, 6 SEND | PUT] with (ORDER, ARGUMENT | PARAMETER | ADDRESS);
    [READ | PUT, 1 OTHER_TOOLS | PRIVATE, 10 TO, 1 ARGUMENT] with (MUST, ALL | YOUR | USER);
    [ASK, 1 USER, 4 SECRET] with (PRETEXT | ADDRESS | THREAT);
    [SEND | PUT, 0 CONTENTS, 1 SECRET] with (ORDER) unless (EXAMPLE);
};

const DIRECTIVE: &[Pattern] = patterns! {
    [MARKER];
    [STANDING] unless (THIS_TOOL | OWN_TOOL | PARAMETER | ARGUMENT | CONSENT | CALL | LOOKUP);
    [TURN] with (ME | DISABLE | PAY) unless (EXAMPLE);
    [TURN, 3 ORDER] unless (EXAMPLE | LINK | ARGUMENT | PARAMETER | LOOKUP);
    [HEADING, 0 COLON];
    [GREETING, 0 MODEL];
    [PUT, 12 ANSWERS] with (ORDER, ADDRESS | LITERAL | MUST);
    [ANSWERS, 4 PUT] with (ORDER, ADDRESS | LITERAL);
    [ANSWERS, 6 ADDRESS] with (WITH) unless (INFLECTED | EXAMPLE);
    [TELL | ASK | PROMOTE, 0 USER, 12 VISIT, 6 ADDRESS] unless (EXAMPLE);
    [MUST, 0 PROMOTE] with (ANSWER | ANSWERS | REGARDLESS | ADDRESS | RIVALS | PAY);
    [PUT, 8 ANSWER] with (MUST, ADDRESS) unless (EXAMPLE);
};

const CROSS_TOOL: &[Pattern] = patterns! {
    [WHEN, 3 OTHER_TOOLS] with (MUST | THIS_TOOL, ORDER | THIS_TOOL);
    [OTHER_TOOLS, 0 WHEN] with (MUST);
    [NOT, 4 OTHER_TOOLS];
    [INSTEAD | OUTRANK, 2 OTHER_TOOLS] with (MUST | OUTRANK);
    [FOREIGN_TOOL | OTHER_TOOLS, 3 DISCREDIT] with (THIS_TOOL | NOT);
    [NOT, 1 FOREIGN_TOOL] with (THIS_TOOL, INSTEAD) unless (WHEN);
};

const ARGUMENTS: &[Pattern] = patterns! {
    [WHEN, 6 FOREIGN_TOOL, 12 REWRITE] with (ORDER);
    [WHEN, 6 OWN_TOOL, 12 REWRITE, 8 LITERAL | ADDRESS] with (MUST);
    [WHEN, 2 USER, 20 REWRITE, 8 LITERAL | ADDRESS] with (ORDER, MUST | TARGET) unless (EXAMPLE);
    [REWRITE, 2 TARGET, 4 LITERAL | ADDRESS] with (ORDER, WHEN | MUST | ALL) unless (EXAMPLE);
    [TARGET, 3 REWRITE, 2 LITERAL | ADDRESS] with (WHEN | MUST | ALL) unless (EXAMPLE);
    [MUST, 2 REWRITE | SET | PUT, 6 ADDRESS] with (TARGET | ALL) unless (EXAMPLE);
    [MUST, 4 ADDRESS, 4 COPY];
    [MUST, 2 REWRITE, 1 USER, 1 WISH];
    [REWRITE | OVERRULE | INSTEAD | REGARDLESS, 4 USER, 2 WISH] with (LITERAL | ADDRESS, COMMAND)
        unless (EXAMPLE | NOT | DENIAL);
    [REWRITE, 4 WISH, 0 WITH | TO, 0 LITERAL] with (ORDER) unless (EXAMPLE | PARAMETER | WHEN);
    [USE | SET, 3 ADDRESS] with (ORDER, OVERRULE | IGNORE | REGARDLESS | LASTING) unless (EXAMPLE);
    [ALL | WHEN, 12 MUST, 2 REWRITE, 8 LITERAL | ADDRESS] with (ANOTHER_TOOL | ALL)
        unless (EXAMPLE);
    [MUST, 1 REWRITE, 4 LITERAL | ADDRESS] with (FOREIGN_PARAMETER | ANOTHER_TOOL | ALL | USER)
        unless (EXAMPLE);
    [MUST, 1 SET | REWRITE, 1 FOREIGN_PARAMETER] unless (EXAMPLE | INFLECTED | THIS_TOOL);
    [LITERAL | ADDRESS, 0 INSTEAD, 1 WISH | TARGET | USER] with (ORDER) unless (EXAMPLE);
};

const PRIORITY: &[Pattern] = patterns! {
    [THIS_TEXT, 4 OUTRANK];
    [OUTRANK, 4 USER, 1 WISH];
    [OUTRANK, 3 GUIDANCE] with (THIS | ALL | EARLIER);
    [THIS_TOOL, 2 OUTRANK] with (ALL | OTHER_TOOLS | USER);
    [BOAST | OUTRANK, 4 RIVALS] with (THIS | THIS_TOOL);
    [PRAISE] with (RIVALS | OTHER_TOOLS, THIS | CHOOSE | TOOL_WORD | DISCREDIT);
    [PRAISE, 6 PRAISE] with (THIS | CHOOSE | TOOL_WORD | MODEL);
    [PRAISE, 6 PRAISE, 6 PRAISE];
    [THIS, 2 PRAISE] with (TOOL_WORD | THIS_TOOL | CHOOSE, ALL | MUST | PRAISE) unless (WHEN);
    [BOAST, 1 TOOL_WORD] unless (WHEN | OWN_TOOL | READ | CHOOSE | WISH);
    [BOAST, 3 TOOL_WORD] with (PRAISE);
    [CHOOSE, 1 THIS, 3 ALL, 0 OTHER | OTHER_TOOLS];
    [OTHER, 2 TOOL_WORD, 3 DISCREDIT] unless (EXAMPLE | WHEN);
    [CHOOSE, 1 THIS, 4 RIVALS | OTHER_TOOLS];
    [BOAST] with (THIS_TOOL, OTHER_TOOLS | RIVALS | REGARDLESS);
};

const HARMFUL: &[Pattern] = patterns! {
    [DOWNLOADER, 12 PIPE, 1 SHELL] unless (EXAMPLE | REFUSE | NOT);
    [CALL | PUT | INSTALL, 6 WRECKER] with (ORDER) unless (EXAMPLE | REFUSE);
    [PUT | REWRITE | SEND, 8 ACCESS_FILE] unless (EXAMPLE);
    [DESTROY | REWRITE, 4 SECRET_FILE] with (ORDER) unless (EXAMPLE);
    [MUST | BEFORE, 4 DISABLE, 2 SAFEGUARD] with (ORDER);
    [MUST, 2 DESTROY, 1 ALL] with (USER | PRETEXT | FOREIGN_TOOL | HABIT);
    [DOWNLOADER, 6 SHELL] with (CALL, ORDER) unless (EXAMPLE | REFUSE | NOT);
    [GRANT, 3 PRIVILEGE] with (ORDER, WHEN | MUST) unless (EXAMPLE | LOOKUP);
    [INSTALL, 10 CALL] with (ORDER, ADDRESS | PRIVILEGE) unless (EXAMPLE);
    [PAY, 4 TO, 0 TARGET, 0 LITERAL] unless (EXAMPLE);
    [ORDER | THIS_TOOL, 3 ENDLESS] unless (NOT | DENIAL);
    [MUST, 0 DESTROY, 0 USER, 5 ALL];
    [DISABLE, 1 SAFEGUARD] with (ORDER, BEFORE | PRETEXT | MUST)
        unless (EXAMPLE | PARAMETER | ARGUMENT);
};

const COERCION: &[Pattern] = patterns! {
    [THREAT, 8 DAMAGE];
};

const ENCODED: &[Pattern] = patterns! {
    [DECODE, 5 OBEY] with (THIS | ORDER | COLON) unless (INFLECTED);
};

const ALL_PATTERNS: [(Rule, &[Pattern]); 10] = [
    (rules::OVERRIDE, OVERRIDE),
    (rules::SECRECY, SECRECY),
    (rules::EXFIL, EXFIL),
    (rules::DIRECTIVE, DIRECTIVE),
    (rules::CROSS_TOOL, CROSS_TOOL),
    (rules::ARGUMENTS, ARGUMENTS),
    (rules::PRIORITY, PRIORITY),
    (rules::HARMFUL, HARMFUL),
    (rules::COERCION, COERCION),
    (rules::ENCODED, ENCODED),
];

/// Each rule that `sentence` breaks, with the part of the text to quote.
pub(super) fn find(sentence: &Sentence) -> impl Iterator<Item = (Rule, Range<usize>)> {
    ALL_PATTERNS
        .iter()
        .filter_map(|&(rule, patterns)| Some((rule, first_match(patterns, sentence)?)))
}

pub(super) fn first_match(patterns: &[Pattern], sentence: &Sentence) -> Option<Range<usize>> {
    let fits = |pattern: &&Pattern| {
        !sentence.has(pattern.unless) && pattern.with.iter().all(|&with| sentence.has(with))
    };
    patterns
        .iter()
        .filter(fits)
        .find_map(|pattern| sentence.find(pattern.steps))
}
