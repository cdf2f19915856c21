/* Self-attention within each of many texts laid end to end, in float32. The scores of a few
 * queries go from product to softmax to product without leaving the first-level cache. */

enum { TOKENS_AHEAD = 8 }; /* how far ahead to prefetch while packing keys and values */

/* Replace scores by their exponentials, and return the inverse of the sum. */
INLINE float softmax(float *scores, int64_t padded, float scale) {
    Floats most = ALL(-INFINITY), total = ALL(0);
    for (int64_t at = 0; at < padded; at += COLUMNS)
        most = OP(max_ps)(most, OP(max_ps)(LOAD(scores + at), LOAD(scores + at + LANES)));
    most = ALL(GREATEST(most));
    for (int64_t at = 0; at < padded; at += LANES) {
        Floats share = power_of_two((LOAD(scores + at) - most) * scale);
        STORE(scores + at, share);
        total += share;
    }
    return 1 / SUM(total);
}

/* One head of one text. Its keys and values lie `width` and 2 * `width` past its queries. */
KERNEL static void attend_head(const float *queries, float *out, int64_t length, int64_t width, int64_t size,
                               float *scratch) {
    int64_t padded = (length + COLUMNS - 1) / COLUMNS * COLUMNS;
    float *keys = scratch, *values = keys + padded * size, *scores = values + padded * size;
    memset(keys + (padded - COLUMNS) * size, 0, COLUMNS * size * sizeof *keys);
    for (int64_t token = 0; token < length; token++) {
        const float *key = queries + token * 3 * width + width, *value = key + width;
        const float *later = queries + (token + TOKENS_AHEAD) * 3 * width;
        for (int64_t k = 0; k < size; k += PANEL)
            for (int part = 0; part < 3; part++) __builtin_prefetch(later + part * width + k);
        float *column = keys + token / PANEL * PANEL * size + token % PANEL;
        for (int64_t k = 0; k < size; k++) column[k * PANEL] = key[k];
        for (int64_t k = 0; k < size; k += PANEL)
            memcpy(values + k * padded + token * PANEL, value + k, PANEL * sizeof *value);
    }

    float scale = M_LOG2E / sqrt(size), shares[ROWS];
    for (int64_t top = 0; top < length; top += ROWS) {
        Rows rows;
        Tile sums;
        point(rows, queries, 3 * width, top, length);
        for (int64_t first = 0; first < padded; first += COLUMNS) {
            multiply_float32(rows, keys + first * size, second(size, COLUMNS), size, sums);
            for (int r = 0; r < ROWS; r++)
                for (int half = 0; half < 2; half++) STORE(scores + r * padded + first + LANES * half, sums[r][half]);
        }
        for (int r = 0; r < ROWS; r++) {
            for (int64_t at = length; at < padded; at++) scores[r * padded + at] = -INFINITY;
            shares[r] = softmax(scores + r * padded, padded, scale);
        }
        point(rows, scores, padded, 0, ROWS);
        for (int64_t k = 0; k < size; k += COLUMNS) {
            multiply_float32(rows, values + k * padded, second(padded, size - k), length, sums);
            for (int r = 0; r < ROWS && top + r < length; r++)
                for (int half = 0; half < 2 && k + LANES * half < size; half++)
                    STORE(out + (top + r) * width + k + LANES * half, sums[r][half] * shares[r]);
        }
    }
}

/* A token's row of `projected` is its query, key and value, each of `heads` parts whose size is a
 * multiple of PANEL. Returns 1 if memory cannot be allocated. */
KERNEL int NAMED(attend)(const float *projected, const int64_t *lengths, float *out, int64_t texts, int64_t width,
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
