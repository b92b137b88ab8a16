//! Holds the code to the layers in the table of `docs/architecture.md`. Unit tests may use any layer.

use std::fs;
use std::path::{Path, PathBuf};

/// What only the command line may name.
const OUTSIDE_WORLD: [&str; 13] = [
    "fs::",
    "env::",
    "net::",
    "process::",
    "print!",
    "println!",
    "stdin()",
    "stdout()",
    "stderr()",
    "Instant",
    "SystemTime",
    "minifb",
    "indicatif",
];

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|ch: char| !ch.is_alphanumeric() && ch != '_').filter(|word| !word.is_empty())
}

/// The modules in the table, lowest first.
fn layers() -> Vec<String> {
    let page = read("docs/architecture.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| In `src/`")).skip(2);
    let cells = rows.map_while(|row| row.split('|').nth(1));
    cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .flat_map(|name| words(name).next())
        .map(Into::into)
        .collect()
}

/// Each file of the library below `folder`, by its path in `src/`, without its comments and tests.
fn library(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder).read_dir().unwrap().map(Result::unwrap)
    {
        let path = folder.join(entry.file_name());
        if ["cli", "main", "lib", "tests", "testing"].iter().any(|name| path.file_stem().unwrap() == *name) {
            continue;
        } else if entry.path().is_dir() {
            files.extend(library(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = read(entry.path());
            let lines = text.lines().take_while(|&line| line != "mod tests {");
            files.push((path, lines.filter(|line| !line.trim_start().starts_with("//")).collect()));
        }
    }
    files
}

/// The name after each `crate::`, or the first of each path in the braces there.
fn imports(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let mut depth = 0;
        for item in rest.split_inclusive([',', '{', '}']) {
            names.extend(words(item).next().filter(|_| depth == usize::from(rest.starts_with('{'))));
            depth = depth + usize::from(item.ends_with('{')) - usize::from(depth > 0 && item.ends_with('}'));
            if depth == 0 || !rest.starts_with('{') {
                break;
            }
        }
    }
    names
}

#[test]
fn imports_are_found_in_every_form() {
    let code = "use crate::a::{x, y}; use crate::{B, c::{x, y}, d}; f(crate::e::g(), h)";
    assert_eq!(imports(code), ["a", "B", "c", "d", "e"]);
}

#[test]
fn each_module_knows_only_those_below_it() {
    let (layers, root) = (layers(), read("src/lib.rs"));
    let height = |name: &str| {
        // What the root passes on belongs to the module that it comes from.
        let mut exports = root.split("\npub use ").skip(1).flat_map(|rest| rest.split(';').next());
        let export = exports.find(|export| words(export).skip(1).any(|word| word == name));
        let module = export.and_then(|export| words(export).next()).unwrap_or(name);
        let height = layers.iter().position(|layer| layer == module);
        height.unwrap_or_else(|| panic!("docs/architecture.md does not list {module}"))
    };
    let files = library(Path::new(""));
    assert!(files.len() > layers.len());
    for (path, code) in &files {
        let own = height(words(path.to_str().unwrap()).next().unwrap());
        for name in imports(code) {
            assert!(height(name) <= own, "{} uses {name}, which is in a higher layer", path.display());
        }
        let to_root = "super::".repeat(path.iter().count() - usize::from(path.ends_with("mod.rs")));
        assert!(!code.contains(&to_root), "{} reaches another module through `super`", path.display());
    }
}

#[test]
fn only_the_command_line_touches_the_outside_world() {
    for (path, code) in library(Path::new("")) {
        for name in OUTSIDE_WORLD {
            let is_whole = |(at, _): (usize, &str)| !code[..at].ends_with(|ch: char| ch.is_alphanumeric() || ch == '_');
            assert!(!code.match_indices(name).any(is_whole), "{} names {name}", path.display());
        }
    }
}
