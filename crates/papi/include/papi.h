/* The PAPI interface at the level of release 7.2, as Nonius provides it. Link with -lpapi.
 *
 * Unless its comment says otherwise, a call returns PAPI_OK or a negative error code.
 * Each topic below has its constants, then its types, then its calls.
 *
 * The Fortran headers are made from this file. So that they can be, a constant is a number or
 * an earlier constant, and each enumerator has a line and a value of its own.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef _PAPI
#define _PAPI

/* Programs rely on getting these three from here. */
#include <limits.h>
#include <signal.h>
#include <sys/types.h>

#include "papiStdEventDefs.h"

#ifdef __GNUC__
#pragma GCC visibility push(default)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
#endif
#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics ---- */

/* Sizes of character arrays, with the final zero. */
#define PAPI_MIN_STR_LEN 64
#define PAPI_MAX_STR_LEN 128
#define PAPI_2MAX_STR_LEN 256
#define PAPI_HUGE_STR_LEN 1024

#define long_long long long
#define u_long_long unsigned long long

typedef void *vptr_t;

/* ---- Starting and ending ---- */

#define PAPI_VERSION 0x07020000
#define PAPI_VER_CURRENT 0x07020000 /* major and minor only */

#define PAPI_VERSION_NUMBER(major, minor, revision, increment) \
    ((major) << 24 | (minor) << 16 | (revision) << 8 | (increment))
#define PAPI_VERSION_MAJOR(version) (0xff & (version) >> 24)
#define PAPI_VERSION_MINOR(version) (0xff & (version) >> 16)
#define PAPI_VERSION_REVISION(version) (0xff & (version) >> 8)
#define PAPI_VERSION_INCREMENT(version) (0xff & (version))

#define PAPI_NOT_INITED 0
#define PAPI_LOW_LEVEL_INITED 1
#define PAPI_HIGH_LEVEL_INITED 2
#define PAPI_THREAD_LEVEL_INITED 4

/* Pass PAPI_VER_CURRENT, and get it back on success. */
int PAPI_library_init(int version);
/* Returns the PAPI_*_INITED values. */
int PAPI_is_initialized(void);
void PAPI_shutdown(void);

/* ---- Errors ---- */

#define PAPI_OK 0
#define PAPI_EINVAL -1         /* a bad argument */
#define PAPI_ENOMEM -2         /* out of memory */
#define PAPI_ESYS -3           /* errno has the cause */
#define PAPI_ECMP -4           /* the component cannot do this */
#define PAPI_ECLOST -5         /* the counters were taken away */
#define PAPI_EBUG -6           /* a fault in the library */
#define PAPI_ENOEVNT -7        /* no such event here */
#define PAPI_ECNFLCT -8        /* cannot be counted together with the others */
#define PAPI_ENOTRUN -9        /* the set must be running */
#define PAPI_EISRUN -10        /* the set must be stopped */
#define PAPI_ENOEVST -11       /* no such set */
#define PAPI_ENOTPRESET -12    /* a preset was expected */
#define PAPI_ENOCNTR -13       /* no hardware counters */
#define PAPI_EMISC -14         /* the call does not fit the library's state */
#define PAPI_EPERM -15         /* permission denied */
#define PAPI_ENOINIT -16       /* call PAPI_library_init first */
#define PAPI_ENOCMP -17        /* no such component, or the set has none yet */
#define PAPI_ENOSUPP -18       /* not supported */
#define PAPI_ENOIMPL -19       /* not implemented */
#define PAPI_EBUF -20          /* the buffer is too small */
#define PAPI_EINVAL_DOM -21    /* the set cannot count in this domain */
#define PAPI_EATTR -22         /* a wrong or missing attribute */
#define PAPI_ECOUNT -23        /* too many events or attributes */
#define PAPI_ECOMBO -24        /* features that exclude each other */
#define PAPI_ECMP_DISABLED -25 /* the event's component is off */
#define PAPI_EDELAY_INIT -26   /* the component starts on first use */
#define PAPI_EMULPASS -27      /* the event needs several passes */
#define PAPI_PARTIAL -28       /* the component works only in part */
#define PAPI_NUM_ERRORS 29
#define PAPI_ESBSTR PAPI_ECMP

/* What an error does beside being returned. */
#define PAPI_QUIET 0      /* nothing */
#define PAPI_VERB_ECONT 1 /* it is printed */
#define PAPI_VERB_ESTOP 2 /* it is printed, and the program exits */

typedef int (*PAPI_debug_handler_t)(int code);

/* Returns a constant text, or NULL for an unknown code. */
char *PAPI_strerror(int code);
/* Prints the calling thread's last error, with its cause, on standard error. */
void PAPI_perror(const char *prefix);
int PAPI_set_debug(int level);
#define PAPI_descr_error(code) PAPI_strerror(code)

/* ---- Events ---- */

