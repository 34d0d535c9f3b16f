/* A qemu-user plugin. At each mark of the probe, it writes a file with the address of each block
 * that has run since the mark before, and how many instructions that made.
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
uint64_t qemu_plugin_tb_vaddr(const struct block*);
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct block*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_vcpu_syscall_cb(plugin_id, void (*)(plugin_id, unsigned, int64_t,
                                                              uint64_t));

int qemu_plugin_version = PLUGIN_VERSION;

struct tally {
  uint64_t address, length, runs;
  struct tally* next;
};

/* qemu translates under a lock. */
static struct tally* tallies;
/* Each thread of the guest is a CPU, and only the one that marks is of interest. */
static unsigned marking_cpu;

static void on_execution(unsigned cpu, void* tally) {
  if (cpu == marking_cpu) {
    ((struct tally*)tally)->runs++;
  }
}

static void on_translation(plugin_id id, struct block* block) {
  struct tally* tally = malloc(sizeof *tally);
  *tally = (struct tally){qemu_plugin_tb_vaddr(block), qemu_plugin_tb_n_insns(block), 0, tallies};
  tallies = tally;
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, 0, tally);
}

static void on_system_call(plugin_id id, unsigned cpu, int64_t number, uint64_t first_argument) {
  if ((uint32_t)first_argument != MARK) {
    return;
  }
  marking_cpu = cpu;
  FILE* file = fopen(getenv("WHEELBENCH_COUNTS"), "w");
  if (file != NULL) {
    for (struct tally* tally = tallies; tally != NULL; tally = tally->next) {
      if (tally->runs) {
        fprintf(file, "%" PRIu64 " %" PRIu64 "\n", tally->address, tally->length * tally->runs);
      }
      tally->runs = 0;
    }
    fclose(file);
  }
}

int qemu_plugin_install(plugin_id id, const void* info, int count, char** arguments) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  return 0;
}
