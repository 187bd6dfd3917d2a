// What the guard answers.

export const Verdict = Object.freeze({ ALLOW: 0, BLOCK: 1, MODIFY: 2, ASK: 3, WARN: 4 });

/** The protocol sends a warning as an allow with the key `warning`, so that older clients let it pass. */
export function decisionIn(reply) {
  if (reply.warning && reply.verdict === Verdict.ALLOW) reply.verdict = Verdict.WARN;
  if (Array.isArray(reply.observed)) for (const seen of reply.observed) if (seen) decisionIn(seen);
  return reply;
}

/** The call did not run, or its result is withheld. */
export class BlockedError extends Error {
  constructor(action, decision) {
    super(`blocked action '${action}': ${decision.reason}`);
    // An unapproved ask carries the rewritten value, which is withheld too.
    const { v, id, modified_args, modified_result, ...said } = decision;
    this.name = "BlockedError";
    this.action = action;
    this.decision = said;
  }
}

export function refusal(policy, reason) {
  return { verdict: Verdict.BLOCK, reason: `${policy}: ${reason}`, policy_id: policy };
}

export function unchecked(cause) {
  return refusal("unchecked", `this was refused because ${cause}.`);
}

export function failure(culprit, cause) {
  const reason = `the guard failed (${cause}), so this was refused unchecked. Tell the user.`;
  return { ...refusal(culprit, reason), failed: true };
}
