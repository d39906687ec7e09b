-- What schema 0002 adds. A blank line follows each statement.

CREATE TABLE carm_stored_formats (
    model_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    format TEXT NOT NULL,
    kind TEXT,
    profile TEXT,
    PRIMARY KEY (model_id, name)
) WITHOUT ROWID;

CREATE TABLE carm_stored_scores (
    model_id INTEGER NOT NULL,
    cases JSON NOT NULL,
    PRIMARY KEY (model_id)
);

CREATE TABLE carm_stored_checks (
    check_id INTEGER NOT NULL,
    model_id INTEGER NOT NULL,
    rows INTEGER NOT NULL,
    source TEXT NOT NULL,
    created_at TEXT NOT NULL,
    score_psi REAL NOT NULL,
    score_moved BOOLEAN NOT NULL,
    PRIMARY KEY (check_id)
);

CREATE TABLE carm_stored_check_columns (
    check_id INTEGER NOT NULL,
    place INTEGER NOT NULL,
    name TEXT NOT NULL,
    psi REAL NOT NULL,
    moved BOOLEAN NOT NULL,
    missing REAL NOT NULL,
    trained_missing REAL NOT NULL,
    unreadable REAL NOT NULL,
    unseen REAL,
    broken BOOLEAN NOT NULL,
    fault TEXT,
    PRIMARY KEY (check_id, place)
) WITHOUT ROWID;

CREATE TABLE carm_stored_moved_rules (
    check_id INTEGER NOT NULL,
    rule_id INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    PRIMARY KEY (check_id, rule_id)
) WITHOUT ROWID;

DROP VIEW carm_columns;

CREATE VIEW carm_columns AS
SELECT m.name AS model, m.version, c.name AS column_name, c.kind, c.categorical, c.left_out,
    (SELECT count(*) FROM carm_stored_cuts k
        WHERE k.model_id = c.model_id AND k.column_index = c.column_index) AS cuts,
    CASE WHEN c.kind IS NOT NULL THEN f.format END AS format, f.profile
FROM carm_stored_models m
CROSS JOIN carm_stored_columns c ON c.model_id = m.model_id
LEFT JOIN carm_stored_formats f ON f.model_id = m.model_id AND f.name = c.name
WHERE m.is_current;

DROP VIEW carm_rule_checks;

CREATE VIEW carm_rule_checks AS
SELECT e.evaluation_id, e.name AS model, e.version, k.rule_id, r.position, r.conditions, r.class,
    k.cases, k.correct, 1.0 * k.correct / k.cases AS confidence, k.trained_confidence, k.decayed,
    1.0 * r.cases * e.cases / m.cases AS expected_cases
FROM carm_stored_evaluations e
CROSS JOIN carm_stored_rule_checks k ON k.evaluation_id = e.evaluation_id
CROSS JOIN carm_stored_models m ON m.name = e.name AND m.version = e.version
CROSS JOIN carm_rule_history r ON r.model = e.name AND r.version = e.version AND r.rule_id = k.rule_id;

CREATE VIEW carm_checks AS
SELECT k.check_id, m.name AS model, m.version, k.created_at, k.source, k."rows",
    EXISTS (SELECT 1 FROM carm_stored_check_columns c
        WHERE c.check_id = k.check_id AND c.broken) AS broken,
    k.score_psi, k.score_moved,
    (SELECT count(*) FROM carm_stored_check_columns c
        WHERE c.check_id = k.check_id AND c.moved) AS columns_moved,
    (SELECT count(*) FROM carm_stored_moved_rules r WHERE r.check_id = k.check_id) AS rules_moved
FROM carm_stored_checks k
CROSS JOIN carm_stored_models m ON m.model_id = k.model_id;

CREATE VIEW carm_check_columns AS
SELECT k.check_id, m.name AS model, m.version, k.created_at, c.name AS column_name, c.psi, c.moved,
    c.missing, c.trained_missing, c.unreadable, c.unseen, c.broken, c.fault
FROM carm_stored_checks k
CROSS JOIN carm_stored_models m ON m.model_id = k.model_id
CROSS JOIN carm_stored_check_columns c ON c.check_id = k.check_id;

CREATE VIEW carm_check_rules AS
SELECT k.check_id, m.name AS model, m.version, k.created_at, n.rule_id, r.position, r.conditions,
    r.class, n.cases, 1.0 * n.cases / k."rows" AS rate, 1.0 * r.cases / m.cases AS trained_rate
FROM carm_stored_checks k
CROSS JOIN carm_stored_models m ON m.model_id = k.model_id
CROSS JOIN carm_stored_moved_rules n ON n.check_id = k.check_id
CROSS JOIN carm_rule_history r ON r.model = m.name AND r.version = m.version AND r.rule_id = n.rule_id;
