//! `size`, `diff`, `expand`, reports and `--watch` as a user runs them.
//!
//! The snapshots are of fixed carts, or leave out the numbers, so that a better optimiser does not change them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use insta::assert_snapshot;

use super::{GAME, assert_refused, build, command, folder, json, kilocart, without_numbers};

const OLD: &str = "function rings(x,y)\n for i=1,9 do circ(x+i,y-i,i*2,7) end\nend\n\
    function _draw()\n cls()\n rings(64,64)\nend\n";
const NEW: &str = "function ripples(x,y)\n for i=1,9 do circ(x+i,y-i,i*2,7) end\nend\n\
    t={['<b>|*']=function() sfx(1) end}\nfunction _draw()\n cls(1)\n ripples(64,64) ?'♥'\nend\n";

#[test]
fn help_has_an_example_for_each_command() {
    let folder = folder(&[]);
    for command in ["build", "size", "diff", "verify", "run", "play", "pack", "expand", "completions"] {
        let help = kilocart(&folder, &[command, "--help"]).out;
        assert!(
            help.split_once("Example").is_some_and(|(_, rest)| rest.contains(&format!("kilocart {command}"))),
            "{help}"
        );
    }
}

#[test]
fn size_lists_parts_lines_and_sections() {
    let folder = folder(&[("new.lua", NEW), ("game.p8", GAME)]);
    assert_snapshot!("size", kilocart(&folder, &["size", "new.lua", "--top", "4"]).out);
    assert_snapshot!("size_json", kilocart(&folder, &["size", "game.p8", "--json"]).out);
}

#[test]
fn diff_lists_the_largest_changes_first() {
    let folder = folder(&[("old.lua", OLD), ("new.lua", NEW)]);
    let diff = |args: &[&str]| kilocart(&folder, &[&["diff", "old.lua", "new.lua"], args].concat());
    assert_snapshot!("diff", diff(&[]).out);
    assert_snapshot!("diff_markdown", diff(&["--format", "markdown", "--for", "chars", "--max-growth", "3"]).out);
    let growth = json(&diff(&["--json"]))["growth"].as_i64().unwrap();
    let status = |most: i64| diff(&["--max-growth", &most.to_string()]).status;
    assert_eq!([status(growth), status(growth - 1), status(-5)], [0, 1, 1]);
}

