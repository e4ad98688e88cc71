"""A kernel's arguments, and the two ways to run it: through ferry, and one index after another in the plain build."""

import ctypes
import math
import shlex
import sys
from dataclasses import dataclass

TYPES = {"double": ctypes.c_double, "float": ctypes.c_float, "int": ctypes.c_int, "long": ctypes.c_long}
DEVICE, MAP_TO, MAP_RELEASE, SYNC = 0, 1, 0, ctypes.c_int64(0)


@dataclass
class Array:
    type: str
    values: list

    def memory(self):
        return (TYPES[self.type] * len(self.values))(*self.values)


@dataclass
class Total:
    kind: str  # SUM, MIN or MAX
    type: str
    length: int
    is_on_device: bool = False

    def filled(self, value):
        return (TYPES[self.type] * self.length)(*[value] * self.length)

    def memory(self):
        """The result must overwrite this."""
        return self.filled(77)

    def identity(self):
        highest = {"int": 2**31 - 1, "long": 2**63 - 1}.get(self.type, math.inf)
        return self.filled({"SUM": 0, "MIN": highest, "MAX": -highest - 1}[self.kind])

    def combine(self, parts):
        return [{"SUM": sum, "MIN": min, "MAX": max}[self.kind](column) for column in zip(*parts, strict=True)]


@dataclass
class Settings:
    """A structure by value, with a pointer to a mapped table."""

    table: Array

    class Layout(ctypes.Structure):
        _fields_ = [("tag", ctypes.c_char), ("scale", ctypes.c_double * 2), ("table", ctypes.c_void_p)]

    def memory(self):
        return self.table.memory()

    def value(self, table):
        return self.Layout(b"\x05", (0.75, 1.5), ctypes.addressof(table))


@dataclass
class Shared:
    """Doubles that a team shares. Only the plain build takes an argument for them."""

    length: int

    def memory(self):
        return Array("double", [math.nan] * self.length).memory()


@dataclass
class Launch:
    kernel: str
    extent: int
    arguments: list  # Each is an int, or one of the classes above.

    def memories(self):
        return [None if isinstance(argument, int) else argument.memory() for argument in self.arguments]

    def results(self, memories):
        return [
            list(it) for given, it in zip(self.arguments, memories, strict=True) if isinstance(given, Array | Total)
        ]

    def run_plainly(self, library):
        memories = self.memories()
        totals = {at: [] for at, argument in enumerate(self.arguments) if isinstance(argument, Total)}
        for index in range(self.extent):
            passed = []
            for at, (argument, memory) in enumerate(zip(self.arguments, memories, strict=True)):
                match argument:
                    case int():
                        passed.append(argument)
                    case Settings():
                        passed.append(argument.value(memory))
                    case Total():
                        totals[at].append(argument.identity())
                        passed.append(totals[at][-1])
                    case _:
                        passed.append(memory)
            library[self.kernel](ctypes.c_long(index), *passed)
        for at, parts in totals.items():
            memories[at] = self.arguments[at].combine(parts)
        return self.results(memories)


class Ferry:
    class Argument(ctypes.Structure):
        _fields_ = [("words", ctypes.c_uint64 * 3)]

    def __init__(self, libdir):
        self.library = ctypes.CDLL(f"{libdir}/libferry.so")
        self.library.ferry_last_error.restype = ctypes.c_char_p

    def call(self, name, *arguments):
        if self.library[name](*arguments):
            sys.exit(self.library.ferry_last_error().decode())

    def argument(self, kind, *arguments):
        function = self.library[f"ferry_arg_{kind}"]
        function.restype = self.Argument
        return function(*arguments)

    def run(self, path, options, launch):
        kernel, memories, passed, mapped, structures = ctypes.c_int64(), launch.memories(), [], [], []
        texts = (text.encode() for text in (path, launch.kernel, shlex.join(options)))
        self.call("ferry_kernel_create_from_file_with_options", *texts, ctypes.byref(kernel))
        for argument, memory in zip(launch.arguments, memories, strict=True):
            match argument:
                case int():
                    passed.append(self.argument("i32", argument))
                case Settings():
                    structures.append(argument.value(memory))
                    passed.append(self.argument("struct", ctypes.byref(structures[-1]), size_of(structures[-1])))
                    mapped.append(memory)
                case Array() | Total():
                    passed.append(self.argument("ptr", memory))
                    mapped += [memory] if isinstance(argument, Array) or argument.is_on_device else []
        for memory in mapped:
            self.call("ferry_map_enter", memory, size_of(memory), MAP_TO, DEVICE)
        extent, array = ctypes.byref(ctypes.c_int64(launch.extent)), (self.Argument * len(passed))(*passed)
        self.call("ferry_parallel_for", kernel, 1, extent, len(passed), array, DEVICE, SYNC)
        for memory in mapped:
            self.call("ferry_update_from", memory, size_of(memory), DEVICE, SYNC)
            self.call("ferry_map_exit", memory, size_of(memory), MAP_RELEASE, DEVICE)
        return launch.results(memories)


def size_of(memory):
    return ctypes.c_size_t(ctypes.sizeof(memory))
