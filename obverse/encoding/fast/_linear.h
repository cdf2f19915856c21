/* A linear layer in float32, int16 or int8, with its GELU or residual.
 *
 * A vector holds twice as many int16 as float32, and twice again in int8.
 *  - In int16, each whole row is scaled to a norm of 32,767, so by Cauchy-Schwarz no sum overflows.
 *  - In fine int16, each span of 16 values is scaled and summed by itself, which errs about a tenth
 *    as much. A classifier's probabilities need that.
 *  - In int8, a row is cut into groups of 128 values with a scale each, so an outlier coarsens one
 *    group alone.
 * A quantised row or span is its integers, and then its scales. packing.py packs the weights to match. */

enum { INT16_LENGTH = 32767, GROUP = 128, GROUP_STEPS = GROUP / 4, BLOCK_BYTES = 192 * 1024 };
enum { SPAN = 16, SPAN_STEPS = SPAN / 2 };
enum Format { INT8 = 8, INT16 = 16, FINE_INT16 = 17, FLOAT32 = 32 };

#define PRODUCT KERNEL __attribute__((noinline)) static void
#include INTEGERS

KERNEL static void quantise_fine(const float *row, int64_t depth, float *out) {
    for (int64_t k = 0; k < depth; k += SPAN, out += SPAN_STEPS + 1) quantise_int16(row + k, SPAN, out);
}

/* x times the normal CDF at x. The tail is formula 26.2.17 of Abramowitz and Stegun. */
INLINE Floats gelu(Floats x) {
    Floats size = OP(andnot_ps)(ALL(-0.f), x), t = 1 / (1 + 0.2316419f * size);
    Floats tail = t * (0.319381530f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    Floats density = 0.39894228f * power_of_two(x * x * (float)(-M_LOG2E / 2));
    return OP(max_ps)(x, ALL(0)) - size * density * tail;
}

/* out = inputs @ weights.T * scales + bias, then through GELU or plus `residual` if asked.
 * `width` is a multiple of 16. So is `depth` in both kinds of int16, and of 128 in int8.
 * Returns 1 if memory cannot be allocated. */
KERNEL int NAMED(linear)(const float *inputs, const float *panels, const float *scales, const float *bias,
                         const float *residual, float *out, int64_t count, int64_t depth, int64_t width,
                         int64_t format, int64_t with_gelu) {
    int64_t groups = format == INT8 ? depth / GROUP : 0, spans = format == FINE_INT16 ? depth / SPAN : 0;
    int64_t steps = format == FLOAT32 ? depth : format == INT8 ? depth / 4 : depth / 2 + spans;
    int64_t stride = (steps + groups) / 16 * 16 + 16, block = (BLOCK_BYTES / (4 * stride * ROWS) + 4) * ROWS;
    float *packed = aligned_alloc(64, block * stride * sizeof *packed);
    if (!packed) return 1;

    for (int64_t first = 0; first < count; first += block) {
        int64_t height = count - first < block ? count - first : block;
        for (int64_t r = 0; r < height; r++) {
            const float *row = inputs + (first + r) * depth;
            if (format == FLOAT32) memcpy(packed + r * stride, row, depth * sizeof *row);
            else (groups ? quantise_int8 : spans ? quantise_fine : quantise_int16)(row, depth, packed + r * stride);
        }
        for (int64_t column = 0; column < width; column += COLUMNS)
            for (int64_t top = 0; top < height; top += ROWS) {
                Rows rows;
                Tile sums;
                const float *panel = panels + column * (steps + 2 * groups);
                int64_t apart = second(steps + 2 * groups, width - column);
                point(rows, packed, stride, top, height);
                /* Prefetch the tile's outputs and residuals while its product is computed. */
                for (int r = 0; r < ROWS; r++)
                    for (int at = 0; at < COLUMNS; at += PANEL) {
                        int64_t place = (first + top + r) * width + column + at;
                        __builtin_prefetch(out + place, 1);
                        if (residual) __builtin_prefetch(residual + place);
                    }
                if (format == FLOAT32) multiply_float32(rows, panel, apart, steps, sums);
                else (groups ? multiply_int8 : spans ? multiply_fine : multiply_int16)(rows, panel, apart, steps, sums);
                for (int r = 0; r < ROWS && top + r < height; r++)
                    for (int half = 0; half < 2 && column + LANES * half < width; half++) {
                        int64_t at = column + LANES * half, place = (first + top + r) * width + at;
                        Floats value = sums[r][half] * LOAD(scales + at) + LOAD(bias + at);
                        if (with_gelu) value = gelu(value);
                        if (residual) value += LOAD(residual + place);
                        STORE(out + place, value);
                    }
            }
    }
    free(packed);
    return 0;
}