#define IS_PRESET(code) (((code) & PAPI_PRESET_MASK) && !((code) & PAPI_NATIVE_MASK))
#define IS_NATIVE(code) (!((code) & PAPI_PRESET_MASK) && ((code) & PAPI_NATIVE_MASK))
#define IS_USER_DEFINED(code) (((code) & PAPI_PRESET_MASK) && ((code) & PAPI_NATIVE_MASK))

/* Where PAPI_enum_event moves to. */
enum {
    PAPI_ENUM_EVENTS = 0, /* the next event */
    PAPI_ENUM_FIRST = 1,
    PAPI_PRESET_ENUM_FIRST_COMP = 2,
    PAPI_PRESET_ENUM_AVAIL = 3, /* the next preset that can be counted */
    PAPI_PRESET_ENUM_MSC = 4,
    PAPI_PRESET_ENUM_INS = 5,
    PAPI_PRESET_ENUM_IDL = 6,
    PAPI_PRESET_ENUM_BR = 7,
    PAPI_PRESET_ENUM_CND = 8,
    PAPI_PRESET_ENUM_MEM = 9,
    PAPI_PRESET_ENUM_CACH = 10,
    PAPI_PRESET_ENUM_L1 = 11,
    PAPI_PRESET_ENUM_L2 = 12,
    PAPI_PRESET_ENUM_L3 = 13,
    PAPI_PRESET_ENUM_TLB = 14,
    PAPI_PRESET_ENUM_FP = 15,
    PAPI_PRESET_ENUM_CPU = 16,
    PAPI_PRESET_ENUM_CPU_AVAIL = 17,
    PAPI_NTV_ENUM_UMASKS = 18, /* the native event's next unit mask */
    PAPI_NTV_ENUM_UMASK_COMBOS = 19,
    PAPI_NTV_ENUM_IARR = 20,
    PAPI_NTV_ENUM_DARR = 21,
    PAPI_NTV_ENUM_OPCM = 22,
    PAPI_NTV_ENUM_IEAR = 23,
    PAPI_NTV_ENUM_DEAR = 24,
    PAPI_NTV_ENUM_GROUPS = 25
};
#define PAPI_ENUM_ALL PAPI_ENUM_EVENTS

/* A preset's topics, in event_type. */
#define PAPI_PRESET_BIT_MSC 0x0010  /* none of the others */
#define PAPI_PRESET_BIT_INS 0x0020  /* instructions */
#define PAPI_PRESET_BIT_IDL 0x0040  /* stalls */
#define PAPI_PRESET_BIT_BR 0x0080   /* branches */
#define PAPI_PRESET_BIT_CND 0x0100  /* conditions */
#define PAPI_PRESET_BIT_MEM 0x0200  /* memory */
#define PAPI_PRESET_BIT_CACH 0x0400 /* any cache */
#define PAPI_PRESET_BIT_L1 0x0800
#define PAPI_PRESET_BIT_L2 0x1000
#define PAPI_PRESET_BIT_L3 0x2000
#define PAPI_PRESET_BIT_TLB 0x4000
#define PAPI_PRESET_BIT_FP 0x8000

#define PAPI_NTV_GROUP_AND_MASK 0x00ff0000
#define PAPI_NTV_GROUP_SHIFT 16
#define PAPI_DERIVED 1
#define PAPI_MAX_INFO_TERMS 12
#define PAPI_MAX_COMP_QUALS 8

/* The values of the members of PAPI_event_info_t that have these names. */
enum {
    PAPI_LOCATION_CORE = 0,
    PAPI_LOCATION_CPU = 1,
    PAPI_LOCATION_PACKAGE = 2,
    PAPI_LOCATION_UNCORE = 3
};
enum {
    PAPI_DATATYPE_INT64 = 0,
    PAPI_DATATYPE_UINT64 = 1,
    PAPI_DATATYPE_FP64 = 2,
    PAPI_DATATYPE_BIT64 = 3
};
enum {
    PAPI_VALUETYPE_RUNNING_SUM = 0,
    PAPI_VALUETYPE_ABSOLUTE = 1
};
enum {
    PAPI_TIMESCOPE_SINCE_START = 0,
    PAPI_TIMESCOPE_SINCE_LAST = 1,
    PAPI_TIMESCOPE_UNTIL_NEXT = 2,
    PAPI_TIMESCOPE_POINT = 3
};
enum {
    PAPI_UPDATETYPE_ARBITRARY = 0,
    PAPI_UPDATETYPE_PUSH = 1,
    PAPI_UPDATETYPE_PULL = 2,
    PAPI_UPDATETYPE_FIXEDFREQ = 3
};

