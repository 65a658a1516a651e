//! One world in words.

use super::{call_at, stuck};
use crate::escape::{name, printable};
use crate::ranks::{named, numbers};
use crate::text::fit::{shorten, wrap};
use crate::text::labels::{labelled, room};
use crate::text::style::{Ink, Style};
use crate::units::{counted, duration, exact, percent};
use nonius_analysis::mpi::{Efficiency, Imbalance};
use nonius_analysis::{Ranges, Ranks, Sites, World};
use std::collections::HashSet;

const MOST_PROGRAMS: usize = 3;
const LONGEST_NAME: usize = 24;

pub fn lines(
    ranks: &Ranks,
    index: usize,
    sites: &Sites,
    with_balance: bool,
    style: &Style,
) -> Vec<String> {
    let world = &ranks.worlds[index];
    let which = match ranks.worlds.len() {
        1 => String::new(),
        all => format!("world {index}, one of {all}: "),
    };
    let fact = |label, ink, sentences: &[String]| {
        let lines = sentences.iter().flat_map(|sentence| wrap(sentence, room(style)));
        labelled(label, ink, lines.collect(), style)
    };
    let mut lines = fact("Ranks", Ink::Bold, &[which + &members(world)]);
    let efficiency = Efficiency::of(world);
    if let Some(efficiency) = &efficiency {
        lines.extend(fact("MPI", Ink::Bold, &efficiencies(efficiency)));
    }
    if let Some(sentence) = stuck::sentence(world) {
        lines.extend(fact("Stopped", Ink::Bad, &[sentence]));
    } else if let Some(efficiency) = efficiency.filter(|it| it.ranks > 1 && with_balance) {
        lines.extend(fact("Balance", Ink::Bold, &[balance(world, &efficiency, sites)]));
    }
    lines
}

/// `4 ranks of app on 2 hosts`.
pub fn members(world: &World) -> String {
    let (programs, seen) = (world.programs(), world.ranks.len());
    let count = match world.missing().len() {
        0 => counted(seen, "rank"),
        missing => format!("{} of {}", exact(seen as u64), counted(seen + missing, "rank")),
    };
    let hosts: HashSet<_> = world.ranks.iter().map(|rank| &rank.process.host).collect();
    let spawned = if world.is_spawned { ", spawned" } else { "" };
    let hosts = counted(hosts.len(), "host") + spawned;
    let brief = |program| shorten(&name(program), LONGEST_NAME);
    if let [(only, _)] = &programs[..] {
        return format!("{count} of {} on {hosts}", brief(only));
    }
    let each = programs.iter().map(|(it, ranks)| format!("{} ({})", brief(it), numbers(ranks)));
    let more = (programs.len() > MOST_PROGRAMS).then(|| "...".to_owned());
    let each: Vec<_> = each.take(MOST_PROGRAMS).chain(more).collect();
    format!("{count} on {hosts}: {}", each.join(", "))
}

fn efficiencies(efficiency: &Efficiency) -> Vec<String> {
    let elapsed = duration(efficiency.elapsed_ns);
    let figures = [
        (
            efficiency.parallel(),
            format!("parallel efficiency: the share of {elapsed} spent outside MPI"),
        ),
        (efficiency.load_balance(), "load balance: the mean rank's work over the slowest's".into()),
        (
            efficiency.communication(),
            "communication efficiency: the slowest's share outside MPI".into(),
        ),
    ];
    let figures = figures
        .into_iter()
        .filter_map(|(value, words)| Some(format!("{} {words}", percent(value?))));
    let caveat = (!efficiency.is_whole).then(|| {
        format!("not the whole job, only {}:", counted(efficiency.ranks, "measured rank"))
    });
    caveat.into_iter().chain(figures).collect()
}

/// Whom the others wait for, and where.
pub fn balance(world: &World, efficiency: &Efficiency, sites: &Sites) -> String {
    let among = if efficiency.is_whole { "" } else { "of those measured, " };
    let Some(Imbalance { slow, others_ns, waiting_in }) = Imbalance::of(world, efficiency, sites)
    else {
        return format!("{among}no rank holds the others up");
    };
    let slowest = named(&Ranges::from_iter([efficiency.slowest]));
    let process = world.rank(efficiency.slowest).map(|rank| rank.process);
    let host = process.filter(|it| world.ranks.iter().any(|rank| rank.process.host != it.host));
    let host =
        host.map(|it| format!(" on {}", shorten(&printable(it.host.as_bytes()), LONGEST_NAME)));
    let slowest = slowest + &host.unwrap_or_default();
    let (whom, who) =
        if slow.len() == 1 { (slowest, "it".to_owned()) } else { (named(&slow), slowest) };
    let place =
        waiting_in.map(|(function, site)| format!(", mostly in {}", call_at(function, site)));
    format!(
        "{among}the others wait for {whom}{}: {who} worked for {} outside MPI, and they for {} on \
         average",
        place.unwrap_or_default(),
        duration(efficiency.most_outside_ns),
        duration(others_ns)
    )
}
