BEGIN TRANSACTION;
CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id DEFAULT 's1',
                role, content, tool_calls, tool_call_id, finish_reason, timestamp);
INSERT INTO "messages" VALUES(1,'s1','user','what time zone is the server in?',NULL,NULL,NULL,1.79821939103308629987e+09);
INSERT INTO "messages" VALUES(2,'s1','assistant','It is on UTC.',NULL,NULL,'stop',1.79821939104310631754e+09);
INSERT INTO "messages" VALUES(3,'s1','user','write a handoff for tomorrow',NULL,NULL,NULL,1.79821939105310940739e+09);
INSERT INTO "messages" VALUES(4,'s1','assistant','Handoff for tomorrow

Done: the rounding fix.
Next step: open the PR.',NULL,NULL,'stop',1.79821939106311249733e+09);
CREATE TABLE sessions (id TEXT PRIMARY KEY);
INSERT INTO "sessions" VALUES('s1');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',4);
COMMIT;
