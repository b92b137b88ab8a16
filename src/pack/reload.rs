//! A `reload` for a cart whose ROM is blank: it copies from a spare of the decoded data.

use super::snippet::Snippet;
use super::usage::Usage;
use super::wanted::Wanted;
use crate::cart::layout::END;

/// Where the upper half of memory starts.
const UPPER: usize = 0x8000;

/// Code to run after the decoders, unless every `reload` would find what it wants in a blank ROM.
///
/// It takes its own copies of the builtins that it calls, since the cart may assign their names later.
pub fn replacement(usage: &Usage, wanted: &Wanted) -> Option<Snippet> {
    let range = usage.reloaded.clone().filter(|range| wanted.needed(range.clone()).next().is_some())?;
    let (start, len) = (range.start, range.len());
    let body = if usage.reloads_oddly {
        format!(
            "local rom={{peek(0,{END})}} local other,flr,min,poke,unpack=reload,flr,min,poke,unpack \
             function reload(to,from,len,file) \
               if file then return other(to,from,len,file) end \
               from=flr(from) len=min(flr(len or {END}),{END}-from) \
               if from>=0 and len>0 then poke(to or 0,unpack(rom,from+1,from+len)) end \
             end"
        )
    } else {
        let defaults =
            if usage.reloads_all { format!("to=to or 0 from=from or 0 len=len or {END}") } else { String::new() };
        let (keep, copy) = if usage.touches(UPPER..2 * UPPER) {
            let keep = format!("local rom={{peek({start},{len})}} local poke,unpack=poke,unpack");
            (keep, format!("poke(to,unpack(rom,from-{start}+1,from-{start}+len))"))
        } else {
            (
                format!("memcpy({},{start},{len}) local memcpy=memcpy", UPPER + start),
                format!("memcpy(to,from+{UPPER},len)"),
            )
        };
        format!("{keep} function reload(to,from,len) {defaults} {copy} end")
    };
    Some(Snippet::new("reload", &[], &body, 4 * END))
}
