//! The metrics that every report derives, under the names that papiex gave them.

use super::formula::Formula;
use super::{Inputs, Trust, Value};
use std::sync::OnceLock;

/// The inputs that describe the machine, which the caller or the user supplies: the clock rate,
/// three latencies in cycles, and the bytes in a word.
pub const CONSTANTS: [&str; 5] =
    ["clock_hz", "L2_LATENCY", "L3_LATENCY", "MEM_LATENCY", "WORD_SIZE"];

/// One metric of [`TABLE`].
#[derive(Debug)]
pub struct Derived {
    /// Its key in JSON and CSV.
    pub id: &'static str,
    /// Its name for people. One that ends in `%` is kept from 0 to 100.
    pub name: &'static str,
    /// What it means.
    pub description: &'static str,
    /// The first that has a value counts. One that starts with `~` is an estimate.
    pub formulas: &'static [&'static str],
    parsed: OnceLock<Vec<Formula>>,
}

impl Derived {
    /// Its value, if its inputs were measured and no divisor is zero.
    pub fn evaluate(&self, inputs: &dyn Inputs) -> Option<Value> {
        let mut choices = self.parsed().iter().zip(self.formulas);
        let (value, text) =
            choices.find_map(|(it, text)| Some((it.evaluate(inputs).ok()?, text)))?;
        let most = if self.name.ends_with('%') { 100.0 } else { f64::MAX };
        let least = if text.starts_with('~') { Trust::Estimated } else { Trust::Measured };
        // Prefetches can make a further cache miss more often than a nearer one.
        Some(Value { number: value.number.clamp(0.0, most), trust: value.trust.max(least) })
    }

    /// Whether it is one of the hit rates, which only papiex's classic report has.
    pub fn is_classic_only(&self) -> bool {
        self.id.ends_with("_hit_percent")
    }

    pub(super) fn can_use(&self, is_known: impl Fn(&str) -> bool) -> bool {
        self.parsed().iter().any(|formula| formula.inputs().all(|(name, _)| is_known(name)))
    }

    fn parsed(&self) -> &[Formula] {
        let parse = |text: &&str| Formula::parse(text, text.starts_with('~').into());
        let all = || self.formulas.iter().map(parse).collect::<Result<_, _>>();
        self.parsed.get_or_init(|| all().expect("a test reads every formula of the table"))
    }
}

const fn row(
    id: &'static str,
    name: &'static str,
    description: &'static str,
    formulas: &'static [&'static str],
) -> Derived {
    Derived { id, name, description, formulas, parsed: OnceLock::new() }
}

