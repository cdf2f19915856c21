/* Self-attention within each of many texts laid end to end, in float32.
 *
 * Each lane of a vector holds one query, and each key has a row of scores. The softmax then runs
 * down the rows, and needs neither a mask nor a sum across lanes, which are slow in short texts. */

enum { SUMS = LANES }; /* the most vectors in a tile: half of the registers */

/* The rows of a tile: enough to hide the latency, and few enough to waste little in short texts. */
INLINE int tile_rows(int across) { return across == 1 ? 8 : SUMS / 2; }

/* A tile that is `across` vectors wide, which must be the constant 1 or 2:
 * sums[r * across + v] is the sum over k of numbers[r * row_gap + k * step] times step k's vector v. */
INLINE void product(const float *numbers, int64_t row_gap, int64_t step, const float *vectors, int across,
                    int64_t steps, Floats sums[SUMS]) {
    for (int at = 0; at < tile_rows(across) * across; at++) sums[at] = ALL(0);
#pragma GCC unroll 4
    for (int64_t k = 0; k < steps; k++, numbers += step, vectors += across * LANES)
        for (int at = 0; at < tile_rows(across) * across; at++)
            sums[at] = OP(fmadd_ps)(ALL(numbers[at / across * row_gap]), LOAD(vectors + at % across * LANES), sums[at]);
}

/* Copy `count` rows of `size` values into columns of `out`, whose rows hold `lanes` values each.
 * The spare columns repeat the last row. */
INLINE void transpose(const float *rows, int64_t stride, int64_t count, int64_t size, float *out, int lanes) {
    for (int first = 0; first < lanes; first += 8) {
        const float *from[8];
        for (int r = 0; r < 8; r++) from[r] = rows + (first + r < count ? first + r : count - 1) * stride;
        for (int64_t k = 0; k < size; k += 4) {
            __m256 x[4];
            for (int r = 0; r < 4; r++) x[r] = _mm256_set_m128(_mm_loadu_ps(from[r + 4] + k), _mm_loadu_ps(from[r] + k));
            __m256 a = _mm256_unpacklo_ps(x[0], x[1]), b = _mm256_unpacklo_ps(x[2], x[3]);
            __m256 c = _mm256_unpackhi_ps(x[0], x[1]), d = _mm256_unpackhi_ps(x[2], x[3]);
            x[0] = _mm256_shuffle_ps(a, b, 0x44), x[1] = _mm256_shuffle_ps(a, b, 0xee);
            x[2] = _mm256_shuffle_ps(c, d, 0x44), x[3] = _mm256_shuffle_ps(c, d, 0xee);
            for (int r = 0; r < 4; r++) _mm256_storeu_ps(out + (k + r) * lanes + first, x[r]);
        }
    }
}

/* Replace a column of scores by their exponentials, and return the inverse of their sum. */
INLINE Floats softmax(float *scores, int64_t stride, int64_t length, float scale) {
    Floats most = LOAD(scores), totals[8] = {0};
    for (int64_t key = 1; key < length; key++) most = OP(max_ps)(most, LOAD(scores + key * stride));
    for (int64_t key = 0; key < length; key++) {
        Floats share = power_of_two((LOAD(scores + key * stride) - most) * scale);
        STORE(scores + key * stride, share);
        totals[key & 7] += share;
    }
    return 1 / SUM_OF_EIGHT(totals);
}

/* One head of one text: its sizes, and room for its keys, its values, and the transposed queries
 * and scores of one block. The values are kept in strips, each `span` numbers wide. */
typedef struct {
    int64_t length, width, size, span;
    float *keys, *values, *columns, *scores;
} Head;

/* For each of `count` queries, the sum of the values times its scores and its share. A strip of
 * the values is `across` vectors wide. */
