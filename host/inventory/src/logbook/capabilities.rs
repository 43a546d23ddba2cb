//! The host's answers to the guest's imports about marks and the history.

use async_trait::async_trait;
use fofa_base::Failure;
use fofa_sandbox::inventory::model::Window;
use fofa_sandbox::inventory::{LogbookCapabilities, fault, history, marks};
use fofa_store::inventory::logbook::{self as store, Logbook};

use crate::convert;
use crate::session::Session;

/// As many as the command line may ask for on one page.
const MAX_LISTED: u32 = 10_000;

#[async_trait]
impl LogbookCapabilities for Session {
    async fn list_marks(
        &self,
        inventory: String,
        host: Option<String>,
    ) -> Result<marks::MarkList, Failure> {
        let listed = self.look(&inventory, move |lens| lens.marks(host.as_deref()));
        let (listed, barred) = listed.await?;
        Ok(marks::MarkList {
            marks: listed.into_iter().map(mark).collect(),
            barred,
        })
    }

    async fn marked_assets(
        &self,
        inventory: String,
        id: u32,
        mut window: Window,
    ) -> Result<Vec<(String, u16)>, Failure> {
        window.limit = window.limit.min(MAX_LISTED);
        self.look(&inventory, move |lens| {
            lens.marked_assets(id, convert::window(window))
        })
        .await
    }

    async fn count_proposals(&self, inventory: String) -> Result<u32, Failure> {
        let now = self.settings.now();
        self.logbook(&inventory)
            .await?
            .read(move |logbook| logbook.count_proposals(now))
            .await
    }

    async fn owner_rules(&self, inventory: String) -> Result<Vec<marks::OwnerRule>, Failure> {
        let rules = self
            .logbook(&inventory)
            .await?
            .read(Logbook::owner_rules)
            .await?;
        let rule = |rule: store::OwnerRule| marks::OwnerRule {
            id: rule.id,
            condition: rule.condition,
            owner: rule.owner,
            is_by_agent: rule.is_by_agent,
        };
        Ok(rules.into_iter().map(rule).collect())
    }

    async fn get_records(&self, inventory: String) -> Result<Option<String>, Failure> {
        self.logbook(&inventory).await?.read(Logbook::records).await
    }

    async fn points(&self, inventory: String) -> Result<Vec<history::Point>, Failure> {
        let mut last_search = None;
        let point = |point: store::Point| {
            let is_alike = last_search
                .as_ref()
                .is_none_or(|last| *last == point.search);
            if point.is_complete {
                last_search = Some(point.search);
            }
            history::Point {
                id: point.id,
                snapshot: point.snapshot,
                taken_at: point.taken_at,
                is_complete: point.is_complete,
                is_alike,
                is_withheld: point.is_withheld,
            }
        };
        let points = self.look(&inventory, |lens| lens.points()).await?;
        Ok(points.into_iter().map(point).collect())
    }

    async fn count_points(&self, inventory: String) -> Result<Vec<history::Counts>, Failure> {
        let counts = self.look(&inventory, |lens| lens.counts()).await?;
        let convert = |counts: store::Counts| history::Counts {
            assets: counts.assets,
            findings: counts.findings.into(),
        };
        Ok(counts.into_iter().map(convert).collect())
    }

    async fn versions(
        &self,
        inventory: String,
        which: history::VersionsOf,
        after: u64,
    ) -> Result<Vec<history::Version>, Failure> {
        let which = match which {
            history::VersionsOf::Host(host) => store::VersionsOf::Host(host),
            history::VersionsOf::Point(point) => store::VersionsOf::Point(point),
        };
        let versions = self.look(&inventory, move |lens| lens.versions(&which, after));
        Ok(versions.await?.into_iter().map(version).collect())
    }

    async fn first_seen(
        &self,
        inventory: String,
        findings: Vec<(String, String)>,
    ) -> Result<Vec<Option<u64>>, Failure> {
        let count = findings.len();
        if count > MAX_LISTED as usize {
            return Err(fault("it asked about too many findings at once"));
        }
        let read = move |logbook: &Logbook| {
            let times = findings
                .iter()
                .map(|(check, subject)| logbook.first_seen(check, subject));
            times.collect::<Result<Vec<_>, _>>()
        };
        let mut times = self.logbook(&inventory).await?.read(read).await?;
        times.resize(count, None);
        Ok(times)
    }

    async fn failures(&self, inventory: String) -> Result<Vec<history::Failure>, Failure> {
        let scope_hash = self.fofa.policy().scope_hash();
        let failure = |(id, failed): (u32, store::FailedWatch)| history::Failure {
            id,
            at: failed.at,
            kind: failed.kind,
            message: (failed.scope_hash == scope_hash).then_some(failed.message),
        };
        let failures = self
            .logbook(&inventory)
            .await?
            .read(Logbook::failures)
            .await?;
        Ok(failures.into_iter().map(failure).collect())
    }
}

fn mark(mark: store::Mark) -> marks::Mark {
    let act = |store::Act { by, at }| marks::Act { by, at };
    marks::Mark {
        id: mark.id,
        effect: match mark.effect {
            store::Effect::NotOurs => marks::Effect::NotOurs,
            store::Effect::Ours => marks::Effect::Ours,
            store::Effect::Accept { check, until } => {
                marks::Effect::Accept(marks::Acceptance { check, until })
            }
            store::Effect::Owner(owner) => marks::Effect::Owner(owner),
            store::Effect::Records => marks::Effect::Records,
        },
        state: match mark.state {
            store::State::Proposed => marks::State::Proposed,
            store::State::InForce => marks::State::InForce,
            store::State::Expired => marks::State::Expired,
            store::State::Ended => marks::State::Ended,
            store::State::Rejected => marks::State::Rejected,
        },
        condition: mark.condition,
        reason: mark.reason,
        made: act(mark.made),
        confirmed: mark.confirmed.map(act),
        ended: mark.ended.map(act),
        assets: mark.assets,
        examples: mark.examples,
        is_superseded: mark.is_superseded,
    }
}

fn version(version: store::Version) -> history::Version {
    let standing = |standing: store::Standing| history::Standing {
        severity_before: standing.severity_before,
        was_ours: standing.was_ours,
        was_seen: standing.was_seen,
        is_present: standing.is_present,
    };
    let finding = |finding: store::PastFinding| history::PastFinding {
        check: finding.check,
        subject: finding.subject,
        severity: finding.severity,
        is_accepted: finding.is_accepted,
        standing: finding.standing.map(standing),
    };
    history::Version {
        id: version.id,
        name: version.name,
        port: version.port,
        ip: version.ip,
        protocol: version.protocol,
        title: version.title,
        software: version.software,
        is_candidate: version.is_candidate,
        is_not_ours: version.is_not_ours,
        findings: version.findings.into_iter().map(finding).collect(),
        since: version.since,
        until: version.until,
    }
}
