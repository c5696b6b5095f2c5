//! Carries out one action. Whether its requests may leave is the guard's business.

use std::time::Duration;

use anyhow::Result;

use super::SCREEN;
use super::action::{Action, NOTCH_PIXELS, Position, Target};
use super::page::{Mistake, Page};
use crate::browser::{Button, Keystroke};
use crate::geometry::{Frame, GRID, Point};

const MOST_SCROLL_PIXELS: f64 = 10_000.0;
const MIDDLE: Point = Point { x: GRID / 2.0, y: GRID / 2.0 };

#[derive(Default)]
pub struct Performed {
    /// Why it could not be done, for the model to mend.
    pub mistake: Option<String>,
    /// What the harness has to say of it, if that is more than that it is done.
    pub answer: Option<String>,
    /// What the page gave: a table's cells, or the names that come close.
    pub quoted: Option<String>,
    pub points: Vec<Point>,
    /// The part of the screen that the model asked to see: left, top, right and bottom, in pixels.
    pub crop: Option<[u32; 4]>,
}

pub async fn perform(page: &Page<'_>, frame: Frame, action: &Action) -> Result<Performed> {
    let mut performer = Performer { page, frame, performed: Performed::default() };
    let outcome = performer.carry_out(action).await;
    let mut performed = performer.performed;
    if let Err(error) = outcome {
        let Mistake { message, quoted } = error.downcast()?;
        (performed.mistake, performed.quoted) = (Some(message), quoted);
    }
    Ok(performed)
}

/// The far edges are on the grid, and just off the screen.
fn pixel(at: Point) -> [f64; 2] {
    [(at.x, SCREEN.width), (at.y, SCREEN.height)]
        .map(|(along, side)| (along * f64::from(side) / GRID).clamp(0.0, f64::from(side - 1)))
}

struct Performer<'a> {
    page: &'a Page<'a>,
    frame: Frame,
    performed: Performed,
}

