#!/usr/bin/env python3
"""Reads what GPU code uses, and fails if any kernel spills or has scratch memory: resources.py [OPTION] FILE...

A file is the output of `ferry compile`, or machine code named for its target, such as `sm_80`.
--table prints the built-in kernels' rows of docs/gpu.md.
--scalar-spills lets AMD's compiler keep scalar registers in the lanes of vector ones, which needs no memory.
"""

import io
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Usage:
    registers: int
    shared_bytes: int
    scratch_bytes: int
    spilled_registers: int = 0
    spilled_scalars: int = 0


@dataclass
class Processor:
    """A multiprocessor, a compute unit, or on RDNA a pair of those."""

    schedulers: int
    waves_per_scheduler: int
    wave_size: int
    registers_per_lane: int
    register_step: int
    shared_kib: int
    reserved_shared_bytes: int = 0


PROCESSORS = {
    "sm_60": Processor(2, 32, 32, 1024, 8, 64),
    "sm_80": Processor(4, 16, 32, 512, 8, 164, 1024),
    "sm_90": Processor(4, 16, 32, 512, 8, 228, 1024),
    "gfx1030": Processor(4, 16, 32, 1024, 16, 128),
    "gfx90a": Processor(4, 8, 64, 512, 8, 64),
}
# The threads of a block, as in src/qmc/orbitals/gpu/device/job.h.
THREADS = 256
QUANTITIES = ["ao_value", "ao_vgl", "mo_value", "mo_vgl"]
# The suffix of a kernel's name gives its arithmetic.
ARITHMETICS = {"": "double", "_tensor": "tensor cores", "_single": "single"}


def occupancy(usage: Usage, processor: Processor) -> float:
    registers = -(-usage.registers // processor.register_step) * processor.register_step
    waves = processor.schedulers * min(processor.waves_per_scheduler, processor.registers_per_lane // registers)
    shared = usage.shared_bytes + processor.reserved_shared_bytes
    waves_per_block = THREADS // processor.wave_size
    blocks = min(waves // waves_per_block, 1024 * processor.shared_kib // shared)
    return blocks * waves_per_block / (processor.schedulers * processor.waves_per_scheduler)


def print_rows(target: str, kernels: dict[str, Usage]) -> None:
    for suffix, arithmetic in ARITHMETICS.items():
        usages = [kernels.get(f"ferry_{quantity}{suffix}") for quantity in QUANTITIES]
        cells = (f" {it.registers}, {occupancy(it, PROCESSORS[target]):.0%} " if it else " " for it in usages)
        if any(usages):
            print(f"| `{target}` | {arithmetic} |{'|'.join(cells)}|")


def read_cubin(image: bytes) -> dict[str, Usage]:
    """.nv.info is a list of attributes. Those of interest hold a symbol's number and a value."""
    register_count, stack_size, sized_format = 0x2F, 0x12, 4

    def name_at(offset: int) -> str:
        return image[offset : image.index(0, offset)].decode()

    table, count, names = struct.unpack_from("<Q12xHH", image, 0x28)
    headers = [struct.unpack_from("<I20xQQ", image, table + 64 * number) for number in range(count)]
    sections = {name_at(headers[names][1] + name): (offset, size) for name, offset, size in headers}
    values = {}
    at, size = sections[".nv.info"]
    end = at + size
    while at < end:
        form, attribute, length = struct.unpack_from("<BBH", image, at)
        if attribute in (register_count, stack_size):
            symbol, value = struct.unpack_from("<II", image, at + 4)
            (name,) = struct.unpack_from("<I", image, sections[".symtab"][0] + 24 * symbol)
            values[name_at(sections[".strtab"][0] + name), attribute] = value
        at += 4 + (length if form == sized_format else 0)
    return {
        kernel: Usage(value, sections.get(f".nv.shared.{kernel}", (0, 0))[1], values[kernel, stack_size])
        for (kernel, attribute), value in values.items()
        if attribute == register_count
    }


def read_code_object(image: bytes) -> dict[str, Usage]:
    notes = subprocess.run(["llvm-readelf-19", "--notes", "-"], input=image, stdout=subprocess.PIPE, check=True)
    kernels = {}
    for text in notes.stdout.decode().split("\n  - ")[1:]:
        if field := dict(re.findall(r"(?m)^    \.(\w+): +(\S+)$", text)):
            kernels[field["name"]] = Usage(
                int(field["vgpr_count"]),
                int(field["group_segment_fixed_size"]),
                int(field["private_segment_fixed_size"]),
                int(field["vgpr_spill_count"]),
                int(field["sgpr_spill_count"]),
            )
    return kernels


def images_in(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yields each target and its code. src/jit/precompiled.rs describes the format."""
    content = path.read_bytes()
    if not content.startswith(b"\x89ferryk\n"):
        yield path.name, content
        return
    body = io.BytesIO(content[8 + 4 + 32 :])

    def number() -> int:
        return int.from_bytes(body.read(4), "little")

    _origin = body.read(number())
    for _ in range(number()):
        yield body.read(number()).decode(), body.read(number())


def main() -> None:
    paths = [Path(argument) for argument in sys.argv[1:] if not argument.startswith("--")]
    if not paths:
        sys.exit(__doc__)
    faults = []
    for path in paths:
        for target, image in images_in(path):
            kernels = read_code_object(image) if target.startswith("gfx") else read_cubin(image)
            if not kernels:
                faults.append(f"{path} has no kernel for {target}")
            for kernel, usage in kernels.items():
                spills = usage.spilled_registers or (usage.spilled_scalars and "--scalar-spills" not in sys.argv)
                if usage.scratch_bytes or spills:
                    faults.append(f"{path}: {kernel} for {target}: {usage}")
            if "--table" in sys.argv:
                print_rows(target, kernels)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
