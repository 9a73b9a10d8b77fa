import type { SecretData } from "./secret-data.ts";

/**
 * A session whose every answer, and every answer of the sessions inside it, has been cleared of secret boot data. All
 * that a vendor says enters the engine through one, so no provider has to know what it was once sent.
 */
export function discreet<Session extends object>(session: Session, secretData: SecretData): Session {
  return new Proxy(session, {
    get(target, name) {
      const member: unknown = Reflect.get(target, name);
      if (typeof member === "object" && member !== null) return discreet(member, secretData);
      if (typeof member !== "function") return member;
      return async (...args: unknown[]): Promise<unknown> => {
        try {
          return secretData.hideIn(await member.apply(target, args));
        } catch (error) {
          throw secretData.hideInError(error);
        }
      };
    },
  });
}
