//! The objects of a program, and the changes that a branch makes to them.

use std::collections::BTreeMap;

use super::syntax::Name;
use super::value::{Id, Value};

/// How many items of a list are kept.
pub const MAX_ITEMS: usize = 4096;
/// How many scopes or classes are searched for a name.
const MAX_ANCESTORS: usize = 256;

/// An object is a list, a dictionary, a class, an instance or a scope.
#[derive(Default)]
pub struct Object {
    pub items: Vec<Value>,
    pub fields: BTreeMap<Name, Value>,
    /// Where a missing field is looked for: the class, its base, or the scope around this one.
    pub parent: Option<Id>,
    /// Whether it surely holds what is listed here, and nothing else.
    pub is_exact: bool,
}

/// A slot is one field of one object.
pub type Slot = (Id, Name);

/// A branch is a point to which the fields of the objects that exist can be put back.
pub struct Branch {
    first_change: usize,
    outer_limit: Id,
}

/// A heap holds every object until the reading ends, so objects may refer to each other freely.
#[derive(Default)]
pub struct Heap {
    objects: Vec<Object>,
    /// Each slot that an open branch has changed, with the value that it had.
    changes: Vec<(Slot, Option<Value>)>,
    /// The objects from this one on were made inside the innermost branch.
    limit: Id,
}

impl Heap {
    /// Adds an object.
    pub fn add(&mut self, object: Object) -> Id {
        self.objects.push(object);
        self.objects.len() - 1
    }

    /// Adds an empty object whose missing fields are looked for in `parent`.
    pub fn child_of(&mut self, parent: Option<Id>) -> Id {
        self.add(Object { parent, ..Object::default() })
    }

    /// Adds a list that holds things like these items.
    pub fn list(&mut self, mut items: Vec<Value>) -> Value {
        if items.len() > MAX_ITEMS {
            items.truncate(MAX_ITEMS);
            items.push(Value::Unknown);
        }
        Value::Object(self.add(Object { items, ..Object::default() }))
    }

    /// The object with this id.
    pub fn get(&self, id: Id) -> &Object {
        &self.objects[id]
    }

    /// Adds an item to a list. A branch does not take it back, so it is only perhaps there.
    pub fn push(&mut self, id: Id, item: Value) {
        self.loosen(id);
        let items = &mut self.objects[id].items;
        if items.len() <= MAX_ITEMS {
            items.push(if items.len() < MAX_ITEMS { item } else { Value::Unknown });
        }
    }

    /// Notes that an object may have changed in a way that is not followed.
    pub fn loosen(&mut self, id: Id) {
        self.objects[id].is_exact = false;
    }

    /// The object that has a field: this one, or the nearest of its ancestors.
    pub fn holder(&self, id: Id, name: &str) -> Option<Id> {
        let ancestors = std::iter::successors(Some(id), |id| self.objects[*id].parent);
        ancestors.take(MAX_ANCESTORS).find(|id| self.objects[*id].fields.contains_key(name))
    }

    /// A field of an object or of its ancestors.
    pub fn field(&self, id: Id, name: &str) -> Option<&Value> {
        self.objects[self.holder(id, name)?].fields.get(name)
    }

    /// Sets a field.
    pub fn set(&mut self, id: Id, name: &Name, value: Value) {
        let old = self.objects[id].fields.insert(name.clone(), value);
        if id < self.limit {
            self.changes.push(((id, name.clone()), old));
        }
    }

    /// Begins a branch.
    pub fn branch(&mut self) -> Branch {
        let outer_limit = std::mem::replace(&mut self.limit, self.objects.len());
        Branch { first_change: self.changes.len(), outer_limit }
    }

    /// Takes back what a branch has set, and gives the last value of each of those slots.
    pub fn take_back(&mut self, branch: Branch) -> BTreeMap<Slot, Value> {
        let mut last = BTreeMap::new();
        for ((id, name), old) in self.changes.drain(branch.first_change..).rev() {
            let fields = &mut self.objects[id].fields;
            let new = match old {
                Some(old) => fields.insert(name.clone(), old),
                None => fields.remove(&name),
            };
            last.entry((id, name)).or_insert(new.unwrap_or_default());
        }
        self.limit = branch.outer_limit;
        last
    }
}
