//! One action of a call of OpenAI's `computer`. Positions and distances are pixels.

use serde::Deserialize;

use super::{back, forward, holding, in_pixels, key};
use crate::agent::action::{Action, Position};
use crate::browser::Button;
use crate::geometry::Frame;

/// `wait` names no time.
const WAIT_SECONDS: f64 = 2.0;

#[derive(Deserialize)]
pub struct Call {
    #[serde(flatten)]
    kind: Kind,
    /// Pressed by `keypress`, and held during any other action.
    #[serde(default)]
    keys: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Kind {
    Click {
        x: f64,
        y: f64,
        #[serde(default)]
        button: MouseButton,
    },
    DoubleClick(Position),
    Move(Position),
    Drag {
        path: Vec<Position>,
    },
    Scroll {
        x: f64,
        y: f64,
        #[serde(default)]
        scroll_x: f64,
        #[serde(default)]
        scroll_y: f64,
    },
    Keypress,
    Type {
        text: String,
    },
    Wait,
    Screenshot,
    /// The tool has no versions, so OpenAI may add to it.
    #[serde(other)]
    Unknown,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MouseButton {
    #[default]
    Left,
    Right,
    #[serde(alias = "middle")]
    Wheel,
    Back,
    Forward,
}

impl Call {
    pub fn action(self, frame: Frame) -> Action {
        let keys = self.keys.join("+");
        let action = match self.kind {
            Kind::Keypress => return key(&keys),
            Kind::Click { x, y, button } => {
                let click = |button| Action::Clicks { at: Some(Position { x, y }), button, times: 1 };
                match button {
                    MouseButton::Left => click(Button::Left),
                    MouseButton::Right => click(Button::Right),
                    MouseButton::Wheel => click(Button::Middle),
                    MouseButton::Back => back(),
                    MouseButton::Forward => forward(),
                }
            }
            Kind::DoubleClick(at) => Action::DoubleClick(at),
            Kind::Move(at) => Action::Move(at),
            Kind::Drag { path } => {
                let mut path = path.into_iter();
                Action::DragThrough { from: path.next(), path: path.collect() }
            }
            Kind::Scroll { x, y, scroll_x, scroll_y } => Action::Wheel {
                at: Some(Position { x, y }),
                pixels: in_pixels(Position { x: scroll_x, y: scroll_y }, frame),
            },
            Kind::Type { text } => Action::Type { text },
            Kind::Wait => Action::Wait { seconds: Some(WAIT_SECONDS) },
            Kind::Screenshot => Action::Screenshot {},
            Kind::Unknown => Action::Unavailable,
        };
        holding(keys, action)
    }
}
