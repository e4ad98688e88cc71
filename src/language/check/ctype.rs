//! C's types.

use std::ops::Range;
use std::rc::Rc;

use super::{CheckResult, Checker, Stop, too_deep};
use crate::language::parse::ScalarType;
use crate::language::parse::constant::INT;

/// The most parts that a type may have. It bounds every walk through a type.
const MAX_TYPE_PARTS: usize = 1000;

#[derive(Clone)]
pub(super) struct Type {
    pub(super) kind: Kind,
    pub(super) is_const: bool,
    pub(super) is_volatile: bool,
}

#[derive(Clone)]
pub(super) enum Kind {
    /// A type that only the compiler knows.
    Unknown,
    Void,
    Scalar(ScalarType),
    /// A pair of `float` or of `double`.
    Complex(ScalarType),
    /// `Enum` and `Record` hold an index into `Checker::tagged`.
    Enum(usize),
    Record(usize),
    Pointer(Rc<Type>),
    Array(Rc<Type>, Option<u64>),
    /// An array whose size is known only at run time. The translated code has a pointer to its first element for it.
    VariableArray(Rc<Type>, Rc<Length>),
    Function(Rc<Prototype>),
}

pub(super) struct Length {
    /// A `long` expression for it in the translated code.
    pub(super) text: String,
    pub(super) tokens: Range<usize>,
    /// Its value, if only the array's elements are variable.
    pub(super) constant: Option<u64>,
}

pub(super) struct Prototype {
    pub(super) result: Type,
    pub(super) parameters: Vec<Type>,
    pub(super) is_variadic: bool,
}

/// A parameter as a function declares it.
pub(super) struct Parameter {
    pub(super) ty: Type,
    /// Its type before an array decays to a pointer.
    pub(super) declared: Type,
    pub(super) first_dimension: Option<Range<usize>>,
    pub(super) name: Option<usize>,
    pub(super) is_reduction: bool,
    pub(super) is_shared: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) bytes: u64,
    pub(super) align: u64,
    /// If this is false, the size and the alignment are estimates.
    pub(super) is_exact: bool,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self { kind, is_const: false, is_volatile: false }
    }
}

impl From<ScalarType> for Type {
    fn from(scalar: ScalarType) -> Self {
        Kind::Scalar(scalar).into()
    }
}

impl Type {
    pub(super) const UNKNOWN: Self = Self { kind: Kind::Unknown, is_const: false, is_volatile: false };

    pub(super) fn pointer(self) -> Self {
        Kind::Pointer(Rc::new(self)).into()
    }

    /// Changes the qualifiers. Those of an array belong to its elements.
    fn requalified(&self, change: &impl Fn(bool, bool) -> (bool, bool)) -> Self {
        if let Kind::Array(element, length) = &self.kind {
            let element = element.requalified(change);
            return Self { kind: Kind::Array(Rc::new(element.clone()), *length), ..element };
        }
        if let Kind::VariableArray(element, length) = &self.kind {
            let element = element.requalified(change);
            return Self { kind: Kind::VariableArray(Rc::new(element.clone()), length.clone()), ..element };
        }
        let (is_const, is_volatile) = change(self.is_const, self.is_volatile);
        Self { kind: self.kind.clone(), is_const, is_volatile }
    }

    pub(super) fn qualified(&self, is_const: bool, is_volatile: bool) -> Self {
        self.requalified(&|was_const, was_volatile| (was_const || is_const, was_volatile || is_volatile))
    }

    pub(super) fn unqualified(&self) -> Self {
        self.requalified(&|_, _| (false, false))
    }

    /// The type as a value or a parameter: arrays and functions decay to pointers.
    pub(super) fn decayed(&self) -> Self {
        match &self.kind {
            Kind::Array(element, _) | Kind::VariableArray(element, _) => Kind::Pointer(element.clone()).into(),
            Kind::Function(_) => self.clone().pointer(),
            _ => self.clone(),
        }
    }

    /// The arithmetic type, if this is one. An enumeration counts as `int`.
    pub(super) fn scalar(&self) -> Option<ScalarType> {
        match self.kind {
            Kind::Scalar(scalar) => Some(scalar),
            Kind::Enum(_) => Some(INT),
            _ => None,
        }
    }

    pub(super) fn target(&self) -> Option<&Self> {
        if let Kind::Pointer(target) = &self.kind { Some(target) } else { None }
    }

    pub(super) fn complex_part(&self) -> Option<ScalarType> {
        if let Kind::Complex(part) = self.kind { Some(part) } else { None }
    }

    pub(super) fn is_variable_array(&self) -> bool {
        matches!(self.kind, Kind::VariableArray(..))
    }

    /// Whether it points to arrays whose size is known only at run time.
    pub(super) fn has_variable_rows(&self) -> bool {
        self.target().is_some_and(Self::is_variable_array)
    }

