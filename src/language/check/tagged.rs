//! Checks structures, unions and enumerations, which C calls tagged types.

use std::collections::HashMap;
use std::rc::Rc;

use super::ctype::{Kind, Layout, Type};
use super::flow::Node;
use super::shapes::LengthPlace;
use super::{CheckResult, Checker, Stop, Symbol, too_deep};
use crate::language::parse::constant::{Constant, INT, LONG};

/// The deepest nesting of structures and arrays. Walks through them recurse on the caller's stack.
pub(super) const MAX_RECORD_DEPTH: usize = 100;

pub(super) struct Tagged {
    /// The `struct`, `union` or `enum` token of its first appearance. Its tag follows, if it has one.
    keyword: usize,
    tag: Option<String>,
    pub(super) is_union: bool,
    pub(super) is_at_file_scope: bool,
    pub(super) is_unnamed_member: bool,
    pub(super) members: Vec<Member>,
    /// For each member's name, the indices of the unnamed members that enclose it, and then its own index.
    pub(super) paths: HashMap<Rc<str>, Vec<usize>>,
    pub(super) layout: Layout,
    pub(super) has_pointers: bool,
    is_complete: bool,
    /// The depth of the structures and arrays within it. It is 0 until its definition begins.
    depth: usize,
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) name: Option<Rc<str>>,
    pub(super) ty: Type,
    pub(super) offset: u64,
    /// Its width, if it is a bit-field.
    pub(super) width: Option<u32>,
    /// The node for the pointers that this member holds, in every structure of the type.
    pub(super) contents: Node,
}

