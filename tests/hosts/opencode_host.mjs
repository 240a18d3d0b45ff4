// Stands in for OpenCode: plays one session against the plugin, and prints what the model would have seen.
const [file, version, directory, prompt, path] = process.argv.slice(2);
const plugin = (await import(file)).default;
const sessionID = `session-${version}`;

async function v1() {
  const hooks = await plugin.server({ directory });
  return {
    async system() {
      const output = { system: [] };
      await hooks["experimental.chat.system.transform"]({ sessionID }, output);
      return output.system;
    },
    prompt: (text) => hooks["chat.message"]({ sessionID }, { parts: [{ type: "text", text }] }),
    tool: (tool, args) => hooks["tool.execute.before"]({ sessionID, tool }, { args }),
    compact: () => hooks["experimental.session.compacting"]({ sessionID }, {}),
    async finish(text) {
      await hooks["experimental.text.complete"]({ sessionID }, { text });
      await hooks.event({ event: { type: "session.idle", properties: { sessionID } } });
    },
  };
}

async function v2() {
  const hooks = {};
  const hook = async (name, callback) => (hooks[name] = callback);
  const [emit, emitted, drain, drained] = [0, 1].flatMap(() => {
    let settle;
    const promise = new Promise((resolve) => (settle = resolve));
    return [settle, promise];
  });
  async function* subscribe() {
    yield* await emitted;
    drain();
  }
  const get = async () => ({ location: { directory } });
  await plugin.setup({ location: { directory: "/" }, session: { hook, get }, tool: { hook }, event: { subscribe } });
  return {
    async system() {
      const event = { sessionID, system: [] };
      await hooks.context(event);
      return event.system.map((part) => part.text);
    },
    prompt: (text) => hooks.prompt({ sessionID, prompt: { text } }),
    tool: (tool, input) => hooks["execute.before"]({ sessionID, tool, input }),
    compact: () => hooks.compaction({ sessionID }),
    finish(text) {
      emit([
        { type: "session.idle", data: { sessionID: "another folder's" } },
        { type: "session.text.ended", data: { sessionID, text } },
        { type: "session.idle", data: { sessionID } },
      ]);
      return drained;
    },
  };
}

const host = await { v1, v2 }[version]();
const seen = {};
await host.prompt(prompt);
await host.tool("read", { filePath: path });
seen.held = await host.tool("edit", { filePath: path }).then(() => "", (error) => error.message);
await host.system();
seen.system = await host.system();
await host.compact();
seen.afterCompaction = await host.system();
await host.finish("Done.");
console.log(JSON.stringify(seen));
