//! Requests: what each will move, and counting that when it is started or completes.

use super::account::SiteKey;
use super::call::Call;
use super::library::Status;
use super::peers::Group;
use super::recording::{Envelope, Transfer};
use super::registry::Entry;
use crate::memory::Zeroed;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::Word;
use nonius_mpi::Mode;
use nonius_wire::mpi::NOBODY;
use nonius_wire::spool::Role;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// It is counted as it starts, and only the wait for it later.
    Send = 0,
    /// It is counted as it starts, if at all.
    Collective,
    /// The status says how much came, and from whom.
    Receive,
    /// The status says nothing, and all that was asked for is taken to have come.
    ReceiveInFull,
    /// The status says how much was read.
    Read,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub work: Work,
    pub is_persistent: bool,
    /// It has been started, and has not completed.
    pub is_active: bool,
    /// The world's rank, if it is known.
    pub peer: u32,
    /// The call that started it, which gets its bytes.
    pub site: SiteKey,
    /// Its bytes, or for a read the most that there can be.
    pub bytes: u64,
    /// That in which the status names the sender.
    pub communicator: Word,
    pub envelope: Envelope,
}

// SAFETY: numbers, false and the first variant.
unsafe impl Zeroed for Request {}

impl Request {
    #[inline(always)]
    pub fn receives(&self) -> bool {
        matches!(self.work, Work::Receive | Work::ReceiveInFull)
    }

    /// It will never give a status.
    pub fn abandon(&self) {
        if self.is_active && (self.receives() || self.work == Work::Read) {
            super::note_unsized();
        }
    }
}

impl Call {
    #[inline(always)]
    pub fn request(&self, work: Work, peer: u32, envelope: Envelope) -> Request {
        let is_persistent = self.form.mode == Mode::Persistent;
        let site = self.site.key.get();
        Request {
            work,
            is_persistent,
            is_active: !is_persistent,
            peer,
            site,
            bytes: 0,
            communicator: 0,
            envelope,
        }
    }

    /// Remembers the request that the call has just made.
    #[inline(always)]
    pub fn track(&self, request: Request) {
        let (requests, Some(handle)) =
            (&self.library.state.requests, self.handle_behind(self.last()))
        else {
            return;
        };
        // Libraries give one and the same handle to every send that is over at once.
        let is_plain_send = |it: Request| it.work == Work::Send && !it.is_persistent;
        if !is_plain_send(request)
            || !requests.find(handle).is_some_and(|it| is_plain_send(it.value.get()))
        {
            requests.enter(handle, self.end(), request);
        } else if self.library.state.finished_send.load(Relaxed) != handle {
            self.library.state.finished_send.store(handle, Relaxed);
        }
    }

    /// For a request with nothing left to count. Its handle may be one that another thread has just
    /// completed and has yet to retire, and must not pass for that.
    pub fn hold_place(&self) {
        if !self.library.state.requests.is_exclusive.load(Relaxed) {
            self.track(self.request(Work::Collective, NOBODY, Envelope::NONE));
        }
    }

    /// Starts the `count` persistent requests that the last argument points to.
    pub fn start(&mut self, count: i32) {
        let count = if self.word(self.last()) == 0 { 0 } else { count.max(0) as usize };
        // SAFETY: that is room enough, and the library would read the list too.
        self.with_room(count, |call, room| unsafe {
            call.start_list(call.library.copy_handles(call.word(call.last()), room, count));
        });
    }

    fn start_list(&mut self, handles: &[Word]) {
        if !self.run() {
            return;
        }
        let (requests, count) = (&self.library.state.requests, handles.len());
        for (index, &before) in handles.iter().enumerate() {
            // SAFETY: the library has accepted the list.
            let handle = unsafe { self.library.handle_at(self.word(self.last()), index) };
            // Open MPI gives a buffered send a new handle if its last message is still on its way.
            if handle != before
                && let Some(entry) = requests.find_before(before, self.start)
            {
                requests.enter(handle, self.end(), entry.remove());
            }
            let Some(entry) = requests.find(handle) else { continue };
            let request = entry.value.get();
            entry.value.set(Request { is_active: true, site: self.site.key.get(), ..request });
            if let Work::Send | Work::Collective = request.work {
                let ticks = self.ticks.checked_div(count as u64).unwrap_or(0);
                let Request { peer, envelope, bytes, work, .. } = request;
                let role = if work == Work::Send { Role::Send } else { Role::Collective };
                self.count_transfer(Transfer { role, peer, envelope, bytes, ticks });
            }
        }
    }

    pub fn free_request(&mut self) {
        let entry = self.handle_behind(0).and_then(|it| self.library.state.requests.find(it));
        let request = entry.map(Entry::remove).inspect(Request::abandon);
        self.run();
        if let Some(Request { peer, envelope, .. }) =
            request.filter(|it| it.is_active && it.receives())
        {
            let transfer = Transfer { role: Role::Abandoned, peer, envelope, bytes: 0, ticks: 0 };
            self.record_transfer(self.site, transfer);
        }
    }

    /// The request that had `handle` when this call began, if it was active.
    #[inline(always)]
    pub fn active(&self, handle: Word) -> Option<Entry<Request>> {
        let entry = self.library.state.requests.find_before(handle, self.start);
        entry.filter(|entry| entry.value.get().is_active)
    }

    /// Counts a request that has completed with `status`, after a wait of `ticks` for it.
    #[inline(always)]
    pub fn finish(&self, entry: Entry<Request>, status: Status, ticks: u64) {
        let (made, request) = (entry.time(), retire(entry));
        let Request { mut peer, mut envelope, .. } = request;
        let (role, bytes) = match request.work {
            Work::Send => {
                let role = Role::Sent;
                return self.count_transfer(Transfer { role, peer, envelope, bytes: 0, ticks });
            }
            Work::Collective => return,
            Work::Read => {
                // SAFETY: the library has filled the status in, though Open MPI only its size.
                let (bytes, _) = unsafe { self.library.size_in(status) };
                (Role::Data, bytes.min(request.bytes))
            }
            Work::ReceiveInFull => (Role::Receive, request.bytes),
            Work::Receive => {
                // SAFETY: the library has filled the status in.
                let (bytes, tag) =
                    unsafe { (self.library.arrived(status), self.library.tag(status)) };
                let Some(bytes) = bytes else { return };
                envelope.tag = tag;
                if peer == NOBODY {
                    peer = self.copy().sender(&request, made, status);
                }
                (Role::Receive, bytes)
            }
        };
        let account = self.account();
        if let Some(site) = account.recent(request.site).or_else(|| account.site(request.site)) {
            self.count_for(site, Transfer { role, peer, envelope, bytes, ticks });
        }
    }

    /// The communicator may have been freed since the request was `made`.
    #[inline(never)]
    fn sender(&self, request: &Request, made: u64, status: Status) -> u32 {
        let (group, library) = (Group::communicator(request.communicator), self.library);
        match group.handle == library.handles.comm_world
            || library.state.groups.has_lasted(group, made)
        {
            // SAFETY: the library has filled the status in.
            true => self.peer(group, unsafe { library.source(status) }),
            false => NOBODY,
        }
    }
}

/// Ends the request's present work, and returns it as it was.
#[inline(always)]
pub fn retire(entry: Entry<Request>) -> Request {
    match entry.value.get() {
        request if request.is_persistent => {
            entry.value.replace(Request { is_active: false, ..request })
        }
        _ => entry.remove(),
    }
}
