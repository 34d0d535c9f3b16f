/* Loaded into a Python on Linux: at a fatal signal, write the native stack to a file.
 *
 * The file has a line with the signal's number, /proc/self/maps, and a line of addresses. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_FRAMES = 48 };

static char folder[4096], stack[1 << 17];
static int file, frames;

static void write_number(const char* format, uintptr_t number) {
  char text[32];
  (void)!write(file, text, snprintf(text, sizeof text, format, (unsigned long)number));
}

/* A caller's address is where it goes on, which may be the next function's start. */
static _Unwind_Reason_Code write_frame(struct _Unwind_Context* context, void* unused) {
  int is_exact = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
  write_number(" %lx", address - !is_exact);
  return ++frames < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uintptr_t faulting_address(const ucontext_t* context) {
#if defined(__x86_64__)
  return context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  return context->uc_mcontext.pc;
#else
  return 0;
#endif
}

static void on_signal(int number, siginfo_t* info, void* context) {
  char text[4200];
  snprintf(text, sizeof text, "%s/%d", folder, getpid());
  file = open(text, O_WRONLY | O_CREAT | O_EXCL, 0600);
  write_number("%lu\n", number);
  /* The map goes first, since unwinding a damaged stack can crash too. */
  int map = open("/proc/self/maps", O_RDONLY);
  for (ssize_t size; (size = read(map, text, sizeof text)) > 0;) {
    (void)!write(file, text, size);
  }
  write_number("%lx", faulting_address(context));
  _Unwind_Backtrace(write_frame, NULL);
  raise(number);
}

void watch(const char* given) {
  snprintf(folder, sizeof folder, "%s", given);
  /* A handler needs a stack of its own when the usual one has overflowed. */
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
  int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  for (size_t n = 0; n < sizeof fatal / sizeof *fatal; n++) {
    sigaction(fatal[n], &action, NULL);
  }
}
