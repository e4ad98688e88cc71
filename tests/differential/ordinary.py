"""Random kernels of ordinary C, with no undefined behaviour.

Integers and the inputs alone decide branches and indices, so rounding changes no path. Names stand between `@` signs,
so that ferry can get awkward ones and the plain build harmless ones.
"""

import copy
import random
from dataclasses import dataclass, field

from launches import Array, Launch, Total

ITERATIONS = 300


@dataclass
class Scope:
    """What an expression may use."""

    reals: list = field(default_factory=list)
    variables: list = field(default_factory=list)
    integers: list = field(default_factory=list)
    arrays: list = field(default_factory=list)  # (name, length, is it writable)
    complexes: list = field(default_factory=list)
    complex_variables: list = field(default_factory=list)
    grids: list = field(default_factory=list)  # (name, rows, columns), of constant doubles
    is_jumped_over: bool = False

    def inner(self):
        return Scope(**{name: copy.copy(part) for name, part in vars(self).items()})

    def read_only(self):
        inner = self.inner()
        inner.reals, inner.variables = self.reals + self.variables, []
        inner.complexes, inner.complex_variables = self.complexes + self.complex_variables, []
        inner.arrays = [(name, length, False) for name, length, _ in self.arrays]
        return inner


class Ordinary:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.globals, self.helpers, self.macros, self.lengths = Scope(), [], [], []
        self.record, self.members, self.kind = self.name(), [self.name() for _ in range(3)], self.name()

    def name(self):
        self.count += 1
        return f"@{self.count}@"

    def one_of(self, *makers):
        return self.random.choice([maker for maker in makers if maker])()

    def number(self):
        return f"{self.random.uniform(0.1, 2):.3f}"

    def integer(self, scope, depth=2):
        """From 0 to a few thousand."""
        if depth == 0 or self.random.random() < 0.3:
            return self.random.choice([*scope.integers * 2, str(self.random.randrange(9))])
        a, b = self.integer(scope, depth - 1), self.integer(scope, depth - 1)
        forms = ["({} + {})", "({} * {} % 13)", "({} ^ {})", "({} & {})", "({} / ({} + 1))", "({} < {})"]
        return self.random.choice([*forms, "((unsigned char){} >> ({} & 3))", "(!{} || {} % 2)"]).format(a, b)

    def element(self, scope, writable=False):
        name, length, _ = self.random.choice([array for array in scope.arrays if array[2] or not writable])
        index = f"{self.integer(scope)} % {length}"
        return self.random.choice([f"{name}[{index}]", f"{name}[{index}]", f"(*({name} + {index}))"])

    def real(self, scope, depth=2):
        """Of a size that stays moderate."""

        def part():
            return self.real(scope, depth - 1)

        def leaf():
            return self.random.choice([*scope.reals, *scope.variables * 2, self.number()])

        if depth == 0:
            return self.one_of(leaf, leaf, scope.arrays and (lambda: self.element(scope)))
        return self.one_of(
            lambda: self.real(scope, 0),
            lambda: f"({part()} {self.random.choice('+-')} {part()})",
            lambda: f"({part()} * {self.number()})",
            lambda: f"({part()} / (1 + fabs({part()})))",
            lambda: f"{self.random.choice(['sin', 'cos', 'fabs'])}({part()})",
            lambda: f"{self.random.choice(['fmin', 'fmax'])}({part()}, {part()})",
            lambda: f"({self.integer(scope)} % 2 ? {part()} : {part()})",
            lambda: f"({self.integer(scope)} % 7 * 0.25)",
            lambda: f"(double[]){{{part()}, {part()}}}[{self.integer(scope)} % 2]",
            self.macros and (lambda: f"{self.random.choice(self.macros)}(({part()}), ({part()}))"),
            self.helpers and (lambda: self.random.choice(self.helpers)(scope, part)),
        )

    def record_value(self, scope):
        scalar, array, whole = self.members
        a, b, n = self.real(scope, 1), self.real(scope, 1), self.integer(scope, 1)
        forms = [f"{a}, {{{b}, 1}}, {n}", f"{a}, {b}", f".{whole} = {n}, .{array}[1] = {b}, .{scalar} = {a}"]
        return "{" + self.random.choice(forms) + "}"

    def declaration(self, scope):
        name, choice = self.name(), self.random.randrange(7)
        if choice == 0:
            text = (
                f"{self.random.choice(['int', 'const long', 'register unsigned'])} {name} = {self.integer(scope)} % 50;"
            )
            scope.integers.append(name)
        elif choice == 1:
            text = f"enum {self.kind} {name} = {self.integer(scope)} % 3;"
            scope.integers.append(name)
        elif choice in (2, 3):
            spelling, length = self.random.choice(self.lengths)
            values = [self.real(scope, 1) for _ in range(self.random.randint(1, length))]
            if self.random.random() < 0.2:
                values = [f"[{at}] = {value}" for at, value in reversed(list(enumerate(values)))]
            text = f"double {name}[{spelling}] = {{{', '.join(values)}}};"
            scope.arrays.append((name, length, True))
        elif choice == 4:
            text = f"{self.record} {name} = {self.record_value(scope)};"
            scope.variables.append(f"{name}.{self.members[0]}")
            scope.arrays.append((f"{name}.{self.members[1]}", 2, True))
            scope.integers.append(f"{name}.{self.members[2]}")
        elif choice == 5 and scope.variables:
            a, b = self.random.choice(scope.variables), self.random.choice(scope.variables)
            text = f"double *{name} = {self.integer(scope)} % 2 ? (void *)&{a} : (void *)&{b};"
            scope.variables.append(f"(*{name})")
        else:
            text = f"double {name} = {self.real(scope)};"
            scope.variables.append(name)
        return text

    def assignment(self, scope):
        has_array = any(writable for *_, writable in scope.arrays)
        target = self.element(scope, True) if has_array and self.random.random() < 0.6 else None
        target = target or self.random.choice(scope.variables)
        return f"{target} {self.random.choice(['=', '+=', '-='])} {self.real(scope)};"

    def block(self, scope, depth, is_plain):
        """With `is_plain` it declares only numbers, so that more of the kernels get vector loops."""
        lines = []
        for _ in range(self.random.randint(1, 4)):
            choice = self.random.randrange(10 if depth else 6)
            if choice < 3 and not is_plain:
                lines.append(self.declaration(scope))
            elif choice < 6:
                lines.append(self.assignment(scope))
            else:
                inner, name = scope.inner(), self.name()
                inner.integers += [name] if choice == 6 else []
                if choice >= 8:
                    # C allows no jump past a pointer to rows of variable length.
                    inner.grids, inner.is_jumped_over = [], True
                first = self.assignment(inner)
                test, body = self.integer(scope), self.block(inner, depth - 1, is_plain)
                lines += {
                    6: [f"for (int {name} = 0; {name} < {self.random.randint(1, 4)}; {name}++) {{\n{body}\n}}"],
                    7: [f"if ({test} % 3) {{\n{body}\n}} else {first}"],
                    8: [f"switch ({test} % 3) {{ case 0: {first} case 1:; {body} break; default:; }}"],
                    9: [f"{{\nif ({test} % 2) goto {name};\n{body}\n{name}:;\n}}"],
                }[choice]
        return "\n".join(lines)

    def body(self, scope, is_plain=False):
        total = self.name()
        start = f"double {total} = {self.real(scope, 0 if is_plain else 1)};"
        scope.variables.append(total)
        text = self.block(scope, self.random.randint(0, 2), is_plain)
        parts = [*scope.variables, *(self.element(scope) for _ in scope.arrays[:3]), self.real(scope, 1)]
        return f"{start}\n{text}", " + ".join(parts)

    def helper(self):
        name, a, n, scope = self.name(), self.name(), self.name(), self.globals.inner()
        scope.integers.append(n)
        by_value = self.random.random() < 0.3
        scope.reals.append(f"{a}.{self.members[0]}" if by_value else a)
        scope.arrays += [(f"{a}.{self.members[1]}", 2, False)] if by_value else []
        text, result = self.body(scope, self.random.random() < 0.5)

        def call(caller, part):
            first = f"({self.record}){{{part()}, {{{part()}, 1}}}}" if by_value else part()
            return f"{name}({first}, {self.integer(caller, 1)})"

        self.helpers.append(call)
        head = self.random.choice(["FERRY_FUNCTION", "FERRY_FUNCTION", "static", "static inline"])
        kind = self.record if by_value else "double"
        return f"{head} double {name}({kind} {a}, long {n}) {{\n{text}\nreturn sin({result});\n}}"

    def kernel(self, name):
        scope = self.globals.inner()
        scope.integers.append("i")
        scope.reals += ["x[i]", "x[i]", "x[2 * i + 1]", "x[i * i % 600]"]
        text, result = self.body(scope, self.random.random() < 0.25)
        total = self.random.choice(["", f"*sum += {self.real(scope, 1)};", "sum[0] = y[i];"])
        head = f"FERRY_KERNEL void {name}(ferry_index i, const double *x, double *y, FERRY_SUM double *sum)"
        x = [0.25 + 0.01 * at for at in range(2 * ITERATIONS + 1)]
        arguments = [Array("double", x), Array("double", [0] * ITERATIONS), Total("SUM", "double", 1)]
        return f"{head} {{\n{text}\ny[i] = {result};\n{total}\n}}", Launch(name, ITERATIONS, arguments)

    def definitions(self):
        """The types, constants, macros and helpers that the kernels use."""
        scalar, array, whole = self.members
        first, second, table, enumerator, length = (self.name() for _ in range(5))
        size = self.random.randint(2, 5)
        lines = [
            f"typedef struct {{ double {scalar}, {array}[2]; int {whole}; }} {self.record};",
            f"enum {self.kind} {{ {self.name()}, {self.name()}, {enumerator} }};",
            f"static const double {first} = {self.number()}, {second} = {first} * {first} + 1;",
            f"static const double {table}[] = {{{first}, [2] = {second} / 2, {self.number()}}};",
            f"LENGTH({length}, {size});",
            "#define MEAN(a, b) (((a) + (b)) / 2)",
            "#define FIRST(a, ...) a",
            "#define JOINED(a, b) ME##AN(FIRST(b, a), a)",
        ]
        self.globals = Scope([first, second], [], [enumerator, length], [(table, 4, False)])
        self.macros, self.lengths = ["MEAN", "FIRST", "JOINED"], [(length, size), (enumerator, 2), ("3", 3), ("8", 8)]
        lines += [self.helper() for _ in range(self.random.randint(0, 3))]
        return "\n".join(lines)
