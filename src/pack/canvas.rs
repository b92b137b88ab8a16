//! The orders in which a decoder's loop can visit a part of memory.

use std::ops::Range;

use super::snippet::plus;
use super::wanted::{Cell, Wanted};
use crate::cart::layout::{self, FLAGS, MAP, SFX, SHARED, WIDTH};

/// The widths of strips. Each divides that of every surface.
const STRIPS: [usize; 3] = [4, 8, 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// Pixels, through `sset`.
    Sheet,
    /// Cells, through `mset`.
    Map,
    /// Bytes, through `poke`.
    Bytes,
    /// Half bytes, through `poke`. The loop's variable is an address that advances by halves.
    Nibbles,
}

/// Cells, numbered by a loop's variable `i`.
#[derive(Clone, Debug)]
pub struct Canvas {
    pub surface: Surface,
    /// How far back in the loop the neighbour in the previous row or column is.
    pub line: usize,
    /// The numbers of the first and past the last cell that must be written.
    pub span: Range<usize>,
    /// The arguments that name cell `i`.
    place: String,
    /// An expression for what the neighbour in the previous line holds, on a surface that has lines.
    pub neighbour: Option<String>,
    /// The number of `cells[0]`.
    origin: usize,
    cells: Vec<Cell>,
}

impl Canvas {
    fn new(surface: Surface, line: usize, place: String, origin: usize, cells: Vec<Cell>) -> Option<Self> {
        let needed = |cell: &Cell| cell.is_needed();
        let mut span = origin + cells.iter().position(needed)?..origin + cells.iter().rposition(needed)? + 1;
        if surface == Surface::Nibbles {
            span = span.start & !1..span.end.next_multiple_of(2);
        }
        Some(Self { surface, line, span, place, neighbour: None, origin, cells })
    }

    /// The ways to visit what is needed in `range`, which starts and ends at rows. None writes outside it.
    pub fn all(wanted: &Wanted, range: Range<usize>) -> Vec<Self> {
        let mut all = Vec::new();
        let row = WIDTH / 2;
        if range.end <= MAP {
            let rows = range.start / row..range.end / row;
            all.extend(
                Grid { surface: Surface::Sheet, width: WIDTH, rows: rows.clone(), cell: &|x, y| wanted.pixel(x, y) }
                    .canvases(),
            );
            all.extend(
                Grid { surface: Surface::Bytes, width: row, rows, cell: &|x, y| wanted.byte(x + y * row) }.canvases(),
            );
        }
        if let Some(top) =
            [MAP..FLAGS, SHARED..MAP].into_iter().position(|half| half.start <= range.start && range.end <= half.end)
        {
            let first = top * 32 + range.start % SHARED / WIDTH;
            let rows = first..first + range.len() / WIDTH;
            all.extend(
                Grid { surface: Surface::Map, width: WIDTH, rows, cell: &|x, y| wanted.byte(layout::cell(x, y)) }
                    .canvases(),
            );
        }
        if range.start >= SFX {
            // Every note's pitch, then every note's volume and effect.
            let notes = Grid {
                surface: Surface::Bytes,
                width: 2,
                rows: range.start / 2..range.end / 2,
                cell: &|x, y| wanted.byte(x + y * 2),
            };
            all.extend(notes.bounds().and_then(|(_, rows)| notes.by_columns(rows)));
        }
        let bytes = |from: usize| (from..range.end).map(|address| wanted.byte(address)).collect();
        all.extend(Self::new(Surface::Bytes, row, "i".into(), range.start, bytes(range.start)));
        if let Some(first) = wanted.needed(range.clone()).next().filter(|&first| first > 1) {
            all.extend(Self::new(Surface::Bytes, row, plus("i", first as i32 - 1), 1, bytes(first)));
        }
        let nibbles = (2 * range.start..2 * range.end).map(|index| wanted.nibble(index)).collect();
        all.extend(Self::new(Surface::Nibbles, WIDTH, "i".into(), 2 * range.start, nibbles));
        all
    }

    /// The cells from number `start` to the last that is needed.
    pub fn cells_from(&self, start: usize) -> &[Cell] {
        &self.cells[start - self.origin..self.span.end - self.origin]
    }

    pub fn cells(&self) -> &[Cell] {
        self.cells_from(self.span.start)
    }

    /// Where a loop may start: at the first needed cell, or at `handy` if that is not much earlier.
    pub fn starts(&self, handy: usize) -> Vec<usize> {
        let is_near = (self.origin..self.span.start).contains(&handy) && self.span.start - handy <= 24 * handy.max(1);
        std::iter::once(self.span.start).chain(is_near.then_some(handy)).collect()
    }

    /// The head of a loop from cell `start` to the last that is needed.
    pub fn for_loop(&self, start: usize) -> String {
        format!("for i={start},{} do", self.span.end - 1)
    }

