//! The flags by which `nonius run` sends events to an analyzer.

use super::complain;
use super::live::Live;
use crate::rank::Rank;
use nonius_profile::store::RunDir;
use nonius_trace::Sink;
use nonius_trace::net::{Address, Destination, StreamSender, Token};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

#[derive(clap::Args)]
pub struct Streaming {
    /// Also send events and tallies to the `nonius serve` at HOST:PORT, HOST or PORT. Several
    /// addresses, separated by commas, share the ranks
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    stream: Vec<Address>,

    /// Also analyse events as they happen, and show the run on a page whose address is printed
    #[arg(long, conflicts_with = "stream")]
    live: bool,
}

/// A rank's analyzer.
#[derive(Debug, PartialEq)]
struct Assignment {
    index: usize,
    /// How many ranks it has, if that is known.
    share: Option<u32>,
    is_first: bool,
}

impl Streaming {
    pub fn is_wanted(&self) -> bool {
        self.live || !self.stream.is_empty()
    }

    /// That which `--stream` needs, with its place. Only a run that is to lose nothing is stopped
    /// by its want.
    pub fn token(
        &self,
        is_lossless: bool,
        is_first: bool,
    ) -> anyhow::Result<Option<(Token, String)>> {
        match (!self.stream.is_empty()).then(Token::of_user).transpose() {
            Err(error) if !is_lossless => {
                if is_first {
                    complain(format!("nothing will be streamed: {error}"));
                }
                Ok(None)
            }
            found => Ok(found?),
        }
    }

    /// The sink, if there is to be one, and the analyzer of `--live`.
    pub fn start(
        &self,
        token: Option<(Token, String)>,
        is_lossless: bool,
        store: Option<&RunDir>,
        rank: Option<&Rank>,
    ) -> (Option<Box<dyn Sink>>, Option<Live>) {
        let is_first_on_host = rank.is_none_or(|rank| rank.is_first_on_host);
        let live = self.live.then(|| Live::start(store, rank));
        if let (Some(Err(error)), true) = (&live, is_first_on_host) {
            complain(format!("there will be no live page: {error:#}"));
        }
        let live = live.and_then(Result::ok);
        let (number, size) = rank.map_or((0, Some(1)), |rank| (rank.number, rank.size));
        let (address, (token, token_place), share, speaks) = match (&live, token) {
            (Some(live), _) => {
                let token = (live.token.clone(), "the run's directory".to_owned());
                (live.address.into(), token, size, is_first_on_host)
            }
            (None, Some(token)) => {
                let Assignment { index, share, is_first } = assign(number, size, self.stream.len());
                (self.stream[index].clone(), token, share, is_first || is_first_on_host)
            }
            (None, None) => return (None, None),
        };
        let say = voice(speaks, rank);
        let takes_tallies = live.is_none();
        let destination =
            Destination { address, token, token_place, share, takes_tallies, is_lossless, say };
        (Some(Box::new(StreamSender::new(destination))), live)
    }
}

/// Neighbours stay together where the size is known, since they exchange the most, and an analyzer
/// can only match a message of which it sees both ends.
fn assign(rank: u32, size: Option<u32>, analyzers: usize) -> Assignment {
    let (rank, analyzers) = (u64::from(rank), analyzers as u64);
    let Some(size) = size.map(u64::from).filter(|&size| rank < size) else {
        return Assignment {
            index: (rank % analyzers) as usize,
            share: None,
            is_first: rank < analyzers,
        };
    };
    let (index, first_of) =
        (rank * analyzers / size, |index: u64| (index * size).div_ceil(analyzers));
    let share = Some((first_of(index + 1) - first_of(index)) as u32);
    Assignment { index: index as usize, share, is_first: rank == first_of(index) }
}

/// A collector has no standard error, so the sink gets its own. The report's notes speak for the
/// ranks that do not.
fn voice(speaks: bool, rank: Option<&Rank>) -> Box<dyn Fn(&str) + Send + Sync> {
    let out =
        speaks.then(|| io::stderr().as_fd().try_clone_to_owned().ok()).flatten().map(File::from);
    let who = rank.map_or(String::new(), |rank| format!("rank {}: ", rank.number));
    Box::new(move |text| {
        let _ =
            out.as_ref().map(|mut out| out.write_all(format!("nonius: {who}{text}\n").as_bytes()));
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_shared_in_even_blocks() {
        let all = |size, analyzers| -> Vec<_> {
            let each = (0..5).map(|rank| assign(rank, size, analyzers));
            each.map(|it| (it.index, it.share.unwrap_or(0), u8::from(it.is_first))).collect()
        };
        assert_eq!(all(Some(5), 2), [(0, 3, 1), (0, 3, 0), (0, 3, 0), (1, 2, 1), (1, 2, 0)]);
        assert_eq!(all(Some(5), 9), [(0, 1, 1), (1, 1, 1), (3, 1, 1), (5, 1, 1), (7, 1, 1)]);
        assert_eq!(all(None, 2), [(0, 0, 1), (1, 0, 1), (0, 0, 0), (1, 0, 0), (0, 0, 0)]);
    }
}
