//! What a component says of itself, in `PAPI_component_info_t`.

use super::Numbered;
use crate::abi::component_info::{self as info, Abilities, ComponentInfo, Names, Status};
use crate::abi::numbers::*;
use crate::code::Code;
use crate::{events, library};
use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;

impl Numbered {
    /// The address of a `PAPI_component_info_t` in the caller's layout, which is never freed.
    pub fn info(&self) -> usize {
        let family = library::version().family();
        let kept = &self.infos[usize::from(self.disabled.load(Relaxed))][family];
        *kept.get_or_init(|| {
            Box::new(match family {
                0 => self.leak_info::<_, _, 40>(()) as *const info::Before7 as usize,
                1 => self.leak_info::<_, _, 80>(info::Initialized(1)) as *const info::From7_0
                    as usize,
                _ => self.leak_info::<_, _, 80>(self.partial_trouble()) as *const info::From7_2
                    as usize,
            })
        })
    }

    fn partial_trouble(&self) -> info::PartlyDisabled {
        let reason = library::machine().core_pmu_names().err().filter(|_| self.is_cpu());
        let reason = reason.map(|reason| format!("only software events count: {reason}"));
        let partially_disabled = reason.is_some().into();
        let reason = reason.as_deref().unwrap_or_default().into();
        info::PartlyDisabled { reason, partially_disabled, initialized: 1 }
    }

    fn leak_info<const REASON: usize, Later, const PMUS: usize>(
        &self,
        later: Later,
    ) -> *const ComponentInfo<Status<REASON, Later>, PMUS> {
        let (code, reason) = self.trouble().unwrap_or((Code::OK, String::new()));
        let mut pmu_names = [0; PMUS];
        for (place, name) in pmu_names.iter_mut().zip(self.pmu_names()) {
            *place = CString::new(name).unwrap_or_default().into_raw() as usize;
        }
        Box::into_raw(Box::new(ComponentInfo {
            names: self.names(),
            status: Status { disabled_reason: reason.as_str().into(), disabled: code.0, later },
            abilities: self.abilities(),
            pmu_names,
            reserved: [0; 8],
            features: self.features(),
        }))
    }

    fn names(&self) -> Names {
        let name = self.component.name();
        let short_name = match name {
            "perf_event" => "perf",
            "perf_event_uncore" => "peu",
            _ => name,
        };
        let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
        Names {
            name: name.into(),
            short_name: short_name.into(),
            description: self.component.description().into(),
            version: env!("CARGO_PKG_VERSION").into(),
            support_version: concat!("Nonius ", env!("CARGO_PKG_VERSION")).into(),
            kernel_version: kernel.trim().into(),
        }
    }

    fn abilities(&self) -> Abilities {
        let presets = events::preset_codes().filter(|&code| events::query(code).is_ok());
        Abilities {
            index: self.index as i32,
            num_cntrs: self.counters() as i32,
            num_mpx_cntrs: self.most_events() as i32,
            num_preset_events: if self.is_cpu() { presets.count() as i32 } else { 0 },
            num_native_events: events::listed(self).len() as i32,
            default_domain: DOM_USER,
            available_domains: self.available_domains(),
            default_granularity: if self.component.is_machine_wide() { GRN_SYS } else { GRN_THR },
            available_granularities: GRN_THR | self.wider_granularity(),
            hardware_intr_sig: nonius_perf::overflow_signal(),
            component_type: 0,
        }
    }

    fn features(&self) -> u32 {
        use info::*;
        if !self.is_cpu() {
            return POSIX1B_TIMERS | FAST_REAL_TIMER;
        }
        let reads_fast = library::machine().allows_user_reads();
        // We need no ptrace, but programs that see the bit clear never wake their stopped target.
        (HARDWARE_INTR | POSIX1B_TIMERS | KERNEL_MULTIPLEX | FAST_REAL_TIMER | CNTR_UMASKS)
            | (ATTACH | ATTACH_MUST_PTRACE | CPU | INHERIT)
            | if reads_fast { FAST_COUNTER_READ } else { 0 }
    }
}
