//! The console's builtins: one row each, with its parameters, results and effects.
//!
//! The optimiser takes every row as a fact, so a row claims only what the manual or a recording shows.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::fixed::Fixed;

bitflags::bitflags! {
    /// A set of parts of the console's state.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct State: u16 {
        const NONE = 0;
        const SCREEN = 1;
        /// The upper half of the sprite sheet.
        const SHEET = 1 << 1;
        /// The half of the sheet that is also the lower half of the map.
        const SHARED = 1 << 2;
        /// The upper half of the map.
        const MAP = 1 << 3;
        const FLAGS = 1 << 4;
        /// Sound memory, and what is playing.
        const SOUND = 1 << 5;
        /// Memory with no set purpose, the custom font and the saved data.
        const USER = 1 << 6;
        const PEN = 1 << 7;
        /// The text cursor and its margin.
        const CURSOR = 1 << 8;
        /// Where the last line ended.
        const LINE = 1 << 9;
        /// The rest of the draw state: palettes, clip, camera, fill pattern and modes.
        const DRAW = 1 << 10;
        const RANDOM = 1 << 11;
        /// The clock and the buttons, which a flip advances.
        const FRAME = 1 << 12;
        /// Whatever leaves the console or is read from outside it, in order.
        const WORLD = 1 << 13;
        const ALL = (1 << 14) - 1;
        /// All that `peek` and `poke` can reach.
        const MEMORY = Self::ALL.bits() & !Self::WORLD.bits();
    }
}

impl State {
    pub fn meets(self, other: Self) -> bool {
        self.intersects(other)
    }
}

/// How a builtin reads an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coercion {
    /// As it is.
    Any,
    /// As a number, which a numeric string also gives.
    Num,
    /// As a number that it floors before any use.
    Int,
    /// As a colour, which becomes the pen. Without it the pen is used.
    Pen,
    /// As true or false; without it, false.
    Flag,
}

/// A parameter, with the whole number that it takes when it is the last and is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub coercion: Coercion,
    pub default: Option<i16>,
}

/// What a builtin returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Nothing,
    /// Exactly one number.
    Number,
    /// Exactly one whole number in this range.
    Whole(i16, i16),
    /// Exactly one string.
    Text,
    /// Exactly one value, whose type depends on the arguments.
    One,
    /// A count of values that depends on the arguments, or is not known.
    Varies,
}

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    pub name: &'static str,
    /// The console declares it as a local around the cart, so it is visible under any `_ENV`.
    pub outer: bool,
    pub params: &'static [Param],
    pub returns: Returns,
    /// The most that it reads and writes, apart from Lua values.
    pub reads: State,
    pub writes: State,
}

macro_rules! param {
    ($coercion:ident) => {
        Param { coercion: Coercion::$coercion, default: None }
    };
    ($coercion:ident = $default:literal) => {
        Param { coercion: Coercion::$coercion, default: Some($default) }
    };
}

