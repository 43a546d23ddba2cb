//! A progress bar for a call that fetches many rows.

use fofa_base::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::mpsc::{self, UnboundedSender};

/// The future draws the reports until their sender is dropped. indicatif draws only where stderr is
/// a terminal.
pub fn bar(is_wanted: bool) -> (UnboundedSender<Progress>, impl Future<Output = ()>) {
    let (reports, mut updates) = mpsc::unbounded_channel::<Progress>();
    let bar = match is_wanted {
        true => ProgressBar::no_length(),
        false => ProgressBar::hidden(),
    };
    if let Ok(style) =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows, {eta} left")
    {
        bar.set_style(style);
    }
    let draw = async move {
        while let Some(progress) = updates.recv().await {
            bar.set_length(progress.total);
            bar.set_position(progress.done);
        }
        bar.finish_and_clear();
    };
    (reports, draw)
}