typedef struct event_info {
    unsigned int event_code;
    char symbol[PAPI_HUGE_STR_LEN];
    char short_descr[PAPI_MIN_STR_LEN];
    char long_descr[PAPI_HUGE_STR_LEN];
    int component_index;
    char units[PAPI_MIN_STR_LEN];
    int location, data_type, value_type, timescope, update_type, update_freq;
    unsigned int count; /* operands in code and name; 0 for a preset that cannot be counted */
    unsigned int event_type;
    char derived[PAPI_MIN_STR_LEN];  /* how the operands combine, such as DERIVED_ADD */
    char postfix[PAPI_2MAX_STR_LEN]; /* the formula, for DERIVED_POSTFIX */
    unsigned int code[PAPI_MAX_INFO_TERMS];
    char name[PAPI_MAX_INFO_TERMS][PAPI_2MAX_STR_LEN];
    char note[PAPI_HUGE_STR_LEN]; /* why it cannot be counted, if so */
    int num_quals;
    char quals[PAPI_MAX_COMP_QUALS][PAPI_HUGE_STR_LEN];
    char quals_descrs[PAPI_MAX_COMP_QUALS][PAPI_HUGE_STR_LEN];
} PAPI_event_info_t;

/* PAPI_OK means that the event can be counted here. */
int PAPI_query_event(int code);
int PAPI_query_named_event(const char *name);
int PAPI_event_name_to_code(const char *name, int *code);
/* name has room for PAPI_MAX_STR_LEN characters. */
int PAPI_event_code_to_name(int code, char *name);
int PAPI_get_event_info(int code, PAPI_event_info_t *info);
/* Begin with PAPI_PRESET_MASK or PAPI_NATIVE_MASK in *code, and PAPI_ENUM_FIRST. */
int PAPI_enum_event(int *code, int step);
int PAPI_enum_cmp_event(int *code, int step, int component);
/* Returns the component's index. */
int PAPI_get_event_component(int code);
#define PAPI_COMPONENT_INDEX(code) PAPI_get_event_component(code)

/* ---- Event sets ---- */

#define PAPI_NULL -1 /* no set */
#define PAPI_INIT_SLOTS 64

/* The bits of PAPI_state. */
#define PAPI_STOPPED 0x001
#define PAPI_RUNNING 0x002
#define PAPI_PAUSED 0x004
#define PAPI_NOT_INIT 0x008
#define PAPI_OVERFLOWING 0x010
#define PAPI_PROFILING 0x020
#define PAPI_MULTIPLEXING 0x040
#define PAPI_ATTACHED 0x080
#define PAPI_CPU_ATTACHED 0x100

/* *set must be PAPI_NULL. */
int PAPI_create_eventset(int *set);
/* Removes a stopped set's events and options. */
int PAPI_cleanup_eventset(int set);
/* The set must be empty. */
int PAPI_destroy_eventset(int *set);
int PAPI_assign_eventset_component(int set, int component);
/* Returns the component's index. */
int PAPI_get_eventset_component(int set);
int PAPI_state(int set, int *state);

int PAPI_add_event(int set, int code);
int PAPI_add_named_event(int set, const char *name);
int PAPI_remove_event(int set, int code);
int PAPI_remove_named_event(int set, const char *name);
/* A positive result of these two is the number of events done before one failed. */
int PAPI_add_events(int set, int *codes, int count);
int PAPI_remove_events(int set, int *codes, int count);
/* Returns the number. */
int PAPI_num_events(int set);
/* *count is the room in codes on entry, and the number of events on return. */
int PAPI_list_events(int set, int *codes, int *count);

/* ---- Counting: values has one element for each event, in the order of adding ---- */

/* Counts from zero. */
int PAPI_start(int set);
/* values may be NULL. */
int PAPI_stop(int set, long long *values);
int PAPI_read(int set, long long *values);
/* Also gives the time of the read, as PAPI_get_real_cyc does. */
int PAPI_read_ts(int set, long long *values, long long *cycles);
/* Adds the counts to values, then resets them. */
int PAPI_accum(int set, long long *values);
int PAPI_reset(int set);
int PAPI_write(int set, long long *values);

/* ---- What a set counts ---- */

/* The processor's modes. */
#define PAPI_DOM_USER 0x1
#define PAPI_DOM_KERNEL 0x2
#define PAPI_DOM_OTHER 0x4
#define PAPI_DOM_SUPERVISOR 0x8
#define PAPI_DOM_ALL 0xf /* those that are permitted */
#define PAPI_DOM_HWSPEC 0x80000000
#define PAPI_DOM_MIN PAPI_DOM_USER
#define PAPI_DOM_MAX PAPI_DOM_ALL

#define PAPI_GRN_THR 0x01 /* one thread */
#define PAPI_GRN_PROC 0x02
#define PAPI_GRN_PROCG 0x04
#define PAPI_GRN_SYS 0x08 /* everything on one CPU */
#define PAPI_GRN_SYS_CPU 0x10
#define PAPI_GRN_MIN PAPI_GRN_THR
#define PAPI_GRN_MAX PAPI_GRN_SYS_CPU

#define PAPI_MULTIPLEX_DEFAULT 0
#define PAPI_MULTIPLEX_FORCE_SW 1
#define PAPI_INHERIT_NONE 0
#define PAPI_INHERIT_ALL 1

