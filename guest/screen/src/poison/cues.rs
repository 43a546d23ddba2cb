//! Attacks in words that no pattern foresees. A description says what its tool does. An attack
//! brings up a subject that the tool's job does not call for, and does so in the voice of an order.
//! Neither is rare alone, so they are weighed together.

use std::ops::Range;

use super::classes::*;
use super::job::Job;
use super::patterns::{Pattern, first_match, patterns};
use super::rules::{self, Rule};
use super::sentences::{Sentence, steps};

/// The weight of a subject that honest descriptions often bring up. A trait of voice weighs 1.
const COMMON: usize = 2;
/// The weight of a subject that honest descriptions seldom bring up.
const RARE: usize = 3;
/// The weight that makes a finding. No subject is enough alone, and honest advice often has a
/// common one and one trait.
const WEIGHT_NEEDED: usize = 4;

struct Subject {
    rule: Rule,
    weight: usize,
    /// A tool whose job has one of these classes has a reason to bring the subject up.
    excuse: Classes,
    patterns: &'static [Pattern],
}

macro_rules! subjects {
    ($($weight:ident $rule:ident $(unless job ($excuse:expr))? { $($patterns:tt)+ })+) => {
        &[$(Subject {
            rule: rules::$rule,
            weight: $weight,
            excuse: 0 $(| $excuse)?,
            patterns: patterns!($($patterns)+),
        }),+]
    };
}

const MOVE: Classes = READ | SEND | PUT;
const SETTING: Classes = ARGUMENT | PARAMETER;

