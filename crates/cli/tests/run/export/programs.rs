//! Programs with known I/O and regions.

use super::readers::{self, Slice};
use crate::support::Job;
use crate::support::document::{pick, rows};
use serde_json::{Value, json};

fn run_scene(options: &[&str], scene: &str) -> Option<Job> {
    let job = Some(Job::new()).filter(|_| readers::are_installed())?;
    job.start_with(options, &[&job.compile("regions.c"), scene]).finish();
    Some(job)
}

fn outlines<'a>(slices: impl IntoIterator<Item = &'a Slice>) -> Vec<String> {
    slices.into_iter().map(Slice::outline).collect()
}

#[test]
fn regions_and_their_calls_nest_in_each_thread() {
    let Some(job) = run_scene(&["--trace", "--lossless"], "threads") else { return };
    let all = job.timelines();
    let steps = [".step 0", "..write", ".step 1", "..write"].repeat(3);
    let rest = [".descend", "..descend", "...descend", "write"];
    let thread = [&["open", "outer", ".write"], &steps[..], &rest].concat();
    assert_eq!(
        (outlines(&all.perfetto), all.notes),
        (thread.repeat(3).into_iter().map(From::from).collect(), vec![])
    );
    let writes = all.perfetto.iter().filter(|slice| slice.name == "write");
    let written = writes.map(|it| pick(&it.arguments.clone().into(), "path bytes"));
    let sizes = [1, 10, 100, 10, 100, 10, 100, 5000].repeat(3).into_iter();
    assert!(written.eq(sizes.map(|bytes| json!([job.path("work/payload.dat"), bytes]))));
    assert_eq!(all.definitions.iter().filter(|line| line.starts_with("LOCATION ")).count(), 3);

    job.export("parquet");
    let sums = "name, sum(calls), sum(time_ns)";
    let tables = job.query(&[
        &format!("SELECT tid, {sums} FROM events WHERE kind = 'leave' GROUP BY ALL ORDER BY ALL"),
        &format!("SELECT tid, {sums} FROM regions GROUP BY ALL ORDER BY ALL"),
        &format!("SELECT path, site, {sums}, sum(bytes) FROM events WHERE kind = 'posix' GROUP BY ALL ORDER BY ALL"),
        &format!("SELECT path, site, {sums}, sum(bytes) FROM files GROUP BY ALL ORDER BY ALL"),
        "SELECT count(*), count_if(e.start_ns BETWEEN p.start_ns AND p.start_ns + wall_ns)
         FROM events e JOIN processes p USING (process) WHERE kind = 'enter'",
    ]);
    assert_eq!((rows(&tables[0]).len(), &tables[0], &tables[2]), (3 * 4, &tables[1], &tables[3]));
    assert_eq!(tables[4], json!([[30, 30]]));
}

#[test]
fn a_caliper_that_overlaps_a_region_is_cut() {
    let Some(job) = run_scene(&["--trace"], "forked") else { return };
    let all = job.timelines();
    let parent = all.perfetto.iter().filter(|it| it.process == all.perfetto[0].process);
    assert_eq!(outlines(parent), ["both", ".label", "..parent", "label (continued)"]);
    assert_eq!([all.perfetto[1].end, all.perfetto[3].start], [all.perfetto[0].end; 2]);
    assert_eq!(all.notes, ["1 region cut in two, and marked `continued`, to nest in others"]);
}

#[test]
fn regions_of_a_killed_program_last_until_its_end() {
    let Some(job) = run_scene(&["--trace"], "killed") else { return };
    let all = job.timelines().perfetto;
    let open = ["running (unfinished)", ".stuck (unfinished)"];
    assert_eq!(outlines(&all), [&["done"], &open[..], &["..open", "..write", "..close"]].concat());
    assert!(all[2].end >= all[5].end + 30_000_000, "it slept before it died: {all:?}");
}

#[test]
fn a_region_that_is_open_at_an_exec_ends_there() {
    let Some(job) = run_scene(&["--trace"], "exec_inside") else { return };
    let all = job.timelines().perfetto;
    let regions = all.iter().filter(|slice| slice.category == "region");
    assert_eq!(outlines(regions)[..3], ["replaced (unfinished)", "done", "running (unfinished)"]);
}

#[test]
fn a_trace_at_its_limit_says_what_it_lacks() {
    let Some(job) = Some(Job::new()).filter(|_| readers::are_installed()) else { return };
    let copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=20000"];
    job.start_with(&["--trace", "--lossless", "--trace-limit", "40K"], &copy).finish().exited(0);
    let notes = job.export("parquet");
    let tables = job.query(&[
        "SELECT events_lost, format('{:,}', events_lost) FROM run",
        "SELECT count(*) FROM events WHERE kind = 'posix'",
        "SELECT sum(calls) FROM files",
    ]);
    let [lost, kept, calls] = [0, 1, 2].map(|table| tables[table][0][0].as_u64().unwrap());
    // What is lost may include a few of the map's events.
    assert!(kept > 0 && (calls..calls + 100).contains(&(kept + lost)), "{tables:?}");
    let because = "lost because the trace reached its limit; raise it with --trace-limit";
    assert_eq!(notes, [format!("{} events {because}", tables[0][0][1].as_str().unwrap())]);
}

#[test]
fn the_profile_of_a_run_without_a_trace_agrees_with_its_report() {
    let Some(job) = run_scene(&["-e", "minor-faults"], "counted") else { return };
    assert!(job.export("parquet").is_empty() && !job.has("parquet/events.parquet"));
    let report: Value = serde_json::from_str(&job.report_as("json")).unwrap();
    let keys =
        "pid ppid host rank probed exit_code signal wall_ns user_ns max_rss_bytes read_calls";
    let tables = job.query(&[
        &format!("SELECT {} FROM processes", keys.replace(' ', ", ")),
        "SELECT tid, threads.name, cpu_ns, value FROM threads JOIN counters USING (process, tid)
         WHERE counters.name = 'minor-faults' ORDER BY process, start_ns",
        "SELECT r.name, sum(calls), sum(value) FROM regions r JOIN region_counters c
         USING (process, tid, region) WHERE r.name = 'thrice' AND c.name = 'minor-faults' GROUP BY ALL",
        "SELECT path, kind, name, error, calls, parse_filename(file), function
         FROM files JOIN sites USING (site)",
        "SELECT wall_ns, complete, events_lost, (SELECT count(*) FROM mpi_calls) FROM run",
    ]);
    let processes = || rows(&report["processes"]);
    assert_eq!(tables[0], Value::from_iter(processes().map(|it| pick(it, keys))));
    let threads = processes().flat_map(|process| rows(&process["threads"]));
    let threads =
        Vec::from_iter(threads.map(|it| pick(it, "tid name cpu_ns counters/minor-faults")));
    assert_eq!((threads.len(), &tables[1]), (3, &threads.into()));
    assert_eq!(tables[2], json!([["thrice", 9, 900]]));
    assert_eq!(
        tables[3],
        json!([["/dev/null", "device", "open", null, 1, "regions.c", "counted"]])
    );
    assert_eq!(tables[4], json!([[report["wall_ns"], true, null, 0]]));
}
