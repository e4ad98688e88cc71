//! The facts that a kernel's loop and its launches need about its body and the functions that it calls.

use std::collections::HashSet;

use borsh::{BorshDeserialize, BorshSerialize};

use super::Checker;
use super::ctype::{Kind, Type};
use super::flow::{Member, Node};
use crate::base::error::Bytes;
use crate::language::parse::Signature;
use crate::language::parse::formula::Formula;

/// The size of the locals that every GPU can give a thread.
const PORTABLE_LOCAL_BYTES: u64 = 127 << 10;
/// The most pointers in a structure that are checked. Any more are not.
const MAX_POINTERS: usize = 384;
/// A loop is vectorised only if it has at most this many tokens with every call inlined. Larger ones compile slowly.
pub(crate) const MAX_VECTORISED_TOKENS: u64 = 1000;
/// The most nodes that the searches for one source's inner pointers may visit.
pub(super) const MAX_SEARCH: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Function {
    /// The index of its name's token.
    pub(super) name: usize,
    /// The number of tokens in its body.
    pub(super) tokens: usize,
    pub(super) parameters: Vec<Node>,
    pub(super) parameter_types: Vec<Type>,
    /// For each parameter, its dimensions. A pointer has one, which is unknown.
    pub(super) shapes: Vec<Vec<Option<Formula>>>,
    /// For each parameter, whether it is a reduction that the body only adds to.
    pub(super) is_only_added_to: Vec<bool>,
    /// The addresses of the parameters that are structures.
    pub(super) structures: Vec<Node>,
    /// The pointers that it writes through.
    pub(super) indirect_writes: Vec<Node>,
    pub(super) uses_team: bool,
    pub(super) waits_for_team: bool,
    /// The size of its `FERRY_SHARED` variables.
    pub(super) shared_bytes: u64,
    pub(super) result: Node,
    /// Its last token, if it declares a result but never returns one.
    pub(super) end_without_return: Option<usize>,
    pub(super) is_result_used: bool,
    /// The functions that it mentions, once for each mention.
    pub(super) calls: Vec<usize>,
    pub(super) calls_through_pointers: bool,
    pub(super) is_pointed_to: bool,
    /// Whether it has arrays, structures, or variables whose address is taken.
    pub(super) has_locals_in_memory: bool,
    /// The size of all its arrays and structures.
    pub(super) frame_bytes: u64,
    /// The largest size of those that are in scope at once.
    pub(super) peak_bytes: u64,
}

/// The size of a function together with everything that it calls. A precompiled file stores what launches need.
#[derive(Clone, Copy, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Footprint {
    /// The number of tokens if every call were inlined.
    #[borsh(skip)]
    pub(crate) inlined_tokens: u64,
    /// Whether vector lanes that ran it together could share a variable.
    #[borsh(skip)]
    pub(crate) has_locals_in_memory: bool,
    /// Whether it may write through a pointer to a thread's own variable, or through a provided function.
    #[borsh(skip)]
    pub(crate) writes_private: bool,
    #[borsh(skip)]
    pub(crate) uses_team: bool,
    /// Whether it has a barrier, or anything else that needs the whole team.
    #[borsh(skip)]
    pub(crate) waits_for_team: bool,
    /// The size of the arrays and structures that one iteration needs at a time.
    pub(crate) local_bytes: u64,
    /// Their size if no two of them shared memory.
    pub(crate) unshared_bytes: u64,
}

#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct KernelFacts {
    pub(crate) line: usize,
    pub(crate) footprint: Footprint,
    pub(crate) inner_pointers: Vec<InnerPointers>,
    /// The size of the `FERRY_SHARED` variables whose size is constant.
    pub(crate) shared_bytes: u64,
    /// For each parameter after the indices, whether it is a reduction that the body only adds to.
    #[borsh(skip)]
    pub(crate) is_only_added_to: Vec<bool>,
}

/// The pointers inside an array's elements that a kernel dereferences.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct InnerPointers {
    /// The array's position among the parameters after the indices.
    pub(crate) parameter: usize,
    pub(crate) element_bytes: usize,
    /// If this is false, the kernel uses only the first element.
    pub(crate) is_indexed: bool,
    /// Each pointer's name, such as `.x`, and its offset in an element.
    pub(crate) members: Vec<(String, usize)>,
}

