//! Reads what a model proposes: a call of one of our tools, or JSON.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::browser::Button;

pub const NOTCH_PIXELS: f64 = 100.0;

/// An element of the accessibility tree.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Named {
    pub role: String,
    pub name: String,
    /// Which of several matches, from 1.
    pub nth: Option<usize>,
}

/// A position in the route's convention.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Position {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "give either `role` and `name`, or `x` and `y`")]
pub enum Target {
    Named(Named),
    At(Position),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    /// So far this way, as distances across and down.
    pub fn by(self, distance: f64) -> [f64; 2] {
        let distance = distance.max(0.0);
        match self {
            Self::Up => [0.0, -distance],
            Self::Down => [0.0, distance],
            Self::Left => [-distance, 0.0],
            Self::Right => [distance, 0.0],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Claim {
    Completed,
    Impossible,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    Navigate {
        url: String,
    },
    ReadPage {
        part: Option<usize>,
    },
    Click(Target),
    Fill {
        #[serde(flatten)]
        element: Named,
        text: String,
    },
    Select {
        #[serde(flatten)]
        element: Named,
        option: String,
    },
    ExtractTable {
        name: Option<String>,
        nth: Option<usize>,
    },
    Screenshot {},
    Login {},
    Move(Position),
    RightClick(Position),
    DoubleClick(Position),
    Drag {
        #[serde(flatten)]
        from: Position,
        to_x: f64,
        to_y: f64,
    },
    Type {
        text: String,
    },
    Key {
        key: String,
        /// Only Anthropic's tool has it.
        repeat: Option<u8>,
    },
    Scroll {
        #[serde(flatten)]
        at: Option<Position>,
        direction: Direction,
        /// In notches of the wheel.
        amount: Option<f64>,
    },
    Wait {
        seconds: Option<f64>,
    },
    Done {
        outcome: Claim,
        #[serde(default)]
        answer: Value,
    },

    // Only the makers' computer tools have the rest. Without a position, they act where the pointer is.
    #[serde(skip)]
    Clicks {
        at: Option<Position>,
        button: Button,
        times: u8,
    },
    #[serde(skip)]
    ButtonDown(Option<Position>),
    #[serde(skip)]
    ButtonUp(Option<Position>),
    #[serde(skip)]
    DragThrough {
        from: Option<Position>,
        path: Vec<Position>,
    },
    /// Across and down, in pixels of the screen.
    #[serde(skip)]
    Wheel {
        at: Option<Position>,
        pixels: [f64; 2],
    },
    #[serde(skip)]
    KeysDown(String),
    #[serde(skip)]
    KeysUp(String),
    #[serde(skip)]
    Holding {
        keys: String,
        action: Box<Action>,
    },
    /// What the tool counts as one action.
    #[serde(skip)]
    Sequence(Vec<Action>),
    #[serde(skip)]
    TellPointer,
    /// Shows the region between two corners, enlarged.
    #[serde(skip)]
    Zoom([Position; 2]),
    /// The tool offers it, and this browser has nothing like it. That is not the model's fault.
    #[serde(skip)]
    Unavailable,
    /// A reply that calls nothing, which is how these tools end a task.
    #[serde(skip)]
    Words(String),
}

impl Action {
    /// The error is for the model to read.
    pub fn read(tool: &str, mut arguments: Map<String, Value>) -> Result<Self, String> {
        arguments.insert("action".into(), tool.into());
        arguments.retain(|_, value| !value.is_null());
        serde_json::from_value(arguments.into()).map_err(wrong_arguments)
    }
}

pub fn wrong_arguments(error: serde_json::Error) -> String {
    format!("The arguments are wrong: {error}.")
}
