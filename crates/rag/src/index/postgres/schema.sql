-- Version 1 of the format kelm-postgres.
CREATE SCHEMA IF NOT EXISTS {schema};

-- One row. A writer locks it, and raises `commit`.
CREATE TABLE {schema}.kelm_index (
    format text NOT NULL,
    version integer NOT NULL,
    recipe text NOT NULL,
    commit bigint NOT NULL
);

-- `key` is a hash of the id, and `record` the document with its analysis.
CREATE TABLE {schema}.documents (
    key text PRIMARY KEY,
    commit bigint NOT NULL,
    passages integer NOT NULL,
    fingerprint bytea NOT NULL,
    record bytea NOT NULL,
    id text NOT NULL,
    title text,
    metadata json NOT NULL
);
CREATE INDEX ON {schema}.documents (commit);

CREATE TABLE {schema}.passages (
    document text NOT NULL REFERENCES {schema}.documents ON DELETE CASCADE,
    number integer NOT NULL,
    key bigint NOT NULL,
    start_byte bigint NOT NULL,
    end_byte bigint NOT NULL,
    embedding vector,
    text text NOT NULL,
    PRIMARY KEY (document, number)
);

-- `asserted` is false for a fact that is negated, hedged, conditional or reported.
CREATE TABLE {schema}.facts (
    document text NOT NULL REFERENCES {schema}.documents ON DELETE CASCADE,
    number integer NOT NULL,
    subject text NOT NULL,
    relation text NOT NULL,
    object text NOT NULL,
    asserted boolean NOT NULL,
    negated boolean NOT NULL,
    confidence real NOT NULL,
    start_byte bigint NOT NULL,
    end_byte bigint NOT NULL,
    sentence text NOT NULL,
    PRIMARY KEY (document, number)
);
