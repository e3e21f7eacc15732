"""Shows the driver to every ICD loader in this process and its children.

On Linux, the one thing that all loaders read is the directory that OCL_ICD_VENDORS names. It takes the place of the
system's, so ours has copies of the other platforms' registrations too. A registration holds an absolute path, which a
wheel cannot know. So the directory is made on first use, beside the bytecode that Python caches for the installation.

This runs at every start of Python, so it imports only what Python has loaded anyway.
"""

import os
import sys

VENDORS = "OCL_ICD_VENDORS"
FILENAMES = "OCL_ICD_FILENAMES"
PREFIX = "oxcl-vendors-"
DRIVER = "oxcl.dll" if sys.platform == "win32" else "liboxcl.so"
PACKAGE = os.path.dirname(os.path.abspath(__file__))


def register() -> None:
    filenames = os.environ.get(FILENAMES, "")
    if "OXCL_DRIVER" in os.environ or DRIVER in filenames:
        return
    driver = os.path.join(PACKAGE, DRIVER)
    # Never both variables, since a loader that reads both would list the platform twice.
    if sys.platform == "win32" or not redirect_vendors(driver):
        os.environ[FILENAMES] = os.pathsep.join(filter(None, [filenames, driver]))


def redirect_vendors(driver: str) -> bool:
    """False if loaders still find no OxCL, because the installation is read-only."""
    chosen = os.environ.get(VENDORS, "")
    is_users = bool(chosen) and not os.path.basename(chosen).startswith(PREFIX)
    is_directory = os.path.isdir(chosen)
    found = read_libraries([chosen] if is_directory else default_directories())
    libraries = [name for name in found if not name.endswith(DRIVER.encode())]
    has_other_copy = libraries != found
    # The user has asked for a single driver, or for another copy of OxCL.
    if is_users and (not is_directory or has_other_copy):
        return True
    libraries.append(os.fsencode(driver))
    try:
        os.environ[VENDORS] = write_directory(libraries)
    except OSError:
        return has_other_copy
    return True


def default_directories() -> "list[str]":
    directories = [os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors"]
    # Conda's loader reads its own prefix.
    if os.path.isdir(os.path.join(sys.base_prefix, "conda-meta")):
        directories.append(os.path.join(sys.base_prefix, "etc/OpenCL/vendors"))
    return directories


def read_libraries(directories: "list[str]") -> "list[bytes]":
    """Like a loader, it skips what it cannot read."""
    libraries = []
    for directory in directories:
        try:
            names = sorted(os.listdir(directory))
        except OSError:
            continue
        for name in names:
            try:
                if name.endswith(".icd"):
                    with open(os.path.join(directory, name), "rb") as file:
                        libraries.append(file.readline().strip())
            except OSError:
                continue
    return [library for library in dict.fromkeys(libraries) if library]


def write_directory(libraries: "list[bytes]") -> str:
    """Its name follows from its content, so only the first process has anything to write."""
    # The remainder by a prime, since importing hashlib takes longer than all of this.
    digest = int.from_bytes(b"\n".join(libraries), "big") % 0xC96C5795D7870F75
    # Outside the package, where what `pip uninstall` leaves would still be importable.
    cache = os.path.join(os.path.dirname(PACKAGE), "__pycache__")
    directory = os.path.join(cache, f"{PREFIX}{digest:x}")
    os.makedirs(directory, exist_ok=True)
    for index, library in enumerate(libraries):
        path = os.path.join(directory, f"{index:02}.icd")
        if not os.access(path, os.R_OK):
            # By renaming, so that no other process reads half a file.
            unfinished = f"{path}.{os.urandom(8).hex()}"
            with open(unfinished, "wb") as file:
                file.write(library + b"\n")
            os.rename(unfinished, path)
    return directory
