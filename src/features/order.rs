//! Putting tasks in order by what they need.

use std::collections::BTreeSet;

/// The positions of the tasks, each after those that it needs and otherwise as they were listed.
/// `needs` has the positions that each task waits for. A task that could never start is left out.
pub fn in_order(needs: &[&[usize]]) -> Vec<usize> {
    let mut needed_by = vec![Vec::new(); needs.len()];
    for (task, own) in needs.iter().enumerate() {
        for need in *own {
            if let Some(waiting) = needed_by.get_mut(*need) {
                waiting.push(task);
            }
        }
    }
    let mut unmet: Vec<usize> = needs.iter().map(|own| own.len()).collect();
    let mut ready: BTreeSet<usize> = (0..needs.len()).filter(|task| unmet[*task] == 0).collect();
    let mut order = Vec::new();
    while let Some(done) = ready.pop_first() {
        order.push(done);
        for &task in &needed_by[done] {
            unmet[task] -= 1;
            if unmet[task] == 0 {
                ready.insert(task);
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_comes_after_its_needs_and_otherwise_keeps_its_place() {
        assert_eq!(in_order(&[&[3, 2], &[], &[3, 3], &[], &[1]]), [1, 3, 2, 0, 4]);
    }

    #[test]
    fn a_task_that_waits_for_itself_or_for_a_missing_one_is_left_out() {
        assert_eq!(in_order(&[&[1], &[0], &[], &[9], &[4], &[2, 3]]), [2]);
    }
}
