/** Thrown by a route, and answered as Hetzner's error body. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: string;
  readonly details: object;

  constructor(status: number, code: string, message: string, details: object = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.details = details;
  }
}

export function refuse(status: number, code: string, message: string, details?: object): never {
  throw new Refusal(status, code, message, details);
}

export function invalid(name: string, message: string): never {
  refuse(422, "invalid_input", `invalid input in field '${name}'`, { fields: [{ name, messages: [message] }] });
}

export function limitExceeded(name: string): never {
  refuse(403, "resource_limit_exceeded", `${name.replaceAll("_", " ")} reached`, { limits: [{ name }] });
}

export function notFound(what: string): never {
  refuse(404, "not_found", `${what} not found`);
}
