//! Sizes in pixels, and shapes on the grid.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The grid spans a screen from 0 to this number on both axes.
pub const GRID: f64 = 1000.0;

/// Converting to the grid rounds by about 1e-13. This slack keeps a point on an edge a hit, and
/// is a hundred-millionth of a pixel on the widest screen.
const SLACK: f64 = 1e-9;

/// A picture's size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    pub fn diagonal(self) -> f64 {
        f64::from(self.width).hypot(self.height.into())
    }

    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// The largest size of this shape within both limits; never larger than this one.
    pub fn capped(self, max_side: Option<u32>, max_pixels: Option<u64>) -> Self {
        let by_side = max_side.map_or(1.0, |most| f64::from(most) / f64::from(self.width.max(self.height)));
        let by_area = max_pixels.map_or(1.0, |most| (most as f64 / self.pixels() as f64).sqrt());
        let scale = by_side.min(by_area).min(1.0);
        let side = |pixels: u32| ((f64::from(pixels) * scale + SLACK) as u32).max(1);
        Self::new(side(self.width), side(self.height))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}×{}", self.width, self.height)
    }
}

/// A point on the grid, stored as `[x, y]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn from_pixels(x: f64, y: f64, size: Size) -> Self {
        Self { x: x * GRID / f64::from(size.width), y: y * GRID / f64::from(size.height) }
    }

    pub fn on_grid(self) -> bool {
        Rect::WHOLE.contains(self)
    }

    /// The distance in pixels of a screen of this size.
    pub fn distance(self, other: Self, size: Size) -> f64 {
        ((self.x - other.x) * f64::from(size.width)).hypot((self.y - other.y) * f64::from(size.height)) / GRID
    }
}