/// A memory access in the source that is checked at run time.
pub(crate) struct Site {
    pub(crate) line: usize,
    pub(super) origin: Node,
    pub(crate) writes: bool,
    pub(crate) kind: SiteKind,
    /// Whether its pointer can only have come from one of the kernel's arrays.
    pub(crate) is_in_arguments: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SiteKind {
    Access,
    Atomic,
    /// An index into an array whose length the source gives.
    Index,
    /// A place where a team's members wait for one another.
    Barrier,
}

impl Footprint {
    /// The footprint to assume if the depth of calls or the locals cannot be known.
    fn unbounded(self) -> Self {
        let unshared_bytes = self.unshared_bytes.max(self.local_bytes.saturating_mul(64));
        Self { inlined_tokens: u64::MAX, has_locals_in_memory: true, unshared_bytes, ..self }
    }
}

impl Checker<'_> {
    /// Returns each kernel's facts, and static assertions of the layouts that they rely on.
    pub(super) fn facts(&mut self, kernels: &[Signature]) -> (Vec<KernelFacts>, String) {
        let outside = self.flow.maybe_outside_arguments();
        self.sites
            .iter_mut()
            .for_each(|site| site.is_in_arguments = self.is_fully_parsed && !outside.contains(&site.origin));

        self.count_structures(kernels);
        let own: Vec<_> = self.variables.iter().copied().filter(|variable| !self.shared.contains(variable)).collect();
        let private = if self.team_loops.is_empty() { HashSet::new() } else { self.flow.maybe_into(&own) };
        let (footprints, dereferenced) = (self.footprints(&private), self.flow.dereferenced());
        self.finish_team_loops(kernels, &footprints, &private);
        let (mut all, mut assertions, mut budget) = (Vec::new(), String::new(), MAX_SEARCH);
        for kernel in kernels {
            let Some(&id) = self.function_ids.get(kernel.name.as_str()) else {
                all.push(KernelFacts { footprint: Footprint::default().unbounded(), ..KernelFacts::default() });
                continue;
            };
            let (name, own) = (self.functions[id].name, footprints[id]);
            if own.local_bytes > PORTABLE_LOCAL_BYTES {
                let bytes = Bytes(own.local_bytes as usize);
                self.warn(
                    name,
                    format!("the locals of {} take {bytes}, and some GPUs allow only 127 KiB", kernel.name),
                );
            }
            let mut facts = KernelFacts { line: self.token(name).line, footprint: own, ..KernelFacts::default() };
            facts.shared_bytes = self.check_team_of(kernel, id, &own);
            facts.is_only_added_to = self.functions[id].is_only_added_to.iter().copied().skip(kernel.rank).collect();
            if !self.is_fully_parsed {
                facts.footprint.has_locals_in_memory = true;
            }
            for (position, ty) in self.functions[id].parameter_types.clone().iter().enumerate().skip(kernel.rank) {
                let Some(element) = ty.target().filter(|element| self.layout(element).is_exact) else { continue };
                let element_bytes = self.layout(element).bytes as usize;
                if matches!(element.kind, Kind::Record(record) if self.tagged[record].is_at_file_scope)
                    && self.is_fully_parsed
                {
                    let spelling = self.spell(element).unwrap_or("void".into());
                    let text = "a structure has another size on this device";
                    assertions += &format!("_Static_assert(sizeof({spelling}) == {element_bytes}UL, \"{text}\");\n");
                }
                if self.has_pointers(element) && budget > 0 {
                    let reached = self.flow.reached_from(self.functions[id].parameters[position]);
                    budget = budget.saturating_sub(reached.len() + self.flow.accesses.len());
                    let members =
                        self.pointers_in(element, Some(&self.used_members(&reached, &dereferenced)), &mut budget);
                    let is_indexed = reached.iter().any(|node| self.flow.offsets.contains(node));
                    let pointers =
                        InnerPointers { parameter: position - kernel.rank, element_bytes, is_indexed, members };
                    facts.inner_pointers.extend((!pointers.members.is_empty()).then_some(pointers));
                }
            }
            all.push(facts);
        }
        (all, assertions)
    }

    /// A structure that is a parameter lives in memory. But every iteration gives a kernel the same one, so vector lanes
    /// can share it as long as nothing writes it.
    fn count_structures(&mut self, kernels: &[Signature]) {
        if self.functions.iter().all(|function| function.structures.is_empty()) {
            return;
        }
        let written = self.flow.written(false);
        let called: HashSet<_> = self.functions.iter().flat_map(|function| function.calls.iter().copied()).collect();
        let entries: HashSet<_> =
            kernels.iter().filter_map(|kernel| self.function_ids.get(kernel.name.as_str())).collect();
        for (id, function) in self.functions.iter_mut().enumerate() {
            let is_uniform = entries.contains(&id) && !called.contains(&id);
            function.has_locals_in_memory |= function.structures.iter().any(|it| !is_uniform || written.contains(it));
        }
    }

    /// The name and the offset of each pointer in a structure, or only of those that are `used`.
    pub(super) fn pointers_in(
        &self,
        ty: &Type,
        used: Option<&HashSet<Option<Member>>>,
        budget: &mut usize,
    ) -> Vec<(String, usize)> {
        let mut found = Vec::new();
        self.list_pointers(ty, None, ("", 0), used, &mut (&mut found, budget));
        found
    }

    /// The pointer members that the kernel reads at these addresses and dereferences, except those that it also writes.
    pub(super) fn used_members(
        &self,
        addresses: &HashSet<Node>,
        dereferenced: &HashSet<Node>,
    ) -> HashSet<Option<Member>> {
        let here = || self.flow.accesses.iter().filter(|access| addresses.contains(&access.address));
        let written: HashSet<_> = here().filter(|access| access.value.is_none()).map(|access| access.member).collect();
        let read = here().filter(|access| access.value.is_some_and(|value| dereferenced.contains(&value)));
        read.map(|access| access.member).filter(|member| !written.contains(member)).collect()
    }

