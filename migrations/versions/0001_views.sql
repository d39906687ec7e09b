-- The public views at schema 0001. A blank line follows each statement.
--
-- CROSS JOIN fixes the order of the loops: from the few models down to their ranges of rule ids,
-- and through a rule's items in their own order. Products start from a float, so none overflows.

CREATE VIEW carm_models AS
SELECT m.name AS model, m.version, m.is_current, m.algorithm, m.target, m.cases, m.rules,
    m.last_rule_id - m.first_rule_id + (m.rules IS NULL) AS rules_mined,
    (SELECT c.label FROM carm_stored_rules r CROSS JOIN carm_stored_classes c
        WHERE m.rules IS NOT NULL AND r.rule_id = m.last_rule_id
        AND c.model_id = m.model_id AND c.class_index = r.class_index) AS default_class,
    1.0 * (m.cases - m.training_errors) / m.cases AS training_accuracy,
    (SELECT e.accuracy FROM carm_stored_evaluations e
        WHERE e.name = m.name AND e.version = m.version
        ORDER BY e.evaluation_id DESC LIMIT 1) AS test_accuracy,
    m.created_at, m.source_table, m.source_query, m.skipped, m.training_errors, m.complete,
    CASE m.algorithm WHEN 'scorecard' THEN m.scale END AS scale,
    json_extract(m.settings, '$.min_support') AS min_support,
    json_extract(m.settings, '$.min_confidence') AS min_confidence,
    json_extract(m.settings, '$.support_of') AS support_of,
    json_extract(m.settings, '$.max_length') AS max_length,
    json_extract(m.settings, '$.max_candidates') AS max_candidates,
    json_extract(m.settings, '$.max_bins') AS max_bins,
    json_extract(m.settings, '$.max_rules') AS max_rules,
    json_extract(m.settings, '$.prune') AS prune,
    json_extract(m.settings, '$.missing') AS missing,
    json_extract(m.settings, '$.class_weight') AS class_weight,
    json_extract(m.settings, '$.builder') AS builder,
    json_extract(m.settings, '$.preset') AS preset,
    m.settings, m.warnings, m.passes, m.seconds
FROM carm_stored_models m
ORDER BY m.name, m.version;

CREATE VIEW carm_rule_history AS
SELECT m.name AS model, m.version, m.is_current, r.rule_id, p.position,
    coalesce((SELECT group_concat(t.text, ' AND ')
        FROM json_each(r.items) i CROSS JOIN carm_stored_conditions t
        WHERE t.model_id = m.model_id AND t.item = i.value), '(default)') AS conditions,
    c.label AS class, r.length, r.cases, r.correct,
    1.0 * r.correct / m.cases AS support,
    1.0 * r.correct / c.cases AS class_support,
    1.0 * r.correct / max(r.cases, 1) AS confidence,
    1.0 * r.correct / max(r.cases, 1) * m.cases / c.cases AS lift,
    coalesce(m.cases
        * ((1.0 * r.correct * m.cases - 1.0 * r.cases * c.cases)
            * (1.0 * r.correct * m.cases - 1.0 * r.cases * c.cases))
        / (1.0 * r.cases * (m.cases - r.cases) * c.cases * (m.cases - c.cases)), 0.0) AS chi_squared,
    coalesce((SELECT group_concat(t.where_sql, ' AND ')
        FROM json_each(r.items) i CROSS JOIN carm_stored_conditions t
        WHERE t.model_id = m.model_id AND t.item = i.value), '1') AS where_sql
FROM carm_stored_models m
CROSS JOIN carm_stored_rules r ON r.rule_id BETWEEN m.first_rule_id AND m.last_rule_id
CROSS JOIN carm_stored_classes c ON c.model_id = m.model_id AND c.class_index = r.class_index
LEFT JOIN carm_stored_positions p ON p.rule_id = r.rule_id;

CREATE VIEW carm_rules AS
SELECT model, version, rule_id, position, conditions, class, length, cases, correct,
    support, class_support, confidence, lift, chi_squared, where_sql
FROM carm_rule_history
WHERE is_current;

