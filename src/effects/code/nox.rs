//! The sessions of nox, which are decorated functions of a Python file.

use super::reader::{Definition, Reader};
use super::syntax::Name;
use super::value::{Arguments, Value};

/// The field that marks an object as the decorator of a session. No program can spell it.
const DECORATOR: &str = " session";
/// The methods of a session's argument, and the library functions that do the same.
const METHODS: [(&str, &str); 7] = [
    ("run", "subprocess.run"),
    ("run_always", "subprocess.run"),
    ("run_install", "subprocess.run"),
    ("chdir", "os.chdir"),
    ("cd", "os.chdir"),
    ("create_tmp", "tempfile.mkdtemp"),
    ("notify", "nox.Session.notify"),
];

/// A choice is the sessions that a command line asks for. An empty one asks for the defaults.
#[derive(Default)]
pub struct Choice<'a> {
    pub names: Vec<&'a str>,
    pub tags: Vec<&'a str>,
    /// The words of an expression such as `lint or docs`.
    pub keywords: Vec<&'a str>,
}

/// A session is one function that nox can run.
struct Session {
    name: String,
    function: Value,
    tags: Vec<Value>,
    requires: Vec<Value>,
    is_default: bool,
    has_pythons: bool,
    /// The values, names and tags of its variants.
    variants: Vec<Value>,
}

impl Reader<'_> {
    /// What `nox.session(…)` gives.
    pub(super) fn session_decorator(&mut self, arguments: &Arguments) -> Value {
        let decorator = self.record([(DECORATOR, Value::Nothing)]);
        for (name, value) in &arguments.named {
            self.heap.set(decorator, name, value.clone());
        }
        Value::Object(decorator)
    }

    /// Notes a function as a session, if that is what its decorators make of it.
    pub(super) fn note_session(&mut self, decorators: &[Value], function: &Value) {
        let makes_session = |decorator: &Value| match decorator {
            Value::Foreign(it) => it.name.starts_with("nox") && it.name.ends_with(".session"),
            _ => self.setting(decorator, DECORATOR).is_some(),
        };
        let (own, others): (Vec<Value>, Vec<Value>) =
            decorators.iter().cloned().partition(makes_session);
        for decorator in own {
            let (function, others) = (function.clone(), others.clone());
            self.sessions.defined.push(Definition { function, decorator, others });
        }
    }

    /// Reads the chosen sessions of a module, and those that they lead to.
    pub(super) fn run_sessions(&mut self, exports: &Value, choice: &Choice) {
        let Value::Object(exports) = *exports else { return };
        let Some(scope) = self.heap.get(exports).parent else { return };
        let variables = self.fields(&Value::Object(scope));
        let mut waiting = Vec::new();
        for definition in std::mem::take(&mut self.sessions.defined) {
            self.work(variables.len());
            waiting.push(self.session(definition, &variables));
        }
        self.sessions.pending = self.chosen(&waiting, choice);
        while !self.is_halted()
            && let Some(wanted) = self.sessions.pending.pop()
        {
            self.work(waiting.len());
            for session in waiting.extract_if(.., |session| session.may_be(&wanted)) {
                self.run_session(session);
            }
        }
    }

    fn session(&mut self, definition: Definition, variables: &[(Name, Value)]) -> Session {
        let Definition { function, ref decorator, others } = definition;
        let variable = variables.iter().find(|(_, value)| value.alternatives().contains(&function));
        let name = match self.setting(decorator, "name") {
            Some(name) => name.known_text().unwrap_or_default().to_owned(),
            None => variable.map(|(name, _)| name.to_string()).unwrap_or_default(),
        };
        let tags = self.setting(decorator, "tags").unwrap_or(Value::Nothing);
        let requires = self.setting(decorator, "requires").unwrap_or(Value::Nothing);
        Session {
            name,
            function,
            tags: self.elements(&tags),
            requires: self.elements(&requires),
            is_default: self.setting(decorator, "default") != Some(Value::Truth(false)),
            has_pythons: self.setting(decorator, "python").is_some(),
            variants: self.variants(others),
        }
    }

    /// All that `nox.parametrize` was given, out of its lists.
    fn variants(&mut self, decorators: Vec<Value>) -> Vec<Value> {
        let is_list = |value: &Value| matches!(value, Value::Object(_));
        let mut values: Vec<Value> = decorators.into_iter().filter(is_list).collect();
        let mut variants = Vec::new();
        while !self.is_halted()
            && let Some(value) = values.pop()
        {
            if is_list(&value) {
                values.extend(self.elements(&value));
            } else if !matches!(value, Value::Truth(_)) {
                variants.push(Value::text(value.as_text()));
            }
        }
        variants
    }

    fn setting(&self, decorator: &Value, name: &str) -> Option<Value> {
        let Value::Object(id) = decorator else { return None };
        self.heap.field(*id, name).cloned()
    }

    /// The names of the sessions that run first.
    fn chosen(&mut self, sessions: &[Session], choice: &Choice) -> Vec<Value> {
        if !choice.names.is_empty() {
            return choice.names.iter().map(Value::text).collect();
        }
        let asks_for_defaults = choice.tags.is_empty() && choice.keywords.is_empty();
        if asks_for_defaults && let Some(defaults) = self.sessions.defaults.clone() {
            return self.elements(&defaults);
        }
        let is_chosen =
            |it: &&Session| if asks_for_defaults { it.is_default } else { it.fits(choice) };
        sessions.iter().filter(is_chosen).map(|session| Value::text(&session.name)).collect()
    }

    fn run_session(&mut self, session: Session) {
        self.sessions.pending.extend(session.requires);
        let passed = self.elements(&self.argv.clone()).into_iter().skip(1).collect();
        let passed = self.heap.list(passed);
        let argument = self.record([("posargs", passed)]);
        for (method, function) in METHODS {
            self.heap.set(argument, &method.into(), Value::named(function));
        }
        // Each session starts in the file's folder, wherever the last one went.
        if let Some(home) = &self.home {
            self.context.enter(&home.to_string_lossy());
        }
        self.call_back(&session.function, vec![Value::Object(argument)]);
    }
}

