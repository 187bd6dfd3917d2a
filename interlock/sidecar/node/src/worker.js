// The other end of blocking.js.

import { workerData } from "node:worker_threads";
import { Client } from "./connection.js";

const { path, timeout, port, answered } = workerData;
const client = new Client(path, timeout);

function answer(reply) {
  port.postMessage(reply);
  Atomics.store(answered, 0, 1);
  Atomics.notify(answered, 0);
}

port.on("message", (fields) => client.send(fields).then(answer));
answer("ready");
