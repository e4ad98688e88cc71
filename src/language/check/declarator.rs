//! Reads the two halves of a declaration: the specifiers, and the declarator that builds a name's type from them.

use std::ops::Range;
use std::rc::Rc;

use super::ctype::{Kind, Parameter, Prototype, Type};
use super::names::{self, DROPPED, RESTRICT, TYPEOF};
use super::shapes::{Dimension, LengthPlace};
use super::{CheckResult, Checker, Mode, Stop, Symbol};
use crate::language::parse::constant::Constant;
use crate::language::parse::preprocess::MARKERS;
use crate::language::parse::types::{self, BASIC};

pub(super) struct Specifiers<'a> {
    pub(super) ty: Type,
    /// `typedef`, `static`, `extern` or nothing.
    pub(super) storage: &'a str,
    /// The `auto` or `__auto_type` token, if the type is inferred from the initialiser.
    pub(super) inferred: Option<usize>,
    pub(super) defines_tag: bool,
    pub(super) is_reduction: bool,
    /// The `FERRY_SHARED` token, if there is one.
    pub(super) shared: Option<usize>,
}

pub(super) struct Declarator {
    pub(super) ty: Type,
    pub(super) name: Option<usize>,
    /// A function's parameters.
    pub(super) parameters: Vec<Parameter>,
    /// The brackets of a parameter's first dimension.
    pub(super) first_dimension: Option<Range<usize>>,
}

enum Suffix {
    Array(Dimension),
    Function(Vec<Parameter>, bool),
}

impl<'a> Checker<'a> {
    /// Looks up a type name. As in C++, a bare tag names its type if nothing else has that name.
    fn named_type(&self, name: &str) -> Option<Type> {
        match self.symbol(name) {
            Some(Symbol::Type(ty)) => Some(ty.clone()),
            Some(_) => None,
            None => names::provided_type(name).or_else(|| Some(self.tagged_type(self.tag(name)?))),
        }
    }

    pub(super) fn is_type_at(&self, at: usize) -> bool {
        names::is_specifier(self.text_at(at))
            || self.is_team_marker(at)
            || (self.is_name_at(at) && self.named_type(self.text_at(at)).is_some())
    }

