//! Guards: small components that each add a rule around the policy. A guard only names what is to
//! go, and the host removes it, so no guard can put anything into a request or a row.

mod guest;
mod rows;
mod table;
mod terms;
pub mod trial;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use fofa_base::{ErrorKind, Failure, text};
use serde_json::{Value, json};

use crate::source::Source;
use crate::{Fault, FilteredRows, GuestSpec, Output, Request, Sandbox};
use guest::{GuardGuest, Kind, Verdict};
use rows::Rows;

pub(crate) use crate::policy::guest::guarded::Column;
pub(crate) use table::read_columns;
pub use terms::{Aggregate, GuardTerms};

/// A refusal or a warning is a sentence or two.
const MAX_MESSAGE_CHARS: usize = 1000;

/// One rule has little to say, and the policy's own warnings must not drown.
const MAX_WARNINGS: usize = 8;

#[derive(Clone)]
pub struct Guard {
    guest: Arc<GuardGuest>,
    pub sha256: String,
    /// The file's name without its extension. Callers see this, and never the path.
    name: String,
    source: String,
    settings: String,
    pub terms: GuardTerms,
}

impl Guard {
    /// The compiled code of one of `known` is reused where its digest is the same.
    pub async fn load(sandbox: &Sandbox, spec: &GuestSpec, known: &[Self]) -> Result<Self> {
        let loaded = async {
            let source = Source::read(spec, None)?;
            let sha256 = source.sha256.clone();
            let guest = match known.iter().find(|known| known.sha256 == sha256) {
                Some(known) => known.guest.clone(),
                None => Arc::new(GuardGuest::link(sandbox.compile(source).await?)?),
            };
            let verdict = guest.check_settings(&spec.settings).await?;
            verdict.map_err(|refusal| anyhow!(text::one_line(&refusal, MAX_MESSAGE_CHARS)))?;
            let stem = spec.path.as_deref().and_then(|path| path.file_stem());
            anyhow::Ok(Self {
                guest,
                sha256,
                name: stem.unwrap_or_default().to_string_lossy().into_owned(),
                source: Source::name(spec),
                settings: spec.settings.clone(),
                terms: GuardTerms::default(),
            })
        };
        loaded
            .await
            .with_context(|| format!("cannot load the guard ({})", Source::name(spec)))
    }

    /// Stands for this very component with these very settings and fields.
    pub fn fingerprint(&self) -> String {
        let fields = self.terms.fields.join(",");
        text::sha256([self.sha256.as_str(), &self.settings, &fields].concat())
    }

    /// The imports that the guest can call.
    pub fn imports(&self) -> &[String] {
        &self.guest.imports
    }

    pub fn report(&self) -> Value {
        json!({"name": self.name, "sha256": self.sha256, "source": self.source})
    }

    fn flatten<T>(&self, verdict: Result<Verdict<T>, Fault>) -> Result<T, Failure> {
        verdict.map_err(|fault| self.fault(fault))?.map_err(|why| {
            let why = text::one_line(&why, MAX_MESSAGE_CHARS);
            self.refusal(&format!("refused this: {why}"))
        })
    }

    fn refusal(&self, what: &str) -> Failure {
        ErrorKind::PolicyDenied.because(format!("The guard `{}` {what}", self.name))
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Failure {
        ErrorKind::PolicyFault.because(format!(
            "The guard `{}` failed: {cause}. A smaller request may pass; otherwise tell the \
             operator.",
            self.name
        ))
    }
}

/// A request as guards see it.
pub(crate) struct Guarded<'a> {
    guards: &'a [Guard],
    kind: Kind,
    query: &'a str,
    fields: Vec<&'a str>,
    full: bool,
    /// Pairs of a column and another that repeats it, and so is masked with it.
    copies: &'a [(String, String)],
}

