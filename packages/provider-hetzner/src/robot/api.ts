import type { Connection, Listing, Reading, Server } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { type Call, checked, createHttp, type Http, maybe, path, type Reply } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { classify } from "./errors.ts";
import { kindOfNote, type Note, type NoteKind, noteKey, serverOfNote } from "./notes.ts";
import type { RobotSettings } from "./schema.ts";
import { type RobotServer, toServer } from "./server.ts";
import type { Reboot, RobotDetails } from "./shape.ts";
import type { SshKey } from "./shell.ts";
import { robotFingerprint } from "./ssh/key.ts";

/** Listings and reads by number draw on one allowance. */
export const hourlyLimits = {
  server: 200,
  rename: 200,
  key: 500,
  "key-upload": 200,
  "key-delete": 200,
  "rescue-on": 500,
  "rescue-off": 500,
  "reset-options": 500,
  reset: 50,
} as const;

type RobotCall = Call & { readonly bucket: keyof typeof hourlyLimits };

export interface Account {
  readonly endpoint: string;
  readonly username: string;
  readonly password: string;
}

export interface ResetOptions {
  readonly types: readonly string[];
  /** Known only where Robot can both read and switch it. */
  readonly power: Server["power"];
}

const powerStates = new Map<string, Server["power"]>([
  ["running", "on"],
  ["shut off", "off"],
]);

/** Robot says "there are none" and "it is there already" with errors. */
function unless<T>(code: string, value: T, result: Result<T>): Result<T> {
  return !result.ok && result.fault.code === code ? ok(value) : result;
}

const Servers = Type.Array(Type.Unknown());
const KeyReply = Type.Object({ key: Type.Object({ name: Type.String(), fingerprint: Type.String() }) });
const Keys = Type.Array(KeyReply);
const RescueReply = Type.Object({ rescue: Type.Object({}) });
const ResetReply = Type.Object({ reset: Type.Object({}) });
const ResetOptionsReply = Type.Object({
  reset: Type.Object({ type: Type.Array(Type.String()), operating_status: maybe(Type.String()) }),
});

/** The reply itself is dropped, because that of the rescue system holds a password. */
function fits(schema: Type.TSchema): (reply: Reply) => true {
  return ({ json }) => {
    checked(schema, json);
    return true;
  };
}

/** The calls that Hostwright makes. Cancelling a contract is not among them. */
export class RobotApi {
  readonly #http: Http;
  readonly #settings: RobotSettings | undefined;
  #last: Promise<Result<unknown>> | undefined;
  #uploading: Promise<Result<unknown>> | undefined;
  /** By server number, as of the last listing and our own writes since. */
  #notes = new Map<string | undefined, Note[]>();

