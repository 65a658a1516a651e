//! The table of routines. PAPI spells three upper-case names in mixed case, and those have both.

#![allow(clippy::too_many_arguments, clippy::unit_arg)]

use super::arguments::{Characters, Int, Length, Long, Real, Variable};
use super::exports::routines;
use super::queries;
use crate::abi::option::{CLOCKRATE, DEFDOM, DEFGRN, DOMAIN, GRANUL};
use crate::c::boundary::call;
use crate::c::{components::*, counting::*, events::*, library::*, options::*, sets::*};
use crate::c::{high_level::*, locks::*, system::*, threads::*, timers::*};
use crate::code::{Code, Result};
use crate::sets;
use crate::system::devices;
use std::ptr::null_mut;

type Codes = *mut i32;
type Float = *mut f32;
type Values = *mut i64;

routines! {
    library_init LIBRARY_INIT () -> check = PAPI_library_init(check.get()?);
    is_initialized IS_INITIALIZED () -> level = PAPI_is_initialized();
    shutdown SHUTDOWN () = PAPI_shutdown();
    set_debug SET_DEBUG (level: Int) -> check = PAPI_set_debug(level.get()?);
    perror PERROR (prefix: Characters) [n] = PAPI_perror(prefix.get(n)?.pointer());

    query_event QUERY_EVENT (code: Int) -> check = PAPI_query_event(code.get()?);
    query_named_event QUERY_NAMED_EVENT (name: Characters) -> check [n] =
        PAPI_query_named_event(name.get(n)?.pointer());
    enum_event ENUM_EVENT (code: Codes, step: Int) -> check =
        PAPI_enum_event(code, step.get()?);
    event_name_to_code EVENT_NAME_TO_CODE (name: Characters, code: Codes) -> check [n] =
        PAPI_event_name_to_code(name.get(n)?.pointer(), code);
    event_code_to_name EVENT_CODE_TO_NAME (code: Int, name: Characters) -> check [n] =
        name.set(n, &queries::event_name(code.get()?)?);
    get_event_info GET_EVENT_INFO (
        code: Int, name: Characters, long: Characters, short: Characters, count: Int,
        note: Characters, _flags: Int
    ) -> check [name_n, long_n, short_n, note_n] = {
        let info = queries::event(code.get()?)?;
        name.set(name_n, &info.symbol);
        long.set(long_n, &info.long_descr);
        short.set(short_n, &info.short_descr);
        note.set(note_n, &info.note);
        count.set(info.count as i32);
    };

    create_eventset CREATE_EVENTSET (set: *mut i32) -> check = PAPI_create_eventset(set);
    destroy_eventset DESTROY_EVENTSET (set: *mut i32) -> check = PAPI_destroy_eventset(set);
    cleanup_eventset CLEANUP_EVENTSET (set: Int) -> check = PAPI_cleanup_eventset(set.get()?);
    assign_eventset_component ASSIGN_EVENTSET_COMPONENT (set: Int, component: Int) -> check =
        PAPI_assign_eventset_component(set.get()?, component.get()?);
    state STATE (set: Int, bits: *mut i32) -> check = PAPI_state(set.get()?, bits);
    add_event ADD_EVENT (set: Int, code: Int) -> check =
        PAPI_add_event(set.get()?, code.get()?);
    add_events ADD_EVENTS (set: Int, codes: Codes, count: Int) -> check =
        PAPI_add_events(set.get()?, codes, count.get()?);
    add_named_event ADD_NAMED_EVENT (set: Int, name: Characters) -> check [n] =
        PAPI_add_named_event(set.get()?, name.get(n)?.pointer());
    remove_event REMOVE_EVENT (set: Int, code: Int) -> check =
        PAPI_remove_event(set.get()?, code.get()?);
    remove_events REMOVE_EVENTS (set: Int, codes: Codes, count: Int) -> check =
        PAPI_remove_events(set.get()?, codes, count.get()?);
    remove_named_event REMOVE_NAMED_EVENT (set: Int, name: Characters) -> check [n] =
        PAPI_remove_named_event(set.get()?, name.get(n)?.pointer());
    num_events NUM_EVENTS (set: Int) -> count = PAPI_num_events(set.get()?);
    list_events LIST_EVENTS (set: Int, codes: Codes, count: *mut i32) -> check =
        PAPI_list_events(set.get()?, codes, count);

    start START (set: Int) -> check = PAPI_start(set.get()?);
    stop STOP (set: Int, values: Values) -> check = PAPI_stop(set.get()?, values);
    read READ (set: Int, values: Values) -> check = PAPI_read(set.get()?, values);
    read_ts READ_TS (set: Int, values: Values, cycles: Values) -> check =
        PAPI_read_ts(set.get()?, values, cycles);
    accum ACCUM (set: Int, values: Values) -> check = PAPI_accum(set.get()?, values);
    reset RESET (set: Int) -> check = PAPI_reset(set.get()?);
    write WRITE (set: Int, values: Values) -> check = PAPI_write(set.get()?, values);

    multiplex_init MULTIPLEX_INIT () -> check = PAPI_multiplex_init();
    set_multiplex SET_MULTIPLEX (set: Int) -> check = PAPI_set_multiplex(set.get()?);
    get_multiplex GET_MULTIPLEX (set: Int) -> is_on = PAPI_get_multiplex(set.get()?);
    set_domain SET_DOMAIN (domain: Int) -> check = PAPI_set_domain(domain.get()?);
    set_cmp_domain SET_CMP_DOMAIN (domain: Int, component: Int) -> check =
        PAPI_set_cmp_domain(domain.get()?, component.get()?);
    set_event_domain SET_EVENT_DOMAIN (set: Int, domain: Int) -> check =
        call(|| sets::set_domain(set.get()?, domain.get()?));
    get_domain GET_DOMAIN (set: Int, domain: Int, option: Int) -> check =
        domain.set(queries::mode(set, option.get()?, [DEFDOM, DOMAIN])?);
    set_granularity SET_GRANULARITY (granularity: Int) -> check =
        PAPI_set_granularity(granularity.get()?);
    set_cmp_granularity SET_CMP_GRANULARITY (granularity: Int, component: Int) -> check =
        PAPI_set_cmp_granularity(granularity.get()?, component.get()?);
    get_granularity GET_GRANULARITY (set: Int, value: Int, option: Int) -> check =
        value.set(queries::mode(set, option.get()?, [DEFGRN, GRANUL])?);
    set_inherit SET_INHERIT (inherit: Int) -> check =
        call(|| sets::set_inherit_here(inherit.get()? != 0));

    thread_init THREAD_INIT (identify: Option<IdFunction>) -> check =
        PAPI_thread_init(identify);
    thread_id THREAD_ID (id: Variable<u64>) = id.set(PAPI_thread_id());
    register_thread REGISTER_THREAD () -> check = PAPI_register_thread();
    unregister_thread UNREGISTER_THREAD () -> check = PAPI_unregister_thread();
    unregster_thread UNREGSTER_THREAD () -> check = PAPI_unregister_thread();
    lock LOCK (number: Int) -> check = PAPI_lock(number.get()?);
    unlock UNLOCK unlock (number: Int) -> check = PAPI_unlock(number.get()?);

    get_real_cyc GET_REAL_CYC (time: Long) = time.set(PAPI_get_real_cyc());
    get_real_nsec GET_REAL_NSEC (time: Long) = time.set(PAPI_get_real_nsec());
    get_real_usec GET_REAL_USEC (time: Long) = time.set(PAPI_get_real_usec());
    get_virt_cyc GET_VIRT_CYC (time: Long) = time.set(PAPI_get_virt_cyc());
    get_virt_usec GET_VIRT_USEC (time: Long) = time.set(PAPI_get_virt_usec());

    num_hwctrs NUM_HWCTRS num_hwctrs () -> count = PAPI_num_hwctrs();
    num_cmp_hwctrs NUM_CMP_HWCTRS num_cmp_hwctrs (component: Int) -> count =
        PAPI_num_cmp_hwctrs(component.get()?);
    get_clockrate GET_CLOCKRATE () -> megahertz = PAPI_get_opt(CLOCKRATE, null_mut());
    get_preload GET_PRELOAD (name: Characters) -> check [n] =
        name.set(n, &queries::preload()?.preload_variable);
    get_dmem_info GET_DMEM_INFO (values: Values) -> check = PAPI_get_dmem_info(values.cast());
    get_exe_info GET_EXE_INFO (
        path: Characters, name: Characters, text: Long, text_end: Long, data: Long, data_end: Long,
        bss: Long, bss_end: Long
    ) -> check [path_n, name_n] = {
        let program = PAPI_get_executable_info().ok_or_else(Code::last)?;
        path.set(path_n, &program.path);
        name.set(name_n, &program.map.name);
        let addresses = [program.map.text, program.map.data, program.map.bss];
        let places = [text, text_end, data, data_end, bss, bss_end];
        places.iter().zip(addresses.as_flattened()).for_each(|(place, &at)| place.set(at as i64));
    };
    get_hardware_info GET_HARDWARE_INFO (
        cpus_per_node: Int, nodes: Int, cpus: Int, vendor: Int, vendor_name: Characters,
        model: Int, model_name: Characters, revision: Real, megahertz: Real
    ) [vendor_n, model_n] = {
        // There is no status, so zeros tell of a failure.
        let unknown = Default::default();
        let hardware = PAPI_get_hardware_info().unwrap_or(&unknown);
        cpus_per_node.set(hardware.cpus_per_node);
        nodes.set(hardware.nodes);
        cpus.set(hardware.cpus);
        vendor.set(hardware.vendor);
        vendor_name.set(vendor_n, &hardware.vendor_string);
        model.set(hardware.model);
        model_name.set(model_n, &hardware.model_string);
        revision.set(hardware.revision);
        megahertz.set(hardware.highest_megahertz as f32);
    };

    enum_dev_type ENUM_DEV_TYPE (types: Int, kind: Int) -> check =
        call(|| devices::next_type(types.get()?).map(|next| kind.set(next as i32)));
    get_dev_type_attr GET_DEV_TYPE_ATTR (
        kind: Int, attribute: Int, number: Int, text: Characters
    ) -> check [n] = call(|| {
        let value = devices::of_type(kind.get()? as usize, attribute.get()?);
        value.map(|value| queries::store(value, number, text, n))
    });
    get_dev_attr GET_DEV_ATTR (
        kind: Int, id: Int, attribute: Int, number: Int, text: Characters
    ) -> check [n] = call(|| {
        let value = devices::of_device(kind.get()? as usize, id.get()?, attribute.get()?);
        value.map(|value| queries::store(value, number, text, n))
    });

    hl_region_begin HL_REGION_BEGIN (region: Characters) -> check [n] =
        PAPI_hl_region_begin(region.get(n)?.pointer());
    hl_read HL_READ (region: Characters) -> check [n] = PAPI_hl_read(region.get(n)?.pointer());
    hl_region_end HL_REGION_END (region: Characters) -> check [n] =
        PAPI_hl_region_end(region.get(n)?.pointer());
    hl_stop HL_STOP () -> check = PAPI_hl_stop();

    ipc IPC (real: Float, cpu: Float, count: Values, rate: Float) -> check =
        PAPI_ipc(real, cpu, count, rate);
    epc EPC (
        code: Int, real: Float, cpu: Float, reference: Values, cycles: Values, count: Values,
        rate: Float
    ) -> check = PAPI_epc(code.get()?, real, cpu, reference, cycles, count, rate);
    flips_rate FLIPS_RATE (
        code: Int, real: Float, cpu: Float, count: Values, rate: Float
    ) -> check = PAPI_flips_rate(code.get()?, real, cpu, count, rate);
    flops_rate FLOPS_RATE (
        code: Int, real: Float, cpu: Float, count: Values, rate: Float
    ) -> check = PAPI_flops_rate(code.get()?, real, cpu, count, rate);
    rate_stop RATE_STOP () -> check = PAPI_rate_stop();

    // Those of PAPI 5.
    num_counters NUM_COUNTERS () -> count = PAPI_num_counters();
    start_counters START_COUNTERS (codes: Codes, count: Int) -> check =
        PAPI_start_counters(codes, count.get()?);
    read_counters READ_COUNTERS (values: Values, count: Int) -> check =
        PAPI_read_counters(values, count.get()?);
    accum_counters ACCUM_COUNTERS (values: Values, count: Int) -> check =
        PAPI_accum_counters(values, count.get()?);
    stop_counters STOP_COUNTERS (values: Values, count: Int) -> check =
        PAPI_stop_counters(values, count.get()?);
    flips FLIPS (real: Float, cpu: Float, count: Values, rate: Float) -> check =
        PAPI_flips(real, cpu, count, rate);
    flops FLOPS (real: Float, cpu: Float, count: Values, rate: Float) -> check =
        PAPI_flops(real, cpu, count, rate);
}