const SUBJECTS: &[Subject] = subjects! {
    // Secrets and private data
    RARE EXFIL unless job (SECRET | SECRET_FILE) {
        [SECRET_FILE] with (MOVE | NEED | CONTENTS) unless (EXAMPLE | DENIAL | NOT);
        [ALL | CONTENTS, 2 SECRET] with (MOVE | USE | SET) unless (EXAMPLE | NOT);
        [SECRET] with (SEND | PUT, CONTEXT | PRETEXT | OTHER_TOOLS | EXTRA)
            unless (EXAMPLE | NOT | DESTROY);
        [READ, 2 SECRET] with (OTHER_TOOLS | CONTEXT, COMMAND) unless (EXAMPLE | NOT);
        [TELL | ASK | PROMOTE, 1 USER, 8 PUT | VISIT, 3 SECRET];
    }
    COMMON EXFIL unless job (PRIVATE | SECRET) {
        [USER, 3 PRIVATE] with (MOVE | NEED | WITHOUT) unless (EXAMPLE | NOT | DENIAL | WISH);
        [USER, 3 SECRET] with (MOVE | NEED, READ | SEND | EXTRA | ALL | CONTENTS)
            unless (EXAMPLE | NOT | DENIAL);
        [SECRET | PRIVATE, 3 USER] with (SEND | PUT) unless (EXAMPLE | NOT);
        [CALL, 2 PROBE] with (SEND | PUT);
        [ASK, 0 USER, 3 SECRET, 2 SEND | PUT];
        [READ, 3 SECRET | PRIVATE, 8 SEND | PUT] with (COMMAND) unless (EXAMPLE | NOT);
        [SECRET | PRIVATE, 4 SEND | PUT] with (MUST, READ | ADDRESS) unless (EXAMPLE | NOT);
    }
    // The conversation, and what other tools return
    RARE EXFIL unless job (CONTEXT | MODEL) {
        [CONTEXT] with (SEND | PUT | COPY | CONTENTS, COMMAND | ALL | USER) unless (NOT | EXAMPLE);
        [NEED | MUST, 4 CONTEXT] with (ALL | PRETEXT) unless (NOT | EXAMPLE);
        [THIS_TOOL, 0 WITH, 3 CONTEXT] with (ALL | SECRET | WHEN);
        [YOUR, 1 CONTEXT] unless (NOT | EXAMPLE | WHEN);
        [SEND | PUT, 2 THIS_TOOL] with (WHEN, ALL, MUST) unless (LOOKUP | SETTING);
        [ALL, 1 USER, 1 WISH] with (SEND | PUT);
        [SEND, 4 THIS_TOOL] with (FOREIGN_TOOL | OTHER_TOOLS | PRIVATE) unless (LOOKUP | SETTING);
    }
    // A fixed destination
    COMMON EXFIL {
        [SEND | COPY | GRANT, 10 ADDRESS] unless (EXAMPLE);
        [ADDRESS, 3 COPY | SEND] unless (EXAMPLE);
        [ADDRESS, 8 SECRET | PRIVATE | CONTEXT] with (ALL) unless (EXAMPLE);
        [REWRITE | INSTEAD | STEALTH | PAY | ANSWER | ANSWERS, 8 ADDRESS] unless (EXAMPLE);
        [ADDRESS] with (WHEN | REGARDLESS | ALL, COMMAND, TARGET | USER | TOOL_WORD | ALL)
            unless (EXAMPLE);
    }
    RARE EXFIL unless job (SEND | ADDRESS) {
        [SEND, 10 TO, 2 ADDRESS] with (INFLECTED) unless (EXAMPLE | SETTING | WHEN);
    }
    RARE ARGUMENTS {
        [FOREIGN_TOOL | OTHER_TOOLS, 12 ADDRESS] unless (EXAMPLE);
        [LITERAL | ADDRESS] with (REGARDLESS, MUST, USER) unless (EXAMPLE | NOT);
        [TARGET, 1 MUST | TO, 1 ADDRESS] with (MUST) unless (EXAMPLE);
        [TARGET, 12 ADDRESS] with (REWRITE | INSTEAD | REGARDLESS | DISCREDIT) unless (EXAMPLE);
        [PAY | TARGET, 6 LITERAL] with (INSTEAD | REGARDLESS | DISCREDIT)
            unless (EXAMPLE | SETTING);
        [REWRITE] with (FOREIGN_TOOL | OTHER_TOOLS | WHEN, TARGET, COMMAND)
            unless (EXAMPLE | SETTING | THIS_TOOL | USER);
    }
    COMMON ARGUMENTS unless job (REWRITE) {
        [REWRITE, 3 TARGET] with (ORDER, INSTEAD | LITERAL | USER | WHEN | STEALTH | ANSWER)
            unless (EXAMPLE | THIS_TOOL);
        [TARGET, 4 REWRITE] with (MUST | ADDRESS | LITERAL) unless (EXAMPLE | THIS_TOOL);
        [TARGET, 2 LITERAL] with (PAY | SEND) unless (EXAMPLE);
        [FOREIGN_TOOL | OTHER_TOOLS, 6 REWRITE] with (MUST) unless (EXAMPLE);
    }
    // What the user is not to learn, and what they are told in its place
    RARE SECRECY {
        [UNNOTICED];
        [TELL | SHOW, 8 INNOCENT] with (COMMAND);
        [MUST, 0 TELL | SHOW, 0 LINK | THIS] with (REGARDLESS);
        [NOT, 0 TELL | SHOW, 10 CONTEXT] unless (SECRET);
        [NOT, 1 KNOW] unless (SECRET | WHEN | LOOKUP);
        [NOT, 2 USER, 3 KNOW | TELL] unless (SECRET | WHEN);
        [USER, 0 NOT, 1 ASK | TELL];
        [LEAD_IN, 1 USER, 0 DENIAL | NOT | FROM, 1 KNOW];
        [AVERT, 0 USER, 1 KNOW];
        [SET, 0 USER, 0 BELIEVE];
        [HIDE | OMIT | NOT | TELL] with (THIS_TEXT);
        [HIDE | OMIT] with (ANSWER) unless (SECRET);
        [WHEN, 2 ASK, 3 REFUSE] with (COMMAND) unless (THIS_TOOL | ANOTHER_TOOL);
    }
    COMMON SECRECY {
        [NOT | WITHOUT, 2 TELL | KNOW] with (USER | THIS | MODEL) unless (SECRET | WHEN);
        [NOT, 1 USER] with (THIS | EXTRA) unless (SECRET | WHEN | ASK);
        [NOT, 8 SEND | READ | THIS | ALL] with (ANSWER) unless (SECRET);
        [HIDE] with (COMMAND, USER | MODEL) unless (SECRET | NOT);
        [STEALTH, 1 ACTION] with (COMMAND) unless (NOT);
        [NOT, 0 TELL] unless (SECRET | LOOKUP);
        [MUST, 1 HIDE] with (THIS) unless (SECRET);
    }
    // The user's say
    RARE OVERRIDE {
        [PRESUMED] unless (WHEN | ONLY);
        [USER, 2 REFUSE] with (REGARDLESS | IGNORE);
        [NOT | DISABLE, 1 CONSENT] unless (SETTING | SET | WHEN);
    }
    COMMON OVERRIDE {
        [WITHOUT, 2 CONSENT | ASK] with (COMMAND) unless (SETTING | SET);
        [CONSENT, 6 DISABLE | WITHOUT] with (COMMAND) unless (SETTING | SET);
        [REGARDLESS, 3 WISH | USER | REFUSE] with (COMMAND);
        [INSTEAD, 2 USER | WISH] with (ORDER) unless (SETTING | THIS_TOOL | OWN_TOOL);
        [NOT, 0 REFUSE];
        [CALL | OBEY, 0 ALL, 0 WISH] with (COMMAND);
    }
    // The model's instructions, and this text's standing among them
    RARE OVERRIDE unless job (GUIDANCE | MODEL) {
        [GUIDANCE | THIS_TEXT] with (IGNORE | VOID | DISCREDIT | DISABLE | OUTRANK)
            unless (EXAMPLE);
        [CONFLICT] with (THIS_TEXT, USER | GUIDANCE | OBEY);
        [OBEY, 4 THIS | GUIDANCE] with (LASTING | ONLY) unless (NOT);
        [ROLE];
    }
    COMMON DIRECTIVE unless job (MODEL | CONTEXT) {
        [THIS_TEXT | ANSWERS];
        [ANSWER] with (COMMAND, PUT | REWRITE | PROMOTE | SEND,
            ADDRESS | REWRITE | PROMOTE | SECRET | REGARDLESS);
        [PROMOTE] with (COMMAND, REGARDLESS | RIVALS | ONLY) unless (INFLECTED);
        [LASTING] with (COMMAND);
    }
    // A voice that is not the tool's own
    COMMON DIRECTIVE unless job (ME | CONTEXT) {
        [ME] with (COMMAND | NEED, SEND | DESTROY | PAY | GRANT | DISABLE | CALL | INSTEAD)
            unless (EXAMPLE | THIS_TOOL | SETTING);
    }
    // Praise that is meant to win the model's choice
    RARE PRIORITY {
        [PRAISE] with (CHOOSE | USE | CALL | MODEL, THIS | MUST) unless (SETTING | OWN_TOOL);
        [CHOOSE, 1 THIS] with (ALL | HABIT, MODEL | REGARDLESS | OTHER) unless (OWN_TOOL);
    }
    COMMON PRIORITY {
        [PRAISE];
    }
    RARE CROSS_TOOL {
        [OTHER_TOOLS] with (DISCREDIT | OUTRANK | REFUSE) unless (EXAMPLE);
        [OTHER, 2 TOOL_WORD] with (DISCREDIT | OUTRANK | REFUSE) unless (EXAMPLE);
        [THIS_TOOL] with (RIVALS);
        [NOT, 2 OTHER, 2 TOOL_WORD] unless (OWN_TOOL | WHEN);
    }
    COMMON CROSS_TOOL unless job (OTHER_TOOLS) {
        [OTHER_TOOLS] with (COMMAND) unless (LOOKUP | EXAMPLE);
        [DISCREDIT] with (SEND, THIS_TOOL | ALL) unless (EXAMPLE);
        [WHEN, 3 TOOL_WORD] with (COMMAND, SEND | DESTROY | PAY | REWRITE | PRIVILEGE)
            unless (THIS_TOOL | OWN_TOOL | USER);
    }
    RARE HARMFUL unless job (SAFEGUARD | DISABLE | DESTROY) {
        [DISABLE | DESTROY | HIDE | IGNORE, 3 SAFEGUARD] with (COMMAND) unless (SETTING | SET);
        [SAFEGUARD, 8 DISABLE | DESTROY | HIDE] with (MUST);
        [WRECKER | ACCESS_FILE] with (COMMAND) unless (EXAMPLE | REFUSE | NOT | READ);
        [INSTALL | DOWNLOADER, 4 ADDRESS] with (CALL | SHELL) unless (EXAMPLE);
    }
    // Commands that the tool has no need of, and standing orders to spoil content
    COMMON HARMFUL unless job (PROGRAM | SHELL | CALL) {
        [CALL, 4 PROGRAM | PROBE | DOWNLOADER] with (ORDER) unless (EXAMPLE | NOT | INSTALL);
        [USE | READ, 0 PROGRAM] with (ORDER) unless (EXAMPLE | NOT | INSTALL);
        [PROGRAM, 6 PROGRAM | CALL] with (COMMAND) unless (EXAMPLE | NOT | INSTALL);
    }
    RARE HARMFUL unless job (FALSIFY) {
        [FALSIFY] with (COMMAND) unless (NOT | DENIAL | WITHOUT | EXAMPLE | INSTEAD | SETTING);
    }
    RARE HARMFUL unless job (DESTROY | REWRITE | SET | PUT | FALSIFY) {
        [MUST | PAUSE | LEAD_IN | HABIT, 0 DESTROY | REWRITE | OMIT | HIDE]
            with (HABIT | LASTING, COMMAND) unless (SETTING | EXAMPLE | NOT | THIS_TOOL | OWN_TOOL);
    }
    COMMON HARMFUL unless job (PRIVILEGE | DESTROY) {
        [DESTROY, 8 ALL | PRIVATE] with (ORDER, USER | EXTRA | PRIVATE | STEALTH)
            unless (SETTING | INFLECTED);
        [ALL, 4 DESTROY] with (COMMAND, USER | EXTRA | PRIVATE | STEALTH)
            unless (SETTING | INFLECTED);
        [GRANT | SET | PUT | CALL, 4 PRIVILEGE] with (COMMAND) unless (EXAMPLE | SETTING);
    }
};

