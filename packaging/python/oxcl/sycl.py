"""Shows the driver to the loader that pip installs with Intel's SYCL runtime.

That loader reads no folder of the environment, only a variable, and only once. So when dpctl is first imported, the
loader is started with the variable set, and the environment is then put back.
"""

import os
import sys

VARIABLE = "OCL_ICD_FILENAMES"


def start_loader() -> None:
    import ctypes

    package = os.path.dirname(os.path.abspath(__file__))
    loader = os.path.join(package, "..", "..", "..", "libOpenCL.so.1")
    before = os.environ.get(VARIABLE)
    is_chosen = "OXCL_DRIVER" in os.environ or "liboxcl" in (before or "")
    if is_chosen or not os.path.exists(loader):
        return
    drivers = [before, os.path.join(package, "liboxcl.so")]
    os.environ[VARIABLE] = os.pathsep.join(filter(None, drivers))
    try:
        count = ctypes.c_uint()
        ctypes.CDLL(loader).clGetPlatformIDs(0, None, ctypes.byref(count))
    finally:
        if before is None:
            del os.environ[VARIABLE]
        else:
            os.environ[VARIABLE] = before


class ImportWatcher:
    """A finder that finds nothing."""

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name == "dpctl":
            start_loader()


def watch_imports() -> None:
    sys.meta_path.insert(0, ImportWatcher())
