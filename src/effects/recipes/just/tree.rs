//! What a justfile holds.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::effects::recipes::file::{Line, RecipeFile};

/// An expression is the way to a value.
pub enum Expression {
    Text(String),
    /// A string after `x`, in which `~` and variables are expanded.
    ShellText(String),
    Backticks(String),
    Variable(String),
    Call(String, Vec<Expression>),
    List(Vec<Expression>),
    /// A first value, and each operator with the value after it.
    Chain(Box<Expression>, Vec<(&'static str, Expression)>),
    If(Box<Conditional>),
}

/// A conditional is `if … { … } else { … }`.
pub struct Conditional {
    pub condition: Expression,
    /// The condition as it is written.
    pub text: String,
    pub then: Expression,
    pub otherwise: Expression,
}

/// An assignment gives a variable its value.
pub struct Assignment {
    pub line: Line,
    pub value: Expression,
    pub is_exported: bool,
}

/// A parameter is one that a recipe takes.
pub struct Parameter {
    pub name: String,
    pub default: Option<Expression>,
    /// Whether it takes all the arguments that are left.
    pub is_variadic: bool,
    /// Whether those may be none.
    pub may_be_empty: bool,
    pub is_exported: bool,
}

/// A dependency is a recipe that runs before or after another.
pub struct Dependency {
    pub path: String,
    pub arguments: Vec<Expression>,
    pub runs_after: bool,
}

/// Attributes are the names in brackets above a recipe, each with its arguments.
pub type Attributes = Vec<(String, Vec<Expression>)>;

/// A recipe is a name with the commands below it.
pub struct Recipe {
    pub name: String,
    pub line: Line,
    pub attributes: Attributes,
    pub parameters: Vec<Parameter>,
    pub dependencies: Vec<Dependency>,
    /// The lines of the body with their numbers, without their common indentation.
    pub body: Vec<(usize, String)>,
}

impl Recipe {
    /// The arguments of an attribute, if the recipe has it.
    pub fn attribute(&self, name: &str) -> Option<&[Expression]> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, values)| values.as_slice())
    }
}

/// A link is an `import`, or a `mod` with its name.
pub struct Link {
    pub from: Rc<RecipeFile>,
    pub module: Option<String>,
    pub path: Option<Expression>,
}

/// A justfile is one file together with those that it imports.
#[derive(Default)]
pub struct Justfile {
    pub recipes: Vec<Rc<Recipe>>,
    pub assignments: BTreeMap<String, Rc<Assignment>>,
    pub settings: BTreeMap<String, Expression>,
    pub aliases: BTreeMap<String, String>,
    pub links: Vec<Link>,
    /// The first line that was not understood.
    pub unread: Option<Line>,
}

impl Justfile {
    /// Whether a setting such as `export` is switched on.
    pub fn is_on(&self, setting: &str) -> bool {
        matches!(self.settings.get(setting), Some(Expression::Variable(word)) if word == "true")
    }

    /// The recipe of a name. Of two with one name, the later wins.
    pub fn recipe(&self, name: &str) -> Option<Rc<Recipe>> {
        self.recipes.iter().rfind(|recipe| recipe.name == name).cloned()
    }
}