macro_rules! builtins {
    ($($id:ident $name:literal $scope:ident ($($coercion:ident $(= $default:literal)?),*) -> $returns:expr,
        [$($reads:ident)*] [$($writes:ident)*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Builtin {
            $($id),*
        }

        impl Builtin {
            /// Every builtin, in the order of its discriminant.
            pub const ALL: &[Self] = &[$(Self::$id),*];
        }

        static TABLE: &[Info] = {
            use Returns::*;
            const OUTER: bool = true;
            const GLOBAL: bool = false;
            &[$(Info {
                name: $name,
                outer: $scope,
                params: &[$(param!($coercion $(= $default)?)),*],
                returns: $returns,
                reads: State::NONE$(.union(State::$reads))*,
                writes: State::NONE$(.union(State::$writes))*,
            }),*]
        };
    };
}

builtins! {
    Abs "abs" GLOBAL (Num) -> Number, [] [];
    Atan2 "atan2" OUTER (Num, Num) -> Number, [] [];
    Band "band" OUTER (Num, Num) -> Number, [] [];
    Bnot "bnot" OUTER (Num) -> Number, [] [];
    Bor "bor" OUTER (Num, Num) -> Number, [] [];
    Bxor "bxor" OUTER (Num, Num) -> Number, [] [];
    Ceil "ceil" OUTER (Num) -> Number, [] [];
    Cos "cos" OUTER (Num) -> Number, [] [];
    Flr "flr" OUTER (Num) -> Number, [] [];
    Lshr "lshr" OUTER (Num, Int) -> Number, [] [];
    Max "max" OUTER (Num, Num = 0) -> Number, [] [];
    Mid "mid" OUTER (Num, Num, Num = 0) -> Number, [] [];
    Min "min" OUTER (Num, Num = 0) -> Number, [] [];
    Rotl "rotl" OUTER (Num, Int) -> Number, [] [];
    Rotr "rotr" OUTER (Num, Int) -> Number, [] [];
    Sgn "sgn" GLOBAL (Num) -> Whole(-1, 1), [] [];
    Shl "shl" OUTER (Num, Int) -> Number, [] [];
    Shr "shr" OUTER (Num, Int) -> Number, [] [];
    Sin "sin" OUTER (Num) -> Number, [] [];
    Sqrt "sqrt" GLOBAL (Num) -> Number, [] [];
    Rnd "rnd" GLOBAL (Num = 1) -> One, [RANDOM] [RANDOM];
    Srand "srand" OUTER (Num) -> Nothing, [] [RANDOM];

    Camera "camera" GLOBAL (Int = 0, Int = 0) -> Varies, [DRAW] [DRAW];
    Circ "circ" OUTER (Int, Int, Num, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Circfill "circfill" OUTER (Int, Int, Num, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Clip "clip" OUTER (Int, Int, Int, Int, Flag) -> Varies, [DRAW] [DRAW];
    Cls "cls" GLOBAL (Int = 0) -> Nothing, [DRAW] [SCREEN DRAW CURSOR];
    Color "color" OUTER (Num = 6) -> Varies, [PEN DRAW] [PEN];
    Cursor "cursor" GLOBAL (Int, Int, Pen) -> Varies, [CURSOR PEN] [CURSOR PEN];
    Fget "fget" OUTER (Int, Int) -> One, [FLAGS] [];
    Fillp "fillp" OUTER (Num = 0) -> Varies, [DRAW] [DRAW];
    Flip "flip" GLOBAL () -> Nothing, [ALL] [FRAME WORLD];
    Fset "fset" OUTER (Int, Any, Any) -> Nothing, [FLAGS] [FLAGS];
    Line "line" OUTER (Int, Int, Int, Int, Pen) -> Nothing, [SCREEN DRAW PEN LINE] [SCREEN PEN LINE];
    Map "map" GLOBAL (Int = 0, Int = 0, Int = 0, Int = 0, Int, Int, Int) -> Nothing,
        [SCREEN DRAW SHEET SHARED MAP FLAGS] [SCREEN];
    Mapdraw "mapdraw" GLOBAL (Int, Int, Int, Int, Int, Int, Int) -> Nothing,
        [SCREEN DRAW SHEET SHARED MAP FLAGS] [SCREEN];
    Mget "mget" OUTER (Int, Int) -> Whole(0, 255), [MAP SHARED] [];
    Mset "mset" OUTER (Int, Int, Int) -> Nothing, [] [MAP SHARED];
    Oval "oval" OUTER (Int, Int, Int, Int, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Ovalfill "ovalfill" OUTER (Int, Int, Int, Int, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Pal "pal" OUTER (Any, Any, Int = 0) -> Varies, [DRAW] [DRAW];
    Palt "palt" OUTER (Any, Any) -> Varies, [DRAW] [DRAW];
    Pget "pget" OUTER (Int, Int) -> Whole(0, 255), [SCREEN DRAW] [];
    Print "print" GLOBAL (Any, Int, Int, Pen) -> Varies, [ALL] [ALL];
    Pset "pset" OUTER (Int, Int, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Rect "rect" OUTER (Int, Int, Int, Int, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Rectfill "rectfill" OUTER (Int, Int, Int, Int, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Rrect "rrect" GLOBAL (Num, Num, Num, Num, Num, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Rrectfill "rrectfill" GLOBAL (Num, Num, Num, Num, Num, Pen) -> Nothing, [SCREEN DRAW PEN] [SCREEN PEN];
    Sget "sget" OUTER (Int, Int) -> Whole(0, 255), [SHEET SHARED] [];
    Spr "spr" OUTER (Int, Int = 0, Int = 0, Num = 1, Num = 1, Flag, Flag) -> Nothing,
        [SCREEN DRAW SHEET SHARED] [SCREEN];
    Sset "sset" OUTER (Int, Int, Int) -> Nothing, [PEN] [SHEET SHARED PEN];
    Sspr "sspr" OUTER (Int, Int, Int, Int, Int, Int, Int, Int, Flag, Flag) -> Nothing,
        [SCREEN DRAW SHEET SHARED] [SCREEN];
    Tline "tline" OUTER (Int, Int, Int, Int, Num, Num, Num, Num, Int) -> Nothing,
        [SCREEN DRAW SHEET SHARED MAP FLAGS LINE] [SCREEN DRAW LINE];

    Add "add" OUTER (Any, Any, Int) -> Varies, [] [];
    All "all" GLOBAL (Any) -> Varies, [] [];
    Count "count" GLOBAL (Any, Any) -> Varies, [] [];
    Del "del" OUTER (Any, Any) -> Varies, [] [];
    Deli "deli" OUTER (Any, Int) -> Varies, [] [];
    Foreach "foreach" GLOBAL (Any, Any) -> Nothing, [] [];
    Getmetatable "getmetatable" GLOBAL (Any) -> One, [] [];
    Inext "inext" GLOBAL (Any, Any) -> Varies, [] [];
    Ipairs "ipairs" GLOBAL (Any) -> Varies, [] [];
    Next "next" GLOBAL (Any, Any) -> Varies, [] [];
    Pack "pack" GLOBAL () -> One, [] [];
    Pairs "pairs" GLOBAL (Any) -> Varies, [] [];
    Rawequal "rawequal" GLOBAL (Any, Any) -> One, [] [];
    Rawget "rawget" GLOBAL (Any, Any) -> One, [] [];
    Rawlen "rawlen" GLOBAL (Any) -> Whole(0, 32767), [] [];
    Rawset "rawset" GLOBAL (Any, Any, Any) -> One, [] [];
    Select "select" GLOBAL (Any) -> Varies, [] [];
    Setmetatable "setmetatable" GLOBAL (Any, Any) -> One, [] [];
    Unpack "unpack" GLOBAL (Any, Int = 1, Int) -> Varies, [] [];

    Chr "chr" OUTER (Int) -> Text, [] [];
    Ord "ord" OUTER (Any, Int = 1, Int) -> Varies, [] [];
    Split "split" GLOBAL (Any, Any, Any) -> Varies, [] [];
    Sub "sub" OUTER (Any, Int, Any) -> Varies, [] [];
    Tonum "tonum" OUTER (Any, Int) -> Varies, [] [];
    Tostr "tostr" OUTER (Any, Any) -> Text, [] [];
    Tostring "tostring" GLOBAL (Any) -> Text, [] [];
    Type "type" GLOBAL (Any) -> Text, [] [];

    Btn "btn" GLOBAL (Int, Int = 0) -> One, [FRAME] [];
    Btnp "btnp" GLOBAL (Int, Int = 0) -> One, [FRAME] [];
    Music "music" GLOBAL (Int, Int = 0, Int) -> Varies, [SOUND] [SOUND];
    Sfx "sfx" GLOBAL (Int, Int, Int, Int) -> Varies, [SOUND] [SOUND];
    T "t" GLOBAL () -> Number, [FRAME] [];
    Time "time" OUTER () -> Number, [FRAME] [];

    Cartdata "cartdata" GLOBAL (Any) -> Varies, [WORLD] [WORLD USER];
    Cstore "cstore" GLOBAL (Int, Int, Int, Any) -> Varies, [ALL] [WORLD];
    Dget "dget" GLOBAL (Int) -> Number, [USER] [];
    Dset "dset" GLOBAL (Int, Num) -> Nothing, [] [USER WORLD];
    Memcpy "memcpy" OUTER (Int, Int, Int) -> Nothing, [MEMORY] [MEMORY];
    Memset "memset" OUTER (Int, Int, Int) -> Nothing, [] [MEMORY];
    Peek "peek" OUTER (Int, Int) -> Varies, [MEMORY] [];
    Peek2 "peek2" OUTER (Int, Int) -> Varies, [MEMORY] [];
    Peek4 "peek4" OUTER (Int, Int) -> Varies, [MEMORY] [];
    Poke "poke" OUTER (Int, Int) -> Nothing, [] [MEMORY];
    Poke2 "poke2" OUTER (Int, Int) -> Nothing, [] [MEMORY];
    Poke4 "poke4" OUTER (Int, Num) -> Nothing, [] [MEMORY];
    Reload "reload" GLOBAL (Int, Int, Int, Any) -> Varies, [WORLD] [MEMORY];

    Cocreate "cocreate" GLOBAL (Any) -> One, [] [];
    Coresume "coresume" GLOBAL (Any) -> Varies, [] [];
    Costatus "costatus" GLOBAL (Any) -> Text, [] [];
    Yield "yield" GLOBAL () -> Varies, [] [];

    Assert "assert" GLOBAL (Any, Any) -> Varies, [] [WORLD];
    Extcmd "extcmd" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Folder "folder" GLOBAL () -> Varies, [] [WORLD];
    Holdframe "holdframe" GLOBAL () -> Nothing, [ALL] [FRAME WORLD];
    Info "info" GLOBAL () -> Varies, [ALL] [ALL];
    Load "load" GLOBAL (Any, Any, Any) -> Varies, [ALL] [ALL];
    Ls "ls" GLOBAL (Any) -> Varies, [WORLD] [WORLD];
    Menuitem "menuitem" GLOBAL (Any, Any, Any) -> Nothing, [] [WORLD];
    Printh "printh" GLOBAL (Any, Any, Any, Any) -> Nothing, [] [WORLD];
    Reset "reset" GLOBAL () -> Nothing, [] [MEMORY];
    Run "run" GLOBAL (Any) -> Nothing, [ALL] [ALL];
    Save "save" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Serial "serial" GLOBAL (Int, Int, Int) -> Varies, [ALL] [ALL];
    Stat "stat" GLOBAL (Int, Any) -> Varies, [ALL] [WORLD];
    Stop "stop" GLOBAL (Any) -> Nothing, [ALL] [ALL];
    Trace "trace" GLOBAL (Any) -> Varies, [WORLD] [];

    Cd "cd" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Dir "dir" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Exit "exit" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Help "help" GLOBAL (Any) -> Varies, [ALL] [ALL];
    InstallDemos "install_demos" GLOBAL (Any) -> Varies, [ALL] [ALL];
    InstallGames "install_games" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Keyconfig "keyconfig" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Mkdir "mkdir" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Reboot "reboot" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Shutdown "shutdown" GLOBAL (Any) -> Varies, [ALL] [ALL];
    Splore "splore" GLOBAL (Any) -> Varies, [ALL] [ALL];

    GetMenuItemSelected "_get_menu_item_selected" GLOBAL () -> Varies, [ALL] [ALL];
    MapDisplay "_map_display" GLOBAL () -> Varies, [ALL] [ALL];
    MarkCpu "_mark_cpu" GLOBAL () -> Varies, [ALL] [ALL];
    SetDrawSlice "set_draw_slice" GLOBAL () -> Varies, [ALL] [ALL];
    SetFps "_set_fps" GLOBAL (Int) -> Varies, [ALL] [ALL];
    SetMainloopExists "_set_mainloop_exists" GLOBAL () -> Varies, [ALL] [ALL];
    StartFrame "_startframe" GLOBAL () -> Varies, [ALL] [ALL];
    UpdateButtons "_update_buttons" GLOBAL () -> Varies, [ALL] [ALL];
    UpdateFramerate "_update_framerate" GLOBAL () -> Varies, [ALL] [ALL];
}

impl Builtin {
    pub fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn is_outer(self) -> bool {
        self.info().outer
    }

    pub fn from_name(name: &[u8]) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&[u8], Builtin>> =
            LazyLock::new(|| Builtin::ALL.iter().map(|&builtin| (builtin.name().as_bytes(), builtin)).collect());
        BY_NAME.get(name).copied()
    }
}

/// The functions that the console calls if the cart defines them.
pub const CALLBACKS: [&str; 4] = ["_init", "_update", "_update60", "_draw"];

/// Globals that the console's own main loop uses.
pub const RESERVED: [&str; 3] = ["_mainloop", "_end_of_program", "_pausemenu"];

/// The first of the glyphs that name a preset global.
pub const FIRST_PRESET: u8 = 128;

/// The raw values of the preset globals, from [`FIRST_PRESET`] on: button numbers and fill patterns.
const PRESETS: [u32; 26] = [
    0x0000_8000,
    0x5a5a_8000,
    0x511f_8000,
    0x0003_0000,
    0x7d7d_8000,
    0xb81d_8000,
    0xf99f_8000,
    0x51bf_8000,
    0xb5bf_8000,
    0x999f_8000,
    0xb11f_8000,
    0x0000_0000,
    0xa0e0_8000,
    0x9b3f_8000,
    0x0004_0000,
    0xb1bf_8000,
    0xf5ff_8000,
    0x0001_0000,
    0xb15f_8000,
    0x1b1f_8000,
    0x0002_0000,
    0xf5bf_8000,
    0x7adf_8000,
    0x0005_0000,
    0x0f0f_8000,
    0x5555_8000,
];

/// The number that the global of this name starts with, if it is a glyph that has one.
pub fn preset(name: &[u8]) -> Option<Fixed> {
    let &[glyph] = name else { return None };
    PRESETS.get(usize::from(glyph.checked_sub(FIRST_PRESET)?)).map(|&raw| Fixed(raw as i32))
}

/// Every glyph that starts with a number, and that number.
pub fn presets() -> impl Iterator<Item = (u8, Fixed)> {
    (FIRST_PRESET..).zip(PRESETS).map(|(glyph, raw)| (glyph, Fixed(raw as i32)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_console_declares_58_locals() {
        assert_eq!(Builtin::ALL.iter().filter(|builtin| builtin.is_outer()).count(), 58);
    }

    #[test]
    fn names_lead_back_to_their_builtins() {
        for &builtin in Builtin::ALL {
            assert_eq!(Builtin::from_name(builtin.name().as_bytes()), Some(builtin));
        }
    }

    #[test]
    fn button_glyphs_hold_their_numbers() {
        let buttons = [139, 145, 148, 131, 142, 151].map(|glyph| preset(&[glyph]).map(|value| value.0 >> 16));
        assert_eq!(buttons, [0, 1, 2, 3, 4, 5].map(Some));
        assert_eq!(preset(&[154]), None);
    }
}
