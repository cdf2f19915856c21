/* Integer rows and their products in AVX-512 with VNNI, whose sums all take 32 bits. */

INLINE __m512i rounded(const float *values, float inverse) { return _mm512_cvtps_epi32(LOAD(values) * inverse); }

KERNEL static void quantise_int16(const float *row, int64_t depth, float *out) {
    Floats squares = ALL(1e-30f);
    for (int64_t k = 0; k < depth; k += LANES) squares += LOAD(row + k) * LOAD(row + k);
    float inverse = 1 / (out[depth / 2] = sqrtf(SUM(squares)) / INT16_LENGTH);
    for (int64_t k = 0; k < depth; k += LANES)
        _mm256_storeu_si256((__m256i *)(out + k / 2), _mm512_cvtsepi32_epi16(rounded(row + k, inverse)));
}

/* The instruction takes one side unsigned, so 128 is added here and taken off the sums. */
KERNEL static void quantise_int8(const float *row, int64_t depth, float *out) {
    float *scales = out + depth / 4;
    for (int64_t group = 0; group < depth / GROUP; group++, row += GROUP, out += GROUP_STEPS) {
        Floats most = ALL(1e-15f);
        for (int k = 0; k < GROUP; k += LANES) most = OP(max_ps)(most, OP(abs_ps)(LOAD(row + k)));
        float inverse = 1 / (scales[group] = GREATEST(most) / 127);
        for (int k = 0; k < GROUP; k += LANES)
            _mm_storeu_si128((__m128i *)(out + k / 4),
                             _mm512_cvtsepi32_epi8(rounded(row + k, inverse)) ^ _mm_set1_epi8(-128));
    }
}

/* The loops are in assembly, as compilers copy the sums around each VNNI instruction. Row r's sums
 * are in zmm1r and zmm2r, and `k` counts the steps up to zero. */
#define NEXT_WEIGHTS                                                            \
    "vmovups (%[panel]), %%zmm0\n vmovups (%[panel], %[apart], 4), %%zmm1\n"    \
    "prefetcht0 1024(%[panel])\n prefetcht0 1024(%[panel], %[apart], 4)\n add $64, %[panel]\n"
#define ACCUMULATE(r, product)                               \
    "vbroadcastss (%[row" #r "], %[k], 4), %%zmm2\n"         \
    product " %%zmm0, %%zmm2, %%zmm1" #r "\n" product " %%zmm1, %%zmm2, %%zmm2" #r "\n"
#define START(r) "vmovaps %%zmm0, %%zmm1" #r "\n vmovaps %%zmm1, %%zmm2" #r "\n"
#define TO_FLOATS(r) "vcvtdq2ps %%zmm1" #r ", %%zmm3\n vcvtdq2ps %%zmm2" #r ", %%zmm4\n"
#define SAVE(r) "vmovups %%zmm3, 128 * " #r "(%[sums])\n vmovups %%zmm4, 128 * " #r " + 64(%[sums])\n"
/* Add a row's sums to the tile, times the row's scale at `k` and the weights' scales. */
#define ADD_SCALED(r) TO_FLOATS(r) "vbroadcastss (%[row" #r "], %[k], 4), %%zmm2\n"                \
    "vmulps %%zmm0, %%zmm3, %%zmm3\n vfmadd213ps 128 * " #r "(%[sums]), %%zmm2, %%zmm3\n"          \
    "vmulps %%zmm1, %%zmm4, %%zmm4\n vfmadd213ps 128 * " #r " + 64(%[sums]), %%zmm2, %%zmm4\n" SAVE(r)
#define END_OF(r) [row##r] "r"(rows[r] + steps),
#define USED(r) "xmm1" #r, "xmm2" #r,
#define OPERANDS(...)                                                       \
    : [panel] "+&r"(panel), [k] "+&r"(k)                                    \
    : EACH_ROW(END_OF) __VA_ARGS__ [apart] "r"(apart), [sums] "r"(sums)     \
    : EACH_ROW(USED) "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "memory", "cc"

PRODUCT multiply_int16(Rows rows, const float *panel, int64_t apart, int64_t steps, Tile sums) {
#define STEP(r) ACCUMULATE(r, "vpdpwssd")
#define FINISH(r) TO_FLOATS(r) "vbroadcastss (%[row" #r "]), %%zmm2\n" \
                  "vmulps %%zmm2, %%zmm3, %%zmm3\n vmulps %%zmm2, %%zmm4, %%zmm4\n" SAVE(r)
    int64_t k = -steps;
    __asm__ volatile("vpxor %%xmm0, %%xmm0, %%xmm0\n vpxor %%xmm1, %%xmm1, %%xmm1\n" EACH_ROW(START)
                     ".p2align 5\n 1:" NEXT_WEIGHTS EACH_ROW(STEP) "inc %[k]\n jnz 1b\n"
                     EACH_ROW(FINISH) OPERANDS());
#undef STEP
#undef FINISH
}

/* Each span is stored as its weights, and then a step of scales (float32). */
PRODUCT multiply_fine(Rows rows, const float *panel, int64_t apart, int64_t steps, Tile sums) {
#define FIRST_STEP(r) ACCUMULATE(r, "vpmaddwd")
#define STEP(r) ACCUMULATE(r, "vpdpwssd")
    int64_t k = -steps;
    for (int r = 0; r < ROWS; r++) sums[r][0] = sums[r][1] = ALL(0);
    __asm__ volatile(".p2align 5\n 1:" NEXT_WEIGHTS EACH_ROW(FIRST_STEP) "inc %[k]\n"
                     ".rept %c[span] - 1\n" NEXT_WEIGHTS EACH_ROW(STEP) "inc %[k]\n .endr\n"
                     NEXT_WEIGHTS EACH_ROW(ADD_SCALED) "inc %[k]\n jnz 1b\n"
                     OPERANDS([span] "i"(SPAN_STEPS),));
#undef FIRST_STEP
#undef STEP
}

/* Each group is stored as the initial values of its sums (int32), its weights, and its scales (float32). */
PRODUCT multiply_int8(Rows rows, const float *panel, int64_t apart, int64_t steps, Tile sums) {
#define STEP(r) ACCUMULATE(r, "vpdpbusd")
    for (int r = 0; r < ROWS; r++) sums[r][0] = sums[r][1] = ALL(0);
    for (int64_t group = 0; group < steps / GROUP_STEPS; group++) {
        int64_t k = group * GROUP_STEPS - steps;
        __asm__ volatile(NEXT_WEIGHTS EACH_ROW(START)
                         ".p2align 5\n 1:" NEXT_WEIGHTS EACH_ROW(STEP)
                         "inc %[k]\n test $31, %[k]\n jnz 1b\n"
                         "mov %[group], %[k]\n" NEXT_WEIGHTS EACH_ROW(ADD_SCALED)
                         OPERANDS([group] "rm"(group),));
    }
}
