//! Wait states: who was late, and who waited for that.

use super::Job;
use crate::analyses::{Analysed, longest};
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table};
use crate::html::view::{Block, Body, Fact, sentence};
use crate::text::wait_account;
use nonius_plugins::waits::{Matching, Reason, Spot, Wait};

const MOST_ROWS: usize = 200;
const MOST_WAITERS_OF_A_CAUSE: usize = 8;

pub fn blocks(job: &Job) -> Vec<Block> {
    let analysed = job.analysed.as_ref().filter(|it| it.waits.matching != Matching::default());
    let Some(analysed) = analysed else { return Vec::new() };
    let waits = &analysed.waits;
    let account = wait_account(waits.matching, waits.total(), analysed.verdicts().len());
    let facts = vec![Fact::new("Waiting", sentence(&account))];
    [Body::Facts { facts }.untitled(), causes(analysed), waiters(analysed)]
        .into_iter()
        .flatten()
        .collect()
}

fn kind(reason: Reason) -> &'static str {
    match reason {
        Reason::LateSender => "Late sender",
        Reason::LateReceiver => "Late receiver",
        Reason::LateArrival => "Late arrival",
        Reason::LateRoot => "Late root",
        Reason::LateContributor => "Late contributor",
    }
}

fn table(subject: &'static str, all: usize) -> Table {
    let kinds = "A message's sender; a rank at a collective; the root of a broadcast or scatter; a \
        rank that the root of a reduction or gather needs";
    let columns = [
        Kind::Text.hinted("Kind", kinds),
        Kind::Number.hinted("Waits", "How many calls waited"),
        Kind::Number.column("Longest"),
        Kind::Number
            .hinted("Within error", "The time in waits that the error of the clocks could explain"),
        Kind::Bar.column("Time"),
    ];
    Table::new(subject, columns).with_cut(cuts::words(MOST_ROWS, all, "calls", "with most waiting"))
}

fn name(spot: &Spot, analysed: &Analysed) -> String {
    format!("{}: {}", analysed.ranks(spot.world, [spot.rank]), analysed.call(spot))
}

fn row(&(spot, wait): &(&Spot, &Wait), analysed: &Analysed) -> Row {
    let cells = [
        Cell::Text(kind(spot.reason).to_lowercase()),
        Cell::count(wait.count),
        Cell::time(wait.longest_ns),
        Cell::time(wait.doubtful_ns).unless_zero(),
        Cell::time(wait.ns),
    ];
    Row::new(name(spot, analysed), cells)
}

fn causes(analysed: &Analysed) -> Vec<Block> {
    let all = longest(&analysed.waits.causes);
    let mut table = table("Call that was late", all.len());
    for cause in all.iter().take(MOST_ROWS) {
        let (parent, mut rest_ns) = (Some(table.push(row(cause, analysed))), cause.1.ns);
        let mut add = |name: String, aside: &str, ns| {
            let cells = [Cell::BLANK; 4].into_iter().chain([Cell::time(ns)]);
            table.push(Row { parent, aside: aside.into(), ..Row::new(name, cells) });
        };
        for (waiter, ns) in analysed.waiters_of(cause.0).into_iter().take(MOST_WAITERS_OF_A_CAUSE) {
            add(name(waiter, analysed), "waited", ns);
            rest_ns = rest_ns.saturating_sub(ns);
        }
        if rest_ns > 0 {
            add("other calls".to_owned(), "waited", rest_ns);
        }
    }
    let note = "A call waits until the send, or the rank at a collective, that it needs has started. \
        Look at what the late rank does before this call. Open a row for who waited.";
    table.titled("Who is waited for", note)
}

fn waiters(analysed: &Analysed) -> Vec<Block> {
    let all = longest(&analysed.waits.waiters);
    table("Call that waited", all.len())
        .with(all.iter().take(MOST_ROWS).map(|waiter| row(waiter, analysed)))
        .titled("Who waits", "The same waits, by the call that waited.")
}