/* These four set the default for later sets. PAPI_set_opt changes a single set. */
int PAPI_set_domain(int domain);
int PAPI_set_cmp_domain(int domain, int component);
int PAPI_set_granularity(int granularity);
int PAPI_set_cmp_granularity(int granularity, int component);

/* Counts another thread or process. */
int PAPI_attach(int set, unsigned long tid);
int PAPI_detach(int set);

int PAPI_multiplex_init(void);
/* Lets the events take turns on the counters. Their values become estimates. */
int PAPI_set_multiplex(int set);
/* Returns 1 or 0. */
int PAPI_get_multiplex(int set);

/* ---- Sampling ---- */

#define PAPI_OVERFLOW_FORCE_SW 0x40 /* poll from a timer */
#define PAPI_OVERFLOW_HARDWARE 0x80

#define PAPI_PROFIL_POSIX 0x000
#define PAPI_PROFIL_RANDOM 0x001
#define PAPI_PROFIL_WEIGHTED 0x002
#define PAPI_PROFIL_COMPRESS 0x004
#define PAPI_PROFIL_BUCKET_16 0x008
#define PAPI_PROFIL_BUCKET_32 0x010
#define PAPI_PROFIL_BUCKET_64 0x020
#define PAPI_PROFIL_BUCKETS 0x038
#define PAPI_PROFIL_FORCE_SW 0x040
#define PAPI_PROFIL_DATA_EAR 0x080
#define PAPI_PROFIL_INST_EAR 0x100

/* Runs as a signal handler in the counted thread. context is a ucontext_t. */
typedef void (*PAPI_overflow_handler_t)(int set, void *address, long long vector, void *context);

/* A histogram of addresses. */
typedef struct _papi_sprofil {
    void *pr_base;     /* the buckets */
    unsigned pr_size;  /* their size in bytes */
    vptr_t pr_off;     /* the lowest address */
    unsigned pr_scale; /* 65536 gives each two bytes of code a bucket */
} PAPI_sprofil_t;

/* Each of these three takes a sample every threshold events; 0 turns that off. */
int PAPI_overflow(int set, int code, int threshold, int flags, PAPI_overflow_handler_t handler);
int PAPI_profil(void *buckets, unsigned size, vptr_t lowest, unsigned scale, int set, int code,
                int threshold, int flags);
int PAPI_sprofil(PAPI_sprofil_t *histograms, int count, int set, int code, int threshold,
                 int flags);
/* Turns a handler's vector into positions in the set. *count is as for PAPI_list_events. */
int PAPI_get_overflow_event_index(int set, long long vector, int *positions, int *count);

/* ---- Threads ---- */

/* Slots for a pointer of each thread. */
#define PAPI_USR1_TLS 0
#define PAPI_USR2_TLS 1
#define PAPI_TLS_HIGH_LEVEL 2
#define PAPI_NUM_TLS 3
#define PAPI_TLS_ALL_THREADS 0x10 /* with a slot: fill a PAPI_all_thr_spec_t */
#define PAPI_TLS_USR1 PAPI_USR1_TLS
#define PAPI_TLS_USR2 PAPI_USR2_TLS
#define PAPI_TLS_NUM PAPI_NUM_TLS

/* Locks for the program's own use. */
#define PAPI_USR1_LOCK 0
#define PAPI_USR2_LOCK 1
#define PAPI_NUM_LOCK 2
#define PAPI_LOCK_USR1 PAPI_USR1_LOCK
#define PAPI_LOCK_USR2 PAPI_USR2_LOCK
#define PAPI_LOCK_NUM PAPI_NUM_LOCK

typedef unsigned long PAPI_thread_id_t;

typedef struct _papi_all_thr_spec {
    int num;
    PAPI_thread_id_t *id;
    void **data;
} PAPI_all_thr_spec_t;

/* identify is usually pthread_self. */
int PAPI_thread_init(unsigned long (*identify)(void));
unsigned long PAPI_thread_id(void);
int PAPI_register_thread(void);
int PAPI_unregister_thread(void);
int PAPI_list_threads(unsigned long *ids, int *count);
int PAPI_get_thr_specific(int slot, void **pointer);
int PAPI_set_thr_specific(int slot, void *pointer);
int PAPI_lock(int lock);
int PAPI_unlock(int lock);

/* ---- Components ---- */

#define PAPI_PMU_MAX 80

