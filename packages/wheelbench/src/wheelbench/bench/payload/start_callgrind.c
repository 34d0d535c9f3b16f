/* Lets a probe collect its suite before callgrind slows it down. */

#include <valgrind/callgrind.h>

void start(void) { CALLGRIND_START_INSTRUMENTATION; }
