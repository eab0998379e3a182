//! `harness report`.

use anyhow::{Result, ensure};

use super::context::{Context, features};
use super::ui::{self, Ui};
use crate::base::time;
use crate::teams::report::{Line, Page, Reporter, Span};

/// The options of `harness report`.
#[derive(clap::Args)]
pub struct Options {
    /// [default: all that are open, and those that ended within a day of the latest work]
    feature: Option<String>,
    /// Print Markdown, as for a pull request
    #[arg(long)]
    markdown: bool,
    /// Show what has ended from this time on, such as 3d, 18:00 or 2025-03-01
    #[arg(long, value_name = "TIME", value_parser = time::parse_past, conflicts_with = "feature")]
    since: Option<u64>,
}

/// Prints the report.
pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    ensure!(!(options.markdown && ui.wants_json), "give either --markdown or --json");
    let features = features(guard)?;
    let reporter = Reporter::of(guard, &features)?;
    let report = match &options.feature {
        Some(name) => reporter.only(&features.get(name)?)?,
        None => reporter.latest(options.since)?,
    };
    if ui.wants_json {
        return ui.json(&report);
    }
    let page = report.page();
    if page.lines.is_empty() {
        ui.line("There is nothing to report yet. `harness queue add 'TEXT'` queues a feature.")
    } else if options.markdown {
        ui.line(page.markdown().trim_end())
    } else {
        show(ui, &page)
    }
}

/// Only headings begin at the margin, so nothing that is quoted can pass for one.
fn show(ui: &mut Ui, page: &Page) -> Result<()> {
    for (index, line) in page.lines.iter().enumerate() {
        match line {
            Line::Heading(spans) => {
                let gap = if index == 0 { "" } else { "\n" };
                ui.line(format_args!("{gap}{}", ui::strong(joined(spans))))?;
            }
            Line::Paragraph(spans) => ui.line(format_args!("  {}", ui::faint(joined(spans))))?,
            Line::Item(depth, spans) => {
                ui.line(format_args!("{}{}", "  ".repeat(depth + 1), joined(spans)))?;
            }
        }
    }
    Ok(())
}

fn joined(spans: &[Span]) -> String {
    let shown = spans.iter().map(|span| match span {
        Span::Words(text) | Span::Quoted(text) => text.clone(),
        Span::Alarm(text) => ui::bad(text),
    });
    shown.collect()
}