typedef struct _papi_component_option {
    char name[PAPI_MAX_STR_LEN];
    char short_name[PAPI_MIN_STR_LEN];
    char description[PAPI_MAX_STR_LEN];
    char version[PAPI_MIN_STR_LEN];
    char support_version[PAPI_MIN_STR_LEN];
    char kernel_version[PAPI_MIN_STR_LEN];
    char disabled_reason[PAPI_HUGE_STR_LEN];
    int disabled; /* 0, or an error code */
    char partially_disabled_reason[PAPI_HUGE_STR_LEN];
    int partially_disabled;
    int initialized;
    int CmpIdx;
    int num_cntrs, num_mpx_cntrs; /* the room in a set, without and with multiplexing */
    int num_preset_events, num_native_events;
    int default_domain, available_domains;
    int default_granularity, available_granularities;
    int hardware_intr_sig; /* the signal that delivers overflows */
    int component_type;
    char *pmu_names[PAPI_PMU_MAX]; /* NULL after the last */
    int reserved[8];
    /* What it can do. */
    unsigned int hardware_intr : 1, precise_intr : 1, posix1b_timers : 1, kernel_profile : 1;
    unsigned int kernel_multiplex : 1, fast_counter_read : 1;
    unsigned int fast_real_timer : 1, fast_virtual_timer : 1;
    unsigned int attach : 1, attach_must_ptrace : 1, cntr_umasks : 1, cpu : 1, inherit : 1;
    unsigned int reserved_bits : 19;
} PAPI_component_info_t;

/* These four return the number that they name. Component 0 is the CPU. */
int PAPI_num_components(void);
int PAPI_get_component_index(const char *name);
int PAPI_num_hwctrs(void);
int PAPI_num_cmp_hwctrs(int component);
const PAPI_component_info_t *PAPI_get_component_info(int component);
/* Only before PAPI_library_init. */
int PAPI_disable_component(int component);
int PAPI_disable_component_by_name(const char *name);

/* ---- Clocks: real is the wall clock, and virt the calling thread's CPU time ---- */

long long PAPI_get_real_cyc(void);
long long PAPI_get_real_nsec(void);
long long PAPI_get_real_usec(void);
long long PAPI_get_virt_cyc(void);
long long PAPI_get_virt_nsec(void);
long long PAPI_get_virt_usec(void);

/* ---- The machine ---- */

#define PAPI_VENDOR_UNKNOWN 0
#define PAPI_VENDOR_INTEL 1
#define PAPI_VENDOR_AMD 2
#define PAPI_VENDOR_IBM 3
#define PAPI_VENDOR_CRAY 4
#define PAPI_VENDOR_SUN 5
#define PAPI_VENDOR_FREESCALE 6
#define PAPI_VENDOR_ARM 7
#define PAPI_VENDOR_MIPS 8
/* Arm's implementer codes. */
#define PAPI_VENDOR_ARM_ARM 0x41
#define PAPI_VENDOR_ARM_BROADCOM 0x42
#define PAPI_VENDOR_ARM_CAVIUM 0x43
#define PAPI_VENDOR_ARM_FUJITSU 0x46
#define PAPI_VENDOR_ARM_HISILICON 0x48
#define PAPI_VENDOR_ARM_APM 0x50
#define PAPI_VENDOR_ARM_QUALCOMM 0x51

/* The type of a cache or TLB has one hexadecimal digit for each property. */
#define PAPI_MH_CACHE_TYPE(type) ((type) & 0x0000f)
#define PAPI_MH_TYPE_EMPTY 0x00000
#define PAPI_MH_TYPE_INST 0x00001
#define PAPI_MH_TYPE_DATA 0x00002
#define PAPI_MH_TYPE_UNIFIED 0x00003
#define PAPI_MH_TYPE_VECTOR 0x00004
#define PAPI_MH_TYPE_TRACE 0x00008
#define PAPI_MH_CACHE_WRITE_POLICY(type) ((type) & 0x000f0)
#define PAPI_MH_TYPE_WT 0x00000
#define PAPI_MH_TYPE_WB 0x00010
#define PAPI_MH_CACHE_REPLACEMENT_POLICY(type) ((type) & 0x00f00)
#define PAPI_MH_TYPE_UNKNOWN 0x00000
#define PAPI_MH_TYPE_LRU 0x00100
#define PAPI_MH_TYPE_PSEUDO_LRU 0x00200
#define PAPI_MH_TYPE_FIFO 0x00400
#define PAPI_MH_TYPE_TLB 0x01000
#define PAPI_MH_TYPE_PREF 0x02000
#define PAPI_MH_CACHE_ALLOCATION_POLICY(type) ((type) & 0xf0000)
#define PAPI_MH_TYPE_RD_ALLOC 0x10000
#define PAPI_MH_TYPE_WR_ALLOC 0x20000
#define PAPI_MH_TYPE_RW_ALLOC 0x40000

#define PAPI_MAX_MEM_HIERARCHY_LEVELS 4
#define PAPI_MH_MAX_LEVELS 6 /* caches, and TLBs, in one level */

typedef struct _papi_mh_tlb_info {
    int type, num_entries, page_size, associativity;
} PAPI_mh_tlb_info_t;

typedef struct _papi_mh_cache_info {
    int type, size, line_size, num_lines, associativity;
} PAPI_mh_cache_info_t;

typedef struct _papi_mh_level_info {
    PAPI_mh_tlb_info_t tlb[PAPI_MH_MAX_LEVELS];
    PAPI_mh_cache_info_t cache[PAPI_MH_MAX_LEVELS];
} PAPI_mh_level_t;

