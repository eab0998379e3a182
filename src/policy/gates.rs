//! What open features have against a call.

use super::{Judge, rules};
use crate::features::gates::{Gate, Objection};

impl Judge<'_> {
    pub(super) fn objection(&mut self, objection: &Objection) {
        let rule = match objection.gate {
            Gate::Record => &rules::FEATURE_RECORD,
            Gate::Dispatch => &rules::DISPATCH_GATE,
            Gate::Role => &rules::ROLE_GATE,
            Gate::Footprint => &rules::FOOTPRINT_GATE,
            Gate::Commit => &rules::COMMIT_GATE,
            Gate::Version => &rules::VERSION_GATE,
        };
        let is_warning = objection.gate != Gate::Record && !self.case.config.pipeline.gates_block;
        if let Some(finding) = self.find(rule, &objection.harm) {
            let preface =
                if is_warning { "Gates only warn here, so the call goes ahead. " } else { "" };
            finding.next = format!("{preface}{}", objection.next);
        }
    }
}
