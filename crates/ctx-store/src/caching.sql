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

ALTER TABLE usage ADD COLUMN short_reads INTEGER NOT NULL DEFAULT 0;
