//! Checks statements, and tracks which are reachable.

use super::ctype::Type;
use super::flow::Node;
use super::operand::{Lvalue, Operand};
use super::updates::{Use, Write};
use super::{CheckResult, Checker, Stop};

/// The checker's state within a function's body.
#[derive(Default)]
pub(super) struct Body {
    /// The function's index, or `None` at file scope.
    pub(super) function: Option<usize>,
    result: Option<Type>,
    pub(super) has_goto: bool,
    /// Whether a jump may pass over a declaration at this point.
    pub(super) may_be_jumped_over: bool,
    pub(super) is_reachable: bool,
    pub(super) has_return: bool,
    exits: Exits,
    /// The size of the arrays and structures in scope.
    pub(super) live_bytes: u64,
    /// The parameters that are reductions.
    pub(super) reductions: Vec<Node>,
    pub(super) writes: Vec<Write>,
    pub(super) uses: Vec<Use>,
    /// The first token of the current statement, if that is an expression.
    pub(super) expression_start: Option<usize>,
    pub(super) has_statement_expression: bool,
    pub(super) is_in_team_loop: bool,
    /// Whether the current declaration takes its type from an expression, so that a cast's type outlives the cast.
    pub(super) keeps_cast_types: bool,
    /// Counts what keeps a loop from being vectorised, such as locals in memory and atomics.
    pub(super) serial_steps: usize,
}

/// The jumps and labels seen so far in the innermost loop or switch.
#[derive(Clone, Copy, Default)]
pub(super) struct Exits {
    pub(super) breaks: bool,
    continues: bool,
    has_default: bool,
}

impl Body {
    pub(super) fn new(function: usize, result: Type, has_goto: bool) -> Self {
        Self { function: Some(function), result: Some(result), has_goto, is_reachable: true, ..Self::default() }
    }
}

