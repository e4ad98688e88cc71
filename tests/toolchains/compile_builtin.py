#!/usr/bin/env python3
"""Compiles a built-in kernel as ferry would on a device: compile_builtin.py LIBRARY SOURCE TARGET OUTPUT.

LIBRARY has NVRTC or hipRTC for a .cu source. For .ptx, it is the compiler inside NVIDIA's driver.
"""

import ctypes
import re
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path


class Compiler:
    """The three compilers' interfaces differ little beyond their names."""

    def __init__(self, library: str, prefix: str) -> None:
        self.library, self.prefix, self.program = ctypes.CDLL(library), prefix, c_void_p()

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, self.prefix + name)(*arguments):
            sys.exit(f"{self.prefix}{name} returned {status}")

    def fetch(self, what: str) -> bytes:
        size = c_size_t()
        self.call(f"Get{what}Size", self.program, byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        if size.value:
            self.call(f"Get{what}", self.program, buffer)
        return buffer.raw[: size.value]

    def run(self, name: str, options: list[str], log: str, product: str) -> bytes:
        """A warning about the source counts as a failure."""
        array = (c_char_p * len(options))(*(option.encode() for option in options))
        status = getattr(self.library, self.prefix + name)(self.program, len(options), array)
        messages = self.fetch(log).rstrip(b"\0").decode()
        messages = re.sub(r"nvrtc: warning: Architectures prior to .*", "", messages).strip()
        if status or messages:
            sys.exit(f"{self.prefix}{name} returned {status}: {messages}")
        return self.fetch(product)


def assemble(library: str, ptx: bytes, target: str) -> bytes:
    compiler = Compiler(library, "nvPTXCompiler")
    compiler.call("Create", byref(compiler.program), c_size_t(len(ptx)), ptx)
    return compiler.run("Compile", [f"--gpu-name={target}"], "ErrorLog", "CompiledProgram")


def compile_source(library: str, source: bytes, target: str) -> bytes:
    # The options are those of src/backend/gpu/cuda/nvrtc.rs and src/backend/gpu/hip/hiprtc.rs.
    if target.startswith("gfx"):
        prefix, product, options = "hiprtc", "Code", [f"--offload-arch={target}", "-std=c++17", "-O3"]
    else:
        prefix, product = "nvrtc", "CUBIN"
        options = [f"--gpu-architecture={target}", "--std=c++17", "--device-as-default-execution-space"]
    compiler = Compiler(library, prefix)
    compiler.call("CreateProgram", byref(compiler.program), source, b"ferry-generated.cu", 0, None, None)
    return compiler.run("CompileProgram", options, "ProgramLog", product)


def with_headers(source: Path) -> bytes:
    """Returns the text that src/launch/gpu_code.rs gives the compilers."""
    return re.sub(
        rb'(?m)^#include "(.*)"$', lambda line: (source.parent / line[1].decode()).read_bytes(), source.read_bytes()
    )


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    library, source, target, output = sys.argv[1:]
    translate = assemble if source.endswith(".ptx") else compile_source
    Path(output).write_bytes(translate(library, with_headers(Path(source)), target))


if __name__ == "__main__":
    main()
