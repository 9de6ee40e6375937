BEGIN TRANSACTION;
CREATE TABLE admissions (
	bot TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	state TEXT NOT NULL, 
	update_id TEXT NOT NULL, 
	request_id TEXT, 
	PRIMARY KEY (bot, chat), 
	UNIQUE (request_id)
);
CREATE TABLE agents (
	id TEXT NOT NULL, 
	tree TEXT NOT NULL, 
	token_hash TEXT, 
	owner TEXT NOT NULL, 
	session_id TEXT, 
	run_id TEXT, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (token_hash)
);
INSERT INTO "agents" VALUES('agt_77020b0c5c7914526d32','agt_77020b0c5c7914526d32','59ef8ccfbe3a68c592b685d8d3079f510b29253ba92ff15b6e35745c7f7df040','ci',NULL,NULL,'{"id":"agt_77020b0c5c7914526d32","name":"planner","role":"default","owner":"ci","tree":"agt_77020b0c5c7914526d32","createdAt":"2026-12-25T10:13:50.748Z","lineage":[],"business":false,"interactive":true,"startedBy":[],"subjects":[],"available":[]}');
INSERT INTO "agents" VALUES('agt_5e3afd233a6e15317f3e','agt_77020b0c5c7914526d32','8b6946442c1c26d4c7148309bc48eaff1b76745d5e37821f75b58f3dad505c90','ci',NULL,NULL,'{"id":"agt_5e3afd233a6e15317f3e","name":"coder","role":"default","owner":"ci","tree":"agt_77020b0c5c7914526d32","createdAt":"2026-12-25T10:13:50.759Z","lineage":[{"agentId":"agt_77020b0c5c7914526d32","name":"planner","role":"default"}],"task":"Fix the build","business":false,"interactive":true,"startedBy":[],"subjects":[],"available":[]}');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE chat_moves (
	bot TEXT NOT NULL, 
	old_id TEXT NOT NULL, 
	new_id TEXT NOT NULL, 
	PRIMARY KEY (bot, old_id)
);
CREATE TABLE copies (
	seq INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	thread TEXT, 
	stage INTEGER NOT NULL, 
	names_source BOOLEAN NOT NULL, 
	detour TEXT, 
	state TEXT NOT NULL, 
	sends INTEGER NOT NULL, 
	last_error TEXT, 
	attached TEXT, 
	draft_by TEXT, 
	PRIMARY KEY (seq), 
	FOREIGN KEY(request_id) REFERENCES requests (id) ON DELETE CASCADE, 
	UNIQUE (id)
);
CREATE TABLE drafts (
	request_id TEXT NOT NULL, 
	person TEXT NOT NULL, 
	draft TEXT NOT NULL, 
	PRIMARY KEY (request_id, person), 
	FOREIGN KEY(request_id) REFERENCES requests (id) ON DELETE CASCADE
);
CREATE TABLE ended_runs (
	"key" TEXT NOT NULL, 
	id TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY ("key", id)
);
CREATE TABLE grants (
	seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	"key" TEXT, 
	capabilities TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	max_calls BIGINT, 
	calls BIGINT NOT NULL, 
	stopped TEXT, 
	request_id TEXT, 
	remembers TEXT, 
	history TEXT NOT NULL, 
	UNIQUE (id)
);
INSERT INTO "grants" VALUES(1,'grant_bfae0e32ab4f45f78118','agent:agt_5e3afd233a6e15317f3e','ci','["email:send"]',1798280030793,NULL,0,NULL,'hitl_cd70528ae849fcdd59d3',NULL,'[{"what": "given", "at": "2026-12-25T10:13:50.793Z", "by": "ada"}]');
CREATE TABLE holdings (
	grant_id TEXT NOT NULL, 
	capability TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	"key" TEXT, 
	expires_at BIGINT NOT NULL, 
	counted BOOLEAN NOT NULL, 
	PRIMARY KEY (grant_id, capability), 
	FOREIGN KEY(grant_id) REFERENCES grants (id) ON DELETE CASCADE
);
INSERT INTO "holdings" VALUES('grant_bfae0e32ab4f45f78118','email:send','agent:agt_5e3afd233a6e15317f3e','ci',1798280030793,0);
CREATE TABLE messages (
	bot TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	id TEXT NOT NULL, 
	thread TEXT, 
	copy_id TEXT NOT NULL, 
	shows TEXT, 
	PRIMARY KEY (bot, chat, id), 
	FOREIGN KEY(copy_id) REFERENCES copies (id) ON DELETE CASCADE
);
CREATE TABLE nudges (
	bot TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	id TEXT NOT NULL, 
	copy_id TEXT NOT NULL, 
	PRIMARY KEY (bot, chat, id), 
	FOREIGN KEY(copy_id) REFERENCES copies (id) ON DELETE CASCADE
);
CREATE TABLE outbox (
	seq INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	target TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	priority INTEGER NOT NULL, 
	concurrency INTEGER NOT NULL, 
	most_attempts INTEGER, 
	attempts INTEGER NOT NULL, 
	created_at BIGINT NOT NULL, 
	due_at BIGINT, 
	leased BOOLEAN NOT NULL, 
	last_error TEXT, 
	body TEXT, 
	PRIMARY KEY (seq), 
	FOREIGN KEY(request_id) REFERENCES requests (id) ON DELETE CASCADE, 
	UNIQUE (id)
);
CREATE TABLE pending_counts (
	owner TEXT NOT NULL, 
	pending INTEGER NOT NULL, 
	PRIMARY KEY (owner)
);
INSERT INTO "pending_counts" VALUES('ci',1);
CREATE TABLE preferences (
	person TEXT NOT NULL, 
	chosen TEXT NOT NULL, 
	PRIMARY KEY (person)
);
CREATE TABLE rated_policy (
	digest TEXT NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "rated_policy" VALUES('a2752b4e7061adf174fa355963ed8ff441c379aeed0a9c514a3fdbcb96d6ccc3');
CREATE TABLE requests (
	seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	status TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT, 
	stage INTEGER NOT NULL, 
	stage_ends_at BIGINT, 
	deliver_at BIGINT, 
	due_at BIGINT, 
	delivery TEXT NOT NULL, 
	stuck BOOLEAN NOT NULL, 
	credential TEXT NOT NULL, 
	idempotency_key TEXT, 
	fingerprint TEXT, 
	tree TEXT, 
	pending BOOLEAN NOT NULL, 
	owner TEXT NOT NULL, 
	addressee TEXT, 
	producer TEXT, 
	agent_id TEXT, 
	run_id TEXT, 
	session_id TEXT, 
	feature TEXT, 
	entity TEXT, 
	responder TEXT, 
	decided_at BIGINT, 
	open_scope TEXT, 
	expiry_order BIGINT NOT NULL, 
	risk_order BIGINT NOT NULL, 
	search TEXT NOT NULL, 
	payload TEXT NOT NULL, 
	context TEXT NOT NULL, 
	rules TEXT NOT NULL, 
	deliberation TEXT, 
	reminders TEXT, 
	closure TEXT, 
	sequel TEXT, 
	UNIQUE (id)
);
INSERT INTO "requests" VALUES(1,'hitl_3aa7323342dd2d55a977','approval','answered',1798193630692,NULL,0,NULL,NULL,NULL,'inbox_only',0,'key:ci',NULL,NULL,NULL,0,'ci',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'person',1798193630710,NULL,283273170341348,846223123762660,'deploy v2? ./deploy.sh v2','{"title":"Deploy v2?","parseMode":"plain","operation":"./deploy.sh v2","actions":[{"id":"approve","label":"Approve","style":"success"},{"id":"deny","label":"Deny","style":"danger"}],"allowReply":true,"cancellable":true,"tags":["prod"],"metadata":{"pull_request":7}}','{"askedBy":"key:ci","blocking":false}','{"owner":"ci","credential":"key:ci","risk":"moderate","humanOnly":true,"ownersOnly":true,"stages":[{"audience":"tier","to":["owners","addressee","supervisor:*"],"agree":1,"minConfidence":0.0,"vouches":false,"approvalsNeeded":1}],"agentPath":[],"supervisors":[{"name":"triage","mayDecide":true}],"startedBy":[],"approvalsNeeded":1,"notBy":[],"operationDigest":"6b7cabd700b4d3d3b4df1466ee4dc4b89ba5eebc204e4ddf77ffe610b16f518b"}',NULL,NULL,'{"status":"answered","at":"2026-12-25T10:13:50.710Z","outcome":{"verdict":"approved","label":"Approve","quote":null,"responder":"person","timedOut":false},"response":{"actionId":"approve"},"by":"ada","surface":"api"}',NULL);
INSERT INTO "requests" VALUES(2,'hitl_1d5c5bacea1634fc946e','approval','pending',1798193630719,NULL,1,NULL,NULL,NULL,'inbox_only',0,'key:ci',NULL,NULL,NULL,1,'ci',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,283273170341375,846223123762687,'pay?','{"title":"Pay?","parseMode":"plain","actions":[{"id":"approve","label":"Approve","style":"success"},{"id":"deny","label":"Deny","style":"danger"}],"allowReply":true,"cancellable":true,"tags":[],"metadata":{}}','{"askedBy":"key:ci","blocking":false}','{"owner":"ci","credential":"key:ci","risk":"moderate","humanOnly":true,"ownersOnly":true,"stages":[{"audience":"tier","to":["supervisor:*"],"lastsMs":3600000,"agree":1,"minConfidence":0.0,"vouches":false,"approvalsNeeded":1},{"audience":"tier","to":["owners"],"agree":1,"minConfidence":0.0,"vouches":false,"approvalsNeeded":1}],"agentPath":[],"route":"triaged","supervisors":[{"name":"triage","mayDecide":true}],"startedBy":[],"approvalsNeeded":2,"notBy":[],"operationDigest":"424edc8951bfbccaeed07bcd45363a61ae5ef2fece6823b44331dca28a305926"}','{"votes":[{"by":"ada","tier":1,"at":"2026-12-25T10:13:50.740Z","response":{"actionId":"approve"}}],"advice":[{"by":"key:triage","tier":0,"at":"2026-12-25T10:13:50.729Z","escalated":true,"reason":"Not mine."}],"cleared":[]}',NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'hitl_20c144fae38e82d305eb','question','answered',1798193630767,NULL,0,NULL,NULL,NULL,'inbox_only',0,'agent:agt_5e3afd233a6e15317f3e',NULL,NULL,'agt_77020b0c5c7914526d32',0,'ci',NULL,NULL,'agt_5e3afd233a6e15317f3e',NULL,NULL,NULL,NULL,'person',1798193630777,NULL,283273170341423,1127698100473391,'which region? eu us coder','{"parseMode":"plain","questions":[{"question":"Which region?","options":[{"id":"eu","label":"eu"},{"id":"us","label":"us"}],"multiSelect":false}],"allowReply":true,"cancellable":true,"tags":[],"metadata":{}}','{"askedBy":"role:default","blocking":true,"agentId":"agt_5e3afd233a6e15317f3e","agentName":"coder","role":"default","task":"Fix the build","lineage":[{"agentId":"agt_77020b0c5c7914526d32","name":"planner","role":"default"}]}','{"owner":"ci","credential":"agent:agt_5e3afd233a6e15317f3e","risk":"safe","humanOnly":false,"ownersOnly":false,"stages":[{"audience":"tier","to":["owners","addressee","supervisor:*"],"agree":1,"minConfidence":0.0,"vouches":false,"approvalsNeeded":1}],"tree":"agt_77020b0c5c7914526d32","agentPath":["agt_77020b0c5c7914526d32","agt_5e3afd233a6e15317f3e"],"supervisors":[{"name":"triage","mayDecide":true}],"startedBy":[],"approvalsNeeded":1,"notBy":[],"operationDigest":"424edc8951bfbccaeed07bcd45363a61ae5ef2fece6823b44331dca28a305926"}',NULL,NULL,'{"status":"answered","at":"2026-12-25T10:13:50.777Z","outcome":{"verdict":"answered","label":"eu","quote":"eu","responder":"person","timedOut":false},"response":{"answers":[{"selected":["eu"]}]},"by":"ada","surface":"api"}',NULL);
INSERT INTO "requests" VALUES(4,'hitl_cd70528ae849fcdd59d3','grant_request','answered',1798193630783,NULL,0,NULL,NULL,NULL,'inbox_only',0,'agent:agt_5e3afd233a6e15317f3e',NULL,NULL,'agt_77020b0c5c7914526d32',0,'ci',NULL,NULL,'agt_5e3afd233a6e15317f3e',NULL,NULL,NULL,NULL,'person',1798193630793,NULL,283273170341439,283273170341439,'allow email:send? the newsletter email:send coder','{"title":"Allow email:send?","parseMode":"plain","actions":[{"id":"approve","label":"Approve","style":"success"},{"id":"deny","label":"Deny","style":"danger"}],"allowReply":true,"cancellable":true,"tags":[],"metadata":{},"capabilities":["email:send"],"reason":"The newsletter","scope":"agent:agt_5e3afd233a6e15317f3e","lifeHours":24,"declared":{"email:send":{"risk":"restricted","approval":true,"adminOnly":false,"lifeHours":24}}}','{"askedBy":"role:default","blocking":false,"agentId":"agt_5e3afd233a6e15317f3e","agentName":"coder","role":"default","task":"Fix the build","lineage":[{"agentId":"agt_77020b0c5c7914526d32","name":"planner","role":"default"}]}','{"owner":"ci","credential":"agent:agt_5e3afd233a6e15317f3e","risk":"restricted","humanOnly":true,"ownersOnly":true,"stages":[{"audience":"tier","to":["owners","addressee","supervisor:*"],"agree":1,"minConfidence":0.0,"vouches":false,"approvalsNeeded":1}],"tree":"agt_77020b0c5c7914526d32","agentPath":["agt_77020b0c5c7914526d32","agt_5e3afd233a6e15317f3e"],"supervisors":[{"name":"triage","mayDecide":true}],"startedBy":[],"approvalsNeeded":1,"notBy":[],"operationDigest":"424edc8951bfbccaeed07bcd45363a61ae5ef2fece6823b44331dca28a305926","leastRisk":"safe"}',NULL,NULL,'{"status":"answered","at":"2026-12-25T10:13:50.793Z","outcome":{"verdict":"approved","label":"Approve","quote":null,"responder":"person","timedOut":false,"granted":{"capabilities":["email:send"],"lifeHours":24},"grantId":"grant_bfae0e32ab4f45f78118"},"response":{"actionId":"approve"},"by":"ada","surface":"api"}',NULL);
INSERT INTO "requests" VALUES(5,'hitl_466503d399a7160af256','input','answered',1798193630807,NULL,0,NULL,NULL,NULL,'inbox_only',0,'key:ci',NULL,NULL,NULL,0,'ci',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'person',1798193630816,NULL,283273170341463,1127698100473431,'the key?','{"title":"The key?","parseMode":"plain","responseSchema":{"type":"object","properties":{"key":{"type":"string","writeOnly":true}}},"allowReply":false,"cancellable":true,"tags":[],"metadata":{},"secretFields":["key"]}','{"askedBy":"key:ci","blocking":true}','{"owner":"ci","credential":"key:ci","risk":"safe","humanOnly":true,"ownersOnly":false,"stages":[{"audience":"tier","to":["owners","addressee","supervisor:*"],"agree":1,"minConfidence":0.0,"vouches":false,"approvalsNeeded":1}],"agentPath":[],"supervisors":[{"name":"triage","mayDecide":true}],"startedBy":[],"approvalsNeeded":1,"notBy":[],"operationDigest":"424edc8951bfbccaeed07bcd45363a61ae5ef2fece6823b44331dca28a305926"}',NULL,NULL,'{"status":"answered","at":"2026-12-25T10:13:50.816Z","outcome":{"verdict":"submitted","label":"Submitted","quote":"Key: provided","responder":"person","timedOut":false},"response":{"data":{"key":{"secretRef":"sec_fb62aa16fe7d3129a30a"}}},"by":"ada","surface":"api"}',NULL);
INSERT INTO "requests" VALUES(6,'hitl_14b0aaf41ddca2dd9511','approval','cancelled',1798193630824,NULL,0,NULL,NULL,NULL,'inbox_only',0,'key:ci',NULL,NULL,NULL,0,'ci',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'other',1798193630833,NULL,283273170341480,846223123762792,'never mind?','{"title":"Never mind?","parseMode":"plain","actions":[{"id":"approve","label":"Approve","style":"success"},{"id":"deny","label":"Deny","style":"danger"}],"allowReply":true,"cancellable":true,"tags":[],"metadata":{}}','{"askedBy":"key:ci","blocking":false}','{"owner":"ci","credential":"key:ci","risk":"moderate","humanOnly":true,"ownersOnly":true,"stages":[{"audience":"tier","to":["owners","addressee","supervisor:*"],"agree":1,"minConfidence":0.0,"vouches":false,"approvalsNeeded":1}],"agentPath":[],"supervisors":[{"name":"triage","mayDecide":true}],"startedBy":[],"approvalsNeeded":1,"notBy":[],"operationDigest":"424edc8951bfbccaeed07bcd45363a61ae5ef2fece6823b44331dca28a305926"}',NULL,NULL,'{"status":"cancelled","at":"2026-12-25T10:13:50.833Z","outcome":{"verdict":"closed","label":"Closed","quote":"Not needed.","responder":"other","timedOut":false},"by":"key:ci","surface":"api"}',NULL);
CREATE TABLE run_starters (
	owner TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	supervisor TEXT NOT NULL, 
	PRIMARY KEY (owner, run_id, supervisor)
);
CREATE TABLE secrets (
	ref TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	key_id TEXT NOT NULL, 
	nonce BLOB NOT NULL, 
	ciphertext BLOB NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (ref), 
	FOREIGN KEY(request_id) REFERENCES requests (id) ON DELETE CASCADE
);
INSERT INTO "secrets" VALUES('sec_fb62aa16fe7d3129a30a','hitl_466503d399a7160af256','1b02e199cb9e0885',X'4EBC8589C4DF2576E12FAFAC',X'75BD18AD13A260B48C10D8C9872EB80BA9DB6ABDC04A26C9969675D3E1DB0F',1798280030816);
CREATE TABLE seen_updates (
	request_id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	update_id TEXT NOT NULL, 
	PRIMARY KEY (request_id, bot, update_id), 
	FOREIGN KEY(request_id) REFERENCES requests (id) ON DELETE CASCADE
);
CREATE TABLE sign_ins (
	token_hash TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	person TEXT NOT NULL, 
	only_request TEXT, 
	landing TEXT, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (token_hash)
);
CREATE TABLE steps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	request_id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	actor TEXT, 
	surface TEXT, 
	detail TEXT, 
	FOREIGN KEY(request_id) REFERENCES requests (id) ON DELETE CASCADE
);
INSERT INTO "steps" VALUES(1,'hitl_3aa7323342dd2d55a977','requested',1798193630694,'key:ci','api',NULL);
INSERT INTO "steps" VALUES(2,'hitl_3aa7323342dd2d55a977','answered',1798193630710,'ada','api','{"verdict": "approved"}');
INSERT INTO "steps" VALUES(3,'hitl_1d5c5bacea1634fc946e','requested',1798193630720,'key:ci','api',NULL);
INSERT INTO "steps" VALUES(4,'hitl_1d5c5bacea1634fc946e','escalated',1798193630729,'key:triage','api','{"note": "Not mine."}');
INSERT INTO "steps" VALUES(5,'hitl_1d5c5bacea1634fc946e','voted',1798193630740,'ada','api','{"verdict": "approved"}');
INSERT INTO "steps" VALUES(6,'hitl_20c144fae38e82d305eb','requested',1798193630768,'agent:agt_5e3afd233a6e15317f3e','api',NULL);
INSERT INTO "steps" VALUES(7,'hitl_20c144fae38e82d305eb','answered',1798193630777,'ada','api','{"verdict": "answered"}');
INSERT INTO "steps" VALUES(8,'hitl_cd70528ae849fcdd59d3','requested',1798193630784,'agent:agt_5e3afd233a6e15317f3e','api',NULL);
INSERT INTO "steps" VALUES(9,'hitl_cd70528ae849fcdd59d3','answered',1798193630793,'ada','api','{"verdict": "approved"}');
INSERT INTO "steps" VALUES(10,'hitl_466503d399a7160af256','requested',1798193630808,'key:ci','api',NULL);
INSERT INTO "steps" VALUES(11,'hitl_466503d399a7160af256','answered',1798193630816,'ada','api','{"verdict": "submitted"}');
INSERT INTO "steps" VALUES(12,'hitl_14b0aaf41ddca2dd9511','requested',1798193630825,'key:ci','api',NULL);
INSERT INTO "steps" VALUES(13,'hitl_14b0aaf41ddca2dd9511','cancelled',1798193630833,'key:ci','api','{"verdict": "closed"}');
CREATE TABLE terms (
	request_seq INTEGER NOT NULL, 
	term TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (request_seq, term, value), 
	FOREIGN KEY(request_seq) REFERENCES requests (seq) ON DELETE CASCADE
);
INSERT INTO "terms" VALUES(1,'tag','prod');
INSERT INTO "terms" VALUES(3,'agent','agt_5e3afd233a6e15317f3e');
INSERT INTO "terms" VALUES(3,'agent','agt_77020b0c5c7914526d32');
INSERT INTO "terms" VALUES(4,'capability','email:send');
INSERT INTO "terms" VALUES(4,'agent','agt_5e3afd233a6e15317f3e');
INSERT INTO "terms" VALUES(4,'agent','agt_77020b0c5c7914526d32');
CREATE INDEX agents_of_run ON agents (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX agents_of_session ON agents (session_id) WHERE session_id IS NOT NULL;
CREATE INDEX agents_of_tree ON agents (tree);
CREATE INDEX grants_of_subject ON grants (subject, seq);
CREATE INDEX requests_by_addressee ON requests (addressee, seq) WHERE addressee IS NOT NULL;
CREATE INDEX requests_by_agent_id ON requests (agent_id, seq) WHERE agent_id IS NOT NULL;
CREATE INDEX requests_by_decision ON requests (decided_at, seq, status, kind, owner, addressee, producer, agent_id) WHERE decided_at IS NOT NULL;
CREATE INDEX requests_by_entity ON requests (entity, seq) WHERE entity IS NOT NULL;
CREATE INDEX requests_by_expiry ON requests (pending, expiry_order, seq, decided_at, status, kind, owner, addressee, producer, agent_id);
CREATE INDEX requests_by_feature ON requests (feature, seq) WHERE feature IS NOT NULL;
CREATE INDEX requests_by_kind ON requests (kind, seq);
CREATE INDEX requests_by_open_scope ON requests (open_scope, seq) WHERE open_scope IS NOT NULL;
CREATE INDEX requests_by_owner ON requests (owner, seq);
CREATE INDEX requests_by_producer ON requests (producer, seq) WHERE producer IS NOT NULL;
CREATE INDEX requests_by_responder ON requests (responder, seq) WHERE responder IS NOT NULL;
CREATE INDEX requests_by_risk ON requests (pending, risk_order, seq, decided_at, status, kind, owner, addressee, producer, agent_id);
CREATE INDEX requests_by_run_id ON requests (run_id, seq) WHERE run_id IS NOT NULL;
CREATE INDEX requests_by_session_id ON requests (session_id, seq) WHERE session_id IS NOT NULL;
CREATE INDEX requests_by_status ON requests (status, seq);
CREATE INDEX requests_due ON requests (due_at) WHERE due_at IS NOT NULL;
CREATE UNIQUE INDEX requests_idempotency ON requests (credential, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX requests_of_tree ON requests (tree, status, kind) WHERE tree IS NOT NULL;
CREATE INDEX requests_stuck ON requests (stuck, seq) WHERE stuck = true;
CREATE INDEX copies_in_chat ON copies (bot, chat);
CREATE INDEX copies_of_request ON copies (request_id);
CREATE INDEX holdings_of_subject ON holdings (subject, capability, expires_at);
CREATE INDEX outbox_due ON outbox (due_at, lane);
CREATE INDEX outbox_lane ON outbox (lane, priority, seq);
CREATE INDEX outbox_of_request ON outbox (request_id);
CREATE INDEX secrets_of_request ON secrets (request_id);
CREATE INDEX steps_of_request ON steps (request_id);
CREATE INDEX terms_by_value ON terms (term, value, request_seq);
CREATE INDEX messages_in_thread ON messages (bot, chat, thread);
CREATE INDEX messages_of_copy ON messages (copy_id);
CREATE INDEX nudges_of_copy ON nudges (copy_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('requests',6);
INSERT INTO "sqlite_sequence" VALUES('steps',13);
INSERT INTO "sqlite_sequence" VALUES('grants',1);
COMMIT;
