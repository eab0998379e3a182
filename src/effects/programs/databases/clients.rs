//! How each database client is called.

use crate::base::text::listed;
use crate::effects::sql::Dialect;

/// A client is a program that sends statements to a database.
pub struct Client {
    names: &'static str,
    /// `None` for MongoDB's JavaScript.
    pub dialect: Option<Dialect>,
    /// The options whose value is statements.
    pub statements: &'static str,
    /// The options whose value is a file of statements.
    pub files: &'static str,
    /// The options with which it prints something and ends.
    pub only_prints: &'static str,
    /// Every option that takes a value, those above included, as a spec for `Args`.
    pub options: &'static str,
    pub operands: Operands,
    /// The client's own commands that run a file, in lower case.
    pub includes: &'static str,
    /// The client's own commands that run a shell command, in lower case.
    pub shell_escapes: &'static str,
    /// What the rest of its own commands start with.
    pub command_signs: &'static [char],
}

/// This says what a client's operands are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    /// They name a database or a user.
    Names,
    /// They may be statements.
    Statements,
    /// The first is the database's file, and the rest are statements.
    FileAndStatements,
    /// Those that end like a script are files of statements.
    Scripts,
}

const PSQL: Client = Client {
    names: "psql pgcli",
    dialect: Some(Dialect::Postgres),
    statements: "-c --command --init-command",
    files: "-f --file",
    only_prints: "-l -V -? --list --list-dsn",
    options: "-c= -d= -f= -v= -L= -o= -F= -P= -R= -T= -h= -p= -U= -u= -D= --command= --dbname= \
        --file= --set= --variable= --log-file= --output= --host= --port= --username= --pset= \
        --init-command=",
    operands: Operands::Names,
    includes: r"\i \ir \include \include_relative",
    shell_escapes: r"\!",
    command_signs: &['\\'],
};
const MYSQL: Client = Client {
    names: "mysql mariadb mycli",
    dialect: Some(Dialect::MySql),
    statements: "-e --execute --init-command --init-command-add",
    files: "",
    only_prints: "-V -I -? --print-defaults --list-dsn",
    options: "-e= -D= -h= -P= -S= -u= -p? -#? --execute= --init-command= --init-command-add= \
        --database= --host= --port= --socket= --user= --password? --defaults-file= \
        --defaults-extra-file= --login-path=",
    operands: Operands::Names,
    includes: r"source \.",
    shell_escapes: r"system \!",
    command_signs: &['\\'],
};
const SQLITE: Client = Client {
    names: "sqlite litecli",
    dialect: Some(Dialect::Sqlite),
    statements: "-cmd -e --execute",
    files: "-init",
    only_prints: "-help -version",
    options: "-cmd= -init= -lookaside== -maxsize= -mmap= -newline= -nonce= -nullvalue= \
        -pagecache== -separator= -vfs= --cmd= --init= --newline= --nullvalue= --separator= \
        --vfs= -e= --execute= -echo",
    operands: Operands::FileAndStatements,
    includes: ".read",
    shell_escapes: ".shell .system",
    command_signs: &['.'],
};
const DUCKDB: Client = Client {
    names: "duckdb",
    dialect: Some(Dialect::DuckDb),
    statements: "-cmd -c -s",
    files: "-init -f",
    options: "-cmd= -c= -s= -f= -init= -newline= -nullvalue= -separator= -storage-version= \
        --cmd= --init= -column -csv -safe -stats",
    ..SQLITE
};
const SQLCMD: Client = Client {
    names: "sqlcmd",
    dialect: Some(Dialect::SqlServer),
    statements: "-q -Q --query --initial-query",
    files: "-i --input-file",
    only_prints: "-L -?",
    options: "-a= -c= -d= -f= -h= -H= -i= -K= -l= -m= -o= -P= -q= -Q= -s= -S= -t= -U= -v= -V= \
        -w= -y= -Y= -z= -Z= -k? -L? -N? -p? -r? -X? --query= --initial-query= --input-file= \
        --server=",
    operands: Operands::Names,
    includes: ":r",
    shell_escapes: "!! :!!",
    command_signs: &[':'],
};
const CLICKHOUSE: Client = Client {
    names: "clickhouse-client clickhouse",
    dialect: Some(Dialect::ClickHouse),
    statements: "-q --query",
    files: "--queries-file",
    only_prints: "-V --version-clean",
    options: "-q= -h= -u= -d= -f= -C= --query= --queries-file= --host= --port= --user= \
        --password? --database= --format= --config-file=",
    operands: Operands::Statements,
    includes: r"\i",
    shell_escapes: "",
    command_signs: &['\\'],
};
const CQLSH: Client = Client {
    names: "cqlsh",
    dialect: Some(Dialect::Generic),
    statements: "-e --execute",
    files: "-f --file",
    only_prints: "-h",
    options: "-e= -f= -k= -u= -p= --execute= --file= --keyspace= --username= --password=",
    operands: Operands::Names,
    includes: "source",
    shell_escapes: "",
    command_signs: &[],
};
const MONGO: Client = Client {
    names: "mongosh mongo",
    dialect: None,
    statements: "--eval",
    files: "-f --file",
    only_prints: "-h --build-info",
    options: "-f= -u= -p= --eval= -eval= --file= --host= --port= --username= --password= \
        --authenticationDatabase= --apiVersion=",
    operands: Operands::Scripts,
    includes: "",
    shell_escapes: "",
    command_signs: &[],
};
static CLIENTS: [Client; 8] = [PSQL, MYSQL, SQLITE, DUCKDB, SQLCMD, CLICKHOUSE, CQLSH, MONGO];

/// The client that a program is, if it is one.
pub fn client_named(name: &str) -> Option<&'static Client> {
    CLIENTS.iter().find(|client| listed(client.names, name))
}

/// Whether a program is a database client.
pub fn is_client(name: &str) -> bool {
    client_named(name).is_some()
}
