/* What one thread of this machine can do at most. `ceiling MEGABYTES` prints the bytes read in a
 * second from that much memory, and the 8-bit multiply-adds done in a second. Build it with
 * -O3 -march=native. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#if defined(__AVX512VNNI__)
#include <immintrin.h>
typedef __m512i Vector;
#define ADD_PRODUCTS(sum, a, b) _mm512_dpbusd_epi32(sum, a, b)
#define REGISTER "+v"
#elif defined(__AVX2__)
#include <immintrin.h>
typedef __m256i Vector;
#define ADD_PRODUCTS(sum, a, b) _mm256_add_epi16(sum, _mm256_maddubs_epi16(a, b))
#define REGISTER "+x"
#else
#include <arm_neon.h>
typedef int32x4_t Vector;
#define ADD_PRODUCTS(sum, a, b) vdotq_s32(sum, (int8x16_t)a, (int8x16_t)b)
#define REGISTER "+w"
#endif

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

/* One word of each cache line brings in all of it. */
static double read_speed(const char* memory, size_t size, size_t streams) {
  const size_t part = size / streams / 64 * 64;
  const double start = now();
  for (size_t at = 0; at < part; at += 64) {
    for (size_t stream = 0; stream < streams; ++stream) {
      const char* line = memory + stream * part + at;
      __builtin_prefetch(line + 4096, 0, 2);
      (void)*(const volatile uint64_t*)line;
    }
  }
  return size / (now() - start);
}

static double product_speed(void) {
  enum { kSums = 12, kRounds = 2000000 };
  Vector sums[kSums] = {0}, a = {1}, b = {1};
  const double start = now();
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (int index = 0; index < kSums; ++index) {
      sums[index] = ADD_PRODUCTS(sums[index], a, b);
      __asm__ volatile("" : REGISTER(sums[index]), REGISTER(a));
    }
  }
  return (double)sizeof(Vector) * kSums * kRounds / (now() - start);
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median(double* values, size_t count) {
  qsort(values, count, sizeof *values, ascending);
  return values[count / 2];
}

int main(int count, char** arguments) {
  enum { kTrials = 21, kHugePage = 1 << 21 };
  const size_t size = (count > 1 ? atof(arguments[1]) : 100) * 1e6;
  char* memory = aligned_alloc(kHugePage, (size / kHugePage + 2) * kHugePage);
  madvise(memory, size, MADV_HUGEPAGE);
  memset(memory, 1, size);
  double trials[kTrials], bytes = 0;
  for (size_t streams = 1; streams <= 8; streams *= 2) {
    for (int trial = 0; trial < kTrials; ++trial) {
      trials[trial] = read_speed(memory, size, streams);
    }
    bytes = median(trials, kTrials) > bytes ? median(trials, kTrials) : bytes;
  }
  for (int trial = 0; trial < kTrials; ++trial) {
    trials[trial] = product_speed();
  }
  printf("%.0f %.0f\n", bytes, median(trials, kTrials));
  return 0;
}
