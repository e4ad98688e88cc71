//! Checks primary expressions: names, literals and calls.

use std::rc::Rc;

use super::ctype::{Kind, Type};
use super::facts::SiteKind;
use super::flow::{Node, UNTRACKED};
use super::operand::{Lvalue, Operand};
use super::updates::Use;
use super::{CheckResult, Checker, Dialect, Mode, Stop, Symbol, names};
use crate::language::parse::constant::{Constant, FLOAT, INT, SIZE, unescape};
use crate::language::parse::types::{self, BASIC};
use crate::language::parse::{Class, ScalarType};

impl Checker<'_> {
    pub(super) fn primary(&mut self) -> CheckResult<Operand> {
        let (start, word) = (self.cursor, self.peek());
        if word.is_empty() {
            return Err(Stop::Unrecognized);
        }
        if self.token(start).is_string() {
            return Ok(self.string());
        }
        self.cursor += 1;
        match word {
            "(" => {
                let inner =
                    self.nested(|it| if it.peek() == "{" { it.statement_expression() } else { it.expression() })?;
                self.expect(")").map(|()| Operand { tokens: start..self.cursor, ..inner })
            }
            "_Generic" => self.nested(|it| it.generic_selection(start)),
            "__builtin_offsetof" => self.nested(|it| it.offset(start)),
            _ if self.is_scalar_name_at(start) && self.peek() == "(" => self.conversion(start),
            _ if self.is_name_at(start) => self.named(start),
            _ if self.token(start).is_word() => Err(Stop::Unrecognized),
            _ => {
                let constant = Constant::literal(word).ok_or(Stop::Unrecognized)?;
                // Only C++ has separators between digits.
                if word.contains('\'') && !self.token(start).is_quoted() {
                    self.edits.replace(start..self.cursor, word.replace('\'', ""));
                }
                Ok(Operand { constant: Some(constant), ..Operand::new(constant.scalar, start..self.cursor) })
            }
        }
    }

    /// Reads adjacent string literals. Their characters are `const`, as in C++.
    fn string(&mut self) -> Operand {
        let (start, mut length) = (self.cursor, Some(1));
        while self.tokens.get(self.cursor).is_some_and(|token| token.is_string()) {
            length = length.zip(unescape(self.peek())).map(|(length, bytes)| length + bytes.len() as u64);
            self.cursor += 1;
        }
        let character = types::scalar_type(&["char"]).map_or(Type::UNKNOWN, Type::from).qualified(true, false);
        let ty = Type { kind: Kind::Array(Rc::new(character.clone()), length), ..character };
        Operand { lvalue: Some(Lvalue::at(UNTRACKED, false)), ..Operand::new(ty, start..self.cursor) }
    }

    /// Reads GNU's statement expression, `({ ... })`. NVRTC lacks it, so a GPU gets a lambda, which no jump can leave.
    fn statement_expression(&mut self) -> CheckResult<Operand> {
        let start = self.cursor;
        self.body.function.ok_or(Stop::Unrecognized)?;
        let (value, leaves) = self.enclosed_block()?;
        if leaves || (start..self.cursor).any(|at| ["return", "goto"].contains(&self.text_at(at))) {
            self.warn(start, "not every GPU compiler takes a jump out of a ({ ... })");
        } else if self.is_for_gpu() {
            value.as_ref().inspect(|value| self.edits.wrap(&value.tokens, "return ", ""));
            self.edits.wrap(&(start..self.cursor), "[&]", "()");
        }
        Ok(Operand { constant: None, ..value.unwrap_or(Operand::new(Kind::Void, start..self.cursor)) })
    }

    pub(super) fn is_scalar_name_at(&self, at: usize) -> bool {
        BASIC.contains(&self.text_at(at)) || (self.is_name_at(at) && self.is_type_at(at))
    }

    /// Reads C++'s functional cast, such as `double(x)`.
    fn conversion(&mut self, start: usize) -> CheckResult<Operand> {
        let word = self.text_at(start);
        let ty =
            if BASIC.contains(&word) { types::scalar_type(&[word]).map(Type::from) } else { self.use_type_name(start) };
        let ty = ty.filter(|ty| ty.scalar().is_some()).ok_or(Stop::Unrecognized)?;
        self.expect("(")?;
        let value = self.nested(Self::value)?;
        self.expect(")")?;
        let converted = self.cast(start, &value, &ty);
        self.edits.wrap(&(start..start + 1), "(", ")");
        self.edits.wrap(&converted.tokens, "(", ")");
        Ok(converted)
    }

    fn generic_selection(&mut self, start: usize) -> CheckResult<Operand> {
        self.expect("(")?;
        let ty = self.in_mode(Mode::Unevaluated, Self::assignment)?.ty.decayed();
        let (mut chosen, mut fallback) = (None, None);
        while self.eat(",") {
            let wanted = if self.eat("default") { None } else { Some(self.type_name()?) };
            self.expect(":")?;
            let value = self.assignment()?;
            match wanted {
                Some(wanted) if wanted.is_like(&ty) && !wanted.is_const => chosen = Some(value),
                Some(_) => {}
                None => fallback = Some(value),
            }
        }
        self.expect(")")?;
        let chosen = chosen
            .or(fallback)
            .filter(|_| !matches!(ty.kind, Kind::Unknown | Kind::Enum(_)))
            .ok_or(Stop::Unrecognized)?;
        self.edits.replace(start..chosen.tokens.start, "(");
        self.edits.replace(chosen.tokens.end..self.cursor, ")");
        Ok(Operand { tokens: start..self.cursor, ..chosen })
    }

    /// Reads `offsetof`. NVRTC lacks it, so a GPU gets its value.
    fn offset(&mut self, start: usize) -> CheckResult<Operand> {
        self.expect("(")?;
        let mut ty = self.type_name()?;
        let (comma, mut offset) = (self.cursor, self.layout(&ty).is_exact.then_some(0u64));
        while !self.eat(")") {
            let step = match &ty.clone().kind {
                Kind::Array(element, _) if self.eat("[") => {
                    let index = self.constant_expression()?.constant.and_then(Constant::integer);
                    ty = self.expect("]").map(|()| (**element).clone())?;
                    index.map(|index| (index as u64).wrapping_mul(self.layout(&ty).bytes))
                }
                Kind::Record(id) if self.eat(if self.cursor == comma { "," } else { "." }) => {
                    let (name, mut step) = (self.name()?, 0u64);
                    for &position in self.tagged[*id].paths.get(self.text_at(name)).ok_or(Stop::Unrecognized)? {
                        let Kind::Record(id) = ty.kind else { return Err(Stop::Unrecognized) };
                        let member = &self.tagged[id].members[position];
                        (step, ty) = (step.wrapping_add(member.offset), member.ty.clone());
                    }
                    Some(step)
                }
                _ => return Err(Stop::Unrecognized),
            };
            offset = offset.zip(step).map(|(offset, step)| offset.wrapping_add(step));
        }
        let constant = offset.map(|offset| Constant::from_integer(offset.into(), SIZE));
        if self.is_for_gpu() {
            let (record, member) =
                (self.edits.text(&(start + 2..comma)), self.edits.text(&(comma + 1..self.cursor - 1)));
            let computed = || format!("((unsigned long)&(({record} *)0)->{member})");
            self.edits.replace(start..self.cursor, constant.map_or_else(computed, |constant| constant.to_string()));
        }
        Ok(Operand { constant, ..Operand::new(SIZE, start..self.cursor) })
    }

    fn named(&mut self, at: usize) -> CheckResult<Operand> {
        let (name, tokens) = (self.text_at(at), at..at + 1);
        Ok(match self.symbol(name).cloned() {
            Some(Symbol::Type(_)) => return Err(Stop::Unrecognized),
            Some(Symbol::Enumerator(constant)) => {
                Operand { constant, ..Operand::new(constant.map_or(INT, |it| it.scalar), tokens) }
            }
            Some(Symbol::Variable(variable)) => {
                self.runtime_reads += usize::from(variable.is_runtime);
                let is_reduction = self.body.reductions.contains(&variable.contents);
                self.body
                    .uses
                    .push(Use { token: at, node: if is_reduction { variable.contents } else { variable.address } });
                if is_reduction && self.text_at(at - 1) != "*" && self.peek() != "[" {
                    self.note_local_in_memory();
                }
                Operand { lvalue: Some(Lvalue::of_variable(&variable)), ..Operand::new(variable.ty, tokens) }
            }
            Some(Symbol::Function(id, ty)) => {
                if !self.edits.is_defined(name) {
                    self.warn(at, format!("{name} has no body in the source, and is not provided on every device"));
                }
                if let Some(caller) = self.body.function.filter(|_| self.mode != Mode::Unevaluated) {
                    self.functions[caller].calls.push(id);
                }
                self.functions[id].is_pointed_to |= self.peek() != "(";
                Operand { function: Some(id), ..Operand::new(ty, tokens) }
            }
            None => return self.provided(at),
        })
    }

    /// Reads a name that the source does not declare, which the prelude may provide.
    fn provided(&mut self, at: usize) -> CheckResult<Operand> {
        let (name, tokens) = (self.text_at(at), at..at + 1);
        let real =
            |value| Operand { constant: Some(Constant::from_real(value, FLOAT)), ..Operand::new(FLOAT, at..at + 1) };
        let operand = match (name, names::provided_function(name)) {
            ("FERRY_INFINITY", _) => real(f64::INFINITY),
            ("FERRY_NAN", _) => real(f64::NAN),
            ("FERRY_I", _) => Operand::new(Kind::Complex(FLOAT), tokens),
            _ if names::is_generic(name) && self.peek() == "(" => self.generic_call(at)?,
            (_, Some(ty)) => Operand::new(ty, tokens),
            _ => {
                if name != "__func__" {
                    self.warn(at, format!("{name} is neither declared nor provided on every device"));
                }
                return Ok(Operand::new(Type::UNKNOWN, tokens));
            }
        };
        self.features.complex |= names::is_complex(name);
        self.edits.note_provided(at);
        Ok(operand)
    }

    fn arguments(&mut self) -> CheckResult<Vec<Operand>> {
        let mut arguments = Vec::new();
        self.expect("(")?;
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.nested(Self::assignment).map(|operand| self.load(operand))?);
        }
        Ok(arguments)
    }

    /// The node for the pointers that a function's callers pass in one position.
    pub(super) fn parameter_node(&mut self, function: usize, position: usize) -> Node {
        while self.functions[function].parameters.len() <= position {
            self.functions[function].parameters.push(self.flow.parameter());
        }
        self.functions[function].parameters[position]
    }

    pub(super) fn call(&mut self, callee: Operand) -> CheckResult<Operand> {
        let is_provided = callee.function.is_none() && callee.lvalue.is_none() && callee.tokens.len() == 1;
        let callee = self.load(callee);
        let (start, arguments) = (callee.tokens.start, self.arguments()?);
        let Some(Kind::Function(prototype)) = callee.ty.target().map(|target| &target.kind) else {
            return Ok(Operand::new(Type::UNKNOWN, start..self.cursor));
        };
        if arguments.len() != prototype.parameters.len() && !prototype.is_variadic {
            self.warn(start, "this call has more or fewer arguments than the function declares");
        }
        for (position, (value, ty)) in arguments.iter().zip(&prototype.parameters).enumerate() {
            self.convert(value, ty, false);
            match (callee.function, ty.target()) {
                (Some(function), _) => {
                    let node = self.parameter_node(function, position);
                    self.note_assignment(value, ty, &Lvalue { contents: node, ..Lvalue::at(node, false) });
                }
                (None, Some(target)) if is_provided => self.pass_to_provided(value.origin, !target.is_const),
                _ => {
                    let node = self.flow.indirect_parameter(position);
                    self.note_assignment(value, ty, &Lvalue { contents: node, ..Lvalue::at(node, false) });
                }
            }
        }
        let mut result = Operand::new(prototype.result.unqualified(), start..self.cursor);
        self.add_local(&result.ty);
        if let Some(function) = callee.function {
            let is_statement = self.peek() == ";" && [";", "{", "}", ")", "else"].contains(&self.text_at(start - 1));
            self.functions[function].is_result_used |= !is_statement;
            self.runtime_reads += 1;
            result.origin = self.functions[function].result;
        } else if !is_provided && let Some(caller) = self.body.function {
            self.functions[caller].calls_through_pointers = true;
            self.body.serial_steps += 1;
        } else if let Some(scalar) = result.ty.scalar() {
            let known = arguments
                .iter()
                .zip(&prototype.parameters)
                .map(|(value, ty)| Some(value.constant?.converted(ty.scalar()?).real()));
            let value = known.collect::<Option<Vec<_>>>().and_then(|known| names::fold(self.text_at(start), &known));
            self.fold(&mut result, value.map(|value| Constant::from_real(value, scalar)));
        }
        Ok(result)
    }

    /// Notes that a provided function reads or writes through a pointer.
    fn pass_to_provided(&mut self, pointer: Node, writes: bool) {
        self.access_through(pointer, writes);
        self.body.serial_steps += 1;
        if let Some(id) = self.body.function.filter(|_| writes) {
            self.functions[id].indirect_writes.push(UNTRACKED);
        }
    }

    fn fold(&mut self, call: &mut Operand, constant: Option<Constant>) {
        call.constant = constant;
        if let Some(constant) = constant.filter(|_| self.mode == Mode::Constant) {
            self.edits.replace(call.tokens.clone(), constant.to_string());
        }
    }

    /// Reads a call of a type-generic function, and chooses the function for the arguments' types.
    fn generic_call(&mut self, at: usize) -> CheckResult<Operand> {
        let (name, arguments) = (self.text_at(at), self.arguments()?);
        let scalars: Option<Vec<_>> = arguments.iter().map(|value| value.ty.scalar()).collect();
        let (scalar, function, constant) = match (name, arguments.as_slice(), scalars.as_deref()) {
            _ if names::TEAM_FUNCTIONS.contains(&name) => return Ok(self.team_call(at, &arguments)),
            (_, [address, ..], _) if names::ATOMICS.contains(&name) => {
                let ty = address.ty.target().map_or(Type::UNKNOWN, Type::unqualified);
                if ty.complex_part().is_some() {
                    self.refuse(
                        at,
                        format!(
                            "{name} takes no complex number; apply it to each part, through a pointer to the real type"
                        ),
                    );
                }
                self.pass_to_provided(address.origin, true);
                if self.dialect == Dialect::CheckedCpu && self.mode == Mode::Run {
                    self.check_address(&address.tokens, &ty, address.origin, true, SiteKind::Atomic);
                }
                return Ok(Operand::new(ty, at..self.cursor));
            }
            ("abs", [Operand { ty: Type { kind: Kind::Complex(part), .. }, .. }], _) => {
                (*part, if *part == FLOAT { "ferry_cabsf" } else { "ferry_cabs" }.into(), None)
            }
            ("abs", [value], Some(&[scalar])) => {
                let (scalar, function) = absolute(scalar);
                let value = value.constant.map(|it| it.converted(scalar));
                (scalar, function.into(), value.and_then(|it| if it.real() < 0.0 { it.unary("-") } else { value }))
            }
            ("min" | "max", [a, b], Some(&[first, second])) => {
                let (scalar, operator) = (first.common(second), if name == "min" { "<" } else { ">" });
                let chosen = |(a, b): (Constant, Constant)| {
                    Some(if b.binary(operator, a)?.is_true() || a.real().is_nan() { b } else { a }.converted(scalar))
                };
                (
                    scalar,
                    format!("ferry_{name}_{}", scalar.name.replace(' ', "_")),
                    a.constant.zip(b.constant).and_then(chosen),
                )
            }
            _ => {
                self.warn(at, format!("{name} is provided for two numbers, or for one in the case of abs"));
                return Ok(Operand::new(Type::UNKNOWN, at..self.cursor));
            }
        };
        let mut result = Operand::new(scalar, at..self.cursor);
        self.edits.replace(at..at + 1, function);
        self.fold(&mut result, constant);
        Ok(result)
    }
}

/// Returns the result type of `abs` for an argument type, and the function that computes it.
fn absolute(scalar: ScalarType) -> (ScalarType, &'static str) {
    let words: Vec<_> = scalar.promoted().name.split(' ').filter(|&word| word != "unsigned").collect();
    let signed = types::scalar_type(&words).unwrap_or(INT);
    let function = match (signed.class, signed.name) {
        (Class::Float, "float") => "fabsf",
        (Class::Float, _) => "fabs",
        (_, "long") => "labs",
        (_, "long long") => "llabs",
        _ => "(abs)",
    };
    (signed, function)
}
