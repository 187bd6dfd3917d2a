export const DEFAULT_TIMEOUT_SECONDS: 5;
export const Verdict: {
  readonly ALLOW: 0;
  readonly BLOCK: 1;
  readonly MODIFY: 2;
  readonly ASK: 3;
  readonly WARN: 4;
};
export type Verdict = (typeof Verdict)[keyof typeof Verdict];
export type Enforcement = "blocking" | "monitor";

export interface Decision {
  verdict: Verdict;
  reason?: string;
  /** What it warns of, also beside a rewrite or an ask. */
  warning?: string;
  policy_id?: string;
  attributed_to?: string;
  /** The guard itself could not check. */
  failed?: boolean;
  modified_args?: Record<string, unknown>;
  modified_result?: unknown;
  /** In monitor mode, what would have happened. */
  observed?: Decision[];
}

/** A tool's effects and its arguments' roles, where its names mislead. */
export interface ToolDeclaration {
  effects?: string[];
  roles?: Record<string, string>;
  hinted_effects?: string[];
  hinted_roles?: Record<string, string>;
}

export interface EventSpan {
  id: string;
  principal?: string;
  parent_principal?: string;
  request?: string | string[];
  parent?: EventSpan;
  has_read?: boolean;
}

export interface GuardEvent {
  action: string;
  phase?: "call" | "result" | "connect" | "listing";
  args?: Record<string, unknown>;
  result?: unknown;
  tool?: ToolDeclaration;
  labels?: Record<string, unknown>;
  principal?: string;
  span?: EventSpan;
}

/** The call did not run, or its result is withheld. */
export class BlockedError extends Error {
  constructor(action: string, decision: Decision);
  readonly action: string;
  readonly decision: Decision;
}

export class RemoteEngine {
  /** `timeout` is in seconds; null waits for ever. */
  constructor(path?: string, options?: { timeout?: number | null });
  readonly path: string;
  /** The sidecar's decision, without acting on it. A failure is a block, not a rejection. */
  evaluate(event: GuardEvent, options?: { enforcement?: Enforcement }): Promise<Decision>;
  /** Denies the calls in flight. A later call connects again. */
  close(): void;
}

export interface GuardOptions {
  engine?: RemoteEngine;
  enforcement?: Enforcement;
  principal?: string;
  labels?: Record<string, unknown>;
  /** Asked when the sidecar has no approver of its own. Only `true` approves. */
  approver?: (event: GuardEvent, decision: Decision) => boolean | Promise<boolean>;
  /** Given each notice of a warning or a rewrite, to show the model beside the result. */
  onNotice?: (notice: string, action: string) => void;
}

/** An iterator comes back asynchronous, since each chunk waits for its verdict. */
export type Checked<T> =
  T extends AsyncIterable<unknown> ? T : T extends IterableIterator<infer Chunk> ? AsyncGenerator<Chunk> : T;

export function enforceToolCall<Args extends object = Record<string, unknown>>(
  name: string,
  args?: Args | null,
  options?: GuardOptions & { tool?: ToolDeclaration },
): Promise<Args>;

export function enforceToolResult<Result>(
  name: string,
  result: Result,
  options?: GuardOptions & { tool?: ToolDeclaration; args?: object },
): Promise<Checked<Awaited<Result>>>;

export function enforceToolListing<Tool extends { name: string }>(
  server: string,
  tools: readonly Tool[],
  options?: GuardOptions,
): Promise<Tool[]>;

type AnyFunction = (...args: any[]) => unknown;

export type Guarded<F> = F extends (...args: infer Args) => infer Result
  ? (
      ...args: Args
    ) => 0 extends 1 & Result
      ? Promise<any>
      : [Result] extends [never]
        ? Promise<never>
        : [Result] extends [Generator<infer Chunk> | AsyncGenerator<infer Chunk>]
          ? AsyncGenerator<Chunk>
          : Promise<Checked<Awaited<Result>>>
  : F;

export type GuardedTool<T> = T extends AnyFunction
  ? Guarded<T>
  : { [Key in keyof T]: Key extends "execute" ? Guarded<T[Key]> : T[Key] };

export function guardToolMap<Tools extends { [Name in keyof Tools]: AnyFunction | { execute?: AnyFunction } }>(
  tools: Tools,
  options?: GuardOptions,
): { [Name in keyof Tools]: GuardedTool<Tools[Name]> };

export function guardToolRunner<Dispatch extends (name: any, ...args: any[]) => unknown>(
  dispatch: Dispatch,
  options?: GuardOptions,
): Guarded<Dispatch>;

export interface McpSession {
  callTool(...args: any[]): Promise<unknown>;
}

export interface McpOptions extends GuardOptions {
  /** Your name for the server, by which a policy trusts it. */
  origin?: string;
}

/** Guards the session in place, and returns it. */
export function guardMcpSession<Session extends McpSession>(session: Session, options?: McpOptions): Session;

export interface SpanOptions {
  id?: string;
  principal?: string;
  parentPrincipal?: string;
  /** What the user asked for. */
  request?: string | string[];
}

export function span<Result>(options: SpanOptions, run: () => Result): Result;
export function span<Result>(run: () => Result): Result;

export interface Interceptors {
  covered: string[];
  /** The groups that were switched off, then `UNGUARDABLE`. */
  uncovered: string[];
  uninstall(): void;
}

export const UNGUARDABLE: readonly string[];
export function installInterceptors(
  options?: GuardOptions & { fs?: boolean; exec?: boolean; http?: boolean },
): Interceptors;
export function patchFs(options?: GuardOptions): Interceptors;

export {};
