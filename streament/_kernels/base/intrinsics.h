/* What Cython cannot spell: compiler intrinsics, and two vector loops for each instruction set. */
#ifndef STREAMENT_INTRINSICS_H
#define STREAMENT_INTRINSICS_H

#include <stddef.h>
#include <stdint.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "streament needs a little-endian machine"
#endif
#ifdef _MSC_VER
#include <intrin.h>
#define st_multiply_high __umulh
#define st_likely(condition) (condition)
#ifdef _M_ARM64
#define st_prefetch(address) __prefetch(address)
#else
#define st_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif
static inline int st_lowest_bit(uint64_t bits) { unsigned long at; _BitScanForward64(&at, bits); return at; }
static inline int st_count_bits(uint64_t bits) { int n = 0; for (; bits; bits &= bits - 1) n++; return n; }
#else
#define st_multiply_high(a, b) ((uint64_t)(((unsigned __int128)(a) * (b)) >> 64))
#define st_prefetch(address) __builtin_prefetch(address)
#define st_likely(condition) __builtin_expect(!!(condition), 1)
#define st_lowest_bit __builtin_ctzll
#define st_count_bits __builtin_popcountll
#endif

/* The compiler builds a function so marked for three generations of x86-64, and the loader picks one. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__SANITIZE_ADDRESS__)
#define ST_CLONED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define ST_CLONED
#endif

#ifdef __linux__
#include <sys/mman.h>
#define st_prefer_huge_pages(start, bytes) ((void)madvise(start, bytes, MADV_HUGEPAGE))
#else
#define st_prefer_huge_pages(start, bytes) ((void)0)
#endif

#ifdef STREAMENT_VECTORS /* vectors.pxd states what the two loops promise. */

typedef struct {
    const char *name;
    int (*match)(const uint8_t *data, size_t chunks, const uint8_t *wanted, uint64_t *masks);
    size_t (*positions)(const uint64_t *masks, size_t chunks, uint32_t base, uint32_t *out);
} st_path;

static int st_match_scalar(const uint8_t *data, size_t chunks, const uint8_t *wanted, uint64_t *masks) {
    uint8_t seen = 0;
    for (; chunks--; data += 64)
        for (int k = 0; k < 4; k++) {
            uint64_t mask = 0;
            for (int i = 0; i < 64; i++) mask |= (uint64_t)(data[i] == wanted[k]) << i, seen |= data[i];
            *masks++ = mask;
        }
    return seen >> 7;
}

/* Several at a time, spare ones included: a loop that stops at the last bit mispredicts on every chunk. */
static inline size_t st_positions_by(int step, const uint64_t *masks, size_t chunks, uint32_t base,
                                     uint32_t *out) {
    volatile uint32_t *next = out; /* or compilers gather the stores in a vector, which is slower */
    for (; chunks--; base += 64) {
        uint64_t mask = *masks++;
        volatile uint32_t *end = next + st_count_bits(mask);
        do
            for (int i = 0; i < step; i++, mask &= mask - 1)
                *next++ = base + st_lowest_bit(mask | 1ULL << 63);
        while (mask);
        next = end;
    }
    return next - out;
}

static inline size_t st_positions_scalar(const uint64_t *masks, size_t chunks, uint32_t base, uint32_t *out) {
    size_t bits = 0;
    for (size_t chunk = 0; chunk < chunks; chunk++) bits += st_count_bits(masks[chunk]);
    if (4 * bits <= 3 * chunks) return st_positions_by(1, masks, chunks, base, out);
    if (bits <= 3 * chunks) return st_positions_by(4, masks, chunks, base, out);
    return st_positions_by(8, masks, chunks, base, out);
}

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>

static int st_match_sse2(const uint8_t *data, size_t chunks, const uint8_t *wanted, uint64_t *masks) {
    __m128i seen = _mm_setzero_si128(), targets[4];
    for (int k = 0; k < 4; k++) targets[k] = _mm_set1_epi8(wanted[k]);
    for (; chunks--; data += 64)
        for (int k = 0; k < 4; k++) {
            uint64_t mask = 0;
            for (int i = 0; i < 64; i += 16) {
                __m128i bytes = _mm_loadu_si128((const __m128i *)(data + i));
                mask |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, targets[k])) << i;
                if (!k) seen = _mm_or_si128(seen, bytes);
            }
            *masks++ = mask;
        }
    return _mm_movemask_epi8(seen) != 0;
}

#ifdef __GNUC__
#define ST_WIDE_X86
#define ST_AVX2 __attribute__((target("avx2,bmi,popcnt")))
#define ST_AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi2,popcnt")))

