"""Collects the licences of the code that is linked into the binaries, from that code's own files.

Usage: notices.py PLATFORM OUTPUT, where PLATFORM is what `describe` prints.
"""

from __future__ import annotations

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PREFACE = """OxCL's binaries contain the components below. A number in brackets refers to a
licence text at the end of this file. This file is not a licence for OxCL itself."""
NOTICE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
COPYRIGHT_LINE = re.compile(r"^//\s*(Copyright .*)", re.MULTILINE)
MINGW_NOTICES = [
    Path("/usr/share/doc/mingw-w64-common/copyright"),
    Path("/usr/share/doc/gcc-mingw-w64-base/copyright"),
]


def run(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8").strip()


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def rust_documents() -> Path:
    return Path(run("rustc", "--print", "sysroot"), "share/doc/rust")


class Texts:
    """Numbers the licence texts, since most of them belong to many components."""

    def __init__(self) -> None:
        self.by_words: dict[str, tuple[str, str]] = {}

    def cite(self, text: str) -> str:
        label = f"[{len(self.by_words) + 1}]"
        return self.by_words.setdefault(" ".join(text.split()), (label, text))[0]

    def cite_files(self, paths: list[Path]) -> str:
        return " ".join(self.cite(read(path)) for path in paths)

    def cite_standard(self, description: str) -> str:
        """Rust's copies of the licences whose SPDX names occur in the description."""
        names = set(re.findall(r"[\w.-]+", description))
        paths = sorted((rust_documents() / "licenses").iterdir())
        named = [path for path in paths if path.stem in names]
        if not named:
            sys.exit(f"found no text for the licence {description}")
        return self.cite_files(named)


def linked_crates(target: str) -> list[dict[str, Any]]:
    """Unlike `cargo metadata`, `cargo tree` leaves out the features that only tests turn on."""
    packages = ["oxcl-icd-entry", "oxcl-cli"]
    if "windows" in target:
        packages.append("oxcl-conformance")
    options = f"--locked --edges normal,no-proc-macro --prefix none --target {target}"
    tree = run("cargo", "tree", *options.split(), *(f"-p{name}" for name in packages))
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    options = f"--locked --format-version 1 --filter-platform {target}"
    crates = json.loads(run("cargo", "metadata", *options.split()))["packages"]
    return [
        crate
        for crate in crates
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked
    ]


def crate_notice(crate: dict[str, Any], texts: Texts) -> str:
    directory = Path(crate["manifest_path"]).parent
    title = f"{crate['name']} {crate['version']}: {crate['license']}"
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    files = [p for p in paths if NOTICE_FILE.match(p.name) and p.suffix != ".rs"]
    if files:
        return f"{title} {texts.cite_files(files)}"
    # Some crates are published without their licence file.
    sources = (read(path) for path in paths if path.suffix == ".rs")
    lines = sorted({line for text in sources for line in COPYRIGHT_LINE.findall(text)})
    lines += [f"Author: {author}" for author in crate["authors"]]
    lines += [f"Source: {crate['repository']}"] if crate["repository"] else []
    return "\n    ".join([f"{title} {texts.cite_standard(crate['license'])}", *lines])


def standard_library_notice(texts: Texts) -> str:
    page = read(rust_documents() / "COPYRIGHT-library.html").partition("<body>")[2]
    page = re.sub(
        r"(?s)<pre>(.*?)</pre>", lambda text: texts.cite(html.unescape(text[1])), page
    )
    lines = html.unescape(re.sub(r"<[^>]*>", "", page)).splitlines()
    notice = "\n".join(line.strip() for line in lines if line.strip())
    return f"{notice}\nThe licences that are named above: {texts.cite_standard(notice)}"


def runtime_notices(system: str, texts: Texts) -> list[str]:
    """What the linker adds."""
    if system == "windows":
        return [f"The runtimes of MinGW-w64 and GCC: {texts.cite_files(MINGW_NOTICES)}"]
    if not os.environ.get("ZIG"):
        return []
    zig = Path(os.environ["ZIG"]).resolve().parent
    return [
        f"Zig's compiler runtime: {texts.cite_files([zig / 'LICENSE'])}",
        f"LLVM's libunwind: {texts.cite_files([zig / 'lib/libunwind/LICENSE.TXT'])}",
    ]


def main(platform: str, output: str) -> None:
    processor, system = platform.split()[:2]
    vendor = "pc" if system == "windows" else "unknown"
    crates = linked_crates(f"{processor}-{vendor}-{system}-gnu")
    texts = Texts()
    sections = [
        PREFACE,
        "\n".join(crate_notice(crate, texts) for crate in crates),
        *runtime_notices(system, texts),
        standard_library_notice(texts),
    ]
    for label, text in texts.by_words.values():
        sections.append(f"{label} {'=' * 72}\n\n" + text.strip("\n"))
    Path(output).write_text("\n\n".join(sections) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