impl Session {
    /// Whether a name such as `tests`, `tests-3.12` or `tests(django='5')` may mean this session.
    /// One whose own name is not known may be meant by any.
    fn may_be(&self, wanted: &Value) -> bool {
        let Some(wanted) = wanted.known_text() else { return true };
        let Some(rest) = wanted.strip_prefix(&self.name) else { return false };
        let names_python = rest.strip_prefix('-').is_some_and(is_python);
        self.name.is_empty() || rest.is_empty() || rest.starts_with('(') || names_python
    }

    /// Whether the tags and keywords of a choice may select it.
    fn fits(&self, choice: &Choice) -> bool {
        let has_tag = |tag: &&str| {
            self.variants.iter().any(|own| own.known_text().is_none_or(|it| it.contains(tag)))
                || self.tags.iter().any(|own| own.equals(&Value::text(tag)) != Some(false))
        };
        let has_keyword = |word: &&str| {
            self.name.contains(word)
                || has_tag(word)
                || self.may_be(&Value::text(word))
                || (self.has_pythons && is_python(word))
        };
        let fits_keywords = match choice.keywords.as_slice() {
            [] => true,
            ["not", word] => !self.name.contains(word),
            words => words.contains(&"not") || words.iter().any(has_keyword),
        };
        fits_keywords && (choice.tags.is_empty() || choice.tags.iter().any(has_tag))
    }
}

/// Whether a part of a session's name is a version of Python, or the placeholder for one.
fn is_python(part: &str) -> bool {
    part.starts_with(|c: char| c.is_ascii_digit() || c == '{') || part.starts_with("pypy")
}
