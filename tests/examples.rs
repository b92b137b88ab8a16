//! The carts in `examples/jam`: each fits its limit, plays through, and does what its comments teach.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kilocart::size::Measure;
use kilocart::verify::Recording;
use kilocart::{BuildOptions, Built, Effort, cart};
use tempfile::TempDir;

fn example(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join("jam").join(file)
}

fn text(file: &str) -> String {
    fs::read_to_string(example(file)).unwrap().replace("\r\n", "\n")
}

/// Runs a command that must succeed, and returns its standard output.
fn kilocart(folder: &TempDir, args: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_kilocart")).current_dir(folder).args(args).output().unwrap();
    assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Builds an example, with its whole recording among the check's inputs.
fn fits(name: &str, measure: Measure, limit: usize) -> Built {
    let source = cart::read(&example(&format!("{name}.p8")), &|path| fs::read(path)).unwrap();
    let recordings: [Recording; 1] = [text(&format!("{name}.txt")).parse().unwrap()];
    let options = BuildOptions { measure, effort: Effort::Quick, recordings: &recordings, ..Default::default() };
    let built = kilocart::build(&source, &options).unwrap();
    assert!(built.sizes.get(measure) <= limit, "{name} measures {}", built.sizes.get(measure));
    assert!(built.cart.data.is_blank() && built.withdrawn.is_empty(), "{:?}", built.withdrawn);
    assert!(built.check.outcome.is_same() && built.check.source_crash.is_none(), "{:?}", built.check);
    assert!(built.check.frames >= recordings[0].frames.len() as u64);
    built
}

/// Runs an example with more Lua after its own, and returns the numbers of each `say(…)`.
fn observe(name: &str, lua: &str, args: &[&str]) -> Vec<Vec<f64>> {
    let say = "function say(...) local s='' for v in all{...} do s..=tonum(v)..' ' end printh(s) end";
    let cart = text(&format!("{name}.p8")).replace("__gfx__", &format!("{say}\n{lua}\n__gfx__"));
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("cart.p8"), cart).unwrap();
    let out = kilocart(&folder, &[&["run", "cart.p8"], args].concat());
    assert!(!out.is_empty());
    out.lines().map(|line| line.split_whitespace().map(|word| word.parse().unwrap()).collect()).collect()
}

/// The values of some expressions after each frame of an example's recording.
fn play_through(name: &str, values: &str) -> Vec<Vec<f64>> {
    let lua = format!("local draw=_draw function _draw() draw() say({values}) end");
    observe(name, &lua, &["--input", example(&format!("{name}.txt")).to_str().unwrap()])
}

/// Runs Lua once the example has started, without drawing a frame.
fn try_out(name: &str, lua: &str) -> Vec<Vec<f64>> {
    observe(name, &format!("{lua}\nstop()"), &[])
}

#[test]
fn the_first_cart_fits() {
    fits("first", Measure::Compressed, 1024);
}

#[test]
fn the_tweetcart_fits() {
    fits("tweet", Measure::Chars, 280);
}

mod howto {
    use super::*;

    #[test]
    fn it_fits() {
        fits("howto", Measure::Compressed, 1024);
    }

    #[test]
    fn its_animation_is_what_pack_writes() {
        let folder = TempDir::new().unwrap();
        kilocart(&folder, &["pack", example("flap.gif").to_str().unwrap(), "-o", "flap.anim.lua"]);
        let packed = fs::read_to_string(folder.path().join("flap.anim.lua")).unwrap();
        assert!(packed == text("flap.anim.lua"), "run `kilocart pack flap.gif` in examples/jam");
    }
}

mod moth {
    use super::*;

    #[test]
    fn it_fits_with_its_loops_merged() {
        let built = fits("moth", Measure::Chars, 1024);
        assert!(built.savings.iter().any(|saving| saving.name == "fuse-loops" && saving.uses > 0));
    }

