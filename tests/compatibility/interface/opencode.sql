BEGIN TRANSACTION;
CREATE TABLE account(token);
INSERT INTO "account" VALUES('dummy');
CREATE TABLE control_account(token);
INSERT INTO "control_account" VALUES('dummy');
CREATE TABLE credential(token);
INSERT INTO "credential" VALUES('dummy');
CREATE TABLE event (aggregate_id TEXT);
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
INSERT INTO "event" VALUES('s');
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
INSERT INTO "message" VALUES('msg_00000001','s',1798000001000,1798000001000,'{"role": "user", "time": {"created": 1798000001000}}');
INSERT INTO "message" VALUES('msg_00000003','s',1798000003000,1798000004000,'{"role":"assistant","time":{"created":1798000003000,"completed":1798000004000},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_00000005','s',1798000006000,1798000006000,'{"role": "user", "time": {"created": 1798000006000}}');
INSERT INTO "message" VALUES('msg_00000007','s',1798000008000,1798000009000,'{"role":"assistant","time":{"created":1798000008000,"completed":1798000009000},"finish":"stop"}');
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT);
INSERT INTO "part" VALUES('prt_00000002','msg_00000001','{"type": "text", "text": "what time zone is the server in?"}');
INSERT INTO "part" VALUES('prt_00000004','msg_00000003','{"type": "text", "text": "It is on UTC."}');
INSERT INTO "part" VALUES('prt_00000006','msg_00000005','{"type": "text", "text": "write a handoff for tomorrow"}');
INSERT INTO "part" VALUES('prt_00000008','msg_00000007','{"type": "text", "text": "Handoff for tomorrow\n\nDone: the rounding fix.\nNext step: open the PR."}');
CREATE TABLE project (id TEXT PRIMARY KEY, worktree TEXT);
CREATE TABLE session (
    id TEXT PRIMARY KEY, project_id TEXT, parent_id TEXT, directory TEXT, title TEXT, revert TEXT, time_created INTEGER
);
INSERT INTO "session" VALUES('s','p',NULL,'/srv/shop','New session - 2026-01-01',NULL,1798000000000);
CREATE TABLE session_message (
    id TEXT PRIMARY KEY, session_id TEXT, type TEXT, time_created INTEGER, time_updated INTEGER, data TEXT
);
CREATE TABLE session_share(token);
INSERT INTO "session_share" VALUES('dummy');
COMMIT;
