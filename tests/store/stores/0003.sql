BEGIN TRANSACTION;
CREATE TABLE carm_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT carm_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "carm_schema_version" VALUES('0003');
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
INSERT INTO "carm_stored_class_results" VALUES(1,0,1,10,7,7.14285714285714301574e-01,0.5,0.75);
INSERT INTO "carm_stored_class_results" VALUES(1,1,2.5,10,13,6.15384615384615418776e-01,0.8,6.66666666666666629659e-01);
INSERT INTO "carm_stored_class_results" VALUES(1,2,'1',0,0,NULL,NULL,NULL);
CREATE TABLE carm_stored_classes (
    model_id INTEGER NOT NULL,
    class_index INTEGER NOT NULL,
    label NOT NULL,
    cases INTEGER NOT NULL,
    weight REAL,
    PRIMARY KEY (model_id, class_index)
) WITHOUT ROWID;
INSERT INTO "carm_stored_classes" VALUES(1,0,1,32,NULL);
INSERT INTO "carm_stored_classes" VALUES(1,1,2.5,36,NULL);
INSERT INTO "carm_stored_classes" VALUES(1,2,'1',52,NULL);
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
INSERT INTO "carm_stored_columns" VALUES(1,0,'day','date',NULL,0,'[[1, 2, 3], [4, 5, 6]]');
INSERT INTO "carm_stored_columns" VALUES(1,1,'id',NULL,'primary key',0,'[]');
INSERT INTO "carm_stored_columns" VALUES(1,2,'it''s `odd`','text',NULL,1,'[]');
INSERT INTO "carm_stored_columns" VALUES(1,3,'price','number',NULL,0,'[[0, 0, 1], [2, 0, 0], [0, 3, 0]]');
INSERT INTO "carm_stored_columns" VALUES(1,4,'tags','items',NULL,1,'[]');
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
INSERT INTO "carm_stored_conditions" VALUES(1,0,'day','date','interval','[]','day <= 2024-01-05','CASE WHEN typeof(`day`) = ''text'' AND trim(`day`) GLOB ''[1-9]*'' AND instr(`day`, char(0)) = 0 AND date(substr(trim(`day`), 1, 10), ''+0 days'') = substr(trim(`day`), 1, 10) THEN strftime(''%s'', substr(trim(`day`), 1, 10)) + CASE WHEN length(trim(`day`)) = 10 THEN 0 WHEN substr(trim(`day`), 11) GLOB ''[ T]??:*'' AND substr(trim(`day`), 12) < ''24'' AND substr(trim(`day`), 12) NOT GLOB ''*[^0-9:.Z+-]*'' AND time(substr(trim(`day`), 12)) IS NOT NULL THEN strftime(''%s'', substr(trim(`day`), 12, 8) || ltrim(substr(trim(`day`), 20), ''.0123456789'')) - 946684800 END END <= strftime(''%s'', ''2024-01-05'') + 0',NULL,NULL,1704412800.0);
INSERT INTO "carm_stored_conditions" VALUES(1,1,'day','date','interval','[]','day > 2024-01-05','CASE WHEN typeof(`day`) = ''text'' AND trim(`day`) GLOB ''[1-9]*'' AND instr(`day`, char(0)) = 0 AND date(substr(trim(`day`), 1, 10), ''+0 days'') = substr(trim(`day`), 1, 10) THEN strftime(''%s'', substr(trim(`day`), 1, 10)) + CASE WHEN length(trim(`day`)) = 10 THEN 0 WHEN substr(trim(`day`), 11) GLOB ''[ T]??:*'' AND substr(trim(`day`), 12) < ''24'' AND substr(trim(`day`), 12) NOT GLOB ''*[^0-9:.Z+-]*'' AND time(substr(trim(`day`), 12)) IS NOT NULL THEN strftime(''%s'', substr(trim(`day`), 12, 8) || ltrim(substr(trim(`day`), 20), ''.0123456789'')) - 946684800 END END > strftime(''%s'', ''2024-01-05'') + 0',NULL,1704412800.0,NULL);
INSERT INTO "carm_stored_conditions" VALUES(1,2,'it''s `odd`','text','=','["ü'' AND 1"]','it''s `odd` = ü'' AND 1','`it''s ``odd``` COLLATE BINARY = ''ü'''' AND 1''','ü'' AND 1',NULL,NULL);
INSERT INTO "carm_stored_conditions" VALUES(1,3,'it''s `odd`','text','in','["007", "a"]','it''s `odd` in (007, a)','+`it''s ``odd``` COLLATE BINARY IN (''007'', ''a'')','["007", "a"]',NULL,NULL);
INSERT INTO "carm_stored_conditions" VALUES(1,4,'it''s `odd`','text','!=','["a"]','it''s `odd` != a','`it''s ``odd``` COLLATE BINARY != ''a'' AND `it''s ``odd``` != '''' COLLATE RTRIM','a',NULL,NULL);
INSERT INTO "carm_stored_conditions" VALUES(1,5,'price','number','interval','[]','-0 < price <= 506.984769','CASE WHEN typeof(`price`) = ''text'' AND CAST(`price` AS REAL) = 506.984769 THEN 506.98476899999997 ELSE CAST(`price` AS REAL) END > -0 AND CASE WHEN typeof(`price`) = ''text'' AND CAST(`price` AS REAL) = 506.984769 THEN 506.98476899999997 ELSE CAST(`price` AS REAL) END <= 506.98476899999997 AND (typeof(`price`) IN (''integer'', ''real'') OR `price` = CAST(`price` AS NUMERIC) AND trim(`price`, '' +-.0123456789eE'') = '''')',NULL,0.0,5.06984768999999971597e+02);
INSERT INTO "carm_stored_conditions" VALUES(1,6,'price','number','=','[0.30000000000000004]','price = 0.30000000000000004','CAST(`price` AS REAL) = 0.30000000000000004 AND (typeof(`price`) IN (''integer'', ''real'') OR `price` = CAST(`price` AS NUMERIC) AND trim(`price`, '' +-.0123456789eE'') = '''')',3.00000000000000044408e-01,NULL,NULL);
INSERT INTO "carm_stored_conditions" VALUES(1,7,'price','number','missing','[]','price is missing','(`price` IS NULL OR NOT (typeof(`price`) IN (''integer'', ''real'') OR `price` = CAST(`price` AS NUMERIC) AND trim(`price`, '' +-.0123456789eE'') = ''''))',NULL,NULL,NULL);
INSERT INTO "carm_stored_conditions" VALUES(1,8,'tags','items','contains','["x"]','tags contains x','EXISTS (SELECT 1 FROM (SELECT replace(CASE WHEN typeof(`tags`) = ''text'' AND json_valid(`tags`) AND instr(`tags`, char(0)) = 0 THEN CASE json_type(`tags`) WHEN ''array'' THEN `tags` END END, ''\u0000'', ''\uffff'') AS list), json_each(list) WHERE type = ''text'' AND atom = ''x'')','x',NULL,NULL);
CREATE TABLE carm_stored_confusion (
    evaluation_id INTEGER NOT NULL,
    actual INTEGER NOT NULL,
    predicted INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    PRIMARY KEY (evaluation_id, actual, predicted)
) WITHOUT ROWID;
INSERT INTO "carm_stored_confusion" VALUES(1,0,0,5);
INSERT INTO "carm_stored_confusion" VALUES(1,0,1,5);
INSERT INTO "carm_stored_confusion" VALUES(1,1,0,2);
INSERT INTO "carm_stored_confusion" VALUES(1,1,1,8);
CREATE TABLE carm_stored_cuts (
    model_id INTEGER NOT NULL,
    column_index INTEGER NOT NULL,
    cut_index INTEGER NOT NULL,
    cut NOT NULL,
    PRIMARY KEY (model_id, column_index, cut_index)
) WITHOUT ROWID;
INSERT INTO "carm_stored_cuts" VALUES(1,0,0,1704412800.0);
INSERT INTO "carm_stored_cuts" VALUES(1,3,0,0.0);
INSERT INTO "carm_stored_cuts" VALUES(1,3,1,5.06984768999999971597e+02);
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
INSERT INTO "carm_stored_evaluations" VALUES(1,'shop','test','2027-01-02 18:02:16.496',1,7,'fresh',20,0.65,0.5,0.65,3.5,2.12132034355964282923e-01,0.7,'{"algorithm": "cba", "builder": "m2", "min_support": 0.07, "min_confidence": 0.5, "min_lift": null, "support_of": "class", "max_length": null, "max_candidates": 200000, "max_bins": 16, "prune": "redundant", "keep_infrequent": false, "missing": "item", "significance": 0.05, "min_cover": 3, "cover_by": "correct", "max_rules": null, "class_weight": null, "preset": null, "columns": [], "ignore": [], "numeric": [], "categorical": [], "items": [], "na": [], "decimal": null, "date_order": null, "classes": [], "require": [], "top": null, "holdout": 0.1, "seed": 3}');
CREATE TABLE carm_stored_figures (
    rule_id INTEGER NOT NULL,
    class_index INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    decided INTEGER NOT NULL,
    points NOT NULL,
    PRIMARY KEY (rule_id, class_index)
) WITHOUT ROWID;
INSERT INTO "carm_stored_figures" VALUES(3,0,11,11,0.0);
INSERT INTO "carm_stored_figures" VALUES(3,1,5,5,0.0);
INSERT INTO "carm_stored_figures" VALUES(3,2,12,12,12.0);
INSERT INTO "carm_stored_figures" VALUES(12,0,13,7,0.0);
INSERT INTO "carm_stored_figures" VALUES(12,1,10,7,1.0);
INSERT INTO "carm_stored_figures" VALUES(12,2,20,12,0.0);
INSERT INTO "carm_stored_figures" VALUES(31,0,3,3,3.0);
INSERT INTO "carm_stored_figures" VALUES(31,1,2,2,-2.0);
INSERT INTO "carm_stored_figures" VALUES(31,2,4,4,0.0);
INSERT INTO "carm_stored_figures" VALUES(96,0,32,11,5.0);
INSERT INTO "carm_stored_figures" VALUES(96,1,36,22,0.0);
INSERT INTO "carm_stored_figures" VALUES(96,2,52,24,-5.0);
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
INSERT INTO "carm_stored_folds" VALUES(1,0,10,5,4,3,0.7);
INSERT INTO "carm_stored_folds" VALUES(1,1,10,8,6,4,NULL);
CREATE TABLE carm_stored_formats (
    model_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    format TEXT NOT NULL,
    kind TEXT,
    profile TEXT,
    PRIMARY KEY (model_id, name)
) WITHOUT ROWID;
INSERT INTO "carm_stored_formats" VALUES(1,'day','{"missing": [], "units": ["%", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"], "decimal": null, "mixed_marks": false, "date_order": null, "categories": [], "plain": true, "literal": true}','date',NULL);
INSERT INTO "carm_stored_formats" VALUES(1,'id','{"missing": [], "units": ["%", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"], "decimal": null, "mixed_marks": false, "date_order": null, "categories": [], "plain": true, "literal": true}',NULL,NULL);
INSERT INTO "carm_stored_formats" VALUES(1,'it''s `odd`','{"missing": [], "units": ["%", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"], "decimal": null, "mixed_marks": false, "date_order": null, "categories": [], "plain": true, "literal": true}','text',NULL);
INSERT INTO "carm_stored_formats" VALUES(1,'label','{"missing": [], "units": ["%", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"], "decimal": null, "mixed_marks": false, "date_order": null, "categories": [], "plain": true, "literal": true}','text',NULL);
INSERT INTO "carm_stored_formats" VALUES(1,'price','{"missing": [], "units": ["%", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"], "decimal": null, "mixed_marks": false, "date_order": null, "categories": [], "plain": true, "literal": true}','number',NULL);
INSERT INTO "carm_stored_formats" VALUES(1,'tags','{"missing": [], "units": ["%", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"], "decimal": null, "mixed_marks": false, "date_order": null, "categories": [], "plain": true, "literal": true}','items',NULL);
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
INSERT INTO "carm_stored_models" VALUES(1,'shop','scorecard','label','2027-01-02 18:02:16.465',1,1,1,1,96,4,120,2,3,30,3.33333333333333348136e+00,1,'cases',NULL,'["id"]','{"algorithm": "cba", "builder": "m2", "min_support": 0.07, "min_confidence": 0.5, "min_lift": null, "support_of": "class", "max_length": null, "max_candidates": 200000, "max_bins": 16, "prune": "redundant", "keep_infrequent": false, "missing": "item", "significance": 0.05, "min_cover": 3, "cover_by": "correct", "max_rules": null, "class_weight": null, "preset": null, "columns": [], "ignore": [], "numeric": [], "categorical": [], "items": [], "na": [], "decimal": null, "date_order": null, "classes": [], "require": [], "top": null, "holdout": 0.1, "seed": 3}','[]','["class 2.5 is never predicted"]','{"mine": 3.0, "build": 1.1}','{"mine": 0.30000000000000004}');
CREATE TABLE carm_stored_moved_rules (
    check_id INTEGER NOT NULL,
    rule_id INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    PRIMARY KEY (check_id, rule_id)
) WITHOUT ROWID;
CREATE TABLE carm_stored_names (
    name TEXT NOT NULL,
    last_version INTEGER NOT NULL,
    last_rule_id INTEGER NOT NULL,
    PRIMARY KEY (name)
);
INSERT INTO "carm_stored_names" VALUES('shop',1,96);
CREATE TABLE carm_stored_positions (
    rule_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (rule_id)
);
INSERT INTO "carm_stored_positions" VALUES(3,2);
INSERT INTO "carm_stored_positions" VALUES(12,3);
INSERT INTO "carm_stored_positions" VALUES(31,1);
INSERT INTO "carm_stored_positions" VALUES(96,4);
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
INSERT INTO "carm_stored_rule_checks" VALUES(1,0,31,4,1,0.9,1);
CREATE TABLE carm_stored_rules (
    rule_id INTEGER NOT NULL,
    items TEXT NOT NULL,
    length INTEGER NOT NULL,
    class_index INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    correct INTEGER NOT NULL,
    PRIMARY KEY (rule_id)
);
INSERT INTO "carm_stored_rules" VALUES(1,'[0]',1,2,64,26);
INSERT INTO "carm_stored_rules" VALUES(2,'[1]',1,2,19,9);
INSERT INTO "carm_stored_rules" VALUES(3,'[2]',1,2,28,12);
INSERT INTO "carm_stored_rules" VALUES(4,'[3]',1,2,73,32);
INSERT INTO "carm_stored_rules" VALUES(5,'[4]',1,2,76,36);
INSERT INTO "carm_stored_rules" VALUES(6,'[5]',1,2,44,19);
INSERT INTO "carm_stored_rules" VALUES(7,'[6]',1,0,18,6);
INSERT INTO "carm_stored_rules" VALUES(8,'[7]',1,1,30,11);
INSERT INTO "carm_stored_rules" VALUES(9,'[8]',1,2,63,30);
INSERT INTO "carm_stored_rules" VALUES(10,'[0,2]',2,2,16,7);
INSERT INTO "carm_stored_rules" VALUES(11,'[0,3]',2,2,40,16);
INSERT INTO "carm_stored_rules" VALUES(12,'[0,4]',2,2,43,20);
INSERT INTO "carm_stored_rules" VALUES(13,'[0,5]',2,2,22,9);
INSERT INTO "carm_stored_rules" VALUES(14,'[0,6]',2,0,11,4);
INSERT INTO "carm_stored_rules" VALUES(15,'[0,7]',2,0,17,6);
INSERT INTO "carm_stored_rules" VALUES(16,'[0,8]',2,2,38,19);
INSERT INTO "carm_stored_rules" VALUES(17,'[1,2]',2,2,2,2);
INSERT INTO "carm_stored_rules" VALUES(18,'[1,3]',2,1,15,6);
INSERT INTO "carm_stored_rules" VALUES(19,'[1,4]',2,2,9,7);
INSERT INTO "carm_stored_rules" VALUES(20,'[1,5]',2,2,10,6);
INSERT INTO "carm_stored_rules" VALUES(21,'[1,6]',2,2,4,2);
INSERT INTO "carm_stored_rules" VALUES(22,'[1,7]',2,1,4,3);
INSERT INTO "carm_stored_rules" VALUES(23,'[1,8]',2,2,8,4);
INSERT INTO "carm_stored_rules" VALUES(24,'[2,4]',2,2,28,12);
INSERT INTO "carm_stored_rules" VALUES(25,'[2,5]',2,0,8,5);
INSERT INTO "carm_stored_rules" VALUES(26,'[2,6]',2,0,4,3);
INSERT INTO "carm_stored_rules" VALUES(27,'[2,7]',2,0,5,2);
INSERT INTO "carm_stored_rules" VALUES(28,'[2,8]',2,2,17,11);
INSERT INTO "carm_stored_rules" VALUES(29,'[3,4]',2,2,29,16);
INSERT INTO "carm_stored_rules" VALUES(30,'[3,5]',2,2,26,13);
INSERT INTO "carm_stored_rules" VALUES(31,'[3,6]',2,2,9,4);
INSERT INTO "carm_stored_rules" VALUES(32,'[3,7]',2,1,23,8);
INSERT INTO "carm_stored_rules" VALUES(33,'[3,8]',2,2,35,16);
INSERT INTO "carm_stored_rules" VALUES(34,'[4,5]',2,2,27,13);
INSERT INTO "carm_stored_rules" VALUES(35,'[4,6]',2,1,11,4);
INSERT INTO "carm_stored_rules" VALUES(36,'[4,7]',2,1,17,7);
INSERT INTO "carm_stored_rules" VALUES(37,'[4,8]',2,2,44,23);
INSERT INTO "carm_stored_rules" VALUES(38,'[5,6]',2,0,18,6);
INSERT INTO "carm_stored_rules" VALUES(39,'[5,8]',2,2,20,10);
INSERT INTO "carm_stored_rules" VALUES(40,'[6,8]',2,2,10,6);
INSERT INTO "carm_stored_rules" VALUES(41,'[7,8]',2,1,17,7);
INSERT INTO "carm_stored_rules" VALUES(42,'[0,2,4]',3,2,16,7);
INSERT INTO "carm_stored_rules" VALUES(43,'[0,2,5]',3,0,4,2);
INSERT INTO "carm_stored_rules" VALUES(44,'[0,2,6]',3,0,3,2);
INSERT INTO "carm_stored_rules" VALUES(45,'[0,2,7]',3,2,3,2);
INSERT INTO "carm_stored_rules" VALUES(46,'[0,2,8]',3,2,12,7);
INSERT INTO "carm_stored_rules" VALUES(47,'[0,3,4]',3,2,19,10);
INSERT INTO "carm_stored_rules" VALUES(48,'[0,3,5]',3,2,14,7);
INSERT INTO "carm_stored_rules" VALUES(49,'[0,3,6]',3,0,5,2);
INSERT INTO "carm_stored_rules" VALUES(50,'[0,3,7]',3,0,13,5);
INSERT INTO "carm_stored_rules" VALUES(51,'[0,3,8]',3,2,20,9);
INSERT INTO "carm_stored_rules" VALUES(52,'[0,4,5]',3,2,13,6);
INSERT INTO "carm_stored_rules" VALUES(53,'[0,4,6]',3,2,7,3);
INSERT INTO "carm_stored_rules" VALUES(54,'[0,4,7]',3,1,13,5);
INSERT INTO "carm_stored_rules" VALUES(55,'[0,4,8]',3,2,28,15);
INSERT INTO "carm_stored_rules" VALUES(56,'[0,5,6]',3,0,11,4);
INSERT INTO "carm_stored_rules" VALUES(57,'[0,5,8]',3,2,11,7);
INSERT INTO "carm_stored_rules" VALUES(58,'[0,6,8]',3,2,5,4);
INSERT INTO "carm_stored_rules" VALUES(59,'[0,7,8]',3,1,11,4);
INSERT INTO "carm_stored_rules" VALUES(60,'[1,2,4]',3,2,2,2);
INSERT INTO "carm_stored_rules" VALUES(61,'[1,2,8]',3,2,1,1);
INSERT INTO "carm_stored_rules" VALUES(62,'[1,3,4]',3,2,5,4);
INSERT INTO "carm_stored_rules" VALUES(63,'[1,3,5]',3,2,9,5);
INSERT INTO "carm_stored_rules" VALUES(64,'[1,3,6]',3,2,4,2);
INSERT INTO "carm_stored_rules" VALUES(65,'[1,3,7]',3,1,3,2);
INSERT INTO "carm_stored_rules" VALUES(66,'[1,3,8]',3,2,6,3);
INSERT INTO "carm_stored_rules" VALUES(67,'[1,4,5]',3,2,5,4);
INSERT INTO "carm_stored_rules" VALUES(68,'[1,4,6]',3,2,1,1);
INSERT INTO "carm_stored_rules" VALUES(69,'[1,4,7]',3,1,1,1);
INSERT INTO "carm_stored_rules" VALUES(70,'[1,4,8]',3,2,4,3);
INSERT INTO "carm_stored_rules" VALUES(71,'[1,5,6]',3,2,4,2);
INSERT INTO "carm_stored_rules" VALUES(72,'[1,5,8]',3,2,3,2);
INSERT INTO "carm_stored_rules" VALUES(73,'[1,6,8]',3,2,3,2);
INSERT INTO "carm_stored_rules" VALUES(74,'[1,7,8]',3,0,2,1);
INSERT INTO "carm_stored_rules" VALUES(75,'[2,4,5]',3,0,8,5);
INSERT INTO "carm_stored_rules" VALUES(76,'[2,4,6]',3,0,4,3);
INSERT INTO "carm_stored_rules" VALUES(77,'[2,4,7]',3,0,5,2);
INSERT INTO "carm_stored_rules" VALUES(78,'[2,4,8]',3,2,17,11);
INSERT INTO "carm_stored_rules" VALUES(79,'[2,5,6]',3,0,4,3);
INSERT INTO "carm_stored_rules" VALUES(80,'[2,5,8]',3,0,3,1);
INSERT INTO "carm_stored_rules" VALUES(81,'[2,6,8]',3,1,1,1);
INSERT INTO "carm_stored_rules" VALUES(82,'[2,7,8]',3,2,3,2);
INSERT INTO "carm_stored_rules" VALUES(83,'[3,4,5]',3,2,9,7);
INSERT INTO "carm_stored_rules" VALUES(84,'[3,4,6]',3,2,2,2);
INSERT INTO "carm_stored_rules" VALUES(85,'[3,4,7]',3,1,10,4);
INSERT INTO "carm_stored_rules" VALUES(86,'[3,4,8]',3,2,16,9);
INSERT INTO "carm_stored_rules" VALUES(87,'[3,5,6]',3,2,9,4);
INSERT INTO "carm_stored_rules" VALUES(88,'[3,5,8]',3,2,11,7);
INSERT INTO "carm_stored_rules" VALUES(89,'[3,6,8]',3,2,5,4);
INSERT INTO "carm_stored_rules" VALUES(90,'[3,7,8]',3,1,12,5);
INSERT INTO "carm_stored_rules" VALUES(91,'[4,5,6]',3,1,11,4);
INSERT INTO "carm_stored_rules" VALUES(92,'[4,5,8]',3,2,14,7);
INSERT INTO "carm_stored_rules" VALUES(93,'[4,6,8]',3,2,7,4);
INSERT INTO "carm_stored_rules" VALUES(94,'[4,7,8]',3,1,10,5);
INSERT INTO "carm_stored_rules" VALUES(95,'[5,6,8]',3,2,10,6);
INSERT INTO "carm_stored_rules" VALUES(96,'[]',0,2,120,52);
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
CREATE TABLE carm_stored_scores (
    model_id INTEGER NOT NULL,
    cases JSON NOT NULL,
    PRIMARY KEY (model_id)
);
INSERT INTO "carm_stored_scores" VALUES(1,'[]');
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
CREATE VIEW carm_runs AS
SELECT r.run_id, r.command, r.model, r.version, r.started_at, r.ended_at,
    round((julianday(r.ended_at) - julianday(r.started_at)) * 86400, 3) AS duration,
    r.outcome, r.error, r."rows", r.passes, r.seconds, r.peak_memory, r.host, r.pid
