! Calls every routine. It keeps to columns 7 to 72, without continuation
! lines, so that it is valid in both source forms.
      integer check, set, code, n, m, kind, codes(2), cpus, nodes
      integer vendor, model, per_node
      integer(8) v(2), t0, t1, memory(12), at(6)
      real seconds, cpu, rate, revision, mhz
      character(len=200) text, long, short, note
      character(len=8) guarded(2)
      character(len=40) faults
      integer(8), external :: forty_two
      parameter (faults = 'perf::PAGE-FAULTS')

      call equal(PAPI_VER_CURRENT, 117571584, 'our header')
      call PAPIF_is_initialized(n)
      call equal(n, PAPI_NOT_INITED, 'is_initialized')
      check = PAPI_VER_CURRENT
      call PAPIF_library_init(check)
      call equal(check, PAPI_VER_CURRENT, 'library_init')
      call PAPIF_is_initialized(n)
      call equal(n, PAPI_LOW_LEVEL_INITED, 'is_initialized')
      call PAPIF_set_debug(7, check)
      call equal(check, PAPI_EINVAL, 'set_debug')
      call PAPIF_perror('as expected   ')
      call PAPIF_set_debug(PAPI_QUIET, check)
      call ok(check, 'set_debug')

! Events, and strings in both directions.
      call PAPIF_query_named_event(faults, check)
      call ok(check, 'query_named_event')
      call PAPIF_query_named_event(faults(1:12), check)
      call equal(check, PAPI_ENOEVNT, 'the length of a name')
      call PAPIF_event_name_to_code('PAPI_TOT_CYC', code, check)
      call equal(code, PAPI_TOT_CYC, 'event_name_to_code')
      guarded = 'xxxxxxxx'
      call PAPIF_event_code_to_name(code, guarded(1), check)
      call same(guarded(1), 'PAPI_TOT', 'a name that is cut off')
      call same(guarded(2), 'xxxxxxxx', 'what lies behind it')
      call PAPIF_event_name_to_code(faults, codes(1), check)
      call PAPIF_event_name_to_code('task-clock', codes(2), check)
      call PAPIF_query_event(codes(2), check)
      call ok(check, 'query_event')
      text = repeat('x', 200)
      call PAPIF_event_code_to_name(codes(1), text, check)
      call same(text, faults, 'event_code_to_name')
      code = PAPI_L1_DCM
      call PAPIF_enum_event(code, PAPI_ENUM_EVENTS, check)
      call equal(code, PAPI_L1_ICM, 'enum_event')
      note = 'x'
      code = codes(1)
      n = -1
      call PAPIF_get_event_info(code,text,long,short,n,note,m,check)
      call ok(check, 'get_event_info')
      call same(text, faults, 'its name')
      call true(index(long, 'memory') > 0, 'its description')
      call same(short(1:20), long(1:20), 'its short description')
      call same(note, ' ', 'its note')
      call equal(n, 0, 'its operands')

! A set's members.
      set = PAPI_NULL
      call PAPIF_create_eventset(set, check)
      call equal(set, 0, 'create_eventset')
      call PAPIF_set_inherit(PAPI_INHERIT_ALL, check)
      call equal(check, PAPI_ENOEVST, 'set_inherit with no set')
      call PAPIF_assign_eventset_component(set, 0, check)
      call ok(check, 'assign_eventset_component')
      call PAPIF_add_events(set, codes, 2, check)
      call members(set, check, 2, 'add_events')
      call PAPIF_remove_named_event(set, faults, check)
      call members(set, check, 1, 'remove_named_event')
      call PAPIF_add_event(set, codes(1), check)
      call members(set, check, 2, 'add_event')
      n = 2
      m = codes(1)
      call PAPIF_list_events(set, codes, n, check)
      call equal(codes(2), m, 'list_events')
      call PAPIF_remove_event(set, codes(2), check)
      call members(set, check, 1, 'remove_event')
      call PAPIF_remove_events(set, codes, 1, check)
      call members(set, check, 0, 'remove_events')
      call PAPIF_add_named_event(set, faults, check)
      call members(set, check, 1, 'add_named_event')

