BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL);
INSERT INTO "alembic_version" VALUES('e43177bfe90b');
CREATE TABLE assignment (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	duedate DATETIME, 
	course_id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	FOREIGN KEY(course_id) REFERENCES course (id)
);
INSERT INTO "assignment" VALUES('fc16c76856e15d7dafefbe0fe563614a','small','2027-01-15 12:00:00.000000','default_course');
CREATE TABLE base_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	notebook_id VARCHAR(32) NOT NULL, 
	type VARCHAR(50), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id, type), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "base_cell" VALUES('19bab99e25c353f6bd675016db2d5e6c','recall','8520291497ee5c6c8816ec67b3ec30d8','SolutionCell');
INSERT INTO "base_cell" VALUES('4fd07afdbde35cc39c51cfd296aa6d62','test-recall','8520291497ee5c6c8816ec67b3ec30d8','GradeCell');
INSERT INTO "base_cell" VALUES('817b1a587c8e5bf8bb21e135a02a94e3','rates','8520291497ee5c6c8816ec67b3ec30d8','SolutionCell');
INSERT INTO "base_cell" VALUES('571d3ec51ef65495831c2bc6817eac12','test-rates','8520291497ee5c6c8816ec67b3ec30d8','GradeCell');
INSERT INTO "base_cell" VALUES('338b1e6bda7e5f37b478a78e5e41d301','why','8520291497ee5c6c8816ec67b3ec30d8','GradeCell');
INSERT INTO "base_cell" VALUES('462e2d5b53cc5058a023c03fe0f07d4f','why','8520291497ee5c6c8816ec67b3ec30d8','SolutionCell');
CREATE TABLE comment (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_comment TEXT, 
	manual_comment TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "comment" VALUES('3c8a07f0d7eb54fc964bc3c1428fb2f7','4210a14214c35a8da145b9e6d645d24e','19bab99e25c353f6bd675016db2d5e6c',NULL,NULL);
INSERT INTO "comment" VALUES('f0f1fb501053507298d3f5b104835d16','4210a14214c35a8da145b9e6d645d24e','817b1a587c8e5bf8bb21e135a02a94e3',NULL,NULL);
INSERT INTO "comment" VALUES('2b3d98dacf9854e5b626f89f0f72ae29','4210a14214c35a8da145b9e6d645d24e','462e2d5b53cc5058a023c03fe0f07d4f',NULL,'Nearly.');
INSERT INTO "comment" VALUES('53ae4caf6ccb59fda4ec230c105c4d43','98519f50bbd1568cb1ed6551971ec253','19bab99e25c353f6bd675016db2d5e6c',NULL,NULL);
INSERT INTO "comment" VALUES('7e091f3e9a4d557594be32a702a5c424','98519f50bbd1568cb1ed6551971ec253','817b1a587c8e5bf8bb21e135a02a94e3',NULL,NULL);
INSERT INTO "comment" VALUES('ac4aee05145656aeaff1d9c5bc3e9bcb','98519f50bbd1568cb1ed6551971ec253','462e2d5b53cc5058a023c03fe0f07d4f',NULL,NULL);
CREATE TABLE course (
	id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (id)
);
INSERT INTO "course" VALUES('default_course');
CREATE TABLE grade (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_score FLOAT, 
	manual_score FLOAT, 
	extra_credit FLOAT, 
	needs_manual_grade BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "grade" VALUES('5be33533ae445d9a9e49b7c070d76ce9','4210a14214c35a8da145b9e6d645d24e','4fd07afdbde35cc39c51cfd296aa6d62',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('916c2951df0b5fd2a8bc0474dbbea8e8','4210a14214c35a8da145b9e6d645d24e','571d3ec51ef65495831c2bc6817eac12',3.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('5670c2e87823532f94488571b9e68492','4210a14214c35a8da145b9e6d645d24e','338b1e6bda7e5f37b478a78e5e41d301',NULL,1.5,NULL,0);
INSERT INTO "grade" VALUES('82e4e1257cd15266bfbf89922a8f2943','98519f50bbd1568cb1ed6551971ec253','4fd07afdbde35cc39c51cfd296aa6d62',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('da8b8b1252425481a88bef15d070e274','98519f50bbd1568cb1ed6551971ec253','571d3ec51ef65495831c2bc6817eac12',3.0,NULL,1.0,0);
INSERT INTO "grade" VALUES('53fb8010cbbb5683b0c8a1e031589b42','98519f50bbd1568cb1ed6551971ec253','338b1e6bda7e5f37b478a78e5e41d301',NULL,0.0,NULL,0);
CREATE TABLE grade_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "grade_cells" VALUES('4fd07afdbde35cc39c51cfd296aa6d62',2.0,'code');
INSERT INTO "grade_cells" VALUES('571d3ec51ef65495831c2bc6817eac12',3.0,'code');
INSERT INTO "grade_cells" VALUES('338b1e6bda7e5f37b478a78e5e41d301',2.0,'markdown');
CREATE TABLE notebook (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	assignment_id VARCHAR(32), 
	kernelspec VARCHAR(1024), 
	PRIMARY KEY (id), 
	UNIQUE (name, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id)
);
INSERT INTO "notebook" VALUES('8520291497ee5c6c8816ec67b3ec30d8','small','fc16c76856e15d7dafefbe0fe563614a','{"display_name": "Python 3", "language": "python", "name": "python3"}');
CREATE TABLE skewgrade_extension (
        lab TEXT, student TEXT, extension TEXT, PRIMARY KEY (lab, student));
CREATE TABLE skewgrade_format (version INTEGER NOT NULL);
INSERT INTO "skewgrade_format" VALUES(1);
CREATE TABLE skewgrade_imported (
        lab TEXT, student TEXT, notebook TEXT, grade_id TEXT, field TEXT, workbook TEXT, value,
        PRIMARY KEY (lab, student, notebook, grade_id, field));
CREATE TABLE skewgrade_result (
        lab TEXT, student TEXT, status TEXT, notes TEXT, doubted INTEGER, stamp TEXT,
        lab_digest TEXT, timestamp TEXT, marks TEXT, digests TEXT, written TEXT,
        PRIMARY KEY (lab, student));
INSERT INTO "skewgrade_result" VALUES('small','s01','graded','[]',0,'244aff4756def1d1eef3a96cb78ac0818ddee198e01669780008596cbc84b671','2c22d2bde922fd1b21ab04b0a027941744fee4d7297a0ce42571cf7151bb8edd','2027-01-16 13:00:00.000000','[["small", "test-recall", 2.0, 2.0, [], [], []], ["small", "test-rates", 3.0, 3.0, [], [], []], ["small", "why", 2.0, null, [], [], []]]','[["small", "recall", "e8e66688b489214e1b80"], ["small", "test-recall", "e8e66688b489214e1b80"], ["small", "rates", "12a3f62932076903d241"], ["small", "test-rates", "12a3f62932076903d241"], ["small", "why", "d3b5f11118d2b05eb561"]]','[["small", "why", "Most are negative.", false]]');
INSERT INTO "skewgrade_result" VALUES('small','s02','graded','[]',0,'7251858a81882c3ffd1d9c545eedd01b0531c70500547f73e08c76fc1048a59f','2c22d2bde922fd1b21ab04b0a027941744fee4d7297a0ce42571cf7151bb8edd','2027-01-16 13:00:00.000000','[["small", "test-recall", 2.0, 0.0, ["This is precision."], ["This is precision."], []], ["small", "test-rates", 3.0, 3.0, [], [], []], ["small", "why", 2.0, null, [], [], []]]','[["small", "recall", "cccb607e99324a6f3c00"], ["small", "test-recall", "cccb607e99324a6f3c00"], ["small", "rates", "12a3f62932076903d241"], ["small", "test-rates", "12a3f62932076903d241"], ["small", "why", "d27e2a66d3148189f2e8"]]','[["small", "why", "Luck.", false]]');
CREATE TABLE skewgrade_set_aside (
        lab TEXT, student TEXT, notebook TEXT, grade_id TEXT, field TEXT, digest TEXT, value,
        PRIMARY KEY (lab, student, notebook, grade_id, field, digest));
CREATE TABLE solution_cells (
	id VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "solution_cells" VALUES('19bab99e25c353f6bd675016db2d5e6c');
INSERT INTO "solution_cells" VALUES('817b1a587c8e5bf8bb21e135a02a94e3');
INSERT INTO "solution_cells" VALUES('462e2d5b53cc5058a023c03fe0f07d4f');
CREATE TABLE source_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	locked BOOLEAN NOT NULL, 
	source TEXT, 
	checksum VARCHAR(128), 
	notebook_id VARCHAR(32), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "source_cell" VALUES('44b2538a1787532b81b37bc4964f4ab3','setup','code',1,'import numpy as np

TP, FP, FN, TN = 31, 12, 19, 938','62ba96a2bd94d34fc39fd581d5e8c2c1','8520291497ee5c6c8816ec67b3ec30d8');
INSERT INTO "source_cell" VALUES('26138e683acb5155ad27c30f05b8bee7','recall','code',0,'# YOUR CODE HERE
raise NotImplementedError()','d02b2386b1eb9b063d22e68bc473d0f4','8520291497ee5c6c8816ec67b3ec30d8');
INSERT INTO "source_cell" VALUES('30202b6609355a7eb0308595a6e69943','test-recall','code',1,'assert 0 <= recall <= 1
### BEGIN HIDDEN TESTS
from skewgrade import check
check(recall, TP / (TP + FN), mistakes={''This is precision.'': TP / (TP + FP)})
### END HIDDEN TESTS','e0d7f0b8343ccbc41383e1b561faeb76','8520291497ee5c6c8816ec67b3ec30d8');
INSERT INTO "source_cell" VALUES('2991ab40580257829780d9efcd9d1996','rates','code',0,'# YOUR CODE HERE
raise NotImplementedError()','db6e846ef8598f97aaf805790551357a','8520291497ee5c6c8816ec67b3ec30d8');
INSERT INTO "source_cell" VALUES('ee2740ce3a2b5de594307f7791495fb0','test-rates','code',1,'### BEGIN HIDDEN TESTS
from skewgrade import check
check(rates, {''fpr'': FP / (FP + TN), ''fnr'': FN / (TP + FN), ''none'': float(''nan'')})
### END HIDDEN TESTS','b21bf019c7c0cd50be8366cd4800abfa','8520291497ee5c6c8816ec67b3ec30d8');
INSERT INTO "source_cell" VALUES('4d422a1acbdc5e6f9cad34bed8554971','why','markdown',0,'YOUR ANSWER HERE','91ce647a1fea1c5e62da5f8372244719','8520291497ee5c6c8816ec67b3ec30d8');
CREATE TABLE student (
	id VARCHAR(128) NOT NULL, 
	first_name VARCHAR(128), 
	last_name VARCHAR(128), 
	email VARCHAR(128), 
	lms_user_id VARCHAR(128), 
	PRIMARY KEY (id)
);
INSERT INTO "student" VALUES('s01','Simulated','One','s01@example.org','1041.0');
INSERT INTO "student" VALUES('s02','Simulated','Two','s02@example.org','1042');
INSERT INTO "student" VALUES('s03','Simulated','Three',NULL,'1043');
CREATE TABLE submitted_assignment (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	student_id VARCHAR(128), 
	timestamp DATETIME, 
	extension DATETIME, 
	PRIMARY KEY (id), 
	UNIQUE (assignment_id, student_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id), 
	FOREIGN KEY(student_id) REFERENCES student (id)
);
INSERT INTO "submitted_assignment" VALUES('edeb9362faa5564cb3ac28a90001ba3b','fc16c76856e15d7dafefbe0fe563614a','s01','2027-01-16 13:00:00.000000',NULL);
INSERT INTO "submitted_assignment" VALUES('023a325be2f658ccb5b3e7a5e4c22c30','fc16c76856e15d7dafefbe0fe563614a','s02','2027-01-16 13:00:00.000000','1970-01-02 00:00:00.000000');
CREATE TABLE submitted_notebook (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	notebook_id VARCHAR(32), 
	flagged BOOLEAN, 
	late_submission_penalty FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (notebook_id, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES submitted_assignment (id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "submitted_notebook" VALUES('4210a14214c35a8da145b9e6d645d24e','edeb9362faa5564cb3ac28a90001ba3b','8520291497ee5c6c8816ec67b3ec30d8',0,1.3);
INSERT INTO "submitted_notebook" VALUES('98519f50bbd1568cb1ed6551971ec253','023a325be2f658ccb5b3e7a5e4c22c30','8520291497ee5c6c8816ec67b3ec30d8',0,0.4);
CREATE TABLE task_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
CREATE INDEX skewgrade_notebooks ON submitted_notebook (assignment_id);
CREATE INDEX skewgrade_grades ON grade (notebook_id);
CREATE INDEX skewgrade_comments ON comment (notebook_id);
COMMIT;
