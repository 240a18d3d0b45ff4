// Stands in for OpenCode: ends a commit in three sessions, and prints those whose output gained a reminder.
const [file, directory] = process.argv.slice(2);
const plugin = (await import(file)).default;
const args = { command: "git commit -m Work" };
const about = (id) => ({ parentID: id.includes("subagent") ? "parent" : undefined, location: { directory } });

const v1 = await plugin.server({ directory, client: { session: { get: async ({ path }) => ({ data: about(path.id) }) } } });
const v2 = {};
const hook = async (name, callback) => (v2[name] = callback);
const session = { hook, get: async ({ sessionID }) => about(sessionID) };
await plugin.setup({ location: { directory }, session, tool: { hook }, event: { subscribe: () => [] } });

const seen = { v1: [], v2: [] };
for (const [name, exit] of Object.entries({ failed: 1, subagent: 0, succeeded: 0 })) {
  const output = { output: "Done", metadata: { exit } };
  await v1["tool.execute.after"]({ sessionID: `1-${name}`, tool: "bash", args }, output);
  if (/^Done.*capture_fix/s.test(output.output)) seen.v1.push(name);
  const result = { content: [{ type: "text", text: "Done" }], metadata: { exit } };
  await v2["execute.after"]({ sessionID: `2-${name}`, tool: "shell", input: args, result });
  if (/Done.*capture_fix/.test(JSON.stringify(result.content))) seen.v2.push(name);
}
console.log(JSON.stringify(seen));
