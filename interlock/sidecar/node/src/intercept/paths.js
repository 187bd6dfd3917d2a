import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";

/** The sidecar has its own working folder. `..` is kept, since rules look for it. Undefined if it is no path. */
export function fullPath(path, from = undefined) {
  if (path instanceof Uint8Array) path = Buffer.from(path).toString();
  else if (path?.href && path.protocol) path = fileURLToPath(path);
  if (typeof path !== "string") return undefined;
  return isAbsolute(path) ? path : `${from ?? process.cwd()}/${path.replace(/^\.\//, "")}`;
}
