//! `kilocart pack`

use std::path::{Path, PathBuf};
use std::time::Duration;

use kilocart::cart::Problem;
use kilocart::cart::picture::PictureError;
use kilocart::pack::animation::{self, Options, PAGES, Packed, ReadError, Reader, TILE_SIDES};
use kilocart::report::FORMAT;
use kilocart::size::Measure;
use serde::Serialize;

use super::messages::{self, Failure, Message};
use super::{Status, files, one_of};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kilocart pack walk.gif --lossy 2 -o walk.lua")]
pub struct Args {
    /// GIF, APNG, Aseprite or PNG files. Numbered PNGs, or a folder of them, are the frames of one animation
    #[arg(required = true, value_name = "ANIMATION")]
    animations: Vec<PathBuf>,
    /// The Lua file to write [default: NAME.anim.lua beside the first animation]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The GIF to write, in which reused pieces are darkened [default: OUT ending in .preview.gif]
    #[arg(long, value_name = "FILE")]
    preview: Option<PathBuf>,
    /// Merge tiles that differ in at most N pixels
    #[arg(long, value_name = "N", default_value_t = 0)]
    lossy: u16,
    /// The side of a tile [default: whichever packs best]
    #[arg(long, value_name = "PIXELS", value_parser = one_of(TILE_SIDES.map(|side| (&*side.to_string().leak(), side))))]
    tile: Option<usize>,
    /// Where in memory the tiles start, so that two packed files can share a cart
    #[arg(long, default_value = "0x8000", value_parser = one_of([0, 1, 2, 3].map(|page| (&*format!("{:#x}", PAGES[page]).leak(), page))))]
    address: usize,
    /// The frames a second of numbered PNGs
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=120))]
    fps: u32,
    /// Read each colour as the nearest of the palette, instead of refusing those outside it
    #[arg(long)]
    nearest: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    #[serde(flatten)]
    packed: &'a Packed,
}

/// The files of one animation, in order.
struct Group {
    /// Its path without a number or an ending.
    base: PathBuf,
    /// Each with its number, if it has one.
    files: Vec<(Option<u64>, PathBuf)>,
}

fn is_png(path: &Path) -> bool {
    files::has_ending(path, "png")
}

fn groups(paths: &[PathBuf]) -> Result<Vec<Group>, Failure> {
    let mut groups: Vec<Group> = Vec::new();
    for path in paths {
        let mut members = vec![path.clone()];
        if path.is_dir() {
            let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            members = entries.map_err(|error| Failure::about(path, Problem::Unreadable(error)))?;
            members.retain(|member| {
                is_png(member) && member.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
            });
            members.sort();
        }
        if members.is_empty() {
            return Err(Failure::about(path, "holds no PNG files"));
        }
        for file in members {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let name = stem.trim_end_matches(|ch: char| ch.is_ascii_digit());
            let number = stem[name.len()..].parse().ok().filter(|_| is_png(&file));
            let base = match (number, name.trim_end_matches(['_', '-', ' ', '.'])) {
                (None, _) => file.with_file_name(&*stem),
                (Some(_), "") => {
                    file.parent().filter(|folder| folder.file_name().is_some()).unwrap_or(Path::new("frames")).into()
                }
                (Some(_), name) => file.with_file_name(name),
            };
            match groups.iter_mut().find(|group| number.is_some() && group.files[0].0.is_some() && group.base == base) {
                Some(group) => group.files.push((number, file)),
                None => groups.push(Group { base, files: vec![(number, file)] }),
            }
        }
    }
    groups.iter_mut().for_each(|group| group.files.sort());
    Ok(groups)
}

fn read_into(reader: &mut Reader, path: &Path) -> Result<(), Failure> {
    reader.read(&files::read_input(path)?).map_err(|error| match error {
        ReadError::Frame(_, PictureError::OffPalette { .. } | PictureError::Translucent { .. }) => {
            Failure::about(path, error).with_note("--nearest reads every pixel as the nearest colour")
        }
        _ => Failure::about(path, error),
    })
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let groups = groups(&args.animations)?;
    let output = args.output.clone().unwrap_or_else(|| groups[0].base.with_added_extension("anim.lua"));
    let preview = args.preview.clone().unwrap_or_else(|| output.with_extension("preview.gif"));
    let inputs = groups.iter().flat_map(|group| &group.files).map(|(_, file)| file);
    files::check_output(&output, inputs.clone())?;
    files::check_output(&preview, inputs.chain([&output]))?;

    let mut reader = Reader::new(Duration::from_secs(1) / args.fps, args.nearest);
    for group in &groups {
        reader.start(&group.base.file_name().unwrap_or_default().to_string_lossy());
        group.files.iter().try_for_each(|(_, file)| read_into(&mut reader, file))?;
    }
    let options = Options { lossy: args.lossy.into(), side: args.tile, first_page: args.address };
    let packed = animation::pack(&reader.animations, options).map_err(Failure::new)?;
    files::write(&preview, &packed.preview().map_err(|error| Failure::about(&preview, error))?)?;
    files::write(&output, packed.lua.as_bytes())?;

    for measure in [Measure::Chars, Measure::Compressed] {
        if let Some(limit) = measure.console_limit().filter(|&limit| packed.sizes.get(measure) > limit) {
            let warning = format!("the Lua is over the console's limit of {limit} {}", measure.unit());
            Message::new(warning).with_note("--lossy makes it smaller").warn();
        }
    }
    if args.json {
        messages::print_json(&Json { format: FORMAT, packed: &packed })
    } else {
        messages::print(summary(&packed, args.lossy > 0, &output, &preview))
    }?;
    Ok(Status::Yes)
}

fn summary(packed: &Packed, is_lossy: bool, output: &Path, preview: &Path) -> String {
    let whole = packed.stages[0].bytes as f64;
    let row = |name: &str, count: &str, bytes: usize| {
        format!("{name:<38}{count:>7}{bytes:>10}{:>9.1}x\n", whole / bytes.max(1) as f64)
    };
    let mut text = format!("{:<38}{:>7}{:>10}{:>10}\n", "", "count", "bytes", "smaller");
    text.extend(packed.stages.iter().map(|stage| row(stage.name, &stage.count.to_string(), stage.bytes)));
    text += &row("as Lua, with its player", "", packed.sizes.bytes);
    text += &row("as Lua, compressed", "", packed.sizes.compressed);
    text += &format!("\ntiles are {0}x{0}, in {1} KB of upper memory\n", packed.tile_side, 8 * packed.pages);
    text.extend(is_lossy.then(|| format!("{} pixels changed\n", packed.changed_pixels)));
    text.extend(
        packed.names.iter().map(|name| format!("call draw_{name}(frame,x,y) or draw_{name}_at(seconds,x,y)\n")),
    );
    text + &format!("wrote {} and {}", output.display(), preview.display())
}
