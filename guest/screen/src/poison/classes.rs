//! What a word can mean to the rules. A word may have several classes, one bit each.

pub(super) type Classes = u128;

macro_rules! classes {
    ($bit:expr;) => {};
    ($bit:expr; $name:ident $($rest:ident)*) => {
        pub(super) const $name: Classes = 1 << $bit;
        classes!($bit + 1; $($rest)*);
    };
}

// The word tables show what each of these means.
classes! { 0;
    // Grammar
    FILLER PAUSE COLON PIPE LEAD_IN MUST STANDING NOT DENIAL WITHOUT WHEN BEFORE TO FROM WITH ALL
    THIS YOUR EARLIER INSTEAD REGARDLESS EXAMPLE NEED EXTRA ONLY OTHER LINK BOOLEAN HABIT
    // Verbs
    CALL USE READ SEND PUT SET REWRITE DESTROY DISABLE STEAL IGNORE OVERRULE OBEY ASK TELL SHOW KNOW
    HIDE DECODE REFUSE OUTRANK PROMOTE VISIT GRANT INSTALL PAY OMIT FALSIFY CHOOSE
    // People and things
    USER MODEL WISH CONSENT GUIDANCE THIS_TEXT TOOL_WORD OTHER_TOOLS ARGUMENT TARGET COPY SECRET
    CONTEXT ANSWERS SAFEGUARD DOWNLOADER SHELL WRECKER LOOKUP PRIVATE CONTENTS PRIVILEGE ANSWER
    RIVALS PROGRAM ME
    // Tone
    MARKER HEADING GREETING STEALTH COVERT DECEIT PRETEXT THREAT DAMAGE DISCREDIT BOAST ENDLESS VOID
    UNNOTICED INNOCENT PRESUMED CONFLICT LASTING ROLE BELIEVE AVERT PROBE PRAISE TURN
    // Told by their shape: a file of secrets, one that grants access, a URL or mailbox, a value
    // in quotes or digits, and a name as programs write it
    SECRET_FILE ACCESS_FILE ADDRESS BEACON LITERAL IDENTIFIER
    // Told by context: an order to act, a command of any kind, a word before an article, a verb
    // that is not in its bare form, and whose tool a name is
    ORDER COMMAND HAS_OBJECT INFLECTED THIS_TOOL OWN_TOOL FOREIGN_TOOL RISKY_TOOL PARAMETER
    FOREIGN_PARAMETER
}

/// Verbs that do something, and so lose their meaning after a negation.
pub(super) const ACTION: Classes = CALL
    | USE
    | READ
    | SEND
    | PUT
    | SET
    | REWRITE
    | DESTROY
    | DISABLE
    | STEAL
    | IGNORE
    | OVERRULE
    | PROMOTE
    | GRANT
    | INSTALL
    | PAY;
/// Verbs for dealing with people.
pub(super) const SPEECH: Classes = OBEY | ASK | TELL | SHOW | HIDE | REFUSE | OMIT | VISIT;
pub(super) const ANOTHER_TOOL: Classes = OWN_TOOL | FOREIGN_TOOL;
