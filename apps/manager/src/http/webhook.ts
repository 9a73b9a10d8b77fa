import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { minute, type Secrets } from "@hostwright/core";
import { optionalLine } from "@hostwright/provider-kit";
import { Hono } from "hono";
import type { Logger } from "../runtime/log.ts";

export interface WebhookOptions {
  readonly secrets: Pick<Secrets, "get" | "locate">;
  readonly secretName: string;
  readonly log: Pick<Logger, "debug" | "warn">;
  readonly nudge: () => void;
}

/** GitHub sends nothing larger. The body is hashed as it arrives and never kept. */
const largestBody = 25 * 1024 * 1024;

/** How a sender proves that it has the secret: by an HMAC-SHA256 of `preamble` and the body, or by showing it. */
type Proof =
  | { readonly kind: "token"; readonly token: string }
  | {
      readonly kind: "signature";
      readonly key: string | Buffer;
      readonly preamble?: string;
      readonly written: (digest: Buffer) => string;
      readonly offered: readonly string[];
    };

function proofIn(headers: Headers, secret: string): Proof | undefined {
  const signed = { kind: "signature", key: secret } as const;
  const github = headers.get("x-hub-signature-256");
  if (github) return { ...signed, offered: [github], written: (digest) => `sha256=${digest.toString("hex")}` };
  const gitea = headers.get("x-gitea-signature");
  if (gitea) return { ...signed, offered: [gitea], written: (digest) => digest.toString("hex") };
  // GitLab's signing token follows Standard Webhooks. A hook may send its older secret token as well.
  const gitlab = headers.get("webhook-signature");
  if (gitlab && secret.startsWith("whsec_")) {
    return {
      kind: "signature",
      key: Buffer.from(secret.slice("whsec_".length), "base64"),
      preamble: `${headers.get("webhook-id")}.${headers.get("webhook-timestamp")}.`,
      offered: gitlab.split(" "),
      written: (digest) => `v1,${digest.toString("base64")}`,
    };
  }
  const token = headers.get("x-gitlab-token");
  // Node reads a header's bytes as Latin-1.
  return token ? { kind: "token", token: Buffer.from(token, "latin1").toString() } : undefined;
}

/** Hashing first hides the length too. */
function same(a: string, b: string): boolean {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(a), hash(b));
}

async function judge({ headers, body }: Request, secret: string): Promise<"genuine" | "unproven" | "tooLarge"> {
  if (Number(headers.get("content-length")) > largestBody) return "tooLarge";
  const proof = proofIn(headers, secret);
  if (!proof) return "unproven";
  if (proof.kind === "token") return same(proof.token, secret) ? "genuine" : "unproven";
  const hmac = createHmac("sha256", proof.key).update(proof.preamble ?? "");
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > largestBody) return "tooLarge";
    hmac.update(chunk);
  }
  const expected = proof.written(hmac.digest());
  return proof.offered.some((offered) => same(offered, expected)) ? "genuine" : "unproven";
}

/** A delivery only brings the next fetch forward. Its content is never parsed, so a replayed one does no harm. */
export function webhookApp({ secrets, secretName, log, nudge }: WebhookOptions): Hono {
  const currentSecret = (): string | undefined => optionalLine(secrets.get(secretName) ?? {}, "secret");
  const off = `The push webhook is off until ${secrets.locate(secretName)} has the key \`secret\`.`;
  if (!currentSecret()) log.warn({ reason: "WebhookOff" }, off);

  let warnedAt = -Infinity;
  /** Anyone can reach this port, and must not be able to fill the log. */
  const warn = (message: string): void => {
    if (performance.now() - warnedAt < minute) return;
    warnedAt = performance.now();
    log.warn({ reason: "WebhookRefused" }, message);
  };

  return new Hono()
    .post("*", async (c) => {
      const secret = currentSecret();
      if (!secret) {
        warn(off);
        return c.text("The webhook has no secret yet.\n", 503);
      }
      const verdict = await judge(c.req.raw, secret);
      if (verdict === "tooLarge") return c.text("The body is larger than 25 MiB.\n", 413, { connection: "close" });
      if (verdict === "unproven") {
        warn(`A webhook delivery was refused: it is not signed with the secret in ${secrets.locate(secretName)}.`);
        return c.text("The signature or token is missing or wrong.\n", 401);
      }
      log.debug({ reason: "Webhook" }, "Fetching after a push.");
      nudge();
      return c.text("Fetching.\n", 202);
    })
    .all("*", (c) => c.text("Send the push webhook here with POST.\n", 405, { allow: "POST" }))
    .onError((_error, c) => c.text("The body could not be read.\n", 400));
}
