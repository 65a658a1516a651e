//! The whole job's totals so far, for its timeline.

use super::Ledger;
use crate::usage::cpu_ns;
use nonius_profile::Moment;

impl Ledger {
    pub fn see_cpu_time(&mut self, row: usize, cpu_ns: Option<u64>) {
        self.rows[row].latest_cpu_ns = cpu_ns.unwrap_or(self.rows[row].latest_cpu_ns);
    }

    /// All but its memory.
    pub fn moment(&self, at_ns: u64) -> Moment {
        let cpu = self.rows.iter().map(|row| {
            let usage = match (row.exit, row.reaped) {
                (None, Some(_)) => self.usage(row, &self.maybe_reaped_unseen(row)).0,
                _ => row.own_usage(),
            };
            cpu_ns(usage).unwrap_or(0).max(row.latest_cpu_ns)
        });
        let ranks = self.rank_holders.values().flatten().copied();
        // A rank has no number until `MPI_Init` returns.
        let starting = self.live.iter().copied().filter(|&row| !self.has_begun_mpi(row));
        let in_mpi = ranks.chain(starting).map(|row| self.time_in_mpi(&self.rows[row], at_ns));
        Moment {
            at_ns,
            cpu_ns: cpu.fold(0, u64::saturating_add),
            resident_bytes: 0,
            read_bytes: self.io.read_bytes,
            write_bytes: self.io.write_bytes,
            mpi_ns: in_mpi.fold(0, u64::saturating_add),
        }
    }
}
