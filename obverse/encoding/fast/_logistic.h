/* The solver's passes over the logits, each in one sweep. `LogisticLoss` in offsets/loss.py
 * computes the same in torch. There are `problems` rows of `slots` values, and each `fits`
 * consecutive rows share one row of targets. */

/* Load a vector, padded with zeros if fewer than LANES values are `left` in the row. */
INLINE Floats some(const float *values, int64_t left) {
    if (left >= LANES) return LOAD(values);
    float part[LANES] = {0};
    memcpy(part, values, left * sizeof *values);
    return LOAD(part);
}

INLINE void store_some(float *out, int64_t left, Floats values) {
    float part[LANES];
    STORE(left >= LANES ? out : part, values);
    if (left < LANES) memcpy(out, part, left * sizeof *out);
}

KERNEL int NAMED(move)(const float *lengths, const float *moves, const float *targets, const float *weights,
                       float *logits, float *residuals, float *curvature, float *totals, int64_t problems,
                       int64_t fits, int64_t slots) {
    for (int64_t problem = 0; problem < problems; problem++) {
        const float *wanted = targets + problem / fits * slots;
        Floats total = ALL(0);
        for (int64_t at = problem * slots, left = slots; left > 0; at += LANES, wanted += LANES, left -= LANES) {
            Floats logit = some(logits + at, left) + lengths[problem] * some(moves + at, left);
            Floats sign = OP(and_ps)(logit, ALL(-0.f)), weight = some(weights + at, left);
            Floats odds = power_of_two(OP(xor_ps)(logit, sign) * (float)-M_LOG2E), likelier = 1 / (1 + odds);
            Floats bend = weight * odds * likelier * likelier;
            /* The probability is split into the nearer of 0 and 1 and a small remainder, so that
             * subtracting the target loses no precision. */
            Floats miss = 0.5f + OP(xor_ps)(ALL(0.5f), sign) - some(wanted, left);
            store_some(logits + at, left, logit);
            store_some(residuals + at, left, weight * (miss - OP(xor_ps)(odds * likelier, sign)));
            store_some(curvature + at, left, bend);
            total += bend;
        }
        totals[problem] = SUM(total);
    }
    return 0;
}

KERNEL int NAMED(along)(const float *moves, const float *residuals, const float *curvature, float *out,
                        int64_t problems, int64_t slots) {
    for (int64_t problem = 0; problem < problems; problem++) {
        Floats rise = ALL(0), bend = rise, most = rise;
        for (int64_t at = problem * slots, left = slots; left > 0; at += LANES, left -= LANES) {
            Floats move = some(moves + at, left), square = move * move;
            rise += move * some(residuals + at, left), bend += square * some(curvature + at, left);
            most = OP(max_ps)(most, square);
        }
        *out++ = SUM(rise), *out++ = SUM(bend), *out++ = sqrtf(GREATEST(most));
    }
    return 0;
}
