// The client that the conformance suite runs. It speaks no MCP itself: it types the commands
// that a user would, stands in for their browser, and scripts a model that calls each tool.
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const base = fs.mkdtempSync(path.join(os.tmpdir(), "conformance-"));
const [home, workspace] = ["home", "workspace"].map((name) => path.join(base, name));
fs.mkdirSync(workspace);
process.on("exit", () => fs.rmSync(base, { recursive: true, force: true }));

function start(...args) {
  const env = { PATH: process.env.PATH, HOME: base, CAUSYNE_HOME: home, CLIENT_SECRET: context.client_secret };
  return spawn(process.env.CAUSYNE, args, { cwd: workspace, env, stdio: ["pipe", "pipe", "inherit"] });
}

async function causyne(...args) {
  const child = start(...args);
  child.stdin.end();
  const ended = new Promise((resolve) => child.on("close", resolve));
  let output = "";
  for await (const line of readline.createInterface({ input: child.stdout })) {
    output += line + "\n";
    console.error(line);
    if (args[1] === "login" && line.startsWith("http://localhost:")) await fetch(line);
  }
  return { output, ok: (await ended) === 0 };
}

async function login() {
  const flags = ["--client-metadata-url", "https://conformance-test.local/client-metadata.json"];
  if (context.client_id) flags.push("--client-id", context.client_id);
  if (context.client_secret) flags.push("--client-secret-env", "CLIENT_SECRET");
  if (!(await causyne("mcp", "login", "s", ...flags)).ok) throw new Error("the sign-in failed");
}

// inEditor takes the turn where there is a user to ask. This one accepts a form, and leaves each field at its default.
async function inEditor(task) {
  const child = start("acp");
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  send({ id: 1, method: "initialize", params: { protocolVersion: 1, clientCapabilities: {} } });
  for await (const line of readline.createInterface({ input: child.stdout })) {
    const { id, method, params, result } = JSON.parse(line);
    if (method === "session/request_permission") {
      const { optionId } = params.options.find(({ name }) => name === "Accept" || name === "Skip");
      send({ id, result: { outcome: { outcome: "selected", optionId } } });
    } else if (id === 1) {
      send({ id: 2, method: "session/new", params: { cwd: workspace, mcpServers: [] } });
    } else if (id === 2) {
      send({ id: 3, method: "session/prompt", params: { sessionId: result.sessionId, prompt: [{ type: "text", text: task }] } });
    } else if (id === 3) {
      child.stdin.end();
    }
  }
  return { output: "" };
}

// attempt returns false if the user is told to sign in.
async function attempt() {
  const server = JSON.parse((await causyne("mcp", "test", "s", "--json")).output);
  if (server.state === "needs_auth") return false;
  if (server.state !== "connected") throw new Error(server.reason);
  const calls = server.tools.map((tool) => ({ name: `mcp__s__${tool}`, arguments: tool === "add_numbers" ? { a: 5, b: 3 } : {} }));
  if (calls.length === 0) return true;
  await causyne("config", "set", "providers.script", JSON.stringify({ provider: "replay", options: { steps: [{ calls }, { text: "done" }] } }));
  await causyne("config", "set", "model", "script/any");
  await causyne("config", "set", "mode", "autonomous");
  const asks = process.env.MCP_CONFORMANCE_SCENARIO.startsWith("elicitation");
  const { output } = await (asks ? inEditor("call each tool") : causyne("run", "--json", "call each tool"));
  return !output.includes("needs a sign-in");
}

await causyne("mcp", "add", "s", "--url", process.argv.at(-1));
await causyne("mcp", "grant", "s", "--yes");
// Causyne never signs in unasked. This user gives up after the third time.
for (let logins = 0; !(await attempt()) && logins < 3; logins++) await login();