    /// `is_inner` is as for [`Self::tagged_specifier`].
    pub(super) fn specifiers(&mut self, is_inner: bool) -> CheckResult<Specifiers<'a>> {
        let mut found = Specifiers {
            ty: Type::UNKNOWN,
            storage: "",
            inferred: None,
            defines_tag: false,
            is_reduction: false,
            shared: None,
        };
        let (mut word_tokens, mut is_complex) = (Vec::new(), false);
        let (mut words, mut named, mut is_const, mut is_volatile) = (Vec::new(), None, false, false);
        loop {
            self.attributes()?;
            let (at, word) = (self.cursor, self.peek());
            self.cursor += 1;
            match word {
                "typedef" | "static" | "extern" => found.storage = word,
                "const" => is_const = true,
                "volatile" => is_volatile = true,
                "inline" | "__inline" | "__inline__" => self.edits.replace(at..at + 1, "inline"),
                "struct" | "union" | "enum" => {
                    self.cursor = at;
                    let (ty, is_defined) = self.tagged_specifier(is_inner)?;
                    (named, found.defines_tag) = (Some(ty), is_defined);
                }
                "_Complex" => {
                    is_complex = true;
                    word_tokens.push(at);
                }
                _ if self.is_team_marker(at) => {
                    found.shared = found.shared.or((word == "FERRY_SHARED").then_some(at));
                    self.last_translated = Some(at);
                    self.edits.replace(at..at + 1, "");
                }
                "_Alignas" => self.alignment(at)?,
                "__int128" => {
                    self.warn(at, "not every GPU compiler has __int128");
                    named = Some(Type::UNKNOWN);
                }
                _ if word == "__auto_type" || DROPPED.contains(&word) => {
                    found.inferred = found.inferred.or(word.contains("auto").then_some(at));
                    self.edits.replace(at..at + 1, "");
                }
                _ if TYPEOF.contains(&word) => {
                    let ty = self.type_or_operand()?.0;
                    let spelling = self.spell(&ty).ok_or(Stop::Unrecognized)?;
                    self.edits.replace(at..self.cursor, spelling);
                    named = Some(ty);
                }
                _ if MARKERS.contains(&word) => found.is_reduction |= MARKERS[2..].contains(&word),
                _ if RESTRICT.contains(&word) => {}
                _ if BASIC.contains(&word) => {
                    words.push(word);
                    word_tokens.push(at);
                }
                _ if named.is_none() && words.is_empty() && self.is_name_at(at) && self.is_type_at(at) => {
                    named = self.use_type_name(at);
                }
                _ => {
                    self.cursor = at;
                    break;
                }
            }
        }
        found.inferred = found.inferred.filter(|_| named.is_none() && words.is_empty());
        let ty = match (named, types::scalar_type(&words)) {
            (Some(ty), _) => ty,
            _ if found.inferred.is_some() => Type::UNKNOWN,
            _ if words.is_empty() => return Err(Stop::Unrecognized),
            (None, Some(scalar)) => scalar.into(),
            _ if words.contains(&"void") => Kind::Void.into(),
            _ => {
                self.warn(self.cursor - 1, "a long double is only a double on a GPU, with another size");
                Type::UNKNOWN
            }
        };
        let ty = if is_complex { self.complex_type(&ty, &word_tokens)? } else { ty };
        Ok(Specifiers { ty: ty.qualified(is_const, is_volatile), ..found })
    }

    pub(super) fn use_type_name(&mut self, at: usize) -> Option<Type> {
        let name = self.text_at(at);
        match (self.symbol(name), names::provided_type(name), self.tag(name)) {
            (None, Some(_), _) => self.edits.note_provided(at),
            (None, None, Some(id)) => self.edits.wrap(&(at..at + 1), &format!("{} ", self.keyword_of(id)), ""),
            _ => {}
        }
        self.named_type(name)
    }

    fn alignment(&mut self, keyword: usize) -> CheckResult<()> {
        let align = if self.is_type_at(self.cursor + 1) {
            let ty = self.type_or_operand()?.0;
            Some(i128::from(self.layout(&ty).align))
        } else {
            self.expect("(")?;
            let align = self.constant_expression()?.constant.and_then(Constant::integer);
            self.expect(")").map(|()| align)?
        };
        self.has_own_layouts = true;
        self.edits
            .replace(keyword..self.cursor, format!("__attribute__((aligned({})))", align.ok_or(Stop::Unrecognized)?));
        Ok(())
    }

    pub(super) fn attributes(&mut self) -> CheckResult<()> {
        while self.eat("__attribute__") {
            for at in self.skip_brackets()? {
                match self.text_at(at).trim_matches('_') {
                    "packed" | "aligned" => self.has_own_layouts = true,
                    "vector_size" | "ext_vector_type" | "mode" | "cleanup" => return Err(Stop::Unrecognized),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Reads the operand of `sizeof`, `typeof` or `_Alignof`. Returns its type, and whether it was an expression.
    pub(super) fn type_or_operand(&mut self) -> CheckResult<(Type, bool)> {
        if self.is_cast_at(self.cursor) && self.text_at(self.closers[self.cursor] + 1) != "{" {
            return Ok((self.type_in_brackets()?, false));
        }
        let reads = self.runtime_reads;
        let operand = self.in_mode(Mode::Unevaluated, |it| it.nested(Self::unary))?;
        self.runtime_reads = reads;
        Ok((operand.ty, true))
    }

    pub(super) fn type_in_brackets(&mut self) -> CheckResult<Type> {
        self.expect("(")?;
        let ty = self.type_name()?;
        self.expect(")").map(|()| ty)
    }

    pub(super) fn type_name(&mut self) -> CheckResult<Type> {
        self.nested(|it| {
            let base = it.specifiers(true)?.ty;
            let place = if it.body.keeps_cast_types { LengthPlace::BeforeStatement } else { LengthPlace::AtEachUse };
            let declarator = it.declarator(base, place)?;
            if declarator.name.is_some() { Err(Stop::Unrecognized) } else { Ok(declarator.ty) }
        })
    }

    /// Reads a declarator, which may have no name.
    pub(super) fn declarator(&mut self, mut ty: Type, place: LengthPlace) -> CheckResult<Declarator> {
        while self.eat("*") {
            ty = self.bounded(ty.pointer())?;
            self.attributes()?;
            while ["const", "volatile"].contains(&self.peek()) || RESTRICT.contains(&self.peek()) {
                ty = ty.qualified(self.peek() == "const", self.peek() == "volatile");
                self.cursor += 1;
            }
        }
        let is_inner = self.peek() == "(" && !self.is_type_at(self.cursor + 1) && self.text_at(self.cursor + 1) != ")";
        let (inner, name) = if is_inner { (Some(self.skip_brackets()?), None) } else { (None, self.name().ok()) };

        let (mut suffixes, mut first_dimension) = (Vec::new(), None);
        loop {
            suffixes.push(match self.peek() {
                // A parameter's first dimension is dropped: it has no effect, and C allows more in it than C++.
                "[" if place == LengthPlace::FunctionStart && !is_inner && suffixes.is_empty() => {
                    let brackets = self.skip_brackets()?;
                    self.edits.replace(brackets.clone(), "[]");
                    first_dimension = Some(brackets.clone());
                    Suffix::Array(Dimension { brackets, constant: None, is_variable: false })
                }
                "[" => Suffix::Array(self.dimension()?),
                "(" => {
                    let outer_lengths = self.length_definitions.len();
                    let parameters = self.nested(|it| it.scoped(Self::parameters))?;
                    // If this is a parameter that is a function, its own parameters' lengths have no value here.
                    if place == LengthPlace::FunctionStart {
                        self.length_definitions.truncate(outer_lengths);
                    }
                    parameters
                }
                _ => break,
            });
        }
        self.attributes()?;
        let mut parameters = Vec::new();
        for suffix in suffixes.into_iter().rev() {
            let built = match suffix {
                Suffix::Array(dimension) => self.array_of(ty, dimension, place),
                Suffix::Function(own, is_variadic) => {
                    parameters = own;
                    let parameters = parameters.iter().map(|parameter| parameter.ty.clone()).collect();
                    Kind::Function(Rc::new(Prototype { result: ty, parameters, is_variadic })).into()
                }
            };
            ty = self.bounded(built)?;
        }
        let Some(inner) = inner else { return Ok(Declarator { ty, name, parameters, first_dimension }) };
        let end = std::mem::replace(&mut self.cursor, inner.start + 1);
        let mut declarator = self.nested(|it| it.declarator(ty, place))?;
        self.expect(")")?;
        self.cursor = end;
        if declarator.parameters.is_empty() {
            declarator.parameters = parameters;
        }
        Ok(declarator)
    }

    fn dimension(&mut self) -> CheckResult<Dimension> {
        let (open, reads) = (self.cursor, self.runtime_reads);
        self.expect("[")?;
        // A prototype may write a variable length as `[*]`.
        if self.peek() == "*" && self.text_at(self.cursor + 1) == "]" {
            self.cursor += 2;
            return Ok(Dimension { brackets: open..self.cursor, constant: None, is_variable: true });
        }
        let length =
            if self.peek() == "]" { None } else { self.constant_expression()?.constant.and_then(Constant::integer) };
        self.expect("]")?;
        if length == Some(0) {
            self.warn(open, "not every GPU compiler takes an array of length 0");
        }
        let is_variable = length.is_none() && self.runtime_reads > reads;
        Ok(Dimension { brackets: open..self.cursor, constant: length.and_then(|it| it.try_into().ok()), is_variable })
    }

    fn parameters(&mut self) -> CheckResult<Suffix> {
        self.expect("(")?;
        self.cursor += usize::from(self.peek() == "void" && self.text_at(self.cursor + 1) == ")");
        let mut parameters = Vec::new();
        while !self.eat(")") {
            if !parameters.is_empty() {
                self.expect(",")?;
            }
            if self.eat("...") {
                return self.expect(")").map(|()| Suffix::Function(parameters, true));
            }
            let specifiers = self.specifiers(true)?;
            let Declarator { ty, name, first_dimension, .. } =
                self.declarator(specifiers.ty, LengthPlace::FunctionStart)?;
            if let Some(name) = name {
                let variable = self.new_variable(ty.decayed());
                self.declare(name, Symbol::Variable(variable));
            }
            let (is_reduction, is_shared) = (specifiers.is_reduction, specifiers.shared.is_some());
            parameters.push(Parameter {
                ty: ty.decayed(),
                declared: ty,
                first_dimension,
                name,
                is_reduction,
                is_shared,
            });
        }
        Ok(Suffix::Function(parameters, false))
    }
}
