#!/usr/bin/env bash
# The jobs that `run` sends through the fence. Each begins in an empty repository in a new home.
#
# `agent COMMAND` runs a command as an agent would, and `approved COMMAND` also lets the person say
# yes if the guard asks. Everything else is what the person has done beforehand, with no fence.
# shellcheck disable=SC2016,SC2088

node_project() {
    echo '{"name": "app", "version": "1.0.0", "scripts": {"test": "node -e 0"}}' >package.json
}

python_project() {
    echo 'def test_sum(): assert 1 + 1 == 2' >test_sum.py
}

go_project() {
    printf 'module example.test/app\n\ngo 1.19\n' >go.mod
    printf 'package main\n\nfunc main() { println("hello") }\n' >main.go
}

ruby_gem() {
    mkdir -p tiny/lib
    echo 'module Tiny; end' >tiny/lib/tiny.rb
    cat >tiny/tiny.gemspec <<'END'
Gem::Specification.new("tiny", "1.0.0") do |gem|
  gem.summary = "Tiny"
  gem.authors = ["Test"]
  gem.files = ["lib/tiny.rb"]
end
END
}

job_npm() {
    node_project
    agent 'npm install is-number@7 && npm ci && npm test'
}

job_npx() {
    agent 'npx --yes semver@7 1.2.3'
}

job_npm_global() {
    npm config set prefix "$HOME/.npm-global"
    approved 'npm install --global semver@7'
    agent '~/.npm-global/bin/semver 1.2.3'
}

job_npm_config() {
    approved 'npm config set fund false'
    grep -q fund ~/.npmrc
}

job_pnpm() {
    node_project
    agent 'pnpm add is-number@7'
    agent 'rm -rf node_modules && pnpm install --frozen-lockfile && pnpm dlx semver@7 1.2.3'
}

job_yarn() {
    node_project
    agent 'yarn add is-number@7'
    agent 'yarn remove is-number && yarn test'
}

job_bun() {
    node_project
    agent 'bun add is-number@7 && bun -e "require(\"is-number\")"'
}

job_uv() {
    agent 'uv init --bare && uv add six'
    agent 'uv run python -c "import six" && uv cache prune'
}

job_uv_tool() {
    agent 'uvx pycodestyle --version'
    approved 'uv tool install pycodestyle'
    agent '~/.local/bin/pycodestyle --version'
    approved 'uv tool uninstall pycodestyle'
}

job_pip() {
    agent 'python3 -m venv .venv && .venv/bin/pip install six && .venv/bin/pip uninstall -y six'
}

job_pip_user() {
    approved 'python3 -m pip install --user --break-system-packages --ignore-installed pycodestyle'
    agent '~/.local/bin/pycodestyle --version'
}

job_tool_settings() {
    agent 'pip config set global.timeout 60 && pip config set global.timeout 90'
    agent 'poetry config virtualenvs.in-project true && poetry config virtualenvs.create true'
}

job_pipx() {
    approved 'pipx install pycodestyle'
    agent '~/.local/bin/pycodestyle --version'
}

job_poetry() {
    agent 'poetry init --no-interaction && poetry add six'
    agent 'poetry run python -c "import six"'
}

job_pytest() {
    python_project
    agent 'pytest -q && pytest -q --last-failed'
}

job_ruff() {
    python_project
    agent 'ruff format . && ruff check .'
}

job_pre_commit() {
    git init -q ~/hooks
    echo '[{id: ok, name: ok, entry: "true", language: system}]' >~/hooks/.pre-commit-hooks.yaml
    git -C ~/hooks add . && git -C ~/hooks commit -qm Hooks
    echo "repos: [{repo: $HOME/hooks, rev: $(git -C ~/hooks rev-parse HEAD), hooks: [{id: ok}]}]" \
        >.pre-commit-config.yaml
    agent 'pre-commit install && git add .pre-commit-config.yaml && git commit -m Check'
}

job_cargo() {
    agent 'cargo init --name app && cargo add itoa@1 && cargo test'
}

job_cargo_install() {
    cargo init -q --name app
    approved 'cargo install --debug --path .'
    agent '~/.cargo/bin/app'
}

job_go() {
    go_project
    agent 'go mod tidy && go build ./... && go run .'
}

job_go_install() {
    go_project
    approved 'go install .'
    approved 'go env -w GOFLAGS=-mod=mod'
    agent '~/go/bin/app'
}

job_maven() {
    echo '<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId>
        <artifactId>app</artifactId><version>1</version></project>' >pom.xml
    agent 'mvn --offline --batch-mode validate'
}

job_java() {
    cat >App.java <<'END'
public class App {
    public static void main(String[] arguments) throws Exception {
        var preferences = java.util.prefs.Preferences.userRoot();
        preferences.put("runs", arguments[0]);
        preferences.flush();
    }
}
END
    agent 'javac App.java && jar cfe app.jar App App.class'
    # Java takes the home directory from the user's account, and not from HOME.
    agent 'java -Duser.home="$HOME" -jar app.jar 1 && java -Duser.home="$HOME" -jar app.jar 2'
}

