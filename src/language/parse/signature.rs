//! Finds the kernels among preprocessed tokens, and reads their signatures.
//!
//! Precompiled files of version 1 are parsed here too, so this must keep accepting everything that a release has
//! accepted. Those of version 2 store the signatures, so these types are a stored format.

use std::collections::BTreeSet;

use borsh::{BorshDeserialize, BorshSerialize};

use super::formula::Formula;
use super::lexer::{Token, closing, nesting, split_at_commas};
use super::types::{self, Class, ENUM, ScalarType, Typedefs};
use super::{ParseResult, Problem};
use crate::base::types::FERRY_MAX_ARGS;

/// The text that follows a parameter's name in a message.
pub(crate) const ONE_NUMBER: &str = "is a reduction, which holds one number as it is declared; for several, give it a length, as in `FERRY_SUM double w[3]`";

#[derive(Clone, PartialEq, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Signature {
    pub(crate) name: String,
    /// The number of loop indices, which are the first parameters.
    pub(crate) rank: usize,
    /// Whether each index has a team of threads.
    pub(crate) is_team: bool,
    /// The parameters after the indices.
    pub(crate) parameters: Vec<Parameter>,
}

/// The checker fills in the fields after `is_complex`.
#[derive(Clone, PartialEq, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// Whether its numbers are complex. The role then has the type of their parts.
    pub(crate) is_complex: bool,
    /// The size of a structure or of an array's innermost element, if that is known.
    pub(crate) element_bytes: Option<usize>,
    /// The dimensions that a launch checks, the slowest first. The slowest may be unknown.
    pub(crate) shape: Vec<Option<Formula>>,
    /// The pointers inside a structure that is passed by value.
    pub(crate) pointers: Vec<PointerMember>,
}

#[derive(Clone, PartialEq, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct PointerMember {
    /// Such as `atoms.x`.
    pub(crate) name: String,
    pub(crate) offset: usize,
    /// Whether the kernel reads or writes through it.
    pub(crate) is_followed: bool,
}

#[derive(Clone, Copy, PartialEq, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) enum Role {
    Value(ScalarType),
    /// `element` is `None` for structs and `void`. `flat` means a plain pointer to elements, not to arrays of them.
    Array {
        element: Option<ScalarType>,
        flat: bool,
        writes: bool,
    },
    /// `len` counts the numbers, two for each complex one. `flat` means a plain pointer to one number.
    Reduction {
        kind: Reduction,
        scalar: ScalarType,
        len: usize,
        flat: bool,
    },
    /// A structure or a complex number, by value.
    Structure,
    /// A team's memory, sized by its shape. It has no argument.
    Shared,
}

#[derive(Clone, Copy, PartialEq, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) enum Reduction {
    Sum,
    Min,
    Max,
}

impl Reduction {
    /// The clause of `omp simd` that reduces a variable in this way. `prelude/cpu.h` defines the operators for reals.
    pub(crate) fn simd_clause(self, scalar: ScalarType, variable: &str) -> String {
        let operators = match scalar.class {
            Class::Float => ["+", "ferry_real_min", "ferry_real_max"],
            _ => ["+", "min", "max"],
        };
        format!(" reduction({}:{variable})", operators[self as usize])
    }
}

impl Signature {
    /// How many numbers its reductions have in all.
    pub(crate) fn reduced_len(&self) -> usize {
        let len = |parameter: &Parameter| if let Role::Reduction { len, .. } = parameter.role { len } else { 0 };
        self.parameters.iter().map(len).fold(0, usize::saturating_add)
    }
}

