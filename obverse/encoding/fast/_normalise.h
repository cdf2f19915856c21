/* Layer normalisation in place. `width` is a multiple of 16, and `epsilon` points to one number. */
KERNEL int NAMED(normalise)(float *rows, const float *weight, const float *bias, const float *epsilon,
                            int64_t count, int64_t width) {
    for (float *row = rows; row < rows + count * width; row += width) {
        Floats total = ALL(0), squares = total;
        for (int64_t k = 0; k < width; k += LANES) total += LOAD(row + k);
        float mean = SUM(total) / width;
        for (int64_t k = 0; k < width; k += LANES) squares += (LOAD(row + k) - mean) * (LOAD(row + k) - mean);
        float scale = 1 / sqrtf(SUM(squares) / width + *epsilon);
        for (int64_t k = 0; k < width; k += LANES)
            STORE(row + k, (LOAD(row + k) - mean) * scale * LOAD(weight + k) + LOAD(bias + k));
    }
    return 0;
}
