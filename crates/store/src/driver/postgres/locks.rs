//! Begins transactions with the advisory locks that keep a write apart from a change of its settings.
//!
//! Every writer takes the *database's lock*. It is shared, except for [`Access::WriteAlone`]. Where
//! the database has one organisation, a change of its settings also takes it exclusively.
//!
//! Where it has several, the change takes its *organisation's lock* instead. Other writers learn
//! their organisation only after they have begun, and then share its lock through
//! [`hold_settings`](crate::office::organisations::hold_settings).

use dueline_domain::Id;

use crate::Access;

/// The number of the database's lock, which spells "dueline" in ASCII.
const OF_DATABASE: i64 = 0x64_75_65_6c_69_6e_65;

/// Returns the number of an organisation's lock.
pub(crate) fn of_organisation(org: Id) -> i64 {
    OF_DATABASE + org.0
}

/// Returns the statements that begin a transaction.
pub(super) fn begin_sql(access: Access) -> String {
    let share_database = format!("SELECT pg_advisory_xact_lock_shared({OF_DATABASE})");
    let take_database = format!("SELECT pg_advisory_xact_lock({OF_DATABASE})");

    match access {
        Access::Read | Access::LongRead => {
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".to_owned()
        }
        Access::Write => begin_writing("6s", &share_database),
        Access::WriteAlone => begin_writing("20s", &take_database),
        Access::WriteAloneIn(org) => {
            // Organisations are never removed, and either way is safe if one is added meanwhile.
            let locks = format!(
                "{take_database} WHERE (SELECT count(*) FROM organisations) = 1;
                 {share_database};
                 SELECT pg_advisory_xact_lock({})",
                of_organisation(org)
            );
            begin_writing("20s", &locks)
        }
    }
}

/// A writer must see what was committed while it waited for a lock, so it asks for `READ COMMITTED`
/// and never relies on the server's default. The idle timeout makes a stalled node lose its locks
/// before the others take its work over.
fn begin_writing(idle_timeout: &str, locks: &str) -> String {
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL idle_in_transaction_session_timeout = '{idle_timeout}';
         {locks}"
    )
}