FROM carm_stored_runs r;
CREATE VIEW carm_columns AS
SELECT m.name AS model, m.version, c.name AS column_name, c.kind, c.categorical, c.left_out,
    (SELECT count(*) FROM carm_stored_cuts k
        WHERE k.model_id = c.model_id AND k.column_index = c.column_index) AS cuts,
    CASE WHEN c.kind IS NOT NULL THEN f.format END AS format, f.profile
FROM carm_stored_models m
CROSS JOIN carm_stored_columns c ON c.model_id = m.model_id
LEFT JOIN carm_stored_formats f ON f.model_id = m.model_id AND f.name = c.name
WHERE m.is_current;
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
CREATE VIEW carm_models AS
SELECT m.name AS model, m.version, m.is_current, m.algorithm, m.target, m.cases, m.rules,
    m.last_rule_id - m.first_rule_id + (m.rules IS NULL) AS rules_mined,
    (SELECT c.label FROM carm_stored_rules r CROSS JOIN carm_stored_classes c
        WHERE m.rules IS NOT NULL AND r.rule_id = m.last_rule_id
        AND c.model_id = m.model_id AND c.class_index = r.class_index) AS default_class,
    1.0 * (m.cases - m.training_errors) / m.cases AS training_accuracy,
    t.accuracy AS test_accuracy,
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
    CASE WHEN json_type(m.settings, '$.rows_seen') IS NULL THEN m.settings
        ELSE json_remove(m.settings, '$.rows_seen') END AS settings,
    m.warnings, m.passes, m.seconds,
    t.method AS test_method, t.source AS test_source, t.cases AS test_cases
FROM carm_stored_models m
LEFT JOIN carm_stored_evaluations t ON t.evaluation_id = (
    SELECT max(e.evaluation_id) FROM carm_stored_evaluations e
    WHERE e.name = m.name AND e.version = m.version AND e.method != 'in-sample')
ORDER BY m.name, m.version;
COMMIT;
