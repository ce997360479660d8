-- A pairwise campaign in version 1 of the store, with model-written text. Never change it.
PRAGMA application_id = 1735355492;
PRAGMA user_version = 1;
CREATE TABLE campaign (settings TEXT NOT NULL);
CREATE TABLE items (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    reference TEXT,
    doc TEXT
);
CREATE TABLE outputs (
    id INTEGER PRIMARY KEY,
    item INTEGER NOT NULL REFERENCES items,
    text TEXT NOT NULL,
    systems TEXT NOT NULL,
    original INTEGER REFERENCES outputs
);
CREATE TABLE judges (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    token TEXT NOT NULL UNIQUE,
    form_key TEXT NOT NULL
);
CREATE TABLE screens (
    judge INTEGER NOT NULL REFERENCES judges,
    position INTEGER NOT NULL,
    criterion TEXT NOT NULL,
    first INTEGER NOT NULL REFERENCES outputs,
    second INTEGER REFERENCES outputs,
    attention TEXT CHECK (attention IN ('degraded', 'repeat')),
    PRIMARY KEY (judge, position)
) WITHOUT ROWID;
CREATE TABLE ties (
    judge INTEGER NOT NULL REFERENCES judges,
    output INTEGER NOT NULL REFERENCES outputs,
    due INTEGER NOT NULL,
    PRIMARY KEY (judge, output)
) WITHOUT ROWID;
CREATE TABLE answers (
    judge INTEGER NOT NULL,
    position INTEGER NOT NULL,
    value INTEGER NOT NULL,
    first_saved REAL NOT NULL,
    PRIMARY KEY (judge, position),
    FOREIGN KEY (judge, position) REFERENCES screens
) WITHOUT ROWID;
INSERT INTO campaign VALUES ('{"protocol": "pairwise", "systems": ["new", "old", "twin"], "seed": 0, "language": "hi", "direction": "ltr", "source_language": "en", "source_direction": "ltr"}');
INSERT INTO items VALUES (1, '1', 'The bus didn''t come.', NULL, 'd1');
INSERT INTO outputs VALUES
    (1, 1, 'बस नहीं आई।', '["new", "twin"]', NULL),
    (2, 1, 'बस नहीं आया।', '["old"]', NULL),
    (3, 1, 'बस रिमेंबाश।', '["new", "twin"]', 1);
INSERT INTO judges VALUES (1, 'judge-1', 'firsttoken', 'firstkey'), (2, 'judge-2', 'secondtoken', 'secondkey');
INSERT INTO screens VALUES
    (1, 1, 'preference', 2, 1, NULL),
    (1, 2, 'preference', 3, 1, 'degraded'),
    (1, 3, 'preference', 1, 2, 'repeat'),
    (2, 1, 'preference', 1, 2, NULL);
INSERT INTO ties VALUES (1, 1, 2), (2, 1, 1);
INSERT INTO answers VALUES (1, 1, 3, 1700000000.0), (1, 2, 3, 1700000012.5);
