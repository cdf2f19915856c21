/* A linear layer in 16-bit integers, for x86 processors that have AVX2 but no bfloat16.
 *
 * AVX2 multiplies twice as many int16 as float32 values in one instruction. Each row of the input
 * and of the weights is scaled to a Euclidean length of 32,767. By Cauchy-Schwarz no dot product
 * can then overflow 32 bits, and a row with outliers loses no more precision than any other.
 * int16.py packs the weights and calls this through ctypes. */
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define AVX2 __attribute__((target("avx2,fma")))

enum { ROWS = 6, COLUMNS = 16, LENGTH = 32767, BLOCK_BYTES = 768 * 1024 };

/* Write one row as every ROWS-th pair of `tile`, and return the scale that restores it. */
AVX2 static float quantise(const float *row, int64_t depth, int32_t *tile) {
    __m256 squares = _mm256_setzero_ps();
    for (int64_t k = 0; k < depth; k += 8) {
        __m256 values = _mm256_loadu_ps(row + k);
        squares = _mm256_fmadd_ps(values, values, squares);
    }
    float total = 1e-30f;
    for (int lane = 0; lane < 8; lane++) total += squares[lane];
    float scale = sqrtf(total) / LENGTH;

    __m256 inverse = _mm256_set1_ps(1 / scale);
    for (int64_t k = 0; k < depth; k += 8, tile += 4 * ROWS) {
        __m256i wide = _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_loadu_ps(row + k), inverse));
        __m128i pairs = _mm_packs_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
        tile[0] = _mm_extract_epi32(pairs, 0);
        tile[ROWS] = _mm_extract_epi32(pairs, 1);
        tile[2 * ROWS] = _mm_extract_epi32(pairs, 2);
        tile[3 * ROWS] = _mm_extract_epi32(pairs, 3);
    }
    return scale;
}

/* The twelve sums and four operands fill the register file; compilers spill unless told the order. */
#define ACCUMULATE(r)                                                          \
    __asm__("vpbroadcastd %[pair], %[a]\n\t"                                   \
            "vpmaddwd %[low], %[a], %[b]\n\t"                                  \
            "vpmaddwd %[high], %[a], %[a]\n\t"                                 \
            "vpaddd %[b], %[left], %[left]\n\t"                                \
            "vpaddd %[a], %[right], %[right]"                                  \
            : [left] "+x"(left##r), [right] "+x"(right##r), [a] "=&x"(a), [b] "=&x"(b) \
            : [pair] "m"(tile[r]), [low] "x"(low), [high] "x"(high));
#define DECLARE(r) __m256i left##r = _mm256_setzero_si256(), right##r = left##r;
#define STORE(r) sums[r][0] = left##r, sums[r][1] = right##r;
#define EACH_ROW(step) step(0) step(1) step(2) step(3) step(4) step(5)

/* The dot products of a tile of ROWS inputs with a panel of COLUMNS weight rows. */
AVX2 __attribute__((noinline)) static void multiply(const int32_t *tile, const __m256i *panel,
                                                    int64_t pairs, __m256i sums[ROWS][2]) {
    EACH_ROW(DECLARE)
#pragma GCC unroll 2
    for (; pairs > 0; pairs--, tile += ROWS, panel += 2) {
        __m256i low = _mm256_loadu_si256(panel), high = _mm256_loadu_si256(panel + 1), a, b;
        __builtin_prefetch(panel + 32);
        EACH_ROW(ACCUMULATE)
    }
    EACH_ROW(STORE)
}

/* out = inputs @ weights.T + bias. `depth` and `width` are multiples of 16. Returns 1 without memory. */
AVX2 int linear(const float *inputs, const __m256i *panels, const float *weight_scales, const float *bias,
                float *out, int64_t count, int64_t depth, int64_t width) {
    int64_t pairs = depth / 2, block = (BLOCK_BYTES / (2 * depth * ROWS) + 1) * ROWS;
    if (block > count) block = (count / ROWS + 1) * ROWS;
    int32_t *tiles = calloc(block * (pairs + 1), sizeof *tiles);
    if (!tiles) return 1;
    float *scales = (float *)(tiles + block * pairs);

    for (int64_t first = 0; first < count; first += block) {
        int64_t rows = count - first < block ? count - first : block;
        for (int64_t r = 0; r < rows; r++)
            scales[r] = quantise(inputs + (first + r) * depth, depth, tiles + (r - r % ROWS) * pairs + r % ROWS);

        for (int64_t column = 0; column < width; column += COLUMNS)
            for (int64_t top = 0; top < rows; top += ROWS) {
                __m256i sums[ROWS][2];
                multiply(tiles + top * pairs, panels + column / COLUMNS * pairs * 2, pairs, sums);
                for (int64_t r = top; r < top + ROWS && r < rows; r++)
                    for (int half = 0; half < 2; half++) {
                        int64_t at = column + 8 * half;
                        __m256 scale = _mm256_mul_ps(_mm256_loadu_ps(weight_scales + at), _mm256_set1_ps(scales[r]));
                        __m256 sum = _mm256_cvtepi32_ps(sums[r - top][half]);
                        _mm256_storeu_ps(out + (first + r) * width + at,
                                         _mm256_fmadd_ps(sum, scale, _mm256_loadu_ps(bias + at)));
                    }
            }
    }
    free(tiles);
    return 0;
}
