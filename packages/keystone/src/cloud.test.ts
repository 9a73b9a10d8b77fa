import { FaultInjector, openGate, unwrap, VirtualClock } from "@hostwright/testkit";
import { expect, test } from "vitest";
import { openCloud } from "./cloud.ts";

const origin = "http://127.0.0.1:0";
const minute = 60_000;
const isLogin = ({ url }) => url.endsWith("/auth/tokens");
const toService = (request) => !isLogin(request);
const endpoint = (path, region = "north", kind = "public") => ({
  interface: kind,
  region_id: region,
  url: origin + path,
});
const refusal = (status, message = "No.") => ({
  kind: "fail",
  status,
  body: JSON.stringify({ error: { code: status, message } }),
});

function setUp({ endpoints = [endpoint("/metal")], entry = {} } = {}) {
  const clock = new VirtualClock();
  let tokens = 0;
  // Keystone's clock is years behind ours.
  const times = { issued_at: "2020-01-01T00:00:00.000000Z", expires_at: "2020-01-01T01:00:00.000000Z" };
  const body = JSON.stringify({
    token: { ...times, project: { id: "p" }, catalog: [{ type: "bare-metal", endpoints }] },
  });
  const faults = new FaultInjector(async (request) => ({
    kind: "answered",
    response: isLogin(request)
      ? { status: 201, headers: { "x-subject-token": `token-${++tokens}` }, body }
      : {
          status: 200,
          headers: {},
          body: JSON.stringify({ url: request.url, token: request.headers["x-auth-token"] }),
        },
  }));
  const clouds = { x: { auth: { auth_url: origin, username: "ada", password: "hunter2" }, ...entry } };
  const secret = { "clouds.yaml": JSON.stringify({ clouds }) };
  const cloud = unwrap(openCloud({ secret, clock, gate: openGate, requestTimeoutMs: 1000, transport: faults.send }));
  const open = () => cloud.service({ types: ["baremetal", "bare-metal"], classify: () => undefined });
  const service = open();
  const get = (through = service) =>
    through.send({ operation: "list", method: "GET", path: "/v1/nodes" }, ({ json }) => json);
  return { clock, faults, service, open, get };
}

test("concurrent calls and services share one login, and none is made before the first call", async () => {
  const { faults, service, open, get } = setUp();
  expect(faults.count()).toBe(0);
  await Promise.all([get(), get(), get(open())]);
  expect(unwrap(await service.scope())).toEqual({ projectId: "p", region: "north", accountId: "p@north" });
  expect(faults.count(isLogin)).toBe(1);
});

test("a token is renewed before it expires, whatever Keystone's clock says", async () => {
  const { clock, get } = setUp();
  await get();
  await clock.advance(47 * minute);
  expect(unwrap(await get()).token).toBe("token-1");
  await clock.advance(2 * minute);
  expect(unwrap(await get()).token).toBe("token-2");
});

test("while Keystone is down, a token is used to its end", async () => {
  const { clock, faults, get } = setUp();
  await get();
  faults.inject({ kind: "proxy", status: 502 }, { when: isLogin, times: Infinity });
  await clock.advance(50 * minute);
  for (const _ of [1, 2]) expect(unwrap(await get()).token).toBe("token-1");
  expect(faults.count(isLogin)).toBe(2);
  await clock.advance(10 * minute);
  expect((await get()).fault).toMatchObject({ class: "Transient", operation: "log in" });
});

test("calls that a service refuses share one fresh login", async () => {
  const { faults, get } = setUp();
  faults.inject(refusal(401), { when: toService, times: 3 });
  const results = await Promise.all([get(), get(), get()]);
  expect(results.map((result) => unwrap(result).token)).toEqual(["token-2", "token-2", "token-2"]);
});

test("a second refusal is Credentials, and quotes neither token nor password", async () => {
  const { faults, get } = setUp();
  faults.inject(refusal(401, "token-2 hunter2"), { when: toService, times: Infinity });
  expect((await get()).fault).toMatchObject({ class: "Credentials", message: "[redacted] [redacted]" });
  expect(faults.count(isLogin)).toBe(2);
});

test.each([
  [refusal(401), "Credentials"],
  [refusal(404), "Credentials"],
  [refusal(429), "RateLimited"],
  [refusal(503), "Transient"],
  [{ kind: "proxy", status: 404 }, "Transient"],
  [{ kind: "proxy", status: 200 }, "Transient"],
  [{ kind: "lost" }, "Transient"],
])("a login that meets %j is %s, with no status to mistake for the service's", async (injection, expected) => {
  const { faults, get } = setUp();
  faults.inject(injection);
  const { fault } = await get();
  expect([fault.class, fault.status, faults.count()]).toEqual([expected, undefined, 1]);
});

const twoRegions = [endpoint("/n"), endpoint("/s", "south"), endpoint("/inside", "south", "internal")];

test.each([
  [[endpoint("/metal/")], {}, "/metal/v1/nodes"],
  [[endpoint("/metal/v1/")], {}, "/metal/v1/nodes"],
  [[endpoint("/v1/project")], {}, "/v1/project/nodes"],
  [twoRegions, { region_name: "south" }, "/s/v1/nodes"],
  [twoRegions, { endpoint_type: "internalURL" }, "/inside/v1/nodes"],
  [[], { baremetal_endpoint_override: `${origin}/own` }, "/own/v1/nodes"],
])("endpoint %#", async (endpoints, entry, path) => {
  expect(unwrap(await setUp({ endpoints, entry }).get()).url).toBe(origin + path);
});

test.each([
  [{}, "set region_name in clouds.yaml to one of north, south"],
  [{ region_name: "west" }, "no public baremetal endpoint in west; it has public in north, public in south"],
])("a region is never guessed: %j", async (entry, words) => {
  const { fault } = await setUp({ endpoints: twoRegions, entry }).get();
  expect(fault).toMatchObject({ class: "Credentials", message: expect.stringContaining(words) });
});

test.each([
  [{ verify: "False" }, /always verified.*"ca.crt"/],
  [{ cacert: "/etc/ca.pem" }, /never read.*"ca.crt"/],
])("an untrusted certificate says what to do about %j", async (entry, advice) => {
  const { faults, get } = setUp({ entry });
  faults.inject({ kind: "custom", send: async () => ({ kind: "unsent", reason: "self-signed certificate" }) });
  expect((await get()).fault.message).toMatch(advice);
});
