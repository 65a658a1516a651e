//! Counters outside the cores, such as memory controllers and energy meters.

use super::{Backend, Meter, Request};
use crate::kernel::KernelMeter;
use crate::machine::PMUS;
use crate::names::{self, Lookup};
use crate::set::Options;
use crate::{Entry, Error, Kind, Machine, Unavailable, catalog};
use std::sync::Arc;

pub(super) struct Uncore;

impl Backend for Uncore {
    fn name(&self) -> &'static str {
        "perf_event_uncore"
    }

    fn description(&self) -> &'static str {
        "Counters outside the cores, such as memory controllers and energy meters"
    }

    fn is_machine_wide(&self) -> bool {
        true
    }

    fn check(&self, machine: &Machine) -> Result<(), Unavailable> {
        machine.check_system_call()?;
        // A server has hundreds of PMUs, and loading them all would slow every start-up.
        let mut pmus = machine.path(PMUS).read_dir().into_iter().flatten().flatten();
        if pmus.any(|pmu| pmu.path().join("cpumask").exists()) {
            return Ok(());
        }
        let reason = "the kernel shows no PMU outside the cores, as is usual in a virtual machine; \
                      run on bare metal, with the uncore driver loaded";
        Err(Unavailable::Component(reason.into()))
    }

    fn events(&self, machine: &Machine) -> Vec<Entry> {
        [catalog::pmu_entries(machine, Kind::Node), names::vendor::entries(machine, false)].concat()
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
