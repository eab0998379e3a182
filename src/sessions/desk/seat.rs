//! What the desk shows of one session.

use std::path::PathBuf;

use crate::base::id::SessionId;
use crate::base::text::one_line;
use crate::guard::consent::Request;

const MAX_TEXT_BYTES: usize = 400;

/// A seat is one live session, or a team that has stopped for the person. Its texts are safe to
/// print.
#[derive(Clone)]
pub struct Seat {
    pub session: SessionId,
    /// The name that the session gave itself, or else the start of its id.
    pub label: String,
    /// False for a team's question, which has no session to pause or to write to.
    pub is_session: bool,
    pub host: Option<String>,
    /// The main checkout, or the session's folder if that is in no repository.
    pub repository: PathBuf,
    /// The checkout in which it works.
    pub worktree: PathBuf,
    pub branch: Option<String>,
    /// What it declared, or else what the person asked of it.
    pub task: Option<String>,
    pub activity: Activity,
    /// When that activity began.
    pub since: u64,
}

/// An activity is what a session is doing, as far as the person is concerned.
#[derive(Clone)]
pub enum Activity {
    /// It needs an answer to each of these, oldest first.
    Waiting(Vec<Question>),
    Paused,
    Idle,
    Working,
}

/// A question is one thing that waits for the person.
#[derive(Clone)]
pub struct Question {
    /// What is asked, in one line.
    pub text: String,
    pub time: u64,
    pub topic: Topic,
}

/// A topic says where a question comes from, and so how it is answered.
#[derive(Clone)]
pub enum Topic {
    /// The guard has refused a call or asks about it. It can be approved or declined by its id.
    Request(Box<Request>),
    /// The host shows a dialog of its own, which only its own screen can answer.
    Dialog,
    /// The host's own question was turned down, because the person was away.
    Missed,
    /// A feature or a team waits. Its text says how to answer.
    Feature(String),
}

impl Seat {
    /// What it waits for. Empty unless it is waiting.
    pub fn questions(&self) -> &[Question] {
        match &self.activity {
            Activity::Waiting(questions) => questions,
            _ => &[],
        }
    }
}

impl Activity {
    /// The word that people see.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Waiting(_) => "waiting",
            Self::Paused => "paused",
            Self::Idle => "idle",
            Self::Working => "working",
        }
    }

    /// The sooner it needs the person, the lower.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::Waiting(_) => 0,
            Self::Paused => 1,
            Self::Idle => 2,
            Self::Working => 3,
        }
    }
}

impl Question {
    /// A question in someone else's words.
    pub(super) fn new(text: &str, time: u64, topic: Topic) -> Self {
        Self { text: one_line(text, MAX_TEXT_BYTES), time, topic }
    }

    /// The request behind it, if it can be approved or declined.
    pub fn request(&self) -> Option<&Request> {
        match &self.topic {
            Topic::Request(request) => Some(request),
            _ => None,
        }
    }

    /// How the person answers it, in a few words.
    pub fn how_to_answer(&self) -> String {
        match &self.topic {
            Topic::Request(request) if !request.is_in_dialog => {
                let id = one_line(&request.id, MAX_TEXT_BYTES);
                format!("harness approve {id}, or harness decline {id}")
            }
            Topic::Request(_) | Topic::Dialog => "Answer in its dialog.".to_owned(),
            Topic::Missed => "Refused while you were away. Answer in its chat.".to_owned(),
            Topic::Feature(name) => {
                format!("harness feature status {}", one_line(name, MAX_TEXT_BYTES))
            }
        }
    }
}
