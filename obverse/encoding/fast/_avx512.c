/* The kernels in 512-bit vectors, with VNNI. */
#define FEATURES "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni"
#define NAMED(name) name##_avx512
#define OP(name) _mm512_##name
#define INTEGERS "_integers_vnni.h"
#define LANES 16
#define ROWS 8
#define EACH_ROW(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7)

#include "_vectors.h"
#include "_attention.h"
#include "_linear.h"
#include "_logistic.h"
#include "_normalise.h"
