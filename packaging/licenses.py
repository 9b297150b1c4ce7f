"""Copies the licences of other people's code in the wheel, from the conda packages that it came in.

Usage: licenses.py LIBRARY_IN_THE_ENVIRONMENT BUNDLED_LIBRARIES OUT
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

# Headers and static libraries, which leave no file of their own in the wheel.
COMPILED_IN = {"cli11", "fmt", "libboost-headers", "nlohmann_json", "rapidcheck", "yaml-cpp-static"}


def licence_files(package: dict[str, Any], environment: Path) -> dict[Path, Path]:
    """Each file, and its name in the copy."""
    files = {environment / file: Path(Path(file).name) for file in package["files"] if "share/licenses/" in file}
    folder = Path(package["extracted_package_dir"], "info/licenses")
    files |= {file: file.relative_to(folder) for file in folder.rglob("*") if file.is_file()}
    # GCC's packages have its runtime exception, but not the licence that this amends.
    if "GPL-3.0" in package["license"]:
        files |= {file: Path("GPL-3") for file in Path("/usr/share/common-licenses").glob("GPL-3")}
    return files


def main(environment: Path, bundled: Path, out: Path) -> None:
    packages = [json.loads(file.read_bytes()) for file in sorted(environment.glob("conda-meta/*.json"))]
    if not packages:
        print(f"warning: {environment} is no conda environment, so the wheel lacks its libraries' licences")
        return
    unowned = {f"lib/{library.name}" for library in bundled.iterdir()}
    lines = ["This wheel holds code of these conda-forge packages. Their recipes there name the source archives.", ""]
    for package in packages:
        name = package["name"]
        if name not in COMPILED_IN and unowned.isdisjoint(package["files"]):
            continue
        unowned -= set(package["files"])
        files = licence_files(package, environment)
        if not files:
            sys.exit(f"error: the licence of {name} is no longer in the package cache: create {environment} again")
        for file, copy in files.items():
            (out / name / copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, out / name / copy)
        lines.append(f"{name} {package['version']} {package['build']}: {package['license']}")
    if unowned:
        sys.exit(f"error: no package owns {', '.join(sorted(unowned))}, so the licence is unknown")
    (out / "THIRD_PARTY.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).parents[1], Path(sys.argv[2]), Path(sys.argv[3]))
