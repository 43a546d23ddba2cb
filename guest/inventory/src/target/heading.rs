//! What a column's heading says about its cells.

/// Each of these words says that a column holds targets.
const TARGET_WORDS: &[&str] = &[
    "addr",
    "address",
    "block",
    "cidr",
    "domain",
    "endpoint",
    "fqdn",
    "host",
    "ip",
    "netblock",
    "network",
    "range",
    "scope",
    "subdomain",
    "subnet",
    "target",
    "uri",
    "url",
    "website",
    "域名",
    "目标",
    "地址",
    "网段",
    "网址",
    "主机",
];

/// These may head a column of targets, or one of mere labels.
const VAGUE_WORDS: &[&str] = &[
    "asset",
    "dns",
    "link",
    "name",
    "server",
    "site",
    "资产",
    "网站",
    "名称",
    "服务器",
];

/// These may stand beside the others. Any further word makes another thing, as in `Gateway IP`.
const QUALIFIERS: &[&str] = &[
    "s",
    "es",
    "v4",
    "v6",
    "and",
    "or",
    "of",
    "in",
    "our",
    "company",
    "corporate",
    "organisation",
    "organization",
    "list",
    "public",
    "private",
    "external",
    "internal",
    "root",
    "main",
    "primary",
    "web",
    "公司",
    "企业",
    "单位",
    "公网",
    "外网",
    "内网",
    "互联网",
    "子",
    "根",
    "主",
    "名",
    "段",
    "范围",
    "列表",
    "清单",
];

const START_WORDS: &[&str] = &["start", "first", "from", "begin", "起始", "开始"];
const END_WORDS: &[&str] = &["end", "last", "to", "结束", "终止"];
const MASK_WORDS: &[&str] = &["mask", "prefix", "cidr", "subnet", "掩码", "前缀"];

/// A heading with one of these names who looks after an asset. The clearest come first.
const OWNER_WORDS: &[&str] = &[
    "owner",
    "ownedby",
    "负责人",
    "责任人",
    "所有者",
    "responsible",
    "team",
    "团队",
    "managedby",
    "supportgroup",
    "department",
    "部门",
];

/// A longer text is a sentence. The limit also bounds the search for its words.
const MAX_HEADING_BYTES: usize = 48;

/// From the least sign of targets to the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heading {
    Other,
    Vague,
    RangeEnd,
    RangeStart,
    Targets,
}

impl Heading {
    pub fn of(cell: &str) -> Self {
        let text = letters(cell);
        // `host.name` is a domain.
        if text.len() > MAX_HEADING_BYTES || cell.contains('.') {
            return Self::Other;
        }
        let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let is_made_with = |more| is_made_of(&text, &[TARGET_WORDS, VAGUE_WORDS, QUALIFIERS, more]);
        let is_plain = is_made_with(&[]);
        // The address of a name server is not that of the asset.
        let is_name_server = has(&["dnsserver", "nameserver", "dnsip", "dns服务器"]);
        if is_plain && has(TARGET_WORDS) && !is_name_server {
            Self::Targets
        } else if is_plain && has(VAGUE_WORDS) {
            Self::Vague
        } else if has(START_WORDS) && is_made_with(START_WORDS) {
            Self::RangeStart
        } else if has(END_WORDS) && is_made_with(END_WORDS) {
            Self::RangeEnd
        } else {
            Self::Other
        }
    }

    /// Whether a line with only this heading can stand above targets.
    pub fn is_of_targets(self) -> bool {
        matches!(self, Self::Targets | Self::Vague)
    }
}

/// Whether numbers under this heading are prefix lengths.
pub fn names_a_mask(cell: &str) -> bool {
    let text = letters(cell);
    MASK_WORDS.iter().any(|word| text.contains(word))
}

/// How clearly a heading names a column of owners, if it does. The least is the clearest.
pub fn rank_as_owner(cell: &str) -> Option<(usize, usize)> {
    let text = letters(cell).replace("ownership", "");
    let place = OWNER_WORDS.iter().position(|word| text.contains(word))?;
    Some((place, text.len()))
}

/// The letters and digits of `cell`, so that `IP address`, `ip_address` and `IPAddress` are alike.
fn letters(cell: &str) -> String {
    let letters = cell.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

fn is_made_of(text: &str, vocabulary: &[&[&str]]) -> bool {
    let words = vocabulary.iter().copied().flatten();
    let mut rests = words.filter_map(|word| text.strip_prefix(word));
    text.is_empty() || rests.any(|rest| is_made_of(rest, vocabulary))
}
