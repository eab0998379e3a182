//! A call that needs consent, and what makes a retry the same call.

use std::path::Path;

use super::request::{MAX_CALL_BYTES, Request};
use crate::base::masking::Masker;
use crate::base::text::{is_deceptive, one_line, sha256_hex, shortened};
use crate::guard::log::MAX_NAME_BYTES;
use crate::hosts::event::{Action, ToolCall};
use crate::policy::{Finding, Remedy, Subject, rules};

const MAX_LINE_BYTES: usize = 400;

/// An attempt is the exact thing that a one-time grant is for: this call, with these findings, in
/// this folder and session.
pub struct Attempt<'a> {
    pub host: &'a str,
    pub session: &'a str,
    pub is_of_worker: bool,
    pub cwd: &'a Path,
    pub call: &'a ToolCall,
    /// Keeps secrets out of the request.
    pub masker: &'a Masker,
    /// The id of a call that this one may only repeat.
    pub repeats: Option<&'a str>,
    pub findings: Vec<&'a Finding>,
}

impl Attempt<'_> {
    /// Its findings as a request keeps them.
    pub(super) fn reasons(&self) -> Vec<String> {
        reasons_of(&self.findings)
    }

    /// The findings are part of it, so that editing a script after its approval does not carry the
    /// approval over.
    pub(super) fn fingerprint(&self) -> String {
        self.fingerprint_with(&self.findings)
    }

    fn fingerprint_with(&self, findings: &[&Finding]) -> String {
        let input = match &self.call.action {
            Action::Shell(command) => without_output_habits(command),
            _ => self.call.input.clone(),
        };
        let cwd = self.cwd.to_string_lossy();
        let parts =
            serde_json::json!([self.session, cwd, self.call.tool, input, reasons_of(findings)]);
        sha256_hex(parts.to_string())
    }

    /// A new request for it.
    pub(super) fn request(&self) -> Request {
        let mut hosts = Vec::new();
        let mut subjects: Vec<Subject> = Vec::new();
        let mut once_only = Vec::new();
        for finding in &self.findings {
            if let Some(Remedy::AllowHost(host)) = &finding.remedy
                && !hosts.contains(host)
            {
                hosts.push(host.clone());
            }
            match &finding.subject {
                Some(subject) if subjects.iter().any(|listed| listed.covers(subject)) => {}
                Some(subject) => {
                    subjects.retain(|listed| !subject.covers(listed));
                    subjects.push(subject.clone());
                }
                None => once_only.push(*finding),
            }
        }
        Request {
            host: self.host.to_owned(),
            session: self.session.to_owned(),
            is_of_worker: self.is_of_worker,
            cwd: self.cwd.to_string_lossy().into_owned(),
            tool: one_line(&self.call.tool, MAX_NAME_BYTES),
            call: in_full(self.call, self.masker),
            reasons: self.reasons(),
            is_floor_stop: self.findings.iter().any(|finding| rules::is_floor(&finding.rule)),
            hosts,
            subjects,
            remainder: (!once_only.is_empty()).then(|| self.fingerprint_with(&once_only)),
            ..Request::blank()
        }
    }
}

fn reasons_of(findings: &[&Finding]) -> Vec<String> {
    findings.iter().map(|finding| format!("{}: {}", finding.rule, finding.harm)).collect()
}

/// The command without what agents add and drop between tries to shape its output.
///
/// Only a `tail` at the very end goes: anywhere else, it decides what a later step gets or whether
/// that runs.
fn without_output_habits(command: &str) -> String {
    let mut command = command.trim_end();
    if let Some((before, last)) = command.rsplit_once('|')
        && !before.ends_with(['|', '\\'])
        && is_plain_tail(last.strip_prefix('&').unwrap_or(last))
    {
        command = before.trim_end();
    }
    command.replace(" 2>&1", "")
}

/// Whether it is `tail` with a count at most.
fn is_plain_tail(stage: &str) -> bool {
    let mut words = stage.split([' ', '\t']).filter(|word| !word.is_empty());
    let is_count = |word: &str| {
        let mut rest = word;
        for option in ["--lines", "--bytes", "-n", "-c"] {
            rest = rest.strip_prefix(option).unwrap_or(rest);
        }
        rest.trim_start_matches(['=', '-', '+']).bytes().all(|byte| byte.is_ascii_digit())
    };
    words.next() == Some("tail") && words.all(is_count)
}

/// A call in one line that is safe to store.
pub fn describe(call: &ToolCall, masker: &Masker) -> String {
    match &call.action {
        Action::Shell(command) => one_line(&masker.mask(command), MAX_LINE_BYTES),
        Action::Read(path) | Action::Write(path) | Action::Edit(path) | Action::Delete(path) => {
            one_line(&format!("{} {}", call.tool, masker.mask(path)), MAX_LINE_BYTES)
        }
        _ => one_line(&call.tool, 100),
    }
}

/// All of a call that a person has to see to decide on it, with its lines kept.
fn in_full(call: &ToolCall, masker: &Masker) -> String {
    let text = match &call.action {
        Action::Shell(command) | Action::PowerShell(command) => command.clone(),
        Action::Fetch(address) => format!("{} {address}", call.tool),
        _ if call.mcp.is_some() => format!("{} {}", call.tool, call.input),
        _ => return describe(call, masker),
    };
    // A secret that the limit would cut in two is only recognised whole.
    let masked = masker.mask_for_record(&shortened(text.trim(), 2 * MAX_CALL_BYTES));
    shortened(&masked, MAX_CALL_BYTES).replace(|c| c != '\n' && is_deceptive(c), " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_shape_of_the_output_is_left_out() {
        for ending in [" 2>&1", " | tail", " 2>&1 | tail -n 20\n", " |& tail -5", "|tail --lines=3"]
        {
            assert_eq!(without_output_habits(&format!("make ship{ending}")), "make ship");
        }
        for command in [
            "make ship || tail -5",
            "make ship | tail -5 .env",
            "make ship | tail -5 > out",
            "make ship | tail -5\nmake",
            "make test | tail -5 && make ship",
            "ls | tail -1 | xargs ship",
            "ship $(ls | tail -1)",
            "ship \\| tail",
        ] {
            assert_eq!(without_output_habits(command), command);
        }
    }
}
