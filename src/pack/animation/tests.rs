use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::cart::Data;
use crate::console::{Input, Player, Program, SIDE};
use crate::palette::COLOURS;

const FRAME: Duration = Duration::from_nanos(33_333_333);
/// What the screen is cleared to, before each frame is drawn.
const SCREEN: u8 = 14;

fn animation(name: &str, images: impl IntoIterator<Item = Image>) -> Animation {
    Animation { name: name.into(), frames: images.into_iter().map(|image| (image, FRAME)).collect() }
}

fn noise(seed: u64, width: usize, height: usize, colours: u8) -> Image {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    Image { width, height, pixels: (0..width * height).map(|_| rng.random_range(0..colours)).collect() }
}

/// A figure that waits, walks right, jumps and walks back, with limbs that swing at different rates.
fn figure(frame: usize) -> Image {
    let time = (frame as i32 - 13).max(0);
    let swing = |period: i32, reach: i32| ((time % period) * 4 * reach / period - 2 * reach).abs() - reach;
    let (left, is_back) = if time < 70 { (20 + time, false) } else { (160 - time, true) };
    let top = 30 - (100 - (time - 70).pow(2)).max(0) / 5;
    Image::from_fn(128, 80, |x, y| {
        let (across, down) = ((x as i32 - left) * if is_back { -1 } else { 1 }, y as i32 - top);
        let limb = |from: i32, len: i32, lean: i32| {
            (from..from + len).contains(&down) && (across - lean * (down - from) / len).abs() < 2
        };
        match across.pow(2) + (down - 6).pow(2) {
            _ if (across, down) == (3, 5) => 0,
            ..40 if down < 4 || across < -2 + swing(10, 1) => 4,
            ..40 => 15,
            _ if limb(14, 9, swing(12, 8)) => 9,
            _ if across.abs() < 5 && (12..26).contains(&down) => [8, 2][(down % 4 / 3) as usize],
            _ if limb(26, 12, swing(16, 7)) || limb(26, 12, -swing(16, 7)) => 1,
            _ if y >= 68 => 3,
            _ => 12,
        }
    })
}

/// Checks that `call`, with `n` counting from 1, draws each image at `x` and `y` and leaves the draw state alone.
fn check_playback(packed: &Packed, call: &str, images: &[Image], (left, top): (i32, i32)) {
    let game = format!(
        "{}palt(3,true) for n=1,999 do cls({SCREEN}) local state=chr(peek(0x5f00,96)) {call} \
         assert(state==chr(peek(0x5f00,96))) flip() end",
        packed.lua
    );
    let program = Program::new(&crate::syntax::parse(game.as_bytes()).unwrap(), &Data::default()[..]).unwrap();
    let mut player = Player::new(&program, 0);
    for (index, image) in images.iter().enumerate() {
        assert_eq!(player.frame(Input::default()), Ok(true));
        let pixel = |x: usize, y: usize| image.at((x as i32 - left) as usize, (y as i32 - top) as usize);
        let expected =
            Image::from_fn(SIDE, SIDE, |x, y| Some(pixel(x, y)).filter(|&pixel| pixel != CLEAR).unwrap_or(SCREEN));
        assert!(player.machine.picture()[..] == expected.pixels, "frame {index} of {call}");
        assert!(index == 0 || player.machine.cycles() < player.machine.frame_budget());
    }
}

#[test]
fn a_long_animation_packs_twenty_times_smaller_and_plays_back() {
    let images: Vec<Image> = (0..148).map(figure).collect();
    let packed = pack(&[animation("walk", images.clone())], Options::default()).unwrap();
    assert!(packed.lua.len() * 20 <= 148 * 128 * 80 / 2, "{:?}", packed.sizes);
    assert_eq!((packed.changed_pixels, packed.stages[0].count, packed.stages[1].count), (0, 148, 135));
    let looped = [&images[..], &images[..20]].concat();
    check_playback(&packed, "draw_walk(n,0,24)", &looped, (0, 24));
    check_playback(&packed, "draw_walk_at((n-1)/30)", &images, (0, 0));
}

#[test]
fn animations_share_flipped_and_turned_tiles() {
    let tile = noise(0, 8, 8, 15).pixels;
    let turned: Vec<Image> =
        (0..Turn::ALL).map(|turn| Image { width: 8, height: 8, pixels: Turn(turn).apply(&tile, 8) }).collect();
    let framed = Image::from_fn(30, 20, |x, y| turned[5].at(x.wrapping_sub(11), y.wrapping_sub(3)));
    let both = [animation("Spin me!", turned.clone()), animation("2", [framed.clone()])];
    let packed = pack(&both, Options { side: Some(8), first_page: 3, ..Options::default() }).unwrap();
    assert_eq!((packed.atlas.tiles.len(), &packed.names[..]), (1, &["spin_me".to_owned(), "anim_2".to_owned()][..]));
    check_playback(&packed, "draw_spin_me(n,5,-2)", &turned, (5, -2));
    check_playback(&packed, "draw_anim_2(n)", &[framed], (0, 0));
}

#[test]
fn a_still_may_be_larger_than_the_screen_and_use_every_colour() {
    let patch = noise(1, 160, 128, 16);
    let still = Image::from_fn(640, 384, |x, y| patch.at(x % 160, y % 128));
    let packed = pack(&[animation("map", [still.clone()])], Options::default()).unwrap();
    assert_eq!(packed.pages, 2);
    check_playback(&packed, "camera(300,200) draw_map(n,-3,1) camera()", &[still.clone(), still], (-303, -199));
}