CREATE VIEW carm_classifier AS
SELECT m.name AS model, m.version, p.position, r.conditions, r.class, r.confidence,
    r.cases, r.correct,
    CASE m.algorithm WHEN 'cba' THEN (SELECT coalesce(sum(f.decided), 0)
        FROM carm_stored_figures f WHERE f.rule_id = p.rule_id) END AS decided,
    CASE m.algorithm WHEN 'cba' THEN (SELECT coalesce(sum(f.decided), 0)
        FROM carm_stored_rules s CROSS JOIN carm_stored_figures f
        WHERE s.rule_id = p.rule_id AND f.rule_id = s.rule_id AND f.class_index = s.class_index)
        END AS decided_correct,
    (SELECT group_concat(c.label || ' ' || printf('%+g', f.points), ', ')
        FROM carm_stored_figures f CROSS JOIN carm_stored_classes c
        WHERE f.rule_id = p.rule_id AND f.points != 0
        AND c.model_id = m.model_id AND c.class_index = f.class_index) AS points,
    r.support, r.class_support, r.lift, r.chi_squared, r.length, p.rule_id, r.where_sql
FROM carm_stored_models m
CROSS JOIN carm_stored_positions p ON p.rule_id BETWEEN m.first_rule_id AND m.last_rule_id
CROSS JOIN carm_rule_history r ON r.model = m.name AND r.version = m.version AND r.rule_id = p.rule_id
WHERE m.is_current
ORDER BY m.name, p.position;

CREATE VIEW carm_conditions AS
SELECT m.name AS model, m.version, r.rule_id, t.column_name, t.operator, t.value,
    CASE t.kind WHEN 'date' THEN datetime(t.low, 'unixepoch') ELSE t.low END AS low,
    CASE t.kind WHEN 'date' THEN datetime(t.high, 'unixepoch') ELSE t.high END AS high,
    t.kind, i.key + 1 AS place, t.text AS condition, t.where_sql
FROM carm_stored_models m
CROSS JOIN carm_stored_rules r ON r.rule_id BETWEEN m.first_rule_id AND m.last_rule_id
CROSS JOIN json_each(r.items) i
CROSS JOIN carm_stored_conditions t ON t.model_id = m.model_id AND t.item = i.value
WHERE m.is_current;

CREATE VIEW carm_rule_classes AS
SELECT m.name AS model, m.version, p.rule_id, p.position, c.label AS class,
    coalesce(f.cases, 0) AS cases,
    CASE m.algorithm WHEN 'cba' THEN coalesce(f.decided, 0) END AS decided,
    CASE WHEN m.has_points THEN coalesce(f.points, 0.0) END AS points
FROM carm_stored_models m
CROSS JOIN carm_stored_positions p ON p.rule_id BETWEEN m.first_rule_id AND m.last_rule_id
CROSS JOIN carm_stored_classes c ON c.model_id = m.model_id
LEFT JOIN carm_stored_figures f ON f.rule_id = p.rule_id AND f.class_index = c.class_index
WHERE m.is_current
ORDER BY m.name, p.position, c.class_index;

CREATE VIEW carm_classes AS
SELECT m.name AS model, m.version, c.label AS class, c.cases, 1.0 * c.cases / m.cases AS share,
    c.weight, json_extract(m.complete_to, '$[' || c.class_index || ']') AS complete_to
FROM carm_stored_models m
CROSS JOIN carm_stored_classes c ON c.model_id = m.model_id
WHERE m.is_current;

CREATE VIEW carm_columns AS
SELECT m.name AS model, m.version, c.name AS column_name, c.kind, c.categorical, c.left_out,
    (SELECT count(*) FROM carm_stored_cuts k
        WHERE k.model_id = c.model_id AND k.column_index = c.column_index) AS cuts
FROM carm_stored_models m
CROSS JOIN carm_stored_columns c ON c.model_id = m.model_id
WHERE m.is_current;

CREATE VIEW carm_cuts AS
SELECT m.name AS model, m.version, c.name AS column_name, k.cut_index + 1 AS place,
    CASE c.kind WHEN 'date' THEN datetime(k.cut, 'unixepoch') ELSE k.cut END AS cut
