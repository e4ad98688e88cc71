//! Checks declarations of types, variables and functions.

use std::collections::HashSet;

use super::ctype::{Kind, Parameter, Type};
use super::declarator::{Declarator, Specifiers};
use super::facts::Function;
use super::flow::{Link, Node};
use super::operand::Lvalue;
use super::shapes::LengthPlace;
use super::statement::Body;
use super::updates::only_accumulations;
use super::{CheckResult, Checker, Dialect, Mode, Stop, Symbol, Variable, names};
use crate::language::parse::Reduction;

impl Checker<'_> {
    /// Reads a declaration up to its `;`, or a function up to the end of its body.
    pub(super) fn declaration(&mut self) -> CheckResult<()> {
        if self.static_assertion()? {
            return Ok(());
        }
        let start = self.cursor;
        let specifiers = self.specifiers(false)?;
        self.body.keeps_cast_types = specifiers.inferred.is_some();
        let is_automatic = self.body.function.is_some() && specifiers.storage.is_empty();
        // C++ forbids a jump past an initialiser but not past an assignment, so such a declaration is split in two.
        let may_split = self.is_for_gpu() && self.body.may_be_jumped_over && is_automatic && !specifiers.defines_tag;
        let (mut from, mut is_split, mut is_on_device) = (start, false, false);
        let place = if self.body.function.is_some() { LengthPlace::BeforeStatement } else { LengthPlace::AtEachUse };
        let (mut after, mut earlier_names) = (String::new(), HashSet::new());
        while !self.eat(";") {
            if from > start {
                self.expect(",")?;
            }
            let declarator = self.declarator(specifiers.ty.clone(), place)?;
            let (name, declarator_end) = (declarator.name.ok_or(Stop::Unrecognized)?, self.cursor);
            self.refuse_lengths_from(&earlier_names, &declarator.ty);
            earlier_names.insert(self.text_at(name));
            if specifiers.storage == "typedef" {
                self.define_type(name, declarator.ty);
            } else if let Kind::Function(_) = declarator.ty.kind {
                let is_alone = from == start && self.peek() != ",";
                let id = self.declare_function(name, &declarator.ty, is_alone.then_some(start), &specifiers);
                if self.peek() == "{" && is_alone && self.scopes.len() == 1 {
                    return self.function_body(id.ok_or(Stop::Unrecognized)?, declarator);
                }
            } else {
                let is_variable = declarator.ty.is_variable_array()
                    || declarator.ty.decayed().has_variable_rows() && declarator.ty.is_aggregate();
                if is_variable && specifiers.shared.is_none() {
                    let text =
                        "has a length that is not a constant, which no GPU allows; give it the greatest that it needs";
                    self.refuse(name, format!("the array {} {text}", self.text_at(name)));
                }
                let ty = self.variable(name, declarator.ty, &specifiers, &mut after)?;
                // hipRTC treats only constants as device variables without being told.
                if self.is_for_gpu()
                    && self.scopes.len() == 1
                    && !ty.is_const
                    && !std::mem::replace(&mut is_on_device, true)
                {
                    self.edits.wrap(&(start..start + 1), "__device__ ", "");
                }
                let has_initializer = self.cursor > declarator_end;
                let is_apart = is_split || (has_initializer && may_split) || specifiers.inferred.is_some();
                if is_apart && let Some(spelling) = self.spell(&if may_split { ty.unqualified() } else { ty }) {
                    let name = self.edits.name(self.text_at(name));
                    let head =
                        format!("{} {} {spelling} {name}", if from > start { ";" } else { "" }, specifiers.storage);
                    if has_initializer && may_split {
                        self.edits.replace(from..declarator_end + 1, format!("{head}; ferry_assign({name},"));
                        self.edits.wrap(&(declarator_end + 1..self.cursor), "", ")");
                    } else {
                        self.edits.replace(from..declarator_end, head);
                    }
                    is_split = true;
                } else if is_split || specifiers.inferred.is_some() {
                    return Err(Stop::Unrecognized);
                }
            }
            from = self.cursor;
        }
        self.body.keeps_cast_types = false;
        if !after.is_empty() {
            self.edits.wrap(&(self.cursor - 1..self.cursor), "", &after);
        }
        Ok(())
    }

    pub(super) fn static_assertion(&mut self) -> CheckResult<bool> {
        let keyword = self.cursor;
        if !self.eat("_Static_assert") && !self.eat("static_assert") {
            return Ok(false);
        }
        self.edits.replace(keyword..self.cursor, "_Static_assert");
        self.expect("(")?;
        self.constant_expression()?;
        if self.eat(",") {
            self.in_mode(Mode::Unevaluated, Self::assignment)?;
        } else {
            self.edits.wrap(&(self.cursor - 1..self.cursor), "", ", \"\"");
        }
        self.expect(")").and_then(|()| self.expect(";")).map(|()| true)
    }

    fn define_type(&mut self, name: usize, ty: Type) {
        let own_tag = self.scopes.last().and_then(|scope| scope.tags.get(self.text_at(name)));
        if own_tag.is_some_and(|&id| !self.tagged_type(id).is_like(&ty) || ty.is_const) {
            self.warn(name, "a tag and a typedef for another type share a name, which C++ does not allow");
        }
        self.declare(name, Symbol::Type(ty));
    }

    pub(super) fn new_variable(&mut self, ty: Type) -> Variable {
        let address = self.flow.non_argument_node();
        self.variables.push(address);
        Variable {
            ty,
            address,
            length: None,
            is_shaped: false,
            contents: self.flow.node(),
            known: None,
            is_runtime: true,
        }
    }

    /// Declares a variable and returns its type, which the initialiser may complete. `after` gets code for the end of
    /// the declaration.
    fn variable(&mut self, name: usize, ty: Type, specifiers: &Specifiers, after: &mut String) -> CheckResult<Type> {
        let is_static = self.body.function.is_none() || !specifiers.storage.is_empty();
        if specifiers.storage == "extern" || (self.scopes.len() == 1 && self.symbol(self.text_at(name)).is_some()) {
            self.warn(name, "a GPU compiler needs a constant's value where it is first declared");
        }
        let mut variable = self.new_variable(ty);
        self.declare(name, Symbol::Variable(variable.clone()));
        if let Some(marker) = specifiers.shared {
            *after += &self.share(name, &variable, specifiers, marker);
        }
        if self.eat("=") {
            let (reads, lvalue) = (self.runtime_reads, Lvalue::of_variable(&variable));
            let is_inferred = specifiers.inferred.is_some();
            let mode = if is_static { Mode::Constant } else { self.mode };
            let (ty, given) = self.in_mode(mode, |it| it.initialize(&variable.ty, &lvalue, is_inferred))?;
            variable.is_runtime = !ty.is_const || self.runtime_reads > reads;
            variable.known = (ty.is_const && !ty.is_volatile).then_some(given);
            variable.ty = ty;
            self.declare(name, Symbol::Variable(variable.clone()));
        } else if variable.ty.is_const && specifiers.storage != "extern" && self.is_for_gpu() {
            self.edits.wrap(&(self.cursor - 1..self.cursor), "", " = {}");
        }
        if !is_static {
            self.add_local(&variable.ty);
        } else if !variable.ty.is_const {
            self.statics.push((variable.address, name));
        }
        Ok(variable.ty)
    }

    /// Counts a variable or a temporary that may have to live in memory.
    pub(super) fn add_local(&mut self, ty: &Type) {
        let bytes = self.layout(ty).bytes;
        if let Some(id) = self.body.function.filter(|_| ty.is_aggregate() && self.mode == Mode::Run) {
            let function = &mut self.functions[id];
            self.body.live_bytes = self.body.live_bytes.saturating_add(bytes);
            function.peak_bytes = function.peak_bytes.max(self.body.live_bytes);
            function.frame_bytes = function.frame_bytes.saturating_add(bytes);
            self.note_local_in_memory();
        }
    }

    /// Declares a function and returns its index. `alone` is the declaration's start, if it declares nothing else. A
    /// prototype of a provided function is ignored.
    fn declare_function(
        &mut self,
        name: usize,
        ty: &Type,
        alone: Option<usize>,
        specifiers: &Specifiers,
    ) -> Option<usize> {
        let text = &self.tokens[name].text;
        let is_defined = self.edits.is_defined(text);
        if !is_defined && (names::provided_function(text).is_some() || names::is_generic(text)) {
            self.edits.note_declared(name);
            return None;
        }
        let id = *self.function_ids.entry(text.clone()).or_insert(self.functions.len());
        if id == self.functions.len() {
            self.functions.push(Function { name, result: self.flow.result(), ..Function::default() });
            // `static` lets the compiler drop a function that it has inlined everywhere.
            let may_be_static =
                is_defined && self.scopes.len() == 1 && specifiers.storage.is_empty() && self.is_fully_parsed;
            if let Some(start) = alone.filter(|_| may_be_static && !self.is_for_gpu()) {
                self.edits.wrap(&(start..start + 1), "static ", "");
            }
        }
        self.declare(name, Symbol::Function(id, ty.clone()));
        Some(id)
    }

    fn function_body(&mut self, id: usize, Declarator { ty, name, parameters, .. }: Declarator) -> CheckResult<()> {
        let (Kind::Function(prototype), Some(name)) = (&ty.kind, name) else { return Err(Stop::Unrecognized) };
        if self.functions[id].tokens > 0 {
            self.warn(name, "C has no overloads; give each function its own name");
        }
        let tokens = &self.tokens[self.cursor..self.closers[self.cursor]];
        let has_goto = tokens.iter().any(|token| token.is("goto"));
        self.body = Body::new(id, prototype.result.clone(), has_goto);
        (self.functions[id].name, self.functions[id].tokens) = (name, tokens.len());
        self.functions[id].parameter_types = parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        let pointers = self.scoped(|it| {
            let pointers = it.declare_parameters(id, &parameters);
            let definitions = std::mem::take(&mut it.length_definitions);
            if !definitions.is_empty() {
                it.edits.wrap(&(it.cursor..it.cursor + 1), "", &definitions);
            }
            it.block().map(|()| pointers)
        })?;
        let Body { writes, uses, reductions, has_statement_expression, .. } = &self.body;
        let sums = |pointer: &Node| {
            let all = (reductions.contains(pointer) && !has_statement_expression)
                .then(|| only_accumulations(*pointer, writes, uses));
            all.flatten().is_some_and(|all| all.iter().all(|it| it.kind == Reduction::Sum))
        };
        self.functions[id].is_only_added_to = pointers.iter().map(sums).collect();
        let body = std::mem::take(&mut self.body);
        if body.is_reachable && !prototype.result.is_void() {
            self.warn(self.cursor - 1, format!("{} can reach its end without returning a value", self.text_at(name)));
            self.functions[id].end_without_return = (!body.has_return).then_some(self.cursor - 1);
            // Add a return. Some compilers would refuse the function, and others would treat its end as unreachable.
            let zero = if self.is_for_gpu() {
                Some("{}".into())
            } else {
                self.spell(&prototype.result).map(|ty| format!("({ty}){{0}}"))
            };
            zero.inspect(|zero| self.edits.wrap(&(self.cursor - 1..self.cursor), &format!("return {zero}; "), ""));
        }
        Ok(())
    }

    /// Declares the parameters of the function whose body comes next. Returns the node of the pointer that each holds.
    fn declare_parameters(&mut self, id: usize, parameters: &[Parameter]) -> Vec<Node> {
        let (mut addresses, mut pointers) = (Vec::new(), Vec::new());
        self.functions[id].shapes.clear();
        for (at, parameter) in parameters.iter().enumerate() {
            let (mut variable, given) = (self.new_variable(parameter.ty.clone()), self.parameter_node(id, at));
            let (to, link) = match variable.ty.target() {
                Some(_) => (variable.contents, Link::Writable),
                None => (variable.address, Link::Copy),
            };
            self.flow.link(given, to, link);
            self.add_local(&variable.ty);
            self.functions[id].structures.extend(variable.ty.is_aggregate().then_some(variable.address));
            if parameter.is_reduction || parameter.is_shared {
                self.flow.non_arguments.push(variable.contents);
            }
            if parameter.is_reduction {
                self.body.reductions.push(variable.contents);
                self.variables.push(variable.contents);
            }
            let shape = self.shape(parameter, &addresses);
            variable.is_shaped = parameter.is_reduction
                || parameter.is_shared
                || parameter.ty.has_variable_rows()
                || shape[0].as_ref().is_some_and(|first| !first.is_constant());
            let is_bounded = variable.is_shaped && (self.dialect == Dialect::CheckedCpu || parameter.is_reduction);
            if let Some(first) = shape[0].as_ref().filter(|_| is_bounded) {
                variable.length = self.keep_first_length(parameter, first, self.cursor..self.closers[self.cursor]);
            }
            self.functions[id].shapes.push(shape);
            addresses.push(variable.address);
            pointers.push(variable.contents);
            parameter.name.inspect(|&name| self.declare(name, Symbol::Variable(variable)));
        }
        // A structure that is a parameter counts only if it is written, which is known later.
        self.functions[id].has_locals_in_memory = false;
        pointers
    }
}
