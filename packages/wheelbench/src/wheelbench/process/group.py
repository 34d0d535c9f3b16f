"""A child process with all that it starts: a process group, or on Windows a job object."""

import os
import signal
import subprocess
import sys
import uuid
from collections.abc import Mapping
from typing import Any

import psutil

if sys.platform == "win32":
    import _winapi
    import ctypes
    from ctypes import wintypes

    _CREATE_SUSPENDED = 4
    _KERNEL = ctypes.WinDLL("kernel32")
    _KERNEL.CreateJobObjectW.restype = wintypes.HANDLE
    _KERNEL.AssignProcessToJobObject.argtypes = wintypes.HANDLE, wintypes.HANDLE
    _KERNEL.TerminateJobObject.argtypes = wintypes.HANDLE, wintypes.UINT

    class Group:
        """Its members last until `kill`, whatever becomes of `child`."""

        def __init__(self, command: Any, env: Mapping[str, str], **options: Any) -> None:
            # Visual Studio's servers would otherwise serve other steps too, and end under them.
            own = {"_MSPDBSRV_ENDPOINT_": uuid.uuid4().hex, "MSBUILDDISABLENODEREUSE": "1"}
            self.child: subprocess.Popen[bytes] = subprocess.Popen(
                command, env={**env, **own}, creationflags=_CREATE_SUSPENDED, **options
            )
            self._job = _KERNEL.CreateJobObjectW(None, None)
            handle = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, self.child.pid)
            _KERNEL.AssignProcessToJobObject(self._job, handle)
            _winapi.CloseHandle(handle)
            psutil.Process(self.child.pid).resume()

        def may_have_members(self) -> bool:
            """Whether `kill` still has work to do."""
            return bool(self._job)

        def interrupt(self) -> bool:
            """Return False: Ctrl-C reaches a whole console by itself, and nothing less."""
            return False

        def kill(self) -> None:
            """End every member."""
            job, self._job = self._job, None
            if job:
                _KERNEL.TerminateJobObject(job, 1)
                _winapi.CloseHandle(job)

else:

    class Group:
        """Its members last until `kill`, whatever becomes of `child`."""

        def __init__(self, command: Any, env: Mapping[str, str], **options: Any) -> None:
            self.child: subprocess.Popen[bytes] = subprocess.Popen(
                command, env=env, start_new_session=True, **options
            )

        def may_have_members(self) -> bool:
            """Whether `kill` still has work to do."""
            return self._signal(0)

        def interrupt(self) -> bool:
            """Ask the members to end, and return whether there are any."""
            return self._signal(signal.SIGINT)

        def kill(self) -> None:
            """End every member."""
            self._signal(signal.SIGKILL)

        def _signal(self, number: int) -> bool:
            try:
                os.killpg(self.child.pid, number)
            except (ProcessLookupError, PermissionError):
                return False
            return True
