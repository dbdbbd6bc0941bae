-- A message's pieces, one line of JSON for each, by the digest of that text.
CREATE TABLE messages (digest BLOB PRIMARY KEY, pieces TEXT NOT NULL) STRICT;

-- An entry's id is the digest of its parent's id and its JSON. `message` repeats what that names.
CREATE TABLE entries (id BLOB PRIMARY KEY, parent BLOB, message BLOB, json TEXT NOT NULL) STRICT;
CREATE INDEX entries_by_parent ON entries (parent);
CREATE INDEX entries_by_message ON entries (message) WHERE message IS NOT NULL;

-- `rank` orders the branches of one conversation by their last use, whatever the clock says.
CREATE TABLE branches (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation TEXT NOT NULL,
  header TEXT NOT NULL,
  tip BLOB,
  rank INTEGER NOT NULL,
  used_at INTEGER NOT NULL
) STRICT;
CREATE INDEX branches_by_conversation ON branches (conversation, rank);
CREATE INDEX branches_by_tip ON branches (tip);

-- Which conversations have had a history with this sign. A fork finds its parent by it.
CREATE TABLE histories (sign TEXT NOT NULL, conversation TEXT NOT NULL, UNIQUE (sign, conversation)) STRICT;

CREATE TABLE notices (host TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (host, text)) STRICT;

-- The figures of the signed request logs, and how many bytes of each log they come from.
CREATE TABLE usage (
  log TEXT NOT NULL,
  number INTEGER NOT NULL,
  at INTEGER NOT NULL,
  host TEXT NOT NULL,
  session TEXT NOT NULL,
  bill INTEGER NOT NULL,
  unpruned_bill INTEGER NOT NULL,
  cuts INTEGER NOT NULL,
  recalls INTEGER NOT NULL,
  masked INTEGER NOT NULL,
  prompt INTEGER NOT NULL DEFAULT 0,
  cached INTEGER NOT NULL DEFAULT 0,
  output INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (log, number)
) STRICT, WITHOUT ROWID;
CREATE TABLE usage_logs (log TEXT PRIMARY KEY, start BLOB NOT NULL, bytes INTEGER NOT NULL) STRICT;

-- When the last sweep ran, and how many sweeps in a row have found each thing expired.
CREATE TABLE last_sweep (at INTEGER NOT NULL) STRICT;
CREATE TABLE expired (name TEXT PRIMARY KEY, sweeps INTEGER NOT NULL) STRICT;
