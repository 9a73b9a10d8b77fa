import { X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import type { Secret } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";

function attempt(problem: string, check: () => unknown): void {
  try {
    check();
  } catch (error) {
    throw new Error(`${problem} (${messageOf(error)})`);
  }
}

/** It throws unless all three parts are usable. Without an authority, Node would trust every public one. */
export function tlsOptionsOf(secret: Secret): SecureContextOptions {
  const missing = ["tls.crt", "tls.key", "ca.crt"].filter((key) => !secret[key]);
  if (missing.length > 0) throw new Error(`it lacks ${missing.join(" and ")}; mutual TLS cannot be turned off`);
  const { "tls.crt": cert, "tls.key": key, "ca.crt": ca = "" } = secret;
  attempt("its ca.crt is no certificate in PEM", () => new X509Certificate(ca));
  attempt("its tls.crt and tls.key are no certificate with its key, in PEM", () => createSecureContext({ cert, key }));
  return { cert, key, ca };
}
