"""Turns a seed into one source for ferry, the same as plain C, and the launches of its kernels."""

import re
from dataclasses import dataclass

from teams import Teams

AWKWARD = """j0 j1 y0 y1 gamma index norm min max abs exp10 sincos rsqrt signal time div erf cbrt exp2 isnan finite
significand drem round trunc log2 hypot pow tan memcpy memset printf malloc exit strlen main class new this template
delete private and or not xor try operator namespace using virtual friend export explicit linux unix i386 errno assert
warpSize threadIdx blockDim dim3 double2 float4 uint ulong clock atomicAdd saturate norm3d rnorm normcdf sinpi
ferry_i ferry_sum ferry_loop ferry_any ferry_0 size_t intptr_t int64_t T I N complex std cuda hip"""
COMPLEX_MACROS = ["I", "complex"]
DEFINES = ["-DBINS=20", "-DHALF(x)=((x) / 2)"]
ORDINARY_KERNELS, SHAPED_KERNELS, TEAM_KERNELS = 6, 3, 3


@dataclass
class Sources:
    """`kernels` includes `header` as "definitions.h". Both builds need `DEFINES`."""

    header: str
    kernels: str
    plain: str
    launches: list


def sources(seed):
    """Odd seeds use complex numbers."""
    generator = Teams(seed, has_complex=seed % 2 == 1)
    definitions = generator.definitions()
    makers = [generator.kernel] * ORDINARY_KERNELS + [generator.shaped_kernel] * SHAPED_KERNELS
    makers += [generator.team_kernel] * TEAM_KERNELS
    texts, launches = zip(*(make(f"k{number}") for number, make in enumerate(makers)), strict=True)
    kernels = "\n".join([*texts, ""])

    awkward = [name for name in AWKWARD.split() if not (generator.has_complex and name in COMPLEX_MACROS)]
    generator.random.shuffle(awkward)
    # The first names are those at file scope.
    chosen = [number for number in range(1, generator.count + 1) if generator.random.random() < 20 / (number + 20)]
    names = dict(zip(chosen, awkward, strict=False))

    def for_ferry(text):
        return re.sub(r"@(\d+)@", lambda match: names.get(int(match[1]), f"v{match[1]}"), text)

    plain = re.sub(r"@(\d+)@", r"plain\1", f"{definitions}\n{kernels}")
    return Sources(
        header=f"#define LENGTH(name, value) static const int name = value\n{for_ferry(definitions)}\n",
        kernels=f'#include "definitions.h"\n{for_ferry(kernels)}',
        plain=f'#include "plain.h"\n#define LENGTH(name, value) enum {{ name = value }}\n{plain}',
        launches=list(launches),
    )
