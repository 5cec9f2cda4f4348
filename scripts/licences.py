"""Usage: licences.py CARGO_FLAG...

Prints the licences of the crates that a package links, and of the C libraries in them.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LICENCE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)

PREFACE = """\
The compiled code includes the following work of others. Where a choice is offered, it is used under the MIT licence.

Rust's standard library: MIT OR Apache-2.0, copyright The Rust Project Developers, https://github.com/rust-lang/rust
LLVM's libunwind, in portable builds: Apache-2.0 WITH LLVM-exception, https://github.com/llvm/llvm-project
Zig's runtime, in portable builds: MIT, copyright Zig contributors, https://ziglang.org"""


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], check=True, stdout=subprocess.PIPE, text=True).stdout


def main(flags: list[str]) -> None:
    target = "--target=x86_64-unknown-linux-gnu"
    tree = cargo("tree", target, "--edges=normal,no-proc-macro", "--prefix=none", *flags)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    features = [flag for flag in flags if flag.startswith("--features")]
    metadata = cargo("metadata", "--format-version=1", "--filter-platform=x86_64-unknown-linux-gnu", *features)

    print(PREFACE)
    files_by_text = defaultdict(list)
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            print(f"{crate['name']}: {crate['license'] or 'see below'}, {crate['repository']}")
            root = Path(crate["manifest_path"]).parent
            for path in sorted(root.rglob("*")):
                is_not_chosen = path.name == "LICENSE-APACHE" and path.with_name("LICENSE-MIT").exists()
                if path.is_file() and LICENCE.match(path.name) and not is_not_chosen:
                    text = path.read_text(errors="replace").strip()
                    files_by_text[text].append(f"{crate['name']}/{path.relative_to(root)}")
    for text, files in files_by_text.items():
        print("", "=" * 80, *files, "", text, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
