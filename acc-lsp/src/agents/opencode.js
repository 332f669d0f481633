// Written by `acc-lsp setup opencode`, which replaces any changes. It reports OpenCode's tool calls
// to acc-lsp, and stops an edit of a file that another worker holds. OpenCode 1 calls `server`, and
// OpenCode 2 calls `setup`.
import { execFile } from "node:child_process";

const ACC_LSP = "acc-lsp";
const TOOLS = /^(edit|multiedit|write|apply_patch|patch|bash|shell|acc_.*)$/;

/**
 * @typedef {{ deny?: string, context?: string }} Answer
 * @typedef {{ sessionID: string, tool: string, id: string, input: unknown }} ToolCall
 * @typedef {{ parentID?: string, agent?: string }} SessionInfo
 */

/**
 * Any failure is a pass.
 * @param {object} payload
 * @returns {Promise<Answer>}
 */
function ask(payload) {
  const printed = new Promise((resolve) => {
    const child = execFile(ACC_LSP, ["hook", "opencode"], { timeout: 60_000 }, (_, out) => resolve(out));
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
  return printed.then(JSON.parse).catch(() => ({}));
}

/**
 * @param {string} cwd
 * @param {(id: string) => Promise<SessionInfo | undefined>} lookUp
 */
function connect(cwd, lookUp) {
  /** @type {Map<string, Promise<{ ids: object, briefing?: string }>>} */
  const sessions = new Map();

  /** A session with a parent is a sub-agent of the topmost one. @param {string} id */
  async function start(id) {
    const own = await lookUp(id).catch(() => undefined);
    const parent = own?.parentID && (await session(own.parentID)).ids;
    const ids = parent ? { ...parent, agent_id: id, agent_type: own.agent } : { session_id: id };
    return { ids, briefing: (await ask({ hook_event_name: "session.start", cwd, ...ids })).context };
  }

  /** @param {string} id */
  function session(id) {
    if (!sessions.has(id)) sessions.set(id, start(id));
    return sessions.get(id);
  }

  /** @param {string} event @param {ToolCall} call @returns {Promise<Answer>} */
  async function tool(event, { sessionID, tool, id, input }) {
    if (!TOOLS.test(tool)) return {};
    const call = { tool_name: tool, tool_use_id: id, tool_input: input };
    return ask({ hook_event_name: event, cwd, ...(await session(sessionID)).ids, ...call });
  }

  /** @param {string} event @param {string} id */
  async function tell(event, id) {
    const known = await sessions.get(id);
    if (event === "session.end") sessions.delete(id);
    if (known) await ask({ hook_event_name: event, cwd, ...known.ids });
  }

  return {
    briefing: async (/** @type {string} */ id) => (await session(id)).briefing,
    async before(/** @type {ToolCall} */ call) {
      const { deny } = await tool("tool.execute.before", call);
      if (deny) throw new Error(deny);
    },
    after: async (/** @type {ToolCall} */ call) => (await tool("tool.execute.after", call)).context,
    failed: (/** @type {ToolCall} */ call) => tool("tool.execute.error", call),
    idle: (/** @type {string} */ id) => tell("session.idle", id),
    end: (/** @type {string} */ id) => tell("session.end", id),
    async close() {
      for (const id of [...sessions.keys()].reverse()) await tell("session.end", id);
    },
  };
}

export default {
  id: "acc-lsp",

  async server({ directory, client }) {
    const acc = connect(directory, async (id) => (await client.session.get({ path: { id } })).data);
    return {
      async "experimental.chat.system.transform"({ sessionID }, { system }) {
        const text = sessionID && (await acc.briefing(sessionID));
        if (text) system.push(text);
      },
      "tool.execute.before": (call, { args }) => acc.before({ ...call, id: call.callID, input: args }),
      async "tool.execute.after"(call, result) {
        const text = await acc.after({ ...call, id: call.callID, input: call.args });
        if (text && Array.isArray(result.content)) result.content.push({ type: "text", text });
        else if (text) result.output += `\n\n${text}`;
      },
      async event({ event: { type, properties } }) {
        if (type === "session.idle") await acc.idle(properties.sessionID);
        if (type === "session.deleted") await acc.end(properties.info.id);
      },
      dispose: acc.close,
    };
  },

  async setup(ctx) {
    const acc = connect(ctx.location.directory, async (sessionID) => ctx.session.get({ sessionID }));
    await ctx.session.hook("context", async ({ sessionID, system }) => {
      const text = await acc.briefing(sessionID);
      if (text) system.push({ type: "text", text });
    });
    await ctx.tool.hook("execute.before", acc.before);
    await ctx.tool.hook("execute.after", async (call) => {
      if (call.status !== "completed") return void (await acc.failed(call));
      const text = await acc.after(call);
      if (!text) return;
      const { content = [] } = call.result;
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
      call.result = { ...call.result, content: [...parts, { type: "text", text }] };
    });
    const stop = new AbortController();
    const listen = async () => {
      for await (const { type, data } of ctx.event.subscribe({ signal: stop.signal })) {
        if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) await acc.idle(data.sessionID);
        if (type === "session.deleted") await acc.end(data.sessionID);
      }
    };
    listen().catch(() => {});
    return () => (stop.abort(), acc.close());
  },
};
