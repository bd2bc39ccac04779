CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    started TEXT NOT NULL,
    status TEXT NOT NULL,           -- running, done, failed, interrupted
    seconds REAL NOT NULL DEFAULT 0,
    settings TEXT NOT NULL,
    options TEXT NOT NULL,
    fingerprints TEXT NOT NULL,
    result TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE IF NOT EXISTS candidates (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    id TEXT NOT NULL,
    parents TEXT NOT NULL,
    origin TEXT NOT NULL,
    content TEXT NOT NULL,          -- editable texts and demos
    prompts TEXT NOT NULL,          -- whole texts, locked sections included
    PRIMARY KEY (run, id)
);

CREATE TABLE IF NOT EXISTS proposals (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    step INTEGER NOT NULL,
    parent TEXT NOT NULL,
    part TEXT NOT NULL,
    text TEXT,                      -- null if the proposer gave none
    rejection TEXT,
    PRIMARY KEY (run, step, parent, part)
);

CREATE TABLE IF NOT EXISTS cases (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    split TEXT NOT NULL,
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    source TEXT NOT NULL,
    fields TEXT NOT NULL,
    PRIMARY KEY (run, split, id)
);

CREATE TABLE IF NOT EXISTS answers (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    candidate TEXT NOT NULL,
    split TEXT NOT NULL,
    case_id TEXT NOT NULL,
    repeat INTEGER NOT NULL,
    answer TEXT NOT NULL,
    marks TEXT NOT NULL,
    score REAL,                     -- null if unscored
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost REAL NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (run, candidate, split, case_id, repeat)
);

-- The meter and the cache. Deleting a run deletes its cached replies too.
CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    role TEXT NOT NULL,
    model TEXT NOT NULL,
    key TEXT NOT NULL,
    -- paid; cached (an earlier run paid); unmetered (no usage was reported) and lost (no reply came),
    -- both at their worst case
    status TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost REAL NOT NULL,
    seconds REAL NOT NULL DEFAULT 0,
    cached_tokens INTEGER NOT NULL DEFAULT 0,
    reasoning_tokens INTEGER NOT NULL DEFAULT 0,
    finish TEXT,
    text TEXT
);
CREATE INDEX IF NOT EXISTS calls_by_key ON calls (key);
CREATE INDEX IF NOT EXISTS calls_by_run ON calls (run);
