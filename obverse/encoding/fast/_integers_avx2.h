/* Integer rows and their products in AVX2.
 *
 * In int8, sums take only 16 bits, which saves widening them at every step. The even and the odd
 * pairs of a group are summed separately, and each half is scaled to a norm of at most 221. */

enum { INT8_LENGTH = 221 };

INLINE __m256i rounded(const float *values, float inverse) {
    return _mm256_cvtps_epi32(_mm256_loadu_ps(values) * inverse);
}

KERNEL static void quantise_int16(const float *row, int64_t depth, float *out) {
    __m256 squares = _mm256_set1_ps(1e-30f), more = squares;
    for (int64_t k = 0; k < depth; k += 16) {
        __m256 low = _mm256_loadu_ps(row + k), high = _mm256_loadu_ps(row + k + 8);
        squares += low * low, more += high * high;
    }
    float scale = out[depth / 2] = sqrtf(sum_of(squares + more)) / INT16_LENGTH;
    for (int64_t k = 0; k < depth; k += 16) {
        __m256i packed = _mm256_packs_epi32(rounded(row + k, 1 / scale), rounded(row + k + 8, 1 / scale));
        _mm256_storeu_si256((__m256i *)(out + k / 2), _mm256_permute4x64_epi64(packed, 0xd8));
    }
}

/* The instruction takes one side unsigned, so 128 is added here and taken off the sums. */
KERNEL static void quantise_int8(const float *row, int64_t depth, float *out) {
    float *scales = out + depth / 4;
    for (int64_t group = 0; group < depth / GROUP; group++, row += GROUP, out += GROUP_STEPS) {
        __m256 squares = _mm256_set1_ps(1e-30f), most = squares;
        for (int k = 0; k < GROUP; k += 8) {
            __m256 values = _mm256_loadu_ps(row + k);
            squares += values * values, most = _mm256_max_ps(most, _mm256_max_ps(values, -values));
        }
        squares += _mm256_permute2f128_ps(squares, squares, 1);
        squares += _mm256_permute_ps(squares, 0xb1);
        __m256 bounds = _mm256_max_ps(_mm256_sqrt_ps(squares) * (1.f / INT8_LENGTH), most * (1.f / 127));
        float inverse = 1 / (scales[group] = greatest_of(bounds));
        for (int k = 0; k < GROUP; k += 32) {
            __m256i packed = _mm256_packs_epi16(
                _mm256_packs_epi32(rounded(row + k, inverse), rounded(row + k + 8, inverse)),
                _mm256_packs_epi32(rounded(row + k + 16, inverse), rounded(row + k + 24, inverse)));
            packed = _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
            _mm256_storeu_si256((__m256i *)(out + k / 4), packed ^ _mm256_set1_epi8(-128));
        }
    }
}

/* In assembly, because compilers reorder the intrinsics and spill the sums to memory. */
#define ACCUMULATE(r, multiply, add)                                               \
    __asm__("vbroadcastss %[input], %[a]\n\t"                                      \
            multiply " %[low], %[a], %[b]\n\t"                                     \
            multiply " %[high], %[a], %[a]\n\t"                                    \
            add " %[b], %[left], %[left]\n\t"                                      \
            add " %[a], %[right], %[right]"                                        \
            : [left] "+v"(left##r), [right] "+v"(right##r), [a] "=&v"(a), [b] "=&v"(b) \
            : [input] "m"(row##r[k]), [low] "v"(low), [high] "v"(high));
#define START(r) Integers left##r = low, right##r = high;
#define NEXT_WEIGHTS                                                                   \
    low = (Integers)LOAD(panel), high = (Integers)LOAD(panel + apart), panel += PANEL; \
    __builtin_prefetch(panel + 16 * PANEL)

PRODUCT multiply_int16(Rows rows, const float *panel, int64_t apart, int64_t steps, Tile sums) {
#define STEP(r) ACCUMULATE(r, "vpmaddwd", "vpaddd")
#define FINISH(r) sums[r][0] = OP(cvtepi32_ps)(left##r) * row##r[steps], \
                  sums[r][1] = OP(cvtepi32_ps)(right##r) * row##r[steps];
    Integers low = {0}, high = low, a, b;
    EACH_ROW(POINT) EACH_ROW(START)
    for (int64_t k = 0; k < steps; k++) {
        NEXT_WEIGHTS;
        EACH_ROW(STEP)
    }
    EACH_ROW(FINISH)
#undef STEP
#undef FINISH
}

/* Each span is stored as its weights, and then a step of scales (float32). */
PRODUCT multiply_fine(Rows rows, const float *panel, int64_t apart, int64_t steps, Tile sums) {
#define FIRST_STEP(r) a = (Integers)ALL(row##r[k]); \
    Integers left##r = OP(madd_epi16)(a, low), right##r = OP(madd_epi16)(a, high);
#define STEP(r) ACCUMULATE(r, "vpmaddwd", "vpaddd")
#define FINISH(r) sums[r][0] += OP(cvtepi32_ps)(left##r) * (Floats)low * row##r[k], \
                  sums[r][1] += OP(cvtepi32_ps)(right##r) * (Floats)high * row##r[k];
    EACH_ROW(POINT)
    for (int r = 0; r < ROWS; r++) sums[r][0] = sums[r][1] = ALL(0);
    for (int64_t k = 0; k < steps; k++) {
        Integers low, high, a, b;
        NEXT_WEIGHTS;
        EACH_ROW(FIRST_STEP)
        for (int64_t end = k++ + SPAN_STEPS; k < end; k++) {
            NEXT_WEIGHTS;
            EACH_ROW(STEP)
        }
        NEXT_WEIGHTS;
        EACH_ROW(FINISH)
    }
#undef FIRST_STEP
#undef STEP
#undef FINISH
}

/* Each group is stored as the initial values of its sums (int16), its weights, and its scales
 * (int16). The sums may wrap around on the way, but they end within range. */
PRODUCT multiply_int8(Rows rows, const float *panel, int64_t apart, int64_t steps, Tile sums) {
#define STEP(r) ACCUMULATE(r, "vpmaddubsw", "vpaddw")
#define FINISH(r) sums[r][0] += OP(cvtepi32_ps)(OP(madd_epi16)(left##r, low)) * row##r[steps + group], \
                  sums[r][1] += OP(cvtepi32_ps)(OP(madd_epi16)(right##r, high)) * row##r[steps + group];
    EACH_ROW(POINT)
    for (int r = 0; r < ROWS; r++) sums[r][0] = sums[r][1] = ALL(0);
    for (int64_t group = 0; group < steps / GROUP_STEPS; group++) {
        Integers low, high, a, b;
        NEXT_WEIGHTS;
        EACH_ROW(START)
        for (int64_t k = group * GROUP_STEPS; k < (group + 1) * GROUP_STEPS; k++) {
            NEXT_WEIGHTS;
            EACH_ROW(STEP)
        }
        NEXT_WEIGHTS;
        EACH_ROW(FINISH)
    }
}
