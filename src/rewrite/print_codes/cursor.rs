//! Follows the text cursor through a string, and finds the codes that move it.

use crate::rewrite::prelude::*;

/// The width of `-32767.9999`.
const LONGEST_NUMBER: i32 = 44;
/// Further than any text on the screen reaches.
const FAR: i32 = 9999;

/// The character for a parameter from 0 to 35.
pub(super) fn digit(value: i32) -> Option<u8> {
    char::from_digit(u32::try_from(value).ok()?, 36).map(|digit| digit as u8)
}

/// Where some text leaves the cursor, from where it began, and the last colour that it sets.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    /// Unknown after text of unknown length.
    x: Option<i32>,
    y: i32,
    pub pen: Option<i32>,
    /// The first and the last column and row that the text may have touched.
    pub extent: [(i32, i32); 2],
    /// What a jump does to the margin is not known, so no new line may follow one.
    pub has_jumped: bool,
}

impl Cursor {
    pub const START: Self = Self { x: Some(0), y: 0, pen: None, extent: [(0, 0); 2], has_jumped: false };

    /// Notes that this much is written at the cursor.
    fn touch(&mut self, width: i32) {
        let [(left, right), (top, bottom)] = self.extent;
        let (from, to) = self.x.map_or((-FAR, FAR), |x| (x, x + width - 1));
        self.extent = [(left.min(from), right.max(to)), (top.min(self.y), bottom.max(self.y + 5))];
    }

    /// Follows the codes that are written here. A jump can be followed only from a known `origin`.
    fn past(mut self, text: &[u8], origin: Option<(i32, i32)>) -> Option<Self> {
        let mut bytes = text.iter().copied();
        while let Some(byte) = bytes.next() {
            require(byte != 6 || bytes.next() == Some(b'j'))?;
            let mut parameter = || {
                char::from(bytes.next().filter(|byte| !byte.is_ascii_uppercase())?)
                    .to_digit(36)
                    .map(|value| value as i32)
            };
            let (dx, dy) = match byte {
                3 => (parameter()? - 16, 0),
                4 => (0, parameter()? - 16),
                5 => (parameter()? - 16, parameter()? - 16),
                6 => {
                    (self.x, self.y) = (Some(4 * parameter()? - origin?.0), 4 * parameter()? - origin?.1);
                    self.has_jumped = true;
                    continue;
                }
                b'\n' if !self.has_jumped => {
                    self.x = Some(0);
                    (0, 6)
                }
                12 => {
                    self.pen = Some(parameter()?);
                    continue;
                }
                ..16 => return None,
                _ => {
                    let width = if byte < 128 { 4 } else { 8 };
                    self.touch(width);
                    (width, 0)
                }
            };
            (self.x, self.y) = (self.x.map(|x| x + dx), self.y + dy);
        }
        Some(self)
    }

    /// Past constants and numbers that are joined.
    pub fn past_parts(self, cx: &Cx, parts: &[ExprId], origin: Option<(i32, i32)>) -> Option<Self> {
        parts.iter().try_fold(self, |mut cursor, &part| match cx[part] {
            Expr::Str(text) => cursor.past(&cx[text], origin),
            _ => {
                require(cx.is_number(part))?;
                cursor.touch(LONGEST_NUMBER);
                Some(Self { x: None, ..cursor })
            }
        })
    }

    /// The shortest codes that go on to this place, from where the text began.
    pub fn way_to(self, (dx, dy): (i32, i32), origin: Option<(i32, i32)>) -> Option<Vec<u8>> {
        let by_lines = (1..if self.has_jumped { 1 } else { 6 })
            .filter_map(|lines| Some([vec![b'\n'; lines as usize], movement(dx, dy - self.y - 6 * lines)?].concat()));
        let by_jump = origin.and_then(|(left, top)| {
            let (x, y) = (left + dx, top + dy);
            Some([vec![6, b'j', digit(x.div_euclid(4))?, digit(y.div_euclid(4))?], movement(x % 4, y % 4)?].concat())
        });
        let ways = by_lines.chain(self.x.and_then(|x| movement(dx - x, dy - self.y))).chain(by_jump);
        ways.min_by_key(|codes| codes.len() + codes.iter().filter(|&&code| code == b'\n').count())
    }
}

/// The codes that move the cursor by this much.
fn movement(mut dx: i32, mut dy: i32) -> Option<Vec<u8>> {
    let mut codes = Vec::new();
    while (dx, dy) != (0, 0) {
        let (x, y) = (dx.clamp(-16, 19), dy.clamp(-16, 19));
        match (x, y) {
            (4, 0) => codes.push(b' '),
            (_, 0) => codes.extend([3, digit(x + 16)?]),
            (0, _) => codes.extend([4, digit(y + 16)?]),
            _ => codes.extend([5, digit(x + 16)?, digit(y + 16)?]),
        }
        (dx, dy) = (dx - x, dy - y);
        require(codes.len() < 40)?;
    }
    Some(codes)
}
