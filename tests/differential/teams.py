"""Adds team kernels, whose results do not depend on the team's size.

A kernel is a list of steps. Between them, everything in scope has the same value in every member, and what the team has
written to shared memory is behind a barrier.
"""

from features import Features
from launches import Launch, Shared

TEAMS = 3
BARRIER = "ferry_team_barrier();"


class Teams(Features):
    def team_loop(self, scope, count, statements):
        """`statements` makes the last statements of the body, from its scope and its index."""
        inner, index, own = scope.read_only(), self.name(), self.name()
        inner.integers += [index] * 3
        inner.reals += [f"x[i % m][{index} % n]"] * 2
        start = f"double {own} = {self.real(inner, 1)};"
        inner.variables.append(own)
        block = self.block(inner, self.random.randint(0, 1), self.random.random() < 0.7)
        return "\n".join([f"FERRY_TEAM_FOR({index}, {count}) {{", start, block, *statements(inner, index), "}"])

    def loop_count(self):
        return self.random.choice(["n", "n", "(long)n - 1", "m", "2u * n", "0"])

    def accumulator(self, scope):
        """A declaration, a function that makes an update in a loop, and an expression for the team's result."""
        name, pointer, (scalar, array, _) = self.name(), self.name(), self.members

        def sum_into(declared, target, result):
            def update(inner):
                return f"{target(inner)} {self.random.choice(['+=', '-='])} {self.real(inner, 1)};"

            return declared, update, f"ferry_team_sum({result})"

        def extreme(kind):
            def update(inner):
                return f"{name} = f{kind}({', '.join(self.random.sample([name, self.real(inner, 1)], 2))});"

            return f"double {name} = {self.real(scope, 0)};", update, f"ferry_team_{kind}({name})"

        def whole(form):
            return f"int {name} = 0;", lambda inner: form.format(name, self.integer(inner)), f"ferry_team_sum({name})"

        def of_complex():
            def update(inner):
                return f"{name} += {self.complex(inner, 1)};"

            return f"double complex {name} = 0;", update, f"cimag(ferry_team_sum({name}) * (1 + I))"

        number, pair, record = f"double {name} = 0", f"double {name}[2] = {{0}};", f"{self.record} {name} = {{0}};"
        both, members = f"{name}[0] + 2 * {name}[1]", [f"{name}.{scalar}", f"{name}.{array}[1]"]
        return self.one_of(
            lambda: sum_into(f"{number};", lambda _: name, name),
            lambda: sum_into(
                f"{number}, *{pointer} = &{name};", lambda _: self.random.choice([name, f"*{pointer}"]), name
            ),
            lambda: sum_into(pair, lambda _: f"{name}[{self.random.choice('01')}]", both),
            lambda: sum_into(pair, lambda inner: f"{name}[{self.integer(inner, 1)} % 2]", both),
            lambda: sum_into(record, lambda _: self.random.choice(members), " - ".join(members)),
            lambda: extreme("min"),
            lambda: extreme("max"),
            lambda: whole(self.random.choice(["{}++;", "{} += {} % 5;", "{0} = {0} + {1} % 5;"])),
            self.has_complex and of_complex,
        )

    def reducing_step(self, scope):
        accumulators = [self.accumulator(scope) for _ in range(self.random.randint(1, 3))]

        def statements(inner, _):
            updates = [update(inner) for _, update, _ in accumulators * 2]
            updates.insert(self.random.randint(1, len(updates)), f"if ({self.integer(inner)} % 3 == 1) continue;")
            return updates

        lines = [declared for declared, *_ in accumulators] + [self.team_loop(scope, self.loop_count(), statements)]
        for *_, result in accumulators:
            name = self.name()
            lines.append(f"const double {name} = {result} / (double)n;")
            scope.reals += [name] * 3
        return "\n".join(lines)

    def sharing_step(self, scope, array=None):
        """Fills shared memory, which is new unless `array` names some."""
        name, length = array or self.name(), "n" if array else self.random.choice([3, 130])
        scope.arrays = [it for it in scope.arrays if it[0] != name]
        loop = self.team_loop(scope, length, lambda inner, at: [f"{name}[{at}] = {self.real(inner, 1)};"])
        scope.arrays += [(name, length, False)] * 3
        # A step may be repeated, so the first barrier waits for those who still read the old values.
        return "\n".join(["" if array else f"FERRY_SHARED double {name}[{length}];", BARRIER, loop, BARRIER])

    def leading_step(self, scope):
        name, value, member = self.name(), self.real(scope, 1), self.members[1]
        record = f"{self.record} {name} = {{0}}; if (ferry_team_leader()) {name}.{member}[1] = {value};"
        text, result = self.random.choice(
            [
                (f"double {name} = ferry_team_broadcast(ferry_team_leader() ? {value} : -1);", name),
                (f"FERRY_SHARED double {name}; {BARRIER} if (ferry_team_leader()) {name} = {value}; {BARRIER}", name),
                (f"{record} {name} = ferry_team_broadcast({name});", f"{name}.{member}[1]"),
            ]
        )
        scope.reals += [result] * 3
        return text

    def counting_step(self, scope):
        name, at, function = self.name(), self.name(), self.random.choice(["add", "min", "max"])

        def statements(inner, _):
            return [f"ferry_atomic_{function}(&{name}[{self.integer(inner)} % 4], {self.integer(inner)} % 9);"]

        lines = [f"FERRY_SHARED int {name}[4];", BARRIER, f"FERRY_TEAM_FOR({at}, 4) {name}[{at}] = 4;", BARRIER]
        lines += [self.team_loop(scope, self.loop_count(), statements), BARRIER]
        scope.integers.append(f"({name}[{self.random.randrange(4)}] % 50)")
        return "\n".join(lines)

    def steps(self, scope, count, helper=None, scratch=None):
        def uniform():
            return self.block(scope, 1, is_plain=False)

        def call():
            return f"{self.random.choice(scope.variables)} += {helper}(i + {self.integer(scope, 1)}, m, n, x);"

        def nested():
            turn, inner = self.name(), scope.inner()
            head = self.random.choice(
                [f"if ({self.integer(scope)} % 3)", f"for (int {turn} = 0; {turn} < 2; {turn}++)"]
            )
            body = self.steps(inner, 1, helper)
            return f"{head} {{\n{body}\n{self.random.choice(scope.variables)} += {self.real(inner, 1)};\n}}"

        makers = [
            *[lambda: self.reducing_step(scope)] * 3,
            lambda: self.sharing_step(scope),
            lambda: self.leading_step(scope),
            lambda: self.counting_step(scope),
            scratch and (lambda: self.sharing_step(scope, scratch)),
            helper and call,
            count > 1 and nested,
            uniform,
        ]
        return "\n".join(self.one_of(*makers) for _ in range(count))

    def team_body(self, scope, *steps):
        total = self.name()
        scope.variables.append(total)
        return f"double {total} = {self.number()};\n{self.steps(scope, *steps)}"

    def team_helper(self, name):
        scope = self.globals.inner()
        scope.integers.append("i")
        scope.grids.append(("x", "m", "n"))
        body, result = self.team_body(scope, 1), self.name()
        head = f"FERRY_TEAM_FUNCTION double {name}(long i, int m, int n, const double x[m][n])"
        return f"{head} {{\n{body}\ndouble {result} = sin({self.everything(scope)});\n{BARRIER}\nreturn {result};\n}}"

    def everything(self, scope):
        """A sum that a mistake in any step would change."""
        elements = (f"{name}[{self.integer(scope, 1)} % {length}]" for name, length, _ in scope.arrays)
        return " + ".join(dict.fromkeys([*scope.reals, *scope.variables, *scope.integers, *elements]))

    def team_kernel(self, name):
        columns = self.random.choice([6, 37, 150])
        scope, declared, totals = self.parameters(TEAMS, columns)
        helper, scratch = self.name(), self.name()
        declared[f"FERRY_SHARED double {scratch}[n]"] = Shared(columns)
        lines = [self.team_helper(helper), f"FERRY_TEAM_KERNEL void {name}(ferry_index i, {', '.join(declared)}) {{"]
        lines.append(self.team_body(scope, 3, helper, scratch))

        def last_statements(inner, at):
            atomics = [self.atomic(inner, f"y[i][{at}]") for _ in range(self.random.choice([0, 2]))]
            return [f"y[i][{at}] = {self.everything(inner)};", *atomics, *(contribute(inner) for contribute in totals)]

        lines += [self.team_loop(scope, "n", last_statements), f"if (ferry_team_leader()) {{ {totals[0](scope)} }}"]
        return "\n".join([*lines, "}"]), Launch(name, TEAMS, list(declared.values()))
