//! The plan `inventory` as a provider.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use fofa_api::FofaProvider;
use fofa_arguments::Arguments;
use fofa_base::json::members;
use fofa_base::sync::lock;
use fofa_base::{
    Answer, Call, Data, ErrorKind, Failure, Profile, Prompt, Provider, ProviderKind, Slots,
    Supervisor, within,
};
use fofa_jobs::Control;
use fofa_sandbox::inventory::{self, InventoryComponent, Outcome, fault, model};
use serde_json::{Map, Value, json};

use crate::attempt::Attempt;
use crate::collect::{Collect, estimate};
use crate::folder::clear_removed;
use crate::session::Session;
use crate::{
    Command, Destination, Settings, blocking, import, logbook, prompts, report, sharing, watch,
};

/// The one tool whose file the host writes.
const REPORT: &str = "inventory_report";

/// The tool whose failures are put on record.
const COLLECT: &str = "inventory_collect";

/// A tool's question waits this long for the history of old snapshots. It leaves time for the answer,
/// since clients give up after a minute.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct InventoryProvider {
    component: Arc<InventoryComponent>,
    fofa: Arc<FofaProvider>,
    settings: Settings,
    slots: Slots,
}

impl InventoryProvider {
    /// There is a provider only while the policy has the tool that a collect drives.
    pub fn new(
        component: Arc<InventoryComponent>,
        fofa: FofaProvider,
        settings: Settings,
    ) -> Option<Self> {
        fofa.can_fetch_in_bulk().then(|| Self {
            component,
            fofa: Arc::new(fofa),
            settings,
            slots: Slots::default(),
        })
    }

    async fn ask_guest(
        &self,
        call: &Call,
        gate: &dyn Supervisor,
        command: Option<&Command>,
        session: Arc<Session>,
        mut arguments: Map<String, Value>,
    ) -> Result<Answer, Failure> {
        let tool = self.component.description.tool(&call.method);
        if tool.is_none() && command.is_none() {
            return Err(Failure::no_such_method(&call.plan, &call.method));
        }
        let may_write = tool.is_some_and(|tool| !tool.is_read_only());
        let person = match command {
            Some(Command::Mark { by }) => Some(by.as_str()),
            _ => None,
        };
        let given = Arguments::new(arguments.clone());
        if call.method != COLLECT
            && let Ok(name) = name(&given)
            && session.folder(&name).is_ok()
        {
            let patience = command.map_or(PATIENCE, |_| Duration::MAX);
            let recorded = tokio::time::timeout(patience, logbook::catch_up(&session, &name));
            warn_if_behind(&session, recorded.await.ok());
        }
        let destination = match command {
            Some(Command::Report(destination)) => Some(destination.clone()),
            _ if call.method == REPORT => Some(Destination::for_agent(
                &given,
                call.principal(),
                &self.fofa.policy().fingerprint(),
            )?),
            _ => None,
        };
        arguments.extend(
            destination
                .iter()
                .map(|to| ("format".to_owned(), to.format.name().into())),
        );

        let context = session.context(command.is_none());
        let is_repeat = arguments
            .keys()
            .all(|key| ["name", "limit", "confirm"].contains(&key.as_str()));
        let has_only_name = arguments.keys().eq(["name"]);
        let guest = self
            .component
            .call(&call.method, arguments, context, session.clone())
            .await?;
        let control = Control::new(&call.caller, self.fofa.job_timeout());
        let invoking = within(self.settings.call_timeout, guest.invoke());
        let invoked = if call.method == COLLECT {
            let invoked = control.unless_stopped(invoking).await;
            invoked.unwrap_or_else(|stop| Err(stop.into_failure()))
        } else {
            invoking.await
        };
        if let Err(failure) = &invoked
            && call.method == COLLECT
            && given.flag("estimate").is_ok_and(|is_estimate| !is_estimate)
            && (has_only_name || !may_be_bad_input(failure))
        {
            record_failure(&session, &name(&given)?, failure.clone()).await;
        }
        match (invoked?, destination) {
            (Outcome::Answer(answer), _) => answer_of(answer),
            (Outcome::Collect(job), _) if may_write && job.inventory == name(&given)? => {
                let guest_digest = self.component.sha256();
                let collect = Collect {
                    session: &session,
                    guest: &guest,
                    guest_digest,
                    call,
                    gate,
                    job,
                    is_repeat,
                    control: control.clone(),
                };
                let collected = collect.run().await;
                session.forget();
                let name = name(&given)?;
                let recorded = control.until_due(logbook::catch_up(&session, &name));
                warn_if_behind(&session, recorded.await);
                collected
            }
            (Outcome::Mark(marking), _)
                if (may_write || person.is_some()) && marking.assets.inventory == name(&given)? =>
            {
                logbook::mark(&session, call, person, marking).await
            }
            (Outcome::Estimate(wanted), _) if may_write => {
                estimate::run(&self.fofa, call, gate, &control, wanted).await
            }
            (Outcome::Report(content), Some(destination)) if may_write => {
                report::write(call, &session, content, destination).await
            }
            _ => Err(fault("it tried to write what this call may not")),
        }
    }
}

