import { once } from "node:events";
import { lockManager, openSqliteStore } from "../src/index.ts";
import { host, increment } from "./resources.ts";

const [role, dir] = process.argv.slice(2);

const roles = {
  async manager() {
    const leases = await lockManager(dir);
    leases.subscribe((name) => process.send(leases.holds(name)));
    leases.want(["inventory"]);
    await once(process, "disconnect");
    await leases.close();
  },
  async writer() {
    const store = await openSqliteStore(dir);
    while (process.connected) process.send(await increment(store));
  },
  async counter() {
    const store = await openSqliteStore(dir);
    await store.putMember(host("counter"));
    for (let done = 0; done < 100; ) if (await increment(store)) done++;
    await store.close();
  },
  async approver() {
    const store = await openSqliteStore(dir, { mode: "existing" });
    await store.annotate(host("a"), { "request.hostwright.dev/approve": "hold-1" });
    await store.close();
  },
};

process.send("ready");
await once(process, "message");
await roles[role]();
process.exit();
