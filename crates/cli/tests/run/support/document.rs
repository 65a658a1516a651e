//! The JSON report as a tree, for the tests that compare whole parts of it.

use super::{Job, NONIUS, finish};
use serde_json::Value;
use std::process::Command;

/// The job's working directory is taken out of every path, and the times are checked and taken out.
pub struct Document {
    /// Without the times.
    pub exact: Value,
    /// With them.
    pub timed: Value,
}

impl Job {
    #[track_caller]
    pub fn report_as(&self, format: &str) -> String {
        let arguments = ["report", &self.path("run"), "--format", format];
        let mut command = Command::new(NONIUS);
        let report = finish(command.args(arguments).env("COLUMNS", "160")).exited(0).stdout;
        report.replace(&self.path("work/"), "")
    }

    #[track_caller]
    pub fn document(&self) -> Document {
        let timed: Value = serde_json::from_str(&self.report_as("json")).unwrap();
        let mut exact = timed.clone();
        for key in ["files", "sockets", "waits", "errors", "directories", "mounts"] {
            take_out_times(&mut exact[key]);
        }
        Document { exact, timed }
    }
}

impl Document {
    /// A file's row, without its path and sites.
    #[track_caller]
    pub fn file(&self, path: &str) -> Value {
        let mut file = row(&self.exact["files"], "path", path).clone();
        file.as_object_mut().unwrap().retain(|key, _| key != "path" && key != "sites");
        file
    }
}

pub fn rows(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter()
}

/// The only row of `list` that has `value` under `key`.
#[track_caller]
pub fn row<'a>(list: &'a Value, key: &str, value: impl Into<Value>) -> &'a Value {
    let value = value.into();
    let found: Vec<_> = rows(list).filter(|row| row[key] == value).collect();
    let all = || Value::from_iter(rows(list).map(|row| row[key].clone()));
    assert_eq!(found.len(), 1, "rows whose {key} is {value}, among {}", all());
    found[0]
}

/// The values under some keys, which are separated by spaces and may have slashes.
pub fn pick(row: &Value, keys: &str) -> Value {
    let value = |key| row.pointer(&format!("/{key}")).cloned().unwrap_or_default();
    keys.split(' ').map(value).collect()
}

/// Calls take time, and a call is in both histograms or in neither. An operation with nothing else
/// to say becomes its number of calls.
fn take_out_times(value: &mut Value) {
    if let Value::Array(items) = value {
        return items.iter_mut().for_each(take_out_times);
    }
    let Value::Object(object) = value else { return };
    for side in ["", "read_", "write_", "nothing_ready_"] {
        if let Some(ns) = object.remove(&format!("{side}ns")) {
            assert_eq!(ns == 0, object[&format!("{side}calls")] == 0, "{ns} ns in {object:?}");
        }
    }
    if let Some(latencies) = object.remove("latencies") {
        let calls = |buckets| rows(buckets).map(|it| it[2].as_u64().unwrap()).sum::<u64>();
        assert_eq!(calls(&latencies), calls(&object["sizes"]), "{latencies} in {object:?}");
    }
    object.values_mut().for_each(take_out_times);
    if let (1, Some(calls)) = (object.len(), object.get("calls")) {
        *value = calls.clone();
    }
}
