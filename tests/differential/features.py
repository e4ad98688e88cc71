"""Adds shapes, structures by value, array totals, atomics, complex numbers and random numbers to the random kernels."""

from launches import Array, Launch, Settings, Total
from ordinary import Ordinary

ROWS, COLUMNS, CELLS = 5, 7, 4


class Features(Ordinary):
    def __init__(self, seed, has_complex):
        super().__init__(seed)
        self.has_complex, self.settings, self.grid_helper = has_complex, self.name(), None
        # The ordinary kernels and helpers come first, and use none of this.
        self.is_extended = False

    def maybe(self, chance):
        return self.is_extended and self.random.random() < chance

    def may_have_complex_arrays(self, scope):
        """g++, which the stand-in GPUs use, wrongly refuses a jump past an array of a class with constructors."""
        return not scope.is_jumped_over

    def row(self, scope):
        """A row of one of the grids, and its length."""
        grid, rows, columns = self.random.choice(scope.grids)
        forms = ["{g}[{k}]", "{g}[{k}]", "(*({g} + {k}))", "(*({k} + {g}))", "(&{g}[{k}])[0]"]
        forms += ["((const double (*)[{c}])&{g}[0][0])[{k}]", "({g} + {r})[-1 - (int)({k})]"]
        at = f"{self.integer(scope, 1)} % {rows}"
        return self.random.choice(forms).format(g=grid, k=at, r=rows, c=columns), columns

    def complex(self, scope, depth=2):
        """Of a moderate size. No function gets near a branch cut."""

        def part():
            return self.complex(scope, depth - 1)

        def real():
            return self.real(scope, 0)

        def right_half():
            return f"CMPLX(1 + fabs({real()}), {real()})"

        def exact():
            return f"CMPLXF({self.integer(scope, 1)} % 4, 0.5)"

        def literal():
            return f"(double complex[]){{{part()}, {real()}}}[{self.integer(scope)} % 2]"

        known = [*scope.complexes, *scope.complex_variables * 2]
        if depth == 0:
            return self.random.choice([*known, "I", f"({real()} + {real()} * I)", f"CMPLX({real()}, 1)", exact()])
        bounded = ["csin", "ccos", "csinh", "ccosh", "ctan", "ctanh", "cexp"]
        return self.one_of(
            lambda: self.complex(scope, 0),
            lambda: f"({part()} {self.random.choice('+-*')} {part()})",
            lambda: f"({real()} {self.random.choice('+-*')} {part()})",
            lambda: f"({part()} {self.random.choice('+-*/')} {self.random.choice(['2', '0.5f', '4u'])})",
            lambda: f"({self.one_of(part, real)} / {right_half()})",
            lambda: f"{self.random.choice(['conj', '-', '+', '(double complex)'])}(1.0 * {part()})".join("()"),
            lambda: f"{self.random.choice(['clog', 'csqrt'])}({right_half()})",
            lambda: f"{self.random.choice(bounded)}(CMPLX(sin({real()}), cos({real()})))",
            lambda: f"cpow({right_half()}, {exact()} / 4)",
            lambda: f"({self.integer(scope)} % 2 ? {part()} : {self.one_of(part, real)})",
            lambda: f"({exact()} {self.random.choice(['==', '!=', '&&'])} {exact()} ? {part()} : I)",
            self.may_have_complex_arrays(scope) and literal,
        )

    def real(self, scope, depth=2):
        if depth == 0 or not self.maybe(0.4):
            return super().real(scope, depth)

        def of_grid():
            row, columns = self.row(scope)
            return f"{row}[{self.integer(scope, 1)} % {columns}]"

        def through_helper():
            grid, rows, columns = self.random.choice(scope.grids)
            return f"{self.grid_helper}({rows}, {columns}, {grid}, {self.integer(scope, 1)})"

        def drawn():
            function = self.random.choice(["ferry_uniform", "ferry_normal"])
            words = (f"{self.integer(scope, 1)} * {self.random.choice(['1', '0x987654321ul'])}" for _ in range(3))
            return f"{function}({', '.join(words)})"

        def of_complex():
            function = self.random.choice(["creal", "cimag", "(double)", "fabs"])
            return f"sin({function}({self.complex(scope, depth)}))"

        return self.one_of(
            scope.grids and of_grid,
            scope.grids and self.grid_helper and through_helper,
            self.has_complex and of_complex,
            drawn,
            lambda: f"HALF(({self.real(scope, depth - 1)}))",
        )

    def grid_declaration(self, scope):
        name, other, (grid, rows, columns) = self.name(), self.name(), self.random.choice(scope.grids)
        choice = self.random.randrange(4)
        if choice == 0:
            row, length = self.row(scope)
            scope.arrays.append((name, length, False))
            return f"const double *{name} = {row};"
        if choice == 1:
            scope.grids.append((name, columns, rows))
            return f"typedef const double {other}[{rows}]; {other} *{name} = ({other} *){grid};"
        if choice == 2:
            moves = ["{0}++;", "++{0};", "{0} += 2, {0}--;", "{0} += {1}, {0} -= {1} - 2, --{0};"]
            scope.grids.append((f"({name} - 1)", rows, columns))
            scope.integers += [f"({name} - {grid})", f"(long)(sizeof *{name} / 8)"]
            return f"const double (*{name})[{columns}] = {grid}; {self.random.choice(moves).format(name, rows)}"
        loop = f"for (const double (*{other})[{columns}] = {grid}; {other} < {grid} + {rows}; {other}++)"
        text = f"double {name} = 0; {loop} {name} += (*{other})[{self.integer(scope, 1)} % {columns}] / 4;"
        scope.variables.append(name)
        return text

    def complex_declaration(self, scope):
        name, (a, b) = self.name(), (self.complex(scope, 1) for _ in range(2))
        forms = [(f"double complex {name} = {a};", [name])]
        # On a GPU, no jump may pass a declaration that both defines a structure and initialises a variable.
        if not scope.is_jumped_over:
            forms.append((f"struct {{ int n; double complex z; }} {name} = {{1, {a}}};", [f"{name}.z"]))
        if self.may_have_complex_arrays(scope):
            forms += [
                (f"complex double {name}[3] = {{[2] = {a}, [0] = {b}}};", [f"{name}[1]", f"{name}[2]"]),
                (f"double _Complex {name}[2][2] = {{{a}, 2, {b}}};", [f"{name}[0][1]", f"{name}[1][0]"]),
            ]
        text, variables = self.random.choice(forms)
        scope.complex_variables += variables
        scope.reals.append(f"sin(cimag({variables[-1]}))")
        return text

    def philox_declaration(self, scope):
        counter, key, out = self.name(), self.name(), self.name()
        words = [f"{self.integer(scope, 1)} * 2654435761u" for _ in range(3)]
        scope.integers.append(f"(int)({out}[{self.random.randrange(4)}] % 1009)")
        arrays = f"{counter}[4] = {{{words[0]}, 1, {words[1]}}}, {key}[2] = {{7, {words[2]}}}, {out}[4]"
        return f"uint32_t {arrays}; ferry_philox({counter}, {key}, {out});"

    def declaration(self, scope):
        if not self.maybe(0.6):
            return super().declaration(scope)
        makers = [scope.grids and self.grid_declaration, self.has_complex and self.complex_declaration] * 2
        return self.random.choice([maker for maker in [*makers, self.philox_declaration] if maker])(scope)

    def assignment(self, scope):
        if not (scope.complex_variables and self.maybe(0.5)):
            return super().assignment(scope)
        target, turn = self.random.choice(scope.complex_variables), f"cexp(I * {self.real(scope, 0)})"
        forms = [f"= {self.complex(scope, 1)} / 4", f"+= {self.real(scope, 1)}", "-= I", f"*= {turn}", f"/= {turn}"]
        return f"{target} {self.random.choice(forms)};"

    def definitions(self):
        lines = ["#include <complex.h>"] * self.has_complex + [super().definitions()]
        lines.append(f"typedef struct {{ char tag; double scale[2]; const double *table; }} {self.settings};")
        name, rows, columns, grid, number = (self.name() for _ in range(5))
        scope = self.globals.inner()
        scope.grids.append((grid, rows, columns))
        scope.integers.append(number)
        self.is_extended = True
        row, _ = self.row(scope)
        text, result = self.body(scope, is_plain=True)
        self.is_extended, self.grid_helper = False, name
        head = f"double {name}(long {rows}, int {columns}, const double {grid}[{rows}][{columns}], long {number})"
        return "\n".join([*lines, f"FERRY_FUNCTION {head} {{\n{text}\nreturn sin({result} + {row}[1]);\n}}"])

    def total(self):
        """A reduction's declaration, its argument, and a function that makes a statement that contributes to it."""
        name, kind = self.name(), self.random.choice(["SUM", "SUM", "MIN", "MAX"])
        number = self.random.choice(["double", "double", "long", "int", "float"])
        is_complex = self.has_complex and kind == "SUM" and self.random.random() < 0.3
        shape = self.random.choice([[], [], [3], [2, 2], [20]])
        brackets = "".join(f"[{'BINS' if length == 20 else length}]" for length in shape)
        declared = f"FERRY_{kind} {'double complex' if is_complex else number} {'' if shape else '*'}{name}{brackets}"
        length = (1 + is_complex) * (4 if len(shape) == 2 else sum(shape) or 1)
        argument = Total(kind, "double" if is_complex else number, length, self.random.random() < 0.5)

        def contribute(scope):
            indices = (self.random.choice([f"{self.integer(scope, 1)} % {it}", it - 1]) for it in shape)
            target = name + "".join(f"[{index}]" for index in indices) if shape else f"*{name}"
            # Sums of small integers are exact in a float too.
            value = self.real(scope, 1) if number == "double" else f"({number})({self.integer(scope)} % 9 - 3.0)"
            value = self.complex(scope, 1) if is_complex else value
            if kind == "SUM":
                forms = [f"{target} += {value};", f"{target} -= {value};", f"{target} = {target} + {value};"]
            else:
                forms = [f"if ({value} {'<' if kind == 'MIN' else '>'} {target}) {target} = {value};"]
                forms += [f"{target} = f{kind.lower()}({target}, {value});"] * 2 * (number == "double")
            return self.random.choice(["", "", f"if ({self.integer(scope)} % 3 == 1) "]) + self.random.choice(forms)

        return declared, argument, contribute

    def atomic(self, scope, own_cell):
        """An update of `counts` or `peaks` whose result does not depend on the order. Nothing else uses `own_cell`."""
        whole, real, seen, now = self.integer(scope), self.real(scope, 1), self.name(), self.name()
        swap = f"ferry_atomic_compare_exchange(counts + 3, {seen}, {seen} ^ {whole})"
        return self.random.choice(
            [
                f"ferry_atomic_add(&counts[0], {whole});",
                f"ferry_atomic_min(&counts[1], {whole} - 50L);",
                f"ferry_atomic_max(&counts[2], {whole});",
                f"for (long {seen} = 0, {now}; ({now} = {swap}) != {seen};) {seen} = {now};",
                f"ferry_atomic_add(peaks, {real});",
                f"ferry_atomic_min(&peaks[1], {real});",
                f"ferry_atomic_max(&peaks[2], {real});",
                f"ferry_atomic_add(&peaks[3], ferry_atomic_exchange(&{own_cell}, {real}));",
            ]
        )

    def parameters(self, extent, columns):
        """The scope, the parameters, the arguments and the reductions of a kernel that writes `y[i][columns]`."""
        self.is_extended, scope = True, self.globals.inner()
        scope.integers += ["i", "i", "s.tag"]
        scope.reals += ["x[i % m][1]", "cube[1][i % m][2][1]"]
        scope.grids.append(("x", "m", "n"))
        scope.arrays += [("s.scale", 2, False), ("s.table", "n", False), ("cube[0][m - 1][n]", 3, False)]

        def values(count):
            return [self.random.uniform(-2, 2) for _ in range(count)]

        declared = {
            "int m": ROWS,
            "int n": columns,
            "const double x[m][n]": Array("double", values(ROWS * columns)),
            "const double cube[2][m][n + 1][3]": Array("double", values(6 * ROWS * (columns + 1))),
            f"{self.settings} s": Settings(Array("double", values(columns))),
            "double y[][n]": Array("double", values(extent * columns)),
            f"long counts[{CELLS}]": Array("long", [0] * CELLS),
            "double *peaks": Array("double", [0] * CELLS),
        }
        totals = [self.total() for _ in range(self.random.randint(1, 3))]
        declared |= {text: argument for text, argument, _ in totals}
        return scope, declared, [contribute for *_, contribute in totals]

    def shaped_kernel(self, name):
        extent = 270
        scope, declared, totals = self.parameters(extent, COLUMNS)
        text, result = self.body(scope, self.random.random() < 0.3)
        lines = [text, f"y[i][0] = {result};", *(contribute(scope) for contribute in totals * 2)]
        lines += [self.atomic(scope, "y[i][1]") for _ in range(self.random.choice([0, 3]))]
        head = f"FERRY_KERNEL void {name}(ferry_index i, {', '.join(declared)})"
        return "\n".join([f"{head} {{", *lines, "}"]), Launch(name, extent, list(declared.values()))