impl Checker<'_> {
    pub(super) fn tag(&self, name: &str) -> Option<usize> {
        self.scopes.iter().rev().find_map(|scope| scope.tags.get(name)).copied()
    }

    pub(super) fn keyword_of(&self, id: usize) -> &str {
        self.text_at(self.tagged[id].keyword)
    }

    pub(super) fn tagged_type(&self, id: usize) -> Type {
        if self.keyword_of(id) == "enum" { Kind::Enum(id) } else { Kind::Record(id) }.into()
    }

    /// Writes a tagged type's name. A type that has no tag gets one.
    pub(super) fn spell_tag(&mut self, id: usize) -> String {
        let Tagged { keyword, tag, .. } = &mut self.tagged[id];
        let tag = tag.get_or_insert_with(|| {
            self.edits.wrap(&(*keyword..*keyword + 1), "", &format!(" ferry_tag_{id}"));
            format!("ferry_tag_{id}")
        });
        format!("{} {tag}", self.tokens[*keyword].text)
    }

    /// Reads a `struct`, `union` or `enum` specifier. Returns its type, and whether it is a definition. `is_inner` is
    /// true where C++ would hide or refuse a definition.
    pub(super) fn tagged_specifier(&mut self, is_inner: bool) -> CheckResult<(Type, bool)> {
        let keyword = self.cursor;
        self.cursor += 1;
        self.attributes()?;
        let name = self.name().ok();
        let is_defined = self.peek() == "{";
        let known = name.and_then(|name| {
            let (tag, own_scope) = (self.text_at(name), self.scopes.last()?);
            if is_defined || self.peek() == ";" { own_scope.tags.get(tag).copied() } else { self.tag(tag) }
        });
        let id = match known {
            Some(id) if is_defined && self.tagged[id].depth > 0 => return Err(Stop::Unrecognized),
            Some(id) => id,
            None if name.is_none() && !is_defined => return Err(Stop::Unrecognized),
            None => self.new_tagged(keyword, name),
        };
        if !is_defined {
            return Ok((self.tagged_type(id), false));
        }
        self.tagged[id].depth = 1;
        let is_enum = self.keyword_of(id) == "enum";
        self.nested(|it| if is_enum { it.enumerators(id) } else { it.members(id) })?;
        self.attributes()?;
        self.tagged[id].is_complete = true;
        self.tagged[id].layout.is_exact &= !self.has_own_layouts;

        let is_unnamed_member = name.is_none() && !is_enum && self.peek() == ";";
        self.tagged[id].is_unnamed_member = is_inner && is_unnamed_member;
        if is_inner && self.is_for_gpu() && !is_unnamed_member {
            let (reference, tokens) = (self.spell_tag(id), keyword..self.cursor);
            self.edits.hoist(self.statement_start, &(self.edits.text(&tokens) + "; "));
            self.edits.replace(tokens, if self.peek() == ";" { String::new() } else { reference });
        }
        Ok((self.tagged_type(id), true))
    }

    fn new_tagged(&mut self, keyword: usize, name: Option<usize>) -> usize {
        let id = self.tagged.len();
        if let Some(name) = name {
            self.edits.note_declared(name);
            if matches!(self.symbol(self.text_at(name)), Some(Symbol::Type(_))) {
                self.warn(name, "a tag and a typedef for another type share a name, which C++ does not allow");
            }
            self.scopes.last_mut().and_then(|scope| scope.tags.insert(self.tokens[name].text.clone(), id));
        }
        self.tagged.push(Tagged {
            keyword,
            tag: name.map(|name| self.edits.name(self.text_at(name)).into()),
            is_union: self.text_at(keyword) == "union",
            is_at_file_scope: self.scopes.len() == 1,
            members: Vec::new(),
            paths: HashMap::new(),
            layout: Layout { bytes: 0, align: 1, is_exact: false },
            has_pointers: false,
            is_unnamed_member: false,
            is_complete: false,
            depth: 0,
        });
        id
    }

    fn enumerators(&mut self, id: usize) -> CheckResult<()> {
        let (mut next, mut all_fit) = (Some(0), true);
        self.expect("{")?;
        while !self.eat("}") {
            let name = self.name()?;
            if self.eat("=") {
                next = self.constant_expression()?.constant.and_then(Constant::integer);
            }
            let fits = next.is_some_and(|value| i32::try_from(value).is_ok());
            self.declare(
                name,
                Symbol::Enumerator(next.map(|it| Constant::from_integer(it, if fits { INT } else { LONG }))),
            );
            (next, all_fit) = (next.map(|value| value + 1), all_fit && fits);
            if self.peek() != "}" {
                self.expect(",")?;
            }
        }
        self.tagged[id].layout = Layout { bytes: 4, align: 4, is_exact: all_fit };
        Ok(())
    }

    fn members(&mut self, id: usize) -> CheckResult<()> {
        let (start, mut layout) = (self.cursor, Layout { bytes: 0, align: 1, is_exact: true });
        self.expect("{")?;
        while !self.eat("}") {
            if self.eat(";") || self.static_assertion()? {
                continue;
            }
            let (first, specifiers) = (self.cursor, self.specifiers(true)?);
            if self.eat(";") {
                if matches!(specifiers.ty.kind, Kind::Record(_)) && self.text_at(first + 1) == "{" {
                    self.add_member(id, None, specifiers.ty, None, &mut layout)?;
                }
                continue;
            }
            loop {
                let declarator = self.declarator(specifiers.ty.clone(), LengthPlace::AtEachUse)?;
                if declarator.ty.is_variable_array() {
                    return Err(Stop::Unrecognized);
                }
                let width = if self.eat(":") { Some(self.bit_field_width()?) } else { None };
                layout.is_exact &= width.is_none();
                if matches!(declarator.ty.kind, Kind::Array(_, None)) && self.text_at(self.cursor - 2) == "[" {
                    self.warn(self.cursor, "not every GPU compiler takes a member with no length");
                }
                match declarator.name {
                    Some(_) if matches!(declarator.ty.kind, Kind::Function(_)) => return Err(Stop::Unrecognized),
                    Some(name) => self.add_member(id, Some(name), declarator.ty, width, &mut layout)?,
                    None if width.is_some() => {}
                    None => return Err(Stop::Unrecognized),
                }
                if self.eat(";") {
                    break;
                }
                self.expect(",")?;
            }
            self.drop_const_of_members(first);
        }
        if self.tagged[id].members.is_empty() {
            self.warn(start, "a structure with no members has another size on a GPU");
            layout.is_exact = false;
        }
        self.tagged[id].layout = Layout { bytes: rounded_up(layout.bytes, layout.align), ..layout };
        Ok(())
    }

    fn bit_field_width(&mut self) -> CheckResult<u32> {
        let width = self.constant_expression()?.constant.and_then(Constant::integer).ok_or(Stop::Unrecognized)?;
        if (33..64).contains(&width) {
            self.warn(self.cursor - 1, "compilers differ in their arithmetic on a bit-field of more than 32 bits");
        }
        Ok(width as u32)
    }

    /// Removes `const` from members on a GPU. There an initialisation may become an assignment, which `const` would
    /// forbid.
    fn drop_const_of_members(&mut self, first: usize) {
        let has_pointer = (first..self.cursor).any(|at| ["*", "{"].contains(&self.text_at(at)));
        for at in first..self.cursor {
            if self.is_for_gpu()
                && self.text_at(at) == "const"
                && (!has_pointer || (self.text_at(at - 1) == "*" && self.is_name_at(at + 1)))
            {
                self.edits.replace(at..at + 1, "");
            }
        }
    }

    fn add_member(
        &mut self,
        id: usize,
        name: Option<usize>,
        ty: Type,
        width: Option<u32>,
        layout: &mut Layout,
    ) -> CheckResult<()> {
        let (own, position) = (self.layout(&ty), self.tagged[id].members.len());
        let offset = if self.tagged[id].is_union { 0 } else { rounded_up(layout.bytes, own.align) };
        layout.bytes = layout.bytes.max(offset.saturating_add(own.bytes));
        layout.align = layout.align.max(own.align);
        layout.is_exact &= own.is_exact;

        let (mut element, mut depth) = (&ty, 2);
        while let Kind::Array(inner, _) = &element.kind {
            (element, depth) = (inner, depth + 1);
        }
        let paths = match (name, &element.kind) {
            (_, Kind::Record(inner)) if !self.tagged[*inner].is_complete => return Err(Stop::Unrecognized),
            (Some(name), _) => vec![(self.tokens[name].text.clone(), Vec::new())],
            (None, Kind::Record(inner)) => std::mem::take(&mut self.tagged[*inner].paths).into_iter().collect(),
            (None, _) => Vec::new(),
        };
        if let Kind::Record(inner) = element.kind {
            depth += self.tagged[inner].depth - 1;
        }
        if depth > MAX_RECORD_DEPTH {
            return Err(Stop::PastLimit(too_deep(self.token(self.cursor))));
        }
        name.inspect(|&name| self.edits.note_declared(name));
        let (has_pointers, contents) = (self.has_pointers(&ty), self.flow.non_argument_node());
        let record = &mut self.tagged[id];
        record.paths.extend(paths.into_iter().map(|(name, path)| (name, [vec![position], path].concat())));
        (record.has_pointers, record.depth) = (record.has_pointers || has_pointers, record.depth.max(depth));
        record.members.push(Member {
            name: name.map(|name| self.tokens[name].text.clone()),
            ty,
            offset,
            width,
            contents,
        });
        Ok(())
    }

    pub(super) fn has_pointers(&self, ty: &Type) -> bool {
        match &ty.kind {
            Kind::Pointer(_) => true,
            Kind::Array(element, _) | Kind::VariableArray(element, _) => self.has_pointers(element),
            Kind::Record(id) => self.tagged[*id].has_pointers,
            _ => false,
        }
    }
}

fn rounded_up(bytes: u64, align: u64) -> u64 {
    bytes.checked_next_multiple_of(align).unwrap_or(bytes)
}