    fn list_pointers(
        &self,
        ty: &Type,
        member: Option<Member>,
        (name, offset): (&str, u64),
        used: Option<&HashSet<Option<Member>>>,
        (found, budget): &mut (&mut Vec<(String, usize)>, &mut usize),
    ) {
        **budget = budget.saturating_sub(1 + name.len() / 64);
        let parts: Vec<_> = match &ty.kind {
            _ if found.len() >= MAX_POINTERS || **budget == 0 || !self.has_pointers(ty) => return,
            Kind::Pointer(_) => {
                return found
                    .extend(used.is_none_or(|used| used.contains(&member)).then(|| (name.into(), offset as usize)));
            }
            Kind::Array(element, Some(length)) => {
                let part = |index: u64| {
                    (&**element, member, format!("[{index}]"), index.wrapping_mul(self.layout(element).bytes))
                };
                (0..*length).take(MAX_POINTERS).map(part).collect()
            }
            Kind::Record(id) if !self.tagged[*id].is_union => {
                let members = self.tagged[*id].members.iter().enumerate();
                let named = |name: &str| format!(".{name}");
                members
                    .map(|(at, it)| {
                        (&it.ty, Some((*id, at)), it.name.as_deref().map(named).unwrap_or_default(), it.offset)
                    })
                    .collect()
            }
            _ => return,
        };
        **budget = budget.saturating_sub(parts.len());
        for (ty, member, part, start) in parts {
            let name_and_offset = (&*format!("{name}{part}"), offset.wrapping_add(start));
            self.list_pointers(ty, member, name_and_offset, used, &mut (found, budget));
        }
    }

    /// Returns each function's footprint. It keeps its own stack, because call chains can be too long for recursion.
    fn footprints(&self, private: &HashSet<Node>) -> Vec<Footprint> {
        let count = self.functions.len();
        let pointed_to: Vec<_> = (0..count).filter(|&id| self.functions[id].is_pointed_to).collect();
        // The extra function at index `count` stands for any call through a pointer.
        let callee = |id: usize, position: usize| match self.functions.get(id) {
            Some(it) => it
                .calls
                .get(position)
                .copied()
                .or((position == it.calls.len() && it.calls_through_pointers).then_some(count)),
            None => pointed_to.get(position).copied(),
        };
        let (mut footprints, mut is_begun) = (vec![None::<Footprint>; count + 1], vec![false; count + 1]);
        for root in 0..count {
            let mut stack = if std::mem::replace(&mut is_begun[root], true) { Vec::new() } else { vec![(root, 0)] };
            while let Some((id, position)) = stack.pop() {
                if let Some(next) = callee(id, position) {
                    stack.push((id, position + 1));
                    stack.extend((!std::mem::replace(&mut is_begun[next], true)).then_some((next, 0)));
                    continue;
                }
                let callees = (0..position).filter_map(|position| callee(id, position)).map(|next| footprints[next]);
                footprints[id] =
                    Some(self.functions.get(id).unwrap_or(&Function::default()).footprint(callees, private));
            }
        }
        footprints.into_iter().map(Option::unwrap_or_default).collect()
    }
}

impl Function {
    /// Adds the callees' footprints to this function's own. A callee that has none yet is part of a recursion.
    fn footprint(&self, callees: impl Iterator<Item = Option<Footprint>>, private: &HashSet<Node>) -> Footprint {
        let (mut called, mut is_recursive) = (Footprint::default(), false);
        for callee in callees {
            is_recursive |= callee.is_none();
            let callee = callee.unwrap_or_default();
            called.inlined_tokens = called.inlined_tokens.saturating_add(callee.inlined_tokens);
            called.has_locals_in_memory |= callee.has_locals_in_memory;
            called.writes_private |= callee.writes_private;
            called.uses_team |= callee.uses_team;
            called.waits_for_team |= callee.waits_for_team;
            called.local_bytes = called.local_bytes.max(callee.local_bytes);
            called.unshared_bytes = called.unshared_bytes.saturating_add(callee.unshared_bytes);
        }
        let footprint = Footprint {
            inlined_tokens: called.inlined_tokens.saturating_add(self.tokens as u64),
            has_locals_in_memory: called.has_locals_in_memory || self.has_locals_in_memory,
            writes_private: called.writes_private || self.indirect_writes.iter().any(|node| private.contains(node)),
            uses_team: called.uses_team || self.uses_team,
            waits_for_team: called.waits_for_team || self.waits_for_team,
            local_bytes: called.local_bytes.saturating_add(self.peak_bytes),
            unshared_bytes: called.unshared_bytes.saturating_add(self.frame_bytes),
        };
        if is_recursive { footprint.unbounded() } else { footprint }
    }
}
