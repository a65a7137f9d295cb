"""Writes LICENSE-THIRD-PARTY, the licence notices of all that a wheel links, from Cargo.lock.

Usage: python scripts/notices.py [--check]

With --check it writes nothing, and fails if the file is stale.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTICES = ROOT / "LICENSE-THIRD-PARTY"

# Those of .github/workflows/release.yml.
TARGETS = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]
# Licences that ask for no more than their notice. Read any other before you add it.
ACCEPTED = {
    *("0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0", "CC0-1.0", "ISC", "MIT"),
    *("MIT-0", "Unicode-3.0", "Unlicense", "Zlib", "bzip2-1.0.6"),
}
# For each crate that compiles C: each library in it, and the file with the licence that we use.
BUNDLED = {
    "liblzma-sys": {"liblzma, of XZ Utils (0BSD)": "xz/COPYING.0BSD"},
    "zstd-sys": {"Zstandard (BSD-3-Clause)": "zstd/LICENSE"},
}

LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|copyright|notice")
APACHE_TEXT = re.compile(
    r"(?s)Apache License\s+Version 2\.0, January 2004.*?END OF TERMS AND CONDITIONS"
    r"(\s+APPENDIX.*?limitations under the License\.)?"
)
MIT_TEXT = re.compile(r"(?s)Permission is hereby granted, free.*?DEALINGS\s+IN\s+THE\s+SOFTWARE\.")
BSD_TEXT = re.compile(r"(?s)Redistribution and use in source.*?OF\s+SUCH\s+DAMAGE\.")

INTRODUCTION = """\
Mercer's wheels contain compiled code from the projects below, each under its own licence.
Not every project is in the wheel for every platform. scripts/notices.py writes this file.

Where several licences have the same text, it is given once, at the end. The text of the
Apache License, Version 2.0, is in the file LICENSE-APACHE.
"""


@dataclass(frozen=True, order=True)
class Crate:
    name: str
    licence: str
    directory: Path
    authors: tuple[str, ...]
    compiles_c: bool

    def choices(self) -> list[set[str]]:
        """One licence of each set applies."""
        parts = self.licence.replace("/", " OR ").split(" AND ")
        return [{each.strip() for each in part.strip("()").split(" OR ")} for part in parts]

    def offers_apache(self) -> bool:
        """Whether Apache's licence alone may be chosen, among others. It needs no notice."""
        first, *others = self.choices()
        return not others and len(first) > 1 and "Apache-2.0" in first


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def linked_crates() -> list[Crate]:
    """Macros and build scripts only run in the compiler, so their crates are left out."""
    tree = cargo(
        *("tree", "--package=mercer-py", "--edges=normal,no-proc-macro", "--prefix=none"),
        *(f"--target={target}" for target in TARGETS),
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1"))
    needs = {node["id"]: {d["name"] for d in node["deps"]} for node in metadata["resolve"]["nodes"]}
    return sorted(
        Crate(
            package["name"],
            package["license"] or "no stated licence",
            Path(package["manifest_path"]).parent,
            tuple(package["authors"]),
            not needs[package["id"]].isdisjoint({"cc", "cmake"}),
        )
        for package in metadata["packages"]
        if package["source"] and (package["name"], "v" + package["version"]) in linked
    )


def check(crate: Crate) -> None:
    if not all(choice & ACCEPTED for choice in crate.choices()):
        sys.exit(f"{crate.name} has the licence {crate.licence!r}, which is not in ACCEPTED")
    if crate.compiles_c and crate.name not in BUNDLED:
        sys.exit(f"{crate.name} compiles C: add the licences in {crate.directory} to BUNDLED")


def notice_of(crate: Crate) -> str:
    """It is empty if naming the crate is enough."""
    names = sorted(path.name for path in crate.directory.iterdir() if path.is_file())
    names = [name for name in names if LICENCE_FILE.match(name)]
    if crate.offers_apache():
        names = [name for name in names if name.lower().startswith("notice")]
    elif not names:
        if crate.licence != "MIT":
            sys.exit(f"{crate.name} has no licence file in {crate.directory}")
        # The terms of the MIT licence are the same for everyone.
        holders = ", ".join(crate.authors) or f"the authors of {crate.name}"
        return f"By {holders}.\n\n{MIT_TEXT.search(read(ROOT / 'LICENSE-MIT'))[0]}"
    return "\n\n".join(read(crate.directory / name) for name in names)


def read(path: Path) -> str:
    lines = path.read_text(encoding="utf-8").splitlines()
    return "\n".join(line.rstrip() for line in lines).strip("\n")


class SharedTexts:
    """Texts are the same if they differ only in where their lines break."""

    def __init__(self) -> None:
        self.by_words: dict[tuple[str, ...], tuple[str, str]] = {}

    def shortened(self, notice: str) -> str:
        notice = APACHE_TEXT.sub("[The text of LICENSE-APACHE]", notice)
        for pattern in (MIT_TEXT, BSD_TEXT):
            notice = pattern.sub(self._reference, notice)
        return notice

    def _reference(self, found: re.Match[str]) -> str:
        name = f"Text {len(self.by_words) + 1}"
        name, _ = self.by_words.setdefault(tuple(found[0].split()), (name, found[0]))
        return f"[{name}]"


def document(crates: list[Crate]) -> str:
    under_apache = sorted({crate.name for crate in crates if crate.offers_apache()})
    shared, owners = SharedTexts(), defaultdict(list)
    for crate in crates:
        if notice := notice_of(crate):
            owners[shared.shortened(notice)].append(f"{crate.name} ({crate.licence})")
        for library, path in BUNDLED.get(crate.name, {}).items():
            owners[shared.shortened(read(crate.directory / path))].append(library)
    sections = [
        (
            "Used under the Apache License, Version 2.0, which each offers among others",
            "\n".join(["Rust's standard library", *under_apache]),
        ),
        *(("\n".join(dict.fromkeys(names)), notice) for notice, names in owners.items()),
        *shared.by_words.values(),
    ]
    rule = "=" * 80
    return INTRODUCTION + "".join(f"\n{rule}\n{title}\n\n{text}\n" for title, text in sections)


def main() -> None:
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    crates = linked_crates()
    for crate in crates:
        check(crate)
    text = document(crates)
    if not sys.argv[1:]:
        NOTICES.write_text(text, encoding="utf-8", newline="\n")
    elif not NOTICES.exists() or NOTICES.read_text(encoding="utf-8") != text:
        sys.exit(f"{NOTICES.name} is stale: run python scripts/notices.py, and commit the result")


if __name__ == "__main__":
    main()