    /// Whether a cell takes a value modulo 16 rather than 256.
    pub fn is_narrow(&self) -> bool {
        matches!(self.surface, Surface::Sheet | Surface::Nibbles)
    }

    /// The statement that gives cell `i` a value, which is floored.
    pub fn write(&self, value: &str) -> String {
        let place = &self.place;
        match self.surface {
            Surface::Sheet => format!("sset({place},{value})"),
            Surface::Map => format!("mset({place},{value})"),
            Surface::Bytes => format!("poke({place},{value})"),
            // Each byte is written twice, and the second time shifts the first half into place.
            Surface::Nibbles => format!("poke(i,@i/16+({value})*16)"),
        }
    }
}

/// Some rows of a surface.
pub struct Grid<'a> {
    pub surface: Surface,
    pub width: usize,
    pub rows: Range<usize>,
    pub cell: &'a dyn Fn(usize, usize) -> Cell,
}

impl Grid<'_> {
    /// The columns and rows that hold all the needed cells.
    pub fn bounds(&self) -> Option<(Range<usize>, Range<usize>)> {
        let mut rows = self.rows.clone().filter(|&y| (0..self.width).any(|x| (self.cell)(x, y).is_needed()));
        let top = rows.next()?;
        let rows = top..rows.next_back().unwrap_or(top) + 1;
        let mut columns = (0..self.width).filter(|&x| rows.clone().any(|y| (self.cell)(x, y).is_needed()));
        let left = columns.next()?;
        Some((left..columns.next_back().unwrap_or(left) + 1, rows))
    }

    fn canvases(&self) -> Vec<Canvas> {
        let Some((columns, rows)) = self.bounds() else { return Vec::new() };
        // An edge at 0 saves an addition.
        let widened = |tight: &Range<usize>, least: usize| {
            let starts = [Some(tight.start), (least == 0 && (1..=16).contains(&tight.start)).then_some(0)];
            starts.into_iter().flatten().map(|start| start..tight.end).collect::<Vec<_>>()
        };
        let by_rows = widened(&columns, 0).into_iter().map(|columns| self.by_rows(columns, rows.clone()));
        let by_columns = widened(&rows, self.rows.start).into_iter().map(|rows| self.by_columns(rows));
        let in_strips = STRIPS.map(|strip| self.in_strips(strip, columns.end, rows.clone()));
        by_rows.chain(by_columns).chain(in_strips).flatten().collect()
    }

    /// The arguments for a cell whose x and y are each an expression plus a constant.
    fn place(&self, [x, y]: [(&str, i32); 2]) -> String {
        match self.surface {
            Surface::Bytes => plus(&format!("{}*{}+{}", y.0, self.width, x.0), x.1 + y.1 * self.width as i32),
            _ => format!("{},{}", plus(x.0, x.1), plus(y.0, y.1)),
        }
    }

    /// A canvas that runs along `axis` for the length of `along`, starting with line number `first`.
    fn lines(&self, axis: usize, along: Range<usize>, first: usize, cells: Vec<Cell>) -> Option<Canvas> {
        let line = along.len();
        let (within, across) = (format!("i%{line}"), format!("i\\{line}"));
        let place = |back: i32| {
            let mut coordinates = [(&within[..], along.start as i32), (&across[..], -back)];
            coordinates.rotate_left(axis);
            self.place(coordinates)
        };
        let getter =
            [(Surface::Sheet, "sget"), (Surface::Map, "mget")].into_iter().find(|known| known.0 == self.surface);
        let neighbour = getter.map(|(_, getter)| format!("{getter}({})", place(1)));
        Some(Canvas { neighbour, ..Canvas::new(self.surface, line, place(0), first * line, cells)? })
    }

    fn by_rows(&self, columns: Range<usize>, rows: Range<usize>) -> Option<Canvas> {
        let cells = rows.clone().flat_map(|y| columns.clone().map(move |x| (self.cell)(x, y))).collect();
        self.lines(0, columns, rows.start, cells)
    }

    /// Row by row within each of some upright strips, so that the row above is near enough to copy cheaply.
    fn in_strips(&self, strip: usize, width: usize, rows: Range<usize>) -> Option<Canvas> {
        let (height, area) = (rows.len(), Some(strip * rows.len()).filter(|_| width > 2 * strip)?);
        let place = self.place([
            (&format!("i\\{area}*{strip}+i%{strip}"), 0),
            (&format!("i\\{strip}%{height}"), rows.start as i32),
        ]);
        let cell = |at: usize| (self.cell)(at / area * strip + at % strip, rows.start + at / strip % height);
        Canvas::new(self.surface, strip, place, 0, (0..width.div_ceil(strip) * area).map(cell).collect())
    }

    fn by_columns(&self, rows: Range<usize>) -> Option<Canvas> {
        let cells = (0..self.width).flat_map(|x| rows.clone().map(move |y| (self.cell)(x, y))).collect();
        self.lines(1, rows, 0, cells)
    }
}
