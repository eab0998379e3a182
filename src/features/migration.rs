//! Reading journals that earlier releases wrote.

use serde_json::{Value, json};

/// Version 1 began a task list as a feature with the flag `is_task_list`, and gave it its tasks by
/// an approval in the same entry. Those two facts become one `listed`. Nothing else has changed.
pub fn entry_from_version_1(entry: &mut Value) {
    if let Some(facts) = entry.get_mut("facts").and_then(Value::as_array_mut)
        && let [first, second, ..] = facts.as_slice()
        && first["opened"]["is_task_list"] == true
    {
        let list = json!({"opening": first["opened"], "tasks": second["approved"]["tasks"]});
        facts.splice(..2, [json!({"listed": list})]);
    }
}
