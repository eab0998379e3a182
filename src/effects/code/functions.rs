//! The program's own functions and classes, which count when they are called or passed on.

use std::mem::{replace, take};
use std::rc::Rc;
use std::sync::Arc;

use super::language::Language;
use super::reader::Reader;
use super::syntax::{Call, Item, Leave, Node, SUPER, THIS};
use super::value::{Arguments, Closure, Id, Value};
use crate::base::pattern::any_wildcard;

/// Decorators that change how a function is called, and do not call it themselves.
const PASSIVE_DECORATORS: &str = "functools.* contextlib.* typing.* abc.* tenacity.*";

impl Reader<'_> {
    /// Reads a call, and gives its result.
    pub(super) fn call_node(&mut self, call: &Call) -> Value {
        let (subject, key) = match &call.callee {
            Node::Member(owner, key) => (self.evaluate(owner), Some(self.evaluate(key))),
            callee => (self.evaluate(callee), None),
        };
        let arguments = self.arguments(&call.arguments);
        if call.line > 0 {
            self.line = call.line;
        }
        match key {
            None => self.call(&subject, &arguments),
            Some(Value::Text(name)) => self.call_method(&subject, &name, &arguments),
            Some(key) => {
                let callee = self.member(&subject, &key);
                self.call(&callee, &arguments)
            }
        }
    }

    /// Calls whatever a value may be.
    pub(super) fn call(&mut self, callee: &Value, arguments: &Arguments) -> Value {
        self.each_callee(callee, &mut |reader, callee| match callee {
            Value::Function(closure) => reader.enter(closure, arguments),
            Value::Object(class) => reader.instantiate(*class, arguments),
            Value::Foreign(foreign) => reader.call_foreign(foreign, arguments),
            _ => {
                reader.pass_on(arguments);
                Value::Unknown
            }
        })
    }

    /// Hands `call` each thing that a value may be. Calling nothing would only be an error.
    pub(super) fn each_callee(
        &mut self,
        callee: &Value,
        call: &mut dyn FnMut(&mut Self, &Value) -> Value,
    ) -> Value {
        let Value::Either(all) = callee else { return call(self, callee) };
        let present: Vec<&Value> = all.iter().filter(|one| **one != Value::Nothing).collect();
        self.work(present.len());
        self.one_of(present.len(), &mut |reader, number| call(reader, present[number]))
    }

    /// Reads a function's body. One that is already running is not followed into itself.
    fn enter(&mut self, closure: &Closure, arguments: &Arguments) -> Value {
        let address = Arc::as_ptr(&closure.function).addr();
        let is_idle = self.is_thrifty() && self.has_effects.get(&address) == Some(&false);
        if self.is_halted() || is_idle || self.running.contains(&address) {
            return Value::Unknown;
        }
        let effects = self.counts.effects;
        let scope = self.heap.child_of(Some(closure.scope));
        let outer_scope = replace(&mut self.scope, scope);
        let outer_function = replace(&mut self.function_scope, scope);
        let outer_module = replace(&mut self.module, closure.module.clone());
        let outer_results = take(&mut self.results);
        let outer_line = self.line;
        self.running.push(address);

        if let Some(this) = closure.this {
            self.heap.set(scope, &THIS.into(), Value::Object(this));
        }
        self.bind(&closure.function.parameters, arguments);
        self.evaluate(&closure.function.body);
        match self.leave {
            Some(Leave::Program) => {}
            Some(_) => self.leave = None,
            None => self.results.push(Value::Nothing),
        }

        self.running.pop();
        self.line = outer_line;
        self.module = outer_module;
        self.function_scope = outer_function;
        self.scope = outer_scope;
        *self.has_effects.entry(address).or_default() |= self.counts.effects > effects;
        Value::any_of(replace(&mut self.results, outer_results))
    }

    /// A value that was looked up in an object. A function thereby becomes its method.
    pub(super) fn as_member_of(&mut self, id: Id, value: Value) -> Value {
        let Value::Function(closure) = &value else { return value };
        // A method that is reached through `super` works on the present object.
        let is_base = self.heap.field(self.scope, SUPER) == Some(&Value::Object(id));
        let this = match self.heap.field(self.scope, THIS) {
            Some(Value::Object(this)) if is_base => *this,
            _ => id,
        };
        let method = Closure { this: closure.this.or(Some(this)), ..Closure::clone(closure) };
        if method.function.is_getter {
            return self.enter(&method, &Arguments::default());
        }
        Value::Function(Rc::new(method))
    }

    /// Defines a class.
    pub(super) fn class(&mut self, base: &Node, members: &[Item]) -> Value {
        let base = self.evaluate(base);
        let parent = match base {
            Value::Object(id) => Some(id),
            _ => None,
        };
        let scope = self.heap.child_of(Some(self.scope));
        let outer = replace(&mut self.scope, scope);
        self.heap.set(scope, &SUPER.into(), base);
        let class = self.collection(members, parent);
        self.heap.loosen(class);
        self.scope = outer;
        Value::Object(class)
    }

    /// Without a constructor, named arguments become fields, as in a data class.
    fn instantiate(&mut self, class: Id, arguments: &Arguments) -> Value {
        let id = self.heap.child_of(Some(class));
        let name = if self.language == Language::Python { "__init__" } else { "constructor" };
        if self.heap.field(id, name).is_some() {
            self.call_method(&Value::Object(id), name, arguments);
        } else {
            for (name, value) in &arguments.named {
                self.heap.set(id, name, value.clone());
            }
        }
        Value::Object(id)
    }

    /// Defines a function that its decorators may register, as those of a command line do.
    pub(super) fn decorated(&mut self, decorators: &[Node], definition: &Node) -> Value {
        let function = self.evaluate(definition);
        let decorators: Vec<Value> = decorators.iter().map(|node| self.evaluate(node)).collect();
        self.note_session(&decorators, &function);
        for decorator in decorators {
            match decorator {
                own @ Value::Function(_) => {
                    self.call(&own, &Arguments::of(vec![function.clone()]));
                }
                Value::Foreign(it) if any_wildcard(PASSIVE_DECORATORS, &it.name) => {}
                _ => self.registered.push(function.clone()),
            }
        }
        function
    }

    /// Reads the decorated functions that the program has not called itself.
    pub(super) fn run_registered(&mut self) {
        self.leave = None;
        while let Some(function) = self.registered.pop() {
            if let Value::Function(closure) = &function
                && !self.has_effects.contains_key(&Arc::as_ptr(&closure.function).addr())
            {
                self.call_back(&function, Vec::new());
            }
        }
    }

    /// Reads the functions that are handed to code that is not read, which may call them.
    pub(super) fn pass_on(&mut self, arguments: &Arguments) {
        for (position, value) in arguments.values().enumerate() {
            if self.is_halted() {
                return;
            }
            match value {
                _ if value.is_function() => {
                    // `Thread(target=f, args=[x])` and `submit(f, x)` also say what it is given.
                    let given = match self.option(arguments, "args") {
                        Some(listed) => self.elements(&listed),
                        None if position == 0 => {
                            arguments.positional.iter().skip(1).cloned().collect()
                        }
                        None => Vec::new(),
                    };
                    if matches!(value, Value::Function(_)) || !given.is_empty() {
                        self.call_back(value, given);
                    }
                }
                Value::Object(id) => {
                    self.heap.loosen(*id);
                    let object = self.heap.get(*id);
                    let held = object.items.iter().chain(object.fields.values());
                    let functions = held
                        .filter(|it| matches!(it, Value::Function(_)))
                        .cloned()
                        .collect::<Vec<_>>();
                    self.work(functions.len() + self.heap.get(*id).items.len() / 16);
                    for function in functions {
                        self.call_back(&function, Vec::new());
                    }
                }
                _ => {}
            }
        }
    }

    /// Reads a function that other code may call, with at least the arguments `given`.
    pub(super) fn call_back(&mut self, function: &Value, given: Vec<Value>) -> Value {
        let arguments = Arguments { is_open: true, ..Arguments::of(given) };
        self.perhaps(&mut |reader| reader.call(function, &arguments))
    }
}
