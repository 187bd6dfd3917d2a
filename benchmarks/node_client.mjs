// Run by test_node_client.py. Prints each side's median in microseconds.

import net from "node:net";
import { RemoteEngine, enforceToolCall } from "../interlock/sidecar/node/src/index.js";

const BATCH = 100;
const [echoPath, guardPath, rounds] = process.argv.slice(2);
const options = { engine: new RemoteEngine(guardPath) };

let answer;
const socket = net.connect(echoPath).on("data", (line) => answer(JSON.parse(line)));
const sides = {
  echo: (args, id) =>
    new Promise((resolve) => {
      answer = resolve;
      socket.write(`${JSON.stringify({ v: 1, id, event: { action: "read_file", args } })}\n`);
    }),
  guarded: (args) => enforceToolCall("read_file", args, options),
};

const times = { echo: [], guarded: [] };
for (let round = 0, id = 0; round < Number(rounds); round++) {
  for (const [side, call] of Object.entries(sides)) {
    for (let n = 0; n < BATCH; n++) {
      const args = { path: `src/module_${++id}.py` };
      const began = performance.now();
      await call(args, id);
      times[side].push((performance.now() - began) * 1000);
    }
  }
}
socket.destroy();

const median = (all) => all.sort((a, b) => a - b)[all.length >> 1];
const refused = await enforceToolCall("run_shell", { command: "rm -rf /" }, options).catch(
  (error) => error.decision.policy_id,
);
console.log(JSON.stringify({ echo: median(times.echo), guarded: median(times.guarded), refused }));
