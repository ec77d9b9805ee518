//! Draws progress on a terminal. Anywhere else, as under cron, nothing is written.

use std::{
    io::{IsTerminal, stderr},
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use indicatif::{MultiProgress, ProgressBar, ProgressState, ProgressStyle};
use observation_roots_sdk::{Progress, Reporter, Step};

use super::plain;

const BAR: &str = "{prefix:<17} [{wide_bar}] {human_pos}/{human_len}  {rate}  {eta} left";
const STATUS_LINE: &str = "{spinner} {wide_msg}";
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

/// What is on the screen now, which has to go before anything else is printed.
static SCREEN: Mutex<Option<Screen>> = Mutex::new(None);

#[derive(Default)]
struct Screen {
    area: MultiProgress,
    bars: Vec<(Step, ProgressBar)>,
    /// It says what cannot be counted, such as which transaction is being waited for.
    status_line: Option<ProgressBar>,
}

pub fn reporter() -> Reporter {
    if !stderr().is_terminal() {
        return Reporter::default();
    }
    Reporter::default()
        .on_progress(|progress| screen().get_or_insert_default().show_count(progress))
        .on_line(|line| screen().get_or_insert_default().show_line(line))
}

pub(super) fn clear() {
    let Some(Screen {
        bars, status_line, ..
    }) = screen().take()
    else {
        return;
    };
    for bar in bars.into_iter().map(|(_, bar)| bar).chain(status_line) {
        bar.finish_and_clear();
    }
}

fn screen() -> MutexGuard<'static, Option<Screen>> {
    SCREEN.lock().expect("no panic while it was held")
}

impl Screen {
    fn show_count(
        &mut self,
        Progress {
            step, done, total, ..
        }: Progress,
    ) {
        let shown = self.bars.iter().position(|(shown, _)| *shown == step);
        match shown {
            Some(place) if done < total => self.bars[place].1.set_position(done),
            Some(place) => self.bars.remove(place).1.finish_and_clear(),
            None if done < total => {
                let bar = ProgressBar::new(total)
                    .with_prefix(title(step))
                    .with_position(done);
                let style = style(BAR)
                    .progress_chars("=> ")
                    .with_key("rate", write_rate);
                self.bars
                    .push((step, start(&self.area, bar.with_style(style))));
            }
            None => {}
        }
    }

    fn show_line(&mut self, line: &str) {
        let spinner = || {
            start(
                &self.area,
                ProgressBar::new_spinner().with_style(style(STATUS_LINE)),
            )
        };
        self.status_line
            .get_or_insert_with(spinner)
            .set_message(plain(line));
    }
}

fn start(area: &MultiProgress, bar: ProgressBar) -> ProgressBar {
    let bar = area.add(bar);
    bar.tick();
    bar.enable_steady_tick(REDRAW_INTERVAL);
    bar
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

fn write_rate(state: &ProgressState, out: &mut dyn std::fmt::Write) {
    let rate = state.per_sec();
    let decimals = if rate < 10.0 { 2 } else { 0 };
    write!(out, "{rate:.decimals$}/s").ok();
}

fn title(step: Step) -> &'static str {
    match step {
        Step::ReadRows => "checking rows",
        Step::SignRecords => "signing records",
        Step::WriteRecords => "writing records",
        Step::CheckRecords => "checking records",
        Step::MarkRecords => "marking records",
        Step::AnchorDays => "anchoring days",
        Step::PublishFiles => "publishing files",
        Step::AuditRecords => "auditing records",
        Step::UploadPieces => "uploading pieces",
        Step::ReadWallets => "reading wallets",
        _ => "working",
    }
}
