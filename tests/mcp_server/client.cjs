// Lists and calls the tools through the official TypeScript SDK, which checks each reply against the protocol.
const { pathToFileURL } = require("node:url");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { ListRootsRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main([command, root, ...args]) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { roots: { listChanged: true } } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  const call = (name, values) => client.callTool({ name, arguments: values });
  const seen = {
    tools: (await client.listTools()).tools.map((tool) => tool.name),
    added: await call("add", { text: "Use Postgres for orders", tags: ["db"] }),
    found: await call("call_read", { tool: "list_nodes", arguments: { tags: "db" } }),
    refused: await call("show", { node_id: "nothing" }),
    resource: await client.readResource({ uri: "kindex://recent" }),
    prompt: await client.getPrompt({ name: "prime", arguments: { topic: "orders" } }),
  };
  await client.close();
  console.log(JSON.stringify(seen));
}

main(process.argv.slice(2));