#[test]
fn lossy_packing_counts_the_pixels_that_it_changes() {
    let (clean, mut flawed) = (noise(2, 8, 8, 15), noise(2, 8, 8, 15));
    flawed.pixels[9..11].iter_mut().for_each(|pixel| *pixel = (*pixel + 1) % 15);
    let frames = [animation("a", [clean.clone(), flawed.clone(), flawed])];
    let packed = |lossy| pack(&frames, Options { lossy, side: Some(8), first_page: 0 }).unwrap();
    assert_eq!((packed(1).changed_pixels, packed(2).changed_pixels), (0, 4));
    check_playback(&packed(2), "draw_a(n)", &[clean.clone(), clean], (0, 0));
}

#[test]
fn what_cannot_be_packed_is_refused() {
    let refusal = |image| pack(&[animation("a", [image])], Options::default()).err();
    assert_eq!(refusal(noise(3, 32, 32, 17)), Some(Error::NoSpareColour));
    assert_eq!(refusal(noise(3, 300, 300, 16)), Some(Error::TooManyTiles));
    assert_eq!(refusal(Image::from_fn(4, 4, |_, _| CLEAR)), None);
}

fn read(bytes: &[u8]) -> Result<Vec<(Image, Duration)>, ReadError> {
    let mut reader = Reader::new(FRAME, false);
    reader.read(bytes).map(|()| reader.animations.remove(0).frames)
}

#[test]
fn the_preview_darkens_what_is_reused() {
    let tile = Image::from_fn(8, 8, |x, y| if x == y { 8 } else { 7 });
    let twice = Image::from_fn(16, 8, |x, y| tile.at(x % 8, y));
    let packed = pack(&[animation("a", [twice])], Options { side: Some(8), ..Options::default() }).unwrap();
    let preview = image::load_from_memory(&packed.preview().unwrap()).unwrap().into_rgb8();
    assert_eq!([preview[(0, 0)].0, preview[(128, 0)].0], [COLOURS[8], COLOURS[8].map(|channel| channel / 3)]);
    assert!(matches!(read(&packed.preview().unwrap()), Err(ReadError::Frame(1, _))));
}

/// Two frames of two pixels in each format. The first lasts 50 ms and the second 120.
fn sample_files() -> [Vec<u8>; 3] {
    let frames = [([8, CLEAR], 5u16), ([1, 7], 12)];
    let rgba = |pixels: [u8; 2]| {
        pixels
            .map(|pixel| if pixel == CLEAR { vec![0; 4] } else { [&COLOURS[usize::from(pixel)][..], &[255]].concat() })
            .concat()
    };

    let mut gif = gif::Encoder::new(Vec::new(), 2, 1, COLOURS.as_flattened()).unwrap();
    for (pixels, delay) in frames {
        gif.write_frame(&gif::Frame { delay, ..gif::Frame::from_indexed_pixels(2, 1, pixels, Some(CLEAR)) }).unwrap();
    }

    let mut apng = Vec::new();
    let mut encoder = png::Encoder::new(&mut apng, 2, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_animated(2, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    for (pixels, delay) in frames {
        writer.set_frame_delay(delay, 100).and_then(|()| writer.write_image_data(&rgba(pixels))).unwrap();
    }
    writer.finish().unwrap();

    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let sized = |body: Vec<u8>| [&(body.len() as u32 + 4).to_le_bytes()[..], &body].concat();
    let layer = sized(words(&[0x2004, 1, 0, 0, 0, 0, 0, 255, 0, 0]));
    let mut aseprite = words(&[0xa5e0, 2, 2, 1, 32, 1]);
    aseprite.resize(124, 0);
    for (index, (pixels, delay)) in frames.into_iter().enumerate() {
        let cel = sized([words(&[0x2005, 0, 0, 0]), vec![255], vec![0; 9], words(&[2, 1]), rgba(pixels)].concat());
        let chunks = &[layer.clone(), cel][index..];
        let count = chunks.len() as u16;
        aseprite.extend(sized([words(&[0xf1fa, count, 10 * delay, 0, count, 0]), chunks.concat()].concat()));
    }
    [gif.into_inner().unwrap(), apng, sized(aseprite)]
}

#[test]
fn each_format_gives_the_same_frames() {
    let frame =
        |pixels: [u8; 2], delay| (Image { width: 2, height: 1, pixels: pixels.into() }, Duration::from_millis(delay));
    for file in sample_files() {
        assert_eq!(read(&file).unwrap(), [frame([8, CLEAR], 50), frame([1, 7], 120)]);
    }
    assert!(matches!(read(b"hello, world"), Err(ReadError::UnknownFormat)));
}

#[test]
fn damaged_files_give_frames_of_their_own_size_or_an_error() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for mut file in sample_files().into_iter().cycle().take(3000) {
        let at = rng.random_range(0..file.len());
        if rng.random_bool(0.2) {
            file.truncate(at)
        } else {
            file[at] = rng.random_range(0..4)
        }
        let mut reader = Reader::new(FRAME, true);
        _ = reader.read(&file);
        let mut frames = reader.animations.iter().flat_map(|animation| &animation.frames);
        assert!(frames.all(|(image, _)| image.pixels.len() == image.width * image.height));
    }
}
