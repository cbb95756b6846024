-- Whatever is never searched by is kept as JSON, so that it can gain keys with no migration.

CREATE TABLE settings (
	only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
	details  TEXT NOT NULL
) STRICT;

CREATE TABLE cameras (
	position INTEGER PRIMARY KEY,
	id       TEXT NOT NULL UNIQUE,
	details  TEXT NOT NULL
) STRICT;

CREATE TABLE shapes (
	position INTEGER PRIMARY KEY,
	id       TEXT NOT NULL UNIQUE,
	camera   TEXT NOT NULL,
	details  TEXT NOT NULL
) STRICT;

-- Each combination that events can be filtered by has a row here. There are few, so one index serves every filter:
-- a search picks the kinds that fit, and takes the newest events of each.
CREATE TABLE event_kinds (
	id     INTEGER PRIMARY KEY,
	camera TEXT NOT NULL,
	type   TEXT NOT NULL,
	label  TEXT NOT NULL,
	shape  TEXT NOT NULL,
	UNIQUE (camera, type, label, shape)
) STRICT;

CREATE TABLE events (
	number  INTEGER PRIMARY KEY,
	id      TEXT NOT NULL UNIQUE,
	kind    INTEGER NOT NULL,
	time    INTEGER NOT NULL, -- in nanoseconds since 1970
	details TEXT NOT NULL
) STRICT;

CREATE INDEX events_by_kind ON events (kind, time);

-- In both tables below, the label '' has all labels together. One more has the time that was watched: see counts.go.

CREATE TABLE counts (
	shape    TEXT NOT NULL,
	label    TEXT NOT NULL,
	day      INTEGER NOT NULL, -- since 1970, in UTC
	quarters BLOB NOT NULL,    -- a tally for each quarter of an hour; tally.go has the format
	PRIMARY KEY (shape, label, day)
) STRICT, WITHOUT ROWID;

-- The crossings of all time. A zone has none, but it has a row for each label that it has counted.
CREATE TABLE totals (
	shape    TEXT NOT NULL,
	label    TEXT NOT NULL,
	to_left  INTEGER NOT NULL,
	to_right INTEGER NOT NULL,
	PRIMARY KEY (shape, label)
) STRICT, WITHOUT ROWID;
