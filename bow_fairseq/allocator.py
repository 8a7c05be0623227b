"""Making the C library keep freed memory for the next tensor."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_KEPT_BLOCK = 2**25  # keeping larger ones too fragments the heap
_KEPT_BYTES = 2**30


def keep_freed_memory() -> None:
    """For commands only: this sets the whole process, which a library has no right to do.

    By default glibc hands a freed tensor back to the kernel, and the next one then pays a
    page fault for every 4 kB.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
