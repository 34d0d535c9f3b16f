"""Wheels of one small extension, whose work and memory are set by macros."""

import subprocess
import sysconfig

from forge import Draft
from wheelbench.target import host_target

SOURCE = """\
#include <Python.h>
#include <stdlib.h>
#include <string.h>

#ifndef APART
#define APART __attribute__((noinline, noclone))
#endif
static void* volatile kept;

void never_called(void) { __asm__ volatile(".fill %c0, 1, 0" : : "i"(PADDING)); }

static APART long mix(long seed) {
  for (long turn = 0; turn < MIXES; turn++) seed = seed * 31 + (seed >> 7);
  return seed;
}

static APART long steady(long seed) {
  for (long turn = 0; turn < 100000; turn++) seed = seed * 33 + (seed >> 5);
  return seed;
}

static APART void hoard(void) {
  kept = memset(malloc(BUFFER), 1, 8);
  free(kept);
  if (LEAK) kept = malloc(LEAK);
}

static PyObject* work(PyObject* self, PyObject* unused) {
  hoard();
  return PyBool_FromLong(steady(mix((long)self)) != 1);
}

static PyMethodDef methods[] = {{"work", work, METH_NOARGS}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "core", NULL, -1, methods};
PyMODINIT_FUNC PyInit_core(void) { return PyModule_Create(&module); }
"""
USUAL = {"MIXES": 50_000, "BUFFER": 1000, "LEAK": 0, "PADDING": 16}
SUITE = "import demo.core\ndef test_work(benchmark): benchmark(demo.core.work)"


def wheel(folder, *options, **macros):
    folder.mkdir(parents=True)
    (folder / "core.c").write_text(SOURCE)
    defined = [f"-D{name}={value}" for name, value in (USUAL | macros).items()]
    include = f"-I{sysconfig.get_path('include')}"
    command = ["cc", "-O2", "-shared", "-fPIC", include, *defined, *options, "core.c", "-o", "core"]
    subprocess.run(command, cwd=folder, check=True)
    return pack(folder / "core", folder)


def pack(binary, folder):
    host = host_target()
    files = {"demo/__init__.py": "", "demo/core.so": binary.read_bytes()}
    tag = f"{host.python}-{host.python}-linux_{host.architecture}"
    return Draft("demo", tag=tag, files=files).write(folder)
