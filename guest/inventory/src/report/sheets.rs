//! A workbook's sheets, in the order of the page's sections.

use super::{Facts, coverage};
use crate::checks::Severity;
use crate::classify::{self, TAGS};
use crate::findings::fix_list;
use crate::wit::document::{Grid, ItemSheet, Sheet};
use crate::wit::{Result, Window};

/// With their reasons, this many rows stay well within what a guest may hand over.
const MAX_FIXES: u32 = 2000;

/// A sheet holds a little over this many rows.
const MAX_SHEET_ROWS: u64 = 1_000_000;

/// What the sheet of findings by asset says of each asset.
const ASSET_FIELDS: [&str; 8] = [
    "host",
    "ip",
    "port",
    "protocol",
    "title",
    "software",
    "ownership",
    "last_seen",
];

impl Facts<'_> {
    pub fn sheets(&self, warnings: &mut Vec<String>) -> Result<Vec<Sheet>> {
        let language = self.language;
        let sheet = |english, chinese, grid| Sheet::Grid((language.pick(english, chinese), grid));
        // A workbook has no summary, so its coverage says what that would.
        let mut coverage = coverage::grid(self);
        let (_, verdict) = self.verdict();
        let notes = [verdict, coverage::comparison(self)]
            .into_iter()
            .chain(coverage::gaps(self))
            .chain(self.set_aside());
        coverage
            .rows
            .extend(notes.map(|note| vec![language.pick("Note", "注意"), note]));
        let mut sheets = vec![
            sheet("Fix first", "优先处理", self.fix_grid()?),
            sheet("Findings", "风险发现", self.check_grid()),
            Sheet::Items(self.findings_by_asset(warnings)),
            sheet("Changes", "变化", self.change_grid(usize::MAX)),
            sheet("Coverage", "覆盖范围", coverage),
        ];
        let marks = self.hiding_marks();
        sheets.extend(
            (!marks.is_empty()).then(|| sheet("Set aside", "已标记", self.mark_grid(&marks))),
        );
        Ok(sheets)
    }

    pub fn header(&self, english: &str, chinese: &str) -> Vec<String> {
        let names = self.language.pick(english, chinese);
        names.split(',').map(String::from).collect()
    }

    fn fix_grid(&self) -> Result<Grid> {
        let language = self.language;
        let fixes = fix_list::list(self.snapshot, self.within, None, Window::first(MAX_FIXES))?;
        let rows = fixes.into_iter().map(|fix| {
            vec![
                language.severity(fix.rank.severity),
                language.title(fix.check),
                fix.asset.clone(),
                fix.addresses.join(", "),
                fix.names.join(", "),
                fix.software.clone(),
                language.of(fix.reason.clone()),
                language.advice(fix.check),
                language.term(fix.ownership),
                fix.last_seen.clone(),
                fix.id(),
                fix.first_seen.clone().unwrap_or_default(),
                fix.owner.clone(),
            ]
        });
        Ok(Grid {
            header: self.header(
                "Severity,Finding,Asset,Addresses,Other names,Software,Reason,Advice,Ownership,Last seen,Id,First seen,Owner",
                "等级,发现,资产,地址,其他域名,软件,依据,建议,归属,最近发现,编号,首次发现,负责人",
            ),
            rows: rows.collect(),
        })
    }

    fn check_grid(&self) -> Grid {
        let language = self.language;
        let rows = self.audit.findings.iter().map(|finding| {
            let check = finding.check;
            let examples = Vec::from_iter(finding.examples.iter().map(ToString::to_string));
            let notes = Vec::from_iter(finding.notes().into_iter().map(|note| language.of(note)));
            let difference = self.compared.as_ref().and_then(|it| it.of_check(check));
            vec![
                language.severity(finding.severity),
                language.title(check),
                finding.count().to_string(),
                finding.candidates().to_string(),
                examples.join(", "),
                language.advice(check),
                check.condition(self.snapshot.now),
                notes.join(" "),
                difference.map_or_else(String::new, |it| it.net.to_string()),
            ]
        });
        Grid {
            header: self.header(
                "Severity,Finding,Findings,Candidates,Examples,Advice,Where,Note,Difference",
                "等级,发现,数量,待确认,示例,建议,条件,备注,较上次",
            ),
            rows: rows.collect(),
        }
    }

    /// The gravest findings are listed, as far as a sheet holds them.
    fn findings_by_asset(&self, warnings: &mut Vec<String>) -> ItemSheet {
        let language = self.language;
        let assets_by_tag = self.snapshot.counts_by(TAGS, self.within, u32::MAX);
        let mut items = Vec::new();
        let mut rows = 0;
        for severity in Severity::ALL {
            let tagged = Vec::from_iter(self.audit.findings.iter().map(|finding| {
                let check = finding.check;
                let cells = vec![
                    language.severity(severity),
                    language.title(check),
                    check.id.clone(),
                    language.advice(check),
                ];
                (classify::finding_tag(check, severity), cells)
            }));
            let is_listed = |(tag, _): &&(String, u64)| tagged.iter().any(|(own, _)| own == tag);
            rows += assets_by_tag
                .iter()
                .filter(is_listed)
                .map(|(_, count)| count)
                .sum::<u64>();
            if rows > MAX_SHEET_ROWS {
                warnings.push(format!(
                    "The sheet of findings by asset has no room for those that are {} or less.",
                    severity.name()
                ));
                break;
            }
            items.extend(tagged);
        }
        let fields = Vec::from_iter(
            ASSET_FIELDS
                .into_iter()
                .filter(|field| self.snapshot.offers(field)),
        );
        let mut header = self.header("Severity,Finding,Check,Advice", "等级,发现,检查项,建议");
        header.extend(fields.iter().map(|field| language.term(field)));
        let selected = [TAGS].into_iter().chain(fields).map(String::from).collect();
        ItemSheet {
            name: language.pick("By asset", "各资产的风险"),
            header,
            assets: self.snapshot.select(self.within.to_vec(), selected),
            items,
        }
    }
}