job_bundler() {
    ruby_gem
    echo 'gem "tiny", path: "tiny"' >Gemfile
    agent 'bundle config set --local path vendor && bundle install --local'
    agent 'bundle exec ruby -e "require \"tiny\""'
}

job_gem() {
    ruby_gem
    agent 'cd tiny && gem build tiny.gemspec'
    approved 'gem install --local --user-install tiny/tiny-1.0.0.gem'
    agent 'ruby -e "require \"tiny\""'
}

job_composer() {
    mkdir tiny
    echo '{"name": "test/tiny", "version": "1.0.0"}' >tiny/composer.json
    echo '{"repositories": [{"type": "path", "url": "tiny"}, {"packagist.org": false}]}' \
        >composer.json
    agent 'composer require --no-interaction --no-audit test/tiny && composer dump-autoload'
}

job_cmake() {
    echo 'int main(void) { return 0; }' >app.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app C)' 'enable_testing()' \
        'add_executable(app app.c)' 'add_test(NAME runs COMMAND app)' >CMakeLists.txt
    agent 'cmake -B build && cmake --build build && ctest --test-dir build'
}

job_micromamba() {
    agent 'micromamba create --yes --name app'
    agent 'micromamba env list'
}

job_git() {
    echo one >notes.txt
    agent 'git add notes.txt && git commit -m Notes && git switch -c topic && git gc'
    agent 'echo two >>notes.txt && git stash && git stash pop && git commit -am More'
}

job_git_config() {
    approved 'git config --global pull.rebase true'
    git config --global pull.rebase
}

job_git_worktree() {
    agent 'git worktree add ../topic'
    agent 'cd ../topic && echo one >notes.txt && git add notes.txt && git commit -m Notes'
    agent 'git worktree remove ../topic'
}

job_git_local_remote() {
    git init -q --bare ~/remote.git
    git remote add origin ~/remote.git
    agent 'git push origin HEAD:topic && git fetch'
}

job_git_ssh() {
    mkdir -p ~/.ssh ~/server
    ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
    ssh-keygen -q -t ed25519 -N '' -f ~/server/key
    local port
    port=$(free_port)
    "$(PATH=$PATH:/usr/sbin command -v sshd)" -f /dev/null -h ~/server/key -p "$port" \
        -o ListenAddress=127.0.0.1 -o StrictModes=no -o "PidFile=$HOME/server/pid" \
        -o "AuthorizedKeysFile=$HOME/.ssh/id_ed25519.pub"
    trap 'kill "$(cat ~/server/pid)"' EXIT
    git init -q --bare ~/server/app.git
    git remote add origin "ssh://127.0.0.1:$port$HOME/server/app.git"
    # ssh, too, takes the home directory from the user's account.
    git config core.sshCommand "ssh -i $HOME/.ssh/id_ed25519 -o StrictHostKeyChecking=accept-new \
        -o UserKnownHostsFile=$HOME/.ssh/known_hosts"
    agent 'git push origin HEAD:topic && git fetch'
    test -s ~/.ssh/known_hosts
}

job_git_signed() {
    gpg --batch --passphrase '' --quick-generate-key 'Test <test@example.test>' ed25519
    gpgconf --kill gpg-agent
    trap 'gpgconf --kill gpg-agent' EXIT
    agent 'git commit --allow-empty --gpg-sign=test@example.test -m Signed && git verify-commit @'
    git config --global commit.gpgSign true
    agent 'git commit --allow-empty -m Again'
}

job_chromium() {
    echo '<p>hello</p>' >page.html
    local flags='--headless --disable-gpu --disable-quic --no-first-run --disable-sync'
    flags+=' --disable-background-networking --disable-component-update'
    agent "chromium $flags --user-data-dir=\$(mktemp -d) --screenshot=page.png page.html"
    test -s page.png
}

job_server() {
    local port
    port=$(free_port)
    trap 'kill "$(cat server.pid)"' EXIT
    agent "python3 -m http.server --bind 127.0.0.1 $port & echo \$! >server.pid"
    agent "curl --fail --silent --retry 5 --retry-connrefused http://127.0.0.1:$port/"
    agent "curl --fail --silent http://127.0.0.1:$port/"
}

job_postgres() {
    PATH=$PATH:$(pg_config --bindir)
    trap 'pg_ctl -D data stop' EXIT
    agent 'initdb --no-sync data && pg_ctl -D data -l log -o "-h \"\" -k $PWD" start'
    agent 'psql -h "$PWD" postgres -c "create table notes (body text)"'
}

job_terminal() {
    agent 'python3 -c "import pty; pty.spawn([\"tty\"])"'
    agent 'python3 -c "import multiprocessing as m; print(m.Pool(1).map(abs, [-1]))"'
}

job_gradle() {
    mkdir -p src/main/java
    echo 'class App {}' >src/main/java/App.java
    echo 'apply plugin: "java"' >build.gradle
    export GRADLE_USER_HOME=$HOME/.gradle GRADLE_OPTS=-Dorg.gradle.daemon.idletimeout=20000
    agent 'gradle --offline jar'
    # The person's own build elsewhere must not be handed to the fenced daemon.
    mkdir ~/other && cp -r build.gradle src ~/other
    (cd ~/other && gradle --offline jar)
}
