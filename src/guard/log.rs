//! What was stopped and why. It holds no command text, so it can hold no secret.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::assessment::Assessment;
use crate::base::id::{RuleId, SessionId};
use crate::base::record::Record;
use crate::base::rolling_log::{Cursor, RollingLog};
use crate::base::text::one_line;
use crate::base::time;
use crate::hosts::Host;
use crate::hosts::event::ToolCall;

pub(super) const MAX_REASONS: usize = 8;
pub(super) const MAX_NAME_BYTES: usize = 128;

/// A request ends because the person has approved it.
pub const APPROVED: &str = "approved";
/// A request ends because the person has said Yes in the host's dialog.
pub const YES: &str = "yes";
/// A request ends because the person has turned it down, or gone on without it.
pub const DECLINED: &str = "declined";
/// A request ends with its session.
pub const ABANDONED: &str = "abandoned";
/// A request ends because the person has allowed its subjects in another way.
pub const COVERED: &str = "covered";
/// A request ends unanswered.
pub const EXPIRED: &str = "expired";
/// A call passes on its one-time grant.
pub const USED: &str = "used";
/// The person makes an earlier approval or Yes last.
pub const REMEMBERED: &str = "remembered";
/// The person grants a subject with `harness allow`.
pub const ALLOWED: &str = "allowed";
/// The person takes a grant back.
pub const WITHDRAWN: &str = "withdrawn";

const ENDINGS: [&str; 6] = [APPROVED, YES, DECLINED, ABANDONED, COVERED, EXPIRED];

/// A logged call is one that the guard asked about or refused, or what the person made of it.
#[derive(Default, Serialize, Deserialize)]
pub struct LoggedCall {
    pub time: u64,
    pub host: String,
    pub session: SessionId,
    pub tool: String,
    /// A verdict, or one of the words above.
    pub outcome: String,
    pub findings: Vec<Reason>,
    /// The id of the request that the line opens or answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// What is asked for, allowed or withdrawn for longer than one call, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant: Option<String>,
}

/// A reason is what the log keeps of a finding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reason {
    pub rule: RuleId,
    pub harm: String,
}

impl Record for LoggedCall {}

impl LoggedCall {
    /// The id of the request that it opens, if it is a question.
    pub fn opened_request(&self) -> Option<&str> {
        let is_answer = self.outcome == REMEMBERED || ENDINGS.contains(&self.outcome.as_str());
        if is_answer { None } else { self.request.as_deref() }
    }

    /// A call that is being answered now, with its verdict as the outcome.
    pub fn new(host: &Host, session: &SessionId, call: &ToolCall, assessment: &Assessment) -> Self {
        let mut findings = Vec::new();
        for finding in assessment.decisive().into_iter().take(MAX_REASONS) {
            findings.push(Reason { rule: finding.rule.clone(), harm: finding.harm.clone() });
        }
        Self {
            time: time::now(),
            host: host.id.to_owned(),
            session: SessionId::new(one_line(session, MAX_NAME_BYTES)),
            tool: one_line(&call.tool, MAX_NAME_BYTES),
            outcome: assessment.verdict().to_string(),
            findings,
            ..Self::default()
        }
    }
}

/// Adds a call to the log in the folder `state`.
pub fn append(state: &Path, call: LoggedCall) -> Result<()> {
    RollingLog::new(state, "log").append(&[call])
}

/// The log in the folder `state`, oldest first.
pub fn read(state: &Path) -> Result<Vec<LoggedCall>> {
    read_on(state, &mut Cursor::default())
}

/// The calls after `cursor`, which then stands at their end.
pub fn read_on(state: &Path, cursor: &mut Cursor) -> Result<Vec<LoggedCall>> {
    RollingLog::new(state, "log").read_on(cursor)
}

/// The last word on each request that `calls` end, by its id.
pub fn endings(calls: &[LoggedCall]) -> BTreeMap<String, String> {
    let mut endings = BTreeMap::new();
    for call in calls {
        if let Some(id) = &call.request
            && ENDINGS.contains(&call.outcome.as_str())
        {
            endings.insert(id.clone(), call.outcome.clone());
        }
    }
    endings
}
