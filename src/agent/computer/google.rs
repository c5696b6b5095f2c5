//! The functions of Gemini's `computerUse` in a browser. Positions are on the grid.

use serde::Deserialize;

use super::{back, forward, in_pixels, key};
use crate::agent::action::{Action, Direction, Position};
use crate::browser::Button;
use crate::geometry::{Frame, GRID};

/// Those of Gemini 3.5 and later, then those that only earlier models have.
pub const FUNCTIONS: [&str; 29] = [
    "click",
    "double_click",
    "triple_click",
    "middle_click",
    "right_click",
    "mouse_down",
    "mouse_up",
    "move",
    "drag_and_drop",
    "scroll",
    "type",
    "press_key",
    "hotkey",
    "key_down",
    "key_up",
    "wait",
    "take_screenshot",
    "navigate",
    "go_back",
    "go_forward",
    "open_web_browser",
    "click_at",
    "hover_at",
    "type_text_at",
    "scroll_document",
    "scroll_at",
    "key_combination",
    "wait_5_seconds",
    "search",
];

/// What Google's guide gives as the defaults: pixels for `scroll`, and a part of the grid for `scroll_at`.
const SCROLL_PIXELS: f64 = 300.0;
const SCROLL_ON_GRID: f64 = 800.0;

#[derive(Deserialize)]
#[serde(tag = "function", rename_all = "snake_case")]
pub enum Call {
    #[serde(alias = "click_at")]
    Click(Position),
    DoubleClick(Position),
    TripleClick(Position),
    MiddleClick(Position),
    RightClick(Position),
    MouseDown {
        #[serde(flatten)]
        at: Option<Position>,
    },
    MouseUp {
        #[serde(flatten)]
        at: Option<Position>,
    },
    #[serde(alias = "hover_at")]
    Move(Position),
    DragAndDrop {
        #[serde(alias = "x")]
        start_x: f64,
        #[serde(alias = "y")]
        start_y: f64,
        #[serde(alias = "destination_x")]
        end_x: f64,
        #[serde(alias = "destination_y")]
        end_y: f64,
    },
    Scroll(Scrolling),
    ScrollAt(Scrolling),
    ScrollDocument {
        direction: Direction,
    },
    Type(Typing),
    TypeTextAt(Typing),
    PressKey {
        key: String,
    },
    #[serde(alias = "key_combination")]
    Hotkey {
        keys: Keys,
    },
    KeyDown {
        key: String,
    },
    KeyUp {
        key: String,
    },
    Wait {
        seconds: Option<f64>,
    },
    #[serde(rename = "wait_5_seconds")]
    WaitFiveSeconds,
    #[serde(alias = "open_web_browser")]
    TakeScreenshot,
    Navigate {
        url: String,
    },
    GoBack,
    GoForward,
    Search,
}

#[derive(Deserialize)]
pub struct Scrolling {
    #[serde(flatten)]
    at: Option<Position>,
    direction: Direction,
    magnitude_in_pixels: Option<f64>,
    /// On the grid.
    magnitude: Option<f64>,
}

#[derive(Deserialize)]
pub struct Typing {
    #[serde(flatten)]
    at: Option<Position>,
    text: String,
    press_enter: Option<bool>,
    clear_before_typing: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a list of keys")]
pub enum Keys {
    Listed(Vec<String>),
    Joined(String),
}

impl Call {
    pub fn action(self) -> Action {
        let clicks = |at, button, times| Action::Clicks { at: Some(at), button, times };
        match self {
            Self::Click(at) => clicks(at, Button::Left, 1),
            Self::DoubleClick(at) => clicks(at, Button::Left, 2),
            Self::TripleClick(at) => clicks(at, Button::Left, 3),
            Self::MiddleClick(at) => clicks(at, Button::Middle, 1),
            Self::RightClick(at) => clicks(at, Button::Right, 1),
            Self::MouseDown { at } => Action::ButtonDown(at),
            Self::MouseUp { at } => Action::ButtonUp(at),
            Self::Move(at) => Action::Move(at),
            Self::DragAndDrop { start_x: x, start_y: y, end_x, end_y } => {
                Action::Drag { from: Position { x, y }, to_x: end_x, to_y: end_y }
            }
            Self::Scroll(scrolling) => scrolling.action(None),
            Self::ScrollAt(scrolling) => scrolling.action(Some(SCROLL_ON_GRID)),
            Self::ScrollDocument { direction } => {
                let at = Some(Position { x: GRID / 2.0, y: GRID / 2.0 });
                Action::Wheel { at, pixels: across_grid(direction, SCROLL_ON_GRID) }
            }
            Self::Type(typing) => typing.action(false),
            Self::TypeTextAt(typing) => typing.action(true),
            Self::PressKey { key: keys } | Self::Hotkey { keys: Keys::Joined(keys) } => key(&keys),
            Self::Hotkey { keys: Keys::Listed(keys) } => key(&keys.join("+")),
            Self::KeyDown { key } => Action::KeysDown(key),
            Self::KeyUp { key } => Action::KeysUp(key),
            Self::Wait { seconds } => Action::Wait { seconds },
            Self::WaitFiveSeconds => Action::Wait { seconds: Some(5.0) },
            Self::TakeScreenshot => Action::Screenshot {},
            // It writes as into an address bar, where a host needs no scheme.
            Self::Navigate { url }
                if regex::regex!(r"^[\w-]+((\.[\w-]+)+(:\d+)?|:\d+)(/|$)").is_match(&url) =>
            {
                Action::Navigate { url: format!("//{url}") }
            }
            Self::Navigate { url } => Action::Navigate { url },
            Self::GoBack => back(),
            Self::GoForward => forward(),
            Self::Search => Action::Unavailable,
        }
    }
}

fn across_grid(direction: Direction, distance: f64) -> [f64; 2] {
    let [x, y] = direction.by(distance);
    in_pixels(Position { x, y }, Frame { width: GRID, height: GRID })
}

impl Scrolling {
    fn action(self, usual_magnitude: Option<f64>) -> Action {
        let pixels = match (self.magnitude_in_pixels, self.magnitude.or(usual_magnitude)) {
            (None, Some(distance)) => across_grid(self.direction, distance),
            (pixels, _) => self.direction.by(pixels.unwrap_or(SCROLL_PIXELS)),
        };
        Action::Wheel { at: self.at, pixels }
    }
}

impl Typing {
    /// `by_default` is whether the function clears the field and presses Enter unless told otherwise.
    fn action(self, by_default: bool) -> Action {
        let mut actions =
            Vec::from_iter(self.at.map(|at| Action::Clicks { at: Some(at), button: Button::Left, times: 1 }));
        if self.clear_before_typing.unwrap_or(by_default) {
            actions.extend(["ctrl+a", "Delete"].map(key));
        }
        actions.push(Action::Type { text: self.text });
        actions.extend(self.press_enter.unwrap_or(by_default).then(|| key("Enter")));
        Action::Sequence(actions)
    }
}
