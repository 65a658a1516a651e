/* The calipers of papiex, from Nonius, for C, C++ and preprocessed Fortran. See papiex_start(3). */
#ifndef PAPIEX_H
#define PAPIEX_H

#define PAPIEX_MAX_CALIPERS 32
#define PAPIEX_MAX_IO_DESC 1024
#define PAPIEX_DEFAULT_MPX_HZ 10
#define PAPIEX_MPX_MIN_SAMPLES 10

#if defined(__GFORTRAN__) || defined(__flang__) || !(defined(__STDC__) || defined(__cplusplus))

#ifdef NO_PAPIEX
#define PAPIEX_START_ARG(point,label) continue
#define PAPIEX_STOP_ARG(point) continue
#define PAPIEX_ACCUM_ARG(point) continue
/* The word CALL before these cannot be removed, so it gets an intrinsic that has no effect. */
#define papiex_start(point,label) system_clock()
#define papiex_stop(point) system_clock()
#define papiex_accum(point) system_clock()
#else
#define PAPIEX_START_ARG(point,label) call papiex_start(point,label)
#define PAPIEX_STOP_ARG(point) call papiex_stop(point)
#define PAPIEX_ACCUM_ARG(point) call papiex_accum(point)
#endif

#else

#ifdef NO_PAPIEX
#define papiex_start(point, label) ((void)0)
#define papiex_stop(point) ((void)0)
#define papiex_accum(point) ((void)0)
#else
#ifdef __cplusplus
extern "C" {
#endif
void papiex_start(int point, const char *label);
void papiex_stop(int point);
void papiex_accum(int point);
#ifdef __cplusplus
}
#endif
#endif

#define PAPIEX_START_ARG(point, label) papiex_start(point, label)
#define PAPIEX_STOP_ARG(point) papiex_stop(point)
#define PAPIEX_ACCUM_ARG(point) papiex_accum(point)

#endif

#define PAPIEX_START() PAPIEX_START_ARG(1,"")
#define PAPIEX_STOP() PAPIEX_STOP_ARG(1)
#define PAPIEX_ACCUM() PAPIEX_ACCUM_ARG(1)

#endif
