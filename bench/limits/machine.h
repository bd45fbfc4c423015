/* What this machine can do at best, on so many threads. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

/* Float32 multiply-adds a second, in a loop that touches no memory. */
double peak_multiply_adds(int threads);

/* Bytes a second, reading an array far larger than the caches. */
double peak_reading(int threads);

#endif
