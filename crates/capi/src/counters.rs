//! The C face of [`nonius_counters::configured`].

use crate::boundary::{Result, call, string};
use nonius_counters::configured::{self, EventList, ThreadSet};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

/// Null stands for the configured list.
type List<'a> = Option<&'a EventList>;
type Producer = unsafe extern "C" fn(context: *mut c_void) -> *const c_char;

fn chosen(list: List<'_>) -> &EventList {
    list.unwrap_or_else(|| EventList::configured())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nonius_register_events(events: *const c_char) {
    // SAFETY: the caller's string.
    configured::register(&unsafe { string(events) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nonius_list_fixed(events: *const c_char) -> Box<EventList> {
    // SAFETY: the caller's string.
    Box::new(EventList::fixed(&unsafe { string(events) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nonius_list_from(
    produce: Option<Producer>,
    context: *mut c_void,
) -> Box<EventList> {
    let context = context.expose_provenance();
    // SAFETY: the header asks for a function that any thread may call, and that returns a string.
    let ask = move |it: Producer| unsafe { string(it(ptr::with_exposed_provenance_mut(context))) };
    Box::new(EventList::from_fn(move || produce.map(ask).unwrap_or_default()))
}

#[unsafe(no_mangle)]
extern "C" fn nonius_list_free(list: Option<Box<EventList>>) {
    call((), || {
        drop(list);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn nonius_counters_start(list: List) -> c_int {
    call(-1, || Ok(chosen(list).start()?.names().len().try_into()?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nonius_counters_read(
    list: List,
    values: *mut i64,
    coverage: *mut f64,
    capacity: c_int,
) -> c_int {
    call(-1, || {
        let set = chosen(list).start()?;
        let length = c_int::try_from(set.names().len())?;
        if length > 0 {
            if values.is_null() || capacity < length {
                return Err(format!("the set has {length} events; give room for them all").into());
            }
            // SAFETY: the caller's arrays have `capacity` places.
            unsafe { read(&set, values, coverage) }?;
        }
        Ok(length)
    })
}

/// # Safety
/// `values`, and `coverage` unless it is null, must have a place for each event.
unsafe fn read(set: &ThreadSet, values: *mut i64, coverage: *mut f64) -> Result<()> {
    let length = set.names().len();
    // SAFETY: the caller's promise. The values are initialised before a slice is made of them.
    unsafe {
        if coverage.is_null() {
            values.write_bytes(0, length);
            return Ok(set.read_into(std::slice::from_raw_parts_mut(values, length))?);
        }
        for (index, count) in set.read()?.iter().enumerate() {
            values.add(index).write(count.value);
            coverage.add(index).write(count.coverage);
        }
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn nonius_counters_name(list: List, index: c_int) -> *const c_char {
    text_at(list, index, |set, index| set.c_name(index))
}

#[unsafe(no_mangle)]
extern "C" fn nonius_counters_missing(list: List, index: c_int) -> *const c_char {
    text_at(list, index, |set, index| set.c_missing(index))
}

/// The thread keeps any set that has names, so the string lasts until that is finished.
fn text_at(list: List, index: c_int, get: fn(&ThreadSet, usize) -> Option<&CStr>) -> *const c_char {
    call(ptr::null(), || {
        let set = chosen(list).start()?;
        let text = usize::try_from(index).ok().and_then(|index| get(&set, index));
        Ok(text.map_or(ptr::null(), CStr::as_ptr))
    })
}

#[unsafe(no_mangle)]
extern "C" fn nonius_counters_finish(list: List) {
    call((), || {
        chosen(list).finish();
        Ok(())
    });
}
