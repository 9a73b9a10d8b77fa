import { seededRandom, VirtualClock } from "@hostwright/testkit";
import { checkedSimulator } from "../cloud.ts";

export const zone = { type: "cloud", network_zone: "eu-central" };

/** The simulator through plain requests, with none of the provider's code. */
export function openProject() {
  const clock = new VirtualClock();
  const simulator = checkedSimulator({ clock, random: seededRandom(1) });
  const { token, endpoint } = simulator.secret("http://127.0.0.1:1");

  function send(method, path, json) {
    const headers = { authorization: `Bearer ${token}` };
    const { status, body } = simulator.handle({ method, url: endpoint + path, headers, body: JSON.stringify(json) });
    return { status, ...(body && JSON.parse(body)) };
  }

  /** Sends a request, waits for its actions, and returns "ok" or the refusal. */
  async function attempt(method, path, json) {
    const { status, error } = send(method, path, json);
    await clock.advance(30_000);
    return error ? `${status} ${error.code}` : "ok";
  }

  async function make(collection, json) {
    const reply = send("POST", `/${collection}`, json);
    if (reply.error) throw new Error(JSON.stringify(reply.error));
    await clock.advance(30_000);
    return reply[collection.slice(0, -1)].id;
  }

  return {
    clock,
    simulator,
    person: simulator.console,
    send,
    attempt,
    make,
    act: (collection, id, verb, json) => attempt("POST", `/${collection}/${id}/actions/${verb}`, json),
    read: (collection, id) => send("GET", `/${collection}/${id}`)[collection.slice(0, -1)],
    server: (name, more) =>
      make("servers", { name, server_type: "cx23", image: "debian-12", location: "fsn1", ...more }),
    network: (name = "main", subnets = [{ ...zone, ip_range: "10.0.1.0/24" }]) =>
      make("networks", { name, ip_range: "10.0.0.0/16", subnets }),
  };
}
