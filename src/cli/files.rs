//! Reading and writing on the disk.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use kilocart::cart::{self, Cart, MAX_FILE_LEN};

use super::messages::{Failure, Message};

/// A file's bytes, up to one more than the library accepts.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_LEN as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The same, for a file that the command line names.
pub fn read_input(path: &Path) -> Result<Vec<u8>, Failure> {
    read(path).map_err(|error| Failure::about(path, format!("cannot be read: {error}")))
}

/// Reads a cart in any format. Each file that it draws in from outside its own folder is named.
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
            return Err(io::Error::other("it is not an ordinary file"));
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

/// Refuses an output that is one of the inputs, or whose folder does not exist. Call it before any long work.
pub fn check_output<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Failure> {
    let target = resolved(path);
    if let Some(input) = inputs.into_iter().find(|input| resolved(input) == target) {
        let refusal = format!("{} is an input, and an input is never overwritten", input.display());
        return Err(Failure::new(refusal).with_note("choose another name for the output"));
    }
    AtomicWriteFile::open(target).and_then(AtomicWriteFile::discard).map_err(|error| unwritable(path, &error))
}

/// Replaces a file all at once, so that a failure leaves the old one whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let replace = |mut file: AtomicWriteFile| file.write_all(bytes).and_then(|()| file.commit());
    AtomicWriteFile::open(resolved(path)).and_then(replace).map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::about(path, format!("cannot be written: {error}"))
}
