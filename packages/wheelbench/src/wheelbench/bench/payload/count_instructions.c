/* A qemu-user plugin. At each mark of the probe, it appends the instructions so far to a file.
 *
 * Distributions ship no header for the plugin interface, so the few calls used here are declared
 * below. They are the same from qemu 6 to 10. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MARK 0x77626e63

typedef uint64_t plugin_id;
struct block;

size_t qemu_plugin_tb_n_insns(const struct block*);
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct block*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_vcpu_syscall_cb(plugin_id, void (*)(plugin_id, unsigned, int64_t,
                                                              uint64_t));

int qemu_plugin_version = PLUGIN_VERSION;

/* Each thread of the guest is a thread of qemu, and only the one that marks is of interest. */
static __thread __attribute__((tls_model("initial-exec"))) uint64_t instructions;

static void on_execution(unsigned cpu, void* length) { instructions += (uintptr_t)length; }

static void on_translation(plugin_id id, struct block* block) {
  void* length = (void*)qemu_plugin_tb_n_insns(block);
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, 0, length);
}

static void on_system_call(plugin_id id, unsigned cpu, int64_t number, uint64_t first_argument) {
  if ((uint32_t)first_argument != MARK) {
    return;
  }
  FILE* file = fopen(getenv("WHEELBENCH_COUNTS"), "a");
  if (file != NULL) {
    fprintf(file, "%" PRIu64 "\n", instructions);
    fclose(file);
  }
}

int qemu_plugin_install(plugin_id id, const void* info, int count, char** arguments) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  return 0;
}
