"""Puts the driver and the command into the wheel."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DriverHook(BuildHookInterface):
    def initialize(self, version: str, build_data: "dict[str, Any]") -> None:
        script = os.path.join(self.root, "packaging", "binaries")
        folder = subprocess.check_output([script], text=True).rstrip("\n")
        for name in ("oxcl", "liboxcl.so"):
            build_data["force_include"][os.path.join(folder, name)] = f"oxcl/{name}"
        # PyOpenCL's loader reads its own folder even under `oxcl run`. A separate copy there can stand back, whereas
        # one file that is registered twice is listed twice.
        self.scratch = tempfile.TemporaryDirectory()
        copy = shutil.copy(os.path.join(folder, "liboxcl.so"), self.scratch.name)
        build_data["force_include"][copy] = "pyopencl/.libs/liboxcl.so"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(
        self, version: str, build_data: "dict[str, Any]", artifact_path: str
    ) -> None:
        self.scratch.cleanup()
