//! Checks expressions with operators.

use super::ctype::{Kind, Type};
use super::flow::{ELEMENT, Link, UNTRACKED};
use super::operand::{Lvalue, Operand};
use super::{CheckResult, Checker, Mode, Stop};
use crate::language::parse::constant::{Constant, INT, LONG, SIZE, precedence};
use crate::language::parse::{Class, Problem};

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];
/// The most operators in a chain. A compiler's syntax tree is as deep, and the GPU compilers run in this process.
const MAX_CHAIN: usize = 10_000;

impl Checker<'_> {
    /// Reads a whole expression, and loads its value.
    pub(super) fn value(&mut self) -> CheckResult<Operand> {
        self.expression().map(|operand| self.load(operand))
    }

    pub(super) fn constant_expression(&mut self) -> CheckResult<Operand> {
        self.in_mode(Mode::Constant, |it| it.nested(Self::conditional).map(|operand| it.load(operand)))
    }

    pub(super) fn expression(&mut self) -> CheckResult<Operand> {
        let (start, mut last, mut length) = (self.cursor, self.assignment()?, 0);
        while self.eat(",") {
            self.extend_chain(&mut length)?;
            self.load(last);
            let next = self.assignment()?;
            last = Operand { tokens: start..self.cursor, constant: None, ..self.load(next) };
        }
        Ok(last)
    }

    /// Counts one more operator or branch in a chain, and fails past the limit.
    pub(super) fn extend_chain(&mut self, length: &mut usize) -> CheckResult<()> {
        *length += 1;
        if *length > MAX_CHAIN {
            let text =
                format!("there may be {MAX_CHAIN} operators or branches in a row; split this in several statements");
            return Err(Stop::PastLimit(Problem::past_limit(self.token(self.cursor), text)));
        }
        self.check_growth()
    }

    pub(super) fn assignment(&mut self) -> CheckResult<Operand> {
        let (target, operator) = (self.conditional()?, self.peek());
        if !ASSIGNMENTS.contains(&operator) {
            return Ok(target);
        }
        self.cursor += 1;
        let value = self.nested(Self::assignment).map(|operand| self.load(operand))?;
        self.note_write(target.tokens.start, &target, operator, Some(&value));
        if operator != "=" {
            self.scale_offset(&target.ty, &value);
            self.cast_enums_to_int([&value]);
            if matches!(target.ty.kind, Kind::Enum(_)) && self.is_for_gpu() {
                // This picks the prelude's operator.
                self.edits.wrap(&value.tokens, "ferry_convert((", "))");
            }
            self.update_complex(operator, &target, &value);
            let result = self.update(target.tokens.start, &target);
            self.check_target_last(&target, &value);
            return Ok(result);
        }
        let lvalue = self.store(&target);
        self.convert(&value, &target.ty, false);
        self.note_assignment(&value, &target.ty, &lvalue);
        self.check_target_last(&target, &value);
        Ok(Operand { origin: value.origin, ..Operand::new(target.ty.unqualified(), target.tokens.start..self.cursor) })
    }

    /// Checks `+=`, `++` and the other operators that update their operand.
    fn update(&mut self, start: usize, target: &Operand) -> Operand {
        let lvalue = self.store(target);
        self.check_offset(&target.ty, lvalue.contents, start);
        Operand { origin: lvalue.contents, ..Operand::new(target.ty.unqualified(), start..self.cursor) }
    }

    fn step(&mut self, start: usize, target: Operand) -> Operand {
        if target.ty.scalar().is_some_and(|scalar| scalar.class == Class::Bool) {
            self.warn(start, "a GPU compiler takes no ++ or -- on a bool; assign to it");
        }
        if target.ty.complex_part().is_some() {
            self.warn(start, "a GPU compiler takes no ++ or -- on a complex number; write += 1");
        }
        self.note_write(start, &target, "++", None);
        let result = self.update(start, &target);
        self.step_by_row(start..self.cursor, &target);
        result
    }

    /// Notes that an index is added to an operand, if that is a pointer.
    fn check_offset(&mut self, ty: &Type, origin: usize, at: usize) {
        if let Some(target) = ty.target() {
            self.flow.offsets.insert(origin);
            if target.is_void() {
                self.warn(at, "a GPU compiler does no arithmetic on a void *; cast it to char *");
            }
        }
    }

    /// Reads a chain of `?:` in a loop, so that its length does not count as nesting.
    pub(super) fn conditional(&mut self) -> CheckResult<Operand> {
        let (mut branches, mut last, mut length) = (Vec::new(), self.binary(0)?, 0);
        while self.eat("?") {
            self.extend_chain(&mut length)?;
            let (condition, if_true) = (self.load(last), self.nested(Self::value)?);
            self.expect(":")?;
            branches.push((condition, if_true));
            last = self.binary(0)?;
        }
        for (condition, if_true) in branches.into_iter().rev() {
            let if_false = self.load(last);
            last = self.choose(&condition, if_true, if_false);
        }
        Ok(last)
    }

    fn choose(&mut self, condition: &Operand, if_true: Operand, if_false: Operand) -> Operand {
        let tokens = condition.tokens.start..self.cursor;
        if let Some((a, b)) = if_true.ty.scalar().zip(if_false.ty.scalar()) {
            self.cast_enums_to_int([&if_true, &if_false]);
            let chosen =
                condition.constant.and_then(|it| if it.is_true() { if_true.constant } else { if_false.constant });
            return Operand {
                constant: chosen.map(|it| it.converted(a.common(b))),
                ..Operand::new(a.common(b), tokens)
            };
        }
        if let Some(ty) = self.choose_complex([&if_true, &if_false]) {
            return Operand::new(ty, tokens);
        }
        let ty = match (if_true.ty.target(), if_false.ty.target()) {
            (Some(a), Some(b)) => {
                if !a.is_like(b) && !a.is_void() && !b.is_void() {
                    self.warn(tokens.start, "the two sides of ?: point to different types");
                }
                let target = if b.is_void() { b } else { a };
                target.qualified(a.is_const || b.is_const, a.is_volatile || b.is_volatile).pointer()
            }
            (None, Some(_)) => if_false.ty.clone(),
            _ if matches!(if_false.ty.kind, Kind::Unknown) => Type::UNKNOWN,
            _ if if_true.ty.is_void() != if_false.ty.is_void() => {
                self.warn(tokens.start, "only one side of ?: has a value");
                Kind::Void.into()
            }
            _ => if_true.ty.clone(),
        };
        let (origin, link) = (self.flow.node(), if ty.target().is_some() { Link::Writable } else { Link::Copy });
        for side in [if_true, if_false].iter().filter(|side| !side.is_null()) {
            self.flow.link(side.origin, origin, link);
        }
        Operand { origin, ..Operand::new(ty, tokens) }
    }

    /// Reads the operators whose precedence is `loosest` or higher.
    fn binary(&mut self, loosest: usize) -> CheckResult<Operand> {
        let (mut left, mut length) = (self.unary()?, 0);
        while let Some(level) = precedence(self.peek()).filter(|&level| level >= loosest) {
            let operator = self.peek();
            self.cursor += 1;
            self.extend_chain(&mut length)?;
            let first = self.load(left);
            let second = self.nested(|it| it.binary(level + 1)).map(|operand| self.load(operand))?;
            left = self.combine(operator, &first, &second);
        }
        Ok(left)
    }

    /// Compilers differ in whether an enumeration is signed, so its values get a cast.
    pub(super) fn cast_enums_to_int<const N: usize>(&mut self, operands: [&Operand; N]) {
        for operand in operands {
            if matches!(operand.ty.kind, Kind::Enum(_)) && self.layout(&operand.ty).is_exact {
                self.edits.wrap(&operand.tokens, "((int)(", "))");
            }
        }
    }

    fn combine(&mut self, operator: &str, left: &Operand, right: &Operand) -> Operand {
        let tokens = left.tokens.start..self.cursor;
        if let Some((a, b)) = left.ty.scalar().zip(right.ty.scalar()) {
            self.cast_enums_to_int([left, right]);
            let constant = left.constant.zip(right.constant).and_then(|(a, b)| a.binary(operator, b));
            return Operand { constant, ..Operand::new(a.result(operator, b), tokens) };
        }
        if let Some(result) = self.combine_complex(operator, left, right) {
            return result;
        }
        let (pointer, other) = if left.ty.target().is_some() { (left, right) } else { (right, left) };
        match (operator, pointer.ty.target(), other.ty.target()) {
            ("&&" | "||", ..) => Operand::new(INT, tokens),
            ("+" | "-", Some(target), subtracted) => {
                self.check_offset(&pointer.ty, pointer.origin, tokens.start);
                match self.stride(target).filter(|_| subtracted.is_some()) {
                    Some(stride) => self.edits.wrap(&tokens, "((", &format!(") / {stride})")),
                    None => self.scale_offset(&pointer.ty, other),
                }
                let ty = if subtracted.is_some() { LONG.into() } else { pointer.ty.clone() };
                Operand { origin: pointer.origin, ..Operand::new(ty, tokens) }
            }
            (_, Some(a), Some(b)) => {
                if self.is_for_gpu() && !a.is_like(b) {
                    [left, right]
                        .iter()
                        .for_each(|side| self.edits.wrap(&side.tokens, "(const volatile void *)(", ")"));
                }
                Operand::new(INT, tokens)
            }
            (_, Some(_), None) => {
                if other.ty.scalar().is_some() && !(other.is_null() && ["==", "!="].contains(&operator)) {
                    self.warn(tokens.start, "a pointer is compared with an integer");
                }
                Operand::new(INT, tokens)
            }
            _ => Operand::new(Type::UNKNOWN, tokens),
        }
    }

    /// Whether the bracket at `at` encloses a type. That of C++'s `(double(x) * y)` does not.
    pub(super) fn is_cast_at(&self, at: usize) -> bool {
        let is_conversion = self.text_at(at + 2) == "("
            && !self.is_type_at(at + 3)
            && !["*", "("].contains(&self.text_at(at + 3))
            && self.is_scalar_name_at(at + 1);
        self.text_at(at) == "(" && self.is_type_at(at + 1) && !is_conversion
    }

    /// Reads a unary expression or a cast.
    pub(super) fn unary(&mut self) -> CheckResult<Operand> {
        let (start, operator) = (self.cursor, self.peek());
        if self.is_cast_at(start) {
            let ty = self.type_in_brackets()?;
            if self.peek() == "{" {
                let literal = self.compound_literal(start, &ty)?;
                return self.postfix(literal);
            }
            let value = self.nested(Self::unary).map(|operand| self.load(operand))?;
            return Ok(self.cast(start, &value, &ty));
        }
        if !["++", "--", "&", "*", "+", "-", "~", "!", "sizeof", "_Alignof", "__alignof__"].contains(&operator) {
            let primary = self.primary()?;
            return self.postfix(primary);
        }
        self.cursor += 1;
        if self.token(start).is_word() {
            return self.size(start, operator == "sizeof");
        }
        let operand = self.nested(Self::unary)?;
        match operator {
            "++" | "--" => return Ok(self.step(start, operand)),
            "&" => return self.address_of(start, operand),
            _ => {}
        }
        let (value, tokens) = (self.load(operand), start..self.cursor);
        self.cast_enums_to_int([&value]);
        let ty = match (operator, value.ty.scalar()) {
            ("*", _) => {
                if value.ty.has_variable_rows() {
                    self.edits.replace(start..start + 1, "");
                }
                return Ok(Self::dereference(&value, tokens));
            }
            ("!", _) => INT.into(),
            _ if value.ty.complex_part().is_some() => value.ty.clone(),
            (_, scalar) => scalar.map_or(Type::UNKNOWN, |scalar| scalar.promoted().into()),
        };
        Ok(Operand { constant: value.constant.and_then(|it| it.unary(operator)), ..Operand::new(ty, tokens) })
    }

    pub(super) fn cast(&mut self, start: usize, value: &Operand, ty: &Type) -> Operand {
        self.cast_enums_to_int([value]);
        let to_integer = ty.scalar().is_some_and(|scalar| scalar.bytes < 8 && scalar.class != Class::Bool);
        if to_integer && value.ty.target().is_some() && self.is_for_gpu() {
            self.edits.wrap(&value.tokens, "(long)(", ")");
        }
        let constant = value.constant.zip(ty.scalar()).map(|(value, scalar)| value.converted(scalar));
        let origin = if value.ty.target().is_some() { value.origin } else { UNTRACKED };
        Operand { constant, origin, ..Operand::new(ty.unqualified(), start..self.cursor) }
    }

    fn dereference(pointer: &Operand, tokens: std::ops::Range<usize>) -> Operand {
        let ty = pointer.ty.target().cloned().unwrap_or(Type::UNKNOWN);
        Operand {
            lvalue: Some(Lvalue::at(pointer.origin, true)),
            function: pointer.function,
            ..Operand::new(ty, tokens)
        }
    }

    fn address_of(&mut self, start: usize, operand: Operand) -> CheckResult<Operand> {
        let lvalue = operand.lvalue.unwrap_or(Lvalue::at(UNTRACKED, true));
        if !(lvalue.is_indirect || self.shared.contains(&lvalue.address))
            || self.body.reductions.contains(&lvalue.address)
        {
            self.note_local_in_memory();
        }
        if operand.ty.is_variable_array() {
            self.edits.replace(start..start + 1, "");
        }
        if operand.ty.target().is_some() {
            self.note_escape(lvalue.contents);
        }
        Ok(Operand { origin: lvalue.address, ..Operand::new(self.bounded(operand.ty.pointer())?, start..self.cursor) })
    }

    pub(super) fn note_local_in_memory(&mut self) {
        self.body.serial_steps += 1;
        if let Some(id) = self.body.function {
            self.functions[id].has_locals_in_memory = true;
        }
    }

    /// Reads `sizeof` or `_Alignof`. C and C++ give some expressions different types, so a GPU gets the value.
    fn size(&mut self, start: usize, is_size: bool) -> CheckResult<Operand> {
        let (ty, is_expression) = self.type_or_operand()?;
        if let Some(stride) = self.stride(&ty).filter(|_| is_size) {
            let element = self.spell(&ty).ok_or(Stop::Unrecognized)?;
            self.edits.replace(start..self.cursor, format!("({stride} * sizeof({element}))"));
            return Ok(Operand::new(SIZE, start..self.cursor));
        }
        let layout = self.layout(&ty);
        let constant = layout
            .is_exact
            .then(|| Constant::from_integer(if is_size { layout.bytes } else { layout.align }.into(), SIZE));
        match constant {
            _ if !self.is_for_gpu() => {}
            Some(constant) if is_expression || !is_size => self.edits.replace(start..self.cursor, constant.to_string()),
            None if !is_size => self.edits.replace(start..start + 1, "alignof"),
            _ => {}
        }
        Ok(Operand { constant, ..Operand::new(SIZE, start..self.cursor) })
    }

    fn postfix(&mut self, mut operand: Operand) -> CheckResult<Operand> {
        let (start, mut length) = (operand.tokens.start, 0);
        loop {
            operand = match self.peek() {
                "[" => self.element(operand)?,
                "(" => self.call(operand)?,
                "." | "->" => {
                    let whole = if self.peek() == "." {
                        operand
                    } else {
                        Self::dereference(&self.load(operand), start..self.cursor)
                    };
                    self.cursor += 1;
                    self.member(whole)?
                }
                "++" | "--" => {
                    self.cursor += 1;
                    self.step(start, operand)
                }
                _ => return Ok(operand),
            };
            self.extend_chain(&mut length)?;
        }
    }

    fn element(&mut self, mut array: Operand) -> CheckResult<Operand> {
        self.expect("[")?;
        let index = self.nested(Self::value)?;
        self.expect("]")?;
        let tokens = array.tokens.start..self.cursor;
        if let Kind::Array(element, length) = &array.ty.kind
            && let Some(mut lvalue) = array.lvalue.take()
        {
            let position = index.constant.and_then(Constant::integer).and_then(|it| u64::try_from(it).ok());
            lvalue.known = lvalue.known.zip(position).and_then(|(known, position)| known.part(position));
            let is_open = |&length: &u64| {
                (!lvalue.is_indirect || lvalue.is_shaped) && position.is_none_or(|position| position >= length)
            };
            let checked = length.filter(is_open).map(|length| (index.tokens, length.to_string().into()));
            lvalue.indices.extend(checked);
            if element.target().is_some() {
                self.note_escape(lvalue.contents);
            }
            return Ok(Operand {
                lvalue: Some(Lvalue { contents: ELEMENT, ..lvalue }),
                ..Operand::new((**element).clone(), tokens)
            });
        }
        let (mut indices, is_shaped, length) = match (&array.ty.kind, &array.lvalue) {
            (Kind::VariableArray(_, length), Some(row)) => {
                (row.indices.clone(), true, Some(length.text.as_str().into()))
            }
            (_, Some(variable)) if variable.is_shaped && !variable.is_indirect => {
                (Vec::new(), true, variable.length.clone())
            }
            _ => (Vec::new(), false, None),
        };
        let array = self.load(array);
        if index.ty.has_variable_rows() {
            return Err(Stop::Unrecognized);
        }
        if let Some(stride) = array.ty.target().and_then(|row| self.stride(row)) {
            self.edits.replace(array.tokens.end..index.tokens.start, format!("+ {stride} * (long)("));
            self.edits.replace(index.tokens.end..self.cursor, ")");
            self.edits.wrap(&tokens, "(", ")");
        }
        let constants = index.constant.and_then(Constant::integer).zip(length.as_ref().and_then(|it| it.parse().ok()));
        if let Some((position, length)) = constants.filter(|(position, length)| !(0..*length).contains(position))
            && self.body.reductions.contains(&array.origin)
            && self.text_at(tokens.start - 1) != "&"
        {
            self.refuse(
                tokens.start,
                format!(
                    "{} is a reduction of length {length}, and has no element {position}",
                    self.text_at(tokens.start)
                ),
            );
        }
        indices.extend(length.map(|length| (index.tokens.clone(), length)));
        let (pointer, index) = if index.ty.target().is_some() { (&index, &array) } else { (&array, &index) };
        if !index.is_null() {
            self.check_offset(&pointer.ty, pointer.origin, tokens.start);
        }
        let element = Self::dereference(pointer, tokens);
        Ok(Operand { lvalue: element.lvalue.map(|lvalue| Lvalue { indices, is_shaped, ..lvalue }), ..element })
    }

    pub(super) fn member(&mut self, whole: Operand) -> CheckResult<Operand> {
        let name = self.name()?;
        let tokens = whole.tokens.start..self.cursor;
        // A structure that is not an lvalue lives in a temporary.
        self.flow.non_arguments.extend(whole.lvalue.is_none().then_some(whole.origin));
        let (mut ty, mut lvalue) = (whole.ty, whole.lvalue.unwrap_or(Lvalue::at(whole.origin, false)));
        let Kind::Record(id) = ty.kind else {
            return Ok(Operand { lvalue: Some(lvalue), ..Operand::new(Type::UNKNOWN, tokens) });
        };
        for position in self.tagged[id].paths.get(self.text_at(name)).ok_or(Stop::Unrecognized)? {
            let Kind::Record(id) = ty.kind else { return Err(Stop::Unrecognized) };
            let (record, member) = (&self.tagged[id], &self.tagged[id].members[*position]);
            let known = lvalue
                .known
                .filter(|_| !record.is_union && member.width.is_none())
                .and_then(|it| it.part(*position as u64));
            let member_id = Some((id, *position));
            lvalue = Lvalue {
                is_shaped: false,
                contents: member.contents,
                member: member_id,
                width: member.width,
                known,
                ..lvalue
            };
            ty = member.ty.qualified(ty.is_const, ty.is_volatile);
        }
        Ok(Operand { lvalue: Some(lvalue), ..Operand::new(ty, tokens) })
    }
}
