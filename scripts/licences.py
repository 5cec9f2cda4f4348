"""Usage: licences.py FOLDER [CARGO_FLAG...]

Gathers the licences of all that a portable build links: the crates with the C libraries in them, Rust's standard
library, and Zig's runtime.
"""

import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

LICENCE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def main(folder: Path, flags: list[str]) -> None:
    tree = output("cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", *flags)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    index = []
    metadata = output("cargo", "metadata", "--locked", "--format-version=1", *flags)
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            root = Path(crate["manifest_path"]).parent
            index.append(f"{root.name}: {crate['license'] or 'see its folder'}, {crate['repository']}\n")
            for path in root.rglob("*"):
                if path.is_file() and LICENCE.match(path.name):
                    copy(path, folder / root.name / path.relative_to(root))

    rust = Path(output("rustc", "--print", "sysroot").strip())
    copy(rust / "share/doc/rust/COPYRIGHT-library.html", folder / "rust/COPYRIGHT-library.html")
    for name in "LICENSE", "lib/libunwind/LICENSE.TXT", "lib/libc/glibc/LICENSES":
        copy(Path(str(distribution("ziglang").locate_file(f"ziglang/{name}"))), folder / "zig" / name)
    (folder / "crates.txt").write_text("".join(index))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
