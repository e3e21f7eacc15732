"""Puts the driver and the command into the wheel, and tags it with what they need."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def platform_tag(processor: str, system: str, glibc: str = "") -> str:
    if system == "windows":
        return "win_amd64"
    return f"manylinux_{glibc.replace('.', '_')}_{processor}"


class DriverHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        """Zig is a large download, which binaries that are already built do not need."""
        if os.environ.get("OXCL_BINARIES"):
            return []
        lines = Path(self.root, "packaging/requirements.txt").read_text().splitlines()
        return [line for line in lines if not line.startswith("#")]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        scripts = Path(self.root, "packaging")
        environment = dict(os.environ)
        zig = importlib.util.find_spec("ziglang")
        if zig and zig.origin:
            environment["ZIG"] = str(Path(zig.origin).with_name("zig"))
        self.scratch = tempfile.TemporaryDirectory()
        binaries = Path(self.scratch.name)
        subprocess.check_call([scripts / "binaries", binaries], env=environment)
        for path in binaries.iterdir():
            if path.stem != "oxcl-conformance":
                build_data["force_include"][str(path)] = f"oxcl/{path.name}"
        platform = subprocess.check_output([scripts / "describe", binaries], text=True)
        build_data["tag"] = "py3-none-" + platform_tag(*platform.split())
        build_data["pure_python"] = False

    def finalize(
        self, version: str, build_data: dict[str, Any], artifact_path: str
    ) -> None:
        self.scratch.cleanup()
