//! A verdict as a JUnit report.

use askama::Template;

use super::Args;
use crate::cli::Status;
use crate::cli::messages::{self, Failure};

#[derive(Template)]
#[template(
    ext = "xml",
    source = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="kilocart verify" tests="1" failures="{{ failures }}" errors="{{ errors }}">
  <testcase classname="{{ first }}" name="{{ second }}">
{%- if let Some(element) = element %}
    <{{ element }} message="{{ verdict }}"/>
{%- endif %}
    <system-out>{{ text }}</system-out>
  </testcase>
</testsuite>
"#
)]
struct Junit<'a> {
    failures: u8,
    errors: u8,
    first: String,
    second: String,
    element: Option<&'a str>,
    verdict: &'a str,
    text: &'a str,
}

/// The first of `lines` is the verdict.
pub fn report(args: &Args, status: Status, lines: &[String]) -> Result<String, Failure> {
    let [first, second] = [&args.first, &args.second].map(|path| messages::printable(&path.display().to_string()));
    let (failures, errors) = (u8::from(status == Status::No), u8::from(status == Status::Unknown));
    let element = [None, Some("failure"), Some("error")][usize::from(failures + 2 * errors)];
    let (verdict, text) = (&messages::printable(&lines[0]), &messages::printable(&lines.join("\n")));
    Junit { failures, errors, first, second, element, verdict, text }.render().map_err(Failure::new)
}
