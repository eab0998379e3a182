//! The programs that run a project's tests, migrations or code, and how each loads its variables.

use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::programs::{Args, Call, base_name};

/// The options with a value that runners take before their verb, or that say what they load.
pub const OPTIONS: &str = "-e= -c= -C= -m= -r= -W= -X= -p= -n= --env= --environment= --mode= \
    --env-file= --config= --schema= --settings= --app= --require= --import= --loader= --eval= \
    --database= --knexfile= --manifest-path=";
/// With one of these a runner changes nothing.
const ONLY_LOOKS: &str = "--dry-run --plan --sql --pretend --no-run --list --listTests --check";
/// Programs that run the file that they are given.
const RUNTIMES: &str = "python pypy node nodejs tsx ts-node vite-node nodemon bun deno ruby php";
const CODE_FILES: &str = "*.py *.js *.mjs *.cjs *.ts *.mts *.rb";
/// Programs that are installed, or whose names say that they build or check.
const TOOLING_FILES: &str = "*build* *bundle* *compile* *lint* *format* *install* *.config.* \
    setup.py manage.py";
/// Among the words of a runner of any task, these say that it only builds or checks.
const TOOLING_TASKS: &str =
    "*lint* *format* fmt *goimports* mypy ruff type* docs build *@latest *@v*";
const INSTALLED: &str = "*/node_modules/* */site-packages/* */vendor/* */.venv/*";

/// A runner is one way to run the project's code.
pub struct Runner {
    names: &'static str,
    /// Patterns of which the first operand must match one, if there are any.
    pub verbs: &'static str,
    /// Patterns that no operand may match.
    unless: &'static str,
    pub loader: Loader,
}

/// A loader says which `.env` files a runner's code would load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loader {
    /// It goes by its environment alone.
    None,
    /// `.env`, whatever the mode.
    Plain,
    /// The files of the mode, if one is set, before `.env`.
    ByMode,
    /// The same, with `.env.local` before them, and `development` as the usual mode.
    Cascade,
    /// The files for tests before `.env`.
    Tests,
}

const fn runner(names: &'static str, verbs: &'static str, loader: Loader) -> Runner {
    Runner { names, verbs, unless: "", loader }
}

/// The first that fits a call applies.
static RUNNERS: [Runner; 24] = [
    runner(
        "pytest py.test unittest nose2 behave jest vitest mocha ava tap jasmine \
         cucumber cucumber-js rspec phpunit pest paratest gotestsum",
        "",
        Loader::Tests,
    ),
    runner("tox nox", "", Loader::Tests),
    runner("coverage", "run", Loader::Tests),
    runner(
        "cargo go bun deno playwright react-scripts rails rake manage.py django-admin artisan",
        "test test:* t nextest spec db:test:*",
        Loader::Tests,
    ),
    runner(
        "mvn mvnw gradle gradlew dotnet mix",
        "test *:test verify run bootRun *:run",
        Loader::None,
    ),
    runner("mix", "ecto.migrate ecto.rollback ecto.reset ecto.drop ecto.setup", Loader::None),
    Runner { unless: "list script add", ..runner("dotnet", "ef", Loader::None) },
    runner("cargo go", "run r", Loader::ByMode),
    Runner { unless: "status diff pull", ..runner("prisma", "migrate db studio", Loader::Plain) },
    runner("drizzle-kit", "push push:* migrate studio", Loader::ByMode),
    Runner {
        unless: "*:status *:version *:dump",
        ..runner("rails rake", "db:* s server c console r runner", Loader::Cascade)
    },
    Runner {
        unless: "check help version make* show* sql* start* collectstatic compilemessages \
            diffsettings dumpdata inspectdb",
        ..runner("manage.py django-admin", "*", Loader::Plain)
    },
    Runner {
        unless: "*:status db:show db:table",
        ..runner("artisan", "migrate* db:* serve tinker queue:* schedule:* app:*", Loader::ByMode)
    },
    runner("alembic", "upgrade downgrade stamp", Loader::Plain),
    Runner {
        unless: "current history heads show migrate revision init",
        ..runner("flask", "db run shell", Loader::Plain)
    },
    Runner {
        unless: "*:status *:list *:show *:make *:create *:generate *:log",
        ..runner(
            "knex sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm \
             mikro-orm",
            "db:* migrat* seed* schema:* query",
            Loader::ByMode,
        )
    },
    Runner {
        unless: "status info list new add create generate dump wait prepare print-schema \
            version validate",
        ..runner("dbmate sqlx diesel sea-orm-cli goose migrate node-pg-migrate", "*", Loader::Plain)
    },
    Runner { unless: "info validate status", ..runner("flyway liquibase", "*", Loader::None) },
    Runner {
        unless: "inspect diff status lint hash new validate fmt",
        ..runner("atlas", "schema migrate", Loader::None)
    },
    runner("uvicorn gunicorn hypercorn daphne celery", "", Loader::Plain),
    runner("fastapi streamlit", "dev run", Loader::Plain),
    runner("next nuxt nuxi astro remix", "dev start", Loader::Cascade),
    runner("nest", "start", Loader::ByMode),
    runner("puma sidekiq rackup", "", Loader::Cascade),
];
static OWN_FILE: Runner = runner("", "", Loader::ByMode);
static OWN_FILE_IN_BUN: Runner = runner("", "", Loader::Cascade);
static OTHER_FILE: Runner = runner("", "", Loader::None);
static NODE_TESTS: Runner = runner("", "", Loader::Tests);

