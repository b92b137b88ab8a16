//! Reads a cart together with the files that it names.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use super::directives::{self, Directive};
use super::layout::WIDTH;
use super::{Cart, Error, Format, Problem, SourceFile, picture, png, rom, text, title_of};
use crate::p8scii;

/// The most bytes read from one file, or from a cart and all the files that it names.
pub const MAX_FILE_LEN: usize = 16 << 20;
/// The most characters of code, after includes: 16 times what the console holds.
pub const MAX_SOURCE_LEN: usize = 1 << 20;
pub(super) const MAX_INCLUDES: usize = 1000;
pub(super) const MAX_INCLUDE_DEPTH: usize = 32;

/// Gives the content of a file. It need not read more than one byte past [`MAX_FILE_LEN`].
pub type Files<'a> = &'a dyn Fn(&Path) -> std::io::Result<Vec<u8>>;

/// Reads the cart at `path`, with its `#include`s and `--@sprites`. A file with an unknown ending is read as text.
pub fn read(path: &Path, files: Files) -> Result<Cart, Error> {
    let mut loader = Loader { files, cart: Cart::default(), open: Vec::new(), includes: 0, bytes_read: 0 };
    let (own, code) = loader.open_cart(path)?;
    loader.cart = Cart { sources: loader.cart.sources, ..own };
    loader.expand(path, None, code)?;
    let mut cart = loader.cart;
    if cart.title.iter().all(Vec::is_empty) {
        cart.title = title_of(&cart.code);
    }
    Ok(cart)
}

struct Loader<'a> {
    files: Files<'a>,
    cart: Cart,
    /// The files and tabs now being expanded, outermost first.
    open: Vec<(PathBuf, Option<usize>)>,
    includes: usize,
    bytes_read: usize,
}

/// Code that has yet to be added to the cart.
struct Code {
    file: usize,
    range: Range<usize>,
    /// Binary carts have had their includes replaced already.
    has_directives: bool,
}

impl Loader<'_> {
    fn bytes(&mut self, path: &Path) -> Result<Vec<u8>, Problem> {
        let bytes = (self.files)(path)?;
        if !self.cart.sources.inputs.iter().any(|known| known == path) {
            self.cart.sources.inputs.push(path.into());
        }
        self.bytes_read += bytes.len();
        if self.bytes_read > MAX_FILE_LEN { Err(Problem::FileTooLarge) } else { Ok(bytes) }
    }

    /// Everything in a file but its code, and where that is.
    fn open_cart(&mut self, path: &Path) -> Result<(Cart, Code), Error> {
        let fail = |problem| Error { path: path.into(), problem, excerpt: None };
        let bytes = self.bytes(path).map_err(fail)?;
        let binary = match Format::of(path) {
            Some(Format::Png) => Some(png::read(&bytes).map_err(fail)?),
            Some(Format::Rom) => Some(rom::read(&bytes).map_err(fail)?),
            Some(Format::Text) if bytes.is_empty() => return Err(fail(Problem::NoSections)),
            _ => None,
        };
        let has_directives = binary.is_none();
        let text = binary.as_ref().map_or_else(|| text::decode(&bytes), |cart| Ok(p8scii::decode(&cart.code)));
        let source = SourceFile { path: path.into(), text: text.map_err(fail)? };
        let (cart, range) = match binary {
            Some(cart) => (Cart { code: Vec::new(), ..cart }, 0..source.text.len()),
            None => text::read(&source.text).map_err(|(problem, range)| Error {
                excerpt: Some(Box::new((source.clone(), range))),
                ..fail(problem)
            })?,
        };
        let files = &mut self.cart.sources.files;
        let file = files.iter().position(|known| known.path == path).unwrap_or_else(|| {
            files.push(source);
            files.len() - 1
        });
        Ok((cart, Code { file, range, has_directives }))
    }

    fn expand(&mut self, path: &Path, tab: Option<usize>, code: Code) -> Result<(), Error> {
        let fail = |problem| Error { path: path.into(), problem, excerpt: None };
        let Code { file, mut range, has_directives } = code;
        let text = &self.cart.sources.files[file].text;
        if let Some(tab) = tab {
            range = tab_range(text, range, tab).ok_or_else(|| fail(Problem::NoSuchTab(tab)))?;
        }
        let found = if has_directives { directives::scan(&text[range.clone()]) } else { Vec::new() };
        self.open.push((tidy(path), tab));
        let mut done = range.start;
        for (line, directive) in found {
            let line = range.start + line.start..range.start + line.end;
            if matches!(directive, Ok(Directive::Include { .. })) {
                self.append(file, done..line.start).map_err(fail)?;
                done = line.end;
            }
            let followed = directive.map_err(fail).and_then(|directive| self.follow(path, directive));
            followed.map_err(|error| Error {
                excerpt: error.excerpt.or_else(|| Some(Box::new((self.cart.sources.files[file].clone(), line)))),
                ..error
            })?;
        }
        self.open.pop();
        self.append(file, done..range.end).map_err(fail)
    }

    fn append(&mut self, file: usize, range: Range<usize>) -> Result<(), Problem> {
        let Cart { code, sources, .. } = &mut self.cart;
        if code.len() + p8scii::encode_indices(&sources.files[file].text[range.clone()]).count() > MAX_SOURCE_LEN {
            return Err(Problem::SourceTooLarge);
        }
        sources.append(code, file, range);
        Ok(())
    }

    fn follow(&mut self, from: &Path, directive: Directive) -> Result<(), Error> {
        let (Directive::Include { path, .. } | Directive::Sprites { path, .. }) = &directive;
        let path = from.parent().unwrap_or(Path::new("")).join(path);
        let fail = |problem| Error { path: path.clone(), problem, excerpt: None };
        self.includes += 1;
        if self.includes > MAX_INCLUDES || self.open.len() > MAX_INCLUDE_DEPTH {
            return Err(fail(Problem::TooManyIncludes));
        }
        match directive {
            Directive::Include { tab, .. } if self.open.contains(&(tidy(&path), tab)) => {
                Err(fail(Problem::CircularInclude))
            }
            Directive::Include { tab, .. } => {
                let (_, code) = self.open_cart(&path)?;
                self.expand(&path, tab, code)
            }
            Directive::Sprites { x, y, .. } => self.paste_sprites(&path, x, y).map_err(fail),
        }
    }

    fn paste_sprites(&mut self, path: &Path, x: usize, y: usize) -> Result<(), Problem> {
        let image = picture::decode_png(&self.bytes(path)?)?;
        let (width, height) = (image.width() as usize, image.height() as usize);
        if x + width > WIDTH || y + height > WIDTH {
            return Err(Problem::OffSheet { width, height, x, y });
        }
        for (at, colour) in picture::colours(&image)?.into_iter().enumerate() {
            self.cart.data.set_pixel(x + at % width, y + at / width, colour.unwrap_or(0));
        }
        Ok(())
    }
}

/// One of the editor's tabs within `code`.
fn tab_range(text: &str, code: Range<usize>, tab: usize) -> Option<Range<usize>> {
    const BREAK: &str = "\n-->8\n";
    let mut tabs = text[code.clone()].split(BREAK);
    let start = code.start + tabs.by_ref().take(tab).map(|earlier| earlier.len() + BREAK.len()).sum::<usize>();
    Some(start..start + tabs.next()?.len())
}

/// The path without `.` and `..` steps, to tell when two names mean one file.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => _ = tidied.pop(),
            _ => tidied.push(step),
        }
    }
    tidied
}
