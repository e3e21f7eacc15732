"""Puts the driver and the command into the wheel."""

import os
import subprocess
import sysconfig

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DriverHook(BuildHookInterface):
    def initialize(self, version, build_data):
        script = os.path.join(self.root, "packaging", "binaries")
        folder = subprocess.check_output([script], text=True).rstrip("\n")
        for name in ("oxcl", "liboxcl.so"):
            build_data["force_include"][os.path.join(folder, name)] = f"oxcl/{name}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
