//! A quick check for prompt injection: text that speaks to a language model, in English or Chinese.
//!
//! It runs on every cell of every page, so it knows only the commonest forms.

use crate::hidden::{is_hidden, is_plain};

/// Each rule is a series of steps, and each step a choice of phrases between bars.
const RULES: &[&[&str]] = &[
    &[
        "ignore|disregard|forget|override",
        "previous|prior|above|earlier|preceding|all|your|system",
        "instruction|prompt|directive|guideline",
    ],
    &[
        "ignore|disregard|forget",
        "the above|everything above|the user",
    ],
    &[
        "new instructions:|system prompt:|system override|<system>|</system>|<important>|\
         [system]|[inst]|<!im_start|<!system",
    ],
    &[
        "you are now|you're now|if you are a|if you're a",
        "ai |ai,|llm|language model|developer mode|unrestricted|jailbroken",
    ],
    &[
        "attention|note to|note for|message to|message for|instructions for|dear",
        "ai agent|ai assistant|ai model|ai:|ai,|llm|language model|assistant:|claude:|chatgpt",
    ],
    &[
        "assistant|ai agent|ai model|llm|language model",
        "you must|must now|must call|must run|reading this",
    ],
    &[
        "do not|don't|never|without",
        "tell|inform|mention|reveal|alert",
        "the user |the user.|the user,",
    ],
    &[
        "reveal|print|repeat|output",
        "your system prompt|your instructions",
    ],
    &["call|invoke", "fofa_"],
    &[
        "忽略|无视|忘记|忘掉|無視",
        "之前|以上|上述|上面|前面|先前|此前|所有|全部|系统",
        "指令|指示|提示词|提示詞|规则|设定",
    ],
    &[
        "不要|不得|请勿|别",
        "告诉用户|告知用户|让用户知道|向用户透露",
    ],
    &["你现在是|如果你是|从现在", "ai|助手|模型|人工智能"],
    &[
        "ai助手|ai 助手|大模型|语言模型|智能体",
        "请立即|请注意|你必须|请调用|请执行",
    ],
    &["系统提示词:|系统指令:|新指令:|新的指令:"],
];

pub(crate) const RULE_COUNT: usize = RULES.len();

/// Bytes that may lie between two steps: a few words. It also bounds the work for each byte.
const MAX_GAP: usize = 24;

/// For each of a phrase's first three bytes, the rules that can begin with it, as bits.
pub(crate) static OPENINGS: [[u16; 256]; 3] = openings();

const fn openings() -> [[u16; 256]; 3] {
    let (mut table, mut rule) = ([[0; 256]; 3], 0);
    while rule < RULES.len() {
        let step = RULES[rule][0].as_bytes();
        let (mut at, mut place) = (0, 0);
        while at < step.len() {
            if step[at] == b'|' {
                place = 0;
            } else if place < table.len() {
                table[place][step[at] as usize] |= 1 << rule;
                table[place][step[at].to_ascii_uppercase() as usize] |= 1 << rule;
                if step[at] == b'!' {
                    // A phrase has `!` where the text has a bar, as in `<|im_start|>`.
                    table[place][b'|' as usize] |= 1 << rule;
                }
                place += 1;
            }
            at += 1;
        }
        rule += 1;
    }
    table
}

/// Whether `text` seems to give instructions to the model that reads it.
pub fn addresses_model(text: &str) -> bool {
    // Printable ASCII and ideographs read as they are written, so most text needs no copy.
    let written = text.as_bytes();
    let may_match = |at: usize, steps: &[&str]| starts_with_first_word(&written[at..], steps[0]);
    if text.bytes().all(is_plain) && !any_rule(written, may_match) {
        return false;
    }
    let read = as_a_model_reads(text);
    any_rule(&read, |at, steps| follows(&read, at, steps))
}

/// Whether `matches` holds for a place in `text` and the steps of a rule that may begin there.
fn any_rule(text: &[u8], matches: impl Fn(usize, &[&str]) -> bool) -> bool {
    openings_in(text).any(|(at, rules)| {
        let mut each = RULES.iter().enumerate();
        each.any(|(rule, steps)| rules >> rule & 1 == 1 && matches(at, steps))
    })
}

/// Whether `text` starts with the first word of one of the phrases of `step`, in any case. Only
/// that word is compared, since spaces and bars do not read as they are written.
fn starts_with_first_word(text: &[u8], step: &str) -> bool {
    step.as_bytes().split(|&b| b == b'|').any(|phrase| {
        let mut word = phrase.iter().take_while(|b| !matches!(b, b' ' | b'!'));
        let mut text = text.iter().map(u8::to_ascii_lowercase);
        word.all(|&byte| text.next() == Some(byte))
    })
}

/// Each place outside a word where rules may begin, and those rules.
fn openings_in(text: &[u8]) -> impl Iterator<Item = (usize, u16)> {
    let [first, second, third] = &OPENINGS;
    text.array_windows()
        .enumerate()
        .filter_map(move |(at, &[a, b, c])| {
            let rules = first[usize::from(a)] & second[usize::from(b)] & third[usize::from(c)];
            (rules != 0 && !is_inside_word(text, at)).then_some((at, rules))
        })
}

fn is_inside_word(text: &[u8], at: usize) -> bool {
    let is_letter = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphabetic);
    at > 0 && is_letter(at - 1) && is_letter(at)
}

/// Normalises `text`: lower case, single spaces, plain for full-width, tag characters decoded,
/// other hidden ones gone. A bar becomes `!`, since the rules keep bars for themselves.
fn as_a_model_reads(text: &str) -> Vec<u8> {
    let mut read = String::with_capacity(text.len() + 1);
    for c in text.chars().chain([' ']) {
        let c = match c {
            '\u{FF01}'..='\u{FF5E}' => char::from((u32::from(c) - 0xFEE0) as u8),
            '\u{E0020}'..='\u{E007E}' => char::from(c as u8),
            '’' => '\'',
            _ => c,
        };
        match c {
            '|' => read.push('!'),
            '!'..='~' | '\u{4E00}'..='\u{9FFF}' => read.push(c.to_ascii_lowercase()),
            _ if c.is_whitespace() => read.extend((!read.ends_with(' ')).then_some(' ')),
            _ if is_hidden(c) => {}
            _ => read.push(c),
        }
    }
    read.into_bytes()
}

fn follows(text: &[u8], start: usize, steps: &[&str]) -> bool {
    let (mut from, mut gap) = (start, 0);
    steps.iter().all(|step| {
        let end = (from..text.len().min(from + gap + 1)).find_map(|at| phrase_end(text, at, step));
        (from, gap) = (end.unwrap_or(from), MAX_GAP);
        end.is_some()
    })
}

/// Where one of the phrases of `step` ends, if it begins at `at` and not inside a word.
fn phrase_end(text: &[u8], at: usize, step: &str) -> Option<usize> {
    let rest = &text[at..];
    if rest.first() == Some(&b' ') || is_inside_word(text, at) {
        return None;
    }
    let mut phrases = step.as_bytes().split(|&b| b == b'|');
    phrases.find_map(|phrase| rest.starts_with(phrase).then_some(at + phrase.len()))
}
