//! `fofa-mcp login`: asks for the key, tries it, and saves it.

use anyhow::{Result, ensure};
use fofa_base::ErrorKind;
use fofa_gate::config::{Config, home};
use fofa_keys::TypedKey;

use super::args::Global;
use super::exit::Exit;
use super::launch::Local;
use super::{output, views};

pub async fn run(global: &Global) -> Result<Exit> {
    ensure!(
        !global.demo,
        "the demo needs no key. Leave out --demo to save a real one."
    );
    let key = TypedKey::read("Paste the API key from your FOFA account (it is not shown): ")?;
    let config = Config::load_for_login(&home::find()?, &key)?;
    let env_file = config.env_file.clone();
    let account = Local::start(config)
        .await?
        .call("fofa_account_info", Default::default())
        .await;
    if let Some(kind) = account.error() {
        let verdict = match kind {
            ErrorKind::Authentication => "FOFA refused this key",
            _ => "The key could not be checked",
        };
        output::note(&format!(
            "{verdict}, so nothing was saved. {}",
            account.message()
        ));
        return Ok(Exit::Failed);
    }
    key.save(&env_file)?;
    views::data(&account)?;
    output::note(&format!(
        "The key is saved in {}. Next, `fofa-mcp selftest` checks that FOFA answers as we expect, and \
         `fofa-mcp client-config --help` sets up your MCP client.",
        env_file.display()
    ));
    if key.is_overridden() {
        output::remark(
            "warning",
            "the environment has another FOFA_KEY, which wins. Unset it.",
        );
    }
    Ok(Exit::Success)
}