/// Every derived metric, in the order of papiex's reports.
#[rustfmt::skip]
pub static TABLE: [Derived; 46] = [
    row("mflops_wallclock", "MFLOPS wallclock",
        "Millions of floating-point operations per second of wall time",
        &["1000 * PAPI_FP_OPS / wall_ns"]),
    row("mflops", "MFLOPS",
        "The same per second of the threads' summed time",
        &["1000 * PAPI_FP_OPS / thread_ns"]),
    row("ipc", "IPC",
        "Instructions per cycle",
        &["PAPI_TOT_INS / PAPI_TOT_CYC"]),
    row("flops_per_load_store", "Flops Per Load Store",
        "Floating-point operations per memory access",
        &["PAPI_FP_OPS / PAPI_LST_INS",
          "PAPI_FP_OPS / (PAPI_LD_INS + PAPI_SR_INS)"]),
    row("flops_per_l1_data_cache_miss", "Flops Per L1 Data Cache Miss",
        "Floating-point operations per miss of the first data cache",
        &["PAPI_FP_OPS / PAPI_L1_DCM"]),
    row("load_store_ratio", "Load Store Ratio",
        "Loads per store",
        &["PAPI_LD_INS / PAPI_SR_INS"]),
    row("instructions_per_dcache_miss", "Instructions Per Dcache Miss",
        "Instructions per miss of the first data cache",
        &["PAPI_TOT_INS / PAPI_L1_DCM"]),
    row("wallclock_seconds", "Wallclock seconds",
        "Time from start to end",
        &["wall_ns / 1e9"]),
    row("io_seconds", "IO seconds",
        "Time in I/O calls and in waits for them",
        &["(read_ns + write_ns + metadata_ns + wait_ns) / 1e9"]),
    row("no_issue_stall_seconds", "No Issue Stall seconds",
        "The time of the cycles in which no instruction was issued",
        &["PAPI_STL_ICY / clock_hz"]),
    row("resource_stall_seconds", "Resource Stall seconds",
        "The time of the cycles stalled for any resource",
        &["PAPI_RES_STL / clock_hz"]),
    row("memory_stall_seconds", "Memory Stall seconds",
        "The time of the cycles stalled for memory",
        &["PAPI_MEM_SCY / clock_hz"]),
    row("fp_stall_seconds", "FP Stall seconds",
        "The time of the cycles in which the floating-point unit was stalled",
        &["PAPI_FP_STAL / clock_hz"]),
    row("max_l1_miss_l2_hit_stall_seconds", "Max L1 Miss L2 Hit Stall seconds",
        "The most time that data from the second cache can have cost",
        &["(PAPI_L1_DCM - PAPI_L2_DCM) * L2_LATENCY / clock_hz"]),
    row("max_l2_miss_l3_hit_stall_seconds", "Max L2 Miss L3 Hit Stall seconds",
        "The most time that data from the third cache can have cost",
        &["(PAPI_L2_DCM - PAPI_L3_DCM) * L3_LATENCY / clock_hz"]),
    row("max_memory_access_stall_seconds", "Max Memory Access Stall seconds",
        "The most time that data from memory can have cost",
        &["PAPI_L3_DCM * MEM_LATENCY / clock_hz"]),
    row("running_time_in_domain_percent", "Running Time In Domain %",
        "The share of the threads' time in which cycles were counted",
        &["100 * PAPI_TOT_CYC / (thread_ns / 1e9 * clock_hz)"]),
    row("io_cycles_percent", "IO Cycles %",
        "The share of the threads' time in I/O calls and waits",
        &["100 * (read_ns + write_ns + metadata_ns + wait_ns) / thread_ns"]),
    row("mpi_cycles_percent", "MPI Cycles %",
        "The share of the threads' time in MPI calls",
        &["100 * mpi_ns / thread_ns"]),
    row("mpi_sync_cycles_percent", "MPI Sync Cycles %",
        "The share of the threads' time in MPI calls that wait for other ranks",
        &["100 * mpi_sync_ns / thread_ns"]),
    row("thread_sync_cycles_percent", "Thread Sync Cycles %",
        "The share of the threads' time in waits for other threads",
        &["100 * thread_sync_ns / thread_ns"]),
    row("memory_instructions_percent", "Memory Instructions %",
        "The share of instructions that load or store",
        &["100 * PAPI_LST_INS / PAPI_TOT_INS",
          "100 * (PAPI_LD_INS + PAPI_SR_INS) / PAPI_TOT_INS"]),
    row("fp_instructions_percent", "FP Instructions %",
        "The share of instructions that are floating-point",
        &["100 * PAPI_FP_INS / PAPI_TOT_INS",
          "~100 * PAPI_FP_OPS / PAPI_TOT_INS"]),
    row("branch_instructions_percent", "Branch Instructions %",
        "The share of instructions that branch",
        &["100 * PAPI_BR_INS / PAPI_TOT_INS"]),
    row("integer_instructions_percent", "Integer Instructions %",
        "The share of instructions that are integer arithmetic",
        &["100 * PAPI_INT_INS / PAPI_TOT_INS"]),
    row("l1_data_misses_per_1000_load_stores", "L1 Data Misses Per 1000 Load Stores",
        "Misses of the first data cache per 1,000 accesses",
        &["1000 * PAPI_L1_DCM / PAPI_LST_INS",
          "1000 * PAPI_L1_DCM / (PAPI_LD_INS + PAPI_SR_INS)",
          "1000 * PAPI_L1_DCM / PAPI_L1_DCA"]),
    row("data_tlb_misses_per_1000_load_stores", "Data TLB Misses Per 1000 Load Stores",
        "Misses of the data TLB per 1,000 accesses",
        &["1000 * PAPI_TLB_DM / PAPI_LST_INS",
          "1000 * PAPI_TLB_DM / (PAPI_LD_INS + PAPI_SR_INS)"]),
    row("l1_instruction_misses_per_1000_instructions", "L1 Instruction Misses Per 1000 Instructions",
        "Misses of the first instruction cache per 1,000 instructions",
        &["1000 * PAPI_L1_ICM / PAPI_TOT_INS"]),
    row("instruction_tlb_misses_per_1000_instructions", "Instruction TLB Misses Per 1000 Instructions",
        "Misses of the instruction TLB per 1,000 instructions",
        &["1000 * PAPI_TLB_IM / PAPI_TOT_INS"]),
    row("l2_data_misses_per_1000_l2_load_stores", "L2 Data Misses Per 1000 L2 Load Stores",
        "Misses of the second cache per 1,000 data accesses",
        &["1000 * PAPI_L2_DCM / PAPI_L2_DCA"]),
    row("l2_instruction_misses_per_1000_l2_instructions", "L2 Instruction Misses Per 1000 L2 Instructions",
        "Misses of the second cache per 1,000 instruction fetches",
        &["1000 * PAPI_L2_ICM / PAPI_L2_ICA"]),
    row("l1_bandwidth_mbytes_per_second", "L1 Bandwidth MBytes per second",
        "Millions of bytes loaded and stored per second, at one word each",
        &["1000 * (PAPI_LD_INS + PAPI_SR_INS) * WORD_SIZE / wall_ns"]),
    row("resource_stall_cycles_percent", "Resource Stall Cycles %",
        "The share of cycles stalled for any resource",
        &["100 * PAPI_RES_STL / PAPI_TOT_CYC"]),
    row("memory_stall_cycles_percent", "Memory Stall Cycles %",
        "The share of cycles stalled for memory",
        &["100 * PAPI_MEM_SCY / PAPI_TOT_CYC"]),
    row("fp_stall_cycles_percent", "FP Stall Cycles %",
        "The share of cycles in which the floating-point unit was stalled",
        &["100 * PAPI_FP_STAL / PAPI_TOT_CYC"]),
    row("no_issue_cycle_percent", "No Issue Cycle %",
        "The share of cycles in which no instruction was issued",
        &["100 * PAPI_STL_ICY / PAPI_TOT_CYC"]),
    row("full_issue_cycle_percent", "Full Issue Cycle %",
        "The share of cycles in which the most instructions were issued",
        &["100 * PAPI_FUL_ICY / PAPI_TOT_CYC"]),
    row("fpu_idle_cycle_percent", "FPU Idle Cycle %",
        "The share of cycles in which the floating-point unit was idle",
        &["100 * PAPI_FPU_IDL / PAPI_TOT_CYC"]),
    row("lsu_idle_cycle_percent", "LSU Idle Cycle %",
        "The share of cycles in which the load and store unit was idle",
        &["100 * PAPI_LSU_IDL / PAPI_TOT_CYC"]),
    row("branch_misprediction_percent", "Branch Misprediction %",
        "The share of branches that were mispredicted",
        &["100 * PAPI_BR_MSP / PAPI_BR_INS"]),
    row("l1_d_cache_hit_percent", "L1 D-cache hit %",
        "The share of accesses that did not miss the first data cache",
        &["100 - 100 * PAPI_L1_DCM / PAPI_LST_INS",
          "100 - 100 * PAPI_L1_DCM / (PAPI_LD_INS + PAPI_SR_INS)",
          "100 - 100 * PAPI_L1_DCM / PAPI_L1_DCA"]),
    row("l1_i_cache_hit_percent", "L1 I-cache hit %",
        "The share of instructions that did not miss the first instruction cache",
        &["100 - 100 * PAPI_L1_ICM / PAPI_TOT_INS"]),
    row("l2_d_cache_hit_percent", "L2 D-cache hit %",
        "The share of data accesses that did not miss the second cache",
        &["100 - 100 * PAPI_L2_DCM / PAPI_L2_DCA"]),
    row("l2_i_cache_hit_percent", "L2 I-cache hit %",
        "The share of instruction fetches that did not miss the second cache",
        &["100 - 100 * PAPI_L2_ICM / PAPI_L2_ICA"]),
    row("d_tlb_hit_percent", "D-TLB hit %",
        "The share of accesses that did not miss the data TLB",
        &["100 - 100 * PAPI_TLB_DM / PAPI_LST_INS",
          "100 - 100 * PAPI_TLB_DM / (PAPI_LD_INS + PAPI_SR_INS)"]),
    row("i_tlb_hit_percent", "I-TLB hit %",
        "The share of instructions that did not miss the instruction TLB",
        &["100 - 100 * PAPI_TLB_IM / PAPI_TOT_INS"]),
];