/// Whether a program may be a runner, which is quick to tell.
pub fn may_run_project(name: &str) -> bool {
    listed(RUNTIMES, name)
        || any_wildcard(CODE_FILES, name)
        || RUNNERS.iter().any(|runner| listed(runner.names, name))
}

/// The runner that a call is, if it runs the project's code.
pub fn runner_of(context: &mut dyn Context, call: Call, args: &Args) -> Option<&'static Runner> {
    if args.asks_for_help() || args.has(ONLY_LOOKS) {
        return None;
    }
    let runs_any_task =
        listed("tox nox", call.name) || (listed("cargo go", call.name) && args.first() == "run");
    let has_word = |patterns| call.words.iter().any(|word| any_wildcard(patterns, word));
    if runs_any_task
        && has_word(TOOLING_TASKS)
        && !has_word("test* *_test* *pytest* *migrat* *,* *://*")
    {
        return None;
    }
    if let Some(runner) = RUNNERS.iter().find(|runner| runner.fits(call.name, args)) {
        return Some(runner);
    }
    if !listed(RUNTIMES, call.name) {
        let is_program = any_wildcard(CODE_FILES, call.name);
        return (is_program && !any_wildcard(TOOLING_FILES, call.name)).then_some(&OWN_FILE);
    }
    let own = Args::leading(call.words, OPTIONS);
    if own.has("--test") {
        return Some(&NODE_TESTS);
    }
    if let Some(module) = own.value("-m") {
        let top = context.exact(module.split('.').next()?)?;
        let is_own = top.is_dir() || top.with_extension("py").is_file();
        return (is_own && !any_wildcard(TOOLING_FILES, module)).then_some(&OWN_FILE);
    }
    if own.has("-c -e -p -l --eval") {
        return None;
    }
    let file = if listed("run watch", args.first()) { args.after(1) } else { args.after(0) };
    runner_of_file(context, call, file.first()?)
}

fn runner_of_file(context: &mut dyn Context, call: Call, file: &str) -> Option<&'static Runner> {
    let has_own_verbs = listed("bun deno php", call.name);
    let is_code = any_wildcard(CODE_FILES, file)
        || file.ends_with(".php")
        || (!has_own_verbs && file.contains('/'));
    if !is_code || any_wildcard(TOOLING_FILES, base_name(file)) {
        return None;
    }
    match context.exact(file) {
        Some(path) if any_wildcard(INSTALLED, &path.to_string_lossy()) => None,
        Some(path) if !path.starts_with(context.world().root()) => Some(&OTHER_FILE),
        _ if call.name == "bun" => Some(&OWN_FILE_IN_BUN),
        _ => Some(&OWN_FILE),
    }
}

impl Runner {
    fn fits(&self, name: &str, args: &Args) -> bool {
        if !listed(self.names, name) {
            return false;
        }
        // `+stable` picks a toolchain, and `clean` comes before a build tool's real goal.
        let is_verb =
            |word: &&str| !word.starts_with('+') && (*word != "clean" || name == "flyway");
        let mut words = args.operands.iter().copied().filter(is_verb);
        let has_verb = words.clone().next().is_some_and(|verb| any_wildcard(self.verbs, verb));
        // In `rails db:migrate:status db:seed`, the second task still runs.
        let only_looks = match name {
            "rails" | "rake" => words.all(|word| any_wildcard(self.unless, word)),
            "manage.py" | "django-admin" => any_wildcard(self.unless, args.first()),
            _ => words.any(|word| any_wildcard(self.unless, word)),
        };
        (self.verbs.is_empty() || has_verb) && !only_looks
    }
}
