//! The processor's counters and the kernel's software events, for a thread or a CPU.

use super::{Backend, Meter, Request};
use crate::kernel::KernelMeter;
use crate::names::{self, Lookup};
use crate::set::Options;
use crate::{Entry, Error, Machine, Unavailable, catalog};
use std::sync::Arc;

pub(super) struct Cpu;

impl Backend for Cpu {
    fn name(&self) -> &'static str {
        "perf_event"
    }

    fn description(&self) -> &'static str {
        "The processor's counters and the kernel's software events, for a thread or a CPU"
    }

    fn is_machine_wide(&self) -> bool {
        false
    }

    fn check(&self, machine: &Machine) -> Result<(), Unavailable> {
        machine.check_system_call()
    }

    fn events(&self, machine: &Machine) -> Vec<Entry> {
        catalog::thread_entries(machine)
    }

    fn find(&self, name: &str, machine: &Machine) -> Lookup {
        names::find_kernel_event(name, machine)
    }

    fn open(
        &self,
        requests: &[&Request],
        options: &Options,
        machine: &Arc<Machine>,
    ) -> Result<Box<dyn Meter>, Error> {
        Ok(Box::new(KernelMeter::open(requests, options, machine)?))
    }
}
