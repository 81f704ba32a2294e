"""A Windows job object: a process and all that it starts, which end together."""

import ctypes
import sys

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_PROCESS_ACCESS = 0x0001 | 0x0100 | 0x0800  # terminate, set quota, suspend and resume
# JOBOBJECT_EXTENDED_LIMIT_INFORMATION in 32-bit words, and where its LimitFlags are.
_LIMIT_WORDS, _FLAGS_AT = 36 if sys.maxsize > 2**32 else 28, 4

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = ctypes.c_void_p


class WindowsJob:
    """Takes in the suspended process *pid*, and lets it run. Raises OSError.

    Windows ends the whole job when it is closed, or when our own process dies.
    """

    def __init__(self, pid: int) -> None:
        self._handle = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
        process = ctypes.c_void_p(_kernel.OpenProcess(_PROCESS_ACCESS, False, pid))
        limits = (ctypes.c_uint32 * _LIMIT_WORDS)()
        limits[_FLAGS_AT] = _KILL_ON_CLOSE
        size = ctypes.sizeof(limits)
        try:
            if not (
                _kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, limits, size)
                and _kernel.AssignProcessToJobObject(self._handle, process)
                and ctypes.WinDLL("ntdll").NtResumeProcess(process) == 0
            ):
                error = ctypes.WinError(ctypes.get_last_error())
                self.close()
                raise error
        finally:
            _kernel.CloseHandle(process)

    def close(self) -> None:
        if self._handle:
            _kernel.CloseHandle(self._handle)
        self._handle = ctypes.c_void_p()
