//! Checks the attribute's bytes against bindings made from the kernel's headers.

use nonius_perf::{Access, Attr, Domain};
use perf_event_open_sys::bindings::{self as kernel, perf_event_attr};

fn expected(kind: u32, fill: impl FnOnce(&mut perf_event_attr)) -> [u64; 16] {
    let read_format =
        kernel::PERF_FORMAT_TOTAL_TIME_ENABLED | kernel::PERF_FORMAT_TOTAL_TIME_RUNNING;
    let mut attr = perf_event_attr::default();
    (attr.type_, attr.size, attr.read_format) = (kind, 128, read_format.into());
    fill(&mut attr);
    // SAFETY: the structure is at least 128 bytes long, and its default is all zero bytes.
    unsafe { std::mem::transmute_copy(&attr) }
}

#[test]
fn kinds_and_configs_lie_where_the_kernel_reads_them() {
    for (ours, theirs) in [
        (Attr::HARDWARE, kernel::PERF_TYPE_HARDWARE),
        (Attr::SOFTWARE, kernel::PERF_TYPE_SOFTWARE),
        (Attr::TRACEPOINT, kernel::PERF_TYPE_TRACEPOINT),
        (Attr::CACHE, kernel::PERF_TYPE_HW_CACHE),
    ] {
        let words = expected(theirs, |attr| (attr.config, attr.config1, attr.config2) = (7, 8, 9));
        assert_eq!(Attr::with_configs(ours, [7, 8, 9]).to_words(), words);
    }
}

#[test]
fn breakpoints_carry_address_length_and_access() {
    for (ours, theirs) in [
        (Access::Read, kernel::HW_BREAKPOINT_R),
        (Access::Write, kernel::HW_BREAKPOINT_W),
        (Access::ReadWrite, kernel::HW_BREAKPOINT_RW),
        (Access::Execute, kernel::HW_BREAKPOINT_X),
    ] {
        let words = expected(kernel::PERF_TYPE_BREAKPOINT, |attr| {
            (attr.bp_addr, attr.bp_len, attr.bp_type) = (0x1000, 8, theirs);
        });
        assert_eq!(Attr::breakpoint(0x1000, 8, ours).to_words(), words);
    }
}

#[test]
fn each_builder_method_sets_its_own_flags() {
    type Setter = fn(&mut perf_event_attr, u64);
    let check = |ours: Attr, setters: &[Setter]| {
        assert_eq!(
            ours.to_words(),
            expected(0, |attr| setters.iter().for_each(|set| set(attr, 1)))
        );
    };
    let plain = Attr::new(0, 0);
    let user = plain.domain(Domain::User);
    check(user, &[perf_event_attr::set_exclude_kernel, perf_event_attr::set_exclude_hv]);
    check(
        user.domain(Domain::Kernel),
        &[perf_event_attr::set_exclude_user, perf_event_attr::set_exclude_hv],
    );
    check(user.domain(Domain::All), &[]);
    check(plain.disabled(), &[perf_event_attr::set_disabled]);
    check(plain.pinned(), &[perf_event_attr::set_pinned]);
    check(plain.remove_on_exec(), &[perf_event_attr::set_remove_on_exec]);
    check(plain.period(1), &[|attr, period| attr.sample_period = period]);
    check(plain.reads_group(), &[|attr, _| attr.read_format = kernel::PERF_FORMAT_GROUP.into()]);
    check(plain.inherit(), &[perf_event_attr::set_inherit]);
    check(plain.exclude_guests(), &[perf_event_attr::set_exclude_guest]);
    check(
        plain.enable_on_exec(),
        &[perf_event_attr::set_disabled, perf_event_attr::set_enable_on_exec],
    );
}
