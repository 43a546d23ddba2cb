//! `fofa_export` as one more method of the plan `fofa`.

use async_trait::async_trait;
use fofa_api::FofaProvider;
use fofa_base::tool::EXPORT;
use fofa_base::{Answer, Call, Failure, Profile, Provider, Supervisor};
use serde_json::{Map, Value};

use crate::{Job, run, tool};

/// The policy's tools, and the export while the policy has the tool that it drives.
pub struct WithExport(pub FofaProvider);

impl WithExport {
    fn is_export(&self, method: &str) -> bool {
        method == EXPORT && self.0.can_fetch_in_bulk()
    }
}

#[async_trait]
impl Provider for WithExport {
    fn profile(&self) -> Profile<'_> {
        self.0.profile()
    }

    fn method_names(&self) -> Vec<String> {
        let mut names = self.0.method_names();
        names.extend(self.0.can_fetch_in_bulk().then(|| EXPORT.to_owned()));
        names
    }

    fn methods(&self) -> Vec<Value> {
        let mut methods = self.0.methods();
        methods.extend(
            self.0
                .can_fetch_in_bulk()
                .then(|| tool::definition().listing),
        );
        methods
    }

    fn digest(&self, method: &str) -> Option<String> {
        self.0.digest(method)
    }

    /// The job runner keeps an export's deadlines.
    fn has_own_deadline(&self, call: &Call) -> bool {
        self.is_export(&call.method)
    }

    /// The command line's [`Job`] runs in place of one made from the arguments.
    async fn call(
        &self,
        call: &Call,
        arguments: Map<String, Value>,
        gate: &dyn Supervisor,
    ) -> Result<Answer, Failure> {
        if !self.is_export(&call.method) {
            return self.0.call(call, arguments, gate).await;
        }
        let _slot = self.0.take_slot()?;
        let (job, call_digest) = match &call.caller.command_line {
            Some(command_line) => {
                let mut job: Job = command_line.parse()?;
                job.path = command_line.file.clone();
                if call.principal().remote.is_some() {
                    job.check_from_afar(arguments)?;
                }
                (job, None)
            }
            None => {
                let policy = self.0.policy().fingerprint();
                let (job, digest) = tool::job(arguments, call.principal(), &policy)?;
                (job, Some(digest))
            }
        };
        let mut answer = run::run(&job, call_digest, &self.0, call).await?;
        answer.budget = Some(self.0.budget(call.principal()).await);
        Ok(answer)
    }
}
