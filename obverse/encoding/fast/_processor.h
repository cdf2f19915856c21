/* Which kernels this processor can run. These functions use no special instruction themselves. */
#include <cpuid.h>

/* Raised with each change to what the kernels take, so that kernels.py refuses an older build. */
int interface_version(void) { return 3; }

#define HAS(feature) (__builtin_cpu_init(), __builtin_cpu_supports(feature))

int has_avx2(void) { return HAS("avx2") && HAS("fma"); }

int has_avx512(void) {
    return HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512vnni");
}

/* Intel's AMX, by its bit in the seventh leaf of CPUID. */
int has_amx(void) {
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && d >> 24 & 1;
}
