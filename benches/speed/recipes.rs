//! Large files of recipes. Each should be judged in under 20 ms.

use crate::support::Sandbox;
use crate::timing::{compare, empty_process, shell};

/// Each file has three recipes for each service, and one that runs 40 of them.
const SERVICES: usize = 400;
const SERVICES_TESTED: usize = 40;

pub fn recipes() {
    let sandbox = Sandbox::new();
    let each = |count: usize, text: &str| -> String {
        (0..count).map(|number| text.replace('N', &number.to_string())).collect()
    };
    let tested = each(SERVICES_TESTED, "test-N ");
    let make = "dirN ?= services/sN\nflagsN := $(addprefix -tags=,a b) $(if $(ci),-race)\n\
        ifeq ($(mode),release)\nflagsN += -trimpath\nendif\n\
        build-N: ## Builds one service\n\tgo build $(flagsN) -o bin/$@ ./$(dirN)\n\
        test-N: build-N\n\t@cd $(dirN) && go test $(flagsN) ./...\n\
        ship-N: test-N\n\tfly deploy --app sN\n\n";
    sandbox.write("Makefile", format!("test: {tested}\n{}", each(SERVICES, make)));
    let just = "dirN := 'services' / 'sN'\n\
        build-N flags='-v':\n    go build {{flags}} ./{{dirN}}\n\
        test-N: build-N\n    cd {{dirN}} && go test ./...\n\
        ship-N: test-N\n    fly deploy --app sN\n\n";
    sandbox.write("justfile", format!("test: {tested}\n{}", each(SERVICES, just)));
    let task = "  build-N:\n    vars: {dir: services/sN}\n    \
        cmds:\n      - go build ./{{.dir}}\n  \
        test-N:\n    deps: [build-N]\n    cmds:\n      - go test ./services/sN/...\n  \
        ship-N:\n    deps: [test-N]\n    cmds:\n      - fly deploy --app sN\n";
    let needed = tested.replace(' ', ",");
    sandbox.write(
        "Taskfile.yml",
        format!("tasks:\n  test:\n    deps: [{needed}]\n{}", each(SERVICES, task)),
    );
    let claude = sandbox.claude();
    let subjects = vec![
        empty_process(&sandbox),
        shell("no recipe", &claude, "go test ./..."),
        shell("a Makefile of 4,800 lines", &claude, "make test"),
        shell("a justfile of 3,200 lines", &claude, "just test"),
        shell("a Taskfile of 4,800 lines", &claude, "task test"),
    ];
    compare("1,200 recipes, of which 80 run", 50, subjects);
}
