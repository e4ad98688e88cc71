//! What the checker knows about an expression, and the effects of reading, writing and converting it.

use std::ops::Range;
use std::rc::Rc;

use super::ctype::{Kind, Type};
use super::facts::{Site, SiteKind};
use super::flow::{Access, ELEMENT, Link, Member, Node, UNTRACKED};
use super::initial_value::InitialValue;
use super::{Checker, Dialect, Mode, Variable};
use crate::language::parse::constant::{Constant, INT};

pub(super) struct Operand {
    pub(super) ty: Type,
    pub(super) tokens: Range<usize>,
    pub(super) constant: Option<Constant>,
    /// The node that a pointer comes from, or the address that a structure was read from.
    pub(super) origin: Node,
    /// The object that the expression designates, if it has not been loaded yet.
    pub(super) lvalue: Option<Lvalue>,
    /// The function of the source that the expression names.
    pub(super) function: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Lvalue {
    pub(super) address: Node,
    /// The node for the pointer that it holds.
    pub(super) contents: Node,
    /// The member that it is, or is an element of.
    pub(super) member: Option<Member>,
    /// Whether it is reached through a pointer.
    pub(super) is_indirect: bool,
    /// Its width, if it is a bit-field.
    pub(super) width: Option<u32>,
    /// The indices that lead to it within a variable, each with its array's length.
    pub(super) indices: Vec<(Range<usize>, Rc<str>)>,
    /// Whether it is a parameter with a shape, or a part of one.
    pub(super) is_shaped: bool,
    /// For such a parameter itself, the bound of its first index.
    pub(super) length: Option<Rc<str>>,
    /// Its initialiser, if it is a constant.
    pub(super) known: Option<Rc<InitialValue>>,
}

impl Operand {
    pub(super) fn new(ty: impl Into<Type>, tokens: Range<usize>) -> Self {
        Self { ty: ty.into(), tokens, constant: None, origin: UNTRACKED, lvalue: None, function: None }
    }

    pub(super) fn is_null(&self) -> bool {
        self.constant.and_then(Constant::integer) == Some(0)
    }
}

impl Lvalue {
    pub(super) fn at(address: Node, is_indirect: bool) -> Self {
        Self {
            address,
            contents: ELEMENT,
            member: None,
            is_indirect,
            width: None,
            indices: Vec::new(),
            is_shaped: false,
            length: None,
            known: None,
        }
    }

    pub(super) fn of_variable(variable: &Variable) -> Self {
        let Variable { contents, known, length, is_shaped, address, .. } = variable.clone();
        Self { contents, known, length, is_shaped, ..Self::at(address, false) }
    }
}

impl Checker<'_> {
    /// Loads an operand's value. An array or a function decays to a pointer.
    pub(super) fn load(&mut self, operand: Operand) -> Operand {
        let mut value = Operand { ty: operand.ty.decayed().unqualified(), lvalue: None, ..operand };
        let Some(lvalue) = operand.lvalue else { return value };
        value.origin = lvalue.address;
        if matches!(operand.ty.kind, Kind::Array(..) | Kind::VariableArray(..) | Kind::Function(_)) {
            if lvalue.contents != ELEMENT && self.has_pointers(&operand.ty) {
                self.note_escape(lvalue.contents);
            }
            return value;
        }
        if let Some(InitialValue::Value(_, Some(known))) = lvalue.known.as_deref() {
            value.constant = Some(*known);
            if self.mode == Mode::Constant {
                self.edits.replace(value.tokens.clone(), known.to_string());
            }
        }
        if lvalue.width.is_some_and(|width| width < 32) {
            value.ty = INT.into();
        }
        if operand.ty.is_volatile && (operand.ty.is_aggregate() || operand.ty.complex_part().is_some()) {
            self.warn(value.tokens.start, "a GPU compiler copies no volatile structure or complex number");
        }
        self.note_access(&operand.ty, &value.tokens, &lvalue, false);
        if value.ty.target().is_some() {
            value.origin = lvalue.contents;
            if self.mode == Mode::Run && (lvalue.member.is_some() || lvalue.is_indirect) {
                value.origin = self.flow.node();
                self.flow.link(lvalue.contents, value.origin, Link::Writable);
                self.flow.accesses.push(Access {
                    address: lvalue.address,
                    member: lvalue.member,
                    value: Some(value.origin),
                });
            }
        }
        value
    }

    /// Notes that a pointer's address escapes, so that it may also be read and written through that address.
    pub(super) fn note_escape(&mut self, contents: Node) {
        self.flow.link(contents, ELEMENT, Link::Writable);
        self.flow.link(ELEMENT, contents, Link::Writable);
    }

    /// Notes a write to an operand, and returns its lvalue.
    pub(super) fn store(&mut self, target: &Operand) -> Lvalue {
        let Some(lvalue) = target.lvalue.clone() else {
            if !matches!(target.ty.kind, Kind::Unknown) {
                self.warn(target.tokens.start, "in C, this is nothing that can be assigned to");
            }
            return Lvalue::at(UNTRACKED, false);
        };
        self.note_access(&target.ty, &target.tokens, &lvalue, true);
        lvalue
    }