ST_AVX2 static int st_match_avx2(const uint8_t *data, size_t chunks, const uint8_t *wanted, uint64_t *masks) {
    __m256i seen = _mm256_setzero_si256(), targets[4];
    for (int k = 0; k < 4; k++) targets[k] = _mm256_set1_epi8(wanted[k]);
    for (; chunks--; data += 64) {
        __m256i low = _mm256_loadu_si256((const __m256i *)data);
        __m256i high = _mm256_loadu_si256((const __m256i *)(data + 32));
        seen = _mm256_or_si256(seen, _mm256_or_si256(low, high));
        for (int k = 0; k < 4; k++)
            *masks++ = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, targets[k])) |
                       (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, targets[k])) << 32;
    }
    return _mm256_movemask_epi8(seen) != 0;
}

ST_AVX2 static size_t st_positions_avx2(const uint64_t *masks, size_t chunks, uint32_t base, uint32_t *out) {
    return st_positions_scalar(masks, chunks, base, out);
}

ST_AVX512 static int st_match_avx512(const uint8_t *data, size_t chunks, const uint8_t *wanted,
                                     uint64_t *masks) {
    __m512i seen = _mm512_setzero_si512(), targets[4];
    for (int k = 0; k < 4; k++) targets[k] = _mm512_set1_epi8(wanted[k]);
    for (; chunks--; data += 64) {
        __m512i bytes = _mm512_loadu_si512(data);
        seen = _mm512_or_si512(seen, bytes);
        for (int k = 0; k < 4; k++) *masks++ = _mm512_cmpeq_epi8_mask(bytes, targets[k]);
    }
    return _mm512_movepi8_mask(seen) != 0;
}

ST_AVX512 static size_t st_positions_avx512(const uint64_t *masks, size_t chunks, uint32_t base,
                                            uint32_t *out) {
    uint8_t ascending[64];
    for (int i = 0; i < 64; i++) ascending[i] = i;
    const __m512i offsets = _mm512_loadu_si512(ascending);
    __m512i origin = _mm512_set1_epi32(base);
    uint32_t *next = out;
    for (; chunks--; origin = _mm512_add_epi32(origin, _mm512_set1_epi32(64))) {
        __m512i packed = _mm512_mask_compress_epi8(offsets, *masks, offsets); /* maskz stalls on AMD */
        int count = st_count_bits(*masks++), done = 0;
        do {
            __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
            _mm512_storeu_si512(next + done, _mm512_add_epi32(origin, widened));
            packed = _mm512_alignr_epi32(packed, packed, 4);
        } while ((done += 16) < count);
        next += count;
    }
    return next - out;
}
#endif

#elif defined(__aarch64__) || defined(_M_ARM64)
#include <arm_neon.h>
#define ST_NEON

/* NEON has no movemask: each lane keeps its own bit, and three rounds of pairwise sums gather them. */
static int st_match_neon(const uint8_t *data, size_t chunks, const uint8_t *wanted, uint64_t *masks) {
    const uint8x16_t lane_bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201ULL));
    uint8x16_t seen = vdupq_n_u8(0), bytes[4], hits[4], targets[4];
    for (int k = 0; k < 4; k++) targets[k] = vdupq_n_u8(wanted[k]);
    for (; chunks--; data += 64) {
        for (int i = 0; i < 4; i++) seen = vorrq_u8(seen, bytes[i] = vld1q_u8(data + 16 * i));
        for (int k = 0; k < 4; k++) {
            for (int i = 0; i < 4; i++) hits[i] = vandq_u8(vceqq_u8(bytes[i], targets[k]), lane_bits);
            uint8x16_t sums = vpaddq_u8(vpaddq_u8(hits[0], hits[1]), vpaddq_u8(hits[2], hits[3]));
            *masks++ = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
        }
    }
    return vmaxvq_u8(seen) >> 7;
}
#endif

/* Writes the paths that this CPU can run, fastest first, and returns how many (at most 4). */
static int st_find_paths(st_path *paths) {
    int count = 0;
#ifdef ST_WIDE_X86
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2"))
        paths[count++] = (st_path){"avx512", st_match_avx512, st_positions_avx512};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        paths[count++] = (st_path){"avx2", st_match_avx2, st_positions_avx2};
#endif
#if defined(__x86_64__) || defined(_M_X64)
    paths[count++] = (st_path){"sse2", st_match_sse2, st_positions_scalar};
#elif defined(ST_NEON)
    paths[count++] = (st_path){"neon", st_match_neon, st_positions_scalar};
#endif
    paths[count++] = (st_path){"scalar", st_match_scalar, st_positions_scalar};
    return count;
}

#endif
#endif