#[test]
fn a_saved_report_stands_for_its_build() {
    let folder = folder(&[("a.p8", GAME), ("later.json", r#"{"format":2}"#), ("other.json", "[]")]);
    let built = json(&build(&folder, &["a.p8", "--report", "a.json", "--json"]));
    assert!(built["format"] == 1 && built["rewrites"][0]["saved"].is_number());
    assert_eq!(json(&kilocart(&folder, &["size", "a.json", "--json"]))["compressed"], built["compressed"]);
    let diff = json(&kilocart(&folder, &["diff", "a.json", "a.p8", "--build", "--effort", "quick", "--json"]));
    assert!(diff["growth"] == 0 && diff["changes"].as_array().unwrap().is_empty(), "{diff}");
    assert_refused(&kilocart(&folder, &["size", "later.json"]), "in format 2");
    assert_refused(&kilocart(&folder, &["size", "other.json"]), "not a saved report");
    assert_refused(&build(&folder, &["a.p8", "--report", "a.txt"]), "must end in .html or .json");
}

#[test]
fn build_tells_of_its_choices_and_of_typos() {
    let folder = folder(&[("a.lua", "radius=1000 --@range 999..1001\ncirc(0,0,radius,raduis)\n")]);
    let ran = build(&folder, &["a.lua", "--for", "chars", "--limit", "1"]);
    assert_snapshot!("build", without_numbers(&ran.out) + &ran.err.replace('\r', ""));
    assert!(ran.out.starts_with("a.lua:1: chose 999, not 1000\n"));
}

#[test]
fn the_command_that_build_advises_gives_the_same_verdict() {
    let folder = folder(&[("a.lua", "function greet()\n printh'a greeting'\nend\ngreet()")]);
    let built = build(&folder, &["a.lua", "--for", "chars", "--limit", "5"]).out;
    let advised = built.lines().find_map(|line| line.split_once("run: kilocart ")).unwrap().1;
    let sized = kilocart(&folder, &advised.split(' ').collect::<Vec<_>>()).out;
    assert_eq!(sized.lines().last(), built.lines().last());
    assert_snapshot!("size_build", without_numbers(&sized));
}

#[test]
fn diff_warns_of_a_source_beside_its_own_build() {
    let folder = folder(&[("a.p8", GAME)]);
    assert_eq!(build(&folder, &["a.p8", "--report", "a.json"]).status, 0);
    assert_snapshot!("diff_unbuilt", kilocart(&folder, &["diff", "a.json", "a.p8"]).err);
    assert_eq!(kilocart(&folder, &["diff", "a.json", "a.min.p8"]).err, "");
}

#[test]
fn latitude_saves_on_the_example() {
    let text = include_str!("../../examples/harbour.p8");
    let folder = folder(&[("free.p8", text), ("exact.p8", &text.replace("--@", "-- "))]);
    let [free, exact] = ["free.p8", "exact.p8"].map(|name| json(&build(&folder, &[name, "--json"])));
    assert!(free["check"]["outcome"] == "same" && exact["choices"].as_array().unwrap().is_empty());
    let [free, exact] = [free, exact].map(|built| built["compressed"].as_f64().unwrap());
    assert!(free <= 0.97 * exact, "{free} against {exact}");
}

#[test]
fn expanded_code_is_readable_and_plays_the_same() {
    let golfed = "--title\n♥+=1あ={1,b=2,['c d']=(t())}heart=-  -2^2function あ:f(...)return(...)end local g=function()g=1end \
        ::★::for i=0,3do if(btn(⬅️)or i>2)?'\\^w⁷a\\0001\"',i*(2+♥),1 ..2\nif i<1do cls()elseif i<2do g()else;(あ).f(あ)end end \
        while(heart<9)heart+=1\nrepeat printh(♥..heart)until not(あ.b<1)flip()goto ★";
    let scoped = "★=1 function f(_ENV)♥=2 return _ENV.♥ end printh(f{}..★.._ENV['★'])";
    let folder = folder(&[("a.lua", golfed), ("b.lua", scoped), ("c.p8", GAME)]);
    assert_snapshot!("expand", kilocart(&folder, &["expand", "a.lua"]).out);
    assert_eq!(build(&folder, &["c.p8", "-o", "d.p8"]).status, 0);
    for name in ["a.lua", "b.lua", "c.p8", "d.p8"] {
        fs::write(folder.path().join("out.p8"), kilocart(&folder, &["expand", name]).out).unwrap();
        let ran = kilocart(&folder, &["verify", name, "out.p8", "--frames", "30"]);
        assert_eq!(ran.status, 0, "{name}: {}{}", ran.out, ran.err);
    }
}

/// A process that ends with the test, however that ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn watch_follows_an_include_through_a_syntax_error() {
    let folder = folder(&[("a.lua", "#include b.lua"), ("b.lua", "printh'one'")]);
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = command(&folder, &["build", "a.lua", "--watch", "--effort", "quick"]);
    let _watcher = Running(command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap());
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let wait_for = |words: &str| while !lines.recv_timeout(Duration::from_secs(120)).unwrap().contains(words) {};
    let save = |code: &str| {
        let (draft, file) = (folder.path().join("draft"), folder.path().join("b.lua"));
        fs::write(&draft, code).and_then(|()| fs::rename(draft, file)).unwrap();
    };
    wait_for("final: ");
    save("printh(");
    wait_for("error");
    assert_eq!(kilocart(&folder, &["run", "a.min.p8"]).out, "one\n");
    save("printh'three'");
    wait_for("quick: ");
    assert_eq!(kilocart(&folder, &["run", "a.min.p8"]).out, "three\n");
}

/// Uses the page as a reader would, and leaves what it saw in the title.
const PROBE: &str = r##"<script>
const cell = [...document.querySelectorAll("#output span")].find(cell => cell.textContent === "♥");
cell.dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
const lit = [...document.querySelectorAll("#source .lit")].map(cell => cell.textContent).join("");
let copied;
Object.defineProperty(navigator, "clipboard", { value: { writeText: text => copied = text } });
document.getElementById("copy").click();
document.title = ["lit", lit.includes("♥"), "copied", copied.includes("♥"), "markup", document.querySelectorAll("b").length,
  "unreached", document.querySelector("#source .unreached").textContent, "film", !document.getElementById("film").hidden].join(" ");
</script>"##;

#[test]
fn the_page_works_in_a_browser() {
    let source = "-- </script><b>\nfunction _draw()\n ?'♥</script><b>/*data*/'\n if(t()<0)sfx(1)\nend";
    let folder = folder(&[("a.lua", source)]);
    assert_eq!(build(&folder, &["a.lua", "--report", "a.html"]).status, 0);
    let page = fs::read_to_string(folder.path().join("a.html")).unwrap();
    assert!(!page.contains("<b>") && !page.contains("http:") && !page.contains("https:"));
    fs::write(folder.path().join("a.html"), page + PROBE).unwrap();
    let browse = |name: &str| {
        let mut browser = Command::new(name);
        browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]);
        browser.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
        browser.arg(folder.path().join("a.html")).stderr(Stdio::null()).output().ok()
    };
    let Some(output) = ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(browse) else {
        return eprintln!("skipped: there is no Chromium to open the page in");
    };
    let dom = String::from_utf8_lossy(&output.stdout);
    let title = dom.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>")).map(|(title, _)| title);
    assert_eq!(title, Some("lit true copied true markup 0 unreached s film true"));
}
