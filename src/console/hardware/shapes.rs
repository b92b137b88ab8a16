//! Lines, rectangles, circles and ovals, pixel for pixel as the console draws them.

use super::canvas::{Canvas, Ink, overlap};

pub type Point = (i32, i32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Outline,
    Filled,
    /// Everything but the shape.
    Inverted,
}

/// Visits the pixels of a line that are inside the clip, each with its distance in steps from the first end.
#[inline]
pub fn trace_line(canvas: &mut Canvas, from: Point, to: Point, mut visit: impl FnMut(&mut Canvas, Point, i32)) {
    if !canvas.shows_any(from, to) {
        return;
    }
    let reversed = to.1 < from.1;
    let (top, bottom) = if reversed { (to, from) } else { (from, to) };
    let (dx, dy) = (bottom.0 - top.0, bottom.1 - top.1);
    let steps = dx.abs().max(dy);
    // One axis moves a whole pixel at each step, which says where the line can be on screen.
    let near = match dx {
        _ if dy == steps => -top.1..128 - top.1,
        0.. => -top.0..128 - top.0,
        _ => top.0 - 127..top.0 + 1,
    };
    let [step_x, step_y] = [dx, dy].map(|distance| (i64::from(distance) << 16) / i64::from(steps.max(1)));
    for step in overlap(&(0..steps + 1), &near) {
        let along = |start: i32, rate: i64| start + ((i64::from(step) * rate + 0x8000) >> 16) as i32;
        let (x, y) = (along(top.0, step_x), along(top.1, step_y));
        if canvas.shows(x, y) {
            visit(canvas, (x, y), if reversed { steps - step } else { step });
            canvas.memory.cycles += 1;
        }
        canvas.memory.overhead += 3;
    }
}

pub fn line(canvas: &mut Canvas, from: Point, to: Point, ink: &Ink) {
    if from.0 == to.0 || from.1 == to.1 {
        let (first, last) = corners(from, to);
        canvas.fill(first, last, ink);
    } else {
        trace_line(canvas, from, to, |canvas, (x, y), _| canvas.dot(x, y, ink));
    }
}

/// The top left and bottom right of the box between two corners.
fn corners(one: Point, other: Point) -> (Point, Point) {
    ((one.0.min(other.0), one.1.min(other.1)), (one.0.max(other.0), one.1.max(other.1)))
}

pub fn rectangle(canvas: &mut Canvas, one: Point, other: Point, style: Style, ink: &Ink) {
    let (first, last) = corners(one, other);
    match style {
        Style::Filled => canvas.fill(first, last, ink),
        _ => Rounded { first, last, reach: (0, 0) }.draw(canvas, style, ink, std::iter::once((0, 0))),
    }
}

/// `even` adds a column and a row in the middle, so that the width is even.
pub fn circle(canvas: &mut Canvas, centre: Point, radius: i32, even: bool, style: Style, ink: &Ink) {
    let last = (centre.0 + i32::from(even), centre.1 + i32::from(even));
    if radius >= 0 {
        Rounded { first: centre, last, reach: (radius, radius) }.draw(canvas, style, ink, quarter_circle(radius));
    } else if style == Style::Inverted {
        canvas.fill((0, 0), (127, 127), ink);
    }
}

pub fn oval(canvas: &mut Canvas, one: Point, other: Point, style: Style, ink: &Ink) {
    let (first, last) = corners(one, other);
    let reach = ((last.0 - first.0) / 2, (last.1 - first.1) / 2);
    if reach.0 == 0 || reach.1 == 0 {
        return rectangle(canvas, first, last, if style == Style::Outline { Style::Filled } else { style }, ink);
    }
    Rounded::within(first, last, reach).draw(canvas, style, ink, quarter_oval(reach));
}

pub fn rounded_rectangle(canvas: &mut Canvas, first: Point, size: Point, radius: i32, style: Style, ink: &Ink) {
    if size.0 > 0 && size.1 > 0 {
        // The manual's corner of radius 2 lacks three pixels, as a circle of radius 3 does.
        let radius = if radius > 0 { (radius + 1).min((size.0.min(size.1) - 1) / 2) } else { 0 };
        let last = (first.0 + size.0 - 1, first.1 + size.1 - 1);
        Rounded::within(first, last, (radius, radius)).draw(canvas, style, ink, quarter_circle(radius));
    }
}

