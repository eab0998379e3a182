//! Giving values to variables, members and parameters.

use super::heap::Object;
use super::reader::Reader;
use super::syntax::{Binding, Item, Key, Name, Node, Operator};
use super::value::{Arguments, Value};
use crate::effects::marks::{self, UNKNOWN};

impl Reader<'_> {
    /// Gives a target a value.
    pub(super) fn assign(&mut self, target: &Node, value: Value, binding: Binding) {
        match target {
            Node::Variable(name) => {
                let scope = match binding {
                    Binding::Block => self.scope,
                    Binding::Function => self.function_scope,
                    Binding::Existing => {
                        self.heap.holder(self.scope, name).unwrap_or(self.module.scope)
                    }
                };
                self.heap.set(scope, name, value);
            }
            Node::Member(owner, key) => {
                let owner = self.evaluate(owner);
                let key = self.evaluate(key);
                for owner in owner.alternatives() {
                    self.set_member(owner, &key, value.clone());
                }
            }
            Node::Binary(Operator::Or, target, default) => {
                let value = if value == Value::Nothing { self.evaluate(default) } else { value };
                self.assign(target, value, binding);
            }
            Node::Collection(parts) => self.take_apart(parts, &value, binding),
            _ => {}
        }
    }

    /// Sets one member. All keys that are not known share one field.
    pub(super) fn set_member(&mut self, owner: &Value, key: &Value, value: Value) {
        match (owner, key.known_text()) {
            (Value::Object(id), Some(name)) => self.heap.set(*id, &name.into(), value),
            (Value::Object(id), None)
                if let Value::Number(position) = key
                    && !self.heap.get(*id).items.is_empty() =>
            {
                self.heap.set_item(*id, *position, value);
            }
            (Value::Object(id), None) => {
                let name = Name::from(UNKNOWN);
                let old = self.heap.get(*id).fields.get(&name).cloned();
                self.heap.loosen(*id);
                self.heap.set(*id, &name, Value::any_of(old.into_iter().chain([value])));
            }
            (Value::Foreign(it), Some("sessions")) if it.name == "nox.options" => {
                self.sessions.defaults = Some(value);
            }
            (_, Some(name)) if owner.is_environment() => {
                self.context.export(name, &value.as_text())
            }
            _ => {}
        }
    }

    /// Copies the fields of `source` into `target`.
    pub(super) fn merge(&mut self, target: &Value, source: &Value) {
        for (name, value) in self.fields(source) {
            self.set_member(target, &Value::text(name), value);
        }
    }

    fn take_apart(&mut self, parts: &[Item], whole: &Value, binding: Binding) {
        for (position, part) in parts.iter().enumerate() {
            let position = Value::Number(position as i64);
            let value = match &part.key {
                Key::Named(name) => self.member(whole, &Value::Text(name.clone())),
                Key::Position if !matches!(whole, Value::Path(_)) => self.member(whole, &position),
                Key::Spread => self.call_method(whole, "slice", &Arguments::of(vec![position])),
                Key::Position | Key::SpreadNamed => whole.clone(),
                Key::Computed(_) => Value::text(marks::derived(&whole.as_text())),
            };
            self.assign(&part.value, value, binding);
        }
    }

    /// Gives the parameters of a function their values, in the present scope.
    pub(super) fn bind(&mut self, parameters: &[Item], arguments: &Arguments) {
        let mut positional = arguments.positional.iter().cloned();
        let mut named = arguments.named.clone();
        let is_exact = !arguments.is_open;
        let missing = if is_exact { Value::Nothing } else { Value::Unknown };
        for parameter in parameters {
            let value = match &parameter.key {
                Key::Spread => {
                    let items = positional.by_ref().collect();
                    Value::Object(self.heap.add(Object { items, is_exact, ..Object::default() }))
                }
                Key::SpreadNamed => {
                    let fields = named.drain(..).collect();
                    Value::Object(self.heap.add(Object { fields, is_exact, ..Object::default() }))
                }
                Key::Named(name) if let Some(at) = named.iter().position(|it| it.0 == *name) => {
                    named.remove(at).1
                }
                _ => positional.next().unwrap_or_else(|| missing.clone()),
            };
            self.assign(&parameter.value, value, Binding::Block);
        }
    }
}