INLINE void mix_values(Head head, const float *shares, int lanes, int64_t count, int across, float *out) {
    Floats sums[SUMS];
    for (int64_t k = 0; k < head.size; k += across * LANES)
        for (int64_t top = 0; top < count; top += tile_rows(across)) {
            product(head.scores + top, 1, lanes, head.values + k * head.length, across, head.length, sums);
            for (int at = 0; at < tile_rows(across) * across; at++) {
                int64_t query = top + at / across;
                if (query < count) STORE(out + query * head.width + k + at % across * LANES, sums[at] * shares[query]);
            }
        }
}

/* The results of `count` queries, which fit `across` vectors. */
INLINE void attend_queries(Head head, const float *queries, int64_t count, int across, float *out) {
    int lanes = across * LANES, rows = tile_rows(across);
    float shares[COLUMNS], scale = M_LOG2E / sqrt(head.size);
    Floats sums[SUMS];
    transpose(queries, 3 * head.width, count, head.size, head.columns, lanes);
    for (int64_t key = 0; key < head.length; key += rows) {
        product(head.keys + key * head.size, head.size, 1, head.columns, across, head.size, sums);
        for (int at = 0; at < rows * across; at++) STORE(head.scores + key * lanes + at * LANES, sums[at]);
    }
    for (int at = 0; at < lanes; at += LANES) STORE(shares + at, softmax(head.scores + at, lanes, head.length, scale));

    if (head.span == COLUMNS) mix_values(head, shares, lanes, count, 2, out);
    else mix_values(head, shares, lanes, count, 1, out);
}

/* The head's keys and values lie `width` and 2 * `width` past its queries. */
KERNEL static void attend_head(Head head, const float *queries, float *out) {
    int64_t length = head.length, width = head.width, size = head.size, span = head.span;
    for (int64_t token = 0; token < length; token++)
        for (int64_t k = 0; k < size; k += PANEL) {
            const float *query = queries + token * 3 * width + k;
            int64_t within = k & (span - 1); /* a span is a power of two */
            for (int part = 0; part < 3; part++) __builtin_prefetch(query + part * width + size); /* the next head's */
            __builtin_prefetch(out + token * width + k, 1);
            for (int at = 0; at < PANEL; at += LANES) {
                STORE(head.keys + token * size + k + at, LOAD(query + width + at));
                STORE(head.values + (k - within) * length + token * span + within + at, LOAD(query + 2 * width + at));
            }
        }
    for (int64_t top = 0; top < length; top += COLUMNS) {
        int64_t count = length - top < COLUMNS ? length - top : COLUMNS;
        if (count > LANES) attend_queries(head, queries + top * 3 * width, count, 2, out + top * width);
        else attend_queries(head, queries + top * 3 * width, count, 1, out + top * width);
    }
}

/* A token's row of `projected` is its query, key and value, each of `heads` parts whose size is a
 * multiple of PANEL. Returns 1 if memory cannot be allocated. */
KERNEL int NAMED(attend)(const float *projected, const int64_t *lengths, float *out, int64_t texts, int64_t width,
                         int64_t heads) {
    int64_t size = width / heads, room = SUMS;
    for (int64_t text = 0; text < texts; text++) room = lengths[text] + SUMS > room ? lengths[text] + SUMS : room;
    float *keys = aligned_alloc(64, (2 * room * size + (size + room) * COLUMNS) * sizeof *keys);
    if (!keys) return 1;
    memset(keys, 0, room * size * sizeof *keys); /* a product may read past the last key */
    float *values = keys + room * size, *columns = values + room * size, *scores = columns + size * COLUMNS;
    for (int64_t text = 0; text < texts; text++) {
        Head head = {lengths[text], width, size, size % COLUMNS ? PANEL : COLUMNS, keys, values, columns, scores};
        for (int64_t first = 0; first < width; first += size) attend_head(head, projected + first, out + first);
        projected += lengths[text] * 3 * width, out += lengths[text] * width;
    }
    free(keys);
    return 0;
}
