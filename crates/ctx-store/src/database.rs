//! The SQLite file, and a connection to it that is made when it is first needed.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ctx_home::{FileError, Home};
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use crate::error::StoreError;
use crate::legacy;

/// The folder that the store is in, within the user's data folder.
pub const FOLDER: &str = "conversations";
const FILE_NAME: &str = "store.sqlite";
/// The SQL that makes each version of the tables from the version before. Each new version of the
/// ledger also needs a new version here, since entries hold the ledger's events.
const MIGRATIONS: [&str; 2] = [include_str!("schema.sql"), include_str!("caching.sql")];
/// A writer that has been stopped while it holds the lock must not hold up a request for long.
const LOCK_WAIT: Duration = Duration::from_millis(500);

/// One user's store. Its clones share a connection.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    home: Home,
    path: PathBuf,
    /// The store has no file, and ends with its last clone.
    is_temporary: bool,
    open: Mutex<Option<Open>>,
}

struct Open {
    connection: Connection,
    /// The file that `connection` has open. The user can delete or replace the file at any time.
    file: Option<FileId>,
}

type FileId = (u64, u64);

impl Store {
    /// The store in `home`. Its file is made when something is first written.
    pub fn at(home: &Home) -> Self {
        Self::new(home, false)
    }

    /// An empty store in memory, for work that must go on when the one in `home` cannot be used.
    pub fn temporary(home: &Home) -> Self {
        Self::new(home, true)
    }

    fn new(home: &Home, is_temporary: bool) -> Self {
        let path = home.data_path(FOLDER).join(FILE_NAME);
        Self(Arc::new(Shared { home: home.clone(), path, is_temporary, open: Mutex::default() }))
    }

    /// The path of the store's file, which need not exist.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub(crate) fn home(&self) -> &Home {
        &self.0.home
    }

    /// Reads one consistent state. A store that has no file yet gives the default.
    pub(crate) fn read<T: Default>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        if !self.exists()? {
            return Ok(T::default());
        }
        self.connected(|connection| work(&*connection.transaction()?))
    }

    /// Makes all of a change, or none of it.
    pub(crate) fn write<T>(
        &self,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.connected(|connection| in_transaction(connection, work))
    }

    /// Waits until what has been written is on the disk, unless a reader is in the way.
    pub(crate) fn flush(&self) -> Result<(), StoreError> {
        self.connected(|connection| connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)"))
    }

    /// Whether there is anything to read.
    pub(crate) fn exists(&self) -> Result<bool, StoreError> {
        Ok(self.0.is_temporary || self.file_id()?.is_some() || legacy::has_small_files(self.home()))
    }

    pub(crate) fn connected<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let mut held = self.0.open.lock().unwrap_or_else(PoisonError::into_inner);
        let file = self.file_id()?;
        let mut open = match held.take().filter(|open| open.file == file) {
            Some(open) => open,
            None => Open { connection: self.connect_or_start_again()?, file: self.file_id()? },
        };
        let done = work(&mut open.connection).map_err(|error| StoreError::of(self.path(), &error));
        // The user may mend a corrupt file in place, and a connection would keep its old pages.
        if !matches!(done, Err(StoreError::Corrupt { .. })) {
            *held = Some(open);
        }
        done
    }

    /// The identity of the store's file, if it exists. This must not open the file, since closing
    /// it would release SQLite's locks.
    fn file_id(&self) -> Result<Option<FileId>, StoreError> {
        match fs::metadata(self.path()) {
            _ if self.0.is_temporary => Ok(None),
            Ok(metadata) => Ok(Some(id_of(&metadata))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(FileError::to("read", self.path())(error).into()),
        }
    }

    /// Connects, and replaces the file if it has been emptied. Connections to an emptied file keep
    /// their locks, so nobody can set it up again. Once it is deleted, they all move to a new file.
    fn connect_or_start_again(&self) -> Result<Connection, StoreError> {
        let connected = self.connect();
        let is_empty = || fs::metadata(self.path()).is_ok_and(|file| file.len() == 0);
        if !(matches!(connected, Err(StoreError::Unavailable { .. })) && is_empty()) {
            return connected;
        }
        for ending in ["sqlite-wal", "sqlite-shm", "sqlite"] {
            // What cannot be deleted shows in the error of the next try.
            let _ = fs::remove_file(self.path().with_extension(ending));
        }
        self.connect()
    }

    fn connect(&self) -> Result<Connection, StoreError> {
        let failed = |error| StoreError::of(self.path(), &error);
        if self.0.is_temporary {
            let mut connection = Connection::open_in_memory().map_err(failed)?;
            return set_up(&mut connection).map(|_| connection).map_err(failed);
        }
        self.home().data_folder(FOLDER)?;
        let mut connection = Connection::open(self.path()).map_err(failed)?;
        // SQLite gives its other files the permissions of the main file, which is still empty if it
        // is new.
        #[cfg(unix)]
        fs::set_permissions(self.path(), std::os::unix::fs::PermissionsExt::from_mode(0o600))
            .map_err(FileError::to("write to", self.path()))?;
        if set_up_when_free(&mut connection).map_err(failed)? > MIGRATIONS.len() {
            return Err(StoreError::Newer { path: self.path().into() });
        }
        if legacy::has_small_files(self.home()) {
            let import = |tables: &Transaction| legacy::import_small_files(self.home(), tables);
            in_transaction(&mut connection, import).map_err(failed)?;
            legacy::remove_small_files(self.home());
        }
        Ok(connection)
    }
}

#[cfg(unix)]
fn id_of(metadata: &fs::Metadata) -> FileId {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

/// Elsewhere a file cannot be replaced while it is open.
#[cfg(not(unix))]
fn id_of(_: &fs::Metadata) -> FileId {
    (0, 0)
}

fn in_transaction<T>(
    connection: &mut Connection,
    work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let done = work(&transaction)?;
    transaction.commit().map(|()| done)
}

/// Retries [`set_up`] while the file is busy. When two processes create the file at once, SQLite
/// fails one of them without waiting.
fn set_up_when_free(connection: &mut Connection) -> rusqlite::Result<usize> {
    let start = Instant::now();
    loop {
        let version = set_up(connection);
        let code = version.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if code != Some(ErrorCode::DatabaseBusy) || start.elapsed() > LOCK_WAIT {
            return version;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Makes the tables or brings them up to date, and gives their version.
fn set_up(connection: &mut Connection) -> rusqlite::Result<usize> {
    let version = |connection: &Connection| {
        connection
            .pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))
            .map(|version| version as usize)
    };
    connection.busy_timeout(LOCK_WAIT)?;
    // A commit outlasts its process without waiting for the disk. What is deleted is overwritten,
    // and nothing goes to a temporary file, since messages hold secrets.
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
         PRAGMA cache_size = -512; PRAGMA journal_size_limit = 8388608;",
    )?;
    if version(connection)? == 0 {
        connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")?;
    }
    if version(connection)? < MIGRATIONS.len() {
        in_transaction(connection, |tables| {
            for (number, migration) in (1..).zip(MIGRATIONS).skip(version(tables)?) {
                tables.execute_batch(migration)?;
                tables.pragma_update(None, "user_version", number)?;
            }
            Ok(())
        })?;
    }
    version(connection)
}
