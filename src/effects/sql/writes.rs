//! Whether a statement changes anything. One that is not known to only read does.

use crate::base::text::listed;

/// What a statement that may only read begins with.
const READING_VERBS: &str = "SELECT WITH TABLE VALUES FROM ( EXPLAIN SET RESET USE BEGIN START \
    COMMIT ROLLBACK END ABORT SAVEPOINT RELEASE DECLARE FETCH MOVE CLOSE PREPARE DEALLOCATE \
    LISTEN PRINT PRAGMA CHECK CHECKSUM EXISTS";
/// Statements that only describe, whatever words follow.
const DESCRIBING_VERBS: &str = "SHOW DESCRIBE DESC HELP SUMMARIZE EXIT QUIT STATUS";
/// Reserved words that write wherever they stand, as in a `WITH`.
const WRITING_VERBS: &str = "INSERT UPDATE DELETE MERGE CREATE ALTER DROP GRANT REVOKE";
/// Further verbs by which a finding may name a statement. Any other word may be someone's data.
const OTHER_VERBS: &str = "REPLACE UPSERT COPY LOAD CALL DO EXEC EXECUTE VACUUM ANALYZE REINDEX \
    REFRESH RENAME COMMENT LOCK KILL OPTIMIZE TRUNCATE";
/// Functions that write, although a `SELECT` calls them.
const WRITING_FUNCTIONS: &str = "SETVAL NEXTVAL PG_TERMINATE_BACKEND PG_CANCEL_BACKEND LO_UNLINK \
    PG_DROP_REPLICATION_SLOT PG_PROMOTE DBLINK_EXEC DROP_CHUNKS";

/// The name of the write in the words of one statement, if there is any.
pub fn write_in(words: &[&str]) -> Option<&'static str> {
    let first = *words.first()?;
    if listed(DESCRIBING_VERBS, first) {
        return None;
    }
    let may_only_read = listed(READING_VERBS, first) || (first == "COPY" && copies_out(words));
    if !may_only_read {
        return entry(WRITING_VERBS, first).or(entry(OTHER_VERBS, first)).or(Some("SQL"));
    }
    if matches!(words, ["SET", "GLOBAL" | "PERSIST" | "PASSWORD", ..]) {
        return Some("SET GLOBAL");
    }
    write_among(words)
}

/// The write inside a statement that begins like a read.
fn write_among(words: &[&str]) -> Option<&'static str> {
    for window in words.windows(3) {
        let [previous, word, next] = [window[0], window[1], window[2]];
        let found = match next {
            "(" => entry(WRITING_FUNCTIONS, word),
            // `FOR UPDATE` only locks.
            _ if listed("FOR KEY", previous) => None,
            _ if word == "INTO" && !next.starts_with('@') => Some("SELECT INTO"),
            _ => entry(WRITING_VERBS, word),
        };
        if found.is_some() {
            return found;
        }
    }
    None
}

/// Whether a `COPY` is of a query, or says `TO` before any `FROM`.
fn copies_out(words: &[&str]) -> bool {
    words.get(1) == Some(&"(") || words.iter().find(|word| listed("TO FROM", word)) == Some(&"TO")
}

fn entry(list: &'static str, word: &str) -> Option<&'static str> {
    list.split_ascii_whitespace().find(|entry| *entry == word)
}
