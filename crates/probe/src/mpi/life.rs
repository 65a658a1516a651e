//! Telling the collector of the library, and of the start and end of the world.

use super::call::Call;
use super::library::{Question, out};
use crate::session::Session;
use core::sync::atomic::Ordering::Relaxed;
use nonius_wire::mpi::Interface;
use nonius_wire::record::{MpiEnd, MpiLibrary, MpiWorld};

/// The levels of threading under `MPI_THREAD_MULTIPLE`, in each interface.
const LEVELS_BELOW_MULTIPLE: [i32; 5] = [0, 1, 2, 1024, 2048];

/// The library is the module that holds `address`.
pub fn announce_library(interface: Interface, address: usize) {
    if let Some(mut session) = Session::enter()
        && let Some([module, _]) = session.thread().sites.place(address, &mut session)
    {
        session.log.write(&MpiLibrary { interface, module });
    }
}

impl Call {
    #[cold]
    pub fn initialise(&mut self, is_session: bool) {
        if self.run() {
            self.enter_world(is_session);
        }
    }

    fn enter_world(&self, is_session: bool) -> Option<()> {
        let (library, state) = (self.library, &self.library.state);
        let (mut parent, mut level) = (0, -1i32);
        let is_alone = state.sessions.fetch_add(1, Relaxed) == 0;
        // SAFETY: the call has made the world or the session valid, and the group is ours.
        let (rank, size) = unsafe {
            if is_session {
                state.session.store(self.handle_behind(self.last())?, Relaxed);
            } else {
                let size = library.ask(Question::Comm_size, library.handles.comm_world)?;
                state.world_size.store(size as u32, Relaxed);
                library.ask_with(Question::Query_thread, [out(&mut level), 0, 0, 0, 0]);
                library.ask_with(Question::Comm_get_parent, [out(&mut parent), 0, 0, 0, 0]);
            }
            library.with_world(|world| {
                library
                    .ask(Question::Group_rank, world)
                    .zip(library.ask(Question::Group_size, world))
            })?
        };
        let takes_turns = is_alone && LEVELS_BELOW_MULTIPLE.contains(&level);
        state.requests.is_exclusive.store(takes_turns, Relaxed);
        // It may have been loaded before a fork.
        announce_library(library.interface, library.address);
        let is_spawned = parent != 0 && parent != library.handles.comm_null;
        Session::enter()?.log.write(&MpiWorld {
            rank: rank as u32,
            size: size as u32,
            is_spawned,
            takes_turns,
        });
        Some(())
    }

    #[cold]
    pub fn finalise(&mut self, is_session: bool) {
        let state = &self.library.state;
        let session = is_session.then(|| self.handle_behind(0)).flatten();
        let less_one = |count: u32| count.checked_sub(1);
        if state.sessions.fetch_update(Relaxed, Relaxed, less_one) == Ok(1)
            && let Some(mut session) = Session::enter()
        {
            session.log.write(&MpiEnd {});
        }
        // The program's callbacks may still use the world meanwhile.
        self.run();
        match session {
            Some(session) => _ = state.session.compare_exchange(session, 0, Relaxed, Relaxed),
            None => state.world_size.store(0, Relaxed),
        }
    }
}