    #[test]
    fn the_recording_lights_every_lantern_without_entering_rock() {
        let frames = play_through("moth", "lanterns_left,rock(x,y)");
        assert_eq!((frames[0][0], frames.last().unwrap()[0]), (8.0, 0.0));
        assert!(frames.iter().all(|frame| frame[1] == 0.0));
    }

    #[test]
    fn the_cave_has_no_way_out() {
        let lua = "for i=0,127 do say(rock(i,2),rock(i,62),rock(0,i\\3+9),rock(127,i\\3+9)) end";
        assert!(try_out("moth", lua).concat().iter().all(|&rock| rock == 1.0));
    }
}

mod hill {
    use super::*;

    /// Slopes of one and of three letters, up and down, with the shortest flats that are allowed between them.
    const HILLS: &str = "___u_uuu_d_u_ddd_d___";
    /// A walker's speed, the goat's, and a faster one.
    const SPEEDS: [f64; 3] = [0.5, 1.75, 3.0];

    /// Lua that replaces the level.
    fn level(letters: &str) -> String {
        format!("level='{letters:_<64}' slopes,markers,walkers={{}},{{}},{{}} memset(0x2000,0,0x1000) build_level()")
    }

    /// The height of [`HILLS`], worked out apart from the cart.
    fn ground(x: f64) -> f64 {
        let drop = |(index, letter): (usize, char)| {
            let along = (x - index as f64 * 16.0).clamp(0.0, 16.0);
            match letter {
                'u' => -along / 2.0,
                'd' => along / 2.0,
                _ => 0.0,
            }
        };
        240.0 + HILLS.chars().enumerate().map(drop).sum::<f64>()
    }

    /// Walks a body from one x to another at each speed. It must never stop, leave the ground or sink into it.
    fn walks_smoothly(from: f64, to: f64) {
        for speed in SPEEDS {
            let (dx, frames) = (speed.copysign(to - from), ((to - from).abs() / speed).ceil());
            let lua = format!(
                "{} b={{x={from},y={},dx={dx},dy=0,grounded=true}} \
                 for i=1,{frames} do move(b) say(b.x,b.y,b.grounded) end",
                level(HILLS),
                ground(from)
            );
            let steps = try_out("hill", &lua);
            assert_eq!(steps.len(), frames as usize);
            for (index, step) in steps.iter().enumerate() {
                let x = from + dx * (index + 1) as f64;
                assert_eq!(step[..], [x, ground(x), 1.0], "at speed {dx}");
            }
        }
    }

    #[test]
    fn it_fits() {
        fits("hill", Measure::Compressed, 1024);
    }

    #[test]
    fn the_bottom_of_a_slope_lifts_a_body_off_the_flat() {
        walks_smoothly(36.0, 56.0);
        walks_smoothly(300.0, 280.0);
    }

    #[test]
    fn the_top_of_a_slope_is_neither_a_wall_nor_a_ramp() {
        walks_smoothly(116.0, 138.0);
        walks_smoothly(220.0, 198.0);
    }

    #[test]
    fn a_body_sticks_to_the_ground_downhill() {
        walks_smoothly(200.0, 266.0);
        walks_smoothly(136.0, 70.0);
    }

    #[test]
    fn slopes_may_face_each_other_across_the_shortest_flat() {
        walks_smoothly(20.0, 320.0);
        walks_smoothly(320.0, 20.0);
    }

    #[test]
    fn a_fall_lands_with_the_bodys_centre_on_the_slope() {
        let lua = "for x=20,320 do b={x=x,y=170+x%7,dx=0,dy=0} repeat move(b) until b.grounded say(b.x,b.y) end";
        let landings = try_out("hill", &format!("{} {lua}", level(HILLS)));
        assert_eq!(landings.len(), 301);
        for landing in landings {
            assert_eq!(landing[1], ground(landing[0]), "at {}", landing[0]);
        }
    }

