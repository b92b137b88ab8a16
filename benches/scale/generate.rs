//! Readable games of any size, and animations of any length. The same arguments give the same bytes.

use kilocart::cart::layout::{END, FLAGS, MAP, NOTES_LEN, SFX, SFX_LEN, WIDTH};
use kilocart::cart::{Cart, Data};
use kilocart::console::film::Gif;
use kilocart::console::{Input, Player, Program};
use kilocart::size::Measure;
use kilocart::syntax;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

const KINDS_IN_A_LEVEL: usize = 4;
const MOODS: [&str; 10] = ["red", "shy", "old", "wild", "tiny", "grim", "icy", "lazy", "sly", "mad"];
const BEASTS: [&str; 10] = ["bat", "crab", "slime", "wasp", "ghost", "toad", "eel", "imp", "mole", "owl"];

const ENGINE: &str = "\
-- menagerie
-- a generated game

gravity=0.2
levels={}

function start_level(number)
 level=levels[(number-1)%#levels+1]
 level_number,level_time,sparks=number,0,{}
 level.start()
end

function _init()
 hero={x=60,y=100,dx=0,dy=0,health=9}
 score=0
 start_level(1)
end

function touches(a,b,reach)
 return abs(a.x-b.x)<reach and abs(a.y-b.y)<reach
end

function burst(at,colour)
 for i=1,6 do
  add(sparks,{x=at.x,y=at.y,dx=rnd(2)-1,dy=-rnd(2),colour=colour})
 end
end

function _update()
 if btn(0) then hero.dx-=0.4 end
 if btn(1) then hero.dx+=0.4 end
 if btnp(4) then hero.dy=-3 end
 hero.dx*=0.85
 hero.dy=min(hero.dy+gravity,3)
 hero.x=mid(0,hero.x+hero.dx,120)
 hero.y=mid(0,hero.y+hero.dy,112)
 level.update()
 for spark in all(sparks) do
  spark.x+=spark.dx
  spark.y+=spark.dy
  spark.dy+=gravity
  if spark.y>128 then del(sparks,spark) end
 end
 level_time+=1
 if level_time>90 or btnp(5) then start_level(level_number+1) end
 if hero.health<=0 then _init() end
end

function _draw()
 cls(level.sky)
 map(level_number%8*16,level_number\\8%2*16,0,0,16,16)
 level.draw()
 for spark in all(sparks) do pset(spark.x,spark.y,spark.colour) end
 spr(1,hero.x,hero.y,1,1,hero.dx<0)
 print(level.name..\" \"..score,2,2,7)
end
";

// In these, `NAME` is the kind of creature, each `INT` a whole number and each `FRAC` a fraction.

const MOVES: [&str; 8] = [
    "it.x+=it.speed\nif it.x>120 or it.x<0 then it.speed=-it.speed end",
    "it.y+=sin(it.age/INT)*FRAC",
    "local angle=atan2(hero.x-it.x,hero.y-it.y)\nit.x+=cos(angle)*it.speed\nit.y+=sin(angle)*FRAC",
    "it.fall=(it.fall or 0)+gravity\nit.y+=it.fall\nif it.y>100 then it.fall=-FRAC*4 end",
    "if it.age%INT==0 then\n it.x=flr(rnd(120))\n burst(it,INT)\nend",
    "if fget(mget(it.x/8,it.y/8),0) then it.y-=FRAC else it.y+=it.speed end",
    "if it.state==\"rest\" then\n if touches(it,hero,INT+20) then it.state=\"chase\" end\n\
     else\n it.x+=sgn(hero.x-it.x)*FRAC\nend",
    "for other in all(NAME_list) do\n if other!=it and touches(it,other,4) then it.x+=FRAC end\nend",
];

const MEETINGS: [&str; 4] = [
    "hero.health-=1\nhero.dy=-FRAC*3\ndel(NAME_list,it)",
    "score+=INT\nsfx(INT)\ndel(NAME_list,it)",
    "it.health-=1\nif it.health<=0 then\n burst(it,INT)\n del(NAME_list,it)\nend",
    "hero.dx=(hero.x-it.x)*FRAC\nsfx(INT)",
];

const LOOKS: [&str; 6] = [
    "spr(INT*8+it.age\\4%2,it.x,it.y)",
    "circfill(it.x,it.y,it.health%4+1,INT)",
    "rectfill(it.x,it.y-3,it.x+it.health,it.y-2,INT)",
    "pal(7,INT)\nspr(INT,it.x,it.y,1,1,it.speed<0)\npal()",
    "for i=0,3 do\n line(it.x,it.y,it.x+cos(i/4+t()*FRAC)*6,it.y+INT,INT)\nend",
    "if it.age<INT then print(\"NAME!\",it.x,it.y-8,7) end",
];

const KIND: &str = "
-- the NAME
NAME_speed=FRAC

function spawn_NAME(x)
 add(NAME_list,{x=x,y=rnd(INT)+20,speed=NAME_speed,health=INT,age=0,state=\"rest\"})
end

function update_NAME(it)
 it.age+=1
MOVES
 if touches(it,hero,INT) then
MEETING
 end
end

function draw_NAME(it)
LOOKS
end
";

struct Writer {
    random: Random,
    kinds: usize,
}

impl Writer {
    /// Some of `pieces` in a row, indented.
    fn some(&mut self, pieces: &[&str], most: usize, indent: &str) -> String {
        let (first, count) = (self.random.random_range(0..pieces.len()), self.random.random_range(1..=most));
        let lines = pieces.iter().cycle().skip(first).step_by(5).take(count).flat_map(|piece| piece.lines());
        lines.map(|line| format!("{indent}{line}")).collect::<Vec<_>>().join("\n")
    }

    fn with_numbers(&mut self, mut text: String) -> String {
        while text.contains("INT") || text.contains("FRAC") {
            text = text.replacen("INT", &self.random.random_range(2..=24).to_string(), 1);
            text = text.replacen("FRAC", &format!("0.{}", self.random.random_range(1..=9)), 1);
        }
        text
    }

    /// A new kind of creature: its name and its code.
    fn kind(&mut self) -> (String, String) {
        let name = format!("{}_{}{}", MOODS[self.kinds / 10 % 10], BEASTS[self.kinds % 10], self.kinds / 100 + 1);
        self.kinds += 1;
        let code = KIND
            .replace("MOVES", &self.some(&MOVES, 3, " "))
            .replace("MEETING", &self.some(&MEETINGS, 1, "  "))
            .replace("LOOKS", &self.some(&LOOKS, 3, " "));
        (name.clone(), self.with_numbers(code).replace("NAME", &name))
    }

    fn level(&mut self) -> String {
        let (names, kinds): (Vec<String>, String) = (0..KINDS_IN_A_LEVEL).map(|_| self.kind()).unzip();
        let each = |line: &str| names.iter().map(|name| line.replace("NAME", name)).collect::<String>();
        let start = each("  NAME_list={}\n  for i=1,3 do spawn_NAME(i*INT) end\n");
        let [update, draw] = ["update", "draw"].map(|verb| each(&format!("  foreach(NAME_list,{verb}_NAME)\n")));
        let level = format!(
            "\nadd(levels,{{\n name=\"{} country\",\n sky=INT,\n start=function()\n{start} end,\n \
             update=function()\n{update} end,\n draw=function()\n{draw} end\n}})\n",
            names[0].replace('_', " ")
        );
        kinds + &self.with_numbers(level)
    }

    /// A whole sheet of mirrored sprites, a map of ledges, flags and short tunes.
    fn data(&mut self) -> Data {
        let (mut data, random) = (Data::default(), &mut self.random);
        for sprite in 1..256 {
            let colours = [0, 7, random.random_range(1..16), random.random_range(1..16)];
            let mut colour = 0;
            for (x, y) in (0..32).map(|at| (at % 4, at / 4)) {
                if random.random_ratio(1, 3) {
                    colour = colours[random.random_range(0..colours.len())];
                }
                [x, 7 - x].iter().for_each(|x| data.set_pixel(sprite % 16 * 8 + x, sprite / 16 * 8 + y, colour));
            }
            data[FLAGS + sprite] = random.random_range(0..2);
        }
        for row in (MAP..FLAGS).step_by(3 * WIDTH) {
            for ledge in data[row..row + WIDTH].chunks_mut(4) {
                ledge.fill(if random.random() { random.random_range(64..80) } else { 0 });
            }
        }
        for sound in (SFX..END).step_by(SFX_LEN) {
            let (wave, len) = (random.random_range(0..4) << 6, random.random_range(4..=NOTES_LEN / 2));
            for note in data[sound..sound + 2 * len].chunks_mut(2) {
                note.copy_from_slice(&[wave | random.random_range(12..48), 5 << 1]);
            }
        }
        data
    }
}

/// A game with as many levels as fit in `tokens`, and with every data section in use.
pub fn game(tokens: usize, seed: u64) -> Cart {
    let mut writer = Writer { random: Random::seed_from_u64(seed), kinds: 0 };
    let (data, mut code) = (writer.data(), ENGINE.to_owned());
    let mut used = Measure::Tokens.of(code.as_bytes());
    loop {
        let level = writer.level();
        used += Measure::Tokens.of(level.as_bytes());
        if used > tokens {
            return Cart { data, ..Cart::from_code(code) };
        }
        code += &level;
    }
}

/// A GIF of a figure that wanders about and waves.
pub fn animation(frames: usize) -> Vec<u8> {
    let code = "function _draw() cls() local x,y=64+cos(t()/3)*40,64+sin(t()/7)*40 \
        circfill(x,y,9,12) circfill(x+3,y-2,2,7) line(x,y+4,x+cos(t())*14,y+14,9) end";
    let tree = syntax::parse(code.as_bytes()).expect("the code parses");
    let mut player = Player::new(&Program::new(&tree, &[]).expect("the code is small"), 0);
    let mut gif = Gif::new(1).expect("a GIF can be made in memory");
    for _ in 0..frames {
        player.frame(Input::default()).expect("the code does not crash");
        gif.push(player.machine.picture(), player.machine.rate()).expect("a GIF can be made in memory");
    }
    gif.finish().expect("a GIF can be made in memory")
}
