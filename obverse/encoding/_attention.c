/* Self-attention within each of many texts laid end to end, in float32. The scores of a few
 * queries go from product to softmax to product without leaving the first-level cache. */
#include "_vectors.h"

/* Replace scores by their exponentials, and return the inverse of the sum. */
INLINE float softmax(float *scores, int64_t padded, float scale) {
    __m256 most = ALL(-INFINITY), total = _mm256_setzero_ps();
    for (int64_t at = 0; at < padded; at += COLUMNS)
        most = _mm256_max_ps(most, _mm256_max_ps(_mm256_loadu_ps(scores + at), _mm256_loadu_ps(scores + at + 8)));
    most = ALL(greatest_of(most));
    for (int64_t at = 0; at < padded; at += 8) {
        __m256 share = power_of_two((_mm256_loadu_ps(scores + at) - most) * scale);
        _mm256_storeu_ps(scores + at, share);
        total += share;
    }
    return 1 / sum_of(total);
}

/* One head of one text. Its keys and values lie `width` and 2 * `width` past its queries. */
AVX2 static void attend_head(const float *queries, float *out, int64_t length, int64_t width, int64_t size,
                             float *scratch) {
    int64_t padded = (length + COLUMNS - 1) / COLUMNS * COLUMNS;
    float *keys = scratch, *values = keys + padded * size, *scores = values + padded * size;
    memset(keys + (padded - COLUMNS) * size, 0, COLUMNS * size * sizeof *keys);
    for (int64_t token = 0; token < length; token++) {
        const float *key = queries + token * 3 * width + width, *value = key + width;
        float *column = keys + token / COLUMNS * COLUMNS * size + token % COLUMNS;
        for (int64_t k = 0; k < size; k++) column[k * COLUMNS] = key[k];
        for (int64_t k = 0; k < size; k += COLUMNS)
            memcpy(values + k * padded + token * COLUMNS, value + k, COLUMNS * sizeof *value);
    }

    float scale = M_LOG2E / sqrt(size), shares[ROWS];
    for (int64_t top = 0; top < length; top += ROWS) {
        Rows rows;
        Tile sums;
        point(rows, queries, 3 * width, top, length);
        for (int64_t first = 0; first < padded; first += COLUMNS) {
            multiply_float32(rows, keys + first * size, size, sums);
            for (int r = 0; r < ROWS; r++)
                for (int half = 0; half < 2; half++) _mm256_storeu_ps(scores + r * padded + first + 8 * half, sums[r][half]);
        }
        for (int r = 0; r < ROWS; r++) {
            for (int64_t at = length; at < padded; at++) scores[r * padded + at] = -INFINITY;
            shares[r] = softmax(scores + r * padded, padded, scale);
        }
        point(rows, scores, padded, 0, ROWS);
        for (int64_t k = 0; k < size; k += COLUMNS) {
            multiply_float32(rows, values + k * padded, length, sums);
            for (int r = 0; r < ROWS && top + r < length; r++)
                for (int half = 0; half < 2; half++)
                    _mm256_storeu_ps(out + (top + r) * width + k + 8 * half, sums[r][half] * shares[r]);
        }
    }
}

/* A token's row of `projected` is its query, key and value, each of `heads` parts whose size is a
 * multiple of COLUMNS. Returns 1 without memory. */
AVX2 int attend(const float *projected, const int64_t *lengths, float *out, int64_t texts, int64_t width,
                int64_t heads) {
    int64_t size = width / heads, longest = 0;
    for (int64_t text = 0; text < texts; text++) longest = lengths[text] > longest ? lengths[text] : longest;
    float *scratch = aligned_alloc(64, (longest / COLUMNS + 1) * COLUMNS * (2 * size + ROWS) * sizeof *scratch);
    if (!scratch) return 1;
    for (int64_t text = 0; text < texts; text++) {
        for (int64_t first = 0; first < width && lengths[text]; first += size)
            attend_head(projected + first, out + first, lengths[text], width, size, scratch);
        projected += lengths[text] * 3 * width, out += lengths[text] * width;
    }
    free(scratch);
    return 0;
}
