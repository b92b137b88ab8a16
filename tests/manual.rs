//! Runs the `kilocart` commands in the shell blocks of the README and the manual, and follows their links.
//!
//! Each page gets a folder of its own, with the examples and with the files that [`STAND_INS`] names.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// The names that the manual uses for the reader's own files, and the examples that play their parts.
const STAND_INS: [(&str, &str); 5] = [
    ("game.p8", "first.p8"),
    ("old.p8", "first.p8"),
    ("new.p8", "first.p8"),
    ("boss.txt", "first.txt"),
    ("walk.gif", "flap.gif"),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    docs.chain(["README.md", "examples/README.md"].map(|page| root().join(page))).collect()
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to);
        } else {
            fs::copy(entry.path(), to).unwrap();
        }
    }
}

/// The arguments of each command, up to a comment, a pipe or a redirection.
fn commands(page: &str) -> Vec<Vec<&str>> {
    let blocks = page.split("```sh").skip(1).filter_map(|rest| rest.split("```").next());
    let lines = blocks.flat_map(str::lines);
    let args = lines.filter_map(|line| line.strip_prefix("kilocart ").or(line.strip_prefix("cargo run --release -- ")));
    args.map(|args| args.split_whitespace().take_while(|word| !word.starts_with(['#', '|', '>'])).collect()).collect()
}

/// Cuts a command's work down to what a test can afford.
fn shortened(mut args: Vec<&str>) -> Vec<&str> {
    let is_placeholder = |word: &&str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_endless = args[0] == "play" || ["--watch", "--time", "max"].iter().any(|word| args.contains(word));
    if is_endless || args.iter().any(is_placeholder) {
        // The arguments before `--help` are still parsed, so a wrong option fails.
        args.retain(|word| !is_placeholder(word));
        args.push("--help");
    } else if (args[0] == "build" || args.contains(&"--build")) && !args.contains(&"--effort") {
        args.extend(["--effort", "quick"]);
    } else if args[0] == "verify" && !args.contains(&"--frames") {
        args.extend(["--frames", "60"]);
    }
    args
}

fn kilocart(folder: &Path, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_kilocart")).current_dir(folder).args(args).output().unwrap()
}

#[test]
fn the_commands_on_every_page_succeed() {
    let mut count = 0;
    for page in pages() {
        let folder = TempDir::new().unwrap();
        copy_folder(&root().join("examples"), &folder.path().join("examples"));
        for (name, example) in STAND_INS {
            fs::copy(root().join("examples/jam").join(example), folder.path().join(name)).unwrap();
        }
        for args in commands(&fs::read_to_string(&page).unwrap()).into_iter().map(shortened) {
            let output = kilocart(folder.path(), &args);
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{}: kilocart {}\n{said}", page.display(), args.join(" "));
            count += 1;
        }
    }
    assert!(count >= 20, "only {count} commands were found");
}

#[test]
fn a_wrong_option_fails_even_where_a_command_is_only_parsed() {
    assert!(!kilocart(root(), &shortened(vec!["play", "game.p8", "--no-such-option"])).status.success());
}

#[test]
fn the_commands_page_has_every_command_and_option() {
    let page = fs::read_to_string(root().join("docs/commands.md")).unwrap();
    let help = |args: &[&str]| String::from_utf8(kilocart(root(), args).stdout).unwrap();
    let overview = help(&["--help"]);
    let listed = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
    let listed = listed.filter(|line| !line.starts_with("   "));
    let names: Vec<&str> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"build"));
    for name in names.into_iter().filter(|&name| name != "help") {
        let section = page.split("\n## ").find(|section| section.starts_with(&format!("`{name}")));
        let section = section.unwrap_or_else(|| panic!("docs/commands.md has no section for {name}"));
        let help = help(&[name, "--help"]);
        let lines = help.lines().filter(|line| line.trim_start().starts_with('-'));
        for option in lines.filter_map(|line| line.split_whitespace().find(|word| word.starts_with("--"))) {
            assert!(option == "--help" || section.contains(option), "docs/commands.md lacks {name} {option}");
        }
    }
}

#[test]
fn links_lead_to_files() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let is_there = target.contains("://") || page.parent().unwrap().join(target).exists();
            assert!(is_there, "{} links to {target}", page.display());
        }
    }
}
