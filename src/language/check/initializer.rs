//! Checks initialisers. C++ has few of C's designators, so a GPU gets a designated list rewritten in order.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::ctype::{Kind, Type};
use super::flow::ELEMENT;
use super::initial_value::InitialValue;
use super::operand::{Lvalue, Operand};
use super::tagged::MAX_RECORD_DEPTH;
use super::{CheckResult, Checker, Mode, Stop, too_deep};
use crate::language::parse::constant::Constant;

/// The aggregates that enclose the next value, outermost first, each with the position in it.
type Path = Vec<(Type, u64)>;

impl Checker<'_> {
    /// Reads an initialiser. Returns the variable's completed type, and the values.
    pub(super) fn initialize(
        &mut self,
        ty: &Type,
        lvalue: &Lvalue,
        is_inferred: bool,
    ) -> CheckResult<(Type, Rc<InitialValue>)> {
        let mut ty = ty.clone();
        let (start, mut needs_rewriting) = (self.cursor, false);
        let given = if self.is_list() {
            self.list(&ty, lvalue, &mut needs_rewriting)?
        } else {
            let value = self.assignment()?;
            if is_inferred {
                ty = value.ty.decayed().unqualified().qualified(ty.is_const, ty.is_volatile);
            }
            if let (Kind::Array(element, None), Kind::Array(_, length)) = (&ty.kind, &value.ty.kind) {
                ty.kind = Kind::Array(element.clone(), *length);
            }
            if matches!(ty.kind, Kind::Array(..)) && self.is_for_gpu() {
                self.edits.wrap(&value.tokens, "{", "}");
            }
            self.initialize_value(value, &ty, lvalue, false)
        };
        if let (Kind::Array(element, None), InitialValue::List(parts)) = (&ty.kind, &given) {
            ty.kind = Kind::Array(element.clone(), parts.last_key_value().map(|(last, _)| last.saturating_add(1)));
        }
        if needs_rewriting && self.is_for_gpu() {
            let text = self.in_order(&given, &ty)?;
            self.edits.replace(start..self.cursor, text);
        }
        Ok((ty, Rc::new(given)))
    }

    /// If a constant is needed and a structure's compound literal comes next, perhaps in brackets, returns its opening
    /// brace. In a constant, `(type){...}` means the same as the braces alone.
    fn literal_braces(&self) -> Option<usize> {
        let cast =
            (self.cursor..).take_while(|&at| self.text_at(at) == "(").last().filter(|_| self.mode == Mode::Constant)?;
        let braces = self.closers[cast] + 1;
        let is_whole =
            self.text_at(braces) == "{" && self.text_at(self.closers[braces] + 1 + cast - self.cursor) != ".";
        (self.is_cast_at(cast) && is_whole && self.text_at(braces - 2) != "]").then_some(braces)
    }

    fn is_list(&self) -> bool {
        self.peek() == "{" || self.literal_braces().is_some()
    }

    fn list(&mut self, ty: &Type, lvalue: &Lvalue, needs_rewriting: &mut bool) -> CheckResult<InitialValue> {
        let (start, braces) = (self.cursor, self.literal_braces().unwrap_or(self.cursor));
        let brackets = (start..).take_while(|&at| self.text_at(at) == "(").count().saturating_sub(1);
        self.cursor = braces;
        let given = self.braces(ty, lvalue, needs_rewriting)?;
        (0..brackets).try_for_each(|_| self.expect(")"))?;
        self.edits.replace(start..braces, "");
        self.edits.replace(self.cursor - brackets..self.cursor, "");
        Ok(given)
    }

    fn initialize_value(&mut self, value: Operand, ty: &Type, lvalue: &Lvalue, is_braced: bool) -> InitialValue {
        if let Kind::Array(_, length) = ty.kind {
            if matches!(value.ty.kind, Kind::Array(_, Some(own)) if length.is_some_and(|length| own > length)) {
                self.warn(value.tokens.start, "a GPU compiler needs room for the NUL at the end of a string");
            }
            return InitialValue::Value(value.tokens, None);
        }
        let value = self.load(value);
        if self.mode == Mode::Constant
            && value.constant.is_none()
            && ty.target().is_none()
            && ty.complex_part().is_none()
        {
            self.warn(value.tokens.start, "a static's value must be a constant that every compiler can work out");
        }
        self.convert(&value, ty, is_braced);
        self.note_assignment(&value, ty, lvalue);
        InitialValue::Value(
            value.tokens,
            value.constant.zip(ty.scalar()).map(|(value, scalar)| value.converted(scalar)),
        )
    }

    /// The type of the part at a position, or `None` past the end.
    fn part_type(&self, (ty, position): &(Type, u64)) -> Option<Type> {
        match &ty.kind {
            Kind::Array(element, length) => length.is_none_or(|length| *position < length).then(|| (**element).clone()),
            Kind::Record(id) => self.tagged[*id].members.get(*position as usize).map(|it| it.ty.clone()),
            _ => (*position == 0).then(|| ty.clone()),
        }
    }

    fn braces(&mut self, ty: &Type, lvalue: &Lvalue, needs_rewriting: &mut bool) -> CheckResult<InitialValue> {
        let open = self.cursor;
        self.expect("{")?;
        if !ty.is_aggregate() && self.peek() == "}" {
            self.edits.wrap(&(open..open + 1), "", "0");
        }
        let (mut given, mut path) = (InitialValue::List(BTreeMap::new()), vec![(ty.clone(), 0)]);
        while !self.eat("}") {
            if [".", "["].contains(&self.peek()) {
                (path, *needs_rewriting) = (self.designators(ty)?, true);
            }
            let wanted = path.last().and_then(|last| self.part_type(last));
            let Some(mut wanted) = wanted.filter(|wanted| !matches!(wanted.kind, Kind::Unknown) || ty.is_aggregate())
            else {
                return Err(Stop::Unrecognized);
            };
            let part = if self.is_list() {
                let inner = self.lvalue_in(lvalue, &path);
                self.nested(|it| it.list(&wanted, &inner, needs_rewriting))?
            } else {
                let value = self.nested(Self::assignment)?;
                let is_text_for = |ty: &Type| {
                    matches!(&ty.kind, Kind::Array(element, _) if element.scalar().is_some())
                        && self.token(value.tokens.start).is_string()
                        && matches!(value.ty.kind, Kind::Array(..))
                };
                if is_text_for(ty) {
                    (wanted, path) = (ty.clone(), Vec::new());
                }
                while wanted.is_aggregate() && !wanted.is_like(&value.ty) && !is_text_for(&wanted) {
                    // Where a jump makes this list a function's argument, C++ needs all its braces, which rewriting gives it.
                    *needs_rewriting |= self.body.may_be_jumped_over;
                    path.push((wanted, 0));
                    wanted = self.part_type(&path[path.len() - 1]).ok_or(Stop::Unrecognized)?;
                }
                let inner = self.lvalue_in(lvalue, &path);
                self.initialize_value(value, &wanted, &inner, true)
            };
            if path.len() > 2 * MAX_RECORD_DEPTH {
                return Err(Stop::PastLimit(too_deep(self.token(self.cursor))));
            }
            self.edits.count(path.len() / 4 * 64);
            given.set(if ty.is_aggregate() { &path } else { &[] }, part);
            self.advance(&mut path);
            if self.peek() != "}" {
                self.expect(",")?;
            }
        }
        Ok(given)
    }

    fn lvalue_in(&self, whole: &Lvalue, path: &[(Type, u64)]) -> Lvalue {
        let contents = path.iter().fold(whole.contents, |contents, (ty, position)| match ty.kind {
            Kind::Record(id) => self.tagged[id].members.get(*position as usize).map_or(contents, |it| it.contents),
            Kind::Array(..) => ELEMENT,
            _ => contents,
        });
        Lvalue { contents, ..Lvalue::at(whole.address, false) }
    }

    /// Advances the path to the next position. After the last one, the path is empty.
    fn advance(&self, path: &mut Path) {
        while let Some((ty, position)) = path.pop() {
            let is_union = matches!(ty.kind, Kind::Record(id) if self.tagged[id].is_union);
            let next = (ty, position.saturating_add(1));
            if !is_union && self.part_type(&next).is_some() {
                return path.push(next);
            }
        }
    }

    fn designators(&mut self, whole: &Type) -> CheckResult<Path> {
        let (mut path, mut ty) = (Path::new(), whole.clone());
        while !self.eat("=") {
            let positions = match ty.kind {
                Kind::Array(..) if self.eat("[") => {
                    let index = self.constant_expression()?.constant.and_then(Constant::integer);
                    self.expect("]")?;
                    vec![index.and_then(|index| u64::try_from(index).ok()).ok_or(Stop::Unrecognized)?]
                }
                Kind::Record(id) if self.eat(".") => {
                    let name = self.name()?;
                    let members = self.tagged[id].paths.get(self.text_at(name)).ok_or(Stop::Unrecognized)?;
                    members.iter().map(|&id| id as u64).collect()
                }
                _ => return Err(Stop::Unrecognized),
            };
            for position in positions {
                if let Some((id, name)) = self.later_member_of_union(&ty, position)
                    && (self.mode == Mode::Constant || name.is_empty() || self.tagged[id].is_unnamed_member)
                {
                    self.warn(self.cursor, "here a GPU compiler can initialise only the first member of a union");
                }
                path.push((ty, position));
                ty = self.part_type(&path[path.len() - 1]).ok_or(Stop::Unrecognized)?;
            }
        }
        Ok(path)
    }

    /// Writes a list in order, with all its braces, and with `{}` for each part that it omits.
    fn in_order(&mut self, given: &InitialValue, ty: &Type) -> CheckResult<String> {
        let parts = match given {
            InitialValue::Value(tokens, _) => return Ok(self.edits.text(tokens)),
            InitialValue::List(parts) => parts,
        };
        let (mut text, mut next) = ("{".to_owned(), 0);
        for (&position, part) in parts {
            let value = self.in_order(part, &self.part_type(&(ty.clone(), position)).ok_or(Stop::Unrecognized)?)?;
            if let Some((id, name)) = self.later_member_of_union(ty, position) {
                let (union, name) = (self.spell_tag(id), self.edits.name(&name));
                return Ok(format!(
                    "[&] {{ {union} ferry_union = {{}}; ferry_assign(ferry_union.{name}, {value}); return ferry_union; }}()"
                ));
            }
            let gap = (position - next).min(u32::MAX.into()) as usize;
            self.edits.count(4 * gap);
            self.check_growth()?;
            text.extend([&"{}, ".repeat(gap), &value, ", "]);
            next = position.saturating_add(1);
        }
        Ok(text + "}")
    }

    /// If this is a union's member other than the first, returns the union's index and the member's name. A C++17 list
    /// can initialise only the first.
    fn later_member_of_union(&self, ty: &Type, position: u64) -> Option<(usize, Rc<str>)> {
        let Kind::Record(id) = ty.kind else { return None };
        let union = Some(&self.tagged[id]).filter(|record| record.is_union && position > 0)?;
        Some((id, union.members.get(position as usize)?.name.clone().unwrap_or_default()))
    }

    /// Reads a compound literal, from its braces on. C++ would destroy it at once, so on a GPU it becomes a variable of
    /// its block.
    pub(super) fn compound_literal(&mut self, start: usize, ty: &Type) -> CheckResult<Operand> {
        let (braces, variable) = (self.cursor, self.new_variable(ty.clone()));
        let lvalue = Lvalue::of_variable(&variable);
        let (ty, _) = self.initialize(ty, &lvalue, false)?;
        self.add_local(&ty);
        if self.mode == Mode::Constant {
            self.warn(start, "a GPU compiler takes no compound literal in a static's value; give it a name");
        } else if self.is_for_gpu() {
            let spelling = self.spell(&ty.unqualified()).ok_or(Stop::Unrecognized)?;
            self.edits.hoist(self.statement_start, &format!("{spelling} ferry_literal_{start}; "));
            self.edits.replace(start..braces, format!("ferry_assign(ferry_literal_{start},"));
            self.edits.wrap(&(braces..self.cursor), "", ")");
        }
        Ok(Operand { lvalue: Some(lvalue), ..Operand::new(ty, start..self.cursor) })
    }
}