    #[test]
    fn a_wall_blocks_and_a_ledge_holds_a_body_by_its_edge() {
        let lua = "b={x=20,y=240,dx=1,dy=0} for i=1,30 do move(b) end say(b.x,b.y) \
                   b={x=30,y=200,dx=0,dy=0} for i=1,30 do move(b) end say(b.x,b.y)";
        assert_eq!(try_out("hill", &format!("{} {lua}", level("__^_"))), [[28.0, 240.0], [30.0, 224.0]]);
    }

    #[test]
    fn a_walker_turns_at_ledges_and_walls_but_not_on_slopes() {
        // There is a ledge at 32 and a wall at 224.
        let lua = "w=walkers[1] for i=1,1500 do local dx=w.dx patrol(w) assert(w.grounded) if(w.dx~=dx)say(w.x)\nend";
        let turns = try_out("hill", &format!("{} {lua}", level("__^wuu_d_u_dd_^"))).concat();
        assert_eq!(turns, [220.5, 35.5, 220.5, 35.5]);
    }

    #[test]
    fn random_play_and_knocks_never_push_the_goat_underground() {
        let lua = "function btn(b) return b==nil and held or b and held>>b&1>0 end held,deepest,knocks=0,0,0 \
                   for i=0,9999 do \
                    if i%200==0 then goat.x,goat.y,goat.grounded=4+rnd(990),0,false end \
                    if i%10==0 then held=rnd{0,1,2,2,33,34} end \
                    _update() \
                    deepest=max(deepest,goat.y-height(stretches[goat.x\\8],goat.x)) \
                    knocks+=tonum(goat.dx==-6) \
                   end say(deepest,knocks)";
        let seen = &try_out("hill", lua)[0];
        assert!(seen[0] == 0.0 && seen[1] > 10.0, "{seen:?}");
    }

    #[test]
    fn the_recording_reaches_the_summit_with_the_camera_near_its_path() {
        let frames = play_through("hill", "goat.x,camera_y+88-path(goat.x),goat.y-camera_y");
        assert!(frames.last().unwrap()[0] > 990.0);
        assert!(frames.iter().all(|frame| frame[1].abs() <= 13.0 && (8.0..128.0).contains(&frame[2])));
        assert!(frames.iter().any(|frame| frame[1] > 8.0) && frames.iter().any(|frame| frame[1] < -8.0));
    }
}

mod volcano {
    use super::*;

    #[test]
    fn it_fits() {
        fits("volcano", Measure::Compressed, 1024);
    }

    #[test]
    fn the_attract_mode_crosses_the_lava_and_the_recording_reaches_the_top() {
        let frames = play_through("volcano", "attract,x,y");
        assert!(frames.iter().any(|frame| frame[0] == 1.0 && frame[1] > 150.0));
        let last = frames.last().unwrap();
        assert!(last[0] == 0.0 && last[2] < -140.0, "{last:?}");
    }

    #[test]
    fn a_resting_boulder_faces_downhill_and_then_rolls_that_way() {
        let lua = "b=boulders[1] for i=1,2000 do roll(b) say(b.dx,b.facing,sgn(slope(b.x)),b.wait) end";
        let frames = try_out("volcano", lua);
        assert!(frames.iter().all(|frame| frame[0] * frame[1] >= 0.0));
        assert!(frames.iter().filter(|frame| frame[3] >= 0.0).all(|frame| frame[0] == 0.0 && frame[1] == frame[2]));
        assert!(frames.windows(2).filter(|pair| pair[0][1] != pair[1][1]).count() > 6);
    }

    #[test]
    fn a_boulder_carries_its_rider_further_than_it_goes_itself() {
        let lua = "attract=false b=boulders[1] x,y=b.x,ground(b.x)-22 for i=1,70 do _update() end say(b.x-26,x-26)";
        let moved = &try_out("volcano", lua)[0];
        assert!(moved[0] > 5.0 && moved[1] > moved[0] * 1.3, "{moved:?}");
    }
}
