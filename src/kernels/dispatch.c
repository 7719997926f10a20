/* Picks the kernel set for the processor, and sets the floating-point mode that it runs in. */
#include "kernels/kernels.h"

#include <bilevel/info.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

extern const kernel_set kernels_plain_f32, kernels_plain_f64;
extern const kernel_set kernels_baseline_f32, kernels_baseline_f64;
extern const kernel_set kernels_avx2_f32, kernels_avx2_f64;
extern const kernel_set kernels_avx512_f32, kernels_avx512_f64;

static const struct {
    const kernel_set *f32, *f64;
} levels[] = {
    [KERNELS_PLAIN] = {&kernels_plain_f32, &kernels_plain_f64},
    [KERNELS_BASELINE] = {&kernels_baseline_f32, &kernels_baseline_f64},
#ifdef __x86_64__
    [KERNELS_AVX2] = {&kernels_avx2_f32, &kernels_avx2_f64},
    [KERNELS_AVX512] = {&kernels_avx512_f32, &kernels_avx512_f64},
#endif
};

static kernel_level best_level(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd"))
        return KERNELS_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return KERNELS_AVX2;
#endif
    return KERNELS_BASELINE;
}

const char *bl_instruction_set(void)
{
    return levels[best_level()].f32->name;
}

bl_status kernels_pick(kernel_level level, bl_dtype real, const kernel_set **set, fault *failure)
{
    if (level > best_level())
        return fail(failure, BL_BAD_OPTION, "kernels: this processor runs none above %s",
                    bl_instruction_set());
    if (level == KERNELS_AUTO)
        level = best_level();
    *set = real == BL_F32 ? levels[level].f32 : levels[level].f64;
    return BL_OK;
}

#ifdef __x86_64__

unsigned kernels_enter(const kernel_set *set)
{
    const unsigned traps_masked_and_subnormals_flushed = 0x9fc0;
    unsigned mode = _mm_getcsr();
    if (set->tuned)
        _mm_setcsr(traps_masked_and_subnormals_flushed);
    return mode;
}

void kernels_leave(unsigned mode)
{
    _mm_setcsr(mode);
}

#else

unsigned kernels_enter(const kernel_set *set)
{
    (void)set;
    return 0;
}

void kernels_leave(unsigned mode)
{
    (void)mode;
}

#endif