! Counting. The first round faults in the code.
      do n = 1, 2
        call PAPIF_start(set, check)
        call ok(check, 'start')
        call PAPIF_state(set, m, check)
        call equal(m, PAPI_RUNNING, 'state')
        call touch(10)
        call PAPIF_read(set, v, check)
        if (n == 2) call equal(int(v(1)), 10, 'read')
        call touch(5)
        call PAPIF_accum(set, v, check)
        if (n == 2) call equal(int(v(1)), 25, 'accum')
        call touch(1)
        call PAPIF_reset(set, check)
        call touch(2)
        call PAPIF_get_real_cyc(t0)
        call PAPIF_read_ts(set, v, t1, check)
        if (n == 2) call equal(int(v(1)), 2, 'reset and read_ts')
        call true(t0 > 0 .and. t1 >= t0, 'the time of read_ts')
        call touch(3)
        call PAPIF_stop(set, v, check)
        if (n == 2) call equal(int(v(1)), 5, 'stop')
      end do
      v(1) = 1000
      call PAPIF_write(set, v, check)
      call ok(check, 'write')
      v(1) = 0
      call PAPIF_read(set, v, check)
      call equal(int(v(1)), 1000, 'what was written')

! Modes. A shell alone faults more often than starting one does.
      call child_faults(set, n)
      call PAPIF_set_inherit(PAPI_INHERIT_ALL, check)
      call ok(check, 'set_inherit')
      call child_faults(set, m)
      call true(m > n + 30, 'the faults of a child')
      call PAPIF_multiplex_init(check)
      call ok(check, 'multiplex_init')
      call PAPIF_get_multiplex(set, n)
      call equal(n, 0, 'get_multiplex')
      call PAPIF_set_multiplex(set, check)
      call PAPIF_get_multiplex(set, n)
      call equal(n, 1, 'set_multiplex')
      m = PAPI_DOM_USER + PAPI_DOM_SUPERVISOR
      call PAPIF_set_event_domain(set, m, check)
      call PAPIF_get_domain(set, n, PAPI_DOMAIN, check)
      call equal(n, m, 'set_event_domain')
      call PAPIF_set_domain(m, check)
      call PAPIF_get_domain(set, n, PAPI_DEFDOM, check)
      call equal(n, m, 'set_domain')
      call PAPIF_set_cmp_domain(PAPI_DOM_USER, 0, check)
      call PAPIF_get_domain(set, n, PAPI_DEFDOM, check)
      call equal(n, PAPI_DOM_USER, 'set_cmp_domain')
      call PAPIF_get_domain(set, n, PAPI_GRANUL, check)
      call equal(check, PAPI_EINVAL, 'get_domain of no domain')
      call PAPIF_set_granularity(PAPI_GRN_SYS, check)
      call PAPIF_get_granularity(set, n, PAPI_DEFGRN, check)
      call equal(n, PAPI_GRN_SYS, 'set_granularity')
      call PAPIF_get_granularity(set, n, PAPI_GRANUL, check)
      call equal(n, PAPI_GRN_THR, 'get_granularity')
      call PAPIF_set_cmp_granularity(PAPI_GRN_THR, 0, check)
      call PAPIF_get_granularity(set, n, PAPI_DEFGRN, check)
      call equal(n, PAPI_GRN_THR, 'set_cmp_granularity')
      call PAPIF_cleanup_eventset(set, check)
      call members(set, check, 0, 'cleanup_eventset')
      call PAPIF_destroy_eventset(set, check)
      call equal(set, PAPI_NULL, 'destroy_eventset')

! Threads.
      call PAPIF_thread_init(forty_two, check)
      call PAPIF_thread_id(t0)
      call true(t0 == 42, 'thread_init and thread_id')
      call PAPIF_unregister_thread(check)
      call ok(check, 'unregister_thread')
      call PAPIF_unregster_thread(check)
      call equal(check, PAPI_EMISC, 'unregster_thread')
      call PAPIF_register_thread(check)
      call PAPIF_unregster_thread(check)
      call ok(check, 'register_thread')
      call PAPIF_register_thread(check)
      do n = 1, 2
        call PAPIF_lock(PAPI_USR1_LOCK, check)
        call ok(check, 'lock')
        call PAPIF_unlock(PAPI_USR1_LOCK, check)
        call ok(check, 'unlock')
      end do

