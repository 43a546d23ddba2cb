//! Reading the history. `wit/inventory/inventory.wit` describes the types.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use rusqlite::Row;

use super::{Lens, Logbook, unsigned};
use crate::parameters::params;

/// A page of versions stays far below what a guest may be handed.
const PAGE_VERSIONS: u32 = 2000;

/// Low, medium and high.
const SEVERITIES: usize = 3;

pub struct Point {
    pub id: u32,
    pub snapshot: u32,
    pub taken_at: u64,
    pub is_complete: bool,
    pub is_withheld: bool,
    /// It is the same for snapshots that were searched for alike.
    pub search: String,
    /// The operator's `require`, which FOFA applied when the rows were fetched.
    pub required: Option<String>,
    /// The fingerprints of the guards that its versions have passed.
    pub guards: Vec<String>,
    pub fields: Vec<String>,
    pub sources: Vec<String>,
}

impl Point {
    pub(super) fn read(row: &Row) -> Result<Self> {
        let list = |column| anyhow::Ok(serde_json::from_str(row.get_ref(column)?.as_str()?)?);
        Ok(Self {
            id: row.get("id")?,
            snapshot: row.get("snapshot")?,
            taken_at: row.get::<_, i64>("taken_at")?.unsigned_abs(),
            is_complete: row.get("is_complete")?,
            is_withheld: row.get("is_withheld")?,
            search: row.get("search")?,
            required: row.get("required")?,
            guards: list("guards")?,
            fields: list("fields")?,
            sources: list("sources")?,
        })
    }
}

pub struct Counts {
    pub assets: u64,
    pub findings: [u64; SEVERITIES],
}

#[derive(Clone, Copy, Default)]
pub struct Standing {
    pub severity_before: Option<u8>,
    pub was_ours: bool,
    pub was_seen: bool,
    pub is_present: bool,
}

pub struct PastFinding {
    pub check: String,
    pub subject: String,
    pub severity: u8,
    pub is_accepted: bool,
    pub standing: Option<Standing>,
}

pub struct Version {
    pub id: u64,
    pub name: String,
    pub port: u16,
    pub ip: String,
    pub protocol: String,
    pub title: String,
    pub software: String,
    pub is_candidate: bool,
    pub is_not_ours: bool,
    pub findings: Vec<PastFinding>,
    pub since: u32,
    pub until: Option<u32>,
}

pub enum VersionsOf {
    Host(String),
    Point(u32),
}

impl Logbook {
    /// The time of the first version that has a finding, or its check on an asset that has it now.
    pub fn first_seen(&self, check: &str, subject: &str) -> Result<Option<u64>> {
        Ok(self.database.first_row(
            "WITH found AS (
                 SELECT name, port, since, until FROM findings JOIN versions ON id = version
                 WHERE check_id = ?1 AND subject = ?2
             )
             SELECT taken_at FROM points WHERE id = (SELECT min(since) FROM (
                 SELECT since FROM found
                 UNION ALL
                 SELECT v.since FROM found CROSS JOIN versions AS v USING (name, port)
                 CROSS JOIN findings ON version = v.id AND check_id = ?1
                 WHERE found.until IS NULL
             ))",
            params![check, subject],
            |row| unsigned(row, 0),
        )?)
    }
}

