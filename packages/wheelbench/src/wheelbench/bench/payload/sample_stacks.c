/* A profiler for one thread on Linux. A timer's signal records the native and the Python stack.
 *
 * It has no Python header. wheelbench_profile.py finds out where this Python keeps its frames. */

#define _GNU_SOURCE
#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_NATIVE = 24, MOST_PYTHON = 64, OWN_FRAMES = 2, FRAME_WORDS = 16 };

/* The fields of `Layout` in wheelbench_profile.py. Offsets count words. */
struct layout {
  uintptr_t* current; /* holds the running frame, or else a record that does, at `within` */
  intptr_t within, code, previous;
  uintptr_t base;
  uintptr_t* samples;
  intptr_t capacity, used;
};

static struct layout* layout;
static timer_t timer;
static int copier[2];
static struct sigaction usual;

/* The signal may come while a frame is half set up. The kernel refuses a bad pointer. */
static int copy(uintptr_t* to, uintptr_t from, size_t words) {
  ssize_t size = write(copier[1], (void*)from, words * sizeof(uintptr_t));
  return size > 0 && read(copier[0], to, size) == (ssize_t)(words * sizeof(uintptr_t));
}

static size_t python_stack(uintptr_t* codes) {
  uintptr_t words[FRAME_WORDS], frame = *layout->current;
  size_t count = 0, span = 1 + (layout->code > layout->previous ? layout->code : layout->previous);
  if (layout->within >= 0) {
    frame = copy(words, frame, layout->within + 1) ? words[layout->within] : 0;
  }
  while (frame && frame != layout->base && count < MOST_PYTHON && copy(words, frame, span)) {
    codes[count++] = words[layout->code];
    frame = words[layout->previous];
  }
  return count;
}

/* A sample is the two lengths, the native addresses and the code objects, the innermost first. */
static void on_signal(int number) {
  if (layout->used + 2 + MOST_NATIVE + MOST_PYTHON > layout->capacity) {
    return;
  }
  int error = errno;
  void* addresses[OWN_FRAMES + MOST_NATIVE];
  int found = backtrace(addresses, OWN_FRAMES + MOST_NATIVE);
  uintptr_t* sample = layout->samples + layout->used;
  sample[0] = found > OWN_FRAMES ? found - OWN_FRAMES : 0;
  memcpy(sample + 2, addresses + OWN_FRAMES, sample[0] * sizeof(void*));
  sample[1] = python_stack(sample + 2 + sample[0]);
  layout->used += 2 + sample[0] + sample[1];
  errno = error;
}

int prepare(void) {
  void* address;
  backtrace(&address, 1); /* The first call loads a library, which a handler must not do. */
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
  event._sigev_un._tid = syscall(SYS_gettid);
  /* A clock of CPU time would tick only a few hundred times a second. */
  return pipe(copier) || timer_create(CLOCK_MONOTONIC, &event, &timer);
}

void start(struct layout* given, long first_nanoseconds, long nanoseconds) {
  layout = given;
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, &usual);
  timer_settime(timer, 0, &(struct itimerspec){{0, nanoseconds}, {0, first_nanoseconds}}, NULL);
}

void stop(void) {
  timer_settime(timer, 0, &(struct itimerspec){0}, NULL);
  sigaction(SIGPROF, &usual, NULL);
}