FROM carm_stored_models m
CROSS JOIN carm_stored_columns c ON c.model_id = m.model_id
CROSS JOIN carm_stored_cuts k ON k.model_id = c.model_id AND k.column_index = c.column_index
WHERE m.is_current;

CREATE VIEW carm_bins AS
SELECT m.name AS model, m.version, c.name AS column_name, b.key + 1 AS bin,
    CASE c.kind WHEN 'date' THEN datetime(lo.cut, 'unixepoch') ELSE lo.cut END AS low,
    CASE c.kind WHEN 'date' THEN datetime(hi.cut, 'unixepoch') ELSE hi.cut END AS high,
    l.label AS class, n.value AS cases
FROM carm_stored_models m
CROSS JOIN carm_stored_columns c ON c.model_id = m.model_id
CROSS JOIN json_each(c.bins) b
CROSS JOIN json_each(b.value) n
CROSS JOIN carm_stored_classes l ON l.model_id = m.model_id AND l.class_index = n.key
LEFT JOIN carm_stored_cuts lo
    ON lo.model_id = c.model_id AND lo.column_index = c.column_index AND lo.cut_index = b.key - 1
LEFT JOIN carm_stored_cuts hi
    ON hi.model_id = c.model_id AND hi.column_index = c.column_index AND hi.cut_index = b.key
WHERE m.is_current;

CREATE VIEW carm_evaluations AS
SELECT e.evaluation_id, e.name AS model, e.version, e.method, e.source, e.cases,
    (SELECT count(*) FROM carm_stored_folds f WHERE f.evaluation_id = e.evaluation_id) AS folds,
    e.accuracy, e.accuracy_sd, e.baseline, e.balanced_accuracy, e.auc, e.rules,
    e.seed, e.created_at, e.settings
FROM carm_stored_evaluations e;

CREATE VIEW carm_evaluation_classes AS
SELECT e.evaluation_id, e.name AS model, e.version, c.label AS class,
    c.cases, c.predicted, c.precision, c.recall, c.auc
FROM carm_stored_evaluations e
CROSS JOIN carm_stored_class_results c ON c.evaluation_id = e.evaluation_id;

CREATE VIEW carm_evaluation_folds AS
SELECT e.evaluation_id, e.name AS model, e.version, f.fold + 1 AS fold, f.cases, f.correct,
    1.0 * f.correct / f.cases AS accuracy, 1.0 * f.baseline_correct / f.cases AS baseline,
    f.auc, f.rules
FROM carm_stored_evaluations e
CROSS JOIN carm_stored_folds f ON f.evaluation_id = e.evaluation_id;

CREATE VIEW carm_confusion AS
SELECT e.evaluation_id, e.name AS model, e.version, a.label AS actual, p.label AS predicted,
    coalesce(n.cases, 0) AS cases
FROM carm_stored_evaluations e
CROSS JOIN carm_stored_class_results a ON a.evaluation_id = e.evaluation_id
CROSS JOIN carm_stored_class_results p ON p.evaluation_id = e.evaluation_id
LEFT JOIN carm_stored_confusion n
    ON n.evaluation_id = e.evaluation_id AND n.actual = a.class_index AND n.predicted = p.class_index;

CREATE VIEW carm_rule_checks AS
SELECT e.evaluation_id, e.name AS model, e.version, k.rule_id, r.position, r.conditions, r.class,
    k.cases, k.correct, 1.0 * k.correct / k.cases AS confidence, k.trained_confidence, k.decayed
FROM carm_stored_evaluations e
CROSS JOIN carm_stored_rule_checks k ON k.evaluation_id = e.evaluation_id
CROSS JOIN carm_rule_history r ON r.model = e.name AND r.version = e.version AND r.rule_id = k.rule_id;

CREATE VIEW carm_runs AS
SELECT r.run_id, r.command, r.model, r.version, r.started_at, r.ended_at,
    round((julianday(r.ended_at) - julianday(r.started_at)) * 86400, 3) AS duration,
    r.outcome, r.error, r."rows", r.passes, r.seconds, r.peak_memory, r.host, r.pid
FROM carm_stored_runs r;