/// Returns the kernels, and whether any has a parameter whose size or shape the checker must fill in.
pub(crate) fn find_kernels(mut tokens: &[Token]) -> ParseResult<(Vec<Signature>, bool)> {
    let mut has_layouts = false;
    let (mut typedefs, mut kernels, mut names) = (Typedefs::provided(), Vec::new(), BTreeSet::new());
    while !tokens.is_empty() {
        let statement = take_statement(&mut tokens);
        let head = || statement.iter().take_while(|token| nesting(token) == 0);
        if head().any(|token| token.is("typedef")) {
            typedefs.record(&statement[..statement.len() - 1]);
        } else if let Some(marker) = find_marker(statement) {
            // A prototype and its definition are one kernel.
            let signature = read_signature(&statement[marker..], &typedefs, &mut has_layouts)?;
            if !statement[statement.len() - 1].is(";") && names.insert(signature.name.clone()) {
                kernels.push(signature);
            }
        } else if types::is_shared_marker(&statement[0], &statement[1..]) {
            let text = "FERRY_SHARED memory belongs to one team; declare it inside the kernel or a helper";
            return Err(Problem::at(&statement[0], text.into()));
        } else if declares_variable(statement) {
            let text = "a variable outside a function must be `static const`, since devices do not share it; pass what changes \
                        as a parameter";
            return Err(Problem::at(&statement[0], text.into()));
        }
    }
    Ok((kernels, has_layouts))
}

/// The position of a kernel's marker. A source may have its own `FERRY_TEAM_KERNEL`, but no name follows that.
fn find_marker(statement: &[Token]) -> Option<usize> {
    let is_team = |pair: &[Token]| pair[0].is("FERRY_TEAM_KERNEL") && pair[1].is_word();
    statement.iter().position(|token| token.is("FERRY_KERNEL")).or_else(|| statement.windows(2).position(is_team))
}

/// Whether a statement at file scope is plainly a variable that can change, such as `double beta = 0.5;`.
fn declares_variable(statement: &[Token]) -> bool {
    let declarator = || statement.iter().take_while(|token| !token.is("="));
    let is_type = ["struct", "union", "enum"].iter().any(|tag| declarator().any(|token| token.is(tag)));
    matches!(statement, [first, _, .., last] if first.is_word() && last.is(";"))
        && !declarator().any(|token| token.is("const") || token.is("("))
        && (!is_type || (declarator().count() < statement.len() && !declarator().any(|token| token.is("{"))))
}

/// Takes a declaration up to its `;`, or a function up to the end of its body.
pub(crate) fn take_statement<'a>(tokens: &mut &'a [Token]) -> &'a [Token] {
    let (mut depth, mut is_function) = (0, false);
    let is_end = |(at, token): (usize, &Token)| {
        if depth == 0 && token.is("{") {
            is_function = at > 0 && tokens[at - 1].is(")") && !tokens[0].is("typedef");
        }
        depth = (depth + nesting(token)).max(0);
        depth == 0 && (token.is(";") || (token.is("}") && is_function))
    };
    let len = tokens.iter().enumerate().position(is_end).map_or(tokens.len(), |end| end + 1);
    tokens.split_off(..len).unwrap_or_default()
}

/// `tokens` starts with the kernel's marker.
fn read_signature(tokens: &[Token], typedefs: &Typedefs, has_layouts: &mut bool) -> ParseResult<Signature> {
    let malformed = || {
        Problem::at(
            &tokens[0],
            format!("a kernel is written `{} void name(ferry_index i, ...)`, and returns nothing", tokens[0].text),
        )
    };
    let mut rest = types::skip_attributes(&tokens[1..]);
    while rest.first().is_some_and(|token| token.is("static") || token.is("inline")) {
        rest = types::skip_attributes(&rest[1..]);
    }
    let [void, name, open, ..] = rest else { return Err(malformed()) };
    let list = &rest[2..];
    let close = closing(list).filter(|_| void.is("void") && name.is_word() && open.is("(")).ok_or_else(malformed)?;
    let refuse = |text: String| Problem::at(name, format!("kernel {}: {text}", name.text));
    if !name.text.is_ascii() {
        return Err(refuse("its name must be ASCII, for the GPUs' loaders".into()));
    }

    let (mut parameters, mut rank, is_team) = (Vec::new(), 0, tokens[0].is("FERRY_TEAM_KERNEL"));
    for tokens in split_at_commas(&list[1..close]).into_iter().filter(|tokens| !tokens.is_empty()) {
        let (declared, name) = typedefs.declaration(tokens)?;
        if parameters.is_empty() && declared.is_index && declared.pointers + declared.dimensions == 0 {
            rank += 1;
        } else if rank > 0 {
            let name =
                name.map_or_else(|| format!("number {}", rank + parameters.len() + 1), |name| name.text.to_string());
            let role = role_of(declared, tokens, is_team)
                .map_err(|text| Problem::at(&tokens[0], format!("parameter {name} {text}")))?;
            *has_layouts |= declared.scalar.is_none() || declared.is_complex || declared.dimensions > 0;
            let (is_complex, (element_bytes, shape, pointers)) = (declared.is_complex, Default::default());
            parameters.push(Parameter { name, role, is_complex, element_bytes, shape, pointers });
        } else {
            break;
        }
    }
    if !(1..=3).contains(&rank) {
        return Err(refuse(format!(
            "it starts with {rank} ferry_index parameters, and needs one to three, for the loop's indices; declare a size as int64_t"
        )));
    }
    if parameters.len() > FERRY_MAX_ARGS as usize {
        let text = format!("it may have {FERRY_MAX_ARGS} parameters after its indices; gather the rest in a struct");
        return Err(Problem { status: crate::base::status::FERRY_ERROR_LIMIT, ..refuse(text) });
    }
    check_reductions_unindexed(&parameters, &list[close..])?;
    Ok(Signature { name: name.text.to_string(), rank, is_team, parameters })
}