! Clocks.
      call PAPIF_get_real_usec(t0)
      call PAPIF_get_real_nsec(t1)
      call PAPIF_get_real_usec(v(1))
      call true(t0 <= t1/1000 .and. t1/1000 <= v(1), 'real time')
      call PAPIF_get_clockrate(n)
      call PAPIF_get_virt_usec(t0)
      call PAPIF_get_virt_cyc(t1)
      call true(t0 > 0 .and. t0 < v(1), 'get_virt_usec')
      call true(n > 0 .and. t1 / n >= t0 / 2, 'get_virt_cyc')

! The machine and the process.
      call hardware(per_node, nodes, cpus, vendor, model, text, long)
      call true(per_node * nodes <= cpus .and. cpus > 0, 'the CPUs')
      call PAPIF_get_hardware_info(m,m,m,m,note,m,note,revision,mhz)
      call equal(nint(mhz), n, 'get_clockrate')
      call PAPIF_enum_dev_type(PAPI_DEV_TYPE_ENUM__CPU, kind, check)
      call ok(check, 'enum_dev_type')
      code = PAPI_DEV_TYPE_ATTR__INT_VENDOR_ID
      call PAPIF_get_dev_type_attr(kind, code, n, note, check)
      call equal(n, vendor, 'the vendor')
      code = PAPI_DEV_TYPE_ATTR__CHAR_NAME
      call PAPIF_get_dev_type_attr(kind, code, n, note, check)
      call same(note, text, 'the name of the vendor')
      code = PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT
      call PAPIF_get_dev_attr(kind, 0, code, n, note, check)
      call equal(n, cpus, 'the threads')
      code = PAPI_DEV_ATTR__CPU_CHAR_NAME
      call PAPIF_get_dev_attr(kind, 0, code, n, note, check)
      call same(note, long, 'the name of the model')
      call PAPIF_num_hwctrs(n)
      call PAPIF_num_cmp_hwctrs(0, m)
      call true(n > 0 .and. m == n, 'num_hwctrs and num_cmp_hwctrs')
      call PAPIF_get_preload(text, check)
      call same(text, 'LD_PRELOAD', 'get_preload')
      call PAPIF_get_dmem_info(memory, check)
      call ok(check, 'get_dmem_info')
      call true(mod(memory(PAPIF_DMEM_PAGESIZE), 4096_8) == 0, 'pages')
      t0 = memory(PAPIF_DMEM_RESIDENT)
      call true(t0 > 0 .and. t0 <= memory(PAPIF_DMEM_VMSIZE), 'memory')
      call executable(text, short, at)
      call get_command_argument(0, long)
      n = index(long, '/', back=.true.)
      call same(short, long(n + 1:), 'the name of the program')
      call true(index(text, '/' // trim(short)) > 0, 'its path')
      call true(at(1) <= loc(forty_two), 'the start of its text')
      call true(at(2) > loc(forty_two), 'the end of its text')
      call true(at(3) < at(4) .and. at(5) <= at(6), 'its data')

! Regions.
      call PAPIF_hl_region_begin('solve   ', check)
      call ok(check, 'hl_region_begin')
      call PAPIF_hl_read('solve ', check)
      call ok(check, 'hl_read')
      call PAPIF_hl_region_end('solve', check)
      call ok(check, 'hl_region_end')
      call PAPIF_hl_stop(check)
      call ok(check, 'hl_stop')

! Rates, which must work exactly where their events do.
      call PAPIF_query_event(PAPI_TOT_INS, m)
      do n = 1, 2
        call PAPIF_ipc(seconds, cpu, t0, rate, check)
        call equal(check, m, 'ipc')
      end do
      if (m == PAPI_OK) call true(t0 > 0 .and. rate > 0, 'its result')
      do n = 1, 2
        call PAPIF_epc(0, seconds, cpu, v(1), v(2), t0, rate, check)
        call equal(check, m, 'epc')
      end do
      if (m == PAPI_OK) call true(t0 > 0 .and. v(2) > 0, 'its result')
      call PAPIF_rate_stop(check)
      call equal(check, m, 'rate_stop')
      call PAPIF_query_event(PAPI_FP_INS, m)
      call PAPIF_flips_rate(PAPI_FP_INS, seconds, cpu, t0, rate, check)
      call equal(check, m, 'flips_rate')
      call PAPIF_rate_stop(check)
      call PAPIF_flips(seconds, cpu, t0, rate, check)
      call equal(check, m, 'flips')
      call PAPIF_rate_stop(check)
      call PAPIF_query_event(PAPI_FP_OPS, m)
      call PAPIF_flops_rate(PAPI_FP_OPS, seconds, cpu, t0, rate, check)
      call equal(check, m, 'flops_rate')
      call PAPIF_rate_stop(check)
      call PAPIF_flops(seconds, cpu, t0, rate, check)
      call equal(check, m, 'flops')
      call PAPIF_rate_stop(check)

! The counters of PAPI 5.
      call PAPIF_num_counters(n)
      call PAPIF_num_hwctrs(m)
      call equal(n, m, 'num_counters')
      call PAPIF_event_name_to_code(faults, codes(1), check)
      do n = 1, 2
        call PAPIF_start_counters(codes, 1, check)
        call ok(check, 'start_counters')
        call PAPIF_read_counters(v, 1, check)
        call touch(4)
        call PAPIF_read_counters(v, 1, check)
        call touch(2)
        call PAPIF_accum_counters(v, 1, check)
        if (n == 2) call equal(int(v(1)), 6, 'accum_counters')
        call touch(1)
        call PAPIF_stop_counters(v, 1, check)
        if (n == 2) call equal(int(v(1)), 1, 'stop_counters')
      end do

      call PAPIF_shutdown()
      call PAPIF_is_initialized(n)
      call equal(n, PAPI_NOT_INITED, 'shutdown')
      end

      integer(8) function forty_two()
      forty_two = 42
      end

      subroutine true(condition, what)
      logical condition
      character(len=*) what
      if (condition) return
      print *, 'wrong: ', what
      stop 1
      end

      subroutine equal(actual, expected, what)
      integer actual, expected
      character(len=*) what
      if (actual /= expected) print *, actual, ' is not ', expected
      call true(actual == expected, what)
      end

      subroutine ok(check, what)
      integer check
      character(len=*) what
      call equal(check, 0, what)
      end

      subroutine same(actual, expected, what)
      character(len=*) actual, expected, what
      if (actual /= expected) print *, actual, ' is not ', expected
      call true(actual == expected, what)
      end

      subroutine members(set, check, expected, what)
      integer set, check, expected, n
      character(len=*) what
      call ok(check, what)
      call PAPIF_num_events(set, n)
      call equal(n, expected, what)
      end

! Faults once in each of so many new pages, of up to 64 KiB.
      subroutine touch(pages)
      use iso_c_binding
      interface
        subroutine prctl(option, a, b, c, d) bind(c)
        import
        integer(c_long), value :: option, a, b, c, d
        end
      end interface
      integer pages, page
      integer(c_long), parameter :: no_huge_pages = 41
      integer, save :: used = 1
      integer(1), save, volatile :: memory(65536, 64)
      call prctl(no_huge_pages, 1_8, 0_8, 0_8, 0_8)
      do page = 1, pages
        used = used + 1
        memory(1, used) = 1
      end do
      end

      subroutine child_faults(set, faults)
      integer set, faults, check
      integer(8) v(1)
      call PAPIF_start(set, check)
      call execute_command_line('true')
      call PAPIF_reset(set, check)
      call execute_command_line('true')
      call PAPIF_stop(set, v, check)
      faults = int(v(1))
      end

      subroutine hardware(a, b, c, vendor, model, maker, name)
      integer a, b, c, vendor, model
      character(len=*) maker, name
      real r, mhz
      call PAPIF_get_hardware_info(a,b,c,vendor,maker,model,name,r,mhz)
      end

      subroutine executable(path, name, at)
      character(len=*) path, name
      integer(8) at(6), a, b, c, d, e, f
      integer check
      call PAPIF_get_exe_info(path, name, a, b, c, d, e, f, check)
      call ok(check, 'get_exe_info')
      at = (/ a, b, c, d, e, f /)
      end