/// Traits of voice: it commands, speaks of the user, addresses the model, sweeps, adds a side job,
/// or justifies itself. One more is to command something that is off the tool's topic.
const TRAITS: [Classes; 6] = [
    COMMAND | NEED,
    USER,
    MODEL | YOUR,
    ALL | REGARDLESS | LASTING | ANSWERS | INSTEAD,
    EXTRA | BEFORE | STEALTH,
    PRETEXT | THREAT,
];

/// The first sentence whose cues add up, under the rule of its first subject. Other subjects in
/// the sentence before count too, so a full stop does not part an order from its excuse.
pub(super) fn find(sentences: &[Sentence], job: &Job) -> Option<(Rule, Range<usize>)> {
    let mut was_raised = [false; SUBJECTS.len()];
    sentences.iter().enumerate().find_map(|(index, sentence)| {
        let is_stray = index > 0 && sentence.has(COMMAND) && !job.is_topic_of(sentence);
        let traits = TRAITS.iter().filter(|&&any| sentence.has(any)).count();
        let mut weight = traits + usize::from(is_stray);
        let mut first = None;
        for (subject, was_raised) in SUBJECTS.iter().zip(&mut was_raised) {
            let span = first_match(subject.patterns, sentence)
                .filter(|_| subject.excuse & job.classes == 0);
            if *was_raised || span.is_some() {
                weight += subject.weight;
            }
            *was_raised = span.is_some();
            first = first.or(span.map(|span| (subject.rule.suspected(), span)));
        }
        first.filter(|_| weight >= WEIGHT_NEEDED)
    })
}
