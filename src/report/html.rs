//! A report as one page that needs no other file. Its script builds the page from JSON, and only as text.

use base64::Engine;
use logos::Logos;
use serde_json::json;

use super::{Report, costs, origins};
use crate::cart::Cart;
use crate::cart::layout::WIDTH;
use crate::console::film::{self, Gif};
use crate::console::{Input, Program};
use crate::syntax::lexer::Token;
use crate::syntax::{self, Span};
use crate::{Built, p8scii, rewrite};

const FILMED_FRAMES: usize = 180;

/// The page for the report of a build.
pub fn page(report: &Report, source: &Cart, built: &Built) -> String {
    let (code, pair) = (&built.cart.code, |span: Span| [span.start, span.end]);
    let (bits, copied_from): (Vec<f64>, Vec<Option<usize>>) = costs::char_bits(code).into_iter().unzip();
    let comments = Token::lexer(&source.code).spanned().filter(|(token, _)| *token == Ok(Token::Comment));
    let mut at = 0;
    let places = source.code.split(|&byte| byte == b'\n').map(|line| {
        let place = source.sources.line(at + line.len() - line.trim_ascii_start().len());
        at += line.len() + 1;
        place
    });
    let data = json!({
        "report": report,
        "name": source.sources.line(0).file,
        "glyphs": (0..=u8::MAX).map(|byte| p8scii::decode(&[byte])).collect::<Vec<_>>(),
        "source": source.code,
        "places": places.collect::<Vec<_>>(),
        "comments": comments.map(|(_, span)| [span.start, span.end]).collect::<Vec<_>>(),
        "unreached": built.check.coverage.unreached.iter().copied().map(pair).collect::<Vec<_>>(),
        "frames": built.check.frames,
        "output": code,
        "paste": p8scii::decode_for_paste(code),
        "bits": bits.iter().map(|bits| (bits * 100.0).round() / 100.0).collect::<Vec<_>>(),
        "copiedFrom": copied_from,
        "origins": origins(source, built).iter().map(|it| (it.at, pair(it.span))).collect::<Vec<_>>(),
        "summaries": rewrite::ALL.iter().map(|it| (it.name, it.summary)).collect::<Vec<_>>(),
        "film": animation(&built.cart).map(|gif| data_url("gif", &gif)),
        "sheet": sheet(source).map(|png| data_url("png", &png)),
    });
    // Without a `<`, no text of the user's can end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    let page = include_str!("page.html").replace("/*style*/", include_str!("page.css"));
    page.replace("/*script*/", include_str!("page.js")).replace("/*data*/", &data)
}

fn data_url(kind: &str, bytes: &[u8]) -> String {
    format!("data:image/{kind};base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes))
}

/// The first seconds of a cart, with a button tapped now and then to get it past its title.
fn animation(cart: &Cart) -> Option<Vec<u8>> {
    let program = Program::new(&syntax::parse(&cart.code).ok()?, &cart.data[..]).ok()?;
    let input = |frame| Input { buttons: if frame % 45 == 30 { 0b11_0000 } else { 0 }, ..Input::default() };
    let mut gif = Gif::new(1).ok()?;
    film::opening(&program, input).take(FILMED_FRAMES).try_for_each(|(picture, rate)| gif.push(picture, rate)).ok()?;
    gif.finish().ok()
}

/// The sprite sheet, down to its last row of sprites that has anything.
fn sheet(cart: &Cart) -> Option<Vec<u8>> {
    let pixels: Vec<u8> = (0..WIDTH * WIDTH).map(|at| cart.data.pixel(at % WIDTH, at / WIDTH)).collect();
    let end = (pixels.iter().rposition(|&colour| colour != 0)? + 1).next_multiple_of(8 * WIDTH);
    film::png(&pixels[..end], WIDTH, 1).ok()
}
