//! The traffic of each network interface, from `/proc/net/dev`.

use super::Component;
use super::files::{Files, Nature, Quantity};
use crate::Machine;
use nonius_perf::Target;
use std::fs;

/// `/proc/net` is that of the main thread, which may be in another namespace.
const OWN_FILE: &str = "proc/thread-self/net/dev";

/// In the order of the file's columns.
const COLUMNS: [(&str, &str); 16] = [
    ("rx:bytes", "Bytes received"),
    ("rx:packets", "Packets received"),
    ("rx:errors", "Bad packets received"),
    ("rx:dropped", "Packets received and dropped"),
    ("rx:fifo", "Overruns of the receive queue"),
    ("rx:frame", "Framing errors in receiving"),
    ("rx:compressed", "Compressed packets received"),
    ("rx:multicast", "Multicast packets received"),
    ("tx:bytes", "Bytes sent"),
    ("tx:packets", "Packets sent"),
    ("tx:errors", "Failures to send"),
    ("tx:dropped", "Packets dropped before sending"),
    ("tx:fifo", "Underruns of the send queue"),
    ("tx:colls", "Collisions in sending"),
    ("tx:carrier", "Losses of carrier in sending"),
    ("tx:compressed", "Compressed packets sent"),
];

pub(super) struct Net;

impl Files for Net {
    const COMPONENT: Component = Component::NET;
    const NAME: &str = "net";
    const DESCRIPTION: &str = "The traffic and errors of each network interface";
    const ABSENCE: &str = "there is no /proc/net/dev; mount /proc, on a kernel with networking";

    fn is_present(machine: &Machine) -> bool {
        machine.path(OWN_FILE).exists()
    }

    fn list(machine: &Machine) -> Vec<(String, String)> {
        let events =
            |it| COLUMNS.map(|(name, text)| (format!("{it}:{name}"), format!("{text} on {it}")));
        interfaces(machine).into_iter().flat_map(events).collect()
    }

    fn parse(name: &str, machine: &Machine) -> Option<Quantity> {
        let (given, figure) = name.split_once(':')?;
        let column = COLUMNS.iter().position(|(known, _)| known.eq_ignore_ascii_case(figure))?;
        // The kernel tells `eth0` from `ETH0`, so the exact spelling goes first.
        let alike = interfaces(machine).into_iter().filter(|it| it.eq_ignore_ascii_case(given));
        let interface = alike.min_by_key(|it| it != given).unwrap_or_else(|| given.to_owned());
        let figure = COLUMNS[column].0;
        let unit = if figure.ends_with("bytes") { "bytes" } else { "" };
        let name = format!("{interface}:{figure}");
        Some(
            Quantity::new(name, machine.path(OWN_FILE), Nature::Count, unit)
                .in_row(interface, column),
        )
    }

    fn aim(quantity: &mut Quantity, target: Target, machine: &Machine) -> Result<(), &'static str> {
        match target {
            Target::Cpu(_) => {
                return Err("traffic is kept by interface, not by CPU; do not attach");
            }
            Target::Thread(tid) => quantity.path = machine.path(&format!("proc/{tid}/net/dev")),
            Target::ThisThread => {}
        }
        Ok(())
    }
}

fn interfaces(machine: &Machine) -> Vec<String> {
    let table = fs::read(machine.path(OWN_FILE)).unwrap_or_default();
    let name = |line: &str| Some(line.split_once(':')?.0.trim().to_owned());
    String::from_utf8_lossy(&table).lines().filter_map(name).collect()
}