impl Performer<'_> {
    async fn carry_out(&mut self, action: &Action) -> Result<()> {
        let (page, tab) = (self.page, self.page.tab);
        match action {
            Action::Navigate { url } => page.navigate(url).await,
            Action::Click(Target::Named(element)) => {
                let element = page.find(element).await?;
                tab.click(self.mark(element.reach().await?), Button::Left, 1).await
            }
            Action::Fill { element, text } => {
                let element = page.find(element).await?;
                self.mark(element.reach().await?);
                element.fill(text).await
            }
            Action::Select { element, option } => {
                let element = page.find(element).await?;
                self.mark(element.reach().await?);
                element.select(option).await
            }
            Action::ExtractTable { name, nth } => {
                self.performed.quoted = Some(page.table(name.as_deref(), *nth).await?);
                Ok(())
            }
            Action::Login {} => page.login().await,
            Action::Click(Target::At(at)) => tab.click(self.aim(Some(*at))?, Button::Left, 1).await,
            Action::RightClick(at) => tab.click(self.aim(Some(*at))?, Button::Right, 1).await,
            Action::DoubleClick(at) => tab.click(self.aim(Some(*at))?, Button::Left, 2).await,
            Action::Clicks { at, button, times } => tab.click(self.aim(*at)?, *button, *times).await,
            Action::Move(at) => tab.hover(self.aim(Some(*at))?).await,
            Action::ButtonDown(at) => tab.set_button(self.aim(*at)?, true).await,
            Action::ButtonUp(at) => tab.set_button(self.aim(*at)?, false).await,
            Action::Drag { from, to_x, to_y } => {
                self.drag(Some(*from), &[Position { x: *to_x, y: *to_y }]).await
            }
            Action::DragThrough { from, path } => self.drag(*from, path).await,
            Action::Scroll { at, direction, amount } => {
                let middle = Position { x: self.frame.width / 2.0, y: self.frame.height / 2.0 };
                self.scroll(at.or(Some(middle)), direction.by(amount.unwrap_or(5.0) * NOTCH_PIXELS)).await
            }
            Action::Wheel { at, pixels } => self.scroll(*at, *pixels).await,
            Action::Type { text } => page.type_text(text).await,
            Action::Key { key, repeat } => {
                if Keystroke::parse(key).is_some_and(Keystroke::needs_window) {
                    let answer =
                        "The page got the keys. This browser has no address bar, tabs, search or zoom.";
                    self.performed.answer = Some(answer.into());
                }
                page.press(key, repeat.unwrap_or(1)).await
            }
            Action::KeysDown(keys) => page.hold(keys).await,
            Action::KeysUp(keys) => page.release(keys).await,
            Action::Holding { keys, action } => {
                page.hold(keys).await?;
                let outcome = Box::pin(self.carry_out(action)).await;
                page.release(keys).await.and(outcome)
            }
            Action::Sequence(actions) => {
                for (index, action) in actions.iter().enumerate() {
                    if index > 0 {
                        page.settle().await?;
                    }
                    Box::pin(self.carry_out(action)).await?;
                }
                Ok(())
            }
            Action::Wait { seconds } => {
                tokio::time::sleep(Duration::from_secs_f64(seconds.unwrap_or(1.0).clamp(0.0, 10.0))).await;
                Ok(())
            }
            Action::TellPointer => {
                let (Point { x, y }, Frame { width, height }) = (self.pointer(), self.frame);
                self.performed.answer = Some(format!("X={:.0},Y={:.0}", x * width / GRID, y * height / GRID));
                Ok(())
            }
            Action::Zoom(corners) => self.zoom(*corners),
            Action::Unavailable => Err(Mistake::new("This browser cannot do that. Try another way.").into()),
            Action::ReadPage { .. } | Action::Screenshot {} | Action::Done { .. } | Action::Words(_) => {
                Ok(())
            }
        }
    }

    fn pointer(&self) -> Point {
        self.page.tab.pointer().map_or(MIDDLE, |[x, y]| Point::from_pixels(x, y, SCREEN))
    }

    /// Notes a point for the replay, and gives its pixel.
    fn mark(&mut self, point: Point) -> [f64; 2] {
        self.performed.points.push(point);
        pixel(point)
    }

    /// The same for a position of the model's. Without one, the pointer stays where it is.
    fn aim(&mut self, at: Option<Position>) -> Result<[f64; 2], Mistake> {
        let point = at.map_or(self.pointer(), |at| self.frame.to_grid(at.x, at.y));
        if !point.on_grid() {
            let Frame { width, height } = self.frame;
            let range = format!("x runs from 0 to {width}, and y from 0 to {height}");
            return Err(Mistake::new(format!("That is off the screen: {range}.")));
        }
        Ok(self.mark(point))
    }

    async fn drag(&mut self, from: Option<Position>, path: &[Position]) -> Result<()> {
        let from = self.aim(from)?;
        let path: Vec<[f64; 2]> = path.iter().map(|at| self.aim(Some(*at))).collect::<Result<_, _>>()?;
        self.page.tab.drag(from, &path).await
    }

    async fn scroll(&mut self, at: Option<Position>, pixels: [f64; 2]) -> Result<()> {
        let pixels = pixels.map(|along| along.clamp(-MOST_SCROLL_PIXELS, MOST_SCROLL_PIXELS));
        self.page.tab.scroll(self.aim(at)?, pixels).await
    }

    /// What reaches past the screen is cut off.
    fn zoom(&mut self, [first, second]: [Position; 2]) -> Result<()> {
        let edge = |along: f64, of: f64, side: u32| ((along * f64::from(side) / of).round() as u32).min(side);
        let [left, right] = [first.x, second.x].map(|x| edge(x, self.frame.width, SCREEN.width));
        let [top, bottom] = [first.y, second.y].map(|y| edge(y, self.frame.height, SCREEN.height));
        if left >= right || top >= bottom {
            return Err(Mistake::new("That region is empty. Give its left, top, right and bottom.").into());
        }
        self.performed.crop = Some([left, top, right, bottom]);
        Ok(())
    }
}
