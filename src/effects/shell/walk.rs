//! Statements, pipelines, redirections, assignments and functions.

use std::rc::Rc;

use shuck_ast::{
    Assignment, AssignmentValue, BinaryOp, Command, DeclClause, DeclOperand, Redirect,
    RedirectKind, RedirectTarget, SimpleCommand, Stmt, StmtSeq, StmtTerminator,
};

use super::scope::{Function, Halt, Variable};
use super::state::Shell;
use super::syntax::{self, Dialects};
use super::{Outcome, Source, Truth, zsh};
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::strs;
use crate::effects::marks::{self, ENVIRONMENT, UNKNOWN};
use crate::effects::{Access, Act};

/// Where a redirection sends a stream.
struct Sink {
    access: Access,
    paths: Vec<String>,
    takes_stdout: bool,
}

impl Shell<'_> {
    /// A command line, as a host hands it to a shell.
    pub fn command_line(&mut self, text: &str) {
        let stdout = self.subshell(|shell| shell.evaluate(text, None)).stdout;
        self.print(&stdout);
        if self.dialect.needs_zsh_reading() {
            let mut again =
                Shell::new(crate::effects::analysis::Analysis::new(self.analysis.world()));
            again.dialect.is_zsh = true;
            again.command_line(text);
            self.analysis.add_reading(again.analysis);
        }
    }

    /// Runs text in the current shell.
    pub(super) fn evaluate(&mut self, text: &str, stdin: Option<&str>) -> Outcome {
        self.check_origin_of_code(text);
        if !self.spend(1, text.len()) {
            return Outcome::default();
        }
        self.dialect.note_difference(zsh::has_own_redirection(text));
        let dialects = match self.dialect {
            dialect if dialect.is_zsh => Dialects::ZshFirst,
            dialect if dialect.may_be_zsh() || !dialect.is_bash_at_login => Dialects::BashFirst,
            _ => Dialects::Bash,
        };
        let parsed = syntax::parse(text, dialects, self.is_in_script());
        let mut outcome = Outcome::default();
        if let Some(body) = &parsed.body {
            outcome = self.sequence(body, &parsed.source, stdin);
        }
        if let Some(reason) = parsed.error {
            self.emit(crate::effects::Effect::act(Act::Unreadable, &reason));
            outcome.append(UNKNOWN.to_owned().into());
        }
        outcome
    }

    /// Runs `inner` in a copy of the shell, and then the traps that it set.
    pub(super) fn subshell(&mut self, inner: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = self.scope.clone();
        self.scope.traps = Rc::default();
        let mut outcome = inner(self);
        outcome.rejoin(
            &[Halt::Shell, Halt::Function, Halt::Loop, Halt::Round],
            &mut self.scope,
            outer.halted,
        );
        self.scope.halted = outer.halted;
        let truth = outcome.truth;
        for trap in std::mem::take(&mut self.scope.traps).iter() {
            outcome.append(self.on_this_line(|shell| shell.evaluate(trap, None)).stdout.into());
        }
        self.scope = outer;
        Outcome { truth, ..outcome }
    }

    pub(super) fn sequence(
        &mut self,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let mut all = Outcome::default();
        for statement in body.iter() {
            if let Some(failed) = all.failed.take() {
                self.scope.merge(failed);
            }
            if self.is_in_script() && self.scope.halted.is_some() {
                break;
            }
            let mut outcome = match statement.terminator {
                Some(StmtTerminator::Background(_)) => {
                    self.jobs.started += 1;
                    let waits = self.jobs.waits;
                    let job = self.subshell(|shell| shell.statement(statement, source, stdin));
                    self.jobs.waits = waits;
                    Outcome { truth: Truth::Probably, ..job }
                }
                _ => self.statement(statement, source, stdin),
            };
            if self.scope.exits_on_error
                && !statement.negated
                && matches!(statement.command, Command::Simple(_))
            {
                outcome.failed = None;
            }
            all.append(outcome);
        }
        all
    }

    pub(super) fn statement(
        &mut self,
        statement: &Stmt,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        if let Some(name) = self.undecided_variable(statement, source) {
            return self.with_each_value(&name, |shell| shell.statement(statement, source, stdin));
        }
        self.nested(|shell| {
            shell.analysis.go_to_line(statement.span.line());
            let mut input = None;
            let sinks: Vec<Sink> = statement
                .redirects
                .iter()
                .filter_map(|to| shell.redirect(to, source, &mut input))
                .collect();
            let mut outcome = shell.command(statement, source, input.as_deref().or(stdin));
            for sink in sinks {
                let content =
                    if sink.takes_stdout { outcome.take_stdout() } else { UNKNOWN.to_owned() };
                for path in sink.paths.iter().filter(|path| *path != "/dev/null") {
                    // A script has its own use for a file that it writes.
                    if !shell.is_in_script() || path.starts_with("/dev/") {
                        shell.print(&content);
                    }
                    if !shell.reaches_socket(path) {
                        shell.write(sink.access, path, &content);
                    }
                }
            }
            if statement.negated {
                outcome.truth = outcome.truth.negated();
                outcome.failed =
                    outcome.failed.map(|failed| std::mem::replace(&mut shell.scope, failed));
            }
            outcome
        })
    }

    fn redirect(
        &mut self,
        redirect: &Redirect,
        source: &Source,
        input: &mut Option<String>,
    ) -> Option<Sink> {
        let word = match &redirect.target {
            RedirectTarget::Word(word) => word,
            RedirectTarget::Heredoc(heredoc) => {
                *input = Some(self.heredoc(&heredoc.body, source));
                return None;
            }
        };
        if redirect.kind == RedirectKind::HereString {
            *input = Some(self.text(word, source) + "\n");
            return None;
        }
        let targets = self.fields(word, source);
        let is_descriptor =
            targets.iter().all(|target| target.chars().all(|c| c.is_ascii_digit() || c == '-'));
        let takes_stdout = matches!(redirect.fd, None | Some(1)) && redirect.fd_var.is_none();
        let access = match redirect.kind {
            RedirectKind::Input => {
                *input = Some(targets.iter().map(|path| self.standard_input_from(path)).collect());
                return None;
            }
            RedirectKind::DupInput => return None,
            RedirectKind::DupOutput if is_descriptor => {
                return takes_stdout.then(|| Sink {
                    access: Access::Append,
                    paths: vec!["/dev/stderr".into()],
                    takes_stdout,
                });
            }
            RedirectKind::Append | RedirectKind::ReadWrite => Access::Append,
            _ => Access::Overwrite,
        };
        // The shell opens the file before the command can change the folder.
        Some(Sink {
            access,
            paths: targets
                .iter()
                .flat_map(|target| self.absolute(target))
                .map(|path| path.to_string())
                .collect(),
            takes_stdout,
        })
    }

    fn standard_input_from(&mut self, path: &str) -> String {
        if self.reaches_socket(path) {
            marks::DOWNLOADED.to_owned()
        } else {
            self.read(path).to_string()
        }
    }

    /// Bash opens a connection for `/dev/tcp/HOST/PORT`.
    fn reaches_socket(&mut self, path: &str) -> bool {
        let Some(address) =
            path.strip_prefix("/dev/tcp/").or_else(|| path.strip_prefix("/dev/udp/"))
        else {
            return false;
        };
        crate::effects::programs::request(self, address, "");
        true
    }

    fn command(&mut self, statement: &Stmt, source: &Source, stdin: Option<&str>) -> Outcome {
        match &statement.command {
            Command::Simple(simple) => self.simple(simple, source, stdin),
            Command::Decl(declaration) => self.loading(|shell| shell.declare(declaration, source)),
            Command::Binary(binary) if matches!(binary.op, BinaryOp::Pipe | BinaryOp::PipeAll) => {
                self.pipeline(statement, source, stdin)
            }
            Command::Binary(_) => self.and_or(statement, source, stdin),
            Command::Compound(compound) => self.compound(compound, source, stdin),
            Command::Builtin(builtin) => self.leave(builtin, source),
            Command::Function(definition) => {
                let function =
                    Function { source: source.clone(), body: Rc::new((*definition.body).clone()) };
                self.spend(0, definition.span.slice(source).len());
                for name in definition.static_names() {
                    Rc::make_mut(&mut self.scope.functions)
                        .insert(name.to_string(), function.clone());
                }
                Outcome::default()
            }
            Command::AnonymousFunction(anonymous) => {
                let function =
                    Function { source: source.clone(), body: Rc::new((*anonymous.body).clone()) };
                let mut argv = vec![anonymous.span.slice(source).to_owned()];
                argv.extend(anonymous.args.iter().flat_map(|word| self.fields(word, source)));
                self.call(&function, &strs(&argv), stdin)
            }
        }
    }

    fn pipeline(&mut self, statement: &Stmt, source: &Source, stdin: Option<&str>) -> Outcome {
        let (first, rest) =
            chain(statement, |operator| matches!(operator, BinaryOp::Pipe | BinaryOp::PipeAll));
        let mut outcome = self.subshell(|shell| shell.statement(first, source, stdin));
        for (_, next) in rest {
            outcome = self.subshell(|shell| shell.statement(next, source, Some(&outcome.stdout)));
        }
        outcome
    }

    fn simple(&mut self, command: &SimpleCommand, source: &Source, stdin: Option<&str>) -> Outcome {
        let mut argv = self.fields(&command.name, source);
        let expand = |shell: &mut Self| {
            command.args.iter().flat_map(|word| shell.fields(word, source)).collect::<Vec<_>>()
        };
        let sets_variables = argv.first().is_some_and(|name| listed("env eval", name));
        argv.extend(if sets_variables { self.loading(expand) } else { expand(self) });
        if argv.is_empty() {
            command.assignments.iter().for_each(|assignment| self.assign(assignment, source));
            // `$(<file)` is a command without a name.
            let stdout =
                stdin.filter(|_| command.assignments.is_empty()).unwrap_or_default().to_owned();
            return Outcome {
                truth: self.certain_unless_substituted(command, source),
                ..stdout.into()
            };
        }
        let names = command.assignments.iter().map(|assignment| assignment.target.name.as_str());
        let shadowed: Vec<_> =
            names.map(|name| (name, self.scope.variables.get(name).cloned())).collect();
        for assignment in &command.assignments {
            self.assign(assignment, source);
            self.mark_exported(&assignment.target.name);
        }
        let argv = strs(&argv);
        let outcome = match self.scope.functions.get(argv[0]).cloned() {
            Some(function) => self.call(&function, &argv, stdin),
            None => self.builtin_or_program(&argv, stdin),
        };
        shadowed.into_iter().for_each(|(name, variable)| self.scope.restore(name, variable));
        outcome
    }

    fn certain_unless_substituted(&self, command: &SimpleCommand, source: &Source) -> Truth {
        if command.span.slice(source).contains(['(', '`']) { Truth::Probably } else { Truth::Yes }
    }

    fn assign(&mut self, assignment: &Assignment, source: &Source) {
        let name = assignment.target.name.as_str();
        let is_whole = assignment.target.subscript.is_none() && !assignment.append;
        let mut values = match &assignment.value {
            AssignmentValue::Scalar(word) if is_whole => {
                let texts = self.possible_texts(word, source);
                if texts.len() > 1 {
                    let was_exported =
                        self.scope.variables.get(name).is_some_and(|variable| variable.exported);
                    let exported = was_exported || self.analysis.world().env.get(name).is_some();
                    let alternatives = texts.into_iter().map(|text| Some([text].into()));
                    return self
                        .scope
                        .restore(name, Some(Variable::one_of(alternatives, exported)));
                }
                texts
            }
            AssignmentValue::Scalar(word) => vec![self.text(word, source)],
            AssignmentValue::Compound(array) => array
                .elements
                .iter()
                .flat_map(|item| self.fields(&item.value().word, source))
                .collect(),
        };
        if assignment.target.subscript.is_some() {
            values = vec![super::derived(&values.concat())];
        } else if assignment.append {
            let before = self
                .scope
                .variables
                .get(name)
                .map_or_else(Vec::new, |variable| variable.values.to_vec());
            values = [before, values].concat();
            if matches!(assignment.value, AssignmentValue::Scalar(_)) {
                values = vec![values.concat()];
            }
        }
        self.spend(
            0,
            values.iter().map(String::len).sum::<usize>() + 16 * self.scope.variables.len(),
        );
        *self.scope.set(name, values) |= self.analysis.world().env.get(name).is_some();
    }

    fn mark_exported(&mut self, name: &str) {
        if let Some(variable) = Rc::make_mut(&mut self.scope.variables).get_mut(name) {
            variable.exported = true;
        }
    }

    /// `export`, `local`, `declare` and their kin.
    fn declare(&mut self, declaration: &DeclClause, source: &Source) -> Outcome {
        let mut flags = String::new();
        let mut names = Vec::new();
        for operand in &declaration.operands {
            let is_local = listed("local declare typeset", &declaration.variant)
                && !flags.contains(['g', 'p', 'f', 'F']);
            match operand {
                DeclOperand::Flag(word) => flags += &self.text(word, source),
                DeclOperand::Name(reference) => {
                    if is_local && self.make_local(&reference.name) {
                        self.scope.set(&reference.name, []);
                    }
                    names.push(reference.name.to_string());
                }
                DeclOperand::Assignment(assignment) => {
                    if is_local {
                        self.make_local(&assignment.target.name);
                    }
                    self.assign(assignment, source);
                    names.push(assignment.target.name.to_string());
                }
                DeclOperand::Dynamic(word) => {
                    for field in self.fields(word, source) {
                        let (name, value) = field.split_once('=').unwrap_or((&field, UNKNOWN));
                        self.scope.has_unseen_variables |= !marks::is_known(name);
                        self.scope.set(name, [value.to_owned()]);
                        names.push(name.to_owned());
                    }
                }
            }
        }
        // A reference passes assignments on to a variable of another name.
        self.scope.has_unseen_variables |= flags.contains('n');
        if declaration.variant == "export" || flags.contains('x') {
            names.iter().for_each(|name| self.mark_exported(name));
        }
        match (names.is_empty(), flags.contains('p')) {
            _ if flags.contains(['f', 'F']) || declaration.variant == "local" => Outcome::default(),
            (true, _)
                if declaration
                    .operands
                    .iter()
                    .all(|operand| matches!(operand, DeclOperand::Flag(_))) =>
            {
                ENVIRONMENT.to_owned().into()
            }
            (false, true) => {
                names.iter().map(|name| self.variable_text(name)).collect::<String>().into()
            }
            _ => Outcome::default(),
        }
    }
}

/// `a | b | c` or `a && b || c` as a flat list, so that a long one does not deepen the stack.
pub(super) fn chain(
    statement: &Stmt,
    belongs: impl Fn(BinaryOp) -> bool,
) -> (&Stmt, Vec<(BinaryOp, &Stmt)>) {
    let (mut first, mut rest) = (statement, Vec::new());
    while let Command::Binary(binary) = &first.command
        && belongs(binary.op)
        && (rest.is_empty() || (!first.negated && first.redirects.is_empty()))
    {
        rest.push((binary.op, &*binary.right));
        first = &binary.left;
    }
    rest.reverse();
    (first, rest)
}