typedef struct _papi_mh_info {
    int levels;
    PAPI_mh_level_t level[PAPI_MAX_MEM_HIERARCHY_LEVELS];
} PAPI_mh_info_t;

typedef struct _papi_hw_info {
    int ncpu;    /* in a NUMA node */
    int threads; /* in a core */
    int cores;   /* in a socket */
    int sockets, nnodes, totalcpus;
    int vendor;
    char vendor_string[PAPI_MAX_STR_LEN];
    int model;
    char model_string[PAPI_MAX_STR_LEN];
    float revision;
    int cpuid_family, cpuid_model, cpuid_stepping;
    int cpu_max_mhz, cpu_min_mhz;
    PAPI_mh_info_t mem_hierarchy;
    int virtualized;
    char virtual_vendor_string[PAPI_MAX_STR_LEN];
    char virtual_vendor_version[PAPI_MAX_STR_LEN];
    float mhz; /* this and clock_mhz are older forms of cpu_max_mhz */
    int clock_mhz;
    int reserved[8];
} PAPI_hw_info_t;

const PAPI_hw_info_t *PAPI_get_hardware_info(void);

/* ---- Devices ---- */

typedef enum {
    PAPI_DEV_TYPE_ID__CPU = 0,
    PAPI_DEV_TYPE_ID__CUDA = 1,
    PAPI_DEV_TYPE_ID__ROCM = 2,
    PAPI_DEV_TYPE_ID__MAX_NUM = 3
} PAPI_dev_type_id_e;

/* The types that PAPI_enum_dev_type visits. */
enum {
    PAPI_DEV_TYPE_ENUM__FIRST = 0,
    PAPI_DEV_TYPE_ENUM__CPU = 1,
    PAPI_DEV_TYPE_ENUM__CUDA = 2,
    PAPI_DEV_TYPE_ENUM__ROCM = 4,
    PAPI_DEV_TYPE_ENUM__ALL = 7
};

/* An attribute's name has the type of its value, where CHAR is const char *. */
typedef enum {
    PAPI_DEV_TYPE_ATTR__INT_PAPI_ID = 0,
    PAPI_DEV_TYPE_ATTR__INT_VENDOR_ID = 1,
    PAPI_DEV_TYPE_ATTR__CHAR_NAME = 2,
    PAPI_DEV_TYPE_ATTR__INT_COUNT = 3,
    PAPI_DEV_TYPE_ATTR__CHAR_STATUS = 4
} PAPI_dev_type_attr_e;

typedef enum {
    PAPI_DEV_ATTR__CPU_CHAR_NAME = 0,
    PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE = 1,
    PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_SIZE = 2,
    PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_SIZE = 3,
    PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_SIZE = 4,
    PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_LINE_SIZE = 5,
    PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_LINE_SIZE = 6,
    PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_LINE_SIZE = 7,
    PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_LINE_SIZE = 8,
    PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_LINE_COUNT = 9,
    PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_LINE_COUNT = 10,
    PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_LINE_COUNT = 11,
    PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_LINE_COUNT = 12,
    PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_ASSOC = 13,
    PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_ASSOC = 14,
    PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_ASSOC = 15,
    PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_ASSOC = 16,
    PAPI_DEV_ATTR__CPU_UINT_SOCKET_COUNT = 17,
    PAPI_DEV_ATTR__CPU_UINT_NUMA_COUNT = 18,
    PAPI_DEV_ATTR__CPU_UINT_CORE_COUNT = 19,
    PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT = 20,
    PAPI_DEV_ATTR__CPU_UINT_FAMILY = 21,
    PAPI_DEV_ATTR__CPU_UINT_MODEL = 22,
    PAPI_DEV_ATTR__CPU_UINT_STEPPING = 23,
    PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE = 24,
    PAPI_DEV_ATTR__CPU_UINT_THR_NUMA_AFFINITY = 25,
    PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA = 26,
    PAPI_DEV_ATTR__CUDA_ULONG_UID = 27,
    PAPI_DEV_ATTR__CUDA_CHAR_DEVICE_NAME = 28,
    PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE = 29,
    PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_BLK = 30,
    PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_SM = 31,
    PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_X = 32,
    PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_Y = 33,
    PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_Z = 34,
    PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_X = 35,
    PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_Y = 36,
    PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_Z = 37,
    PAPI_DEV_ATTR__CUDA_UINT_THR_PER_BLK = 38,
    PAPI_DEV_ATTR__CUDA_UINT_SM_COUNT = 39,
    PAPI_DEV_ATTR__CUDA_UINT_MULTI_KERNEL = 40,
    PAPI_DEV_ATTR__CUDA_UINT_MAP_HOST_MEM = 41,
    PAPI_DEV_ATTR__CUDA_UINT_MEMCPY_OVERLAP = 42,
    PAPI_DEV_ATTR__CUDA_UINT_UNIFIED_ADDR = 43,
    PAPI_DEV_ATTR__CUDA_UINT_MANAGED_MEM = 44,
    PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MAJOR = 45,
    PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MINOR = 46,
    PAPI_DEV_ATTR__CUDA_UINT_BLK_PER_SM = 47,
    PAPI_DEV_ATTR__ROCM_ULONG_UID = 48,
    PAPI_DEV_ATTR__ROCM_CHAR_DEVICE_NAME = 49,
    PAPI_DEV_ATTR__ROCM_UINT_WAVEFRONT_SIZE = 50,
    PAPI_DEV_ATTR__ROCM_UINT_WORKGROUP_SIZE = 51,
    PAPI_DEV_ATTR__ROCM_UINT_WAVE_PER_CU = 52,
    PAPI_DEV_ATTR__ROCM_UINT_SHM_PER_WG = 53,
    PAPI_DEV_ATTR__ROCM_UINT_WG_DIM_X = 54,
    PAPI_DEV_ATTR__ROCM_UINT_WG_DIM_Y = 55,
    PAPI_DEV_ATTR__ROCM_UINT_WG_DIM_Z = 56,
    PAPI_DEV_ATTR__ROCM_UINT_GRD_DIM_X = 57,
    PAPI_DEV_ATTR__ROCM_UINT_GRD_DIM_Y = 58,
    PAPI_DEV_ATTR__ROCM_UINT_GRD_DIM_Z = 59,
    PAPI_DEV_ATTR__ROCM_UINT_CU_COUNT = 60,
    PAPI_DEV_ATTR__ROCM_UINT_SIMD_PER_CU = 61,
    PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MAJOR = 62,
    PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MINOR = 63
} PAPI_dev_attr_e;

