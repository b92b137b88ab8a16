//! Where a build's results go: the cart's file, the reports and the clipboard.

use std::path::PathBuf;

use arboard::Clipboard;
use kilocart::cart::{self, Cart, Format, WriteError};
use kilocart::console::{Program, film};
use kilocart::report::{self, Report, html};
use kilocart::{Built, p8scii};

use super::Args;
use crate::cli::carts;
use crate::cli::files::{self, has_ending};
use crate::cli::messages::{Failure, Message};

pub struct Outputs<'a> {
    args: &'a Args,
    pub cart: PathBuf,
    format: Format,
    clipboard: Option<Clipboard>,
}

impl<'a> Outputs<'a> {
    pub fn new(args: &'a Args) -> Result<Self, Failure> {
        let output = args.output.clone().unwrap_or_else(|| files::beside(&args.source, "min.p8"));
        let format = Format::of(&output)
            .ok_or_else(|| Failure::about(&output, "the name must end in .p8, .p8.png, .p8.rom or .lua"))?;
        if let Some(odd) = args.report.iter().find(|path| !has_ending(path, "json") && !has_ending(path, "html")) {
            return Err(Failure::about(odd, "the name of a report must end in .html or .json"));
        }
        let clipboard = args.copy.then(Clipboard::new).transpose().map_err(|error| {
            Failure::new(format!("there is no clipboard to copy to: {error}"))
                .with_note("-o NAME.lua writes the same text to a file")
        })?;
        Ok(Self { args, cart: output, format, clipboard })
    }

    /// Refuses, before any long work, a source that does not load or whose results cannot be written.
    pub fn admit(&self, source: Cart) -> Result<(Cart, Program), Failure> {
        let (source, program) = carts::as_source(source)?;
        let outputs: Vec<_> = self.args.report.iter().chain([&self.cart]).cloned().map(Some).collect();
        carts::check_outputs(&outputs, &[&source], &self.args.input)?;
        if self.args.recipe.keep_data && !source.data.is_blank() {
            if self.format == Format::Lua {
                return Err(Failure::about(&self.cart, WriteError::DataInLua));
            }
            if self.args.copy {
                Message::new("the clipboard gets only the code, and with --keep-data the data is not in it").warn();
            }
        }
        Ok((source, program))
    }

    /// Writes the cart and copies its code. Gives the length of the file.
    pub fn write_cart(&mut self, built: &mut Built, program: &Program) -> Result<usize, Failure> {
        if self.format == Format::Png && built.cart.label.is_none() {
            built.cart.label = film::label(program);
        }
        let file = cart::write(&built.cart, self.format).map_err(|error| Failure::about(&self.cart, error))?;
        files::write(&self.cart, &file)?;
        if let Some(clipboard) = &mut self.clipboard {
            let copied = clipboard.set_text(p8scii::decode_for_paste(&built.cart.code));
            copied.map_err(|error| Failure::new(format!("cannot copy to the clipboard: {error}")))?;
        }
        Ok(file.len())
    }

    /// Under X11 the text is lost when its owner lets go, unless a clipboard manager takes it.
    pub fn hand_over_clipboard(&mut self) {
        if self.clipboard.take().map(drop).is_some() && Clipboard::new().and_then(|mut it| it.get_text()).is_err() {
            Message::new(
                "the code was not copied, because nothing on this desktop keeps the clipboard after a program ends",
            )
            .with_note("add --watch, or write the same text to a file with -o NAME.lua")
            .warn();
        }
    }

    pub fn write_reports(&self, source: &Cart, built: &Built, build: &report::Build) -> Result<(), Failure> {
        self.args.report.iter().try_for_each(|path| {
            let report = Report::of_build(source, built, build.clone());
            let text = if has_ending(path, "html") {
                html::page(&report, source, built)
            } else {
                serde_json::to_string_pretty(&report).map_err(Failure::new)? + "\n"
            };
            files::write(path, text.as_bytes())
        })
    }
}
