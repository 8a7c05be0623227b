"""What a command's process keeps in memory between tensors."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_KEPT_BLOCK = 2**25  # keeping larger ones too fragments the heap
_KEPT_BYTES = 2**30
_KERNEL_CACHES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")  # the second is torch's
_KEPT_KERNELS = 64


def manage_memory() -> None:
    """For commands only: this sets the whole process, which a library has no right to do.

    By default glibc hands a freed tensor back to the kernel, and the next one then pays a
    page fault for every 4 kB. oneDNN keeps 1,024 kernels, one for each shape; batches seldom
    repeat a shape, so in bfloat16 those take a gigabyte and save no time.
    """
    for cache in _KERNEL_CACHES:
        os.environ.setdefault(cache, str(_KEPT_KERNELS))
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
