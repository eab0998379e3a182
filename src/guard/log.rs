//! What was stopped and why. It holds no command text, so it can hold no secret.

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

const MAX_REASONS: usize = 8;
const MAX_NAME_BYTES: usize = 128;

/// A logged call is one that the guard asked about, refused, or let through on an approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoggedCall {
    pub time: u64,
    pub host: String,
    pub session: SessionId,
    pub tool: String,
    /// A verdict, or `approved`.
    pub outcome: String,
    pub findings: Vec<Reason>,
}

/// A reason is what the log keeps of a finding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reason {
    pub rule: RuleId,
    pub harm: String,
}

impl Record for LoggedCall {}

impl LoggedCall {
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
        }
    }
}

/// Adds a call to the log in the folder `state`.
pub fn append(state: &Path, call: LoggedCall) -> Result<()> {
    RollingLog::new(state, "log").append(&[call])
}

/// The log in the folder `state`, oldest first.
pub fn read(state: &Path) -> Result<Vec<LoggedCall>> {
    Ok(RollingLog::new(state, "log").read(Cursor::default())?.0)
}
