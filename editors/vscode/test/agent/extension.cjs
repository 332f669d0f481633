/** Another extension, which uses the exported API and leaves what it saw in its home. */

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

async function work() {
  const acc = await vscode.extensions.getExtension("acc-lsp.acc-lsp").activate();
  const agent = acc.worker("editor-agent");
  const heard = new Promise((resolve) =>
    acc.onDidChange(
      ({ events }) => events.some(({ worker }) => worker === "editor-agent") && resolve(true),
    ),
  );
  const seen = {
    free: (await agent.claim(["notes.txt"], { note: "through the API" })).status,
    heard: await heard,
    held: (await agent.claim(["src/api"])).status,
    owner: (await agent.owner("src/api/routes.ts")).owner,
    you: (await agent.agents()).you,
    tests: (await agent.impact("src/auth/login.ts")).affected_tests,
    failure: await agent.release(["src/api"]).catch((error) => error.data.kind),
    nameless: await Promise.resolve()
      .then(() => acc.worker(" "))
      .catch((error) => error.message),
  };
  fs.writeFileSync(path.join(os.homedir(), "agent.json"), JSON.stringify(seen));
}

/** As the Settings editor would. code-server does not notice a change to the settings' file. */
async function configure() {
  for (const key of ["codeLens", "explorer.badges"])
    await vscode.workspace.getConfiguration("acc").update(key, false, true);
}

/** Has the editor start the MCP servers that it knows, as its own agent would. */
async function listTools() {
  await vscode.commands.executeCommand("workbench.mcp.startServer", "*", {
    waitForLiveTools: true,
  });
  const names = vscode.lm.tools.map(({ name }) => name);
  fs.writeFileSync(path.join(os.homedir(), "tools.json"), JSON.stringify(names));
}

exports.activate = () => {
  vscode.commands.registerCommand("agent.work", work);
  vscode.commands.registerCommand("agent.configure", configure);
  vscode.commands.registerCommand("agent.listTools", listTools);
};