    pub(super) fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub(super) fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Record(_))
    }

    /// Whether the two are the same type, apart from their top-level qualifiers.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.compare(other, true)
    }

    /// Whether the two are the same apart from all qualifiers and signedness. C converts between them with at most a
    /// warning.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        self.compare(other, false)
    }

    fn compare(&self, other: &Self, is_strict: bool) -> bool {
        let unsigned = |scalar: ScalarType| scalar.name.trim_start_matches("un").trim_start_matches("signed").trim();
        match (&self.kind, &other.kind) {
            (Kind::Void, Kind::Void) => true,
            (Kind::Enum(a), Kind::Enum(b)) | (Kind::Record(a), Kind::Record(b)) => a == b,
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                a.compare(b, is_strict) && (!is_strict || (a.is_const, a.is_volatile) == (b.is_const, b.is_volatile))
            }
            (Kind::Array(a, m), Kind::Array(b, n)) => a.compare(b, is_strict) && m.zip(*n).is_none_or(|(m, n)| m == n),
            (Kind::VariableArray(a, _), Kind::VariableArray(b, _)) => a.compare(b, is_strict),
            (Kind::VariableArray(a, _), Kind::Array(b, _)) | (Kind::Array(a, _), Kind::VariableArray(b, _)) => {
                !is_strict && a.compare(b, false)
            }
            (Kind::Complex(a), Kind::Complex(b)) => a == b,
            (Kind::Function(a), Kind::Function(b)) => {
                let mut pairs = a.parameters.iter().zip(&b.parameters).chain([(&a.result, &b.result)]);
                a.parameters.len() == b.parameters.len() && pairs.all(|(a, b)| a.is_like(b))
            }
            (Kind::Scalar(a), Kind::Scalar(b)) if is_strict => a == b,
            _ if is_strict => false,
            _ => self
                .scalar()
                .zip(other.scalar())
                .is_some_and(|(a, b)| unsigned(a).trim_end_matches("int") == unsigned(b).trim_end_matches("int")),
        }
    }

    fn part_count(&self) -> usize {
        match &self.kind {
            Kind::Pointer(inner) | Kind::Array(inner, _) | Kind::VariableArray(inner, _) => 1 + inner.part_count(),
            Kind::Function(it) => {
                1 + it.result.part_count() + it.parameters.iter().map(Self::part_count).sum::<usize>()
            }
            _ => 1,
        }
    }
}

impl Checker<'_> {
    /// Refuses a type with too many parts. Every type that a source builds passes through here.
    pub(super) fn bounded(&self, ty: Type) -> CheckResult<Type> {
        if ty.part_count() > MAX_TYPE_PARTS { Err(Stop::PastLimit(too_deep(self.token(self.cursor)))) } else { Ok(ty) }
    }

    pub(super) fn layout(&self, ty: &Type) -> Layout {
        let exactly = |bytes| Layout { bytes, align: bytes, is_exact: true };
        match &ty.kind {
            Kind::Scalar(scalar) => exactly(scalar.bytes as u64),
            Kind::Complex(part) => Layout { bytes: 2 * part.bytes as u64, ..exactly(part.bytes as u64) },
            Kind::Pointer(_) => exactly(8),
            Kind::Enum(id) | Kind::Record(id) => self.tagged[*id].layout,
            Kind::Array(element, length) => {
                let Layout { bytes, align, is_exact } = self.layout(element);
                let is_exact = is_exact && length.is_some() && !self.has_own_layouts;
                Layout { bytes: bytes.saturating_mul(length.unwrap_or(0)), align, is_exact }
            }
            Kind::Unknown | Kind::Void | Kind::Function(_) | Kind::VariableArray(..) => {
                Layout { is_exact: false, ..exactly(16) }
            }
        }
    }

    /// Writes a type as a single specifier, which a cast or a declaration can use.
    pub(super) fn spell(&mut self, ty: &Type) -> Option<String> {
        let bare = match &ty.kind {
            Kind::Unknown | Kind::Array(_, None) => return None,
            Kind::Void => "void".into(),
            Kind::Scalar(scalar) => scalar.name.into(),
            Kind::Complex(part) => self.spell_complex(*part),
            Kind::VariableArray(element, _) => return self.spell(element),
            Kind::Enum(id) | Kind::Record(id) => self.spell_tag(*id),
            Kind::Pointer(target) => self.spell(target)? + " *",
            Kind::Array(element, Some(length)) => {
                let element = self.spell(element)?;
                return Some(self.spell_type_of(format!("{element}[{length}]")));
            }
            Kind::Function(prototype) => {
                let parameters: Option<Vec<_>> = prototype.parameters.iter().map(|it| self.spell(it)).collect();
                let list = Some(parameters?.join(", ")).filter(|list| !list.is_empty()).unwrap_or("void".into());
                format!(
                    "{}({list}{})",
                    self.spell(&prototype.result)?,
                    if prototype.is_variadic { ", ..." } else { "" }
                )
            }
        };
        let qualifiers = [if ty.is_const { " const" } else { "" }, if ty.is_volatile { " volatile" } else { "" }];
        self.edits.count(bare.len());
        self.check_growth().ok()?;
        Some(self.spell_type_of(bare + &qualifiers.concat()))
    }

    fn spell_type_of(&self, declared: String) -> String {
        if self.is_for_gpu() { format!("ferry_type<{declared} >") } else { format!("__typeof__({declared})") }
    }
}
