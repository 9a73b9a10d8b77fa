import { randomUUID } from "node:crypto";
import { type Entry, type EntryChange, type HistoryItem, keyOf } from "@hostwright/core";
import type { Database } from "./sqlite.ts";
import { StoreError } from "./store-error.ts";
import { damaged } from "./trouble.ts";

/** "Host" in ASCII. */
const applicationId = 0x486f7374;
const format = 1;
const entriesPerRow = 100;

// SQLite rewrites whole rows, so the large and quiet specs are kept apart from the statuses.
const schema = `
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE specs (key TEXT PRIMARY KEY, spec TEXT NOT NULL) STRICT;
  CREATE TABLE objects (key TEXT PRIMARY KEY, version INTEGER NOT NULL, entry TEXT NOT NULL) STRICT;
  CREATE INDEX objects_by_version ON objects (version);
  PRAGMA application_id = ${applicationId};
  PRAGMA user_version = ${format};
`;

/** `id` tells one store from another. `version` counts the changes to objects. `retired` says where the state went. */
type Fact = "id" | "version" | "source" | "retired" | "notified" | `counts/${string}`;

/** The SQL. Callers put each use inside `transaction`. */
export class Tables {
  readonly #db: Database;
  readonly #statements = new Map<string, ReturnType<Database["prepare"]>>();

  constructor(db: Database) {
    this.#db = db;
  }

  #prepared(sql: string): ReturnType<Database["prepare"]> {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #rows<Row>(sql: string, ...values: (string | number)[]): Iterable<Row> {
    return this.#prepared(sql).raw().iterate(values) as Iterable<Row>;
  }

  #value(sql: string, ...values: (string | number)[]): unknown {
    return [...this.#rows<[unknown]>(sql, ...values)][0]?.[0];
  }

  transaction<T>(access: "read" | "write", work: () => T): T {
    this.#db.exec(access === "write" ? "BEGIN IMMEDIATE" : "BEGIN");
    try {
      const result = work();
      this.#db.exec("COMMIT");
      return result;
    } finally {
      if (this.#db.inTransaction) this.#db.exec("ROLLBACK");
    }
  }

  /** It changes when another connection commits, and needs no transaction. */
  dataVersion(): unknown {
    return this.#value("PRAGMA data_version");
  }

  /** It grows with every row that this connection writes. */
  rowsChanged(): unknown {
    return this.#value("SELECT total_changes()");
  }

  /** Throws unless the file holds a sound store. */
  check(file: string): void {
    if (this.#value("SELECT count(*) FROM sqlite_schema") === 0) throw damaged(file, "it is empty");
    if (this.#value("PRAGMA application_id") !== applicationId) throw damaged(file, "another program made it");
    const found = Number(this.#value("PRAGMA user_version"));
    if (found > format) {
      throw new StoreError("newer", `${file} has format ${found}, and this Hostwright reads ${format}. Upgrade it.`);
    }
    const verdict = String(this.#value("PRAGMA quick_check(1)"));
    if (verdict !== "ok") throw damaged(file, verdict.replaceAll("\n", " "));
  }

  /** It prepares no statement, since one would keep the file open after `close`. */
  create(): void {
    this.#db.exec(`BEGIN; ${schema} INSERT INTO facts VALUES ('id', '"${randomUUID()}"'); COMMIT`);
  }

  fact<T>(name: Fact): T | undefined {
    const value = this.#value("SELECT value FROM facts WHERE name = ?", name);
    return typeof value === "string" ? JSON.parse(value) : undefined;
  }

  setFact(name: Fact, value: unknown): void {
    this.#prepared("INSERT OR REPLACE INTO facts VALUES (?, ?)").run([name, JSON.stringify(value)]);
  }

  /** The table is made at its first use, so the released format needs no migration. A row is one write's entries. */
  appendHistory(items: readonly HistoryItem[], keepFrom: number): void {
    this.#db.exec("CREATE TABLE IF NOT EXISTS history (newest INTEGER NOT NULL, items TEXT NOT NULL) STRICT");
    this.#db.exec("CREATE INDEX IF NOT EXISTS history_by_time ON history (newest)");
    for (let start = 0; start < items.length; start += entriesPerRow) {
      const row = items.slice(start, start + entriesPerRow);
      const newest = Math.max(...row.map(({ at }) => Date.parse(at)));
      this.#prepared("INSERT INTO history VALUES (?, ?)").run([newest, JSON.stringify(row)]);
    }
    this.#prepared("DELETE FROM history WHERE newest < ?").run([keepFrom]);
  }

  history(since: number): HistoryItem[] {
    if (this.#value("SELECT count(*) FROM sqlite_schema WHERE name = 'history'") === 0) return [];
    // One value for all rows, since the driver's cost is by the row.
    const sql = "SELECT '[' || coalesce(group_concat(items), '') || ']' FROM history WHERE newest >= ?";
    const from = new Date(Math.max(0, since)).toISOString();
    const rows: HistoryItem[][] = JSON.parse(String(this.#value(sql, since)));
    return rows.flat().filter(({ at }) => at >= from);
  }

  /** What has happened since `known` was up to date, at `version`. */
  changesSince(version: number, known: ReadonlyMap<string, Entry>): EntryChange[] {
    const changes: EntryChange[] = [];
    let expected = known.size;
    const sql = "SELECT key, entry, spec FROM objects LEFT JOIN specs USING (key) WHERE version > ? ORDER BY version";
    for (const [key, text, spec] of this.#rows<[string, string, string | null]>(sql, version)) {
      const bare: Entry = JSON.parse(text);
      const entry = { ...bare, resource: { ...bare.resource, spec: JSON.parse(spec ?? "") } };
      const old = known.get(key);
      if (!old) expected++;
      else if (old.resource.metadata.uid !== entry.resource.metadata.uid) changes.push({ kind: "removed", entry: old });
      changes.push({ kind: "put", entry });
    }
    if (this.#value("SELECT count(*) FROM objects") === expected) return changes;
    const present = new Set(Array.from(this.#rows<[string]>("SELECT key FROM objects"), ([key]) => key));
    for (const [key, entry] of known) if (!present.has(key)) changes.push({ kind: "removed", entry });
    return changes;
  }

  save(changes: readonly EntryChange[], known: ReadonlyMap<string, Entry>): void {
    const newest = new Map(changes.map((change) => [keyOf(change.entry.resource), change]));
    for (const [key, { kind, entry }] of newest) {
      if (kind === "removed") {
        this.#prepared("DELETE FROM objects WHERE key = ?").run([key]);
        this.#prepared("DELETE FROM specs WHERE key = ?").run([key]);
        continue;
      }
      const { spec, ...resource } = entry.resource;
      this.#prepared(
        "INSERT INTO objects VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET version = excluded.version, entry = excluded.entry",
      ).run([key, Number(resource.metadata.resourceVersion), JSON.stringify({ ...entry, resource })]);
      if (spec === known.get(key)?.resource.spec) continue;
      this.#prepared("INSERT OR REPLACE INTO specs VALUES (?, ?)").run([key, JSON.stringify(spec)]);
    }
  }
}
