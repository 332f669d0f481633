BEGIN;
-- Two first users must not both create them.
SELECT pg_advisory_xact_lock(-6382435);
CREATE TABLE IF NOT EXISTS acc_format (version integer NOT NULL);
INSERT INTO acc_format SELECT FORMAT WHERE NOT EXISTS (SELECT FROM acc_format);
CREATE TABLE IF NOT EXISTS acc_commits (
    project text NOT NULL,
    version bigint NOT NULL,
    deleted json,
    PRIMARY KEY (project, version)
);
CREATE TABLE IF NOT EXISTS acc_records (
    project text NOT NULL,
    -- A hash of kind and id, since an id can be longer than an index entry.
    key bytea NOT NULL,
    version bigint NOT NULL,
    kind text NOT NULL,
    id text NOT NULL,
    place text,
    owner text,
    body text NOT NULL,
    PRIMARY KEY (key, project),
    -- An index by version. As a constraint it needs no owner's rights when the table is there.
    UNIQUE (project, version, key)
);
CREATE TABLE IF NOT EXISTS acc_events (
    project text NOT NULL,
    seq bigint NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (project, seq)
);
COMMIT;
