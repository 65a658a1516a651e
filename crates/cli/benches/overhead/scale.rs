//! How time and memory grow with the job, and over a long run.

use crate::memory::{collector_of, kib};
use crate::papi::run;
use crate::process::Running;
use crate::table::{Rounds, Row};
use crate::{Bench, Cost};
use std::thread::sleep;
use std::time::Duration;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead/scale.c");
const ROUNDS: usize = 3;
/// Each with the smaller of its two numbers. The other is ten times that.
const JOBS: [(&str, u32); 3] = [("processes", 10_000), ("threads", 2000), ("files", 100_000)];
const MINUTES: u64 = 10;

fn build(bench: &Bench) {
    run(bench, &["cc", "-O2", "-g", "-pthread", SOURCE, "-o", "scale"]);
}

pub fn measure(bench: &Bench) {
    build(bench);
    for (kind, few) in JOBS {
        let pair = |count: u32| {
            let words = ["./scale", kind, &count.to_string()];
            let costs = [bench.bare(&words), bench.measured(&words)].map(|it| bench.cost(&it));
            bench.remove(".nonius");
            costs
        };
        let rounds: Vec<_> = (0..ROUNDS).map(|_| [pair(few), pair(10 * few)]).collect();
        let over = |size: usize, figure: fn(&Cost, &Cost) -> f64| -> Rounds {
            rounds.iter().map(|round| figure(&round[size][0], &round[size][1])).collect()
        };
        for (size, count) in [few, 10 * few].into_iter().enumerate() {
            let basis = format!(
                "{:.2} s against {:.2} s; {:.0} us of CPU added to each; {:.0} MiB against {:.0}",
                over(size, |_, ours| ours.seconds).median(),
                over(size, |bare, _| bare.seconds).median(),
                over(size, |bare, ours| ours.cpu - bare.cpu).median() * 1e6 / f64::from(count),
                over(size, |_, ours| ours.mib).median(),
                over(size, |bare, _| bare.mib).median(),
            );
            let rounds = over(size, |bare, ours| ours.seconds / bare.seconds);
            Row::print_median(&format!("{count} {kind}, against bare"), "x", &rounds, None, basis);
        }
        let growth = |work: &str, figure: fn(&[Cost; 2]) -> f64| {
            let rounds = rounds.iter().map(|[few, many]| figure(many) / figure(few)).collect();
            let work = &format!("ten times the {kind}: {work}");
            Row::print_median(work, "x", &rounds, None, String::new());
        };
        growth("time, bare", |[bare, _]| bare.seconds);
        growth("time", |[_, ours]| ours.seconds);
        growth("peak memory", |[_, ours]| ours.mib);
    }
}

pub fn measure_long_run(bench: &Bench) {
    build(bench);
    let words = ["./scale", "steady", &(60 * MINUTES + 2).to_string()];
    let mut job = Running::start(&mut bench.measured(&words));
    let program = job.line(1).parse().expect("the workload prints its pid");
    let pids = [collector_of(job.pid()), program];
    let minute = |_| {
        sleep(Duration::from_secs(60));
        pids.map(|pid| kib(pid, "Rss:") / 1024.0)
    };
    let minutes: Vec<_> = (0..MINUTES).map(minute).collect();
    let calls: f64 = job.line(2).parse().expect("and then its calls");
    job.finish().exited(0);
    println!("{MINUTES} minutes of {:.1} million calls a second:", calls / 60e6 / MINUTES as f64);
    for (index, name) in ["collector", "program"].into_iter().enumerate() {
        let sizes: Vec<_> = minutes.iter().map(|minute| minute[index]).collect();
        let growth = Rounds::from_iter([sizes[sizes.len() - 1] - sizes[sizes.len() / 2 - 1]]);
        let basis = format!("by minute, {sizes:.1?} MiB");
        Row::print_median(
            &format!("{name}, growth in the second half"),
            "MiB",
            &growth,
            None,
            basis,
        );
    }
}
