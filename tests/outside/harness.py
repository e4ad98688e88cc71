"""Runs `ferry orbitals`."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "c-tests" / "data"

# What was checked, how far off it is, and how far it may be.
Finding = tuple[str, float, float]


@dataclass
class Ferry:
    program: str
    folder: Path

    def write(self, system: str | Path, *options: str | Path) -> Path:
        """`system` is a name in DATA, or a path. The last option takes the output's name."""
        output = self.folder / "output"
        command = [
            self.program,
            "orbitals",
            DATA / f"{system}.h5" if isinstance(system, str) else system,
            *options,
            output,
        ]
        result = subprocess.run(list(map(str, command)), check=False, stderr=subprocess.PIPE, text=True)
        if result.returncode != 0:
            sys.exit(f"tests/outside: status {result.returncode} from {result.stderr}")
        return output