impl<'a> Guarded<'a> {
    pub fn new(guards: &'a [Guard], sent: &'a Request) -> Self {
        let (kind, query, fields, full) = match sent {
            Request::Search(search) => (
                Kind::Search,
                &*search.query,
                &search.fields[..],
                search.full,
            ),
            Request::Stats(stats) => (Kind::Stats, &*stats.query, &stats.fields[..], false),
            Request::Lookup(lookup) => (Kind::Lookup, &*lookup.target, &[][..], false),
            Request::Account => (Kind::Account, "", &[][..], false),
        };
        let fields = fields.iter().map(String::as_str).collect();
        Self {
            guards,
            kind,
            query,
            fields,
            full,
            copies: &[],
        }
    }

    /// For rows that do not come from FOFA just now.
    pub fn saved(guards: &'a [Guard], fields: Vec<&'a str>) -> Self {
        Self {
            guards,
            kind: Kind::Saved,
            query: "",
            fields,
            full: false,
            copies: &[],
        }
    }

    pub fn with_copies(self, copies: &'a [(String, String)]) -> Self {
        Self { copies, ..self }
    }

    fn request(&self) -> guest::Request<'_> {
        guest::Request {
            kind: self.kind,
            query: self.query,
            fields: &self.fields,
            full: self.full,
        }
    }

    pub async fn check_request(&self) -> Result<(), Failure> {
        for guard in self.guards {
            tracing::debug!(guard = guard.name, "guard checks the request");
            guard.require_allowed(self.kind)?;
            guard.flatten(
                guard
                    .guest
                    .check_request(&guard.settings, self.request())
                    .await,
            )?;
        }
        Ok(())
    }

    /// Takes out of `output` what each guard names, and says so in it. `whole` has the guards'
    /// columns that `output` lacks or has clipped.
    pub async fn check_result(
        &self,
        output: &mut Output,
        whole: Vec<Column>,
        is_for_file: bool,
    ) -> Result<(), Failure> {
        let Some(first) = self.guards.first() else {
            return Ok(());
        };
        let mut rows =
            Rows::of(&output.data, &output.columns, whole).map_err(|cause| first.fault(cause))?;
        output.warnings.extend(self.apply_each(&mut rows).await?);
        if let Some(edited) = rows.finish().map_err(|cause| first.fault(cause))? {
            edited.write(output, is_for_file);
        }
        Ok(())
    }

    /// What the guards leave of saved rows. Only the first `shown` of the columns come out.
    /// A row that was saved with a mask where a guard must look cannot be judged, so it goes, unless
    /// it `has_passed` these guards before.
    pub async fn filter_rows(
        &self,
        columns: &[String],
        shown: usize,
        rows: Vec<Vec<String>>,
        has_passed: bool,
    ) -> Result<FilteredRows, Failure> {
        let mut rows = Rows::saved(columns, shown, rows);
        if !has_passed {
            rows.drop_masked(&Vec::from_iter(self.guards.iter().flat_map(Guard::columns)));
        }
        self.apply_each(&mut rows).await?;
        Ok(rows.into_saved())
    }

    /// Carries out each guard's edits in turn, and gives their warnings.
    async fn apply_each(&self, rows: &mut Rows<'_>) -> Result<Vec<String>, Failure> {
        let mut warnings = Vec::new();
        for guard in self.guards {
            tracing::debug!(guard = guard.name, "guard checks the result");
            let needed: Vec<_> = guard.columns().collect();
            let view = rows.view(&needed);
            let verdict = guard
                .guest
                .check_result(&guard.settings, self.request(), &view);
            let edits = guard.flatten(verdict.await)?;
            if rows.is_single() && edits.drop_rows.contains(&0) {
                return Err(guard.refusal("withheld this result."));
            }
            rows.apply(&edits, &needed, self.copies)
                .map_err(|cause| guard.fault(cause))?;
            let own = edits.warnings.iter().take(MAX_WARNINGS);
            warnings.extend(own.map(|warning| text::sanitize(warning, MAX_MESSAGE_CHARS)));
        }
        Ok(warnings)
    }
}
