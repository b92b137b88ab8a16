//! Reports and diffs as plain text and as Markdown.

use super::diff::{Change, Diff};
use super::{Cost, Report};
use crate::size::{Measure, Sizes};

/// The order in which the measures are listed.
pub const MEASURES: [Measure; 4] = [Measure::Chars, Measure::Bytes, Measure::Tokens, Measure::Compressed];

/// The measures against their limits, then the `most` dearest parts and lines.
pub fn size(report: &Report, measure: Measure, most: usize) -> String {
    let own_limit = report.build.as_ref().and_then(|build| Some((build.measure, build.limit?)));
    let mut rows = Vec::new();
    for measure in MEASURES {
        let limit = match (own_limit, measure.console_limit()) {
            (Some((own, limit)), _) if own == measure => format!("  of {limit}"),
            (_, Some(limit)) => format!("  of the console's {limit}"),
            _ => String::new(),
        };
        rows.push(format!("{:<10} {:>6}{limit}", measure.name(), report.sizes.get(measure)));
    }
    let parts = report.parts.iter().map(|part| {
        let detail = part
            .codec
            .as_ref()
            .map(|codec| format!("packed as {codec}"))
            .or(part.place.as_ref().map(ToString::to_string));
        (part.cost, format!("{}  {}", part.name, detail.unwrap_or_default()))
    });
    rows.extend(table("part", parts.collect(), measure, most));
    let lines = report.lines.iter().map(|line| (line.cost, format!("{}  {}", line.place, line.text)));
    rows.extend(table("line", lines.collect(), measure, most));
    if !report.sections.is_empty() {
        let used: Vec<String> = report.sections.iter().map(|it| format!("{} {}", it.name, it.used)).collect();
        rows.push(format!("\nbytes used in data sections, which no measure counts: {}", used.join(", ")));
    }
    rows.push(match &report.build {
        Some(build) => format!("\n{}", verdict(report.sizes, build.measure, build.limit)),
        None => "\nthis is the cart as it stands; add --build to see what it costs once built".to_owned(),
    });
    rows.join("\n")
}

/// How a size stands against its limit.
pub fn verdict(sizes: Sizes, measure: Measure, limit: Option<usize>) -> String {
    let (size, unit) = (sizes.get(measure), measure.unit());
    match limit {
        None => format!("{size} {unit}"),
        Some(limit) if size <= limit => format!("{size} of {limit} {unit}, {} to spare", limit - size),
        Some(limit) => format!("{size} of {limit} {unit}, {} too many", size - limit),
    }
}

fn table(noun: &str, mut items: Vec<(Cost, String)>, measure: Measure, most: usize) -> Vec<String> {
    let row = |Cost { chars, bytes, tokens, compressed }: Cost, name: &str| {
        format!("{compressed:>10.1} {chars:>6} {bytes:>6} {tokens:>6}  {}", one_line(name).trim_end())
    };
    items.sort_by(|a, b| b.0.get(measure).total_cmp(&a.0.get(measure)));
    let (shown, rest) = items.split_at(most.min(items.len()));
    let mut rows = vec![format!("\ncompressed  chars  bytes tokens  {noun}")];
    rows.extend(shown.iter().map(|(cost, name)| row(*cost, name)));
    if !rest.is_empty() {
        rows.push(row(rest.iter().map(|item| item.0).sum(), &format!("and {} more", rest.len())));
    }
    rows
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r', '\t'], " ")
}

/// How a diff's tables are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Markdown,
}

pub fn diff(diff: &Diff, style: Style) -> String {
    let totals = MEASURES.map(|measure| {
        let (old, new) = (diff.old.get(measure), diff.new.get(measure));
        [old.to_string(), new.to_string(), format!("{:+}", new as i128 - old as i128), measure.name().to_owned()]
    });
    let rows = |changes: &[Change], digits: usize| -> Vec<[String; 4]> {
        let number = |cost: Option<f64>| cost.map_or("-".to_owned(), |cost| format!("{cost:.digits$}"));
        let row = |change: &Change| {
            let was = change.was.as_ref().map(|was| format!(", was {was}")).unwrap_or_default();
            [number(change.old), number(change.new), format!("{:+.digits$}", change.growth), change.name.clone() + &was]
        };
        changes.iter().map(row).collect()
    };
    let tables = [
        ("measure".to_owned(), totals.to_vec()),
        (
            format!("part, in {}", diff.measure.unit()),
            rows(&diff.changes, (diff.measure == Measure::Compressed).into()),
        ),
        ("data section, in bytes used".to_owned(), rows(&diff.sections, 0)),
    ];
    let table = |(heading, rows): (String, Vec<[String; 4]>)| {
        let row = |[old, new, growth, name]: [String; 4]| match style {
            Style::Plain => format!("{old:>8} {new:>8} {growth:>8}  {}", one_line(&name)),
            Style::Markdown => format!("| {} | {old} | {new} | {growth} |", escaped(&name)),
        };
        let mut lines = vec![row(["old".into(), "new".into(), "change".into(), heading])];
        lines.extend((style == Style::Markdown).then(|| "|---|--:|--:|--:|".to_owned()));
        lines.extend(rows.into_iter().map(row));
        lines.join("\n")
    };
    tables.into_iter().filter(|table| !table.1.is_empty()).map(table).collect::<Vec<_>>().join("\n\n")
}

/// Text in which Markdown finds no markup.
fn escaped(text: &str) -> String {
    let needs_backslash = |ch: char| ch.is_ascii_punctuation() && !matches!(ch, ',' | '(' | ')');
    one_line(text).chars().flat_map(|ch| needs_backslash(ch).then_some('\\').into_iter().chain([ch])).collect()
}
