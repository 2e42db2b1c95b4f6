# Each library includes only what it links, and docs/architecture.md shows the links as they are.
# RUN: %python %s %tilecheck %S/../..
import re
import sys
from pathlib import Path

build, root = Path(sys.argv[1]).parents[1], Path(sys.argv[2]).resolve()
rows = [line.split(";") for line in (build / "libraries.txt").read_text().splitlines()]
folders = {name: folder for name, folder, *_ in rows}
links = {folder: {folders[name] for name in uses if name in folders} for _, folder, *uses in rows}

# CMake has refused any library that uses a later one.
below = {}
for folder, used in links.items():
    below[folder] = {folder}.union(*(below[each] for each in used))


def library_of(path):
    return next((str(folder) for folder in Path(path).parents if str(folder) in links), None)


faults, count = [], 0
for top in {Path(folder).parts[0] for folder in links}:
    for file in [*(root / top).rglob("*.h"), *(root / top).rglob("*.cpp")]:
        own = library_of(file.relative_to(root))
        assert own, f"{file} is in no library"
        for header in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
            if not header.startswith(("llvm/", "mlir/")):
                count += 1
                if library_of(header) not in below[own]:
                    faults.append(f"{file} includes {header}")
assert count and not faults, "\n".join(faults)

page = (root / "docs/architecture.md").read_text().split("## Libraries")[1].split("\n## ")[0]
shown = {
    folder: set(re.findall(r"`(.*?)`", uses))
    for folder, uses in re.findall(r"^\| `(.*?)/` \|.*\|(.*)\|$", page, re.MULTILINE)
}
for folder in shown.keys() | links.keys():
    assert shown.get(folder) == links.get(folder), (folder, shown.get(folder), links.get(folder))
