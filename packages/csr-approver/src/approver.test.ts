import { afterEach, expect, test, vi } from "vitest";
import { kubeletRequest, memoryFacts, memoryRequests, startApprover } from "./index.ts";

const facts = (name, more = {}) => [{ name, addresses: [{ address: "10.0.0.1" }], providerIDs: ["p://1"], ...more }];
const serving = (nodeName) => kubeletRequest({ nodeName, addresses: ["10.0.0.1"] });
const copies = (request, count) => Array.from({ length: count }, (_, i) => ({ ...request, uid: `${request.uid}${i}` }));
const running = [];
afterEach(() => Promise.all(running.splice(0).map((approver) => approver.stop())));

function rig({ requests = memoryRequests(), ...options } = {}) {
  const hosts = memoryFacts([]);
  const nodes = memoryFacts("absent");
  const log = { info: vi.fn(), warn: vi.fn() };
  const verdicts = [];
  const timers = new Set();
  let offset = 0;
  const clock = {
    now: () => Date.now() + offset,
    after(ms, callback) {
      const timer = { at: clock.now() + ms, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
  const onVerdict = (_, { kind, code, nodeName }) => verdicts.push(`${nodeName} ${kind} ${code}`);
  const approver = startApprover({ requests, hosts, nodes, log, clock, onVerdict, ...options });
  running.push(approver);
  function pass(ms) {
    offset += ms;
    for (const timer of [...timers]) if (timer.at <= clock.now() && timers.delete(timer)) timer.callback();
    return approver.idle();
  }
  function file(...filed) {
    for (const request of filed) requests.file(request);
    return approver.idle();
  }
  function know(name, more) {
    hosts.set(name, facts(name, more));
    return approver.idle();
  }
  return { requests, nodes, log, verdicts, timers, approver, pass, file, know };
}

test("an early request is approved when its facts arrive, and each reason is told once", async () => {
  const { file, know, nodes, approver, verdicts, log, timers } = rig();
  nodes.set("a", { providerID: "p://old" });
  await file(await serving("a"));
  await know("a", { providerIDs: [] });
  await know("a", { providerIDs: [] });
  expect(approver.waiting().map(({ verdict }) => verdict.reason)).toEqual(["host a has no providerID yet"]);
  await know("a");
  nodes.set("a", "absent");
  await approver.idle();
  expect(verdicts).toEqual([
    "a notOurs UnmanagedNode",
    "a wait ServerUnknown",
    "a wait ProviderIDMismatch",
    "a approve HostVerified",
  ]);
  expect([approver.waiting(), log.warn.mock.calls, [...timers]]).toEqual([[], [], []]);
});

test("a denial is written with its reason, and is a warning", async () => {
  const { file, know, requests, log } = rig();
  await know("a");
  const request = { ...(await serving("a")), usages: ["code signing"] };
  await file(request);
  expect(requests.answerTo(request)).toMatchObject({ type: "Denied", reason: "WrongUsages" });
  expect(log.warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("code signing"));
});

test("a flood delays no other node, and is held at the limit until the hour is over", async () => {
  const { file, know, verdicts, pass, approver } = rig({ policy: { maxAgeMs: 7_200_000, serving: undefined } });
  await Promise.all([know("noisy"), know("quiet")]);
  await file(...copies(await serving("noisy"), 120), await serving("quiet"));
  expect(verdicts.indexOf("quiet approve HostVerified")).toBeOneOf([0, 1, 2]);
  expect(approver.waiting()).toHaveLength(20);
  await pass(3_600_000);
  expect(verdicts.filter((verdict) => verdict === "noisy approve HostVerified")).toHaveLength(120);
});

test("a request that has waited for an hour is dropped, not denied", async () => {
  const { file, know, pass, approver, verdicts } = rig();
  await know("a", { addresses: [] });
  await file(await serving("a"));
  await pass(3_600_000);
  expect(approver.waiting()).toEqual([]);
  expect(verdicts.at(-1)).toContain("notOurs Stale");
});

test("a token buys one certificate, across a restart too", async () => {
  const first = rig({ policy: { client: true } });
  const provisioning = { since: Date.now(), tokenId: "abcdef" };
  const [one, two, three] = copies(await kubeletRequest({ kind: "client", nodeName: "a", tokenId: "abcdef" }), 3);
  await first.know("a", { provisioning });
  await first.file(one, two);
  expect(first.verdicts).toEqual(["a approve HostVerified", "a deny TokenSpent"]);
  await first.approver.stop();
  first.requests.file(three);
  const second = rig({ policy: { client: true }, requests: first.requests });
  await second.know("a", { provisioning });
  expect(second.verdicts).toEqual(["a deny TokenSpent"]);
});

test("nothing is written for a host until mayAct allows it", async () => {
  let leads = false;
  const { file, know, requests, approver } = rig({ mayAct: ({ name }) => leads && name === "a" });
  await know("a");
  const request = await serving("a");
  await file(request);
  expect(requests.answerTo(request)).toBeUndefined();
  leads = true;
  approver.reconsider();
  await approver.idle();
  expect(requests.answerTo(request).type).toBe("Approved");
});

test("a lost race is silent, and a failed write is repeated", async () => {
  const memory = memoryRequests();
  const answer = vi.fn(memory.answer);
  answer.mockResolvedValueOnce({ kind: "superseded" }).mockResolvedValueOnce({ kind: "failed", message: "HTTP 503" });
  const { file, know, log, pass, verdicts, approver } = rig({ requests: { ...memory, answer } });
  await know("a");
  const request = await serving("a");
  await file(request);
  expect(log.warn).not.toHaveBeenCalled();
  await file(request);
  expect(log.warn).toHaveBeenCalledOnce();
  expect(approver.waiting()[0].verdict.reason).toBe("HTTP 503");
  await pass(500);
  expect(verdicts).toEqual(["a approve HostVerified"]);
});

test("a stopped approver writes nothing more", async () => {
  const { requests, know, approver } = rig();
  await know("a");
  const request = await serving("a");
  requests.file(request);
  await approver.stop();
  expect(requests.answerTo(request)).toBeUndefined();
});
