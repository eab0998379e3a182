//! Masking a tool's result, on a host that lets the hook replace it.

use std::borrow::Cow;

use serde_json::Value;

use super::context::Hook;
use crate::base::diagnostics::Logged;
use crate::base::panics::failing_open;
use crate::effects::secrets;
use crate::guard::fence;
use crate::guard::mask::Masker;
use crate::hosts::event::{Action, EventKind, Reply, ToolCall};

/// Does the mask's part for an event, and adds it to the reply.
pub fn apply(hook: &Hook, reply: Reply) -> Reply {
    match &hook.event.kind {
        EventKind::PostTool(call) => match masked_result(hook, call) {
            Some(result) => Reply::Replace { result, note: reply.into_note() },
            None => reply,
        },
        EventKind::SessionStart { .. } | EventKind::Prompt(_) | EventKind::Stop { .. } => {
            failing_open(|| secrets::renew_survey(&hook.guard.world).logged());
            reply
        }
        _ => reply,
    }
}

/// `None` if the result holds no secret, or is not for the hook to mask.
fn masked_result(hook: &Hook, call: &ToolCall) -> Option<Value> {
    let guard = &hook.guard;
    if call.result.is_none() || !guard.config.wants_mask {
        return None;
    }
    let has_passed_the_relay = matches!(call.action, Action::Shell(_))
        && fence::protection(guard.host, &guard.world.env, &guard.config, hook.session())
            .mask
            .is_live();
    if has_passed_the_relay {
        return None;
    }
    let mut result = call.parsed_result()?;
    mask_json(&mut result, guard.masker()).then_some(result)
}

/// Masks every text in a value, which keeps its shape. Says whether anything has changed.
fn mask_json(value: &mut Value, masker: &Masker) -> bool {
    let mut has_changed = false;
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = masker.mask(text) {
                *text = masked;
                has_changed = true;
            }
        }
        Value::Array(items) => {
            for item in items {
                has_changed |= mask_json(item, masker);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if !is_encoded_file(key, field) {
                    has_changed |= mask_json(field, masker);
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
    has_changed
}

/// A picture's Base64 may look like a token by chance, and a placeholder would ruin it.
fn is_encoded_file(key: &str, value: &Value) -> bool {
    const LONGEST_TOKEN: usize = 4096;
    let is_encoded = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    matches!(key, "base64" | "data" | "blob")
        && value
            .as_str()
            .is_some_and(|text| text.len() > LONGEST_TOKEN && text.bytes().all(is_encoded))
}
