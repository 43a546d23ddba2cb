//! A snapshot as the policy in force lets it be seen. Under the policy that collected it, that is
//! the snapshot itself. Under another, its rows pass that policy once, into a file of their own, so
//! that no question can show, filter or count by what is now barred.

use std::fs;
use std::sync::{Arc, Mutex};

use fofa_api::FofaProvider;
use fofa_base::Failure;
use fofa_base::sync::lock;
use fofa_sandbox::Policy;
use fofa_store::inventory::{Draft, Header, LABEL_FIELDS, Snapshot, Step};

use crate::blocking;
use crate::folder::Folder;
use crate::screen::{Batcher, Screen};

/// A target is a name or an address, so it would give any of these away.
const SHOWN_BY_TARGET: [&str; 3] = ["domain", "host", "ip"];

pub struct View {
    pub saved: Arc<Snapshot>,
    pub visible: Arc<Snapshot>,
    /// The visible assets that are marked as not ours.
    pub not_ours: u64,
}

impl View {
    pub async fn open(
        fofa: &FofaProvider,
        folder: &Folder,
        number: u32,
        saved: Arc<Snapshot>,
    ) -> Result<Self, Failure> {
        let policy = fofa.policy().fingerprint();
        let visible = if saved.header.policy == policy {
            saved.clone()
        } else {
            let path = folder.view(number, &policy);
            // Numbers start again after a removal, so the view must be of this very snapshot.
            let is_current = |view: &Snapshot| view.header.taken_at == saved.header.taken_at;
            let open = move || Snapshot::open(&path).and_then(|view| view.verify().map(|()| view));
            match blocking(&folder.path, open).await.ok().filter(is_current) {
                Some(view) => Arc::new(view),
                None => Arc::new(build(fofa, folder, number, saved.clone(), policy).await?),
            }
        };
        Ok(Self {
            saved,
            visible,
            not_ours: 0,
        })
    }

    /// Says why no row is shown, where a guard needs a column that the snapshot lacks.
    pub fn warning(&self, policy: &Policy) -> Option<String> {
        let refusal = missing_for_guards(policy, &self.saved.header)?;
        Some(format!(
            "{} So the snapshot's rows are left out. Collect again with that in the fields.",
            refusal.message
        ))
    }

    /// The fields that can be asked about, and those that the policy now bars.
    pub fn fields(&self) -> (Vec<String>, Vec<String>) {
        let (saved, visible) = (&self.saved.header.columns, &self.visible.header.columns);
        let mut barred: Vec<_> = saved
            .iter()
            .filter(|c| !visible.contains(c))
            .cloned()
            .collect();
        barred.extend(hides_target(saved, visible).then(|| "target".to_owned()));
        let own = LABEL_FIELDS
            .into_iter()
            .map(String::from)
            .filter(|own| !barred.contains(own));
        (visible.iter().cloned().chain(own).collect(), barred)
    }
}

fn has_passed_guards(policy: &Policy, saved: &Header) -> bool {
    saved.policy_scope_hash() == policy.scope_hash()
}

/// Why a guard that has not yet judged the snapshot's rows cannot do so.
fn missing_for_guards(policy: &Policy, saved: &Header) -> Option<Failure> {
    let refusal = policy
        .check_saved_columns(&saved.columns, &saved.guards)
        .err();
    refusal.filter(|_| !has_passed_guards(policy, saved))
}

fn hides_target(saved: &[String], visible: &[String]) -> bool {
    let mut telling = saved
        .iter()
        .filter(|column| SHOWN_BY_TARGET.contains(&column.as_str()));
    telling.any(|column| !visible.contains(column))
}

async fn build(
    fofa: &FofaProvider,
    folder: &Folder,
    number: u32,
    saved: Arc<Snapshot>,
    policy: String,
) -> Result<Snapshot, Failure> {
    let mut screen = Screen::new(fofa.policy(), &saved.header.columns).await?;
    screen.has_passed_guards = has_passed_guards(fofa.policy(), &saved.header);
    screen.passed_guards.clone_from(&saved.header.guards);
    let hides_target = hides_target(&saved.header.columns, &screen.columns);
    let header = Header {
        policy,
        columns: screen.columns.clone(),
        ..saved.header.clone()
    };
    let (place, source) = (folder.clone(), saved.clone());
    let (scratch, draft) = blocking(&folder.path, move || {
        let scratch = place.scratch()?;
        let draft = Draft::open(&scratch.path().join("draft"))?;
        draft.save(&Step {
            covered: source.covered()?,
            ..Step::default()
        })?;
        Ok((scratch, Arc::new(Mutex::new(draft))))
    })
    .await?;

    let required = fofa.policy().requirement();
    let is_unchecked = (required.is_some() && required != saved.header.required)
        || missing_for_guards(fofa.policy(), &saved.header).is_some();
    let source = move |batcher: &mut Batcher| {
        if is_unchecked {
            return Ok(());
        }
        saved.each_row(|label, row| {
            let mut label = label.clone();
            if hides_target {
                label.target.clear();
            }
            batcher.add(&label, row)
        })
    };
    screen.fill(folder, &draft, source).await?;

    let place = folder.clone();
    blocking(&folder.path, move || {
        let (sealed, path) = (
            scratch.path().join("view"),
            place.view(number, &header.policy),
        );
        lock(&draft).seal(&sealed, header, None)?;
        place.remove_views_of(number)?;
        fs::rename(sealed, &path)?;
        Snapshot::open(&path)
    })
    .await
}