impl Checker<'_> {
    /// Reads a block. Returns the value of its last statement, if that is an expression.
    fn block_value(&mut self, is_switch: bool) -> CheckResult<Option<Operand>> {
        let (outer, mut value) = ((self.statement_start, self.body.may_be_jumped_over), None);
        self.expect("{")?;
        while !self.eat("}") {
            self.labels(true)?;
            (self.statement_start, self.body.may_be_jumped_over) = (self.cursor, self.body.has_goto || is_switch);
            value = match self.peek() {
                "}" => None,
                _ if self.is_declaration() => self.declaration().map(|()| None)?,
                _ => self.statement()?,
            };
        }
        (self.statement_start, self.body.may_be_jumped_over) = outer;
        Ok(value)
    }

    /// Reads the block of a statement expression. Returns its value, and whether a `break` or a `continue` leaves it.
    pub(super) fn enclosed_block(&mut self) -> CheckResult<(Option<Operand>, bool)> {
        self.body.has_statement_expression = true;
        self.body.serial_steps += 1;
        let outer = std::mem::take(&mut self.body.exits);
        let value = self.scoped(|it| it.block_value(false))?;
        let Exits { breaks, continues, .. } = self.body.exits;
        self.body.exits = Exits { breaks: outer.breaks || breaks, continues: outer.continues || continues, ..outer };
        Ok((value, breaks || continues))
    }

    pub(super) fn block(&mut self) -> CheckResult<()> {
        self.block_value(false).map(drop)
    }

    fn is_declaration(&self) -> bool {
        let is_bare_attribute = self.peek() == "__attribute__" && self.text_at(self.cursor + 3).contains("fallthrough");
        self.is_type_at(self.cursor) && !is_bare_attribute
    }

    /// Reads labels. In a block, each gets an empty statement, since C and C++ differ in what may follow a label.
    fn labels(&mut self, is_in_block: bool) -> CheckResult<()> {
        loop {
            if self.eat("case") {
                self.constant_expression()?;
            } else if self.eat("default") {
                self.body.exits.has_default = true;
            } else if self.is_name_at(self.cursor) && self.text_at(self.cursor + 1) == ":" {
                self.edits.note_declared(self.cursor);
                self.cursor += 1;
            } else {
                return Ok(());
            }
            self.expect(":")?;
            self.body.is_reachable = true;
            if is_in_block {
                self.edits.wrap(&(self.cursor - 1..self.cursor), "", ";");
            }
        }
    }

    fn statement(&mut self) -> CheckResult<Option<Operand>> {
        self.nested(|it| {
            it.labels(false)?;
            let word = it.peek();
            it.cursor += 1;
            match word {
                ";" => {}
                "if" => it.if_statement()?,
                "while" | "for" => it.scoped(|it| it.loop_statement(word == "for"))?,
                _ if it.is_team_loop(it.cursor - 1) => it.scoped(Self::team_loop)?,
                "do" => it.do_statement()?,
                "switch" => it.switch_statement()?,
                "return" | "goto" | "break" | "continue" => it.jump(word)?,
                "__attribute__" => it.skip_brackets().and_then(|_| it.expect(";"))?,
                _ => {
                    it.cursor -= 1;
                    if word == "{" {
                        return it.scoped(Self::block).map(|()| None);
                    }
                    it.body.expression_start = Some(it.cursor);
                    let value = it.value()?;
                    return it.expect(";").map(|()| Some(value));
                }
            }
            Ok(None)
        })
    }

    /// Reads a condition in brackets, and returns its value if it is a constant.
    fn condition(&mut self) -> CheckResult<Option<bool>> {
        self.expect("(")?;
        let value = self.value()?;
        self.expect(")").map(|()| value.constant.map(|it| it.is_true()))
    }

    /// Reads an `if`. A chain of `else if` is read in a loop, so that its length does not count as nesting.
    fn if_statement(&mut self) -> CheckResult<()> {
        let (mut leaves, mut length) = (false, 0);
        loop {
            self.extend_chain(&mut length)?;
            let (holds, is_reached) = (self.condition()?, self.body.is_reachable);
            self.body.is_reachable &= holds != Some(false);
            self.statement()?;
            leaves |= self.body.is_reachable;
            self.body.is_reachable = is_reached && holds != Some(true);
            if !self.eat("else") {
                break;
            }
            if !self.eat("if") {
                self.statement()?;
                break;
            }
        }
        self.body.is_reachable |= leaves;
        Ok(())
    }

    pub(super) fn loop_body(&mut self) -> CheckResult<Exits> {
        let outer = std::mem::take(&mut self.body.exits);
        self.statement()?;
        let has_default = outer.has_default || self.body.exits.has_default;
        Ok(std::mem::replace(&mut self.body.exits, Exits { has_default, ..outer }))
    }

    fn loop_statement(&mut self, is_for: bool) -> CheckResult<()> {
        let (keyword, is_reached, mut declares) = (self.cursor - 1, self.body.is_reachable, false);
        let holds = if is_for {
            self.expect("(")?;
            declares = self.is_declaration();
            if declares {
                let outer = (self.statement_start, self.body.may_be_jumped_over);
                (self.statement_start, self.body.may_be_jumped_over) = (self.cursor, false);
                self.declaration()?;
                (self.statement_start, self.body.may_be_jumped_over) = outer;
            } else {
                self.optional_value(";")?;
            }
            let condition = self.optional_value(";")?;
            self.optional_value(")")?;
            condition.map_or(Some(true), |value| value.constant.map(|it| it.is_true()))
        } else {
            self.condition()?
        };
        let start = self.cursor;
        let exits = self.loop_body()?;
        // In C++ the body shares its scope with the loop's own variables.
        if declares && self.is_for_gpu() && self.text_at(start) == "{" {
            self.edits.wrap(&(start..self.cursor), "{", "}");
        }
        if declares {
            self.edits.hoist_further(keyword + 2, keyword..self.cursor);
        }
        self.body.is_reachable = exits.breaks || (holds != Some(true) && (is_reached || self.body.is_reachable));
        Ok(())
    }

    fn optional_value(&mut self, end: &str) -> CheckResult<Option<Operand>> {
        let value = if self.peek() == end { None } else { Some(self.value()?) };
        self.expect(end).map(|()| value)
    }

    fn do_statement(&mut self) -> CheckResult<()> {
        let exits = self.loop_body()?;
        self.expect("while")?;
        let is_tested = self.body.is_reachable || exits.continues;
        self.body.is_reachable = (self.condition()? != Some(true) && is_tested) || exits.breaks;
        self.expect(";")
    }

    fn switch_statement(&mut self) -> CheckResult<()> {
        self.condition()?;
        let (outer, is_reached) = (std::mem::take(&mut self.body.exits), std::mem::take(&mut self.body.is_reachable));
        if self.peek() == "{" { self.scoped(|it| it.block_value(true)) } else { self.statement() }?;
        let continues = outer.continues || self.body.exits.continues;
        let exits = std::mem::replace(&mut self.body.exits, Exits { continues, ..outer });
        self.body.is_reachable |= exits.breaks || (is_reached && !exits.has_default);
        Ok(())
    }

    fn jump(&mut self, word: &str) -> CheckResult<()> {
        let (Some(function), Some(result)) = (self.body.function, self.body.result.clone()) else {
            return Err(Stop::Unrecognized);
        };
        if word == "return" && self.body.is_in_team_loop {
            self.refuse(
                self.cursor - 1,
                "a return would leave FERRY_TEAM_FOR in one member alone; use continue".into(),
            );
        }
        match word {
            "goto" => self.name().map(|label| self.edits.note_declared(label))?,
            "break" => self.body.exits.breaks |= self.body.is_reachable,
            "continue" => self.body.exits.continues |= self.body.is_reachable,
            _ if self.peek() == ";" => {}
            _ => {
                let (value, node) = (self.value()?, self.functions[function].result);
                self.convert(&value, &result, false);
                self.note_assignment(&value, &result, &Lvalue { contents: node, ..Lvalue::at(node, false) });
                self.body.has_return = true;
            }
        }
        self.body.is_reachable = false;
        self.expect(";")
    }
}
