// Kindex for OpenCode V1 (from 1.18.29) and V2. It runs the same `kin` commands that other hosts run as hooks.
import { spawn } from "node:child_process";

const HOOKS = {};

// How many hints a session keeps in its system text, beside the briefing.
const KEPT_HINTS = 8;

// Resolves to kin's answer, or to {} whatever goes wrong.
function ask(event, payload) {
  const { command, seconds } = HOOKS[event];
  let timer;
  return new Promise((resolve) => {
    const input = JSON.stringify(payload);
    const child = spawn(command[0], command.slice(1), { stdio: ["pipe", "pipe", "ignore"] });
    let output = "";
    timer = setTimeout(() => {
      child.kill("SIGKILL");
      resolve("{}");
    }, seconds * 1000);
    child.on("error", () => resolve("{}"));
    child.on("close", () => resolve(output));
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.stdin.on("error", () => {});
    child.stdin.end(input);
  })
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}))
    .finally(() => clearTimeout(timer));
}

// What both versions do, for the sessions of one folder. `folderOf` may know better for a session.
function sessionsIn(directory, folderOf = async () => undefined) {
  const sessions = new Map();
  const session = (id) => {
    if (!sessions.has(id)) sessions.set(id, { hints: [], folder: folderOf(id).catch(() => undefined) });
    return sessions.get(id);
  };
  const send = async (event, id, fields) =>
    ask(event, { session_id: id, cwd: (await session(id).folder) ?? directory, ...fields });
  const hint = async (event, id, fields) => {
    const answer = await send(event, id, fields);
    if (answer.context) session(id).hints = [...session(id).hints, answer.context].slice(-KEPT_HINTS);
    return answer;
  };
  const briefing = (id) => (session(id).briefing ??= send("SessionStart", id, { source: session(id).source ?? "startup" }));
  const unprime = (id) => Object.assign(session(id), { briefing: undefined, hints: [], source: "compact" });

  return {
    async systemTexts(id) {
      return id ? [(await briefing(id)).context, ...session(id).hints].filter(Boolean) : [];
    },
    async prompt(id, prompt) {
      await briefing(id); // First, so that hints do not repeat it.
      await hint("UserPromptSubmit", id, { prompt });
    },
    async tool(id, name, input) {
      if (!new RegExp(HOOKS.PreToolUse.tools).test(name)) return;
      const { hold } = await hint("PreToolUse", id, { tool_name: name, tool_input: input });
      if (hold) throw new Error(hold);
    },
    // Resolves to a reminder to capture, for the command's own output: in the system text it would go on nagging.
    async ran(id, name, input, output, exit, parentOf) {
      if (!HOOKS.PostToolUse || !new RegExp(HOOKS.PostToolUse.tools).test(name) || exit !== 0) return "";
      if (await (session(id).parent ??= parentOf(id).catch(() => undefined))) return "";
      const fields = { tool_name: name, tool_input: input, tool_response: { output, exit_code: exit } };
      return (await send("PostToolUse", id, fields)).context ?? "";
    },
    async compacting(id) {
      await send("PreCompact", id);
      unprime(id);
    },
    // The stream also carries the events of other folders' sessions.
    async event(type, id, text) {
      if (!sessions.has(id)) return;
      if (text) session(id).lastText = text;
      if (type === "session.deleted") sessions.delete(id);
      if (type === "session.compacted" || type === "session.compaction.ended") unprime(id);
      if (type === "session.idle") await hint("Stop", id, { last_assistant_message: session(id).lastText ?? "" });
    },
  };
}

export default {
  id: "kindex",

  async setup(ctx) {
    const folderOf = async (sessionID) => (await ctx.session.get({ sessionID })).location.directory;
    const kin = sessionsIn(ctx.location.directory, folderOf);
    await ctx.session.hook("context", async (event) => {
      for (const text of await kin.systemTexts(event.sessionID)) event.system.push({ type: "text", text });
    });
    await ctx.session.hook("prompt", (event) => kin.prompt(event.sessionID, event.prompt?.text ?? ""));
    await ctx.session.hook("compaction", (event) => kin.compacting(event.sessionID));
    await ctx.tool.hook("execute.before", (event) => kin.tool(event.sessionID, event.tool, event.input));
    const parentOf = async (sessionID) => (await ctx.session.get({ sessionID })).parentID;
    await ctx.tool.hook("execute.after", async ({ sessionID, tool, input, result }) => {
      if (!Array.isArray(result?.content)) return;
      const output = result.content.map((part) => part.text ?? "").join("\n");
      const text = await kin.ran(sessionID, tool, input, output, result.metadata?.exit, parentOf);
      if (text) result.content = [...result.content, { type: "text", text }];
    });
    const controller = new AbortController();
    (async () => {
      for await (const { type, data } of ctx.event.subscribe({ signal: controller.signal })) {
        await kin.event(type, data?.sessionID, type === "session.text.ended" && data?.text);
      }
    })().catch(() => {});
    return () => controller.abort();
  },

  async server({ directory, client }) {
    const kin = sessionsIn(directory);
    const parentOf = async (id) => (await client.session.get({ path: { id } })).data.parentID;
    return {
      "experimental.chat.system.transform": async (input, output) => {
        output.system.push(...(await kin.systemTexts(input.sessionID)));
      },
      "chat.message": (input, output) => {
        const typed = (output.parts ?? []).filter((part) => part.type === "text" && !part.synthetic);
        return kin.prompt(input.sessionID, typed.map((part) => part.text).join("\n"));
      },
      "tool.execute.before": (input, output) => kin.tool(input.sessionID, input.tool, output.args),
      "tool.execute.after": async ({ sessionID, tool, args }, output) => {
        const text = await kin.ran(sessionID, tool, args, output?.output, output?.metadata?.exit, parentOf);
        if (text) output.output += `\n\n${text}`;
      },
      "experimental.session.compacting": (input) => kin.compacting(input.sessionID),
      "experimental.text.complete": (input, output) => kin.event("text", input.sessionID, output.text),
      event: ({ event }) => kin.event(event.type, event.properties?.sessionID ?? event.properties?.info?.id),
    };
  },
};
