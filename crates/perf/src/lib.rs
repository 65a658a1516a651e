//! The Linux perf_event interface, without allocation.
