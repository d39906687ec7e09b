-- The tables at schema 0001. A blank line follows each statement.

CREATE TABLE carm_stored_names (
    name TEXT NOT NULL,
    last_version INTEGER NOT NULL,
    last_rule_id INTEGER NOT NULL,
    PRIMARY KEY (name)
);

CREATE TABLE carm_stored_models (
    model_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    algorithm TEXT NOT NULL,
    target TEXT NOT NULL,
    created_at TEXT NOT NULL,
    is_current BOOLEAN NOT NULL,
    complete BOOLEAN NOT NULL,
    version INTEGER NOT NULL,
    first_rule_id INTEGER NOT NULL,
    last_rule_id INTEGER NOT NULL,
    longest INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    rules INTEGER,
    training_errors INTEGER,
    scale REAL,
    has_points BOOLEAN,
    source_table TEXT,
    source_query TEXT,
    source_key JSON NOT NULL,
    settings JSON NOT NULL,
    complete_to JSON NOT NULL,
    warnings JSON NOT NULL,
    passes JSON NOT NULL,
    seconds JSON NOT NULL,
    PRIMARY KEY (model_id),
    UNIQUE (name, version)
);

CREATE TABLE carm_stored_classes (
    model_id INTEGER NOT NULL,
    class_index INTEGER NOT NULL,
    label NOT NULL,
    cases INTEGER NOT NULL,
    weight REAL,
    PRIMARY KEY (model_id, class_index)
) WITHOUT ROWID;

CREATE TABLE carm_stored_columns (
    model_id INTEGER NOT NULL,
    column_index INTEGER NOT NULL,
    name TEXT NOT NULL,
    kind TEXT,
    left_out TEXT,
    categorical BOOLEAN NOT NULL,
    bins JSON NOT NULL,
    PRIMARY KEY (model_id, column_index)
) WITHOUT ROWID;

CREATE TABLE carm_stored_cuts (
    model_id INTEGER NOT NULL,
    column_index INTEGER NOT NULL,
    cut_index INTEGER NOT NULL,
    cut NOT NULL,
    PRIMARY KEY (model_id, column_index, cut_index)
) WITHOUT ROWID;

CREATE TABLE carm_stored_conditions (
    model_id INTEGER NOT NULL,
    item INTEGER NOT NULL,
    column_name TEXT NOT NULL,
    kind TEXT NOT NULL,
    operator TEXT NOT NULL,
    operands TEXT NOT NULL,
    text TEXT NOT NULL,
    where_sql TEXT NOT NULL,
    value,
    low,
    high,
    PRIMARY KEY (model_id, item)
) WITHOUT ROWID;

CREATE TABLE carm_stored_rules (
    rule_id INTEGER NOT NULL,
    items TEXT NOT NULL,
    length INTEGER NOT NULL,
    class_index INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    correct INTEGER NOT NULL,
    PRIMARY KEY (rule_id)
);

CREATE TABLE carm_stored_positions (
    rule_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (rule_id)
);

CREATE TABLE carm_stored_figures (
    rule_id INTEGER NOT NULL,
    class_index INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    decided INTEGER NOT NULL,
    points NOT NULL,
    PRIMARY KEY (rule_id, class_index)
) WITHOUT ROWID;

CREATE TABLE carm_stored_evaluations (
    evaluation_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    method TEXT NOT NULL,
    created_at TEXT NOT NULL,
    version INTEGER,
    seed INTEGER,
    source TEXT,
    cases INTEGER NOT NULL,
    accuracy REAL NOT NULL,
    baseline REAL NOT NULL,
    balanced_accuracy REAL NOT NULL,
    rules REAL NOT NULL,
    accuracy_sd REAL,
    auc REAL,
    settings JSON NOT NULL,
    PRIMARY KEY (evaluation_id)
);

CREATE TABLE carm_stored_class_results (
    evaluation_id INTEGER NOT NULL,
    class_index INTEGER NOT NULL,
    label NOT NULL,
    cases INTEGER NOT NULL,
    predicted INTEGER NOT NULL,
    precision REAL,
    recall REAL,
    auc REAL,
    PRIMARY KEY (evaluation_id, class_index)
) WITHOUT ROWID;

CREATE TABLE carm_stored_folds (
    evaluation_id INTEGER NOT NULL,
    fold INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    correct INTEGER NOT NULL,
    baseline_correct INTEGER NOT NULL,
    rules INTEGER NOT NULL,
    auc REAL,
    PRIMARY KEY (evaluation_id, fold)
) WITHOUT ROWID;

CREATE TABLE carm_stored_confusion (
    evaluation_id INTEGER NOT NULL,
    actual INTEGER NOT NULL,
    predicted INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    PRIMARY KEY (evaluation_id, actual, predicted)
) WITHOUT ROWID;

CREATE TABLE carm_stored_rule_checks (
    evaluation_id INTEGER NOT NULL,
    check_index INTEGER NOT NULL,
    rule_id INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    correct INTEGER NOT NULL,
    trained_confidence REAL NOT NULL,
    decayed BOOLEAN NOT NULL,
    PRIMARY KEY (evaluation_id, check_index)
) WITHOUT ROWID;

CREATE TABLE carm_stored_runs (
    run_id INTEGER NOT NULL,
    command TEXT NOT NULL,
    started_at TEXT NOT NULL,
    outcome TEXT NOT NULL,
    host TEXT NOT NULL,
    model TEXT,
    ended_at TEXT,
    error TEXT,
    pid INTEGER NOT NULL,
    version INTEGER,
    rows INTEGER,
    peak_memory INTEGER,
    process_start INTEGER,
    passes JSON NOT NULL,
    seconds JSON NOT NULL,
    PRIMARY KEY (run_id)
);
