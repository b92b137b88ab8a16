//! The console's colours.

/// Red, green and blue.
pub type Rgb = [u8; 3];

/// The 16 standard colours, then the 16 extra ones that the display palette calls 128 to 143.
pub const COLOURS: [Rgb; 32] = {
    let packed: [u32; 32] = [
        0x000000, 0x1d2b53, 0x7e2553, 0x008751, 0xab5236, 0x5f574f, 0xc2c3c7, 0xfff1e8, //
        0xff004d, 0xffa300, 0xffec27, 0x00e436, 0x29adff, 0x83769c, 0xff77a8, 0xffccaa, //
        0x291814, 0x111d35, 0x422136, 0x125359, 0x742f29, 0x49333b, 0xa28879, 0xf3ef7d, //
        0xbe1250, 0xff6c24, 0xa8e72e, 0x00b543, 0x065ab5, 0x754665, 0xff6e59, 0xff9d81,
    ];
    let mut colours = [[0; 3]; 32];
    let mut index = 0;
    while index < 32 {
        let [_, red, green, blue] = packed[index].to_be_bytes();
        colours[index] = [red, green, blue];
        index += 1;
    }
    colours
};

/// The index of the closest among the first `count` of [`COLOURS`].
pub fn nearest(colour: Rgb, count: u8) -> u8 {
    let distance = |&index: &u8| -> u32 {
        COLOURS[usize::from(index)].iter().zip(colour).map(|(&a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    (0..count).min_by_key(distance).unwrap_or(0)
}

/// A colour as `#rrggbb`.
pub fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
