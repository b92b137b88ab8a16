//! Reading and writing on the disk.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use kilocart::cart::{self, Cart, MAX_FILE_LEN, Problem};
use kilocart::foreign;

use super::messages::{Failure, Message};

/// How many kinds of slip are shown. A cart written for another Lua has them on every line.
const MOST_SLIPS: usize = 5;
const NOT_A_FILE: &str = "it is not an ordinary file";

/// A file's bytes, up to one more than the library accepts.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_LEN as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The whole of a file that the command line names.
pub fn read_input(path: &Path) -> Result<Vec<u8>, Failure> {
    let bytes = read(path).map_err(|error| Failure::about(path, Problem::Unreadable(error)))?;
    if bytes.len() > MAX_FILE_LEN { Err(Failure::about(path, Problem::FileTooLarge)) } else { Ok(bytes) }
}

/// The same as text, in any encoding and with any line ends that a cart may have.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    cart::decode_text(&read_input(path)?).map_err(|problem| Failure::about(path, problem))
}

/// Reads a cart in any format. Each file that it draws in from outside its own folder is named, and so is
/// code that was not written for the console.
pub fn load(path: &Path) -> Result<Cart, Failure> {
    load_noting(path, &|_| {})
}

/// The same, telling `note` of each file before it is read.
pub fn load_noting(path: &Path, note: &dyn Fn(&Path)) -> Result<Cart, Failure> {
    let folder = resolved(path.parent().unwrap_or(path));
    let named_read = |file: &Path| {
        note(file);
        if file == path {
            return read(file);
        }
        // A cart could name a pipe or a terminal, and wait on it for ever.
        if !file.metadata()?.is_file() {
            return Err(io::Error::other(NOT_A_FILE));
        }
        if !resolved(file).starts_with(&folder) {
            Message::new(format!("{} reads {}, which is outside its folder", path.display(), resolved(file).display()))
                .warn();
        }
        read(file)
    };
    let cart = cart::read(path, &named_read)?;
    if cart.code.is_empty() {
        Message::about(path, "has no code").warn();
    }
    let mut told = BTreeSet::new();
    for slip in foreign::slips(&cart).into_iter().filter(|slip| told.insert(slip.message.clone())).take(MOST_SLIPS) {
        Message::at(&cart, slip.range, slip.message).warn();
    }
    Ok(cart)
}

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// A file next to a cart, with its name and another ending.
pub fn beside(cart: &Path, ending: &str) -> PathBuf {
    let mut stem = cart.to_owned();
    for last in [&["png", "rom", "lua"][..], &["p8"]] {
        if stem.extension().is_some_and(|own| last.iter().any(|known| own.eq_ignore_ascii_case(known))) {
            stem.set_extension("");
        }
    }
    stem.with_added_extension(ending)
}

/// The path with its links followed, if it exists.
fn resolved(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.into())
}

/// Refuses an output that is one of the inputs, or that cannot be written. Call it before any long work.
pub fn check_output<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Failure> {
    let target = resolved(path);
    if let Some(input) = inputs.into_iter().find(|input| resolved(input) == target) {
        let refusal = format!("{} is an input, and an input is never overwritten", input.display());
        return Err(Failure::new(refusal).with_note("choose another name for the output"));
    }
    open_output(path).and_then(AtomicWriteFile::discard).map_err(|error| unwritable(path, &error))
}

/// Replaces a file all at once, so that a failure leaves the old one whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let replace = |mut file: AtomicWriteFile| file.write_all(bytes).and_then(|()| file.commit());
    open_output(path).and_then(replace).map_err(|error| unwritable(path, &error))
}

/// Someone else's folder could hold a link under the default output's name, which leads to any file of the user's.
fn open_output(path: &Path) -> io::Result<AtomicWriteFile> {
    match path.symlink_metadata() {
        Ok(old) if old.is_symlink() => Err(io::Error::other("it is a link; name the file that it leads to")),
        Ok(old) if !old.is_file() => Err(io::Error::other(NOT_A_FILE)),
        _ => AtomicWriteFile::open(path),
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::about(path, format!("cannot be written: {error}"))
}
