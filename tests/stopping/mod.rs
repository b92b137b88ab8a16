//! Builds whose search is ended early.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};

use super::{Ran, command, folder, json, kilocart};

const CART: &str = include_str!("../../examples/jam/first.p8");

#[test]
fn a_build_with_no_time_is_still_checked_and_written() {
    let folder = folder(&[("a.p8", CART)]);
    let built = json(&kilocart(&folder, &["build", "a.p8", "--time", "0", "--json"]));
    assert_eq!(built["check"]["outcome"], "same");
    assert!(built["compressed"].as_u64() < built["source"]["compressed"].as_u64());
    assert_eq!(json(&kilocart(&folder, &["size", "a.min.p8", "--json"]))["compressed"], built["compressed"]);
}

#[test]
#[cfg_attr(not(unix), ignore = "it sends a signal")]
fn ctrl_c_checks_and_writes_the_best_so_far() {
    let folder = folder(&[("game/a.lua", "#include ../b.p8"), ("b.p8", CART)]);
    let mut command = command(&folder, &["build", "game/a.lua", "--effort", "max", "--json"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The warning about the include comes once the program is listening for the signal.
    let mut errors = BufReader::new(child.stderr.take().unwrap());
    errors.read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap().success());

    let ran = Ran { err: io::read_to_string(errors).unwrap(), ..child.wait_with_output().unwrap().into() };
    assert!(ran.status == 0 && ran.err.contains("interrupted"), "{ran}");
    assert_eq!(json(&ran)["check"]["outcome"], "same");
    assert_eq!(kilocart(&folder, &["verify", "game/a.lua", "game/a.min.p8", "--frames", "30"]).status, 0);
}
