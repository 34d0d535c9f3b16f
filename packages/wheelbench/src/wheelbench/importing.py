"""Let a step import a slow module on first use, from any thread."""

import threading

# Python locks each module by itself. Two threads that enter one package by different modules can
# wait for each other, and one of them then gets an error or a half-made module.
IMPORT_LOCK = threading.RLock()