#[async_trait]
impl Provider for InventoryProvider {
    fn profile(&self) -> Profile<'_> {
        Profile {
            kind: ProviderKind::Component,
            category: &self.component.description.category,
            description: &self.component.description.summary,
        }
    }

    fn instructions(&self) -> Option<&str> {
        Some(&self.component.description.instructions)
    }

    fn prompts(&self) -> &'static [Prompt] {
        &prompts::ALL
    }

    fn method_names(&self) -> Vec<String> {
        self.component.description.tool_names()
    }

    /// Under a policy without inventories no tool is listed, and a call of one is told why.
    fn methods(&self) -> Vec<Value> {
        if self.fofa.policy().has_inventories() {
            self.component.description.listings()
        } else {
            Vec::new()
        }
    }

    fn digest(&self, _method: &str) -> Option<String> {
        Some(self.component.sha256().to_owned())
    }

    /// The job runner keeps a collect's deadlines, and each call into the guest has its own.
    fn has_own_deadline(&self, _call: &Call) -> bool {
        true
    }

    async fn call(
        &self,
        call: &Call,
        arguments: Map<String, Value>,
        gate: &dyn Supervisor,
    ) -> Result<Answer, Failure> {
        if !self.fofa.policy().has_inventories() {
            return Err(ErrorKind::Configuration.because(
                "This policy has no inventories, since it cannot filter saved rows. Rebuild it for \
                 the world `policy-with-inventories`, or use the built-in policy with guards.",
            ));
        }
        let _slot = self.slots.take()?;
        let timeout = self.settings.call_timeout;
        let _turn = sharing::take_turn(call.principal(), call.method == COLLECT, timeout).await?;
        let session = Session::new(
            self.component.clone(),
            self.fofa.clone(),
            self.settings.clone(),
            call.principal(),
        );
        let name = || name(&Arguments::new(arguments.clone()));
        let command = call
            .caller
            .command_line
            .as_ref()
            .map(|command_line| Command::of(command_line, call.principal(), &call.method))
            .transpose()?;
        let mut answer = match command.as_ref() {
            Some(Command::Import(file)) => {
                let imported = import::run(&session, &name()?, file).await?;
                warn_if_behind(&session, Some(logbook::catch_up(&session, &name()?).await));
                imported
            }
            Some(Command::Remove) => remove(&session, call, &name()?).await?,
            Some(Command::Confirm { id, by }) => {
                logbook::confirm(&session, &name()?, *id, by).await?
            }
            Some(Command::Unmark { id, by }) => {
                logbook::unmark(&session, call, &name()?, *id, by).await?
            }
            Some(Command::Alert(collected)) => watch::alert(&session, &name()?, collected).await?,
            command => {
                self.ask_guest(call, gate, command, session.clone(), arguments)
                    .await?
            }
        };
        answer.warnings.append(&mut lock(&session.warnings));
        Ok(answer)
    }
}

/// A guest's answer, once it has been checked.
pub(crate) fn answer_of(answer: model::Answer) -> Result<Answer, Failure> {
    let output = inventory::check(answer)?;
    Ok(Answer {
        summary: Some(output.summary),
        warnings: output.warnings,
        data: Data::Text(output.data),
        columns: output.columns,
        ..Answer::default()
    })
}

/// `recorded` is how catching up has ended, if it has.
fn warn_if_behind(session: &Session, recorded: Option<Result<(), Failure>>) {
    let cause = match recorded {
        Some(Ok(())) => return,
        Some(Err(failure)) => failure.shown_message(),
        None => "It is still being brought up to date.".to_owned(),
    };
    session.warn(format!(
        "The history and `first_seen` lack the newest snapshots. {cause}"
    ));
}

fn name(arguments: &Arguments) -> Result<String, Failure> {
    let name = arguments.required_text("name");
    let name = name.map_err(|error| ErrorKind::InvalidArgument.because(error.to_string()))?;
    Ok(name.trim().to_owned())
}

fn may_be_bad_input(failure: &Failure) -> bool {
    !matches!(
        failure.kind,
        ErrorKind::PolicyFault | ErrorKind::Storage | ErrorKind::OutOfTime
    )
}

/// Records a collect that failed before it could begin, as when the policy now refuses its targets.
async fn record_failure(session: &Session, name: &str, failure: Failure) {
    if let Ok(folder) = session.folder(name) {
        let attempt = Attempt::new(session, name);
        // The collect's own failure is the one to report.
        let _ = blocking(&session.root, move || attempt.fail(&folder, &failure)).await;
    }
}

async fn remove(session: &Session, call: &Call, name: &str) -> Result<Answer, Failure> {
    let folder = session.folder(name)?;
    let root = session.root.clone();
    blocking(&session.root, move || {
        clear_removed(&root);
        Ok(())
    })
    .await?;
    if !folder.path.exists() {
        return Err(ErrorKind::NotFound.because(format!("There is no inventory `{name}`.")));
    }
    let hold = folder.lock(session.settings.call_timeout).await?;
    sharing::check_may_change(&folder, call.principal(), "remove it")?;
    let removed = blocking(&folder.path.clone(), move || Ok(folder.remove(&hold)?)).await?;
    Ok(Answer {
        summary: Some(members(json!({"name": name, "snapshots_removed": removed}))),
        ..Answer::default()
    })
}
