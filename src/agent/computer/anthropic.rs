//! Anthropic's toolset and its older single tool, which have the same actions. Positions are pixels.

use serde::Deserialize;

use super::holding;
use crate::agent::action::{Action, Direction, NOTCH_PIXELS, Position};
use crate::browser::Button;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Call {
    Screenshot,
    Zoom {
        region: [f64; 4],
    },
    CursorPosition,
    MouseMove {
        coordinate: [f64; 2],
    },
    LeftClick(Pointing),
    RightClick(Pointing),
    MiddleClick(Pointing),
    DoubleClick(Pointing),
    TripleClick(Pointing),
    LeftMouseDown(Pointing),
    LeftMouseUp(Pointing),
    LeftClickDrag {
        start_coordinate: Option<[f64; 2]>,
        coordinate: [f64; 2],
        #[serde(default)]
        text: String,
    },
    Scroll {
        #[serde(flatten)]
        pointing: Pointing,
        scroll_direction: Direction,
        scroll_amount: Option<f64>,
    },
    Type {
        text: String,
    },
    Key {
        text: String,
        repeat: Option<f64>,
    },
    HoldKey {
        text: String,
        duration: Option<f64>,
    },
    Wait {
        duration: Option<f64>,
    },
    /// A later version of the tool may have more.
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct Pointing {
    /// Where the pointer is, if not given.
    coordinate: Option<[f64; 2]>,
    /// The keys that are held meanwhile.
    #[serde(default, alias = "key")]
    text: String,
}

impl Pointing {
    fn with(self, action: impl FnOnce(Option<Position>) -> Action) -> Action {
        holding(self.text, action(self.coordinate.map(position)))
    }

    fn click(self, button: Button, times: u8) -> Action {
        self.with(|at| Action::Clicks { at, button, times })
    }
}

fn position([x, y]: [f64; 2]) -> Position {
    Position { x, y }
}

impl Call {
    pub fn action(self) -> Action {
        match self {
            Self::Screenshot => Action::Screenshot {},
            Self::Zoom { region: [left, top, right, bottom] } => {
                Action::Zoom([[left, top], [right, bottom]].map(position))
            }
            Self::CursorPosition => Action::TellPointer,
            Self::MouseMove { coordinate } => Action::Move(position(coordinate)),
            Self::LeftClick(pointing) => pointing.click(Button::Left, 1),
            Self::RightClick(pointing) => pointing.click(Button::Right, 1),
            Self::MiddleClick(pointing) => pointing.click(Button::Middle, 1),
            Self::DoubleClick(pointing) => pointing.click(Button::Left, 2),
            Self::TripleClick(pointing) => pointing.click(Button::Left, 3),
            Self::LeftMouseDown(pointing) => pointing.with(Action::ButtonDown),
            Self::LeftMouseUp(pointing) => pointing.with(Action::ButtonUp),
            Self::LeftClickDrag { start_coordinate, coordinate, text } => {
                let from = start_coordinate.map(position);
                holding(text, Action::DragThrough { from, path: vec![position(coordinate)] })
            }
            Self::Scroll { pointing, scroll_direction, scroll_amount } => {
                let pixels = scroll_direction.by(scroll_amount.unwrap_or(5.0) * NOTCH_PIXELS);
                pointing.with(|at| Action::Wheel { at, pixels })
            }
            Self::Type { text } => Action::Type { text },
            Self::Key { text, repeat } => Action::Key { key: text, repeat: repeat.map(|times| times as u8) },
            Self::HoldKey { text, duration } => holding(text, Action::Wait { seconds: duration }),
            Self::Wait { duration } => Action::Wait { seconds: duration },
            Self::Unknown => Action::Unavailable,
        }
    }
}