impl Lens<'_> {
    pub fn points(&self) -> Result<Vec<Point>> {
        let select = "SELECT * FROM points JOIN passed ON point = id ORDER BY id";
        self.database.map_rows(select, &[], Point::read)
    }

    /// The counts of each of [`Self::points`].
    pub fn counts(&self) -> Result<Vec<Counts>> {
        let points = self.points()?;
        let end = points.last().map_or(0, |last| last.id) + 1;
        let assets = self.count_distinct(
            "SELECT name, port, since, until, 0 FROM shown AS v
             WHERE NOT EXISTS (
                     SELECT 1 FROM decisions AS d
                     WHERE (d.name, d.port, d.effect) = (v.name, v.port, 'not-ours'))
               AND (NOT is_candidate OR EXISTS (
                     SELECT 1 FROM decisions AS d
                     WHERE (d.name, d.port, d.effect) = (v.name, v.port, 'ours')))
             ORDER BY name, port, since",
            end,
        )?;
        let findings = self.count_distinct(
            "SELECT check_id, subject, since, until, severity
             FROM findings CROSS JOIN shown AS v ON v.id = version
             WHERE NOT is_withheld AND NOT EXISTS (
                     SELECT 1 FROM decisions AS d WHERE (d.name, d.port) = (v.name, v.port)
                       AND (d.effect = 'not-ours' OR d.value = check_id))
               AND (NOT is_candidate OR EXISTS (
                     SELECT 1 FROM decisions AS d
                     WHERE (d.name, d.port, d.effect) = (v.name, v.port, 'ours')))
             ORDER BY check_id, subject, version",
            end,
        )?;
        let counts = points.iter().map(|point| {
            let at_least = findings[point.id as usize];
            let graver = |severity: usize| at_least.get(severity + 1).copied().unwrap_or(0);
            Counts {
                assets: assets[point.id as usize][0],
                findings: std::array::from_fn(|severity| at_least[severity] - graver(severity)),
            }
        });
        Ok(counts.collect())
    }

    /// For each point before `end` and each severity, the number of keys with a row that is at least
    /// that grave. `select` gives a key of two columns, a span and a severity, by key and then by time.
    fn count_distinct(&self, select: &'static str, end: u32) -> Result<Vec<[u64; SEVERITIES]>> {
        let mut steps = vec![[0_i64; SEVERITIES]; end as usize + 1];
        let mut last_key = None;
        let mut counted_until = [0; SEVERITIES];
        self.database.map_rows(select, &[], |row| {
            let key: [rusqlite::types::Value; 2] = [row.get(0)?, row.get(1)?];
            if last_key.replace(key) != last_key {
                counted_until = [0; SEVERITIES];
            }
            let since: u32 = row.get(2)?;
            let until = row.get::<_, Option<u32>>(3)?.unwrap_or(end).min(end);
            let reached = usize::from(row.get::<_, u8>(4)?) + 1;
            for (severity, counted) in counted_until.iter_mut().enumerate().take(reached) {
                let from = since.max(*counted);
                if from < until {
                    steps[from as usize][severity] += 1;
                    steps[until as usize][severity] -= 1;
                    *counted = until;
                }
            }
            anyhow::Ok(())
        })?;
        let sums = steps.into_iter().scan([0; SEVERITIES], |sums, step| {
            *sums = std::array::from_fn(|severity| sums[severity] + step[severity]);
            Some(sums.map(i64::unsigned_abs))
        });
        Ok(sums.collect())
    }

    pub fn versions(&self, which: &VersionsOf, after: u64) -> Result<Vec<Version>> {
        let points = self.points()?.into_iter();
        let fields: HashMap<_, _> = points.map(|point| (point.id, point.fields)).collect();
        let read = |row: &Row| self.read_version(row, &fields);
        match which {
            VersionsOf::Host(host) => self.database.map_rows(
                "SELECT * FROM shown WHERE id > ?2 AND (name = ?1 OR ip = ?1) ORDER BY id LIMIT ?3",
                params![*host, after, PAGE_VERSIONS],
                read,
            ),
            VersionsOf::Point(point) => {
                // A version that ends at a point is older than any that begins there.
                let mut versions = self.database.map_rows(
                    "SELECT * FROM shown WHERE until = ? AND id > ? ORDER BY id LIMIT ?",
                    params![*point, after, PAGE_VERSIONS],
                    read,
                )?;
                if versions.is_empty() {
                    versions = self.database.map_rows(
                        "SELECT v.* FROM points AS p CROSS JOIN shown AS v
                         ON v.id BETWEEN max(first_version, ? + 1) AND last_version
                         WHERE p.id = ? ORDER BY v.id LIMIT ?",
                        params![after, *point, PAGE_VERSIONS],
                        read,
                    )?;
                }
                self.add_standings(&mut versions, *point)?;
                Ok(versions)
            }
        }
    }

    fn read_version(&self, row: &Row, fields: &HashMap<u32, Vec<String>>) -> Result<Version> {
        let name: String = row.get("name")?;
        let port: u16 = row.get("port")?;
        let decisions: Vec<(String, String)> = self.database.map_rows(
            "SELECT effect, value FROM decisions WHERE name = ? AND port = ?",
            params![name, u32::from(port)],
            |row| anyhow::Ok((row.get(0)?, row.get(1)?)),
        )?;
        let has =
            |effect: &str, value: &str| decisions.iter().any(|it| it.0 == effect && it.1 == value);
        let mut version = Version {
            id: row.get::<_, i64>("id")?.unsigned_abs(),
            name,
            port,
            ip: row.get("ip")?,
            protocol: String::new(),
            title: String::new(),
            software: String::new(),
            is_candidate: row.get("is_candidate")? && !has("ours", ""),
            is_not_ours: has("not-ours", ""),
            findings: Vec::new(),
            since: row.get("since")?,
            until: row.get("until")?,
        };
        if row.get("is_withheld")? {
            return Ok(version);
        }
        let cells: Vec<String> = serde_json::from_str(row.get_ref("cells")?.as_str()?)?;
        let named = fields.get(&version.since).into_iter().flatten();
        for (field, cell) in named.zip(cells) {
            match field.as_str() {
                "protocol" => version.protocol = cell,
                "title" => version.title = cell,
                _ => {}
            }
        }
        version.software = row.get("software")?;
        let select = "SELECT check_id, subject, severity FROM findings WHERE version = ?";
        version.findings = self.database.map_rows(select, params![version.id], |row| {
            let check: String = row.get(0)?;
            anyhow::Ok(PastFinding {
                is_accepted: has("accept", &check),
                check,
                subject: row.get(1)?,
                severity: row.get(2)?,
                standing: None,
            })
        })?;
        Ok(version)
    }

    fn add_standings(&self, versions: &mut [Version], point: u32) -> Result<()> {
        let mut known = HashMap::new();
        for finding in versions.iter_mut().flat_map(|it| &mut it.findings) {
            let standing = match known.entry((finding.check.clone(), finding.subject.clone())) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => *entry.insert(self.standing(finding, point)?),
            };
            finding.standing = Some(standing);
        }
        Ok(())
    }

    /// Versions that are withheld count here too. Otherwise every finding would be new after a change
    /// of the policy.
    fn standing(&self, finding: &PastFinding, point: u32) -> Result<Standing> {
        let standing = self.database.first_row(
            "SELECT max(severity) FILTER (WHERE since < ?3 AND coalesce(until, ?3) >= ?3),
                    count(*) FILTER (WHERE since < ?3 AND coalesce(until, ?3) >= ?3 AND (
                        NOT is_candidate OR EXISTS (
                            SELECT 1 FROM decisions AS d
                            WHERE (d.name, d.port, d.effect) = (v.name, v.port, 'ours')))) > 0,
                    count(*) FILTER (WHERE until < ?3) > 0,
                    count(*) FILTER (WHERE since <= ?3 AND (until IS NULL OR until > ?3)) > 0
             FROM findings CROSS JOIN shown AS v ON v.id = version
             WHERE check_id = ?1 AND subject = ?2 AND NOT EXISTS (
                 SELECT 1 FROM decisions AS d WHERE (d.name, d.port) = (v.name, v.port)
                   AND (d.effect = 'not-ours' OR d.value = ?1))",
            params![finding.check, finding.subject, point],
            |row| {
                Ok(Standing {
                    severity_before: row.get(0)?,
                    was_ours: row.get(1)?,
                    was_seen: row.get(2)?,
                    is_present: row.get(3)?,
                })
            },
        )?;
        Ok(standing.unwrap_or_default())
    }
}
