//! What the commands do with untidy, broken, oversized and hostile files.

mod bad;
mod foreign;
mod limits;
mod saved;
mod strangers;

use std::fs;

use tempfile::TempDir;

use super::{Ran, assert_refused, build, folder, json, kilocart};

const HEADER: &str = "pico-8 cartridge // http://www.pico-8.com\nversion 42\n";

/// The commands that run or parse a cart, each with the arguments that keep it short.
const PARSERS: [&str; 5] = [
    "build {} --effort quick",
    "size {} --build --effort quick",
    "run {} --frames 2",
    "verify {} {} --frames 2",
    "expand {}",
];
/// The commands that only measure one.
const MEASURERS: [&str; 2] = ["size {}", "diff {} {}"];

/// Runs a command in which `{}` stands for a file.
fn run(folder: &TempDir, command: &str, file: &str) -> Ran {
    kilocart(folder, &command.split(' ').map(|word| if word == "{}" { file } else { word }).collect::<Vec<_>>())
}

/// Runs a command once a shell has set some limits.
#[cfg(unix)]
fn run_after(folder: &TempDir, limits: &str, command: &str) -> Ran {
    let script = format!("{limits}; exec \"$0\" {command}");
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_kilocart")]).current_dir(folder).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), out, err }
}

fn put(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) {
    fs::write(folder.path().join(name), bytes).unwrap();
}

fn get(folder: &TempDir, name: &str) -> Vec<u8> {
    fs::read(folder.path().join(name)).unwrap()
}

fn put_picture(folder: &TempDir, name: &str, width: u32, height: u32) {
    let red = image::Rgb(kilocart::palette::COLOURS[8]);
    image::RgbImage::from_pixel(width, height, red).save(folder.path().join(name)).unwrap();
}