  constructor(connection: Connection<RobotSettings>, { endpoint, username, password }: Account) {
    const login = `${username}:${password}`;
    this.#settings = connection.settings;
    this.#http = createHttp(connection, {
      baseUrl: endpoint,
      headers: { authorization: `Basic ${Buffer.from(login).toString("base64")}` },
      sensitive: [login, password],
      classify,
    });
  }

  /** One at a time, and those that wait behind a refused login share its fault: three would block the address. */
  #send<T>(call: RobotCall, decode: (reply: Reply) => T | undefined): Promise<Result<T>> {
    const sent = (this.#last ?? Promise.resolve(undefined)).then((before) =>
      before && !before.ok && before.fault.class === "Credentials" ? before : this.#http.send(call, decode),
    );
    this.#last = sent;
    return sent.finally(() => {
      if (this.#last === sent) this.#last = undefined;
    });
  }

  #withNotes(server: RobotServer): RobotServer {
    return { ...server, details: { ...server.details, notes: this.#notes.get(server.id) } };
  }

  #toServer(json: unknown): RobotServer {
    return this.#withNotes(toServer(json, this.#settings));
  }

  async #listNotes(): Promise<Result<unknown>> {
    const call = { operation: "list SSH keys", method: "GET", path: "/key", bucket: "key" } as const;
    const keys = unless(
      "NOT_FOUND",
      [],
      await this.#send(call, ({ json }) => checked(Keys, json).map(({ key }) => key)),
    );
    if (!keys.ok) return keys;
    this.#notes = new Map();
    for (const { name, fingerprint } of keys.value) {
      const id = serverOfNote({ name, fingerprint });
      if (id !== undefined) this.#notes.set(id, [...(this.#notes.get(id) ?? []), { name, fingerprint }]);
    }
    return keys;
  }

  /** Replaces the server's notes of these kinds with this one, or none. The new one comes first, so that there is never a gap. */
  async keepNote(
    server: RobotServer,
    name: string | undefined,
    kinds: readonly NoteKind[],
  ): Promise<Result<RobotServer>> {
    const { notes = [] } = server.details;
    const before = notes.filter((note) => kinds.some((kind) => kind === kindOfNote(note)));
    const wanted = name === undefined ? [] : [{ name, fingerprint: robotFingerprint(noteKey(name)) }];
    if (name !== undefined && !before.some((note) => note.name === name)) {
      const added = await this.#addKey(name, `ssh-ed25519 ${noteKey(name).toString("base64")}`);
      if (!added.ok) return added;
    }
    for (const { fingerprint } of before.filter((note) => note.name !== name)) {
      const call = { operation: "delete note", method: "DELETE", bucket: "key-delete" } as const;
      const deleted = unless(
        "NOT_FOUND",
        true,
        await this.#send({ ...call, path: path`/key/${fingerprint}` }, ({ body }) => body.trim() === "" || undefined),
      );
      if (!deleted.ok) return deleted;
    }
    this.#notes.set(server.id, [...notes.filter((note) => !before.includes(note)), ...wanted]);
    return ok(this.#withNotes(server));
  }

  async list(): Promise<Result<Listing<RobotDetails>>> {
    const result = await this.#send(
      { operation: "list servers", method: "GET", path: "/server", bucket: "server" },
      ({ json }) => checked(Servers, json).map((item, index) => toServer(item, this.#settings, `[${index}]`)),
    );
    const servers = unless("SERVER_NOT_FOUND", [], result);
    if (!servers.ok) return servers;
    const notes = await this.#listNotes();
    return notes.ok ? ok({ servers: servers.value.map((server) => this.#withNotes(server)) }) : notes;
  }

  async read(id: string): Promise<Result<Reading<RobotDetails>>> {
    const result = await this.#send<Reading<RobotDetails>>(
      { operation: "read server", method: "GET", path: path`/server/${id}`, bucket: "server" },
      ({ json }) => ({ kind: "present", server: this.#toServer(json) }),
    );
    return unless("SERVER_NOT_FOUND", { kind: "gone" }, result);
  }

  rename(id: string, name: string): Promise<Result<RobotServer>> {
    const form = { server_name: name };
    return this.#send(
      { operation: "rename server", method: "POST", path: path`/server/${id}`, form, bucket: "rename" },
      ({ json }) => this.#toServer(json),
    );
  }

  async #addKey(name: string, data: string): Promise<Result<unknown>> {
    const call = { operation: "upload SSH key", method: "POST", path: "/key", bucket: "key-upload" } as const;
    return unless("KEY_ALREADY_EXISTS", true, await this.#send({ ...call, form: { name, data } }, fits(KeyReply)));
  }

  /** By fingerprint, since the key may be there under any name. */
  async #upload({ fingerprint, publicKey }: SshKey): Promise<Result<unknown>> {
    const found = await this.#send(
      { operation: "read SSH key", method: "GET", path: `/key/${fingerprint}`, bucket: "key" },
      fits(KeyReply),
    );
    if (found.ok || found.fault.code !== "NOT_FOUND") return found;
    return this.#addKey(`hostwright-${fingerprint.replaceAll(":", "").slice(0, 8)}`, publicKey);
  }

  disarmRescue(id: string): Promise<Result<unknown>> {
    return this.#send(
      { operation: "deactivate rescue system", method: "DELETE", path: path`/boot/${id}/rescue`, bucket: "rescue-off" },
      fits(RescueReply),
    );
  }

  /** For the next boot only. An earlier activation, which may let other keys in, is removed first. */
  async armRescue(id: string, key: SshKey): Promise<Result<unknown>> {
    this.#uploading ??= this.#upload(key).finally(() => {
      this.#uploading = undefined;
    });
    const uploaded = await this.#uploading;
    const disarmed = uploaded.ok ? await this.disarmRescue(id) : uploaded;
    if (!disarmed.ok) return disarmed;
    const form = { os: "linux", "authorized_key[]": key.fingerprint };
    return this.#send(
      {
        operation: "activate rescue system",
        method: "POST",
        path: path`/boot/${id}/rescue`,
        form,
        bucket: "rescue-on",
      },
      fits(RescueReply),
    );
  }

  async resetOptions(id: string): Promise<Result<ResetOptions>> {
    const result = await this.#send<ResetOptions>(
      { operation: "read reset options", method: "GET", path: path`/reset/${id}`, bucket: "reset-options" },
      ({ json }) => {
        const { reset } = checked(ResetOptionsReply, json);
        const power = reset.type.includes("power") ? powerStates.get(reset.operating_status ?? "") : undefined;
        return { types: reset.type, power: power ?? "unknown" };
      },
    );
    return unless("RESET_NOT_AVAILABLE", { types: [], power: "unknown" }, result);
  }

  reset(id: string, type: Exclude<Reboot, "ssh"> | "power_long"): Promise<Result<unknown>> {
    return this.#send(
      { operation: "reset server", method: "POST", path: path`/reset/${id}`, form: { type }, bucket: "reset" },
      fits(ResetReply),
    );
  }

  close(): Promise<void> {
    return this.#http.close();
  }
}