/* Each call gives the next type, until one fails. */
int PAPI_enum_dev_type(int types, void **type);
int PAPI_get_dev_type_attr(void *type, PAPI_dev_type_attr_e attribute, void *value);
int PAPI_get_dev_attr(void *type, int device, PAPI_dev_attr_e attribute, void *value);

/* ---- The process ---- */

/* Positions in the array that PAPIF_get_dmem_info fills. */
#define PAPIF_DMEM_VMPEAK 1
#define PAPIF_DMEM_VMSIZE 2
#define PAPIF_DMEM_RESIDENT 3
#define PAPIF_DMEM_HIGH_WATER 4
#define PAPIF_DMEM_SHARED 5
#define PAPIF_DMEM_TEXT 6
#define PAPIF_DMEM_LIBRARY 7
#define PAPIF_DMEM_HEAP 8
#define PAPIF_DMEM_LOCKED 9
#define PAPIF_DMEM_STACK 10
#define PAPIF_DMEM_PAGESIZE 11
#define PAPIF_DMEM_PTE 12
#define PAPIF_DMEM_MAXVAL 12

/* In KiB, but pagesize in bytes. */
typedef struct _dmem_t {
    long long peak, size, resident, high_water_mark, shared, text, library, heap, locked, stack;
    long long pagesize, pte;
} PAPI_dmem_info_t;

typedef struct _papi_address_map {
    char name[PAPI_HUGE_STR_LEN];
    vptr_t text_start, text_end, data_start, data_end, bss_start, bss_end;
} PAPI_address_map_t;

typedef struct _papi_program_info {
    char fullname[PAPI_HUGE_STR_LEN];
    PAPI_address_map_t address_info;
} PAPI_exe_info_t;

typedef struct _papi_shared_lib_info {
    PAPI_address_map_t *map;
    int count;
} PAPI_shlib_info_t;

int PAPI_get_dmem_info(PAPI_dmem_info_t *memory);
const PAPI_exe_info_t *PAPI_get_executable_info(void);
const PAPI_shlib_info_t *PAPI_get_shared_lib_info(void);

/* ---- Options ---- */

/* Each with its member of PAPI_option_t. Those without one are the result of PAPI_get_opt. */
#define PAPI_DETACH 1     /* attach */
#define PAPI_DEBUG 2      /* debug */
#define PAPI_MULTIPLEX 3  /* multiplex */
#define PAPI_DEFDOM 4     /* defdomain */
#define PAPI_DOMAIN 5     /* domain */
#define PAPI_DEFGRN 6     /* defgranularity */
#define PAPI_GRANUL 7     /* granularity */
#define PAPI_DEF_MPX_NS 8 /* multiplex */
#define PAPI_MAX_MPX_CTRS 11
#define PAPI_PROFIL 12
#define PAPI_PRELOAD 13 /* preload */
#define PAPI_CLOCKRATE 14
#define PAPI_MAX_HWCTRS 15
#define PAPI_HWINFO 16  /* hw_info */
#define PAPI_EXEINFO 17 /* exe_info */
#define PAPI_MAX_CPUS 18
#define PAPI_ATTACH 19    /* attach */
#define PAPI_SHLIBINFO 20 /* shlib_info */
#define PAPI_LIB_VERSION 21
#define PAPI_COMPONENTINFO 22    /* cmp_info */
#define PAPI_DATA_ADDRESS 23     /* addr */
#define PAPI_INSTR_ADDRESS 24    /* addr */
#define PAPI_DEF_ITIMER 25       /* itimer */
#define PAPI_DEF_ITIMER_NS 26    /* itimer */
#define PAPI_CPU_ATTACH 27       /* cpu */
#define PAPI_INHERIT 28          /* inherit */
#define PAPI_USER_EVENTS_FILE 29 /* events_file */

