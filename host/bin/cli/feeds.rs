//! `fofa-mcp feeds`. No tool can do this, since the facts decide what every inventory reports.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Subcommand;
use fofa_base::{table, text};
use fofa_gate::config::ConfigFile;
use fofa_inventory::{FeedKind, FeedStore};
use fofa_keys::http::{self, BodyError};
use fofa_software::Feed;
use serde_json::json;
use url::Url;

use super::args::Global;
use super::exit::Exit;
use super::outcome::Style;
use super::{launch, output};

const KEV_URL: &str =
    "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json";
const END_OF_LIFE_URL: &str = "https://endoflife.date/api/v1/products/full";

/// Each feed has a few megabytes.
const MAX_FEED_BYTES: usize = 32 << 20;

/// Enough for a feed on a slow line.
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(120);

/// A publisher may move its file, or add a slash. The request holds no secret of ours.
const MAX_REDIRECTS: usize = 3;

#[derive(Subcommand)]
pub enum FeedsCommand {
    /// Fetch CISA's list of exploited flaws, and endoflife.date's ends of support
    Update(Style),
    /// Take either feed from a file, on a machine with no internet
    Import {
        file: PathBuf,
        #[command(flatten)]
        style: Style,
    },
    /// Print the date of each feed's facts
    List(Style),
}

pub async fn run(global: &Global, command: FeedsCommand) -> Result<Exit> {
    let config = launch::config(global).await?;
    let store = FeedStore::in_data_folder(&config.data_folder);
    let mut failures = Vec::new();
    let style = match command {
        FeedsCommand::List(style) => style,
        FeedsCommand::Import { file, style } => {
            let imported = read(&file).and_then(|feed| store.save(feed));
            let context = || format!("{} was refused, and the old facts stay", file.display());
            failures.extend(imported.with_context(context).err());
            style
        }
        FeedsCommand::Update(style) => {
            let urls = ConfigFile::read(&config.file)?.feeds;
            for (kind, url) in [
                (FeedKind::Kev, urls.kev.as_deref().unwrap_or(KEV_URL)),
                (
                    FeedKind::EndOfLife,
                    urls.endoflife.as_deref().unwrap_or(END_OF_LIFE_URL),
                ),
            ] {
                let updated = fetch(kind, url).await.and_then(|feed| store.save(feed));
                let context = || format!("the feed `{}` was not updated", kind.name());
                failures.extend(updated.with_context(context).err());
            }
            style
        }
    };
    show(
        &store,
        Vec::from_iter(failures.iter().map(|error| format!("{error:#}"))),
        style,
    )
}

fn show(store: &FeedStore, mut errors: Vec<String>, style: Style) -> Result<Exit> {
    let states = FeedKind::ALL.map(|kind| store.state(kind));
    errors.extend(states.iter().filter_map(|state| {
        let problem = state.problem.as_ref()?;
        Some(format!(
            "the stored feed `{}` is not used: {problem}",
            state.feed
        ))
    }));
    if style.json {
        output::json(&json!({"ok": errors.is_empty(), "feeds": states, "errors": errors}))?;
    } else {
        let rows = states.iter().map(|state| {
            let source = match (&state.stored_date, state.source) {
                (Some(date), "built-in") => {
                    format!("built-in, which is newer than the stored one of {date}")
                }
                (_, source) => source.to_owned(),
            };
            [state.feed.to_owned(), state.date.clone(), source]
        });
        output::line(table::render(&["feed", "date", "source"], rows))?;
        errors
            .iter()
            .for_each(|error| output::remark("error", error));
    }
    Ok(if errors.is_empty() {
        Exit::Success
    } else {
        Exit::Failed
    })
}

fn read(file: &Path) -> Result<Feed> {
    parse(&text::read_bounded(
        File::open(file)?,
        MAX_FEED_BYTES as u64,
    )?)
}

fn parse(bytes: &[u8]) -> Result<Feed> {
    Feed::parse(&text::read(bytes)?).map_err(|cause| anyhow!(cause))
}

/// No error names the URL, since a mirror's may hold a password.
async fn fetch(kind: FeedKind, url: &str) -> Result<Feed> {
    let mut url = Url::parse(url).context("its URL in [feeds] is not valid")?;
    let is_local = http::is_loopback(&url);
    for _ in 0..=MAX_REDIRECTS {
        let is_safe = if http::is_loopback(&url) {
            is_local
        } else {
            url.scheme() == "https"
        };
        ensure!(
            is_safe,
            "it can be fetched only over HTTPS, or from this machine"
        );
        let client = http::client_for(&url).map_err(|cause| anyhow!(cause))?;
        let sent = client
            .get(url.clone())
            .timeout(DOWNLOAD_TIMEOUT)
            .send()
            .await;
        let response =
            sent.map_err(|error| anyhow!("it cannot be reached: {}", http::cause(error)))?;
        let status = response.status();
        if let Some(location) = response
            .headers()
            .get("location")
            .filter(|_| status.is_redirection())
        {
            url = url
                .join(location.to_str()?)
                .context("it redirects to no valid URL")?;
            continue;
        }
        ensure!(status.is_success(), "its server answered {status}");
        let feed = match http::read_body(response, MAX_FEED_BYTES).await {
            Ok(body) => parse(&body)?,
            Err(BodyError::TooLarge) => bail!("it is larger than {} MiB", MAX_FEED_BYTES >> 20),
            Err(BodyError::Broken(cause)) => bail!("it is cut short: {cause}"),
        };
        ensure!(FeedKind::of(&feed) == kind, "its URL gives the other feed");
        return Ok(feed);
    }
    bail!("it redirects more than {MAX_REDIRECTS} times")
}