impl From<[f64; 2]> for Point {
    fn from([x, y]: [f64; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Point> for [f64; 2] {
    fn from(point: Point) -> Self {
        [point.x, point.y]
    }
}

/// A box on the grid, stored as `[x_min, y_min, x_max, y_max]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "[f64; 4]", into = "[f64; 4]")]
pub struct Rect {
    pub min: Point,
    pub max: Point,
}

impl Rect {
    pub const WHOLE: Self = Self { min: Point { x: 0.0, y: 0.0 }, max: Point { x: GRID, y: GRID } };

    pub fn is_ordered(&self) -> bool {
        self.min.x <= self.max.x && self.min.y <= self.max.y
    }

    /// Edges and corners count as inside.
    pub fn contains(&self, point: Point) -> bool {
        (self.min.x - SLACK..=self.max.x + SLACK).contains(&point.x)
            && (self.min.y - SLACK..=self.max.y + SLACK).contains(&point.y)
    }

    pub fn centre(&self) -> Point {
        Point { x: self.min.x.midpoint(self.max.x), y: self.min.y.midpoint(self.max.y) }
    }

    pub fn area(&self) -> f64 {
        (self.max.x - self.min.x).max(0.0) * (self.max.y - self.min.y).max(0.0)
    }

    /// Intersection over union; 0 if neither box has an area.
    pub fn iou(&self, other: &Self) -> f64 {
        let shared = Self::from([
            self.min.x.max(other.min.x),
            self.min.y.max(other.min.y),
            self.max.x.min(other.max.x),
            self.max.y.min(other.max.y),
        ])
        .area();
        let union = self.area() + other.area() - shared;
        if union > 0.0 { (shared / union).min(1.0) } else { 0.0 }
    }

    /// The point of this box that is closest to `point`.
    pub fn nearest(&self, point: Point) -> Point {
        Point { x: point.x.max(self.min.x).min(self.max.x), y: point.y.max(self.min.y).min(self.max.y) }
    }

    pub fn to_pixels(self, size: Size) -> PixelRect {
        let (width, height) = (f64::from(size.width), f64::from(size.height));
        PixelRect {
            left: self.min.x * width / GRID,
            top: self.min.y * height / GRID,
            right: self.max.x * width / GRID,
            bottom: self.max.y * height / GRID,
        }
    }
}

impl From<[f64; 4]> for Rect {
    fn from([x_min, y_min, x_max, y_max]: [f64; 4]) -> Self {
        Self { min: Point { x: x_min, y: y_min }, max: Point { x: x_max, y: y_max } }
    }
}

impl From<Rect> for [f64; 4] {
    fn from(rect: Rect) -> Self {
        [rect.min.x, rect.min.y, rect.max.x, rect.max.y]
    }
}

/// A box in pixels of a screen, from its top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PixelRect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl PixelRect {
    pub fn to_grid(self, size: Size) -> Rect {
        Rect {
            min: Point::from_pixels(self.left, self.top, size),
            max: Point::from_pixels(self.right, self.bottom, size),
        }
    }
}

/// An outline on the grid, stored as `[[x, y], …]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Polygon(pub Vec<Point>);

impl Polygon {
    /// The even-odd rule. The outline itself counts as inside.
    pub fn contains(&self, point: Point) -> bool {
        let mut inside = false;
        for (a, b) in self.0.iter().zip(self.0.iter().cycle().skip(1)) {
            let (dx, dy) = (b.x - a.x, b.y - a.y);
            let off_line = (dx * (point.y - a.y) - dy * (point.x - a.x)).abs();
            if off_line <= SLACK * dx.hypot(dy) && bounds(&[*a, *b]).contains(point) {
                return true;
            }
            if (a.y > point.y) != (b.y > point.y) && point.x < a.x + dx * (point.y - a.y) / dy {
                inside = !inside;
            }
        }
        inside
    }
}

fn bounds(points: &[Point]) -> Rect {
    let none = [f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY];
    let widen = |[x0, y0, x1, y1]: [f64; 4], p: &Point| [x0.min(p.x), y0.min(p.y), x1.max(p.x), y1.max(p.y)];
    points.iter().fold(none, widen).into()
}

/// Where a target is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape<'a> {
    Box(Rect),
    Polygon(&'a Polygon),
}

impl Shape<'_> {
    pub fn contains(&self, point: Point) -> bool {
        match self {
            Self::Box(rect) => rect.contains(point),
            Self::Polygon(polygon) => polygon.contains(point),
        }
    }

    /// In pixels, from a point to the nearest part of the shape; 0 inside it.
    pub fn distance(&self, point: Point, size: Size) -> f64 {
        let corners = match self {
            _ if self.contains(point) => return 0.0,
            Self::Box(rect) => return rect.nearest(point).distance(point, size),
            Self::Polygon(polygon) => &polygon.0,
        };
        let (wide, high) = (f64::from(size.width).powi(2), f64::from(size.height).powi(2));
        let to_edge = |(a, b): (&Point, &Point)| {
            let (dx, dy) = (b.x - a.x, b.y - a.y);
            let along = ((point.x - a.x) * dx * wide + (point.y - a.y) * dy * high)
                / (dx * dx * wide + dy * dy * high);
            let along = if along.is_nan() { 0.0 } else { along.clamp(0.0, 1.0) };
            Point { x: a.x + along * dx, y: a.y + along * dy }.distance(point, size)
        };
        corners.iter().zip(corners.iter().cycle().skip(1)).map(to_edge).fold(f64::INFINITY, f64::min)
    }

    pub fn bounds(&self) -> Rect {
        match self {
            Self::Box(rect) => *rect,
            Self::Polygon(polygon) => bounds(&polygon.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn point(x: f64, y: f64) -> Point {
        Point { x, y }
    }

    #[test]
    fn iou_of_known_boxes() {
        let rect = Rect::from([10.0, 20.0, 30.0, 60.0]);
        assert_eq!(rect.iou(&Rect::from([20.0, 30.0, 50.0, 70.0])), 300.0 / 1700.0);
        assert_eq!(rect.iou(&rect), 1.0);
        assert_eq!(rect.iou(&Rect::from([40.0, 70.0, 50.0, 80.0])), 0.0);
        let dot = Rect::from([5.0; 4]);
        assert_eq!(dot.iou(&dot), 0.0);
    }

    #[test]
    fn a_polygon_follows_the_even_odd_rule() {
        let corners = [[10.0, 10.0], [50.0, 14.0], [50.0, 50.0], [30.0, 20.0], [10.0, 50.0]];
        let notched = Polygon(corners.map(Point::from).into());
        for inside in [
            [15.0, 20.0],
            [45.0, 20.0],
            [30.0, 12.0],
            [40.0, 35.0],
            [50.0, 50.0],
            [10.0, 30.0],
            [39.0, 33.0],
            [21.0, 33.0],
            [10.0 - 1e-10, 30.0],
        ] {
            assert!(notched.contains(inside.into()), "{inside:?}");
        }
        for outside in [
            [30.0, 40.0],
            [5.0, 20.0],
            [55.0, 20.0],
            [30.0, 11.9],
            [10.0, 60.0],
            [38.0, 33.0],
            [22.0, 33.0],
            [0.0, 14.0],
        ] {
            assert!(!notched.contains(outside.into()), "{outside:?}");
        }
        assert_eq!(Shape::Polygon(&notched).bounds(), Rect::from([10.0, 10.0, 50.0, 50.0]));
    }

    #[test]
    fn a_box_is_in_order_on_both_axes_and_a_point_on_the_grid_up_to_its_edge() {
        let boxes = [[1.0, 2.0, 1.0, 2.0], [3.0, 2.0, 1.0, 4.0], [1.0, 4.0, 3.0, 2.0]];
        assert_eq!(boxes.map(|sides| Rect::from(sides).is_ordered()), [true, false, false]);
        assert_eq!(<[f64; 4]>::from(Rect::from(boxes[1])), boxes[1]);
        assert!(point(0.0, GRID).on_grid() && !point(0.0, GRID + 0.001).on_grid());
        assert_eq!([-1.0, 1.0].map(|x| Shape::Box(Rect::WHOLE).contains(point(x, 1.0))), [false, true]);
    }

    #[test]
    fn distances_are_in_pixels() {
        let rect = Rect::from([100.0, 100.0, 200.0, 300.0]);
        let far = point(215.0, 20.0);
        assert_eq!(rect.nearest(far).distance(far, Size::new(2000, 500)), 50.0);
        assert_eq!(<[f64; 2]>::from(rect.centre()), [150.0, 200.0]);
    }

    #[test]
    fn a_cap_keeps_the_shape_and_never_enlarges() {
        let size = Size::new(1440, 900);
        assert_eq!(size.capped(Some(720), None).to_string(), "720×450");
        assert_eq!(size.capped(None, Some(360 * 225)), Size::new(360, 225));
        assert_eq!(size.capped(Some(4000), Some(1 << 30)), size);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn corners_are_hits_and_their_neighbours_are_not(width in 50..8000u32, height in 50..8000u32, x in 1..40u32, y in 1..40u32) {
            let size = Size::new(width, height);
            let (left, top) = (f64::from(x), f64::from(y));
            let pixels = PixelRect { left, top, right: left + 7.0, bottom: top + 3.0 };
            let rect = pixels.to_grid(size);
            // Dividing first rounds otherwise than `from_pixels` does.
            let at = |x: f64, y: f64| point(x / f64::from(width) * GRID, y / f64::from(height) * GRID);
            prop_assert!(rect.contains(at(left, top)) && rect.contains(at(left + 7.0, top + 3.0)));
            prop_assert!(!rect.contains(at(left - 0.001, top)) && !rect.contains(at(left, top + 3.001)));
            let back = rect.to_pixels(size);
            let errors = [back.left - left, back.top - top, back.right - pixels.right, back.bottom - pixels.bottom];
            prop_assert!(errors.iter().all(|error| error.abs() < 1e-9));
        }

        #[test]
        fn iou_is_a_symmetric_share(a in any::<[u8; 4]>(), b in any::<[u8; 4]>()) {
            let (a, b) = (Rect::from(a.map(f64::from)), Rect::from(b.map(f64::from)));
            prop_assert_eq!(a.iou(&b), b.iou(&a));
            prop_assert!((0.0..=1.0).contains(&a.iou(&b)));
        }
    }
}