    fn note_access(&mut self, ty: &Type, tokens: &Range<usize>, lvalue: &Lvalue, writes: bool) {
        if self.mode != Mode::Run {
            return;
        }
        self.access_through(lvalue.address, writes);
        if let Some(id) = self.body.function.filter(|_| writes && lvalue.is_indirect) {
            self.functions[id].indirect_writes.push(lvalue.address);
        }
        if self.dialect != Dialect::CheckedCpu {
            return;
        }
        for (index, length) in &lvalue.indices {
            let site = self.new_site(tokens.start, UNTRACKED, writes, SiteKind::Index);
            self.edits.wrap(index, "ferry_checked_index((long)(", &format!("), {length}, {site})"));
        }
        if (lvalue.is_indirect || self.shared.contains(&lvalue.address)) && lvalue.width.is_none() {
            self.check_address(tokens, ty, lvalue.address, writes, SiteKind::Access);
        }
    }

    pub(super) fn access_through(&mut self, pointer: Node, writes: bool) {
        self.flow.dereferences.push(pointer);
        self.flow.writes.extend(writes.then_some(pointer));
    }

    /// Inserts a run-time check of an lvalue, or for an atomic of a pointer to one.
    pub(super) fn check_address(
        &mut self,
        tokens: &Range<usize>,
        ty: &Type,
        origin: Node,
        writes: bool,
        kind: SiteKind,
    ) {
        let around = if kind == SiteKind::Atomic { ["(", "", ")"] } else { ["(*", "&", ")"] };
        let (Some(spelling), [open, address_of, close]) = (self.spell(ty).filter(|_| !ty.is_void()), around) else {
            return;
        };
        let site = self.new_site(tokens.start, origin, writes, kind);
        let before = format!("{open}({spelling} *)ferry_checked({address_of}(");
        self.edits.wrap(tokens, &before, &format!("), sizeof({spelling}), {site}){close}"));
    }

    pub(super) fn new_site(&mut self, at: usize, origin: Node, writes: bool, kind: SiteKind) -> usize {
        self.sites.push(Site { line: self.token(at).line, origin, writes, kind, is_in_arguments: false });
        self.sites.len() - 1
    }

    /// Notes that a value is assigned to an lvalue of type `to`.
    pub(super) fn note_assignment(&mut self, value: &Operand, to: &Type, lvalue: &Lvalue) {
        if let Some(target) = to.target() {
            self.flow.link(
                value.origin,
                lvalue.contents,
                if target.is_const { Link::ReadOnly } else { Link::Writable },
            );
            if lvalue.member.is_some() || lvalue.is_indirect {
                self.flow.accesses.push(Access { address: lvalue.address, member: lvalue.member, value: None });
            }
        } else if self.has_pointers(to) {
            self.flow.link(value.origin, lvalue.address, Link::Copy);
        }
    }

    /// Makes explicit a conversion that is implicit in C, but not for every compiler.
    pub(super) fn convert(&mut self, value: &Operand, to: &Type, is_braced: bool) {
        if matches!(to.kind, Kind::Scalar(_)) {
            self.cast_enums_to_int([value]);
        }
        let is_needed = match (&to.kind, &value.ty.kind) {
            (Kind::Pointer(to), Kind::Pointer(from)) => {
                let keeps_qualifiers = (to.is_const || !from.is_const) && (to.is_volatile || !from.is_volatile);
                let is_plain =
                    keeps_qualifiers && (to.is_like(from) || (to.is_void() && !matches!(from.kind, Kind::Function(_))));
                !is_plain && (to.is_void() || from.is_void() || to.resembles(from))
            }
            _ if !self.is_for_gpu() => false,
            (Kind::Scalar(scalar), Kind::Complex(_)) => {
                return self.edits.wrap(&value.tokens, &format!("({})(", scalar.name), ")");
            }
            (Kind::Pointer(_), _) => value.is_null() && !["0", "0L"].contains(&self.edits.text(&value.tokens).trim()),
            (Kind::Enum(_), _) => value.ty.scalar().is_some() && !to.is_like(&value.ty),
            (Kind::Scalar(scalar), from) if is_braced && !matches!(from, Kind::Record(_) | Kind::Void) => {
                let is_small = value.constant.and_then(Constant::integer).is_some_and(|it| (0..2).contains(&it));
                if !to.is_like(&value.ty) && !is_small {
                    self.edits.wrap(&value.tokens, &format!("({})(", scalar.name), ")");
                }
                false
            }
            _ => false,
        };
        if is_needed {
            self.edits.wrap(&value.tokens, if self.is_for_gpu() { "ferry_convert((" } else { "((void *)(" }, "))");
        }
    }
}