/// Refuses an index other than 0 on a reduction of one number, which would reach some other variable. A name after `.` or `->` is a
/// member, and is ignored.
fn check_reductions_unindexed(parameters: &[Parameter], body: &[Token]) -> ParseResult<()> {
    let is_reduction = |name: &Token| {
        parameters.iter().any(|it| matches!(it.role, Role::Reduction { flat: true, .. }) && name.is(&it.name))
    };
    for window in body.windows(5) {
        if let [before, name, open, index, close] = window
            && open.is("[")
            && !(index.is("0") && close.is("]"))
            && !(before.is(".") || before.is("->"))
            && is_reduction(name)
        {
            return Err(Problem::at(name, format!("parameter {} {ONE_NUMBER}", name.text)));
        }
    }
    Ok(())
}

fn role_of(declared: types::Type, tokens: &[Token], is_team: bool) -> Result<Role, &'static str> {
    let markers = [("FERRY_SUM", Reduction::Sum), ("FERRY_MIN", Reduction::Min), ("FERRY_MAX", Reduction::Max)];
    let reduction = markers.into_iter().find(|(marker, _)| tokens.iter().any(|token| token.is(marker)));
    let types::Type { pointers, dimensions, is_complex, is_const, .. } = declared;
    if (0..tokens.len()).any(|at| types::is_shared_marker(&tokens[at], &tokens[at + 1..])) {
        return match (is_team, dimensions) {
            (false, _) => Err("is FERRY_SHARED, which only a FERRY_TEAM_KERNEL can have"),
            (_, 1..) if reduction.is_none() => Ok(Role::Shared),
            _ => Err("is FERRY_SHARED, so it needs a length, as in `FERRY_SHARED double row[n]`, and is no reduction"),
        };
    }
    let (levels, flat) = (pointers + dimensions, pointers + dimensions == 1 && !is_complex);
    match (reduction, declared.scalar) {
        (Some((_, Reduction::Min | Reduction::Max)), _) if is_complex => {
            Err("is complex, and complex numbers have no order")
        }
        (Some((_, kind)), Some(scalar))
            if pointers == usize::from(dimensions == 0) && scalar.bytes >= 4 && scalar != ENUM && !is_const =>
        {
            Ok(Role::Reduction { kind, scalar, len: 1, flat: flat && dimensions == 0 })
        }
        (Some(_), _) => Err(
            "is a reduction, so it must be a pointer to a double, a float, or an integer of 32 or 64 bits, or an array of them",
        ),
        (None, Some(scalar)) if levels == 0 && !is_complex => Ok(Role::Value(scalar)),
        (None, _) if levels == 0 => Ok(Role::Structure),
        // The inner pointers cannot be checked here, so the user must get them right.
        (None, _) if pointers > 1 => Ok(Role::Array { element: None, flat: false, writes: !is_const }),
        (None, element) => Ok(Role::Array { element, flat: flat && element != Some(ENUM), writes: !is_const }),
    }
}
