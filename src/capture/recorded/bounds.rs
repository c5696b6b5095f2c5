//! Where a recorded element is, in the units of its tree: CSS pixels, points or pixels.

use image::{Rgb, RgbImage};

use crate::capture::css_box::CssBox;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Bounds {
    pub fn new(left: f64, top: f64, width: f64, height: f64) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub fn width(self) -> f64 {
        (self.right - self.left).max(0.0)
    }

    pub fn height(self) -> f64 {
        (self.bottom - self.top).max(0.0)
    }

    pub fn area(self) -> f64 {
        self.width() * self.height()
    }

    /// The part that both have, which has no area if they are apart.
    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub fn grown(self, by: f64) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub fn scaled(self, by: f64) -> Self {
        Self { left: self.left * by, top: self.top * by, right: self.right * by, bottom: self.bottom * by }
    }

    /// Whether `other` is inside, but for rounding.
    pub fn holds(self, other: Self) -> bool {
        self.grown(1.5).intersection(other) == other
    }

    /// The point at these shares of its width and height.
    pub fn point(self, across: f64, down: f64) -> Self {
        Self::new(self.left + across * self.width(), self.top + down * self.height(), 0.0, 0.0)
    }

    pub fn is_level_with(self, other: Self) -> bool {
        self.intersection(other).height() > 0.5 * self.height().min(other.height())
    }

    pub fn gap(self, other: Self) -> f64 {
        let between = self.intersection(other);
        (between.left - between.right).max(between.top - between.bottom).max(0.0)
    }

    /// The pixels of a picture that it touches.
    pub fn pixels(self, picture: &RgbImage) -> impl Iterator<Item = (u32, u32)> + use<> {
        let span = |from: f64, to: f64, side: u32| from as u32..(to.ceil() as u32).min(side);
        let columns = span(self.left, self.right, picture.width());
        span(self.top, self.bottom, picture.height()).flat_map(move |y| columns.clone().map(move |x| (x, y)))
    }

    pub fn paint(self, picture: &mut RgbImage, colour: Rgb<u8>) {
        self.pixels(picture).for_each(|at| picture[at] = colour);
    }
}

impl From<Bounds> for CssBox {
    fn from(Bounds { left, top, right, bottom }: Bounds) -> Self {
        Self([left, top, right, bottom])
    }
}
