// A round trip for functions that cannot wait on a promise. A worker makes it while this thread sleeps.

import { MessageChannel, Worker, receiveMessageOnPort } from "node:worker_threads";
import { failure } from "./decisions.js";

const GRACE_MS = 10_000; // the worker keeps the timeout itself; this is for a worker that has died

export class BlockingClient {
  #settings;
  #worker;
  #port;
  #answered;

  constructor(path, timeout) {
    this.#settings = { path, timeout };
  }

  send(fields) {
    try {
      if (!this.#worker) this.#start();
      Atomics.store(this.#answered, 0, 0);
      this.#port.postMessage(fields);
      return this.#reply((this.#settings.timeout ?? Infinity) * 1000 + GRACE_MS);
    } catch (error) {
      this.close();
      return failure("sidecar", `the thread that asks it failed: ${error.message}`);
    }
  }

  close() {
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  #start() {
    const { port1, port2: port } = new MessageChannel();
    this.#port = port1;
    this.#answered = new Int32Array(new SharedArrayBuffer(4));
    // No flags and no NODE_OPTIONS, or a preloaded script would install interceptors there too.
    this.#worker = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: { ...this.#settings, port, answered: this.#answered },
      transferList: [port],
      execArgv: [],
      env: {},
    });
    this.#worker.on("error", () => {}).unref(); // its silence is reported as a block
    this.#reply(GRACE_MS);
  }

  #reply(patience) {
    // A wake-up may be the late one of the previous reply, so only the flag counts.
    while (Atomics.load(this.#answered, 0) === 0) {
      if (Atomics.wait(this.#answered, 0, 0, patience) === "timed-out") throw new Error("it did not answer");
    }
    return receiveMessageOnPort(this.#port).message;
  }
}
