//! Making up streams.

use nonius_plugins::{Analyses, Pace, Results};
use nonius_profile::Profile;
use nonius_trace::{Communicator, Descriptor, Event, Pack, Role, Subject, Transfer};

/// One rank's stream. All are on one clock.
pub fn descriptor(rank: u32) -> Descriptor {
    let mut descriptor = Descriptor::default();
    (descriptor.locus.stream, descriptor.locus.rank) = (rank.into(), Some(rank));
    descriptor
}

pub fn pack(rank: u32) -> Pack {
    let mut pack = Pack::default();
    pack.locus.rank = Some(rank);
    pack
}

pub fn add(pack: &mut Pack, subject: Subject, [from, to]: [u64; 2], transfers: &[Transfer]) {
    let known = pack.subjects.iter().position(|it| *it == subject);
    let index = known.unwrap_or(pack.subjects.len()) as u32;
    pack.subjects.extend(known.is_none().then_some(subject));
    pack.events.push(Event {
        time_ns: from,
        duration_ns: to - from,
        subject: index,
        calls: 1,
        transfers: transfers.len() as u32,
        bytes: 0,
    });
    pack.transfers.extend(transfers.iter().map(|&it| Transfer { subject: index, ..it }));
}

/// A pack of one call, whose site is 100 more than the rank.
pub fn call(rank: u32, function: &str, times: [u64; 2], transfers: &[Transfer]) -> Pack {
    let (mut pack, site) = (pack(rank), u64::from(rank) + 100);
    add(&mut pack, Subject::Mpi { function: function.to_owned(), site }, times, transfers);
    pack
}

/// In a world of three.
pub fn transfer(role: Role, peer: impl Into<Option<u32>>, sequence: u32) -> Transfer {
    let communicator = Communicator { id: Communicator::WORLD, size: 3 };
    let (peer, sequence) = (peer.into(), Some(sequence));
    Transfer { role, peer, communicator, sequence, bytes: 8, ..Transfer::default() }
}

pub fn feed<'a>(analyses: &mut Analyses, packs: impl IntoIterator<Item = &'a Pack>) {
    for pack in packs {
        let stream = analyses.open(&descriptor(pack.locus.rank.unwrap_or(0)));
        analyses.feed(stream, pack);
    }
}

pub fn analyse<'a>(packs: impl IntoIterator<Item = &'a Pack>) -> Results {
    let mut analyses = Analyses::new(&[], Pace::Wait);
    feed(&mut analyses, packs);
    analyses.finish(&Profile::default())
}
