//! Checks a team's shared memory, barriers and collective calls. `prelude/teams.h` has their macros for each device.

use std::collections::HashSet;

use super::ctype::{Kind, Type};
use super::declarator::Specifiers;
use super::facts::{Footprint, SiteKind};
use super::flow::UNTRACKED;
use super::operand::Operand;
use super::{Checker, Dialect, Mode, Variable};
use crate::language::parse::Signature;
use crate::language::parse::constant::INT;

const TEAM_MARKERS: [&str; 3] = ["FERRY_TEAM_KERNEL", "FERRY_TEAM_FUNCTION", "FERRY_SHARED"];
/// A broadcast passes through the shared memory that ferry keeps for itself, a piece at a time.
const MAX_BROADCAST_BYTES: u64 = 4 << 10;

impl Checker<'_> {
    /// Whether a token is one of the teams' markers. A source may have its own name that is spelled so.
    pub(super) fn is_team_marker(&self, at: usize) -> bool {
        let word = self.text_at(at);
        TEAM_MARKERS.contains(&word)
            && self.symbol(word).is_none()
            && self.tokens.get(at + 1).is_some_and(|next| next.is_word())
    }

    pub(super) fn is_team_loop(&self, at: usize) -> bool {
        self.text_at(at) == "FERRY_TEAM_FOR" && self.text_at(at + 1) == "(" && self.symbol("FERRY_TEAM_FOR").is_none()
    }

    /// Notes that the current function uses its team. With `waits`, the whole team must take part.
    pub(super) fn note_team_use(&mut self, at: usize, waits: bool) {
        (self.last_translated, self.features.teams) = (Some(at), true);
        if waits && self.body.is_in_team_loop {
            let word = self.text_at(at);
            self.refuse(at, format!("{word} needs the whole team, but inside FERRY_TEAM_FOR each member has its own iterations; move it out of that loop"));
        }
        if let Some(id) = self.body.function {
            self.functions[id].uses_team = true;
            self.functions[id].waits_for_team |= waits;
        }
    }

    /// Translates a local variable that is marked `FERRY_SHARED`. Returns what must follow its declaration.
    pub(super) fn share(&mut self, name: usize, variable: &Variable, specifiers: &Specifiers, marker: usize) -> String {
        let layout = self.layout(&variable.ty);
        let fault = match () {
            () if self.peek() == "=" || variable.ty.is_const => {
                Some("can have no initial value; let the team write it, and then pass a barrier")
            }
            () if !specifiers.storage.is_empty() => Some("belongs to one team, so it is neither static nor extern"),
            () if matches!(variable.ty.kind, Kind::VariableArray(..)) => Some(
                "needs a constant length here; to size it at the launch, declare it as the kernel's last parameter",
            ),
            _ => None,
        };
        if let Some(fault) = fault {
            self.refuse(name, format!("{} is FERRY_SHARED, and {fault}", self.text_at(name)));
        }
        self.note_team_use(marker, true);
        self.shared.insert(variable.address);
        if let Some(id) = self.body.function {
            let function = &mut self.functions[id];
            function.shared_bytes = function.shared_bytes.saturating_add(layout.bytes.saturating_add(7) & !7);
        }
        // Under FERRY_CHECK, one team runs at a time, and each member has a stack of its own.
        let (storage, after) = match self.dialect {
            Dialect::Cpu => ("", String::new()),
            Dialect::CheckedCpu => ("static", format!(" FERRY_TEAM_POISON({});", self.edits.name(self.text_at(name)))),
            Dialect::Gpu => ("__shared__", String::new()),
        };
        self.edits.replace(marker..marker + 1, storage);
        after
    }

    /// Checks a call of one of the team's functions, whose arguments have been read.
    pub(super) fn team_call(&mut self, at: usize, arguments: &[Operand]) -> Operand {
        let (name, tokens) = (self.text_at(at), at..self.cursor);
        let operation = name.trim_start_matches("ferry_team_");
        self.note_team_use(at, operation != "leader");
        let is_checked = self.dialect == Dialect::CheckedCpu && self.mode == Mode::Run;
        let site = if is_checked { self.new_site(at, UNTRACKED, false, SiteKind::Barrier) } else { 0 };
        let ty: Option<Type> = match (operation, arguments) {
            ("leader" | "barrier", []) => {
                self.edits.replace(tokens.clone(), format!("FERRY_TEAM_{}({site})", operation.to_uppercase()));
                return Operand::new(if operation == "leader" { Kind::Scalar(INT) } else { Kind::Void }, tokens);
            }
            ("leader" | "barrier", _) => None,
            ("broadcast", [value]) => {
                Some(value.ty.clone()).filter(|ty| !ty.is_void() && self.layout(ty).bytes <= MAX_BROADCAST_BYTES)
            }
            ("sum", [value]) if value.ty.complex_part().is_some() => Some(value.ty.clone()),
            (_, [value]) => value.ty.scalar().map(|scalar| scalar.promoted().into()),
            _ => None,
        };
        let Some((spelling, ty)) = ty.and_then(|ty| Some((self.spell(&ty)?, ty))) else {
            let wanted = match operation {
                "leader" | "barrier" => "no argument",
                "broadcast" => "one number, pointer or structure of at most 4 KiB",
                _ => "one number",
            };
            self.refuse(at, format!("{name} takes {wanted}"));
            return Operand::new(Type::UNKNOWN, tokens);
        };
        self.add_local(&ty);
        self.edits.replace(at..at + 2, format!("FERRY_TEAM_{}({site}, {spelling}, ", operation.to_uppercase()));
        Operand { origin: arguments[0].origin, ..Operand::new(ty, tokens) }
    }

    /// Under `FERRY_CHECK`, makes an assignment work out its value first. C may start with the target, and its write would
    /// then be reported before a barrier in a function that gives the value.
    pub(super) fn check_target_last(&mut self, target: &Operand, value: &Operand) {
        let is_checked = self.dialect == Dialect::CheckedCpu && self.mode == Mode::Run && self.has_team_kernel;
        let is_in_memory = target.lvalue.as_ref().is_some_and(|it| it.is_indirect || self.shared.contains(&it.address));
        let is_call = |at: usize| self.is_name_at(at) && self.text_at(at + 1) == "(";
        if !(is_checked && is_in_memory && value.constant.is_none() && value.tokens.clone().any(is_call)) {
            return;
        }
        let head = target.tokens.start..value.tokens.start;
        let target_and_operator = self.edits.text(&head);
        self.edits.replace(head, "({ __auto_type ferry_assigned = ((void)0, ");
        self.edits.wrap(&value.tokens, "", &format!("); {target_and_operator} ferry_assigned; }})"));
    }

    /// Refuses a kernel that uses a team and has none. Returns the size of the kernel's `FERRY_SHARED` variables.
    pub(super) fn check_team_of(&mut self, kernel: &Signature, id: usize, footprint: &Footprint) -> u64 {
        if footprint.uses_team && !kernel.is_team {
            let text =
                format!("kernel {} uses a team, itself or in a helper; declare it FERRY_TEAM_KERNEL", kernel.name);
            self.refuse(self.functions[id].name, text);
        }
        // A function's variables exist once, however often it is called.
        let (mut seen, mut pending, mut bytes) = (HashSet::from([id]), vec![id], 0u64);
        while let Some(id) = pending.pop().filter(|_| footprint.uses_team) {
            bytes = bytes.saturating_add(self.functions[id].shared_bytes);
            pending.extend(self.functions[id].calls.iter().filter(|&&callee| seen.insert(callee)));
        }
        bytes
    }
}
