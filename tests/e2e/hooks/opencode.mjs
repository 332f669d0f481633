// Plays OpenCode 1 or 2 to the plugin, in a repository where `ada` holds src/auth.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import plugin from "./plugin.mjs";

const directory = process.cwd();
const info = (id) => (id === "child" ? { parentID: "main", agent: "general" } : {});

async function first() {
  const client = { session: { get: async ({ path }) => ({ data: info(path.id) }) } };
  const hooks = await plugin.server({ directory, client });
  return {
    async system(sessionID, system = []) {
      await hooks["experimental.chat.system.transform"]({ sessionID }, { system });
      return system.join();
    },
    async use(sessionID, tool, args, work) {
      const [call, result] = [{ tool, sessionID, callID: "call" }, { output: "done" }];
      await hooks["tool.execute.before"](call, { args });
      work();
      await hooks["tool.execute.after"]({ ...call, args }, result);
      return result.output;
    },
    idle: (sessionID) => hooks.event({ event: { type: "session.idle", properties: { sessionID } } }),
    close: hooks.dispose,
  };
}

async function second() {
  const hooks = {};
  const hook = async (name, callback) => (hooks[name] = callback);
  const [sent, handled] = [Promise.withResolvers(), Promise.withResolvers()];
  async function* subscribe() {
    yield await sent.promise;
    handled.resolve();
  }
  const session = { hook, get: async ({ sessionID }) => info(sessionID) };
  const close = await plugin.setup({ location: { directory }, session, tool: { hook }, event: { subscribe } });
  return {
    async system(sessionID, system = []) {
      await hooks.context({ sessionID, system });
      return system.map((part) => part.text).join();
    },
    async use(sessionID, tool, input, work) {
      const call = { tool, sessionID, id: "call", input };
      await hooks["execute.before"](call);
      work();
      const done = { ...call, status: "completed", result: { content: "done" } };
      await hooks["execute.after"](done);
      return JSON.stringify(done.result.content);
    },
    idle(sessionID) {
      sent.resolve({ type: "session.execution.succeeded", data: { sessionID } });
      return handled.promise;
    },
    close,
  };
}

const isFirst = process.argv[2] === "1";
const opencode = await (isFirst ? first() : second());
const write = (session, path) =>
  opencode.use(session, "write", { [isFirst ? "filePath" : "path"]: path }, () => writeFileSync(path, session));

assert.match(await opencode.system("main"), /`ada` holds `src\/auth`/);
await assert.rejects(write("main", "src/auth/login.ts"), /claimed by `ada`/);
await write("child", "src/db/pool.ts");
await assert.rejects(write("main", "src/db/pool.ts"), /\/general-.*your own sub-agent/);
await opencode.idle("child");
await write("main", "src/db/pool.ts");
const damage = () => writeFileSync("src/auth/login.ts", "");
const result = await opencode.use("main", isFirst ? "bash" : "shell", { command: "make" }, damage);
assert.match(result, /done[^]*changed while your command ran/);
await opencode.close();
