//! The job's use of CPUs, memory, I/O and MPI as it ran.

use super::{Job, maps};
use crate::html::bins::time_axis;
use crate::html::view::{Block, Body, Color, Series, Unit, capitalised};
use nonius_analysis::Steps;
use nonius_profile::Moment;

type Figure = (&'static str, Color, fn(&Moment) -> u64);

pub fn blocks(job: &Job) -> Vec<Block> {
    let mut blocks = Steps::of(job.profile).map(|steps| charts(&steps)).unwrap_or_default();
    blocks.extend(maps::blocks(job));
    blocks
}

fn charts(steps: &Steps) -> Vec<Block> {
    let chart = |title, note, unit, figures: &[Figure]| {
        let per_step = match unit {
            Unit::Cores | Unit::Threads => 1e3 / steps.step_ns as f64,
            Unit::Rate => 1e9 / steps.step_ns as f64,
            _ => 1.0,
        };
        let series = figures.iter().filter(|it| steps.used.iter().any(|step| it.2(step) > 0));
        let series = series.map(|&(label, color, figure)| {
            let values =
                steps.used.iter().map(|it| Some((figure(it) as f64 * per_step).round() as u64));
            Series { label, color, values: values.collect() }
        });
        let mut x = time_axis(0, steps.step_ns, steps.used.len());
        x.names.iter_mut().for_each(|name| *name = capitalised(name));
        Body::Bars { x, unit, series: series.collect(), is_small: true }.titled(title, note)
    };
    let io: [Figure; 2] = [
        ("Read", Color::Io, |it| it.read_bytes),
        ("Written", Color::Collectives, |it| it.write_bytes),
    ];
    let charts = [
        chart(
            "CPU",
            "How many cores the job kept busy.",
            Unit::Cores,
            &[("Busy cores", Color::Computing, |it| it.cpu_ns)],
        ),
        chart(
            "Memory",
            "Resident, summed over all processes, so shared pages count in each.",
            Unit::Bytes,
            &[("Resident", Color::Requests, |it| it.resident_bytes)],
        ),
        chart("I/O", "Files, pipes and sockets. A call counts as it returns.", Unit::Rate, &io),
        chart(
            "MPI",
            "How many ranks or threads were in an MPI call.",
            Unit::Threads,
            &[("In MPI", Color::Mpi, |it| it.mpi_ns)],
        ),
    ];
    charts.into_iter().flatten().collect()
}