fn quarter_circle(radius: i32) -> impl Iterator<Item = Point> {
    let eighth = std::iter::successors(Some((radius, 0, 1 - radius)), |&(x, y, error)| {
        let y = y + 1;
        Some(if error < 0 { (x, y, error + 2 * y + 1) } else { (x - 1, y, error + 2 * (y - x + 1) + 1) })
    });
    eighth.take_while(|(x, y, _)| x >= y).flat_map(|(x, y, _)| [(x, y), (y, x)])
}

fn quarter_oval((a, b): Point) -> impl Iterator<Item = Point> {
    let (aa, bb) = (i64::from(a).pow(2), i64::from(b).pow(2));
    let (quarter_aa, quarter_bb) = (aa / 4 + i64::from(a % 2), bb / 4 + i64::from(b % 2));
    let points = std::iter::successors(Some((0, i64::from(b))), move |&(x, y)| {
        let error = bb * x * (x + 1) + aa * y * (y - 1) - aa * bb;
        Some(if error + bb * x <= -quarter_aa - bb || error + aa * y <= -quarter_bb {
            (x + 1, y)
        } else if error - aa * y <= -quarter_bb - aa {
            (x + 1, y - 1)
        } else {
            (x, y - 1)
        })
    });
    points.map(|(x, y)| (x as i32, y as i32)).take_while(move |&(x, y)| y >= 0 && x <= a)
}

/// Four quarters of a curve, joined by straight edges.
struct Rounded {
    /// The centres of the top left and the bottom right quarter.
    first: Point,
    last: Point,
    /// How far the curve goes from its centre.
    reach: Point,
}

impl Rounded {
    fn within(first: Point, last: Point, reach: Point) -> Self {
        Self { first: (first.0 + reach.0, first.1 + reach.1), last: (last.0 - reach.0, last.1 - reach.1), reach }
    }

    fn draw(&self, canvas: &mut Canvas, style: Style, ink: &Ink, quarter: impl Iterator<Item = Point>) {
        let &Self { first: (left, top), last: (right, bottom), reach: (across, down) } = self;
        if style != Style::Inverted && !canvas.shows_any((left - across, top - down), (right + across, bottom + down)) {
            return;
        }
        canvas.memory.overhead += 8 * (across + down) as u64 + 16;
        if style == Style::Outline {
            quarter.for_each(|(x, y)| {
                for (x, y) in
                    [(left - x, top - y), (right + x, top - y), (left - x, bottom + y), (right + x, bottom + y)]
                {
                    canvas.dot(x, y, ink);
                }
            });
            canvas.memory.cycles += 2 * (across + down).min(256) as u64;
            if right - left > 1 {
                [top - down, bottom + down].into_iter().for_each(|y| canvas.span(left, right, y, ink));
            }
            if bottom - top > 1 {
                [left - across, right + across].into_iter().for_each(|x| canvas.fill((x, top), (x, bottom), ink));
            }
            return;
        }
        let mut widths = [-1; 128];
        quarter.for_each(|(x, y)| {
            for row in [top - y, bottom + y] {
                if let Some(width) = widths.get_mut(row as usize) {
                    *width = x.max(*width);
                }
            }
        });
        let rows = if style == Style::Filled { top - down..bottom + down + 1 } else { 0..128 };
        for y in overlap(&rows, &canvas.rows) {
            match (if top < y && y < bottom { across } else { widths[y as usize] }, style) {
                (..0, Style::Filled) => {}
                (width, Style::Filled) => canvas.span(left - width, right + width, y, ink),
                (..0, _) => canvas.span(0, 127, y, ink),
                (width, _) => {
                    canvas.span(0, left - width - 1, y, ink);
                    canvas.span(right + width + 1, 127, y, ink);
                }
            }
        }
    }
}
