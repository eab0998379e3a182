//! The messages of a feature's and a team's commits, made from the project's template.

use super::contract::WorkType;
use super::{Feature, Features};
use crate::base::text::one_line;

/// The longest subject that gitlint accepts. Other linters allow more.
const MAX_SUBJECT: usize = 72;
/// The type of a commit that only joins, records or generates.
const CHORE: &str = "chore";

/// A commit message holds what fills the fields of `commits.template`.
pub struct CommitMessage {
    /// As in Conventional Commits, such as `feat`.
    kind: &'static str,
    scope: String,
    /// It begins in lower case and has no full stop, as commitlint wants.
    summary: String,
    details: &'static str,
}

impl CommitMessage {
    /// The message of a commit that holds no work of an agent's.
    pub fn chore(scope: &str, summary: &str, details: &'static str) -> Self {
        Self { kind: CHORE, scope: scope.to_owned(), summary: summary.to_owned(), details }
    }

    /// The message of one task's work.
    pub fn of_task(feature: &Feature, task: &str) -> Self {
        Self {
            kind: kind_of(feature),
            scope: if feature.is_task_list() {
                "team".to_owned()
            } else {
                feature.name.to_string()
            },
            summary: format!("implement {task}"),
            details: "This is the work of one task, as its implementer left it.",
        }
    }

    /// The message of a feature's whole change.
    pub(super) fn of_feature(feature: &Feature) -> Self {
        let kind = kind_of(feature);
        let scope = feature.name.to_string();
        let room = MAX_SUBJECT.saturating_sub(format!("{kind}({scope}): ").len());
        let description = one_line(&feature.opening.description, room);
        let mut words: Vec<String> = description.split_whitespace().map(str::to_owned).collect();
        words.pop_if(|last| last.ends_with('…'));
        match words.first_mut() {
            Some(first) => *first = first.to_lowercase(),
            None => words.push("implement the plan".to_owned()),
        }
        let summary = words.join(" ").trim_end_matches(['.', ',', ':', ';', '!', '?']).to_owned();
        Self { kind, scope, summary, details: "Its plan and its reviews are under specs/." }
    }

    /// Fills the template in one pass, so that braces in a value stay text.
    fn text(&self, template: &str) -> String {
        let fields = [
            ("{type}", self.kind),
            ("{scope}", &self.scope),
            ("{summary}", &self.summary),
            ("{details}", self.details),
        ];
        let mut text = String::new();
        for piece in template.split_inclusive('}') {
            match fields.iter().find(|(field, _)| piece.ends_with(field)) {
                Some((field, value)) => text += &piece.replace(field, value),
                None => text += piece,
            }
        }
        text
    }
}

fn kind_of(feature: &Feature) -> &'static str {
    match feature.approval().map(|approval| approval.work_type) {
        _ if feature.release.is_reopened => "fix",
        Some(WorkType::Docs) => "docs",
        _ => "feat",
    }
}

impl Features<'_> {
    /// The message as the project's template words it.
    pub fn worded(&self, message: &CommitMessage) -> String {
        message.text(&self.limits.commit_template)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::id::FeatureName;

    fn subject(description: &str) -> String {
        let mut feature = Feature::named(&FeatureName::new("shop"));
        feature.opening.description = description.to_owned();
        CommitMessage::of_feature(&feature).text("{type}({scope}): {summary}")
    }

    #[test]
    fn a_description_becomes_a_subject_that_linters_accept() {
        assert_eq!(subject("A cart for the API."), "feat(shop): a cart for the API");
        assert_eq!(subject(""), "feat(shop): implement the plan");
        assert_eq!(subject("fill in {scope}"), "feat(shop): fill in {scope}");
        assert_eq!(subject(&"words ".repeat(30)), format!("feat(shop):{}", " words".repeat(9)));
    }
}
