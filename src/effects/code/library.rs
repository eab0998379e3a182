//! The library functions that matter to the guard, in all four languages.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::Access;

/// An operation is what a library function does.
#[derive(Clone, Copy)]
pub enum Operation {
    /// Accesses the file that its first argument names.
    File(Access),
    /// Writes its second argument to the file that its first names.
    Write,
    /// Copies its first argument onto its second.
    Copy,
    /// Moves its first argument onto its second.
    Move,
    /// Opens a file in the mode that an argument gives.
    Open,
    Path(PathOperation),
    /// Sends an HTTP request.
    Fetch,
    /// Opens a connection over which anything may be sent.
    Connect,
    /// Makes an object whose methods send HTTP requests.
    Client,
    /// Makes the client of a metered service, which is on this server unless it is told another.
    Service(&'static str),
    /// Rents a machine.
    Rent,
    /// Describes an HTTP request that is sent later.
    Request,
    /// Resolves an address against a base.
    Url,
    /// Runs a command whose output is the program's own.
    Spawn,
    /// As `Spawn`, with the program's name once more before its arguments.
    Execute,
    /// Runs a command and returns its output.
    Capture,
    /// Connects to a database server.
    Server,
    /// Opens a database that is one file.
    DatabaseFile,
    /// May be given SQL to run.
    Statements,
    /// Does what this SQL does.
    LikeSql(&'static str),
    /// Deletes the rows that a filter selects.
    DeleteRows,
    Print,
    /// Runs text as code, or in Perl and Ruby, as a command.
    Evaluate,
    ChangeFolder,
    Exit,
    /// Loads a file such as `.env` into the environment.
    LoadVariables,
    /// Gives its first argument back, as far as the guard cares.
    Identity,
    /// Gives another form of its arguments, which is a secret if they hold one.
    Derive,
    /// Gives away nothing of its arguments, or of the value whose method it is.
    Summary,
    /// Quotes a word for the shell.
    Quote,
    /// Splits a command line into words.
    SplitWords,
    /// Makes a command line of words.
    JoinWords,
    /// Gives the member of its first argument that its second names.
    Member,
    /// Copies the fields of its other arguments into its first.
    Merge,
    /// Gives the pairs of a dictionary.
    Entries,
    /// Gives the values of a dictionary.
    Values,
    /// Gives the items of a list, each after its number.
    Enumerate,
    /// Calls its first argument with each item of its second.
    Map,
    /// Reads an environment variable.
    Variable,
    /// Imports a module.
    Require,
    /// Gives a function that imports modules.
    MakeRequire,
    /// Makes a parser of the program's arguments.
    Parser,
    /// Makes the decorator of a session of nox.
    Session,
    /// Gives a session of nox its variants, with their names and tags.
    Variants,
    /// Has nox run another session later.
    Notify,
}

/// A path operation is a function that makes a path, or a list of them.
#[derive(Clone, Copy)]
pub enum PathOperation {
    /// Joins parts, of which an absolute one starts afresh.
    Join,
    /// Joins parts as they are.
    Append,
    /// Spells out the home folder.
    Expand,
    /// Fills in environment variables.
    Variables,
    FromUrl,
    Folder,
    FileName,
    Home,
    Current,
    Temporary,
    Glob,
    /// The names in a folder.
    List,
    /// The paths in a folder.
    Entries,
    /// Each folder of a tree, with the names in it.
    Walk,
}

impl Operation {
    /// The operation of the function `name` that belongs to `owner`, which is empty for none.
    pub fn of(owner: &str, name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, Vec<&Row>>> = LazyLock::new(|| {
            let mut by_name: HashMap<&str, Vec<&Row>> = HashMap::new();
            for row in ROWS {
                for name in row.names.split_ascii_whitespace() {
                    by_name.entry(name).or_default().push(row);
                }
            }
            by_name
        });
        let owner = if owner.is_empty() { "-" } else { owner };
        let row = BY_NAME.get(name)?.iter().find(|row| any_wildcard(row.owners, owner))?;
        Some(row.operation)
    }

    /// The known functions of a library module.
    pub fn names_in(module: &str) -> impl Iterator<Item = &'static str> {
        let rows = ROWS.iter().filter(move |row| listed(row.owners, module));
        rows.flat_map(|row| row.names.split_ascii_whitespace())
    }

    /// Whether it changes files or starts a command. Then it counts even if only passed on.
    pub fn is_action(self) -> bool {
        match self {
            Self::File(access) => access != Access::Read,
            Self::Write | Self::Copy | Self::Move | Self::Spawn | Self::Capture => true,
            _ => false,
        }
    }
}

/// A row says what some functions do. The first row that fits decides.
struct Row {
    /// Wildcards for the dotted name of the module or object. `-` stands for none.
    owners: &'static str,
    names: &'static str,
    operation: Operation,
}

const fn row(owners: &'static str, names: &'static str, operation: Operation) -> Row {
    Row { owners, names, operation }
}

const DELETE_TREE: Operation = Operation::File(Access::DeleteTree);
const DELETE: Operation = Operation::File(Access::Delete);
const OVERWRITE: Operation = Operation::File(Access::Overwrite);
const READ: Operation = Operation::File(Access::Read);
const ANTHROPIC: Operation = Operation::Service("api.anthropic.com");
const GOOGLE: Operation = Operation::Service("generativelanguage.googleapis.com");

const ROWS: &[Row] = &[
    // Files.
    row("*", "rmtree remove_tree rmSync rmdirSync rimraf rimrafSync", DELETE_TREE),
    row("fs Deno", "rm rmdir remove removeSync emptyDir emptyDirSync", DELETE_TREE),
    row("rimraf", "sync", DELETE_TREE),
    row("FileUtils", "rm_r rm_rf remove_dir remove_entry remove_entry_secure", DELETE_TREE),
    row("os", "removedirs", DELETE_TREE),
    row("os", "remove rmdir", DELETE),
    row("- os fs File", "unlink", DELETE),
    row("*", "unlinkSync", DELETE),
    row("File", "delete", DELETE),
    row("FileUtils", "rm rm_f remove", DELETE),
    row("*", "writeFileSync writeTextFile writeTextFileSync", Operation::Write),
    row("- fs Deno", "writeFile outputFile outputFileSync", Operation::Write),
    row("*", "createWriteStream", OVERWRITE),
    row("- fs Deno", "writeJson writeJsonSync", OVERWRITE),
    row("os fs", "truncate truncateSync", OVERWRITE),
    row("File IO Bun", "write binwrite", Operation::Write),
    row("*", "appendFile appendFileSync", Operation::File(Access::Append)),
    row("*", "readFile readFileSync readTextFile readTextFileSync createReadStream", READ),
    row("*", "dotenv_values", READ),
    row("File IO", "read readlines foreach binread", READ),
    row("Bun", "file", READ),
    row("os fs File", "chmod chown chmodSync chownSync", Operation::File(Access::Permissions)),
    row("shutil", "copy copy2 copyfile copytree", Operation::Copy),
    row("- fs Deno", "copyFile copyFileSync cpSync copySync", Operation::Copy),
    row("fs FileUtils", "cp cp_r copy", Operation::Copy),
    row("- os fs File Deno", "rename renames renameSync", Operation::Move),
    row("os", "replace", Operation::Move),
    row("shutil fs FileUtils", "move moveSync mv", Operation::Move),
    row("- io codecs gzip aiofiles fs File", "open openSync", Operation::Open),
    row("File", "new", Operation::Open),
    // Paths.
    row("os.path posixpath File", "join", Operation::Path(PathOperation::Join)),
    row("path", "resolve", Operation::Path(PathOperation::Join)),
    row("- pathlib", "Path PurePath PosixPath Pathname", Operation::Path(PathOperation::Join)),
    row("Pathname", "new", Operation::Path(PathOperation::Join)),
    row("path path.posix", "join", Operation::Path(PathOperation::Append)),
    row("os.path", "expanduser abspath", Operation::Path(PathOperation::Expand)),
    row("os.path", "expandvars", Operation::Path(PathOperation::Variables)),
    row("os.path path", "realpath normpath normalize", Operation::Path(PathOperation::Expand)),
    row("File", "expand_path", Operation::Path(PathOperation::Expand)),
    row("url", "fileURLToPath", Operation::Path(PathOperation::FromUrl)),
    row("os.path path File", "dirname", Operation::Path(PathOperation::Folder)),
    row("os.path path File", "basename", Operation::Path(PathOperation::FileName)),
    row("*Path os", "home homedir", Operation::Path(PathOperation::Home)),
    row("*Path os process Deno", "cwd getcwd", Operation::Path(PathOperation::Current)),
    row(
        "tempfile os fs Dir",
        "mkdtemp mkstemp mktemp gettempdir TemporaryDirectory TemporaryFile NamedTemporaryFile \
         tmpdir mkdtempSync mktmpdir",
        Operation::Path(PathOperation::Temporary),
    ),
    row("- glob fs Dir", "glob iglob globSync", Operation::Path(PathOperation::Glob)),
    row("glob", "sync", Operation::Path(PathOperation::Glob)),
    row("os fs", "listdir readdir readdirSync", Operation::Path(PathOperation::List)),
    row("os", "scandir", Operation::Path(PathOperation::Entries)),
    row("os", "walk", Operation::Path(PathOperation::Walk)),
    // The network.
    row("*", "urlopen urlretrieve", Operation::Fetch),
    row(
        "requests httpx axios got ky http https undici Net.HTTP HTTP.Tiny.* LWP.*",
        "get head options post put patch delete request stream get_response post_form start",
        Operation::Fetch,
    ),
    row("- globalThis undici", "fetch node-fetch axios got getstore getprint", Operation::Fetch),
    row("URI", "open", Operation::Fetch),
    row("requests httpx aiohttp", "Session session Client AsyncClient", Operation::Client),
    row("aiohttp urllib3", "ClientSession PoolManager", Operation::Client),
    row("axios ky", "create", Operation::Client),
    row("*", "HTTPConnection HTTPSConnection", Operation::Client),
    row("*request", "Request", Operation::Request),
    row("- url", "URL", Operation::Url),
    row("socket socket.socket net tls websockets", "connect create_connection", Operation::Connect),
    row("- ws smtplib ftplib", "WebSocket SMTP SMTP_SSL FTP FTP_TLS", Operation::Connect),
    row("paramiko.SSHClient", "connect", Operation::Connect),
    // Services that charge.
    row("- openai", "openai OpenAI AsyncOpenAI", Operation::Service("api.openai.com")),
    row("anthropic @anthropic-ai*", "sdk Anthropic AsyncAnthropic", ANTHROPIC),
    row("google.genai @google.genai", "Client GoogleGenAI", GOOGLE),
    row("huggingface_hub*", "run_job run_uv_job create_inference_endpoint", Operation::Rent),
    row("boto3*", "run_instances create_instances request_spot_instances", Operation::Rent),
    row("runpod", "create_pod", Operation::Rent),
    // Commands.
    row("- os", "system", Operation::Spawn),
    row("subprocess", "run call check_call Popen", Operation::Spawn),
    row("os", "execl execle execlp execv execve execvp execvpe", Operation::Execute),
    row("asyncio", "create_subprocess_exec create_subprocess_shell", Operation::Spawn),
    row("- pty pexpect Bun", "spawn $", Operation::Spawn),
    row("pexpect", "run", Operation::Spawn),
    row("zx bun execa", "$", Operation::Spawn),
    row("subprocess", "check_output getoutput getstatusoutput", Operation::Capture),
    row(
        "- os IO Open3",
        "popen readpipe popen2 popen3 capture2 capture2e capture3",
        Operation::Capture,
    ),
    row("child_process shelljs", "exec execFile spawn", Operation::Capture),
    row("*", "execSync execFileSync spawnSync execa execaSync execaCommand", Operation::Capture),
    // Databases.
    row(
        "psycopg* asyncpg pg8000* pymysql MySQLdb mysql* aiomysql mariadb pyodbc pymssql mssql \
         mongoose *MongoClient",
        "connect create_pool createConnection createPool ConnectionPool",
        Operation::Server,
    ),
    row("pg @neondatabase.serverless", "Client Pool neon", Operation::Server),
    row("*", "create_engine create_async_engine MongoClient AsyncIOMotorClient", Operation::Server),
    row("- sequelize knex", "postgres knex Sequelize ioredis", Operation::Server),
    row("redis*", "Redis StrictRedis from_url createClient", Operation::Server),
    row("sqlite3 aiosqlite duckdb", "connect", Operation::DatabaseFile),
    row("sqlite sqlite3* bun:sqlite duckdb", "Database DatabaseSync", Operation::DatabaseFile),
    row("-", "better-sqlite3", Operation::DatabaseFile),
    row("-", "exec eval", Operation::Evaluate),
    row(
        "*",
        "execute executemany executescript exec_driver_sql exec query run prepare raw unsafe sql \
         fetch fetchrow fetchval $executeRaw $executeRawUnsafe $queryRaw $queryRawUnsafe",
        Operation::Statements,
    ),
    row("*metadata", "drop_all", Operation::LikeSql("DROP TABLE records")),
    row(
        "*",
        "drop_collection dropTable dropTableIfExists",
        Operation::LikeSql("DROP TABLE records"),
    ),
    row("*MongoClient* mongoose.*", "drop", Operation::LikeSql("DROP TABLE records")),
    row("*", "drop_database dropDatabase", Operation::LikeSql("DROP DATABASE records")),
    row("*", "flushall flushdb flushAll flushDb", Operation::LikeSql("TRUNCATE records")),
    row("*.objects.all", "delete", Operation::LikeSql("DELETE FROM records")),
    row("*", "deleteMany delete_many", Operation::DeleteRows),
    // The program itself.
    row("- pprint rich", "print pprint puts say p", Operation::Print),
    row("console", "log info warn error debug dir table", Operation::Print),
    row("sys.stdout sys.stderr process.stdout process.stderr", "write", Operation::Print),
    row("- os process Deno Dir", "chdir", Operation::ChangeFolder),
    row("- sys os process Deno", "exit quit _exit", Operation::Exit),
    row("*", "load_dotenv loadEnvFile", Operation::LoadVariables),
    row("dotenv", "config", Operation::LoadVariables),
    row("-", "str String list tuple set Set sorted reversed dict URI", Operation::Identity),
    row("URI", "parse", Operation::Identity),
    row("sqlalchemy* sqlmodel psycopg*.sql", "text SQL", Operation::Identity),
    row("textwrap os util contextlib", "dedent fspath promisify closing", Operation::Identity),
    row("Promise Object Array Buffer", "all resolve freeze from", Operation::Identity),
    row("json JSON yaml", "dumps stringify loads load parse safe_load", Operation::Derive),
    row("- base64 urllib.parse", "repr btoa b64encode urlencode quote_plus", Operation::Derive),
    row("-", "len bool Boolean isinstance type", Operation::Summary),
    row(
        "*",
        "keys key startswith endswith startsWith endsWith includes count index indexOf isdigit",
        Operation::Summary,
    ),
    row("shlex", "quote", Operation::Quote),
    row("shlex", "split", Operation::SplitWords),
    row("shlex subprocess", "join list2cmdline", Operation::JoinWords),
    row("-", "getattr", Operation::Member),
    row("Object", "assign", Operation::Merge),
    row("Object", "entries", Operation::Entries),
    row("Object", "values", Operation::Values),
    row("-", "enumerate", Operation::Enumerate),
    row("-", "map", Operation::Map),
    row("os Deno.env", "getenv get", Operation::Variable),
    row("- importlib", "require __import__ import_module", Operation::Require),
    row("module", "createRequire", Operation::MakeRequire),
    row("argparse", "ArgumentParser", Operation::Parser),
    row("nox nox_*", "session", Operation::Session),
    row("nox", "parametrize param", Operation::Variants),
    row("nox.Session", "notify", Operation::Notify),
];
