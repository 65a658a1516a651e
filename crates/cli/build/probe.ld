/* Each page that the probe touches costs every exec a fault, so those are kept few. */

/* The code that starts and ends a process lies beside the loader's tables. A pattern that no
   longer matches only costs a fault. */
SECTIONS {
    /* lld sorts this index wrongly if there is code on both sides of it. */
    .eh_frame_hdr : { *(.eh_frame_hdr) }
    .start_and_end : {
        *(.text.*nonius_probe7process* .text.*nonius_probe5usage* .text.*nonius_probe5books*)
        *(.text.*nonius_probe3log* .text.*nonius_probe7session* .text.*nonius_probe5arena*)
        *(.text.*nonius_probe6thread* .text.*nonius_probe8counters5start*)
        *(.text.*nonius_probe4sync7Account* .text.*nonius_probe3mpi7install*)
        *(.text.*nonius_kernel3shm* .text.*nonius_kernel4text* .text.*nonius_kernel6procfs*)
        *(.text.*nonius_kernel6rusage* .text.*nonius_wire*)
        *(.text.*nonius_intercept7symbols* .text.*nonius_intercept5image*)
        *(.text.*nonius_intercept5stdio4hook* .text.*core3ops8function* .text.*core6option*)
        *(.text.*core5slice6memchr* .text.__gmon_start__ .text._exit)
    }
} INSERT BEFORE .rodata;

/* Variables share pages with the data that the loader writes anyway. That leaves .sbss, which is
   wiped at a fork, as a whole mapping that the kernel need not split. */
SECTIONS {
    .variables : { *(.data .data.[!r]* .bss .bss.*) *(.main_thread) . = ALIGN(4096); }
} INSERT AFTER .got;
