/* What the kernels share: the register tile, its float32 product, and the exponential. */
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define INLINE AVX2 __attribute__((always_inline)) static inline
#define ALL _mm256_set1_ps

/* A tile is ROWS inputs by a panel of COLUMNS outputs. Its twelve sums and four operands fill the
 * register file. A panel holds, for each step along the inputs, 32 bits for each column. */
enum { ROWS = 6, COLUMNS = 16 };
typedef const float *Rows[ROWS];
typedef __m256 Tile[ROWS][2];

#define EACH_ROW(step) step(0) step(1) step(2) step(3) step(4) step(5)
#define POINT(r) const float *row##r = rows[r];

/* The rows of the tile that starts at `top`. Past the last row, that one is repeated. */
INLINE void point(Rows rows, const float *matrix, int64_t stride, int64_t top, int64_t count) {
    for (int r = 0; r < ROWS; r++) rows[r] = matrix + (top + r < count ? top + r : count - 1) * stride;
}

INLINE void multiply_float32(Rows rows, const float *panel, int64_t steps, Tile sums) {
#define START(r) __m256 left##r = _mm256_setzero_ps(), right##r = left##r;
#define STEP(r) a = _mm256_broadcast_ss(row##r + k), \
    left##r = _mm256_fmadd_ps(a, low, left##r), right##r = _mm256_fmadd_ps(a, high, right##r);
#define FINISH(r) sums[r][0] = left##r, sums[r][1] = right##r;
    EACH_ROW(POINT) EACH_ROW(START)
#pragma GCC unroll 4
    for (int64_t k = 0; k < steps; k++, panel += COLUMNS) {
        __m256 low = _mm256_loadu_ps(panel), high = _mm256_loadu_ps(panel + 8), a;
        __builtin_prefetch(panel + 16 * COLUMNS);
        EACH_ROW(STEP)
    }
    EACH_ROW(FINISH)
#undef START
#undef STEP
#undef FINISH
}

/* 2^x for x <= 0, to float32's precision. It stops short of the slow subnormal numbers. */
INLINE __m256 power_of_two(__m256 x) {
    x = _mm256_max_ps(x, ALL(-80));
    __m256 shifted = x + ALL(0x1.8p23f), part = x - (shifted - ALL(0x1.8p23f));
    __m256 power = ALL(1.5403530e-4f); /* (ln 2)^n / n! */
    power = _mm256_fmadd_ps(power, part, ALL(1.3333558e-3f));
    power = _mm256_fmadd_ps(power, part, ALL(9.6181291e-3f));
    power = _mm256_fmadd_ps(power, part, ALL(5.5504109e-2f));
    power = _mm256_fmadd_ps(power, part, ALL(2.4022651e-1f));
    power = _mm256_fmadd_ps(power, part, ALL(6.9314718e-1f));
    power = _mm256_fmadd_ps(power, part, ALL(1));
    return (__m256)_mm256_add_epi32((__m256i)power, _mm256_slli_epi32((__m256i)shifted, 23));
}

INLINE __m256 magnitude(__m256 x) { return _mm256_andnot_ps(ALL(-0.f), x); }

INLINE float sum_of(__m256 x) { return ((x[0] + x[4]) + (x[1] + x[5])) + ((x[2] + x[6]) + (x[3] + x[7])); }

INLINE float greatest_of(__m256 x) {
    x = _mm256_max_ps(x, _mm256_permute2f128_ps(x, x, 1));
    x = _mm256_max_ps(x, _mm256_permute_ps(x, 0x4e));
    return _mm256_max_ps(x, _mm256_permute_ps(x, 0xb1))[0];
}
