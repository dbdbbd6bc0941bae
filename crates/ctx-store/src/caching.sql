-- The latest pauses in any conversation, and whether an hour in the cache would have paid for each.
CREATE TABLE pauses (at INTEGER PRIMARY KEY, rewards_an_hour INTEGER NOT NULL) STRICT;

-- The routes on which cache marks were refused, or did not hit.
CREATE TABLE unmarked_routes (
  host TEXT NOT NULL,
  route TEXT NOT NULL,
  was_refused INTEGER NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (host, route)
) STRICT;

-- The figures of each signed request log, and how many of its bytes they come from.
DROP TABLE usage;
DROP TABLE usage_logs;
CREATE TABLE log_summaries (
  log TEXT PRIMARY KEY,
  start BLOB NOT NULL,
  bytes INTEGER NOT NULL,
  summary TEXT NOT NULL
) STRICT;

-- The latest figures of each conversation, in any host. They are there to be read at once.
CREATE TABLE figures (
  name TEXT PRIMARY KEY,
  folder TEXT NOT NULL,
  parent TEXT,
  log TEXT,
  process INTEGER,
  at INTEGER NOT NULL,
  json TEXT NOT NULL
) STRICT;
CREATE INDEX places ON figures (at, name, folder, parent, log, process);

-- What each host's provider last said of the limits of the user's plan.
CREATE TABLE plans (host TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;

-- What the user has switched off for a conversation that is not in the store, until its next request.
CREATE TABLE early_switches (name TEXT PRIMARY KEY, cuts_off INTEGER NOT NULL, masking_off INTEGER NOT NULL) STRICT;
