//! Checks `FERRY_TEAM_FOR`, and vectorises it on the CPU.
//!
//! Its iterations may go to different members, so they cannot depend on one another through the kernel's arrays or
//! shared memory. They can through a member's own variables. So the loop gets `omp simd` only if it does nothing to
//! those but accumulate into them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use super::facts::{Footprint, MAX_VECTORISED_TOKENS};
use super::flow::Node;
use super::updates::{Accumulation, only_accumulations};
use super::{CheckResult, Checker, Dialect, Stop, Symbol};
use crate::language::parse::constant::{INT, LONG};
use crate::language::parse::{Class, Reduction, Signature};

/// A loop that has been read. Whether it is vectorised depends on functions that may come later.
pub(super) struct TeamLoop {
    /// The tokens from `FERRY_TEAM_FOR` to its closing bracket.
    head: Range<usize>,
    /// The C `for` that follows the bracket.
    header: String,
    callees: Vec<usize>,
    body_tokens: usize,
    /// The pointers that it writes through, other than reductions.
    indirect_writes: Vec<Node>,
    /// The outer variables that it accumulates into. `None` if it does anything that prevents vectorising.
    accumulators: Option<Vec<(Node, Accumulation)>>,
}

impl Checker<'_> {
    /// Reads the loop, from its opening bracket on.
    pub(super) fn team_loop(&mut self) -> CheckResult<()> {
        let (start, id) = (self.cursor - 1, self.body.function.ok_or(Stop::Unrecognized)?);
        self.note_team_use(start, true);
        self.expect("(")?;
        let index = self.name()?;
        self.expect(",")?;
        let count = self.assignment().map(|operand| self.load(operand))?;
        self.expect(")")?;
        if count.ty.scalar().is_none_or(|scalar| scalar.class == Class::Float) {
            self.refuse(start, "FERRY_TEAM_FOR(index, count) needs an integer for its count".into());
        }
        let head = start..self.cursor;

        let variable = self.new_variable(super::ctype::Type::from(LONG).qualified(true, false));
        let first_node = variable.address;
        self.declare(index, Symbol::Variable(variable));
        let function = &self.functions[id];
        let (first_write, first_use) = (self.body.writes.len(), self.body.uses.len());
        let (first_call, earlier_serial_steps) = (function.calls.len(), self.body.serial_steps);
        let outer = (std::mem::replace(&mut self.body.is_in_team_loop, true), self.body.is_reachable);
        let leaves = self.loop_body()?.breaks;
        (self.body.is_in_team_loop, self.body.is_reachable) = outer;
        if leaves {
            self.refuse(start, "a break would leave FERRY_TEAM_FOR in one member alone; use continue".into());
        }
        self.refuse_jumps_out_of(head.end..self.cursor);

        // Before AVX-512, an index that is converted to double vectorises only if it was an `int`.
        let is_narrow =
            count.ty.scalar().is_some_and(|scalar| scalar.promoted() == INT) && self.dialect == Dialect::Cpu;
        let (counter, name) = (if is_narrow { "int" } else { "long" }, self.edits.name(self.text_at(index)));
        let header = format!(
            "for ({counter} ferry_at = FERRY_TEAM_RANK; ferry_at < ferry_count; ferry_at += FERRY_TEAM_SIZE) {{ const long {name} = ferry_at; (void){name}; {{"
        );
        self.edits.replace(start..index + 2, format!("{{ const {counter} ferry_count = ("));
        self.edits.replace(head.end - 1..head.end, format!("); {header}"));
        self.edits.wrap(&(head.end..self.cursor), "", "}}}");

        let is_own_reduction = |node: &Node| self.body.reductions.contains(node);
        let indirect =
            self.body.writes[first_write..].iter().filter(|write| write.is_indirect).map(|write| write.address);
        let is_straight =
            self.body.serial_steps == earlier_serial_steps && !self.body.has_goto && self.dialect == Dialect::Cpu;
        self.team_loops.push(TeamLoop {
            body_tokens: self.cursor - head.end,
            head,
            header,
            callees: self.functions[id].calls[first_call..].into(),
            indirect_writes: indirect.filter(|node| !is_own_reduction(node)).collect(),
            accumulators: is_straight.then(|| self.accumulators(first_node, first_write, first_use)).flatten(),
        });
        Ok(())
    }

    fn refuse_jumps_out_of(&mut self, body: Range<usize>) {
        let labels: HashSet<_> =
            body.clone().filter(|&at| self.text_at(at + 1) == ":").map(|at| self.text_at(at)).collect();
        let leaves = |&at: &usize| self.text_at(at) == "goto" && !labels.contains(self.text_at(at + 1));
        if let Some(jump) = body.clone().find(leaves) {
            self.refuse(jump, "this goto would leave FERRY_TEAM_FOR in one member alone; use continue".into());
        }
    }

    /// What a loop accumulates into a member's variables from before `first_node`. `None` if it writes one otherwise.
    fn accumulators(
        &self,
        first_node: Node,
        first_write: usize,
        first_use: usize,
    ) -> Option<Vec<(Node, Accumulation)>> {
        let (writes, uses) = (&self.body.writes[first_write..], &self.body.uses[first_use..]);
        let outer = writes.iter().filter(|write| match write.is_indirect {
            true => self.body.reductions.contains(&write.address),
            false => write.address < first_node && !self.shared.contains(&write.address),
        });
        let mut all = Vec::new();
        let nodes: BTreeSet<_> = outer.map(|write| write.address).collect();
        for node in Some(nodes).filter(|_| uses.len() as u64 <= MAX_VECTORISED_TOKENS)? {
            for accumulation in only_accumulations(node, writes, uses)? {
                // The target must be the same in every iteration: a name, with members and constant indices.
                let target = &accumulation.mentions[0];
                let names = uses.iter().filter(|it| target.contains(&it.token)).count();
                if names != 1 || target.clone().any(|at| self.text_at(at) == "(") {
                    return None;
                }
                all.push((node, accumulation.clone()));
            }
        }
        Some(all)
    }

    /// Runs when every function is known. `private` has the pointers that may lead to a member's own variables.
    pub(super) fn finish_team_loops(
        &mut self,
        kernels: &[Signature],
        footprints: &[Footprint],
        private: &HashSet<Node>,
    ) {
        for TeamLoop { head, header, callees, body_tokens, indirect_writes, accumulators } in
            std::mem::take(&mut self.team_loops)
        {
            if let Some(&callee) = callees.iter().find(|&&callee| footprints[callee].waits_for_team) {
                let name = self.text_at(self.functions[callee].name);
                let text = format!(
                    "{name} needs the whole team, but inside FERRY_TEAM_FOR each member has its own iterations; call it outside that loop"
                );
                self.refuse(head.start, text);
            }
            let called = || callees.iter().map(|&callee| &footprints[callee]);
            let tokens = called().map(|it| it.inlined_tokens).fold(body_tokens as u64, u64::saturating_add);
            let is_safe = self.is_fully_parsed
                && kernels.iter().any(|kernel| kernel.is_team)
                && !called().any(|it| it.has_locals_in_memory || it.writes_private)
                && !indirect_writes.iter().any(|node| private.contains(node));
            if let Some(accumulators) = accumulators.filter(|_| is_safe && tokens <= MAX_VECTORISED_TOKENS)
                && !accumulators.iter().any(|(node, _)| self.flow.escapes(*node))
            {
                self.vectorise(head.end - 1, &header, &accumulators);
            }
        }
    }

    /// Gives each target a variable that `omp simd` can reduce, and folds that into the target after the loop.
    fn vectorise(&mut self, bracket: usize, header: &str, accumulators: &[(Node, Accumulation)]) {
        let (mut variables, mut before, mut clauses, mut after) =
            (BTreeMap::new(), String::new(), String::new(), String::new());
        for (_, Accumulation { kind, scalar, mentions, function }) in accumulators {
            let target = self.edits.plain_text(&mentions[0]);
            let operator = ["+", "min", "max"][*kind as usize];
            let extreme = format!("ferry_{operator}_{}", scalar.name.replace(' ', "_"));
            let fresh = format!("ferry_lanes_{}", variables.len());
            let variable = variables.entry(target.clone()).or_insert_with(|| {
                let (start, end) = match kind {
                    Reduction::Sum => ("0", format!("{target} += {fresh}")),
                    _ if scalar.class != Class::Float => {
                        (&target[..], format!("{target} = {extreme}({target}, {fresh})"))
                    }
                    // The target may be a NaN. `omp simd` would not ignore that, and it stays if the loop finds nothing.
                    _ => {
                        let none = if *kind == Reduction::Min { "FERRY_INFINITY" } else { "-FERRY_INFINITY" };
                        (none, format!("{target} = {fresh} == {none} ? {target} : {extreme}({target}, {fresh})"))
                    }
                };
                before += &format!("{} {fresh} = {start}; ", scalar.name);
                clauses += &kind.simd_clause(*scalar, &fresh);
                after += &format!(", {end}");
                fresh
            });
            mentions.iter().for_each(|mention| self.edits.substitute(mention.clone(), variable));
            // The C library's fmin has no vector form.
            function.inspect(|&function| self.edits.substitute(function..function + 1, &extreme));
        }
        let once = format!("for (int ferry_once = 1; ferry_once; ferry_once = 0{after})");
        self.edits
            .substitute(bracket..bracket + 1, &format!("); {before}{once} _Pragma(\"omp simd{clauses}\") {header}"));
    }
}
