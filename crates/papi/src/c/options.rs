//! `PAPI_get_opt` and `PAPI_set_opt`.

use super::boundary::{call, debug_handler, set_debug_handler};
use super::pointers::{name, place};
use crate::abi::option::{self, *};
use crate::code::{Code, Result, require};
use crate::sets::{self, Attachment};
use crate::{components, events, library, system};
use std::ffi::{c_int, c_void};

/// The caller's `PAPI_option_t`, or the one member of it that the option uses.
#[derive(Clone, Copy)]
struct Union(*mut c_void);

impl Union {
    /// # Safety
    /// `pointer` must be null or point to the member that the option uses.
    unsafe fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    fn member<'a, T>(self) -> Result<&'a mut T> {
        // SAFETY: the constructor's promise; each option asks only for its own member.
        unsafe { place(self.0.cast()) }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_opt(option: c_int, pointer: *mut c_void) -> c_int {
    // SAFETY: the caller's union.
    call(|| get(option, unsafe { Union::new(pointer) }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_cmp_opt(
    option: c_int,
    pointer: *mut c_void,
    index: c_int,
) -> c_int {
    // SAFETY: the caller's union.
    call(|| get_of_component(option, unsafe { Union::new(pointer) }, index))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_set_opt(option: c_int, pointer: *mut c_void) -> c_int {
    // SAFETY: the caller's union.
    call(|| set(option, unsafe { Union::new(pointer) }))
}

/// Some options are the result itself, and the others fill the union.
fn get(option: c_int, union: Union) -> Result<c_int> {
    if ![DEBUG, LIB_VERSION].contains(&option) {
        library::require_init()?;
    }
    match option {
        LIB_VERSION => return Ok(library::version().number()),
        CLOCKRATE => return Ok(system::highest_megahertz()),
        MAX_CPUS => return Ok(system::hardware().cpus),
        HWINFO => *union.member()? = std::ptr::from_ref(system::hardware()),
        EXEINFO => *union.member()? = std::ptr::from_ref(system::executable()?),
        SHLIBINFO => *union.member()? = std::ptr::from_ref(system::libraries()?),
        ATTACH | DETACH | CPU_ATTACH | MULTIPLEX | INHERIT | DOMAIN | GRANUL => {
            return get_of_set(option, union);
        }
        DEBUG => {
            *union.member()? =
                option::Debug { level: library::debug_level(), handler: Some(debug_handler()) };
        }
        PRELOAD => {
            *union.member()? = Preload {
                preload_variable: "LD_PRELOAD".into(),
                preload_separator: b' ',
                directory_variable: "LD_LIBRARY_PATH".into(),
                directory_separator: b':',
            };
        }
        DEF_MPX_NS => union.member::<Multiplex>()?.ns = library::timer_ns(),
        DEF_ITIMER_NS => union.member::<Itimer>()?.ns = library::timer_ns(),
        DEF_ITIMER => {
            let (signal, ns) = (nonius_perf::overflow_signal(), library::timer_ns());
            *union.member()? = Itimer { number: libc::ITIMER_PROF, signal, ns, flags: 0 };
        }
        _ => return get_of_component(option, union, 0),
    }
    Ok(Code::OK.0)
}

fn get_of_component(option: c_int, union: Union, index: c_int) -> Result<c_int> {
    let component = components::get(index)?;
    Ok(match option {
        MAX_HWCTRS => component.counters() as c_int,
        MAX_MPX_CTRS => component.most_events() as c_int,
        DEFDOM => component.default_domain(),
        DEFGRN => component.default_granularity(),
        COMPONENTINFO => union.member().map(|address| *address = component.info()).map(|()| 0)?,
        _ => return Err(Code::EINVAL),
    })
}

/// For a mode that is on or off, the result says which.
fn get_of_set(option: c_int, union: Union) -> Result<c_int> {
    let handle = match option {
        DOMAIN | GRANUL => union.member::<OfSetOrComponent>()?.eventset,
        _ => *union.member()?,
    };
    sets::inspect(handle, |set| {
        let config = &set.config;
        let (tid, cpu) = match config.attachment {
            Some(Attachment::Thread(tid)) => (Some(tid), None),
            Some(Attachment::Cpu(cpu)) => (None, Some(cpu)),
            None => (None, None),
        };
        let mut is_on = false;
        match option {
            ATTACH | DETACH => {
                union.member::<Attach>()?.tid = tid.unwrap_or(0).into();
                is_on = tid.is_some() == (option == ATTACH);
            }
            CPU_ATTACH => {
                union.member::<OfSet>()?.value = cpu.unwrap_or(0) as c_int;
                is_on = cpu.is_some();
            }
            MULTIPLEX => {
                *union.member()? =
                    Multiplex { eventset: handle, ns: library::timer_ns(), flags: 0 };
                is_on = config.multiplex;
            }
            INHERIT => union.member::<OfSet>()?.value = config.inherit.into(),
            DOMAIN => union.member::<OfSetOrComponent>()?.value = config.domain,
            _ => union.member::<OfSetOrComponent>()?.value = config.granularity,
        }
        Ok(is_on.into())
    })
}

fn set(option: c_int, union: Union) -> Result {
    require(!union.0.is_null(), Code::EINVAL)?;
    if option != DEBUG {
        library::require_init()?;
    }
    let (of_set, wide) = (|| union.member::<OfSet>(), || union.member::<OfSetOrComponent>());
    match option {
        DEBUG => {
            let option::Debug { level, handler } = *union.member()?;
            library::set_debug_level(level).map(|()| set_debug_handler(handler))
        }
        ATTACH => {
            union.member().and_then(|it: &mut Attach| super::sets::attach(it.eventset, it.tid))
        }
        DETACH => sets::detach(*union.member()?),
        CPU_ATTACH => sets::attach(of_set()?.eventset, Attachment::Cpu(of_set()?.value as u32)),
        MULTIPLEX => sets::multiplex(*union.member()?),
        INHERIT => sets::set_inherit(of_set()?.eventset, of_set()?.value != 0),
        DOMAIN => sets::set_domain(wide()?.eventset, wide()?.value),
        GRANUL => sets::set_granularity(wide()?.eventset, wide()?.value),
        DEFDOM => components::get(wide()?.def_cidx)?.set_default_domain(wide()?.value),
        DEFGRN => components::get(wide()?.def_cidx)?.set_default_granularity(wide()?.value),
        DEF_MPX_NS => library::set_timer_ns(union.member::<Multiplex>()?.ns),
        DEF_ITIMER | DEF_ITIMER_NS => match union.member::<Itimer>()?.ns {
            0 if option == DEF_ITIMER => Ok(()),
            ns => library::set_timer_ns(ns),
        },
        // SAFETY: this option's member is the caller's string.
        USER_EVENTS_FILE => events::load_file(&unsafe { name(*union.member()?) }?),
        DATA_ADDRESS | INSTR_ADDRESS => Err(Code::ENOSUPP
            .because("no current processor limits its counters to a range of addresses")),
        _ => Err(Code::EINVAL),
    }
}
