//! Every bound on size, nesting, work and waiting.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// Bytes in a variable file, or in any other file that a person writes.
pub const FILE_BYTES: usize = 16 * MIB;
/// Variables in one variable file.
pub const FILE_VARIABLES: usize = 100_000;
/// Names, numbers, strings, lists and maps in one variable file. Parsing this many takes under two seconds.
pub const FILE_ELEMENTS: usize = 1_200_000;
/// Bytes in all the values that are taken from one workspace or set, as they are stored.
pub const WORKSPACE_BYTES: usize = 8 * MIB;
/// Bytes in a snapshot.
pub const SNAPSHOT_BYTES: usize = 1024 * MIB;
/// Bytes in one HCL expression.
pub const EXPRESSION_BYTES: usize = 4 * MIB;
/// Levels of lists and maps inside one value.
pub const NESTING: usize = 48;
/// Digits before or after the decimal point of a number written out in full.
pub const NUMBER_DIGITS: usize = 1000;
/// Evaluation steps that one value may take beyond what its own length accounts for.
pub const STEPS_PER_VALUE: usize = 500_000;
/// The same, for all the values of one file or workspace together.
pub const STEPS_PER_SOURCE: usize = 2_000_000;

/// Characters in a variable's key. The server's limit.
pub const KEY_CHARS: usize = 128;
/// Bytes in a stored value. The server's limit.
pub const VALUE_BYTES: usize = 256 * 1024;
/// Characters in a variable's description. The server's limit.
pub const DESCRIPTION_CHARS: usize = 512;

/// Bytes in one API response.
pub const RESPONSE_BYTES: usize = 256 * MIB;
/// Bytes in a service discovery document.
pub const DISCOVERY_BYTES: usize = MIB;
/// Bytes in one state file.
pub const STATE_BYTES: usize = 2047 * MIB;
/// Pages in one list.
pub const PAGES: u64 = 2000;
/// Requests in flight to one host.
pub const CONCURRENCY: usize = 16;
/// Attempts at a request that fails with a 5xx or a broken connection.
pub const ATTEMPTS: u32 = 4;
/// Attempts at a request that is answered with 429.
pub const THROTTLED_ATTEMPTS: u32 = 30;
/// Total wait for one request that is answered with 429.
pub const THROTTLED_WAIT: Duration = Duration::from_secs(120);
/// Silence from a server before a request is given up, unless the caller sets another.
pub const SILENCE: Duration = Duration::from_secs(30);
/// Wait for a server to acknowledge uploaded state, so that the workspace can be unlocked.
pub const UNLOCK_WAIT: Duration = Duration::from_secs(600);
/// Wait for the OS keyring.
pub const KEYRING_WAIT: Duration = Duration::from_secs(5);
/// The same at a terminal, where a person may be answering an unlock dialog.
pub const KEYRING_UNLOCK_WAIT: Duration = Duration::from_secs(120);
/// Wait for a credentials helper.
pub const HELPER_WAIT: Duration = Duration::from_secs(60);