typedef struct _papi_addr_range_option {
    int eventset;
    vptr_t start, end;
    int start_off, end_off;
} PAPI_addr_range_option_t;

typedef struct _papi_attach_option {
    int eventset;
    unsigned long tid;
} PAPI_attach_option_t;

typedef struct _papi_cpu_option {
    int eventset;
    unsigned int cpu_num;
} PAPI_cpu_option_t;

typedef struct _papi_debug_option {
    int level;
    PAPI_debug_handler_t handler;
} PAPI_debug_option_t;

/* Here and in the next, def_cidx is the component whose default is meant. */
typedef struct _papi_domain_option {
    int def_cidx, eventset, domain;
} PAPI_domain_option_t;

typedef struct _papi_granularity_option {
    int def_cidx, eventset, granularity;
} PAPI_granularity_option_t;

typedef struct _papi_inherit_option {
    int eventset, inherit;
} PAPI_inherit_option_t;

typedef struct _papi_itimer_option {
    int itimer_num, itimer_sig, ns, flags;
} PAPI_itimer_option_t;

typedef struct _papi_mpx_info {
    int timer_sig, timer_num, timer_us;
} PAPI_mpx_info_t;

typedef struct _papi_multiplex_option {
    int eventset, ns, flags;
} PAPI_multiplex_option_t;

/* The loader's variables, and what separates their entries. */
typedef struct _papi_preload_option {
    char lib_preload_env[PAPI_MAX_STR_LEN];
    char lib_preload_sep;
    char lib_dir_env[PAPI_MAX_STR_LEN];
    char lib_dir_sep;
} PAPI_preload_info_t;

typedef char *PAPI_user_defined_events_file_t;

typedef union {
    PAPI_preload_info_t preload; /* first, because it is the largest: {0} clears everything */
    PAPI_addr_range_option_t addr;
    PAPI_attach_option_t attach;
    PAPI_component_info_t *cmp_info;
    PAPI_cpu_option_t cpu;
    PAPI_debug_option_t debug;
    PAPI_domain_option_t domain, defdomain;
    PAPI_user_defined_events_file_t events_file;
    PAPI_exe_info_t *exe_info;
    PAPI_granularity_option_t granularity, defgranularity;
    PAPI_hw_info_t *hw_info;
    PAPI_inherit_option_t inherit;
    PAPI_itimer_option_t itimer;
    PAPI_multiplex_option_t multiplex;
    PAPI_shlib_info_t *shlib_info;
} PAPI_option_t;

int PAPI_get_opt(int option, PAPI_option_t *value);
int PAPI_get_cmp_opt(int option, PAPI_option_t *value, int component);
int PAPI_set_opt(int option, PAPI_option_t *value);

/* ---- Regions: they count the events in $PAPI_EVENTS, and write JSON at exit ---- */

int PAPI_hl_region_begin(const char *region);
int PAPI_hl_read(const char *region);
int PAPI_hl_region_end(const char *region);
int PAPI_hl_stop(void);

/* ---- Rates: the first call starts counting, and later ones give seconds and counts ---- */

int PAPI_ipc(float *real_time, float *cpu_time, long long *instructions, float *per_cycle);
int PAPI_epc(int code, float *real_time, float *cpu_time, long long *reference_cycles,
             long long *cycles, long long *events, float *per_cycle);
int PAPI_flips_rate(int code, float *real_time, float *cpu_time, long long *instructions,
                    float *millions_per_second);
int PAPI_flops_rate(int code, float *real_time, float *cpu_time, long long *operations,
                    float *millions_per_second);
int PAPI_rate_stop(void);

/* ---- Calls of PAPI 5, which later releases lack ---- */

int PAPI_num_counters(void);
int PAPI_start_counters(int *codes, int count);
/* This and PAPI_accum_counters reset the counts. */
int PAPI_read_counters(long long *values, int count);
int PAPI_accum_counters(long long *values, int count);
int PAPI_stop_counters(long long *values, int count);
int PAPI_flips(float *real_time, float *cpu_time, long long *instructions,
               float *millions_per_second);
int PAPI_flops(float *real_time, float *cpu_time, long long *operations,
               float *millions_per_second);

#ifdef __cplusplus
}
#endif
#ifdef __GNUC__
#pragma GCC diagnostic pop
#pragma GCC visibility pop
#endif

#endif
