/* The kernels in 256-bit vectors. A tile's twelve sums and four operands fill the register file. */
#define FEATURES "avx2,fma"
#define NAMED(name) name##_avx2
#define OP(name) _mm256_##name
#define INTEGERS "_integers_avx2.h"
#define LANES 8
#define ROWS 6
#define EACH_ROW(step) step(0) step(1) step(2) step(3) step(4) step(5)

#include "_vectors.h"
#include "_attention.h"
#include "_linear.h"
#include "_logistic.h"
#include "_normalise.h"
#include "_processor.h"
