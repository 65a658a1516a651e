//! Writing the regions when the process exits.

use super::plan::{self, Plan};
use super::{directory, inform, json, log::Log, threads, warn};
use crate::c;
use std::io::{self, BufWriter};
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

/// When the library was loaded, since 1970. A forked child keeps its parent's.
static STARTED_NS: AtomicI64 = AtomicI64::new(0);

pub fn note_start() {
    STARTED_NS.store(c::clock_ns(libc::CLOCK_REALTIME), Relaxed);
}

pub fn write_output() {
    let Some(plan) = plan::existing() else { return };
    let mut logs = Vec::new();
    for state in threads::all() {
        match state {
            // A thread that still runs goes on with an empty log.
            Ok(mut state) => logs.push(std::mem::take(&mut state.log)),
            Err(_) => {
                warn(format_args!("a thread's regions are lost: the exit interrupted its call"))
            }
        }
    }
    logs.iter_mut().for_each(Log::stop);
    let logs: Vec<_> = logs.iter().filter(|log| !log.records.is_empty()).collect();
    if logs.is_empty() {
        return;
    }
    let mut records = logs.iter().flat_map(|log| log.records.iter().map(move |it| (log, it)));
    if let Some((log, record)) = records.find(|(_, record)| !record.is_finished) {
        let name = String::from_utf8_lossy(&log.names[record.name]);
        warn(format_args!("region {name:?} was never ended; the output marks such as unfinished"));
    }
    if let Err(error) = save(plan, &logs) {
        warn(format_args!(
            "cannot write the regions under {}: {error}; PAPI_OUTPUT_DIRECTORY names another place",
            plan.place.display()
        ));
    }
    if std::env::var_os("PAPI_REPORT").is_some() {
        let _ = json::write(&mut BufWriter::new(c::Stdout), plan, &logs);
    }
}

fn save(plan: &Plan, logs: &[&Log]) -> io::Result<()> {
    let is_child = !plan.process.is_current();
    let (path, file) = directory::create_file(&plan.place, STARTED_NS.load(Relaxed), is_child)?;
    json::write(&mut BufWriter::with_capacity(1 << 16, file), plan, logs)?;
    inform(format_args!("the regions are in {}", path.display()));
    Ok(())
}
