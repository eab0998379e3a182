//! `test`, `[` and `[[`, decided where the values and the disk allow.

use shuck_ast::{ConditionalBinaryOp, ConditionalExpr};

use super::Source;
use super::state::Shell;
use crate::base::pattern::glob_matches;
use crate::effects::context::Context;
use crate::effects::marks;

impl Shell<'_> {
    pub(super) fn condition(
        &mut self,
        expression: &ConditionalExpr,
        source: &Source,
    ) -> Option<bool> {
        self.nested(|shell| match expression {
            ConditionalExpr::Parenthesized(inner) => shell.condition(&inner.expr, source),
            ConditionalExpr::Unary(unary) => match unary.op_span.slice(source) {
                "!" => shell.condition(&unary.expr, source).map(|known| !known),
                operator => {
                    let operand = shell.operand(&unary.expr, source);
                    shell.test(&[operator, &operand])
                }
            },
            ConditionalExpr::Binary(binary)
                if matches!(binary.op, ConditionalBinaryOp::And | ConditionalBinaryOp::Or) =>
            {
                let decisive = Some(binary.op == ConditionalBinaryOp::Or);
                let (left, right) =
                    (shell.condition(&binary.left, source), shell.condition(&binary.right, source));
                if left == decisive || right == decisive { decisive } else { left.and(right) }
            }
            ConditionalExpr::Binary(binary) => {
                let (left, right) =
                    (shell.operand(&binary.left, source), shell.operand(&binary.right, source));
                shell.test(&[&left, binary.op_span.slice(source), &right])
            }
            word => {
                let operand = shell.operand(word, source);
                shell.test(&[&operand])
            }
        })
    }

    fn operand(&mut self, expression: &ConditionalExpr, source: &Source) -> String {
        match expression {
            ConditionalExpr::Word(word) | ConditionalExpr::Regex(word) => self.text(word, source),
            ConditionalExpr::Pattern(pattern) => self.pattern(pattern, source),
            _ => marks::UNKNOWN.to_owned(),
        }
    }

    pub(super) fn test(&mut self, words: &[&str]) -> Option<bool> {
        if !self.decides_tests() || !words.iter().all(|word| marks::is_known(word)) {
            return None;
        }
        let (negated, words) =
            words.strip_prefix(&["!"]).map_or((false, words), |rest| (true, rest));
        let holds = match *words {
            [] => false,
            [text] | ["-n", text] => !text.is_empty(),
            ["-z", text] => text.is_empty(),
            [kind @ ("-d" | "-e" | "-f" | "-r" | "-s" | "-x"), path] => {
                self.is_there(kind, path)?
            }
            [left, "=" | "==", right] => glob_matches(right, left),
            [left, "!=", right] => !glob_matches(right, left),
            [left, "=~", right] if !right.contains(|c| "^$.*+?()[]{}|\\".contains(c)) => {
                left.contains(right)
            }
            [left, operator, right] => {
                let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
                match operator {
                    "-eq" => order.is_eq(),
                    "-ne" => order.is_ne(),
                    "-lt" => order.is_lt(),
                    "-le" => order.is_le(),
                    "-gt" => order.is_gt(),
                    "-ge" => order.is_ge(),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(holds != negated)
    }

    /// A file that is missing now may be made by a program that runs before the test.
    fn is_there(&mut self, kind: &str, path: &str) -> Option<bool> {
        if path.is_empty() {
            return Some(false);
        }
        let place = self.exact(path)?;
        let is_folder = self.is_folder(path);
        if is_folder || place.exists() || self.written(&place).is_some() {
            return Some(match kind {
                "-d" => is_folder,
                "-f" => !is_folder,
                _ => true,
            });
        }
        (!self.prior().hides_writes).then_some(false)
    }
}
