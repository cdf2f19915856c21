/* What the kernels share: the register tile, its float32 product, and the exponential. */
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((target(FEATURES)))
#define INLINE KERNEL __attribute__((always_inline)) static inline
#define ALL OP(set1_ps)
#define LOAD OP(loadu_ps)
#define STORE OP(storeu_ps)

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef long long Integers __attribute__((vector_size(4 * LANES)));

/* A panel is the weights of 16 output columns, packed in steps along the inputs. A step has 32 bits
 * for each column: one float32, two int16 or four int8. A tile is the block of results that is kept
 * in registers: ROWS rows by two vectors, which span one panel in AVX2 and two in AVX-512. */
enum { PANEL = 16, COLUMNS = 2 * LANES };
typedef const float *Rows[ROWS];
typedef Floats Tile[ROWS][2];

#define POINT(r) const float *row##r = rows[r];

/* Point at the rows of the tile that starts at `top`. A short tile repeats its last row. */
INLINE void point(Rows rows, const float *matrix, int64_t stride, int64_t top, int64_t count) {
    for (int r = 0; r < ROWS; r++) rows[r] = matrix + (top + r < count ? top + r : count - 1) * stride;
}

/* The distance from a tile's first vector of weights to its second. It is 0 if no panel follows. */
INLINE int64_t second(int64_t steps, int64_t columns_left) {
    return LANES < PANEL ? LANES : columns_left > PANEL ? PANEL * steps : 0;
}

INLINE void multiply_float32(Rows rows, const float *panel, int64_t apart, int64_t steps, Tile sums) {
#define START(r) Floats left##r = ALL(0), right##r = left##r;
#define STEP(r) a = ALL(row##r[k]), \
    left##r = OP(fmadd_ps)(a, low, left##r), right##r = OP(fmadd_ps)(a, high, right##r);
#define FINISH(r) sums[r][0] = left##r, sums[r][1] = right##r;
    EACH_ROW(POINT) EACH_ROW(START)
#pragma GCC unroll 4
    for (int64_t k = 0; k < steps; k++, panel += PANEL) {
        Floats low = LOAD(panel), high = LOAD(panel + apart), a;
        __builtin_prefetch(panel + 16 * PANEL);
        if (LANES == PANEL) __builtin_prefetch(panel + apart + 16 * PANEL);
        EACH_ROW(STEP)
    }
    EACH_ROW(FINISH)
#undef START
#undef STEP
#undef FINISH
}

/* 2^x for x <= 0, to float32's precision. It stops short of the slow subnormal numbers. */
INLINE Floats power_of_two(Floats x) {
    x = OP(max_ps)(x, ALL(-80));
    Floats shifted = x + ALL(0x1.8p23f), part = x - (shifted - ALL(0x1.8p23f));
    Floats power = ALL(1.5403530e-4f); /* (ln 2)^n / n! */
    power = OP(fmadd_ps)(power, part, ALL(1.3333558e-3f));
    power = OP(fmadd_ps)(power, part, ALL(9.6181291e-3f));
    power = OP(fmadd_ps)(power, part, ALL(5.5504109e-2f));
    power = OP(fmadd_ps)(power, part, ALL(2.4022651e-1f));
    power = OP(fmadd_ps)(power, part, ALL(6.9314718e-1f));
    power = OP(fmadd_ps)(power, part, ALL(1));
    return (Floats)OP(add_epi32)((Integers)power, OP(slli_epi32)((Integers)shifted, 23));
}

#define SUM_OF_EIGHT(x) (((x[0] + x[4]) + (x[1] + x[5])) + ((x[2] + x[6]) + (x[3] + x[7])))

INLINE float sum_of(__m256 x) { return SUM_OF_EIGHT(x); }

INLINE float greatest_of(__m256 x) {
    x = _mm256_max_ps(x, _mm256_permute2f128_ps(x, x, 1));
    x = _mm256_max_ps(x, _mm256_permute_ps(x, 0x4e));
    return _mm256_max_ps(x, _mm256_permute_ps(x, 0xb1))[0];
}

#if LANES == 8
#define SUM sum_of
#define GREATEST greatest_of
#else
#define SUM _mm512_reduce_add_ps
#define GREATEST _mm512_reduce_max_ps
#endif
